"""From a hit to the surface there, for every kind of body and any width of packet."""

from typing import NamedTuple

from raylume.query.shapes import TOP, WALL
from raylume.query.wrapping import shape_uv
from raylume.shading.checker import ANY_AXIS, checker, checker_phase
from raylume.shading.map_surface import on_map
from raylume.shading.surroundings import has_terrain, light_in_grid, light_on_thing
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Vec3,
    any_of,
    clamp,
    cross,
    dot,
    greater,
    greatest,
    inline,
    length,
    lesser,
    routine,
    row_of,
    select,
    splat,
    sqrt,
    unit,
    width_of,
)
from raylume.world.attributes import (
    Corners,
    blend,
    corners_of,
    material_of,
    texture_of,
    uv_at,
    uvs_of,
)
from raylume.world.data import (
    BOX,
    CAPSULE,
    MESH,
    NONE,
    PLANE,
    POINTS,
    SPHERE,
    MaterialRecord,
    Meshes,
    Model,
    World,
)
from raylume.world.encoding import channels_of, decoded, light_of_texel
from raylume.world.placed import Placed, normal_to_world, own_point, own_units
from raylume.world.sampling import sample, sample_map


class Hit(NamedTuple):
    """Where a packet of rays meets one slot. An idle lane has a real face and footprint INF."""

    slot: int
    face: Ints  # of a model, or as `meet_shape` gives it; one number may serve every lane
    u: Floats  # on a triangle or a line, the weight of its second corner; on a point, 0 to 1 across
    v: Floats  # on a triangle, the weight of its third corner; on a point, 0 to 1 upward
    point: Vec3  # about the eye
    direction: Vec3  # of the ray, at length 1
    footprint: Floats  # the width of the pixel's cone there, in world units


class Surface(NamedTuple):
    """What is at a hit. Normals point outward, whichever side the ray is on."""

    normal: Vec3  # for shading
    true_normal: Vec3
    lift: Floats  # how far the smooth surface that a mesh stands for lies above the triangle
    color: Vec3  # in linear light, with the texture, vertex colours, lightmap and checker
    alpha: Floats  # with the material's opacity
    mirror: Floats
    ambient: Vec3  # the light that reaches it from its surroundings, without the lamps
    id: Ints


@inline
def surface_at(world: World, eye: Vec3, placed: Placed, hit: Hit) -> Surface:
    """`eye` is where the points are measured from, and `placed` is the body of the hit's slot."""
    material, body = material_of(world, hit.slot), world.bodies[world.slots[hit.slot].body]
    lift, alpha = splat(0.0, width_of(hit.point)), splat(1.0, width_of(hit.point))
    paint, id = splat(Vec3(1, 1, 1), width_of(hit.point)), splat(body.id, width_of(hit.point))
    if placed.kind >= MESH:
        normal, true_normal, lift, paint, alpha = _on_faces(world, placed, hit)
        face_ids = world.meshes.models[placed.model].face_ids
        if face_ids != NONE:
            id = world.meshes.face_ids[hit.face + face_ids]
    else:
        normal = true_normal = shape_normal(placed, hit.slot, hit.face, hit.point)
        if material.texture != NONE:
            u, v, rate = shape_uv(world, placed, hit.slot, hit.face, hit.point, hit.direction)
            paint, alpha = _texel(world, placed, material, u, v, slanted(hit, normal) * rate)

    wave = splat(0.0, width_of(hit.point))
    if material.checker_rate:
        rate, facing = material.checker_rate, dot(hit.direction, true_normal)
        phase = checker_phase(rate, eye)
        wave = checker(
            rate, phase, hit.point, hit.direction, true_normal, ANY_AXIS, facing, hit.footprint
        )
    color, mirror = checkered(material, wave)
    ambient = splat(world.air.ambient, width_of(hit.point))
    if body.is_terrain and len(world.bsp.faces):
        paint, alpha, ambient = on_map(
            world, body, hit.face, hit.u, hit.v, hit.footprint, placed.time
        )
    elif has_terrain(world):
        ambient *= terrain_light(world, eye, placed, hit, normal, true_normal)
    if material.has_fullbrights:
        ambient, alpha = with_fullbrights(ambient, alpha)
    return Surface(
        normal, true_normal, lift, color * paint, alpha * material.opacity, mirror, ambient, id
    )


@inline
def terrain_light(
    world: World, eye: Vec3, placed: Placed, hit: Hit, normal: Vec3, true_normal: Vec3
) -> Vec3:
    """The share of the ambient light that a level or a map lets reach a hit."""
    body = world.bodies[world.slots[hit.slot].body]
    if len(world.grid.cells):
        level = light_in_grid(world, eye, body, hit.point, hit.direction, normal, true_normal)
        return Vec3(level, level, level)
    return light_on_thing(world, eye, body, placed, hit.direction, normal, true_normal)


