"""Whether a face is one colour all over, so that an engine may shade it once.

Whatever makes `surface_at` or the lighting depend on the place or the view must be ruled out here.
"""

from raylume.simd import Array, inline
from raylume.world.data import BOX, MESH, NONE, PLANE, MaterialRecord, World
from raylume.world.optics import LAMBERTIAN
from raylume.world.placed import Placed


@inline
def are_all_suns(lights: Array) -> bool:
    lamps = 0
    for light in lights:
        lamps += not (light.is_sun or light.is_hidden)
    return lamps == 0


@inline
def is_even(world: World, placed: Placed, material: MaterialRecord, has_only_suns: bool) -> bool:
    """For each triangle or flat side of a body that has this material, before fog."""
    if material.texture != NONE or material.checker_rate or material.highlight:
        return False
    if material.details != LAMBERTIAN:
        return False
    if len(world.grid.cells) or not (has_only_suns or material.is_unlit):
        return False
    if placed.kind != MESH:
        return placed.kind == BOX or placed.kind == PLANE
    model = world.meshes.models[placed.model]
    return model.normals == NONE and model.colors == NONE and model.lightmap_uvs == NONE
