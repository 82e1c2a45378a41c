"""Sixteen rays that run alike walk the trees together, as one beam.

That is quicker than flight while the beam is thin beside what it meets. So a bundle has a budget,
and when that is spent its rays go on apart, with what they have found so far.
"""

from typing import Annotated

import numpy as np

from raylume.query.culling import Bundle, lanes_reaching, rays_about
from raylume.query.data import STACK_SIZE, Ray, xyz
from raylume.query.fitting import PADDING, four_vectors, store_four_vectors
from raylume.query.flyers import (
    FURTHER,
    Shear,
    in_own_axes,
    in_shear,
    longest_axis,
    shear_of,
    weighed,
)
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
from raylume.query.ray_scene import Placement, RayScene
from raylume.query.shape_hits import meet_shape_with
from raylume.query.walking import DONE, Beam, beam_of_all, entering, next_leaf
from raylume.query.wave import BUNDLE, Wave
from raylume.simd import (
    INF,
    Array,
    Floats,
    Mask,
    Record,
    Vec3,
    all_of,
    any_of,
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
    packet_field,
    ramp,
    routine,
    select,
    splat,
    store,
    store_where,
    total,
)
from raylume.world.data import HIDDEN, MESH, World

_WIDEST, _WIDEST_FOR_SHADOWS = 0.08, 0.04
"""Directions that differ by more than this are not worth a try."""
_A_RAY, _A_SHADOW_RAY = 3, 2
"""The budget that a ray brings to a mesh: what it would cost in flight, in tests of a triangle."""
_A_LEAF, _A_BODY = 2, 3

_Lanes = Annotated[Floats, packet_field(np.float32, BUNDLE)]
_Numbers = Annotated[Array, np.float32, BUNDLE]


class Shears(Record):
    """A bundle's `Shear` in memory, as the registers are too few for it."""

    slope_x: _Lanes
    slope_y: _Lanes
    shift_x: _Lanes
    shift_y: _Lanes
    origin_z: _Lanes
    rate_z: _Lanes
    size: _Lanes


class _Crossings(Record):
    """Of a bundle with one triangle, where one lane is quick to reach."""

    distance: _Numbers
    u: _Numbers
    v: _Numbers


@inline
def run_alike(wave: Wave, at: int, is_any: bool) -> bool:
    """A quick look, at the first ray and three others."""
    first, spread = load(wave.directions, 3 * at, 4), splat(0.0, 4)
    for ray in (5, 10, 14):
        spread = greater(spread, abs(load(wave.directions, 3 * (at + ray), 4) - first))
    return not any_of(spread > (_WIDEST_FOR_SHADOWS if is_any else _WIDEST))


@routine
def walk_together(scene: RayScene, wave: Wave, bundle: Bundle, at: int, is_any: bool) -> bool:
    """Through the tree of bodies. False if they must part."""
    tree, stack = scene.forest.top, local(np.int64, STACK_SIZE)
    is_live = load(wave.distance, at, BUNDLE) > 0
    if not any_of(is_live):
        return True
    budget = total(select(is_live, 1, 0)) * (_A_SHADOW_RAY if is_any else _A_RAY)
    if tree.counts[0] == 1:
        return _meet_body(scene, wave, bundle, at, tree.order[0], budget, is_any) >= 0
    budget *= 2
    rays = rays_about(bundle, 0, scene.placements[len(scene.placements) - 1], is_live)
    beam, stack[0], top = _beam(rays, is_live), 0, 1
    while budget >= 0:
        leaf, top = _next_leaf(tree.nodes, beam, stack, top, _limit(wave, at))
        if leaf == DONE:
            return True
        body = tree.order[tree.leaves[leaf, 0]]
        budget = _meet_body(scene, wave, bundle, at, body, budget - _A_BODY, is_any)
    return False


@inline
def _meet_body(
    scene: RayScene, wave: Wave, bundle: Bundle, at: int, body: int, budget: int, is_any: bool
) -> int:
    """Returns what is left of the budget."""
    if scene.placements[body].is_plain_mesh:
        return _meet_mesh(scene, wave, bundle, at, body, budget, is_any)
    if HIDDEN < scene.placed[body].kind < MESH:
        meet_shape_with(scene, wave, bundle, at, BUNDLE, body, is_any)
        return budget
    lanes = lanes_reaching(scene, wave, bundle, at, body)
    while lanes:
        meet_body(scene, wave, at + lowest_bit(lanes), body, is_any)
        lanes &= lanes - 1
    return budget


@inline
def _own_rays(bundle: Bundle, placement: Placement) -> Ray:
    x, y, z = xyz(placement.column_x), xyz(placement.column_y), xyz(placement.column_z)
    origins, directions = rays_about(bundle, 0, placement, ramp(BUNDLE))
    return Ray(in_own_axes(x, y, z, origins), in_own_axes(x, y, z, directions))


@inline
def _beam(rays: Ray, is_live: Mask) -> Beam:
    if all_of(is_live):
        return beam_of_all(rays, True, 0.0, 0.0)[0]
    return beam_of_all(rays, is_live, 0.0, 0.0)[0]


@inline
def _limit(wave: Wave, at: int) -> float:
    return greatest(load(wave.distance, at, BUNDLE)) * FURTHER


