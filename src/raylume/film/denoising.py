"""Smoothing a path-traced picture's noise, but not its textures or its edges.

The light is divided by the albedo. Round each pixel it is then fitted, by least squares, as a
linear function of the guides: normal, depth, albedo and place. A neighbour counts as far as the
patch round it agrees with the pixel's own, to within their noise (after Bitterli and others, 2016).
A second, wider fit takes out the blotches that the first leaves.
"""

from typing import Annotated

import numpy as np

from raylume.film.tallies import lit_share, luminance, variance_of
from raylume.simd import (
    Array,
    Floats,
    Record,
    Vec3,
    any_of,
    dot,
    exp2,
    fill,
    greater,
    inline,
    kernel,
    lesser,
    load,
    load_columns,
    local,
    log2,
    maximum,
    minimum,
    packet_width,
    select,
    splat,
    store,
)

PASSES = (1, 6), (4, 3)
"""How far apart the neighbours are, and how many are taken each way."""
_RIM = max(step * reach for step, reach in PASSES) + 1
_WIDTH = packet_width(1)
_DARKEST_ALBEDO = 0.01
_BRIGHTNESS, _VARIANCE = 3, 4
"""A layer's planes, after its colours."""
_DEPTH, _ALBEDO, _COLUMN, _ROW, _KIND = range(3, 8)
"""The guides' planes, after the normal."""
_OUTSIDE, _SURFACE, _CATCHER = 0.0, 1.0, 2.0
_CONSTANT = _KIND
"""The fit's terms are the guides before `_KIND`, a constant, and the colours to be matched."""
_TERMS = _CONSTANT + 4
_RIDGE = 0.01
"""Keeps the fit from trusting a guide that hardly varies."""
_FIREFLY = 4.0
_TOLERANCE, _NORMAL_SHARPNESS, _FADING = 0.45, 2.0, 1.5


class _Fit(Record):
    terms: Annotated[Array, np.float32, _TERMS, _WIDTH]  # of one neighbour
    sums: Annotated[Array, np.float32, _CONSTANT + 1, _TERMS, _WIDTH]  # the normal equations


class Denoiser:
    """Working memory for pictures of one size. `smooth` does a range of rows for one pass."""

    def __init__(self, width: int, height: int) -> None:
        shape = height + 2 * _RIM, width + 2 * _RIM + 16
        self._width, self._height = width, height
        self._guides = np.zeros((_KIND + 1, *shape), np.float32)
        self._layers = np.zeros((2, _VARIANCE + 1, *shape), np.float32)

    def begin(self, tallies: np.ndarray) -> None:
        _take_apart(tallies.reshape(self._height, self._width), self._guides, self._layers)

    def smooth(self, number: int, top: int, bottom: int) -> None:
        source, target = self._layers[number % 2], self._layers[1 - number % 2]
        _smooth(self._guides, source, target, self._width, top, bottom, *PASSES[number])

    def finish(self, tallies: np.ndarray) -> None:
        """Put the smoothed light in place of the tallies' own."""
        result = self._layers[len(PASSES) % 2]
        _put_together(tallies.reshape(self._height, self._width), self._guides, result)


@inline
def _albedo(tally: Array) -> Vec3:
    return greater(tally.albedo / tally.count, _DARKEST_ALBEDO)


@kernel
def _take_apart(tallies: Array, guides: Array, layers: Array) -> None:
    layer = layers[1]
    for row in range(tallies.shape[0]):
        for column in range(tallies.shape[1]):
            tally, y, x = tallies[row, column], row + _RIM, column + _RIM
            albedo, kind = _albedo(tally), _SURFACE if tally.guided else _OUTSIDE
            light = tally.light / tally.count / albedo
            variance = variance_of(tally) / (luminance(albedo) * luminance(albedo))
            if tally.count < 2:  # One sample cannot tell its own error.
                variance = luminance(light) * luminance(light)
            if 2 * tally.caught > tally.count:
                share, kind = lit_share(tally), _CATCHER
                light, variance = Vec3(share, share, share), share * (1 - share) / tally.caught
            layer[0, y, x], layer[1, y, x], layer[2, y, x] = light.x, light.y, light.z
            layer[_BRIGHTNESS, y, x], layer[_VARIANCE, y, x] = luminance(light), variance
            scale = 1 / greater(tally.guided, 1.0)
            normal = tally.normal * scale
            guides[0, y, x], guides[1, y, x], guides[2, y, x] = normal.x, normal.y, normal.z
            guides[_DEPTH, y, x] = 3 * log2(splat(abs(tally.depth) * scale + 1e-30, 4))[0]
            guides[_ALBEDO, y, x], guides[_KIND, y, x] = luminance(tally.albedo) * scale, kind
            guides[_COLUMN, y, x], guides[_ROW, y, x] = x / 8, y / 8
    _dim_fireflies(tallies, layer)
    _spread_noise(tallies, layer, layers[0])


