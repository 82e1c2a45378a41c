"""Colours and textures, from whatever form users have them in."""

import io
import os
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.reading import read_bytes

# Left to choose, Pillow would also hand PostScript to an interpreter.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM", "PCX", "DDS", "TGA")


class Color(NamedTuple):
    """Channels from 0 to 1. `is_light` tells amounts of light from levels on a screen."""

    rgb: tuple[float, float, float]
    is_light: bool

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(round(channel * 255) for channel in self.rgb)


def as_color(value: Any, name: str = "a colour") -> Color:
    """From a name, "#rrggbb", three whole numbers up to 255, or three fractions up to 1."""
    if isinstance(value, Color):
        return value
    if isinstance(value, str):
        try:
            red, green, blue = (min(level, 255) / 255 for level in ImageColor.getrgb(value)[:3])
        except ValueError:
            raise checks.refusal(name, 'a colour\'s name or "#rrggbb"', value) from None
        return Color((red, green, blue), is_light=False)
    if not _is_channels(value) or not all(0 <= channel <= 255 for channel in value):
        raise checks.refusal(name, "three numbers from 0 to 255, or from 0 to 1", value)
    red, green, blue = (float(channel) for channel in list(value)[:3])
    if max(red, green, blue) <= 1:  # Whoever writes (1, 0, 0) means red.
        return Color((red, green, blue), is_light=True)
    if max(red, green, blue) < 2 and not all(isinstance(c, Integral) for c in value):
        raise checks.refusal(name, "fractions up to 1, or levels up to 255", value)
    return Color((red / 255, green / 255, blue / 255), is_light=False)


def _is_channels(value: Any) -> bool:
    try:
        return len(value) in (3, 4) and all(isinstance(channel, Real) for channel in value)
    except TypeError:
        return False


def is_color(value: Any) -> bool:
    """Whether a value is meant as a colour rather than as a picture."""
    if isinstance(value, str):
        return value.endswith(")") or not any(mark in value for mark in "./\\")
    return isinstance(value, Color) or _is_channels(value)


@dataclass(frozen=True)
class Texture:
    """RGBA bytes, row 0 on top. Equal images are equal textures, and engines store them once."""

    width: int
    height: int
    data: bytes = field(repr=False)

    @property
    def pixels(self) -> np.ndarray:
        return np.frombuffer(self.data, np.uint8).reshape(self.height, self.width, 4)

    @cached_property
    def has_holes(self) -> bool:
        """Wherever alpha is under one half, there is a hole."""
        return bool(self.pixels[..., 3].min() < 128)


def as_texture(source: Any) -> Texture:
    """From a colour, a path, an image file's bytes, a Pillow image or an array."""
    if isinstance(source, Texture):
        return source
    rgba = _rgba(source)
    return Texture(rgba.shape[1], rgba.shape[0], rgba.tobytes())


def _rgba(source: Any) -> np.ndarray:
    if is_color(source):
        return np.array([[[*as_color(source).levels, 255]]], np.uint8)
    if isinstance(source, str | os.PathLike):
        data = read_bytes(Path(source))
        with located(source):
            return _decode(data)
    if isinstance(source, bytes):
        return _decode(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    return _from_array(checks.numeric_array(source, "a texture"))


def _decode(data: bytes) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"):  # Our limit is lower than Pillow's warning.
            return _from_image(Image.open(io.BytesIO(data), formats=_FORMATS))
    except RaylumeError:
        raise
    except Image.UnidentifiedImageError:
        raise RaylumeError(f"not an image of a known kind ({', '.join(_FORMATS)})") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise RaylumeError(f"a damaged image: {error}") from error


def _check_size(width: int, height: int) -> None:
    for side in (width, height):
        checks.whole(side, "each side of a texture", 1, limits.TEXTURE_SIDE)
    limits.enforce(width * height, limits.TEXTURE_PIXELS, "pixels in a texture")


def _from_image(image: Image.Image) -> np.ndarray:
    _check_size(*image.size)
    if image.mode.startswith("I;16"):  # Pillow's conversion would clip these, not scale them.
        return _from_array(np.asarray(image) >> 8)
    return np.asarray(image.convert("RGBA"))


def _from_array(array: np.ndarray) -> np.ndarray:
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise checks.refusal("a texture's shape", "(H, W), (H, W, 3) or (H, W, 4)", array.shape)
    _check_size(array.shape[1], array.shape[0])
    return as_rgba(array)


def as_rgba(array: np.ndarray) -> np.ndarray:
    """Bytes, from colours of one, three or four channels along the last axis."""
    if not 0 <= array.min() <= array.max() <= 255:
        raise RaylumeError("colours must be from 0 to 255, or fractions up to 1")
    if array.dtype.kind in "bf":
        array = np.rint(array * (255 if array.max() <= 1 else 1))
    rgba = np.full((*array.shape[:-1], 4), 255, np.uint8)
    rgba[..., : max(3, array.shape[-1])] = array
    return rgba
