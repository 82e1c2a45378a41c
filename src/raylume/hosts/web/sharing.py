"""A page's threads share no memory, so each helper sends back the pixels that it drew."""

from raylume.rendering.painter import Order
from raylume.simd import Array, all_of, inline, kernel, load

UNDRAWN = 0x00FE01FD
"""A helper's canvas holds this pixel wherever it has not drawn, whatever the engine's parts are."""
_STRIDE = 16


@kernel
def find_drawn(canvas: Array, order: Order, runs: Array) -> int:
    """List where each run of drawn pixels starts and stops. Returns how many numbers that is."""
    pixels, count = canvas[: order.width * order.height], 0
    start = _end_of_run(pixels, 0, False)
    while start < len(pixels):
        stop = _end_of_run(pixels, start, True)
        runs[count], runs[count + 1] = start, stop
        start, count = _end_of_run(pixels, stop, False), count + 2
    return count


@inline
def _end_of_run(pixels: Array, at: int, is_drawn: bool) -> int:
    while at + _STRIDE <= len(pixels):
        is_blank = load(pixels, at, _STRIDE) == UNDRAWN
        if not all_of(~is_blank if is_drawn else is_blank):
            break
        at += _STRIDE
    while at < len(pixels) and (pixels[at] != UNDRAWN) == is_drawn:
        at += 1
    return at
