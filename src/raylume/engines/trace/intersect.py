"""The nearest hit among a scene's objects, or the light that gets past them."""

import numpy as np

from raylume.engines.trace.data import FEW_BODIES, WIDTH, Probe, Scratch, Tracer
from raylume.engines.trace.triangles import keep_hits, meet_mesh
from raylume.query.data import STACK_SIZE, Ray
from raylume.query.walking import DONE, Beam, beam_of_all, beam_of_one, lane_of, next_leaf
from raylume.simd import (
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    at_least,
    at_most,
    dot,
    greatest,
    inline,
    lane_bits,
    largest,
    lesser,
    local,
    lowest_bit,
    ramp,
    routine,
    row_of,
    select,
    smallest,
    splat,
    sqrt,
    to_bits,
    width_of,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, MESH, PLANE, SPHERE, Placed

EVERY = -1
"""All bits set: every object, or every lane."""


@routine
def meet_scene(
    stage: Tracer, scratch: Scratch, probe: Probe, candidates: int, is_shadow: bool
) -> None:
    """Among few objects, only those whose bit is set in `candidates` are tried."""
    placed = scratch.placed
    if stage.has_meshes_or_textures and len(placed) > FEW_BODIES:
        _meet_many(stage, scratch, probe, is_shadow)
        return
    candidates &= (1 << len(placed)) - 1
    while candidates:
        _meet_body(stage, placed[lowest_bit(candidates)], probe, EVERY, is_shadow)
        candidates &= candidates - 1


@inline
def _meet_body(stage: Tracer, placed: Placed, probe: Probe, lanes: int, is_shadow: bool) -> None:
    if placed.kind == SPHERE:
        _meet_sphere(stage, placed, probe, is_shadow)
    elif placed.kind == BOX:
        _meet_box(stage, placed, probe, is_shadow)
    elif placed.kind == PLANE:
        _meet_plane(stage, placed, probe, is_shadow)
    elif stage.has_meshes_or_textures and placed.kind == MESH:
        meet_mesh(stage, placed, probe, lanes, is_shadow)


@inline
def _keep_nearer(
    stage: Tracer, placed: Placed, probe: Probe, distance: Floats, side: Ints, is_shadow: bool
) -> None:
    is_hit = (distance > 0) & (distance < probe.distance)
    material = material_of(stage.world, placed.first_slot)
    keep_hits(probe, is_hit, distance, side + placed.first_slot, material, is_shadow)


@inline
def _meet_sphere(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    to_center = placed.center - probe.origin
    closest = dot(to_center, probe.direction)
    # Form the offset as a vector: subtracting two large squares loses distant spheres in float32.
    offset = to_center - probe.direction * closest
    half_chord_squared = placed.radius * placed.radius - dot(offset, offset)
    shows_inside = is_hollow(stage, placed)
    ahead = probe.distance if shows_inside else at_most(closest, probe.distance)
    if not any_of((half_chord_squared > 0) & (ahead > 0)):
        return
    beyond = at_least(closest - probe.distance, 0.0)  # It may lie behind what was met before.
    if any_of(half_chord_squared > beyond * beyond):
        half_chord = sqrt(half_chord_squared)  # NaN for a miss, which no comparison passes
        distance = closest - half_chord
        if shows_inside:
            distance = select(distance > 0, distance, closest + half_chord)
        _keep_nearer(stage, placed, probe, distance, 0, is_shadow)


@inline
def is_hollow(stage: Tracer, placed: Placed) -> bool:
    """Whether a sphere can be seen from inside."""
    material = material_of(stage.world, placed.first_slot)
    return stage.has_glass and (material.glass > 0 or material.opacity < 1 or material.blends > 0)


@inline
def plane_distance(placed: Placed, origin: Vec3, direction: Vec3, is_one_sided: int) -> Floats:
    toward = dot(direction, placed.size)
    distance = dot(placed.center - origin, placed.size) / toward
    return select(toward < 0, distance, -1.0) if is_one_sided else distance


@inline
def _meet_plane(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    is_one_sided = material_of(stage.world, placed.first_slot).is_one_sided
    distance = plane_distance(placed, probe.origin, probe.direction, is_one_sided)
    _keep_nearer(stage, placed, probe, distance, 0, is_shadow)


@inline
def _meet_box(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    """A box is three slabs. A ray enters it at its last way in, and leaves at its first way out."""
    offset, direction = probe.origin - placed.center, probe.direction
    is_one_sided = material_of(stage.world, placed.first_slot).is_one_sided
    if is_one_sided or any_of(_is_outside(placed, offset, probe)):
        rate = 1 / (direction + 1e-20)  # Finite even along an axis.
        middle, half = offset * -rate, placed.size * abs(rate)
        enter, leave = largest(middle - half), smallest(middle + half)
        if not any_of((enter <= leave) & (enter < probe.distance)):
            return
        is_outside = (enter > 0) | (is_one_sided != 0)
        times, distance, outward = select(
            is_outside, (middle - half, enter, -rate), (middle + half, leave, rate)
        )
        on_x, on_y = times.x == distance, times.y == distance
        toward = select(on_x, outward.x, select(on_y, outward.y, outward.z))
        side = select(on_x, 1, select(on_y, 3, 5)) + (to_bits(toward) >> 31)
        distance = select(enter <= leave, distance, -1.0)
    elif is_shadow and not any_of(_is_outside(placed, offset + direction * probe.distance, probe)):
        return
    else:
        distance, side = way_out(placed, offset, direction)
    _keep_nearer(stage, placed, probe, distance, side, is_shadow)


@inline
def _is_outside(box: Placed, offset: Vec3, probe: Probe) -> Mask:
    """Idle lanes never are."""
    return lesser(largest(abs(offset) - box.size), probe.distance) > 0


@inline
def way_out(box: Placed, offset: Vec3, direction: Vec3) -> tuple[Floats, Ints]:
    """The distance and the side, from inside. Comparing products leaves one division."""
    gaps = with_sign(box.size, direction) - offset
    first = gaps.x, direction.x, splat(1, width_of(gaps))
    first = select(
        abs(gaps.y * first[1]) < abs(first[0] * direction.y), (gaps.y, direction.y, 3), first
    )
    gap, toward, side = select(
        abs(gaps.z * first[1]) < abs(first[0] * direction.z), (gaps.z, direction.z, 5), first
    )
    return gap / toward, side + (to_bits(toward) >> 31)


@routine
def _meet_many(stage: Tracer, scratch: Scratch, probe: Probe, is_shadow: bool) -> None:
    """Walk the tree of objects with the whole packet or, if it scatters, with each ray in turn."""
    for index in stage.planes:
        _meet_body(stage, scratch.placed[index], probe, EVERY, is_shadow)
    lanes, eye = lane_bits(probe.distance > 0), scratch.view.eye - row_of(stage.top_center, 0)
    if not lanes:
        return
    rays = Ray(probe.origin + eye, probe.direction)
    size = 4 * (stage.top_center[1, 0] + largest(abs(eye)))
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
    tree, stack = stage.top, local(np.int64, STACK_SIZE)
    is_mine = ((splat(lanes, WIDTH) >> ramp(WIDTH)) & 1) != 0
    stack[0], top = 0, 1
    for _ in range(budget):
        limit = greatest(select(is_mine, probe.distance, 0.0))
        leaf, top = next_leaf(tree.nodes, beam, stack, top if limit else 0, limit)
        if leaf == DONE:
            return True
        _meet_body(stage, scratch.placed[tree.order[tree.leaves[leaf, 0]]], probe, lanes, is_shadow)
    return False
