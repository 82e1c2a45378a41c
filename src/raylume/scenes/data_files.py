"""A frame's outputs as files for programs to read: PNG, .npy or .exr."""

import io
import os
from functools import cache
from pathlib import Path

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.picture_files import png_of_rows
from raylume.scenes.radiance_files import exr_of

FORMATS = ("png", "npy", "exr")
MILLIMETRES = 1000.0
MOST_LEVELS = 65_535
_MOST_EXACT = 1 << 24
"""The largest whole number that float32 holds, with all those below it."""


def format_of(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix[1:].lower()


def formats_for(output: str) -> tuple[str, ...]:
    """Light and texture coordinates have no bounds, so no PNG holds them."""
    return FORMATS[1:] if output in ("linear", "uv") else FORMATS


def format_for(output: str, wanted: str) -> str:
    """The kind of file for one of several outputs. Colour is always a PNG."""
    return "png" if output == "color" else wanted if wanted in formats_for(output) else "exr"


def content_of(values: np.ndarray, output: str, kind: str, depth_scale: float) -> bytes:
    """The bytes of a file of one picture's output."""
    checks.one_of(kind, f"the kind of file for {output}", formats_for(output))
    if kind == "npy":
        np.save(buffer := io.BytesIO(), values)
        return buffer.getvalue()
    if output == "ids" and values.max() >= (MOST_LEVELS if kind == "png" else _MOST_EXACT):
        raise RaylumeError(f"the id {values.max():,} does not fit in this kind of file; use npy")
    if kind == "exr":
        return exr_of(np.pad(values, ((0, 0), (0, 0), (0, 1))) if output == "uv" else values)
    if output == "depth":
        return _png(_depth_levels(values, depth_scale), depth_scale=repr(depth_scale))
    if output == "ids":
        return _png((values + 1).astype(">u2"))
    if output == "normals":
        return _png(_normal_levels(values))
    return _png(_srgb_levels().take((values.clip(0, 1) * MOST_LEVELS + 0.5).astype(np.uint16)))


@cache
def _srgb_levels() -> np.ndarray:
    """For even steps of light, from none to white."""
    light = np.linspace(0, 1, MOST_LEVELS + 1)
    levels = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(levels * 255).astype(np.uint8)


def _normal_levels(normals: np.ndarray) -> np.ndarray:
    """No unit vector comes out black, or as the grey of zero, so black can stand for nothing."""
    levels = (normals * 127.5 + 128).astype(np.uint8)
    is_hit = (levels[..., 0] != 128) | (levels[..., 1] != 128) | (levels[..., 2] != 128)
    for channel in range(3):  # NumPy is slow to broadcast over so short an axis.
        levels[..., channel] *= is_hit
    return levels


def _depth_levels(depth: np.ndarray, scale: float) -> np.ndarray:
    is_hit = depth < np.inf
    seen = depth[is_hit]
    scaled = np.rint(seen * np.float64(scale))
    if len(seen) and not 1 <= scaled.min() <= scaled.max() <= MOST_LEVELS:
        raise RaylumeError(
            f"depths from {seen.min():.4g} to {seen.max():.4g} do not fit in a 16-bit PNG, which "
            f"holds {1 / scale:.4g} to {MOST_LEVELS / scale:.4g} at a depth scale of {scale:g}. "
            "Give another scale or a far plane, or use npy or exr"
        )
    levels = np.zeros(depth.shape, ">u2")
    levels[is_hit] = scaled
    return levels


def _png(levels: np.ndarray, **notes: str) -> bytes:
    rows = levels.view(np.uint8).reshape(len(levels), -1)
    return png_of_rows(rows, levels.shape[1], "I;16" if levels.ndim == 2 else "RGB", notes)
