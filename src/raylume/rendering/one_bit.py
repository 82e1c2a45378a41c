"""`one_bit`."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from raylume import checks
from raylume.film.dither import Exposure, dither, expose, thresholds
from raylume.output import replacing
from raylume.scenes.frame import Frame
from raylume.scenes.picture_files import save_image
from raylume.simd import Array, kernel

PLAYDATE_SIZE = 400, 240
_PLAYDATE_ROW_BYTES = 52


class Bitmap(NamedTuple):
    """`bits` is bool (H, W), True for white."""

    bits: np.ndarray

    def playdate_buffer(self) -> bytes:
        """52 bytes a row, the most significant bit first, 1 for white."""
        if self.bits.shape[::-1] != PLAYDATE_SIZE:
            raise checks.refusal(
                "the size of a Playdate's picture", "400x240", self.bits.shape[::-1]
            )
        rows = np.packbits(self.bits, axis=1)
        return np.pad(rows, ((0, 0), (0, _PLAYDATE_ROW_BYTES - rows.shape[1]))).tobytes()

    def image(self) -> Image.Image:
        return Image.fromarray(self.bits)

    def save(self, path: str | os.PathLike[str]) -> None:
        """A 1-bit image or, for a name that ends with .raw or .bin, a Playdate's frame buffer."""
        if not is_raw(path):
            return save_image(self.image(), path)
        with replacing(path) as draft:
            draft.write_bytes(self.playdate_buffer())


def is_raw(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".raw", ".bin")


def one_bit(frame: Frame, dither: str = "ordered", auto_levels: bool = True) -> Bitmap:
    """Dither a frame, by the "ordered" or the "blue" noise pattern.

    With `auto_levels`, a dark picture is first brightened until it can be read.
    """
    rgba = np.array(checks.instance(frame, "frame", Frame).image().convert("RGBA"))
    pixels = rgba.view(np.int32)[..., 0]
    _one_bit(
        pixels.ravel(),
        frame.size[0],
        Exposure.of(middle=127.5, white=255),
        thresholds(dither),
        float(auto_levels),
    )
    return Bitmap(pixels == -1)


@kernel
def _one_bit(pixels: Array, width: int, exposure: Exposure, pattern: Array, haste: float) -> None:
    expose(exposure, pixels, haste)
    dither(pixels, width, exposure, pattern)
