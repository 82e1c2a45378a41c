"""Where exactly a ray crosses a triangle, and whether that counts as a hit."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.query.data import xyz
from raylume.query.fitting import four_vectors
from raylume.query.flyers import Weights, own_ray
from raylume.query.ray_scene import Placement
from raylume.query.wave import Ticket, Wave
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    Record,
    Vec3,
    any_of,
    column_of,
    cross,
    dot,
    inline,
    load,
    select,
    splat,
    store,
    store_columns,
    store_where,
    to_bits,
    unfused,
    width_of,
)
from raylume.world.attributes import is_solid_at, material_of
from raylume.world.data import World
from raylume.world.placed import Placed

_ROUGH = 5e-4
"""If the bound on a hit's error passes this share of its coordinates, float64 finds it again.

The error itself is some fifty times less than its bound.
"""
_Four = Annotated[Array, np.float32, 4]


class Crossings(Record):
    """Of one ray with a leaf's four triangles."""

    whole: _Four  # as in `Weights`
    u: _Four  # These three are `Weights` too, until they have been measured.
    v: _Four
    distance: _Four
    is_rough: Annotated[Array, np.int32, 4]
    normals: Annotated[Array, np.float32, 3, 4]


class Triangle(NamedTuple):
    """One of a leaf's, in one body."""

    placed: Placed
    placement: Placement
    corners: Array  # the whole leaf's, flat
    place: int
    face: int
    material: int


@inline
def leaf_normals(corners: Array) -> Vec3:
    a = four_vectors(corners, 0)
    b, c = four_vectors(corners, 12) - a, four_vectors(corners, 24) - a
    return unfused(Vec3(b.y, b.z, b.x) * Vec3(c.z, c.x, c.y)) - unfused(
        Vec3(b.z, b.x, b.y) * Vec3(c.y, c.z, c.x)
    )


@inline
def keep_weights(crossings: Crossings, weights: Weights) -> None:
    store(crossings.whole, 0, weights.whole)
    store(crossings.u, 0, weights.second)
    store(crossings.v, 0, weights.third)
    store(crossings.distance, 0, weights.z)


@inline
def measured(
    weights: Weights, slack: Floats, origin_z: Floats, rate_z: Floats, size: Floats
) -> tuple[Floats, Floats, Floats, Mask]:
    """The distance, u and v, and which are too rough. `size` is the origin's."""
    whole, second, third, z = weights
    per_whole = 1 / whole
    distance = (unfused(z * abs(per_whole)) - origin_z) * rate_z
    is_rough = slack > (size * abs(whole) + abs(z)) * _ROUGH
    return distance, second * per_whole, third * per_whole, is_rough


@inline
def measure(
    crossings: Crossings, ticket: Ticket, corners: Array, slack: Floats, is_any: bool
) -> None:
    """One ray's crossings of a leaf."""
    whole, z = load(crossings.whole, 0, 4), load(crossings.distance, 0, 4)
    weights = Weights(whole, load(crossings.u, 0, 4), load(crossings.v, 0, 4), z)
    distance, u, v, is_rough = measured(weights, slack, ticket.origin_z, ticket.rate_z, ticket.size)
    store(crossings.distance, 0, distance)
    store(crossings.u, 0, u)
    store(crossings.v, 0, v)
    store(crossings.is_rough, 0, select(is_rough, -1, 0))
    if not is_any:
        store_columns(crossings.normals, 0, leaf_normals(corners))


@inline
def is_nearest(wave: Wave, ray: int, distance: float, slot: int, face: int) -> bool:
    """Ties go to the lower slot and face, so the order of a walk never shows in its result."""
    bits, best = to_bits(distance), to_bits(wave.distance[ray])
    if bits == best:
        return slot << 32 | face < wave.slot[ray] << 32 | wave.face[ray]
    return (bits > 0) & (bits < best)