@inline
def _next_leaf(nodes: Array, beam: Beam, stack: Array, top: int, limit: float) -> tuple[int, int]:
    return next_leaf(nodes, beam, stack, top if limit else 0, limit)


@routine
def _meet_mesh(
    scene: RayScene, wave: Wave, bundle: Bundle, at: int, body: int, budget: int, is_any: bool
) -> int:
    """Returns what is left of the budget."""
    forest, placed, placement = scene.forest, scene.placed[body], scene.placements[body]
    rays, tree = _own_rays(bundle, placement), forest.trees[placed.model]
    is_live, limit = load(wave.distance, at, BUNDLE) > 0, _limit(wave, at)
    beam, nodes = _beam(rays, is_live), forest.nodes[tree.nodes :]
    stack, bounds = local(np.int64, STACK_SIZE), local(np.float32, 24)
    stack[0] = 0
    number, top = _next_leaf(nodes, beam, stack, 1, limit)
    if number == DONE:
        return budget
    axes = longest_axis(rays.direction)
    axis, shears = greatest(select(is_live, axes, 0)), local(Shears, 1)[0]
    if any_of(is_live & (axes != axis)):
        return -1
    _keep_shears(shears, shear_of(rays, axis), is_live)
    while number != DONE and budget >= 0:
        leaf = forest.leaves[tree.leaves + number]
        _bound_triangles(leaf.corners.flat, bounds)
        places = entering(beam, bounds, limit)[1]
        while places:
            place, places, budget = lowest_bit(places), places & (places - 1), budget - 1
            face, material = leaf.faces[place], leaf.materials[place]
            triangle = Triangle(placed, placement, leaf.corners.flat, place, face, material)
            _meet_triangle(scene.world, wave, at, shears, axis, triangle, leaf.slack[place], is_any)
        limit, budget = _limit(wave, at), budget - _A_LEAF
        number, top = _next_leaf(nodes, beam, stack, top, limit)
    return maximum(budget, 0) if number == DONE else -1


@inline
def _keep_shears(shears: Shears, shear: Shear, is_live: Mask) -> None:
    shears.slope_x, shears.slope_y = shear.slope_x, shear.slope_y
    shears.shift_x = select(is_live, shear.shift_x, np.nan)  # which misses everything
    shears.shift_y, shears.origin_z = shear.shift_y, shear.origin_z
    shears.rate_z, shears.size = shear.rate_z, shear.size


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
    """As `take_triangle`, for a bundle."""
    corners = triangle.corners[triangle.place :]
    a, b = _sheared(corners, axis, shears), _sheared(corners[12:], axis, shears)
    is_hit, weights = weighed((a, b, _sheared(corners[24:], axis, shears)))
    if not any_of(is_hit):
        return
    distance, u, v, is_rough = measured(weights, slack, shears.origin_z, shears.rate_z, shears.size)
    if any_of(is_rough & is_hit):
        distance, u, v = _refined(wave, at, triangle, lane_bits(is_rough & is_hit), distance, u, v)
    slot = triangle.placement.first_slot + triangle.material
    is_hit &= are_nearest(wave, at, distance, slot, triangle.face)
    if not any_of(is_hit):
        return
    if triangle.placement.is_choosy:
        is_front, (u, v) = weights.whole * shears.rate_z < 0, select(is_hit, (u, v), (0.0, 0.0))
        is_hit &= count_as_hits(world, triangle, is_front, u, v, is_any)
    record_hits(wave, at, is_hit, distance, slot, triangle.face, is_any)
    if not is_any:
        normals = leaf_normals(triangle.corners)
        store_where(wave.u, at, is_hit, u)
        store_where(wave.v, at, is_hit, v)
        store_where(wave.normal_x, at, is_hit, normals.x[triangle.place])
        store_where(wave.normal_y, at, is_hit, normals.y[triangle.place])
        store_where(wave.normal_z, at, is_hit, normals.z[triangle.place])


@inline
def _bound_triangles(corners: Array, planes: Array) -> None:
    """As a node's. The box of a spare place is at infinity."""
    a, b, c = four_vectors(corners, 0), four_vectors(corners, 12), four_vectors(corners, 24)
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    pad = select(a.x < INF, PADDING * largest(greater(-low, high)), 0.0)
    store_four_vectors(planes, low - pad)
    store_four_vectors(planes[12:], high + pad)


@inline
def _sheared(corner: Array, axis: int, shears: Shears) -> Vec3:
    """In every lane, with the axes turned so that this one is z."""
    x, y = select(axis == 2, 0, axis + 1), select(axis == 0, 2, axis - 1)
    return in_shear(splat(Vec3(corner[4 * x], corner[4 * y], corner[4 * axis]), BUNDLE), shears)


@routine
def _refined(
    wave: Wave, at: int, triangle: Triangle, lanes: int, distance: Floats, u: Floats, v: Floats
) -> tuple[Floats, Floats, Floats]:
    found = local(_Crossings, 1)[0]
    store(found.distance, 0, distance)
    store(found.u, 0, u)
    store(found.v, 0, v)
    while lanes:
        refine(wave, at + lowest_bit(lanes), triangle, found, lowest_bit(lanes))
        lanes &= lanes - 1
    return load(found.distance, 0, BUNDLE), load(found.u, 0, BUNDLE), load(found.v, 0, BUNDLE)
