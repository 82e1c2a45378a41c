"""What a pixel has gathered from random paths, and the picture that it makes so far."""

from raylume.film.sums import LANES, Sums, add_sample, clear, pixels_of
from raylume.film.tone import toned_over
from raylume.scenes.frame import Canvas, Tally
from raylume.simd import (
    Array,
    Floats,
    Vec3,
    greater,
    inline,
    lesser,
    local,
    minimum,
    ramp,
    routine,
    select,
    store_some,
    store_vectors,
)
from raylume.world.data import Atmosphere

LUMINANCE = 0.2126, 0.7152, 0.0722
_RED, _GREEN, _BLUE = LUMINANCE
_TOLERANCE = 0.02
"""The relative error at which adaptive sampling leaves a block alone."""


@inline
def luminance(light: Vec3) -> Floats:
    return light.x * _RED + light.y * _GREEN + light.z * _BLUE


@inline
def clear_tallies(tallies: Array) -> None:
    blank = local(Tally, 1)[0]
    blank.light = blank.glow = blank.albedo = blank.normal = blank.behind = Vec3(0, 0, 0)
    blank.count = blank.square = blank.uncovered = blank.guided = blank.depth = 0.0
    blank.caught = blank.shadowed = blank.unshadowed = 0.0
    for at in range(len(tallies)):
        tallies[at] = blank


@inline
def add_path(tally: Tally, light: Vec3) -> None:
    """One stray infinity would spoil a pixel, and the denoiser would spread it."""
    brightness = luminance(light)
    tally.count += 1
    if brightness < 1e18:
        tally.light += light
        tally.square += brightness * brightness


@inline
def variance_of(tally: Tally) -> Floats:
    """Of the mean luminance of the light that has bounced."""
    mean = luminance(tally.light) / tally.count
    return greater(tally.square / tally.count - mean * mean, 0.0) / greater(tally.count - 1, 1.0)


@inline
def is_settled(tallies: Array, pitch: int, columns: int, rows: int) -> bool:
    """Whether a block's noise is too faint to see, and no edge of a glow or a shadow crosses it."""
    error, first = 0.0, tallies[0]
    for row in range(rows):
        for tally in tallies[row * pitch :][:columns]:
            mean = luminance(tally.light + tally.glow) / tally.count
            edge = (
                luminance(tally.glow - first.glow) + tally.uncovered - first.uncovered
            ) / tally.count
            share = lit_share(tally)
            unsure = (edge * edge + share * (1 - share)) / tally.count
            error += (variance_of(tally) + unsure) / (mean * mean + 0.01)
    return error < _TOLERANCE * _TOLERANCE * rows * columns


@inline
def lit_share(tally: Tally) -> Floats:
    """Of the light on a shadow catcher."""
    return select(tally.unshadowed > 0, lesser(tally.shadowed / tally.unshadowed, 1.0), 1.0)


@routine
def develop_row(air: Atmosphere, tallies: Array, canvas: Canvas, at: int) -> None:
    """Write the pixels, and the linear light if that is wanted, from `at` on."""
    sums = local(Sums, 1)[0]
    for first in range(0, len(tallies), LANES):
        left = len(tallies) - first
        tally = tallies[minimum(ramp(LANES), left - 1) + first]
        scale, share = 1 / greater(tally.count, 1.0), lit_share(tally)
        light, coverage = (tally.light + tally.glow) * scale, 1 - tally.uncovered * scale
        if air.is_transparent:
            coverage -= tally.caught * share * scale
        else:
            light += tally.behind * (share * scale)
        clear(sums)
        add_sample(sums, toned_over(air, light, coverage), greater(coverage, 0.0))
        if len(canvas.pixels):
            store_some(canvas.pixels, at + first, left, pixels_of(sums, 1, air.film_encoding))
        if len(canvas.linear):
            store_vectors(canvas.linear, at + first, left, light)
