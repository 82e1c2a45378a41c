"""Builds a bounding volume hierarchy with four children to a node.

A range of boxes is split where the surface area heuristic is lowest: the chance that a ray enters
a side, which goes with its area, times the leaves on that side. Only a few evenly spaced planes
are tried, by first sorting the boxes into bins.
"""

from typing import Annotated

import numpy as np

from raylume.query.data import STACK_SIZE, TREE_DEPTH, Build, Node
from raylume.simd import (
    INF,
    Array,
    Floats,
    Record,
    Vec3,
    clamp,
    greater,
    i32,
    inline,
    lesser,
    load,
    local,
    maximum,
    routine,
    select,
    splat,
    store,
    truncate,
)

_BINS = 16
_MANY = 96
"""With fewer boxes than this, half as many bins are used."""
_GOOD_SPLIT = 0.58
"""If the longest axis cuts the cost to this share, the other two are not tried."""
_DEEPEST_GUESS = TREE_DEPTH - 28
"""Below this, ranges are cut in half, so no arrangement of boxes can outgrow the stack."""


class Range(Record):
    box: Annotated[Array, np.float32, 8]
    middles: Annotated[Array, np.float32, 8]  # the bounds of its boxes' centres, doubled
    first: i32
    stop: i32
    node: i32
    depth: i32


