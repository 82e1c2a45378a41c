"""Arrays as a Numba type: indexing, gathers, slices and loops."""

import functools
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model, typeof_impl

from raylume.simd.backend.faults import note_cause
from raylume.simd.backend.rules import I32, I64, Meaning, call_llvm, rule
from raylume.simd.backend.values import (
    SCALARS,
    PacketType,
    Vec3Type,
    common_type,
    component_of,
    convert,
    element_of,
    join,
    split,
)
from raylume.simd.records import PACKET, RecordClass, is_plain, plain_parts

_ADDRESS = types.voidptr


class ArrayType(types.IterableType):
    """An address and a shape."""

    def __init__(self, dtype: np.dtype, ndim: int) -> None:
        self.item, self.ndim = dtype, ndim
        self.members = [("address", _ADDRESS), *[(f"n{i}", types.int64) for i in range(ndim)]]
        super().__init__(f"Array({_short(dtype)}, {ndim})")

    @property
    def iterator_type(self) -> Any:
        return ArrayIterator(self)


class ArrayIterator(types.SimpleIteratorType):
    def __init__(self, array: ArrayType) -> None:
        self.array = array
        self.members = [("array", array), ("index", types.EphemeralPointer(types.int64))]
        super().__init__(f"iter({array})", index_array(array, [types.int64]))


class RecordType(types.Type):
    """The address of a record, or a base address and one record's offset from it in each lane."""

    def __init__(self, dtype: Any, width: int | None) -> None:
        self.item, self.width = dtype, width
        offsets = [("offsets", PacketType("int", width))] if width else []
        self.members = [("address", _ADDRESS), *offsets]
        super().__init__(f"Record({_short(dtype)}, {width})")


class RecordClassType(types.Opaque):
    """A subclass of `Record`, named in a kernel."""

    def __init__(self, dtype: np.dtype) -> None:
        self.item = dtype
        super().__init__(f"type({_short(dtype)})")


register_model(RecordClassType)(models.OpaqueModel)
typeof_impl.register(RecordClass)(lambda record, _: RecordClassType(record.dtype))


@register_model(ArrayType)
@register_model(ArrayIterator)
@register_model(RecordType)
class MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.members)


_record_numbers: dict[tuple[np.dtype, Any], int] = {}


def _short(dtype: np.dtype) -> str:
    if dtype.names is None:
        return str(dtype)
    number = _record_numbers.setdefault((dtype, plain_parts(dtype)), len(_record_numbers))
    return f"{dtype.names[0]}...#{number}"


def _is_vec3(dtype: np.dtype) -> bool:
    return dtype.shape == (3,) and dtype.base.kind == "f" and not is_plain(dtype.base)


def _offset_unit(dtype: np.dtype) -> int:
    """The bytes that a gather's offsets count in. Records must be made of words."""
    return min(dtype.itemsize, 4)


def stored_type(dtype: np.dtype) -> Any:
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(8 * dtype.itemsize)


def resize(builder: Any, value: Any, target: Any, dtype: np.dtype) -> Any:
    """Convert a number or a packet between its size in memory and its size in a kernel."""
    if value.type == target:
        return value
    before, after = (getattr(kind, "element", kind) for kind in (value.type, target))
    if dtype.kind == "f":
        return (builder.fpext if before == ir.FloatType() else builder.fptrunc)(value, target)
    if before.width > after.width:
        return builder.trunc(value, target)
    return (builder.sext if dtype.kind == "i" else builder.zext)(value, target)


def offset(builder: Any, address: Any, amount: Any) -> Any:
    return builder.gep(address, [I64(amount) if isinstance(amount, int) else amount], inbounds=True)


def pointer_to(builder: Any, address: Any, kind: Any) -> Any:
    return builder.bitcast(address, kind.as_pointer())


def value_type(dtype: np.dtype, width: int | None = None) -> Any:
    """What reading this dtype gives, at one address or at one a lane."""
    return _value_type(dtype, width, plain_parts(dtype))


@functools.cache
def _value_type(dtype: np.dtype, width: int | None, _: object) -> Any:
    if dtype.names == (PACKET,):
        packet = value_type(dtype[0].base, dtype[0].shape[-1])
        return None if width else Vec3Type(packet) if dtype[0].ndim > 1 else packet
    if dtype.names is not None:
        return RecordType(dtype, width)
    if _is_vec3(dtype):
        return Vec3Type(value_type(dtype.base, width))
    if dtype.shape:
        return None if width else ArrayType(dtype.base, dtype.ndim)
    element = "float" if dtype.kind == "f" else "int"
    if width:
        return PacketType(element, width)
    return types.float64 if element == "float" else types.int64


