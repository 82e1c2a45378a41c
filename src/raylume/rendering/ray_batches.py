"""The kernel behind `cast_rays` and `occluded`: arrays of rays in, arrays of hits out."""

from typing import Any, NamedTuple

import numpy as np

from raylume.query.casting import FARTHEST, find, rounded
from raylume.query.ray_scene import RayScene
from raylume.query.shape_hits import origins_about
from raylume.query.wave import Wave, vectors_at
from raylume.shading.surface import agreeing, shape_normal
from raylume.simd import (
    INF,
    Array,
    Ints,
    Mask,
    Vec3,
    address_of,
    all_of,
    any_of,
    dot,
    greatest,
    inline,
    kernel,
    lane_bits,
    largest,
    lesser,
    load,
    local,
    lowest_bit,
    minimum,
    prefetch,
    ramp,
    routine,
    row_of,
    select,
    splat,
    sqrt,
    store,
    store_some,
    store_vectors,
    take_next,
    unfused,
    unit,
    with_sign,
)
from raylume.world.data import MESH, NONE, SPRITE, World

WAVE = 2048
_WIDTH = 8
_AHEAD = 128
"""Rays, in prefetching."""
_WAVES_A_CALL = 256
"""Python gets a turn this often, to see if it has been interrupted."""

NEAREST, ANY, ANY_UNDER_SKY = range(3)
"""What is asked. What lies behind a sky blocks nothing, so only the nearest hit can tell there."""


class Vectors(NamedTuple):
    """x, y and z for each ray, or once for all. One array is empty, so one kernel takes either."""

    single: Array
    double: Array


class Batch(NamedTuple):
    origins: Vectors
    directions: Vectors
    limits: Array  # float32: one for each ray, or one for all
    blocked: Array  # uint8
    distance: Array
    ids: Array
    faces: Array
    normals: Array
    barycentric: Array
    points: Vectors
    next_wave: Array  # int64 (1,), which the threads share
    settings: Array  # float64: the number of rays, what is asked, and the time


@kernel
def cast_batch(scene: RayScene, wave: Wave, batch: Batch) -> int:
    """Returns 0 when no ray is left, 1 if some are, or 2 more than the number of an invalid one."""
    total, asked, wave.view.time = int(batch.settings[0]), batch.settings[1], batch.settings[2]
    for _ in range(_WAVES_A_CALL):
        first = take_next(batch.next_wave) * WAVE
        count = minimum(WAVE, total - first)
        if count <= 0:
            return 0
        invalid = _read_rays(batch, first, count, wave)
        if invalid != NONE:
            return first + invalid + 2
        find(scene, wave, count, asked == ANY)
        if asked == NEAREST:
            for at in range(0, count, _WIDTH):
                _write_hits(scene, wave, at, minimum(_WIDTH, count - at), batch, first + at)
            _write_precise_points(wave, count, batch, first)
        else:
            _write_blocked(scene.world, wave, batch.blocked[first : first + count], asked == ANY)
    return 1


@inline
def _read_rays(batch: Batch, first: int, count: int, wave: Wave) -> int:
    """Returns the place of a ray that is not valid, or NONE."""
    _read(batch.origins.single, first, count, 3, wave.bases)
    _read(batch.origins.double, first, count, 3, wave.bases)
    _read(batch.directions.single, first, count, 3, wave.directions)
    _read(batch.directions.double, first, count, 3, wave.directions)
    _read(batch.limits, first, count, 1, wave.distance)
    _read_rests(batch.origins.double, first, count, wave.offsets)
    for at in range(0, count, _WIDTH):
        direction, limit = (
            vectors_at(wave.directions, at, ramp(_WIDTH)),
            load(wave.distance, at, _WIDTH),
        )
        square = dot(direction, direction)
        reach = dot(abs(vectors_at(wave.bases, at, limit)), Vec3(1, 1, 1))
        is_valid = (square > 1e-36) & (square < INF) & (reach < 1e13) & (limit >= 0)
        is_invalid = ~is_valid & (ramp(_WIDTH) < count - at)
        if any_of(is_invalid):
            return at + lowest_bit(lane_bits(is_invalid))
        is_unit = abs(square - 1) < 3e-7
        if not all_of(is_unit):
            scale = select(is_unit, 1.0, 1 / sqrt(square))
            store_vectors(wave.directions, at, _WIDTH, direction * scale)
        store(wave.distance, at, lesser(abs(limit), FARTHEST))
    return NONE


