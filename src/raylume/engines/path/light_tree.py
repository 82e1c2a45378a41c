"""A tree over the lights that fade with distance, so that a point seeks those that matter to it.

Each node has four clusters of lights. One is picked by the light that it seems to give the point,
and then one of its own four, down to a single light (after Conty Estevez and Kulla, 2018). The
tree is full, so it needs no pointers: cluster N, counted from 1, is made of those of node N.
"""

import numpy as np

from raylume.engines.path.data import BALL, LAMP, WIDTH, Cluster, Emitter, Lights
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Vec3,
    clamp,
    component,
    cross,
    dot,
    fill,
    greater,
    inline,
    largest,
    length,
    lesser,
    load,
    load_columns,
    local,
    maximum,
    minimum,
    routine,
    select,
    sqrt,
    store,
    total,
    unit,
)

_FEWEST = 3
"""Fewer lights than this are picked by their power alone."""
_LEAST_COSINE = 0.03
"""A cluster's place and way are only means, so none may be ruled out by them."""


def node_count(lights: int) -> int:
    return (4 ** ((lights - 1).bit_length() + 1 >> 1) - 1) // 3 + 1


@routine
def build_light_tree(lights: Lights, lamps: Array) -> None:
    summary, nodes = lights.summary, lights.nodes
    count = summary.count - summary.first_local
    summary.levels, summary.first_leaf, summary.gain = 0, 0, 1.0
    if count < _FEWEST:
        return
    while 1 << 2 * summary.levels < count:
        summary.levels, summary.first_leaf = summary.levels + 1, 4 * summary.first_leaf + 1
    summary.gain = maximum(sqrt(count) / 4, 1.0)
    for place in range(count):
        lights.order[place] = summary.first_local + place
    for halvings in range(2 * summary.levels - 2):
        size = 1 << 2 * summary.levels - halvings
        for first in range(0, count, size):
            _sort_lengthwise(lights.emitters, lights.order[first : minimum(first + size, count)])

    for node in nodes[: summary.first_leaf]:
        fill(node.middle.flat, 0.0)
        fill(node.way.flat, 0.0)
        fill(node.spread, 0.0)
        fill(node.power, 0.0)
        fill(node.unaimed, 0.0)
    for place in range(count):
        lights.order[place] &= KEY_PAYLOAD
        _set_leaf(nodes, summary.first_leaf + place, lights.emitters[lights.order[place]], lamps)
    for number in range(summary.first_leaf - 1, 0, -1):
        _sum_up(nodes, number)


@inline
def _middle(emitter: Emitter) -> Vec3:
    sides = emitter.first_edge + emitter.second_edge
    return emitter.corner + sides * (0.0 if emitter.kind == BALL else 1 / 3)


@inline
def _sort_lengthwise(emitters: Array, keys: Array) -> None:
    low, high = Vec3(INF, INF, INF), Vec3(-INF, -INF, -INF)
    for key in keys:
        middle = _middle(emitters[key & KEY_PAYLOAD])
        low, high = lesser(low, middle), greater(high, middle)
    side = high - low
    axis = 0 if side.x == largest(side) else 1 if side.y == largest(side) else 2
    for place in range(len(keys)):
        number = keys[place] & KEY_PAYLOAD
        keys[place] = sort_key(abs(component(_middle(emitters[number]) - low, axis)), number)
    sort(keys)


@inline
def _set_leaf(nodes: Array, number: int, emitter: Emitter, lamps: Array) -> None:
    first, second, way = emitter.first_edge, emitter.second_edge, Vec3(0.0, 0.0, 0.0)
    spread = (dot(first, first) + dot(second, second)) / 8
    if emitter.kind == LAMP:
        spread = 1 / lamps[emitter.lamp].falloff
    elif emitter.kind != BALL and emitter.is_one_sided:
        way = unit(cross(first, second))
    _set(nodes, number, emitter.chance, _middle(emitter), spread, way)


@inline
def _sum_up(nodes: Array, number: int) -> None:
    power, middle, spread, way = _clusters(nodes[number])
    share = power * (1 / maximum(total(power), 1e-30))
    mean = _weighted(middle, share)
    spread += dot(middle - mean, middle - mean)
    _set(nodes, number, total(power), mean, total(spread * share), _weighted(way, share))


@inline
def _weighted(vectors: Vec3, share: Floats) -> Vec3:
    return Vec3(total(vectors.x * share), total(vectors.y * share), total(vectors.z * share))


@inline
def _set(nodes: Array, number: int, power: float, middle: Vec3, spread: float, way: Vec3) -> None:
    node, lane = nodes[number - 1 >> 2], number - 1 & 3
    node.power[lane], node.spread[lane] = power, spread
    node.unaimed[lane] = (1 - minimum(length(way), 1.0)) / 2
    for axis in range(3):
        node.middle[axis, lane], node.way[axis, lane] = (
            component(middle, axis),
            component(way, axis),
        )


@inline
def _clusters(node: Cluster) -> tuple[Floats, Vec3, Floats, Vec3]:
    power, spread = load(node.power, 0, 4), load(node.spread, 0, 4)
    return power, load_columns(node.middle, 0, power), spread, load_columns(node.way, 0, power)


@inline
def _importance(node: Cluster, point: Vec3, normal: Vec3) -> Floats:
    power, middle, spread, way = _clusters(node)
    offset = middle - point
    nearness = 1 / (dot(offset, offset) + spread + 1e-30)
    scale, blur = sqrt(nearness), spread * nearness * 0.5
    received = greater(dot(offset, normal) * scale + blur, _LEAST_COSINE)
    sent = greater(blur - dot(offset, way) * scale, _LEAST_COSINE) + load(node.unaimed, 0, 4)
    return select(power > 0, greater(power * nearness * received * sent, 1e-30), 0.0)


@routine
def pick_nearby(
    lights: Lights, point: Vec3, normal: Vec3, number: Floats
) -> tuple[Ints, Floats, Floats]:
    """An emitter, the chance that it had, and what is left of the number that picked it."""
    numbers, chances, nodes = (
        local(np.float32, WIDTH),
        local(np.float32, WIDTH),
        local(np.int32, WIDTH),
    )
    store(numbers, 0, number)
    fill(chances, 1.0)
    fill(nodes, 0)
    ends = local(np.float32, 5)
    for _ in range(lights.summary.levels):
        for lane in range(WIDTH):  # Inside, so that the CPU can work on several at once.
            here = Vec3(point.x[lane], point.y[lane], point.z[lane])
            facing = Vec3(normal.x[lane], normal.y[lane], normal.z[lane])
            sizes = _importance(lights.nodes[nodes[lane]], here, facing)
            ends[0], ends[1], ends[2] = 0.0, sizes[0], sizes[0] + sizes[1]
            ends[3] = ends[2] + sizes[2]
            ends[4] = ends[3] + sizes[3]
            mark = minimum(numbers[lane], 1 - 1e-6) * ends[4]
            child = total(select(load(ends, 1, 4) <= mark, 1, 0)) & 3
            numbers[lane] = (mark - ends[child]) / (ends[child + 1] - ends[child])
            chances[lane] *= (ends[child + 1] - ends[child]) / ends[4]
            nodes[lane] = 4 * nodes[lane] + 1 + child
    summary = lights.summary
    place = clamp(
        load(nodes, 0, WIDTH) - summary.first_leaf, 0, summary.count - summary.first_local - 1
    )
    for lane in range(WIDTH):
        nodes[lane] = lights.order[place[lane]]
    return load(nodes, 0, WIDTH), load(chances, 0, WIDTH), clamp(load(numbers, 0, WIDTH), 0.0, 1.0)
