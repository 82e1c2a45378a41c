"""What a sweep moves and what it meets, and the sweep against one upright block."""

from typing import NamedTuple

from raylume.simd import INF, Vec3, clamp, dot, inline, length, maximum, minimum, sqrt, with_sign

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
def normalised(vector: Vec3) -> Vec3:
    """As `unit`, but exact for the shortest of float64 vectors."""
    return vector * (1 / maximum(length(vector), 1e-300))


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


@inline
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
    if dot(outward, outward) < radius * radius and abs(at.z) < tall:
        is_on_end = tall - abs(at.z) < radius - length(outward)
        normal = Vec3(0, 0, at.z) if is_on_end else outward if length(outward) else at
        normal = normalised(normal)
        if dot(normal, motion) < 0 and not probe.is_escaping:
            return Contact(0.0, normal, kind, block.id, True)
        return Contact(1.0, normal, NOTHING, 0, True)

    enter = _entry_to_outline(at, motion, half, radius)
    rise, fall = _within_slab(at.z, motion.z, tall)
    share = maximum(maximum(enter, rise), 0.0)
    if share >= fall or share > 1:
        return no_contact()
    normal = _from_rectangle(at + motion * share, half)
    if rise > enter:  # It comes from above or below, unless it has left the outline by then.
        if dot(normal, normal) >= radius * radius:
            return no_contact()
        normal = Vec3(0, 0, -motion.z)
    normal = normalised(normal if dot(normal, normal) else -motion)
    return short_of(share, normal, motion, _GAP * radius, kind, block.id)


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
def _entry_to_outline(at: Vec3, motion: Vec3, half: Vec3, radius: float) -> float:
    """The share at which it enters a rectangle with rounded corners; INF if it will not."""
    enter_x, leave_x = _within_slab(at.x, motion.x, half.x + radius)
    enter_y, leave_y = _within_slab(at.y, motion.y, half.y + radius)
    enter, leave = maximum(enter_x, enter_y), minimum(leave_x, leave_y)
    if enter >= leave or leave <= 0 or enter > 1:
        return INF
    point = at + motion * maximum(enter, 0.0)
    if abs(point.x) <= half.x or abs(point.y) <= half.y:
        return enter
    x, y = at.x - with_sign(half.x, point.x), at.y - with_sign(half.y, point.y)
    if x * x + y * y < radius * radius:
        return -INF
    speed, aside = motion.x * motion.x + motion.y * motion.y, x * motion.y - y * motion.x
    toward, spare = -(x * motion.x + y * motion.y), radius * radius * speed - aside * aside
    return (toward - sqrt(spare)) / speed if spare > 0 and toward > 0 else INF
