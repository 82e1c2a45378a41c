"""Whitted's method as a loop: follow a packet from mirror to mirror; stack what enters glass."""

from raylume.engines.trace.data import (
    COLOR,
    DISTANCE,
    FEW_BODIES,
    IDLE,
    SKY,
    WIDTH,
    Leg,
    Path,
    Result,
    Scratch,
    Tracer,
)
from raylume.engines.trace.intersect import EVERY, meet_scene, plane_distance
from raylume.engines.trace.nearness import Cone, objects_near
from raylume.engines.trace.shading import FAINT
from raylume.engines.trace.surfaces import meet_only_surface, meet_surface
from raylume.query.walking import greatest_of, least_of
from raylume.shading.checker import ANY_AXIS
from raylume.shading.lighting import FAR, faded, glint, sky_light, toward_light
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    Vec3,
    all_of,
    any_of,
    component,
    dot,
    greater,
    greatest,
    inline,
    length,
    lesser,
    routine,
    select,
    splat,
)
from raylume.world.data import NONE, LightRecord
from raylume.world.placing import ROUNDING

_FEWEST_TO_CULL = 5
"""With fewer objects, trying them all against a shadow ray is quicker than choosing."""


@inline
def launch(
    stage: Tracer, path: Path, origin: Vec3, direction: Vec3, beam_width: Floats, spread: Floats
) -> None:
    probe = path.probe
    probe.origin, probe.direction, probe.distance, probe.slot = origin, direction, FAR, SKY
    path.weight, path.beam_width, path.spread, path.depth = 1.0, beam_width, spread, 0
    if stage.has_glass:
        path.tint = Vec3(1, 1, 1)


@inline
def trace(stage: Tracer, scratch: Scratch, wanted: int) -> None:
    """Follow the path that was launched, and leave what is `wanted` in `scratch.result`."""
    path, result, stacked = scratch.paths[0], scratch.result, 0
    result.light, legs, surveyed = Vec3(0, 0, 0), scratch.survey.legs, scratch.survey.count
    while True:
        expected, candidates = NONE, EVERY if path.depth < stage.world.air.max_depth else 0
        if path.depth < surveyed:
            expected, candidates = legs[path.depth].slot, legs[path.depth].candidates
        if expected != NONE:
            _reach_face(stage, scratch, legs[path.depth])
        if candidates:
            meet_scene(stage, scratch, path.probe, candidates, False)
        if wanted & DISTANCE:
            result.distance = select(path.probe.slot >= 0, path.probe.distance, INF)
            if wanted == DISTANCE:
                return
        inward = scratch.paths[stacked + 1]
        if stage.has_glass:
            inward.weight = 0.0
        only = expected if expected != NONE and not candidates else _only_slot(path.probe.slot)
        square = legs[path.depth].square if only == expected and only >= 0 else 0
        _meet_surfaces(stage, scratch, only, square, inward, wanted)
        if not wanted & COLOR:
            return
        path.depth, wanted, surveyed = path.depth + 1, COLOR, surveyed if only == expected else 0
        if stage.has_glass and _goes_on(inward, False):
            inward.beam_width = path.beam_width
            inward.spread = path.spread
            inward.depth = path.depth
            stacked += 1
        if not _goes_on(path, path.depth < surveyed and legs[path.depth].slot != NONE):
            if not (stage.has_glass and stacked):
                return
            scratch.paths[0] = scratch.paths[stacked]
            stacked, surveyed = stacked - 1, 0


@inline
def _reach_face(stage: Tracer, scratch: Scratch, leg: Leg) -> None:
    """Every ray is known to get this far. Idle ones go along, as that is cheaper than masking."""
    probe = scratch.paths[0].probe
    if leg.axis == ANY_AXIS:
        placed = scratch.placed[stage.world.slots[leg.slot].body]
        probe.distance = plane_distance(placed, probe.origin, probe.direction, 0)
    else:
        gap = leg.wall - component(probe.origin, leg.axis)
        probe.distance = gap / component(probe.direction, leg.axis)
    probe.slot = leg.slot


@inline
def _only_slot(slots: Ints) -> int:
    """What every live ray has met, or IDLE if they differ."""
    slot = greatest(slots)
    return slot if all_of((slots == slot) | (slots == IDLE)) else IDLE


@inline
def _goes_on(path: Path, has_next_face: bool) -> bool:
    is_live = path.weight > FAINT
    if not any_of(is_live):
        return False
    if not has_next_face:
        path.probe.distance, path.probe.slot = select(is_live, (FAR, SKY), (0.0, IDLE))
    return True


@inline
def _meet_surfaces(
    stage: Tracer, scratch: Scratch, only: int, square: int, inward: Path, wanted: int
) -> None:
    """Take each material among the hits in turn. Most packets meet just one."""
    path, slot = scratch.paths[0], only
    if only >= 0:
        meet_only_surface(stage, scratch, only, square, inward, wanted)
    elif only == IDLE:
        left = path.probe.slot
        slot = greatest(left)
        while slot >= 0:
            meet_surface(stage, scratch, slot, inward, wanted)
            left = select(left == slot, IDLE, left)
            slot = greatest(left)
    if not wanted & COLOR:
        return
    if stage.has_lighting and only != SKY:
        _add_lamps(stage, scratch)
    if slot == SKY:
        sky = sky_light(stage.world, path.probe.direction, path.spread)
        seen = (sky * path.tint if stage.has_glass else sky) * path.weight
        scratch.result.light += select(path.probe.slot == SKY, seen, 0.0)
        path.weight = select(path.probe.slot == SKY, 0.0, path.weight)


@routine
def _add_lamps(stage: Tracer, scratch: Scratch) -> None:
    air, lit, shadow, probe = stage.world.air, scratch.lit, scratch.shadow, scratch.paths[0].probe
    is_hit, is_unlit = probe.slot >= 0, lit.is_unlit != 0
    diffuse, glints = splat(air.ambient, WIDTH), splat(Vec3(0, 0, 0), WIDTH)
    unshadowed, has_highlights = splat(1.0, WIDTH), any_of(is_hit & (lit.highlight > 0))
    culls = _FEWEST_TO_CULL <= len(scratch.placed) <= FEW_BODIES
    middle, width = _ball_round(lit.point, is_hit) if culls else (Vec3(0, 0, 0), 0.0)
    for lamp in scratch.lights:
        to_lamp, distance = toward_light(lamp, lit.point)
        cosine = greater(dot(lit.normal, to_lamp), 0.0)
        matters = is_hit & ((cosine > 0) | is_unlit)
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
        share = faded(lamp, share, distance)
        diffuse += lamp.color * (share * cosine)
        if has_highlights:  # The path already points along the mirror direction.
            lobe = glint(probe.direction, to_lamp, lit.shininess)
            glints += lamp.color * (share * lobe * lesser(cosine * 8, 1.0))
    seen = lit.color * select(is_unlit, unshadowed, diffuse) + glints * lit.highlight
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


@inline
def first_details(result: Result) -> tuple[Ints, Vec3]:
    """The ids and the normals that `trace` left."""
    return select(result.distance < INF, (result.ids, result.normal), (NONE, Vec3(0, 0, 0)))
