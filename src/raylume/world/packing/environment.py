"""An environment, into the arrays that kernels read."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raylume.scenes.camera import level_axes
from raylume.scenes.environment import Environment, RadianceMap
from raylume.scenes.materials import Sky
from raylume.world.environment import EXPONENTS, MANTISSA_BITS
from raylume.world.optics import EnvironmentRecord, Panorama
from raylume.world.packing.blurring import blurred, bordered
from raylume.world.packing.pools import row


class Prefiltered(NamedTuple):
    panoramas: np.ndarray
    radiances: np.ndarray
    unit: float


_DARK = Prefiltered(Panorama.zeros(0), np.zeros(0, np.int32), 0.0)
_PANORAMA_SIZE = 1024, 320
_known = WeakKeyDictionary[RadianceMap, Prefiltered]()


def prefiltered(environment: Environment | None) -> Prefiltered:
    """Worked out once for a picture, however many scenes use it."""
    if environment is None:
        return _DARK
    if environment.map not in _known:
        _known[environment.map] = _prefilter(environment.map.pixels)
    return _known[environment.map]


def environment_row(environment: Environment, up: Any) -> tuple[Any, ...]:
    (right, away, zenith), angle = level_axes(up), math.radians(environment.rotation)
    return row(
        EnvironmentRecord,
        axis_x=right * math.cos(angle) + away * math.sin(angle),
        axis_y=zenith,
        axis_z=right * math.sin(angle) - away * math.cos(angle),
        unit=prefiltered(environment).unit * environment.strength,
    )


def as_panorama(environment: Environment) -> Sky:
    """Its upper half on a cylinder, which is how the caster and a map's spans take a sky."""
    (width, height), pixels = _PANORAMA_SIZE, environment.pixels
    tilts = np.arctan2(width / math.tau, height - 0.5 - np.arange(height)) / math.pi
    turns = (np.arange(width) + 0.5) / width + 0.5 + environment.rotation / 360
    rows, columns = (tilts * len(pixels)).astype(int), (turns % 1 * pixels.shape[1]).astype(int)
    light = (pixels[rows].take(columns, axis=1, mode="wrap") * environment.strength).clip(0, 1)
    levels = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return Sky(panorama=np.rint(levels * 255).astype(np.uint8))


def _prefilter(picture: np.ndarray) -> Prefiltered:
    levels = blurred(picture)
    brightest = math.frexp(max(float(picture.max()), 1e-12))[1]
    unit = 2.0 ** (brightest + 2 - EXPONENTS - MANTISSA_BITS)
    texels = [bordered(_shared_exponent(level, unit)).ravel() for level in levels]
    starts = np.cumsum([0, *map(len, texels)])
    rows = [(starts[n], level.shape[1], len(level)) for n, level in enumerate(levels)]
    return Prefiltered(np.array(rows, Panorama.dtype), np.concatenate(texels), unit)


def _shared_exponent(picture: np.ndarray, unit: float) -> np.ndarray:
    red, green, blue = (picture[..., channel] * np.float32(1 / unit) for channel in range(3))
    # The margin keeps the largest channel from being rounded up past its bits.
    largest = np.maximum(np.maximum(red, green), blue) * np.float32(1 + 2.0**-MANTISSA_BITS)
    texels = np.maximum((largest.view(np.int32) >> 23) - (126 + MANTISSA_BITS), 0)
    scale = (127 - texels << 23).view(np.float32)
    for channel in (blue, green, red):
        texels <<= MANTISSA_BITS
        texels |= (channel * scale + np.float32(0.5)).astype(np.int32)
    return texels
