"""An environment as surfaces of each roughness reflect it.

Blurring alike in all directions is a convolution along each pair of rows of an equirectangular
picture, so Fourier transforms do it exactly, with no noise however bright a sun is.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

_CONVOLVED_ROWS = 32, 32, 32, 64, 64
"""For alpha = 1, 1/2, 1/4 and so on: a few texels span each lobe."""
_TAIL = 0.25
"""A narrow lobe is a small spot, plus this share of the lobe that is twice as wide."""


def blurred(picture: np.ndarray) -> list[np.ndarray]:
    """For alpha = 1, 1/2 and so on, ending with the picture. The first is irradiance over pi."""
    rows = max(_CONVOLVED_ROWS)
    while rows * 4 <= len(picture):
        rows *= 2
    shrunk = {rows: _resampled(picture, rows)}
    while rows > min(_CONVOLVED_ROWS):
        rows //= 2
        shrunk[rows] = _resampled(shrunk[rows * 2], rows)
    # Most light leaves the roughest surface after several bounces, and so diffusely.
    lobes = [lambda cosine: cosine] + [partial(_ggx, alpha=0.5**n) for n in range(1, 5)]
    levels = [
        _convolved(shrunk[rows], lobe) for rows, lobe in zip(_CONVOLVED_ROWS, lobes, strict=True)
    ]
    while (rows := 2 * len(levels[-1])) in shrunk:
        levels.append(_softened(shrunk[rows]) * (1 - _TAIL) + _enlarged(levels[-1]) * _TAIL)
    return [*levels, picture]


def bordered(picture: np.ndarray) -> np.ndarray:
    """With one more texel on each side: round the back, and the same again at the poles."""
    picture = np.concatenate([picture[:, -1:], picture, picture[:, :1]], axis=1)
    return np.concatenate([picture[:1], picture, picture[-1:]])


def _tilts(rows: int) -> np.ndarray:
    return ((np.arange(rows) + 0.5) * (np.pi / rows)).astype(np.float32)


def _resampled(picture: np.ndarray, rows: int) -> np.ndarray:
    """Texels count by their solid angles, so the total light stays the same."""
    if len(picture) < rows:  # Each then covers a few new texels, and not just one or two.
        picture = picture.repeat(-(-rows // len(picture)), axis=0)
    areas = np.sin(_tilts(len(picture)))[:, None]
    planes = [picture[..., channel] * areas for channel in range(3)] + [areas]
    *sums, weights = (
        np.asarray(Image.fromarray(plane).resize((2 * rows, rows), Image.Resampling.BOX))
        for plane in planes
    )
    return np.dstack(sums) / weights[..., None]


def _ggx(cosine: np.ndarray, alpha: float) -> np.ndarray:
    """The lobe of a surface that is seen head-on, times the cosine, at any scale."""
    square = alpha * alpha
    facets = (1 + (square - 1) * (1 + cosine) / 2) ** -2
    return facets * cosine / (cosine + np.sqrt(square + (1 - square) * cosine * cosine))


def _convolved(picture: np.ndarray, lobe: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    rows, columns, _ = picture.shape
    rise, girth = np.cos(_tilts(rows)), np.sin(_tilts(rows))
    turns = np.cos(np.arange(columns) * (2 * np.pi / columns)).astype(np.float32)
    north = slice(rows // 2)  # The south mirrors it.
    cosines = np.outer(rise[north], rise)[..., None]
    cosines = cosines + np.outer(girth[north], girth)[..., None] * turns
    kernels = np.fft.rfft((lobe(cosines.clip(0, 1)) * girth[:, None]).astype(float)).real
    kernels /= kernels[..., :1].sum(axis=1, keepdims=True)
    kernels = np.concatenate([kernels, kernels[::-1, ::-1]]).transpose(2, 0, 1)
    spectra = np.ascontiguousarray(np.fft.rfft(picture.astype(float), axis=1).transpose(1, 0, 2))
    mixed = (np.ascontiguousarray(kernels) @ spectra.view(float)).view(complex)
    return np.fft.irfft(mixed, columns, axis=0).transpose(1, 0, 2).clip(0).astype(np.float32)


def _softened(picture: np.ndarray) -> np.ndarray:
    wide = bordered(picture)
    wide = wide[:-2] + 4 * wide[1:-1] + wide[2:]
    return (wide[:, :-2] + 4 * wide[:, 1:-1] + wide[:, 2:]) / 36


def _enlarged(picture: np.ndarray) -> np.ndarray:
    return _softened(picture.repeat(2, axis=0).repeat(2, axis=1))
