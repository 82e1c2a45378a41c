"""Smoothing a path-traced picture's noise, but not its textures or its edges.

The light is divided by the albedo, blurred by ever wider steps of a 5x5 filter, and multiplied
back. A neighbour counts as far as it agrees in normal, in depth, and in brightness to within the
noise that is left (after Dammertz and others, 2010, and Schied and others, 2017).
"""

import numpy as np

from raylume.film.tallies import lit_share, luminance, variance_of
from raylume.simd import (
    Array,
    Floats,
    Vec3,
    dot,
    exp2,
    greater,
    inline,
    kernel,
    lesser,
    load,
    minimum,
    packet_width,
    splat,
    sqrt,
    store,
)

STEPS = 1, 2, 4, 8, 16
_RIM = 2 * STEPS[-1]
_WIDTH = packet_width(2)
_TAPS = np.array([1, 4, 6, 4, 1], np.float32) / 6
_DARKEST_ALBEDO = 0.01
_RED, _GREEN, _BLUE, _VARIANCE = range(4)
_NORMAL, _DEPTH, _SLOPE, _KIND = 0, 3, 4, 5
_OUTSIDE, _SURFACE, _CATCHER = 0.0, 1.0, 2.0
_BRIGHTNESS_TOLERANCE, _NORMAL_SHARPNESS = 2.0, 48.0


class Denoiser:
    """Working memory for pictures of one size. `smooth` does a range of rows for one step."""

    def __init__(self, width: int, height: int) -> None:
        shape = height + 2 * _RIM, width + 2 * _RIM + 16
        self._width, self._height = width, height
        self._guides = np.zeros((6, *shape), np.float32)
        self._layers = np.zeros((2, 4, *shape), np.float32)

    def begin(self, tallies: np.ndarray) -> None:
        _take_apart(tallies.reshape(self._height, self._width), self._guides, self._layers[0])

    def smooth(self, number: int, top: int, bottom: int) -> None:
        source, target = self._layers[number % 2], self._layers[1 - number % 2]
        _smooth(self._guides, source, target, self._width, top, bottom, STEPS[number])

    def finish(self, tallies: np.ndarray) -> None:
        """Put the smoothed light in place of the tallies' own."""
        result = self._layers[len(STEPS) % 2]
        _put_together(tallies.reshape(self._height, self._width), self._guides, result)


@inline
def _albedo(tally: Array) -> Vec3:
    return greater(tally.albedo / tally.count, _DARKEST_ALBEDO)


@kernel
def _take_apart(tallies: Array, guides: Array, layer: Array) -> None:
    rows, columns = tallies.shape
    for row in range(rows):
        for column in range(columns):
            tally, y, x = tallies[row, column], row + _RIM, column + _RIM
            albedo, kind = _albedo(tally), _SURFACE
            light = tally.light / tally.count / albedo
            variance = variance_of(tally) / (luminance(albedo) * luminance(albedo))
            if tally.count < 2:  # One sample cannot tell its own error.
                variance = luminance(light) * luminance(light)
            if 2 * tally.caught > tally.count:
                share, kind = lit_share(tally), _CATCHER
                light, variance = Vec3(share, share, share), share * (1 - share) / tally.caught
            normal = tally.normal / tally.count
            layer[_RED, y, x], layer[_GREEN, y, x], layer[_BLUE, y, x] = light.x, light.y, light.z
            layer[_VARIANCE, y, x] = variance
            guides[0, y, x], guides[1, y, x], guides[2, y, x] = normal.x, normal.y, normal.z
            guides[_DEPTH, y, x], guides[_KIND, y, x] = tally.depth / tally.count, kind
    depth = guides[_DEPTH]
    for y in range(_RIM, _RIM + rows):
        for x in range(_RIM, _RIM + columns):
            here = depth[y, x]
            across = minimum(abs(depth[y, x - 1] - here), abs(depth[y, x + 1] - here))
            down = minimum(abs(depth[y - 1, x] - here), abs(depth[y + 1, x] - here))
            guides[_SLOPE, y, x] = across + down + 0.002 * abs(here) + 1e-30


@kernel
def _put_together(tallies: Array, guides: Array, layer: Array) -> None:
    for row in range(tallies.shape[0]):
        for column in range(tallies.shape[1]):
            tally, y, x = tallies[row, column], row + _RIM, column + _RIM
            light = Vec3(layer[_RED, y, x], layer[_GREEN, y, x], layer[_BLUE, y, x])
            if guides[_KIND, y, x] == _CATCHER:
                tally.shadowed, tally.unshadowed = light.x, 1.0
            else:
                tally.light = light * _albedo(tally) * tally.count


@inline
def _three(planes: Array, y: int, x: int) -> Vec3:
    first, second = load(planes[0, y], x, _WIDTH), load(planes[1, y], x, _WIDTH)
    return Vec3(first, second, load(planes[2, y], x, _WIDTH))


@inline
def _noise_near(variances: Array, y: int, x: int) -> Floats:
    total = splat(0.0, _WIDTH)
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            total += load(variances[y + dy], x + dx, _WIDTH) * (1 / (4 << abs(dx) + abs(dy)))
    return total


@kernel
def _smooth(
    guides: Array, source: Array, target: Array, width: int, top: int, bottom: int, step: int
) -> None:
    for y in range(top + _RIM, bottom + _RIM):
        for x in range(_RIM, width + _RIM, _WIDTH):
            light, variance = _blurred(guides, source, y, x, step)
            store(target[_RED, y], x, light.x)
            store(target[_GREEN, y], x, light.y)
            store(target[_BLUE, y], x, light.z)
            store(target[_VARIANCE, y], x, variance)


@inline
def _blurred(guides: Array, source: Array, y: int, x: int, step: int) -> tuple[Vec3, Floats]:
    brightness, normal = luminance(_three(source, y, x)), _three(guides, y, x)
    depth, kind = load(guides[_DEPTH, y], x, _WIDTH), load(guides[_KIND, y], x, _WIDTH)
    per_depth = 1 / (load(guides[_SLOPE, y], x, _WIDTH) * (2 * step) + 1e-30)
    noise = _noise_near(source[_VARIANCE], y, x)
    light, variance, weights = normal * 0.0, splat(0.0, _WIDTH), splat(0.0, _WIDTH)
    for row in range(5):
        for column in range(5):
            at_y, at_x = y + (row - 2) * step, x + (column - 2) * step
            other, turn = _three(source, at_y, at_x), _three(guides, at_y, at_x) - normal
            # With both pixels' noise, a stray bright one gives its neighbours what it loses.
            other_noise = load(source[_VARIANCE, at_y], at_x, _WIDTH)
            tolerance = sqrt(noise + 0.5 * other_noise) * _BRIGHTNESS_TOLERANCE + 1e-6
            apart = abs(luminance(other) - brightness) / tolerance
            apart += dot(turn, turn) * _NORMAL_SHARPNESS
            apart += abs(load(guides[_DEPTH, at_y], at_x, _WIDTH) - depth) * per_depth
            apart += abs(load(guides[_KIND, at_y], at_x, _WIDTH) - kind) * 100
            weight = exp2(-lesser(apart, 40.0)) * (_TAPS[row] * _TAPS[column])
            light += other * weight
            variance += other_noise * (weight * weight)
            weights += weight
    return light * (1 / weights), variance / (weights * weights)
