"""Operators and the functions of `language` that work lane by lane, as LLVM instructions."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types

from raylume.simd import language
from raylume.simd.backend.rules import I8, I32, I64, Meaning, ask, call_llvm, is_neon, is_wasm, rule
from raylume.simd.backend.values import (
    Numeric,
    Vec3Type,
    common_type,
    convert,
    element_of,
    join,
    shuffle,
    split,
    with_element,
)
from raylume.simd.machine import Target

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


def is_packet(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def _like(value: Any, element: Any) -> Any:
    return ir.VectorType(element, value.type.count) if is_packet(value) else element


def plain(name: str) -> Emit:
    return lambda builder, *values: getattr(builder, name)(*values)


def _fusable(name: str) -> Emit:
    """Packets may fuse a multiply and an add. Scalars never do, so game rules replay exactly."""
    return lambda b, x, y: getattr(b, name)(x, y, flags=["contract"] if is_packet(x) else [])


def _intrinsic(name: str) -> Emit:
    return lambda builder, *values: call_llvm(builder, name, values[0].type, *values)


def _to_mask(builder: Any, bits: Any) -> Any:
    """Keep a comparison 32 bits a lane. LLVM would narrow it to one, and NEON pays dearly."""
    wide = builder.bitcast(builder.sext(bits, _like(bits, I32)), _like(bits, FLOAT))
    return builder.bitcast(
        call_llvm(builder, "arithmetic.fence", wide.type, wide), _like(bits, I32)
    )


def _frozen(builder: Any, value: Any) -> Any:
    """A value that may be undefined, made into some one value."""
    frozen = ir.Instruction(builder.block, value.type, "freeze", [value])
    builder._insert(frozen)
    return frozen


def _has_blends(target: Target) -> bool:
    return target.register_lanes == 8  # AVX-512 makes one instruction of any three bitwise ones.


def _blend(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Without the fence, LLVM would make masked stores, which are very slow on AMD's CPUs."""
    floats = ir.VectorType(FLOAT, mask.type.count)
    is_set = builder.icmp_signed("<", mask, mask.type(None))
    chosen = builder.select(is_set, builder.bitcast(yes, floats), builder.bitcast(no, floats))
    return builder.bitcast(call_llvm(builder, "arithmetic.fence", floats, chosen), yes.type)


