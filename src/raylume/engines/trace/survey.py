"""What a whole block of pixels can meet, worked out once from the rays through its four corners.

If all four meet the same wall or plane, so does every ray between them, and a flat mirror keeps
the bundle together for the next segment. Packets then try only the objects that come near it.
"""

import numpy as np

from raylume.engines.trace.data import (
    FEW_BODIES,
    MOST_NEARBY,
    SURVEYED_LAMPS,
    THING,
    TOO_MANY,
    Leg,
    Scratch,
    Tracer,
)
from raylume.engines.trace.lens import camera_rays, corner_points, pixel_cone
from raylume.engines.trace.nearness import (
    Cone,
    body_at,
    in_tree_axes,
    may_touch,
    slack_of,
    walls_of,
)
from raylume.engines.trace.scattering import clearance
from raylume.engines.trace.triangles import beam_through
from raylume.engines.trace.walls import is_bare, may_mirror, wall_of
from raylume.query.data import STACK_SIZE, Ray
from raylume.query.shapes import FRONT, is_outside, meet_plane, way_out
from raylume.query.walking import DONE, beam_of_all, next_leaf
from raylume.shading.checker import ANY_AXIS, checker, checker_phase, share_a_square
from raylume.shading.lighting import FAR, has_even_sky, toward_light
from raylume.shading.surface import flat_normal
from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    all_of,
    any_of,
    dot,
    greater,
    greatest,
    inline,
    length,
    lesser,
    local,
    minimum,
    routine,
    select,
    splat,
    sqrt,
    total,
    truncate,
    unit,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, HIDDEN, MESH, NONE, PLANE, SPHERE
from raylume.world.placed import Placed
from raylume.world.view import View

_EARLY = 2
"""Segments that are worth a second survey. Few rays outlive them."""
_CROWD = 3
"""A block with more bodies than this in sight is worth a second survey too."""


@inline
def forget_survey(scratch: Scratch) -> None:
    scratch.survey.count, scratch.survey.is_even, scratch.survey.has_pixels = 0, False, False
    scratch.survey.has_first_hits = False


@routine
def survey(
    stage: Tracer, view: View, scratch: Scratch, left: int, top: int, side: int, has_color: bool
) -> bool:
    """False if the corners part ways so soon that smaller blocks would pay."""
    forget_survey(scratch)
    is_even = not (scratch.counts.lights or stage.world.air.fog_rate or view.far)
    corners = corner_points(view, left, top, side, side)
    rays, (beam_width, spread) = camera_rays(view, corners), pixel_cone(view, 1)
    is_crowded = False
    for segment in range(stage.world.air.max_depth if has_color else 1):
        slots, reach = _first_faces(stage, scratch, rays)
        agree, leg = all_of(slots == slots[0]), scratch.survey.legs[segment]
        leg.slot, reach = (slots[0], reach) if agree else (NONE, splat(FAR, 4))
        _list_nearby(stage, scratch, leg, rays, reach)
        scratch.survey.count = segment + 1
        is_crowded |= segment == 0 and not 0 <= leg.count <= _CROWD
        if leg.slot == NONE:
            sees_only_sky = agree and not leg.count and (is_even or not segment)
            scratch.survey.is_even = sees_only_sky and has_even_sky(stage.world.air)
            return (agree and not is_crowded) or segment >= _EARLY
        placed = scratch.placed[stage.world.slots[leg.slot].body]
        normal = flat_normal(placed, leg.slot)
        leg.axis, leg.wall = wall_of(placed, leg.slot)
        leg.is_bare = leg.axis != ANY_AXIS and is_bare(stage.world, leg.slot)
        point, cosine = rays.origin + rays.direction * reach, dot(rays.direction, normal)
        margin = clearance(placed, point, reach * length(rays.direction), cosine)
        rays = Ray(point - normal * margin, rays.direction - normal * (2 * cosine))
        if has_color and not segment:
            _survey_shadows(stage, scratch, rays.origin)
        beam_width += spread * reach
        leg.square = _common_square(stage, scratch, leg, rays, normal, beam_width)
        material = material_of(stage.world, leg.slot)
        is_plain = leg.is_bare != 0 and (leg.square != 0 or not material.checker_rate)
        is_even &= is_plain and not leg.count
        if not may_mirror(material, leg.square):
            scratch.survey.is_even = is_even
            break
    return not is_crowded


@inline
def _survey_shadows(stage: Tracer, scratch: Scratch, corners: Vec3) -> None:
    """List what may come between each lamp and the part of a face within these corners."""
    for number in range(minimum(scratch.counts.lights, SURVEYED_LAMPS)):
        lamp, leg = scratch.lights[number], scratch.survey.shadows[number]
        if lamp.has_shadows:
            to_lamp, distance = toward_light(lamp, corners)
            leg.slot = NONE
            _list_nearby(stage, scratch, leg, Ray(corners, to_lamp), distance)


