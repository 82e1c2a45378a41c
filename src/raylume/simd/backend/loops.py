"""The steps of a `for` loop. Numba's own go through memory, and were a fifth of all the IR."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from raylume.simd.backend.rules import I64
from raylume.simd.backend.values import join

STEPS = "getiter", "iternext", "pair_first", "pair_second"
"""As Numba's IR names them."""


def make_range(builder: Any, bounds: list[Any]) -> Any:
    """From the arguments of `range`."""
    bounds = bounds if len(bounds) > 1 else [I64(0), *bounds]
    return join(builder, [*bounds, I64(1)][:3])


def _start(context: Any, builder: Any, bounds: Any) -> Any:
    start, stop, step = cgutils.unpack_tuple(builder, bounds, 3)
    if not (isinstance(step, ir.Constant) and step.constant):
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, step)):
            context.call_conv.return_user_exc(builder, ValueError, ("a range's step is 0",))
    counter = builder.slot(I64)
    builder.store(start, counter)
    return join(builder, [counter, stop, step, counter])  # Numba's model has a fourth member.


def _advance(context: Any, builder: Any, iterator: Any) -> Any:
    counter, stop, step = cgutils.unpack_tuple(builder, iterator, 3)
    index, is_rising = builder.load(counter), builder.icmp_signed(">", step, I64(0))
    below, above = (builder.icmp_signed(sign, index, stop) for sign in "<>")
    builder.store(builder.add(index, step, flags=["nsw"]), counter)
    return join(builder, [index, builder.select(is_rising, below, above)])


def step_of_loop(operation: str, kind: Any) -> Any:
    """What emits one of the `STEPS` on a value of this type, or None to leave it."""
    if operation in ("pair_first", "pair_second"):
        return lambda _, builder, pair: builder.extract_value(pair, int(operation == "pair_second"))
    if operation == "getiter":
        return _start if kind == types.range_state64_type else None
    return _advance if kind == types.range_iter64_type else None
