"""Whether a ray's crossing of a triangle counts as a hit, and exactly where it is."""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.query.fitting import four_vectors
from raylume.query.flyers import Weights, own_ray
from raylume.query.ray_scene import Placement, xyz
from raylume.query.wave import Ticket, Wave
from raylume.simd import (
    Array,
    Record,
    Vec3,
    cross,
    dot,
    inline,
    local,
    routine,
    select,
    splat,
    store,
    to_bits,
    unfused,
    with_sign,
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
    """`Weights`, where one lane is quick to reach."""

    whole: _Four
    second: _Four
    third: _Four
    z: _Four


class Triangle(NamedTuple):
    """One of a leaf's, in one body."""

    placed: Placed
    placement: Placement
    corners: Array  # the whole leaf's, flat
    place: int
    slack: float
    face: int
    material: int


@inline
def keep_weights(crossings: Crossings, weights: Weights) -> None:
    store(crossings.whole, 0, weights.whole)
    store(crossings.second, 0, weights.second)
    store(crossings.third, 0, weights.third)
    store(crossings.z, 0, weights.z)


@inline
def is_nearest(wave: Wave, ray: int, distance: float, slot: int, face: int) -> bool:
    """Ties go to the lower slot and face, so the order of a walk never shows in its result."""
    bits, best = to_bits(distance), to_bits(wave.distance[ray])
    if bits == best:
        return slot << 32 | face < wave.slot[ray] << 32 | wave.face[ray]
    return (bits > 0) & (bits < best)


@inline
def record_hit(wave: Wave, ray: int, distance: float, slot: int, face: int, is_any: bool) -> None:
    """If any hit will do, the ray's range shrinks to nothing."""
    wave.distance[ray], wave.slot[ray], wave.face[ray] = select(is_any, 0.0, distance), slot, face


@inline
def take_triangle(
    world: World, wave: Wave, ticket: Ticket, triangle: Triangle, crossings: Crossings, is_any: bool
) -> bool:
    """Record a crossing, if it is a hit and the nearest yet."""
    ray, place = ticket.ray, triangle.place
    whole, z = crossings.whole[place], crossings.z[place]
    rate = 1 / (abs(whole) * ticket.direction_z)
    distance = (z - ticket.origin_z * abs(whole)) * rate
    per_whole = with_sign(rate * ticket.direction_z, whole)
    u, v = crossings.second[place] * per_whole, crossings.third[place] * per_whole
    if triangle.slack * (1 / _ROUGH) > ticket.size * abs(whole) + abs(z) and whole != 0:
        corners = triangle.corners[place:]
        distance, u, v = _exactly(wave, ray, triangle.placement, corners, (distance, u, v))

    slot = triangle.placement.first_slot + triangle.material
    if not is_nearest(wave, ray, distance, slot, triangle.face):
        return False
    material = material_of(world, slot)
    if material.is_one_sided | material.has_holes | material.is_sky:
        is_back = whole * ticket.direction_z > 0
        if (material.is_one_sided and is_back) or (material.is_sky and is_any):
            return False
        if material.has_holes and _is_hole(world, triangle.placed, slot, triangle.face, u, v):
            return False
    record_hit(wave, ray, distance, slot, triangle.face, is_any)
    if not is_any:
        wave.u[ray], wave.v[ray] = u, v
        _record_normal(wave.normals[3 * ray :], triangle)
    return True


@inline
def _is_hole(world: World, placed: Placed, slot: int, face: int, u: float, v: float) -> bool:
    return not is_solid_at(world, placed, slot, face, splat(u, 4), splat(v, 4))[0]


@inline
def _record_normal(normal: Array, triangle: Triangle) -> None:
    corners, lanes = triangle.corners, local(np.float32, 12)
    a = four_vectors(corners, 0)
    ab, ac = four_vectors(corners, 12) - a, four_vectors(corners, 24) - a
    # Left to itself, LLVM might fuse these one way here and another way there.
    store(lanes, 0, unfused(ab.y * ac.z) - unfused(ab.z * ac.y))
    store(lanes, 4, unfused(ab.z * ac.x) - unfused(ab.x * ac.z))
    store(lanes, 8, unfused(ab.x * ac.y) - unfused(ab.y * ac.x))
    for axis in range(3):
        normal[axis] = lanes[4 * axis + triangle.place]


@routine
def _exactly(
    wave: Wave, ray: int, placement: Placement, corners: Array, rough: tuple[float, float, float]
) -> tuple[float, float, float]:
    """The distance, u and v on a triangle's plane, in float64 (Möller and Trumbore, 1997)."""
    origin, direction = own_ray(wave, ray, placement)
    a = Vec3(corners[0], corners[4], corners[8])
    ab = Vec3(corners[12], corners[16], corners[20]) - a
    ac = Vec3(corners[24], corners[28], corners[32]) - a
    normal, to_a = cross(ab, ac), a - xyz(origin)
    moment, rate = cross(to_a, xyz(direction)), 1 / dot(normal, xyz(direction))
    u, v = dot(ac, moment) * rate, -dot(ab, moment) * rate
    # A ray that runs along the triangle may cross its plane anywhere.
    is_on_it = (u > -1e-3) & (v > -1e-3) & (u + v < 1.001)
    return select(is_on_it, (dot(normal, to_a) * rate, u, v), rough)
