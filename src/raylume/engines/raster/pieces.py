"""Straight runs through a surface, and the fog over them."""

from typing import NamedTuple

from raylume.engines.raster.band import WIDTH
from raylume.engines.raster.data import Pieces, State
from raylume.engines.raster.tiles import Surface
from raylume.engines.texels import NO_WRAP, Span, put_exact_span
from raylume.simd import (
    Array,
    Floats,
    Ints,
    add_bytes,
    address_of,
    inline,
    lesser,
    load,
    load_some,
    maximum,
    prefetch,
    ramp,
    routine,
    scale_bytes,
    select,
    splat,
    store,
    store_gathered,
    store_some_where,
    truncate,
)
from raylume.world.atlas import OPAQUE
from raylume.world.data import World
from raylume.world.encoding import packed
from raylume.world.view import View

_ROWS_AHEAD = 4
_EVEN = 8
_SAME_ALPHA = -1 << 31
"""An alpha of 128, which `scale_bytes` takes as 1."""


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
    width, pixels, texels, pitch = view.width, target.pixels, surface.texels, surface.pitch
    # The rows below are next, and are too far off for the processor to think of them.
    below = address_of(pixels, _ROWS_AHEAD * width)
    for piece in range(count):
        start = (pieces.row[piece] & target.row_mask) * width
        x, stop = start + pieces.left[piece], start + pieces.right[piece]
        s_step, t_step, last = pieces.s_step[piece], pieces.t_step[piece], stop - WIDTH
        if last < x:
            span = Span(pitch, wrap, pieces.t[piece], pieces.s[piece], t_step, s_step)
            put_exact_span(pixels, x, stop, texels, span)
            continue
        s, t = ramp(WIDTH) * s_step + pieces.s[piece], ramp(WIDTH) * t_step + pieces.t[piece]
        s_last, t_last = s + s_step * (last - x), t + t_step * (last - x)
        while x < last:
            prefetch(below + 4 * x)
            store_gathered(pixels, x, texels, texel_indices(pitch, wrap, s, t))
            x, s, t = x + WIDTH, s + s_step * WIDTH, t + t_step * WIDTH
        prefetch(below + 4 * stop)
        store_gathered(pixels, last, texels, texel_indices(pitch, wrap, s_last, t_last))


@inline
def texel_indices(pitch: int, wrap: int, s: Ints, t: Ints) -> Ints:
    return (t >> 16 & wrap) * pitch + (s >> 16 & wrap)


@inline
def list_veils(world: World, state: State) -> None:
    """Once a picture. Neither changes a pixel's alpha."""
    for first in range(0, 257, WIDTH):
        share = lesser((ramp(WIDTH) + first) * (1 / 256), 1.0)
        kept = truncate((1 - share) * 128 + 0.5)
        store(state.veils[0], first, kept * 0x010101 | _SAME_ALPHA)
        store(state.veils[1], first, packed(world.air.fog * (share * 255)) & ~OPAQUE)


@routine
def fog_pieces(view: View, state: State, pieces: Pieces, count: int, target: Target) -> None:
    pixels, kept, added = target.pixels, state.veils[0], state.veils[1]
    for piece in range(count):
        start, step = (pieces.row[piece] & target.row_mask) * view.width, pieces.haze_step[piece]
        x, stop, haze = start + pieces.left[piece], start + pieces.right[piece], pieces.haze[piece]
        if abs(step) * _EVEN <= 1 << 16:  # A few pixels then share one veil.
            while x + _EVEN <= stop:
                veil = (haze + step * (_EVEN // 2 - 1)) >> 16
                clear = scale_bytes(load(pixels, x, _EVEN), splat(kept[veil], _EVEN))
                store(pixels, x, add_bytes(clear, splat(added[veil], _EVEN)))
                x, haze = x + _EVEN, haze + step * _EVEN
        while x < stop:
            is_inside = ramp(_EVEN) < stop - x
            veils = select(is_inside, (ramp(_EVEN) * step + haze) >> 16, 0)
            clear = scale_bytes(load_some(pixels, x, len(pixels) - x, veils), kept[veils])
            store_some_where(pixels, x, is_inside, add_bytes(clear, added[veils]))
            x, haze = x + _EVEN, haze + step * _EVEN
