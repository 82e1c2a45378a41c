"""Whitted's method as a loop: follow a packet from mirror to mirror; stack what goes through."""

from raylume.engines.trace.air import add_fog, add_sky
from raylume.engines.trace.blocks import take_first_hits
from raylume.engines.trace.data import (
    COLOR,
    DETAILS,
    DISTANCE,
    FAINT,
    IDLE,
    SKY,
    TOO_MANY,
    Leg,
    Path,
    Probe,
    Result,
    Scratch,
    Tracer,
)
from raylume.engines.trace.intersect import meet_listed, meet_scene
from raylume.engines.trace.lamps import add_lamps
from raylume.engines.trace.scattering import meet_surface
from raylume.engines.trace.walls import Wall, is_bare, meet_wall, wall_of
from raylume.query.shapes import BOTH, meet_plane
from raylume.shading.checker import ANY_AXIS
from raylume.shading.lighting import FAR
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Vec3,
    all_of,
    any_of,
    component,
    dot,
    greatest,
    inline,
    routine,
    select,
)
from raylume.world.data import NONE
from raylume.world.view import View

_MOST_LAYERS = 1000
"""A ray goes straight through this many see-through surfaces, whatever the scene's `max_depth`."""


@inline
def launch(
    stage: Tracer, path: Path, origin: Vec3, direction: Vec3, beam_width: Floats, spread: Floats
) -> None:
    probe = path.probe
    probe.origin, probe.direction, probe.distance, probe.slot = origin, direction, FAR, SKY
    path.weight, path.beam_width, path.spread = 1.0, beam_width, spread
    path.depth, path.layers, path.is_tinted, path.is_mirrored = 0, 0, False, False


@inline
def trace(stage: Tracer, scratch: Scratch, wanted: int) -> None:
    """Follow the path that was launched, and leave what is `wanted` in `scratch.result`."""
    path, result, legs = scratch.paths[0], scratch.result, scratch.survey.legs
    result.light, scratch.layers.slot = Vec3(0, 0, 0), NONE
    stacked, surveyed = 0, scratch.survey.count
    while True:
        only = _find_hits(stage, scratch, path.depth < surveyed)
        if scratch.view.far and not path.depth and clip_far(scratch.view, path.probe):
            only = IDLE
        if wanted & DISTANCE:
            result.distance = select(path.probe.slot >= 0, path.probe.distance, INF)
            if wanted == DISTANCE:
                return
        is_as_surveyed = path.depth < surveyed and only >= 0 and only == legs[path.depth].slot
        inward = scratch.paths[stacked + 1]
        inward.is_started = False
        _meet_surfaces(stage, scratch, only, is_as_surveyed, inward, wanted)
        if not wanted & COLOR:
            return

        wanted = COLOR  # The other outputs describe the first hit.
        path.depth, path.is_mirrored = path.depth + 1, True
        if not is_as_surveyed:
            surveyed = 0
        if inward.is_started and _goes_inward(path, inward):
            stacked += 1
        if _goes_on(path, path.depth < surveyed and legs[path.depth].slot != NONE):
            continue
        if not stacked:
            return
        scratch.paths[0] = scratch.paths[stacked]
        stacked -= 1
        surveyed = 0


@inline
def _find_hits(stage: Tracer, scratch: Scratch, is_surveyed: bool) -> int:
    """Returns what every live ray has met, or IDLE if they differ."""
    path = scratch.paths[0]
    leg = scratch.survey.legs[path.depth if is_surveyed else 0]
    has_first_hits = is_surveyed and not path.depth and scratch.survey.has_first_hits != 0
    if is_surveyed and leg.slot != NONE:
        _reach_face(stage, scratch, leg)
        if not (leg.count or has_first_hits):
            return leg.slot
    if has_first_hits:
        take_first_hits(scratch, path.probe)
    path.probe.is_direct = not path.depth
    if is_surveyed and leg.count != TOO_MANY:
        if leg.count:
            meet_listed(stage, scratch, path.probe, leg.nearby[: leg.count], False)
    elif path.depth < stage.world.air.max_depth:
        meet_scene(stage, scratch, path.probe, False)
    slots = path.probe.slot
    slot = greatest(slots)
    return slot if all_of((slots == slot) | (slots == IDLE)) else IDLE


