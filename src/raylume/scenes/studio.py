"""A photographer's studio, as an environment: neutral walls and a few soft boxes."""

from typing import NamedTuple

import numpy as np

_ROWS = 128
_RISES = -1.0, -0.25, 0.0, 0.3, 1.0
_WALLS = 0.22, 0.3, 0.42, 0.4, 0.45
"""The walls' radiance at each of those sines of the elevation."""
_SOFT_EDGE = 0.06


class _SoftBox(NamedTuple):
    azimuth: float  # in degrees, from +z toward +x
    elevation: float
    half_width: float  # at a distance of 1
    half_height: float
    radiance: float


_BOXES = (
    _SoftBox(-25, 35, 0.36, 0.3, 7.0),  # the key, over the usual camera's left shoulder
    _SoftBox(80, 15, 0.2, 0.45, 3.2),  # the fill
    _SoftBox(-110, 35, 0.14, 0.42, 6.5),  # two rims
    _SoftBox(160, 35, 0.3, 0.15, 4.0),
    _SoftBox(0, 85, 0.35, 0.35, 1.6),
)


def studio_radiance() -> np.ndarray:
    """It has no colour of its own, and a white surface that faces the camera is nearly white."""
    tilt = (np.arange(_ROWS)[:, None] + 0.5) * (np.pi / _ROWS)
    turn = (np.arange(2 * _ROWS) + 0.5) * (np.pi / _ROWS) - np.pi
    directions = _direction(np.pi / 2 - turn, np.pi / 2 - tilt)
    light = np.interp(directions[..., 1], _RISES, _WALLS)
    for box in _BOXES:
        azimuth, elevation = np.radians([box.azimuth, box.elevation])
        middle, right = _direction(azimuth, elevation), _direction(azimuth + np.pi / 2, 0.0)
        ahead = np.maximum(directions @ middle, 1e-6)
        across, upward = abs(directions @ right), abs(directions @ np.cross(middle, right))
        light += box.radiance * (
            _edge(box.half_width - across / ahead) * _edge(box.half_height - upward / ahead)
        )
    return light


def _direction(azimuth: np.ndarray | float, elevation: np.ndarray | float) -> np.ndarray:
    level = np.cos(elevation)
    x, y, z = np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _edge(inside: np.ndarray) -> np.ndarray:
    share = np.clip(inside / (2 * _SOFT_EDGE) + 0.5, 0, 1)
    return share * share * (3 - 2 * share)
