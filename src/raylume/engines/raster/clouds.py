"""Points and lines, which face the viewer and are never too thin to cover a pixel."""

from raylume.engines.raster.buffers import LANES, Batch, Strip, ThingScratch
from raylume.engines.raster.fragments import is_in_front, keep, keep_or_blend, packet_start
from raylume.engines.raster.projecting import divisor, near_depth, pixels_between, projected
from raylume.engines.raster.triangles import NARROW, set_boxes
from raylume.engines.raster.waves import Fragments
from raylume.simd import (
    Floats,
    Vec3,
    any_of,
    clamp,
    column_of,
    greater,
    inline,
    load_columns,
    lowest_bit,
    maximum,
    minimum,
    mix,
    ramp,
    routine,
    row_of,
    splat,
    store_columns,
)
from raylume.world.attributes import is_solid_texel, material_of
from raylume.world.data import LINE_PIXELS, NONE, POINT_PIXELS, World
from raylume.world.placed import Placed
from raylume.world.view import View


@inline
def half_sides(
    view: View, placed: Placed, nearness: Floats, is_round: bool
) -> tuple[Floats, Floats]:
    """Of a point, in pixels."""
    least = maximum(view.per_column, view.per_row) * (POINT_PIXELS if is_round else 0.5)
    radius = greater(divisor(view, nearness) * (placed.thickness / 2), least)
    return radius * view.focal_x, radius * view.focal_y


@inline
def cover_dots(scratch: ThingScratch, strip: Strip, batch: Batch, lanes: int) -> None:
    """The solid, round points of a batch."""
    setup, zero = scratch.setup, splat(0.0, NARROW)
    at, half = (
        load_columns(batch.corners[0], 0, ramp(LANES)),
        load_columns(batch.corners[1], 0, ramp(LANES)),
    )
    set_boxes(setup, strip, at - half, at + half)
    store_columns(setup.scales, 0, 1 / half)
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        middle = splat(column_of(batch.corners[0], lane), NARROW)
        rates, right = splat(column_of(setup.scales, lane), NARROW), setup.right[lane]
        tag, face = maximum(batch.tags[lane], 1), splat(batch.faces[lane], NARROW)
        for row in range(setup.top[lane], setup.bottom[lane]):
            down = (splat(row, NARROW) + 0.5 - middle.y) * rates.y
            for x in range(setup.left[lane], right, NARROW):
                across = (ramp(NARROW) + x + 0.5 - middle.x) * rates.x
                shows = (across * across + down * down <= 1) & (ramp(NARROW) < right - x)
                shows &= is_in_front(strip, x, row, middle.z)
                keep(strip, tag, x, row, Fragments(shows, middle.z, face, zero, zero))


@routine
def cover_point(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    slot: int,
    face: int,
    blends: bool,
) -> None:
    """Any one point. With a texture it is square."""
    body, material = world.slots[slot].body, material_of(world, slot)
    placed, is_round = scratch.placed[body], material.texture == NONE
    own = row_of(world.meshes.points, world.meshes.models[placed.model].points + face)
    at = _flattened(view, projected(placed, scratch.projections[body], own))
    wide, tall = half_sides(view, placed, at.z, is_round)
    left, right = pixels_between(at.x - wide, at.x + wide, strip.left, strip.right)
    top, bottom = pixels_between(at.y - tall, at.y + tall, strip.top, strip.bottom)
    nearness = splat(at.z, LANES)
    for row in range(top, bottom):
        up = splat((at.y - row - 0.5) / tall, LANES)
        for x in range(packet_start(strip, left), right, LANES):
            across = (ramp(LANES) + (x + 0.5 - at.x)) * (1 / wide)
            u, v = across * 0.5 + 0.5, up * 0.5 + 0.5
            shows = (ramp(LANES) >= left - x) & (ramp(LANES) < right - x)
            shows &= is_in_front(strip, x, row, nearness)
            if is_round:
                shows &= across * across + up * up <= 1
            elif material.has_holes:
                shows &= is_solid_texel(world, placed, material, u, 1 - v)
            if any_of(shows):
                found = Fragments(shows, nearness, splat(face, LANES), u, v)
                keep_or_blend(world, view, scratch, strip, slot + 1, blends, x, row, found)


@inline
def _flattened(view: View, at: Vec3) -> Vec3:
    """Column, row and nearness, from what `projected` gives."""
    scale = divisor(view, 1 / at.z)
    return Vec3(at.x * scale + view.center_x, at.y * scale + view.center_y, 1 / at.z)


