"""The records of physical materials, of materials' maps, and of the environment."""

from typing import Annotated, Any, NamedTuple

from raylume.scenes.materials import MAPS
from raylume.simd import Array, Record, Vec3, f32, i32

DETAIL_MAPS = tuple(MAPS)[1:]
"""All but the base colour's, which `MaterialRecord` has."""
(
    EMISSION,
    NORMAL,
    OCCLUSION,
    METALLIC_ROUGHNESS,
    SPECULAR,
    SPECULAR_COLOR,
    TRANSMISSION,
    THICKNESS,
    CLEARCOAT,
    CLEARCOAT_ROUGHNESS,
    CLEARCOAT_NORMAL,
    SHEEN_COLOR,
    SHEEN_ROUGHNESS,
) = range(len(DETAIL_MAPS))
REPEAT, CLAMP, MIRROR = range(3)
LAMBERTIAN = 0
"""The row of `details` that serves every material that has no more to tell."""


class MapRecord(Record):
    """A texture and its sampler. The rows take (u, v, 1) to the texture's; v runs down in both."""

    row_u: Vec3
    row_v: Vec3
    zoom: f32  # from a footprint in (u, v) to a share of the texture's longer side
    texture: i32
    wrap_u: i32
    wrap_v: i32
    is_pixelated: i32
    uv_set: i32
    is_warped: i32  # it is moved, or does not repeat
    twin: i32  # the first of the material's maps that reads the same texels


class DetailRecord(Record):
    """What a material has beyond its `MaterialRecord`, by the names of its settings."""

    emission: Vec3  # here if it is physical or has a map, with its strength
    specular_color: Vec3
    sheen_color: Vec3
    absorption: Vec3  # the halvings of light in a unit of the world's length
    metallic: f32
    roughness: f32
    specular: f32
    transmission: f32
    thickness: f32
    clearcoat: f32
    clearcoat_roughness: f32
    sheen_roughness: f32
    normal_scale: f32
    clearcoat_normal_scale: f32
    occlusion_strength: f32
    present: i32  # a bit for each map that it has
    distinct: i32  # the same, for those that are their own twins
    uv_sets: i32  # how many its maps need
    maps: Annotated[Array, MapRecord.dtype, len(DETAIL_MAPS)]


class Panorama(Record):
    """An equirectangular picture, row by row, with a border of one texel that wraps round."""

    start: i32  # of the border's first corner
    width: i32
    height: i32


class EnvironmentRecord(Record):
    axis_x: Vec3  # the picture's own axes in the world; y is its zenith
    axis_y: Vec3
    axis_z: Vec3
    unit: f32  # the radiance of a texel's 1 at its lowest exponent


class Optics(NamedTuple):
    details: Array  # DetailRecord
    environment: Any  # an EnvironmentRecord
    panoramas: Array  # number N is blurred for alpha = 2**-N, but the last is the picture itself
    radiances: Array  # int32: nine bits each of red, green and blue, and five of their exponent