def read(builder: Any, dtype: np.dtype, address: Any, offsets: Any = None) -> Any:
    """The value at an address. With a packet of `offsets`, this is a gather."""
    if dtype.names == (PACKET,):
        packets = [builder.load(place, align=1) for place in _packets(builder, dtype, address)]
        return join(builder, packets) if len(packets) > 1 else packets[0]
    if dtype.names is not None:
        return join(builder, [address] if offsets is None else [address, offsets])
    if _is_vec3(dtype):
        axes = [offset(builder, address, axis * dtype.base.itemsize) for axis in range(3)]
        return join(builder, [read(builder, dtype.base, axis, offsets) for axis in axes])
    if dtype.shape:
        return join(builder, [address, *map(I64, dtype.shape)])
    stored = stored_type(dtype)
    if offsets is None:
        value = builder.load(pointer_to(builder, address, stored), align=1)
        return resize(builder, value, ir.DoubleType() if dtype.kind == "f" else I64, dtype)
    packet = value_type(dtype, offsets.type.count).llvm(ir.Undefined)
    units = pointer_to(builder, address, ir.IntType(8 * _offset_unit(dtype)))
    for lane, distance in enumerate(unsigned_lanes(builder, offsets)):
        value = builder.load(pointer_to(builder, builder.gep(units, [distance]), stored), align=1)
        value = resize(builder, value, packet.type.element, dtype)
        packet = builder.insert_element(packet, value, I32(lane))
    return packet


def _packets(builder: Any, dtype: np.dtype, address: Any) -> list[Any]:
    first = pointer_to(builder, address, component_of(value_type(dtype)).llvm)
    return [builder.gep(first, [I64(axis)]) for axis in range(3 if dtype[0].ndim > 1 else 1)]


def unsigned_lanes(builder: Any, packet: Any) -> list[Any]:
    """Each lane as an int64. They leave the vector registers in pairs, which is quicker."""
    pairs = builder.bitcast(packet, ir.VectorType(I64, packet.type.count // 2))
    lanes = []
    for number in range(pairs.type.count):
        pair = builder.extract_element(pairs, I32(number))
        lanes += [builder.and_(pair, I64(2**32 - 1)), builder.lshr(pair, I64(32))]
    return lanes


def can_write(dtype: np.dtype, kind: Any) -> bool:
    target = value_type(dtype)
    if isinstance(target, RecordType) or element_of(kind) == "mask":
        return kind == target or (target in SCALARS.values() and isinstance(kind, types.Boolean))
    return common_type(kind, target) == target


def write(context: Any, builder: Any, dtype: np.dtype, address: Any, value: Any, kind: Any) -> None:
    if dtype.names == (PACKET,):
        value = convert(context, builder, value, kind, value_type(dtype))
        packets = split(builder, value) if dtype[0].ndim > 1 else [value]
        for place, packet in zip(_packets(builder, dtype, address), packets, strict=True):
            builder.store(packet, place, align=1)
        return
    if dtype.names is not None:
        source = builder.extract_value(value, 0)
        cgutils.raw_memmove(builder, address, source, I64(dtype.itemsize), 1)
        return
    value = convert(context, builder, value, kind, value_type(dtype))
    base = dtype.base
    if base.kind == "b":
        value = builder.zext(cgutils.is_not_null(builder, value), I64)
    for axis, part in enumerate(split(builder, value) if _is_vec3(dtype) else [value]):
        place = pointer_to(
            builder, offset(builder, address, axis * base.itemsize), stored_type(base)
        )
        builder.store(resize(builder, part, stored_type(base), base), place, align=1)


def check_index(context: Any, builder: Any, index: Any, limit: Any) -> None:
    """In checked mode, raise IndexError unless 0 <= index < limit, in every lane."""
    if not context.enable_boundscheck:
        return
    if isinstance(index.type, ir.VectorType):
        index = builder.zext(call_llvm(builder, "vector.reduce.umax", I32, index), I64)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, limit)):
        cause = "an index is #, but it must be at least 0 and less than #"
        note_cause(context, builder, cause, index, limit)
        message = f"index out of range in {builder.module.name}"
        context.call_conv.return_user_exc(builder, IndexError, (message,))


def check_run(context: Any, builder: Any, start: Any, stop: Any, count: Any) -> None:
    check_index(context, builder, stop, builder.add(count, I64(1)))
    check_index(context, builder, start, builder.add(stop, I64(1)))


def _lanes_among(indices: list[Any]) -> int | None:
    return next((index.width for index in indices if isinstance(index, PacketType)), None)


def index_array(array: ArrayType, indices: list[Any]) -> Any:
    """The type of `array[indices]`: an element, a gather or, with too few indices, a row."""
    if len(indices) > array.ndim or any(element_of(index) != "int" for index in indices):
        return None
    if len(indices) == array.ndim:
        return value_type(array.item, _lanes_among(indices))
    return None if _lanes_among(indices) else ArrayType(array.item, array.ndim - len(indices))


