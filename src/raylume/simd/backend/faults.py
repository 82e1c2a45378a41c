"""How code stops, and how a user's code leaves word of where and why."""

from typing import Any

from llvmlite import ir
from numba.core import types

from raylume.errors import RaylumeError
from raylume.simd import language
from raylume.simd.backend.rules import I64, Checks, Meaning, rule, settings
from raylume.simd.linking import FAULT, Fault


def external(builder: Any, name: str) -> Any:
    """The first word of an array that the linker supplies."""
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, I64, name)


def _field(builder: Any, name: str) -> Any:
    return builder.gep(external(builder, FAULT), [I64((Fault.dtype.names or ()).index(name))])


def note_cause(context: Any, builder: Any, text: str, *numbers: Any) -> None:
    """Fill in a `Fault`, if a user's code may be the caller."""
    if settings.get()[1] < Checks.REPORTED:
        return
    address = builder.ptrtoint(context.insert_const_bytes(builder.module, text.encode()), I64)
    values = address, I64(len(text.encode())), *numbers
    for name, value in zip(("text", "length", "first", "second"), values, strict=False):
        builder.store(value, _field(builder, name))


def note_site(builder: Any, site: int) -> None:
    """A failure passes up through every caller, and the innermost line is the one to keep."""
    earlier = builder.load(_field(builder, "site"))
    is_first = builder.icmp_signed("==", earlier, I64(0))
    builder.store(builder.select(is_first, I64(site), earlier), _field(builder, "site"))


@rule(language.fail)
def _fail(text: Any, number: Any) -> Meaning:
    if not isinstance(text, types.StringLiteral) or not isinstance(number, types.Integer):
        return None

    def emit(context: Any, builder: Any, _: Any, value: Any) -> None:
        note_cause(
            context, builder, text.literal_value, context.cast(builder, value, number, types.int64)
        )
        context.call_conv.return_user_exc(builder, RaylumeError, (text.literal_value,))
        builder.position_at_end(builder.append_basic_block("unreached"))

    return types.none, emit
