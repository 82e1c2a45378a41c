"""What a mesh carries at its vertices, blended across a triangle."""

from typing import Any, NamedTuple

from raylume.simd import Array, Floats, Ints, Mask, inline, routine, splat, width_of
from raylume.world.data import NONE, MaterialRecord, Meshes, Model, World
from raylume.world.placed import Placed
from raylume.world.sampling import sample_map


class Corners(NamedTuple):
    """A triangle's vertex numbers, and the weights of the second and the third."""

    a: Ints
    b: Ints
    c: Ints
    u: Floats
    v: Floats


@inline
def material_of(world: World, slot: int) -> MaterialRecord:
    return world.materials[world.slots[slot].material]


@inline
def texture_of(placed: Placed, material: MaterialRecord) -> int:
    return material.texture if placed.texture == NONE else placed.texture


@inline
def corners_of(meshes: Meshes, model: Model, face: Ints, u: Floats, v: Floats) -> Corners:
    faces = meshes.faces[model.faces :]
    return Corners(faces[face, 0], faces[face, 1], faces[face, 2], u, v)


@inline
def blend(corners: Corners, a: Any, b: Any, c: Any) -> Any:
    return a + (b - a) * corners.u + (c - a) * corners.v


@inline
def uvs_of(meshes: Meshes, model: Model, uv_set: int) -> Array:
    """A model that has only one set serves both with it."""
    is_second = uv_set != 0 and model.second_uvs != NONE
    return meshes.second_uvs[model.second_uvs :] if is_second else meshes.uvs[model.uvs :]


@inline
def uv_at(uvs: Array, at: Corners) -> tuple[Floats, Floats]:
    """With v turned to run down the texture."""
    u = blend(at, uvs[at.a, 0], uvs[at.b, 0], uvs[at.c, 0])
    return u, 1 - blend(at, uvs[at.a, 1], uvs[at.b, 1], uvs[at.c, 1])


@routine
def is_solid_at(world: World, placed: Placed, slot: int, face: int, u: Floats, v: Floats) -> Mask:
    """Whether one triangle's texture has no hole at these places."""
    meshes, material = world.meshes, material_of(world, slot)
    model = meshes.models[placed.model]
    if model.uvs == NONE:
        return splat(True, width_of(u))
    across, down = uv_at(
        uvs_of(meshes, model, material.sampler.uv_set), corners_of(meshes, model, face, u, v)
    )
    across *= world.bodies[world.slots[slot].body].u_scale
    return is_solid_texel(world, placed, material, across, down)


@inline
def is_solid_texel(
    world: World, placed: Placed, material: MaterialRecord, across: Floats, down: Floats
) -> Mask:
    sharpest = splat(1e-9, width_of(across))
    texture = texture_of(placed, material)
    return sample_map(world.atlas, material.sampler, texture, across, down, sharpest) < 0
