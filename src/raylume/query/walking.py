"""Walking a tree with a beam: the box that some rays' origins lie in, swept along their directions.

One test of the beam against a node's four boxes stands in for a whole packet. A single ray is
just the thinnest beam, so rays that scatter take the same walk one at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from raylume.query.data import Ray, as_packet
from raylume.query.fitting import PADDING
from raylume.simd import (
    INF,
    Array,
    Floats,
    Mask,
    Vec3,
    all_of,
    greater,
    greatest,
    greatest_by_axis,
    inline,
    lane_bits,
    largest,
    least_by_axis,
    lesser,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    select,
    smallest,
    splat,
    store,
    to_bits,
    with_sign,
)

DONE = -1
_TINY = 1e-20


class Side(NamedTuple):
    """Along one axis: the planes of a box that the beam meets first and last, and when."""

    first_plane: int
    last_plane: int
    first_origin: Floats  # times the rate
    last_origin: Floats
    first_rate: Floats
    last_rate: Floats
    fans_out: bool  # The beam goes both ways, so it has to reach both planes.


class Beam(NamedTuple):
    x: Side
    y: Side
    z: Side
    fans_out: bool


@inline
def _beam(
    low: Floats, high: Floats, slowest: Floats, fastest: Floats, width: float, spread: float
) -> Beam:
    """For origins from `low` to `high`, and directions from `slowest` to `fastest`.

    Each of those is x, y and z in a packet of four.
    """
    # This and the boxes' own padding cover rounding, both here and in the test of a triangle.
    pad = splat(greatest(greater(-low, high)), 4) * PADDING + width
    low, high, slowest, fastest = low - pad, high + pad, slowest - spread, fastest + spread
    is_forward = fastest >= 0
    first_rate = 1 / select(is_forward, greater(fastest, _TINY), lesser(slowest, -_TINY))
    trailing = select(is_forward, slowest, fastest)
    last_rate = 1 / select(trailing >= 0, greater(trailing, _TINY), lesser(trailing, -_TINY))
    first, last = select(is_forward, (high, low), (low, high))
    times = first * first_rate, last * last_rate, first_rate, last_rate
    forward, fanning = lane_bits(is_forward), lane_bits(is_forward & (slowest < 0))
    x, y = _side(0, times, forward, fanning), _side(1, times, forward, fanning)
    return Beam(x, y, _side(2, times, forward, fanning), fanning != 0)


@inline
def _side(axis: int, times: Any, forward: int, fanning: int) -> Side:
    ahead = 3 * (forward >> axis & 1)
    return Side(
        axis + 3 - ahead,
        axis + ahead,
        splat(times[0][axis], 4),
        splat(times[1][axis], 4),
        splat(times[2][axis], 4),
        splat(times[3][axis], 4),
        fanning >> axis & 1 != 0,
    )


@inline
def lane_of(ray: Any, lane: int) -> Ray:
    origin, direction = ray.origin, ray.direction
    return Ray(
        Vec3(origin.x[lane], origin.y[lane], origin.z[lane]),
        Vec3(direction.x[lane], direction.y[lane], direction.z[lane]),
    )


@inline
def beam_of_one(ray: Ray, width: float, spread: float) -> Beam:
    """It takes in all that is within `width + spread * time` of the ray."""
    origin, direction = as_packet(ray.origin), as_packet(ray.direction)
    return _beam(origin, origin, direction, direction, width, spread)


@inline
def beam_of_all(rays: Any, is_live: Mask, width: float, spread: float) -> tuple[Beam, bool]:
    """The beam of the live lanes, or with True of them all, and whether it is usefully narrow."""
    low, high = _ends(rays.origin, is_live)
    slowest, fastest = _ends(rays.direction, is_live)
    is_narrow = all_of(fastest - slowest < 0.3 * greatest(abs(fastest + slowest)) / 2)
    return _beam(low, high, slowest, fastest, width, spread), is_narrow


@inline
def _ends(vectors: Vec3, is_live: Mask) -> tuple[Floats, Floats]:
    lows, highs = select(is_live, vectors, INF), select(is_live, vectors, -INF)
    return least_by_axis(lows), greatest_by_axis(highs)


@inline
def _times(side: Side, planes: Array) -> tuple[Floats, Floats]:
    first = load(planes, 4 * side.first_plane, 4) * side.first_rate - side.first_origin
    return first, load(planes, 4 * side.last_plane, 4) * side.last_rate - side.last_origin


@inline
def _fanned(side: Side, first: Floats, last: Floats) -> tuple[Floats, Floats]:
    return (greater(first, last), splat(INF, 4)) if side.fans_out else (first, last)


@inline
def entering(beam: Beam, planes: Array, limit: float) -> tuple[Floats, int]:
    """When the beam enters each of four boxes, and a bit for each that it enters before `limit`."""
    x0, x1 = _times(beam.x, planes)
    y0, y1 = _times(beam.y, planes)
    z0, z1 = _times(beam.z, planes)
    if beam.fans_out:
        x0, x1 = _fanned(beam.x, x0, x1)
        y0, y1 = _fanned(beam.y, y0, y1)
        z0, z1 = _fanned(beam.z, z0, z1)
    enter = greater(greater(x0, y0), greater(z0, 0.0))
    leave = lesser(lesser(x1, y1), lesser(z1, limit))
    return enter, lane_bits(enter <= leave)


@inline
def next_leaf(nodes: Array, beam: Beam, stack: Array, top: int, limit: float) -> tuple[int, int]:
    """The nearest leaf that is left, or DONE, and the new height of the stack.

    Begin with `stack[0] = 0` and `top = 1`. An entry is a child, under the time of entering it.
    """
    times = local(np.int32, 4)
    while top:
        top -= 1
        if stack[top] >> 32 > to_bits(limit):
            continue
        child = stack[top] << 32 >> 32
        while child >= 0:
            node = nodes[child]
            enter, entered = entering(beam, node.planes.flat, limit)
            if not entered:
                break
            child = node.children[lowest_bit(entered)]
            if entered & (entered - 1):
                store(times, 0, to_bits(enter))
                child, top = _nearest_of(node.children, times, entered, stack, top)
        if child < 0:
            return ~child, top
    return DONE, 0


@inline
def _nearest_of(
    children: Array, times: Array, entered: int, stack: Array, top: int
) -> tuple[int, int]:
    """Stack all but the nearest of two or more children, the nearer ones on top."""
    first = _entry(children, times, entered)
    entered &= entered - 1
    second = _entry(children, times, entered)
    entered &= entered - 1
    nearest, stack[top] = minimum(first, second), maximum(first, second)
    while entered:
        other = _entry(children, times, entered)
        nearest, other = minimum(nearest, other), maximum(nearest, other)
        stack[top], stack[top + 1] = maximum(stack[top], other), minimum(stack[top], other)
        entered, top = entered & (entered - 1), top + 1
    return nearest << 32 >> 32, top + 1


@inline
def _entry(children: Array, times: Array, entered: int) -> int:
    place = lowest_bit(entered)
    return times[place] << 32 | children[place] & 0xFFFFFFFF


@inline
def padding_for(low: Vec3, high: Vec3) -> Floats:
    """How much a tree's box must be grown, for what rounding does to its own coordinates."""
    return PADDING * largest(greater(-low, high))


class PaddedRays(NamedTuple):
    """Rays that each stand for a thin beam. Each is at 0 between `ahead` and `behind`."""

    rate: Vec3
    ahead: Vec3
    behind: Vec3


@inline
def padded(rays: Ray) -> PaddedRays:
    rate = 1 / with_sign(greater(abs(rays.direction), _TINY), rays.direction)
    pad = PADDING * largest(abs(rays.origin))
    return PaddedRays(rate, (-pad - rays.origin) * rate, (pad - rays.origin) * rate)


@inline
def entering_each(rays: PaddedRays, low: Vec3, high: Vec3, limit: Floats) -> tuple[Floats, Mask]:
    """When each ray enters a box, and whether it does so before its `limit`."""
    to_low, to_high = low * rays.rate + rays.ahead, high * rays.rate + rays.behind
    enter = greater(largest(lesser(to_low, to_high)), 0.0)
    return enter, (enter <= smallest(greater(to_low, to_high))) & (enter < limit)
