"""Some of a wave's rays against one shape."""

from raylume.query.culling import Bundle, rays_about
from raylume.query.data import Ray, xyz
from raylume.query.flyers import FURTHER
from raylume.query.hits import are_nearest, is_nearest, record_hit, record_hits
from raylume.query.ray_scene import Placement, RayScene
from raylume.query.shapes import (
    FRONT,
    Crossing,
    is_outside,
    meet_box,
    meet_in_own_axes,
    meet_plane,
    meet_round_sphere,
    meet_shape,
    misses_round_sphere,
    slot_of,
    way_out,
)
from raylume.query.wave import Wave, vector_at
from raylume.query.wrapping import meet_holed_shape
from raylume.simd import Floats, any_of, dot, inline, load, ramp, routine, select
from raylume.world.data import BOX, PLANE, SPHERE, World
from raylume.world.placed import Placed, to_own_axes

SHAPE_WIDTH = 8


@inline
def ray_about(wave: Wave, ray: int, placement: Placement) -> Ray:
    """A ray along the world's axes, but measured from a body's centre, in float64."""
    origin = vector_at(wave.bases, ray) - xyz(placement.center)
    origin += vector_at(wave.offsets, ray) - xyz(placement.center_rest)
    return Ray(origin, vector_at(wave.directions, ray))


@routine
def meet_shape_with(
    scene: RayScene, wave: Wave, bundle: Bundle, at: int, count: int, body: int, is_any: bool
) -> None:
    """Even one ray goes as a packet, so that it meets the same roundings as it would among more."""
    placed, placement = scene.placed[body], scene.placements[body]
    if placement.is_vast and not placed.has_holes:
        for ray in range(at, at + count):
            _meet_precisely(wave, ray, placed, placement, is_any)
        return
    for lane in range(0, count, SHAPE_WIDTH):
        limit = load(wave.distance, at + lane, SHAPE_WIDTH) * FURTHER
        limit = select(ramp(SHAPE_WIDTH) < count, limit, 0.0)
        rays = rays_about(bundle, lane, placement, limit)
        _meet(scene.world, wave, at + lane, placed, rays, limit, is_any)


@inline
def _meet(
    world: World, wave: Wave, at: int, placed: Placed, rays: Ray, limit: Floats, is_any: bool
) -> None:
    (origin, direction), sides = rays, placed.sides
    if placed.has_holes or not (placed.is_plain or placed.kind == PLANE):
        _meet_any_shape(world, wave, at, placed, rays, limit, is_any)
    elif placed.kind == SPHERE:
        if not misses_round_sphere(placed, origin, direction, limit):
            found = meet_round_sphere(placed, origin, direction, limit, sides)
            _keep(wave, at, placed, found, is_any)
    elif placed.kind == PLANE:
        _keep(wave, at, placed, meet_plane(placed, origin, direction, limit, sides), is_any)
    else:
        is_inner = ~is_outside(placed, origin) & (sides != FRONT)
        if any_of(is_inner):
            distance, face = way_out(placed, origin, direction)
            _keep(wave, at, placed, (is_inner & (distance < limit), distance, face), is_any)
        if any_of(~is_inner):
            found = meet_box(placed, origin, direction, select(is_inner, 0.0, limit), sides)
            _keep(wave, at, placed, found, is_any)


@routine
def _meet_any_shape(
    world: World, wave: Wave, at: int, placed: Placed, rays: Ray, limit: Floats, is_any: bool
) -> None:
    # A box has a shorter way for packets that are wholly inside it. Those rays always take it.
    (origin, direction), is_outer = rays, limit > 0
    if placed.kind == BOX:
        is_outer = is_outside(placed, to_own_axes(placed, origin))
    for turn in range(2):
        own_limit = select(is_outer ^ (turn > 0), limit, 0.0)
        if not any_of(own_limit > 0):
            continue
        if placed.has_holes:
            found = meet_holed_shape(world, placed, origin, direction, own_limit, placed.sides)
        else:
            found = meet_in_own_axes(placed, origin, direction, own_limit, placed.sides)
        _keep(wave, at, placed, found, is_any)


@inline
def _keep(wave: Wave, at: int, placed: Placed, crossing: Crossing, is_any: bool) -> None:
    is_hit, distance, face = crossing
    if any_of(is_hit):
        slot = slot_of(placed, face)
        is_hit &= are_nearest(wave, at, distance, slot, face)
        record_hits(wave, at, is_hit, distance, slot, face, is_any)


@routine
def _meet_precisely(
    wave: Wave, ray: int, placed: Placed, placement: Placement, is_any: bool
) -> None:
    origin, direction = ray_about(wave, ray, placement)
    direction *= 1.5 - 0.5 * dot(direction, direction)  # Its length must be 1 to the last bit.
    limit = wave.distance[ray] * FURTHER
    is_hit, distance, face = meet_shape(placed, origin, direction, limit, placed.sides)
    if is_hit and is_nearest(wave, ray, distance, slot_of(placed, face), face):
        record_hit(wave, ray, distance, slot_of(placed, face), face, is_any)
