"""Sixteen rays that run alike walk the trees together, as one beam.

That is quicker than flight while the beam is thin beside what it meets. So a bundle has a budget,
and when that is spent its rays go on apart, with what they have found so far.
"""

import numpy as np

from raylume.query.data import STACK_SIZE, Leaf, Ray
from raylume.query.fitting import PADDING, four_vectors
from raylume.query.flyers import FURTHER, Shear, in_own_axes, longest_axis, shear_of, weighed
from raylume.query.hits import (
    Triangle,
    are_nearest,
    count_as_hits,
    leaf_normals,
    measured,
    record_hits,
    refine,
)
from raylume.query.lone import meet_body
from raylume.query.ray_scene import Placement, RayScene, xyz
from raylume.query.shape_hits import meet_shape_with, origins_about
from raylume.query.walking import DONE, Beam, beam_of_all, entering, lane_of, next_leaf
from raylume.query.wave import Wave, vectors_at
from raylume.simd import (
    INF,
    Array,
    Floats,
    Mask,
    Vec3,
    any_of,
    component,
    cross,
    greater,
    greatest,
    inline,
    lane_bits,
    largest,
    lesser,
    load,
    local,
    lowest_bit,
    maximum,
    routine,
    select,
    splat,
    store,
    store_where,
    total,
)
from raylume.world.data import HIDDEN, MESH, World

BUNDLE = 16
_CULL_PADDING = 2e-6
_WIDEST = 0.08
"""Directions that differ by more than this are not worth a try."""
_A_RAY, _A_SHADOW_RAY = 3, 2
"""The budget that a ray brings to a mesh: what it would cost in flight, in tests of a triangle."""
_A_LEAF, _A_BODY = 2, 3


@inline
def may_reach(wave: Wave, at: int, placement: Placement, is_live: Mask) -> Mask:
    """Which rays no plane parts from a body's box. That takes no division."""
    origin, limit = origins_about(wave, at, placement, is_live), load(wave.distance, at, BUNDLE)
    is_live &= limit > 0
    if not any_of(largest(abs(origin) - placement.reach) > 0):
        return is_live
    reach = placement.reach + _CULL_PADDING * (largest(abs(origin)) + largest(placement.reach))
    direction = vectors_at(wave.directions, at, is_live)
    size = abs(direction)
    across = Vec3(reach.y, reach.z, reach.x) * Vec3(size.z, size.x, size.y)
    across += Vec3(reach.z, reach.x, reach.y) * Vec3(size.y, size.z, size.x)
    moment = abs(cross(origin, direction))
    is_live &= (moment.x <= across.x) & (moment.y <= across.y) & (moment.z <= across.z)
    if not any_of(is_live):
        return is_live
    end = origin + direction * limit
    return is_live & (largest(greater(lesser(origin, end), -greater(origin, end)) - reach) <= 0)


@inline
def run_alike(wave: Wave, at: int) -> bool:
    """A quick look, at the first ray and three others."""
    first, spread = load(wave.directions, 3 * at, 4), splat(0.0, 4)
    for ray in (5, 10, 14):
        spread = greater(spread, abs(load(wave.directions, 3 * (at + ray), 4) - first))
    return not any_of(spread > _WIDEST)


@routine
def walk_together(
    scene: RayScene, wave: Wave, at: int, is_live: Mask, body: int, is_any: bool
) -> bool:
    """Through one mesh or, by the last placement, the tree of bodies. False if they must part."""
    budget = total(select(is_live, 1, 0)) * (_A_SHADOW_RAY if is_any else _A_RAY)
    if body < len(scene.placements) - 1:
        return _meet_mesh(scene, wave, at, is_live, body, budget, is_any) >= 0
    tree, stack, budget = scene.forest.top, local(np.int64, STACK_SIZE), 2 * budget
    beam = _beam(_own_rays(wave, at, scene.placements[body], is_live), is_live)
    stack[0], top = 0, 1
    while budget >= 0:
        leaf, top = _next_leaf(tree.nodes, beam, stack, top, _limit(wave, at, is_live))
        if leaf == DONE:
            return True
        number = tree.order[tree.leaves[leaf, 0]]
        budget = _meet_body(scene, wave, at, is_live, number, budget - _A_BODY, is_any)
    return False


@inline
def _meet_body(
    scene: RayScene, wave: Wave, at: int, is_live: Mask, body: int, budget: int, is_any: bool
) -> int:
    """Returns what is left of the budget."""
    placed, placement = scene.placed[body], scene.placements[body]
    if HIDDEN < placed.kind < MESH:
        meet_shape_with(scene.world, wave, at, at + BUNDLE, placed, placement, is_any)
        return budget
    is_live = may_reach(wave, at, placement, is_live)
    lanes = lane_bits(is_live)
    if lanes and placement.is_plain_mesh:
        return _meet_mesh(scene, wave, at, is_live, body, budget, is_any)
    while lanes:
        meet_body(scene, wave, at + lowest_bit(lanes), body, is_any)
        lanes &= lanes - 1
    return budget


@inline
def _own_rays(wave: Wave, at: int, placement: Placement, like: Mask) -> Ray:
    x, y, z = xyz(placement.column_x), xyz(placement.column_y), xyz(placement.column_z)
    origins = in_own_axes(x, y, z, origins_about(wave, at, placement, like))
    return Ray(origins, in_own_axes(x, y, z, vectors_at(wave.directions, at, like)))


@inline
def _beam(rays: Ray, is_live: Mask) -> Beam:
    return beam_of_all(rays, is_live, lane_of(rays, lowest_bit(lane_bits(is_live))), 0.0, 0.0)[0]


