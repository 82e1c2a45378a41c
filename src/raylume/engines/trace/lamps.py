"""The lamps' light on the surfaces that a packet has met, where no shadow ray is stopped."""

from raylume.engines.trace.data import WIDTH, Scratch, Tracer
from raylume.engines.trace.intersect import meet_scene
from raylume.shading.lighting import Reflectance, own_light, reflected_light, toward_light
from raylume.simd import (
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
    splat,
)
from raylume.world.data import LightRecord, MaterialRecord
from raylume.world.placing import place_lights
from raylume.world.view import View


@inline
def list_lamps(stage: Tracer, view: View, scratch: Scratch) -> None:
    """Put the lights about the eye, with those that do anything first."""
    place_lights(stage.world, view, scratch.lights)
    count = 0
    for lamp in scratch.lights:
        if lamp.has_shadows or largest(abs(lamp.color)):
            scratch.lights[count] = lamp
            count += 1
    scratch.counts.lights = count


@inline
def take_light(
    scratch: Scratch,
    lanes: Mask,
    material: MaterialRecord,
    point: Vec3,
    normal: Vec3,
    color: Vec3,
    weight: Floats,
    ambient: Vec3,
) -> None:
    """Add some lanes' own light, and keep what `add_lamps` needs. `color` is already weighted."""
    lit, has_lamps = scratch.lit, scratch.counts.lights > 0
    waits_for_shadows = has_lamps and material.is_unlit > material.is_shadeless
    if not waits_for_shadows:
        scratch.result.light += select(lanes, own_light(material, color, ambient), 0.0)
    if not has_lamps:
        return
    lit.point = select(lanes, point, lit.point)
    lit.normal = select(lanes, normal * (1 - material.is_shadeless), lit.normal)
    lit.color = select(lanes, color, lit.color)
    lit.highlight = select(lanes, weight * material.highlight, lit.highlight)
    lit.shininess = select(lanes, material.shininess, lit.shininess)
    lit.is_unlit = select(lanes, int(waits_for_shadows), lit.is_unlit)


@inline
def lit_share(
    stage: Tracer, scratch: Scratch, lamp: LightRecord, point: Vec3, to_lamp: Vec3, distance: Floats
) -> Floats:
    """How much of a lamp's light no shadow takes. An idle lane's distance is 0."""
    strength, shadow = stage.world.air.shadow_strength, scratch.shadow
    if not (lamp.has_shadows and strength):
        return splat(1.0, WIDTH)
    shadow.origin, shadow.direction, shadow.distance, shadow.light = point, to_lamp, distance, 1.0
    meet_scene(stage, scratch, shadow, True)
    return 1 - (1 - shadow.light) * strength


@routine
def add_lamps(stage: Tracer, scratch: Scratch) -> None:
    """The path already points along the mirror direction. Unlit surfaces take only shadows."""
    lit, probe = scratch.lit, scratch.paths[0].probe
    is_hit, is_unlit = probe.slot >= 0, lit.is_unlit != 0
    seen, unshadowed = splat(Vec3(0, 0, 0), WIDTH), splat(1.0, WIDTH)
    for lamp in scratch.lights[: scratch.counts.lights]:
        to_lamp, distance = toward_light(lamp, lit.point)
        matters = is_hit & ((dot(lit.normal, to_lamp) > 0) | is_unlit)
        if not any_of(matters):
            continue
        share = lit_share(stage, scratch, lamp, lit.point, to_lamp, select(matters, distance, 0.0))
        unshadowed = lesser(unshadowed, share)
        diffuse, highlight = select(is_unlit, 0.0, lit.color), select(is_hit, lit.highlight, 0.0)
        reflectance = Reflectance(lit.normal, probe.direction, diffuse, highlight, lit.shininess)
        seen += reflected_light(lamp, to_lamp, distance, reflectance) * share
    seen += lit.color * select(is_unlit, unshadowed, 0.0)
    scratch.result.light += select(is_hit, seen, 0.0)