@inline
def with_fullbrights(ambient: Vec3, alpha: Floats) -> tuple[Vec3, Floats]:
    """The ambient light and the alpha, where a texel's alpha says only whether it glows."""
    return select(alpha < 0.999, 1.0, ambient), splat(1.0, width_of(alpha))


@inline
def is_see_through(material: MaterialRecord) -> bool:
    """Points and lines may be so with any material, by the alpha of their colours."""
    is_clear = material.glass > 0 or material.opacity < 1
    return is_clear or material.blends | material.is_additive | material.transmits != 0


@inline
def checkered(material: MaterialRecord, wave: Floats) -> tuple[Vec3, Floats]:
    """A material's colour and how much it mirrors, where its checker has this value."""
    color = material.color + material.color_swing * wave
    return color, material.mirror + material.mirror_swing * wave


@inline
def shape_normal(placed: Placed, slot: int, face: Ints, point: Vec3) -> Vec3:
    """The outward normal at a point of a sphere, box, plane, cylinder or capsule."""
    if placed.kind == SPHERE and placed.is_plain:
        return unit(point - placed.center)
    if placed.kind == BOX or placed.kind == PLANE:
        return flat_normal(placed, slot)
    own = own_point(placed, point)
    if placed.kind == CAPSULE:
        half_length = placed.size.z - 1
        own = Vec3(own.x, own.y, own.z - clamp(own.z, -half_length, half_length))
    elif placed.kind != SPHERE:
        on_end = Vec3(0, 0, select(face == TOP, 1.0, -1.0))
        own = select(face == WALL, Vec3(own.x, own.y, 0), on_end)
    return normal_to_world(placed, own)


@inline
def flat_normal(placed: Placed, slot: int) -> Vec3:
    """The outward normal of a plane, or of one side of a box."""
    if placed.kind == PLANE:
        return placed.normal
    face = slot - placed.first_slot
    row = placed.row_x if face < 2 else placed.row_y if face < 4 else placed.row_z
    outward = row * ((face & 1) * 2 - 1)
    return outward if placed.is_plain else outward / length(outward)


@inline
def _on_faces(world: World, placed: Placed, hit: Hit) -> tuple[Vec3, Vec3, Floats, Vec3, Floats]:
    """A packet often lies on a single face, whose corners then need no gathering."""
    is_live = hit.footprint < INF
    face = greatest(select(is_live, hit.face, 0))
    if any_of(is_live & (hit.face != face)):
        return _on_model(world, placed, hit)
    on_one = Hit(hit.slot, face, hit.u, hit.v, hit.point, hit.direction, hit.footprint)
    return _on_model(world, placed, on_one)


@routine
def _on_model(world: World, placed: Placed, hit: Hit) -> tuple[Vec3, Vec3, Floats, Vec3, Floats]:
    """The shading normal, the true normal, the lift, the paint and the alpha."""
    meshes, material = world.meshes, material_of(world, hit.slot)
    model, body = meshes.models[placed.model], world.bodies[world.slots[hit.slot].body]
    at = corners_of(meshes, model, hit.face, hit.u, hit.v)
    lift, alpha = splat(0.0, width_of(hit.point)), splat(1.0, width_of(hit.point))
    paint = splat(Vec3(1, 1, 1), width_of(hit.point))
    normal = true_normal = -hit.direction  # Points and lines face whoever looks at them.
    if placed.kind == MESH:
        points = meshes.points[model.points :]
        a, b, c = row_of(points, at.a), row_of(points, at.b), row_of(points, at.c)
        flat, area = normal_and_area(b - a, c - a)
        normal = true_normal = normal_to_world(placed, flat)
        if model.normals != NONE:
            smooth, height = _smoothed(meshes, model, at, a, b, c, flat)
            normal, lift = normal_to_world(placed, smooth), height * (1 / own_units(placed))
        if material.texture != NONE and model.uvs != NONE:
            uvs = uvs_of(meshes, model, material.sampler.uv_set)
            u, v = uv_at(uvs, at)
            rate = texture_rate(placed, uvs, at, area)
            footprint = slanted(hit, true_normal) * rate
            paint, alpha = _texel(world, placed, material, u * body.u_scale, v, footprint)
    elif placed.kind == POINTS and material.texture != NONE:
        footprint = select(hit.footprint < INF, lesser(hit.footprint / placed.thickness, 1.0), INF)
        paint, alpha = _texel(world, placed, material, hit.u, 1 - hit.v, footprint)
    paint, alpha = vertex_paint(world, placed, hit.slot, at, paint, alpha)
    return normal, true_normal, lift, paint, alpha


@inline
def has_vertex_paint(model: Model) -> bool:
    return model.colors != NONE or model.lightmap_uvs != NONE


