"""Operators and the functions of `language` that compute, as LLVM instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types

from raylume.simd import language
from raylume.simd.backend.rules import I8, I32, I64, Meaning, call_llvm, is_neon, rule, settings
from raylume.simd.backend.values import (
    SCALARS,
    Numeric,
    PacketType,
    Vec3Type,
    common_type,
    component_of,
    convert,
    element_of,
    join,
    lane_to_scalar,
    shuffle,
    split,
    with_element,
)

Emit = Callable[..., Any]
FLOAT = ir.FloatType()


def lanewise(*functions: Any, gives: str | None = None, **emitters: Emit) -> None:
    """Define functions by an instruction for each element: `float=`, `int=` or `mask=`."""
    is_ours = functions[0].__module__ == language.__name__

    @rule(*functions)
    def meaning(*kinds: Any) -> Meaning:
        # Numba keeps its own rules for Python's operators on scalars.
        if not (is_ours or any(isinstance(kind, Numeric) for kind in kinds)):
            return None
        shared = common_type(*kinds)
        if element_of(shared) == "int" and "int" not in emitters:
            shared = with_element(shared, "float")
        instruction = emitters.get(str(element_of(shared)))
        if instruction is None or (gives and isinstance(shared, Vec3Type)):
            return None

        def emit(context: Any, builder: Any, *values: Any) -> Any:
            wide = [convert(context, builder, *p, shared) for p in zip(values, kinds, strict=True)]
            if not isinstance(shared, Vec3Type):
                return instruction(builder, *wide)
            axes = zip(*[split(builder, value) for value in wide], strict=True)
            return join(builder, [instruction(builder, *axis) for axis in axes])

        return with_element(shared, gives) if gives else shared, emit


def _is_packet(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, value.type.count) if _is_packet(value) else element


def _plain(name: str) -> Emit:
    return lambda builder, *values: getattr(builder, name)(*values)


def _fusable(name: str) -> Emit:
    """Packets may fuse a multiply and an add. Scalars never do, so game rules replay exactly."""
    return lambda b, x, y: getattr(b, name)(x, y, flags=["contract"] if _is_packet(x) else [])


def _intrinsic(name: str) -> Emit:
    return lambda builder, *values: call_llvm(builder, name, values[0].type, *values)


def _to_mask(builder: Any, bits: Any) -> Any:
    """Keep a comparison 32 bits a lane. LLVM would narrow it to one, and NEON pays dearly."""
    wide = builder.bitcast(builder.sext(bits, _like(bits, I32)), _like(bits, FLOAT))
    return builder.bitcast(
        call_llvm(builder, "arithmetic.fence", wide.type, wide), _like(bits, I32)
    )


def _choose(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    if not _is_packet(mask):
        return builder.select(mask, yes, no)
    a, b = builder.bitcast(yes, mask.type), builder.bitcast(no, mask.type)
    chosen = builder.or_(builder.and_(mask, a), builder.and_(builder.not_(mask), b))
    return builder.bitcast(chosen, yes.type)


for _name in ("add", "sub", "mul"):
    _both = getattr(operator, _name), getattr(operator, f"i{_name}")
    lanewise(*_both, float=_fusable(f"f{_name}"), int=_plain(_name))
for _name in ("and_", "or_", "xor"):
    _both = getattr(operator, _name), getattr(operator, f"i{_name.strip('_')}")
    lanewise(*_both, int=_plain(_name), mask=_plain(_name))
lanewise(operator.truediv, operator.itruediv, float=_plain("fdiv"))
lanewise(operator.lshift, operator.ilshift, int=_plain("shl"))
lanewise(operator.rshift, operator.irshift, int=_plain("ashr"))
lanewise(operator.invert, int=_plain("not_"), mask=_plain("not_"))
lanewise(operator.neg, float=_plain("fneg"), int=lambda b, x: b.sub(x.type(None), x))
lanewise(
    abs, float=_intrinsic("fabs"), int=lambda b, x: call_llvm(b, "abs", x.type, x, ir.IntType(1)(0))
)
lanewise(language.sqrt, float=_intrinsic("sqrt"))
lanewise(language.with_sign, float=_intrinsic("copysign"))
lanewise(language.floor, float=_intrinsic("floor"))


def _comparison(function: Any, sign: str) -> None:
    compare = _plain("fcmp_unordered" if sign == "!=" else "fcmp_ordered")
    lanewise(
        function,
        gives="mask",
        float=lambda b, x, y: _to_mask(b, compare(b, sign, x, y)),
        int=lambda b, x, y: _to_mask(b, b.icmp_signed(sign, x, y)),
    )


for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _comparison(getattr(operator, _name), _sign)


def _quick_extreme(sign: str, for_neon: str) -> Emit:
    """On x86 and in WebAssembly, compare-and-select is already one instruction."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        if is_neon():
            return call_llvm(builder, for_neon, x.type, x, y)
        return _extreme(sign)(builder, x, y)

    return emit


