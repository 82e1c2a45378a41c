"""Fog over finished pixels."""

from raylume.simd import INF, Floats, Ints, clamp, inline, select, truncate


@inline
def haze_at(depth: Floats, start: float, rate: float) -> Ints:
    """How much fog, in 256ths as `rate` is. The sky, at an infinite depth, stays clear."""
    return select(depth < INF, truncate(clamp((depth - start) * rate, 0, 256)), 0)
