"""The material libraries of OBJ files."""

import re
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from raylume import limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.models import optional_texture
from raylume.reading import beside, find_beside, read_bytes
from raylume.scenes.materials import Material
from raylume.scenes.textures import Texture, as_texture

_MAP_OPTIONS = re.compile(r"^(-(imfchan|type)\s+\S+\s+|-[a-z]+(\s+(on|off|[-+.\d]+)(?=\s))+\s+)*")


def read_materials(
    model: Path, references: list[str], used: Collection[str]
) -> dict[str, Material]:
    """By name. If a library is missing, "" may stand for all: a picture named as the model is."""
    materials: dict[str, Material] = {}
    is_whole = True
    for reference in dict.fromkeys(references):
        try:
            # One line may name several libraries, or one with spaces in its name.
            for name in re.split(r"(?i)(?<=\.mtl)\s+", reference):
                materials |= _library(find_beside(model, name), used)
        except RaylumeError as error:
            warn(f"{model}: drawn without its materials: {error}")
            is_whole = False
    if not is_whole and not materials:
        for name in (f"{model.stem}.png", f"{model.stem}.jpg"):
            if beside(model, name).is_file():
                materials[""] = Material(texture=optional_texture(model, name))
    elif references and (missing := [name for name in used if name not in materials]):
        warn(f"{model}: no library has the materials {', '.join(missing[:9])}")
    return materials


def _library(path: Path, used: Collection[str]) -> dict[str, Material]:
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for line in read_bytes(path, limits.TEXT_BYTES).decode("utf-8-sig", "replace").splitlines():
        key, value = [*line.strip().split(None, 1), "", ""][:2]
        if key == "newmtl":
            entry = entries[value] = {}
        else:
            entry[key.lower()] = value
    textures = cache(partial(optional_texture, path))
    materials = {}
    for name in entries.keys() & used:
        with located(f"{path}: material {name}"):
            materials[name] = _material(entries[name], textures)
    return materials


def _material(entry: dict[str, str], textures: Any) -> Material:
    def numbers(key: str, default: float, most: float = 1) -> Any:
        try:
            values = [float(word) for word in entry.get(key, "").partition("#")[0].split()]
        except ValueError:
            raise RaylumeError(f"{key} must be numbers, not {entry[key]!r}") from None
        return np.nan_to_num(np.resize(values or [default], 3)).clip(0, most)

    def picture(key: str) -> Texture | None:
        return textures(_MAP_OPTIONS.sub("", entry[key]).strip('"')) if entry.get(key) else None

    texture, mask, model = picture("map_kd"), picture("map_d"), numbers("illum", 2, 10)[0]
    if texture and mask and not texture.has_holes:
        image = Image.fromarray(texture.pixels).copy()
        alpha = Image.fromarray(mask.pixels).getchannel("A" if mask.has_holes else "G")
        image.putalpha(alpha.resize(image.size))
        texture = as_texture(image)
    opacity = numbers("d", 1 - numbers("tr", 0)[0])[0]
    is_glass = model in (6, 7) or (model in (4, 9) and opacity < 1)
    color = numbers("kd", 0.7)
    color = color if color.any() or model in (3, 5) else numbers("ks", 0)  # a metal
    return Material(
        None if texture or is_glass else color,
        texture=texture,
        emission=numbers("ke", 0),
        highlight=numbers("ks", 0).mean() * 0.5 if model >= 2 else 0,
        shininess=max(numbers("ns", 50, 1e4)[0], 8),
        mirror=numbers("ks", 0).mean() if model in (3, 5) else 0,
        glass=0.95 if is_glass else 0,
        ior=max(numbers("ni", 1.5, 10)[0], 1),
        opacity=1 if is_glass or not opacity else opacity,  # 0 is an exporter's slip.
    )
