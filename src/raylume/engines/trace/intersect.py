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
    entering_each,
    lane_of,
    next_leaf,
    padded,
    push_in_order,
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
    to_bits,
)

_BEAM_BUDGET = WIDTH
"""A beam that takes in more bodies than this is too wide for its rays."""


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
    lanes = lane_bits(probe.distance > 0)
    if not lanes:
        return
    rays = in_tree_axes(stage, scratch, probe.origin, probe.direction)
    is_live, leader = probe.distance > 0, lane_of(rays, lowest_bit(lanes))
    width, spread = slack_of(scratch, select(is_live, probe.origin, 0.0))
    beam, is_narrow = beam_of_all(rays, is_live, leader, width, spread)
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
    """Each box meets the whole packet, and is opened if any ray enters it."""
    rays = padded(in_tree_axes(stage, scratch, probe.origin, probe.direction))
    stack = local(np.int64, STACK_SIZE)
    stack[0], top = 0, 1
    while top and any_of(probe.distance > 0):
        top -= 1
        if stack[top] >> 32 > to_bits(greatest(probe.distance)):
            continue
        node, floor = stage.forest.top.nodes[stack[top] & 0xFFFFFFFF], top
        for place in range(4):
            if node.planes[0, place] == INF:
                continue
            low, high = box_of(stage, scratch, node, place)
            enter, is_entered = entering_each(rays, low, high, probe.distance)
            if not any_of(is_entered):
                continue
            child = node.children[place]
            if child < 0:
                _meet_leaf(stage, scratch, probe, ~child, lane_bits(is_entered), is_shadow)
            else:
                top = push_in_order(stack, floor, top, least(select(is_entered, enter, INF)), child)


@routine
def _meet_leaf(
    stage: Tracer, scratch: Scratch, probe: Probe, leaf: int, lanes: int, is_shadow: bool
) -> None:
    placed = scratch.placed[body_at(stage, leaf)]
    if placed.role == THING:
        meet_body(stage, scratch, placed, probe, lanes, is_shadow)