def _choose(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    if not is_packet(mask):
        return builder.select(mask, yes, no)
    if ask(_has_blends):  # From the form below, LLVM would make three instructions for one.
        return _blend(builder, mask, yes, no)
    a, b = builder.bitcast(yes, mask.type), _frozen(builder, builder.bitcast(no, mask.type))
    # With `not mask`, LLVM would share that among several blends and no longer see them as such.
    chosen = builder.xor(builder.and_(builder.xor(a, b), mask), b)
    return builder.bitcast(chosen, yes.type)


for _name in ("add", "sub", "mul"):
    _both = getattr(operator, _name), getattr(operator, f"i{_name}")
    lanewise(*_both, float=_fusable(f"f{_name}"), int=plain(_name))
for _name in ("and_", "or_", "xor"):
    _both = getattr(operator, _name), getattr(operator, f"i{_name.strip('_')}")
    lanewise(*_both, int=plain(_name), mask=plain(_name))
lanewise(operator.truediv, operator.itruediv, float=plain("fdiv"))
lanewise(operator.lshift, operator.ilshift, int=plain("shl"))
lanewise(operator.rshift, operator.irshift, int=plain("ashr"))
lanewise(operator.invert, int=plain("not_"), mask=plain("not_"))
lanewise(operator.neg, float=plain("fneg"), int=lambda b, x: b.sub(x.type(None), x))
lanewise(
    abs, float=_intrinsic("fabs"), int=lambda b, x: call_llvm(b, "abs", x.type, x, ir.IntType(1)(0))
)
lanewise(language.sqrt, float=_intrinsic("sqrt"))
lanewise(language.unfused, float=_intrinsic("arithmetic.fence"))
lanewise(language.with_sign, float=_intrinsic("copysign"))
lanewise(language.floor, float=_intrinsic("floor"))


def _comparison(function: Any, sign: str) -> None:
    compare = plain("fcmp_unordered" if sign == "!=" else "fcmp_ordered")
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


LESSER, GREATER = _quick_extreme("<", "minnum"), _quick_extreme(">", "maxnum")
lanewise(language.minimum, float=_extreme("<"), int=_intrinsic("smin"))
lanewise(language.maximum, float=_extreme(">"), int=_intrinsic("smax"))
lanewise(language.lesser, float=LESSER)
lanewise(language.greater, float=GREATER)


def _truncate(builder: Any, value: Any) -> Any:
    if not is_packet(value):
        return builder.sext(call_llvm(builder, "fptosi.sat", I32, value), I64)
    # Out of range, LLVM's result is poison, which would defeat a clamp that follows.
    return _frozen(builder, builder.fptosi(value, _like(value, I32)))


def _to_bits(builder: Any, value: Any) -> Any:
    if is_packet(value):
        return builder.bitcast(value, _like(value, I32))
    return builder.sext(builder.bitcast(builder.fptrunc(value, FLOAT), I32), I64)


def _from_bits(builder: Any, value: Any) -> Any:
    if is_packet(value):
        return builder.bitcast(value, _like(value, FLOAT))
    return builder.fpext(builder.bitcast(builder.trunc(value, I32), FLOAT), ir.DoubleType())


def _in_both_halves(builder: Any, amount: Any, halves: Any) -> Any:
    if is_wasm():  # Browsers build a shuffle's pattern anew at each use.
        high = builder.shl(amount, amount.type([16] * amount.type.count))
        return builder.bitcast(builder.or_(amount, high), halves)
    return shuffle(builder, builder.bitcast(amount, halves), [i & -2 for i in range(halves.count)])


def _mix_bytes(builder: Any, start: Any, end: Any, amount: Any) -> Any:
    if not is_packet(start):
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


def _in_pieces(builder: Any, count: int, emit: Emit, *packets: Any) -> Any:
    """Apply `emit` to so many bytes of the packets at a time."""
    size = 4 * packets[0].type.count
    every = [builder.bitcast(packet, ir.VectorType(I8, size)) for packet in packets]
    pieces = [
        emit(builder, *[shuffle(builder, value, range(at, at + count)) for value in every])
        for at in range(0, size, count)
    ]
    while len(pieces) > 1:
        count *= 2
        both = ir.VectorType(I32, count)(list(range(count)))
        pieces = [
            builder.shuffle_vector(*pieces[n : n + 2], both) for n in range(0, len(pieces), 2)
        ]
    return builder.bitcast(pieces[0], packets[0].type)


def _scale_on_neon(builder: Any, color: Any, light: Any) -> Any:
    """From the portable form, LLVM makes three times as many instructions."""
    product = call_llvm(
        builder, "aarch64.neon.umull", ir.VectorType(ir.IntType(16), 8), color, light
    )
    return call_llvm(builder, "aarch64.neon.uqrshrn", color.type, product, I32(7))


def _average_on_neon(builder: Any, a: Any, b: Any) -> Any:
    return call_llvm(builder, "aarch64.neon.urhadd", a.type, a, b)


def _scale_bytes(builder: Any, color: Any, light: Any) -> Any:
    if is_neon():
        return _in_pieces(builder, 8, _scale_on_neon, color, light)
    count = 4 * color.type.count
    narrow, wide = ir.VectorType(I8, count), ir.VectorType(ir.IntType(16), count)
    a, b = (builder.zext(builder.bitcast(value, narrow), wide) for value in (color, light))
    product = builder.lshr(builder.add(builder.mul(a, b), wide([64] * count)), wide([7] * count))
    capped = call_llvm(builder, "umin", wide, product, wide([255] * count))
    return builder.bitcast(builder.trunc(capped, narrow), color.type)


def _add_bytes(builder: Any, a: Any, b: Any) -> Any:
    narrow = ir.VectorType(I8, 4 * a.type.count)
    terms = (builder.bitcast(value, narrow) for value in (a, b))
    return builder.bitcast(call_llvm(builder, "uadd.sat", narrow, *terms), a.type)


def _average_bytes(builder: Any, a: Any, b: Any) -> Any:
    if is_neon():
        return _in_pieces(builder, 16, _average_on_neon, a, b)
    count = 4 * a.type.count
    narrow, wide = ir.VectorType(I8, count), ir.VectorType(ir.IntType(16), count)
    x, y = (builder.zext(builder.bitcast(value, narrow), wide) for value in (a, b))
    one = wide([1] * count)
    mean = builder.lshr(builder.add(builder.add(x, y), one), one)
    return builder.bitcast(builder.trunc(mean, narrow), a.type)


lanewise(language.add_bytes, int=_add_bytes)
lanewise(language.average_bytes, int=_average_bytes)
lanewise(language.scale_bytes, int=_scale_bytes)
lanewise(language.truncate, gives="int", float=_truncate)
lanewise(language.to_bits, gives="int", float=_to_bits)
lanewise(language.from_bits, gives="float", int=_from_bits)
lanewise(language.mix_bytes, int=_mix_bytes)
lanewise(language.lowest_bit, int=lambda b, x: call_llvm(b, "cttz", x.type, x, ir.IntType(1)(0)))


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
