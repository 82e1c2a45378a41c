"""How surfaces look, and the sky behind them."""

import math
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.textures import Texture, as_color, as_light, as_texture, is_color

Wrap = Literal["repeat", "clamp", "mirror"]
Alpha = Literal["cutout", "blend", "ignore", "fullbright"]
WRAPS = get_args(Wrap)
MAPS = {
    "texture": "rgba",
    "emission_map": "rgb",
    "normal_map": "rgb",
    "occlusion_map": "r",
    "metallic_roughness_map": "bg",
    "specular_map": "a",
    "specular_color_map": "rgb",
    "transmission_map": "r",
    "thickness_map": "g",
    "clearcoat_map": "r",
    "clearcoat_roughness_map": "g",
    "clearcoat_normal_map": "rgb",
    "sheen_color_map": "rgb",
    "sheen_roughness_map": "a",
}
"""A material's pictures, and the channels of each that count."""

_COLORS = ("emission", "specular_color", "attenuation_color", "sheen_color")
_FLAGS = (
    "additive",
    "shadow_catcher",
    "pixelated",
    "unlit",
    "shadeless",
    "one_sided",
    "mirror_adds",
    "casts_shadow",
    "is_sky",
)
_RANGES: dict[str, tuple[float, float]] = {
    "highlight": (0, 100),
    "shininess": (1, 1e4),
    "glass": (0, 1),
    "ior": (0.1, 1000),
    "opacity": (0, 1),
    "alpha_cutoff": (0, 1),
    "texture_size": (1e-9, 1e12),
    "emission_strength": (0, 1e9),
    "normal_scale": (-1e3, 1e3),
    "occlusion_strength": (0, 1),
    "specular": (0, 1),
    "transmission": (0, 1),
    "thickness": (0, limits.COORDINATE),
    "attenuation_distance": (1e-12, math.inf),
    "clearcoat": (0, 1),
    "clearcoat_roughness": (0, 1),
    "clearcoat_normal_scale": (-1e3, 1e3),
    "sheen_roughness": (0, 1),
}


@dataclass(frozen=True)
class Checker:
    """Cubes of side `size` that fill the world, by turns `even` and `odd`. One begins at 0."""

    even: Any
    odd: Any
    size: float = 1.0

    def __post_init__(self) -> None:
        vars(self)["size"] = checks.positive(self.size, "a checker's size")


@dataclass(frozen=True)
class Sampler:
    """How a material reads a picture.

    It takes the mesh's `uvs`, or with `uv_set=1` its `second_uvs`. They are scaled, turned
    anticlockwise by `rotation` degrees, and moved by `offset`. Past the picture's edge, `wrap` is
    "repeat", "clamp" or "mirror": one word, or one for u and one for v.
    """

    wrap: Wrap | tuple[Wrap, Wrap] = "repeat"
    _: KW_ONLY
    pixelated: bool = False
    uv_set: int = 0
    scale: tuple[float, float] = (1.0, 1.0)
    rotation: float = 0.0
    offset: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        settings = vars(self)
        is_pair = isinstance(self.wrap, tuple | list) and len(self.wrap) == 2
        pair = self.wrap if is_pair else [self.wrap] * 2
        settings["wrap"] = tuple(checks.one_of(wrap, "wrap", WRAPS) for wrap in pair)
        settings["pixelated"] = bool(self.pixelated)
        settings["uv_set"] = checks.whole(self.uv_set, "uv_set", 0, 1)
        settings["rotation"] = checks.number(self.rotation, "rotation")
        for name in ("scale", "offset"):
            settings[name] = checks.numbers(settings[name], name, 2)

    @property
    def matrix(self) -> np.ndarray:
        """From a mesh's (u, v, 1) to the picture's (u, v), 2x3. In both, v runs upward."""
        angle = math.radians(self.rotation)
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        return np.column_stack([turn * self.scale, self.offset])


