"""Rays against a mesh."""

from typing import Any

import numpy as np

from raylume.engines.trace.crossings import (
    coarse_within,
    crossing_of,
    exact_distance,
    four_triangles,
    is_through,
    one_triangle,
    shear_of,
)
from raylume.engines.trace.data import SKY, WIDTH, Probe, Rays, Tracer
from raylume.engines.trace.scattered import can_fly, fly_apart
from raylume.query.data import STACK_SIZE, Leaf, Ray
from raylume.query.fitting import PADDING
from raylume.query.walking import (
    DONE,
    Beam,
    beam_of_all,
    beam_of_one,
    entering,
    lane_of,
    next_leaf,
    padding_for,
)
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    any_of,
    column_of,
    component,
    greater,
    greatest,
    inline,
    lane_bits,
    lesser,
    load,
    load_columns,
    local,
    lowest_bit,
    maximum,
    ramp,
    routine,
    select,
    splat,
    store,
    store_columns,
    total,
)
from raylume.world.attributes import is_solid_at, material_of
from raylume.world.data import NONE, MaterialRecord
from raylume.world.placed import Placed, own_point, to_own_axes

_LEAVES_A_RAY, _LEAVES_A_FLYING_RAY = 3, 1
"""A packet that has visited this many leaves for each of its rays lets them go apart."""


@routine
def meet_mesh(stage: Tracer, placed: Placed, probe: Probe, lanes: int, is_shadow: bool) -> None:
    """Only the rays whose bit is set in `lanes` need be traced."""
    rays = local(Rays, 1)[0]
    rays.darkest = _darkest_shadow(stage, placed) if is_shadow else 0.0
    lanes &= lane_bits(_ranges(rays, probe) > 0)
    if not lanes:
        return
    rays.coarse_within = coarse_within(placed, probe)
    store_columns(rays.origin, 0, own_point(placed, probe.origin))
    store_columns(rays.direction, 0, to_own_axes(placed, probe.direction))
    if not lanes & (lanes - 1):
        is_done = False
    elif rays.coarse_within:  # With a constant in each branch, most meshes pay nothing for this.
        is_done = _meet_together(stage, placed, rays, probe, lanes, is_shadow, True)
    else:
        is_done = _meet_together(stage, placed, rays, probe, lanes, is_shadow, False)
    if not is_done:
        _meet_apart(stage, placed, rays, probe, lanes, is_shadow)


@inline
def _darkest_shadow(stage: Tracer, mesh: Placed) -> float:
    """No part of it lets less light through than this."""
    if stage.world.meshes.models[mesh.model].face_materials != NONE:
        return 0.0
    return material_of(stage.world, mesh.first_slot).lets_through


@inline
def _ranges(rays: Rays, probe: Probe) -> Floats:
    """They are 0 for shadow rays that this mesh cannot make any darker."""
    return (
        select(probe.light > rays.darkest, probe.distance, 0.0)
        if rays.darkest > 0
        else probe.distance
    )


@inline
def beam_through(mesh: Placed, corners: Ray) -> Beam:
    """The beam between four rays, in a mesh's own axes."""
    own = Ray(own_point(mesh, corners.origin), to_own_axes(mesh, corners.direction))
    return beam_of_all(own, True, 0.0, 0.0)[0]


@inline
def _one(rays: Rays, lane: int) -> Ray:
    return Ray(column_of(rays.origin, lane), column_of(rays.direction, lane))


@inline
def _all(rays: Rays) -> Ray:
    lanes = ramp(WIDTH)
    return Ray(load_columns(rays.origin, 0, lanes), load_columns(rays.direction, 0, lanes))


