"""One ray against points or lines, each of which turns to face it."""

import numpy as np

from raylume.query.closeness import closest_on_segment
from raylume.query.data import STACK_SIZE, Ray, xyz
from raylume.query.flyers import FURTHER, own_ray
from raylume.query.hits import is_nearest, record_hit
from raylume.query.ray_scene import RayScene
from raylume.query.shape_hits import ray_about
from raylume.query.shapes import closest_pass
from raylume.query.walking import DONE, beam_of_one, next_leaf
from raylume.query.wave import Wave
from raylume.simd import (
    Vec3,
    column_of,
    cross,
    dot,
    greater,
    inline,
    largest,
    length,
    local,
    routine,
    splat,
    unit,
)
from raylume.world.attributes import is_solid_texel, material_of
from raylume.world.data import NONE, POINTS, Body, World
from raylume.world.placed import Placed
from raylume.world.placing import thickness_of


@routine
def meet_cloud(scene: RayScene, wave: Wave, ray: int, number: int, is_any: bool) -> None:
    world, forest, placement = scene.world, scene.forest, scene.placements[number]
    body, placed, stack = world.bodies[number], scene.placed[number], local(np.int64, STACK_SIZE)
    tree, radius, line = (
        forest.trees[body.model],
        thickness_of(world, body) / 2,
        ray_about(wave, ray, placement),
    )
    # The tree's boxes allow for the thickness in the cloud's own axes, which may be squashed.
    rate = largest(Vec3(length(placed.row_x), length(placed.row_y), length(placed.row_z)))
    width = greater(2 * radius * rate - world.meshes.models[body.model].thickness, 0.0)
    origin, direction = own_ray(wave, ray, placement)
    beam = beam_of_one(Ray(xyz(origin), xyz(direction)), width, 0.0)
    stack[0], top = 0, 1
    while wave.distance[ray] > 0:
        limit = wave.distance[ray] * FURTHER
        found, top = next_leaf(forest.nodes[tree.nodes :], beam, stack, top, limit)
        if found == DONE:
            return
        leaf = forest.leaves[tree.leaves + found]
        for place in range(4):
            start = _in_world_axes(body, column_of(leaf.corners[0], place)) - line.origin
            end = _in_world_axes(body, column_of(leaf.corners[1], place)) - line.origin
            is_hit, distance, u, v = _meet(world, placed, start, end, line.direction, radius)
            if is_hit and is_nearest(wave, ray, distance, body.first_slot, leaf.faces[place]):
                record_hit(wave, ray, distance, body.first_slot, leaf.faces[place], is_any)
                wave.u[ray], wave.v[ray] = u, v


@inline
def _in_world_axes(body: Body, own: Vec3) -> Vec3:
    return body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z


@inline
def _meet(
    world: World, placed: Placed, start: Vec3, end: Vec3, direction: Vec3, radius: float
) -> tuple[bool, float, float, float]:
    """Whether a ray from the origin hits, the distance, and u and v as a `Hit` has them."""
    edge, material = end - start, material_of(world, placed.first_slot)
    distance, along, gap = closest_pass(start, edge, Vec3(0, 0, 0), direction)
    aside = closest_on_segment(start, end)
    is_apart = dot(aside, aside) > 1.1 * radius * radius  # A ray that leaves one must miss it.
    is_hit = is_apart and dot(gap, gap) <= radius * radius
    if placed.kind != POINTS:
        return is_hit, distance, along, 0.0
    right = unit(cross(direction, world.up + Vec3(1e-4, 2e-4, 3e-4)))
    u = 0.5 - dot(gap, right) / (2 * radius)
    v = 0.5 - dot(gap, cross(right, direction)) / (2 * radius)
    if material.texture != NONE:  # Then it is square.
        is_hit = is_apart and greater(abs(u - 0.5), abs(v - 0.5)) <= 0.5
        if is_hit and material.has_holes:
            is_hit = is_solid_texel(world, placed, material, splat(u, 4), splat(1 - v, 4))[0]
    return is_hit, distance, u, v
