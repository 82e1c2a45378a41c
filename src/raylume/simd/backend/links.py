"""Calls through a `Link`, and the words that let code on either side of one work together."""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import callconv, cgutils, types
from numba.extending import models, register_model, typeof_impl

from raylume.simd import language
from raylume.simd.backend.faults import external
from raylume.simd.backend.fields import LinkType, PackedType, type_of_layout
from raylume.simd.backend.memory import ArrayType, RecordType, check_run
from raylume.simd.backend.rules import I64, POINTER, Meaning, function_type, rule
from raylume.simd.backend.values import SCALAR_VEC3, SCALARS, join
from raylume.simd.language import Tunable
from raylume.simd.linking import NUMBERS
from raylume.simd.packing import ANY_RECORD, Layout

_BYTES = ArrayType(np.dtype(np.uint8), 1)


@register_model(LinkType)
class _LinkModel(models.StructModel):
    def __init__(self, manager: Any, kind: LinkType) -> None:
        super().__init__(manager, kind, [("code", types.voidptr), ("bound", types.voidptr)])


def _address_of_words(builder: Any, kind: Any, value: Any) -> Any:
    """An argument as `Packed` would lay it out."""
    if isinstance(kind, PackedType):
        return value
    is_number = isinstance(kind, types.Number)
    parts = [value] if is_number else cgutils.unpack_tuple(builder, value, len(value.type))
    words = join(builder, [builder.ptrtoint(p, I64) if p.type == POINTER else p for p in parts])
    return builder.bitcast(cgutils.alloca_once_value(builder, words), POINTER)


def _accepts(layout: Layout, kind: Any) -> bool:
    if layout == ANY_RECORD:
        return isinstance(kind, RecordType) and kind.width is None
    return bool(types.unliteral(kind) == type_of_layout(layout))


@rule(language.call_link)
def _call_link(link: Any, *kinds: Any) -> Meaning:
    if not isinstance(link, LinkType) or len(kinds) != len(link.layout.parts):
        return None
    if not all(map(_accepts, link.layout.parts, kinds)):
        return None

    def emit(context: Any, builder: Any, value: Any, *values: Any) -> None:
        code, bound = cgutils.unpack_tuple(builder, value, 2)
        given = [_address_of_words(builder, *pair) for pair in zip(kinds, values, strict=True)]
        prototype = ir.FunctionType(I64, [POINTER] * (1 + len(given)))
        result = builder.call(builder.bitcast(code, prototype.as_pointer()), [bound, *given])
        with cgutils.if_unlikely(builder, builder.icmp_signed("<", result, I64(0))):
            exception = builder.function.args[1]
            builder.store(builder.inttoptr(builder.neg(result), exception.type.pointee), exception)
            builder.ret(callconv.RETCODE_USEREXC)

    return types.none, emit


@rule(language.record_in)
def _record_in(row: Any, like: Any) -> Meaning:
    if row != _BYTES or not isinstance(like, RecordType):
        return None

    def emit(context: Any, builder: Any, value: Any, _: Any) -> Any:
        address, size = cgutils.unpack_tuple(builder, value, 2)
        check_run(context, builder, I64(0), I64(like.item.itemsize), size)
        return join(builder, [address])

    return like, emit


@rule(language.overwrite)
def _overwrite(record: Any, row: Any) -> Meaning:
    def emit(context: Any, builder: Any, target: Any, source: Any) -> None:
        address, size = cgutils.unpack_tuple(builder, source, 2)
        cgutils.raw_memmove(builder, builder.extract_value(target, 0), address, size, 1)

    return (types.none, emit) if isinstance(record, RecordType) and row == _BYTES else None


def _type_of_form(form: Any) -> Any:
    if isinstance(form, tuple):
        return types.BaseTuple.from_types(list(map(_type_of_form, form)))
    return SCALAR_VEC3 if form == "vec3" else SCALARS[form]


@cache
def _reader_of(tunable: Tunable) -> Any:
    """The type of a function that gives the value. It lies in memory as LLVM would lay it out."""
    kind = _type_of_form(tunable.form)

    def emit(context: Any, builder: Any) -> Any:
        first = builder.gep(external(builder, NUMBERS), [I64(tunable.slot)])
        value = builder.load(builder.bitcast(first, context.get_value_type(kind).as_pointer()))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    return function_type(tunable, lambda: (kind, emit))


typeof_impl.register(Tunable)(lambda tunable, _: _reader_of(tunable))
