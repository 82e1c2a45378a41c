"""The potentially visible set: the leaves that can be seen from anywhere in the eye's own."""

import numpy as np

from raylume.engines.raster.data import Scratch
from raylume.scenes.quake.lumps import TREE_DEPTH
from raylume.simd import Vec3, dot, fill, inline, local, minimum, routine
from raylume.world.bsp import Bsp, leaf_at
from raylume.world.view import View

STACK_SIZE = 2 * TREE_DEPTH + 4
_OUTSIDE = 0


@routine
def mark_visible(bsp: Bsp, view: View, scratch: Scratch) -> None:
    """Mark those leaves and the nodes above them. From outside the world, that is all of them."""
    state, bits = scratch.state, bsp.visibility
    leaf = _OUTSIDE if view.is_orthographic else leaf_at(bsp, view.eye)
    if state.leaf == leaf + 1:
        return
    state.leaf = leaf + 1
    fill(scratch.node_seen, 0)
    fill(scratch.leaf_seen, 0)
    at, number = bsp.leaves[leaf].visibility, 1
    if at < 0:
        for other in range(1, len(bsp.leaves)):
            _mark(bsp, scratch, other)
        return
    _mark(bsp, scratch, leaf)
    while number <= bsp.settings.visible_leaves and at < len(bits):
        for bit in range(minimum(8, bsp.settings.visible_leaves + 1 - number)):
            if bits[at] >> bit & 1:
                _mark(bsp, scratch, number + bit)
        if bits[at] == 0 and at + 1 < len(bits):
            number, at = number + 8 * bits[at + 1], at + 2
        else:
            number, at = number + 8, at + 1


@inline
def _mark(bsp: Bsp, scratch: Scratch, number: int) -> None:
    leaf = bsp.leaves[number]
    scratch.leaf_seen[number], above = 1, leaf.parent
    while above >= 0 and not scratch.node_seen[above]:
        scratch.node_seen[above], above = 1, bsp.nodes[above].parent


@inline
def is_seen(scratch: Scratch, child: int) -> int:
    return scratch.node_seen[child] if child >= 0 else scratch.leaf_seen[~child]


@routine
def may_show(bsp: Bsp, scratch: Scratch, low: Vec3, high: Vec3) -> bool:
    """Whether a box touches a leaf that was still uncovered when the band's walk came to it."""
    if scratch.state.leaf == _OUTSIDE + 1:
        return True
    stack, top = local(np.int32, STACK_SIZE), 1
    middle, half, stack[0] = (low + high) * 0.5, (high - low) * 0.5 + 1, bsp.settings.root
    while top:
        top -= 1
        child = stack[top]
        stamp = scratch.node_stamps[child] if child >= 0 else scratch.leaf_stamps[~child]
        if stamp != scratch.state.stamp:
            continue
        if child < 0:
            return True
        node = bsp.nodes[child]
        height, reach = dot(middle, node.normal) - node.distance, dot(half, abs(node.normal))
        stack[top] = node.children[0]
        top += height > -reach
        stack[top] = node.children[1]
        top += height < reach
    return False
