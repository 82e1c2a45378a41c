"""What becomes of the rays that meet one material: they light up, bounce, or go through."""

import numpy as np

from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    component,
    dot,
    greater,
    inline,
    largest,
    lesser,
    mix,
    routine,
    row_of,
    select,
    splat,
    sqrt,
    unit,
    with_sign,
)
from raylume.solids.attributes import finish_of
from raylume.solids.checker import ANY_AXIS, checker
from raylume.solids.data import BOX, MESH, NONE, PLANE, SPHERE, Finish, Placed
from raylume.solids.placing import ROUNDING
from raylume.trace.data import COLOR, DETAILS, WIDTH, Path, Probe, Scratch, World
from raylume.trace.patches import Patch, mesh_patch, textured_patch

FAINT = 1 / 1024


_SIDES = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)], np.float32)


@inline
def meet_only_surface(
    world: World, scratch: Scratch, slot: int, square: int, inward: Path, wanted: int
) -> None:
    """For a packet whose every live ray meets this one. A plain flat one then needs no masks."""
    placed = scratch.placed[world.solids.slots[slot].body]
    is_flat = placed.kind == BOX or placed.kind == PLANE
    if is_flat and not (world.has_trees and finish_of(world.solids, slot).texture != NONE):
        normal, axis = flat_normal(placed, slot)
        # With the axis a constant, the compiler drops two thirds of the vector arithmetic.
        if axis == 0:
            _shade(
                world,
                scratch,
                slot,
                True,
                _plain_patch(world, normal, Vec3(1, 0, 0)),
                0,
                square,
                inward,
                wanted,
            )
        elif axis == 1:
            _shade(
                world,
                scratch,
                slot,
                True,
                _plain_patch(world, normal, Vec3(0, 1, 0)),
                1,
                square,
                inward,
                wanted,
            )
        elif axis == 2:
            _shade(
                world,
                scratch,
                slot,
                True,
                _plain_patch(world, normal, Vec3(0, 0, 1)),
                2,
                square,
                inward,
                wanted,
            )
        else:
            meet_surface(world, scratch, slot, inward, wanted)
    else:
        meet_surface(world, scratch, slot, inward, wanted)


@inline
def _plain_patch(world: World, normal: Vec3, axis: Vec3) -> Patch:
    """Only glass needs to know which way is out."""
    normal = normal if world.has_glass else axis
    return Patch(normal, normal, 0.0, Vec3(1, 1, 1), 1.0)


@routine
def meet_surface(world: World, scratch: Scratch, slot: int, inward: Path, wanted: int) -> None:
    """Turn the lanes that meet it into their mirror rays, and start `inward` where light enters."""
    solids, path = world.solids, scratch.paths[0]
    probe, placed = path.probe, scratch.placed[solids.slots[slot].body]
    lanes, (point, beam_width) = probe.slot == slot, _arrival(path)
    footprint, axis = select(lanes, beam_width, INF), ANY_AXIS
    if world.has_trees and placed.kind == MESH:
        patch = mesh_patch(world, placed, slot, probe.direction, probe, footprint)
    else:
        if placed.kind == SPHERE:
            normal = unit(select(lanes, point - placed.center, 0.0))
        else:
            flat, axis = flat_normal(placed, slot)
            normal = splat(flat, WIDTH)
        patch = Patch(
            normal, normal, splat(0.0, WIDTH), splat(Vec3(1, 1, 1), WIDTH), splat(1.0, WIDTH)
        )
        if world.has_trees and finish_of(solids, slot).texture != NONE:
            patch = textured_patch(
                solids, scratch.view, placed, slot, probe.direction, point, normal, footprint
            )
    _shade(world, scratch, slot, lanes, patch, axis, 0, inward, wanted)


@inline
def flat_normal(placed: Placed, slot: int) -> tuple[Vec3, int]:
    """And the world's axis that it lies along, if any."""
    if placed.kind == BOX:
        return row_of(_SIDES, slot - placed.first_slot), (slot - placed.first_slot) >> 1
    size = abs(placed.size)
    return placed.size, 0 if size.x == 1 else 1 if size.y == 1 else 2 if size.z == 1 else ANY_AXIS


@inline
def may_mirror(finish: Finish, square: int) -> bool:
    """`square` is the checker's value, or 0 if that is not known."""
    return finish.mirror + finish.mirror_swing * square > 0


@inline
def clearance(placed: Placed, axis: int, point: Vec3, distance: Floats, cosine: Floats) -> Floats:
    """Rays leave from this far against the normal: as far as rounding may have put them off it."""
    reach = distance + largest(abs(point)) if axis == ANY_AXIS else distance
    return with_sign(reach * ROUNDING + placed.slop, cosine)


@inline
def along(vector: Vec3, normal: Vec3, axis: int) -> Floats:
    """`dot`, for a normal that may be known to lie along an axis."""
    return (
        dot(vector, normal)
        if axis == ANY_AXIS
        else component(vector, axis) * component(normal, axis)
    )


@inline
def _backed(vector: Vec3, normal: Vec3, axis: int, amount: Floats) -> Vec3:
    """`vector - normal * amount`, likewise."""
    moved = vector - normal * amount
    if axis == ANY_AXIS:
        return moved
    return Vec3(
        moved.x if axis == 0 else vector.x,
        moved.y if axis == 1 else vector.y,
        moved.z if axis == 2 else vector.z,
    )


@inline
def _arrival(path: Path) -> tuple[Vec3, Floats]:
    probe = path.probe
    return (
        probe.origin + probe.direction * probe.distance,
        path.beam_width + path.spread * probe.distance,
    )


