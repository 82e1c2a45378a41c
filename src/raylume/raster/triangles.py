"""Depth-tested triangles, lit at their corners.

The three planes through the eye and a triangle's edges give each pixel three weights. All are
positive inside, their sum is 1 / depth, and they blend the corners with perspective. Nothing
needs clipping, even behind the eye (Olano and Greer, 1997).
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.drawing.atlas import OPAQUE
from raylume.drawing.encoding import channels_of, decoded, levels_of, packed
from raylume.drawing.sampling import sample
from raylume.drawing.view import View
from raylume.raster.band import WIDTH, Band, mark_geometry, to_screen
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Mask,
    Record,
    Vec3,
    Vec3d,
    any_of,
    clamp,
    cross,
    dot,
    f64,
    greater,
    i64,
    inline,
    lane_bits,
    largest,
    lesser,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    row_of,
    scale_bytes,
    select,
    smallest,
    splat,
    sqrt,
    store,
    store_some_where,
    truncate,
    unit,
    with_sign,
)
from raylume.solids.attributes import Corners, corners_of, uv_at
from raylume.solids.data import NONE, Body, Finish, Lamp, Solids
from raylume.solids.lighting import faded, glint, toward_lamp
from raylume.solids.placing import axes_of, center_of, half_extents

_OVERLAP = 1 / 512
"""Pixels by which neighbours overlap, so that rounding opens no crack between them."""

Row = Annotated[Array, np.float32, WIDTH]
Rows = Annotated[Array, np.float32, 3, 3, WIDTH]
IntRow = Annotated[Array, np.int32, WIDTH]


class Batch(Record):
    """A packet of triangles, set up together and then drawn one by one."""

    weights: Rows  # for each corner: its weight at the first pixel, and its change across and down
    colors: Rows  # for each corner: red, green and blue, up to 255
    box: Annotated[Array, np.int32, 4, WIDTH]  # left, right, top, bottom
    faces: IntRow
    normal: Annotated[Array, np.float32, 3, WIDTH]


class Stance(Record):
    """One object in one picture."""

    axis_x: Vec3d
    axis_y: Vec3d
    axis_z: Vec3d
    center: Vec3d  # about the eye
    handedness: f64
    body: i64
    texture: i64


class MeshScratch(NamedTuple):
    screen: Array  # float32 (3, points + WIDTH), as `to_screen` gives them
    lamps: Array
    batch: Any
    stance: Any
    queue: Array  # int32: faces that wait for a full batch


def mesh_scratch(solids: Solids) -> MeshScratch:
    most = solids.meshes.models["point_count"].max(initial=0)
    screen = np.zeros((3, most + WIDTH), np.float32)
    return MeshScratch(
        screen,
        Lamp.zeros(len(solids.lamps)),
        Batch.zeros(),
        Stance.zeros(),
        np.zeros(2 * WIDTH, np.int32),
    )


@inline
def body_box(solids: Solids, body: Body) -> tuple[Vec3, Vec3]:
    half = half_extents(solids, body)
    return body.position - half, body.position + half


@routine
def draw_body(solids: Solids, view: View, band: Band, scratch: MeshScratch, index: int) -> None:
    body, stance, meshes = solids.bodies[index], scratch.stance, solids.meshes
    x, y, z, stance.texture = axes_of(solids, view, body)
    stance.axis_x, stance.axis_y, stance.axis_z, stance.body = x, y, z, index
    stance.center, stance.handedness = (
        center_of(solids, body, y) - view.eye,
        with_sign(1.0, dot(x, cross(y, z))),
    )
    model = meshes.models[body.model]
    points, faces = meshes.points[model.points :], meshes.faces[model.faces :]

    x, y, z, origin = (
        to_screen(view, x),
        to_screen(view, y),
        to_screen(view, z),
        to_screen(view, stance.center),
    )
    for first in range(0, model.point_count, WIDTH):
        point = row_of(points, minimum(ramp(WIDTH) + first, model.point_count - 1))
        _put(scratch.screen, first, origin + x * point.x + y * point.y + z * point.z)

    waiting, queue = 0, scratch.queue
    for first in range(0, model.face_count, WIDTH):
        face = minimum(ramp(WIDTH) + first, model.face_count - 1)
        a, b, c = (
            _at(scratch.screen, faces[face, 0]),
            _at(scratch.screen, faces[face, 1]),
            _at(scratch.screen, faces[face, 2]),
        )
        is_front = dot(cross(b - a, c - a), a) * stance.handedness < 0
        is_out = _all_below(a.x, b.x, c.x) | _all_below(
            a.z - view.near, b.z - view.near, c.z - view.near
        )
        is_out |= _all_below(a.z * view.width - a.x, b.z * view.width - b.x, c.z * view.width - c.x)
        is_out |= _all_below(a.y - a.z * band.top, b.y - b.z * band.top, c.y - c.z * band.top)
        is_out |= _all_below(
            a.z * band.bottom - a.y, b.z * band.bottom - b.y, c.z * band.bottom - c.y
        )
        shows = ~is_out & (ramp(WIDTH) + first < model.face_count)
        if any_of(shows & ~is_front):
            shows &= is_front | (_finishes(solids, body, face).is_one_sided == 0)
        kept = lane_bits(shows)
        for lane in range(WIDTH):
            queue[waiting] = first + lane
            waiting += kept >> lane & 1
        if waiting >= WIDTH:
            _draw_batch(solids, view, band, scratch, WIDTH)
            waiting -= WIDTH
            store(queue, 0, load(queue, WIDTH, WIDTH))
    if waiting:
        _draw_batch(solids, view, band, scratch, waiting)


@inline
def _all_below(a: Floats, b: Floats, c: Floats) -> Mask:
    return greater(greater(a, b), c) < 0


@inline
def _put(rows: Array, at: int, vectors: Vec3) -> None:
    store(rows[0], at, vectors.x)
    store(rows[1], at, vectors.y)
    store(rows[2], at, vectors.z)


@inline
def _at(rows: Array, index: Ints) -> Vec3:
    return Vec3(rows[0][index], rows[1][index], rows[2][index])


@inline
def _finishes(solids: Solids, body: Body, face: Ints) -> Finish:
    start = solids.meshes.models[body.model].face_materials
    material = solids.meshes.face_materials[face + start] if start != NONE else face & 0
    return solids.finishes[solids.slots[material + body.first_slot].material]


@routine
def _draw_batch(solids: Solids, view: View, band: Band, scratch: MeshScratch, count: int) -> None:
    batch, body = scratch.batch, solids.bodies[scratch.stance.body]
    face = select(ramp(WIDTH) < count, load(scratch.queue, 0, WIDTH), scratch.queue[0])
    at = corners_of(solids.meshes, solids.meshes.models[body.model], face, 0.0, 0.0)
    a, b, c = _at(scratch.screen, at.a), _at(scratch.screen, at.b), _at(scratch.screen, at.c)

    is_ahead = lesser(lesser(a.z, b.z), c.z) > 0
    flat_a, flat_b, flat_c = a * (1 / a.z), b * (1 / b.z), c * (1 / c.z)
    low, high = lesser(lesser(flat_a, flat_b), flat_c), greater(greater(flat_a, flat_b), flat_c)
    low, high = select(
        is_ahead,
        (low + (0.5 - _OVERLAP), high + (0.5 + _OVERLAP)),
        (Vec3(0, 0, 0), Vec3(INF, INF, INF)),
    )
    left, right = truncate(clamp(low.x, 0, view.width)), truncate(clamp(high.x, 0, view.width))
    top, bottom = truncate(clamp(low.y, 0, view.height)), truncate(clamp(high.y, 0, band.bottom))
    store(batch.box[0], 0, left)
    store(batch.box[1], 0, right)
    store(batch.box[2], 0, top)
    store(batch.box[3], 0, bottom)
    store(batch.faces, 0, face)

    # Working about the first pixel keeps small triangles precise.
    shift = Vec3(left + 0.5, top + 0.5, 0)
    a, b, c = a - shift * a.z, b - shift * b.z, c - shift * c.z
    scale = 1 / dot(a, cross(b - a, c - a))
    _put(batch.weights[0], 0, cross(b, c - b) * scale)
    _put(batch.weights[1], 0, cross(c, a - c) * scale)
    _put(batch.weights[2], 0, cross(a, b - a) * scale)
    _light_corners(solids, scratch, face, at)

    lanes = lane_bits((left < right) & (maximum(top, band.top) < bottom) & (abs(scale) < INF)) & (
        (1 << count) - 1
    )
    while lanes:
        _draw_triangle(solids, view, band, scratch, lowest_bit(lanes))
        lanes &= lanes - 1


@inline
def _light_corners(solids: Solids, scratch: MeshScratch, face: Ints, at: Corners) -> None:
    meshes, stance, batch = solids.meshes, scratch.stance, scratch.batch
    body = solids.bodies[stance.body]
    model, finish = meshes.models[body.model], _finishes(solids, body, face)
    x, y, z, points = stance.axis_x, stance.axis_y, stance.axis_z, meshes.points[model.points :]
    size = 1 / (dot(x, x) + dot(y, y) + dot(z, z))
    across_x, across_y, across_z = cross(y, z) * size, cross(z, x) * size, cross(x, y) * size
    a, b, c = row_of(points, at.a), row_of(points, at.b), row_of(points, at.c)
    own = unit(cross(b - a, c - a) * 1e6)
    flat = unit(across_x * own.x + across_y * own.y + across_z * own.z)
    flat *= with_sign(1.0, -dot(flat, stance.center + x * a.x + y * a.y + z * a.z))
    _put(batch.normal, 0, flat)
    color, emission, is_unlit = finish.color, finish.emission, finish.is_unlit != 0
    highlight, shininess = finish.highlight, finish.shininess

    for corner in range(3):
        vertex, own_point = (at.a, a) if corner == 0 else (at.b, b) if corner == 1 else (at.c, c)
        point, normal, paint = (
            stance.center + x * own_point.x + y * own_point.y + z * own_point.z,
            flat,
            color,
        )
        if model.normals != NONE:
            own = row_of(meshes.normals[model.normals :], vertex)
            normal = unit(across_x * own.x + across_y * own.y + across_z * own.z)
            normal = select(
                dot(normal, flat) == 0, flat, normal * with_sign(1.0, dot(normal, flat))
            )
        if model.colors != NONE:
            paint *= decoded(channels_of(meshes.colors[vertex + model.colors]), solids.air.encoding)
        diffuse, glints = splat(solids.air.ambient, WIDTH), emission
        for lamp in scratch.lamps:
            to_lamp, distance = toward_lamp(lamp, point)
            share = faded(lamp, greater(dot(normal, to_lamp), 0.0), distance)
            diffuse += lamp.color * share
            if any_of(highlight > 0):
                mirrored = unit(point - normal * (2 * dot(point, normal)))
                glints += lamp.color * (
                    glint(mirrored, to_lamp, shininess) * highlight * lesser(share * 8, 1.0)
                )
        light = greater(lesser(paint * select(is_unlit, 1.0, diffuse) + glints, 1.0), 0.0)
        _put(batch.colors[corner], 0, levels_of(light, solids.air.encoding) * 255)


@inline
def _draw_triangle(solids: Solids, view: View, band: Band, scratch: MeshScratch, lane: int) -> None:
    batch, meshes, body = scratch.batch, solids.meshes, solids.bodies[scratch.stance.body]
    model, face = meshes.models[body.model], batch.faces[lane]
    finish = _finishes(solids, body, face)
    texture = finish.texture if scratch.stance.texture == NONE else scratch.stance.texture
    id = body.id if model.face_ids == NONE else meshes.face_ids[model.face_ids + face]
    if texture != NONE and model.uvs != NONE:
        _fill_textured(solids, view, band, scratch, lane, id, texture)
    else:
        _fill(solids, view, band, scratch, lane, id, NONE)


@routine
def _fill_textured(
    solids: Solids, view: View, band: Band, scratch: MeshScratch, lane: int, id: int, texture: int
) -> None:
    _fill(solids, view, band, scratch, lane, id, maximum(texture, 0))


@inline
def _fill(
    solids: Solids, view: View, band: Band, scratch: MeshScratch, lane: int, id: int, texture: int
) -> None:
    batch = scratch.batch
    left, right, top, bottom = (
        batch.box[0, lane],
        batch.box[1, lane],
        batch.box[2, lane],
        batch.box[3, lane],
    )
    a, b, c = _at(batch.weights[0], lane), _at(batch.weights[1], lane), _at(batch.weights[2], lane)
    across, down, start = Vec3(a.x, b.x, c.x), Vec3(a.y, b.y, c.y), Vec3(a.z, b.z, c.z)
    color_a, color_b, color_c = (
        _at(batch.colors[0], lane),
        _at(batch.colors[1], lane),
        _at(batch.colors[2], lane),
    )
    is_even = largest(abs(color_a - color_b) + abs(color_a - color_c)) < 0.5
    even, slack = packed(splat(color_a, WIDTH)), (abs(across) + abs(down)) * -_OVERLAP
    nearest, has_geometry = 1 / view.near, len(band.ids) + len(band.normals) > 0

    for row in range(maximum(top, band.top), bottom):
        at_left = start + down * (row - top)
        first, stop = 0, right - left
        if stop > 2 * WIDTH:
            first, stop = _columns_inside(at_left - slack, across, stop)
        base = row * view.width + left
        for column in range(first & -WIDTH, stop, WIDTH):
            weights, at = at_left + across * (ramp(WIDTH) + column), base + column
            nearness, behind = weights.x + weights.y + weights.z, load(band.nearness, at, WIDTH)
            shows = (
                (smallest(weights - slack) >= 0) & (nearness > abs(behind)) & (nearness <= nearest)
            )
            shows &= ramp(WIDTH) < stop - column
            if not any_of(shows):
                continue
            pixel = even
            if not is_even or texture != NONE:
                shares = weights * (1 / nearness)
                if not is_even:
                    pixel = packed(
                        greater(
                            lesser(
                                color_a * shares.x + color_b * shares.y + color_c * shares.z, 255.0
                            ),
                            0.0,
                        )
                    )
                if texture != NONE:
                    texel = _texels(
                        solids, scratch, lane, texture, shares, nearness, across, down, shows
                    )
                    shows &= texel < 0
                    pixel = (
                        scale_bytes(texel, (pixel >> 1 & 0x7F7F7F7F) + (pixel & 0x01010101))
                        | OPAQUE
                    )
            store(band.nearness, at, select(shows, nearness, behind))
            store_some_where(band.pixels, at, shows, pixel)
            if has_geometry:
                mark_geometry(band, at, base + stop, shows, id, _at(batch.normal, lane))


@inline
def _columns_inside(at_left: Vec3, across: Vec3, width: int) -> tuple[int, int]:
    """Where along a row all three weights are positive."""
    edge = -at_left / across
    first = maximum(
        maximum(edge.x if across.x > 0 else 0.0, edge.y if across.y > 0 else 0.0),
        edge.z if across.z > 0 else 0.0,
    )
    last = minimum(
        minimum(edge.x if across.x < 0 else INF, edge.y if across.y < 0 else INF),
        edge.z if across.z < 0 else INF,
    )
    return clamp(truncate(first), 0, width), clamp(truncate(last + 2), 0, width)


@inline
def _texels(
    solids: Solids,
    scratch: MeshScratch,
    lane: int,
    texture: int,
    shares: Vec3,
    nearness: Floats,
    across: Vec3,
    down: Vec3,
    shows: Mask,
) -> Ints:
    meshes, body, face = (
        solids.meshes,
        solids.bodies[scratch.stance.body],
        scratch.batch.faces[lane],
    )
    model = meshes.models[body.model]
    at, uvs = corners_of(meshes, model, face, shares.y, shares.z), meshes.uvs[model.uvs :]
    us, vs = (
        Vec3(uvs[at.a, 0], uvs[at.b, 0], uvs[at.c, 0]),
        1 - Vec3(uvs[at.a, 1], uvs[at.b, 1], uvs[at.c, 1]),
    )
    u, v = uv_at(uvs, at)
    slide = abs(dot(across, us - u) * dot(down, vs - v) - dot(down, us - u) * dot(across, vs - v))
    footprint = select(shows, sqrt(slide) / nearness, INF)
    return sample(
        solids.atlas,
        texture,
        u * body.u_scale,
        v,
        footprint,
        _finishes(solids, body, face).is_pixelated != 0,
    )
