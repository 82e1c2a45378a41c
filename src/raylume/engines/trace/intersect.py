"""The nearest hit among a scene's bodies, or the light that gets past them."""

import numpy as np

from raylume.engines.trace.bodies import ALL_LANES, meet_body
from raylume.engines.trace.data import FEW_BODIES, THING, WIDTH, Probe, Scratch, Tracer
from raylume.engines.trace.nearness import body_at, box_of, in_tree_axes, slack_of, walls_of
from raylume.query.data import STACK_SIZE
from raylume.query.walking import (
    DONE,
    Beam,
    beam_of_all,
    beam_of_one,
    entering_each,
    lane_of,
    next_leaf,
    padded,
)
from raylume.simd import (
    INF,
    Array,
    any_of,
    greatest,
    inline,
    lane_bits,
    least,
    local,
    lowest_bit,
    routine,
    select,
    splat,
    to_bits,
)

_BEAM_BUDGET = WIDTH
"""A beam that takes in more bodies than this is too wide for its rays."""
_FEW_RAYS = 6
"""So many that enter a node are quicker apart."""
_LANES = (1 << WIDTH) - 1


@inline
def meet_scene(stage: Tracer, scratch: Scratch, probe: Probe, is_shadow: bool) -> None:
    things = scratch.counts.things
    if scratch.counts.walls:
        meet_listed(stage, scratch, probe, walls_of(scratch), is_shadow)
    if things > FEW_BODIES:
        _meet_tree(stage, scratch, probe, is_shadow)
    else:
        meet_listed(stage, scratch, probe, scratch.few[:things], is_shadow)


@routine
def meet_listed(
    stage: Tracer, scratch: Scratch, probe: Probe, bodies: Array, is_shadow: bool
) -> None:
    for index in bodies:
        meet_body(stage, scratch, scratch.placed[index], probe, ALL_LANES, is_shadow)


@routine
def _meet_tree(stage: Tracer, scratch: Scratch, probe: Probe, is_shadow: bool) -> None:
    """Walk the tree of bodies with one beam round the packet or, if it scatters, with every ray."""
    is_live = probe.distance > 0
    if not any_of(is_live):
        return
    rays = in_tree_axes(stage, scratch, probe.origin, probe.direction)
    width, spread = slack_of(scratch, select(is_live, probe.origin, 0.0))
    beam, is_narrow = beam_of_all(rays, is_live, width, spread)
    if not (is_narrow and _walk_with_beam(stage, scratch, probe, beam, is_shadow)):
        _walk_with_rays(stage, scratch, probe, is_shadow)


@inline
def _walk_with_beam(
    stage: Tracer, scratch: Scratch, probe: Probe, beam: Beam, is_shadow: bool
) -> bool:
    """False if it gave up."""
    stack = local(np.int64, STACK_SIZE)
    stack[0], top = 0, 1
    for _ in range(_BEAM_BUDGET):
        limit = greatest(probe.distance)
        leaf, top = next_leaf(stage.forest.top.nodes, beam, stack, top if limit else 0, limit)
        if leaf == DONE:
            return True
        _meet_leaf(stage, scratch, probe, leaf, ALL_LANES, is_shadow)
    return False


@routine
def _walk_with_rays(stage: Tracer, scratch: Scratch, probe: Probe, is_shadow: bool) -> None:
    """Each box meets the whole packet, and is opened if any ray enters it.

    An entry of the stack is a node, under the lanes that enter it, under the leading bits of when.
    """
    rays = padded(in_tree_axes(stage, scratch, probe.origin, probe.direction))
    stack = local(np.int64, STACK_SIZE)
    stack[0], top = _LANES << 32, 1
    while top and any_of(probe.distance > 0):
        top -= 1
        number, lanes = stack[top] & 0xFFFFFFFF, stack[top] >> 32 & _LANES
        if stack[top] >> 32 & ~_LANES > to_bits(greatest(probe.distance)):
            continue
        if _are_few(lanes):
            _walk_apart(stage, scratch, probe, number, lanes, is_shadow)
            continue
        node, floor = stage.forest.top.nodes[number], top
        for place in range(4):
            if node.planes[0, place] == INF:
                continue
            low, high = box_of(stage, scratch, node, place)
            enter, is_entered = entering_each(rays, low, high, probe.distance)
            if not any_of(is_entered):
                continue
            child, lanes = node.children[place], lane_bits(is_entered)
            if child < 0:
                _meet_leaf(stage, scratch, probe, ~child, lanes, is_shadow)
            else:
                time = to_bits(least(select(is_entered, enter, INF))) & ~_LANES
                top = _push_in_order(stack, floor, top, (time | lanes) << 32 | child)


@inline
def _are_few(lanes: int) -> bool:
    for _ in range(_FEW_RAYS):
        lanes &= lanes - 1
    return not lanes


@inline
def _push_in_order(stack: Array, floor: int, top: int, entry: int) -> int:
    """Stack a node so that, above `floor`, nearer ones are on top. Returns the new height."""
    at = top
    while at > floor and stack[at - 1] < entry:
        stack[at] = stack[at - 1]
        at -= 1
    stack[at] = entry
    return top + 1


@routine
def _walk_apart(
    stage: Tracer, scratch: Scratch, probe: Probe, node: int, lanes: int, is_shadow: bool
) -> None:
    """One ray at a time, from a node down."""
    stack = local(np.int64, STACK_SIZE)
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        origin, direction = lane_of(probe, lane)
        width, spread = slack_of(scratch, splat(origin, 4))
        beam = beam_of_one(in_tree_axes(stage, scratch, origin, direction), width, spread)
        stack[0], top = node, 1
        while limit := probe.distance[lane]:
            leaf, top = next_leaf(stage.forest.top.nodes, beam, stack, top, limit)
            if leaf == DONE:
                break
            _meet_leaf(stage, scratch, probe, leaf, 1 << lane, is_shadow)


@routine
def _meet_leaf(
    stage: Tracer, scratch: Scratch, probe: Probe, leaf: int, lanes: int, is_shadow: bool
) -> None:
    placed = scratch.placed[body_at(stage, leaf)]
    if placed.role == THING:
        meet_body(stage, scratch, placed, probe, lanes, is_shadow)
