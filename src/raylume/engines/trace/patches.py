"""The shape's own part of shading: its normal, and its textures and vertex colours."""

from typing import NamedTuple

from raylume.engines.trace.data import WIDTH, Probe, Tracer
from raylume.simd import (
    INF,
    PI,
    TAU,
    Floats,
    Vec3,
    atan2,
    dot,
    fraction,
    greater,
    inline,
    largest,
    routine,
    row_of,
    select,
    splat,
    sqrt,
)
from raylume.world.attributes import Corners, blend, corners_of, material_of, texture_of, uv_at
from raylume.world.data import BOX, NONE, SPHERE, MaterialRecord, Meshes, Model, Placed, World
from raylume.world.encoding import channels_of, decoded
from raylume.world.placing import normal_to_world, to_own_axes
from raylume.world.sampling import sample
from raylume.world.view import View


class Patch(NamedTuple):
    """Normals point outward."""

    normal: Vec3  # for shading
    true_normal: Vec3
    lift: Floats  # how far the smooth surface that a mesh stands for lies above the triangle
    paint: Vec3
    alpha: Floats


@inline
def _slanted(footprint: Floats, direction: Vec3, normal: Vec3) -> Floats:
    """Between the long and the short side of the ellipse that a pixel covers."""
    return footprint / sqrt(abs(dot(direction, normal)) + 1e-4)


@inline
def _painted(
    world: World, placed: Placed, material: MaterialRecord, u: Floats, v: Floats, footprint: Floats
) -> tuple[Vec3, Floats]:
    texel = sample(
        world.atlas, texture_of(placed, material), u, v, footprint, material.is_pixelated != 0
    )
    alpha = (texel >> 24 & 255) * (1 / 255) if material.blends else splat(1.0, WIDTH)
    return decoded(channels_of(texel), world.air.encoding), alpha


@routine
def textured_patch(
    world: World,
    view: View,
    placed: Placed,
    slot: int,
    direction: Vec3,
    point: Vec3,
    normal: Vec3,
    footprint: Floats,
) -> Patch:
    """A texture wraps a sphere as a map does, covers each side of a box, and repeats on a plane."""
    material, offset = material_of(world, slot), point - placed.center
    if placed.kind == SPHERE:
        u = atan2(normal.x, normal.z) * (1 / TAU) + 0.5
        v = atan2(sqrt(normal.x * normal.x + normal.z * normal.z), normal.y) * (1 / PI)
        rate = 1 / (TAU * placed.radius)
    elif placed.kind == BOX:
        side, scaled = slot - placed.first_slot, offset / (placed.size * 2 + 1e-30)
        sign = (side & 1) * 2 - 1
        # From inside a room, pictures read the right way round too.
        mirrored = select(dot(direction, normal) < 0, 1.0, -1.0)
        across = scaled.z * -sign if side < 2 else scaled.x if side < 4 else scaled.x * sign
        u = 0.5 + mirrored * across
        v = 0.5 + (scaled.z * sign if side >> 1 == 1 else -scaled.y)
        rate = 0.5 / largest(placed.size)
    else:
        rate, anchor = material.texture_rate, world.bodies[world.slots[slot].body].position
        start = to_own_axes(placed, view.eye - anchor) * rate
        u = dot(point, placed.row_x) * rate + fraction(start.x)
        v = -(dot(point, placed.row_y) * rate + fraction(start.y))
    paint, alpha = _painted(
        world, placed, material, u, v, _slanted(footprint, direction, normal) * rate
    )
    return Patch(normal, normal, splat(0.0, WIDTH), paint, alpha)


@routine
def mesh_patch(
    stage: Tracer, placed: Placed, slot: int, direction: Vec3, probe: Probe, footprint: Floats
) -> Patch:
    world, meshes = stage.world, stage.world.meshes
    model, material = meshes.models[placed.model], material_of(world, slot)
    body, facets = world.bodies[world.slots[slot].body], stage.facets[model.faces :]
    face = select(footprint < INF, probe.face, 0)
    own_normal = row_of(facets, face)
    true_normal = normal = normal_to_world(placed, own_normal)
    lift, paint, alpha = splat(0.0, WIDTH), splat(Vec3(1, 1, 1), WIDTH), splat(1.0, WIDTH)
    is_textured = material.texture != NONE and model.uvs != NONE
    if not is_textured and (model.normals & model.colors & model.lightmap_uvs) == NONE:
        return Patch(normal, true_normal, lift, paint, alpha)

    at = corners_of(meshes, model, face, probe.u, probe.v)
    own_units = sqrt(dot(placed.row_x, placed.row_x) + dot(placed.row_y, placed.row_y)) * 0.7
    if is_textured:
        u, v = uv_at(meshes.uvs[model.uvs :], at)
        rate = greater(facets[face, 3] * own_units, 1e-30)
        footprint = _slanted(footprint, direction, normal) * rate
        paint, alpha = _painted(world, placed, material, u * body.u_scale, v, footprint)
    if model.colors != NONE:
        colors = meshes.colors[model.colors :]
        levels = blend(
            at, channels_of(colors[at.a]), channels_of(colors[at.b]), channels_of(colors[at.c])
        )
        paint *= decoded(levels, world.air.encoding)
    if model.lightmap_uvs != NONE:
        u, v = uv_at(meshes.lightmap_uvs[model.lightmap_uvs :], at)
        light = sample(world.atlas, body.lightmap, u, v, splat(1e-9, WIDTH), False)
        paint *= decoded(channels_of(light), world.air.encoding) * 2
    if model.normals != NONE:
        smooth, lift = _smoothed(meshes, model, at, own_normal)
        normal, lift = normal_to_world(placed, smooth), lift * (1 / own_units)
    return Patch(normal, true_normal, lift, paint, alpha)


@inline
def _smoothed(meshes: Meshes, model: Model, at: Corners, flat: Vec3) -> tuple[Vec3, Floats]:
    """The blended normal, and the height of a curved surface through the corners with theirs.

    Shadow rays leave from that height, or a coarse ball would shadow itself in steps.
    """
    normals, points = meshes.normals[model.normals :], meshes.points[model.points :]
    na, nb, nc = row_of(normals, at.a), row_of(normals, at.b), row_of(normals, at.c)
    a, b, c = row_of(points, at.a), row_of(points, at.b), row_of(points, at.c)
    point, normal = blend(at, a, b, c), blend(at, na, nb, nc)
    height = blend(at, dot(a - point, na), dot(b - point, nb), dot(c - point, nc))
    agreement = dot(normal, flat)
    # Files often wind their triangles against their normals, or leave some normals zero.
    side = select(agreement < 0, -1.0, 1.0)
    return select(abs(agreement) > 1e-3, normal * side, flat), greater(height * side, 0.0)
