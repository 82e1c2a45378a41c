"""One ray at a time: through the trees as they are first built, and against shapes and sprites."""

import numpy as np

from raylume.query.cloud_hits import meet_cloud
from raylume.query.culling import Bundle, take_rays
from raylume.query.data import STACK_SIZE, Ray, xyz
from raylume.query.flyers import (
    FURTHER,
    Queue,
    crossed,
    enlist,
    own_ray,
    sheared,
    shorten,
    take_off,
    work_out,
)
from raylume.query.hits import (
    Crossings,
    Triangle,
    is_nearest,
    keep_weights,
    measure,
    record_details,
    record_hit,
    take_triangle,
)
from raylume.query.ray_scene import Placement, RayScene
from raylume.query.shape_hits import SHAPE_WIDTH, meet_shape_with
from raylume.query.walking import DONE, Beam, beam_of_one, next_leaf
from raylume.query.wave import Flyer, Ticket, Wave, vector_at
from raylume.simd import Vec3, dot, inline, lane_bits, load, local, lowest_bit, ramp, routine, splat
from raylume.world.attributes import is_solid_at, material_of
from raylume.world.data import HIDDEN, MESH, SPRITE, Body
from raylume.world.placed import Placed
from raylume.world.placing import axes_of, center_of, is_shown
from raylume.world.view import View


@routine
def walk_bodies(scene: RayScene, wave: Wave, ray: int, is_any: bool) -> None:
    tree, stack = scene.forest.top, local(np.int64, STACK_SIZE)
    beam = _beam(wave, ray, scene.placements[len(scene.placements) - 1])
    stack[0], top = 0, 1
    while wave.distance[ray] > 0:
        leaf, top = next_leaf(tree.nodes, beam, stack, top, wave.distance[ray] * FURTHER)
        if leaf == DONE:
            return
        meet_body(scene, wave, ray, tree.order[tree.leaves[leaf, 0]], is_any)


@inline
def _beam(wave: Wave, ray: int, placement: Placement) -> Beam:
    origin, direction = own_ray(wave, ray, placement)
    return beam_of_one(Ray(xyz(origin), xyz(direction)), 0.0, 0.0)


@routine
def meet_body(scene: RayScene, wave: Wave, ray: int, number: int, is_any: bool) -> None:
    body, placed = scene.world.bodies[number], scene.placed[number]
    if placed.kind == HIDDEN or not is_shown(body, wave.view):
        return
    placement = scene.placements[number]
    if placed.kind < MESH:
        bundle = local(Bundle, 1)[0]
        take_rays(bundle, wave, ray, ramp(SHAPE_WIDTH))
        meet_shape_with(scene, wave, bundle, ray, 1, number, is_any)
    elif placed.kind == SPRITE:
        _meet_sprite(scene, wave, ray, body, is_any)
    elif placed.kind == MESH:
        _meet_mesh(scene, wave, ray, placed, placement, is_any)
    else:
        meet_cloud(scene, wave, ray, number, is_any)


@inline
def _meet_sprite(scene: RayScene, wave: Wave, ray: int, body: Body, is_any: bool) -> None:
    """It turns to the ray, as it would to a camera that looked along it."""
    world, view = scene.world, local(View, 1)[0]
    view.eye = vector_at(wave.bases, ray) + vector_at(wave.offsets, ray)
    view.forward, view.right, view.time = (
        vector_at(wave.directions, ray),
        Vec3(0, 0, 0),
        wave.view.time,
    )
    placed = local(Placed, 1)[0]
    x, y, z, placed.texture = axes_of(world, view, body)
    to_center = center_of(world, body, y) - view.eye
    distance = dot(to_center, z) / dot(view.forward, z)
    offset = view.forward * distance - to_center
    across, upward = dot(offset, x) / dot(x, x) + 0.5, dot(offset, y) / dot(y, y) + 0.5
    if not (0 <= across <= 1 and 0 <= upward <= 1):
        return
    face, slot, placed.model = int(across < upward), body.first_slot, body.model
    u, v = (across, upward - across) if face else (across - upward, upward)
    if not is_nearest(wave, ray, distance, slot, face):
        return
    has_holes = material_of(world, slot).has_holes
    if not has_holes or is_solid_at(world, placed, slot, face, splat(u, 4), splat(v, 4))[0]:
        record_hit(wave, ray, distance, slot, face, is_any)
        record_details(wave, ray, u, v, z)


@routine
def _meet_mesh(
    scene: RayScene, wave: Wave, ray: int, placed: Placed, placement: Placement, is_any: bool
) -> None:
    forest, stack = scene.forest, local(np.int64, STACK_SIZE)
    queue, flyer, ticket = local(Queue, 1)[0], local(Flyer, 1)[0], local(Ticket, 1)[0]
    for place in range(4):
        enlist(queue, place, wave, ray, placement)
    take_off(flyer, ticket, scene.wide.courses, work_out(queue, 0), 0)
    tree, beam, crossings = (
        forest.trees[placed.model],
        _beam(wave, ray, placement),
        local(Crossings, 1)[0],
    )
    ticket.ray, stack[0], top = ray, 0, 1
    while wave.distance[ray] > 0:
        limit = wave.distance[ray] * FURTHER
        number, top = next_leaf(forest.nodes[tree.nodes :], beam, stack, top, limit)
        if number == DONE:
            return
        leaf = forest.leaves[tree.leaves + number]
        corners = leaf.corners.flat
        is_crossed, weights = crossed(flyer, load(leaf.slack, 0, 4), sheared(flyer, corners))
        places = lane_bits(is_crossed)
        if places:
            keep_weights(crossings, weights)
            measure(crossings, ticket, corners, load(leaf.slack, 0, 4), is_any)
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            face, material = leaf.faces[place], leaf.materials[place]
            triangle = Triangle(placed, placement, corners, place, face, material)
            if take_triangle(scene.world, wave, ticket, triangle, crossings, is_any):
                shorten(flyer, ticket, wave.distance[ray])
