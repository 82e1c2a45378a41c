"""The lamps' light on the surfaces that a packet has met, where no shadow ray is stopped."""

from raylume.engines.trace.data import WIDTH, Scratch, Tracer
from raylume.engines.trace.intersect import meet_scene
from raylume.shading.lighting import Reflectance, reflected_light, toward_light
from raylume.simd import Vec3, any_of, dot, lesser, routine, select, splat


@routine
def add_lamps(stage: Tracer, scratch: Scratch) -> None:
    """The path already points along the mirror direction. Unlit surfaces take only shadows."""
    air, lit, shadow, probe = stage.world.air, scratch.lit, scratch.shadow, scratch.paths[0].probe
    is_hit, is_unlit = probe.slot >= 0, lit.is_unlit != 0
    seen, unshadowed = splat(Vec3(0, 0, 0), WIDTH), splat(1.0, WIDTH)
    for lamp in scratch.lights:
        to_lamp, distance = toward_light(lamp, lit.point)
        matters = is_hit & ((dot(lit.normal, to_lamp) > 0) | is_unlit)
        if not any_of(matters):
            continue
        share = splat(1.0, WIDTH)
        if lamp.has_shadows and air.shadow_strength:
            shadow.origin, shadow.direction = lit.point, to_lamp
            shadow.distance, shadow.light = select(matters, distance, 0.0), 1.0
            meet_scene(stage, scratch, shadow, True)
            share = 1 - (1 - shadow.light) * air.shadow_strength
            unshadowed = lesser(unshadowed, share)
        diffuse, highlight = select(is_unlit, 0.0, lit.color), select(is_hit, lit.highlight, 0.0)
        reflectance = Reflectance(lit.normal, probe.direction, diffuse, highlight, lit.shininess)
        seen += reflected_light(lamp, to_lamp, distance, reflectance) * share
    seen += lit.color * select(is_unlit, unshadowed, 0.0)
    scratch.result.light += select(is_hit, seen, 0.0)
