"""The material libraries of OBJ files."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from raylume import limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.models import optional_texture
from raylume.formats.number_rows import plain_lines
from raylume.reading import beside, find_beside, read_unmarked
from raylume.scenes.geometry import unit_rows
from raylume.scenes.materials import Material, Sampler, Wrap
from raylume.scenes.textures import Texture, as_texture

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MAP_OPTION = re.compile(rf"-([a-z]+)((?:\s+(?:on|off|{_NUMBER})(?=\s)){{1,3}}|\s+\w+)\s+")
_SYNONYMS = {"map_bump": "bump", "map_kn": "norm", "map_refl": "refl", "map_disp": "disp"}
_BLENDER_SYNONYMS = _SYNONYMS | {"map_ns": "map_pr", "refl": "map_pm", "map_refl": "map_pm"}
_UNDRAWN = {"map_ks", "map_ns", "map_ps", "map_tr", "disp", "decal", "refl", "aniso"}
_BUMP_HEIGHT = 4.0
"""From black to white in a height map, in texels. The format leaves it open."""


class _Map(NamedTuple):
    texture: Texture
    sampler: Sampler
    options: dict[str, str]

    def values(self, usual: str = "G") -> Image.Image:
        """The one channel that a map of plain numbers means."""
        named = {"r": "R", "g": "G", "b": "B", "m": "A"}.get(self.options.get("imfchan", ""))
        return Image.fromarray(self.texture.pixels).getchannel(named or usual)


def continued(text: bytes) -> bytes:
    """With each line that ends in a backslash joined to the next, unless it is a comment."""
    if not re.search(rb"\\ *\n", text):
        return text
    return re.sub(rb"(#.*)|\\ *\n", lambda found: found[1] or b" ", text)


def read_materials(
    model: Path, references: list[str], used: Collection[str]
) -> dict[str, Material]:
    """By name, each from the first library that has it.

    If a library is missing, "" may stand for all: a picture named as the model is.
    """
    materials: dict[str, Material] = {}
    is_whole = True
    for reference in dict.fromkeys(references):
        try:
            # One line may name several libraries, or one with spaces in its name.
            for name in re.split(r"(?i)(?<=\.mtl)\s+", reference):
                library = _library(find_beside(model, name), set(used) - set(materials))
                materials |= library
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
    text = continued(plain_lines(read_unmarked(path, limits.TEXT_BYTES))).decode(errors="replace")
    is_blenders = text.startswith("# Blender")
    synonyms = _BLENDER_SYNONYMS if is_blenders else _SYNONYMS
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for line in text.split("\n"):
        key, value = [*line.strip().split(None, 1), "", ""][:2]
        if (key := key.lower()) == "newmtl":
            entry = entries[value] = {}
        else:
            entry[synonyms.get(key, key)] = value
    materials, undrawn = {}, set()
    for name in sorted(entries.keys() & used):
        undrawn |= {key for key in _UNDRAWN if entries[name].get(key, "").strip("0. ")}
        with located(f"{path}: material {name}"):
            materials[name] = _Entry(path, entries[name], is_blenders).material(name)
    if undrawn:
        warn(f"{path}: drawn without {', '.join(sorted(undrawn))}")
    return materials


class _Entry:
    """One material's statements, by their keywords in lower case."""

    def __init__(self, path: Path, statements: dict[str, str], is_blenders: bool) -> None:
        self.path, self.statements = path, statements
        # Copies often lose Blender's heading, but few people change its specular level.
        self.is_blenders = is_blenders or (self.color("ks", 0) == 0.5).all()

    def color(self, key: str, default: float, most: float = 1) -> np.ndarray:
        words = self.statements.get(key, "").partition("#")[0].split()
        if words[:1] in (["spectral"], ["xyz"]):
            warn(f"{self.path}: drawn without {key} {words[0]}; only red, green and blue are read")
            words = []
        return _numbers([word for word in words if word != "-halo"], key, default).clip(0, most)

    def number(self, key: str, default: float, most: float = 1) -> float:
        return float(self.color(key, default, most)[0])

    def map(self, key: str) -> _Map | None:
        rest, options = self.statements.get(key, ""), {}
        while option := _MAP_OPTION.match(rest):
            options[option[1]], rest = option[2].strip(), rest[option.end() :]
        name = rest.strip('"')
        if "#" in name and not find_beside(self.path, name).is_file():
            name = re.sub(r"(^|\s+)#.*", "", rest).strip('"')
        if not (name and (texture := optional_texture(self.path, name))):
            return None
        scale = _numbers([*options.get("s", "").split(), "1", "1"], f"{key} -s", 1)[:2]
        offset = _numbers([*options.get("o", "").split(), "0", "0"], f"{key} -o", 0)[:2]
        wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        return _Map(texture, Sampler(wrap, scale=tuple(scale), offset=tuple(offset)), options)

    def material(self, name: str) -> Material:
        illum, diffuse = self.number("illum", 2, 10), self.map("map_kd")
        settings = self._color(illum, diffuse) | self._transparency(illum) | self._finish(illum)
        if settings.get("glass"):
            settings["color"] = None
        maps = {"texture": diffuse, "emission_map": self.map("map_ke")}
        glow = self.color("ke", 0, 1e9)
        glow = glow if glow.any() or not maps["emission_map"] else np.ones(3)
        settings["emission_strength"] = strength = max(glow.max(), 1)
        if (mask := self.map("map_d")) and not (diffuse and diffuse.texture.has_holes):
            maps["texture"] = diffuse = _masked(diffuse, mask)
        if mask and diffuse and _is_translucent(diffuse.texture):
            settings["alpha"] = "blend"
        if bump := self.map("norm") or self.map("bump"):
            maps["normal_map"] = _as_normals(bump)
            settings["normal_scale"] = _numbers(bump.options.get("bm", "").split(), "-bm", 1)[
                0
            ].clip(-100, 100)
        rough, metal = self.map("map_pr"), self.map("map_pm")
        if rough or metal:
            maps["metallic_roughness_map"] = _packed(rough, metal)
            settings |= {"roughness": 1} if rough else {}
            settings |= {"metallic": 1} if metal else {}
        found = {key: each for key, each in maps.items() if each}
        settings |= {key: each.texture for key, each in found.items()}
        return Material(
            name=name,
            emission=glow / strength,
            shadeless=illum == 0,
            ior=max(self.number("ni", 1.5, 10), 1),
            sampler={key: each.sampler for key, each in found.items()},
            **settings,
        )

    def _color(self, illum: float, diffuse: _Map | None) -> dict[str, Any]:
        color, specular = self.color("kd", 1 if diffuse else 0.7), self.color("ks", 0)
        if diffuse and not color.any():  # Maya writes black where a map gives the colour.
            return {"color": np.ones(3)}
        # Black paint has a dim grey highlight, or Blender's; a metal has only a highlight.
        is_metal = not color.any() and (np.ptp(specular) > 0.02 or specular.max() > 0.5)
        return {
            "color": specular
            if is_metal and illum not in (3, 5) and not self.is_blenders
            else color
        }

    def _transparency(self, illum: float) -> dict[str, Any]:
        opacity = self.number("d", 1 - self.number("tr", 0))
        is_faded_metal = illum == 6 and self.is_blenders and opacity < 1
        if (illum in (6, 7) and not is_faded_metal) or (illum in (4, 9) and opacity == 0):
            return {"glass": 0.95}
        return {"opacity": opacity or 1}  # 0 is an exporter's slip.

    def _finish(self, illum: float) -> dict[str, Any]:
        specular, exponent = self.color("ks", 0).mean(), self.number("ns", 50, 1e4)
        is_faded = self.number("d", 1) < 1
        is_metal = self.is_blenders and (illum == 3 or (illum == 6 and is_faded))
        if is_metal or self.statements.keys() & {"pr", "pm", "map_pr", "map_pm"}:
            # Blender writes metalness as Ka, and roughness as Ns = 1000 (1 - roughness) ** 2.
            return {
                "metallic": self.number("pm", self.number("ka", 1) if is_metal else 0),
                "roughness": self.number(
                    "pr", 1 - min(self.number("ns", 250, 1e4) / 1000, 1) ** 0.5
                ),
                "sheen_color": [self.number("ps", 0)] * 3,
                "sheen_roughness": 0.5,
                "clearcoat": self.number("pc", 0),
                "clearcoat_roughness": self.number("pcr", 0),
            }
        return {
            "highlight": specular * 0.5 if illum >= 2 else 0,
            "shininess": max(exponent, 8),
            "mirror": specular if illum in (3, 5) else 0,
        }


