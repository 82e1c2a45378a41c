"""Scattered rays against a mesh of one leaf, such as a floor or a wall, with no walk at all."""

from typing import Annotated

import numpy as np

from raylume.query.culling import take_lowest
from raylume.query.data import Leaf, Ray
from raylume.query.flyers import (
    Queue,
    Shear,
    enlist,
    in_shear,
    longest_axis,
    shear_of,
    turned,
    weighed,
)
from raylume.query.hits import is_nearest, leaf_normals, measured, record_details, record_hit
from raylume.query.lone import meet_body
from raylume.query.ray_scene import RayScene
from raylume.query.wave import FLIGHT, Wave, vectors_at
from raylume.simd import (
    INF,
    Array,
    Ints,
    Record,
    Vec3,
    column_of,
    inline,
    lane_bits,
    local,
    minimum,
    ramp,
    routine,
    select,
    splat,
    store,
    store_columns,
)

_WIDTH = 4
_Numbers = Annotated[Array, np.float32, FLIGHT]


class _Found(Record):
    """Where each ray of a queue first crosses the leaf."""

    distance: _Numbers
    u: _Numbers
    v: _Numbers
    place: Annotated[Array, np.int32, FLIGHT]
    normals: Annotated[Array, np.float32, 3, 4]  # of the leaf's triangles


@inline
def is_panel(scene: RayScene, body: int) -> bool:
    placement = scene.placements[body]
    is_plain = placement.is_plain_mesh != 0 and not placement.is_choosy
    return is_plain and scene.forest.trees[placement.model].leaf_count == 1


@routine
def meet_panel(scene: RayScene, wave: Wave, body: int, rays: Array, is_any: bool) -> None:
    placement, queue, found = scene.placements[body], local(Queue, 1)[0], local(_Found, 1)[0]
    leaf = scene.forest.leaves[scene.forest.trees[placement.model].leaves]
    store_columns(found.normals, 0, leaf_normals(leaf.corners.flat))
    for first in range(0, len(rays), FLIGHT):
        some, hits, doubts = rays[first : minimum(first + FLIGHT, len(rays))], 0, 0
        for number in range(len(some)):
            enlist(queue, number, wave, some[number], placement)
        for at in range(0, len(some), _WIDTH):
            hit_lanes, doubtful_lanes = _cross(leaf, queue, found, at, len(some) - at)
            hits, doubts = hits | hit_lanes << at, doubts | doubtful_lanes << at
        while hits:
            number, hits = take_lowest(hits)
            _take(wave, some[number], leaf, placement.first_slot, found, number, is_any)
        while doubts:
            number, doubts = take_lowest(doubts)
            meet_body(scene, wave, some[number], body, is_any)


@inline
def _cross(leaf: Leaf, queue: Queue, found: _Found, at: int, count: int) -> tuple[int, int]:
    """The lanes that hit, and those with a tie or a rough distance, which must walk alone."""
    is_live = ramp(_WIDTH) < count
    rays = Ray(vectors_at(queue.origins, at, is_live), vectors_at(queue.directions, at, is_live))
    axis = longest_axis(rays.direction)
    shear, is_doubtful = shear_of(rays, axis), splat(False, _WIDTH)
    best = splat(INF, _WIDTH), splat(0.0, _WIDTH), splat(0.0, _WIDTH), splat(0, _WIDTH)
    for place in range(4):
        if leaf.corners[0, 0, place] == INF:
            continue
        a, b = _corner(leaf, 0, place, shear, axis), _corner(leaf, 1, place, shear, axis)
        is_inside, weights = weighed((a, b, _corner(leaf, 2, place, shear, axis)))
        slack = leaf.slack[place]
        distance, u, v, is_rough = measured(
            weights, slack, shear.origin_z, shear.rate_z, shear.size
        )
        is_doubtful |= is_inside & (is_rough | (distance == best[0]))
        best = select(
            is_inside & (distance > 0) & (distance < best[0]), (distance, u, v, place), best
        )
    store(found.distance, at, best[0])
    store(found.u, at, best[1])
    store(found.v, at, best[2])
    store(found.place, at, best[3])
    return lane_bits(is_live & ~is_doubtful & (best[0] < INF)), lane_bits(is_live & is_doubtful)


@inline
def _corner(leaf: Leaf, corner: int, place: int, shear: Shear, axis: Ints) -> Vec3:
    return in_shear(turned(splat(column_of(leaf.corners[corner], place), _WIDTH), axis), shear)


@inline
def _take(
    wave: Wave, ray: int, leaf: Leaf, first_slot: int, found: _Found, number: int, is_any: bool
) -> None:
    place, distance = found.place[number], found.distance[number]
    slot, face = first_slot + leaf.materials[place], leaf.faces[place]
    if is_nearest(wave, ray, distance, slot, face):
        record_hit(wave, ray, distance, slot, face, is_any)
        record_details(wave, ray, found.u[number], found.v[number], column_of(found.normals, place))