def _extreme(sign: str) -> Emit:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(sign, x, y), x, y)


_LESSER, _GREATER = _quick_extreme("<", "minnum"), _quick_extreme(">", "maxnum")
lanewise(language.minimum, float=_extreme("<"), int=_intrinsic("smin"))
lanewise(language.maximum, float=_extreme(">"), int=_intrinsic("smax"))
lanewise(language.lesser, float=_LESSER)
lanewise(language.greater, float=_GREATER)


def _truncate(builder: Any, value: Any) -> Any:
    if not _is_packet(value):
        return builder.sext(call_llvm(builder, "fptosi.sat", I32, value), I64)
    # Out of range, LLVM's result is poison, which would defeat a clamp that follows.
    frozen = ir.Instruction(builder.block, _like(value, I32), "freeze", [])
    frozen.operands = [builder.fptosi(value, frozen.type)]
    builder._insert(frozen)
    return frozen


def _to_bits(builder: Any, value: Any) -> Any:
    if _is_packet(value):
        return builder.bitcast(value, _like(value, I32))
    return builder.sext(builder.bitcast(builder.fptrunc(value, FLOAT), I32), I64)


def _from_bits(builder: Any, value: Any) -> Any:
    if _is_packet(value):
        return builder.bitcast(value, _like(value, FLOAT))
    return builder.fpext(builder.bitcast(builder.trunc(value, I32), FLOAT), ir.DoubleType())


def _in_both_halves(builder: Any, amount: Any, halves: Any) -> Any:
    if settings.get()[0].is_wasm:  # Browsers build a shuffle's pattern anew at each use.
        high = builder.shl(amount, amount.type([16] * amount.type.count))
        return builder.bitcast(builder.or_(amount, high), halves)
    return shuffle(builder, builder.bitcast(amount, halves), [i & -2 for i in range(halves.count)])


def _mix_bytes(builder: Any, start: Any, end: Any, amount: Any) -> Any:
    if not _is_packet(start):
        one = ir.VectorType(I32, 1)
        lanes = [builder.bitcast(builder.trunc(v, I32), one) for v in (start, end, amount)]
        return builder.sext(builder.bitcast(_mix_bytes(builder, *lanes), I32), I64)
    # Each half of a lane holds one byte with room for its product: even bytes first, then odd.
    count = 2 * start.type.count
    halves = ir.VectorType(ir.IntType(16), count)
    weight = _in_both_halves(builder, amount, halves)
    rest = builder.sub(halves([256] * count), weight)
    a, b = builder.bitcast(start, halves), builder.bitcast(end, halves)
    low, eight = halves([255] * count), halves([8] * count)

    def blend(x: Any, y: Any) -> Any:
        return builder.add(builder.mul(x, rest), builder.mul(y, weight))

    even = builder.lshr(blend(builder.and_(a, low), builder.and_(b, low)), eight)
    odd = builder.and_(blend(builder.lshr(a, eight), builder.lshr(b, eight)), builder.not_(low))
    return builder.bitcast(builder.or_(even, odd), start.type)


def _scale_bytes(builder: Any, color: Any, light: Any) -> Any:
    count = 4 * color.type.count
    narrow, wide = ir.VectorType(I8, count), ir.VectorType(ir.IntType(16), count)
    a, b = (builder.zext(builder.bitcast(value, narrow), wide) for value in (color, light))
    product = builder.lshr(builder.add(builder.mul(a, b), wide([64] * count)), wide([7] * count))
    capped = call_llvm(builder, "umin", wide, product, wide([255] * count))
    return builder.bitcast(builder.trunc(capped, narrow), color.type)


