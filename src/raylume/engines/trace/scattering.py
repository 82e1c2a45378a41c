"""What becomes of the rays that meet one surface: they light up, bounce, or go through."""

from raylume.engines.trace.air import take_back_fog
from raylume.engines.trace.data import COLOR, DETAILS, FAINT, Path, Scratch, Tracer, arrival, tinted
from raylume.engines.trace.lamps import take_light
from raylume.shading.lighting import facing_normal
from raylume.shading.surface import Hit, Surface, is_see_through, surface_at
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
from raylume.world.data import POINTS, SPHERE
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
    if is_see_through(material) or placed.kind >= POINTS:
        mirror = _pass_through(stage, scratch, inward, surface, hit, lanes, point + step)
        kept *= surface.alpha * (1 - material.glass)
        shown = surface.alpha if material.blends | material.is_additive else 1.0

    color = tinted(path, surface.color) * kept
    if largest(material.emission):
        result.light += tinted(path, material.emission) * select(lanes, weight * shown, 0.0)
    lifted = point - step + surface.true_normal * select(cosine < 0, surface.lift, 0.0)
    take_light(scratch, lanes, material, lifted, normal, color, weight * shown, surface.ambient)

    path.weight = select(lanes, weight * mirror, path.weight)
    path.beam_width = select(lanes, beam_width, path.beam_width)
    probe.origin = select(lanes, point - step, probe.origin)
    probe.direction = select(lanes, direction - normal * (2 * dot(direction, normal)), direction)
    if placed.kind == SPHERE:
        path.spread = select(lanes, path.spread + beam_width * (2 / placed.radius), path.spread)


@inline
def clearance(placed: Placed, point: Vec3, distance: Floats, cosine: Floats) -> Floats:
    """Rays leave from this far against the normal: as far as rounding may have put them off it."""
    reach = distance + largest(abs(point))
    return with_sign(reach * ROUNDING + lesser(reach * MOST_SLOP, placed.slop), cosine)


@routine
def _pass_through(
    stage: Tracer,
    scratch: Scratch,
    inward: Path,
    surface: Surface,
    hit: Hit,
    lanes: Mask,
    beyond: Vec3,
) -> Floats:
    """Start the rays that go on from `beyond` the surface. Returns the share that is mirrored."""
    path, material = scratch.paths[0], material_of(stage.world, hit.slot)
    stopped = 0.0 if material.is_additive else surface.alpha * (1 - material.glass)
    passes, mirror = (1 - surface.mirror) * (1 - stopped), surface.mirror * surface.alpha
    weight = select(lanes, path.weight * passes, 0.0)
    if stage.world.air.fog_rate and not path.depth and not material.glass:
        weight = take_back_fog(stage, scratch, select(lanes, passes, 0.0))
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
