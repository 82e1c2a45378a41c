"""Mathematics for scalars and packets alike.

Nothing here calls the C library, so a scalar result is the same on every host.
"""

import math
from typing import Any

from raylume.simd.language import (
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    floor,
    from_bits,
    greater,
    inline,
    interleaved,
    lesser,
    load,
    maximum,
    minimum,
    ramp,
    select,
    splat,
    sqrt,
    store,
    to_bits,
    truncate,
    width_of,
)

INF = math.inf
PI = math.pi
TAU = math.tau
WHOLE = 2.0**23
"""Adding this to a float32 leaves it rounded to a whole number, in its lowest bits."""
_ROOT_2 = math.sqrt(2)
_LN_2 = math.log(2)


@inline
def all_of(mask: Mask) -> bool:
    return not any_of(~mask)


@inline
def load_some(array: Array, at: int, count: int, fill: Any) -> Any:
    """As `load`, for a packet that may run past the end: lanes from `count` on keep `fill`'s."""
    if count >= width_of(fill):
        return load(array, at, width_of(fill))
    lane = ramp(width_of(fill))
    return select(lane < count, array[minimum(lane, count - 1) + at], fill)


@inline
def store_some(array: Array, at: int, count: int, packet: Any) -> None:
    """As `store`, but only the first `count` lanes."""
    if count >= width_of(packet):
        store(array, at, packet)
    else:
        for lane in range(count):
            array[at + lane] = packet[lane]


@inline
def store_where(array: Array, at: int, where: Mask, packet: Any) -> None:
    """As `store`, but the other lanes write back what was there."""
    store(array, at, select(where, packet, load(array, at, width_of(where))))


@inline
def store_some_where(array: Array, at: int, where: Mask, packet: Any) -> None:
    """As `store_where`, but stopping at the end of the array."""
    if at + width_of(where) <= len(array):
        store_where(array, at, where, packet)
    else:
        for lane in range(len(array) - at):
            array[at + lane] = packet[lane] if where[lane] else array[at + lane]


@inline
def store_vectors(array: Array, at: int, count: int, vectors: Vec3) -> None:
    """As `store_some`, into the rows of an (N, 3) array."""
    flat = array.flat
    if count >= width_of(vectors):
        store(flat, 3 * at, interleaved(vectors))
        return
    for lane in range(count):
        first = 3 * (at + lane)
        flat[first], flat[first + 1] = vectors.x[lane], vectors.y[lane]
        flat[first + 2] = vectors.z[lane]


@inline
def fill(array: Array, value: Any) -> None:
    value += 0  # True becomes 1.
    whole = len(array) & -8 if array.itemsize <= 4 else 0  # Lanes have only 32 bits.
    for at in range(0, whole, 8):
        store(array, at, splat(value, 8))
    for at in range(whole, len(array)):
        array[at] = value


@inline
def clamp(value: Any, low: Any, high: Any) -> Any:
    """NaN becomes `low`."""
    return minimum(maximum(value, low), high)


@inline
def at_least(value: Floats, low: Floats) -> Floats:
    """For a `low` that is not negative; NaN may pass. It is one instruction even in a browser."""
    return from_bits(maximum(to_bits(value), to_bits(low)))


@inline
def at_most(value: Floats, high: Floats) -> Floats:
    """Likewise."""
    return from_bits(minimum(to_bits(value), to_bits(high)))


@inline
def mix(start: Any, end: Any, amount: Any) -> Any:
    return start + (end - start) * amount


@inline
def fraction(value: Any) -> Any:
    return value - floor(value)


@inline
def floor_int(value: Floats) -> Ints:
    return truncate(floor(value))


@inline
def ceil_int(value: Floats) -> Ints:
    return truncate(-floor(-value))


@inline
def dot(a: Vec3, b: Vec3) -> Floats:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(vector: Vec3) -> Floats:
    return sqrt(dot(vector, vector))


@inline
def unit(vector: Vec3) -> Vec3:
    """The same direction at length 1. A zero vector stays zero."""
    return vector * (1.0 / sqrt(dot(vector, vector) + 1e-37))


@inline
def component(vector: Vec3, axis: int) -> Floats:
    return vector.x if axis == 0 else vector.y if axis == 1 else vector.z


@inline
def row_of(table: Array, index: Ints) -> Vec3:
    """A row of an (N, 3) array, or one for each lane."""
    return Vec3(table[index, 0], table[index, 1], table[index, 2])


@inline
def column_of(table: Array, index: Ints) -> Vec3:
    """A column of a (3, N) array, or one for each lane."""
    return Vec3(table[0][index], table[1][index], table[2][index])


@inline
def load_columns(table: Array, at: int, like: Any) -> Vec3:
    """From column `at` on, as many as `like` has lanes."""
    x, y = load(table[0], at, width_of(like)), load(table[1], at, width_of(like))
    return Vec3(x, y, load(table[2], at, width_of(like)))


@inline
def store_columns(table: Array, at: int, vectors: Vec3) -> None:
    store(table[0], at, vectors.x)
    store(table[1], at, vectors.y)
    store(table[2], at, vectors.z)


@inline
def smallest(vector: Vec3) -> Floats:
    return lesser(lesser(vector.x, vector.y), vector.z)


@inline
def largest(vector: Vec3) -> Floats:
    return greater(greater(vector.x, vector.y), vector.z)


@inline
def sin(angle: Floats) -> Floats:
    """Within 1e-9 for scalars: Taylor's series, on the quarter turn either side of zero."""
    turns = angle * (1 / TAU)
    turns -= floor(turns + 0.25)
    x = minimum(turns, 0.5 - turns) * TAU
    s = x * x
    tail = 1 / 362880 + s * (-1 / 39916800 + s * (1 / 6227020800))
    return x * (1 + s * (-1 / 6 + s * (1 / 120 + s * (-1 / 5040 + s * tail))))


@inline
def cos(angle: Floats) -> Floats:
    return sin(angle + PI / 2)


@inline
def atan2(y: Floats, x: Floats) -> Floats:
    """Within 1e-6."""
    slope = minimum(abs(x), abs(y)) / maximum(maximum(abs(x), abs(y)), 1e-37)
    # Halving the angle brings it to where the series converges quickly.
    t = slope / (1 + sqrt(1 + slope * slope))
    s = t * t
    tail = 1 / 9 + s * (-1 / 11 + s * (1 / 13))
    angle = 2 * t * (1 + s * (-1 / 3 + s * (1 / 5 + s * (-1 / 7 + s * tail))))
    angle = select(abs(y) > abs(x), PI / 2 - angle, angle)
    angle = select(x < 0, PI - angle, angle)
    return select(y < 0, -angle, angle)


@inline
def exponent(value: Floats) -> Ints:
    """floor(log2(value)) of a positive float32."""
    return (to_bits(value) >> 23) - 127


@inline
def log2(value: Floats) -> Floats:
    """Within 1e-6, for positive values."""
    power = exponent(value * _ROOT_2)
    mantissa = from_bits(to_bits(value) - (power << 23))
    t = (mantissa - 1) / (mantissa + 1)
    s = t * t
    return power + t * (2 / _LN_2) * (1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7))))


@inline
def exp2(power: Floats) -> Floats:
    """Within 4 parts in a million, held to the range of float32."""
    power = clamp(power, -126.0, 127.0)
    whole = floor(power + 0.5)
    x = (power - whole) * _LN_2
    series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    return series * from_bits((truncate(whole) + 127) << 23)