def _lowest_bit(builder: Any, bits: Any) -> Any:
    return call_llvm(builder, "cttz", bits.type, bits, ir.IntType(1)(0))


lanewise(language.scale_bytes, int=_scale_bytes)
lanewise(language.truncate, gives="int", float=_truncate)
lanewise(language.to_bits, gives="int", float=_to_bits)
lanewise(language.from_bits, gives="float", int=_from_bits)
lanewise(language.mix_bytes, int=_mix_bytes)
lanewise(language.lowest_bit, int=_lowest_bit)


@rule(language.select)
def _select(where: Any, yes: Any, no: Any) -> Meaning:
    if isinstance(yes, types.BaseTuple):
        return _select_fields(where, yes, no)
    lanes = [with_element(where, str(element_of(yes)))] if element_of(yes) else []
    shared = common_type(yes, no, *lanes)
    if shared is None or element_of(where) != "mask":
        return None

    def emit(context: Any, builder: Any, mask: Any, a: Any, b: Any) -> Any:
        a, b = convert(context, builder, a, yes, shared), convert(context, builder, b, no, shared)
        if not isinstance(shared, Vec3Type):
            return _choose(builder, mask, a, b)
        axes = zip(split(builder, a), split(builder, b), strict=True)
        return join(builder, [_choose(builder, mask, *axis) for axis in axes])

    return shared, emit


def _select_fields(where: Any, yes: Any, no: Any) -> Meaning:
    fields = [found for pair in zip(yes, no, strict=True) if (found := _select(where, *pair))]
    if len(fields) < len(yes):
        return None
    result = types.BaseTuple.from_types(
        [f[0] for f in fields], getattr(yes, "instance_class", None)
    )

    def emit(context: Any, builder: Any, mask: Any, a: Any, b: Any) -> Any:
        chosen = [
            choose(context, builder, mask, builder.extract_value(a, i), builder.extract_value(b, i))
            for i, (_, choose) in enumerate(fields)
        ]
        return context.make_tuple(builder, result, chosen)

    return result, emit


@rule(language.Vec3)
def _vec3(*kinds: Any) -> Meaning:
    shared = common_type(types.float64, *kinds)
    if len(kinds) != 3 or shared is None or isinstance(shared, Vec3Type):
        return None
    return Vec3Type(shared), lambda c, b, *values: join(
        b, [convert(c, b, *pair, shared) for pair in zip(values, kinds, strict=True)]
    )


@rule(language.ramp)
def _ramp(width: Any) -> Meaning:
    if not isinstance(width, types.IntegerLiteral):
        return None
    result = PacketType("int", width.literal_value)
    return result, lambda *_: result.llvm(list(range(result.width)))


@rule(language.splat)
def _splat(kind: Any, width: Any) -> Meaning:
    if not isinstance(width, types.IntegerLiteral) or not element_of(kind):
        return None
    result = common_type(kind, PacketType(str(element_of(kind)), width.literal_value))
    return result, lambda c, b, value, _: convert(c, b, value, kind, result)


@rule(language.width_of)
def _width_of(kind: Any) -> Meaning:
    packet = component_of(kind)
    if not isinstance(packet, PacketType):
        return None
    return types.IntegerLiteral(packet.width), lambda *_: I64(packet.width)


@rule(operator.getitem)
def _lane(kind: Any, index: Any) -> Meaning:
    if not isinstance(kind, PacketType) or not isinstance(index, types.Integer):
        return None

    def emit(context: Any, builder: Any, packet: Any, lane: Any) -> Any:
        lane = builder.and_(lane, lane.type(kind.width - 1))
        return lane_to_scalar(builder, builder.extract_element(packet, lane), kind.element)

    return SCALARS[kind.element], emit