def new_build(count: int, leaf_size: int) -> Build:
    """Room for any tree over this many items. Pages that are never touched cost nothing."""
    return Build(
        np.zeros((count, 8), np.float32),
        np.zeros(count, np.int32),
        Node.zeros(count // min(leaf_size, 2) + 1),
        np.zeros((count + 1, 2), np.int32),
        np.zeros(3, np.int64),
        leaf_size,
    )


@routine
def build_tree(build: Build) -> None:
    """Over the first `counts[0]` boxes. Node 0 is the root."""
    todo, parts = local(Range, STACK_SIZE), local(Range, 4)
    _measure(build, todo[0], 0, build.counts[0])
    todo[0].node = todo[0].depth = 0
    waiting, build.counts[1], build.counts[2] = 1, 1, 0
    while waiting:
        waiting -= 1
        parts[0] = todo[waiting]
        node, depth = build.nodes[parts[0].node], parts[0].depth + 1
        count = 1 if parts[0].stop else 0
        while count < 4:
            chosen = _largest(parts[:count], build.leaf_size)
            if chosen < 0:
                break
            _split(build, parts[chosen], parts[count], depth > _DEEPEST_GUESS)
            count += 1
        for child in range(4):
            part = parts[child]
            for axis in range(3):
                node.planes[axis, child] = part.box[axis] if child < count else INF
                node.planes[3 + axis, child] = part.box[4 + axis] if child < count else -INF
            if child >= count:
                node.children[child] = ~0  # Harmless, should a ray full of NaN enter an empty box.
            elif part.stop - part.first <= build.leaf_size:
                leaf = build.counts[2]
                build.leaves[leaf, 0], build.leaves[leaf, 1] = part.first, part.stop
                node.children[child], build.counts[2] = ~leaf, leaf + 1
            else:
                node.children[child] = part.node = build.counts[1]
                part.depth, build.counts[1] = depth, part.node + 1
                todo[waiting] = part
                waiting += 1


@inline
def _area(low: Floats, high: Floats) -> float:
    side = high - low
    return side[0] * (side[1] + side[2]) + side[1] * side[2]


@inline
def _corners(box: Array) -> tuple[Floats, Floats]:
    return load(box, 0, 4), load(box, 4, 4)


@inline
def _set_box(box: Array, low: Floats, high: Floats) -> None:
    store(box, 0, low)
    store(box, 4, high)


@inline
def _grown(low: Floats, high: Floats, box: Array) -> tuple[Floats, Floats]:
    return lesser(low, load(box, 0, 4)), greater(high, load(box, 4, 4))


@inline
def _largest(parts: Array, leaf_size: int) -> int:
    """Of those that are too full for a leaf; -1 if none is."""
    best, best_area = -1, -1.0
    for index in range(len(parts)):
        part = parts[index]
        area = _area(*_corners(part.box))
        if part.stop - part.first > leaf_size and area > best_area:
            best, best_area = index, area
    return best


@inline
def _measure(build: Build, part: Range, first: int, stop: int) -> None:
    low, high = splat(INF, 4), splat(-INF, 4)
    least_middle, greatest_middle = low, high
    for box in build.boxes[first:stop]:
        (low, high), middle = _grown(low, high, box), load(box, 0, 4) + load(box, 4, 4)
        least_middle = lesser(least_middle, middle)
        greatest_middle = greater(greatest_middle, middle)
    _set_box(part.box, low, high)
    _set_box(part.middles, least_middle, greatest_middle)
    part.first, part.stop = first, stop


@inline
def _split(build: Build, left: Range, right: Range, in_half: bool) -> None:
    """Move some of `left`'s boxes to `right`."""
    first, stop = left.first, left.stop
    origin, high = _corners(left.middles)
    bin_count = _BINS if stop - first >= _MANY else _BINS // 2
    side = high - origin
    scale = (bin_count * 0.999) / greater(side, 1e-30)
    longest = 0 if side[0] >= maximum(side[1], side[2]) else 1 if side[1] >= side[2] else 2

    best_cost, best_axis, best_cut = INF, 0, 0
    good_cost = _GOOD_SPLIT * _area(*_corners(left.box)) * ((stop - first + 3) >> 2)
    for turn in range(3):
        axis = (longest + turn) % 3
        if not in_half and best_cost > good_cost:
            cost, cut = _best_cut(
                build.boxes[first:stop], axis, origin[axis], scale[axis], bin_count
            )
            if cost < best_cost:
                best_cost, best_axis, best_cut = cost, axis, cut
    middle = first + (stop - first + build.leaf_size) // (2 * build.leaf_size) * build.leaf_size
    if best_cost < INF:
        middle = _partition(
            build, first, stop, best_axis, origin[best_axis], scale[best_axis], best_cut
        )
    _measure(build, left, first, middle)
    _measure(build, right, middle, stop)


@inline
def _bin_of(box: Array, axis: int, origin: float, scale: float) -> int:
    return clamp(truncate((box[axis] + box[4 + axis] - origin) * scale), 0, _BINS - 1)


@inline
def _best_cut(
    boxes: Array, axis: int, origin: float, scale: float, bin_count: int
) -> tuple[float, int]:
    """The lowest cost along an axis, and the first bin of the right side."""
    bins, costs = local(Range, _BINS), local(np.float64, _BINS)
    for bin in bins[:bin_count]:
        _set_box(bin.box, splat(INF, 4), splat(-INF, 4))
        bin.stop = 0
    for box in boxes:
        bin = bins[_bin_of(box, axis, origin, scale)]
        _set_box(bin.box, *_grown(*_corners(bin.box), box))
        bin.stop += 1

    low, high, count = splat(INF, 4), splat(-INF, 4), 0
    for cut in range(1, bin_count):
        low, high = _grown(low, high, bins[cut - 1].box)
        count += bins[cut - 1].stop
        costs[cut] = _area(low, high) * ((count + 3) >> 2)  # NaN while the side is empty
    low, high, count = splat(INF, 4), splat(-INF, 4), 0
    best_cost, best_cut = INF, 0
    for cut in range(bin_count - 1, 0, -1):
        low, high = _grown(low, high, bins[cut].box)
        count += bins[cut].stop
        cost = costs[cut] + _area(low, high) * ((count + 3) >> 2)
        best_cost, best_cut = select(cost < best_cost, (cost, cut), (best_cost, best_cut))
    return best_cost, best_cut


@inline
def _partition(
    build: Build, first: int, stop: int, axis: int, origin: float, scale: float, cut: int
) -> int:
    """Swapping every box, wanted or not, costs less than a branch that cannot be predicted."""
    boxes, order, middle = build.boxes, build.order, first
    for index in range(first, stop):
        goes_left = _bin_of(boxes[index], axis, origin, scale) < cut
        box, other = load(boxes[index], 0, 8), load(boxes[middle], 0, 8)
        store(boxes[index], 0, other)
        store(boxes[middle], 0, box)
        order[index], order[middle] = order[middle], order[index]
        middle += goes_left
    return middle


@inline
def set_item(build: Build, place: int, item: int, low: Vec3, high: Vec3) -> None:
    box = build.boxes[place]
    box[0], box[1], box[2], box[4], box[5], box[6] = low.x, low.y, low.z, high.x, high.y, high.z
    build.order[place] = item
