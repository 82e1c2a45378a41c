"""Rays against spheres, boxes, planes, cylinders and capsules, under any affine placement.

Every function serves one ray or a packet of any width. Origins are about the eye, as a `Placed`
is, and directions have length 1. A shape is convex, so a ray enters and leaves it at most once.
"""

from typing import TypeAlias

from raylume.simd import (
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    at_least,
    at_most,
    clamp,
    dot,
    greater,
    inline,
    largest,
    lesser,
    maximum,
    minimum,
    routine,
    select,
    smallest,
    sqrt,
    to_bits,
    with_sign,
)
from raylume.world.data import BOX, CYLINDER, PLANE, SPHERE, MaterialRecord
from raylume.world.placed import Placed, to_own_axes

FRONT, BACK, BOTH = 1, 2, 3
"""Which crossing counts: the way in, the way out, or whichever is first ahead of the ray."""

WALL, BOTTOM, TOP = range(3)
"""A cylinder's faces. A box's are 0 to 5, toward its own -x, +x, -y, +y, -z and +z."""

Crossing: TypeAlias = tuple[Mask, Floats, Ints]
"""Whether a ray hits between 0 and its limit and, where it does, the distance and the face."""

_NEARLY_ZERO = 1e-20
"""Added to a direction, it keeps the reciprocal finite."""


@inline
def sides_shown(placed: Placed, material: MaterialRecord) -> int:
    """FRONT or BOTH. A sphere shows its inside only if its outside can be seen through."""
    if placed.kind == SPHERE:
        is_clear = material.glass > 0 or material.opacity < 1
        return (
            BOTH
            if is_clear or material.blends | material.has_holes | material.is_additive
            else FRONT
        )
    return FRONT if material.is_one_sided else BOTH


@inline
def slot_of(placed: Placed, face: Ints) -> Ints:
    """A box has a slot for each face, and other shapes have one in all."""
    return placed.first_slot + (face if placed.kind == BOX else 0)


