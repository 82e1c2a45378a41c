"""An environment, into the arrays that kernels read."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raylume.scenes.camera import level_axes
from raylume.scenes.environment import Environment, RadianceMap
from raylume.world.environment import EXPONENTS, MANTISSA_BITS
from raylume.world.optics import EnvironmentRecord, Panorama
from raylume.world.packing.blurring import blurred, bordered
from raylume.world.packing.pools import row


class Prefiltered(NamedTuple):
    irradiance: tuple[int, int, int]
    panoramas: np.ndarray
    radiances: np.ndarray
    unit: float


_DARK = Prefiltered((0, 0, 0), Panorama.zeros(0), np.zeros(0, np.int32), 0.0)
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
        irradiance=prefiltered(environment).irradiance,
    )


def _prefilter(picture: np.ndarray) -> Prefiltered:
    irradiance, levels = blurred(picture)
    brightest = math.frexp(max(float(picture.max()), 1e-12))[1]
    unit = 2.0 ** (brightest + 2 - EXPONENTS - MANTISSA_BITS)
    texels = [bordered(_shared_exponent(level, unit)).ravel() for level in (irradiance, *levels)]
    starts = np.cumsum([0, *map(len, texels)])
    first, *rest = (
        (int(start), level.shape[1], len(level))
        for start, level in zip(starts, (irradiance, *levels), strict=False)
    )
    return Prefiltered(first, np.array(rest, Panorama.dtype), np.concatenate(texels), unit)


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