@rule(language.quarter)
def _quarter(kind: Any, index: Any) -> Meaning:
    width = kind.width // 4

    def emit(context: Any, builder: Any, packet: Any, number: Any) -> Any:
        chosen = shuffle(builder, packet, range(width))
        for other in range(1, 4):
            lanes = shuffle(builder, packet, range(other * width, (other + 1) * width))
            chosen = builder.select(builder.icmp_signed("==", number, I64(other)), lanes, chosen)
        return chosen

    return PacketType(kind.element, width), emit


@rule(language.interleaved)
def _interleaved(kind: Any) -> Meaning:
    width = kind.component.width
    order = [axis * width + lane for lane in range(width) for axis in range(3)]

    def emit(context: Any, builder: Any, vectors: Any) -> Any:
        x, y, z = split(builder, vectors)
        both = ir.VectorType(I32, 2 * width)(list(range(2 * width)))
        pairs = builder.shuffle_vector(x, y, both), builder.shuffle_vector(z, z, both)
        return builder.shuffle_vector(*pairs, ir.VectorType(I32, 3 * width)(order))

    return PacketType("float", 3 * width), emit


@rule(language.deinterleaved)
def _deinterleaved(kind: Any) -> Meaning:
    return Vec3Type(PacketType("float", kind.width // 3)), lambda c, b, packet: join(
        b, [shuffle(b, packet, range(axis, kind.width, 3)) for axis in range(3)]
    )


def _fold(builder: Any, packet: Any, combine: Emit, down_to: int) -> Any:
    """Combine the two halves of a packet until `down_to` lanes are left."""
    while (half := packet.type.count // 2) >= down_to:
        low = shuffle(builder, packet, range(half))
        packet = combine(builder, low, shuffle(builder, packet, range(half, 2 * half)))
    return packet


def _reduction(function: Any, for_floats: Emit, for_ints: str) -> None:
    @rule(function)
    def meaning(kind: Any) -> Meaning:
        if not isinstance(kind, PacketType) or kind.element == "mask":
            return None

        def emit(context: Any, builder: Any, packet: Any) -> Any:
            if kind.element == "int":
                lane = call_llvm(builder, f"vector.reduce.{for_ints}", I32, packet)
            else:
                lane = builder.extract_element(_fold(builder, packet, for_floats, 1), I32(0))
            return lane_to_scalar(builder, lane, kind.element)

        return SCALARS[kind.element], emit


_reduction(language.least, _LESSER, "smin")
_reduction(language.greatest, _GREATER, "smax")
_reduction(language.total, _plain("fadd"), "add")


def _narrowed(builder: Any, mask: Any) -> Any:
    """Four lanes in one integer. NEON has no instruction that collects sign bits."""
    return builder.bitcast(builder.trunc(mask, ir.VectorType(ir.IntType(16), 4)), I64)


def _signs(builder: Any, mask: Any) -> Any:
    if is_neon() and mask.type.count == 4:
        bits = builder.and_(_narrowed(builder, mask), I64(0x0008_0004_0002_0001))
        return builder.lshr(builder.mul(bits, I64(0x0001_0001_0001_0001)), I64(48))
    signs = builder.icmp_signed("<", mask, mask.type(None))
    return builder.zext(builder.bitcast(signs, ir.IntType(mask.type.count)), I64)


@rule(language.any_of)
def _any_of(kind: Any) -> Meaning:
    def emit(context: Any, builder: Any, mask: Any) -> Any:
        if not _is_packet(mask):
            return mask
        folded = _fold(builder, mask, _plain("or_"), 4)
        bits = (_narrowed if is_neon() else _signs)(builder, folded)
        return builder.icmp_unsigned("!=", bits, I64(0))

    return (types.boolean, emit) if element_of(kind) == "mask" else None


@rule(language.lane_bits)
def _lane_bits(kind: Any) -> Meaning:
    if not isinstance(kind, PacketType) or kind.element != "mask":
        return None
    return types.int64, lambda c, b, mask: _signs(b, mask)


def rgb_bytes(builder: Any, pixels: Any) -> Any:
    """Packed colours without their fourth bytes."""
    count = 4 * pixels.type.count
    every = builder.bitcast(pixels, ir.VectorType(I8, count))
    return shuffle(builder, every, [i for i in range(count) if i % 4 < 3])
