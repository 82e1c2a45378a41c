"""A ray in flight: what it carries through one tree, and its tests of boxes and triangles.

Its axes are turned so that its longest is z, and it is measured by z rather than by distance.
Planes across z then need no arithmetic. A product that LLVM might fuse in one walk and not in
another is marked `unfused`, so that all walks give the same bits.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.query.data import Ray, xyz
from raylume.query.fitting import PADDING
from raylume.query.ray_scene import Placement
from raylume.query.wave import FLIGHT, Flyer, Ticket, Wave
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    Record,
    Vec3,
    deinterleaved,
    doubled,
    greater,
    inline,
    largest,
    lesser,
    load,
    select,
    splat,
    store,
    to_bits,
    unfused,
    with_sign,
)

FURTHER = 1 + 2e-6
"""Stretches a range by more than rounding can have cut off it."""
_FLATTEST = 1e-12
"""A slope is at least this, so that its inverse is finite."""

_Vectors = Annotated[Array, np.float32, 3 * FLIGHT + 4]


class Queue(Record):
    """Rays that are about to fly. They are listed one by one, and then worked on in packets."""

    origins: _Vectors  # in a body's own axes
    directions: _Vectors
    limits: Annotated[Array, np.float32, FLIGHT]


class Side(NamedTuple):
    """For x or for y, what `Flyer` says of it."""

    low: Floats
    high: Floats
    steepness: Floats


class Weights(NamedTuple):
    """Where a ray passes through four triangles. All are times twice the area across the ray."""

    whole: Floats  # the sign tells the side
    second: Floats  # of the second corner
    third: Floats
    z: Floats


class Shear(NamedTuple):
    """Rays, in axes turned and sheared so that each runs along z."""

    slope_x: Floats
    slope_y: Floats
    shift_x: Floats  # x where z is 0
    shift_y: Floats
    origin_z: Floats
    direction_z: Floats
    rate_z: Floats  # its reciprocal
    size: Floats  # the origin's largest coordinate


class Launch(NamedTuple):
    """The constants of four rays."""

    shear: Shear
    x: Side
    y: Side
    least_z: Floats
    greatest_z: Floats
    course: Ints


@inline
def in_own_axes(column_x: Any, column_y: Any, column_z: Any, vector: Vec3) -> Any:
    """Either the columns are packets of three lanes, or the vector is a packet of many."""
    x, y, z = column_x * vector.x, column_y * vector.y, column_z * vector.z
    return unfused(x) + unfused(y) + unfused(z)


@inline
def own_ray(wave: Wave, ray: int, placement: Placement) -> tuple[Floats, Floats]:
    """A ray's origin and direction in a body's own axes, each in the first three of four lanes."""
    offset = load(wave.bases, 3 * ray, 4) - placement.center
    offset += load(wave.offsets, 3 * ray, 4) - placement.center_rest
    direction = load(wave.directions, 3 * ray, 4)
    x, y, z = placement.column_x, placement.column_y, placement.column_z
    return in_own_axes(x, y, z, xyz(offset)), in_own_axes(x, y, z, xyz(direction))


@inline
def enlist(queue: Queue, place: int, wave: Wave, ray: int, placement: Placement) -> None:
    """Places must be filled in order."""
    origin, direction = own_ray(wave, ray, placement)
    store(queue.origins, 3 * place, origin)
    store(queue.directions, 3 * place, direction)
    queue.limits[place] = wave.distance[ray]


@inline
def longest_axis(direction: Vec3) -> Ints:
    size = abs(direction)
    return select(size.x >= greater(size.y, size.z), 0, select(size.y >= size.z, 1, 2))


@inline
def turned(vector: Vec3, axis: Ints) -> Vec3:
    """So that this axis is z."""
    others = select(axis == 1, Vec3(vector.z, vector.x, vector.y), vector)
    return select(axis == 0, Vec3(vector.y, vector.z, vector.x), others)


@inline
def shear_of(rays: Ray, axis: Ints) -> Shear:
    origin, direction = turned(rays.origin, axis), turned(rays.direction, axis)
    rate = 1 / direction.z
    slope_x, slope_y = direction.x * rate, direction.y * rate
    shift_x = origin.x - unfused(slope_x * origin.z)
    shift_y = origin.y - unfused(slope_y * origin.z)
    size = largest(abs(rays.origin))
    return Shear(slope_x, slope_y, shift_x, shift_y, origin.z, direction.z, rate, size)


@inline
def in_shear(corner: Vec3, shear: Any) -> Vec3:
    """A point whose axes are turned already, as each ray of a `Shear` sees it."""
    x = corner.x - corner.z * shear.slope_x - shear.shift_x
    return Vec3(x, corner.y - corner.z * shear.slope_y - shear.shift_y, corner.z)


@inline
def work_out(queue: Queue, at: int) -> Launch:
    origin = deinterleaved(load(queue.origins, 3 * at, 12))
    direction = deinterleaved(load(queue.directions, 3 * at, 12))
    axis = longest_axis(direction)
    course = (axis << 3) + (to_bits(direction.x) >> 31 & 1)
    course += (to_bits(direction.y) >> 31 & 2) + (to_bits(direction.z) >> 31 & 4)
    shear = shear_of(Ray(origin, direction), axis)
    x = _side(shear.slope_x, shear.shift_x, shear.size * PADDING)
    y = _side(shear.slope_y, shear.shift_y, shear.size * PADDING)
    end = shear.origin_z + shear.direction_z * (load(queue.limits, at, 4) * FURTHER)
    return Launch(shear, x, y, lesser(shear.origin_z, end), greater(shear.origin_z, end), course)


@inline
def _side(slope: Floats, shift: Floats, pad: Floats) -> Side:
    steepness = 1 / with_sign(greater(abs(slope), _FLATTEST), slope)
    middle, margin = shift * steepness, pad * abs(steepness)
    return Side(-margin - middle, margin - middle, steepness)


@inline
def take_off(flyer: Flyer, ticket: Ticket, courses: Array, launch: Launch, lane: int) -> None:
    shear, x, y, slopes = launch.shear, launch.x, launch.y, flyer.slopes
    flyer.low_x, flyer.low_y = x.low[lane], y.low[lane]
    flyer.high_x, flyer.high_y = x.high[lane], y.high[lane]
    flyer.shift_x, flyer.shift_y = shear.shift_x[lane], shear.shift_y[lane]
    store(flyer.span[0], 0, splat(launch.least_z[lane], 4))
    store(flyer.span[1], 0, splat(launch.greatest_z[lane], 4))
    slopes[0], slopes[1] = x.steepness[lane], y.steepness[lane]
    slopes[2], slopes[3] = shear.slope_x[lane], shear.slope_y[lane]
    ticket.origin_z, ticket.direction_z = shear.origin_z[lane], shear.direction_z[lane]
    ticket.rate_z, ticket.size = shear.rate_z[lane], shear.size[lane]
    flyer.course = courses[launch.course[lane]]


@inline
def shorten(flyer: Flyer, ticket: Ticket, distance: float) -> None:
    end = splat(distance, 4) * FURTHER * ticket.direction_z + ticket.origin_z
    store(flyer.span[int(to_bits(ticket.direction_z) > 0)], 0, end)


@inline
def entered(flyer: Flyer, planes: Array) -> Mask:
    """Which of a wide node's boxes the ray enters."""
    at, slopes = flyer.course.planes, load(flyer.slopes, 0, 4)
    x0 = load(planes, at[0], 8) * slopes[0] + flyer.low_x
    y0 = load(planes, at[1], 8) * slopes[1] + flyer.low_y
    x1 = load(planes, at[2], 8) * slopes[0] + flyer.high_x
    y1 = load(planes, at[3], 8) * slopes[1] + flyer.high_y
    z0 = greater(load(planes, at[4], 8), doubled(load(flyer.span[0], 0, 4)))
    z1 = lesser(load(planes[at[4] :], 8, 8), doubled(load(flyer.span[1], 0, 4)))
    return greater(greater(x0, y0), z0) <= lesser(lesser(x1, y1), z1)


