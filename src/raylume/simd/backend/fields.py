"""Named fields: those of records, and those of the tuples that `Packed` laid out."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import models, register_model, typeof_impl

from raylume.simd.backend.memory import ArrayType, RecordType, offset, read, value_type, write
from raylume.simd.backend.rules import I64, POINTER
from raylume.simd.backend.values import SCALAR_VEC3, join
from raylume.simd.packing import Layout


@templates.infer_getattr
class _RecordFields(templates.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        field = record.item.fields.get(name)
        if field and record.width and field[0].base.itemsize < 4:
            return None
        return field and value_type(field[0], record.width)


@imputils.lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, record: RecordType, value: Any, name: str) -> Any:
    dtype, start = record.item.fields[name]
    address, *offsets = cgutils.unpack_tuple(builder, value, len(record.members))
    return read(builder, dtype, offset(builder, address, start), *offsets)


@imputils.lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    record, kind = call.args
    dtype, start = record.item.fields[name]
    address = offset(builder, builder.extract_value(values[0], 0), start)
    write(context, builder, dtype, address, values[1], kind)


_tuple_numbers: dict[Layout, int] = {}


class PackedType(types.Type):
    """The address of a packed tuple. A field is loaded where it is used."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        number = _tuple_numbers.setdefault(layout, len(_tuple_numbers))
        super().__init__(f"Packed({layout.detail[0]}...#{number})")


@register_model(PackedType)
class _PackedModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: PackedType) -> None:
        super().__init__(manager, kind, POINTER)


class LinkType(types.Type):
    """The address of a function, and that of its first argument."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"Link(#{_tuple_numbers.setdefault(layout, len(_tuple_numbers))})")


class OutlineType(types.Type):
    """The address of an outline's table."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        super().__init__(f"Outline(#{_tuple_numbers.setdefault(layout, len(_tuple_numbers))})")


register_model(OutlineType)(_PackedModel)


def type_of_layout(layout: Layout) -> Any:
    match layout:
        case Layout("outline"):
            return OutlineType(layout)
        case Layout("link"):
            return LinkType(layout)
        case Layout("array", (dtype, 0)):
            return value_type(dtype)
        case Layout("array", (dtype, ndim)):
            return ArrayType(dtype, ndim)
        case Layout("constant", value):
            return typeof_impl(value, None)
        case Layout("tuple"):
            return PackedType(layout)
        case Layout("packed"):
            return type_of_layout(layout.parts[0])
    return {"int": types.int64, "float": types.float64, "vec3": SCALAR_VEC3}[layout.form]


def unpack(builder: Any, layout: Layout, address: Any) -> Any:
    """The value whose words begin at an address."""

    def word(number: int, kind: Any) -> Any:
        value = builder.load(
            builder.bitcast(offset(builder, address, 8 * number), kind.as_pointer())
        )
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    match layout:
        case Layout("array", (dtype, 0)):
            return read(builder, dtype, word(0, POINTER))
        case Layout("array", (_, ndim)):
            return join(builder, [word(0, POINTER), *[word(1 + i, I64) for i in range(ndim)]])
        case Layout("constant", value):
            return ir.IntType(1)(value) if isinstance(value, bool) else POINTER(None)
        case Layout("tuple"):
            return address
        case Layout("packed"):
            return unpack(builder, layout.parts[0], word(0, POINTER))
        case Layout("outline"):
            return word(0, POINTER)
        case Layout("link"):
            return join(builder, [word(0, POINTER), word(1, POINTER)])
        case Layout("vec3"):
            return join(builder, [word(axis, ir.DoubleType()) for axis in range(3)])
    return word(0, I64 if layout.form == "int" else ir.DoubleType())


@templates.infer_getattr
class _PackedFields(templates.AttributeTemplate):
    key = PackedType

    def generic_resolve(self, packed: PackedType, name: str) -> Any:
        _, names, parts = packed.layout
        return type_of_layout(parts[names.index(name)]) if name in names else None


@imputils.lower_getattr_generic(PackedType)
def _get_packed(context: Any, builder: Any, packed: PackedType, address: Any, name: str) -> Any:
    _, names, parts = packed.layout
    number = names.index(name)
    start = 8 * sum(part.words for part in parts[:number])
    return unpack(builder, parts[number], offset(builder, address, start))
