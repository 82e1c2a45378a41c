"""Packet widths that follow the target, while memory is laid out alike for all targets."""

import operator
from collections.abc import Callable
from typing import Any

from raylume.simd.machine import Target

_REGISTER_LANES = 4, 8, 16
_WIDEST_PACKET = 16


class Width(int):
    """A constant that has a value for each size of register.

    A kernel that names one sees its own target's value. Python sees the widest target's, so an
    array that is padded with it suits them all. Integer arithmetic gives another `Width`.
    """

    values: tuple[int, ...]

    def __new__(cls, *values: int) -> "Width":
        width = super().__new__(cls, values[-1])
        width.values = values
        return width

    def __getnewargs__(self) -> Any:
        return self.values

    def __neg__(self) -> int:
        return 0 - self

    def __invert__(self) -> int:
        return -1 - self

    def on(self, target: Target) -> int:
        return self.values[_REGISTER_LANES.index(target.register_lanes)]


def packet_width(registers: int) -> int:
    """The lanes in a packet that fills this many of the target's registers, up to 16.

    Two to four registers a value keep the CPU's vector units busy. Name the result in kernels as a
    global. Outside them it is the widest target's, so use it there only to size memory.
    """
    return Width(*[min(_WIDEST_PACKET, registers * lanes) for lanes in _REGISTER_LANES])


def _for_each_target(combine: Callable[[int, int], int], is_reflected: bool) -> Any:
    def method(width: Width, other: object) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        others = other.values if isinstance(other, Width) else [other] * len(width.values)
        operands = (others, width.values) if is_reflected else (width.values, others)
        return Width(*map(combine, *operands))

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
    _combine = getattr(operator, f"__{_name}__")
    setattr(Width, f"__{_name}__", _for_each_target(_combine, is_reflected=False))
    setattr(Width, f"__r{_name}__", _for_each_target(_combine, is_reflected=True))
