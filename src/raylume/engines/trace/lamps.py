"""The lamps' light on the surfaces that a packet has met, where no shadow ray is stopped."""

from raylume.engines.trace.data import FEW_BODIES, WIDTH, Scratch, Tracer
from raylume.engines.trace.intersect import EVERY, meet_scene
from raylume.engines.trace.nearness import Cone, objects_near
from raylume.query.walking import greatest_of, least_of
from raylume.shading.lighting import FAR, Reflectance, reflected_light, toward_light
from raylume.simd import Mask, Vec3, any_of, dot, inline, length, lesser, routine, select, splat
from raylume.world.data import LightRecord
from raylume.world.placed import ROUNDING

_FEWEST_TO_CULL = 5
"""With fewer objects, trying them all against a shadow ray is quicker than choosing."""


@routine
def add_lamps(stage: Tracer, scratch: Scratch) -> None:
    """The path already points along the mirror direction. Unlit surfaces take only shadows."""
    air, lit, shadow, probe = stage.world.air, scratch.lit, scratch.shadow, scratch.paths[0].probe
    is_hit, is_unlit = probe.slot >= 0, lit.is_unlit != 0
    seen, unshadowed = splat(Vec3(0, 0, 0), WIDTH), splat(1.0, WIDTH)
    culls = _FEWEST_TO_CULL <= len(scratch.placed) <= FEW_BODIES
    middle, width = _ball_round(lit.point, is_hit) if culls else (Vec3(0, 0, 0), 0.0)
    for lamp in scratch.lights:
        to_lamp, distance = toward_light(lamp, lit.point)
        matters = is_hit & ((dot(lit.normal, to_lamp) > 0) | is_unlit)
        if not any_of(matters):
            continue
        share = splat(1.0, WIDTH)
        if lamp.has_shadows and air.shadow_strength:
            shadow.origin, shadow.direction = lit.point, to_lamp
            shadow.distance, shadow.light = select(matters, distance, 0.0), 1.0
            candidates = _may_shade(scratch, lamp, middle, width) if culls else EVERY
            meet_scene(stage, scratch, shadow, candidates, True)
            share = 1 - (1 - shadow.light) * air.shadow_strength
            unshadowed = lesser(unshadowed, share)
        diffuse, highlight = select(is_unlit, 0.0, lit.color), select(is_hit, lit.highlight, 0.0)
        reflectance = Reflectance(lit.normal, probe.direction, diffuse, highlight, lit.shininess)
        seen += reflected_light(lamp, to_lamp, distance, reflectance) * share
    seen += lit.color * select(is_unlit, unshadowed, 0.0)
    scratch.result.light += select(is_hit, seen, 0.0)


@inline
def _ball_round(points: Vec3, where: Mask) -> tuple[Vec3, float]:
    low, high = least_of(select(where, points, FAR)), greatest_of(select(where, points, -FAR))
    return (low + high) * 0.5, length(high - low) * 0.5


@inline
def _may_shade(scratch: Scratch, lamp: LightRecord, middle: Vec3, width: float) -> int:
    """Rays to a lamp never spread, so they stay as near the middle one as they start."""
    toward, longest = (lamp.place, FAR) if lamp.is_sun else (lamp.place - middle, 1.0)
    return objects_near(
        scratch, Cone(middle, toward, width + ROUNDING * length(middle), 0.0, longest)
    )
