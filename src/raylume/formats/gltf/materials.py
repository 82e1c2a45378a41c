"""glTF's materials as ours."""

import math
from typing import Any

import numpy as np

from raylume.formats.gltf import schema
from raylume.formats.gltf.document import item
from raylume.scenes.materials import Material, Sampler, Wrap
from raylume.scenes.textures import Color, Texture, as_texture

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_IOR_OF_A_MIRROR = 1000
"""All light is reflected, so that the specular colour alone says how much."""


def maps_of(material: schema.Material) -> dict[str, schema.Map]:
    """By our names for them, with the base colour's first."""
    base, more = material.pbr_metallic_roughness, material.extensions
    maps = {
        "texture": base.base_color_texture,
        "emission_map": material.emissive_texture,
        "normal_map": material.normal_texture,
        "metallic_roughness_map": base.metallic_roughness_texture,
        "occlusion_map": material.occlusion_texture,
        "specular_map": more.specular.specular_texture,
        "specular_color_map": more.specular.specular_color_texture,
        "transmission_map": more.transmission.transmission_texture,
        "thickness_map": more.volume.thickness_texture,
        "clearcoat_map": more.clearcoat.clearcoat_texture,
        "clearcoat_roughness_map": more.clearcoat.clearcoat_roughness_texture,
        "clearcoat_normal_map": more.clearcoat.clearcoat_normal_texture,
        "sheen_color_map": more.sheen.sheen_color_texture,
        "sheen_roughness_map": more.sheen.sheen_roughness_texture,
    }
    if more.glossy:
        maps["texture"] = more.glossy.diffuse_texture
        maps["specular_color_map"] = more.glossy.specular_glossiness_texture
        maps["metallic_roughness_map"] = more.glossy.specular_glossiness_texture
    if more.unlit:
        maps = {"texture": maps["texture"]}
    return {name: each for name, each in maps.items() if each}


def uv_sets_of(material: schema.Material) -> list[int]:
    """The file's sets of texture coordinates, those that it reads first. A mesh keeps two."""
    return list(dict.fromkeys(map(_uv_set, maps_of(material).values())))


def _uv_set(map: schema.Map) -> int:
    chosen = map.extensions.transform.tex_coord
    return map.tex_coord if chosen is None else chosen


def as_ours(
    document: schema.Document, material: schema.Material, textures: dict[int, Texture]
) -> Material:
    """Factors that are out of range are brought into it, as viewers do."""
    more, uv_sets = material.extensions, uv_sets_of(material)[:2]
    maps = {
        name: each
        for name, each in maps_of(material).items()
        if each.index in textures and _uv_set(each) in uv_sets
    }
    settings: dict[str, Any] = {name: textures[each.index] for name, each in maps.items()}
    *color, alpha = material.pbr_metallic_roughness.base_color_factor
    if more.glossy:
        *color, alpha = more.glossy.diffuse_factor
    if not more.unlit:
        settings |= _factors(material)
        if material.emissive_texture and "emission_map" not in maps:
            settings["emission"] = (0, 0, 0)  # Without its map, all of it would glow.
        if more.glossy:
            settings |= _from_glossiness(more.glossy, settings.get("specular_color_map"))
    return Material(
        _color(color),
        name=material.name or "",
        shadeless=bool(more.unlit),
        one_sided=not material.double_sided,
        sampler={name: _sampler(document, each, uv_sets) for name, each in maps.items()},
        **settings | _alpha(material, _within(alpha)),
    )


def _within(value: float, low: float = 0, high: float = 1) -> float:
    return min(high, max(low, value))


def _color(channels: Any, most: float = 1) -> Color:
    red, green, blue = (float(_within(channel, 0, most)) for channel in channels)
    return Color((red, green, blue), is_light=True)


def _metallic(material: schema.Material) -> float:
    """Metal lets no light through, so a file that asks for that cannot mean the default of 1."""
    base = material.pbr_metallic_roughness
    if base.metallic_factor is not None:
        return _within(base.metallic_factor)
    is_clear = material.extensions.transmission.transmission_factor > 0
    return 0 if is_clear and not base.metallic_roughness_texture else 1


