"""Where rays cross a triangle: watertight in float32, and exact on one that is vast."""

from typing import Any, NamedTuple

from raylume.engines.trace.data import Probe
from raylume.query.data import Leaf
from raylume.simd import (
    Floats,
    Mask,
    Vec3,
    any_of,
    clamp,
    column_of,
    component,
    cross,
    dot,
    inline,
    largest,
    length,
    load,
    maximum,
    minimum,
    routine,
    unfused,
)
from raylume.world.placed import MOST_SLOP, Placed, to_own_axes


class Shear(NamedTuple):
    """Rays, in axes turned and sheared so that each runs along z (Woop, Benthin and Wald, 2013)."""

    axis_x: int
    axis_y: int
    axis_z: int
    slope_x: Floats
    slope_y: Floats
    rate_z: Floats
    origin: Vec3  # sheared too


@inline
def shear_of(ray: Any, leading: Vec3) -> Shear:
    size = abs(leading)
    z = 0 if size.x >= maximum(size.y, size.z) else 1 if size.y >= size.z else 2
    x, y = (z + 1) % 3, (z + 2) % 3
    rate = 1 / component(ray.direction, z)
    slope_x, slope_y = component(ray.direction, x) * rate, component(ray.direction, y) * rate
    depth = component(ray.origin, z)
    origin = Vec3(
        component(ray.origin, x) - slope_x * depth,
        component(ray.origin, y) - slope_y * depth,
        depth,
    )
    return Shear(x, y, z, slope_x, slope_y, rate, origin)


@inline
def _sheared(shear: Shear, point: Vec3) -> Vec3:
    x, y = point.x - shear.origin.x, point.y - shear.origin.y
    return Vec3(x - shear.slope_x * point.z, y - shear.slope_y * point.z, point.z)


class Weights(NamedTuple):
    """Twice the areas that the z axis cuts a sheared triangle into, opposite each corner."""

    second: Floats
    third: Floats
    whole: Floats  # of all three, without their signs
    signed: Floats  # with them


@inline
def weights_of(a: Vec3, b: Vec3, c: Vec3) -> Weights:
    by_a, by_b, by_c = _area(b, c), _area(c, a), _area(a, b)
    # Nearly edge on, these are mostly rounding; without their signs the hit stays on the triangle.
    return Weights(abs(by_b), abs(by_c), abs(by_a) + abs(by_b) + abs(by_c), by_a + by_b + by_c)


@inline
def _weighed(shear: Shear, a: Vec3, b: Vec3, c: Vec3) -> tuple[Weights, Vec3]:
    weights = weights_of(_sheared(shear, a), _sheared(shear, b), _sheared(shear, c))
    return weights, Vec3(a.z, b.z, c.z)


@inline
def _area(start: Vec3, end: Vec3) -> Floats:
    """Triangles that share an edge subtract the same two products, so one always takes the ray."""
    return unfused(start.x * end.y) - unfused(end.x * start.y)


@inline
def is_through(weights: Weights) -> Mask:
    """Whether the rays pass through the triangle, from either side: no two signs differ."""
    return abs(weights.signed) >= weights.whole


@inline
def crossing_of(
    weights: Weights, depths: Vec3, start: Floats, rate: Floats
) -> tuple[Floats, Floats, Floats, Mask]:
    """The distance, the weights of b and c, and whether the ray sees the front.

    `depths` holds the z of the three corners. The rays leave from `start`,
    and go `rate` for each unit of z.
    """
    per_area = 1 / weights.whole
    u, v = weights.second * per_area, weights.third * per_area
    depth = depths.x - start + (depths.y - depths.x) * u + (depths.z - depths.x) * v
    return depth * rate, u, v, weights.signed * rate < 0


@inline
def coarse_reach(placed: Placed) -> float:
    """Nearer than this, the mesh is too large for `crossing_of` to be trusted with a distance."""
    reach = placed.slop * (1 / MOST_SLOP)
    return reach if length(placed.center) < placed.radius + 3 * reach else 0.0


@inline
def coarse_within(placed: Placed, probe: Probe) -> float:
    """Rays that start beyond `coarse_reach` of the eye were moved off the mesh by all its slop."""
    reach = coarse_reach(placed)
    return reach if reach and any_of(largest(abs(probe.origin)) < reach) else 0.0


@routine
def exact_distance(placed: Placed, leaf: Leaf, place: int, origin: Vec3, direction: Vec3) -> Floats:
    """The distance to a triangle's plane, which is first brought about the eye in float64."""
    a = column_of(leaf.corners[0], place) - placed.own_eye
    b = column_of(leaf.corners[1], place) - placed.own_eye
    c = column_of(leaf.corners[2], place) - placed.own_eye
    own = cross(b - a, c - a)
    normal = placed.row_x * own.x + placed.row_y * own.y + placed.row_z * own.z
    scale = 1 / length(normal)
    normal, height = normal * scale, dot(own, a) * scale
    distance = (height - dot(origin, normal)) / dot(direction, normal)
    # Edge on, the plane may be met far from the triangle: keep to the distances of its corners.
    start, heading = to_own_axes(placed, origin), to_own_axes(placed, direction)
    to_a, to_b, to_c = dot(a - start, heading), dot(b - start, heading), dot(c - start, heading)
    rate = 1 / dot(heading, heading)
    nearest, furthest = minimum(minimum(to_a, to_b), to_c), maximum(maximum(to_a, to_b), to_c)
    return clamp(distance, nearest * rate - placed.slop, furthest * rate + placed.slop)


@inline
def one_triangle(leaf: Leaf, shear: Shear, place: int) -> tuple[Weights, Vec3]:
    """For a packet of rays: what `crossing_of` needs."""
    a, b = _corner(leaf, shear, 0, place), _corner(leaf, shear, 1, place)
    return _weighed(shear, a, b, _corner(leaf, shear, 2, place))


@inline
def four_triangles(leaf: Leaf, shear: Shear) -> tuple[Weights, Vec3]:
    """For one ray: what `crossing_of` needs."""
    return _weighed(
        shear, _corners(leaf, shear, 0), _corners(leaf, shear, 1), _corners(leaf, shear, 2)
    )


@inline
def _corner(leaf: Leaf, shear: Shear, corner: int, place: int) -> Vec3:
    rows = leaf.corners[corner]
    return Vec3(rows[shear.axis_x, place], rows[shear.axis_y, place], rows[shear.axis_z, place])


@inline
def _corners(leaf: Leaf, shear: Shear, corner: int) -> Vec3:
    rows = leaf.corners[corner]
    x, y = load(rows[shear.axis_x], 0, 4), load(rows[shear.axis_y], 0, 4)
    return Vec3(x, y, load(rows[shear.axis_z], 0, 4))
