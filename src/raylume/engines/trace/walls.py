"""A shortcut for rays that meet a bare wall at right angles to an axis.

It does what `meet_surface` would with a third of the vector arithmetic, and with no masks if
the whole packet meets the wall.
"""

from typing import NamedTuple

from raylume.engines.trace.data import Scratch, Tracer, arrival
from raylume.engines.trace.lamps import take_light
from raylume.shading.checker import ANY_AXIS, checker, checker_phase
from raylume.shading.lighting import own_light
from raylume.shading.response import needs_response
from raylume.shading.surface import checkered, is_see_through
from raylume.shading.surroundings import has_terrain
from raylume.simd import Floats, Mask, Vec3, component, inline, largest, select, with_sign
from raylume.world.attributes import material_of
from raylume.world.data import BOX, NONE, PLANE, MaterialRecord, World
from raylume.world.placed import ROUNDING, Placed


class Wall(NamedTuple):
    slot: int
    axis: int
    place: float  # along that axis
    square: int  # the value of its checker, or 0 if that is not known


@inline
def wall_of(placed: Placed, slot: int) -> tuple[int, float]:
    """The world's axis that a slot is at right angles to, or ANY_AXIS, and its place along it."""
    if placed.kind == BOX and placed.is_plain:
        face = slot - placed.first_slot
        return face >> 1, component(placed.high if face & 1 else placed.low, face >> 1)
    if placed.kind != PLANE:
        return ANY_AXIS, 0.0
    size = abs(placed.normal)
    axis = 0 if size.x == 1 else 1 if size.y == 1 else 2 if size.z == 1 else ANY_AXIS
    return axis, component(placed.center, axis)


@inline
def is_bare(world: World, slot: int) -> bool:
    """Whether a colour, a checker and a mirror are all that there is to a slot."""
    material = material_of(world, slot)
    if material.texture != NONE or has_terrain(world) or needs_response(world, slot):
        return False
    return not (is_see_through(material) or largest(material.emission))


@inline
def may_mirror(material: MaterialRecord, square: int) -> bool:
    """`square` is the checker's value, or 0 if that is not known."""
    return material.mirror + material.mirror_swing * square > 0


@inline
def meet_wall(stage: Tracer, scratch: Scratch, wall: Wall, lanes: Mask) -> None:
    """`lanes` may be True."""
    # Each branch makes the axis a constant, and the compiler drops the work along the other two.
    if wall.axis == 0:
        _meet_wall(stage, scratch, wall, 0, lanes)
    elif wall.axis == 1:
        _meet_wall(stage, scratch, wall, 1, lanes)
    else:
        _meet_wall(stage, scratch, wall, 2, lanes)


@inline
def _meet_wall(stage: Tracer, scratch: Scratch, wall: Wall, axis: int, lanes: Mask) -> None:
    material, path = material_of(stage.world, wall.slot), scratch.paths[0]
    probe, ambient, has_lamps = path.probe, stage.world.air.ambient, scratch.counts.lights > 0
    needs_pattern = material.checker_rate > 0 and not wall.square
    if not (needs_pattern or has_lamps or may_mirror(material, wall.square)):
        color = checkered(material, wall.square)[0]
        scratch.result.light += own_light(material, color, ambient) * select(
            lanes, path.weight, 0.0
        )
        path.weight = select(lanes, 0.0, path.weight)
        return

    (point, beam_width), direction = arrival(path), probe.direction
    toward = component(direction, axis)
    margin = with_sign(probe.distance * ROUNDING + abs(wall.place) * ROUNDING, toward)
    point = _with(point, axis, wall.place - margin)
    probe.origin = select(lanes, point, probe.origin)
    probe.direction = _with(direction, axis, select(lanes, -toward, toward))
    path.beam_width = select(lanes, beam_width, path.beam_width)
    wave = wall.square
    if needs_pattern:
        rate, normal = material.checker_rate, _with(Vec3(0, 0, 0), axis, 1)
        wave = checker(
            rate, _phase(scratch, rate), point, direction, normal, axis, toward, beam_width
        )
    weight = select(lanes, path.weight, 0.0)
    mirrored = weight * checkered(material, wave)[1]
    path.weight = select(lanes, mirrored, path.weight)
    kept = weight - mirrored * material.mirror_takes
    if has_lamps or material.has_two_colors:
        facing = _with(Vec3(0, 0, 0), axis, with_sign(1.0, -toward))
        shown = checkered(material, wave)[0] * kept
        take_light(scratch, lanes, material, probe.origin, facing, shown, weight, ambient)
    else:
        scratch.result.light += own_light(material, material.color, ambient) * kept


@inline
def _phase(scratch: Scratch, rate: float) -> Vec3:
    """The last is kept, as the packet would wait for each step of working it out."""
    kept = scratch.survey
    if kept.checker_rate != rate:
        kept.checker_rate, kept.checker_phase = rate, checker_phase(rate, scratch.view.eye)
    return kept.checker_phase


@inline
def _with(vector: Vec3, axis: int, value: Floats) -> Vec3:
    """A vector with one component replaced."""
    return Vec3(
        select(axis == 0, value, vector.x),
        select(axis == 1, value, vector.y),
        select(axis == 2, value, vector.z),
    )
