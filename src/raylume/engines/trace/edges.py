"""Which pixels of a preview lie on an edge, and so are worth more samples."""

from raylume.engines.trace.data import BLOCK, PREVIEW_SIDE, TILE
from raylume.simd import (
    Array,
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    splat,
    store_some,
)
from raylume.world.view import View

_CONTRAST = 10
"""Levels of difference between neighbours that make an edge."""


@inline
def keep_preview(view: View, out: Array, preview: Array, left: int, top: int, edges: Array) -> int:
    """Copy a block's preview to the picture. List its edges' pixels, and return their count."""
    count, columns = 0, view.width - left
    for row in range(minimum(BLOCK, view.height - top)):
        at = (top % TILE + row + 1) * PREVIEW_SIDE + left % TILE + 1
        pixels, contrast = load(preview, at, BLOCK), splat(0, BLOCK)
        store_some(out, row * view.width, columns, pixels)
        for step in (1, -1, PREVIEW_SIDE, -PREVIEW_SIDE):
            other = load(preview, at + step, BLOCK)
            for shift in (0, 8, 16, 24):
                contrast = maximum(contrast, abs((pixels >> shift & 255) - (other >> shift & 255)))
        lanes = lane_bits((contrast > _CONTRAST) & (ramp(BLOCK) < columns))
        while lanes:
            edges[count] = row * BLOCK + lowest_bit(lanes)
            count, lanes = count + 1, lanes & lanes - 1
    return count