@inline
def _dim_fireflies(tallies: Array, layer: Array) -> None:
    """A pixel that one rare path has made far brighter than its neighbours would become a blot."""
    for y in range(_RIM, _RIM + tallies.shape[0]):
        for x in range(_RIM, _RIM + tallies.shape[1]):
            brightest, second, own = 0.0, 0.0, layer[_BRIGHTNESS, y, x]
            tally = tallies[y - _RIM, x - _RIM]
            if layer[_VARIANCE, y, x] < own * own / 4 or tally.guided < tally.count:
                continue
            for beside in range(25):
                other = layer[_BRIGHTNESS, y + beside // 5 - 2, x + beside % 5 - 2] * (beside != 12)
                second = maximum(second, minimum(brightest, other))
                brightest = maximum(brightest, other)
            if own > _FIREFLY * second:
                share = _FIREFLY * second / own
                for plane in range(_VARIANCE + 1):
                    layer[plane, y, x] *= share * share if plane == _VARIANCE else share


@inline
def _spread_noise(tallies: Array, source: Array, layer: Array) -> None:
    """A few samples can agree by chance, so a pixel is taken to be as noisy as those beside it."""
    for y in range(_RIM, _RIM + tallies.shape[0]):
        for x in range(_RIM, _RIM + tallies.shape[1]):
            noise, near = source[_VARIANCE], 0.0
            for plane in range(_VARIANCE):
                layer[plane, y, x] = source[plane, y, x]
            for beside in range(9):
                near += noise[y + beside // 3 - 1, x + beside % 3 - 1]
            doubt = 0.2 + 4 / tallies[y - _RIM, x - _RIM].count
            layer[_VARIANCE, y, x] = maximum(noise[y, x], near * (doubt / 9))


@kernel
def _put_together(tallies: Array, guides: Array, layer: Array) -> None:
    for row in range(tallies.shape[0]):
        for column in range(tallies.shape[1]):
            tally, y, x = tallies[row, column], row + _RIM, column + _RIM
            light = Vec3(layer[0, y, x], layer[1, y, x], layer[2, y, x])
            if guides[_KIND, y, x] == _CATCHER:
                tally.shadowed, tally.unshadowed = light.x, 1.0
            else:
                tally.light = light * _albedo(tally) * tally.count


@inline
def _at(planes: Array, plane: int, place: int) -> Floats:
    """A packet of one plane, at a row times the planes' pitch plus a column."""
    return load(planes[plane].flat, place, _WIDTH)


@inline
def _three(planes: Array, place: int) -> Vec3:
    return Vec3(_at(planes, 0, place), _at(planes, 1, place), _at(planes, 2, place))


@kernel
def _smooth(
    guides: Array,
    source: Array,
    target: Array,
    width: int,
    top: int,
    bottom: int,
    step: int,
    reach: int,
) -> None:
    for y in range(top + _RIM, bottom + _RIM):
        for x in range(_RIM, width + _RIM, _WIDTH):
            here = y * guides.shape[2] + x
            light, variance = _three(source, here), _at(source, _VARIANCE, here)
            is_drawn = _at(guides, _KIND, here) != _OUTSIDE
            if any_of(is_drawn):
                fitted = _fitted(guides, source, here, step, reach)
                light, variance = select(is_drawn, fitted, (light, variance))
            store(target[0, y], x, light.x)
            store(target[1, y], x, light.y)
            store(target[2, y], x, light.z)
            store(target[_BRIGHTNESS, y], x, luminance(light))
            store(target[_VARIANCE, y], x, variance)


@inline
def _fitted(guides: Array, source: Array, here: int, step: int, reach: int) -> tuple[Vec3, Floats]:
    """The light by the fit, and about how much noise is left in it."""
    fit = local(_Fit, 1)[0]
    sums, variance = fit.sums, splat(0.0, _WIDTH)
    fill(sums.flat, 0.0)
    for down in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            there = here + (down * guides.shape[2] + across) * step
            apart = _unlikeness(guides, source, here, there)
            apart += (down * down + across * across) * (_FADING / (reach * reach))
            if any_of(apart < 10):
                weight = select(apart < 10, exp2(-lesser(apart, 10.0)), 0.0)
                _add_neighbour(fit, guides, source, here, there, weight)
                variance += _at(source, _VARIANCE, there) * (weight * weight)
    weights = _sum(sums, _CONSTANT, _CONSTANT)
    light = greater(_three(source, here) + _constant_of(sums), 0.0)
    return light, variance / (weights * weights)


@inline
def _unlikeness(guides: Array, source: Array, here: int, there: int) -> Floats:
    """Of two pixels: how many times the second's weight is to be halved."""
    apart, pitch = splat(0.0, _WIDTH), guides.shape[2]
    for beside in (0, -1, 1, -pitch, pitch):
        mine, theirs = here + beside, there + beside
        noise, other_noise = _at(source, _VARIANCE, mine), _at(source, _VARIANCE, theirs)
        gap = _at(source, _BRIGHTNESS, mine) - _at(source, _BRIGHTNESS, theirs)
        # With both pixels' noise, a stray bright one gives its neighbours what it loses.
        both = noise + other_noise
        excess = lesser((gap * gap - both) / (both * _TOLERANCE + 1e-12), 100.0)
        apart += select(_at(guides, _KIND, mine) == _at(guides, _KIND, theirs), excess, 0.0)
    turn = _three(guides, here) - _three(guides, there)
    apart = greater(apart * (1 / 5), 0.0) + dot(turn, turn) * _NORMAL_SHARPNESS
    return select(_at(guides, _KIND, here) == _at(guides, _KIND, there), apart, 100.0)


@inline
def _sum(sums: Array, first: int, second: int) -> Floats:
    return load(sums[first, second], 0, _WIDTH)


@inline
def _add(sums: Array, first: int, second: int, amount: Floats) -> None:
    store(sums[first, second], 0, _sum(sums, first, second) + amount)


@inline
def _add_neighbour(
    fit: _Fit, guides: Array, source: Array, here: int, there: int, weight: Floats
) -> None:
    """Add the products of its terms to the upper half of the normal equations."""
    terms = fit.terms
    for term in range(_CONSTANT):
        store(terms[term], 0, _at(guides, term, there) - _at(guides, term, here))
    store(terms[_CONSTANT], 0, splat(1.0, _WIDTH))
    for color in range(3):
        gap = _at(source, color, there) - _at(source, color, here)
        store(terms[_CONSTANT + 1 + color], 0, gap)
    for first in range(_CONSTANT + 1):
        weighted = load(terms[first], 0, _WIDTH) * weight
        for second in range(first, _TERMS):
            _add(fit.sums, first, second, weighted * load(terms[second], 0, _WIDTH))


@inline
def _constant_of(sums: Array) -> Vec3:
    """By Gauss's elimination. The constant is the last unknown, so no other need be solved for."""
    for pivot in range(_CONSTANT):
        scale = -1 / (greater(_sum(sums, pivot, pivot), 0.0) + _RIDGE)
        for first in range(pivot + 1, _CONSTANT + 1):
            factor = _sum(sums, pivot, first) * scale
            for second in range(first, _TERMS):
                _add(sums, first, second, factor * _sum(sums, pivot, second))
    weights = _sum(sums, _CONSTANT, _CONSTANT)
    return load_columns(sums[_CONSTANT][_CONSTANT + 1 :], 0, weights) * (1 / weights)