def _locate(context: Any, builder: Any, array: ArrayType, value: Any, index: Any, at: Any) -> Any:
    """The address, the offsets a lane (or None) and the remaining shape that an index leads to."""
    address, *shape = cgutils.unpack_tuple(builder, value, 1 + array.ndim)
    is_tuple = isinstance(index, types.BaseTuple)
    kinds = list(index) if is_tuple else [index]
    indices = cgutils.unpack_tuple(builder, at, len(kinds)) if is_tuple else [at]
    offsets = None
    for axis, (kind, place) in enumerate(zip(kinds, indices, strict=True)):
        stride = I64(array.item.itemsize)
        for size in shape[axis + 1 :]:
            stride = builder.mul(stride, size)
        if isinstance(kind, PacketType):
            units = builder.udiv(stride, I64(_offset_unit(array.item)))
            step = builder.mul(place, convert(context, builder, units, types.int64, kind))
            offsets = step if offsets is None else builder.add(offsets, step)
        else:
            place = context.cast(builder, place, kind, types.int64)
            address = offset(builder, address, builder.mul(place, stride))
        check_index(context, builder, place, shape[axis])
    return address, offsets, shape[len(kinds) :]


def _index_kinds(index: Any) -> list[Any]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


@rule(operator.getitem)
def _getitem(array: Any, index: Any) -> Meaning:
    if not isinstance(array, ArrayType):
        return None
    if isinstance(index, types.SliceType):
        return _slice(array, index)

    def emit(context: Any, builder: Any, value: Any, at: Any) -> Any:
        address, offsets, shape = _locate(context, builder, array, value, index, at)
        if shape:
            return join(builder, [address, *shape])
        return read(builder, array.item, address, offsets)

    result = index_array(array, _index_kinds(index))
    return None if result is None else (result, emit)


def _slice(array: ArrayType, index: Any) -> Meaning:
    def emit(context: Any, builder: Any, value: Any, bounds: Any) -> Any:
        address, count, *rest = cgutils.unpack_tuple(builder, value, 1 + array.ndim)
        start, stop = cgutils.unpack_tuple(builder, bounds, 2)
        stop = builder.select(builder.icmp_signed("==", stop, I64(2**63 - 1)), count, stop)
        check_run(context, builder, start, stop, count)
        skipped = builder.mul(start, I64(array.item.itemsize))
        for size in rest:
            skipped = builder.mul(skipped, size)
        return join(builder, [offset(builder, address, skipped), builder.sub(stop, start), *rest])

    return None if index.has_step else (array, emit)


@rule(operator.setitem)
def _setitem(array: Any, index: Any, kind: Any) -> Meaning:
    if not isinstance(array, ArrayType) or not can_write(array.item, kind):
        return None
    if index_array(array, _index_kinds(index)) != value_type(array.item):
        return None

    def emit(context: Any, builder: Any, value: Any, at: Any, item: Any) -> None:
        address = _locate(context, builder, array, value, index, at)[0]
        write(context, builder, array.item, address, item, kind)

    return types.none, emit


@rule(len)
def _len(array: Any) -> Meaning:
    if not isinstance(array, ArrayType):
        return None
    return types.int64, lambda c, b, value: b.extract_value(value, 1)


@lower_builtin("getiter", ArrayType)
def _iterate(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return join(builder, [values[0], cgutils.alloca_once_value(builder, I64(0))])


@lower_builtin("iternext", ArrayIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    array, counter = cgutils.unpack_tuple(builder, values[0], 2)
    index = builder.load(counter)
    has_more = builder.icmp_signed("<", index, builder.extract_value(array, 1))
    result.set_valid(has_more)
    with builder.if_then(has_more):
        found = _getitem(call.args[0].array, types.int64)
        assert found is not None
        result.yield_(found[1](context, builder, array, index))
        builder.store(builder.add(index, I64(1), flags=["nsw"]), counter)


@templates.infer_getattr
class _ArrayAttributes(templates.AttributeTemplate):
    key = ArrayType

    def resolve_shape(self, array: ArrayType) -> Any:
        return types.UniTuple(types.int64, array.ndim)

    def resolve_itemsize(self, array: ArrayType) -> Any:
        return types.int64

    def resolve_flat(self, array: ArrayType) -> Any:
        return ArrayType(array.item, 1)


@imputils.lower_getattr_generic(ArrayType)
def _array_attribute(context: Any, builder: Any, array: ArrayType, value: Any, name: str) -> Any:
    address, *shape = cgutils.unpack_tuple(builder, value, 1 + array.ndim)
    if name == "itemsize":
        return I64(array.item.itemsize)
    if name == "shape":
        return cgutils.pack_array(builder, shape)
    return join(builder, [address, functools.reduce(builder.mul, shape)])