@dataclass(frozen=True)
class Material:
    """`color` and `mirror` may each be a `Checker`. A texture multiplies the colour.

    `mirror` and `glass` are the shares of light that are reflected and that pass through, and the
    colour gets what is left; with `mirror_adds` it keeps all of its own. Glass is tinted by the
    colour. An `unlit` surface ignores the angle of the light but still receives shadows; a
    `shadeless` one shows its colour under any light.
    A texture's `alpha` is "cutout" (a hole where it is under `alpha_cutoff`), "blend", "ignore" or
    "fullbright" (all is solid, and what is under 255 is fully lit, as on Quake's models).
    On a plane it repeats every `texture_size` units. With `is_sky`, the tracer shows the sky in
    its place. An `additive` surface adds its light to what is behind it, as a flame does.
    A `shadow_catcher` is invisible, but the path tracer draws the shadows that fall on it.

    With `metallic` or `roughness` the material is physically based, and the settings from there
    on mean what they do in glTF. Each map multiplies its setting. `sampler` is one `Sampler` for
    all maps, or a dictionary of them by the maps' names.
    """

    color: Any = None
    _: KW_ONLY
    texture: Any = None
    emission: Any = (0, 0, 0)
    highlight: float = 0.0
    shininess: float = 50.0
    mirror: Any = 0.0
    glass: float = 0.0
    ior: float = 1.5
    opacity: float = 1.0
    alpha: Alpha = "cutout"
    alpha_cutoff: float = 0.5
    texture_size: float = 1.0
    pixelated: bool = False
    unlit: bool = False
    shadeless: bool = False
    one_sided: bool = False
    mirror_adds: bool = False
    casts_shadow: bool = True
    is_sky: bool = False
    additive: bool = False
    shadow_catcher: bool = False
    name: str = field(default="", compare=False)
    sampler: Any = None
    emission_strength: float = 1.0
    emission_map: Any = None
    normal_map: Any = None
    normal_scale: float = 1.0
    occlusion_map: Any = None
    occlusion_strength: float = 1.0
    metallic: float | None = None
    roughness: float | None = None
    metallic_roughness_map: Any = None
    specular: float = 1.0
    specular_map: Any = None
    specular_color: Any = (1, 1, 1)
    specular_color_map: Any = None
    transmission: float = 0.0
    transmission_map: Any = None
    thickness: float = 0.0
    thickness_map: Any = None
    attenuation_color: Any = (1, 1, 1)
    attenuation_distance: float = math.inf
    clearcoat: float = 0.0
    clearcoat_map: Any = None
    clearcoat_roughness: float = 0.0
    clearcoat_roughness_map: Any = None
    clearcoat_normal_map: Any = None
    clearcoat_normal_scale: float = 1.0
    sheen_color: Any = (0, 0, 0)
    sheen_color_map: Any = None
    sheen_roughness: float = 0.0
    sheen_roughness_map: Any = None

    def __post_init__(self) -> None:
        settings = vars(self)
        for name, (low, high) in _RANGES.items():
            settings[name] = checks.number(settings[name], name, low, high)
        for name in _COLORS:
            settings[name] = (as_light if name == "emission" else as_color)(settings[name], name)
        for name in _FLAGS:
            settings[name] = bool(settings[name])
        for name in MAPS:
            if settings[name] is not None:
                settings[name] = as_texture(settings[name])
        is_white = self.texture is not None or self.glass > 0 or self.transmission > 0
        plain = (1, 1, 1) if is_white else (0.7, 0.7, 0.7)
        settings["color"] = _each(plain if self.color is None else self.color, as_color)
        settings["mirror"] = _each(self.mirror, lambda value: checks.number(value, "mirror", 0, 1))
        settings["sampler"] = _checked_sampler(self.sampler)
        checks.instance(self.name, "a material's name", str)
        checks.one_of(self.alpha, "alpha", get_args(Alpha))
        if len({c.size for c in (self.color, self.mirror) if isinstance(c, Checker)}) > 1:
            raise RaylumeError("a material's two checkers must have the same size")
        if self.is_physical:
            for name, usual in (("metallic", 0.0), ("roughness", 0.5)):
                given = usual if settings[name] is None else settings[name]
                settings[name] = checks.number(given, name, 0, 1)
        elif given := [name for name, usual in _PHYSICAL.items() if settings[name] != usual]:
            raise RaylumeError(f"{given[0]} is for physically based materials: give a roughness")

    @property
    def is_physical(self) -> bool:
        """Whether it is shaded by glTF's model of metal and roughness."""
        return self.metallic is not None or self.roughness is not None

    @property
    def maps(self) -> dict[str, tuple[Texture, Sampler]]:
        """The pictures that it has, by the names of their settings, and how each is read."""
        samplers, maps = dict(self.sampler or ()), {}
        for name in MAPS:
            if (texture := getattr(self, name)) is not None:
                sampler = samplers.get(name, _USUAL_SAMPLER)
                maps[name] = (
                    texture,
                    replace(sampler, pixelated=True) if self.pixelated else sampler,
                )
        return maps

    if TYPE_CHECKING:  # It takes what the class takes, and returns what the class does.
        replace: ClassVar[type["Material"]]
    else:

        def replace(self, **changes: Any) -> Self:
            """A copy with some settings changed."""
            return replace(self, **changes)