@routine
def _in_view(
    world: World, view: View, scratch: ThingScratch, body: int, face: int
) -> tuple[Vec3, Vec3, float, float]:
    """The part of a line that is in or near the picture: its ends, and how far along they are."""
    placed, axes = scratch.placed[body], scratch.projections[body]
    points = world.meshes.points[world.meshes.models[placed.model].points :]
    start = projected(placed, axes, row_of(points, 2 * face))
    end = projected(placed, axes, row_of(points, 2 * face + 1))
    near = maximum(near_depth(view), maximum(start.z, end.z) * 1e-12)
    first, last = _clipped(0.0, 1.0, start.z - near, end.z - near)
    reach = view.width + view.height + abs(view.center_x) + abs(view.center_y)
    at_start, at_end = divisor(view, start.z) * reach, divisor(view, end.z) * reach
    for sign in (-1, 1):
        first, last = _clipped(first, last, at_start + start.x * sign, at_end + end.x * sign)
        first, last = _clipped(first, last, at_start + start.y * sign, at_end + end.y * sign)
    return (
        _flattened(view, mix(start, end, first)),
        _flattened(view, mix(start, end, last)),
        first,
        last,
    )


@inline
def _clipped(first: float, last: float, at_start: float, at_end: float) -> tuple[float, float]:
    """The part of a range where something that changes evenly from 0 to 1 is positive."""
    if at_start < 0:
        return maximum(first, at_start / (at_start - at_end)) if at_end > 0 else 1.0, last
    return first, minimum(last, at_start / (at_start - at_end)) if at_end < 0 else last


@inline
def _line_radius(view: View, placed: Placed, nearness: Floats) -> Floats:
    """In rows."""
    least = maximum(view.per_column, view.per_row) * LINE_PIXELS
    return greater(divisor(view, nearness) * (placed.thickness / 2), least) * view.focal_y


@inline
def _line_reach(view: View, placed: Placed, start: Vec3, end: Vec3) -> float:
    return _line_radius(view, placed, maximum(start.z, end.z))


@routine
def survey_line(
    world: World, view: View, scratch: ThingScratch, body: int, face: int
) -> tuple[float, float, float]:
    """The least and the greatest row that a line reaches, and about its depth."""
    start, end, first, last = _in_view(world, view, scratch, body, face)
    if first >= last:
        return 0.0, 0.0, 0.0
    reach = _line_reach(view, scratch.placed[body], start, end)
    return minimum(start.y, end.y) - reach, maximum(start.y, end.y) + reach, 2 / (start.z + end.z)


@routine
def cover_line(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    slot: int,
    face: int,
    blends: bool,
) -> None:
    """A pixel takes the nearest point of the line as the screen shows it."""
    placed = scratch.placed[world.slots[slot].body]
    start, end, first, last = _in_view(world, view, scratch, world.slots[slot].body, face)
    if first >= last:
        return
    reach, aspect = _line_reach(view, placed, start, end), view.focal_y * view.per_column
    wide, tall = (end.x - start.x) * aspect, end.y - start.y
    rate, per_row = 1 / (wide * wide + tall * tall + 1e-12), 1 / (tall + 1e-100)
    low, high = minimum(start.y, end.y) - reach, maximum(start.y, end.y) + reach
    top, bottom = pixels_between(low, high, strip.top, strip.bottom)
    for row in range(top, bottom):
        down = row + 0.5 - start.y
        one = mix(start.x, end.x, clamp((down - reach) * per_row, 0.0, 1.0))
        other = mix(start.x, end.x, clamp((down + reach) * per_row, 0.0, 1.0))
        low, high = minimum(one, other) - reach / aspect, maximum(one, other) + reach / aspect
        left, right = pixels_between(low, high, strip.left, strip.right)
        for x in range(packet_start(strip, left), right if left < right else 0, LANES):
            across = (ramp(LANES) + (x + 0.5 - start.x)) * aspect
            along = clamp((across * wide + down * tall) * rate, 0.0, 1.0)
            if view.is_orthographic:
                nearness, share = 1 / mix(1 / start.z, 1 / end.z, along), along
            else:
                nearness = start.z * (1 - along) + end.z * along
                share = along * end.z / nearness
            gap_x, gap_y = across - along * wide, down - along * tall
            radius = _line_radius(view, placed, nearness)
            shows = (gap_x * gap_x + gap_y * gap_y <= radius * radius) & (ramp(LANES) < right - x)
            shows &= is_in_front(strip, x, row, nearness)
            if any_of(shows):
                u = mix(first, last, share)
                found = Fragments(shows, nearness, splat(face, LANES), u, splat(0.0, LANES))
                keep_or_blend(world, view, scratch, strip, slot + 1, blends, x, row, found)