@routine
def _read(given: Array, first: int, count: int, columns: int, numbers: Array) -> None:
    """Copy some rows, or repeat the only one. An empty array leaves `numbers` alone."""
    if len(given) == columns:
        for at in range(24):
            numbers[at] = given[at % columns]
        for at in range(24, count * columns, 24):
            store(numbers, at, load(numbers, 0, 24))
    elif len(given):
        rows, whole = given[first * columns :], count * columns & -16
        for at in range(0, whole, 16):
            prefetch(address_of(rows, at + 3 * _AHEAD))
            store(numbers, at, load(rows, at, 16))
        for at in range(whole, count * columns):
            numbers[at] = rows[at]


@inline
def _read_rests(origins: Array, first: int, count: int, rests: Array) -> None:
    """What float32 leaves out of each number."""
    if len(origins) > 3:
        for at in range(3 * count):
            rests[at] = origins[3 * first + at] - rounded(origins[3 * first + at])
    else:
        rest = local(np.float32, 3)
        for axis in range(3):
            rest[axis] = origins[axis] - rounded(origins[axis]) if len(origins) else 0.0
        _read(rest, 0, count, 3, rests)


@inline
def _write_blocked(world: World, wave: Wave, blocked: Array, is_skyless: bool) -> None:
    if is_skyless:
        for at in range(0, len(blocked), 16):
            store_some(
                blocked, at, len(blocked) - at, select(load(wave.slot, at, 16) == NONE, 0, 1)
            )
    else:
        for ray in range(len(blocked)):
            slot = wave.slot[ray]
            blocked[ray] = slot != NONE and not world.materials[world.slots[slot].material].is_sky


class Details(NamedTuple):
    is_hit: Mask
    has_weights: Mask
    ids: Ints
    faces: Ints  # NONE where there is no triangle, point or line that a user could look up
    normals: Vec3


@inline
def _prefetch_rows(batch: Batch, row: int) -> None:
    """Of the widest outputs, which the CPU does not foresee among so many."""
    for at in range(3 * row, 3 * (row + _WIDTH), 16):
        prefetch(address_of(batch.normals, at))
        prefetch(address_of(batch.barycentric, at))
        prefetch(address_of(batch.points.single, at))


@inline
def _write_hits(scene: RayScene, wave: Wave, at: int, count: int, batch: Batch, to: int) -> None:
    _prefetch_rows(batch, to + _AHEAD)
    slots = select(ramp(_WIDTH) < count, load(wave.slot, at, _WIDTH), NONE)
    highest = greatest(slots)
    if highest == NONE:
        nothing, zeros = splat(NONE, _WIDTH), splat(Vec3(0, 0, 0), _WIDTH)
        details = Details(slots != NONE, slots != NONE, nothing, nothing, zeros)
    elif all_of((slots == highest) | (slots == NONE)):  # Then nothing need be gathered.
        details = _details(scene, wave, at, highest, slots != NONE)
    else:
        details = _details(scene, wave, at, select(slots == NONE, highest, slots), slots != NONE)
    distance = load(wave.distance, at, _WIDTH)
    store_some(batch.distance, to, count, select(details.is_hit, distance, INF))
    store_some(batch.ids, to, count, details.ids)
    store_some(batch.faces, to, count, details.faces)
    store_vectors(batch.normals, to, count, details.normals)
    weights, points = splat(Vec3(0, 0, 0), _WIDTH), splat(Vec3(np.nan, np.nan, np.nan), _WIDTH)
    if highest != NONE:
        u, v = load(wave.u, at, _WIDTH), load(wave.v, at, _WIDTH)
        weights = select(details.has_weights, Vec3(1 - u - v, u, v), 0.0)
        reached = (
            vectors_at(wave.bases, at, ramp(_WIDTH))
            + vectors_at(wave.directions, at, ramp(_WIDTH)) * distance
        )
        points = select(details.is_hit, reached, points)
    store_vectors(batch.barycentric, to, count, weights)
    if len(batch.points.single):
        store_vectors(batch.points.single, to, count, points)


