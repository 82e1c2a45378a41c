"""How much fog lies before a point. The sky, at an infinite depth, stays clear."""

import math

from raylume.simd import Floats, Ints, clamp, exp2, inline, select, truncate
from raylume.world.data import Atmosphere

_SKY = 1e30
_LOG2_E = math.log2(math.e)


@inline
def fog_share(air: Atmosphere, depth: Floats) -> Floats:
    """From 0 to 1."""
    return _share(depth, air.fog_start, air.fog_rate, air.fog_has_density)


@inline
def haze_at(depth: Floats, start: float, rate: float, has_density: int) -> Ints:
    """In 256ths, as `rate` is."""
    return truncate(_share(depth, start, rate * (1 / 256), has_density) * 256)


@inline
def _share(depth: Floats, start: float, rate: float, has_density: int) -> Floats:
    share = clamp((depth - start) * rate, 0.0, 8.0 if has_density else 1.0)
    if has_density:
        share = 1 - exp2(share * share * -_LOG2_E)
    return select(depth < _SKY, share, 0.0)
