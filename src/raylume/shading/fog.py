"""How much fog lies before a point. The sky, at an infinite depth, stays clear."""

import math

from raylume.simd import Floats, clamp, exp2, inline, select
from raylume.world.data import Atmosphere

_SKY = 1e30
_LOG2_E = math.log2(math.e)


@inline
def fog_share(air: Atmosphere, depth: Floats) -> Floats:
    """From 0 to 1."""
    share = clamp((depth - air.fog_start) * air.fog_rate, 0.0, 8.0 if air.fog_has_density else 1.0)
    if air.fog_has_density:
        share = 1 - exp2(share * share * -_LOG2_E)
    return select(depth < _SKY, share, 0.0)
