"""Once a picture: objects and lights, put about the eye."""

from raylume.simd import (
    Array,
    Vec3,
    cross,
    dot,
    floor,
    greater,
    inline,
    largest,
    length,
    routine,
    sqrt,
    unit,
)
from raylume.world.attributes import material_of
from raylume.world.billboards import billboard_texture
from raylume.world.data import BOX, CAPSULE, HIDDEN, LINES, MESH, NONE, POINTS, SPRITE, Body, World
from raylume.world.placed import Placed, set_frame
from raylume.world.view import View

_CORNER = 0.71
"""From the middle of a point's square to its corner, as a share of its side."""


@inline
def thickness_of(world: World, body: Body) -> float:
    """Of points or lines, in world units. It grows with the longest of the body's axes."""
    if body.kind != POINTS and body.kind != LINES:
        return 0.0
    scale = largest(Vec3(length(body.axis_x), length(body.axis_y), length(body.axis_z)))
    return world.meshes.models[body.model].thickness * scale


@inline
def own_extents(world: World, body: Body) -> Vec3:
    """The half sides of a box that holds a body, in its own units."""
    if body.kind >= MESH:
        return world.meshes.models[body.model].half_size
    return Vec3(1, 1, 1 + body.half_length if body.kind == CAPSULE else 1.0)


@inline
def bounds_of(world: World, body: Body) -> tuple[Vec3, Vec3]:
    """The middle and the half sides of a box along the world's axes that holds a body."""
    if body.kind == SPRITE:  # However it turns.
        sprite, up = world.sprites[body.sprite], world.up
        rise, reach = up * (sprite.rise * sprite.scale), sprite.reach * sprite.scale
        return sprite.position + rise, abs(rise) + sqrt(greater(1 - up * up, 0.0)) * reach
    own = own_extents(world, body)
    half = abs(body.axis_x) * own.x + abs(body.axis_y) * own.y + abs(body.axis_z) * own.z
    return body.position, half + thickness_of(world, body) * _CORNER


@inline
def is_shown(body: Body, view: View) -> bool:
    is_due = body.frames <= 1 or int(floor(view.time * 10)) % body.frames == body.frame
    return is_due and body.kind != HIDDEN and not body.is_hidden


@inline
def center_of(world: World, body: Body, axis_y: Vec3) -> Vec3:
    if body.kind != SPRITE:
        return body.position
    return world.sprites[body.sprite].position + axis_y * 0.5


@inline
def axes_of(world: World, view: View, body: Body) -> tuple[Vec3, Vec3, Vec3, int]:
    """An object's axes in this picture and, for a sprite, its texture."""
    if body.kind != SPRITE:
        return body.axis_x, body.axis_y, body.axis_z, NONE
    sprite = world.sprites[body.sprite]
    texture = billboard_texture(sprite, sprite.position - view.eye, world.up, view.time)
    full, right = world.atlas.mips[texture, 0], unit(cross(view.forward, world.up))
    right = right if dot(right, right) > 0 else view.right
    across = right * (full.width * sprite.scale * sprite.stretch)
    upward = world.up * (full.height * sprite.scale)
    return across, upward, cross(right, upward), texture


@routine
def place(world: World, view: View, placed: Array) -> None:
    for index in range(len(placed)):
        body, out = world.bodies[index], placed[index]
        if is_shown(body, view):
            place_body(world, view, body, out)
        else:
            out.kind = HIDDEN


@inline
def place_body(world: World, view: View, body: Body, out: Placed) -> None:
    x, y, z, out.texture = axes_of(world, view, body)
    out.model, out.first_slot = body.model, body.first_slot
    out.kind = MESH if body.kind == SPRITE else body.kind
    set_frame(out, x, y, z, center_of(world, body, y) - view.eye, own_extents(world, body))
    out.time, out.thickness = view.time, thickness_of(world, body)
    out.radius += out.thickness
    out.has_holes = body.kind < MESH and has_holes(world, body)


@inline
def has_holes(world: World, shape: Body) -> bool:
    holes = 0
    for face in range(6 if shape.kind == BOX else 1):
        holes |= material_of(world, shape.first_slot + face).has_holes
    return holes != 0


@routine
def place_lights(world: World, view: View, lights: Array) -> None:
    """A hidden light is left dark, and casts no shadows."""
    for index in range(len(lights)):
        lights[index] = world.lights[index]
        lamp, at = lights[index], world.lights[index].place
        lamp.is_hidden |= lamp.is_stand_in & world.air.has_environment
        if lamp.is_hidden:
            lamp.color, lamp.has_shadows = Vec3(0, 0, 0), False
        if lamp.follows_camera:
            lamp.place, lamp.axis = _from_camera(view, at), _from_camera(view, lamp.axis)
        elif not lamp.is_sun:
            lamp.place = at - view.eye


@inline
def _from_camera(view: View, vector: Vec3) -> Vec3:
    return view.right * vector.x + view.up * vector.y - view.forward * vector.z