@inline
def _details(scene: RayScene, wave: Wave, at: int, slots: Any, is_hit: Mask) -> Details:
    """`slots` are real ones: a packet, or one for all lanes."""
    world, lanes = scene.world, splat(0, _WIDTH)
    slot = world.slots[slots]
    body, placed = world.bodies[slot.body], scene.placed[slot.body]
    is_hit &= lanes + world.materials[slot.material].is_sky == 0
    is_mesh = is_hit & (lanes + body.kind == MESH)
    faces, ids = select(is_mesh, load(wave.face, at, _WIDTH), 0), lanes + body.id
    normals, direction = _own_normals(wave, at), vectors_at(wave.directions, at, ramp(_WIDTH))
    if any_of(is_mesh):
        flat = normals * (1 / largest(abs(normals)))
        normals = _to_world(placed, flat)
        facing = with_sign(1.0, -dot(normals, direction))
        model = world.meshes.models[select(body.kind == MESH, body.model, 0)]
        has_normals, has_ids = (
            is_mesh & (lanes + model.normals != NONE),
            is_mesh & (lanes + model.face_ids != NONE),
        )
        if any_of(has_normals):
            smooth = _smooth_normals(world, wave, at, model, faces, has_normals, unit(flat))
            normals = select(has_normals, _to_world(placed, smooth), normals)
        if any_of(has_ids):
            ids = select(
                has_ids, world.meshes.face_ids[select(has_ids, faces + model.face_ids, 0)], ids
            )
        normals *= facing
    if any_of(is_hit & ~is_mesh):
        others = _other_normals(scene, wave, at, is_hit & ~is_mesh)
        normals = select(is_mesh, normals, others)
    is_users = is_hit & (lanes + body.is_terrain == 0) & (lanes + body.kind >= MESH)
    faces = select(is_users & (lanes + body.kind != SPRITE), load(wave.face, at, _WIDTH), NONE)
    return Details(
        is_hit, is_mesh & is_users, select(is_hit, ids, NONE), faces, select(is_hit, normals, 0.0)
    )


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


@routine
def _other_normals(scene: RayScene, wave: Wave, at: int, where: Mask) -> Vec3:
    """Of shapes, sprites, points and lines, one slot at a time."""
    world, slots = scene.world, select(where, load(wave.slot, at, _WIDTH), NONE)
    direction = normals = vectors_at(wave.directions, at, slots)
    while any_of(slots != NONE):
        slot = greatest(slots)
        body = world.slots[slot].body
        placed, normal = scene.placed[body], direction
        if placed.kind < MESH:
            point = origins_about(wave, at, scene.placements[body], slots)
            point += direction * load(wave.distance, at, _WIDTH)
            normal = shape_normal(placed, slot, load(wave.face, at, _WIDTH), point)
        elif placed.kind == SPRITE:
            normal = unit(direction - world.up * dot(direction, world.up))
        normals, slots = select(slots == slot, (normal, NONE), (normals, slots))
    return normals * with_sign(1.0, -dot(normals, direction))


@inline
def _write_precise_points(wave: Wave, count: int, batch: Batch, first: int) -> None:
    points = batch.points.double
    for ray in range(count if len(points) else 0):
        distance = select(batch.ids[first + ray] == NONE, np.nan, wave.distance[ray])
        for at in range(3 * ray, 3 * ray + 3):
            points[3 * first + at] = (
                wave.bases[at] + wave.offsets[at] + wave.directions[at] * distance
            )
