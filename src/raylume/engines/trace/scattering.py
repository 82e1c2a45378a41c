"""What becomes of the rays that meet one surface: they light up, bounce, or go through."""

from raylume.engines.trace.data import COLOR, DETAILS, FAINT, Path, Scratch, Tracer, arrival, tinted
from raylume.engines.trace.lamps import take_light
from raylume.engines.trace.leaving import refracted, start_inward, weight_through
from raylume.engines.trace.physical import respond
from raylume.shading.lighting import facing_normal, reflection
from raylume.shading.response import needs_response
from raylume.shading.surface import Hit, Surface, is_see_through, surface_at
from raylume.simd import (
    INF,
    Floats,
    Mask,
    Vec3,
    any_of,
    dot,
    inline,
    largest,
    lesser,
    routine,
    select,
    sqrt,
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
    material, cosine = material_of(world, slot), dot(direction, surface.true_normal)
    step = surface.true_normal * clearance(placed, point, probe.distance, cosine)
    lifted = point - step + surface.true_normal * select(cosine < 0, surface.lift, 0.0)
    if needs_response(world, slot):
        arguments = stage, scratch, inward, hit, surface, step, lifted, wanted
        surface = stage.gate(respond, arguments, surface)
    normal = facing_normal(surface, direction)
    if wanted & DETAILS:
        result.normal = select(lanes, normal, result.normal)
        result.ids = select(lanes, surface.id, result.ids)
        result.albedo = select(lanes, surface.color, result.albedo)
    if not wanted & COLOR or material.is_physical:
        return

    weight, mirror, shown = select(lanes, path.weight, 0.0), surface.mirror, 1.0
    kept = weight - weight * mirror * material.mirror_takes
    if is_see_through(material) or placed.kind >= POINTS:
        mirror = _pass_through(stage, scratch, inward, surface, hit, lanes, point + step)
        kept *= surface.alpha * (1 - material.glass)
        shown = surface.alpha if material.blends | material.is_additive else 1.0

    color = tinted(path, surface.color) * kept
    if largest(material.emission):
        result.light += tinted(path, material.emission) * select(lanes, weight * shown, 0.0)
    take_light(scratch, lanes, material, lifted, normal, color, weight * shown, surface.ambient)

    path.weight = select(lanes, weight * mirror, path.weight)
    if not (material.mirror or material.highlight or inward.is_started):
        return
    lanes, direction = probe.slot == slot, probe.direction  # Quicker to read again than to hold.
    path.beam_width = select(lanes, beam_width, path.beam_width)
    probe.origin = select(lanes, point - step, probe.origin)
    probe.direction = select(lanes, reflection(direction, normal), direction)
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
    bends = material.glass > 0
    weight = weight_through(stage, scratch, select(lanes, passes, 0.0), bends)
    if not any_of(weight > FAINT):
        return mirror
    onward, tint = hit.direction, tinted(path, Vec3(1, 1, 1))
    if bends:
        is_entering = dot(onward, surface.true_normal) < 0
        ratio = select(is_entering, 1 / material.ior, material.ior)
        onward, reflected = refracted(onward, facing_normal(surface, onward), ratio)
        mirror += passes * reflected
        weight *= 1 - reflected
        tint *= sqrt(surface.color)  # Half of it on the way in, and half on the way out.
    start_inward(path, inward, lanes, weight, tint, beyond, onward, bends)
    return mirror
