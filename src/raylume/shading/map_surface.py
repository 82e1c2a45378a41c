"""What a Quake map's own triangles show, from the arrays that the span rasteriser draws it from."""

from raylume.scenes.quake.lumps import LUXEL
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Vec3,
    any_of,
    greatest,
    least,
    routine,
    select,
    splat,
    width_of,
)
from raylume.world.attributes import corners_of, uv_at
from raylume.world.baked_light import face_light
from raylume.world.data import NONE, Body, World
from raylume.world.encoding import channels_of
from raylume.world.map_texels import face_texel, is_fullbright, mip_level, texel_size, texture_at


@routine
def on_map(
    world: World, body: Body, face: Ints, u: Floats, v: Floats, footprint: Floats, time: float
) -> tuple[Vec3, Floats, Vec3]:
    """The colour, the alpha and the ambient light. A map's lightmap coordinates are luxels."""
    bsp, meshes, model = world.bsp, world.meshes, world.meshes.models[body.model]
    s, t = uv_at(meshes.lightmap_uvs[model.lightmap_uvs :], corners_of(meshes, model, face, u, v))
    texel, alpha = splat(0, width_of(u)), splat(1.0, width_of(u))
    light = splat(Vec3(0, 0, 0), width_of(u))
    left = select(footprint < INF, meshes.face_ids[face + model.face_ids], NONE)
    while any_of(left != NONE):
        number = greatest(left)
        own, is_here = bsp.faces[number], left == number
        picture = bsp.pictures[texture_at(bsp, own, body.shows_alternate, time)]
        level = mip_level(texel_size(own) / least(select(is_here, footprint, INF)))
        found = face_texel(bsp, own, picture, level, s * LUXEL, t * LUXEL, time)
        texel, alpha = select(is_here, found, texel), select(is_here, own.alpha, alpha)
        light = select(is_here, face_light(bsp, own, s, t, time), light)
        left = select(is_here, NONE, left)
    return channels_of(texel), alpha, select(is_fullbright(texel), 1.0, light * world.air.ambient)
