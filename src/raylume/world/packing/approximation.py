"""The nearest that highlights and glass come to the settings that the engines cannot yet shade."""

from functools import lru_cache

import numpy as np

from raylume.scenes.materials import Material
from raylume.scenes.textures import Color, Texture, as_texture


def approximated(material: Material) -> Material:
    changes: dict[str, object] = {}
    if material.emission_map is not None:
        changes["emission"] = (0, 0, 0)
    elif material.emission_strength != 1 and material.emission.is_light:
        red, green, blue = (c * material.emission_strength for c in material.emission.rgb)
        changes["emission"] = Color((red, green, blue), is_light=True)
    if material.roughness is not None:
        roughness = max(material.roughness, 0.1) * (0.6 if material.metallic_roughness_map else 1)
        changes["highlight"] = 0.5 * (1 - roughness)
        changes["shininess"] = min(8 / roughness**3, 2000)
    if material.transmission:
        changes["glass"] = material.transmission * 0.95
        changes["ior"] = min(material.ior, 10) if material.thickness else 1
    is_cut = material.alpha == "cutout" and isinstance(material.texture, Texture)
    if is_cut and material.alpha_cutoff != 0.5:
        changes["texture"] = _cut(material.texture, material.alpha_cutoff)
    return material.replace(**changes) if changes else material


@lru_cache(4)
def _cut(texture: Texture, cutoff: float) -> Texture:
    pixels = texture.pixels.copy()
    pixels[..., 3] = np.where(pixels[..., 3] >= 255 * cutoff, 255, 0)
    return as_texture(pixels)
