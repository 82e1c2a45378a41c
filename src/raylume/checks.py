"""Turn what a caller passed into what we need, or say what is wrong with it."""

import math
import reprlib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np

from raylume import limits
from raylume.errors import OutOfRange, RaylumeError

T = TypeVar("T")
Word = TypeVar("Word", bound=str)
Point = tuple[float, float, float]
_FAR = limits.COORDINATE


def refusal(name: str, wanted: str, value: Any) -> RaylumeError:
    return RaylumeError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def number(value: Any, name: str, low: float = -_FAR, high: float = _FAR) -> float:
    if (type(value) is float or isinstance(value, Real)) and low <= value <= high:  # type: ignore[operator]
        return float(value)
    raise refusal(name, f"a number from {low:g} to {high:g}", value)


def positive(value: Any, name: str) -> float:
    return number(value, name, 1 / _FAR)


def whole(value: Any, name: str, low: int, high: int) -> int:
    if (type(value) is int or isinstance(value, Integral)) and low <= int(value) <= high:
        return int(value)
    raise refusal(name, f"a whole number from {low:,} to {high:,}", value)


def index(value: Any, count: int, what: str) -> int:
    """A place among `count` things. A negative one counts from the end."""
    if not isinstance(value, Integral):
        raise refusal(f"the index of a {what}", "a whole number", value)
    if not -count <= int(value) < count:
        raise OutOfRange(f"there is no {what} {value} among {count:,}")
    return int(value) % count


def numbers(value: Any, name: str, count: int = 3) -> Any:
    """A tuple of `count` floats."""
    try:
        if len(value) == count and not isinstance(value, str | bytes):
            result = tuple([float(item) for item in value])
            if math.hypot(*result) <= _FAR:
                return result
    except (TypeError, ValueError, OverflowError):
        pass
    raise refusal(name, f"{count} finite numbers, within {_FAR:g} of zero", value)


def direction(value: Any, name: str) -> Point:
    """A vector of length 1."""
    x, y, z = numbers(value, name)
    size = (x * x + y * y + z * z) ** 0.5
    if size == 0:
        raise refusal(name, "a direction", value)
    return x / size, y / size, z / size


def picture_size(value: Any) -> tuple[int, int]:
    try:
        width, height = value
    except (TypeError, ValueError):
        raise refusal("size", "(width, height)", value) from None
    width = whole(width, "the picture's width", 1, limits.PICTURE_SIDE)
    height = whole(height, "the picture's height", 1, limits.PICTURE_SIDE)
    limits.enforce(width * height, limits.PIXELS, "pixels")
    return width, height


def one_of(value: Any, name: str, choices: Collection[Word]) -> Word:
    if isinstance(value, str) and value in choices:
        return cast(Word, value)
    raise refusal(name, "one of " + ", ".join(map(repr, choices)), value)


def instance(value: Any, name: str, kind: type[T]) -> T:
    if isinstance(value, kind):
        return value
    raise refusal(name, f"a {kind.__name__}", value)


def instances(values: Any, name: str, kind: type[T]) -> tuple[T, ...]:
    """One `kind`, or any number of them, as a tuple."""
    values = values if isinstance(values, Iterable) else [values]
    return tuple([instance(value, f"each of {name}", kind) for value in values])


def numeric_array(value: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:
        raise RaylumeError(f"{name}: the rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise refusal(name, "an array of numbers", value)
    return array


def index_array(value: Any, name: str, largest: int, dtype: Any = np.int32) -> np.ndarray:
    """A read-only copy of an array of whole numbers from 0 to `largest`."""
    array = numeric_array(value, name)
    if array.dtype.kind == "f" or (
        array.size and not 0 <= array.min() <= int(array.max()) <= largest
    ):
        wrong = ~((array >= 0) & (array <= largest) & (array == np.floor(array)))
        if not wrong.any():
            return frozen(array, dtype)
        place = [int(i) for i in np.argwhere(wrong)[0]]
        raise refusal(
            f"{name}{place}", f"a whole number from 0 to {largest:,}", array[*place].item()
        )
    return frozen(array, dtype)


def frozen(array: Any, dtype: Any) -> np.ndarray:
    """A contiguous copy that nobody can change after it was checked."""
    copy = np.array(array, dtype, order="C")
    copy.flags.writeable = False
    return copy
