"""Some of a wave's rays against one shape."""

from typing import Any

from raylume.query.data import Ray
from raylume.query.flyers import FURTHER
from raylume.query.hits import are_nearest, is_nearest, record_hit, record_hits
from raylume.query.ray_scene import Placement, xyz
from raylume.query.shapes import is_outside, meet_shape, sides_shown, slot_of
from raylume.query.wave import Wave, vector_at, vectors_at
from raylume.query.wrapping import meet_holed_shape
from raylume.simd import Floats, Vec3, any_of, dot, inline, load, ramp, routine, select
from raylume.world.attributes import material_of
from raylume.world.data import BOX, World
from raylume.world.placed import Placed, to_own_axes

_WIDTH = 8


@inline
def ray_about(wave: Wave, ray: int, placement: Placement) -> Ray:
    """A ray along the world's axes, but measured from a body's centre, in float64."""
    origin = vector_at(wave.bases, ray) - xyz(placement.center)
    origin += vector_at(wave.offsets, ray) - xyz(placement.center_rest)
    return Ray(origin, vector_at(wave.directions, ray))


@inline
def origins_about(wave: Wave, at: int, placement: Placement, like: Any) -> Vec3:
    """Likewise in float32, for as many rays as `like` has lanes."""
    origins = vectors_at(wave.bases, at, like) - xyz(placement.center)
    return origins + (vectors_at(wave.offsets, at, like) - xyz(placement.center_rest))


@routine
def meet_shape_with(
    world: World,
    wave: Wave,
    first: int,
    stop: int,
    placed: Placed,
    placement: Placement,
    is_any: bool,
) -> None:
    """Even one ray goes as a packet, so that it meets the same roundings as it would among more."""
    sides = sides_shown(placed, material_of(world, placed.first_slot))
    if placement.is_vast and not placed.has_holes:
        for ray in range(first, stop):
            _meet_precisely(wave, ray, placed, placement, sides, is_any)
        return
    for at in range(first, stop, _WIDTH):
        limit = select(ramp(_WIDTH) < stop - at, load(wave.distance, at, _WIDTH) * FURTHER, 0.0)
        origin, direction = (
            origins_about(wave, at, placement, limit),
            vectors_at(wave.directions, at, limit),
        )
        # A box has a shorter way for packets that are wholly inside it. Those rays always take it.
        is_outer = limit > 0
        if placed.kind == BOX:
            is_outer = is_outside(placed, to_own_axes(placed, origin))
        for turn in range(2):
            own_limit = select(is_outer ^ (turn > 0), limit, 0.0)
            if any_of(own_limit > 0):
                _meet(world, wave, at, placed, Ray(origin, direction), own_limit, sides, is_any)


@inline
def _meet(
    world: World,
    wave: Wave,
    at: int,
    placed: Placed,
    rays: Ray,
    limit: Floats,
    sides: int,
    is_any: bool,
) -> None:
    origin, direction = rays
    if placed.has_holes:
        is_hit, distance, face = meet_holed_shape(world, placed, origin, direction, limit, sides)
    else:
        is_hit, distance, face = meet_shape(placed, origin, direction, limit, sides)
    if any_of(is_hit):
        slot = slot_of(placed, face)
        is_hit &= are_nearest(wave, at, distance, slot, face)
        record_hits(wave, at, is_hit, distance, slot, face, is_any)


@inline
def _meet_precisely(
    wave: Wave, ray: int, placed: Placed, placement: Placement, sides: int, is_any: bool
) -> None:
    origin, direction = ray_about(wave, ray, placement)
    direction *= 1.5 - 0.5 * dot(direction, direction)  # Its length must be 1 to the last bit.
    is_hit, distance, face = meet_shape(
        placed, origin, direction, wave.distance[ray] * FURTHER, sides
    )
    if is_hit and is_nearest(wave, ray, distance, slot_of(placed, face), face):
        record_hit(wave, ray, distance, slot_of(placed, face), face, is_any)
