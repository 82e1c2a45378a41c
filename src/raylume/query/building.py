"""Builds a bounding volume hierarchy with four children to a node.

A range of boxes is split where the surface area heuristic is lowest: the chance that a ray enters
a side, which goes with its area, times the leaves on that side. Only a few evenly spaced planes
are tried, by first sorting a sample of the boxes into bins. A box's size serves as a fourth axis,
which parts a floor from the small things that stand round its middle.
"""

from typing import Annotated, Any

import numpy as np

from raylume.query.data import STACK_SIZE, TREE_DEPTH, Build, Node
from raylume.simd import (
    INF,
    Array,
    Floats,
    Record,
    Vec3,
    from_bits,
    greater,
    greatest,
    i32,
    inline,
    least,
    lesser,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
    store,
    to_bits,
    total,
    truncate,
)

_BINS = 16
_MANY = 96
"""With fewer boxes than this, half as many bins are used."""
_GOOD_SPLIT = 0.62
"""If the longest axis cuts the cost to this share, the other two are not tried."""
_SAMPLE, _SAMPLED_SHARE = 32, 32
"""A range is judged by this many of its boxes, and one in so many more."""
_LARGE = 2
"""A box is large if it is this many times as long as its range's doubled centres lie apart."""
_UNEVEN, _CARE = 12, 4
"""Where boxes differ this much in size, every axis is tried, on a sample so many times as large."""
_SIZE_AXIS = 3
_TAG = 0x1000_0000
"""With this bit, an item's number reads as a float that is tiny but not slow, as denormals are."""
_GOLDEN = 0x9E37_79B9
"""The golden ratio, in 32 bits. Its multiples spread evenly, and in step with no grid."""
_DEEPEST_GUESS = TREE_DEPTH - 28
"""Below this, ranges are cut in half, so no arrangement of boxes can outgrow the stack."""


class Range(Record):
    box: Annotated[Array, np.float32, 8]
    middles: Annotated[Array, np.float32, 8]  # the bounds of its boxes' centres, doubled
    first: i32
    stop: i32
    node: i32
    depth: i32


class Sweep(Record):
    """For each cut between bins, what lies to one side of it."""

    sides: Annotated[Array, np.float32, 4 * _BINS + 4]  # x, y, z and a spare number
    leaves: Annotated[Array, np.int32, _BINS + 4]


