"""The lamps' light on the surfaces that a packet has met, where no shadow ray is stopped."""

from raylume.engines.trace.data import FAINT, SURVEYED_LAMPS, TOO_MANY, WIDTH, Lit, Scratch, Tracer
from raylume.engines.trace.intersect import meet_listed, meet_scene
from raylume.shading.lighting import Reflectance, glint, own_light, reflected_light, toward_light
from raylume.simd import Floats, Mask, Vec3, any_of, dot, inline, largest, lesser, select, splat
from raylume.world.data import NONE, LightRecord, MaterialRecord
from raylume.world.placing import place_lights
from raylume.world.view import View

_FAINTEST_GLINT = FAINT / 8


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
    normal = normal * (1 - material.is_shadeless)
    if lit.is_shared:
        _keep(lit, lanes, material, point, normal, color, weight, waits_for_shadows)
    else:
        _keep(lit, True, material, point, normal, color, weight, waits_for_shadows)


@inline
def _keep(
    lit: Lit,
    lanes: Mask,
    material: MaterialRecord,
    point: Vec3,
    normal: Vec3,
    color: Vec3,
    weight: Floats,
    is_unlit: bool,
) -> None:
    """`lanes` may be True."""
    lit.point = select(lanes, point, lit.point)
    lit.normal = select(lanes, normal, lit.normal)
    lit.color = select(lanes, color, lit.color)
    lit.highlight = select(lanes, weight * material.highlight, lit.highlight)
    lit.shininess = select(lanes, material.shininess, lit.shininess)
    lit.is_unlit = select(lanes, int(is_unlit), lit.is_unlit)


@inline
def lit_share(
    stage: Tracer,
    scratch: Scratch,
    lamp: LightRecord,
    point: Vec3,
    to_lamp: Vec3,
    distance: Floats,
    surveyed: int,
) -> Floats:
    """How much of a lamp's light no shadow takes. An idle lane's distance is 0.

    `surveyed` is the number of the survey's list of what may be in the way, or NONE.
    """
    strength, shadow = stage.world.air.shadow_strength, scratch.shadow
    count = TOO_MANY if surveyed == NONE else scratch.survey.shadows[surveyed].count
    if not (lamp.has_shadows and strength and count):
        return splat(1.0, WIDTH)
    shadow.origin, shadow.direction, shadow.distance, shadow.light = point, to_lamp, distance, 1.0
    if count == TOO_MANY:
        meet_scene(stage, scratch, shadow, True)
    else:
        meet_listed(stage, scratch, shadow, scratch.survey.shadows[surveyed].nearby[:count], True)
    return 1 - (1 - shadow.light) * strength


@inline
def _shows_lamp(lit: Lit, mirrored: Vec3, to_lamp: Vec3) -> Mask:
    """Clear glass and perfect mirrors need no shadow ray, except near a highlight."""
    shows = largest(lit.color) > 0
    if any_of(~shows & (lit.highlight > 0)):
        shows |= lit.highlight * glint(mirrored, to_lamp, lit.shininess) > _FAINTEST_GLINT
    return shows


@inline
def add_lamps(stage: Tracer, scratch: Scratch, is_surveyed: bool) -> None:
    """The path already points along the mirror direction. Unlit surfaces take only shadows."""
    lit, probe, result = scratch.lit, scratch.paths[0].probe, scratch.result
    unshadowed = splat(1.0, WIDTH)
    for number in range(scratch.counts.lights):
        lamp = scratch.lights[number]
        to_lamp, distance = toward_light(lamp, lit.point)
        matters = (probe.slot >= 0) & ((dot(lit.normal, to_lamp) > 0) | (lit.is_unlit != 0))
        if not any_of(matters):
            continue
        surveyed = number if is_surveyed and number < SURVEYED_LAMPS else NONE
        reach = select(matters & _shows_lamp(lit, probe.direction, to_lamp), distance, 0.0)
        share = lit_share(stage, scratch, lamp, lit.point, to_lamp, reach, surveyed)
        unshadowed = lesser(unshadowed, share)
        is_hit, diffuse = probe.slot >= 0, select(lit.is_unlit != 0, 0.0, lit.color)
        highlight = select(is_hit, lit.highlight, 0.0)
        reflectance = Reflectance(lit.normal, probe.direction, diffuse, highlight, lit.shininess)
        reflected = reflected_light(lamp, to_lamp, distance, reflectance)
        result.light += select(is_hit, reflected, 0.0) * share
    is_unlit = (probe.slot >= 0) & (lit.is_unlit != 0)
    if any_of(is_unlit):
        result.light += select(is_unlit, lit.color * unshadowed, 0.0)
