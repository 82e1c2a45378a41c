"""What becomes of the rays that meet one material: they light up, bounce, or go through."""

from typing import NamedTuple

from raylume.engines.trace.data import COLOR, DETAILS, WIDTH, Lit, Path, Probe, Scratch, Tracer
from raylume.engines.trace.patches import Patch
from raylume.shading.checker import ANY_AXIS, checker
from raylume.simd import (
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
    select,
    splat,
    sqrt,
    unit,
    with_sign,
)
from raylume.world.data import MESH, NONE, SPHERE, MaterialRecord, Placed
from raylume.world.placing import ROUNDING

FAINT = 1 / 1024


class Meeting(NamedTuple):
    """Some lanes of a packet, at one surface."""

    slot: int
    lanes: Mask
    patch: Patch
    axis: int  # that the normal lies along, or ANY_AXIS
    square: int  # the checker's value, or 0 if that is not known


@inline
def shade(stage: Tracer, scratch: Scratch, meeting: Meeting, inward: Path, wanted: int) -> None:
    """Turn the lanes into their mirror rays, and start `inward` where light enters."""
    (slot, lanes, patch, axis, square), world = meeting, stage.world
    path, result, number = scratch.paths[0], scratch.result, world.slots[slot].material
    probe, material = path.probe, world.materials[number]
    cosine = _along(probe.direction, patch.true_normal, axis)
    facing = patch.normal * with_sign(1.0, -cosine)
    if wanted & DETAILS:
        result.normal = select(lanes, facing, result.normal)
        result.ids = select(lanes, _ids_of(stage, slot, probe, lanes), result.ids)
        if not wanted & COLOR:
            return

    mirrors, needs_pattern = may_mirror(material, square), material.checker_rate > 0 and not square
    if not (mirrors or needs_pattern or stage.has_lighting or stage.has_glass):
        color = (material.color + material.color_swing * square) * patch.paint
        result.light += color * select(lanes, path.weight, 0.0)
        path.weight = select(lanes, 0.0, path.weight)
        return

    margin, width = _move_up(path, scratch.placed[world.slots[slot].body], meeting, cosine)
    wave = splat(float(square), WIDTH)
    if needs_pattern:
        rate, phase, normal = material.checker_rate, scratch.phases[number], patch.true_normal
        wave = checker(rate, phase, probe.origin, probe.direction, normal, axis, cosine, width)
    mirror, weight = material.mirror + material.mirror_swing * wave, select(lanes, path.weight, 0.0)
    color = (material.color + material.color_swing * wave) * patch.paint
    kept = weight - weight * mirror * material.mirror_takes
    if stage.has_glass:
        opacity = patch.alpha * material.opacity
        passes, mirror = (1 - mirror) * (1 - opacity * (1 - material.glass)), mirror * opacity
        kept *= opacity * (1 - material.glass)
        if any_of(passes * weight > FAINT):
            ratio = select(cosine < 0, 1 / material.ior, material.ior)
            ratio = ratio if material.glass else splat(1.0, WIDTH)
            onward, reflected = _refracted(probe.direction, facing, ratio)
            mirror += passes * reflected
            inward.weight += weight * passes * (1 - reflected)
            tint = path.tint * sqrt(color) if material.glass else path.tint
            _go_in(inward, lanes, probe.origin + patch.true_normal * (2 * margin), onward, tint)
        color *= path.tint

    if stage.has_lighting:
        lifted = probe.origin + patch.true_normal * select(cosine < 0, patch.lift, 0.0)
        _keep_for_lamps(scratch.lit, lanes, material, lifted, facing, color * kept, weight)
        if largest(material.emission):
            glow = path.tint * material.emission if stage.has_glass else material.emission
            result.light += glow * weight
    elif stage.has_meshes_or_textures or stage.has_glass or material.has_two_colors:
        result.light += color * kept
    else:
        result.light += material.color * kept

    path.weight = select(lanes, weight * mirror, path.weight)
    if mirrors or stage.has_glass or (stage.has_lighting and material.highlight > 0):
        turn = _along(probe.direction, patch.normal, axis)
        mirrored = _backed(probe.direction, patch.normal, axis, turn + turn)
        probe.direction = select(lanes, mirrored, probe.direction)


@inline
def _move_up(path: Path, placed: Placed, meeting: Meeting, cosine: Floats) -> tuple[Floats, Floats]:
    """Bring the rays to just short of the surface. Returns by how much, and their beams' width."""
    (_, lanes, patch, axis, _), probe = meeting, path.probe
    point, width = arrival(path)
    margin = clearance(placed, axis, point, probe.distance, cosine)
    path.beam_width = select(lanes, width, path.beam_width)
    probe.origin = select(lanes, _backed(point, patch.true_normal, axis, margin), probe.origin)
    if placed.kind == SPHERE:
        path.spread = select(lanes, path.spread + width * (2 / placed.radius), path.spread)
    return margin, width


@inline
def _go_in(inward: Path, lanes: Mask, origin: Vec3, direction: Vec3, tint: Vec3) -> None:
    inward.tint = select(lanes, tint, inward.tint)
    inward.probe.origin = select(lanes, origin, inward.probe.origin)
    inward.probe.direction = select(lanes, direction, inward.probe.direction)


@inline
def _keep_for_lamps(
    lit: Lit,
    lanes: Mask,
    material: MaterialRecord,
    point: Vec3,
    normal: Vec3,
    color: Vec3,
    weight: Floats,
) -> None:
    lit.point = select(lanes, point, lit.point)
    lit.normal = select(lanes, normal, lit.normal)
    lit.color = select(lanes, color, lit.color)
    lit.highlight = select(lanes, weight * material.highlight, lit.highlight)
    lit.shininess = select(lanes, material.shininess, lit.shininess)
    lit.is_unlit = select(lanes, material.is_unlit, lit.is_unlit)


@inline
def arrival(path: Path) -> tuple[Vec3, Floats]:
    """Where the rays meet what they met, and how wide their beams are there."""
    probe = path.probe
    point = probe.origin + probe.direction * probe.distance
    return point, path.beam_width + path.spread * probe.distance


@inline
def may_mirror(material: MaterialRecord, square: int) -> bool:
    """`square` is the checker's value, or 0 if that is not known."""
    return material.mirror + material.mirror_swing * square > 0


@inline
def clearance(placed: Placed, axis: int, point: Vec3, distance: Floats, cosine: Floats) -> Floats:
    """Rays leave from this far against the normal: as far as rounding may have put them off it."""
    reach = distance + largest(abs(point)) if axis == ANY_AXIS else distance
    return with_sign(reach * ROUNDING + placed.slop, cosine)


@inline
def _along(vector: Vec3, normal: Vec3, axis: int) -> Floats:
    """`dot`, for a normal that may be known to lie along an axis."""
    if axis == ANY_AXIS:
        return dot(vector, normal)
    return component(vector, axis) * component(normal, axis)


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
def _ids_of(stage: Tracer, slot: int, probe: Probe, lanes: Mask) -> Ints:
    meshes, body = stage.world.meshes, stage.world.bodies[stage.world.slots[slot].body]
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
