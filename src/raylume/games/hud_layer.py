"""The HUD as a clear layer over the picture, of which only what has changed is painted again."""

from typing import Annotated

import numpy as np

from raylume.games.game import scrambled
from raylume.games.hud import IMAGE, TEXT, Mark
from raylume.games.hud_painting import LANES, Hud, Sheet, area_of, paint_marks
from raylume.simd import (
    Array,
    Ints,
    Record,
    all_of,
    clamp,
    f64,
    fill,
    i64,
    inline,
    kernel,
    load,
    maximum,
    minimum,
    splat,
    store,
    to_bits,
    truncate,
)
from raylume.world.atlas import OPAQUE

LARGEST_LAYER = 4096
_TILE = 64
_TILES = LARGEST_LAYER // _TILE


class Layer(Record):
    """The host sets `columns` and `rows`, and reads a patch's place and its `pixels`."""

    columns: f64
    rows: f64
    left: f64
    top: f64
    width: f64
    height: f64
    size: i64  # a digest of that at which it was last painted
    next_row: i64  # of tiles
    shown: Annotated[Array, np.int32, _TILES, _TILES]  # a digest of the marks on each tile
    wanted: Annotated[Array, np.int32, _TILES, _TILES]
    pixels: Annotated[Array, np.int32, _TILE * LARGEST_LAYER]


@kernel
def next_patch(hud: Hud, layer: Layer) -> int:
    """Paint a run of tiles that have changed. Call it until it returns 0, as none is left."""
    columns, rows = int(layer.columns), int(layer.rows)
    if not hud.screen.height:
        return 0
    scale = rows / hud.screen.height
    if layer.next_row == 0:
        _digest_tiles(hud, layer, scale)
    while layer.next_row * _TILE < rows:
        shown, wanted = layer.shown[layer.next_row], layer.wanted[layer.next_row]
        top, first, stop = layer.next_row * _TILE, _TILES, 0
        layer.next_row += 1
        for tile in range((columns + _TILE - 1) // _TILE):
            if shown[tile] != wanted[tile]:
                shown[tile], first, stop = wanted[tile], minimum(first, tile), tile + 1
        if stop:
            left, width = first * _TILE, (stop - first) * _TILE
            layer.left, layer.top, layer.width, layer.height = left, top, width, _TILE
            pixels = layer.pixels[: width * _TILE]
            fill(pixels, 0)
            paint_marks(hud, Sheet(pixels, left, top, width, _TILE, scale))
            _straighten(pixels)
            return 1
    layer.next_row = 0
    return 0


@inline
def _digest_tiles(hud: Hud, layer: Layer, scale: float) -> None:
    size = scrambled(int(layer.columns), int(layer.rows))
    if size != layer.size:  # The host's canvas is cleared when its size changes.
        layer.size = size
        fill(layer.shown.flat, 0)
    fill(layer.wanted.flat, 0)
    for mark in hud.screen.marks[: hud.screen.mark_count]:
        left, top, right, bottom = area_of(hud.screen, mark, scale)
        digest = _digest(hud, mark)
        for y in range(_tile_of(top), _tile_of(bottom + _TILE - 1)):
            for x in range(_tile_of(left), _tile_of(right + _TILE - 1)):
                layer.wanted[y, x] = scrambled(layer.wanted[y, x], digest)


@inline
def _tile_of(pixel: int) -> int:
    return clamp(pixel // _TILE, 0, _TILES)


@inline
def _digest(hud: Hud, mark: Mark) -> int:
    digest = scrambled(mark.kind, mark.color)
    for number in (mark.x, mark.y, mark.width, mark.height, mark.opacity, hud.screen.width):
        digest = scrambled(digest, to_bits(number))
    if mark.kind == IMAGE:
        digest = scrambled(digest, hud.atlas.mips[mark.first, 0].start)
    if mark.kind >= TEXT:
        for code in hud.screen.letters[mark.first : mark.stop]:
            digest = scrambled(digest, code)
    return digest


@inline
def _straighten(pixels: Array) -> None:
    """A canvas takes colours that are not premultiplied. Most pixels are like their neighbours."""
    before = straight = splat(0, LANES)
    for at in range(0, len(pixels), LANES):
        color = load(pixels, at, LANES)
        if not all_of(color == before):
            before, straight = color, _straight(color)
        store(pixels, at, straight)


@inline
def _straight(color: Ints) -> Ints:
    gain, straight = 255 / maximum((color >> 24 & 255) * 1.0, 1.0), color & OPAQUE
    for shift in range(0, 24, 8):
        straight |= minimum(truncate((color >> shift & 255) * gain + 0.5), 255) << shift
    return straight
