"""Draws, against the depth buffer, all but a column's nearest solid wall.

That is doors, walls with holes, the tops of low walls, the walls behind any of those, and sprites.
"""

from raylume.engines.cast.data import WIDTH, Scratch
from raylume.engines.cast.rows import haze_in, pixels_of_row, strip_texels
from raylume.engines.cast.upright_light import light_lids, light_strips, lit_upright, rows_of
from raylume.engines.cast.walls import find_next_layer
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Floats,
    Ints,
    any_of,
    clamp,
    inline,
    load,
    minimum,
    mix_bytes,
    routine,
    select,
    splat,
    store_some_where,
    store_where,
    truncate,
)
from raylume.world.atlas import HOLE
from raylume.world.data import World


@routine
def draw_layers(world: World, canvas: Canvas, scratch: Scratch) -> None:
    """Each round takes every unfinished ray of a packet one block further."""
    for x in range(0, scratch.slab.width, WIDTH):
        stop = minimum(x + WIDTH, scratch.slab.width)
        is_first = True
        while _is_any_ray_left(scratch, x, stop):
            for column in range(x, stop):
                find_next_layer(world, scratch, column, is_first)
            _draw_sides(world, canvas, scratch, x)
            _draw_lids(world, canvas, scratch, x)
            is_first = False


@inline
def _is_any_ray_left(scratch: Scratch, x: int, stop: int) -> bool:
    finished = 0
    for ray in scratch.rays[x:stop]:
        finished += ray.is_done
    return finished < stop - x


@inline
def _draw_sides(world: World, canvas: Canvas, scratch: Scratch, x: int) -> None:
    strips = scratch.slab.layer
    top, bottom, first, stop = rows_of(strips, x, scratch.slab.width)
    depth, tag = load(strips.depth, x, WIDTH), load(strips.tag, x, WIDTH)
    if scratch.slab.is_lit:
        light_strips(world, scratch, strips, x)
    fetched, texel = splat(0, WIDTH), splat(0, WIDTH)
    for row in range(first, stop):
        index = select((top <= row) & (bottom > row), strip_texels(strips, x, row), HOLE)
        if any_of(index != fetched):  # Close up, many rows in a run show the same texels.
            fetched, texel = index, world.atlas.texels[index]
        plot(world, canvas, scratch, x, row, texel, depth, tag)


@inline
def _draw_lids(world: World, canvas: Canvas, scratch: Scratch, x: int) -> None:
    lids = scratch.slab.lids
    top, bottom, first, stop = rows_of(lids, x, scratch.slab.width)
    width, height = load(lids.width, x, WIDTH), load(lids.height, x, WIDTH)
    if scratch.slab.is_lit:
        light_lids(world, scratch, x)
    for row in range(first, stop):
        depth = load(lids.drop, x, WIDTH) * (1 / (row + 0.5 - scratch.sight.horizon))
        shows = (top <= row) & (bottom > row)
        u = truncate((load(lids.u, x, WIDTH) + load(lids.u_step, x, WIDTH) * depth) * width)
        v = truncate((load(lids.v, x, WIDTH) + load(lids.v_step, x, WIDTH) * depth) * height)
        index = clamp(u, 0, width - 1) * height + clamp(v, 0, height - 1)
        index += load(lids.start, x, WIDTH)
        texel = world.atlas.texels[select(shows, index, HOLE)]
        plot(world, canvas, scratch, x, row, texel, depth, load(lids.tag, x, WIDTH))


@inline
def plot(
    world: World,
    canvas: Canvas,
    scratch: Scratch,
    x: int,
    row: int,
    texel: Ints,
    depth: Floats,
    tag: Ints,
) -> None:
    slab = scratch.slab
    is_solid = texel < 0
    if not any_of(is_solid):
        return
    if slab.keeps_depth:
        is_solid &= depth < load(scratch.depth[row], x, WIDTH)
        store_where(scratch.depth[row], x, is_solid, depth)
    if slab.keeps_tags:
        store_where(scratch.tags[row], x, is_solid, tag)
    if slab.is_lit:
        texel = lit_upright(scratch.light, texel, x, row)
    if slab.has_fog:
        texel = mix_bytes(texel, scratch.sight.fog_color, haze_in(world, depth))
    store_some_where(pixels_of_row(canvas, slab, row), x, is_solid, texel)