@inline
def are_nearest(wave: Wave, at: int, distance: Floats, slot: Ints, face: Ints) -> Mask:
    """As `is_nearest`, for a packet of rays."""
    best, is_ahead = load(wave.distance, at, width_of(distance)), distance > 0
    if not any_of(distance == best):
        return is_ahead & (distance < best)
    slots, faces = load(wave.slot, at, width_of(best)), load(wave.face, at, width_of(best))
    wins_tie = (slot < slots) | (slot == slots) & (face < faces)
    return is_ahead & ((distance < best) | (distance == best) & wins_tie)


@inline
def record_hit(wave: Wave, ray: int, distance: float, slot: int, face: int, is_any: bool) -> None:
    """If any hit will do, the ray's range shrinks to nothing."""
    wave.distance[ray], wave.slot[ray], wave.face[ray] = select(is_any, 0.0, distance), slot, face


@inline
def record_details(wave: Wave, ray: int, u: float, v: float, normal: Vec3) -> None:
    """Of a hit on a triangle."""
    wave.u[ray], wave.v[ray] = u, v
    wave.normal_x[ray], wave.normal_y[ray], wave.normal_z[ray] = normal.x, normal.y, normal.z


@inline
def record_hits(
    wave: Wave, at: int, is_hit: Mask, distance: Floats, slot: Ints, face: Ints, is_any: bool
) -> None:
    """As `record_hit`, for a packet of rays."""
    store_where(wave.distance, at, is_hit, distance * select(is_any, 0.0, 1.0))
    store_where(wave.slot, at, is_hit, slot)
    store_where(wave.face, at, is_hit, face)


@inline
def count_as_hits(
    world: World, triangle: Triangle, is_front: Mask, u: Floats, v: Floats, is_any: bool
) -> Mask:
    slot = triangle.placement.first_slot + triangle.material
    material = material_of(world, slot)
    counts = (is_front | (not material.is_one_sided)) & (not (material.is_sky and is_any))
    if material.has_holes and any_of(counts):
        counts &= is_solid_at(world, triangle.placed, slot, triangle.face, u, v)
    return counts


@inline
def take_triangle(
    world: World, wave: Wave, ticket: Ticket, triangle: Triangle, crossings: Crossings, is_any: bool
) -> bool:
    """Record a crossing that has been measured, if it is a hit and the nearest yet."""
    ray, place = ticket.ray, triangle.place
    if crossings.is_rough[place]:
        refine(wave, ray, triangle, crossings, place)
    distance, u, v = crossings.distance[place], crossings.u[place], crossings.v[place]
    slot = triangle.placement.first_slot + triangle.material
    if not is_nearest(wave, ray, distance, slot, triangle.face):
        return False
    if triangle.placement.is_choosy:
        is_front = splat(crossings.whole[place] * ticket.rate_z < 0, 4)
        if not count_as_hits(world, triangle, is_front, splat(u, 4), splat(v, 4), is_any)[0]:
            return False
    record_hit(wave, ray, distance, slot, triangle.face, is_any)
    if not is_any:
        record_details(wave, ray, u, v, column_of(crossings.normals, place))
    return True


@inline
def refine(wave: Wave, ray: int, triangle: Triangle, crossings: Any, lane: int) -> None:
    """Find one lane's distance, u and v again, in float64 (Möller and Trumbore, 1997)."""
    origin, direction = own_ray(wave, ray, triangle.placement)
    corners = triangle.corners[triangle.place :]
    a = Vec3(corners[0], corners[4], corners[8])
    ab = Vec3(corners[12], corners[16], corners[20]) - a
    ac = Vec3(corners[24], corners[28], corners[32]) - a
    normal, to_a = cross(ab, ac), a - xyz(origin)
    moment, rate = cross(to_a, xyz(direction)), 1 / dot(normal, xyz(direction))
    by_b, by_c = dot(ac, moment) * rate, -dot(ab, moment) * rate
    # A ray that runs along the triangle may cross its plane anywhere.
    if (by_b > -1e-3) & (by_c > -1e-3) & (by_b + by_c < 1.001):
        crossings.distance[lane] = dot(normal, to_a) * rate
        crossings.u[lane], crossings.v[lane] = by_b, by_c
