"""Packets and Vec3 as Numba types, and the conversions between them and scalars."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.extending import lower_cast, models, register_model, typeof_impl

from raylume.simd.backend.rules import I32
from raylume.simd.language import Vec3

SCALARS = {"mask": types.boolean, "int": types.int64, "float": types.float64}


class Numeric(types.Type):
    def unify(self, context: Any, other: Any) -> Any:
        """A variable may start as a scalar and become a packet."""
        same_rank = isinstance(self, Vec3Type) == isinstance(other, Vec3Type)
        return common_type(self, other) if same_rank else None


class PacketType(Numeric):
    """A mask lane is 32 bits, all set or all clear, as compare instructions leave it."""

    def __init__(self, element: str, width: int) -> None:
        self.element, self.width = element, width
        self.llvm = ir.VectorType(ir.FloatType() if element == "float" else I32, width)
        super().__init__(f"{element}x{width}")


class Vec3Type(Numeric):
    def __init__(self, component: Any) -> None:
        self.component = component
        super().__init__(f"Vec3({component})")


@register_model(PacketType)
class PacketModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: PacketType) -> None:
        super().__init__(manager, kind, kind.llvm)


@register_model(Vec3Type)
class Vec3Model(models.StructModel):
    def __init__(self, manager: Any, kind: Vec3Type) -> None:
        super().__init__(manager, kind, [(axis, kind.component) for axis in "xyz"])


@templates.infer_getattr
class _Axes(templates.AttributeTemplate):
    key = Vec3Type

    def generic_resolve(self, vector: Vec3Type, name: str) -> Any:
        return vector.component if name in ("x", "y", "z") else None


@imputils.lower_getattr_generic(Vec3Type)
def _get_axis(context: Any, builder: Any, kind: Vec3Type, vector: Any, name: str) -> Any:
    return builder.extract_value(vector, "xyz".index(name))


SCALAR_VEC3 = Vec3Type(types.float64)
typeof_impl.register(Vec3)(lambda value, _: SCALAR_VEC3)


@imputils.lower_constant(Vec3Type)
def _constant_vec3(context: Any, builder: Any, kind: Any, value: Vec3) -> Any:
    return join(builder, [ir.DoubleType()(float(v)) for v in (value.x, value.y, value.z)])


def component_of(kind: Any) -> Any:
    return kind.component if isinstance(kind, Vec3Type) else kind


def element_of(kind: Any) -> str | None:
    """Which of SCALARS a type is made of, if any."""
    kind = component_of(kind)
    if isinstance(kind, PacketType):
        return kind.element
    families = {"mask": types.Boolean, "int": types.Integer, "float": types.Float}
    return next((name for name, family in families.items() if isinstance(kind, family)), None)


def with_element(kind: Any, element: str) -> Any:
    """A packet of the same width, or a scalar, of another element."""
    return PacketType(element, kind.width) if isinstance(kind, PacketType) else SCALARS[element]


@cache
def common_type(*kinds: Any) -> Any:
    """The type that all of these convert to, or None."""
    elements = {element_of(kind) for kind in kinds}
    widths = {k.width for k in map(component_of, kinds) if isinstance(k, PacketType)}
    if None in elements or len(widths) > 1 or ("mask" in elements and len(elements) > 1):
        return None
    element = "float" if "float" in elements else str(elements.pop())
    component = PacketType(element, widths.pop()) if widths else SCALARS[element]
    return Vec3Type(component) if any(isinstance(k, Vec3Type) for k in kinds) else component


def split(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, axis) for axis in range(3)]


def join(builder: Any, values: list[Any]) -> Any:
    return cgutils.make_anonymous_struct(builder, values)


def shuffle(builder: Any, packet: Any, lanes: Any) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(packet, packet, ir.VectorType(I32, len(order))(order))


@lower_cast(types.Number, PacketType)
@lower_cast(types.Boolean, PacketType)
@lower_cast(PacketType, PacketType)
@lower_cast(Vec3Type, Vec3Type)
def _cast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return convert(context, builder, value, source, target)


def convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """Widen a value to a type that `common_type` gave."""
    if source == target:
        return value
    if isinstance(target, Vec3Type):
        parts = split(builder, value) if isinstance(source, Vec3Type) else [value] * 3
        source = component_of(source)
        return join(
            builder, [convert(context, builder, p, source, target.component) for p in parts]
        )
    if not isinstance(target, PacketType):
        return context.cast(builder, value, source, target)
    if isinstance(source, PacketType):
        return builder.sitofp(value, target.llvm)
    if target.element == "mask":
        lane = builder.sext(context.cast(builder, value, source, types.boolean), I32)
    else:
        narrow = types.float32 if target.element == "float" else types.int32
        lane = context.cast(builder, value, source, narrow)
    first = builder.insert_element(target.llvm(ir.Undefined), lane, I32(0))
    return shuffle(builder, first, [0] * target.width)


def lane_to_scalar(builder: Any, lane: Any, element: str) -> Any:
    if element == "float":
        return builder.fpext(lane, ir.DoubleType())
    if element == "mask":
        return builder.icmp_signed("<", lane, I32(0))
    return builder.sext(lane, ir.IntType(64))
