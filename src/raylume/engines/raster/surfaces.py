"""Surfaces: a face's texture with its light multiplied in, kept in a cache of bounded size.

The cache is a ring. A surface lasts until the ring comes round or its light or texture changes.
"""

from typing import NamedTuple

import numpy as np

from raylume.engines.raster.data import TILE, Scratch
from raylume.engines.texels import NO_WRAP
from raylume.scenes.quake.pictures import LIQUID, MIP_LEVELS, SKY
from raylume.simd import (
    TAU,
    Array,
    Vec3,
    floor,
    fraction,
    inline,
    length,
    lesser,
    load,
    load_some,
    local,
    maximum,
    mix_bytes,
    ramp,
    routine,
    scale_bytes,
    select,
    sin,
    splat,
    store,
    store_gathered,
    truncate,
)
from raylume.world.atlas import OPAQUE
from raylume.world.bsp import ROW_PADDING, Bsp, Face
from raylume.world.encoding import channels_of, packed
from raylume.world.view import View

_WIDTH = 8
_PLAIN_LIGHT = OPAQUE | 0x808080
_SKY_SIDE = 128
_SKY_SPEED = 8
_RIPPLE_PERIOD, _RIPPLE_HEIGHT, _RIPPLE_SPEED = 128, 8, 20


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


@routine
def surface_of(bsp: Bsp, view: View, scratch: Scratch, number: int) -> Surface:
    face = bsp.faces[number]
    picture = bsp.pictures[face.texture]
    texture = face.texture
    if picture.frame_count > 1:
        frame = int(floor(view.time * 5)) % picture.frame_count
        texture = bsp.frames[picture.first_frame + frame]
    if face.kind == SKY:
        return Surface(
            _sky_tile(bsp, view, scratch, texture),
            _SKY_SIDE,
            _SKY_SIDE,
            _SKY_SIDE,
            1.0,
            0,
            0,
            _SKY_SIDE - 1,
        )
    texel_size = 2 / (length(face.s_axis) + length(face.t_axis))
    pixels_per_texel = scratch.polygon.nearest * maximum(view.focal_x, view.focal_y) * texel_size
    level = int(pixels_per_texel < 1) + int(pixels_per_texel < 0.4) + int(pixels_per_texel < 0.2)
    if face.kind == LIQUID and not face.layers:
        source = _source(bsp, view, scratch, face, texture, level)
        return Surface(
            source.texels,
            source.pitch,
            source.width,
            source.height,
            1 / (1 << level),
            source.s_start,
            source.t_start,
            source.width - 1,
        )

    cache, state, block = scratch.cache, scratch.state, 16 >> level
    while level < MIP_LEVELS - 1 and face.width * face.height * block * block > len(cache) // 4:
        level, block = level + 1, block >> 1
    width, height = maximum(face.width, 1) * block, maximum(face.height, 1) * block
    cached, strengths = scratch.cached[number, level], 0
    for layer in range(face.layers):
        strengths = strengths << 12 | state.strengths[face.styles[layer]]
    time = view.time if face.kind == LIQUID else 0.0
    is_kept = cached.place > 0 and state.cache_head - cached.place < len(cache)
    if not is_kept:
        size = width * height + _WIDTH
        if state.cache_head % len(cache) + size > len(cache):
            state.cache_head += len(cache) - state.cache_head % len(cache)
        cached.place, state.cache_head = state.cache_head, state.cache_head + size
    surface = Surface(
        cache[cached.place % len(cache) :][: width * height + _WIDTH],
        width,
        width,
        height,
        1 / (1 << level),
        0,
        0,
        NO_WRAP,
    )
    if (
        not is_kept
        or cached.strengths != strengths
        or cached.texture != texture
        or cached.time != time
    ):
        cached.strengths, cached.texture, cached.time = strengths, texture, time
        source = _source(bsp, view, scratch, face, texture, level)
        _build(bsp, scratch, face, source, surface, level)
    return surface


@inline
def _source(
    bsp: Bsp, view: View, scratch: Scratch, face: Face, texture: int, level: int
) -> Surface:
    """One level of a texture, and where the face's corner falls in it."""
    picture = bsp.pictures[texture]
    texels = bsp.texels[picture.starts[level] :]
    width = picture.width >> level
    height = picture.height >> level
    if face.kind == LIQUID:
        texels, width = _rippled_tile(bsp, view, scratch, texture, level)
        height = width
    return Surface(
        texels,
        width + ROW_PADDING,
        width,
        height,
        1.0,
        (face.s_start >> level) % width,
        (face.t_start >> level) % height,
        NO_WRAP,
    )


