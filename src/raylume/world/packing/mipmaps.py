"""A texture at half the size each time, down to one texel."""

import math
from functools import lru_cache

import numpy as np

from raylume.simd import Array, inline, kernel, minimum
from raylume.world.atlas import LEVELS, OPAQUE, Mip

_GOLDEN_STEP = round(2**32 * (5**0.5 - 1) / 2)
_BLOCK = 16
_EVEN_BYTES = 0x00FF00FF


@lru_cache(64)
def mip_layout(width: int, height: int) -> tuple[np.ndarray, int]:
    """Each level's `Mip` as four int32, with the first starting at 0, and the texels in all."""
    mips, start = list[tuple[int, ...]](), 0
    while not mips or mips[-1][1:3] != (1, 1):
        mips.append((start, width, height, round(math.log2(max(width, height)))))
        start, width, height = start + width * height, max(width // 2, 1), max(height // 2, 1)
    return np.array(mips + mips[-1:] * (LEVELS - len(mips)), np.int32), start


def fill_mips(texels: np.ndarray, pixels: np.ndarray, cutoff: int, keeps_alpha: bool) -> None:
    """`pixels` is RGBA, row by row; `texels` gets every level, column by column.

    Where alpha is under `cutoff`, there are holes.
    """
    mips = mip_layout(pixels.shape[1], pixels.shape[0])[0].view(Mip.dtype).ravel()
    fill_levels(texels, pixels.view(np.int32).ravel(), mips, int(cutoff > 0 or keeps_alpha))
    if cutoff:
        full, *smaller = (texels[at : at + w * h] for at, w, h, _ in dict.fromkeys(mips.tolist()))
        is_solid = full.view(np.uint8)[3::4] >= cutoff
        for level in smaller:
            _cut(level, _most_opaque(level.view(np.uint32), np.count_nonzero(is_solid) / len(full)))
        _cut(full, is_solid)


def dim(texels: np.ndarray, bright: np.ndarray, brightness: float) -> None:
    texels[:] = np.frombuffer(bright.tobytes().translate(_dimmed_levels(brightness)), np.int32)
    texels.view(np.uint8)[3::4] = bright.view(np.uint8)[3::4]


@lru_cache(8)
def _dimmed_levels(brightness: float) -> bytes:
    return bytes(int(level * brightness) for level in range(256))


def _cut(texels: np.ndarray, is_solid: np.ndarray) -> None:
    texels[:] = np.where(is_solid, texels | OPAQUE, texels & ~OPAQUE)


def _most_opaque(texels: np.ndarray, share: float) -> np.ndarray:
    """The same share of texels stays solid at every level, or far fences would vanish or close."""
    tie_breaks = np.arange(texels.size, dtype=np.uint32) * np.uint32(_GOLDEN_STEP) >> 8
    rank = texels & 0xFF000000 | tie_breaks
    holes = round(texels.size * (1 - share))
    return rank >= np.partition(rank, holes)[holes] if holes < rank.size else rank < 0


@kernel
def fill_levels(texels: Array, pixels: Array, mips: Array, has_alpha: int) -> None:
    height, width = mips[0].height, mips[0].width
    solid = 0 if has_alpha else OPAQUE
    for top in range(0, height, _BLOCK):  # In strips, so that both sides stay in the cache.
        for x in range(width):
            for y in range(top, minimum(top + _BLOCK, height)):
                texels[x * height + y] = pixels[y * width + x] | solid
    for level in range(1, LEVELS):
        if mips[level].start != mips[level - 1].start:
            _shrink(texels, mips[level - 1], mips[level])


@inline
def _shrink(texels: Array, large: Mip, small: Mip) -> None:
    """Each texel is the mean of two by two or, at the end of an odd side, of three."""
    source, pitch = texels[large.start :], large.height
    for x in range(small.width):
        right = 2 * x + 2 if x + 1 < small.width else large.width
        for y in range(small.height):
            bottom, at = 2 * y + 2 if y + 1 < small.height else pitch, 2 * (x * pitch + y)
            out = small.start + x * small.height + y
            if right - 2 * x == 2 and bottom - 2 * y == 2:
                a, b, c, d = source[at], source[at + 1], source[at + pitch], source[at + pitch + 1]
                if a & b & c & d & OPAQUE == OPAQUE:
                    texels[out] = _mean(a, b, c, d) | _mean(a >> 8, b >> 8, c >> 8, d >> 8) << 8
                    continue
            texels[out] = _weighted_mean(source[at:], pitch, right - 2 * x, bottom - 2 * y)


@inline
def _mean(a: int, b: int, c: int, d: int) -> int:
    """Of the first and the third byte."""
    total = (a & _EVEN_BYTES) + (b & _EVEN_BYTES) + (c & _EVEN_BYTES) + (d & _EVEN_BYTES)
    return (total + 0x00020002) >> 2 & _EVEN_BYTES


@inline
def _weighted_mean(texels: Array, pitch: int, columns: int, rows: int) -> int:
    """Colours count by their alpha, so that what cannot be seen does not tint its neighbours."""
    red = green = blue = alpha = weights = 0
    for column in range(columns):
        for row in range(rows):
            texel = texels[column * pitch + row]
            weight = (texel >> 24 & 255) * 256 + 1
            red += (texel & 255) * weight
            green += (texel >> 8 & 255) * weight
            blue += (texel >> 16 & 255) * weight
            alpha += texel >> 24 & 255
            weights += weight
    scale = 1 / weights
    color = int(red * scale + 0.5) | int(green * scale + 0.5) << 8 | int(blue * scale + 0.5) << 16
    return color | int(alpha / (columns * rows) + 0.5) << 24