def new_build(count: int, leaf_size: int, allocate: Any = np.zeros) -> Build:
    """Room for any tree over this many items. `np.empty` will do if only what is built is kept."""
    return Build(
        allocate((count, 8), np.float32),
        allocate(count, np.int32),
        allocate(count // min(leaf_size, 2) + 1, Node.dtype),
        allocate((count + 1, 2), np.int32),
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
        store(node.unused, 0, splat(0, 4))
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
    for place in range(build.counts[0]):
        build.order[place] = to_bits(build.boxes[place, 3]) ^ _TAG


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
    middle = first
    if not in_half:
        middle += _partition(build.boxes[first:stop], _best_bounds(build, left))
    if not first < middle < stop:
        middle = first + (stop - first + build.leaf_size) // (2 * build.leaf_size) * build.leaf_size
    _measure(build, left, first, middle)
    _measure(build, right, middle, stop)


@inline
def _best_bounds(build: Build, part: Range) -> Floats:
    """A box goes left if its doubled centre is below these, which are -inf on all axes but one."""
    boxes, (low, high) = build.boxes[part.first : part.stop], _corners(part.box)
    origin, end = _corners(part.middles)
    side = end - origin
    longest = 0 if side[0] >= maximum(side[1], side[2]) else 1 if side[1] >= side[2] else 2
    has_large = len(boxes) > _BINS and high[_SIZE_AXIS] > _LARGE * side[longest]
    is_uneven = end[_SIZE_AXIS] > _UNEVEN * origin[_SIZE_AXIS]
    sample = (_SAMPLE + len(boxes) // _SAMPLED_SHARE) * (_CARE if is_uneven else 1)
    count = len(boxes) if has_large else minimum(len(boxes), sample)
    bin_count = _BINS if count >= _MANY else _BINS // 2
    step = greater(side, 1e-30) * (1.001 / bin_count)
    per_leaf = build.leaf_size if count == len(boxes) else 1

    # If the whole sample is in one bin, a cut in the middle parts it from the few that lie far off.
    best_cost, best_axis, best_cut = INF, longest, bin_count // 2
    good_cost = _GOOD_SPLIT * _area(low, high) * ((count + per_leaf - 1) // per_leaf)
    for turn in range(3 + has_large):
        axis = _SIZE_AXIS if turn == 3 else (longest + turn) % 3
        bins = local(Range, _BINS)[:bin_count]
        _fill_bins(bins, boxes, count, axis, origin, 1 / step)
        cost, cut = _best_cut(bins, per_leaf)
        best_cost, best_axis, best_cut = select(
            cost < best_cost, (cost, axis, cut), (best_cost, best_axis, best_cut)
        )
        if best_cost <= good_cost and not (has_large or is_uneven):
            break
    return select(ramp(4) == best_axis, origin + step * best_cut, -INF)


@inline
def _fill_bins(
    bins: Array, boxes: Array, count: int, axis: int, origin: Floats, scale: Floats
) -> None:
    for bin in bins:
        _set_box(bin.box, splat(INF, 4), splat(-INF, 4))
        bin.stop = 0
    # Finding many boxes' bins before filling any keeps the CPU from waiting on each.
    picks, places = local(np.int64, 64), local(np.int32, 256)
    for start in range(0, count, 64):
        some = minimum(64, count - start)
        for i in range(some):
            spread = ((start + i) * _GOLDEN & 0xFFFF_FFFF) * len(boxes) >> 32
            picks[i] = select(count == len(boxes), start + i, spread)
            low, high = _corners(boxes[picks[i]])
            store(places, 4 * i, truncate((low + high - origin) * scale))
        for i in range(some):
            bin = bins[places[4 * i + axis] & len(bins) - 1]
            _set_box(bin.box, *_grown(*_corners(bin.box), boxes[picks[i]]))
            bin.stop += 1


@inline
def _best_cut(bins: Array, per_leaf: int) -> tuple[float, int]:
    """The lowest cost, and the first bin of the right side."""
    lefts, rights = local(Sweep, 1)[0], local(Sweep, 1)[0]
    _sweep(lefts, bins, 0, 1, per_leaf)
    _sweep(rights, bins, len(bins) - 1, -1, per_leaf)
    store(lefts.sides, 0, splat(INF, 4))
    lefts.leaves[0] = 0
    best = to_bits(splat(INF, 4))  # The lowest bits of a cost are given over to its cut.
    for at in range(0, len(bins), 4):
        cost = _costs(lefts, at) + _costs(rights, at)
        best = minimum(best, to_bits(select(cost >= 0, cost, INF)) & -_BINS | ramp(4) + at)
    return from_bits(least(best) & -_BINS), least(best) & _BINS - 1


@inline
def _sweep(sweep: Sweep, bins: Array, first: int, step: int, per_leaf: int) -> None:
    """Going up, a cut has the bins before it. Going down, it has its own and those after."""
    low, high, count = splat(INF, 4), splat(-INF, 4), per_leaf - 1
    for turn in range(len(bins)):
        at = first + turn * step
        low, high = _grown(low, high, bins[at].box)
        count += bins[at].stop
        cut = at + (step > 0)
        store(sweep.sides, 4 * cut, high - low)
        sweep.leaves[cut] = count >> lowest_bit(per_leaf)


@inline
def _costs(sweep: Sweep, at: int) -> Floats:
    """Of one side of four cuts. It is NaN where the side is empty."""
    sides, first = sweep.sides[4 * at :], 4 * ramp(4)
    x, y, z = sides[first], sides[first + 1], sides[first + 2]
    return (x * (y + z) + y * z) * load(sweep.leaves, at, 4)


@inline
def _partition(boxes: Array, bounds: Floats) -> int:
    """Swapping every box, wanted or not, costs less than a branch that cannot be predicted."""
    numbers, middle = boxes.flat, 0
    for at in range(0, len(numbers), 8):
        (low, high), other = _corners(numbers[at:]), _corners(numbers[middle:])
        _set_box(numbers[at:], *other)
        _set_box(numbers[middle:], low, high)
        middle += total(select(low + high < bounds, 8, 0))  # LLVM would branch on a bool.
    return middle >> 3


@inline
def set_box_of(build: Build, place: int, item: int, low: Floats, high: Floats) -> None:
    """Give the builder an item, by its corners in the first three of four lanes."""
    is_spare = ramp(4) == _SIZE_AXIS
    size = greatest(select(is_spare, 0.0, high - low))
    tag = from_bits(splat(item | _TAG, 4))
    _set_box(
        build.boxes.flat[8 * place :], select(is_spare, tag, low), select(is_spare, size, high)
    )


@inline
def set_item(build: Build, place: int, item: int, low: Vec3, high: Vec3) -> None:
    """Give the builder an item, by the corners of its box."""
    box = build.boxes[place]
    box[0], box[1], box[2], box[3] = low.x, low.y, low.z, 0.0
    box[4], box[5], box[6], box[7] = high.x, high.y, high.z, 0.0
    set_box_of(build, place, item, *_corners(box))
