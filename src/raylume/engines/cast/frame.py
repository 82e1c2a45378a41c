"""The ray caster from the top: a picture is drawn in slabs of columns."""

from typing import Any, NamedTuple

from raylume.engines.cast.data import SLAB, WIDTH, Scratch, Slab
from raylume.engines.cast.lamps import prepare_light
from raylume.engines.cast.layers import draw_layers
from raylume.engines.cast.rows import draw_rows
from raylume.engines.cast.sight import normal_of
from raylume.engines.cast.sky import prepare_sky
from raylume.engines.cast.sprites import draw_sprites, project_sprites
from raylume.engines.cast.walls import cast_columns
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Vec3,
    clamp,
    inline,
    load,
    maximum,
    minimum,
    routine,
    sqrt,
    store_some,
    store_vectors,
)
from raylume.world.data import World
from raylume.world.encoding import packed
from raylume.world.view import View

ORTHOGRAPHIC, STEEP, ROLLED, UNDERGROUND = range(1, 5)


class Caster(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


@inline
def count_parts(width: int, height: int, threads: int) -> int:
    """An even number shares out well. Rounding differs by slab, so `threads` must not count."""
    return 1 if width <= SLAB else 2 * ((width + 2 * SLAB - 1) // (2 * SLAB))


@routine
def prepare(stage: Caster, view: View, scratch: Scratch) -> int:
    world = stage.world
    level_part = sqrt(view.forward.x * view.forward.x + view.forward.y * view.forward.y)
    if view.is_orthographic:
        return ORTHOGRAPHIC
    if abs(view.forward.z) > level_part * 1.000001:
        return STEEP
    if abs(view.right.z) > 1e-6 or view.up.z < 0:
        return ROLLED
    if view.eye.z < 0:
        return UNDERGROUND
    sight = scratch.sight
    sight.eye = view.eye
    sight.forward = Vec3(view.forward.x, view.forward.y, 0) / level_part
    sight.right = Vec3(sight.forward.y, -sight.forward.x, 0)
    sight.focal_x, sight.focal_y, sight.center_x = view.focal_x, view.focal_y, view.center_x
    sight.per_column, sight.per_row = view.per_column, view.per_row
    sight.horizon = view.center_y + view.focal_y * view.forward.z / level_part
    sight.near, sight.height = view.near, view.height
    sight.fog_color = packed(clamp(world.air.fog, 0.0, 1.0) * 255)
    prepare_sky(world.air, sight)
    prepare_light(world, view, scratch)
    project_sprites(world, view, scratch)
    return 0


@inline
def draw(stage: Caster, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    cast_slab(stage.world, view, scratch, part)
    draw_slab(stage.world, canvas, scratch, False)


@inline
def cast_slab(world: World, view: View, scratch: Scratch, part: int) -> None:
    """Begin a part of the picture: find its columns, and the nearest wall in each."""
    slab, packets = scratch.slab, (view.width + WIDTH - 1) // WIDTH
    slab.left = packets * part // view.parts * WIDTH
    slab.width = minimum(packets * (part + 1) // view.parts * WIDTH, view.width) - slab.left
    slab.first_pixel, slab.pitch = view.first_pixel + slab.left, view.width
    slab.has_layers = cast_columns(world, scratch)


@inline
def is_behind_walls(slab: Slab, left: int, right: int, top: int, depth: float) -> bool:
    """Whether the slab's nearest walls hide all that is beyond a depth, from a row down."""
    for column in range(maximum(left - slab.left, 0), minimum(right - slab.left, slab.width)):
        if slab.walls.depth[column] >= depth or slab.walls.top[column] > top:
            return False
    return True


@routine
def draw_slab(world: World, canvas: Canvas, scratch: Scratch, keeps_depth: bool) -> None:
    """With `keeps_depth`, the slab's depths are left in `scratch.depth`."""
    slab, sight, has_color = scratch.slab, scratch.sight, len(canvas.pixels) > 0
    slab.has_fog = has_color and world.air.fog_rate > 0
    slab.is_lit = has_color and sight.is_lit != 0
    slab.keeps_tags = len(canvas.ids) + len(canvas.normals) > 0
    slab.keeps_depth = keeps_depth | slab.has_layers | sight.sprites_need_depth | len(canvas.depth)
    slab.sky_texels = 0

    draw_rows(world, canvas, scratch)
    if slab.has_layers:
        draw_layers(world, canvas, scratch)
    draw_sprites(world, canvas, scratch)
    if slab.keeps_tags or len(canvas.depth):
        _write_geometry(canvas, scratch)


@inline
def _write_geometry(canvas: Canvas, scratch: Scratch) -> None:
    slab, width = scratch.slab, scratch.slab.width
    for row in range(scratch.sight.height):
        first = slab.first_pixel + row * slab.pitch
        for x in range(0, width, WIDTH):
            if len(canvas.depth):
                store_some(canvas.depth, first + x, width - x, load(scratch.depth[row], x, WIDTH))
            tag = load(scratch.tags[row], x, WIDTH)
            if len(canvas.ids):
                store_some(canvas.ids, first + x, width - x, tag >> 3)
            if len(canvas.normals):
                store_vectors(canvas.normals, first + x, width - x, normal_of(scratch.sight, tag))
