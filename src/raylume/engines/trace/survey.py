"""What a whole block of pixels can meet, worked out once from the rays through its four corners.

If all four meet the same wall or plane, so does every ray between them, and a flat mirror keeps
the bundle together for the next segment. Packets then try only the objects that come near it.
"""

import numpy as np

from raylume.engines.trace.data import FEW_BODIES, Leg, Scratch, Tracer
from raylume.engines.trace.intersect import is_hollow, plane_distance, way_out
from raylume.engines.trace.nearness import Cone, objects_near
from raylume.engines.trace.shading import clearance, may_mirror
from raylume.engines.trace.surfaces import flat_normal
from raylume.query.data import STACK_SIZE, Ray
from raylume.query.walking import DONE, beam_of_all, lane_of, next_leaf
from raylume.shading.checker import ANY_AXIS, checker, share_a_square
from raylume.shading.lighting import FAR
from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    all_of,
    any_of,
    component,
    dot,
    greater,
    greatest,
    inline,
    largest,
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
from raylume.world.data import BOX, MESH, NONE, PLANE, SPHERE, Placed
from raylume.world.placing import to_own_axes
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
        normal, leg.axis = flat_normal(placed, leg.slot)
        on_face = placed.center + normal * placed.size if placed.kind == BOX else placed.center
        leg.wall = component(on_face, leg.axis)
        point, cosine = rays.origin + rays.direction * reach, dot(rays.direction, normal)
        margin = clearance(placed, ANY_AXIS, point, reach * length(rays.direction), cosine)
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
    number = stage.world.slots[leg.slot].material
    rate, phase = stage.world.materials[number].checker_rate, scratch.phases[number]
    if not rate or not share_a_square(rate, phase, rays.origin):
        return 0
    direction, widest = unit(rays.direction), beam_width * 1.5  # The checker rounds widths.
    facing = dot(direction, normal)
    wave = checker(rate, phase, rays.origin, direction, normal, leg.axis, facing, widest)
    return truncate(total(wave) / 4)


@inline
def _first_faces(stage: Tracer, scratch: Scratch, rays: Ray) -> tuple[Ints, Floats]:
    """The plane or the wall of a room that each corner meets first, if any, and how far on."""
    slots, reach = splat(NONE, 4), splat(FAR, 4)
    for placed in scratch.placed:
        is_one_sided = material_of(stage.world, placed.first_slot).is_one_sided
        if placed.kind == PLANE:
            distance = plane_distance(placed, rays.origin, rays.direction, is_one_sided)
            side = splat(0, 4)
        elif placed.kind == BOX and not is_one_sided and _holds(placed, rays.origin):
            distance, side = way_out(placed, rays.origin - placed.center, rays.direction)
        else:
            continue
        is_nearer = (distance > 0) & (distance < reach)
        slots, reach = select(is_nearer, (side + placed.first_slot, distance), (slots, reach))
    return slots, reach


@inline
def _holds(box: Placed, points: Vec3) -> bool:
    return not any_of(largest(abs(points - box.center) - box.size) > 0)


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
        start = dot(offset, placed.size)
        end = start + dot(rays.direction, placed.size) * reach
        return all_of(lesser(start, end) > 0) or all_of(greater(start, end) < 0)
    if placed.kind == SPHERE:
        is_inside = dot(offset, offset) < placed.radius * placed.radius * 0.9999
        return not is_hollow(stage, placed) and all_of(is_inside)
    if stage.has_meshes_or_textures and placed.kind == MESH:
        own = Ray(to_own_axes(placed, offset), to_own_axes(placed, rays.direction))
        beam = beam_of_all(own, splat(True, 4), lane_of(own, 0), 8.0)[0]
        nodes, stack = stage.nodes[stage.trees[placed.model].nodes :], local(np.int64, STACK_SIZE)
        stack[0] = 0
        return next_leaf(nodes, beam, stack, 1, FAR)[0] == DONE
    return False


@inline
def _mean(vectors: Vec3) -> Vec3:
    return Vec3(total(vectors.x), total(vectors.y), total(vectors.z)) * 0.25
