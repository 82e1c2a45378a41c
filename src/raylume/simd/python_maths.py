"""Python's `math` for kernels, good to about 15 digits and the same on every host.

An argument outside a function's domain gives NaN, where Python would raise.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from raylume.simd import language
from raylume.simd.language import floor, inline, routine, sqrt, with_sign

# Each of these pairs sums to its constant. The first is short, so that its multiples are exact.
_QUARTER_TURN_HEAD, _QUARTER_TURN_TAIL = 1.5707963267341256, 6.077100506506192e-11
_LN_2_HEAD, _LN_2_TAIL = 0.6931471803691238, 1.9082149292705877e-10
_ROOT_HALF = math.sqrt(0.5)


@routine
def _sine(angle: float, quarters: int) -> float:
    """The sine of an angle and so many quarter turns more, by Taylor's series."""
    nearest = floor(angle * (2 / math.pi) + 0.5)
    x = angle - nearest * _QUARTER_TURN_HEAD - nearest * _QUARTER_TURN_TAIL
    quadrant = int(nearest - 4 * floor(nearest / 4)) + quarters if x == x else 0
    series = 1.0
    if quadrant & 1:
        for n in range(16, 0, -2):
            series = 1 - series * (x * x * (1 / (n * (n - 1))))
    else:
        for n in range(16, 0, -2):
            series = 1 - series * (x * x * (1 / (n * (n + 1))))
        series *= x
    return -series if quadrant & 2 else series


@inline
def _sin(angle: float) -> float:
    return _sine(angle, 0)


@inline
def _cos(angle: float) -> float:
    return _sine(angle, 1)


@inline
def _tan(angle: float) -> float:
    return _sine(angle, 0) / _sine(angle, 1)


@routine
def _atan2(y: float, x: float) -> float:
    is_steep = abs(y) > abs(x)
    slope = abs(x / y) if is_steep else abs(y / x) if y else abs(y)
    angle = math.pi / 4
    if abs(x) != abs(y) or y == 0:
        for _ in range(2):  # Halving the angle brings it to where the series converges quickly.
            slope /= 1 + sqrt(1 + slope * slope)
        series = 0.0
        for n in range(23, 0, -2):
            series = 1 / n - slope * slope * series
        angle = 4 * slope * series
    angle = math.pi / 2 - angle if is_steep else angle
    return with_sign(math.pi - angle if with_sign(1.0, x) < 0 else angle, y)


@inline
def _atan(slope: float) -> float:
    return _atan2(slope, 1.0)


@inline
def _asin(sine: float) -> float:
    return _atan2(sine, sqrt((1 - sine) * (1 + sine)))


@inline
def _acos(cosine: float) -> float:
    return _atan2(sqrt((1 - cosine) * (1 + cosine)), cosine)


@inline
def _whole_power(base: float, count: int) -> float:
    result, factor, left = 1.0, base, abs(count)
    while left:
        result *= factor if left & 1 else 1.0
        factor, left = factor * factor, left >> 1
    return 1 / result if count < 0 else result


@routine
def _exp(power: float) -> float:
    if not abs(power) < 746:
        return 0.0 if power < 0 else power * math.inf
    doublings = floor(power * (1 / _LN_2_HEAD) + 0.5)
    x = power - doublings * _LN_2_HEAD - doublings * _LN_2_TAIL
    series = 1.0
    for n in range(13, 0, -1):
        series = 1 + series * (x * (1 / n))
    half = int(doublings) >> 1  # All of them at once could overflow.
    return series * _whole_power(2.0, half) * _whole_power(2.0, int(doublings) - half)


@routine
def _ln(value: float) -> float:
    if not 0 < value < math.inf:
        return -math.inf if value == 0 else value if value > 0 else math.nan
    doublings = 0
    while not 2.0**-64 < value < 2.0**64:
        step = 64 if value > 1 else -64
        value, doublings = value * _whole_power(2.0, -step), doublings + step
    step = (language.to_bits(value / _ROOT_HALF) >> 23) - 127
    mantissa, doublings = value * _whole_power(2.0, -step), doublings + step
    t = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for n in range(21, 0, -2):
        series = 1 / n + t * t * series
    return doublings * _LN_2_HEAD + (2 * t * series + doublings * _LN_2_TAIL)


