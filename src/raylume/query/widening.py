"""Turns a tree of four children a node into a better one of eight, for when many rays will walk it.

It is taken apart into pairs, its largest branches move to where they add least area (Bittner and
others, 2013), and the pairs merge into the wide nodes of least area (Ylitie and others, 2017).
"""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.query.data import STACK_SIZE, FourFloats, Leaf
from raylume.simd import (
    INF,
    Array,
    Floats,
    Record,
    any_of,
    f32,
    fill,
    from_bits,
    greater,
    i32,
    inline,
    kernel,
    lesser,
    load,
    local,
    maximum,
    ramp,
    select,
    splat,
    store,
    to_bits,
)

NODE_WORDS, CHILDREN_AT = 56, 48
"""A wide node is eight lanes of low x, high x, low y, high y, low z, high z and children."""
LEAF_WORDS = Leaf.dtype.itemsize // 4
LEAF, BODY = 1, 3
"""A child is a node's first word, or a leaf's plus LEAF, or four times a body's row plus BODY."""

_NONE = -1
_PASSES = 3
_MOVED_SHARE = 64
"""One branch in so many is moved. Moving them all takes twenty times as long, and gains nothing."""
_SEARCH_ROOM = 256


class Fork(Record):
    """A node of a binary tree. Row 0 is the root."""

    low: FourFloats
    high: FourFloats
    costs: Annotated[Array, np.float32, 8]  # the least area of wide nodes below, given N + 1 places
    sides: Annotated[Array, np.int32, 2]  # two forks, or NONE and a child as a `Node` has it
    parent: i32
    area: f32


class Plan(NamedTuple):
    forks: Array
    queue: Array  # int32: forks' numbers
    parts: Array  # int32 (wide nodes, 8): the fork in each place, or NONE


def planned(nodes: np.ndarray, leaf_count: int) -> Plan:
    """The wide tree for a tree with one leaf or more."""
    room = 2 * leaf_count + 2
    plan = Plan(Fork.zeros(room), np.empty(room, np.int32), np.empty((leaf_count, 8), np.int32))
    # Moved branches can make a tree too deep for a ray's stack. As built, it never is.
    count = _plan(nodes, plan, _PASSES) or _plan(nodes, plan, 0)
    return plan._replace(parts=plan.parts[:count])


def words_needed(plan: Plan, leaf_count: int) -> int:
    """A multiple of 16, so that every tree and every leaf begins a cache line."""
    return (len(plan.parts) * NODE_WORDS + 15 & -16) + leaf_count * LEAF_WORDS


