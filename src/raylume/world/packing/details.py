"""A material's physical settings and its maps, into their records."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from raylume.scenes.materials import MAPS, WRAPS, Material, Sampler
from raylume.scenes.textures import Texture
from raylume.world.encoding import light_of
from raylume.world.optics import DETAIL_MAPS, DetailRecord, MapRecord
from raylume.world.packing.pools import row
from raylume.world.packing.textures import Look

_TURN_V_OVER = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])
_DARKEST = 1e-9
_COPIED = (
    "clearcoat",
    "clearcoat_roughness",
    "sheen_roughness",
    "normal_scale",
    "clearcoat_normal_scale",
    "occlusion_strength",
)
_USUAL = Sampler()
USUAL_MAP = row(MapRecord, row_u=(1, 0, 0), row_v=(0, 1, 0), zoom=1)


def has_details(material: Material) -> bool:
    has_maps = any(getattr(material, name) is not None for name in DETAIL_MAPS)
    return material.is_physical or has_maps


def thickness_of(material: Material) -> float:
    """Glass is solid, whether or not it says how thick it is."""
    return material.thickness or float(material.glass > 0)


def map_row(texture: Texture, sampler: Sampler, number: int, twin: int = 0) -> tuple[Any, ...]:
    oblong = min(texture.width, texture.height) / max(texture.width, texture.height)
    matrix = _TURN_V_OVER @ np.vstack([sampler.matrix, (0, 0, 1)]) @ _TURN_V_OVER
    return row(
        MapRecord,
        row_u=matrix[0],
        row_v=matrix[1],
        zoom=max(math.sqrt(abs(math.prod(sampler.scale)) * oblong), 1e-9),
        texture=number,
        wrap_u=WRAPS.index(sampler.wrap[0]),
        wrap_v=WRAPS.index(sampler.wrap[1]),
        is_pixelated=sampler.pixelated,
        uv_set=sampler.uv_set,
        is_warped=sampler.wrap != _USUAL.wrap or not np.array_equal(matrix, np.eye(3)),
        twin=twin,
    )


def detail_row(material: Material, encoding: int, number_of: Callable[[Look], int]) -> Any:
    """`number_of` puts a look in the atlas."""
    maps, present, distinct = [USUAL_MAP] * len(DETAIL_MAPS), 0, 0
    firsts: dict[tuple[Texture, Sampler, bool], int] = {}
    used = {name: each for name, each in material.maps.items() if name in DETAIL_MAPS}
    for name, (texture, sampler) in used.items():
        number, is_alpha = DETAIL_MAPS.index(name), MAPS[name] == "a"
        twin = firsts.setdefault((texture, sampler, is_alpha), number)
        look = Look(texture, keeps_holes=False, keeps_alpha=is_alpha)
        maps[number] = map_row(texture, sampler, number_of(look), twin)
        present, distinct = present | 1 << number, distinct | 1 << twin
    kept = np.maximum(light_of(material.attenuation_color, encoding), _DARKEST)
    return row(
        DetailRecord,
        emission=np.multiply(light_of(material.emission, encoding), material.emission_strength),
        specular_color=light_of(material.specular_color, encoding),
        sheen_color=light_of(material.sheen_color, encoding),
        absorption=-np.log2(kept) / material.attenuation_distance,
        metallic=material.metallic or 0,
        roughness=material.roughness if material.is_physical else 1,
        specular=material.specular if material.is_physical else 0,
        transmission=max(material.transmission, material.glass) if material.is_physical else 0,
        thickness=thickness_of(material),
        present=present,
        distinct=distinct,
        uv_sets=max([sampler.uv_set + 1 for _, sampler in used.values()], default=0),
        maps=maps,
        **{name: getattr(material, name) for name in _COPIED},
    )
