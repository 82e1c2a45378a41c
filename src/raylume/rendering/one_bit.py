"""`one_bit`."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from raylume import checks
from raylume.errors import RaylumeError
from raylume.film.dither import Dither, Exposure, dither, expose, thresholds
from raylume.output import replacing
from raylume.scenes.frame import Frame
from raylume.scenes.picture_files import png_of, save_image
from raylume.simd import Array, kernel

PLAYDATE_SIZE = 400, 240
_PLAYDATE_ROW_BYTES = 52


@dataclass(frozen=True, eq=False)
class Bitmap:
    """A picture in one bit, or a batch of them with a leading axis, of which `bitmap[n]` is one.

    `bits` is bool (H, W), True for white. `mask` is the same shape, and False where it is clear.
    """

    bits: np.ndarray
    mask: np.ndarray

    @staticmethod
    def of(rgba: np.ndarray) -> "Bitmap":
        """From uint8 (H, W, 4) pixels that are already black, white or clear."""
        return Bitmap(rgba[..., 0] > 0, rgba[..., 3] > 0)

    def __getitem__(self, index: int | slice) -> "Bitmap":
        if self.bits.ndim == 2:
            raise RaylumeError("this is one picture and not a batch; its pixels are in `bits`")
        return Bitmap(self.bits[index], self.mask[index])

    def _check_is_one(self) -> None:
        if self.bits.ndim > 2:
            raise RaylumeError("this is a batch: take one picture, as in `bitmap[0]`")

    def playdate_buffer(self) -> bytes:
        """A Playdate's screen: 52 bytes a row, the most significant bit first, 1 for white."""
        self._check_is_one()
        if self.bits.shape[::-1] != PLAYDATE_SIZE:
            raise checks.refusal(
                "the size of a Playdate's picture", "400x240", self.bits.shape[::-1]
            )
        if not self.mask.all():
            raise RaylumeError("a frame buffer cannot hold a transparent background; use .png")
        rows = np.packbits(self.bits, axis=1)
        return np.pad(rows, ((0, 0), (0, _PLAYDATE_ROW_BYTES - rows.shape[1]))).tobytes()

    def image(self) -> Image.Image:
        """A Pillow image of mode "1" or, if some pixel is clear, "RGBA"."""
        self._check_is_one()
        return Image.fromarray(self.bits if self.mask.all() else self._rgba())

    def _rgba(self) -> np.ndarray:
        return np.stack([self.bits] * 3 + [self.mask], axis=-1) * np.uint8(255)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write an image or, for a name that ends with .raw or .bin, a Playdate's frame buffer."""
        if is_raw(path):
            with replacing(path) as draft:
                draft.write_bytes(self.playdate_buffer())
        else:
            save_image(self.image(), path)
        return Path(path)

    def _repr_png_(self) -> bytes:
        from raylume.scenes.previews import preview_of_batch  # Pillow's fonts are slow to import.

        is_batch = self.bits.ndim > 2
        return png_of(preview_of_batch({"color": self._rgba()}) if is_batch else self.image())


def is_raw(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".raw", ".bin")


def one_bit(frame: Frame, dither: Dither = "ordered", auto_levels: bool = True) -> Bitmap:
    """Dither a frame, or each picture of a batch, by the "ordered" or the "blue" noise pattern.

    With `auto_levels`, a dark picture is first brightened until it can be read.
    A pixel that is less than half covered stays clear.
    """
    rgba, pattern = checks.instance(frame, "frame", Frame).rgba.copy(), thresholds(dither)
    for picture in rgba.reshape(-1, 1, *rgba.shape[-3:]):
        dither_alike(picture, pattern, auto_levels)
    return Bitmap.of(rgba)


def dither_alike(rgba: np.ndarray, pattern: np.ndarray, auto_levels: bool) -> None:
    """Dither (N, H, W, 4) pixels in place, with one exposure for all."""
    pixels, exposure = rgba.view(np.int32).ravel(), Exposure.of(middle=127.5, white=255)
    _dither_alike(pixels, len(rgba), rgba.shape[2], exposure, pattern, float(auto_levels))


@kernel
def _dither_alike(
    pixels: Array, count: int, width: int, exposure: Exposure, pattern: Array, haste: float
) -> None:
    expose(exposure, pixels, haste)
    each = len(pixels) // count
    for number in range(count):
        dither(pixels[number * each : (number + 1) * each], width, exposure, pattern)
