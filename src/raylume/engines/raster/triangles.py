"""Depth-tested triangles, lit at their corners.

The three planes through the eye and a triangle's edges give each pixel three weights. All are
positive inside, their sum is 1 / depth, and they blend the corners with perspective. Nothing
needs clipping, even behind the eye (Olano and Greer, 1997).
"""

from raylume.engines.raster.band import WIDTH, Band, to_screen
from raylume.engines.raster.batch import OVERLAP, MeshScratch, materials_of
from raylume.engines.raster.filling import draw_triangle
from raylume.shading.lighting import faded, glint, toward_light
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    clamp,
    column_of,
    cross,
    dot,
    greater,
    inline,
    lane_bits,
    lesser,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    row_of,
    select,
    splat,
    store,
    store_columns,
    truncate,
    unit,
    with_sign,
)
from raylume.world.attributes import Corners, corners_of
from raylume.world.data import MESH, NONE, SPRITE, Body, World
from raylume.world.encoding import channels_of, decoded, levels_of
from raylume.world.placing import axes_of, bounds_of, center_of, is_shown
from raylume.world.view import View


@inline
def body_box(world: World, body: Body) -> tuple[Vec3, Vec3]:
    middle, half = bounds_of(world, body)
    return middle - half, middle + half


@inline
def is_drawn(body: Body, view: View) -> bool:
    return (body.kind == MESH or body.kind == SPRITE) and is_shown(body, view)


@routine
def draw_body(world: World, view: View, band: Band, scratch: MeshScratch, index: int) -> None:
    body, stance, meshes = world.bodies[index], scratch.stance, world.meshes
    x, y, z, stance.texture = axes_of(world, view, body)
    stance.axis_x, stance.axis_y, stance.axis_z, stance.body = x, y, z, index
    stance.center = center_of(world, body, y) - view.eye
    stance.handedness = with_sign(1.0, dot(x, cross(y, z)))
    model = meshes.models[body.model]
    points, faces = meshes.points[model.points :], meshes.faces[model.faces :]

    x = to_screen(view, x)
    y = to_screen(view, y)
    z = to_screen(view, z)
    origin = to_screen(view, stance.center)
    for first in range(0, model.point_count, WIDTH):
        point = row_of(points, minimum(ramp(WIDTH) + first, model.point_count - 1))
        store_columns(scratch.screen, first, origin + x * point.x + y * point.y + z * point.z)

    waiting, queue = 0, scratch.queue
    for first in range(0, model.face_count, WIDTH):
        face = minimum(ramp(WIDTH) + first, model.face_count - 1)
        a = column_of(scratch.screen, faces[face, 0])
        b = column_of(scratch.screen, faces[face, 1])
        c = column_of(scratch.screen, faces[face, 2])
        is_front = dot(cross(b - a, c - a), a) * stance.handedness < 0
        is_out = _all_below(a.x, b.x, c.x)
        is_out |= _all_below(a.z - view.near, b.z - view.near, c.z - view.near)
        is_out |= _all_below(a.z * view.width - a.x, b.z * view.width - b.x, c.z * view.width - c.x)
        is_out |= _all_below(a.y - a.z * band.top, b.y - b.z * band.top, c.y - c.z * band.top)
        is_out |= _all_below(
            a.z * band.bottom - a.y, b.z * band.bottom - b.y, c.z * band.bottom - c.y
        )
        shows = ~is_out & (ramp(WIDTH) + first < model.face_count)
        if any_of(shows & ~is_front):
            shows &= is_front | (materials_of(world, body, face).is_one_sided == 0)
        kept = lane_bits(shows)
        for lane in range(WIDTH):
            queue[waiting] = first + lane
            waiting += kept >> lane & 1
        if waiting >= WIDTH:
            _draw_batch(world, view, band, scratch, WIDTH)
            waiting -= WIDTH
            store(queue, 0, load(queue, WIDTH, WIDTH))
    if waiting:
        _draw_batch(world, view, band, scratch, waiting)


@inline
def _all_below(a: Floats, b: Floats, c: Floats) -> Mask:
    return greater(greater(a, b), c) < 0


