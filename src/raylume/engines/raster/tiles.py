"""The textures that change from moment to moment: liquids and the sky, each as a square tile."""

from typing import NamedTuple

import numpy as np

from raylume.engines.raster.data import Scratch
from raylume.scenes.quake.pictures import MIP_LEVELS
from raylume.simd import Array, inline, load, local, ramp, routine, store, store_gathered
from raylume.world.bsp import ROW_PADDING, Bsp
from raylume.world.map_sky import LAYER_SIDE, drift_at, layered_texel
from raylume.world.map_texels import TILE, liquid_index, ripple, tile_side
from raylume.world.view import View

_WIDTH = 8
_PADDED_TILE = TILE + ROW_PADDING


class Surface(NamedTuple):
    """Texels row by row. A face's s and t become its own by `* scale + start`."""

    texels: Array
    pitch: int
    width: int
    height: int
    scale: float
    s_start: int
    t_start: int
    wrap: int


@inline
def _is_stale(scratch: Scratch, tile: int, texture: int, time: float) -> bool:
    key = scratch.state.tile_keys[tile]
    is_stale = key[0] != texture + 1 or key[1] != time
    key[0], key[1] = texture + 1, time
    return is_stale


@routine
def rippled_tile(
    bsp: Bsp, view: View, scratch: Scratch, texture: int, level: int
) -> tuple[Array, int]:
    """The tile's texels, in padded rows, and its side."""
    picture, tile = bsp.pictures[texture], scratch.tiles[level]
    side, texels = tile_side(picture, level), bsp.texels[picture.starts[level] :]
    if _is_stale(scratch, level, texture, view.time):
        shifts, pitch = local(np.float32, _PADDED_TILE), side + ROW_PADDING
        for at in range(0, pitch, _WIDTH):
            store(shifts, at, ripple(ramp(_WIDTH) + at, level, view.time))
        for row in range(side):
            for x in range(0, pitch, _WIDTH):
                across, down = ramp(_WIDTH) + (x + shifts[row]), load(shifts, x, _WIDTH) + row
                indices = liquid_index(picture, level, across, down)
                store_gathered(tile, row * pitch + x, texels, indices)
    return tile, side


@routine
def sky_tile(bsp: Bsp, view: View, scratch: Scratch, texture: int) -> Surface:
    tile, drift = scratch.tiles[MIP_LEVELS], drift_at(view.time)
    if _is_stale(scratch, MIP_LEVELS, texture, drift):
        for row in range(LAYER_SIDE):
            for x in range(0, LAYER_SIDE, _WIDTH):
                texels = layered_texel(bsp, texture, ramp(_WIDTH) + x, row, drift)
                store(tile, row * LAYER_SIDE + x, texels)
    return Surface(tile, LAYER_SIDE, LAYER_SIDE, LAYER_SIDE, 1.0, 0, 0, LAYER_SIDE - 1)