@routine
def _build(
    bsp: Bsp, scratch: Scratch, face: Face, source: Surface, surface: Surface, level: int
) -> None:
    """Light is blended down between two rows of luxels, and then across."""
    across, shift = face.width + 1, 4 - level
    count = across * (face.height + 1)
    luxels, line = scratch.luxels, scratch.luxels[count + across + _WIDTH :]
    _sum_lightmaps(bsp, scratch, face, count)
    fractions, source_row = ramp(_WIDTH) << (8 - shift), source.t_start
    for row in range(surface.height):
        above, amount = (row >> shift) * across, (row << (8 - shift)) & 255
        for at in range(0, across + 1, _WIDTH):
            upper, lower = (
                load(luxels, above + at, _WIDTH),
                load(luxels, above + across + at, _WIDTH),
            )
            store(line, at, mix_bytes(upper, lower, amount))
        texels = source.texels[source_row * source.pitch :]
        out = surface.texels[row * surface.width :]
        column = source.s_start
        for x in range(0, surface.width, _WIDTH):
            if shift >= 3:
                light = mix_bytes(
                    line[x >> shift], line[(x >> shift) + 1], fractions + ((x << (8 - shift)) & 255)
                )
            else:
                luxel = (ramp(_WIDTH) + x) >> shift
                light = mix_bytes(line[luxel], line[luxel + 1], fractions & 255)
            texel = load(texels, column, _WIDTH)
            is_fullbright = texel << 7 >= 0  # Its alpha is even.
            store(out, x, scale_bytes(texel, select(is_fullbright, _PLAIN_LIGHT, light | OPAQUE)))
            column += _WIDTH
            while column >= source.width:
                column -= source.width
        source_row = source_row + 1 if source_row + 1 < source.height else 0


@inline
def _sum_lightmaps(bsp: Bsp, scratch: Scratch, face: Face, count: int) -> None:
    """In 128ths. A face with no lightmap is dark, unless the whole map has none."""
    for at in range(0, count + face.width + 1 + _WIDTH, _WIDTH):
        light = splat(Vec3(0, 0, 0) if len(bsp.lighting) else Vec3(128, 128, 128), _WIDTH)
        for layer in range(face.layers):
            lightmap = bsp.lighting[face.light + layer * count :]
            dark = splat(0, _WIDTH)
            luxel = load_some(lightmap, at, count - at, dark) if at < count else dark
            strength = scratch.state.strengths[face.styles[layer]] * (255 / 256)
            light += channels_of(luxel) * strength
        store(scratch.luxels, at, packed(lesser(light, 255.0)))


@inline
def _is_stale(scratch: Scratch, tile: int, texture: int, time: float) -> bool:
    key = scratch.state.tile_keys[tile]
    is_stale = key[0] != texture + 1 or key[1] != time
    key[0], key[1] = texture + 1, time
    return is_stale


@routine
def _rippled_tile(
    bsp: Bsp, view: View, scratch: Scratch, texture: int, level: int
) -> tuple[Array, int]:
    """A liquid ripples by shifting each row and each column along a sine wave, so it repeats."""
    picture, tile = bsp.pictures[texture], scratch.tiles[level]
    is_small = maximum(picture.width, picture.height) <= _RIPPLE_PERIOD
    side = (_RIPPLE_PERIOD if is_small else TILE) >> level
    if _is_stale(scratch, level, texture, view.time):
        width = picture.width >> level
        height = picture.height >> level
        texels = bsp.texels[picture.starts[level] :]
        phase = fraction(view.time * (_RIPPLE_SPEED / _RIPPLE_PERIOD))
        shifts = local(np.float32, 272)
        for at in range(0, side + ROW_PADDING, _WIDTH):
            wave = sin((((ramp(_WIDTH) + at) << level) * (1 / _RIPPLE_PERIOD) + phase) * TAU)
            store(shifts, at, (wave + 1) * (_RIPPLE_HEIGHT / (1 << level)))
        # A texture of any size repeats a whole number of times in the tile.
        rate_s, rate_t = maximum(side // width, 1) / side, maximum(side // height, 1) / side
        for row in range(side):
            for x in range(0, side + ROW_PADDING, _WIDTH):
                s = truncate(fraction((ramp(_WIDTH) + (x + shifts[row])) * rate_s) * width)
                t = truncate(fraction((load(shifts, x, _WIDTH) + row) * rate_t) * height)
                store_gathered(
                    tile, row * (side + ROW_PADDING) + x, texels, t * (width + ROW_PADDING) + s
                )
    return tile, side


@routine
def _sky_tile(bsp: Bsp, view: View, scratch: Scratch, texture: int) -> Array:
    """The clouds, on the left of the texture, drift over its right half at twice its speed."""
    tile, drift = scratch.tiles[MIP_LEVELS], int(floor(view.time * _SKY_SPEED)) & (_SKY_SIDE - 1)
    if _is_stale(scratch, MIP_LEVELS, texture, drift):
        texels = bsp.texels[bsp.pictures[texture].starts[0] :]
        pitch = 2 * _SKY_SIDE + ROW_PADDING
        for row in range(_SKY_SIDE):
            for x in range(0, _SKY_SIDE, _WIDTH):
                column = ramp(_WIDTH) + x
                back_row = ((row + drift) & 127) * pitch + _SKY_SIDE
                back = texels[((column + drift) & 127) + back_row]
                cloud = texels[((column + 2 * drift) & 127) + ((row + 2 * drift) & 127) * pitch]
                store(tile, row * _SKY_SIDE + x, select(cloud < 0, cloud, back | OPAQUE))
    return tile