_SETTINGS = [setting.name for setting in fields(Material)]
_PHYSICAL = {
    name: as_color(getattr(Material, name)) if name in _COLORS else getattr(Material, name)
    for name in _SETTINGS[_SETTINGS.index("metallic") :]
}
_USUAL_SAMPLER = Sampler()


def _checked_sampler(value: Any) -> tuple[tuple[str, Sampler], ...] | None:
    """Pairs of a map's name and its sampler, which unlike a dictionary cannot be changed."""
    if value is None:
        return None
    try:
        by_name = dict.fromkeys(MAPS, value) if isinstance(value, Sampler) else dict(value)
    except (TypeError, ValueError):
        raise checks.refusal("sampler", "a Sampler or a dictionary of them", value) from None
    return tuple(
        (checks.one_of(name, "a sampler's map", MAPS), checks.instance(each, "sampler", Sampler))
        for name, each in by_name.items()
    )


def _each(value: Any, check: Any) -> Any:
    if isinstance(value, Checker):
        return Checker(check(value.even), check(value.odd), value.size)
    return check(value)


PLAIN = Material()


def as_material(value: Any) -> Material:
    """A material, from one or from just a colour, a checker or a texture."""
    if value is None:
        return PLAIN
    if isinstance(value, Material):
        return value
    if is_color(value) or isinstance(value, Checker):
        return Material(value)
    return Material(texture=value)


@dataclass(frozen=True)
class Sky:
    """A gradient from the horizon up to the zenith and down to the nadir, or a panorama.

    The panorama goes once round and stands on the horizon, as a `GridLevel`'s does.
    """

    zenith: Any = "#7f9fce"
    horizon: Any = None
    nadir: Any = None
    panorama: Any = None

    def __post_init__(self) -> None:
        color = as_color(self.zenith, "the sky")
        for name in ("zenith", "horizon", "nadir"):
            given = getattr(self, name)
            color = vars(self)[name] = color if given is None else as_color(given, f"the {name}")
        if self.panorama is not None:
            vars(self)["panorama"] = as_texture(self.panorama)


@dataclass(frozen=True)
class Fog:
    """Things fade evenly into `color` between the depths `start` and `end`.

    With a `density` it has no end: as in Quake, exp(-(density * (depth - start)) ** 2) shows.
    """

    color: Any = "black"
    start: float = 0.0
    end: float = 12.0
    density: float | None = None

    def __post_init__(self) -> None:
        vars(self)["color"] = as_color(self.color, "the fog's colour")
        start = checks.number(self.start, "the fog's start", 0)
        if self.density is None:
            checks.number(self.end, "the fog's end", start + 0.001)
        elif self.end != Fog.end:
            raise RaylumeError("fog has an end or a density, not both")
        else:
            checks.number(self.density, "the fog's density", 1e-12, 1e6)
