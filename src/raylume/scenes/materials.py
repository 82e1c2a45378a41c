"""How surfaces look, and the sky behind them."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.textures import as_color, as_texture, is_color


@dataclass(frozen=True)
class Checker:
    """Cubes of side `size` that fill the world, by turns `even` and `odd`. One begins at 0."""

    even: Any
    odd: Any
    size: float = 1.0

    def __post_init__(self) -> None:
        vars(self)["size"] = checks.positive(self.size, "a checker's size")


@dataclass(frozen=True)
class Material:
    """`color` and `mirror` may each be a `Checker`. A texture multiplies the colour.

    `mirror` and `glass` are the shares of light that are reflected and that pass through, and the
    colour gets what is left; with `mirror_adds` it keeps all of its own. Glass is tinted by the
    colour. An `unlit` surface ignores the angle of the light but still receives shadows.
    A texture's `alpha` is "cutout", "blend" or "ignore". On a plane it repeats every
    `texture_size` units. With `is_sky`, the tracer shows the sky in its place.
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
    alpha: str = "cutout"
    texture_size: float = 1.0
    pixelated: bool = False
    unlit: bool = False
    one_sided: bool = False
    mirror_adds: bool = False
    casts_shadow: bool = True
    is_sky: bool = False

    def __post_init__(self) -> None:
        settings = vars(self)
        if self.texture is not None:
            settings["texture"] = as_texture(self.texture)
        is_glass = checks.number(self.glass, "glass", 0, 1) > 0
        plain = (0.7, 0.7, 0.7) if self.texture is None and not is_glass else (1, 1, 1)
        settings["color"] = _each(plain if self.color is None else self.color, as_color)
        settings["mirror"] = _each(self.mirror, lambda value: checks.number(value, "mirror", 0, 1))
        settings["emission"] = as_color(self.emission, "emission")
        ranges = {"glass": (0, 1), "opacity": (0, 1), "ior": (0.1, 10), "shininess": (1, 1e4)}
        for name, (low, high) in (
            ranges | {"highlight": (0, 100), "texture_size": (1e-9, 1e12)}
        ).items():
            settings[name] = checks.number(settings[name], name, low, high)
        for name in ("pixelated", "unlit", "one_sided", "mirror_adds", "casts_shadow", "is_sky"):
            settings[name] = bool(settings[name])
        checks.one_of(self.alpha, "alpha", ("cutout", "blend", "ignore"))
        if len({c.size for c in (self.color, self.mirror) if isinstance(c, Checker)}) > 1:
            raise RaylumeError("a material's two checkers must have the same size")

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return replace(self, **changes)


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
    """Things fade evenly into `color` between the depths `start` and `end`."""

    color: Any = "black"
    start: float = 0.0
    end: float = 12.0

    def __post_init__(self) -> None:
        vars(self)["color"] = as_color(self.color, "the fog's colour")
        start = checks.number(self.start, "the fog's start", 0)
        checks.number(self.end, "the fog's end", start + 0.001)
