"""The list of all that gives light, each with a chance that goes with its power."""

from raylume.engines.path.data import BALL, ENVIRONMENT, LAMP, TRIANGLE, Lights
from raylume.engines.path.light_tree import build_light_tree
from raylume.film.tallies import luminance
from raylume.shading.lighting import faded
from raylume.shading.physical import details_of
from raylume.simd import PI, Vec3, cross, dot, inline, length, maximum, routine, row_of
from raylume.world.attributes import material_of
from raylume.world.data import BOX, MESH, NONE, SPHERE, Body, World
from raylume.world.optics import EMISSION


@inline
def even_glow(world: World, slot: int) -> Vec3:
    """What a slot emits, if that is even. Otherwise it is nothing: only bounces find it."""
    material, details = material_of(world, slot), details_of(world, slot)
    is_patchy = material.has_holes | material.blends | details.present >> EMISSION & 1
    if is_patchy or material.opacity < 1 or material.is_additive or material.is_sky:
        return Vec3(0, 0, 0)
    return material.emission + details.emission


@routine
def list_emitters(world: World, lights: Lights, anchor: Vec3, scene_size: float) -> None:
    """Power is measured as the light that arrives from halfway across the scene."""
    summary, reach = lights.summary, maximum(scene_size / 2, 1e-15)
    summary.anchor, summary.count = anchor, 0
    per_power = 0.5 / (PI * reach * reach)
    _add(lights, ENVIRONMENT, summary.environment_power)
    for are_local in (False, True):
        summary.first_local = summary.count
        for number in range(len(world.lights)):
            lamp = world.lights[number]
            if are_local == (lamp.falloff > 0 and not lamp.is_sun | lamp.follows_camera):
                _add_lamp(world, lights, number, reach)
    for number in range(len(world.bodies)):
        lights.is_listed[number] = _add_body(world, lights, world.bodies[number], per_power)

    total, running = 1e-300, 0.0
    for emitter in lights.emitters[: summary.count]:
        total += emitter.chance
    for number in range(summary.count):
        running += lights.emitters[number].chance
        lights.emitters[number].chance /= total
        lights.ends[number] = running / total
    summary.per_power = per_power / total
    summary.environment_chance = summary.environment_power / total
    build_light_tree(lights, world.lights)


@inline
def _add(lights: Lights, kind: int, power: float) -> bool:
    if not power > 0 or lights.summary.count == len(lights.emitters):
        return False
    emitter = lights.emitters[lights.summary.count]
    emitter.kind, emitter.chance, emitter.lamp = kind, power, 0
    emitter.first_edge = emitter.second_edge = Vec3(0, 0, 0)
    lights.summary.count += 1
    return True


@inline
def _add_lamp(world: World, lights: Lights, number: int, reach: float) -> None:
    lamp = world.lights[number]
    is_off = lamp.is_hidden | lamp.is_stand_in & world.air.has_environment
    share = 1.0 if lamp.is_sun else faded(lamp, 1.0, reach)
    if lamp.is_path_traced and not is_off and _add(lights, LAMP, luminance(lamp.color) * share):
        emitter = lights.emitters[lights.summary.count - 1]
        emitter.lamp, emitter.corner = number, lamp.place - lights.summary.anchor


@inline
def _add_body(world: World, lights: Lights, body: Body, per_power: float) -> bool:
    """Meshes, boxes and round spheres can be sampled."""
    if body.is_hidden or body.frames > 1 or not lights.summary.has_glow:
        return False
    x, y, z, center = body.axis_x, body.axis_y, body.axis_z, body.position - lights.summary.anchor
    if body.kind == SPHERE and _is_round(x, y, z):
        glow = even_glow(world, body.first_slot)
        if _add(lights, BALL, luminance(glow) * 4 * PI * dot(x, x) * per_power):
            ball = lights.emitters[lights.summary.count - 1]
            ball.radiance, ball.corner, ball.first_edge = glow, center, Vec3(length(x), 0, 0)
        return True
    handedness = dot(x, cross(y, z))
    if body.kind == BOX:
        for face in range(6):
            out, u, v = (x, y, z) if face < 2 else (y, z, x) if face < 4 else (z, x, y)
            out, v = (out, v) if face & 1 else (-out, -v)
            for sign in (1.0, -1.0):
                corner, edges = center + out - (u + v) * sign, (u * (2 * sign), v * (2 * sign))
                slot = body.first_slot + face
                _add_triangle(world, lights, slot, corner, edges, handedness, per_power)
    elif body.kind == MESH:
        meshes = world.meshes
        model = meshes.models[body.model]
        points, faces = meshes.points[model.points :], meshes.faces[model.faces :]
        for face in range(model.face_count):
            slot = body.first_slot
            if model.face_materials != NONE:
                slot += meshes.face_materials[model.face_materials + face]
            if luminance(even_glow(world, slot)) > 0:
                a = _turned(body, row_of(points, faces[face, 0]))
                b = _turned(body, row_of(points, faces[face, 1]))
                c = _turned(body, row_of(points, faces[face, 2]))
                edges = b - a, c - a
                _add_triangle(world, lights, slot, center + a, edges, handedness, per_power)
    return body.kind == BOX or body.kind == MESH


@inline
def _is_round(x: Vec3, y: Vec3, z: Vec3) -> bool:
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    return skew + abs(dot(y, y) - dot(x, x)) + abs(dot(z, z) - dot(x, x)) <= 1e-12 * dot(x, x)


@inline
def _turned(body: Body, point: Vec3) -> Vec3:
    return body.axis_x * point.x + body.axis_y * point.y + body.axis_z * point.z


@routine
def _add_triangle(
    world: World,
    lights: Lights,
    slot: int,
    corner: Vec3,
    edges: tuple[Vec3, Vec3],
    handedness: float,
    per_power: float,
) -> None:
    glow, (first, second) = even_glow(world, slot), edges
    if _add(lights, TRIANGLE, luminance(glow) * length(cross(first, second)) / 2 * per_power):
        triangle = lights.emitters[lights.summary.count - 1]
        triangle.radiance, triangle.corner = glow, corner
        triangle.first_edge, triangle.second_edge = edges if handedness >= 0 else (second, first)
        triangle.is_one_sided = material_of(world, slot).is_one_sided
