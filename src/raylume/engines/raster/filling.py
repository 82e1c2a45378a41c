"""One triangle of any size, set up in float64 and filled row by row.

The three planes through the eye and its edges give each pixel three weights. All are positive
inside, their sum is 1 / depth, and they blend the corners with perspective. Nothing needs
clipping, even behind the eye (Olano and Greer, 1997).
"""

from raylume.engines.raster.buffers import LANES, Region, ThingScratch
from raylume.engines.raster.fragments import is_in_front, keep_or_blend, packet_start
from raylume.engines.raster.projecting import divisor, near_depth, pixels_between, projected
from raylume.engines.raster.shades import Fragments, add_flat, next_flat_tag
from raylume.simd import (
    INF,
    Floats,
    Vec3,
    any_of,
    cross,
    dot,
    inline,
    largest,
    maximum,
    minimum,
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

SOLID, FLAT, BLENDED = range(3)


@routine
def fill_triangle(
    world: World, view: View, scratch: ThingScratch, region: Region, slot: int, face: int, way: int
) -> None:
    body, material = world.slots[slot].body, material_of(world, slot)
    placed, axes = scratch.placed[body], scratch.projections[body]
    model = world.meshes.models[placed.model]
    at, points = (
        corners_of(world.meshes, model, face, 0.0, 0.0),
        world.meshes.points[model.points :],
    )
    a = projected(placed, axes, row_of(points, at.a))
    b = projected(placed, axes, row_of(points, at.b))
    c = projected(placed, axes, row_of(points, at.c))
    depths = Vec3(a.z, b.z, c.z)
    a, b, c = _homogeneous(view, a), _homogeneous(view, b), _homogeneous(view, c)
    volume = dot(a, cross(b - a, c - a))
    is_back = volume * dot(axes.x, cross(axes.y, axes.z)) > 0
    if volume == 0 or (is_back and material.is_one_sided) or _is_aside(region, a, b, c):
        return

    # Each of these is a plane over the picture: its change across, its change down, its value.
    of_a, of_b, of_c = cross(b, c) / volume, cross(c, a) / volume, cross(a, b) / volume
    level = of_a + of_b + of_c
    if view.is_orthographic:
        level = of_a * depths.x + of_b * depths.y + of_c * depths.z
    blends = way == BLENDED
    edge_a, edge_b, edge_c = _edge(of_a, blends), _edge(of_b, blends), _edge(of_c, blends)
    slopes = Vec3(edge_a.x, edge_b.x, edge_c.x)
    lefts, rights = Vec3(edge_a.y, edge_b.y, edge_c.y), Vec3(edge_a.z, edge_b.z, edge_c.z)

    tag = next_flat_tag(scratch) if way == FLAT else slot + 1
    is_unlisted, has_holes = way == FLAT, material.has_holes
    nearest = 1 / maximum(near_depth(view), smallest(depths))
    is_cut = smallest(depths) <= near_depth(view)
    top, bottom = _rows(region, a, b, c)
    for row in range(top, bottom):
        y = row + 0.5
        low, high = largest(lefts + slopes * y), smallest(rights + slopes * y)
        first, stop = pixels_between(low, high, region.left, region.right)
        for x in range(packet_start(scratch, first), stop if first < stop else 0, LANES):
            nearness = _along(level, x, y)
            if view.is_orthographic:
                nearness = 1 / nearness
            shows = (ramp(LANES) >= first - x) & (ramp(LANES) < stop - x)
            if is_cut:
                shows &= nearness <= nearest
            nearness = minimum(nearness, nearest)
            shows &= is_in_front(region, x, row, nearness)
            if not any_of(shows):
                continue
            u, v = _along(of_b, x, y), _along(of_c, x, y)
            if has_holes:
                scale = divisor(view, 1 / nearness)
                shows &= is_solid_at(world, placed, slot, face, u * scale, v * scale)
            found = Fragments(shows, nearness, splat(face, LANES), u, v)
            keep_or_blend(world, view, scratch, region, tag, blends, x, row, found)
            if is_unlisted:
                add_flat(scratch, slot, face, (first + stop) / 2, y)
                is_unlisted = False


@inline
def _homogeneous(view: View, at: Vec3) -> Vec3:
    """Column, row and 1, all times the divisor."""
    scale = divisor(view, at.z)
    return Vec3(at.x + view.center_x * scale, at.y + view.center_y * scale, scale)


@inline
def _along(plane: Vec3, x: int, y: float) -> Floats:
    return ramp(LANES) * plane.x + (plane.x * (x + 0.5) + plane.y * y + plane.z)


@inline
def _is_aside(region: Region, a: Vec3, b: Vec3, c: Vec3) -> bool:
    columns, scales = Vec3(a.x, b.x, c.x), Vec3(a.z, b.z, c.z)
    is_left = largest(columns - scales * region.left) < 0
    return is_left or smallest(columns - scales * region.right) > 0


@inline
def _edge(weight: Vec3, blends: bool) -> Vec3:
    """The columns that an edge moves in a row, and the left and right bounds it sets at row 0."""
    slack = dot(weight, _NUDGE) if blends else (abs(weight.x) + abs(weight.y)) * OVERLAP
    rate = -1 / with_sign(maximum(abs(weight.x), abs(weight.y) * 1e-12 + 1e-200), weight.x)
    start = (weight.z + slack) * rate
    return Vec3(weight.y * rate, start if rate < 0 else -INF, INF if rate < 0 else start)


@inline
def _rows(region: Region, a: Vec3, b: Vec3, c: Vec3) -> tuple[int, int]:
    low_a, high_a = _reach(a, b, c)
    low_b, high_b = _reach(b, c, a)
    low_c, high_c = _reach(c, a, b)
    low, high = smallest(Vec3(low_a, low_b, low_c)), largest(Vec3(high_a, high_b, high_c))
    return pixels_between(low - OVERLAP, high + OVERLAP, region.top, region.bottom)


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
