"""All that a film's frames depend on, in a form that can be sent to another machine."""

import hashlib
import pickle
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image

from raylume.film.dither import Dither
from raylume.rendering import one_bit, render
from raylume.rendering.one_bit import Bitmap
from raylume.scenes.picture_files import image_of


@dataclass
class Film:
    scene: Any
    move: Any
    count: int
    fps: float
    dither: Dither | None
    settings: dict[str, Any]  # for `render`

    def picture(self, number: int, **options: Any) -> np.ndarray:
        """RGBA. It moves the scene's parts, so a film draws one picture at a time."""
        time, self.scene.keys = number / self.fps, ()  # The move has those that are wanted.
        camera = self.move(number, self.count, time)
        frame = render(self.scene, camera, time=time, **self.settings, **options)
        if self.dither is None:
            return frame.rgba
        return np.array(one_bit(frame, self.dither).image().convert("RGBA"))

    def image(self, picture: np.ndarray) -> Image.Image:
        return image_of(picture) if self.dither is None else Bitmap.of(picture).image()

    def fingerprint(self) -> str:
        from importlib.metadata import version  # It is slow to import.

        digest = hashlib.sha256(version("raylume").encode())
        _WithoutCaches(SimpleNamespace(write=digest.update), protocol=4).dump(self)
        return digest.hexdigest()


class _WithoutCaches(pickle.Pickler):
    """A scene that has been drawn is still the same scene."""

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        cached = {name for name, item in vars(kind).items() if isinstance(item, cached_property)}
        if not (cached and kind.__module__.startswith("raylume.")):
            return NotImplemented
        return kind, ({name: item for name, item in vars(value).items() if name not in cached},)
