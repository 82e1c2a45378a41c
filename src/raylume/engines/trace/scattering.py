"""What becomes of the rays that meet one surface: they light up, bounce, or go through."""

from raylume.engines.trace.data import COLOR, DETAILS, FAINT, Lit, Path, Scratch, Tracer
from raylume.shading.lighting import facing_normal, own_light
from raylume.shading.surface import Hit, Surface, surface_at
from raylume.simd import (
    INF,
    Floats,
    Mask,
    Vec3,
    any_of,
    dot,
    greater,
    inline,
    largest,
    lesser,
    mix,
    routine,
    select,
    sqrt,
    unit,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import SPHERE, MaterialRecord
from raylume.world.placed import MOST_SLOP, ROUNDING, Placed


@routine
def meet_surface(stage: Tracer, scratch: Scratch, slot: int, inward: Path, wanted: int) -> None:
    """Turn the lanes that met a slot into their mirror rays; start `inward` where light enters."""
    world, path, result = stage.world, scratch.paths[0], scratch.result
    probe, placed = path.probe, scratch.placed[world.slots[slot].body]
    lanes, direction = probe.slot == slot, probe.direction
    point, beam_width = arrival(path)
    face, footprint = select(lanes, (probe.face, beam_width), (0, INF))
    hit = Hit(slot, face, probe.u, probe.v, point, direction, footprint)
    surface = surface_at(world, scratch.view.eye, placed, hit)
    normal = facing_normal(surface, direction)
    if wanted & DETAILS:
        result.normal = select(lanes, normal, result.normal)
        result.ids = select(lanes, surface.id, result.ids)
    if not wanted & COLOR:
        return

    material, cosine = material_of(world, slot), dot(direction, surface.true_normal)
    step = surface.true_normal * clearance(placed, point, probe.distance, cosine)
    weight, mirror, shown = select(lanes, path.weight, 0.0), surface.mirror, 1.0
    kept = weight - weight * mirror * material.mirror_takes
    if is_see_through(material):
        mirror = _pass_through(path, inward, material, surface, hit, lanes, point + step)
        kept *= surface.alpha * (1 - material.glass)
        shown = surface.alpha if material.blends else 1.0

    color = tinted(path, surface.color) * kept
    if largest(material.emission):
        result.light += tinted(path, material.emission) * select(lanes, weight * shown, 0.0)
    if len(scratch.lights):
        lifted = point - step + surface.true_normal * select(cosine < 0, surface.lift, 0.0)
        keep_for_lamps(scratch.lit, lanes, material, lifted, normal, color, weight * shown)
    if not (len(scratch.lights) and material.is_unlit):
        result.light += select(lanes, own_light(material, color, surface.ambient), 0.0)

    path.weight = select(lanes, weight * mirror, path.weight)
    path.beam_width = select(lanes, beam_width, path.beam_width)
    probe.origin = select(lanes, point - step, probe.origin)
    probe.direction = select(lanes, direction - normal * (2 * dot(direction, normal)), direction)
    if placed.kind == SPHERE:
        path.spread = select(lanes, path.spread + beam_width * (2 / placed.radius), path.spread)


@inline
def arrival(path: Path) -> tuple[Vec3, Floats]:
    """Where the rays meet what they met, and how wide their beams are there."""
    probe = path.probe
    point = probe.origin + probe.direction * probe.distance
    return point, path.beam_width + path.spread * probe.distance


@inline
def clearance(placed: Placed, point: Vec3, distance: Floats, cosine: Floats) -> Floats:
    """Rays leave from this far against the normal: as far as rounding may have put them off it."""
    reach = distance + largest(abs(point))
    return with_sign(reach * ROUNDING + lesser(reach * MOST_SLOP, placed.slop), cosine)


@inline
def is_see_through(material: MaterialRecord) -> bool:
    return material.glass > 0 or material.opacity < 1 or material.blends != 0


@inline
def tinted(path: Path, light: Vec3) -> Vec3:
    """What is left of some light after the glass that the path has come through."""
    return light * path.tint if path.is_tinted else light


@inline
def keep_for_lamps(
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


@routine
def _pass_through(
    path: Path,
    inward: Path,
    material: MaterialRecord,
    surface: Surface,
    hit: Hit,
    lanes: Mask,
    beyond: Vec3,
) -> Floats:
    """Start the rays that go on from `beyond` the surface. Returns the share that is mirrored."""
    passes = (1 - surface.mirror) * (1 - surface.alpha * (1 - material.glass))
    mirror, weight = surface.mirror * surface.alpha, select(lanes, path.weight * passes, 0.0)
    if not any_of(weight > FAINT):
        return mirror
    if not inward.is_started:
        inward.is_started, inward.weight, inward.depth = True, 0.0, path.depth
    onward, tint = hit.direction, tinted(path, Vec3(1, 1, 1))
    if material.glass:
        is_entering = dot(onward, surface.true_normal) < 0
        ratio = select(is_entering, 1 / material.ior, material.ior)
        onward, reflected = _refracted(onward, facing_normal(surface, onward), ratio)
        mirror += passes * reflected
        weight = select(lanes, weight * (1 - reflected), 0.0)
        tint *= sqrt(surface.color)  # Half of it on the way in, and half on the way out.
        inward.depth = path.depth + 1
    inward.weight += weight
    inward.tint = select(lanes, tint, inward.tint)
    inward.probe.origin = select(lanes, beyond, inward.probe.origin)
    inward.probe.direction = select(lanes, onward, inward.probe.direction)
    return mirror


@inline
def _refracted(direction: Vec3, normal: Vec3, ratio: Floats) -> tuple[Vec3, Floats]:
    """Snell's direction, and the share that is reflected instead, by Schlick's approximation."""
    cosine = greater(-dot(direction, normal), 0.0)
    beyond = sqrt(greater(1 - ratio * ratio * (1 - cosine * cosine), 0.0))
    head_on, slant = (1 - ratio) / (1 + ratio), 1 - lesser(cosine, beyond)
    reflected = mix(head_on * head_on, 1.0, slant * (slant * slant) * (slant * slant))
    onward = unit(direction * ratio + normal * (ratio * cosine - beyond))
    return select(ratio == 1, (direction, 0.0), (onward, reflected))