@inline
def _corner(flyer: Flyer, corners: Array, first: int) -> Vec3:
    axes, slopes = flyer.course.axes, load(flyer.slopes, 0, 4)
    z = load(corners[axes[2] :], first, 4)
    x = load(corners[axes[0] :], first, 4) - z * slopes[2] - flyer.shift_x
    y = load(corners[axes[1] :], first, 4) - z * slopes[3] - flyer.shift_y
    return Vec3(x, y, z)


@inline
def sheared(flyer: Flyer, corners: Array) -> tuple[Vec3, Vec3, Vec3]:
    """A leaf's corners, in axes sheared so that the ray is the z axis."""
    return _corner(flyer, corners, 0), _corner(flyer, corners, 12), _corner(flyer, corners, 24)


@inline
def weighed(corners: tuple[Vec3, Vec3, Vec3]) -> tuple[Mask, Weights]:
    """Whether the z axis passes through sheared triangles, from either side, and where.

    It is watertight (Woop, Benthin and Wald, 2013): triangles that share an edge subtract the same
    two rounded products, so one of them always takes the ray.
    """
    a, b, c = corners
    by_a = unfused(b.x * c.y) - unfused(c.x * b.y)
    by_b = unfused(c.x * a.y) - unfused(a.x * c.y)
    by_c = unfused(a.x * b.y) - unfused(b.x * a.y)
    whole = by_a + by_b + by_c
    is_inside = abs(whole) >= abs(by_a) + abs(by_b) + abs(by_c)  # only if the three signs agree
    z = unfused(a.z * abs(by_a)) + b.z * abs(by_b) + c.z * abs(by_c)
    return is_inside, Weights(whole, by_b, by_c, z)


@inline
def crossed(flyer: Flyer, slack: Floats, corners: tuple[Vec3, Vec3, Vec3]) -> tuple[Mask, Weights]:
    """The sheared triangles that the ray passes through, at a z that may be within its span."""
    is_inside, weights = weighed(corners)
    above_least = weights.z - load(flyer.span[0], 0, 4) * abs(weights.whole)
    above_greatest = weights.z - load(flyer.span[1], 0, 4) * abs(weights.whole)
    return is_inside & (greater(-above_least, above_greatest) < slack), weights
