"""All of a scene's textures and their mipmaps, in one array."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from raylume import limits
from raylume.scenes.textures import Texture
from raylume.simd import Array, Floats, Ints, Record, clamp, exponent, i32, inline

LEVELS = 16
OPAQUE = -1 << 24
"""Full alpha. It is the sign bit too, so a texel is a hole unless it is negative."""
_GOLDEN_STEP = round(2**32 * (5**0.5 - 1) / 2)
HOLE = 0
"""The index of a texel that is a hole."""


class Mip(Record):
    """One level of one texture, column by column: (u, v) is at `start + u * height + v`."""

    start: i32
    width: i32
    height: i32
    log_size: i32  # of the longer side, rounded


class Atlas(NamedTuple):
    texels: Array  # int32, packed as pixels are; alpha is 0 or 255 unless it blends
    mips: Array  # Mip (textures, LEVELS); past a texture's last level, that level again


class Look(NamedTuple):
    """How a texture goes into an atlas."""

    texture: Texture
    keeps_holes: bool = True
    brightness: float = 1.0
    keeps_alpha: bool = False  # all of it, for blending


class AtlasBuilder:
    """Gives each look a number, and stores equal ones once."""

    def __init__(self) -> None:
        self._numbered: list[Look] = []
        self._runs: dict[tuple[Look, ...], int] = {}

    def add(self, *looks: Look) -> int:
        """The number of the first look; the others follow it."""
        if looks not in self._runs:
            self._runs[looks] = len(self._numbered)
            self._numbered += looks
        return self._runs[looks]

    def build(self) -> Atlas:
        distinct = dict.fromkeys(self._numbered)
        count = sum(look.texture.width * look.texture.height for look in distinct)
        limits.enforce(count, limits.SCENE_TEXELS, "texels in all of a scene's textures")
        texels, tables, start = [np.zeros(1, np.int32)], {}, 1
        for look in distinct:
            table = []
            for level in _levels(look):
                texels.append(level.ravel())
                table.append((start, *level.shape, round(math.log2(max(level.shape)))))
                start += level.size
            tables[look] = table + table[-1:] * (LEVELS - len(table))
        mips = np.array([tables[look] for look in self._numbered], Mip.dtype)
        return Atlas(np.concatenate(texels), mips.reshape(-1, LEVELS))


def _levels(look: Look) -> Iterator[np.ndarray]:
    """Packed texels, column by column, at half the size each time, down to one."""
    pixels = look.texture.pixels
    has_holes = look.keeps_holes and look.texture.has_holes
    coverage = float((pixels[..., 3] >= 128).mean()) if has_holes else 1.0
    image = Image.fromarray(pixels).transpose(Image.Transpose.TRANSPOSE)
    image = image if has_holes or look.keeps_alpha else image.convert("RGB")
    if look.brightness != 1:
        dimmed = [int(level * look.brightness) for level in range(256)]
        image = image.point(dimmed * 3 + list(range(256)) * has_holes)
    while True:
        texels = np.asarray(image.convert("RGBA")).view(np.int32)[..., 0]
        if has_holes:
            is_full = texels.size == pixels[..., 3].size
            solid = texels < 0 if is_full else _most_opaque(texels.view(np.uint32), coverage)
            texels = np.where(solid, texels | OPAQUE, texels & ~OPAQUE)
        yield texels
        if image.size == (1, 1):
            return
        if image.width % 2 or image.height % 2:
            image = image.resize([max(1, side // 2) for side in image.size], Image.Resampling.BOX)
        else:
            image = image.reduce(2)


def _most_opaque(texels: np.ndarray, share: float) -> np.ndarray:
    """The same share of texels stays solid at every level, or far fences would vanish or close."""
    tie_breaks = np.arange(texels.size, dtype=np.uint32) * np.uint32(_GOLDEN_STEP) >> 8
    rank = texels & 0xFF000000 | tie_breaks.reshape(texels.shape)
    holes = round(texels.size * (1 - share))
    return rank >= np.partition(rank.ravel(), holes)[holes] if holes < rank.size else rank < 0


@inline
def mip_level(texels_per_pixel: Floats) -> Ints:
    """The sharpest level at which a pixel covers less than two texels."""
    return clamp(exponent(texels_per_pixel), 0, LEVELS - 1)


@inline
def mip_for(mips: Array, zoom: int) -> Mip:
    """One texture's level for pixels that each cover about `2**zoom` of its side."""
    return mips[clamp(zoom + mips[0].log_size, 0, LEVELS - 1)]
