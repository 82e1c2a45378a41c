"""The ray caster from the top: a picture is drawn in slabs of columns."""

from raylume.engines.cast.data import (
    DOWN,
    EAST,
    FACES,
    NORTH,
    SLAB,
    SOUTH,
    UP,
    VIEWER,
    WEST,
    WIDTH,
    Level,
    Scratch,
)
from raylume.engines.cast.layers import draw_layers
from raylume.engines.cast.rows import draw_rows
from raylume.engines.cast.sprites import draw_sprites, project_sprites
from raylume.engines.cast.walls import cast_columns
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    inline,
    load,
    minimum,
    routine,
    select,
    sqrt,
    store_some,
    store_vectors,
)
from raylume.world.view import View

ORTHOGRAPHIC, STEEP, ROLLED, UNDERGROUND = range(1, 5)


@inline
def count_parts(width: int, height: int, threads: int) -> int:
    """An even number shares out well. Rounding differs by slab, so `threads` must not count."""
    return 1 if width <= SLAB else 2 * ((width + 2 * SLAB - 1) // (2 * SLAB))


@routine
def prepare(level: Level, view: View, scratch: Scratch) -> int:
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
    project_sprites(level, view, scratch)
    return 0


@routine
def draw(level: Level, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    slab = scratch.slab
    packets = (view.width + WIDTH - 1) // WIDTH
    slab.left = packets * part // view.parts * WIDTH
    slab.width = minimum(packets * (part + 1) // view.parts * WIDTH, view.width) - slab.left
    slab.first_pixel, slab.pitch = view.first_pixel + slab.left, view.width

    has_layers = cast_columns(level, scratch)
    slab.has_fog = level.fog_rate > 0 and len(canvas.pixels) > 0
    slab.keeps_tags = len(canvas.ids) + len(canvas.normals) > 0
    slab.keeps_depth = has_layers | scratch.sight.sprites_need_depth | len(canvas.depth)

    slab.sky_texels = 0
    draw_rows(level, canvas, scratch)
    if has_layers:
        draw_layers(level, canvas, scratch)
    draw_sprites(level, canvas, scratch)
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
                face = tag & (FACES - 1)
                normal = Vec3(
                    _sign(face, EAST, WEST), _sign(face, NORTH, SOUTH), _sign(face, UP, DOWN)
                )
                normal = select(face == VIEWER, -scratch.sight.forward, normal)
                store_vectors(canvas.normals, first + x, width - x, normal)


@inline
def _sign(face: Ints, positive: int, negative: int) -> Floats:
    return select(face == positive, 1.0, select(face == negative, -1.0, 0.0))