@inline
def vertex_paint(
    world: World, placed: Placed, slot: int, at: Corners, paint: Vec3, alpha: Floats
) -> tuple[Vec3, Floats]:
    """Some paint and its alpha, times a model's vertex colours and its lightmap."""
    meshes, material = world.meshes, material_of(world, slot)
    model, body = meshes.models[placed.model], world.bodies[world.slots[slot].body]
    if model.colors != NONE and placed.kind == POINTS:  # There is nothing to blend.
        color = meshes.colors[model.colors :][at.a]
        paint, alpha = paint * light_of_texel(color, world.air.encoding), alpha * _alpha_of(color)
    elif model.colors != NONE:
        colors = meshes.colors[model.colors :]
        first, second, third = colors[at.a], colors[at.b], colors[at.c]
        encoding = world.air.encoding
        if material.is_physical | material.is_shadeless:  # glTF blends light, and not levels.
            paint *= blend(
                at,
                light_of_texel(first, encoding),
                light_of_texel(second, encoding),
                light_of_texel(third, encoding),
            )
        else:
            paint *= decoded(
                blend(at, channels_of(first), channels_of(second), channels_of(third)), encoding
            )
        if material.blends or placed.kind != MESH:
            alpha *= blend(at, _alpha_of(first), _alpha_of(second), _alpha_of(third))
    if model.lightmap_uvs != NONE and body.lightmap != NONE:
        u, v = uv_at(meshes.lightmap_uvs[model.lightmap_uvs :], at)
        light = sample(world.atlas, body.lightmap, u, v, splat(1e-9, width_of(u)), False)
        paint *= light_of_texel(light, world.air.encoding) * 2
    return paint, alpha


@inline
def normal_and_area(first_edge: Vec3, second_edge: Vec3) -> tuple[Vec3, Floats]:
    """A triangle's normal and twice its area."""
    # A model is of about unit size. Enlarged, its smallest triangles' squares stay in range.
    across = cross(first_edge, second_edge) * 1e12
    size = sqrt(dot(across, across) + 1e-37)
    return across * (1 / size), size * 1e-12


@inline
def texture_rate(placed: Placed, uvs: Array, at: Corners, area: Floats) -> Floats:
    """A texture's sides to a world unit, on a triangle whose own `area` is given twice over."""
    u, v = uvs[at.a, 0], uvs[at.a, 1]
    covered = (uvs[at.b, 0] - u) * (uvs[at.c, 1] - v) - (uvs[at.c, 0] - u) * (uvs[at.b, 1] - v)
    return greater(sqrt(abs(covered) / area) * own_units(placed), 1e-30)


@inline
def _alpha_of(pixel: Ints) -> Floats:
    return (pixel >> 24 & 255) / 255


@inline
def _smoothed(
    meshes: Meshes, model: Model, at: Corners, a: Vec3, b: Vec3, c: Vec3, flat: Vec3
) -> tuple[Vec3, Floats]:
    """The blended normal, and the height of a curved surface through the corners with theirs.

    Shadow rays leave from that height, or a coarse ball would shadow itself in steps.
    """
    normals = meshes.normals[model.normals :]
    na, nb, nc = row_of(normals, at.a), row_of(normals, at.b), row_of(normals, at.c)
    point, normal = blend(at, a, b, c), blend(at, na, nb, nc)
    height = blend(at, dot(a - point, na), dot(b - point, nb), dot(c - point, nc))
    normal, side = agreeing(normal, flat)
    return normal, greater(height * side, 0.0)


@inline
def agreeing(normal: Vec3, flat: Vec3) -> tuple[Vec3, Floats]:
    """A blended normal on the side of its triangle's, and -1 where it had to be turned, else 1."""
    agreement = dot(normal, flat)
    # Files often wind their triangles against their normals, or leave some normals zero.
    side = select(agreement < 0, -1.0, 1.0)
    return select(abs(agreement) > 1e-3, normal * side, flat), side


@inline
def slanted(hit: Hit, normal: Vec3) -> Floats:
    """Between the long and the short side of the ellipse that a pixel covers."""
    return hit.footprint / sqrt(abs(dot(hit.direction, normal)) + 1e-4)


@inline
def _texel(
    world: World, placed: Placed, material: MaterialRecord, u: Floats, v: Floats, footprint: Floats
) -> tuple[Vec3, Floats]:
    texel = sample_map(world.atlas, material.sampler, texture_of(placed, material), u, v, footprint)
    return paint_of(material, texel, world.air.encoding)


@inline
def paint_of(material: MaterialRecord, texel: Ints, encoding: int) -> tuple[Vec3, Floats]:
    """A texel of a material's own texture, as paint and alpha."""
    alpha = _alpha_of(texel) if material.blends | material.has_fullbrights else 1.0
    return decoded(channels_of(texel), encoding), alpha
