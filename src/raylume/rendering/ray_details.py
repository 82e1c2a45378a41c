"""What a user is told of each hit: its id, its face and its normal."""

from typing import Any

from raylume.query.data import xyz
from raylume.query.ray_scene import RayScene
from raylume.query.wave import BUNDLE, Wave, vectors_at
from raylume.shading.surface import agreeing, shape_normal
from raylume.simd import (
    INF,
    Ints,
    Mask,
    Vec3,
    all_of,
    any_of,
    dot,
    greatest,
    inline,
    largest,
    load,
    maximum,
    packet_width,
    row_of,
    select,
    splat,
    sqrt,
    store_where,
    unfused,
    unit,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import MESH, NONE, SPRITE, World

_WIDTH = packet_width(4)


@inline
def describe_hits(scene: RayScene, wave: Wave, first: int) -> None:
    """For a bundle, in place. Slots become ids, and `u` is infinite where there are no weights."""
    for at in range(first, first + BUNDLE, _WIDTH):
        left = load(wave.slot, at, _WIDTH)
        if all_of(left == NONE):  # With a constant mask, nothing is read or blended.
            _describe_misses(wave, at, splat(True, _WIDTH))
        elif any_of(left == NONE):
            _describe_misses(wave, at, left == NONE)
        while any_of(left != NONE):
            left = select(_describe_some(scene, wave, at, left), NONE, left)


@inline
def _describe_some(scene: RayScene, wave: Wave, at: int, left: Ints) -> Mask:
    """Those that met the highest slot or, if that is a mesh's, any mesh. Returns which."""
    world, slot = scene.world, greatest(left)
    where, body = left == slot, world.slots[slot].body
    if material_of(world, slot).is_sky:
        _describe_misses(wave, at, where)
    elif scene.placed[body].kind != MESH:
        _describe_other(scene, wave, at, where, slot)
    elif all_of(where | (left == NONE)):  # Then nothing need be gathered.
        _describe_meshes(scene, wave, at, where, slot)
    else:
        each = world.slots[maximum(left, 0)]
        where = (left != NONE) & (scene.placed[each.body].kind == MESH)
        where &= world.materials[each.material].is_sky == 0
        _describe_meshes(scene, wave, at, where, select(where, left, slot))
    return where


@inline
def _keep(wave: Wave, at: int, where: Mask, ids: Ints, faces: Ints, normals: Vec3) -> None:
    store_where(wave.slot, at, where, ids)
    store_where(wave.face, at, where, faces)
    store_where(wave.normal_x, at, where, normals.x)
    store_where(wave.normal_y, at, where, normals.y)
    store_where(wave.normal_z, at, where, normals.z)


@inline
def _describe_misses(wave: Wave, at: int, where: Mask) -> None:
    _keep(wave, at, where, NONE, NONE, Vec3(0, 0, 0))
    store_where(wave.distance, at, where, INF)
    store_where(wave.u, at, where, INF)


@inline
def _describe_other(scene: RayScene, wave: Wave, at: int, where: Mask, slot: int) -> None:
    """A shape, a sprite, points or lines."""
    world, number = scene.world, scene.world.slots[slot].body
    placed, placement, faces = scene.placed[number], scene.placements[number], splat(NONE, _WIDTH)
    normals = direction = vectors_at(wave.directions, at, where)
    if placed.kind < MESH:
        point = vectors_at(wave.bases, at, where) - xyz(placement.center)
        point += vectors_at(wave.offsets, at, where) - xyz(placement.center_rest)
        point += direction * load(wave.distance, at, _WIDTH)
        normals = shape_normal(placed, slot, load(wave.face, at, _WIDTH), point)
    elif placed.kind == SPRITE:
        normals = unit(direction - world.up * dot(direction, world.up))
    else:
        faces = load(wave.face, at, _WIDTH)
    facing = with_sign(1.0, -dot(normals, direction))
    _keep(wave, at, where, world.bodies[number].id, faces, normals * facing)
    store_where(wave.u, at, where, INF)


@inline
def _describe_meshes(scene: RayScene, wave: Wave, at: int, where: Mask, slots: Any) -> None:
    """`slots` are real ones: a packet, or one for all lanes."""
    world, slot = scene.world, scene.world.slots[slots]
    body, placed = world.bodies[slot.body], scene.placed[slot.body]
    model, faces = world.meshes.models[body.model], load(wave.face, at, _WIDTH)
    flat = _own_normals(wave, at)
    flat *= 1 / largest(abs(flat))
    normals, ids = _to_world(placed, flat), splat(0, _WIDTH) + body.id
    facing = with_sign(1.0, -dot(normals, vectors_at(wave.directions, at, where)))
    if any_of(model.normals != NONE):
        is_smooth = where & (model.normals != NONE)
        smooth = _smooth_normals(world, wave, at, model, faces, is_smooth, unit(flat))
        normals = select(is_smooth, _to_world(placed, smooth), normals)
    if any_of(model.face_ids != NONE):
        has_ids = where & (model.face_ids != NONE)
        face_ids = world.meshes.face_ids[select(has_ids, faces + model.face_ids, 0)]
        ids = select(has_ids, face_ids, ids)
    _keep(wave, at, where, ids, faces, normals * facing)
    if any_of(body.is_terrain != 0):  # A user cannot look up its faces.
        is_terrain = where & (body.is_terrain != 0)
        store_where(wave.face, at, is_terrain, NONE)
        store_where(wave.u, at, is_terrain, INF)


@inline
def _to_world(placed: Any, normal: Vec3) -> Vec3:
    """As `normal_to_world`, but with the same roundings whether or not `placed` is gathered."""
    x, y, z = placed.row_x * normal.x, placed.row_y * normal.y, placed.row_z * normal.z
    turned = (unfused(x) + unfused(y) + unfused(z)) * placed.radius
    squares = unfused(turned * turned)
    return turned * (1 / sqrt(squares.x + squares.y + squares.z))


@inline
def _smooth_normals(
    world: World, wave: Wave, at: int, model: Any, faces: Ints, is_smooth: Mask, flat: Vec3
) -> Vec3:
    meshes, u, v = world.meshes, load(wave.u, at, _WIDTH), load(wave.v, at, _WIDTH)
    rows = select(is_smooth, faces + model.faces, 0)
    a = row_of(meshes.normals, select(is_smooth, meshes.faces[rows, 0] + model.normals, 0))
    b = row_of(meshes.normals, select(is_smooth, meshes.faces[rows, 1] + model.normals, 0))
    c = row_of(meshes.normals, select(is_smooth, meshes.faces[rows, 2] + model.normals, 0))
    return agreeing(a + unfused((b - a) * u) + unfused((c - a) * v), flat)[0]


@inline
def _own_normals(wave: Wave, at: int) -> Vec3:
    x, y = load(wave.normal_x, at, _WIDTH), load(wave.normal_y, at, _WIDTH)
    return Vec3(x, y, load(wave.normal_z, at, _WIDTH))