@routine
def _log_to_base(value: float, base: float) -> float:
    """A whole power of the base gives a whole number, so that `int` of it counts digits."""
    found = _ln(value) / _ln(base)
    nearest = floor(found + 0.5)
    return nearest if abs(found) < 1100 and _whole_power(base, int(nearest)) == value else found


@inline
def _log(value: float, base: float = math.e) -> float:
    return _ln(value) if base == math.e else _log_to_base(value, base)


@inline
def _log2(value: float) -> float:
    return _log_to_base(value, 2.0)


@inline
def _log10(value: float) -> float:
    return _log_to_base(value, 10.0)


@routine
def power(base: float, exponent: float) -> float:
    """`base ** exponent` for floats."""
    if exponent == floor(exponent) and abs(exponent) < 2.0**53:
        return _whole_power(base, int(exponent))
    return sqrt(base) if exponent == 0.5 else _exp(exponent * _ln(base))


@inline
def _tanh(value: float) -> float:
    return with_sign(1 - 2 / (_exp(2 * abs(value)) + 1), value)


@inline
def floor_divide(a: float, b: float) -> float:
    """`a // b` for floats."""
    return floor(a / b)


@inline
def modulo(a: float, b: float) -> float:
    """`a % b` for floats. It has the sign of `b`, and is never as large."""
    rest = a - floor(a / b) * b
    rest = rest + b if rest * b < 0 else rest
    return 0.0 if abs(rest) >= abs(b) else rest


@inline
def _fmod(a: float, b: float) -> float:
    return with_sign(modulo(abs(a), abs(b)), a)


@inline
def _remainder(a: float, b: float) -> float:
    return a - round(a / b) * b


@inline
def rounded(value: float, digits: int) -> float:
    """`round(value, digits)`."""
    scale = _whole_power(10.0, digits)
    return round(value * scale) / scale


@inline
def _hypot(x: float, y: float, z: float = 0.0) -> float:
    return sqrt(x * x + y * y + z * z)


@inline
def _floor(value: float) -> int:
    return int(floor(value))


@inline
def _ceil(value: float) -> int:
    return -int(floor(-value))


@inline
def _radians(degrees: float) -> float:
    return degrees * (math.pi / 180)


@inline
def _degrees(radians: float) -> float:
    return radians * (180 / math.pi)


@inline
def _isnan(value: float) -> bool:
    return value != value


@inline
def _isinf(value: float) -> bool:
    return abs(value) == math.inf


@inline
def _isfinite(value: float) -> bool:
    return abs(value) < math.inf


REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    **{math.sin: _sin, math.cos: _cos, math.tan: _tan, math.tanh: _tanh},
    **{math.asin: _asin, math.acos: _acos, math.atan: _atan, math.atan2: _atan2},
    **{math.exp: _exp, math.log: _log, math.log2: _log2, math.log10: _log10, math.pow: power},
    **{math.sqrt: sqrt, math.hypot: _hypot, math.fabs: abs, math.copysign: with_sign},
    **{math.floor: _floor, math.ceil: _ceil, math.trunc: int},
    **{math.fmod: _fmod, math.remainder: _remainder},
    **{math.radians: _radians, math.degrees: _degrees},
    **{math.isnan: _isnan, math.isinf: _isinf, math.isfinite: _isfinite},
    **{np.sin: _sin, np.cos: _cos, np.tan: _tan, np.arctan2: _atan2, np.exp: _exp, np.log: _log},
    **{np.sqrt: sqrt, np.floor: floor, np.hypot: _hypot},
}
"""What kernels call in place of each function. Its arguments are first made floats."""
