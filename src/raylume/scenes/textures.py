"""Colours and textures, from whatever form users have them in."""

import hashlib
import io
import os
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from PIL import Image, ImageColor, ImageOps

from raylume import checks, limits
from raylume.errors import RaylumeError, located, warn
from raylume.reading import once, read_bytes

# Left to choose, Pillow would also hand PostScript to an interpreter.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM", "PCX", "DDS", "TGA")
_OVERSHOOT = 0.25
"""How far past its range a filter such as Lanczos may push a float, as a share of that range."""
BRIGHTEST_AMOUNT = 16


class Color(NamedTuple):
    """`is_light` tells amounts of light from levels on a screen, which run from 0 to 1 here."""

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


def as_light(value: Any, name: str) -> Color:
    """The colour of something that shines. Small numbers that are not whole are amounts."""
    if _is_channels(value) and all(0 <= channel <= BRIGHTEST_AMOUNT for channel in list(value)[:3]):
        red, green, blue = map(float, list(value)[:3])
        if red % 1 or green % 1 or blue % 1:
            return Color((red, green, blue), is_light=True)
    color = as_color(value, name)
    if _is_channels(value) and not color.is_light and max(color.levels) <= BRIGHTEST_AMOUNT:
        warn(
            f"{name} {tuple(map(float, value))} is in levels of 255, so nearly black. For more "
            "light than 1, use `intensity`, `emission_strength` or one number for `ambient`"
        )
    return color


def as_amount_of_light(value: Any, name: str) -> Color:
    """One number is so many times white. Past the brightest that makes sense, it is a level."""
    if not isinstance(value, Real):
        return as_light(value, name)
    amount = checks.number(value, name, 0, 255)
    if amount > BRIGHTEST_AMOUNT:
        return as_color([amount] * 3, name)
    return Color((amount, amount, amount), is_light=True)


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

    def __hash__(self) -> int:
        return hash(self.data)  # Bytes remember theirs.

    @property
    def pixels(self) -> np.ndarray:
        return np.frombuffer(self.data, np.uint8).reshape(self.height, self.width, 4)

    @cached_property
    def least_alpha(self) -> int:
        return int(np.frombuffer(self.data, "<u4").min()) >> 24

    @property
    def has_holes(self) -> bool:
        """Wherever alpha is under one half, there is a hole."""
        return self.least_alpha < 128


_by_pixels = WeakValueDictionary[tuple[int, int, int], Texture]()
_by_file_content = WeakValueDictionary[tuple[bytes, bool], Texture]()
_files = WeakKeyDictionary[Texture, bytes]()


def file_of(texture: Texture) -> bytes | None:
    """The content of the file that a texture was read from, unless it is hardly compressed."""
    return _files.get(texture)


def as_texture(source: Any, *, exif: bool = True) -> Texture:
    """From a colour, a path, an image file's bytes, a Pillow image, a pygame Surface or an array.

    A file is turned upright as its EXIF says. Formats whose coordinates count the pixels as they
    are stored pass `exif=False`. A picture that is already in memory is shared.
    """
    if isinstance(source, Texture):
        return source
    if is_color(source):
        return Texture(1, 1, bytes([*as_color(source).levels, 255]))
    if isinstance(source, str | os.PathLike):
        return once(_from_file, Path(source), exif)
    if isinstance(source, bytes):
        return _from_file_content(source, exif)
    if isinstance(source, Image.Image):
        return _shared(_from_image(source))
    if (pygame := sys.modules.get("pygame")) and isinstance(source, pygame.Surface):
        return _shared(_from_surface(source, pygame))
    return _shared(_from_array(checks.numeric_array(source, "a texture")))


def _shared(rgba: np.ndarray) -> Texture:
    data: Any = rgba.base  # Pillow's arrays lie over bytes, which need no copying.
    if not (isinstance(data, bytes) and len(data) == rgba.nbytes and rgba.flags.c_contiguous):
        data = rgba.tobytes()
    texture = Texture(rgba.shape[1], rgba.shape[0], data)
    known = _by_pixels.setdefault((texture.width, texture.height, hash(texture.data)), texture)
    return known if known == texture else texture


def _from_file(path: Path, exif: bool) -> Texture:
    content = read_bytes(path)
    with located(path):
        return _from_file_content(content, exif)


