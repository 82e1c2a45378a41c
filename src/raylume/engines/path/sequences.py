"""Numbers that fill the unit square evenly, however many are taken, and directions made of them.

Each pair of dimensions is a lattice, visited in an order that is shuffled for each seed and pair.
"""

from raylume.simd import (
    TAU,
    Floats,
    Ints,
    Vec3,
    cos,
    greater,
    inline,
    maximum,
    sin,
    sqrt,
    unit,
    with_sign,
)

_GENERATOR = 1555
"""Of all odd numbers below 4,096, its lattices of 8 to 4,096 points are the most evenly spread."""
_LONGEST_RUN = 12
"""In bits."""


@inline
def start_of(seed: int, column: Ints, row: Ints, sample: int, samples: int) -> tuple[Ints, Ints]:
    """Some pixels' seeds, and their samples' places in the sequence with the 32 bits reversed.

    If the number of samples is known, neighbours take runs of one sequence in turn. Their errors
    then cancel when the eye or the denoiser blurs them (Ahmed and Wonka, 2020).
    """
    phase, bit = column * 0, 0
    while 1 << bit < maximum(samples, sample + 1):
        phase, bit = phase | (sample >> bit & 1) << 31 - bit, bit + 1
    while samples and bit + 2 <= _LONGEST_RUN:
        phase |= ((column ^ row) & 1) << 31 - bit | (row & 1) << 30 - bit
        column, row, bit = column >> 1, row >> 1, bit + 2
    return hashed(hashed(row * 65536 + column) + hashed(column * 0 + seed)), phase


@inline
def hashed(value: Ints) -> Ints:
    value = (value ^ value >> 16 & 0xFFFF) * 0x21F0AAAD
    value = (value ^ value >> 15 & 0x1FFFF) * 0x735A2D97
    return value ^ value >> 15 & 0x1FFFF


@inline
def pair(seed: Ints, phase: Ints, dimension: int) -> tuple[Floats, Floats]:
    """Two numbers from 0 up to 1. No bit is changed by a higher one, so lattices stay whole."""
    key = hashed(seed + dimension * 0x3C6EF372)
    bits = (phase ^ phase * 0x3D20ADEA) + key
    bits *= key >> 16 | 1
    bits ^= bits * 0x05526C56
    bits ^= bits * 0x53A22864
    return _fraction(bits), _fraction(bits * _GENERATOR + key * 0x2C1B3C6D)


@inline
def _fraction(bits: Ints) -> Floats:
    return (bits >> 8 & 0xFFFFFF) * 2.0**-24


@inline
def on_circle(radius: Floats, turn: Floats) -> tuple[Floats, Floats]:
    return radius * cos(turn * TAU), radius * sin(turn * TAU)


@inline
def axes_about(z: Vec3) -> tuple[Vec3, Vec3]:
    """x and y at right angles to a z of length 1, with no branch (Duff and others, 2017)."""
    sign = with_sign(1.0, z.z)
    scale = -1 / (sign + z.z)
    skew = z.x * z.y * scale
    x = Vec3(1 + sign * z.x * z.x * scale, sign * skew, -sign * z.x)
    return x, Vec3(skew, sign + z.y * z.y * scale, -z.y)


@inline
def within_cone(axis: Vec3, cap_height: Floats, u: Floats, v: Floats) -> Vec3:
    """Evenly over the directions whose cosine with an axis is over 1 - `cap_height`."""
    drop = cap_height * u
    (x, y), (across, along) = axes_about(axis), on_circle(sqrt(greater(drop * (2 - drop), 0.0)), v)
    return x * across + y * along + axis * (1 - drop)


@inline
def by_cosine(normal: Vec3, u: Floats, v: Floats) -> Vec3:
    """Toward a point of a ball that rests on the surface.

    The same numbers then lean the same way on every surface, so later bounces spread evenly too.
    """
    across, along = on_circle(2 * sqrt(u - u * u), v)
    return unit(normal * 1.0001 + Vec3(across, 1 - 2 * u, along))