@routine
def _draw_batch(world: World, view: View, band: Band, scratch: MeshScratch, count: int) -> None:
    batch, body = scratch.batch, world.bodies[scratch.stance.body]
    face = select(ramp(WIDTH) < count, load(scratch.queue, 0, WIDTH), scratch.queue[0])
    at = corners_of(world.meshes, world.meshes.models[body.model], face, 0.0, 0.0)
    a = column_of(scratch.screen, at.a)
    b = column_of(scratch.screen, at.b)
    c = column_of(scratch.screen, at.c)

    is_ahead = lesser(lesser(a.z, b.z), c.z) > 0
    flat_a, flat_b, flat_c = a * (1 / a.z), b * (1 / b.z), c * (1 / c.z)
    low, high = lesser(lesser(flat_a, flat_b), flat_c), greater(greater(flat_a, flat_b), flat_c)
    low, high = select(
        is_ahead,
        (low + (0.5 - OVERLAP), high + (0.5 + OVERLAP)),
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
    store_columns(batch.weights[0], 0, cross(b, c - b) * scale)
    store_columns(batch.weights[1], 0, cross(c, a - c) * scale)
    store_columns(batch.weights[2], 0, cross(a, b - a) * scale)
    shows = (left < right) & (maximum(top, band.top) < bottom) & (abs(scale) < INF)
    lanes = lane_bits(shows) & (1 << count) - 1
    if lanes:  # In a small picture, whole batches fall between the pixels.
        _light_corners(world, scratch, face, at)
    while lanes:
        draw_triangle(world, view, band, scratch, lowest_bit(lanes))
        lanes &= lanes - 1


@inline
def _light_corners(world: World, scratch: MeshScratch, face: Ints, at: Corners) -> None:
    meshes, stance, batch = world.meshes, scratch.stance, scratch.batch
    body = world.bodies[stance.body]
    model, material = meshes.models[body.model], materials_of(world, body, face)
    x, y, z, points = stance.axis_x, stance.axis_y, stance.axis_z, meshes.points[model.points :]
    size = 1 / (dot(x, x) + dot(y, y) + dot(z, z))
    across_x, across_y, across_z = cross(y, z) * size, cross(z, x) * size, cross(x, y) * size
    a, b, c = row_of(points, at.a), row_of(points, at.b), row_of(points, at.c)
    own = unit(cross(b - a, c - a) * 1e6)
    flat = unit(across_x * own.x + across_y * own.y + across_z * own.z)
    flat *= with_sign(1.0, -dot(flat, stance.center + x * a.x + y * a.y + z * a.z))
    store_columns(batch.normal, 0, flat)
    color, emission, is_unlit = material.color, material.emission, material.is_unlit != 0
    highlight, shininess = material.highlight, material.shininess

    for corner in range(3):
        vertex, own_point = (at.a, a) if corner == 0 else (at.b, b) if corner == 1 else (at.c, c)
        point = stance.center + x * own_point.x + y * own_point.y + z * own_point.z
        normal = flat
        paint = color
        if model.normals != NONE:
            own = row_of(meshes.normals[model.normals :], vertex)
            normal = unit(across_x * own.x + across_y * own.y + across_z * own.z)
            normal = select(
                dot(normal, flat) == 0, flat, normal * with_sign(1.0, dot(normal, flat))
            )
        if model.colors != NONE:
            paint *= decoded(channels_of(meshes.colors[vertex + model.colors]), world.air.encoding)
        diffuse, glints = splat(world.air.ambient, WIDTH), emission
        for lamp in scratch.lights:
            to_lamp, distance = toward_light(lamp, point)
            share = faded(lamp, greater(dot(normal, to_lamp), 0.0), distance)
            diffuse += lamp.color * share
            if any_of(highlight > 0):
                mirrored = unit(point - normal * (2 * dot(point, normal)))
                lobe = glint(mirrored, to_lamp, shininess)
                glints += lamp.color * (lobe * highlight * lesser(share * 8, 1.0))
        light = greater(lesser(paint * select(is_unlit, 1.0, diffuse) + glints, 1.0), 0.0)
        store_columns(batch.colors[corner], 0, levels_of(light, world.air.encoding) * 255)