@inline
def _common_square(
    stage: Tracer, scratch: Scratch, leg: Leg, rays: Ray, normal: Vec3, beam_width: Floats
) -> int:
    """The checker's value, if the rays leave from one square and none from near its edge."""
    rate, eye = material_of(stage.world, leg.slot).checker_rate, scratch.view.eye
    if not rate or not share_a_square(rate, eye, rays.origin):
        return 0
    direction, widest = unit(rays.direction), beam_width * 1.5  # The checker rounds widths.
    facing, phase = dot(direction, normal), checker_phase(rate, eye)
    wave = checker(rate, phase, rays.origin, direction, normal, leg.axis, facing, widest)
    return truncate(total(wave) / 4)


@inline
def _first_faces(stage: Tracer, scratch: Scratch, rays: Ray) -> tuple[Ints, Floats]:
    """The plane or the wall of a room that each corner meets first, if any, and how far on."""
    slots, reach = splat(NONE, 4), splat(FAR, 4)
    for index in walls_of(scratch):
        placed = scratch.placed[index]
        if placed.has_holes:
            continue
        if placed.kind == PLANE:
            _, distance, side = meet_plane(placed, rays.origin, rays.direction, FAR, placed.sides)
        elif not any_of(is_outside(placed, rays.origin)):
            distance, side = way_out(placed, rays.origin, rays.direction)
        else:
            continue
        is_nearer = (distance > 0) & (distance < reach)
        slots, reach = select(is_nearer, (side + placed.first_slot, distance), (slots, reach))
    return slots, reach


@routine
def _list_nearby(stage: Tracer, scratch: Scratch, leg: Leg, rays: Ray, reach: Floats) -> None:
    """Fill in the bodies that some ray may meet, besides the common face's own."""
    own, leg.count = stage.world.slots[leg.slot].body if leg.slot != NONE else NONE, 0
    for index in walls_of(scratch):
        if index != own and not _misses_wall(scratch.placed[index], rays, reach):
            _add(leg, index)
    width, spread = slack_of(scratch, rays.origin)
    spread *= greatest(length(rays.direction)) if spread else 0.0
    cone, things = _cone_round(rays, reach, width, spread), scratch.counts.things
    if things <= FEW_BODIES:
        for index in scratch.few[:things]:
            if _may_meet(stage, scratch.placed[index], cone, rays):
                _add(leg, index)
        return
    in_tree = in_tree_axes(stage, scratch, rays.origin, rays.direction)
    beam = beam_of_all(in_tree, True, width, spread)[0]
    stack = local(np.int64, STACK_SIZE)
    stack[0], top = 0, 1
    while leg.count != TOO_MANY:
        leaf, top = next_leaf(stage.forest.top.nodes, beam, stack, top, cone.longest)
        if leaf == DONE:
            return
        placed = scratch.placed[body_at(stage, leaf)]
        if placed.role == THING and _may_meet(stage, placed, cone, rays):
            _add(leg, body_at(stage, leaf))


@inline
def _add(leg: Leg, body: int) -> None:
    if 0 <= leg.count < MOST_NEARBY:
        leg.nearby[leg.count] = body
        leg.count += 1
    else:
        leg.count = TOO_MANY


@inline
def _cone_round(rays: Ray, reach: Floats, width: float, spread: float) -> Cone:
    """A cone that holds a bundle of rays, with so much to spare."""
    origin, direction = _mean(rays.origin), _mean(rays.direction)
    offset, lean = rays.origin - origin, rays.direction - direction
    width += sqrt(greatest(dot(offset, offset)))
    spread += sqrt(greatest(dot(lean, lean)))
    return Cone(origin, direction, width, spread, greatest(reach))


@inline
def _misses_wall(placed: Placed, rays: Ray, reach: Floats) -> bool:
    ends = rays.origin + rays.direction * reach
    if placed.kind == BOX:
        return not any_of(is_outside(placed, rays.origin) | is_outside(placed, ends))
    start = dot(rays.origin - placed.center, placed.normal)
    end = dot(ends - placed.center, placed.normal)
    return all_of(lesser(start, end) > 0) or all_of(greater(start, end) < 0)


@inline
def _may_meet(stage: Tracer, placed: Placed, cone: Cone, rays: Ray) -> bool:
    if placed.kind == HIDDEN or not may_touch(cone, placed):
        return False
    if placed.kind == SPHERE and placed.is_plain:
        offset = rays.origin - placed.center
        is_inside = dot(offset, offset) < placed.radius * placed.radius * 0.9999
        return not all_of(is_inside) or placed.sides != FRONT
    return placed.kind != MESH or _enters_a_leaf(stage, placed, rays)


@routine
def _enters_a_leaf(stage: Tracer, mesh: Placed, rays: Ray) -> bool:
    nodes, stack = (
        stage.forest.nodes[stage.forest.trees[mesh.model].nodes :],
        local(np.int64, STACK_SIZE),
    )
    stack[0] = 0
    return next_leaf(nodes, beam_through(mesh, rays), stack, 1, FAR)[0] != DONE


@inline
def _mean(vectors: Vec3) -> Vec3:
    return Vec3(total(vectors.x), total(vectors.y), total(vectors.z)) * 0.25
