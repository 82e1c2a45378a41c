"""One triangle of any size, set up in float64 and filled row by row.

The three planes through the eye and its edges give each pixel three weights. All are positive
inside, their sum is 1 / depth, and they blend the corners with perspective. Nothing needs
clipping, even behind the eye (Olano and Greer, 1997).
"""

from typing import NamedTuple

from raylume.engines.raster.buffers import LANES, Strip, ThingScratch
from raylume.engines.raster.fragments import is_in_front, keep, keep_or_blend, packet_start
from raylume.engines.raster.projecting import divisor, near_depth, pixels_between, projected
from raylume.engines.raster.waves import Fragments
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Vec3,
    any_of,
    cross,
    dot,
    inline,
    largest,
    lesser,
    maximum,
    minimum,
    packet_width,
    ramp,
    routine,
    row_of,
    smallest,
    splat,
    with_sign,
)
from raylume.world.attributes import corners_of, is_solid_at, material_of
from raylume.world.data import World
from raylume.world.view import View

OVERLAP = 1 / 512
"""Pixels by which solid neighbours overlap, so that rounding opens no crack between them."""
_NUDGE = Vec3(1.3e-5, 0.7e-5, 0)
"""See-through ones must not overlap. This takes pixels' centres off the edges that they share."""

_MEDIUM = packet_width(2)


class Triangle(NamedTuple):
    """Corners are (column, row, 1) times the divisor. Planes are (across, down, at 0, 0)."""

    a: Vec3
    b: Vec3
    c: Vec3
    depths: Vec3
    of_a: Vec3  # the plane of a corner's weight
    of_b: Vec3
    of_c: Vec3
    level: Vec3  # the plane of the nearness or, if orthographic, of the depth
    volume: float  # 0 if it is seen edge on, and negative from the front


@inline
def _triangle(world: World, view: View, scratch: ThingScratch, slot: int, face: int) -> Triangle:
    body = world.slots[slot].body
    placed, axes = scratch.placed[body], scratch.projections[body]
    model = world.meshes.models[placed.model]
    at = corners_of(world.meshes, model, face, 0.0, 0.0)
    points = world.meshes.points[model.points :]
    a = projected(placed, axes, row_of(points, at.a))
    b = projected(placed, axes, row_of(points, at.b))
    c = projected(placed, axes, row_of(points, at.c))
    depths = Vec3(a.z, b.z, c.z)
    a, b, c = _homogeneous(view, a), _homogeneous(view, b), _homogeneous(view, c)
    volume = dot(a, cross(b - a, c - a))
    rate = 1 / volume
    of_a, of_b, of_c = cross(b, c) * rate, cross(c, a) * rate, cross(a, b) * rate
    level = of_a + of_b + of_c
    if view.is_orthographic:
        level = of_a * depths.x + of_b * depths.y + of_c * depths.z
    return Triangle(a, b, c, depths, of_a, of_b, of_c, level, volume * axes.handedness)


@routine
def survey_triangle(
    world: World, view: View, scratch: ThingScratch, slot: int, face: int
) -> tuple[float, float, float, float]:
    """For one that the near plane cuts: the least and the greatest row that it reaches, and the
    column and the row from which its plane is best seen.
    """
    a, b, c, _, _, _, _, level, volume = _triangle(world, view, scratch, slot, face)
    columns, scales = Vec3(a.x, b.x, c.x), Vec3(a.z, b.z, c.z)
    is_aside = largest(columns) < 0 or smallest(columns - scales * view.width) > 0
    if is_aside or (volume > 0 and material_of(world, slot).is_one_sided):
        return 0.0, 0.0, 0.0, 0.0
    low_a, high_a = _reach(a, b, c)
    low_b, high_b = _reach(b, c, a)
    low_c, high_c = _reach(c, a, b)
    low, high = smallest(Vec3(low_a, low_b, low_c)), largest(Vec3(high_a, high_b, high_c))
    column, row = view.width if level.x > 0 else 0.0, view.height if level.y > 0 else 0.0
    return low - OVERLAP, high + OVERLAP, column, row


