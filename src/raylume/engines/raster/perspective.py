"""Three ways along a surface: a division at each end of a piece, every few pixels, or at each."""

import numpy as np

from raylume.engines.raster.band import WIDTH
from raylume.engines.raster.data import LONGEST_PIECE, Pieces, Polygon
from raylume.engines.raster.pieces import Target, put_pieces, set_ends, texel_indices
from raylume.engines.raster.polygons import value_at
from raylume.engines.raster.tiles import Surface
from raylume.engines.texels import NO_WRAP, Span, put_exact_span, put_texels
from raylume.simd import (
    Array,
    Floats,
    Ints,
    address_of,
    greater,
    inline,
    lesser,
    load,
    local,
    maximum,
    minimum,
    prefetch,
    ramp,
    routine,
    store,
    store_gathered,
    truncate,
)
from raylume.world.view import View

_KNOTS = LONGEST_PIECE // 8 + 16


@inline
def put_straight(
    view: View, polygon: Polygon, pieces: Pieces, count: int, surface: Surface, target: Target
) -> None:
    for first in range(0, count, WIDTH):
        row = load(pieces.row, first, WIDTH)
        left, right = load(pieces.left, first, WIDTH), load(pieces.right, first, WIDTH)
        s, t = _on_surface(polygon, surface, left, row)
        s_end, t_end = _on_surface(polygon, surface, right - 1, row)
        set_ends(pieces, first, s, t, s_end, t_end)
    put_pieces(view, pieces, count, surface, target)


@inline
def put_exactly(
    view: View, polygon: Polygon, pieces: Pieces, count: int, surface: Surface, target: Target
) -> None:
    for piece in range(count):
        row, stop = pieces.row[piece], pieces.right[piece]
        pixels = target.pixels[(row & target.row_mask) * view.width :][:stop]
        for x in range(pieces.left[piece], stop, WIDTH):
            s, t = _on_surface(polygon, surface, ramp(WIDTH) + x, row)
            indices = (truncate(t) & surface.wrap) * surface.pitch + (truncate(s) & surface.wrap)
            put_texels(pixels, x, surface.texels, indices)


@routine
def put_in_steps(
    view: View,
    polygon: Polygon,
    pieces: Pieces,
    count: int,
    surface: Surface,
    target: Target,
    step: int,
) -> None:
    """As Quake does. The texel is found at a knot every 8 or 16 pixels, and at the last one."""
    s_knots, t_knots = local(np.int32, _KNOTS), local(np.int32, _KNOTS)
    texels, pitch, wrap, shift = surface.texels, surface.pitch, surface.wrap, 3 + (step > 8)
    for piece in range(count):
        row, left, right = pieces.row[piece], pieces.left[piece], pieces.right[piece]
        pixels = target.pixels[(row & target.row_mask) * view.width :]
        steps = (right - 1 - left) >> shift
        for knot in range(0, steps + 2, 8):
            column = minimum(((ramp(8) + knot) << shift) + left, right - 1)
            s, t = _on_surface(polygon, surface, column, row)
            store(s_knots, knot, truncate(s * 65536))
            store(t_knots, knot, truncate(t * 65536))
        if step == 8 and wrap == NO_WRAP:
            _put_steps(view, pixels[left:], s_knots, t_knots, steps, surface, 3, NO_WRAP)
        else:
            _put_steps(view, pixels[left:], s_knots, t_knots, steps, surface, shift, wrap)
        x, s_start, t_start = left + (steps << shift), s_knots[steps], t_knots[steps]
        per_pixel = 1 / maximum(right - 1 - x, 1)
        s_step = truncate((s_knots[steps + 1] - s_start) * per_pixel)
        t_step = truncate((t_knots[steps + 1] - t_start) * per_pixel)
        put_exact_span(
            pixels, x, right, texels, Span(pitch, wrap, t_start, s_start, t_step, s_step)
        )


@inline
def _put_steps(
    view: View,
    pixels: Array,
    s_knots: Array,
    t_knots: Array,
    steps: int,
    surface: Surface,
    shift: int,
    wrap: int,
) -> None:
    """Each step is `1 << shift` pixels. Indices are found ahead, or the reads would wait."""
    below, pitch = address_of(pixels, 4 * view.width), surface.pitch
    indices = texel_indices(pitch, wrap, _between(s_knots, 0, shift), _between(t_knots, 0, shift))
    for x in range(0, steps << shift, 8):
        s, t = _between(s_knots, x + 8, shift), _between(t_knots, x + 8, shift)
        following = texel_indices(pitch, wrap, s, t)
        prefetch(below + 4 * x)
        store_gathered(pixels, x, surface.texels, indices)
        indices = following


@inline
def _between(knots: Array, x: int, shift: int) -> Ints:
    """For eight pixels, from so far into a piece."""
    start, change = knots[x >> shift], knots[(x >> shift) + 1] - knots[x >> shift] >> shift
    return ramp(8) * change + (start + change * (x & (1 << shift) - 8))


@inline
def _on_surface(
    polygon: Polygon, surface: Surface, column: Ints, row: Ints
) -> tuple[Floats, Floats]:
    size = surface.scale / value_at(polygon.scale, column, row)
    s, t = value_at(polygon.s, column, row) * size, value_at(polygon.t, column, row) * size
    if surface.wrap != NO_WRAP:
        return s + surface.s_start, t + surface.t_start
    # At a face's very edge, rounding can land just outside its surface.
    s, t = greater(s, 0.01), greater(t, 0.01)
    return lesser(s, surface.width - 0.01), lesser(t, surface.height - 0.01)
