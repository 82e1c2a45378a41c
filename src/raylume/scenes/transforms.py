"""Affine transforms. `Affine` is the three top rows of a 4x4 matrix, as twelve floats."""

import math
import struct
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.checks import Point
from raylume.errors import RaylumeError

Affine = tuple[float, ...]
IDENTITY: Affine = (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0)
IDENTITY_BYTES = struct.pack("16d", *IDENTITY, 0, 0, 0, 1)
_LAST_ROW = np.array([0.0, 0, 0, 1])
_FLATTEST = 1e-24
"""The least volume that a transform may leave of the cube on its longest axis."""


def affine(x: Any, y: Any, z: Any, origin: Any) -> Affine:
    """From where the three axes and the origin land."""
    return (x[0], y[0], z[0], origin[0], x[1], y[1], z[1], origin[1], x[2], y[2], z[2], origin[2])


def stretched(x: float, y: float, z: float, origin: Any = (0, 0, 0)) -> Affine:
    return (x, 0, 0, origin[0], 0, y, 0, origin[1], 0, 0, z, origin[2])


def posed(position: Point, rotation: Point, scale: Point) -> Affine:
    """Scale, then rotate by degrees about x, y and z in turn, then move."""
    if not any(rotation):
        return stretched(*scale, position)
    # Rounding makes right angles exact.
    cx, cy, cz = [round(math.cos(math.radians(angle)), 15) for angle in rotation]
    sx, sy, sz = [round(math.sin(math.radians(angle)), 15) for angle in rotation]
    a, b, c = scale
    x = cy * cz * a, cy * sz * a, -sy * a
    y = (sx * sy * cz - cx * sz) * b, (sx * sy * sz + cx * cz) * b, sx * cy * b
    z = (cx * sy * cz + sx * sz) * c, (cx * sy * sz - sx * cz) * c, cx * cy * c
    return affine(x, y, z, position)


def matrix_of(transform: Affine) -> np.ndarray:
    return np.array([*transform, 0, 0, 0, 1], float).reshape(4, 4)


def checked_scale(value: Any, name: str) -> Point:
    scale = checks.numbers([value] * 3 if np.isscalar(value) else value, name)
    if min(map(abs, scale)) < 1e-12:
        raise checks.refusal(name, "other than zero", value)
    return scale


def checked_matrices(value: Any, name: str, shape: tuple[int, ...]) -> list[bytes]:
    """Each of an array of 4x4 or 3x4 matrices, as the bytes of sixteen float64."""
    given = checks.numeric_array(value, name)
    if given.shape not in ((*shape, 4, 4), (*shape, 3, 4)):
        raise checks.refusal(f"the shape of {name}", str((*shape, 4, 4)), given.shape)
    matrices = np.empty((*shape, 4, 4))
    matrices[..., 3, :] = _LAST_ROW
    matrices[..., : given.shape[-2], :] = given
    entries = np.ascontiguousarray(matrices.reshape(-1, 16).T)
    if not abs(entries).max(initial=0) <= limits.COORDINATE:
        raise RaylumeError(f"{name} must be finite, and within {limits.COORDINATE:g} of zero")
    if abs(entries[12:] - _LAST_ROW[:, None]).max(initial=0) > 1e-5:
        raise RaylumeError(f"the last row of {name} must be 0, 0, 0, 1; is it transposed?")
    if _are_flat(entries).any():
        raise RaylumeError(f"{name} flattens the object to nothing")
    matrices[..., 3, :] = _LAST_ROW
    return matrices.reshape(-1, 16).view("V128").ravel().tolist()


def is_flat(matrix: np.ndarray) -> bool:
    """Whether a 4x4 matrix leaves nothing of an object. One that is not finite is not flat."""
    return bool(np.isfinite(matrix).all() and _are_flat(matrix.ravel()))


def _are_flat(entries: np.ndarray) -> np.ndarray:
    a, b, c, _, d, e, f, _, g, h, i = entries[:11]
    volume = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    longest = abs(entries[[0, 1, 2, 4, 5, 6, 8, 9, 10]]).max(axis=0)
    return ~(abs(volume) > _FLATTEST * longest * longest * longest)
