"""One bit a pixel. The pattern is fixed to the screen, so it does not crawl as the view moves."""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from PIL import Image

from raylume import checks
from raylume.simd import (
    Array,
    Ints,
    Record,
    clamp,
    exp2,
    f64,
    fill,
    inline,
    load,
    load_some,
    local,
    log2,
    maximum,
    mix,
    routine,
    select,
    splat,
    store_some,
    truncate,
)
from raylume.world.atlas import OPAQUE

Dither = Literal["ordered", "blue"]
DITHERS = get_args(Dither)
_SIDE = 64
_WIDTH = 8
WHITE, CLEAR = -1, 0


class Exposure(Record):
    """The brightnesses, out of 255, that become half white and white."""

    middle: f64
    white: f64


@cache
def thresholds(name: str) -> np.ndarray:
    """A square of levels from 0 to 255, each as common as the others."""
    if checks.one_of(name, "dither", DITHERS) == "blue":
        return checks.frozen(Image.open(Path(__file__).with_name("blue_noise.png")), np.uint8)
    bayer = np.zeros((1, 1))
    while len(bayer) < 8:
        bayer = np.block([[4 * bayer, 4 * bayer + 2], [4 * bayer + 3, 4 * bayer + 1]])
    return checks.frozen(np.tile(bayer * 4 + 2, (_SIDE // 8, _SIDE // 8)), np.uint8)


@inline
def brightness_of(pixels: Ints) -> Ints:
    return ((pixels & 255) * 77 + (pixels >> 8 & 255) * 150 + (pixels >> 16 & 255) * 29) >> 8


@inline
def _is_covered(pixels: Ints) -> Ints:
    """Whether alpha, whose top bit is the sign, is at least a half."""
    return pixels < 0


@routine
def expose(exposure: Exposure, pixels: Array, haste: float) -> None:
    """Move the exposure toward what suits a picture: 1 goes all the way at once.

    Dark pictures are brightened and none is darkened, so snow stays white.
    A clear background is not counted.
    """
    counts, stride = local(np.int32, 256), len(pixels) // 16384 | 1
    fill(counts, 0)
    samples, has_background = 0, False
    for at in range(0, len(pixels), stride):
        if _is_covered(pixels[at]):
            counts[brightness_of(pixels[at])] += 1
            samples += 1
        else:
            has_background = True
    seen, middle, white = 0, 0, 0
    for level in range(256):
        middle = level if seen < 0.5 * samples else middle
        white = level if seen < 0.99 * samples else white
        seen += counts[level]
    if has_background:  # A model alone may have no highlight, and must not become one.
        white = clamp(2 * middle, white, 255)
    white = maximum(white, 32)
    exposure.white = mix(exposure.white, white, haste)
    exposure.middle = mix(exposure.middle, clamp(middle * 1.4, white * 0.15, white * 0.5), haste)


@routine
def dither(pixels: Array, width: int, exposure: Exposure, pattern: Array) -> None:
    """Turn every pixel black, white or clear."""
    curve, white = local(np.int32, 256), maximum(exposure.white, 1.0)
    power = -1 / log2(clamp(exposure.middle / white, 0.1, 0.5))
    for level in range(256):
        curve[level] = truncate(exp2(power * log2(level / white)) * 256) if level else 0
    for y in range(len(pixels) // width):
        row, steps = pixels[y * width : (y + 1) * width], pattern[y % _SIDE]
        for x in range(0, width, _WIDTH):
            given = load_some(row, x, width - x, splat(0, _WIDTH))
            is_light = curve[brightness_of(given)] > load(steps, x % _SIDE, _WIDTH)
            shade = select(is_light, WHITE, OPAQUE)
            store_some(row, x, width - x, select(_is_covered(given), shade, CLEAR))
