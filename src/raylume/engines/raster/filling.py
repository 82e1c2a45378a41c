"""The pixels of one triangle of a batch."""

from raylume.engines.raster.band import WIDTH, Band, mark_geometry
from raylume.engines.raster.batch import OVERLAP, MeshScratch, materials_of
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    clamp,
    column_of,
    dot,
    greater,
    inline,
    largest,
    lesser,
    load,
    maximum,
    minimum,
    ramp,
    routine,
    scale_bytes,
    select,
    smallest,
    splat,
    sqrt,
    store,
    store_some_where,
    truncate,
)
from raylume.world.atlas import OPAQUE
from raylume.world.attributes import corners_of, uv_at
from raylume.world.data import NONE, World
from raylume.world.encoding import packed
from raylume.world.sampling import sample
from raylume.world.view import View


@inline
def draw_triangle(world: World, view: View, band: Band, scratch: MeshScratch, lane: int) -> None:
    batch, meshes, body = scratch.batch, world.meshes, world.bodies[scratch.stance.body]
    model, face = meshes.models[body.model], batch.faces[lane]
    material = materials_of(world, body, face)
    texture = material.texture if scratch.stance.texture == NONE else scratch.stance.texture
    id = body.id if model.face_ids == NONE else meshes.face_ids[model.face_ids + face]
    if texture != NONE and model.uvs != NONE:
        _fill_textured(world, view, band, scratch, lane, id, texture)
    else:
        _fill(world, view, band, scratch, lane, id, NONE)


@routine
def _fill_textured(
    world: World, view: View, band: Band, scratch: MeshScratch, lane: int, id: int, texture: int
) -> None:
    _fill(world, view, band, scratch, lane, id, maximum(texture, 0))


@inline
def _fill(
    world: World, view: View, band: Band, scratch: MeshScratch, lane: int, id: int, texture: int
) -> None:
    batch = scratch.batch
    left = batch.box[0, lane]
    right = batch.box[1, lane]
    top = batch.box[2, lane]
    bottom = batch.box[3, lane]
    a = column_of(batch.weights[0], lane)
    b = column_of(batch.weights[1], lane)
    c = column_of(batch.weights[2], lane)
    across, down, start = Vec3(a.x, b.x, c.x), Vec3(a.y, b.y, c.y), Vec3(a.z, b.z, c.z)
    color_a = column_of(batch.colors[0], lane)
    color_b = column_of(batch.colors[1], lane)
    color_c = column_of(batch.colors[2], lane)
    is_even = largest(abs(color_a - color_b) + abs(color_a - color_c)) < 0.5
    even, slack = packed(splat(color_a, WIDTH)), (abs(across) + abs(down)) * -OVERLAP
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
            shows = (smallest(weights - slack) >= 0) & (ramp(WIDTH) < stop - column)
            shows &= (nearness > abs(behind)) & (nearness <= nearest)
            if not any_of(shows):
                continue
            pixel = even
            if not is_even or texture != NONE:
                shares = weights * (1 / nearness)
                if not is_even:
                    color = color_a * shares.x + color_b * shares.y + color_c * shares.z
                    pixel = packed(greater(lesser(color, 255.0), 0.0))
                if texture != NONE:
                    texel = _texels(
                        world, scratch, lane, texture, shares, nearness, across, down, shows
                    )
                    shows &= texel < 0
                    in_128ths = (pixel >> 1 & 0x7F7F7F7F) + (pixel & 0x01010101)
                    pixel = scale_bytes(texel, in_128ths) | OPAQUE
            store(band.nearness, at, select(shows, nearness, behind))
            store_some_where(band.pixels, at, shows, pixel)
            if has_geometry:
                mark_geometry(band, at, base + stop, shows, id, column_of(batch.normal, lane))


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
    world: World,
    scratch: MeshScratch,
    lane: int,
    texture: int,
    shares: Vec3,
    nearness: Floats,
    across: Vec3,
    down: Vec3,
    shows: Mask,
) -> Ints:
    meshes = world.meshes
    body = world.bodies[scratch.stance.body]
    face = scratch.batch.faces[lane]
    model = meshes.models[body.model]
    at, uvs = corners_of(meshes, model, face, shares.y, shares.z), meshes.uvs[model.uvs :]
    us = Vec3(uvs[at.a, 0], uvs[at.b, 0], uvs[at.c, 0])
    vs = 1 - Vec3(uvs[at.a, 1], uvs[at.b, 1], uvs[at.c, 1])
    u, v = uv_at(uvs, at)
    slide = abs(dot(across, us - u) * dot(down, vs - v) - dot(down, us - u) * dot(across, vs - v))
    footprint = select(shows, sqrt(slide) / nearness, INF)
    is_pixelated = materials_of(world, body, face).is_pixelated != 0
    return sample(world.atlas, texture, u * body.u_scale, v, footprint, is_pixelated)
