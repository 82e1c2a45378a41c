"""Surfaces: a face's texture with its light multiplied in, kept in a cache of bounded size.

The cache is a ring. A surface lasts until the ring comes round or its light or texture changes.
"""

from typing import NamedTuple

from raylume.engines.raster.data import Scratch, polygon_of
from raylume.engines.raster.face_lighting import FINEST_GRID, Lighting, light_grid, lighting_of
from raylume.engines.raster.tiles import Surface, rippled_tile
from raylume.engines.texels import NO_WRAP
from raylume.scenes.quake.lumps import LARGEST_FACE, LUXEL
from raylume.scenes.quake.pictures import LIQUID, MIP_LEVELS
from raylume.simd import (
    Array,
    Ints,
    Mask,
    clamp,
    inline,
    load,
    maximum,
    mix_bytes,
    ramp,
    routine,
    scale_bytes,
    select,
    store,
)
from raylume.world.atlas import OPAQUE
from raylume.world.bsp import ROW_PADDING, Bsp, Face
from raylume.world.data import World
from raylume.world.map_texels import is_fullbright, mip_level, texel_size, texture_at
from raylume.world.view import View

_WIDTH = 8
_PLAIN_LIGHT = OPAQUE | 0x808080
_LOW_BYTES, _HALVES = 0x00FF00FF, 0x00800080
_SMALLEST_CACHE, _CACHE_PER_PIXEL, _LARGEST_CACHE = 2 << 20, 20, 12 << 20
"""In texels. The largest face fits at its smallest mip level, and a few turns of the view fit."""


@inline
def cache_size(pixels: int) -> int:
    size = _CACHE_PER_PIXEL * pixels
    return min(max(size, _SMALLEST_CACHE), _LARGEST_CACHE)


@routine
def surface_of(world: World, view: View, scratch: Scratch) -> Surface:
    """The polygon's, at the mip level that suits its nearest point."""
    bsp, polygon = world.bsp, polygon_of(scratch)
    face, focal = bsp.faces[polygon.face], maximum(view.focal_x, view.focal_y)
    texture = texture_at(bsp, face, polygon.shows_alternate, view.time)
    level = mip_level(polygon.largest_scale * focal * texel_size(face))
    lighting = lighting_of(world, scratch, face)
    is_vast = maximum(face.width, face.height) * LUXEL > LARGEST_FACE
    if face.kind == LIQUID and not face.layers and (lighting.is_plain or is_vast):
        return _source(bsp, view, scratch, face, texture, level)

    # By the picture's size and not the cache's, which may be left from a larger picture.
    most, block = cache_size(view.width * view.height) // 4, LUXEL >> level
    while level < MIP_LEVELS - 1 and face.width * face.height * block * block > most:
        level, block = level + 1, block >> 1
    width, height = maximum(face.width, 1) * block, maximum(face.height, 1) * block
    cache, state, cached = scratch.cache, scratch.state, scratch.cached[polygon.face, level]
    size, time = width * height + _WIDTH, view.time if face.kind == LIQUID else 0.0
    is_kept = cached.place > 0 and state.cache_head - cached.place < len(cache)
    if not is_kept:
        if state.cache_head % len(cache) + size > len(cache):
            state.cache_head += len(cache) - state.cache_head % len(cache)
        cached.place, state.cache_head = state.cache_head, state.cache_head + size
    texels = cache[cached.place % len(cache) :][:size]
    surface = Surface(texels, width, width, height, 1 / (1 << level), 0, 0, NO_WRAP)
    is_same = cached.light == lighting.digest and cached.texture == texture and cached.time == time
    if not (is_kept and is_same):
        cached.light, cached.texture, cached.time = lighting.digest, texture, time
        source = _source(bsp, view, scratch, face, texture, level)
        _build(world, view, scratch, lighting, source, surface, level)
    return surface


@inline
def _source(
    bsp: Bsp, view: View, scratch: Scratch, face: Face, texture: int, level: int
) -> Surface:
    """One level of a texture, and where the face's corner falls in it. Only a liquid's wraps."""
    picture = bsp.pictures[texture]
    texels = bsp.texels[picture.starts[level] :]
    width, height = picture.width >> level, picture.height >> level
    if face.kind == LIQUID:
        texels, width = rippled_tile(bsp, view, scratch, texture, level)
        height = width
    s_start, t_start = (face.s_start >> level) % width, (face.t_start >> level) % height
    pitch, scale = width + ROW_PADDING, 1 / (1 << level)
    return Surface(texels, pitch, width, height, scale, s_start, t_start, width - 1)