@inline
def _shade(
    world: World,
    scratch: Scratch,
    slot: int,
    lanes: Mask,
    patch: Patch,
    flat_axis: int,
    square: int,
    inward: Path,
    wanted: int,
) -> None:
    solids, path, result = world.solids, scratch.paths[0], scratch.result
    probe, material = path.probe, solids.slots[slot].material
    placed, finish = scratch.placed[solids.slots[slot].body], solids.finishes[material]
    cosine = along(probe.direction, patch.true_normal, flat_axis)
    if wanted & DETAILS:
        result.normal = select(lanes, patch.normal * with_sign(1.0, -cosine), result.normal)
        result.ids = select(lanes, _ids_of(world, slot, probe, lanes), result.ids)
        if not wanted & COLOR:
            return

    mirrors = may_mirror(finish, square)
    if not (
        mirrors or world.has_lighting or world.has_glass or (finish.checker_rate and not square)
    ):
        color = (finish.color + finish.color_swing * square) * patch.paint
        result.light += color * select(lanes, path.weight, 0.0)
        path.weight = select(lanes, 0.0, path.weight)
        return

    (point, beam_width), wave = _arrival(path), splat(float(square), WIDTH)
    path.beam_width = select(lanes, beam_width, path.beam_width)
    margin = clearance(placed, flat_axis, point, probe.distance, cosine)
    probe.origin = select(lanes, _backed(point, patch.true_normal, flat_axis, margin), probe.origin)
    if placed.kind == SPHERE:
        path.spread = select(lanes, path.spread + beam_width * (2 / placed.radius), path.spread)
    if finish.checker_rate and not square:
        wave = checker(
            finish.checker_rate,
            scratch.phases[material],
            probe.origin,
            probe.direction,
            patch.true_normal,
            flat_axis,
            cosine,
            beam_width,
        )

    mirror, weight = finish.mirror + finish.mirror_swing * wave, select(lanes, path.weight, 0.0)
    color = (finish.color + finish.color_swing * wave) * patch.paint
    kept = weight - weight * mirror * finish.mirror_takes
    if world.has_glass:
        opacity = patch.alpha * finish.opacity
        passes, mirror = (1 - mirror) * (1 - opacity * (1 - finish.glass)), mirror * opacity
        kept *= opacity * (1 - finish.glass)
        if any_of(passes * weight > FAINT):
            ratio = (
                select(cosine < 0, 1 / finish.ior, finish.ior)
                if finish.glass
                else splat(1.0, WIDTH)
            )
            onward, reflected = _refracted(
                probe.direction, patch.normal * with_sign(1.0, -cosine), ratio
            )
            mirror += passes * reflected
            inward.weight += weight * passes * (1 - reflected)
            inward.tint = select(
                lanes, path.tint * sqrt(color) if finish.glass else path.tint, inward.tint
            )
            inward.probe.origin = select(
                lanes, probe.origin + patch.true_normal * (2 * margin), inward.probe.origin
            )
            inward.probe.direction = select(lanes, onward, inward.probe.direction)
        color *= path.tint

    if world.has_lighting:
        lit = scratch.lit
        lifted = probe.origin + patch.true_normal * select(cosine < 0, patch.lift, 0.0)
        lit.point = select(lanes, lifted, lit.point)
        lit.normal = select(lanes, patch.normal * with_sign(1.0, -cosine), lit.normal)
        lit.color = select(lanes, color * kept, lit.color)
        lit.highlight = select(lanes, weight * finish.highlight, lit.highlight)
        lit.shininess = select(lanes, finish.shininess, lit.shininess)
        lit.is_unlit = select(lanes, finish.is_unlit, lit.is_unlit)
        if largest(finish.emission):
            result.light += (
                path.tint * finish.emission if world.has_glass else finish.emission
            ) * weight
    elif world.has_trees or world.has_glass or finish.has_two_colors:
        result.light += color * kept
    else:
        result.light += finish.color * kept

    path.weight = select(lanes, weight * mirror, path.weight)
    if mirrors or world.has_glass or (world.has_lighting and finish.highlight > 0):
        turn = along(probe.direction, patch.normal, flat_axis)
        probe.direction = select(
            lanes, _backed(probe.direction, patch.normal, flat_axis, turn + turn), probe.direction
        )


@inline
def _ids_of(world: World, slot: int, probe: Probe, lanes: Mask) -> Ints:
    meshes, body = world.solids.meshes, world.solids.bodies[world.solids.slots[slot].body]
    if body.kind == MESH and meshes.models[body.model].face_ids != NONE:
        return meshes.face_ids[select(lanes, probe.face, 0) + meshes.models[body.model].face_ids]
    return splat(body.id, WIDTH)


@inline
def _refracted(direction: Vec3, normal: Vec3, ratio: Floats) -> tuple[Vec3, Floats]:
    """Snell's direction, and the share that is reflected instead, by Schlick's approximation."""
    cosine = greater(-dot(direction, normal), 0.0)
    beyond = sqrt(greater(1 - ratio * ratio * (1 - cosine * cosine), 0.0))
    head_on, slant = (1 - ratio) / (1 + ratio), 1 - lesser(cosine, beyond)
    reflected = mix(head_on * head_on, 1.0, slant * (slant * slant) * (slant * slant))
    onward = unit(direction * ratio + normal * (ratio * cosine - beyond))
    return select(ratio == 1, (direction, 0.0), (onward, reflected))