def _numbers(words: list[str], key: str, default: float) -> np.ndarray:
    """Three numbers, of which one alone stands for all."""
    try:
        return np.nan_to_num(np.resize([float(word) for word in words] or [default], 3))
    except ValueError:
        raise RaylumeError(f"{key} must be numbers, not {' '.join(words)!r}") from None


def _masked(diffuse: _Map | None, mask: _Map) -> _Map:
    """The colours, or else white, with the mask as their alpha."""
    alpha = mask.values("A" if mask.texture.pixels[..., 3].min() < 255 else "G")
    image = Image.fromarray((diffuse.texture if diffuse else as_texture("white")).pixels)
    image = image.resize(max(image.size, alpha.size))
    image.putalpha(alpha.resize(image.size))
    return (diffuse or mask)._replace(texture=as_texture(image))


def _is_translucent(texture: Texture) -> bool:
    """Whether more of it is partly clear than the soft edges of a cut-out would be."""
    alpha = texture.pixels[..., 3]
    return bool(((alpha > 25) & (alpha < 230)).mean() > 0.25)


def _as_normals(bump: _Map) -> _Map:
    """A grey picture holds heights. Blender writes normal maps under the same keyword."""
    pixels = bump.texture.pixels
    if (np.abs(pixels[..., 2].astype(np.int16) - pixels[..., 0]) > 32).mean() > 0.5:
        return bump
    height = np.asarray(bump.values(), np.float32) * (_BUMP_HEIGHT / 255)
    down, across = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    normals = unit_rows(np.stack([-across, down, np.ones_like(height)], axis=-1).reshape(-1, 3))
    return bump._replace(texture=as_texture((normals * 0.5 + 0.5).reshape(*height.shape, 3)))


def _packed(rough: _Map | None, metal: _Map | None) -> _Map:
    """Roughness in green and metalness in blue, as a `Material` has them."""
    first = next(each for each in (rough, metal) if each)
    white = Image.new("L", first.values().size, 255)
    bands = [each.values().resize(white.size) if each else white for each in (None, rough, metal)]
    return first._replace(texture=as_texture(Image.merge("RGB", bands)))