def _from_file_content(content: bytes, exif: bool) -> Texture:
    key = hashlib.sha256(content).digest(), exif
    if (texture := _by_file_content.get(key)) is None:
        texture = _by_file_content[key] = _shared(_from_image(_decoded(content, exif)))
        if len(content) < len(texture.data) // 2:
            _files[texture] = content
    return texture


def _decoded(content: bytes, exif: bool) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):  # Our limit is lower than Pillow's warning.
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            _check_size(*image.size)
            image.load()
            if exif:
                with suppress(Exception):  # Damaged notes do not spoil a picture.
                    ImageOps.exif_transpose(image, in_place=True)
            if image.mode == "RGB" and "transparency" not in image.info:
                image.putalpha(255)  # In place, unlike a conversion.
            return image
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
    try:
        # Pillow's conversion would clip deep greys, not scale them.
        is_deep = image.mode[0] in "IF"
        pixels = np.asarray(image if is_deep or image.mode == "RGBA" else image.convert("RGBA"))
    except (OSError, ValueError) as error:  # Pillow reads a file only when its pixels are needed.
        raise RaylumeError(f"a damaged image: {error}") from error
    if not is_deep:
        return pixels
    if image.mode == "F":
        return _from_array(pixels)
    # Mode I holds 32 bits, whatever the depth of the picture.
    is_16_bit = image.mode != "I" or image.format in ("PPM", "PNG") or pixels.max() > 255
    rgba = _from_array(pixels >> 8 if is_16_bit else pixels)
    rgba[pixels == image.info.get("transparency", -1), 3] = 0
    return rgba


def _from_surface(surface: Any, pygame: Any) -> np.ndarray:
    """Drawn onto a clear surface, so that its palette and its colour key take effect."""
    try:
        width, height = surface.get_size()
        _check_size(width, height)
        unfaded = surface.copy()
        unfaded.set_alpha(255)  # Some of pygame's blits would darken the colours by it.
        clear = pygame.Surface((width, height), pygame.SRCALPHA, 32)
        clear.blit(unfaded, (0, 0))
    except pygame.error as error:
        raise RaylumeError(f"cannot read the Surface: {error}") from error
    if (alpha := surface.get_alpha()) not in (None, 255):
        clear.fill((255, 255, 255, alpha), special_flags=pygame.BLEND_RGBA_MULT)
    return np.frombuffer(pygame.image.tobytes(clear, "RGBA"), np.uint8).reshape(height, width, 4)


def _from_array(array: np.ndarray) -> np.ndarray:
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise checks.refusal("a texture's shape", "(H, W), (H, W, 3) or (H, W, 4)", array.shape)
    _check_size(array.shape[1], array.shape[0])
    return as_rgba(array)


def as_rgba(array: np.ndarray) -> np.ndarray:
    """Bytes, from colours of one, three or four channels along the last axis."""
    if array.dtype.kind in "bf":
        array = _levels_of_floats(array.astype(np.float32) if array.itemsize < 4 else array)
    if array.dtype != np.uint8 and not 0 <= array.min() <= array.max() <= 255:
        raise RaylumeError("colours must be from 0 to 255, or fractions up to 1")
    rgba = np.full((*array.shape[:-1], 4), 255, np.uint8)
    for channel in range(max(3, array.shape[-1])):  # NumPy is slow along a short last axis.
        rgba[..., channel] = array[..., channel % array.shape[-1]]
    return rgba


def _levels_of_floats(array: np.ndarray) -> np.ndarray:
    """Floats are fractions or levels. The bulk of them decides which, and never a stray one."""
    brightest = array.max()
    is_fractions = brightest < 2 or (
        np.count_nonzero(array >= 2) < 0.2 * np.count_nonzero(array > 1 / 32)
    )
    white = 1 if is_fractions else 255
    is_too_bright = brightest > (1 + _OVERSHOOT) * white
    is_sane = array.min() >= -_OVERSHOOT * white and np.isfinite(brightest)
    if not is_sane or (is_too_bright and not is_fractions):
        raise RaylumeError("colours must be from 0 to 255, or fractions up to 1")
    if is_too_bright:
        warn(f"colours of up to {brightest:g} were read as fractions, and clipped to 1")
    return np.rint(array.clip(0, white) * (255 / white))
