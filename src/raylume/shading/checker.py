"""A checker pattern, averaged over each pixel's footprint."""

from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    any_of,
    at_least,
    at_most,
    floor,
    fraction,
    from_bits,
    greater,
    inline,
    largest,
    select,
    to_bits,
)
from raylume.world.data import PERIOD

ANY_AXIS = -1
_ONE = 127 << 23
"""The bits of the float32 1."""
_ROUNDER = PERIOD * 1.5 * 2.0**23
"""Adding this to a float32 rounds it to a whole period, which is quicker than `floor`."""


@inline
def checker(
    rate: float,
    phase: Vec3,
    point: Vec3,
    direction: Vec3,
    normal: Vec3,
    flat_axis: int,
    facing: Floats,
    beam_width: Floats,
) -> Floats:
    """1 on even squares, -1 on odd ones, and 0 where a pixel covers many.

    It is the product of a square wave along each axis. An axis at right angles to the surface is
    left out, or a floor at height 0 would flicker. `flat_axis` names it, if the caller knows.
    `facing` is the direction's part along the normal, and `checker_phase` gives `phase`.
    """
    cosine = abs(facing)
    # A float's bits are nearly its logarithm, so subtracting them divides, to within an eighth.
    sharpness = to_bits(cosine) - to_bits(beam_width) + (3 * _ONE - to_bits(rate * 0.5))
    place = point * rate + phase
    x, y, z = place.x, place.y, place.z
    if flat_axis == 0:
        return _wave(y, direction.y, cosine, sharpness) * _wave(z, direction.z, cosine, sharpness)
    if flat_axis == 1:
        return _wave(x, direction.x, cosine, sharpness) * _wave(z, direction.z, cosine, sharpness)
    if flat_axis == 2:
        return _wave(x, direction.x, cosine, sharpness) * _wave(y, direction.y, cosine, sharpness)
    along_x = select(abs(normal.x) > 0.999999, 1.0, _wave(x, direction.x, cosine, sharpness))
    along_y = select(abs(normal.y) > 0.999999, 1.0, _wave(y, direction.y, cosine, sharpness))
    along_z = select(abs(normal.z) > 0.999999, 1.0, _wave(z, direction.z, cosine, sharpness))
    return along_x * along_y * along_z


@inline
def share_a_square(rate: float, eye: Vec3, points: Vec3) -> bool:
    squares = floor((points * rate + checker_phase(rate, eye) + 1) * 0.5)
    first = Vec3(squares.x[0], squares.y[0], squares.z[0])
    return not any_of(largest(abs(squares - first)) > 0)


@inline
def checker_phase(rate: float, eye: Vec3) -> Vec3:
    """Points are about the eye, and this fixes the pattern in the world."""
    return fraction(eye * (rate / PERIOD)) * PERIOD - 1


@inline
def _wave(place: Floats, along: Floats, cosine: Floats, sharpness: Ints) -> Floats:
    """A triangle wave, steepened and cut off. It is flat once a pixel is as wide as a square."""
    # At a slant, the footprint stretches along the ray.
    gain = from_bits(sharpness - to_bits(at_least(abs(along), cosine)))
    slope, peak = at_least(gain, 1.0) - 1, (place + _ROUNDER) - _ROUNDER
    return greater(at_most(slope - slope * abs(place - peak), 1.0), -1.0)
