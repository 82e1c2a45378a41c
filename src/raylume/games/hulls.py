"""Collision in a Quake map. A hull is the map grown by the player's size; the player is a point."""

from typing import NamedTuple

from raylume.scenes.quake.lumps import SOLID, TREE_DEPTH
from raylume.simd import (
    INF,
    Array,
    Record,
    Vec3,
    Vec3d,
    clamp,
    dot,
    f64,
    i64,
    inline,
    local,
    maximum,
    routine,
)

_GAP = 1 / 32
_STACK_SIZE = TREE_DEPTH + 2


class Hulls(NamedTuple):
    planes: Array
    clipnodes: Array
    roots: Array  # the world's, then each mover's; negative if it is not solid
    movers: Array


class Contact(NamedTuple):
    fraction: float  # of the motion that was free; 1 if nothing was met
    normal: Vec3
    hull: int  # -1 if nothing was met
    is_stuck: bool


class Stretch(Record):
    """A part of the motion that is still to be followed, and the plane that it begins on."""

    start: f64
    stop: f64
    node: i64
    normal: Vec3d


@routine
def sweep(hulls: Hulls, start: Vec3, motion: Vec3) -> Contact:
    nearest = Contact(1.0, Vec3(0, 0, 0), -1, False)
    for hull in range(len(hulls.roots)):
        origin = hulls.movers[hull - 1].origin if hull else Vec3(0, 0, 0)
        fraction, normal = _first_solid(hulls, hulls.roots[hull], start - origin, motion)
        if fraction < INF:
            approach = -dot(normal, motion)
            if approach == 0:
                return Contact(0.0, normal, hull, True)
            fraction = maximum(fraction - _GAP / approach, 0.0)
            if fraction < nearest.fraction:
                nearest = Contact(fraction, normal, hull, False)
    return nearest


@inline
def _first_solid(hulls: Hulls, root: int, start: Vec3, motion: Vec3) -> tuple[float, Vec3]:
    """Cut the motion at each plane, and follow the near part first."""
    stack, top = local(Stretch, _STACK_SIZE), 1
    stack[0].start, stack[0].stop, stack[0].node, stack[0].normal = 0.0, 1.0, root, Vec3(0, 0, 0)
    while top:
        top -= 1
        begin = stack[top].start
        end = stack[top].stop
        node = stack[top].node
        normal = stack[top].normal
        while node >= 0:
            children = hulls.clipnodes[node].children
            plane = hulls.planes[hulls.clipnodes[node].plane]
            height, rate = dot(start, plane.normal) - plane.distance, dot(motion, plane.normal)
            is_behind = height + rate * begin < 0
            if is_behind != (height + rate * end < 0):
                far = stack[top]
                far.start = clamp(-height / rate, begin, end)
                far.stop = end
                far.node = children[int(not is_behind)]
                far.normal = -plane.normal if is_behind else plane.normal
                end, top = far.start, top + 1
            node = children[int(is_behind)]
        if node == SOLID:
            return begin, normal
    return INF, Vec3(0, 0, 0)
