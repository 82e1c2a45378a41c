"""Casting rays from inside a kernel: a wave of them at a time, or just one.

    set_rays(wave, at, eye, origins, directions, limits)   # for each packet
    find_nearest(scene, wave, count)                       # or find_any
    load(wave.distance, at, WIDTH), load(wave.slot, at, WIDTH), ...

Waves of a thousand rays or more are quickest. What a ray hits never depends on the other rays.
"""

from typing import NamedTuple

import numpy as np

from raylume.query.flight import fly
from raylume.query.lone import meet_body, walk_alone
from raylume.query.ray_scene import FEW_BODIES, FEWEST_RAYS, Placement, RayScene, xyz
from raylume.query.wave import Flyer, Ticket, Wave
from raylume.simd import (
    INF,
    Array,
    Floats,
    Mask,
    Vec3,
    all_of,
    any_of,
    clamp,
    cross,
    deinterleaved,
    dot,
    fill,
    from_bits,
    greater,
    inline,
    largest,
    lesser,
    load,
    local,
    ramp,
    routine,
    select,
    splat,
    store,
    store_vectors,
    to_bits,
    unit,
    width_of,
)
from raylume.world.data import NONE
from raylume.world.view import View

FARTHEST = 1e15
"""No limit is longer: that is further than any two things can lie apart."""
_WIDTH = 8
_NUMBERS = 3 * _WIDTH
_CULL_PADDING = 2e-6


class LoneHit(NamedTuple):
    """As the fields of a `Wave`, for one ray. `world.slots[slot].body` is the body that was hit."""

    distance: float
    slot: int
    face: int
    u: float
    v: float


@inline
def set_rays(wave: Wave, at: int, eye: Vec3, origin: Vec3, direction: Vec3, limit: Floats) -> None:
    """Write a packet of rays. Origins are about `eye`, which is scalars; directions have length 1.

    A ray is idle if its limit is 0, or if it holds a NaN.
    """
    base, width = Vec3(rounded(eye.x), rounded(eye.y), rounded(eye.z)), width_of(origin)
    store_vectors(wave.bases, at, width, splat(base, width_of(origin)))
    store_vectors(wave.offsets, at, width, origin + (eye - base))
    store_vectors(wave.directions, at, width, direction)
    is_sound = (dot(direction, direction) > 0.5) & (abs(origin.x + origin.y + origin.z) < INF)
    store(wave.distance, at, select(is_sound, clamp(limit, 0.0, FARTHEST), 0.0))


@inline
def rounded(value: float) -> float:
    """To the nearest float32."""
    return from_bits(to_bits(value))


@inline
def find_nearest(scene: RayScene, wave: Wave, count: int) -> None:
    """For the first `count` rays. A miss has the slot NONE, and keeps its limit as its distance."""
    find(scene, wave, count, False)


@inline
def find_any(scene: RayScene, wave: Wave, count: int) -> None:
    """A ray that anything blocks gets a slot other than NONE. A Quake map's sky blocks none."""
    find(scene, wave, count, True)


@routine
def find(scene: RayScene, wave: Wave, count: int, is_any: bool) -> None:
    fill(wave.slot[:count], NONE)
    if not scene.is_wide or count < FEWEST_RAYS:
        for ray in range(count):
            walk_alone(scene, wave, ray, is_any)
        return
    for body in scene.forest.planes:
        _find_in(scene, wave, count, body, is_any)
    top = scene.forest.top
    if top.counts[0] > FEW_BODIES:
        _find_in(scene, wave, count, len(scene.placements) - 1, is_any)
    else:
        for body in top.order[: top.counts[0]]:
            _find_in(scene, wave, count, body, is_any)


@routine
def _find_in(scene: RayScene, wave: Wave, count: int, body: int, is_any: bool) -> None:
    placement = scene.placements[body]
    rays = wave.chosen[: _choose(wave, count, placement)]
    if placement.is_plain_mesh or body == len(scene.placements) - 1:
        fly(scene, wave, body, rays, is_any)
    else:
        for ray in rays:
            meet_body(scene, wave, ray, body, is_any)


@inline
def vectors_at(numbers: Array, at: int) -> Vec3:
    """Eight rays' worth."""
    return deinterleaved(load(numbers, 3 * at, _NUMBERS))


@inline
def _choose(wave: Wave, count: int, placement: Placement) -> int:
    """List the rays that may reach a body's box, and return how many there are."""
    chosen, lanes = 0, local(np.int32, _WIDTH)
    for at in range(0, count, _WIDTH):
        rays = ramp(_WIDTH) + at
        may_reach = _may_reach(wave, at, placement) & (rays < count)
        if all_of(may_reach):
            store(wave.chosen, chosen, rays)
            chosen += _WIDTH
        elif any_of(may_reach):
            store(lanes, 0, select(may_reach, 1, 0))
            for lane in range(_WIDTH):
                wave.chosen[chosen] = at + lane
                chosen += lanes[lane]
    return chosen


@inline
def _may_reach(wave: Wave, at: int, placement: Placement) -> Mask:
    """Whether no plane parts a ray from the box, which takes no division."""
    origin = vectors_at(wave.bases, at) - xyz(placement.center)
    origin += vectors_at(wave.offsets, at) - xyz(placement.center_rest)
    limit = load(wave.distance, at, _WIDTH)
    if all_of(largest(abs(origin) - placement.reach) <= 0):
        return limit > 0
    reach = placement.reach + _CULL_PADDING * (largest(abs(origin)) + largest(placement.reach))
    direction = vectors_at(wave.directions, at)
    end, size = origin + direction * limit, abs(direction)
    beyond = greater(lesser(origin, end), -greater(origin, end)) - reach
    beside = abs(cross(origin, direction)) - Vec3(
        reach.y * size.z + reach.z * size.y,
        reach.z * size.x + reach.x * size.z,
        reach.x * size.y + reach.y * size.x,
    )
    return (largest(greater(beyond, beside)) <= 0) & (limit > 0)


@routine
def cast_ray(
    scene: RayScene, origin: Vec3, direction: Vec3, limit: float, time: float, is_any: bool
) -> LoneHit:
    """One ray, given as scalars, with no wave needed. Its direction may have any length."""
    numbers, whole = local(np.float32, 80), local(np.int32, 8)
    wave = Wave(
        numbers[0:16], numbers[16:32], numbers[32:48], numbers[48:52], whole[0:4], whole[4:8],
        numbers[52:56], numbers[56:60], numbers[60:64], local(View, 1)[0], whole[:0],
        local(Flyer, 1), local(Ticket, 1), local(np.int64, 1),
    )  # fmt: skip
    wave.view.time, wave.slot[0], wave.face[0], wave.u[0], wave.v[0] = time, NONE, NONE, 0.0, 0.0
    set_rays(wave, 0, origin, splat(Vec3(0, 0, 0), 4), splat(unit(direction), 4), splat(limit, 4))
    walk_alone(scene, wave, 0, is_any)
    return LoneHit(wave.distance[0], wave.slot[0], wave.face[0], wave.u[0], wave.v[0])
