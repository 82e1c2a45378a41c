"""Straight runs through a surface, and the fog over them."""

from typing import NamedTuple

from raylume.engines.raster.band import WIDTH
from raylume.engines.raster.data import Pieces
from raylume.engines.raster.tiles import Surface
from raylume.engines.texels import NO_WRAP, Span, put_exact_span
from raylume.simd import (
    Array,
    Floats,
    Ints,
    inline,
    load,
    load_some,
    maximum,
    mix_bytes,
    ramp,
    routine,
    splat,
    store,
    store_some_where,
    truncate,
)
from raylume.world.atlas import OPAQUE
from raylume.world.data import World
from raylume.world.encoding import encoded
from raylume.world.view import View


class Target(NamedTuple):
    """The picture or the layer. A row's pixels begin at `(row & row_mask) * view.width`."""

    pixels: Array
    row_mask: int


@inline
def set_ends(
    pieces: Pieces, first: int, s: Floats, t: Floats, s_end: Floats, t_end: Floats
) -> None:
    """Give a packet of pieces the texels of their first and their last pixels."""
    length = load(pieces.right, first, WIDTH) - load(pieces.left, first, WIDTH)
    per_pixel = 65536 / maximum(length - 1, 1)
    store(pieces.s, first, truncate(s * 65536))
    store(pieces.t, first, truncate(t * 65536))
    store(pieces.s_step, first, truncate((s_end - s) * per_pixel))
    store(pieces.t_step, first, truncate((t_end - t) * per_pixel))


@routine
def put_pieces(view: View, pieces: Pieces, count: int, surface: Surface, target: Target) -> None:
    if surface.wrap == NO_WRAP:
        _put_pieces(view, pieces, count, surface, target, NO_WRAP)
    else:
        _put_pieces(view, pieces, count, surface, target, surface.wrap)


@inline
def _put_pieces(
    view: View, pieces: Pieces, count: int, surface: Surface, target: Target, wrap: int
) -> None:
    width = view.width
    for piece in range(count):
        span = Span(
            surface.pitch,
            wrap,
            pieces.t[piece],
            pieces.s[piece],
            pieces.t_step[piece],
            pieces.s_step[piece],
        )
        start = (pieces.row[piece] & target.row_mask) * width
        x, stop = start + pieces.left[piece], start + pieces.right[piece]
        put_exact_span(target.pixels, x, stop, surface.texels, span)


@routine
def fog_pieces(world: World, view: View, pieces: Pieces, count: int, target: Target) -> None:
    fog, pixels = encoded(splat(world.air.fog, WIDTH), world.air.encoding), target.pixels
    for piece in range(count):
        start, step = (pieces.row[piece] & target.row_mask) * view.width, pieces.haze_step[piece]
        x, stop = start + pieces.left[piece], start + pieces.right[piece]
        haze = ramp(WIDTH) * step + pieces.haze[piece]
        while x + WIDTH <= stop:
            store(pixels, x, _fogged(load(pixels, x, WIDTH), fog, haze))
            x, haze = x + WIDTH, haze + step * WIDTH
        if x < stop:
            clear = load_some(pixels, x, len(pixels) - x, fog)
            store_some_where(pixels, x, ramp(WIDTH) < stop - x, _fogged(clear, fog, haze))


@inline
def _fogged(clear: Ints, fog: Ints, haze: Ints) -> Ints:
    """Holes stay holes."""
    return mix_bytes(clear, fog, haze >> 16) & (clear | ~OPAQUE)
