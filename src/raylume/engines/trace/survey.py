"""What a whole block of pixels can meet, worked out once from the rays through its four corners.

If all four meet the same wall or plane, so does every ray between them, and a flat mirror keeps
the bundle together for the next segment. Packets then try only the objects that come near it.
"""

import numpy as np

from raylume.engines.trace.data import FEW_BODIES, Leg, Scratch, Tracer
from raylume.engines.trace.nearness import Cone, objects_near
from raylume.engines.trace.scattering import clearance
from raylume.engines.trace.walls import is_bare, may_mirror, wall_of
from raylume.query.data import STACK_SIZE, Ray
from raylume.query.shapes import BOTH, FRONT, is_outside, meet_plane, sides_shown, way_out
from raylume.query.walking import DONE, beam_of_all, lane_of, next_leaf
from raylume.shading.checker import ANY_AXIS, checker, share_a_square
from raylume.shading.lighting import FAR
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
    lowest_bit,
    maximum,
    ramp,
    routine,
    select,
    splat,
    sqrt,
    total,
    truncate,
    unit,
    width_of,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, MESH, NONE, PLANE, SPHERE
from raylume.world.placed import Placed, to_own_axes
from raylume.world.view import View, through_picture

_EARLY = 2
"""Segments that are worth a second survey. Few rays outlive them."""


@routine
def survey(
    stage: Tracer, view: View, scratch: Scratch, left: int, top: int, side: int, segments: int
) -> bool:
    """False if the corners part ways so soon that smaller blocks would pay."""
    scratch.survey.count = 0
    corners = picture_point(view, (ramp(4) & 1) * side + left, (ramp(4) >> 1) * side + top)
    rays, (beam_width, spread) = camera_rays(view, corners), pixel_cone(view, 1)
    for segment in range(segments if len(scratch.placed) <= FEW_BODIES else 0):
        slots, reach = _first_faces(stage, scratch, rays)
        agree, leg = all_of(slots == slots[0]), scratch.survey.legs[segment]
        leg.slot, reach = (slots[0], reach) if agree else (NONE, splat(FAR, 4))
        leg.candidates = _near(stage, scratch, rays, leg.slot, reach)
        scratch.survey.count = segment + 1
        if leg.slot == NONE:
            return agree or segment >= _EARLY
        placed = scratch.placed[stage.world.slots[leg.slot].body]
        normal = flat_normal(placed, leg.slot)
        leg.axis, leg.wall = wall_of(placed, leg.slot)
        leg.is_bare = leg.axis != ANY_AXIS and is_bare(stage.world, leg.slot)
        point, cosine = rays.origin + rays.direction * reach, dot(rays.direction, normal)
        margin = clearance(placed, point, reach * length(rays.direction), cosine)
        rays = Ray(point - normal * margin, rays.direction - normal * (2 * cosine))
        beam_width += spread * reach
        leg.square = _common_square(stage, scratch, leg, rays, normal, beam_width)
        if not may_mirror(material_of(stage.world, leg.slot), leg.square):
            break
    return True


@inline
def picture_point(view: View, column: Floats, row: Floats) -> Vec3:
    return through_picture(view, view.near if view.is_orthographic else 1.0, column, row)


@inline
def camera_rays(view: View, points: Vec3) -> Ray:
    """From the near plane, through points of the picture. A direction gains 1 in depth."""
    if view.is_orthographic:
        return Ray(points, splat(view.forward, width_of(points)))
    return Ray(points * view.near, points)


@inline
def pixel_cone(view: View, samples: int) -> tuple[float, float]:
    """How wide one sample's beam is at the near plane, and its growth for each unit of depth."""
    size = maximum(view.per_column, view.per_row) * (1 if samples == 1 else 1 / sqrt(samples))
    return (size, 1e-12) if view.is_orthographic else (size * view.near, size)


@inline
def _common_square(
    stage: Tracer, scratch: Scratch, leg: Leg, rays: Ray, normal: Vec3, beam_width: Floats
) -> int:
    """The checker's value, if the rays leave from one square and none from near its edge."""
    rate, eye = material_of(stage.world, leg.slot).checker_rate, scratch.view.eye
    if not rate or not share_a_square(rate, eye, rays.origin):
        return 0
    direction, widest = unit(rays.direction), beam_width * 1.5  # The checker rounds widths.
    facing = dot(direction, normal)
    wave = checker(rate, eye, rays.origin, direction, normal, leg.axis, facing, widest)
    return truncate(total(wave) / 4)


@inline
def _first_faces(stage: Tracer, scratch: Scratch, rays: Ray) -> tuple[Ints, Floats]:
    """The plane or the wall of a room that each corner meets first, if any, and how far on."""
    slots, reach = splat(NONE, 4), splat(FAR, 4)
    for placed in scratch.placed:
        if placed.has_holes or (placed.kind != PLANE and placed.kind != BOX):
            continue
        sides = sides_shown(placed, material_of(stage.world, placed.first_slot))
        if placed.kind == PLANE:
            _, distance, side = meet_plane(placed, rays.origin, rays.direction, FAR, sides)
        elif placed.is_plain and sides == BOTH and not any_of(is_outside(placed, rays.origin)):
            distance, side = way_out(placed, rays.origin, rays.direction)
        else:
            continue
        is_nearer = (distance > 0) & (distance < reach)
        slots, reach = select(is_nearer, (side + placed.first_slot, distance), (slots, reach))
    return slots, reach


@inline
def _near(stage: Tracer, scratch: Scratch, rays: Ray, slot: int, reach: Floats) -> int:
    """A bit for each object, besides the common face's own, that some ray may meet."""
    origin, direction = _mean(rays.origin), _mean(rays.direction)
    # The bundle lies within a cone about its middle ray.
    offset, lean = rays.origin - origin, rays.direction - direction
    width, spread = sqrt(greatest(dot(offset, offset))), sqrt(greatest(dot(lean, lean)))
    left = candidates = objects_near(
        scratch, Cone(origin, direction, width, spread, greatest(reach))
    )
    own = stage.world.slots[slot].body if slot != NONE else NONE
    while left:
        index, left = lowest_bit(left), left & (left - 1)
        if index == own or _is_ruled_out(stage, scratch.placed[index], rays, reach):
            candidates ^= 1 << index
    return candidates


@inline
def _is_ruled_out(stage: Tracer, placed: Placed, rays: Ray, reach: Floats) -> bool:
    """A closer look, for an object whose bounding sphere is in the way."""
    offset = rays.origin - placed.center
    if placed.kind == PLANE:
        start = dot(offset, placed.normal)
        end = start + dot(rays.direction, placed.normal) * reach
        return all_of(lesser(start, end) > 0) or all_of(greater(start, end) < 0)
    if placed.kind == SPHERE and placed.is_plain:
        material = material_of(stage.world, placed.first_slot)
        is_inside = dot(offset, offset) < placed.radius * placed.radius * 0.9999
        return all_of(is_inside) and sides_shown(placed, material) == FRONT
    if placed.kind == MESH:
        own = Ray(to_own_axes(placed, offset), to_own_axes(placed, rays.direction))
        beam = beam_of_all(own, splat(True, 4), lane_of(own, 0), 8.0)[0]
        nodes = stage.forest.nodes[stage.forest.trees[placed.model].nodes :]
        stack = local(np.int64, STACK_SIZE)
        stack[0] = 0
        return next_leaf(nodes, beam, stack, 1, FAR)[0] == DONE
    return False


@inline
def _mean(vectors: Vec3) -> Vec3:
    return Vec3(total(vectors.x), total(vectors.y), total(vectors.z)) * 0.25
