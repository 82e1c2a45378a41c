"""One ray at a time: through the trees as they are first built, and against shapes and sprites."""

import numpy as np

from raylume.query.data import STACK_SIZE, Ray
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
    record_hit,
    take_triangle,
)
from raylume.query.ray_scene import Placement, RayScene, set_placement, xyz
from raylume.query.shapes import meet_shape, sides_shown, slot_of
from raylume.query.walking import DONE, Beam, beam_of_one, next_leaf
from raylume.query.wave import Flyer, Ticket, Wave
from raylume.query.wrapping import meet_holed_shape
from raylume.simd import (
    Array,
    Vec3,
    dot,
    inline,
    lane_bits,
    load,
    local,
    lowest_bit,
    routine,
    splat,
)
from raylume.world.attributes import material_of
from raylume.world.data import HIDDEN, MESH, SPRITE, Body, World
from raylume.world.placed import Placed, set_frame
from raylume.world.placing import axes_of, center_of, is_shown, own_extents
from raylume.world.view import View


@routine
def walk_alone(scene: RayScene, wave: Wave, ray: int, is_any: bool) -> None:
    forest, stack = scene.forest, local(np.int64, STACK_SIZE)
    for body in forest.planes:
        meet_body(scene, wave, ray, body, is_any)
    tree, beam = forest.top, _beam(wave, ray, scene.placements[len(scene.placements) - 1])
    stack[0], top = 0, 1
    while wave.distance[ray] > 0:
        leaf, top = next_leaf(tree.nodes, beam, stack, top, wave.distance[ray] * FURTHER)
        if leaf == DONE:
            return
        meet_body(scene, wave, ray, tree.order[tree.leaves[leaf, 0]], is_any)


@inline
def _beam(wave: Wave, ray: int, placement: Placement) -> Beam:
    origin, direction = own_ray(wave, ray, placement)
    return beam_of_one(Ray(xyz(origin), xyz(direction)), 0.0)


@inline
def _vector(numbers: Array, ray: int) -> Vec3:
    return Vec3(numbers[3 * ray], numbers[3 * ray + 1], numbers[3 * ray + 2])


@inline
def ray_about(wave: Wave, ray: int, placement: Placement) -> Ray:
    """A ray along the world's axes, but measured from a body's centre, in float64."""
    origin = _vector(wave.bases, ray) - xyz(placement.center)
    origin += _vector(wave.offsets, ray) - xyz(placement.center_rest)
    return Ray(origin, _vector(wave.directions, ray))


@routine
def meet_body(scene: RayScene, wave: Wave, ray: int, number: int, is_any: bool) -> None:
    body, placed = scene.world.bodies[number], scene.placed[number]
    if placed.kind == HIDDEN or not is_shown(body, wave.view):
        return
    placement = scene.placements[number]
    if placed.kind < MESH:
        _meet_shape(scene.world, wave, ray, placed, placement, is_any)
    elif placed.kind == SPRITE:
        _meet_sprite(scene, wave, ray, body, is_any)
    elif placed.kind == MESH:
        _meet_mesh(scene, wave, ray, placed, placement, is_any)


@inline
def _meet_shape(
    world: World, wave: Wave, ray: int, placed: Placed, placement: Placement, is_any: bool
) -> None:
    origin, direction = ray_about(wave, ray, placement)
    sides = sides_shown(placed, material_of(world, placed.first_slot))
    limit = wave.distance[ray] * FURTHER
    if placed.has_holes:
        wide = splat(origin, 4), splat(direction, 4), splat(limit, 4)
        are_hit, distances, faces = meet_holed_shape(
            world, placed, wide[0], wide[1], wide[2], sides
        )
        is_hit, distance, face = are_hit[0], distances[0], faces[0]
    else:  # A sphere far away needs a direction whose length is 1 to the last bit.
        rate = 1.5 - 0.5 * dot(direction, direction)
        is_hit, distance, face = meet_shape(placed, origin, direction * rate, limit, sides)
    if is_hit and is_nearest(wave, ray, distance, slot_of(placed, face), face):
        record_hit(wave, ray, distance, slot_of(placed, face), face, is_any)


@inline
def _meet_sprite(scene: RayScene, wave: Wave, ray: int, body: Body, is_any: bool) -> None:
    """It turns to the ray, as it would to a camera that looked along it."""
    world, view = scene.world, local(View, 1)[0]
    view.eye = _vector(wave.bases, ray) + _vector(wave.offsets, ray)
    view.forward, view.right, view.time = (
        _vector(wave.directions, ray),
        Vec3(0, 0, 0),
        wave.view.time,
    )
    placed, placement = local(Placed, 1)[0], local(Placement, 1)[0]
    x, y, z, placed.texture = axes_of(world, view, body)
    placed.kind, placed.model, placement.first_slot = MESH, body.model, body.first_slot
    set_frame(placed, x, y, z, Vec3(0, 0, 0), own_extents(world, body))
    if placed.kind != HIDDEN:
        center = center_of(world, body, y)
        set_placement(placement, center, placed.row_x, placed.row_y, placed.row_z)
        _meet_mesh(scene, wave, ray, placed, placement, is_any)


@routine
def _meet_mesh(
    scene: RayScene, wave: Wave, ray: int, placed: Placed, placement: Placement, is_any: bool
) -> None:
    forest, stack = scene.forest, local(np.int64, STACK_SIZE)
    queue, flyer, ticket = local(Queue, 1)[0], local(Flyer, 1)[0], local(Ticket, 1)[0]
    for place in range(4):
        enlist(queue, place, wave, ray, placement)
    work_out(queue, 0)
    take_off(flyer, ticket, scene.courses, queue, 0)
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
        keep_weights(crossings, weights)
        places = lane_bits(is_crossed)
        while places:
            place, places = lowest_bit(places), places & (places - 1)
            slack, face, material = leaf.slack[place], leaf.faces[place], leaf.materials[place]
            triangle = Triangle(placed, placement, corners, place, slack, face, material)
            if take_triangle(scene.world, wave, ticket, triangle, crossings, is_any):
                shorten(flyer, ticket, wave.distance[ray])
