"""The words of `language` that work across lanes: making, rearranging and reducing packets."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from raylume.simd import language
from raylume.simd.backend.arithmetic import GREATER, LESSER, Emit, is_packet, plain
from raylume.simd.backend.rules import I8, I32, I64, Meaning, ask, call_llvm, is_neon, rule
from raylume.simd.backend.values import (
    SCALARS,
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
)
from raylume.simd.machine import Target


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


def _byte_shuffle(target: Target) -> str | None:
    if "ssse3" in target.features:
        return "x86.ssse3.pshuf.b.128"
    return {"aarch64": "aarch64.neon.tbl1.v16i8", "wasm32": "wasm.swizzle"}.get(target.architecture)


@rule(language.doubled)
def _doubled(kind: Any) -> Meaning:
    lanes = [*range(kind.width)] * 2
    return PacketType(kind.element, len(lanes)), lambda c, b, packet: shuffle(b, packet, lanes)


@rule(language.shuffled)
def _shuffled(kind: Any, order: Any) -> Meaning:
    if not isinstance(kind, PacketType) or kind.width != 4 or order != PacketType("int", 4):
        return None

    def emit(context: Any, builder: Any, *packets: Any) -> Any:
        sixteen = ir.VectorType(I8, 16)
        source, numbers = (builder.bitcast(packet, sixteen) for packet in packets)
        if name := ask(_byte_shuffle):
            signature = ir.FunctionType(sixteen, [sixteen, sixteen])
            function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
            return builder.bitcast(builder.call(function, [source, numbers]), kind.llvm)
        moved = source
        for place in map(I32, range(16)):
            number = builder.and_(builder.extract_element(numbers, place), I8(15))
            moved = builder.insert_element(moved, builder.extract_element(source, number), place)
        return builder.bitcast(moved, kind.llvm)

    return kind, emit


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


def _reduction(function: Any, for_floats: Emit, for_ints: str, for_neon: str = "") -> None:
    @rule(function)
    def meaning(kind: Any) -> Meaning:
        if not isinstance(kind, PacketType) or kind.element == "mask":
            return None

        def emit(context: Any, builder: Any, packet: Any) -> Any:
            if kind.element == "int":
                lane = call_llvm(builder, f"vector.reduce.{for_ints}", I32, packet)
            elif for_neon and is_neon():
                four = _fold(builder, packet, for_floats, 4)
                lane = call_llvm(builder, f"vector.reduce.{for_neon}", four.type.element, four)
            else:
                lane = builder.extract_element(_fold(builder, packet, for_floats, 1), I32(0))
            return lane_to_scalar(builder, lane, kind.element)

        return SCALARS[kind.element], emit


_reduction(language.least, LESSER, "smin", "fmin")
_reduction(language.greatest, GREATER, "smax", "fmax")
_reduction(language.total, plain("fadd"), "add")


def _reduction_by_axis(function: Any, combine: Emit) -> None:
    def both(builder: Any, a: Any, b: Any, *orders: list[int]) -> Any:
        lanes = [builder.shuffle_vector(a, b, ir.VectorType(I32, 4)(order)) for order in orders]
        return combine(builder, *lanes)

    def emit(context: Any, builder: Any, vectors: Any) -> Any:
        x, y, z = (_fold(builder, part, combine, 4) for part in split(builder, vectors))
        xy, zz = (both(builder, *pair, [0, 4, 1, 5], [2, 6, 3, 7]) for pair in ((x, y), (z, z)))
        return both(builder, xy, zz, [0, 1, 4, 5], [2, 3, 6, 7])

    rule(function)(lambda _: (PacketType("float", 4), emit))


_reduction_by_axis(language.least_by_axis, LESSER)
_reduction_by_axis(language.greatest_by_axis, GREATER)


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
        if not is_packet(mask):
            return mask
        folded = _fold(builder, mask, plain("or_"), 4)
        bits = (_narrowed if is_neon() else _signs)(builder, folded)
        return builder.icmp_unsigned("!=", bits, I64(0))

    return (types.boolean, emit) if element_of(kind) == "mask" else None


@rule(language.lane_bits)
def _lane_bits(kind: Any) -> Meaning:
    if not isinstance(kind, PacketType) or kind.element != "mask":
        return None
    return types.int64, lambda c, b, mask: _signs(b, mask)


@rule(language.lane_bytes)
def _lane_bytes(kind: Any) -> Meaning:
    if kind != PacketType("mask", 8):
        return None
    return types.int64, lambda c, b, mask: b.bitcast(b.trunc(mask, ir.VectorType(I8, 8)), I64)


def rgb_bytes(builder: Any, pixels: Any) -> Any:
    """Packed colours without their fourth bytes."""
    count = 4 * pixels.type.count
    every = builder.bitcast(pixels, ir.VectorType(I8, count))
    return shuffle(builder, every, [i for i in range(count) if i % 4 < 3])
