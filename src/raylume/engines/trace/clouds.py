"""Rays against points and lines, which face the viewer and are never thinner than a pixel."""

from typing import NamedTuple

import numpy as np

from raylume.engines.trace.data import WIDTH, Probe, Scratch, Tracer
from raylume.engines.trace.layers import (
    add_layer,
    is_listed,
    is_worth_listing,
    next_layer,
    start_list,
)
from raylume.engines.trace.triangles import take_hits
from raylume.query.data import STACK_SIZE, Leaf, Ray
from raylume.query.fitting import four_vectors
from raylume.query.shapes import closest_pass
from raylume.query.walking import DONE, Beam, beam_of_all, beam_of_one, lane_of, next_leaf
from raylume.shading.surface import is_see_through
from raylume.simd import (
    INF,
    Floats,
    Mask,
    Vec3,
    any_of,
    clamp,
    column_of,
    cross,
    dot,
    greater,
    greatest,
    inline,
    lane_bits,
    largest,
    least,
    length,
    local,
    lowest_bit,
    routine,
    select,
    splat,
    sqrt,
    unit,
)
from raylume.world.attributes import material_of
from raylume.world.data import LINE_PIXELS, NONE, POINT_PIXELS, POINTS, MaterialRecord
from raylume.world.placed import ROUNDING, Placed, own_point, to_own_axes
from raylume.world.sampling import sample_map
from raylume.world.view import View

_REACH = 1.01
"""No corner of a point that is drawn at its least size is more pixels than this from its centre."""
_NEAREST, _SHADOW, _EVERY = range(3)
_BEAM_BUDGET = 1000
_NUDGE, _NUDGES = 4 * ROUNDING, 127


class Spot(NamedTuple):
    """Where rays cross one point or line. `u` and `v` are as a `Hit` has them."""

    is_hit: Mask
    distance: Floats
    u: Floats
    v: Floats
    radius: Floats


class Tube(NamedTuple):
    """Some rays stay within `width + spread * t` of the point `t` along one of them."""

    axis: Ray
    width: float
    spread: float


@inline
def pixel_width(view: View, depth: Floats) -> Floats:
    """In world units."""
    return greater(view.per_column, view.per_row) * (1.0 if view.is_orthographic else abs(depth))


@inline
def slack_for(view: View, origins: Vec3) -> tuple[float, float]:
    """The width and the spread of a beam that takes in what grows to fill a pixel."""
    spread = 0.0 if view.is_orthographic else pixel_width(view, 1.0)
    return pixel_width(view, greatest(length(origins))) * _REACH, spread * _REACH


@routine
def meet_cloud(
    stage: Tracer, scratch: Scratch, placed: Placed, probe: Probe, is_shadow: bool
) -> None:
    layers, slot = scratch.layers, placed.first_slot
    material = material_of(stage.world, slot)
    if not any_of(probe.distance > 0) or (is_shadow and material.lets_through == 1):
        return
    has_gone_through = probe.is_direct != 0 and scratch.paths[0].layers > 0
    if has_gone_through and is_worth_listing(scratch):
        start_list(layers, probe, slot)
        _search(stage, scratch, placed, layers.probe, _EVERY)
    if has_gone_through and is_listed(layers, slot):
        is_hit, distance, found = next_layer(layers, probe)
        take_hits(stage, probe, is_hit, distance, slot, found, False)
    else:
        _search(stage, scratch, placed, probe, _SHADOW if is_shadow else _NEAREST)


