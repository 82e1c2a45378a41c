"""Which bodies are worth trying: those that a picture can show, and those near some rays."""

from typing import NamedTuple

from raylume.engines.trace.clouds import pixel_width, slack_for
from raylume.engines.trace.data import (
    FEW_BODIES,
    SEALED_ROOM,
    SHUT_OUT,
    THING,
    WALL,
    Scratch,
    Tracer,
)
from raylume.engines.trace.lens import camera_rays, corner_points
from raylume.query.data import Node, Ray
from raylume.query.shapes import BOTH, is_outside, sides_shown
from raylume.shading.surface import is_see_through
from raylume.simd import (
    Array,
    Vec3,
    any_of,
    column_of,
    dot,
    greater,
    inline,
    largest,
    length,
    lesser,
    minimum,
    routine,
)
from raylume.world.attributes import material_of
from raylume.world.data import BOX, HIDDEN, MESH, NONE, PLANE, POINTS, World
from raylume.world.placed import Placed
from raylume.world.view import View

_MOST_ROOMS = 4


class Cone(NamedTuple):
    """At `origin + direction * t`, for t up to `longest`, its radius is `width + spread * t`."""

    origin: Vec3
    direction: Vec3
    width: float
    spread: float
    longest: float


@routine
def list_bodies(world: World, view: View, scratch: Scratch) -> None:
    """Give each body its role, and list the walls and the things.

    Walls are planes, and boxes round the camera. Nearly every ray ends on one, so they are tried
    first and apart from the tree: whatever lies behind them then costs little.
    """
    starts = camera_rays(view, corner_points(view, 0, 0, view.width, view.height)).origin
    walls, rooms, sealed = 0, 0, NONE
    for index in range(len(scratch.placed)):
        placed = scratch.placed[index]
        placed.role = SHUT_OUT if placed.kind == HIDDEN else THING
        if placed.kind == HIDDEN or placed.kind >= MESH:
            continue
        placed.sides = sides_shown(placed, material_of(world, placed.first_slot))
        is_room = rooms < _MOST_ROOMS and _is_room(placed, starts)
        if placed.kind == PLANE or is_room:
            placed.role, scratch.walls[walls] = WALL, index
            walls += 1
            rooms += is_room
        if is_room and _is_opaque(world, placed):
            placed.role, sealed = SEALED_ROOM, index
    things = clouds = 0
    for index in range(len(scratch.placed)):
        placed = scratch.placed[index]
        if placed.role == THING and sealed != NONE and _is_beyond(placed, scratch.placed[sealed]):
            placed.role = SHUT_OUT
        if placed.role == THING:
            scratch.few[minimum(things, FEW_BODIES)] = index
            things += 1
            clouds += placed.kind >= POINTS
    scratch.counts.walls, scratch.counts.things = walls, things
    scratch.counts.clouds = clouds


@inline
def _is_room(placed: Placed, starts: Vec3) -> bool:
    if placed.kind != BOX or not placed.is_plain:
        return False
    return placed.sides == BOTH and not any_of(is_outside(placed, starts))


@inline
def _is_opaque(world: World, box: Placed) -> bool:
    """Whether every side stops every ray, those to lamps included."""
    for face in range(6):
        material = material_of(world, box.first_slot + face)
        if is_see_through(material) or material.lets_through or material.has_holes:
            return False
    return True


@inline
def _is_beyond(placed: Placed, room: Placed) -> bool:
    return largest(greater(room.low - placed.center, placed.center - room.high)) > placed.radius


@inline
def walls_of(scratch: Scratch) -> Array:
    return scratch.walls[: scratch.counts.walls]


@inline
def in_tree_axes(stage: Tracer, scratch: Scratch, origin: Vec3, direction: Vec3) -> Ray:
    """Rays about the eye, as the tree over the bodies has them."""
    return Ray(origin + (scratch.view.eye - stage.forest.crown.center), direction)


@inline
def slack_of(scratch: Scratch, origins: Vec3) -> tuple[float, float]:
    """The width and the spread that a beam needs, to miss no point or line of the least size."""
    return slack_for(scratch.view, origins) if scratch.counts.clouds else (0.0, 0.0)


@inline
def box_of(stage: Tracer, scratch: Scratch, node: Node, place: int) -> tuple[Vec3, Vec3]:
    """A box of the tree over the bodies, with room for points and lines of the least size."""
    low, high = column_of(node.planes, place), column_of(node.planes[3:], place)
    if not scratch.counts.clouds:
        return low, high
    eye = scratch.view.eye - stage.forest.crown.center
    pad = pixel_width(scratch.view, length(greater(eye - low, high - eye)))
    return low - pad, high + pad


@inline
def body_at(stage: Tracer, leaf: int) -> int:
    return stage.forest.top.order[stage.forest.top.leaves[leaf, 0]]


@inline
def may_touch(cone: Cone, placed: Placed) -> bool:
    """Whether a cone comes near the sphere that holds a body."""
    speed_squared, to_center = dot(cone.direction, cone.direction), placed.center - cone.origin
    radius = placed.radius * 1.001 + placed.slop + cone.width
    if cone.spread:
        passed = (length(to_center) + radius) / greater(length(cone.direction) - cone.spread, 1e-9)
        radius += lesser(passed, cone.longest) * cone.spread
    nearest = dot(to_center, cone.direction) / speed_squared
    gap = to_center - cone.direction * lesser(greater(nearest, 0.0), cone.longest)
    return dot(gap, gap) <= radius * radius
