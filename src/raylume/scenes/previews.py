"""A frame's outputs as one picture for a person to glance at, as a notebook shows it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from raylume.scenes.picture_files import image_of

_MOST_PICTURES = 64
_SHEET_WIDTH = 1200
_GAP, _CAPTION_HEIGHT = 2, 16


def _depth(depth: np.ndarray) -> np.ndarray:
    """Near is light and far is dark, by rank, so that a floor to the horizon hides nothing."""
    is_hit, shades = np.isfinite(depth), np.zeros(depth.shape, np.float32)
    if is_hit.any():
        ranks = np.linspace(0, 1, 9)
        shades[is_hit] = 1 - 0.85 * np.interp(
            depth[is_hit], np.quantile(depth[is_hit], ranks), ranks
        )
    return np.stack([shades] * 3, axis=-1)


def _ids(ids: np.ndarray) -> np.ndarray:
    """Irrational steps keep the colours of close numbers far apart."""
    steps = np.array([0.8191725, 0.6710436, 0.5497005])
    return (0.2 + 0.8 * ((ids[..., None] + 1.0) * steps % 1)) * (ids[..., None] >= 0)


def _light(light: np.ndarray) -> np.ndarray:
    return np.clip(light, 0, 1) ** (1 / 2.2)


def _normals(normals: np.ndarray) -> np.ndarray:
    return (normals + 1) / 2 * normals.any(axis=-1, keepdims=True)


def _uv(uv: np.ndarray) -> np.ndarray:
    return np.concatenate([np.nan_to_num(uv) % 1, np.zeros_like(uv[..., :1])], axis=-1)


_COLORINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "depth": _depth,
    "ids": _ids,
    "normals": _normals,
    "linear": _light,
    "albedo": _light,
    "uv": _uv,
}


def _rgba(output: str, values: np.ndarray) -> np.ndarray:
    if output == "color":
        return values
    rgb = np.rint(_COLORINGS[output](values) * 255).astype(np.uint8)
    return np.concatenate([rgb, np.full_like(rgb[..., :1], 255)], axis=-1)


def preview_of_one(outputs: Mapping[Any, np.ndarray]) -> Image.Image:
    """One picture's outputs, side by side."""
    return image_of(np.concatenate([_rgba(*output) for output in outputs.items()], axis=1))


def preview_of_batch(outputs: Mapping[Any, np.ndarray]) -> Image.Image:
    """A contact sheet of the first pictures, which says how many there are in all."""
    count, height, width = next(iter(outputs.values())).shape[:3]
    shown = min(count, _MOST_PICTURES)
    across = width * len(outputs)
    columns = min(shown, max(_SHEET_WIDTH // (across + _GAP), math.isqrt(shown // len(outputs)), 1))
    step = math.ceil(columns * across / _SHEET_WIDTH) if shown else 1
    panels = [_rgba(name, values[:shown, ::step, ::step]) for name, values in outputs.items()]
    cells = np.concatenate(panels, axis=2)
    height, width = cells.shape[1] + _GAP, cells.shape[2] + _GAP
    bottom = math.ceil(shown / max(columns, 1)) * height
    sheet = Image.new("RGBA", (max(columns * width, 160), bottom + _CAPTION_HEIGHT))
    for number, cell in enumerate(cells):
        sheet.paste(Image.fromarray(cell), (number % columns * width, number // columns * height))
    ImageDraw.Draw(sheet).text((0, bottom), f"{shown} of {count:,} pictures", "grey")
    return sheet
