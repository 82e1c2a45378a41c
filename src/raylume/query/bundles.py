"""Sixteen rays that run alike walk the trees together, as one beam.

That is quicker than flight while the beam is thin beside what it meets. So a bundle has a budget,
and when that is spent its rays go on apart, with what they have found so far.
"""

from typing import Annotated

import numpy as np

from raylume.query.data import STACK_SIZE, Ray
from raylume.query.fitting import PADDING, four_vectors, store_four_vectors
from raylume.query.flyers import FURTHER, Shear, in_own_axes, longest_axis, shear_of, weighed
from raylume.query.hits import (
    Crossings,
    Triangle,
    are_nearest,
    count_as_hits,
    keep_weights,
    leaf_normals,
    measure_weights,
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
    Mask,
    Record,
    Vec3,
    any_of,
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
_HALF = BUNDLE // 2
_CULL_PADDING = 2e-6
_WIDEST, _WIDEST_FOR_SHADOWS = 0.08, 0.04
"""Directions that differ by more than this are not worth a try."""
_A_RAY, _A_SHADOW_RAY = 3, 2
"""The budget that a ray brings to a mesh: what it would cost in flight, in tests of a triangle."""
_A_LEAF, _A_BODY = 2, 3


_Sixteen = Annotated[Array, np.float32, BUNDLE]


class Shears(Record):
    """A bundle's `Shear`, where any four lanes are quick to reach."""

    slope_x: _Sixteen
    slope_y: _Sixteen
    shift_x: _Sixteen
    shift_y: _Sixteen
    origin_z: _Sixteen
    rate_z: _Sixteen
    size: _Sixteen


@inline
def may_reach(wave: Wave, at: int, placement: Placement, is_live: Mask) -> Mask:
    """Which of a bundle's rays may reach a body's box."""
    lanes = local(np.int32, BUNDLE)
    for first in range(0, BUNDLE, _HALF):  # A whole bundle would not fit the registers.
        store(lanes, first, select(_is_not_parted(wave, at + first, placement), 1, 0))
    return is_live & (load(lanes, 0, BUNDLE) != 0)


@inline
def _is_not_parted(wave: Wave, at: int, placement: Placement) -> Mask:
    """Whether no plane lies between a ray and a box. That takes no division."""
    limit = load(wave.distance, at, _HALF)
    origin = origins_about(wave, at, placement, limit)
    if not any_of(largest(abs(origin) - placement.reach) > 0):
        return limit > 0
    reach = placement.reach + _CULL_PADDING * (largest(abs(origin)) + largest(placement.reach))
    direction = vectors_at(wave.directions, at, limit)
    size = abs(direction)
    across = Vec3(reach.y, reach.z, reach.x) * Vec3(size.z, size.x, size.y)
    across += Vec3(reach.z, reach.x, reach.y) * Vec3(size.y, size.z, size.x)
    moment = abs(cross(origin, direction))
    is_in_line = (moment.x <= across.x) & (moment.y <= across.y) & (moment.z <= across.z)
    if not any_of(is_in_line):
        return is_in_line
    end = origin + direction * limit
    gap = largest(greater(lesser(origin, end), -greater(origin, end)) - reach)
    return is_in_line & (gap <= 0) & (limit > 0)


@inline
def run_alike(wave: Wave, at: int, is_any: bool) -> bool:
    """A quick look, at the first ray and three others."""
    first, spread = load(wave.directions, 3 * at, 4), splat(0.0, 4)
    for ray in (5, 10, 14):
        spread = greater(spread, abs(load(wave.directions, 3 * (at + ray), 4) - first))
    return not any_of(spread > (_WIDEST_FOR_SHADOWS if is_any else _WIDEST))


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
    axis, shears = greatest(select(is_live, axes, 0)), local(Shears, 1)[0]
    if any_of(is_live & (axes != axis)):
        return -1
    _keep_shears(shears, shear_of(rays, splat(axis, BUNDLE)), is_live)
    while number != DONE and budget >= 0:
        leaf = forest.leaves[tree.leaves + number]
        _bound_triangles(leaf.corners.flat, bounds)
        places = entering(beam, bounds, limit)[1]
        while places:
            place, places, budget = lowest_bit(places), places & (places - 1), budget - 1
            face, material = leaf.faces[place], leaf.materials[place]
            triangle = Triangle(placed, placement, leaf.corners.flat, place, face, material)
            _meet_triangle(scene.world, wave, at, shears, axis, triangle, leaf.slack[place], is_any)
        limit, budget = _limit(wave, at, is_live), budget - _A_LEAF
        number, top = _next_leaf(nodes, beam, stack, top, limit)
    return maximum(budget, 0) if number == DONE else -1


@inline
def _keep_shears(shears: Shears, shear: Shear, is_live: Mask) -> None:
    store(shears.slope_x, 0, shear.slope_x)
    store(shears.slope_y, 0, shear.slope_y)
    store(shears.shift_x, 0, select(is_live, shear.shift_x, np.nan))  # which misses everything
    store(shears.shift_y, 0, shear.shift_y)
    store(shears.origin_z, 0, shear.origin_z)
    store(shears.rate_z, 0, shear.rate_z)
    store(shears.size, 0, shear.size)


@inline
def _meet_triangle(
    world: World,
    wave: Wave,
    at: int,
    shears: Shears,
    axis: int,
    triangle: Triangle,
    slack: float,
    is_any: bool,
) -> None:
    """Four rays at a time, as a small triangle is passed through by few of the sixteen."""
    corners, weighings, quarters = triangle.corners[triangle.place :], local(Crossings, 4), 0
    a, b, c = _corner(corners, axis), _corner(corners[12:], axis), _corner(corners[24:], axis)
    are_inside = local(np.int32, BUNDLE)
    for number in range(4):
        lane = 4 * number
        is_inside, weights = weighed(
            (_sheared(a, shears, lane), _sheared(b, shears, lane), _sheared(c, shears, lane))
        )
        keep_weights(weighings[number], weights)
        store(are_inside, lane, select(is_inside, -1, 0))
        quarters |= any_of(is_inside) << number
    while quarters:
        number, quarters = lowest_bit(quarters), quarters & (quarters - 1)
        lane, crossings = 4 * number, weighings[number]
        is_inside, rate_z = load(are_inside, lane, 4) != 0, load(shears.rate_z, lane, 4)
        origin_z, size = load(shears.origin_z, lane, 4), load(shears.size, lane, 4)
        is_rough = measure_weights(crossings, slack, origin_z, rate_z, size) & is_inside
        if any_of(is_rough):
            _refine(wave, at + lane, triangle, lane_bits(is_rough), crossings)
        is_front = load(crossings.whole, 0, 4) * rate_z < 0
        _take(world, wave, at + lane, triangle, is_inside, is_front, crossings, is_any)


@inline
def _bound_triangles(corners: Array, planes: Array) -> None:
    """As a node's. The box of a spare place is at infinity."""
    a, b, c = four_vectors(corners, 0), four_vectors(corners, 12), four_vectors(corners, 24)
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    pad = select(a.x < INF, PADDING * largest(greater(-low, high)), 0.0)
    store_four_vectors(planes, low - pad)
    store_four_vectors(planes[12:], high + pad)


@inline
def _corner(numbers: Array, axis: int) -> Vec3:
    """In every lane, with the axes turned so that this one is z."""
    x, y = select(axis == 2, 0, axis + 1), select(axis == 0, 2, axis - 1)
    return splat(Vec3(numbers[4 * x], numbers[4 * y], numbers[4 * axis]), 4)


@inline
def _sheared(corner: Vec3, shears: Shears, lane: int) -> Vec3:
    x = corner.x - corner.z * load(shears.slope_x, lane, 4) - load(shears.shift_x, lane, 4)
    y = corner.y - corner.z * load(shears.slope_y, lane, 4) - load(shears.shift_y, lane, 4)
    return Vec3(x, y, corner.z)


@routine
def _refine(wave: Wave, at: int, triangle: Triangle, lanes: int, crossings: Crossings) -> None:
    while lanes:
        refine(wave, at + lowest_bit(lanes), triangle, crossings, lowest_bit(lanes))
        lanes &= lanes - 1


@inline
def _take(
    world: World,
    wave: Wave,
    at: int,
    triangle: Triangle,
    is_hit: Mask,
    is_front: Mask,
    crossings: Crossings,
    is_any: bool,
) -> None:
    """As `take_triangle`, for four rays."""
    distance, slot = (
        load(crossings.distance, 0, 4),
        triangle.placement.first_slot + triangle.material,
    )
    is_hit &= are_nearest(wave, at, distance, slot, triangle.face)
    u, v = select(is_hit, (load(crossings.u, 0, 4), load(crossings.v, 0, 4)), (0.0, 0.0))
    if triangle.placement.is_choosy and any_of(is_hit):
        is_hit &= count_as_hits(world, triangle, is_front, u, v, is_any)
    record_hits(wave, at, is_hit, distance, slot, triangle.face, is_any)
    if not is_any:
        normals = leaf_normals(triangle.corners)
        store_where(wave.u, at, is_hit, u)
        store_where(wave.v, at, is_hit, v)
        store_where(wave.normal_x, at, is_hit, normals.x[triangle.place])
        store_where(wave.normal_y, at, is_hit, normals.y[triangle.place])
        store_where(wave.normal_z, at, is_hit, normals.z[triangle.place])
