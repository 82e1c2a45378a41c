"""What is drawn over a map's world, against the depth buffer: loose faces and things."""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import IN_FRONT, LAYER_ROWS, SOLID, LooseFace, Scratch, polygon_of
from raylume.engines.raster.depths import need_nearness
from raylume.engines.raster.map_things import draw_map_things
from raylume.engines.raster.polygons import nearness_at, outline
from raylume.engines.raster.runs import add_run
from raylume.engines.raster.texturing import draw_runs
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.scenes.frame import Canvas
from raylume.scenes.quake.pictures import FENCE
from raylume.simd import (
    Vec3,
    clamp,
    inline,
    lane_bits,
    length,
    load,
    lowest_bit,
    minimum,
    ramp,
    routine,
    select,
    store,
    truncate,
)
from raylume.world.bsp import Bsp
from raylume.world.data import NONE, World
from raylume.world.view import View


@inline
def add_loose_face(scratch: Scratch, face: int, mover: int, alpha: float) -> None:
    state, in_256ths = scratch.state, clamp(truncate(alpha * SOLID + 0.5), 0, SOLID)
    if in_256ths and state.loose_count < len(scratch.loose):
        loose = scratch.loose[state.loose_count]
        loose.face, loose.mover, loose.alpha = face, mover, in_256ths
        state.loose_count += 1


@inline
def draw_overlays(world: World, view: View, canvas: Canvas, band: Band, scratch: Scratch) -> None:
    """Fences, then things, then blended faces from the furthest."""
    count = 0
    for index in range(scratch.state.loose_count):
        loose = scratch.loose[index]
        if loose.alpha == SOLID:
            _draw_loose_face(world, view, band, scratch, loose, SOLID)
        else:
            center = world.bsp.faces[loose.face].center + _origin(world.bsp, loose)
            scratch.blend_order[count] = sort_key(length(center - view.eye), index)
            count += 1
    if scratch.state.thing_count:
        draw_map_things(world, view, canvas, band, scratch)

    blended = scratch.blend_order[:count]
    sort(blended)
    for index in range(count if len(band.pixels) else 0):
        loose = scratch.loose[blended[count - 1 - index] & KEY_PAYLOAD]
        _draw_loose_face(world, view, band, scratch, loose, loose.alpha)
    # For depth, ids and normals, a blended face counts as solid.
    bare = Band(
        band.top, band.bottom, band.pixels[:0], band.depth, band.ids, band.normals, band.nearness
    )
    for key in blended[: count if len(band.depth) + len(band.ids) + len(band.normals) else 0]:
        _draw_loose_face(world, view, bare, scratch, scratch.loose[key & KEY_PAYLOAD], SOLID)


@inline
def _origin(bsp: Bsp, loose: LooseFace) -> Vec3:
    return Vec3(0, 0, 0) if loose.mover == NONE else bsp.movers[loose.mover].origin


@routine
def _draw_loose_face(
    world: World, view: View, band: Band, scratch: Scratch, loose: LooseFace, alpha: int
) -> None:
    bsp, polygon, state = world.bsp, polygon_of(scratch), scratch.state
    if not outline(bsp, view, band, scratch, loose.face, _origin(bsp, loose)):
        return
    polygon.alpha, polygon.is_loose = alpha, True
    polygon.shows_alternate = loose.mover != NONE and bsp.movers[loose.mover].shows_alternate != 0
    is_solid = alpha == SOLID and polygon.kind != FENCE
    for first in range(polygon.top, polygon.bottom, LAYER_ROWS):
        state.run_count = 0
        for row in range(first, minimum(first + LAYER_ROWS, polygon.bottom)):
            if scratch.edges[0, row] < scratch.edges[1, row]:
                _add_nearer_runs(view, scratch, row, is_solid)
        if state.run_count:
            draw_runs(world, view, band, scratch, scratch.runs[: state.run_count])


@inline
def _add_nearer_runs(view: View, scratch: Scratch, row: int, is_solid: bool) -> None:
    """Find where the polygon is the nearest in a row. A solid one takes that part of the buffer."""
    plane, buffer = polygon_of(scratch).plane, scratch.nearness[row * view.width :]
    left, right = scratch.edges[0, row], scratch.edges[1, row]
    need_nearness(view, scratch, row, left, right)
    start, is_inside = left, 0
    for x in range(left, right, WIDTH):
        column, behind = ramp(WIDTH) + x, load(buffer, x, WIDTH)
        nearness = nearness_at(view, plane, column, row)
        shows = (abs(nearness) * IN_FRONT > abs(behind)) & (column < right)
        if is_solid:
            store(buffer, x, select(shows, nearness, behind))
        bits = lane_bits(shows)
        changes = (bits ^ (bits << 1 | is_inside)) & ((1 << WIDTH) - 1)
        while changes:
            if is_inside:
                add_run(scratch, row, start, x + lowest_bit(changes))
            start, is_inside = x + lowest_bit(changes), is_inside ^ 1
            changes &= changes - 1
    if is_inside:
        add_run(scratch, row, start, right)
