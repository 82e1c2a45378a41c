"""A shortcut for a packet whose every ray meets one bare wall at right angles to an axis.

It does what `meet_surface` would, with no masks and a third of the vector arithmetic.
"""

from raylume.engines.trace.data import Scratch, Tracer
from raylume.engines.trace.scattering import arrival, is_see_through, keep_for_lamps
from raylume.shading.checker import ANY_AXIS, checker
from raylume.shading.lighting import own_light
from raylume.shading.surface import checkered
from raylume.simd import Floats, Vec3, component, inline, largest, select, with_sign
from raylume.world.attributes import material_of
from raylume.world.data import BOX, NONE, PLANE, MaterialRecord, World
from raylume.world.placed import ROUNDING, Placed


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
    return material.texture == NONE and not (is_see_through(material) or largest(material.emission))


@inline
def may_mirror(material: MaterialRecord, square: int) -> bool:
    """`square` is the checker's value, or 0 if that is not known."""
    return material.mirror + material.mirror_swing * square > 0


@inline
def meet_wall(
    stage: Tracer, scratch: Scratch, slot: int, axis: int, place: float, square: int
) -> None:
    # Each branch makes the axis a constant, and the compiler drops the work along the other two.
    if axis == 0:
        _meet_wall(stage, scratch, slot, 0, place, square)
    elif axis == 1:
        _meet_wall(stage, scratch, slot, 1, place, square)
    else:
        _meet_wall(stage, scratch, slot, 2, place, square)


@inline
def _meet_wall(
    stage: Tracer, scratch: Scratch, slot: int, axis: int, place: float, square: int
) -> None:
    material, path, result = material_of(stage.world, slot), scratch.paths[0], scratch.result
    probe, weight, ambient = path.probe, path.weight, stage.world.air.ambient
    needs_pattern, has_lamps = material.checker_rate > 0 and not square, len(scratch.lights) > 0
    if not (needs_pattern or has_lamps or may_mirror(material, square)):
        result.light += own_light(material, checkered(material, square)[0], ambient) * weight
        path.weight = 0.0
        return

    (point, beam_width), toward = arrival(path), component(probe.direction, axis)
    margin = with_sign(probe.distance * ROUNDING + abs(place) * ROUNDING, toward)
    probe.origin, path.beam_width = _with(point, axis, place - margin), beam_width
    wave = square
    if needs_pattern:
        rate, eye, normal = material.checker_rate, scratch.view.eye, _with(Vec3(0, 0, 0), axis, 1)
        wave = checker(rate, eye, probe.origin, probe.direction, normal, axis, toward, beam_width)
    probe.direction = _with(probe.direction, axis, -toward)
    color, mirror = checkered(material, wave)
    path.weight = weight * mirror
    kept = weight - weight * mirror * material.mirror_takes
    if has_lamps:
        normal_here = _with(Vec3(0, 0, 0), axis, with_sign(1.0, -toward))
        keep_for_lamps(scratch.lit, True, material, probe.origin, normal_here, color * kept, weight)
        if material.is_unlit:
            return
    if material.has_two_colors:
        result.light += own_light(material, color, ambient) * kept
    else:
        result.light += own_light(material, material.color, ambient) * kept


@inline
def _with(vector: Vec3, axis: int, value: Floats) -> Vec3:
    """A vector with one component replaced."""
    return Vec3(
        select(axis == 0, value, vector.x),
        select(axis == 1, value, vector.y),
        select(axis == 2, value, vector.z),
    )
