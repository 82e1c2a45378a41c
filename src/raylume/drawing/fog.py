"""Fog over finished pixels."""

from raylume.simd import INF, Floats, Ints, clamp, inline, mix_bytes, select, truncate


@inline
def fogged_pixels(pixels: Ints, depth: Floats, color: int, start: float, rate: float) -> Ints:
    """`rate` is in 256ths a world unit. The sky, at an infinite depth, stays clear."""
    amount = truncate(clamp((depth - start) * rate, 0, 256))
    return mix_bytes(pixels, color, select(depth < INF, amount, 0))
