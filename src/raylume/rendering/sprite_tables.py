"""`sprite_table`."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from raylume import checks
from raylume.errors import RaylumeError
from raylume.film.dither import Dither, thresholds
from raylume.formats.loading import as_scene
from raylume.rendering.api import render_batch
from raylume.rendering.one_bit import Bitmap, dither_alike
from raylume.scenes.camera import Camera, level_axes
from raylume.scenes.picture_files import png_of
from raylume.scenes.scene import Scene
from raylume.scenes.shapes import Plane

_MOST_ANGLES = 3600
_SAMPLES = 9
_SURVEY_SIDE = 192
"""Pixels across the pictures in which the model is measured."""


@dataclass(frozen=True, eq=False)
class SpriteTable(Bitmap):
    """A batch of one-bit pictures that is saved as one sheet, row after row."""

    def image(self) -> Image.Image:
        """The sheet. It has no spare cell, which the Playdate would count as a picture."""
        count, height, width = self.bits.shape
        rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
        bits, mask = (
            cells.reshape(rows, -1, height, width).swapaxes(1, 2).reshape(rows * height, -1)
            for cells in (self.bits, self.mask)
        )
        return Bitmap(bits, mask).image()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the sheet and return its path: "ship" or "ship.png" gives ship-table-W-H.png."""
        _, height, width = self.bits.shape
        given, ending = Path(path), f"-table-{width}-{height}"
        name = re.sub(r"(?i)\.png$", "", given.name).removesuffix(ending)
        if not name or "." in name or "-table-" in name or os.fspath(path).endswith(("/", os.sep)):
            raise RaylumeError(
                f"{path}: give the table a name such as 'ship', to be saved as ship{ending}.png"
            )
        return super().save(given.with_name(f"{name}{ending}.png"))

    def _repr_png_(self) -> bytes:
        return png_of(self.image())


def sprite_table(
    scene: Scene,
    *,
    angles: int | Iterable[float] = 16,
    size: tuple[int, int] = (64, 64),
    elevation: float = 25.0,
    outline: Literal["black", "white"] | None = "black",
    dither: Dither = "ordered",
    auto_levels: bool = True,
) -> SpriteTable:
    """Draw a model from all round, in one bit and with masks, as a Playdate's image table.

    `angles` is a number of equal turns, or a list of degrees. At 0 the model is seen from its
    front, and it turns clockwise as seen from above. The view is orthographic, from `elevation`
    degrees above, and as close as lets the model and its `outline` fit in `size` at every angle.
    All pictures share one scale, pivot and exposure. The rest is as in `one_bit`.
    """
    model = checks.instance(as_scene(scene), "the model", Scene).replace(transparent=True, keys=())
    if any(isinstance(part, Plane) and part.visible for part in model.entries()):
        raise RaylumeError("a Plane would fill the sprites' background: remove or hide it")
    if outline is not None:
        checks.one_of(outline, "outline", ("black", "white"))
    margin, pattern = int(outline is not None), thresholds(dither)
    if min(checks.picture_size(size)) <= 2 * margin:
        raise checks.refusal("the size of a sprite with an outline", "at least 3x3", size)
    views = _views(model, _degrees(angles), checks.number(elevation, "elevation", -90, 90))
    cameras = _fitted(model, views, size, margin)
    rgba = render_batch(model, cameras, size=size, samples=_SAMPLES).rgba
    dither_alike(rgba, pattern, auto_levels)
    cells = Bitmap.of(rgba)
    mask = _grown(cells.mask) if outline else cells.mask
    return SpriteTable(np.where(cells.mask, cells.bits, mask & (outline == "white")), mask)


def _degrees(angles: int | Iterable[float]) -> list[float]:
    if isinstance(angles, Iterable):
        degrees = [checks.number(angle, "each of angles") for angle in angles]
        checks.whole(len(degrees), "the number of angles", 1, _MOST_ANGLES)
        return degrees
    count = checks.whole(angles, "angles", 1, _MOST_ANGLES)
    return [360 * number / count for number in range(count)]


def _views(model: Scene, degrees: list[float], elevation: float) -> list[Camera]:
    """Cameras that see the whole of the model's bounding sphere."""
    low, high = model.bounds
    middle, across = (low + high) / 2, math.dist(low, high)
    (right, away, up), rise = level_axes(model.up), math.radians(elevation)
    views = []
    for turn in np.radians(degrees):
        outward = right * math.sin(turn) - away * math.cos(turn)
        back = outward * math.cos(rise) + up * math.sin(rise)
        overhead = up * math.cos(rise) - outward * math.sin(rise)
        views.append(Camera.orthographic(middle + back * across, middle, across, up=overhead))
    return views


def _fitted(model: Scene, views: list[Camera], size: tuple[int, int], margin: int) -> list[Camera]:
    """The same views, closed in on what they show. A bounding box would waste half the pixels."""
    survey = render_batch(model, views, size=(_SURVEY_SIDE,) * 2, outputs=("depth",))
    rows, columns = np.isfinite(survey.depth).any(axis=0).nonzero()
    if not len(rows):
        raise RaylumeError("the model has nothing to be seen from these angles")
    # In the survey's pixels from its centre, as far as the first samples that missed.
    low = np.array([columns.min(), rows.min()]) - (_SURVEY_SIDE + 1) / 2
    high = np.array([columns.max(), rows.max()]) - (_SURVEY_SIDE - 3) / 2
    zoom = ((np.array(size) - 2 * margin) / (high - low)).min()
    scale, shift = size[1] / zoom / _SURVEY_SIDE, tuple(-(low + high) / 2 * zoom)
    return [view.replace(height=scale * view.height, shift=shift) for view in views]


def _grown(mask: np.ndarray) -> np.ndarray:
    """Each picture's mask, a pixel larger up, down, left and right."""
    wide = np.pad(mask, ((0, 0), (1, 1), (1, 1)))
    return mask | wide[:, :-2, 1:-1] | wide[:, 2:, 1:-1] | wide[:, 1:-1, :-2] | wide[:, 1:-1, 2:]