def _factors(material: schema.Material) -> dict[str, Any]:
    base, more = material.pbr_metallic_roughness, material.extensions
    normal, coat_normal = material.normal_texture, more.clearcoat.clearcoat_normal_texture
    occlusion, brightest = material.occlusion_texture, max(*material.emissive_factor, 1)
    return {
        "metallic": _metallic(material),
        "roughness": _within(base.roughness_factor),
        "emission": _color(np.divide(material.emissive_factor, brightest)),
        "emission_strength": _within(more.emissive_strength.emissive_strength * brightest, 0, 1e9),
        "normal_scale": _within(normal.scale, -1e3, 1e3) if normal else 1,
        "occlusion_strength": _within(occlusion.strength) if occlusion else 1,
        "ior": _within(more.ior.ior or _IOR_OF_A_MIRROR, 1, _IOR_OF_A_MIRROR),
        "specular": _within(more.specular.specular_factor),
        "specular_color": _color(more.specular.specular_color_factor, most=1e3),
        "transmission": _within(more.transmission.transmission_factor),
        "thickness": _within(more.volume.thickness_factor, 0, 1e12),
        "attenuation_color": _color(more.volume.attenuation_color),
        "attenuation_distance": _within(
            more.volume.attenuation_distance or math.inf, 1e-12, math.inf
        ),
        "clearcoat": _within(more.clearcoat.clearcoat_factor),
        "clearcoat_roughness": _within(more.clearcoat.clearcoat_roughness_factor),
        "clearcoat_normal_scale": _within(coat_normal.scale, -1e3, 1e3) if coat_normal else 1,
        "sheen_color": _color(more.sheen.sheen_color_factor),
        "sheen_roughness": _within(more.sheen.sheen_roughness_factor),
    }


def _from_glossiness(glossy: schema.SpecularGlossiness, texture: Texture | None) -> dict[str, Any]:
    """The conversion that the specification of KHR_materials_specular gives."""
    glossiness = _within(glossy.glossiness_factor)
    settings = {
        "metallic": 0,
        "roughness": 1 if texture else 1 - glossiness,
        "ior": _IOR_OF_A_MIRROR,
        "specular_color": _color(glossy.specular_factor),
    }
    if texture is None:
        return settings
    roughness = np.rint(255 - np.arange(256) * glossiness).astype(np.uint8)
    return settings | {"metallic_roughness_map": as_texture(roughness[texture.pixels[..., 3]])}


def _alpha(material: schema.Material, alpha: float) -> dict[str, Any]:
    if material.alpha_mode == "BLEND":
        return {"alpha": "blend", "opacity": alpha}
    if material.alpha_mode == "OPAQUE" or material.alpha_cutoff <= 0:
        return {"alpha": "ignore"}
    if alpha < material.alpha_cutoff:  # No texel can make up for the factor.
        return {"alpha": "cutout", "opacity": 0}
    return {"alpha": "cutout", "alpha_cutoff": material.alpha_cutoff / alpha}


def _sampler(document: schema.Document, map: schema.Map, uv_sets: list[int]) -> Sampler:
    index, transform = document.textures[map.index].sampler, map.extensions.transform
    given = schema.Sampler() if index is None else item(document.samplers, index, "sampler")
    # glTF's v runs down, so it scales and turns about what is our (0, 1).
    (right, down), height, angle = transform.offset, transform.scale[1], transform.rotation
    return Sampler(
        (_WRAPS[given.wrap_s], _WRAPS[given.wrap_t]),
        pixelated=given.mag_filter == _NEAREST,
        uv_set=uv_sets.index(_uv_set(map)),
        scale=transform.scale,
        rotation=math.degrees(angle),
        offset=(right + math.sin(angle) * height, 1 - down - math.cos(angle) * height),
    )
