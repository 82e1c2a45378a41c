"""The nearest hit among a scene's objects, or the light that gets past them."""

import numpy as np

from raylume.engines.trace.data import FEW_BODIES, WIDTH, Probe, Scratch, Tracer
from raylume.engines.trace.triangles import keep_hits, meet_mesh
from raylume.query.data import STACK_SIZE, Ray
from raylume.query.shapes import is_outside, meet_shape, sides_shown, slot_of
from raylume.query.walking import DONE, Beam, beam_of_all, beam_of_one, lane_of, next_leaf
from raylume.query.wrapping import meet_holed_shape
from raylume.simd import (
    any_of,
    greatest,
    inline,
    lane_bits,
    largest,
    local,
    lowest_bit,
    ramp,
    routine,
    select,
    splat,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, CYLINDER, HIDDEN, MESH
from raylume.world.placed import Placed

EVERY = -1
"""All bits set: every object, or every lane."""


@routine
def meet_scene(
    stage: Tracer, scratch: Scratch, probe: Probe, candidates: int, is_shadow: bool
) -> None:
    """Among few objects, only those whose bit is set in `candidates` are tried."""
    placed = scratch.placed
    if len(placed) > FEW_BODIES:
        _meet_many(stage, scratch, probe, is_shadow)
        return
    candidates &= (1 << len(placed)) - 1
    while candidates:
        _meet_body(stage, placed[lowest_bit(candidates)], probe, EVERY, is_shadow)
        candidates &= candidates - 1


@inline
def _meet_body(stage: Tracer, placed: Placed, probe: Probe, lanes: int, is_shadow: bool) -> None:
    if HIDDEN < placed.kind < MESH:
        _meet_shape(stage, placed, probe, is_shadow)
    elif placed.kind == MESH:
        meet_mesh(stage, placed, probe, lanes, is_shadow)


@inline
def _meet_shape(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    world, origin, direction, limit = stage.world, probe.origin, probe.direction, probe.distance
    material = material_of(world, placed.first_slot)
    sides = sides_shown(placed, material)
    if placed.has_holes:
        is_hit, distance, face = meet_holed_shape(world, placed, origin, direction, limit, sides)
    elif is_shadow and placed.kind == BOX and placed.is_plain and _stays_inside(placed, probe):
        return
    else:
        is_hit, distance, face = meet_shape(placed, origin, direction, limit, sides)
    if any_of(is_hit):
        keep_hits(probe, is_hit, distance, slot_of(placed, face), material, is_shadow)
        if placed.kind == CYLINDER:
            probe.face = select(is_hit, face, probe.face)


@inline
def _stays_inside(box: Placed, probe: Probe) -> bool:
    """Whether all the live rays begin and end within a box, as those to a room's lamp do."""
    is_live = probe.distance > 0
    if any_of(is_outside(box, probe.origin) & is_live):
        return False
    return not any_of(is_outside(box, probe.origin + probe.direction * probe.distance) & is_live)


@routine
def _meet_many(stage: Tracer, scratch: Scratch, probe: Probe, is_shadow: bool) -> None:
    """Walk the tree of objects with the whole packet or, if it scatters, with each ray in turn."""
    for index in stage.forest.planes:
        _meet_body(stage, scratch.placed[index], probe, EVERY, is_shadow)
    lanes, eye = lane_bits(probe.distance > 0), scratch.view.eye - stage.forest.crown.center
    if not lanes:
        return
    rays = Ray(probe.origin + eye, probe.direction)
    size = 4 * (stage.forest.crown.size + largest(abs(eye)))
    beam, is_narrow = beam_of_all(rays, probe.distance > 0, lane_of(rays, lowest_bit(lanes)), size)
    if is_narrow and _walk_objects(stage, scratch, probe, beam, lanes, 2 * WIDTH, is_shadow):
        return
    while lanes:
        beam = beam_of_one(lane_of(rays, lowest_bit(lanes)), size)
        _walk_objects(
            stage, scratch, probe, beam, lanes & -lanes, len(scratch.placed) + 1, is_shadow
        )
        lanes &= lanes - 1


@routine
def _walk_objects(
    stage: Tracer,
    scratch: Scratch,
    probe: Probe,
    beam: Beam,
    lanes: int,
    budget: int,
    is_shadow: bool,
) -> bool:
    """False if that takes more than `budget` leaves."""
    tree, stack = stage.forest.top, local(np.int64, STACK_SIZE)
    is_mine = ((splat(lanes, WIDTH) >> ramp(WIDTH)) & 1) != 0
    stack[0], top = 0, 1
    for _ in range(budget):
        limit = greatest(select(is_mine, probe.distance, 0.0))
        leaf, top = next_leaf(tree.nodes, beam, stack, top if limit else 0, limit)
        if leaf == DONE:
            return True
        _meet_body(stage, scratch.placed[tree.order[tree.leaves[leaf, 0]]], probe, lanes, is_shadow)
    return False