@inline
def _meet_together(
    stage: Tracer,
    placed: Placed,
    rays: Rays,
    probe: Probe,
    lanes: int,
    is_shadow: bool,
    is_vast: bool,
) -> bool:
    """One triangle at a time, against all the rays. False if they are too far apart for that."""
    is_live, tree = _ranges(rays, probe) > 0, stage.forest.trees[placed.model]
    # Unless the mesh is vast, padding the beam for its whole size serves for every triangle's box.
    beam, is_narrow = beam_of_all(_all(rays), is_live, 0.0 if is_vast else PADDING, 0.0)
    if not is_narrow:
        return False
    stack, bounds = local(np.int64, STACK_SIZE), local(np.float32, 24)
    stack[0], limit, nodes = 0, greatest(_ranges(rays, probe)), stage.forest.nodes[tree.nodes :]
    number, top = next_leaf(nodes, beam, stack, 1, limit)
    if number == DONE:
        return True
    shear = shear_of(_all(rays), column_of(rays.direction, lowest_bit(lanes)))
    budget = _LEAVES_A_FLYING_RAY if can_fly(stage, placed.model) else _LEAVES_A_RAY
    for _ in range(total(select(is_live, budget, 0))):
        leaf = stage.forest.leaves[tree.leaves + number]
        bound_triangles(leaf, bounds, is_vast)
        places = entering(beam, bounds, limit)[1]
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            weights, depths = one_triangle(leaf, shear, place)
            is_inside = is_through(weights)
            if any_of(is_inside):
                distance, u, v, is_front = crossing_of(
                    weights, depths, shear.origin.z, shear.rate_z
                )
                if is_vast and any_of(is_inside & (abs(distance) < rays.coarse_within)):
                    distance = exact_distance(placed, leaf, place, probe.origin, probe.direction)
                crossing = distance, u, v, is_front
                take_triangle(stage, placed, leaf, place, probe, is_inside, crossing, is_shadow)
        limit = greatest(_ranges(rays, probe))
        number, top = next_leaf(nodes, beam, stack, top if limit else 0, limit)
        if number == DONE:
            return True
    return False


@inline
def take_triangle(
    stage: Tracer,
    placed: Placed,
    leaf: Leaf,
    place: int,
    probe: Probe,
    is_inside: Mask,
    crossing: Any,
    is_shadow: bool,
) -> None:
    """Keep the hits of those rays that pass through one triangle before they meet anything else."""
    distance, u, v, _ = crossing
    is_hit = is_inside & (distance > 0) & (distance < probe.distance)
    is_hit = _counts(stage, placed, leaf, place, is_hit, crossing)
    slot, found = placed.first_slot + leaf.materials[place], (leaf.faces[place], u, v)
    take_hits(stage, probe, is_hit, distance, slot, found, is_shadow)


@inline
def _counts(
    stage: Tracer, placed: Placed, leaf: Leaf, place: int, is_hit: Mask, crossing: Any
) -> Mask:
    """Drop the hits on a one-sided triangle's back, and those in its texture's holes."""
    _, u, v, is_front = crossing
    slot = placed.first_slot + leaf.materials[place]
    material = material_of(stage.world, slot)
    if not material.is_one_sided | material.has_holes:  # Then `is_front` is never worked out.
        return is_hit
    if material.is_one_sided:
        is_hit &= is_front
    if material.has_holes and any_of(is_hit):
        is_hit &= is_solid_at(stage.world, placed, slot, leaf.faces[place], u, v)
    return is_hit


@inline
def take_hits(
    stage: Tracer,
    probe: Probe,
    is_hit: Mask,
    distance: Floats,
    slot: Ints,
    found: Any,
    is_shadow: bool,
) -> None:
    """`found` is the face, and u and v on it."""
    keep_hits(probe, is_hit, distance, slot, material_of(stage.world, slot), is_shadow)
    if not is_shadow:
        probe.face, probe.u, probe.v = select(is_hit, found, (probe.face, probe.u, probe.v))


