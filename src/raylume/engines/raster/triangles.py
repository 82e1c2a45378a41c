"""A mesh's triangles: culled a packet at a time, and filled here if they are small and solid."""

from raylume.engines.raster.buffers import LANES, Batch, Region, ThingScratch
from raylume.engines.raster.filling import BLENDED, FLAT, OVERLAP, SOLID, fill_triangle
from raylume.engines.raster.fragments import is_in_front, keep
from raylume.engines.raster.layers import add_piece
from raylume.engines.raster.projecting import on_screen, pixels_between
from raylume.engines.raster.shades import Fragments, add_flat, has_room_for_flat, next_flat_tag
from raylume.shading.evenness import is_even
from raylume.shading.surface import is_see_through
from raylume.simd import (
    Array,
    Floats,
    Vec3,
    any_of,
    column_of,
    cross,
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
    packet_width,
    ramp,
    routine,
    row_of,
    select,
    splat,
    store,
    store_columns,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import NONE, World
from raylume.world.view import View

NARROW = packet_width(1)
_SMALL = 16
"""The most pixels across and down of a triangle that is set up in float32."""
_NUMBERS = 3 * LANES


@routine
def find_mesh(world: World, view: View, scratch: ThingScratch, region: Region, body: int) -> None:
    placed, axes, meshes = scratch.placed[body], scratch.projections[body], world.meshes
    model, batch = meshes.models[placed.model], scratch.batch
    for first in range(0, model.point_count, LANES):
        points = points_from(meshes.points[model.points :], first, model.point_count)
        store_columns(scratch.screen, first, on_screen(view, placed, axes, points))

    faces, backward = (
        meshes.faces[model.faces :],
        with_sign(1.0, dot(axes.x, cross(axes.y, axes.z))),
    )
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
        area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
        is_back = (area * backward > 0) & ~is_cut
        if model.face_materials == NONE:
            slots = splat(placed.first_slot, LANES)
            if material_of(world, placed.first_slot).is_one_sided:
                shows &= ~is_back
        else:
            slots = meshes.face_materials[face + model.face_materials] + placed.first_slot
            shows &= ~is_back | (material_of(world, slots).is_one_sided == 0)
        if not any_of(shows):
            continue
        store(batch.slots, 0, slots)
        store(batch.left, 0, left)
        store(batch.right, 0, right)
        store(batch.top, 0, select(is_cut, region.top, top))
        store(batch.bottom, 0, select(is_cut, region.bottom, bottom))
        is_small = ~is_cut & (greater(high.x - low.x, high.y - low.y) < _SMALL)
        _set_up(view, batch, a, b, c, area)
        _draw_batch(world, view, scratch, region, first, lane_bits(shows), lane_bits(is_small))


@inline
def points_from(points: Array, first: int, count: int) -> Vec3:
    """A packet of rows. Past `count`, it repeats the last."""
    if first + LANES <= count:
        return deinterleaved(load(points.flat, 3 * first, _NUMBERS))
    return row_of(points, minimum(ramp(LANES) + first, count - 1))


@inline
def _set_up(view: View, batch: Batch, a: Vec3, b: Vec3, c: Vec3, area: Floats) -> None:
    """The planes are about the triangle's middle, which keeps them precise."""
    middle, rate = (a + b + c) * (1 / 3), 1 / area
    store_columns(batch.middle, 0, middle)
    of_b, of_c = _weight(c, a, middle, rate), _weight(a, b, middle, rate)
    store_columns(batch.weights[0], 0, _widened(_weight(b, c, middle, rate)))
    store_columns(batch.weights[1], 0, _widened(of_b))
    store_columns(batch.weights[2], 0, _widened(of_c))
    levels, scales = Vec3(a.z, b.z, c.z), Vec3(greater(greater(a.z, b.z), c.z), b.z, c.z)
    if view.is_orthographic:
        levels, scales = 1 / levels, Vec3(scales.x, 1.0, 1.0)
    change = of_b * (levels.y - levels.x) + of_c * (levels.z - levels.x)
    store_columns(batch.levels, 0, Vec3(change.x, change.y, change.z + levels.x))
    store_columns(batch.scales, 0, scales)


@inline
def _weight(start: Vec3, end: Vec3, middle: Vec3, rate: Floats) -> Vec3:
    """That of the corner which faces an edge."""
    across, down = (start.y - end.y) * rate, (end.x - start.x) * rate
    return Vec3(across, down, across * (middle.x - start.x) + down * (middle.y - start.y))


@inline
def _widened(weight: Vec3) -> Vec3:
    return Vec3(weight.x, weight.y, weight.z + (abs(weight.x) + abs(weight.y)) * OVERLAP)


@routine
def _draw_batch(
    world: World,
    view: View,
    scratch: ThingScratch,
    region: Region,
    first: int,
    lanes: int,
    small_lanes: int,
) -> None:
    batch, known, way, has_holes = scratch.batch, NONE, SOLID, 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        slot, face = batch.slots[lane], first + lane
        if slot != known:
            known, way, has_holes = (
                slot,
                way_of(world, scratch, slot),
                material_of(world, slot).has_holes,
            )
        if way == FLAT and not has_room_for_flat(scratch):
            way = SOLID
        if way == BLENDED:
            depth = 1 / batch.middle[2, lane]
            add_piece(scratch, slot, face, depth, batch.top[lane], batch.bottom[lane], NONE)
        elif has_holes or not small_lanes >> lane & 1:
            fill_triangle(world, view, scratch, region, slot, face, way)
        elif way == SOLID:
            _fill_small(view, scratch, region, lane, face, maximum(slot, 0) + 1)
        elif _fill_small(view, scratch, region, lane, face, minimum(next_flat_tag(scratch), -1)):
            add_flat(scratch, slot, face, batch.middle[0, lane], batch.middle[1, lane])


@inline
def way_of(world: World, scratch: ThingScratch, slot: int) -> int:
    """How a slot is drawn."""
    material, placed = material_of(world, slot), scratch.placed[world.slots[slot].body]
    if is_see_through(material):
        return BLENDED
    return FLAT if is_even(world, placed, material, scratch.progress.has_only_suns != 0) else SOLID


@inline
def _fill_small(
    view: View, scratch: ThingScratch, region: Region, lane: int, face: int, tag: int
) -> bool:
    """Whether any of it showed."""
    batch, has_shown = scratch.batch, False
    of_a = splat(column_of(batch.weights[0], lane), NARROW)
    of_b = splat(column_of(batch.weights[1], lane), NARROW)
    of_c = splat(column_of(batch.weights[2], lane), NARROW)
    level = splat(column_of(batch.levels, lane), NARROW)
    scales = splat(column_of(batch.scales, lane), NARROW)
    middle = splat(column_of(batch.middle, lane), NARROW)
    top, bottom, right = batch.top[lane], batch.bottom[lane], batch.right[lane]
    for x in range(batch.left[lane], right, NARROW):
        across, is_inside = ramp(NARROW) + x + 0.5 - middle.x, ramp(NARROW) < right - x
        starts = Vec3(of_a.x, of_b.x, of_c.x) * across + Vec3(of_a.z, of_b.z, of_c.z)
        start = level.x * across + level.z
        for row in range(top, bottom):
            down = splat(row, NARROW) + 0.5 - middle.y
            weights, nearness = starts + Vec3(of_a.y, of_b.y, of_c.y) * down, start + level.y * down
            if view.is_orthographic:
                nearness = 1 / nearness
            nearness = lesser(nearness, scales.x)
            shows = is_inside & (weights.x >= 0) & (weights.y >= 0) & (weights.z >= 0)
            shows &= is_in_front(region, x, row, nearness)
            u, v = weights.y * scales.y, weights.z * scales.z
            keep(
                scratch, region, tag, x, row, Fragments(shows, nearness, splat(face, NARROW), u, v)
            )
            has_shown |= any_of(shows)
    return has_shown
