"""What becomes of the rays that meet a surface that has maps, physics or an environment."""

from raylume.engines.trace.data import COLOR, FAINT, Path, Scratch, Tracer, tinted
from raylume.engines.trace.lamps import lit_share
from raylume.engines.trace.leaving import refracted, start_inward, weight_through
from raylume.shading.lighting import facing_normal, reflection
from raylume.shading.response import Lamps, Response, response_at
from raylume.shading.surface import Hit, Surface, is_see_through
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
    routine,
    select,
)
from raylume.world.attributes import material_of
from raylume.world.data import NONE, LightRecord
from raylume.world.environment import SPREAD_PER_ALPHA

_FROSTING = 1.5
"""How much a beam spreads through a rough surface, for each unit of its alpha."""


@routine
def respond(
    stage: Tracer,
    scratch: Scratch,
    inward: Path,
    hit: Hit,
    surface: Surface,
    step: Vec3,
    lifted: Vec3,
    wanted: int,
) -> Surface:
    """All that a physical material does; of a plain one, only its glow. Returns the lit surface."""
    world, path, lanes = stage.world, scratch.paths[0], hit.footprint < INF
    material, placed = material_of(world, hit.slot), scratch.placed[world.slots[hit.slot].body]
    records = scratch.lights[: scratch.counts.lights if wanted & COLOR else 0]
    lamps = Lamps(records, _lit_share, (stage, scratch, lifted))
    response = response_at(world, placed, hit, surface, lamps, True)
    if not wanted & COLOR:
        return response.surface
    shown = path.weight * surface.alpha
    if material.is_physical:
        shown *= 1 - surface.mirror * material.mirror_takes
    scratch.result.light += select(lanes, tinted(path, response.light) * shown, 0.0)
    if material.is_physical:
        if scratch.counts.lights:  # The lamps are done with these lanes.
            lit = scratch.lit
            lit.normal, lit.point = select(lanes, (Vec3(0, 0, 0), lifted), (lit.normal, lit.point))
            lit.is_unlit = select(lanes, 0, lit.is_unlit)
        mirrored = (response.mirrored + surface.mirror) * surface.alpha
        if is_see_through(material):
            mirrored += _pass_through(stage, scratch, inward, hit, response, hit.point + step)
        _mirror(path, hit, response, mirrored, hit.point - step)
    return response.surface


@inline
def _lit_share(
    context: tuple[Tracer, Scratch, Vec3],
    lamp: LightRecord,
    to_lamp: Vec3,
    distance: Floats,
    lanes: Mask,
) -> Floats:
    stage, scratch, point = context
    return lit_share(stage, scratch, lamp, point, to_lamp, select(lanes, distance, 0.0), NONE)


@inline
def _mirror(path: Path, hit: Hit, response: Response, share: Vec3, origin: Vec3) -> None:
    lanes, probe, strongest = hit.footprint < INF, path.probe, largest(share)
    path.weight = select(lanes, path.weight * strongest, path.weight)
    if not any_of(lanes & (path.weight > FAINT)):
        return
    tint = tinted(path, Vec3(1, 1, 1))
    path.tint = select(lanes, tint * share * (1 / greater(strongest, 1e-9)), tint)
    path.is_tinted = True
    normal, alpha = response.surface.normal, response.roughness * response.roughness
    direction = reflection(hit.direction, normal)
    is_glossy = lanes & (largest(response.mirrored) > 0)
    path.spread += select(is_glossy, alpha * SPREAD_PER_ALPHA, 0.0)
    path.beam_width = select(lanes, hit.footprint, path.beam_width)
    probe.origin = select(lanes, origin, probe.origin)
    probe.direction = select(lanes, direction, probe.direction)


@routine
def _pass_through(
    stage: Tracer, scratch: Scratch, inward: Path, hit: Hit, response: Response, beyond: Vec3
) -> Floats:
    """Start the rays that go on. Returns the share that cannot leave a volume, and is mirrored."""
    path, material, surface = scratch.paths[0], material_of(stage.world, hit.slot), response.surface
    lanes, onward = hit.footprint < INF, hit.direction
    share = response.transmitted * (surface.alpha * (1 - surface.mirror))
    share += 1.0 if material.is_additive else 1 - surface.alpha
    bends, trapped = any_of(lanes & response.is_solid) and material.transmits != 0, surface.lift * 0
    if bends:
        is_entering = dot(onward, surface.true_normal) < 0
        ratio = select(response.is_solid, select(is_entering, 1 / material.ior, material.ior), 1.0)
        onward, reflected = refracted(onward, facing_normal(surface, onward), ratio)
        trapped = select(is_entering, 0.0, reflected)
        share *= 1 - trapped
    strongest = select(lanes, largest(share), 0.0)
    weight = weight_through(stage, scratch, strongest, bends)
    if any_of(weight > FAINT):
        tint = tinted(path, share * (1 / greater(strongest, 1e-9)))
        start_inward(path, inward, lanes, weight, tint, beyond, onward, bends)
        frosting = response.roughness * response.roughness * _FROSTING
        is_frosted = lanes & (largest(response.transmitted) > 0)
        path.spread += select(is_frosted, frosting, 0.0)
        path.beam_width = select(lanes, hit.footprint, path.beam_width)
    return trapped
