"""A map's solid space, as trees of planes whose leaves say what fills them."""

from typing import NamedTuple

import numpy as np

from raylume.scenes.quake.lumps import CLIPNODE, EMPTY, PLANE, SOLID, TREE_DEPTH, Lumps
from raylume.simd import (
    INF,
    Array,
    Record,
    Vec3,
    Vec3d,
    dot,
    f64,
    i64,
    inline,
    local,
    maximum,
    minimum,
    routine,
    sqrt,
)

WATER, SLIME, LAVA, _SKY = -3, -4, -5, -6
TRUE_SIZE, GROWN = range(2)
"""A model's two hulls. The second is grown by the player's size, so that the player is a point."""
_STACK_SIZE = TREE_DEPTH + 2
_MOST_VISITS = 1 << 20
"""A damaged map's nodes may share children, so that the ways down them never end."""


class Hulls(NamedTuple):
    planes: Array
    nodes: Array  # a negative child is the contents there
    roots: Array  # int32 (N, 2): the hulls of each model
    has_grown: int


NO_HULLS = Hulls(np.zeros(0, PLANE), np.zeros(0, CLIPNODE), np.zeros((0, 2), np.int32), 0)


def hulls_of(lumps: Lumps) -> Hulls:
    given, first = lumps.leaves["contents"], len(lumps.clipnodes)
    contents = np.select(
        [given == _SKY, given < _SKY, given > EMPTY], [SOLID, WATER, EMPTY], given
    ).astype(np.int32)

    def renumbered(children: np.ndarray) -> np.ndarray:
        return np.where(children < 0, contents[~np.minimum(children, -1)], children + first)

    nodes, models = np.zeros(len(lumps.nodes), CLIPNODE), lumps.models
    nodes["plane"], nodes["children"] = lumps.nodes["plane"], renumbered(lumps.nodes["children"])
    roots = np.stack([renumbered(models["node"]), models["clipnode"]], axis=1).astype(np.int32)
    return Hulls(lumps.planes, np.concatenate([lumps.clipnodes, nodes]), roots, int(first > 0))


@inline
def contents_in_hull(hulls: Hulls, node: int, point: Vec3) -> int:
    while node >= 0:
        plane = hulls.planes[hulls.nodes[node].plane]
        node = hulls.nodes[node].children[int(dot(point, plane.normal) < plane.distance)]
    return node


class Stretch(Record):
    """A part of the motion that is still to be followed, and the plane that it begins on."""

    begin: f64
    end: f64
    node: i64
    normal: Vec3d


@routine
def first_solid(
    hulls: Hulls, root: int, start: Vec3, motion: Vec3, radius: float, half_height: float
) -> tuple[float, Vec3]:
    """The share of its motion at which an upright cylinder meets a solid, or INF, and the normal.

    The normal is zero if it starts in one. Each plane cuts the motion in two parts, which overlap
    by the cylinder's reach across that plane, and the near part is followed first.
    """
    stack, top, visits = local(Stretch, _STACK_SIZE), 1, 0
    stack[0].begin, stack[0].end, stack[0].node, stack[0].normal = 0.0, 1.0, root, Vec3(0, 0, 0)
    nearest, nearest_normal = INF, Vec3(0, 0, 0)
    while top:
        top -= 1
        begin, end = stack[top].begin, stack[top].end
        node, normal = stack[top].node, stack[top].normal
        while node >= 0 and begin <= nearest and visits < _MOST_VISITS:
            visits += 1
            children, plane = hulls.nodes[node].children, hulls.planes[hulls.nodes[node].plane]
            across = plane.normal
            height, rate = dot(start, across) - plane.distance, dot(motion, across)
            reach = radius * sqrt(across.x * across.x + across.y * across.y) if radius else 0.0
            reach += half_height * abs(across.z)
            first, last = height + rate * begin, height + rate * end
            if minimum(first, last) >= reach or maximum(first, last) < -reach:
                node = children[int(first < 0)]
                continue
            side, far = 1.0 if rate <= 0 else -1.0, stack[top]
            far.begin, far.end, far.node, far.normal = begin, end, children[int(rate <= 0)], normal
            if rate != 0:
                if first * side >= reach:
                    far.begin = minimum(maximum((side * reach - height) / rate, begin), end)
                    far.normal = across * side
                end = maximum(minimum((-side * reach - height) / rate, end), begin)
            node, top = children[int(rate > 0)], top + 1
        if node == SOLID and (begin < nearest or dot(normal, normal) == 0):
            nearest, nearest_normal = begin, normal
    return (nearest, nearest_normal) if visits < _MOST_VISITS else (0.0, Vec3(0, 0, 0))