@routine
def _search(stage: Tracer, scratch: Scratch, placed: Placed, probe: Probe, sought: int) -> None:
    is_live = probe.distance > 0
    lanes = lane_bits(is_live)
    rays = Ray(own_point(placed, probe.origin), to_own_axes(placed, probe.direction))
    width, spread = slack_for(scratch.view, select(is_live, probe.origin, 0.0))
    # The tree's boxes allow for the thickness in the cloud's own axes, which may be squashed.
    rate = largest(Vec3(length(placed.row_x), length(placed.row_y), length(placed.row_z)))
    squashed = placed.thickness * rate - stage.world.meshes.models[placed.model].thickness
    width, spread = width * rate + greater(squashed, 0.0) * 0.71, spread * rate
    beam, is_narrow = beam_of_all(rays, is_live, width, spread)
    if is_narrow:
        tube = _tube_round(probe, lane_of(probe, lowest_bit(lanes)))
        if _walk(stage, scratch, placed, probe, beam, tube, _BEAM_BUDGET, sought):
            return
    while lanes:
        beam = beam_of_one(lane_of(rays, lowest_bit(lanes)), width, spread)
        tube = Tube(lane_of(probe, lowest_bit(lanes)), 0.0, 0.0)
        _walk(stage, scratch, placed, probe, beam, tube, len(stage.forest.leaves) + 1, sought)
        lanes &= lanes - 1


@inline
def _tube_round(probe: Probe, axis: Ray) -> Tube:
    is_live, lean = probe.distance > 0, probe.direction - axis.direction
    offset = probe.origin - axis.origin
    offset -= probe.direction * dot(offset, axis.direction)
    width = sqrt(greatest(select(is_live, dot(offset, offset), 0.0)))
    return Tube(axis, width, sqrt(greatest(select(is_live, dot(lean, lean), 0.0))))


@routine
def _walk(
    stage: Tracer,
    scratch: Scratch,
    placed: Placed,
    probe: Probe,
    beam: Beam,
    tube: Tube,
    budget: int,
    sought: int,
) -> bool:
    """Try the whole packet on all that is near a beam. False if that is over `budget` leaves."""
    forest, stack = stage.forest, local(np.int64, STACK_SIZE)
    tree = forest.trees[placed.model]
    stack[0], top = 0, 1
    for _ in range(budget):
        limit = greatest(probe.distance)
        number, top = next_leaf(forest.nodes[tree.nodes :], beam, stack, top if limit else 0, limit)
        if number == DONE:
            return True
        leaf = forest.leaves[tree.leaves + number]
        places = _places_near(stage, scratch.view, placed, probe, tube, leaf)
        while places:
            _meet_one(stage, scratch, placed, probe, leaf, lowest_bit(places), sought)
            places &= places - 1
    return False


@inline
def _places_near(
    stage: Tracer, view: View, placed: Placed, probe: Probe, tube: Tube, leaf: Leaf
) -> int:
    """A bit for each of a leaf's four that some ray may meet. It is one test in place of four."""
    start = _about_eye(stage, placed, four_vectors(leaf.corners.flat, 0))
    end = _about_eye(stage, placed, four_vectors(leaf.corners.flat, 12))
    origin, direction = tube.axis
    gap = closest_pass(start, end - start, origin, direction)[2]
    furthest = sqrt(greater(dot(start, start), dot(end, end)))
    is_round = material_of(stage.world, placed.first_slot).texture == NONE
    radius = placed.thickness * (0.501 if is_round else 0.71)
    slop = ROUNDING * (furthest + length(origin) + placed.radius)
    reach = greater(radius, pixel_width(view, furthest) * _REACH) + tube.width + slop
    longest = greater(dot(start - origin, start - origin), dot(end - origin, end - origin))
    reach += (sqrt(longest) + reach) * (tube.spread / greater(1 - tube.spread, 1e-9))
    is_near = dot(gap, gap) <= reach * reach
    if probe.is_direct and placed.kind == POINTS and any_of(is_near):  # Each has one depth.
        is_live, first = probe.distance > 0, dot(probe.origin, view.forward)
        last = first + dot(probe.direction, view.forward) * probe.distance
        depth = dot(start, view.forward)
        is_near &= depth + slop > least(select(is_live, first, INF))
        is_near &= depth - slop - _NUDGES * _NUDGE * furthest < greatest(
            select(is_live, last, -INF)
        )
    return lane_bits(is_near & (furthest < INF))


