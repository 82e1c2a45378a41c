"""Reading a material's maps at a hit."""

from typing import NamedTuple

from raylume.query.wrapping import shape_uv
from raylume.shading.surface import Hit, Surface
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Vec3,
    cross,
    dot,
    floor,
    greater,
    inline,
    length,
    lowest_bit,
    routine,
    row_of,
    select,
    splat,
    sqrt,
    store,
    unit,
    width_of,
    with_sign,
)
from raylume.world.attributes import Corners, blend, corners_of, uvs_of
from raylume.world.data import MESH, NONE, World
from raylume.world.encoding import channels_of
from raylume.world.optics import DetailRecord, MapRecord
from raylume.world.placed import Placed
from raylume.world.sampling import sample_map

_PROBE = 2e-3
"""The share of a texture across which a shape's slopes are measured."""


class Chart(NamedTuple):
    """Texture coordinates, with v running down, and their gradients in the world."""

    u: Floats
    v: Floats
    u_slope: Vec3
    v_slope: Vec3


@inline
def has_chart(world: World, placed: Placed) -> bool:
    is_mesh = placed.kind == MESH
    return placed.kind < MESH or (is_mesh and world.meshes.models[placed.model].uvs != NONE)


@routine
def chart_at(world: World, placed: Placed, hit: Hit, true_normal: Vec3, uv_set: int) -> Chart:
    if placed.kind != MESH:
        return _shape_chart(world, placed, hit, true_normal)
    meshes, model = world.meshes, world.meshes.models[placed.model]
    at, points = corners_of(meshes, model, hit.face, hit.u, hit.v), meshes.points[model.points :]
    uvs, a = uvs_of(meshes, model, uv_set), row_of(points, at.a)
    # A model is of about unit size. Enlarged, its smallest triangles' squares stay in range.
    first, second = (row_of(points, at.b) - a) * 1e6, (row_of(points, at.c) - a) * 1e6
    across = cross(first, second)
    across *= 1e6 / (dot(across, across) + 1e-30)
    toward_b = _slope_to_world(placed, cross(second, across))
    toward_c = _slope_to_world(placed, cross(across, first))
    u, u_slope = _coordinate(uvs, 0, at, toward_b, toward_c)
    v, v_slope = _coordinate(uvs, 1, at, toward_b, toward_c)
    return Chart(u * world.bodies[world.slots[hit.slot].body].u_scale, 1 - v, u_slope, -v_slope)


@inline
def _slope_to_world(placed: Placed, slope: Vec3) -> Vec3:
    return placed.row_x * slope.x + placed.row_y * slope.y + placed.row_z * slope.z


@inline
def _coordinate(
    uvs: Array, axis: int, at: Corners, toward_b: Vec3, toward_c: Vec3
) -> tuple[Floats, Vec3]:
    a, b, c = uvs[at.a, axis], uvs[at.b, axis], uvs[at.c, axis]
    return blend(at, a, b, c), toward_b * (b - a) + toward_c * (c - a)


@inline
def _shape_chart(world: World, placed: Placed, hit: Hit, normal: Vec3) -> Chart:
    u, v, rate = shape_uv(world, placed, hit.slot, hit.face, hit.point, hit.direction)
    along = unit(cross(normal, select(abs(normal.x) < 0.7, Vec3(1, 0, 0), Vec3(0, 1, 0))))
    u_slope = v_slope = splat(Vec3(0, 0, 0), width_of(u))
    for _ in range(2):
        near = hit.point + along * (_PROBE / rate)
        next_u, next_v, _ = shape_uv(world, placed, hit.slot, hit.face, near, hit.direction)
        u_slope += along * ((next_u - u - floor(next_u - u + 0.5)) * (rate / _PROBE))  # The seam.
        v_slope += along * ((next_v - v) * (rate / _PROBE))
        along = cross(normal, along)
    return Chart(u, v, u_slope, v_slope)


@inline
def read_maps(
    world: World,
    details: DetailRecord,
    hit: Hit,
    normal: Vec3,
    chart: Chart,
    uv_set: int,
    out: Array,
) -> None:
    """Put the texels of each map of one set at its number, in packets of `out`."""
    rate = sqrt(abs(dot(cross(chart.u_slope, chart.v_slope), normal)) + 1e-37)
    slant = sqrt(abs(dot(hit.direction, normal)) + 1e-4)
    footprint = select(hit.footprint < INF, greater(hit.footprint * rate / slant, 1e-30), INF)
    waiting = details.distinct
    while waiting:
        number, waiting = lowest_bit(waiting), waiting & waiting - 1
        map = details.maps[number]
        if map.uv_set == uv_set:
            texels = sample_map(world.atlas, map, map.texture, chart.u, chart.v, footprint)
            store(out, number * width_of(footprint), texels)


@routine
def bent_normal(
    world: World,
    placed: Placed,
    hit: Hit,
    surface: Surface,
    map: MapRecord,
    chart: Chart,
    texel: Ints,
    scale: float,
) -> Vec3:
    """The outward normal that a normal map gives. Its red points along u, and its green upward."""
    normal, bend = surface.normal, channels_of(texel) * 2 - 1
    if placed.kind == MESH and world.meshes.models[placed.model].tangents != NONE:
        tangent, handedness = _own_tangent(world, placed, hit)
    else:
        u_slope = chart.u_slope * map.row_u.x + chart.v_slope * map.row_u.y
        v_slope = chart.u_slope * map.row_v.x + chart.v_slope * map.row_v.y
        tangent = cross(surface.true_normal, v_slope)
        handedness = with_sign(1.0, dot(tangent, u_slope))
        tangent *= handedness
    tangent = unit(tangent - normal * dot(tangent, normal))
    sideways = tangent * bend.x + cross(normal, tangent) * (bend.y * handedness)
    return unit(sideways * scale + normal * greater(bend.z, 1e-3))


@inline
def _own_tangent(world: World, placed: Placed, hit: Hit) -> tuple[Vec3, Floats]:
    model, body = world.meshes.models[placed.model], world.bodies[world.slots[hit.slot].body]
    at = corners_of(world.meshes, model, hit.face, hit.u, hit.v)
    tangents = world.meshes.tangents[model.tangents :]
    own = blend(at, row_of(tangents, at.a), row_of(tangents, at.b), row_of(tangents, at.c))
    tangent = body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z
    mirroring = dot(body.axis_x, cross(body.axis_y, body.axis_z))
    handedness = splat(1.0 if mirroring > 0 else -1.0, width_of(hit.u)) * tangents[at.a, 3]
    return tangent * (1 / length(body.axis_x)), with_sign(1.0, handedness)
