"""The words of `language` that move packets to and from arrays, and that make arrays."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np import numpy_support

from raylume.simd import language
from raylume.simd.backend.lanes import rgb_bytes
from raylume.simd.backend.memory import (
    ArrayType,
    RecordClassType,
    check_index,
    check_run,
    offset,
    pointer_to,
    resize,
    stored_type,
    unsigned_lanes,
    value_type,
)
from raylume.simd.backend.rules import I8, I32, I64, POINTER, Meaning, call_llvm, rule
from raylume.simd.backend.values import PacketType, common_type, convert, join


def _run(context: Any, builder: Any, dtype: np.dtype, array: Any, at: Any, count: int) -> Any:
    """A pointer to `count` neighbouring elements."""
    address, size = cgutils.unpack_tuple(builder, array, 2)
    check_run(context, builder, at, builder.add(at, I64(count)), size)
    start = offset(builder, address, builder.mul(at, I64(dtype.itemsize)))
    return pointer_to(builder, start, ir.VectorType(stored_type(dtype), count))


def _is_row(array: Any, at: Any) -> bool:
    return isinstance(array, ArrayType) and array.ndim == 1 and types.unliteral(at) == types.int64


@rule(language.load)
def _load(array: Any, at: Any, width: Any) -> Meaning:
    if not _is_row(array, at) or not isinstance(width, types.IntegerLiteral):
        return None
    result = value_type(array.item, width.literal_value)

    def emit(context: Any, builder: Any, value: Any, start: Any, _: Any) -> Any:
        run = _run(context, builder, array.item, value, start, result.width)
        return resize(builder, builder.load(run, align=1), result.llvm, array.item)

    return result, emit


@rule(language.store_gathered)
def _store_gathered(array: Any, at: Any, table: Any, indices: Any) -> Meaning:
    if not (_is_row(array, at) and _is_row(table, at) and table.item == array.item):
        return None

    def emit(context: Any, builder: Any, value: Any, start: Any, source: Any, packet: Any) -> None:
        run = _run(context, builder, array.item, value, start, indices.width)
        address, size = cgutils.unpack_tuple(builder, source, 2)
        check_index(context, builder, I64(0), size)
        last = convert(context, builder, builder.sub(size, I64(1)), types.int64, indices)
        lanes = unsigned_lanes(builder, call_llvm(builder, "umin", packet.type, packet, last))
        items, targets = (pointer_to(builder, p, stored_type(array.item)) for p in (address, run))
        # Reading several before writing any lets the CPU store them in pairs.
        for first in range(0, len(lanes), 4):
            found = [builder.load(builder.gep(items, [lane])) for lane in lanes[first : first + 4]]
            for lane, item in enumerate(found, first):
                builder.store(item, builder.gep(targets, [I64(lane)]))

    return types.none, emit


@rule(language.store)
def _store(array: Any, at: Any, kind: Any) -> Meaning:
    if not _is_row(array, at) or not isinstance(kind, PacketType):
        return None
    target = value_type(array.item, kind.width)
    if common_type(kind, target) != target:
        return None

    def emit(context: Any, builder: Any, value: Any, start: Any, packet: Any) -> None:
        run = _run(context, builder, array.item, value, start, kind.width)
        packet = convert(context, builder, packet, kind, target)
        builder.store(resize(builder, packet, run.type.pointee, array.item), run, align=1)

    return types.none, emit


@rule(language.store_rgb)
def _store_rgb(array: Any, at: Any, kind: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any, start: Any, pixels: Any) -> None:
        run = _run(context, builder, array.item, value, start, 3 * kind.width)
        builder.store(rgb_bytes(builder, pixels), run, align=1)

    return (types.none, emit) if _is_row(array, at) and array.item == np.uint8 else None


@rule(language.take_next)
def _take_next(counter: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        address = pointer_to(builder, builder.extract_value(value, 0), I64)
        return builder.atomic_rmw("add", address, I64(1), "monotonic")

    return (types.int64, emit) if counter == ArrayType(np.dtype(np.int64), 1) else None


@rule(language.address_of)
def _address_of(array: Any, at: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any, index: Any) -> Any:
        first = builder.ptrtoint(builder.extract_value(value, 0), I64)
        return builder.add(first, builder.mul(index, I64(array.item.itemsize)))

    return (types.int64, emit) if _is_row(array, at) else None


@rule(language.prefetch)
def _prefetch(kind: Any) -> Meaning:
    def emit(context: Any, builder: Any, address: Any) -> None:
        to_read, into_every_cache, as_data = I32(0), I32(3), I32(1)
        pointer = builder.inttoptr(address, POINTER)
        call_llvm(builder, "prefetch", ir.VoidType(), pointer, to_read, into_every_cache, as_data)

    return (types.none, emit) if kind == types.int64 else None


@rule(language.local)
def _local(element: Any, count: Any) -> Meaning:
    if not isinstance(count, types.IntegerLiteral):
        return None
    is_record = isinstance(element, RecordClassType)
    dtype = element.item if is_record else numpy_support.as_dtype(element.instance_type)

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            memory = builder.alloca(ir.ArrayType(I8, count.literal_value * dtype.itemsize))
        memory.align = 16
        return join(builder, [builder.bitcast(memory, POINTER), I64(count.literal_value)])

    return ArrayType(dtype, 1), emit


def _string(context: Any, builder: Any, value: Any, text: Any) -> Any:
    value = context.cast(builder, value, text, types.unicode_type)
    return cgutils.create_struct_proxy(types.unicode_type)(context, builder, value)


@rule(language.character_codes)
def _character_codes(text: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        string = _string(context, builder, value, text)
        size = builder.mul(string.length, builder.zext(string.kind, I64))
        return join(builder, [string.data, size])

    is_text = types.unliteral(text) == types.unicode_type
    return (ArrayType(np.dtype(np.uint8), 1), emit) if is_text else None


@rule(language.character_size)
def _character_size(text: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        return builder.zext(_string(context, builder, value, text).kind, I64)

    return (types.int64, emit) if types.unliteral(text) == types.unicode_type else None
