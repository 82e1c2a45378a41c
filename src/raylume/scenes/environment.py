"""Light that arrives from all round a scene."""

import os
from dataclasses import KW_ONLY, dataclass
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError, located
from raylume.reading import once
from raylume.scenes.frozen import Frozen
from raylume.scenes.radiance_files import check_size, read_radiance
from raylume.scenes.studio import studio_radiance

STUDIO = "studio"
_BRIGHTEST = 1e12
_HALF_FLOAT_OVERFLOW = 65504.0


class RadianceMap(Frozen):
    """Checked pixels, which never change: float32 (H, W, 3)."""

    pixels: np.ndarray

    def __init__(self, source: Any) -> None:
        array = checks.numeric_array(source, "an environment")
        array = array[..., None] if array.ndim == 2 else array
        if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
            raise checks.refusal("an environment's shape", "(H, W, 3)", array.shape)
        if array.dtype == np.uint8:
            raise RaylumeError("an environment holds amounts of light, as floats, and not bytes")
        check_size(array.shape[1], array.shape[0])
        light = np.broadcast_to(array[..., :3], (*array.shape[:2], 3))
        if light.dtype == np.float16:  # A sun is often too bright for it.
            light = np.minimum(light, _HALF_FLOAT_OVERFLOW)
        darkest, brightest = float(light.min()), float(light.max())
        if not -brightest <= darkest <= brightest <= _BRIGHTEST:
            raise RaylumeError(f"an environment's light must be from 0 to {_BRIGHTEST:g}")
        # Lossy compression and changes of colour space leave some values a little below zero.
        vars(self)["pixels"] = checks.frozen(light.clip(0) if darkest < 0 else light, np.float32)

    def __repr__(self) -> str:
        return f"<{self.pixels.shape[1]}x{len(self.pixels)} radiances>"


@dataclass(frozen=True)
class Environment:
    """An equirectangular `.hdr` or `.exr` file, an array of floats (H, W, 3), or "studio".

    Row 0 is the zenith. With y up, the middle column lies toward +x, and +z is to its right.
    `strength` multiplies its light, and `rotation` turns it anticlockwise about up, in degrees.
    """

    map: Any
    _: KW_ONLY
    strength: float = 1.0
    rotation: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(
            map=_as_map(self.map),
            strength=checks.number(self.strength, "an environment's strength", 0, 1e9),
            rotation=checks.number(self.rotation, "an environment's rotation"),
        )

    @property
    def pixels(self) -> np.ndarray:
        """float32 (H, W, 3), without the strength."""
        return self.map.pixels


def as_environment(value: Any, name: str = "environment") -> Environment:
    return value if isinstance(value, Environment) else Environment(value)


_in_use = WeakValueDictionary[int, RadianceMap]()


def _as_map(source: Any) -> RadianceMap:
    if isinstance(source, RadianceMap):
        return source
    if isinstance(source, Environment):
        return source.map
    if isinstance(source, str) and source == STUDIO:
        return _studio()
    made = (
        once(_read, Path(source)) if isinstance(source, str | os.PathLike) else RadianceMap(source)
    )
    # Blurring takes a while, so equal pictures share it.
    known = _in_use.setdefault(hash(made.pixels[::8, ::8].tobytes()), made)
    return known if np.array_equal(known.pixels, made.pixels) else made


def _read(path: Path) -> RadianceMap:
    pixels = read_radiance(path)
    with located(path):
        return RadianceMap(pixels)


@cache
def _studio() -> RadianceMap:
    return RadianceMap(studio_radiance())
