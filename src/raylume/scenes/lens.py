"""OpenCV's model of a lens, between the pinhole's picture and the sensor's."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.simd import Array, Floats, inline, kernel, sqrt

_COUNTS = 4, 5, 8, 12, 14
_MOST_STEPS = 40
_NUDGE, _TOLERANCE = 1e-7, 1e-7
"""On the plane at depth 1: for slopes by differences, and for a ray that has been found."""


def checked_distortion(value: ArrayLike) -> tuple[float, ...]:
    """A row or a column, as OpenCV gives them. Coefficients that are all zero are none."""
    given = checks.numeric_array(value, "distortion")
    if given.size and (given.size not in _COUNTS or given.size != max(given.shape)):
        raise checks.refusal("distortion", "OpenCV's 4, 5, 8, 12 or 14 coefficients", value)
    coefficients = checks.numbers(given.ravel().tolist(), "distortion", given.size)
    return coefficients if any(coefficients) else ()


class Bends(NamedTuple):
    """Where a lens sends each pixel's ray."""

    offsets: np.ndarray  # float32 (pixels, 2): right and down, in the pinhole's pixels
    blind: np.ndarray  # the pixels that no ray reaches


class Calibration(NamedTuple):
    """A calibration at one size. (0, 0) is the centre of the first pixel."""

    width: int
    height: int
    focal_x: float
    focal_y: float
    center_x: float
    center_y: float
    skew: float  # as a share of `focal_x`
    distortion: tuple[float, ...]

    def pixels(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The column and the row that show points of the plane at depth 1."""
        if self.distortion:
            x, y = _distorted(_terms(self.distortion), x, y)
        column = (x + self.skew * y) * self.focal_x + self.center_x
        return np.stack([column, y * self.focal_y + self.center_y], axis=-1)


@lru_cache(maxsize=16)
def bends_of(lens: Calibration) -> Bends:
    offsets = np.empty((lens.height * lens.width, 2), np.float32)
    terms = _terms(lens.distortion)
    _find_rays(terms, _reach(terms), np.array(lens[2:7], float), offsets.reshape(-1, lens.width, 2))
    blind = np.flatnonzero(np.isnan(offsets[:, 0]))
    offsets[blind] = 0
    return Bends(offsets, blind)


def _terms(distortion: tuple[float, ...]) -> np.ndarray:
    """Twelve coefficients, and then the 3x3 matrix that projects onto a tilted sensor."""
    *coefficients, tau_x, tau_y = (*distortion, *[0.0] * 14)[:14]
    cos_x, sin_x, cos_y, sin_y = (f(a) for a in (tau_x, tau_y) for f in (math.cos, math.sin))
    tilt = [cos_x, 0, 0, -sin_x * sin_y, cos_y, 0, sin_y, -cos_y * sin_x, cos_y * cos_x]
    return np.array(coefficients + tilt)


@inline
def _radial(terms: Array, square: Floats) -> Floats:
    above = 1 + square * (terms[0] + square * (terms[1] + square * terms[4]))
    below = 1 + square * (terms[5] + square * (terms[6] + square * terms[7]))
    return above / below


@inline
def _distorted(terms: Array, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Radial, tangential and thin prism distortion, and then the sensor's tilt."""
    square = x * x + y * y
    radial, tangential = _radial(terms, square), 2 * (terms[2] * y + terms[3] * x)
    right = x * (radial + tangential) + square * (terms[3] + terms[8] + square * terms[9])
    down = y * (radial + tangential) + square * (terms[2] + terms[10] + square * terms[11])
    scale = 1 / (terms[18] * right + terms[19] * down + terms[20])
    return terms[12] * right * scale, (terms[15] * right + terms[16] * down) * scale


def _reach(terms: np.ndarray) -> float:
    """The radius past which the model folds back, as no real lens does.

    A fitted ratio of polynomials often has a narrow glitch, so one fall alone does not count.
    """
    radii = np.tan(np.radians(np.arange(0, 89.5, 0.25)))
    with np.errstate(all="ignore"):
        falls = np.diff(radii * _radial(terms, radii * radii)) < 0
    folds = np.lib.stride_tricks.sliding_window_view(falls, 12).all(axis=1)
    return float(radii[folds.argmax() if folds.any() else -1])


@kernel
def _find_rays(terms: Array, reach: float, pinhole: Array, offsets: Array) -> None:
    focal_x, focal_y, center_x, center_y = pinhole[0], pinhole[1], pinhole[2], pinhole[3]
    for row in range(offsets.shape[0]):
        down = (row - center_y) / focal_y
        for column in range(offsets.shape[1]):
            right = (column - center_x) / focal_x - pinhole[4] * down
            x, y = _undistorted(terms, reach, right, down)
            offsets[row, column, 0] = x * focal_x + center_x - column
            offsets[row, column, 1] = y * focal_y + center_y - row


@inline
def _undistorted(terms: Array, reach: float, right: float, down: float) -> tuple[float, float]:
    """Newton's method, from the centre. NaN if nothing within `reach` lands here."""
    x, y, step_x, step_y = 0.0, 0.0, right, down
    for _ in range(_MOST_STEPS):
        if (x + step_x) * (x + step_x) + (y + step_y) * (y + step_y) > reach * reach:
            share = 0.5 * (reach - sqrt(x * x + y * y)) / sqrt(step_x * step_x + step_y * step_y)
            step_x, step_y = step_x * share, step_y * share
        x, y = x + step_x, y + step_y
        u, v = _distorted(terms, x, y)
        miss_u, miss_v = right - u, down - v
        if abs(miss_u) + abs(miss_v) < _TOLERANCE:
            return x, y
        u_x, v_x = _distorted(terms, x + _NUDGE, y)
        u_y, v_y = _distorted(terms, x, y + _NUDGE)
        u_x, v_x, u_y, v_y = u_x - u, v_x - v, u_y - u, v_y - v
        scale = _NUDGE / (u_x * v_y - u_y * v_x)
        step_x = (miss_u * v_y - miss_v * u_y) * scale
        step_y = (miss_v * u_x - miss_u * v_x) * scale
    return math.nan, math.nan