@inline
def _limit(wave: Wave, at: int, is_live: Mask) -> float:
    return greatest(select(is_live, load(wave.distance, at, BUNDLE), 0.0)) * FURTHER


@inline
def _next_leaf(nodes: Array, beam: Beam, stack: Array, top: int, limit: float) -> tuple[int, int]:
    return next_leaf(nodes, beam, stack, top if limit else 0, limit)


@routine
def _meet_mesh(
    scene: RayScene, wave: Wave, at: int, is_live: Mask, body: int, budget: int, is_any: bool
) -> int:
    """Returns what is left of the budget."""
    forest, placed, placement = scene.forest, scene.placed[body], scene.placements[body]
    rays, tree = _own_rays(wave, at, placement, is_live), forest.trees[placed.model]
    beam, limit, nodes = _beam(rays, is_live), _limit(wave, at, is_live), forest.nodes[tree.nodes :]
    stack, bounds = local(np.int64, STACK_SIZE), local(np.float32, 24)
    stack[0] = 0
    number, top = _next_leaf(nodes, beam, stack, 1, limit)
    if number == DONE:
        return budget
    axes = longest_axis(rays.direction)
    shear, axis = shear_of(rays, axes), greatest(select(is_live, axes, 0))
    if any_of(is_live & (axes != axis)):
        return -1
    while number != DONE and budget >= 0:
        leaf = forest.leaves[tree.leaves + number]
        _bound_triangles(leaf.corners.flat, bounds)
        places = entering(beam, bounds, limit)[1]
        while places:
            place, places, budget = lowest_bit(places), places & (places - 1), budget - 1
            is_inside, weights = weighed(_sheared(leaf, place, shear, axis))
            if any_of(is_inside & is_live):
                face, material = leaf.faces[place], leaf.materials[place]
                triangle = Triangle(placed, placement, leaf.corners.flat, place, face, material)
                crossing = measured(
                    weights, leaf.slack[place], shear.origin_z, shear.rate_z, shear.size
                )
                is_front = weights.whole * shear.rate_z < 0
                _take(
                    scene.world, wave, at, triangle, is_inside & is_live, is_front, crossing, is_any
                )
                limit = _limit(wave, at, is_live)
        number, top = _next_leaf(nodes, beam, stack, top, limit)
        budget -= _A_LEAF
    return maximum(budget, 0) if number == DONE else -1


@inline
def _bound_triangles(corners: Array, planes: Array) -> None:
    """As a node's. The box of a spare place is at infinity."""
    a, b, c = four_vectors(corners, 0), four_vectors(corners, 12), four_vectors(corners, 24)
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    pad = select(a.x < INF, PADDING * largest(greater(-low, high)), 0.0)
    for axis in range(3):
        store(planes, 4 * axis, component(low, axis) - pad)
        store(planes, 4 * axis + 12, component(high, axis) + pad)


@inline
def _sheared(leaf: Leaf, place: int, shear: Shear, axis: int) -> tuple[Vec3, Vec3, Vec3]:
    corners = leaf.corners
    a, b = _corner(corners[0], place, shear, axis), _corner(corners[1], place, shear, axis)
    return a, b, _corner(corners[2], place, shear, axis)


@inline
def _corner(rows: Array, place: int, shear: Shear, axis: int) -> Vec3:
    x, y = rows[(0, 1, 2, 0, 1)[axis + 1], place], rows[(0, 1, 2, 0, 1)[axis + 2], place]
    z = splat(rows[axis, place], BUNDLE)
    return Vec3(x - z * shear.slope_x - shear.shift_x, y - z * shear.slope_y - shear.shift_y, z)


@inline
def _take(
    world: World,
    wave: Wave,
    at: int,
    triangle: Triangle,
    is_hit: Mask,
    is_front: Mask,
    crossing: tuple[Floats, Floats, Floats, Mask],
    is_any: bool,
) -> None:
    """As `take_triangle`, for the rays that pass through one."""
    distance, u, v, is_rough = crossing
    if any_of(is_hit & is_rough):
        distance, u, v = _refined(wave, at, triangle, lane_bits(is_hit & is_rough), distance, u, v)
    slot = triangle.placement.first_slot + triangle.material
    is_hit &= are_nearest(wave, at, distance, slot, triangle.face)
    if not any_of(is_hit):
        return
    if triangle.placement.is_choosy:
        is_hit &= count_as_hits(
            world, triangle, is_front, select(is_hit, u, 0.0), select(is_hit, v, 0.0), is_any
        )
    record_hits(wave, at, is_hit, distance, slot, triangle.face, is_any)
    if not is_any:
        normals = leaf_normals(triangle.corners)
        store_where(wave.u, at, is_hit, u)
        store_where(wave.v, at, is_hit, v)
        store_where(wave.normal_x, at, is_hit, normals.x[triangle.place])
        store_where(wave.normal_y, at, is_hit, normals.y[triangle.place])
        store_where(wave.normal_z, at, is_hit, normals.z[triangle.place])


@routine
def _refined(
    wave: Wave, at: int, triangle: Triangle, lanes: int, distance: Floats, u: Floats, v: Floats
) -> tuple[Floats, Floats, Floats]:
    distances, us, vs = (
        local(np.float32, BUNDLE),
        local(np.float32, BUNDLE),
        local(np.float32, BUNDLE),
    )
    store(distances, 0, distance)
    store(us, 0, u)
    store(vs, 0, v)
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        refine(wave, at + lane, triangle, distances[lane:], us[lane:], vs[lane:])
    return load(distances, 0, BUNDLE), load(us, 0, BUNDLE), load(vs, 0, BUNDLE)
