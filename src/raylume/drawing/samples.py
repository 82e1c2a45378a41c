"""Where in a pixel its samples lie."""

from raylume.simd import inline


@inline
def sample_offset(sample: int, count: int) -> tuple[float, float]:
    """From the centre, right and down: evenly down the pixel, and by the golden ratio across.

    The pattern is symmetric about the centre, so sampling does not move the picture.
    """
    from_middle = sample - (count - 1) / 2
    across = from_middle * 0.6180339887
    return across - int(across + (0.5 if across > 0 else -0.5)), from_middle / count