@inline
def bound_triangles(leaf: Leaf, planes: Array, is_padded: bool) -> None:
    a, b = load_columns(leaf.corners[0], 0, ramp(4)), load_columns(leaf.corners[1], 0, ramp(4))
    c = load_columns(leaf.corners[2], 0, ramp(4))
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    if is_padded:
        pad = lesser(padding_for(low, high), 1.0)  # A spare place stays at infinity.
        low, high = low - pad, high + pad
    for axis in range(3):
        store(planes, 4 * axis, component(low, axis))
        store(planes, 4 * axis + 12, component(high, axis))


@routine
def _meet_apart(
    stage: Tracer, placed: Placed, rays: Rays, probe: Probe, lanes: int, is_shadow: bool
) -> None:
    """In flight, or one at a time. What each finds waits in `rays`, to be taken as a packet."""
    store(rays.distance, 0, probe.distance)
    store(rays.slot, 0, splat(NONE, WIDTH))
    if lanes & (lanes - 1) and not rays.coarse_within and can_fly(stage, placed.model):
        lanes = stage.gate(fly_apart, (stage, placed, rays, lanes, is_shadow), lanes)
    while lanes:
        _meet_alone(stage, placed, rays, probe, lowest_bit(lanes), is_shadow)
        lanes &= lanes - 1
    slot = load(rays.slot, 0, WIDTH)
    if any_of(slot != NONE):
        found = load(rays.face, 0, WIDTH), load(rays.u, 0, WIDTH), load(rays.v, 0, WIDTH)
        distance = load(rays.distance, 0, WIDTH)
        take_hits(stage, probe, slot != NONE, distance, maximum(slot, 0), found, is_shadow)


@inline
def _meet_alone(
    stage: Tracer, placed: Placed, rays: Rays, probe: Probe, lane: int, is_shadow: bool
) -> None:
    """Four triangles at a time, for the nearest or, along a shadow ray, the most opaque."""
    tree, ray = stage.forest.trees[placed.model], _one(rays, lane)
    stack = local(np.int64, STACK_SIZE)
    beam, shear = beam_of_one(ray, 0.0, 0.0), shear_of(ray, ray.direction)
    stack[0], top, limit, light = 0, 1, rays.distance[lane], 1.0
    while light > rays.darkest:
        number, top = next_leaf(stage.forest.nodes[tree.nodes :], beam, stack, top, limit)
        if number == DONE:
            return
        leaf = stage.forest.leaves[tree.leaves + number]
        weights, depths = four_triangles(leaf, shear)
        crossing = distance, u, v, _ = crossing_of(weights, depths, shear.origin.z, shear.rate_z)
        is_coarse = abs(distance) < rays.coarse_within
        is_hit = is_through(weights) & ((distance > 0) & (distance < limit) | is_coarse)
        places = lane_bits(is_hit)
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            slot = placed.first_slot + leaf.materials[place]
            passes = material_of(stage.world, slot).lets_through
            along = distance[place]
            if is_coarse[place]:
                one = lane_of(probe, lane)
                along = exact_distance(placed, leaf, place, one.origin, one.direction)
            is_better = 0 < along < limit and (passes < light or not is_shadow)
            if is_better and _counts(stage, placed, leaf, place, is_hit, crossing)[place]:
                limit, light = (limit, passes) if is_shadow else (along, light)
                rays.distance[lane], rays.slot[lane] = limit, slot
                rays.face[lane], rays.u[lane], rays.v[lane] = leaf.faces[place], u[place], v[place]


@inline
def keep_hits(
    probe: Probe,
    is_hit: Mask,
    distance: Floats,
    slot: Ints,
    material: MaterialRecord,
    is_shadow: bool,
) -> None:
    if is_shadow:
        # Taking the least, not the product, lets a ray meet the same glass twice at no harm.
        probe.light = select(is_hit, lesser(probe.light, material.lets_through), probe.light)
        probe.distance = select(probe.light > 0, probe.distance, 0.0)
    else:
        slot = select(material.is_sky != 0, SKY, slot)
        probe.distance, probe.slot = select(is_hit, (distance, slot), (probe.distance, probe.slot))
