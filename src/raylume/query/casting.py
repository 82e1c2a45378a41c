"""Casting rays from inside a kernel: a wave of them at a time, or just one.

    set_rays(wave, at, eye, origins, directions, limits)   # for each packet
    find_nearest(scene, wave, count)                       # or find_any
    load(wave.distance, at, WIDTH), load(wave.slot, at, WIDTH), ...

Waves of a thousand rays or more are quickest. What a ray hits never depends on the other rays.
"""

from typing import NamedTuple

import numpy as np

from raylume.query.bundles import run_alike, walk_together
from raylume.query.culling import Bundle, lanes_reaching, take_bundle, take_lowest
from raylume.query.flight import fly
from raylume.query.lone import meet_body, walk_bodies
from raylume.query.panels import is_panel, meet_panel
from raylume.query.ray_scene import FEWEST_RAYS, RayScene
from raylume.query.shape_hits import meet_shape_with
from raylume.query.wave import BUNDLE, FARTHEST, FEW_BODIES, SmallRoom, Wave, small_wave
from raylume.simd import (
    INF,
    Array,
    Floats,
    Vec3,
    any_of,
    clamp,
    dot,
    from_bits,
    inline,
    load,
    local,
    maximum,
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
from raylume.world.data import HIDDEN, MESH, NONE

_MOST_DOUBLINGS = 7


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
    """`find_any` or `find_nearest`. The rows just past `count` are made idle."""
    bundle = local(Bundle, 1)[0]
    store(wave.distance, count, splat(0.0, BUNDLE))
    marks = wave.marks[: FEW_BODIES * (count + 63 >> 6)]
    for at in range(len(marks)):
        marks[at] = 0
    has_trees = False
    for place in range(_count_outermost(scene)):
        has_trees |= not _is_shape(scene, _outermost(scene, place))
    for at in range(0, count, BUNDLE):
        store(wave.slot, at, splat(NONE, BUNDLE))
        if any_of(load(wave.distance, at, BUNDLE) > 0):
            _take_up(scene, wave, bundle, at, has_trees, is_any)
    for place in range(_count_outermost(scene)):
        rays = wave.chosen[: _list_marked(marks, place, wave.chosen)]
        _find_apart(scene, wave, _outermost(scene, place), rays, is_any)


@inline
def _count_outermost(scene: RayScene) -> int:
    count = scene.forest.top.counts[0]
    return count if count <= FEW_BODIES else 1


@inline
def _outermost(scene: RayScene, place: int) -> int:
    """One of a few bodies or, by the last placement, the tree of many."""
    top = scene.forest.top
    return top.order[place] if top.counts[0] <= FEW_BODIES else len(scene.placements) - 1


@inline
def _take_up(
    scene: RayScene, wave: Wave, bundle: Bundle, at: int, has_trees: bool, is_any: bool
) -> None:
    """Find what a bundle's rays can find together, and mark where they must still go apart."""
    take_bundle(scene, bundle, wave, at)
    for body in scene.forest.planes:
        if _is_shape(scene, body):
            meet_shape_with(scene, wave, bundle, at, BUNDLE, body, is_any)
    if has_trees and _is_worth_a_try(wave, at, is_any):
        is_done = walk_together(scene, wave, bundle, at, is_any)
        _learn(wave.patience, is_done)
        if is_done:
            return
    for place in range(_count_outermost(scene)):
        body = _outermost(scene, place)
        if _is_shape(scene, body):
            meet_shape_with(scene, wave, bundle, at, BUNDLE, body, is_any)
        else:
            lanes = lanes_reaching(scene, wave, bundle, at, body)
            wave.marks[FEW_BODIES * (at >> 6) + place] |= lanes << (at & 63)


@inline
def _is_shape(scene: RayScene, body: int) -> bool:
    return body < len(scene.placed) and HIDDEN < scene.placed[body].kind < MESH


@routine
def _find_apart(scene: RayScene, wave: Wave, body: int, rays: Array, is_any: bool) -> None:
    is_top = body == len(scene.placements) - 1
    if not is_top and len(rays) >= FEWEST_RAYS and is_panel(scene, body):
        meet_panel(scene, wave, body, rays, is_any)
        return
    has_tree = is_top or scene.placements[body].is_plain_mesh != 0
    if has_tree and scene.is_wide and len(rays) >= FEWEST_RAYS:
        fly(scene, wave, body, rays, is_any)
        return
    for ray in rays:
        if is_top:
            walk_bodies(scene, wave, ray, is_any)
        else:
            meet_body(scene, wave, ray, body, is_any)


@inline
def _is_worth_a_try(wave: Wave, at: int, is_any: bool) -> bool:
    wave.patience[0] = maximum(wave.patience[0] - 1, 0)
    return not wave.patience[0] and run_alike(wave, at, is_any)


@inline
def _learn(patience: Array, has_paid: bool) -> None:
    """While bundles keep having to part, twice as many are passed over each time."""
    patience[1] = clamp(patience[1] + (-1 if has_paid else 1), 0, _MOST_DOUBLINGS)
    patience[0] = 0 if has_paid else 1 << patience[1]


@inline
def _list_marked(marks: Array, place: int, rays: Array) -> int:
    """Returns how many."""
    count = 0
    for word in range(len(marks) // FEW_BODIES):
        bits = marks[FEW_BODIES * word + place]
        if bits == -1:
            for first in range(0, 64, BUNDLE):
                store(rays, count + first, ramp(BUNDLE) + (64 * word + first))
            bits, count = 0, count + 64
        while bits:
            number, bits = take_lowest(bits)
            rays[count], count = 64 * word + number, count + 1
    return count


@routine
def cast_ray(
    scene: RayScene, origin: Vec3, direction: Vec3, limit: float, time: float, is_any: bool
) -> LoneHit:
    """One ray, given as scalars, with no wave needed. Its direction may have any length."""
    wave = small_wave(local(SmallRoom, 1)[0], local(np.int64, 1))
    wave.view.time, wave.slot[0], wave.face[0], wave.u[0], wave.v[0] = time, NONE, NONE, 0.0, 0.0
    set_rays(wave, 0, origin, splat(Vec3(0, 0, 0), 8), splat(unit(direction), 8), splat(limit, 8))
    for body in scene.forest.planes:
        meet_body(scene, wave, 0, body, is_any)
    walk_bodies(scene, wave, 0, is_any)
    return LoneHit(wave.distance[0], wave.slot[0], wave.face[0], wave.u[0], wave.v[0])