@routine
def fill_triangle(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    slot: int,
    face: int,
    tag: int,
    blends: bool,
) -> None:
    triangle = _triangle(world, view, scratch, slot, face)
    if triangle.volume == 0:
        return
    edge_a, edge_b = _edge(triangle.of_a, blends), _edge(triangle.of_b, blends)
    edge_c = _edge(triangle.of_c, blends)
    slopes = Vec3(edge_a.x, edge_b.x, edge_c.x)
    lefts, rights = Vec3(edge_a.y, edge_b.y, edge_c.y), Vec3(edge_a.z, edge_b.z, edge_c.z)
    nearest = 1 / maximum(near_depth(view), smallest(triangle.depths))
    is_cut = view.near > 0 and smallest(triangle.depths) <= view.near
    has_holes = material_of(world, slot).has_holes
    is_plain = not (blends or has_holes or is_cut or view.is_orthographic)
    for row in range(strip.top, strip.bottom):
        y = row + 0.5
        low, high = largest(lefts + slopes * y), smallest(rights + slopes * y)
        first, stop = pixels_between(low, high, strip.left, strip.right)
        if is_plain:
            _fill_plain_span(strip, triangle, face, tag, nearest, row, first, stop)
            continue
        for x in range(packet_start(strip, first), stop if first < stop else 0, LANES):
            nearness = _along(triangle.level, ramp(LANES), x, y)
            if view.is_orthographic:
                nearness = 1 / nearness
            shows = (ramp(LANES) >= first - x) & (ramp(LANES) < stop - x)
            if is_cut or view.is_orthographic:
                shows &= nearness <= 1 / near_depth(view)
            nearness = minimum(nearness, nearest)
            shows &= is_in_front(strip, x, row, nearness)
            u, v = (
                _along(triangle.of_b, ramp(LANES), x, y),
                _along(triangle.of_c, ramp(LANES), x, y),
            )
            if has_holes and any_of(shows):
                placed, scale = scratch.placed[world.slots[slot].body], divisor(view, 1 / nearness)
                shows &= is_solid_at(world, placed, slot, face, u * scale, v * scale)
            if any_of(shows):
                found = Fragments(shows, nearness, splat(face, LANES), u, v)
                keep_or_blend(world, view, scratch, strip, tag, blends, x, row, found)


@inline
def _fill_plain_span(
    strip: Strip,
    triangle: Triangle,
    face: int,
    tag: int,
    nearest: float,
    row: int,
    first: int,
    stop: int,
) -> None:
    """For a solid triangle without holes, in perspective, as most are."""
    for x in range(first, stop, _MEDIUM):
        columns = ramp(_MEDIUM) + (x - first)
        nearness = lesser(_along(triangle.level, columns, first, row + 0.5), nearest)
        shows = (columns < stop - first) & is_in_front(strip, x, row, nearness)
        u = _along(triangle.of_b, columns, first, row + 0.5)
        v = _along(triangle.of_c, columns, first, row + 0.5)
        keep(strip, tag, x, row, Fragments(shows, nearness, splat(face, _MEDIUM), u, v))


@inline
def _homogeneous(view: View, at: Vec3) -> Vec3:
    """Column, row and 1, all times the divisor."""
    scale = divisor(view, at.z)
    return Vec3(at.x + view.center_x * scale, at.y + view.center_y * scale, scale)


@inline
def _along(plane: Vec3, steps: Ints, x: int, y: float) -> Floats:
    """So many pixels on from column `x`."""
    return steps * plane.x + (plane.x * (x + 0.5) + plane.y * y + plane.z)


@inline
def _edge(weight: Vec3, blends: bool) -> Vec3:
    """The columns that an edge moves in a row, and the left and right bounds it sets at row 0."""
    slack = dot(weight, _NUDGE) if blends else (abs(weight.x) + abs(weight.y)) * OVERLAP
    rate = -1 / with_sign(maximum(abs(weight.x), abs(weight.y) * 1e-12 + 1e-200), weight.x)
    start = (weight.z + slack) * rate
    return Vec3(weight.y * rate, start if rate < 0 else -INF, INF if rate < 0 else start)


@inline
def _reach(corner: Vec3, second: Vec3, third: Vec3) -> tuple[float, float]:
    """The rows of a corner. An edge from it that passes behind the eye leaves the picture."""
    if corner.z <= 0:
        return INF, -INF
    low = high = corner.y / corner.z
    for other in (second, third):
        if other.z <= 0:
            downward = other.y * corner.z - corner.y * other.z
            low, high = -INF if downward < 0 else low, INF if downward > 0 else high
    return low, high
