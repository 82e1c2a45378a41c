"""Once a picture: objects and lights, put about the eye."""

from raylume.simd import Array, Vec3, cross, dot, floor, inline, largest, length, routine, unit
from raylume.world.billboards import billboard_texture
from raylume.world.data import BOX, HIDDEN, MESH, NONE, PLANE, SPHERE, Body, Placed, World
from raylume.world.view import View

ROUNDING = 1e-6
"""How far a hit may be off, as a share of the coordinates behind it: eight float32 steps."""


@inline
def half_extents(world: World, body: Body) -> Vec3:
    """Of a box along the world's axes that holds an object, about its position."""
    half = world.meshes.models[body.model].half_size if body.kind == MESH else Vec3(1, 1, 1)
    return abs(body.axis_x) * half.x + abs(body.axis_y) * half.y + abs(body.axis_z) * half.z


@inline
def is_shown(body: Body, view: View) -> bool:
    is_due = body.frames == 1 or int(floor(view.time * 10)) % body.frames == body.frame
    return is_due and not body.is_hidden


@inline
def center_of(world: World, body: Body, axis_y: Vec3) -> Vec3:
    if body.billboard == NONE:
        return body.position
    return world.sprites[body.billboard].position + axis_y * 0.5


@inline
def axes_of(world: World, view: View, body: Body) -> tuple[Vec3, Vec3, Vec3, int]:
    """An object's axes in this picture and, for a billboard, its texture."""
    if body.billboard == NONE:
        return body.axis_x, body.axis_y, body.axis_z, NONE
    sprite = world.sprites[body.billboard]
    texture = billboard_texture(sprite, sprite.position - view.eye, view.time)
    full, right = world.atlas.mips[texture, 0], unit(cross(view.forward, world.up))
    right = right if dot(right, right) > 0 else view.right
    across, upward = right * (full.width * sprite.scale), world.up * (full.height * sprite.scale)
    return across, upward, cross(right, upward), texture


@routine
def place(world: World, view: View, placed: Array) -> None:
    for index in range(len(placed)):
        body, out = world.bodies[index], placed[index]
        x, y, z, out.texture = axes_of(world, view, body)
        center = center_of(world, body, y) - view.eye
        out.kind, out.model, out.first_slot = body.kind, body.model, body.first_slot
        out.center, out.size = center, z if body.kind == PLANE else Vec3(x.x, y.y, z.z)
        if body.kind == PLANE:  # Its nearest point serves best, however far off the given one is.
            out.center = z * dot(center, z)
        volume = dot(x, cross(y, z))
        radius = x.x if body.kind == SPHERE else length(half_extents(world, body))
        out.radius = radius
        if not is_shown(body, view) or (body.kind == MESH and volume == 0):
            out.kind = HIDDEN
        out.slop = ROUNDING * (largest(abs(out.center)) + (0 if body.kind == PLANE else radius))
        if body.kind != SPHERE and body.kind != BOX:
            out.row_x = cross(y, z) / volume
            out.row_y = cross(z, x) / volume
            out.row_z = cross(x, y) / volume


@routine
def place_lights(world: World, view: View, lights: Array) -> None:
    for index in range(len(lights)):
        lights[index] = world.lights[index]
        lamp, at = lights[index], world.lights[index].place
        if lamp.follows_camera:
            lamp.place = view.right * at.x + view.up * at.y - view.forward * at.z
        elif not lamp.is_sun:
            lamp.place = at - view.eye


@inline
def to_own_axes(placed: Placed, vector: Vec3) -> Vec3:
    return Vec3(dot(vector, placed.row_x), dot(vector, placed.row_y), dot(vector, placed.row_z))


@inline
def normal_to_world(placed: Placed, normal: Vec3) -> Vec3:
    scale = placed.radius  # Brings the matrix near 1, so that the length cannot overflow.
    x, y, z = placed.row_x * scale, placed.row_y * scale, placed.row_z * scale
    return unit(x * normal.x + y * normal.y + z * normal.z)
