"""Surfaces: a face's texture with its light multiplied in, kept in a cache of bounded size.

The cache is a ring. A surface lasts until the ring comes round or its light or texture changes.
"""

from raylume.engines.raster.data import Scratch, polygon_of
from raylume.engines.raster.face_lighting import FINEST_GRID, Lighting, light_grid, lighting_of
from raylume.engines.raster.tiles import Surface, rippled_tile
from raylume.engines.texels import NO_WRAP
from raylume.scenes.quake.lumps import LARGEST_FACE, LUXEL
from raylume.scenes.quake.pictures import LIQUID, MIP_LEVELS
from raylume.simd import (
    Array,
    Ints,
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
    """Light is blended down between two rows of its grid, and then across."""
    across = (surface.width >> shift) + 1
    spare = across * ((surface.height >> shift) + 1) + 2 * _WIDTH
    line, dazzle_line, source_row = grids[0][spare:], grids[1][spare:], source.t_start
    for row in range(surface.height):
        _blend_down(grids[0], line, across, row, shift)
        if is_dazzling:
            _blend_down(grids[1], dazzle_line, across, row, shift)
        texels = source.texels[source_row * source.pitch :]
        out = surface.texels[row * surface.width :]
        column = source.s_start
        for x in range(0, surface.width, _WIDTH):
            texel = load(texels, column, _WIDTH)
            glows = is_fullbright(texel)
            texel = scale_bytes(texel, select(glows, _PLAIN_LIGHT, _blend_across(line, x, shift)))
            if is_dazzling:
                dazzle = select(glows, _PLAIN_LIGHT, _blend_across(dazzle_line, x, shift))
                texel = scale_bytes(scale_bytes(texel, dazzle), dazzle)
            store(out, x, texel)
            column += _WIDTH
            while column >= source.width:
                column -= source.width
        source_row = source_row + 1 if source_row + 1 < source.height else 0


@inline
def _blend_down(grid: Array, line: Array, across: int, row: int, shift: int) -> None:
    above, amount = (row >> shift) * across, (row << (8 - shift)) & 255
    for at in range(0, across + 1, _WIDTH):
        upper, lower = load(grid, above + at, _WIDTH), load(grid, above + across + at, _WIDTH)
        store(line, at, mix_bytes(upper, lower, amount))


@inline
def _blend_across(line: Array, x: int, shift: int) -> Ints:
    fractions = ramp(_WIDTH) << (8 - shift)
    if shift >= 3:
        amount = fractions + ((x << (8 - shift)) & 255)
        return mix_bytes(line[x >> shift], line[(x >> shift) + 1], amount) | OPAQUE
    point = (ramp(_WIDTH) + x) >> shift
    return mix_bytes(line[point], line[point + 1], fractions & 255) | OPAQUE
