"""Spheres, boxes, planes, cylinders and capsules, by the tracer's own ray tests."""

import numpy as np

from raylume.engines.raster.buffers import LANES, Region, Shown, ThingScratch
from raylume.engines.raster.filling import BLENDED, FLAT
from raylume.engines.raster.fragments import is_in_front, keep_or_blend, packet_start
from raylume.engines.raster.layers import add_piece
from raylume.engines.raster.projecting import pixel_rays
from raylume.engines.raster.shades import Fragments, add_flat, has_room_for_flat, next_flat_tag
from raylume.engines.raster.triangles import way_of
from raylume.query.shapes import BACK, BOTH, FRONT, meet_shape, sides_shown, slot_of
from raylume.query.wrapping import meet_holed_shape
from raylume.shading.lighting import FAR
from raylume.simd import (
    any_of,
    dot,
    lane_bits,
    length,
    local,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, World
from raylume.world.view import View

_UNKNOWN = 0


@routine
def find_shape(
    world: World, view: View, scratch: ThingScratch, region: Region, number: int
) -> None:
    """`number` is its row of `shown`. A box may have both solid and see-through sides."""
    shown = scratch.shown[number]
    placed, blended = scratch.placed[shown.body], 0
    slot, slots = placed.first_slot, 6 if placed.kind == BOX else 1
    for face in range(slots):
        blended += way_of(world, scratch, slot + face) == BLENDED
    sides = sides_shown(placed, material_of(world, slot))
    if not blended:
        cover_shape(world, view, scratch, region, shown, sides, False)
        return
    depth = dot(placed.center, view.forward)
    for side in range(FRONT, BACK + 1 if sides == BOTH else BACK):
        reach = -placed.radius if side == FRONT else placed.radius
        add_piece(scratch, slot, side, depth + reach, shown.top, shown.bottom, number)
        if blended < slots:
            cover_shape(world, view, scratch, region, shown, side, False)


@routine
def cover_shape(
    world: World,
    view: View,
    scratch: ThingScratch,
    region: Region,
    shown: Shown,
    sides: int,
    blends: bool,
) -> None:
    """Draw either its see-through faces or its solid ones."""
    placed, tags, zero = scratch.placed[shown.body], local(np.int32, 6), splat(0.0, LANES)
    for face in range(6):
        tags[face] = _UNKNOWN
    left, right = maximum(shown.left, region.left), minimum(shown.right, region.right)
    for row in range(maximum(shown.top, region.top), minimum(shown.bottom, region.bottom)):
        for x in range(packet_start(scratch, left), right, LANES):
            origin, step = pixel_rays(view, ramp(LANES) + (x + 0.5), splat(row + 0.5, LANES))
            origin, cosine = origin + step * view.near, 1 / length(step)
            direction, limit = step * cosine, select(ramp(LANES) < right - x, FAR, 0.0)
            if placed.has_holes:
                crossing = meet_holed_shape(world, placed, origin, direction, limit, sides)
            else:
                crossing = meet_shape(placed, origin, direction, limit, sides)
            is_hit, distance, faces = crossing
            if not any_of(is_hit):
                continue
            nearness = 1 / (distance * cosine + view.near)
            is_hit &= is_in_front(region, x, row, nearness)
            slots, lanes = slot_of(placed, faces), lane_bits(is_hit)
            while lanes:
                lane = lowest_bit(lanes)
                slot = slots[lane]
                found = Fragments(is_hit & (slots == slot), nearness, faces, zero, zero)
                lanes &= ~lane_bits(found.shows)
                side = slot - placed.first_slot
                if tags[side] == _UNKNOWN:
                    tags[side] = _tag_for(world, scratch, slot, blends, x + lane + 0.5, row + 0.5)
                if tags[side] != _UNKNOWN:
                    keep_or_blend(world, view, scratch, region, tags[side], blends, x, row, found)


@routine
def _tag_for(
    world: World, scratch: ThingScratch, slot: int, blends: bool, column: float, row: float
) -> int:
    """A slot that is not drawn in this pass has none."""
    way = way_of(world, scratch, slot)
    if (way == BLENDED) != blends:
        return _UNKNOWN
    if way != FLAT or not has_room_for_flat(scratch):
        return slot + 1
    tag = next_flat_tag(scratch)
    add_flat(scratch, slot, 0, column, row)
    return tag