@inline
def _meet_one(
    stage: Tracer,
    scratch: Scratch,
    placed: Placed,
    probe: Probe,
    leaf: Leaf,
    place: int,
    sought: int,
) -> None:
    view = scratch.view
    material, face = material_of(stage.world, placed.first_slot), leaf.faces[place]
    start = _about_eye(stage, placed, column_of(leaf.corners[0], place))
    if placed.kind == POINTS:
        spot, edge = _meet_point(stage, view, placed, probe, material, start), Vec3(0, 0, 0)
    else:
        edge = _about_eye(stage, placed, column_of(leaf.corners[1], place)) - start
        spot = _meet_line(view, placed, probe, start, edge)
    distance = spot.distance
    if is_see_through(material):
        # A ray that has gone through one starts a little beyond it, and would skip any at the
        # same depth. So each is brought forward by its own small amount.
        distance -= (face & _NUDGES) * _NUDGE * length(start)
    is_hit = spot.is_hit & (distance > 0) & (distance < probe.distance)
    if not any_of(is_hit):
        return
    if placed.kind == POINTS and material.texture != NONE and material.has_holes | material.blends:
        is_hit &= _shows(stage, view, material, start, spot)
    if sought == _SHADOW:
        is_hit &= ~_starts_on(probe, start, edge, spot.radius)
    if sought == _EVERY:
        add_layer(scratch.layers, is_hit, distance, face, spot.u, spot.v)
    else:
        found = face, spot.u, spot.v
        take_hits(stage, probe, is_hit, distance, placed.first_slot, found, sought == _SHADOW)


@inline
def _about_eye(stage: Tracer, placed: Placed, corner: Vec3) -> Vec3:
    body = stage.world.bodies[stage.world.slots[placed.first_slot].body]
    own = corner - placed.own_eye
    return body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z


@inline
def _meet_point(
    stage: Tracer, view: View, placed: Placed, probe: Probe, material: MaterialRecord, center: Vec3
) -> Spot:
    """It lies parallel to the picture for the camera's own rays, and faces any other ray."""
    pixel = pixel_width(view, dot(center, view.forward))
    is_round = material.texture == NONE
    radius = greater(placed.thickness / 2, pixel * (POINT_PIXELS if is_round else 0.5))
    to_center, direction = center - probe.origin, probe.direction
    if probe.is_direct:
        distance = dot(to_center, view.forward) / dot(direction, view.forward)
        offset = direction * distance - to_center
        x, y = dot(offset, view.right), dot(offset, view.up)
    else:
        distance = dot(to_center, direction)
        offset = direction * distance - to_center
        right = unit(cross(direction, stage.world.up + Vec3(1e-4, 2e-4, 3e-4)))
        x, y = dot(offset, right), dot(offset, cross(right, direction))
    u, v = x * (0.5 / radius) + 0.5, y * (0.5 / radius) + 0.5
    is_hit = x * x + y * y <= radius * radius if is_round else greater(abs(x), abs(y)) <= radius
    return Spot(is_hit, distance, u, v, splat(radius, WIDTH))


@inline
def _shows(stage: Tracer, view: View, material: MaterialRecord, center: Vec3, spot: Spot) -> Mask:
    """Where a point's texture is not clear."""
    pixel, atlas = pixel_width(view, dot(center, view.forward)), stage.world.atlas
    footprint = select(spot.is_hit, pixel * 0.5 / spot.radius[0], INF)
    texel = sample_map(atlas, material.sampler, material.texture, spot.u, 1 - spot.v, footprint)
    return (texel >> 24 & 255) > (127 if material.has_holes else 0)


@inline
def _meet_line(view: View, placed: Placed, probe: Probe, start: Vec3, edge: Vec3) -> Spot:
    distance, along, gap = closest_pass(start, edge, probe.origin, probe.direction)
    pixel = pixel_width(view, dot(start, view.forward) + dot(edge, view.forward) * along)
    radius = greater(placed.thickness / 2, pixel * LINE_PIXELS)
    return Spot(dot(gap, gap) <= radius * radius, distance, along, along * 0, radius)


@inline
def _starts_on(probe: Probe, start: Vec3, edge: Vec3, radius: Floats) -> Mask:
    """Whether rays begin on a point or a line, which would turn to face them and shade itself."""
    offset = start - probe.origin
    gap = offset + edge * clamp(-dot(offset, edge) / dot(edge, edge), 0.0, 1.0)
    return dot(gap, gap) <= 2.02 * radius * radius
