"""The one place where samples become a pixel: summed as light, each weighted by what it covers."""

from typing import Annotated

import numpy as np

from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Record,
    Vec3,
    greater,
    inline,
    kernel,
    lesser,
    load_some,
    packet_field,
    routine,
    splat,
    store_some,
    store_vectors,
    truncate,
)
from raylume.world.atlas import OPAQUE
from raylume.world.encoding import channels_of, decoded, encoded

LANES = 16


class Sums(Record):
    """The samples so far of a packet of pixels."""

    light: Annotated[Vec3, packet_field(np.float32, LANES, vector=True)]  # times the coverage
    coverage: Annotated[Floats, packet_field(np.float32, LANES)]


def sums_for(pixels: int) -> np.ndarray:
    return Sums.zeros(-(-pixels // LANES))


@inline
def clear(sums: Sums) -> None:
    sums.light, sums.coverage = Vec3(0, 0, 0), 0.0


@inline
def add_sample(sums: Sums, light: Vec3, coverage: Floats) -> None:
    """`light` is already times `coverage`. Cutting it off keeps edges of bright things smooth."""
    sums.light += lesser(light, 1.0)
    sums.coverage += coverage


@inline
def opaque_pixels(sums: Sums, count: int, encoding: int) -> Ints:
    """The mean of samples that all had full coverage."""
    return encoded(greater(sums.light, 0.0) * (1 / count), encoding)


@inline
def pixels_of(sums: Sums, count: int, encoding: int) -> Ints:
    """The mean of what was covered, so that an edge has no dark fringe, and its share as alpha."""
    light = lesser(greater(sums.light, 0.0) / greater(sums.coverage, 1e-9), 1.0)
    alpha = truncate(sums.coverage * (255 / count) + 0.5)
    return encoded(light, encoding) & ~OPAQUE | alpha << 24


@inline
def light_in(pixels: Ints, encoding: int) -> tuple[Vec3, Floats]:
    """Finished pixels as samples: their light times their coverage, and that coverage."""
    coverage = (pixels >> 24 & 255) * (1 / 255)
    return decoded(channels_of(pixels), encoding) * coverage, coverage


@routine
def add_picture(sums: Array, pixels: Array, earlier: int, encoding: int) -> None:
    """Take a whole picture as one more sample, after so many `earlier` ones."""
    for at in range(0, len(pixels), LANES):
        packet = sums[at // LANES]
        if not earlier:
            clear(packet)
        sample = load_some(pixels, at, len(pixels) - at, splat(0, LANES))
        add_sample(packet, *light_in(sample, encoding))


@routine
def develop(sums: Array, pixels: Array, count: int, encoding: int) -> None:
    for at in range(0, len(pixels), LANES):
        store_some(pixels, at, len(pixels) - at, pixels_of(sums[at // LANES], count, encoding))


@kernel
def expose(
    final: Canvas, sample: Canvas, sums: Array, number: int, count: int, encoding: int
) -> None:
    """Take one of `count` pictures, each drawn a little aside, toward the final one."""
    add_picture(sums, sample.pixels, number, encoding)
    if number == count - 1:
        develop(sums, final.pixels, count, encoding)
    total, one = final.linear.flat, sample.linear.flat
    for at in range(0, len(total), LANES):
        left, mean = len(total) - at, splat(0.0, LANES)
        mean = load_some(total, at, left, mean) if number else mean
        store_some(total, at, left, mean + load_some(one, at, left, mean) * (1 / count))


@kernel
def light_from_pixels(canvas: Canvas, encoding: int) -> None:
    """Fill in `linear`, for an engine that works in levels and so has no more to tell."""
    for at in range(0, len(canvas.pixels), LANES):
        left = len(canvas.pixels) - at
        pixels = load_some(canvas.pixels, at, left, splat(0, LANES))
        store_vectors(canvas.linear, at, left, light_in(pixels, encoding)[0])