@routine
def _build(
    world: World,
    view: View,
    scratch: Scratch,
    lighting: Lighting,
    source: Surface,
    surface: Surface,
    level: int,
) -> None:
    detail = clamp(lighting.detail, 0, MIP_LEVELS - 1 - level)
    shift = 4 - level - detail
    while detail and ((surface.width >> shift) + 1) * ((surface.height >> shift) + 1) > FINEST_GRID:
        detail, shift = detail - 1, shift + 1
    across, rows = (surface.width >> shift) + 1, (surface.height >> shift) + 1
    if light_grid(world, view, scratch, lighting.lamp_count, detail, across, rows):
        _light_texels(scratch.light_grids, source, surface, shift, True)
    else:
        _light_texels(scratch.light_grids, source, surface, shift, False)


@inline
def _light_texels(
    grids: Array, source: Surface, surface: Surface, shift: int, is_dazzling: bool
) -> None:
    """Light is blended across two rows of its grid, and then stepped from one to the other."""
    across, width = (surface.width >> shift) + 1, surface.width
    for top in range(0, surface.height, 1 << shift):
        at, first_row = (top >> shift) * across, (source.t_start + top) % source.height
        # From the right, because a row's last packet may spill into the next row.
        for x in range((width - 1) & -_WIDTH, -1, -_WIDTH):
            light = dazzle = _first_shade(grids[0][at:], across, x, shift)
            if is_dazzling:
                dazzle = _first_shade(grids[1][at:], across, x, shift)
            texels, source_row = source.texels[(source.s_start + x) % source.width :], first_row
            for row in range(top, top + (1 << shift)):
                texel = load(texels, source_row * source.pitch, _WIDTH)
                glows = is_fullbright(texel)
                texel, light = _lit(texel, glows, light), _next_shade(light)
                if is_dazzling:
                    texel = _lit(_lit(texel, glows, dazzle), glows, dazzle)
                    dazzle = _next_shade(dazzle)
                store(surface.texels, row * width + x, texel)
                source_row = source_row + 1 if source_row + 1 < source.height else 0


class _Shade(NamedTuple):
    """A packet of light, in 8.8 fixed point and two channels to a lane, and its change by row."""

    red_blue: Ints
    green_alpha: Ints
    red_blue_step: Ints
    green_alpha_step: Ints


@inline
def _first_shade(grid: Array, across: int, x: int, shift: int) -> _Shade:
    upper, lower = _blend_across(grid, x, shift), _blend_across(grid[across:], x, shift)
    red_blue, green_alpha = upper & _LOW_BYTES, upper >> 8 & _LOW_BYTES
    return _Shade(
        (red_blue << 8) + _HALVES,
        (green_alpha << 8) + _HALVES,
        ((lower & _LOW_BYTES) - red_blue) << (8 - shift),
        ((lower >> 8 & _LOW_BYTES) - green_alpha) << (8 - shift),
    )


@inline
def _next_shade(shade: _Shade) -> _Shade:
    red_blue, green_alpha, red_blue_step, green_alpha_step = shade
    red_blue, green_alpha = red_blue + red_blue_step, green_alpha + green_alpha_step
    return _Shade(red_blue, green_alpha, red_blue_step, green_alpha_step)


@inline
def _lit(texel: Ints, glows: Mask, shade: _Shade) -> Ints:
    light = (shade.red_blue >> 8 & _LOW_BYTES) | (shade.green_alpha & ~_LOW_BYTES)
    return scale_bytes(texel, select(glows, _PLAIN_LIGHT, light))


@inline
def _blend_across(line: Array, x: int, shift: int) -> Ints:
    fractions = ramp(_WIDTH) << (8 - shift)
    if shift >= 3:
        amount = fractions + ((x << (8 - shift)) & 255)
        return mix_bytes(line[x >> shift], line[(x >> shift) + 1], amount) | OPAQUE
    point = (ramp(_WIDTH) + x) >> shift
    return mix_bytes(line[point], line[point + 1], fractions & 255) | OPAQUE