@routine
def clip_far(view: View, probe: Probe) -> bool:
    """Give the sky to rays that met something beyond the far plane. True if there were any."""
    depth = dot(probe.origin + probe.direction * probe.distance, view.forward)
    is_beyond = (depth > view.far) & (probe.slot >= 0)
    probe.distance, probe.slot = select(is_beyond, (FAR, SKY), (probe.distance, probe.slot))
    return any_of(is_beyond)


@inline
def _reach_face(stage: Tracer, scratch: Scratch, leg: Leg) -> None:
    """Every ray is known to get this far. Idle ones go along, as that is cheaper than masking."""
    probe = scratch.paths[0].probe
    if leg.axis == ANY_AXIS:
        placed = scratch.placed[stage.world.slots[leg.slot].body]
        probe.distance = meet_plane(placed, probe.origin, probe.direction, FAR, BOTH)[1]
    else:
        gap = leg.wall - component(probe.origin, leg.axis)
        probe.distance = gap / component(probe.direction, leg.axis)
    probe.slot = leg.slot


@inline
def _goes_on(path: Path, has_next_face: bool) -> bool:
    is_live = path.weight > FAINT
    if not any_of(is_live):
        return False
    if not has_next_face:
        path.probe.distance, path.probe.slot = select(is_live, (FAR, SKY), (0.0, IDLE))
    return True


@inline
def _goes_inward(path: Path, inward: Path) -> bool:
    inward.beam_width, inward.spread = path.beam_width, path.spread
    inward.layers, inward.is_tinted = path.layers + 1, True
    return inward.layers < _MOST_LAYERS and _goes_on(inward, False)


@inline
def _meet_surfaces(
    stage: Tracer, scratch: Scratch, only: int, is_as_surveyed: bool, inward: Path, wanted: int
) -> None:
    """`only` is as `_find_hits` gives it."""
    path, slot = scratch.paths[0], only
    if stage.world.air.fog_rate and not path.depth:
        add_fog(stage, scratch)
    scratch.lit.is_shared = False
    wall = _bare_wall(stage, scratch, only, is_as_surveyed, wanted)
    if wall.axis != ANY_AXIS:
        meet_wall(stage, scratch, wall, True)
    elif only != SKY:
        slot = _meet_each_slot(stage, scratch, inward, wanted)
    if not wanted & COLOR:
        return
    if scratch.counts.lights and only != SKY:
        add_lamps(stage, scratch, is_as_surveyed and not path.depth)
    if slot == SKY:
        add_sky(stage, scratch)


@routine
def _meet_each_slot(stage: Tracer, scratch: Scratch, inward: Path, wanted: int) -> int:
    """Returns SKY if some rays have met nothing."""
    probe = scratch.paths[0].probe
    left = probe.slot
    slot = greatest(left)
    while slot >= 0:
        wall = _bare_wall(stage, scratch, slot, False, wanted)
        if wall.axis != ANY_AXIS:
            meet_wall(stage, scratch, wall, probe.slot == slot)
        else:
            meet_surface(stage, scratch, slot, inward, wanted)
        scratch.lit.is_shared = True
        left = select(left == slot, IDLE, left)
        slot = greatest(left)
    return slot


@inline
def _bare_wall(
    stage: Tracer, scratch: Scratch, slot: int, is_as_surveyed: bool, wanted: int
) -> Wall:
    """Its axis is ANY_AXIS unless the shortcut for walls serves."""
    path = scratch.paths[0]
    if slot < 0 or wanted & DETAILS or path.is_tinted:
        return Wall(slot, ANY_AXIS, 0.0, 0)
    if is_as_surveyed:
        leg = scratch.survey.legs[path.depth]
        return Wall(slot, leg.axis if leg.is_bare else ANY_AXIS, leg.wall, leg.square)
    axis, place = wall_of(scratch.placed[stage.world.slots[slot].body], slot)
    return Wall(
        slot, axis if axis != ANY_AXIS and is_bare(stage.world, slot) else ANY_AXIS, place, 0
    )


@inline
def first_details(result: Result) -> tuple[Ints, Vec3]:
    """The ids and the normals that `trace` left."""
    return select(result.distance < INF, (result.ids, result.normal), (NONE, Vec3(0, 0, 0)))
