"""What a body has in a region: its solid parts go into bins, and the others become pieces."""

from raylume.engines.raster.bins import (
    DOT,
    LINE,
    POINT,
    SHAPE,
    SMALL_TRIANGLE,
    TRIANGLE,
    add_to_bins,
    make_room,
)
from raylume.engines.raster.buffers import LANES, Region, ThingScratch
from raylume.engines.raster.clouds import half_sides, survey_line
from raylume.engines.raster.filling import OVERLAP, survey_triangle
from raylume.engines.raster.flats import is_flat, tag_for
from raylume.engines.raster.projecting import on_screen, pixels_between
from raylume.engines.raster.queueing import add_piece
from raylume.engines.raster.triangles import twice_area
from raylume.query.shapes import BACK, BOTH, FRONT, sides_shown
from raylume.shading.surface import is_see_through
from raylume.simd import (
    INF,
    Array,
    Ints,
    Mask,
    Vec3,
    any_of,
    column_of,
    deinterleaved,
    dot,
    greater,
    inline,
    lane_bits,
    lesser,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    row_of,
    splat,
    store,
    store_columns,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, NONE, MaterialRecord, Model, World
from raylume.world.view import View

_SMALL = 28
"""The most pixels across and down of a triangle that is set up in float32."""
_NUMBERS = 3 * LANES


@routine
def list_mesh(world: World, view: View, scratch: ThingScratch, region: Region, body: int) -> None:
    placed, axes, meshes = scratch.placed[body], scratch.projections[body], world.meshes
    model = meshes.models[placed.model]
    for first in range(0, model.point_count, LANES):
        points = _points_from(meshes.points[model.points :], first, model.point_count)
        store_columns(scratch.screen, first, on_screen(view, placed, axes, points))

    faces = meshes.faces[model.faces :]
    for first in range(0, model.face_count, LANES):
        face = minimum(ramp(LANES) + first, model.face_count - 1)
        a = column_of(scratch.screen, faces[face, 0])
        b = column_of(scratch.screen, faces[face, 1])
        c = column_of(scratch.screen, faces[face, 2])
        low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
        is_cut = low.z < 0
        left, right = pixels_between(low.x - OVERLAP, high.x + OVERLAP, region.left, region.right)
        top, bottom = pixels_between(low.y - OVERLAP, high.y + OVERLAP, region.top, region.bottom)
        shows = (is_cut | (left < right) & (top < bottom)) & (high.z > 0)
        shows &= ramp(LANES) < model.face_count - first
        if not any_of(shows):
            continue
        is_back = (twice_area(a, b, c) * axes.handedness > 0) & ~is_cut
        slots = splat(placed.first_slot, LANES)
        if model.face_materials != NONE:
            slots += meshes.face_materials[face + model.face_materials]
            shows &= ~is_back | (material_of(world, slots).is_one_sided == 0)
        elif material_of(world, placed.first_slot).is_one_sided:
            shows &= ~is_back
        if not any_of(shows):
            continue
        store_columns(scratch.arrivals.corners[0], 0, a)
        store_columns(scratch.arrivals.corners[1], 0, b)
        store_columns(scratch.arrivals.corners[2], 0, c)
        is_small = ~is_cut & (greater(high.x - low.x, high.y - low.y) < _SMALL)
        lanes, cut, small = lane_bits(shows), lane_bits(is_cut), lane_bits(is_small)
        make_room(world, view, scratch, region)
        _list_triangles(world, view, scratch, region, first, slots, top, bottom, lanes, cut, small)


@inline
def _list_triangles(
    world: World,
    view: View,
    scratch: ThingScratch,
    region: Region,
    first: int,
    slots: Ints,
    tops: Ints,
    bottoms: Ints,
    lanes: int,
    cut_lanes: int,
    small_lanes: int,
) -> None:
    """Those of `scratch.arrivals`, from face `first` on."""
    corners, rows = scratch.arrivals.corners, scratch.setup
    store(scratch.arrivals.slots, 0, slots)
    store(rows.top, 0, tops)
    store(rows.bottom, 0, bottoms)
    known, blends, is_even, has_holes = NONE, False, False, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        slot, face = scratch.arrivals.slots[lane], first + lane
        if slot != known:
            known, material = slot, material_of(world, slot)
            blends, has_holes = is_see_through(material), material.has_holes
            is_even = is_flat(world, scratch, slot)
        top, bottom, middle = rows.top[lane], rows.bottom[lane], Vec3(0, 0, 0)
        if cut_lanes >> lane & 1:
            low, high, column, row = survey_triangle(world, view, scratch, slot, face)
            top, bottom = pixels_between(low, high, region.top, region.bottom)
            if top >= bottom:
                continue
            middle = Vec3(column, row, INF)
        elif blends or is_even:
            middle = column_of(corners[0], lane) + column_of(corners[1], lane)
            middle = (middle + column_of(corners[2], lane)) * (1 / 3)
        if blends:
            add_piece(scratch, slot, face, 1 / middle.z, top, bottom)
            continue
        kind = SMALL_TRIANGLE if small_lanes >> lane & 1 and not has_holes else TRIANGLE
        tag = tag_for(scratch, slot, face, is_even, middle.x, middle.y)
        add_to_bins(scratch, region, top, bottom, kind, slot, face, tag, lane)


@inline
def _points_from(points: Array, first: int, count: int) -> Vec3:
    """A packet of them. Past `count`, it repeats the last."""
    if first + LANES <= count:
        return deinterleaved(load(points.flat, 3 * first, _NUMBERS))
    return row_of(points, minimum(ramp(LANES) + first, count - 1))


@routine
def list_points(world: World, view: View, scratch: ThingScratch, region: Region, body: int) -> None:
    placed, axes, rows = scratch.placed[body], scratch.projections[body], scratch.setup
    model, slot = world.meshes.models[placed.model], placed.first_slot
    material, points = material_of(world, slot), world.meshes.points[model.points :]
    is_round = material.texture == NONE
    for first in range(0, model.point_count, LANES):
        make_room(world, view, scratch, region)
        at = on_screen(view, placed, axes, _points_from(points, first, model.point_count))
        wide, tall = half_sides(view, placed, at.z, is_round)
        left, right = pixels_between(at.x - wide, at.x + wide, region.left, region.right)
        tops, bottoms = pixels_between(at.y - tall, at.y + tall, region.top, region.bottom)
        shows = (left < right) & (tops < bottoms) & (at.z > 0)
        lanes = lane_bits(shows & (ramp(LANES) < model.point_count - first))
        if not lanes:
            continue
        number = minimum(ramp(LANES) + first, model.point_count - 1)
        blended = -1 if _is_all_clear(material) else lane_bits(_is_faint(world, model, number))
        store_columns(scratch.arrivals.corners[0], 0, at)
        store_columns(scratch.arrivals.corners[1], 0, Vec3(wide, tall, 1.0))
        store(rows.top, 0, tops)
        store(rows.bottom, 0, bottoms)
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            face, top, bottom = first + lane, rows.top[lane], rows.bottom[lane]
            if blended >> lane & 1:
                add_piece(
                    scratch, slot, face, 1 / scratch.arrivals.corners[0, 2, lane], top, bottom
                )
            else:
                kind = DOT if is_round else POINT
                add_to_bins(scratch, region, top, bottom, kind, slot, face, slot + 1, lane)


@inline
def _is_all_clear(material: MaterialRecord) -> bool:
    """Points and lines that blend by their colours alone are solid wherever those are."""
    is_clear = material.glass > 0 or material.opacity < 1 or material.transmits != 0
    return is_clear or material.is_additive or (material.blends and material.texture != NONE)


@inline
def _is_faint(world: World, model: Model, vertex: Ints) -> Mask:
    return model.colors != NONE and world.meshes.colors[vertex + model.colors] >> 24 != -1


@routine
def list_lines(world: World, view: View, scratch: ThingScratch, region: Region, body: int) -> None:
    placed = scratch.placed[body]
    model, slot = world.meshes.models[placed.model], placed.first_slot
    for face in range(model.face_count):
        low, high, depth = survey_line(world, view, scratch, body, face)
        top, bottom = pixels_between(low, high, region.top, region.bottom)
        if top >= bottom:
            continue
        is_faint = _is_faint(world, model, 2 * face) or _is_faint(world, model, 2 * face + 1)
        if is_faint or _is_all_clear(material_of(world, slot)):
            add_piece(scratch, slot, face, depth, top, bottom)
        else:
            make_room(world, view, scratch, region)
            add_to_bins(scratch, region, top, bottom, LINE, slot, face, slot + 1, 0)


@routine
def list_shape(
    world: World, view: View, scratch: ThingScratch, region: Region, number: int
) -> None:
    """`number` is its row of `shown`. A box may have both solid and see-through sides."""
    shown = scratch.shown[number]
    placed, blended = scratch.placed[shown.body], 0
    slot, slots = placed.first_slot, 6 if placed.kind == BOX else 1
    for side in range(slots):
        blended += is_see_through(material_of(world, slot + side))
        shown.tags[side] = 0
    sides = sides_shown(placed, material_of(world, slot))
    top, bottom = maximum(shown.top, region.top), minimum(shown.bottom, region.bottom)
    make_room(world, view, scratch, region)
    if not blended:
        add_to_bins(scratch, region, top, bottom, SHAPE, slot, number, sides, 0)
        return
    for is_back in range(2 if sides == BOTH else 1):
        depth = dot(placed.center, view.forward) + (placed.radius if is_back else -placed.radius)
        add_piece(scratch, slot, 2 * number + is_back, depth, top, bottom)
        if blended < slots:
            side = BACK if is_back else FRONT
            add_to_bins(scratch, region, top, bottom, SHAPE, slot, number, side, 0)
