"""What a sweep moves and what it meets, and the sweep against one upright block."""

from typing import NamedTuple

from raylume.simd import INF, Vec3, clamp, dot, inline, length, maximum, minimum, routine, sqrt

NOTHING, TERRAIN, CELL, MOVER, THING, WALKER = range(6)
"""Kinds of solid. A cell's index is its block's id; the others' is their row."""
_GAP = 1e-7
"""What a sweep leaves between a cylinder and a block, as a share of the cylinder's radius."""


class Probe(NamedTuple):
    """An upright cylinder, which is swept by its middle."""

    radius: float
    half_height: float
    is_escaping: bool  # A solid that it starts in does not hold it.


class Contact(NamedTuple):
    fraction: float  # of the motion that was free; 1 if nothing was met
    normal: Vec3
    kind: int
    number: int
    is_stuck: bool  # It started in a solid.


class Block(NamedTuple):
    """A box along the axes. It is empty unless `high.z` is above `low.z`."""

    low: Vec3
    high: Vec3
    id: int


@inline
def no_contact() -> Contact:
    return Contact(1.0, Vec3(0, 0, 0), NOTHING, 0, False)


@inline
def stuck_in(probe: Probe, kind: int, number: int) -> Contact:
    if probe.is_escaping:
        return Contact(1.0, Vec3(0, 0, 0), NOTHING, 0, True)
    return Contact(0.0, Vec3(0, 0, 0), kind, number, True)


@inline
def short_of(share: float, normal: Vec3, motion: Vec3, gap: float, kind: int, row: int) -> Contact:
    """A contact that stops a gap away from where the motion touches."""
    approach = maximum(-dot(normal, motion), 1e-300)
    return Contact(maximum(share - gap / approach, 0.0), normal, kind, row, False)


@inline
def nearer(a: Contact, b: Contact) -> Contact:
    first = b if b.fraction < a.fraction else a
    return Contact(first.fraction, first.normal, first.kind, first.number, a.is_stuck | b.is_stuck)


@routine
def meet_block(
    block: Block, rounding: float, kind: int, probe: Probe, start: Vec3, motion: Vec3
) -> Contact:
    """In z-up axes, against a block that is `rounding` wider all round.

    A cylinder that starts in it may move any way but deeper.
    """
    radius = probe.radius + rounding
    middle, half = (block.low + block.high) * 0.5, (block.high - block.low) * 0.5
    at, tall = start - middle, half.z + probe.half_height
    outward = _from_rectangle(at, half)
    depth = minimum(radius - length(outward), tall - abs(at.z))
    if depth > 0:
        is_on_end = depth == tall - abs(at.z)
        normal = Vec3(0, 0, at.z) if is_on_end else outward if length(outward) else at
        normal = normal / maximum(length(normal), 1e-300)
        if dot(normal, motion) < 0 and not probe.is_escaping:
            return Contact(0.0, normal, kind, block.id, True)
        return Contact(1.0, normal, NOTHING, 0, True)

    enter, leave = _within_outline(at, motion, half, radius)
    rise, fall = _within_slab(at.z, motion.z, tall)
    share = maximum(enter, rise)
    if share >= minimum(leave, fall) or share > 1 or minimum(leave, fall) <= 0:
        return no_contact()
    share = maximum(share, 0.0)
    normal = Vec3(0, 0, -motion.z) if rise > enter else _from_rectangle(at + motion * share, half)
    normal = normal if length(normal) else -motion
    return short_of(share, normal / length(normal), motion, _GAP * radius, kind, block.id)


@inline
def _from_rectangle(point: Vec3, half: Vec3) -> Vec3:
    x, y = clamp(point.x, -half.x, half.x), clamp(point.y, -half.y, half.y)
    return Vec3(point.x - x, point.y - y, 0)


@inline
def _within_slab(at: float, rate: float, half: float) -> tuple[float, float]:
    """The shares of the motion at which it enters and leaves."""
    if rate == 0:
        return (-INF, INF) if abs(at) < half else (INF, -INF)
    first, second = (-half - at) / rate, (half - at) / rate
    return minimum(first, second), maximum(first, second)


@inline
def _within_outline(at: Vec3, motion: Vec3, half: Vec3, radius: float) -> tuple[float, float]:
    """The same for a rectangle with rounded corners: two crossed rectangles and four discs."""
    enter, leave = INF, -INF
    for wider, longer in ((radius, 0.0), (0.0, radius)):
        enter_x, leave_x = _within_slab(at.x, motion.x, half.x + wider)
        enter_y, leave_y = _within_slab(at.y, motion.y, half.y + longer)
        if maximum(enter_x, enter_y) <= minimum(leave_x, leave_y):
            enter = minimum(enter, maximum(enter_x, enter_y))
            leave = maximum(leave, minimum(leave_x, leave_y))
    speed = motion.x * motion.x + motion.y * motion.y
    for corner in range(4):
        x = at.x + (half.x if corner & 1 else -half.x)
        y = at.y + (half.y if corner & 2 else -half.y)
        aside = x * motion.y - y * motion.x
        if speed == 0 and x * x + y * y < radius * radius:
            return -INF, INF
        if aside * aside < radius * radius * speed:
            closest = -(x * motion.x + y * motion.y) / speed
            span = sqrt(radius * radius * speed - aside * aside) / speed
            enter, leave = minimum(enter, closest - span), maximum(leave, closest + span)
    return enter, leave