@kernel
def _plan(nodes: Array, plan: Plan, passes: int) -> int:
    """Returns the number of wide nodes, or 0 if the tree came out too deep."""
    forks, queue = plan.forks, plan.queue
    count = _take_apart(nodes, forks)
    for _ in range(passes):
        smallest = _area_of_rank(forks[:count], count // _MOVED_SHARE)
        for number in queue[: _list_from_root(forks, queue, smallest)]:
            if forks[number].parent > 0:
                _reinsert(forks, number)
    for place in range(_list_from_root(forks, queue, -1.0) - 1, -1, -1):
        _find_costs(forks, forks[queue[place]])
    return _merge(forks, queue, plan.parts)


@kernel
def write_tree(
    words: Array, links: Array, root: int, plan: Plan, leaves: Array, bodies: Array
) -> None:
    """`links` is `words` as int32. Give either the `leaves`, as words, or their bodies."""
    next_node, next_leaf = root + NODE_WORDS, root + (len(plan.parts) * NODE_WORDS + 15 & -16)
    for number in range(len(plan.parts)):
        for place in range(8):
            at, part = root + number * NODE_WORDS + place, plan.parts[number, place]
            fork = plan.forks[maximum(part, 0)]
            low, high = select(part >= 0, (fork.low, fork.high), (INF, -INF))
            for axis in range(3):
                words[at + 16 * axis], words[at + 16 * axis + 8] = low[axis], high[axis]
            if part < 0:
                links[at + CHILDREN_AT] = 0  # the node that finishes every ray
            elif fork.sides[0] >= 0:
                links[at + CHILDREN_AT], next_node = next_node, next_node + NODE_WORDS
            elif len(bodies):
                links[at + CHILDREN_AT] = 4 * bodies[~fork.sides[1]] + BODY
            else:
                store(links, next_leaf, load(leaves, ~fork.sides[1] * LEAF_WORDS, LEAF_WORDS))
                links[at + CHILDREN_AT], next_leaf = next_leaf + LEAF, next_leaf + LEAF_WORDS


@inline
def _area(low: Floats, high: Floats) -> float:
    side = high - low
    return side[0] * (side[1] + side[2]) + side[1] * side[2]


@inline
def _joint_area(one: Fork, other: Fork) -> float:
    return _area(lesser(one.low, other.low), greater(one.high, other.high))


@inline
def _fit(forks: Array, fork: Fork) -> None:
    left, right = forks[fork.sides[0]], forks[fork.sides[1]]
    fork.low, fork.high = lesser(left.low, right.low), greater(left.high, right.high)
    fork.area = _area(fork.low, fork.high)


@inline
def _join(forks: Array, parent: int, left: int, right: int) -> None:
    fork = forks[parent]
    fork.sides[0], fork.sides[1] = left, right
    forks[left].parent = forks[right].parent = parent
    _fit(forks, fork)


@inline
def _take_apart(nodes: Array, forks: Array) -> int:
    """Returns the number of forks. Each node becomes the fork of the same number."""
    parts, count, box = local(np.int64, 4), len(nodes), local(np.float32, 8)
    box[3] = box[7] = 0
    for number in range(len(nodes) - 1, -1, -1):
        node, left = nodes[number], 0
        for place in range(4):
            if node.planes[0, place] < INF:
                parts[left] = child = node.children[place]
                if child < 0:
                    for axis in range(3):
                        box[axis], box[4 + axis] = (
                            node.planes[axis, place],
                            node.planes[3 + axis, place],
                        )
                    leaf, parts[left], count = forks[count], count, count + 1
                    leaf.low, leaf.high = load(box, 0, 4), load(box, 4, 4)
                    leaf.sides[0], leaf.sides[1], leaf.area = (
                        _NONE,
                        child,
                        _area(leaf.low, leaf.high),
                    )
                left += 1
        while left > 2:
            one, other = _closest_pair(forks, parts[:left])
            _join(forks, count, parts[one], parts[other])
            parts[other] = parts[left - 1]
            parts[one], count, left = count, count + 1, left - 1
        if left == 2:
            _join(forks, number, parts[0], parts[1])
        else:  # Only a root can have one child, which is then a leaf.
            forks[number] = forks[parts[0]]
    forks[0].parent = _NONE
    return count


@inline
def _closest_pair(forks: Array, parts: Array) -> tuple[int, int]:
    best = INF, 0, 1
    for other in range(1, len(parts)):
        for one in range(other):
            area = _joint_area(forks[parts[one]], forks[parts[other]])
            best = select(area < best[0], (area, one, other), best)
    return best[1], best[2]


@inline
def _area_of_rank(forks: Array, rank: int) -> float:
    """An area that about so many forks exceed, to a factor of two."""
    counts = local(np.int32, 256)
    fill(counts, 0)
    for fork in forks:
        counts[to_bits(fork.area) >> 23 & 255] += 1
    power = 255
    while power and rank > 0:
        power, rank = power - 1, rank - counts[power]
    return from_bits(power + 1 << 23)


@inline
def _list_from_root(forks: Array, queue: Array, smallest: float) -> int:
    """Level by level, as far as the children of forks larger than `smallest`."""
    queue[0], done, count = 0, 0, 1
    while done < count:
        fork = forks[queue[done]]
        queue[count], queue[count + 1] = fork.sides[0], fork.sides[1]
        done, count = done + 1, count + 2 * ((fork.sides[0] >= 0) & (fork.area > smallest))
    return count


@inline
def _replace(forks: Array, above: int, old: int, new: int) -> None:
    sides = forks[above].sides
    sides[int(sides[1] == old)], forks[new].parent = new, above
    while above >= 0:
        fork = forks[above]
        low, high = fork.low, fork.high
        _fit(forks, fork)
        above = fork.parent if any_of((low != fork.low) | (high != fork.high)) else _NONE


@inline
def _reinsert(forks: Array, number: int) -> None:
    """Take out a branch with its parent, and put the two in again above the best other branch."""
    parent = forks[number].parent
    sibling = forks[parent].sides[0] + forks[parent].sides[1] - number
    _replace(forks, forks[parent].parent, parent, sibling)
    place = _best_place(forks, forks[number], sibling)
    above = forks[place].parent
    _join(forks, parent, place, number)
    _replace(forks, above, place, parent)


@inline
def _best_place(forks: Array, branch: Fork, place: int) -> int:
    """Search by branch and bound, from the cost of going back beside `place`."""
    best, above = _joint_area(branch, forks[place]), forks[place].parent
    while above >= 0:
        best += _joint_area(branch, forks[above]) - forks[above].area
        above = forks[above].parent
    stack, growths = local(np.int32, _SEARCH_ROOM), local(np.float64, _SEARCH_ROOM)
    stack[0], growths[0], top = 0, 0.0, 1
    for _ in range(_SEARCH_ROOM - 2):  # Heaps of equal boxes would otherwise all be searched.
        top -= 1
        number = stack[top]
        fork = forks[number]
        cost = growths[top] + _joint_area(branch, fork)
        best, place = select((cost < best) & (number != 0), (cost, number), (best, place))
        stack[top], stack[top + 1] = fork.sides[0], fork.sides[1]
        growths[top] = growths[top + 1] = growth = cost - fork.area
        top += 2 * ((fork.sides[0] >= 0) & (growth + branch.area < best))
        if not top:
            break
    return place


@inline
def _find_costs(forks: Array, fork: Fork) -> None:
    if fork.sides[0] < 0:
        store(fork.costs, 0, splat(0.0, 8))
        return
    left, right = forks[fork.sides[0]].costs, load(forks[fork.sides[1]].costs, 0, 8)
    shifted, shared = local(np.float32, 16), splat(INF, 8)
    store(shifted, 0, shared)
    store(shifted, 8, right)
    for places in range(1, 8):  # on the left
        shared = lesser(shared, load(shifted, 8 - places, 8) + left[places - 1])
    store(fork.costs, 0, lesser(shared, shared[7] + fork.area))


@inline
def _merge(forks: Array, queue: Array, parts: Array) -> int:
    """Level by level, so that a node's children lie side by side."""
    queue[0], number, count = 0, 0, 1
    for _ in range(STACK_SIZE - 2):
        for top in queue[number:count]:
            _choose_children(forks, top, parts[number])
            _arrange(forks, forks[top], parts[number])
            for part in parts[number]:
                queue[count] = part
                count += (part >= 0) & (forks[maximum(part, 0)].sides[0] >= 0)
            number += 1
    return count if number == count else 0


@inline
def _choose_children(forks: Array, top: int, parts: Array) -> None:
    """Share eight places among the branches under a fork. Spare places get NONE."""
    stack, shares = local(np.int64, 8), local(np.int64, 8)
    stack[0], shares[0], waiting, count = top, 8, 1, 0
    while waiting:
        waiting -= 1
        number, share = stack[waiting], shares[waiting]
        fork = forks[number]
        if fork.sides[0] < 0 or (share < 8 and fork.costs[share - 1] >= fork.costs[0]):
            parts[count], count = number, count + 1
            continue
        left, right, best = forks[fork.sides[0]].costs, forks[fork.sides[1]].costs, (INF, 1)
        for places in range(1, share):
            cost = left[places - 1] + right[share - places - 1]
            best = select(cost < best[0], (cost, places), best)
        stack[waiting], stack[waiting + 1] = fork.sides[0], fork.sides[1]
        shares[waiting], shares[waiting + 1] = best[1], share - best[1]
        waiting += 2
    for place in range(count, 8):
        parts[place] = _NONE


@inline
def _arrange(forks: Array, parent: Fork, parts: Array) -> None:
    """Swap children until place K holds one that rays of octant K meet early."""
    lateness, octant = local(np.float32, 64), ramp(8)
    x, y, z = 1 - (octant << 1 & 2), 1 - (octant & 2), 1 - (octant >> 1 & 2)
    for place in range(8):
        fork = forks[maximum(parts[place], 0)]
        away = select(parts[place] >= 0, fork.low + fork.high - parent.low - parent.high, 0.0)
        store(lateness, 8 * place, x * away[0] + y * away[1] + z * away[2])
    rows = local(np.int32, 8)
    store(rows, 0, octant * 8)
    for _ in range(2):
        for i in range(1, 8):
            for j in range(i):
                a, b = rows[i], rows[j]
                swaps = lateness[a + j] + lateness[b + i] < lateness[a + i] + lateness[b + j]
                rows[i], rows[j] = select(swaps, (b, a), (a, b))
    store(parts, 0, parts[load(rows, 0, 8) >> 3])
