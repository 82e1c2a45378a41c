"""The closest point of a world to a given point."""

from typing import NamedTuple

import numpy as np

from raylume.query.closeness import closest_on_shape, closest_on_triangle
from raylume.query.data import STACK_SIZE, Leaf
from raylume.query.fitting import four_vectors
from raylume.query.forest import Forest
from raylume.query.walking import DONE
from raylume.simd import (
    INF,
    Array,
    Mask,
    Vec3,
    column_of,
    cross,
    dot,
    greater,
    inline,
    lane_bits,
    largest,
    length,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    routine,
    select,
    splat,
    sqrt,
    store,
    to_bits,
)
from raylume.world.attributes import material_of
from raylume.world.data import MESH, NONE, SPRITE, Body, World
from raylume.world.placing import axes_of, is_shown
from raylume.world.view import View

_ROUNDING = 2e-6
"""Bounds the error of float32 in a distance, as a share of the coordinates behind it."""


class Closest(NamedTuple):
    distance: float  # the limit, if nothing is closer
    offset: Vec3  # from the given point
    body: int  # or NONE
    face: int  # NONE for a shape or a sprite


class _Metric(NamedTuple):
    """A point in a tree's own axes, and the least world distance that a unit along each spans."""

    point: Vec3
    scale: Vec3


@routine
def closest_to(world: World, forest: Forest, view: View, point: Vec3, limit: float) -> Closest:
    """Only the time of `view` is read. Holes in textures count as solid; a map's sky does not."""
    best = Closest(limit, Vec3(0, 0, 0), NONE, NONE)
    for body in forest.planes:
        best = _in_body(world, forest, view, body, point, best)
    tree, metric = forest.top, _Metric(point - forest.crown.center, Vec3(1, 1, 1))
    stack = local(np.int64, STACK_SIZE)
    stack[0], top = 0, 1
    while True:
        leaf, top = _next_leaf(tree.nodes, metric, stack, top, best.distance)
        if leaf == DONE:
            return best
        best = _in_body(world, forest, view, tree.order[tree.leaves[leaf, 0]], point, best)


@inline
def _next_leaf(
    nodes: Array, metric: _Metric, stack: Array, top: int, limit: float
) -> tuple[int, int]:
    """The nearest leaf that is left, or DONE. An entry is a child, under its least distance."""
    point, pad, least_distances = (
        splat(metric.point, 4),
        _ROUNDING * largest(abs(metric.point)),
        local(np.int32, 4),
    )
    while top:
        top -= 1
        child = stack[top] << 32 >> 32
        if stack[top] >> 32 > to_bits(limit):
            continue
        if child < 0:
            return ~child, top
        node, floor = nodes[child], top
        low, high = four_vectors(node.planes.flat, 0), four_vectors(node.planes.flat, 12)
        distances = length(greater(greater(low - point, point - high) - pad, 0.0) * metric.scale)
        store(least_distances, 0, to_bits(distances))
        places = lane_bits(distances < limit)
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            entry = least_distances[place] << 32 | node.children[place] & 0xFFFF_FFFF
            for at in range(floor, top):  # It stays sorted, with the nearest on top.
                stack[at], entry = maximum(stack[at], entry), minimum(stack[at], entry)
            stack[top], top = entry, top + 1
    return DONE, 0


@inline
def _closer(best: Closest, offset: Vec3, body: int, face: int) -> Closest:
    return select(length(offset) < best.distance, Closest(length(offset), offset, body, face), best)


@routine
def _in_body(
    world: World, forest: Forest, view: View, number: int, point: Vec3, best: Closest
) -> Closest:
    body = world.bodies[number]
    if not is_shown(body, view):
        return best
    if body.kind < MESH:
        return _closer(best, closest_on_shape(body, point), number, NONE)
    if body.kind == SPRITE:  # It turns to the point, which is then closest to its middle line.
        foot, upward = world.sprites[body.sprite].position - point, axes_of(world, view, body)[1]
        return _closer(best, closest_on_triangle(foot, foot + upward, foot), number, NONE)
    tree, metric, stack = (
        forest.trees[body.model],
        _metric_of(body, point),
        local(np.int64, STACK_SIZE),
    )
    stack[0], top = 0, 1
    while True:
        found, top = _next_leaf(forest.nodes[tree.nodes :], metric, stack, top, best.distance)
        if found == DONE:
            return best
        leaf = forest.leaves[tree.leaves + found]
        places = lane_bits(_may_be_within(leaf, body, metric.point, best.distance))
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            if not material_of(world, body.first_slot + leaf.materials[place]).is_sky:
                a = _from_point(body, metric.point, column_of(leaf.corners[0], place))
                b = _from_point(body, metric.point, column_of(leaf.corners[1], place))
                c = _from_point(body, metric.point, column_of(leaf.corners[2], place))
                best = _closer(best, closest_on_triangle(a, b, c), number, leaf.faces[place])


@inline
def _metric_of(body: Body, point: Vec3) -> _Metric:
    x, y, z, offset = body.axis_x, body.axis_y, body.axis_z, point - body.position
    rate = 1 / dot(x, cross(y, z))
    row_x, row_y, row_z = cross(y, z) * rate, cross(z, x) * rate, cross(x, y) * rate
    scale = 1 / Vec3(length(row_x), length(row_y), length(row_z))
    x, y, z = row_x * scale.x, row_y * scale.y, row_z * scale.z
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))  # Skewed gaps overlap.
    own = Vec3(dot(offset, row_x), dot(offset, row_y), dot(offset, row_z))
    return _Metric(own, scale / sqrt(1 + skew + _ROUNDING))


@inline
def _from_point(body: Body, point: Vec3, corner: Vec3) -> Vec3:
    """Both are in the body's own axes, and the result is along the world's."""
    own = corner - point
    return body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z


@inline
def _may_be_within(leaf: Leaf, body: Body, point: Vec3, limit: float) -> Mask:
    """Which of four triangles are worth measuring again in float64."""
    corners = leaf.corners.flat
    a = _from_point(body, point, four_vectors(corners, 0))
    b = _from_point(body, point, four_vectors(corners, 12))
    c = _from_point(body, point, four_vectors(corners, 24))
    size = largest(greater(greater(abs(a), abs(b)), abs(c)))
    size += largest(
        abs(body.axis_x * point.x) + abs(body.axis_y * point.y) + abs(body.axis_z * point.z)
    )
    distance = length(closest_on_triangle(a, b, c)) - _ROUNDING * size
    return (distance < limit) & (load(corners, 0, 4) < INF)
