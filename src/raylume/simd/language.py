"""The words that kernels use besides Python's own. `backend` gives them their meaning.

A scalar is Python's: a 64-bit `int` or `float`. A packet holds one 32-bit value a lane: `Floats`,
`Ints`, or a `Mask` from a comparison. Operators work lane by lane and spread a scalar over
every lane, and `packet[lane]` reads one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

# Most helpers serve packets and scalars alike, which static types cannot say briefly.
Floats: TypeAlias = Any
Ints: TypeAlias = Any
Mask: TypeAlias = Any
Array: TypeAlias = Any
"""A C-contiguous NumPy array. `array[ints]` gathers; indices never count from the end."""

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Vec3:
    """Three scalars or three packets. Operators and `select` work on each component."""

    x: Floats
    y: Floats
    z: Floats

    if TYPE_CHECKING:

        def __add__(self, other: Any) -> "Vec3": ...
        def __sub__(self, other: Any) -> "Vec3": ...
        def __mul__(self, other: Any) -> "Vec3": ...
        def __truediv__(self, other: Any) -> "Vec3": ...
        def __rsub__(self, other: Any) -> "Vec3": ...
        def __rmul__(self, other: Any) -> "Vec3": ...
        def __rtruediv__(self, other: Any) -> "Vec3": ...
        def __neg__(self) -> "Vec3": ...
        def __abs__(self) -> "Vec3": ...


class Function:
    """A Python function that kernels call. It is compiled as a part of each of them."""

    def __init__(self, source: Callable[..., Any], inlined: bool) -> None:
        self.source, self.inlined = source, inlined

    def __repr__(self) -> str:
        return self.source.__qualname__

    def __call__(self, *args: Any) -> Any:
        """From Python, only a helper that uses none of the words below can run."""
        return self.source(*args)


@dataclass(frozen=True)
class Tunable:
    """Stands in a user's code for a number, which the code reads from a table as it runs."""

    slot: int
    form: Any  # "int", "float", "vec3", or a tuple of forms


def inline(source: F) -> F:
    """Mark a helper for kernels. Its code is copied into each caller."""
    return cast(F, Function(source, inlined=True))


def routine(source: F) -> F:
    """Mark a helper that is too large to copy: kernels call it."""
    return cast(F, Function(source, inlined=False))


def ramp(width: int) -> Ints:
    """0, 1, 2... one a lane. Here and below, `width` is a constant."""


def splat(value: Any, width: int) -> Any:
    """A scalar, or a Vec3 of scalars, in every lane."""


def load(array: Array, at: int, width: int) -> Any:
    """`array[at : at + width]` as a packet."""


def store_gathered(array: Array, at: int, table: Array, indices: Ints) -> None:
    """`store(array, at, table[indices])`, but quicker. An index out of range reads the last."""


def store(array: Array, at: int, packet: Any) -> None:
    """Write every lane, from `array[at]` on."""


def store_rgb(array: Array, at: int, pixels: Ints) -> None:
    """Write the three low bytes of every lane to an array of bytes."""


def local(dtype: Any, count: int) -> Array:
    """An uninitialised array on the stack, which lasts until the function returns."""


def take_next(counter: Array) -> Any:
    """Return `counter[0]` and add one to it, safely between threads."""


def address_of(array: Array, at: int) -> Any:
    """Where `array[at]` lies in memory, for `prefetch`. The index may be out of range."""


def prefetch(address: int) -> None:
    """Start to bring the 64 bytes round an address into the cache. Any address is harmless."""


def character_codes(text: str) -> Array:
    """The bytes of a constant string: `character_size` for each code point, the lowest first."""


def character_size(text: str) -> Any:
    """How many bytes each code point of a constant string takes: 1, 2 or 4."""


def fail(text: str, number: int = 0) -> None:
    """Stop with an error. In a user's game it names the line, and has the number for its #."""


def call_link(link: Any, *args: Any) -> None:
    """Call a `Link` with records, arrays, numbers and packed tuples."""


def record_in(row: Array, like: Any) -> Any:
    """The start of a row of bytes, as a record with the fields of another."""


def overwrite(record: Any, row: Array) -> None:
    """Copy all of a row of bytes over a record, which must be as long. That is not checked."""


def outlined(outline: Any, record: Any) -> Any:
    """The field of a record that an `Outline` describes."""


def select(where: Mask, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask is set, else `no`. Both may be tuples."""


def minimum(a: Any, b: Any) -> Any:
    """`a if a < b else b`, so a NaN on either side gives `b`, on every CPU."""


def maximum(a: Any, b: Any) -> Any:
    """`a if a > b else b`."""


def lesser(a: Any, b: Any) -> Any:
    """As `minimum`, in one instruction on every CPU. If `b` is NaN, it gives either."""


def greater(a: Any, b: Any) -> Any:
    """As `maximum`, likewise."""


def with_sign(size: Floats, sign: Floats) -> Floats:
    """The size of one and the sign of the other."""


def unfused(product: Floats) -> Floats:
    """The same packet, rounded now: it is never fused into an addition that follows."""


def sqrt(value: Any) -> Any:
    """Correctly rounded."""


def floor(value: Any) -> Any:
    """Round down, to a float."""


def truncate(value: Floats) -> Ints:
    """Round toward zero, to an integer. Past 32 bits a scalar saturates; a lane is arbitrary."""


def to_bits(value: Floats) -> Ints:
    """The bits of a float32."""


def from_bits(value: Ints) -> Floats:
    """The float32 with these bits."""


def mix_bytes(start: Ints, end: Ints, amount: Ints) -> Ints:
    """Blend the four bytes of two packed colours; `amount` runs from 0 to 256."""


def scale_bytes(color: Ints, light: Ints) -> Ints:
    """Multiply each of four bytes by another, in 128ths, up to 255."""


def add_bytes(a: Ints, b: Ints) -> Ints:
    """Add each of four bytes to another, up to 255."""


def average_bytes(a: Ints, b: Ints) -> Ints:
    """The mean of each pair of bytes, rounded up. It is much quicker than `mix_bytes`."""


def any_of(mask: Mask) -> Any:
    """Whether some lane is set."""


def lane_bits(mask: Mask) -> Any:
    """An integer with bit N set where lane N is."""


def lane_bytes(mask: Mask) -> Any:
    """An integer whose byte N has every bit set where lane N is, of eight."""


def lowest_bit(bits: int) -> Any:
    """The number of the lowest set bit. `bits` is not zero."""


def least(packet: Any) -> Any:
    """The smallest lane, if none is NaN."""


def greatest(packet: Any) -> Any:
    """The largest lane."""


def least_by_axis(vectors: Vec3) -> Floats:
    """The least x, y and z of all the lanes, as a packet of four whose last lane repeats z."""


def greatest_by_axis(vectors: Vec3) -> Floats:
    """The greatest, likewise."""


def total(packet: Any) -> Any:
    """The sum of the lanes."""


def quarter(packet: Any, number: int) -> Any:
    """One of the four quarters of a packet, as a narrower one."""


def doubled(packet: Any) -> Any:
    """A packet twice as wide, with these lanes in each half."""


def shuffled(packet: Any, order: Ints) -> Any:
    """Four lanes in another order. Byte N of `order` is the number of the byte to put at N."""


def interleaved(vectors: Vec3) -> Floats:
    """x, y and z of the first lane, then of the second...: a packet three times as wide."""


def deinterleaved(packet: Floats) -> Vec3:  # type: ignore[empty-body]
    """The reverse."""


def width_of(packet: Any) -> Any:
    """The number of lanes, as a constant."""
