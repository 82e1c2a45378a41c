"""Records that are seen through an `Outline`."""

from typing import Any

from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import register_model

from raylume.simd import language
from raylume.simd.backend.fields import OutlineType
from raylume.simd.backend.memory import (
    ArrayType,
    MembersModel,
    RecordType,
    offset,
    pointer_to,
    read,
    value_type,
    write,
)
from raylume.simd.backend.rules import I64, Meaning, rule
from raylume.simd.backend.values import join
from raylume.simd.outlines import Field

_numbers: dict[tuple[Field, ...], int] = {}


class OutlinedType(types.Type):
    """The address of the outermost record, and that of the table."""

    def __init__(self, outline: tuple[Field, ...]) -> None:
        self.outline, self.fields = outline, {field.name: field for field in outline}
        self.members = [("address", types.voidptr), ("table", types.voidptr)]
        number = _numbers.setdefault(outline, len(_numbers))
        super().__init__(f"Outlined({outline[0].name}...#{number})")


register_model(OutlinedType)(MembersModel)


@rule(language.outlined)
def _outlined(outline: Any, record: Any) -> Meaning:
    if not (isinstance(outline, OutlineType) and isinstance(record, RecordType)):
        return None
    return OutlinedType(outline.layout.detail), lambda c, b, table, value: join(
        b, [b.extract_value(value, 0), table]
    )


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = OutlinedType

    def generic_resolve(self, record: OutlinedType, name: str) -> Any:
        if (field := record.fields.get(name)) is None:
            return None
        if isinstance(field.item, tuple):
            return OutlinedType(field.item)
        return (
            ArrayType(field.item, field.dimensions) if field.dimensions else value_type(field.item)
        )


def _located(builder: Any, field: Field, value: Any) -> list[Any]:
    """A field's address, and then its shape."""
    address, table = cgutils.unpack_tuple(builder, value, 2)
    places = [offset(builder, table, 8 * (field.row + n)) for n in range(1 + field.dimensions)]
    start, *shape = [builder.load(pointer_to(builder, place, I64)) for place in places]
    for number in start, *shape:
        number.set_metadata("invariant.load", builder.module.add_metadata([]))
    return [offset(builder, address, start), *shape]


@imputils.lower_getattr_generic(OutlinedType)
def _get(context: Any, builder: Any, record: OutlinedType, value: Any, name: str) -> Any:
    field = record.fields[name]
    if isinstance(field.item, tuple):
        return value
    place = _located(builder, field, value)
    return join(builder, place) if field.dimensions else read(builder, field.item, place[0])


@imputils.lower_setattr_generic(OutlinedType)
def _set(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    field = call.args[0].fields[name]
    if isinstance(field.item, tuple) or field.dimensions:
        raise NotImplementedError(f"`{name}` cannot be set as a whole")
    address = _located(builder, field, values[0])[0]
    write(context, builder, field.item, address, values[1], call.args[1])
