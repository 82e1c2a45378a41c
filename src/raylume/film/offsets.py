"""Where in a pixel its samples lie."""

from raylume.simd import inline

_PIXEL = 1 << 32
"""In fixed point. Every ray waits for this, and whole numbers are quicker."""
_HALF_STEP = round(_PIXEL * (5**0.5 - 1) / 4)


@inline
def sample_offset(sample: int, count: int) -> tuple[float, float]:
    """From the centre, right and down: evenly down the pixel, and by the golden ratio across.

    The pattern is symmetric about the centre, so sampling does not move the picture.
    """
    half_steps = 2 * sample + 1 - count
    across = (half_steps * _HALF_STEP + _PIXEL // 2 & _PIXEL - 1) - _PIXEL // 2
    return across * (1 / _PIXEL), half_steps * (0.5 / count)
