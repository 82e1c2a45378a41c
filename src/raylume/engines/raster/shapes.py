"""Spheres, boxes, planes, cylinders and capsules, by the tracer's own ray tests."""

from raylume.engines.raster.buffers import LANES, Shown, Strip, ThingScratch
from raylume.engines.raster.flats import is_flat, tag_for
from raylume.engines.raster.fragments import is_in_front, keep_or_blend, keep_tag, packet_start
from raylume.engines.raster.outlines import columns_within, no_outline, outline_of
from raylume.engines.raster.projecting import near_depth, pixel_rays, ray_slopes
from raylume.engines.raster.waves import Fragments
from raylume.query.shapes import FRONT, meet_shape, slot_of
from raylume.query.wrapping import meet_holed_shape
from raylume.shading.lighting import FAR
from raylume.shading.surface import is_see_through
from raylume.simd import (
    any_of,
    dot,
    inline,
    lane_bits,
    length,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
)
from raylume.world.attributes import material_of
from raylume.world.data import PLANE, World
from raylume.world.placing import own_extents
from raylume.world.view import View

_NARROW = 2 * LANES
"""Pixels across a shape that has too few packets to a row for an outline to save any."""


@routine
def cover_shape(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    shown: Shown,
    sides: int,
    blends: bool,
) -> None:
    """Draw either its see-through faces or its solid ones."""
    placed, zero = scratch.placed[shown.body], splat(0.0, LANES)
    if placed.kind == PLANE and not (blends or placed.has_holes or view.is_orthographic):
        _cover_plane(world, view, scratch, strip, shown, sides)
        return
    columns = maximum(shown.left, strip.left), minimum(shown.right, strip.right)
    outline = no_outline()
    if placed.kind != PLANE and shown.right - shown.left > _NARROW:
        half = own_extents(world, world.bodies[shown.body])
        outline = outline_of(view, placed.center, scratch.projections[shown.body], half)
    for row in range(maximum(shown.top, strip.top), minimum(shown.bottom, strip.bottom)):
        left, right = columns_within(outline, row, *columns)
        for x in range(packet_start(strip, left), right if left < right else 0, LANES):
            may_show = is_in_front(strip, x, row, splat(shown.nearest, LANES))
            may_show &= ramp(LANES) < right - x
            if not any_of(may_show):
                continue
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
            is_hit &= is_in_front(strip, x, row, nearness)
            slots, lanes = slot_of(placed, faces), lane_bits(is_hit)
            while lanes:
                lane = lowest_bit(lanes)
                slot = slots[lane]
                found = Fragments(is_hit & (slots == slot), nearness, faces, zero, zero)
                lanes &= ~lane_bits(found.shows)
                if is_see_through(material_of(world, slot)) != blends:
                    continue
                tag = _tag_of(world, scratch, shown, slot, blends, x + lane, row)
                keep_or_blend(world, view, scratch, strip, tag, blends, x, row, found)


@inline
def _cover_plane(
    world: World, view: View, scratch: ThingScratch, strip: Strip, shown: Shown, sides: int
) -> None:
    """A solid one in perspective, whose nearness changes evenly across the picture."""
    placed = scratch.placed[shown.body]
    height = dot(placed.center, placed.normal)
    if height == 0 or (height > 0 and sides == FRONT):
        return
    toward, nearest = placed.normal / height, 1 / near_depth(view)
    across, down = ray_slopes(view)
    slope = dot(across, toward)
    for row in range(strip.top, strip.bottom):
        start = dot(view.forward + down * (row + 0.5 - view.center_y), toward)
        start += slope * (0.5 - view.center_x)
        for x in range(strip.left, strip.right, LANES):
            nearness = (ramp(LANES) + x) * slope + start
            shows = is_in_front(strip, x, row, nearness) & (nearness < nearest)
            shows &= ramp(LANES) < strip.right - x
            if any_of(shows):
                column = x + lowest_bit(lane_bits(shows))
                tag = _tag_of(world, scratch, shown, placed.first_slot, False, column, row)
                keep_tag(strip, tag, x, row, shows, nearness)


@inline
def _tag_of(
    world: World, scratch: ThingScratch, shown: Shown, slot: int, blends: bool, x: int, row: int
) -> int:
    """That of one side, which shows at this pixel."""
    side = slot - scratch.placed[shown.body].first_slot
    if not shown.tags[side]:
        is_even = not blends and is_flat(world, scratch, slot)
        shown.tags[side] = tag_for(scratch, slot, 0, is_even, x + 0.5, row + 0.5)
    return shown.tags[side]