@inline
def meet_shape(
    placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    """Where rays cross a shape of any kind. A ray whose `limit` is 0 is idle."""
    if placed.kind == SPHERE and placed.is_plain:
        if misses_round_sphere(placed, origin, direction, limit):
            return False, 0.0, 0
        return meet_round_sphere(placed, origin, direction, limit, sides)
    if placed.kind == BOX and placed.is_plain:
        return meet_box(placed, origin, direction, limit, sides)
    if placed.kind == PLANE:
        return meet_plane(placed, origin, direction, limit, sides)
    return meet_in_own_axes(placed, origin, direction, limit, sides)


@routine
def meet_in_own_axes(
    placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    """The direction keeps its stretch, so distances stay the world's."""
    origin, direction = to_own_axes(placed, origin), to_own_axes(placed, direction)
    if placed.kind == BOX:
        return meet_box(placed, origin, direction, limit, sides)
    if placed.kind == CYLINDER:
        return _meet_cylinder(placed, origin, direction, limit, sides)
    if placed.kind == SPHERE:
        enter, leave = _through_ball(placed.own_eye, origin, direction)
    else:
        enter, leave = _through_capsule(placed, origin, direction)
    return _within(select(_takes_entry(enter, sides), enter, leave), limit, 0)


@inline
def _takes_entry(enter: Floats, sides: int) -> Mask:
    return (enter > 0) & (sides == BOTH) | (sides == FRONT)


@inline
def _within(distance: Floats, limit: Floats, face: Ints) -> Crossing:
    """A miss may be given as NaN, which no comparison passes."""
    return (distance > 0) & (distance < limit), distance, face


@inline
def meet_plane(
    placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    toward = dot(direction, placed.normal)
    distance = dot(placed.center - origin, placed.normal) / toward
    if sides != BOTH:
        distance = select(toward * (1 if sides == FRONT else -1) < 0, distance, 0.0)
    return _within(distance, limit, 0)


@inline
def misses_round_sphere(sphere: Placed, origin: Vec3, direction: Vec3, limit: Floats) -> bool:
    """Whether every ray stays outside it all the way. This takes no square root."""
    to_center = sphere.center - origin
    gap = to_center - direction * at_most(at_least(dot(to_center, direction), 0.0), limit)
    return not any_of(dot(gap, gap) < sphere.radius * sphere.radius)


@inline
def meet_round_sphere(
    sphere: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    to_center = sphere.center - origin
    closest = dot(to_center, direction)
    # Form the offset as a vector: subtracting two large squares loses distant spheres in float32.
    offset = to_center - direction * closest
    half_chord = sqrt(sphere.radius * sphere.radius - dot(offset, offset))
    distance = closest - half_chord
    if sides != FRONT:
        distance = select(_takes_entry(distance, sides), distance, closest + half_chord)
    return _within(distance, limit, 0)


@inline
def meet_box(box: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int) -> Crossing:
    """For rays along the box's own axes, but still about the eye.

    A box is three slabs. A ray enters it at its last way in, and leaves at its first way out.
    """
    if sides != FRONT and not any_of(is_outside(box, origin) & (limit > 0)):
        distance, face = way_out(box, origin, direction)
        return _within(distance, limit, face)
    rate = 1 / (direction + _NEARLY_ZERO)
    to_low, to_high = (box.low - origin) * rate, (box.high - origin) * rate
    ways_in, ways_out = lesser(to_low, to_high), greater(to_low, to_high)
    enter, leave = largest(ways_in), smallest(ways_out)
    if not any_of((enter <= leave) & (enter < limit) & (leave > 0)):
        return False, 0.0, 0
    times, distance, outward = select(
        _takes_entry(enter, sides), (ways_in, enter, -rate), (ways_out, leave, rate)
    )
    on_x, on_y = times.x == distance, times.y == distance
    toward = select(on_x, outward.x, select(on_y, outward.y, outward.z))
    face = select(on_x, 1, select(on_y, 3, 5)) + (to_bits(toward) >> 31)
    return _within(select(enter <= leave, distance, 0.0), limit, face)


@inline
def is_outside(box: Placed, point: Vec3) -> Mask:
    """For a point along the box's own axes, but still about the eye."""
    return largest(greater(box.low - point, point - box.high)) > 0


@inline
def way_out(box: Placed, origin: Vec3, direction: Vec3) -> tuple[Floats, Ints]:
    """The distance and the face, from inside a box. Comparing products leaves one division."""
    gap_x = select(direction.x < 0, box.low.x, box.high.x) - origin.x
    gap_y = select(direction.y < 0, box.low.y, box.high.y) - origin.y
    gap_z = select(direction.z < 0, box.low.z, box.high.z) - origin.z
    is_y_sooner = abs(gap_y * direction.x) < abs(gap_x * direction.y)
    gap, toward, face = select(is_y_sooner, (gap_y, direction.y, 3), (gap_x, direction.x, 1))
    is_z_sooner = abs(gap_z * toward) < abs(gap * direction.z)
    gap, toward, face = select(is_z_sooner, (gap_z, direction.z, 5), (gap, toward, face))
    return gap / toward, face + (to_bits(toward) >> 31)


@inline
def _through_ball(eye: Vec3, origin: Vec3, direction: Vec3) -> tuple[Floats, Floats]:
    """When rays from `eye + origin` enter and leave the unit ball, or NaN twice."""
    offset, rate = origin + eye, 1 / (dot(direction, direction) + 1e-32)
    closest = -dot(offset, direction) * rate
    power = dot(eye, eye) - 1  # In float64, as `eye` is.
    if abs(power) > 0.75:
        gap = offset + direction * closest
        half_chord = sqrt((1 - dot(gap, gap)) * rate)
        return closest - half_chord, closest + half_chord
    # Near the surface, `offset` is too coarse to tell the height above it. The product of the two
    # roots does not need it, and gives the small root from the large one.
    product = (power + dot(origin, origin + eye * 2)) * rate
    large = closest + with_sign(sqrt(closest * closest - product), closest)
    small = product / large
    return minimum(small, large), maximum(small, large)


@inline
def _through_tube(placed: Placed, origin: Vec3, direction: Vec3) -> tuple[Floats, Floats]:
    """An endless tube of radius 1 along z is a ball to rays that have lost their z."""
    return _through_ball(_flattened(placed.own_eye), _flattened(origin), _flattened(direction))


@inline
def _flattened(vector: Vec3) -> Vec3:
    return Vec3(vector.x, vector.y, 0)


@inline
def _meet_cylinder(
    placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    """A cylinder is the part of a tube that lies within a slab."""
    tube_in, tube_out = _through_tube(placed, origin, direction)
    rate = 1 / (direction.z + _NEARLY_ZERO)
    to_low, to_high = (placed.low.z - origin.z) * rate, (placed.high.z - origin.z) * rate
    enter = maximum(lesser(to_low, to_high), tube_in)
    leave = minimum(greater(to_low, to_high), tube_out)
    distance, on_tube, outward = select(
        _takes_entry(enter, sides), (enter, tube_in, -rate), (leave, tube_out, rate)
    )
    face = select(distance == on_tube, WALL, select(outward < 0, BOTTOM, TOP))
    return _within(select(enter <= leave, distance, 0.0), limit, face)


@inline
def _through_capsule(placed: Placed, origin: Vec3, direction: Vec3) -> tuple[Floats, Floats]:
    """Where a ray crosses the tube beyond an end, that end's ball decides instead."""
    end, height = Vec3(0, 0, placed.size.z - 1), origin.z + placed.own_eye.z
    tube_in, tube_out = _through_tube(placed, origin, direction)
    if not any_of(tube_in <= tube_out):
        return tube_in, tube_out
    top_in, top_out = _through_ball(placed.own_eye - end, origin, direction)
    bottom_in, bottom_out = _through_ball(placed.own_eye + end, origin, direction)
    z_in, z_out = height + direction.z * tube_in, height + direction.z * tube_out
    return (
        select(z_in > end.z, top_in, select(z_in < -end.z, bottom_in, tube_in)),
        select(z_out > end.z, top_out, select(z_out < -end.z, bottom_out, tube_out)),
    )


@inline
def closest_pass(
    start: Vec3, edge: Vec3, origin: Vec3, direction: Vec3
) -> tuple[Floats, Floats, Vec3]:
    """Where a ray comes closest to a segment, or to a point if `edge` is zero.

    Returns the distance along the ray, the share of the way along the segment, and the gap.
    """
    offset = start - origin
    # Seen along the ray, the ray is a point, and that is compared with the segment.
    flat_edge = edge - direction * dot(direction, edge)
    flat_offset = offset - direction * dot(direction, offset)
    along = clamp(-dot(flat_offset, flat_edge) / dot(flat_edge, flat_edge), 0.0, 1.0)
    return dot(offset + edge * along, direction), along, flat_offset + flat_edge * along
