"""Every operation against NumPy, at each width."""

import operator
import re
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from raylume import simd
from raylume.simd import (
    Kernel,
    Record,
    Vec3,
    f32,
    i32,
    inline,
    kernel,
    load,
    ramp,
    select,
    splat,
    store,
)
from raylume.simd.machine import Machine

COUNT = 64
RANDOM = np.random.default_rng(1)
A, B = np.float32(RANDOM.uniform(-9, 9, (2, COUNT)))
A[:8], B[:8] = [0, 1, np.nan, 2, np.inf, -1, 3, -0.5], [0, 1, 1, np.nan, 1, -np.inf, 3, 0]
WHOLE, OTHER = np.int32(RANDOM.integers(-1000, 1000, (2, COUNT)))
OTHER[:4] = WHOLE[:4]
FINITE = np.nan_to_num(A, posinf=5)
SMALL, POSITIVE = OTHER & 15, np.abs(FINITE) + np.float32(0.01)

pytestmark = pytest.mark.parametrize("width", [4, 8, 16])


def lanewise(function, a, b, dtype, width):
    helper = inline(function)

    @kernel
    def run(a, b, out):
        for at in range(0, COUNT, width):
            store(out, at, helper(load(a, at, width), load(b, at, width)))

    out = np.zeros(COUNT, dtype)
    run(a, b, out)
    return out


@pytest.mark.parametrize(
    ("function", "a", "b"),
    [
        (lambda a, b: a + b, A, B),
        (lambda a, b: a - b, A, B),
        (lambda a, b: a * b, A, B),
        (lambda a, b: a / b, A, B),
        (lambda a, b: -a + abs(b), A, B),
        (lambda a, b: 2 - a * 0.5, A, B),
        (lambda a, b: a * b - a + 7, WHOLE, OTHER),
        (lambda a, b: (a & b) + (a | 5) + (a ^ b) + ~a - abs(-b), WHOLE, OTHER),
        (lambda a, b: (a << b) + (a >> b), WHOLE, SMALL),
        (lambda a, b: a / 4 + b, WHOLE, A),
    ],
)
def test_operators(function, a, b, width):
    with np.errstate(all="ignore"):
        expected = function(a, b)
    dtype = np.float32 if expected.dtype.kind == "f" else np.int32
    np.testing.assert_array_equal(lanewise(function, a, b, dtype, width), expected.astype(dtype))


@pytest.mark.parametrize(("a", "b"), [(A, B), (WHOLE, OTHER)])
def test_comparisons_and_masks(a, b, width):
    def bits(a, b):
        simple = (
            select(a < b, 1, 0) | select(a <= b, 2, 0) | select(a > b, 4, 0) | select(a >= b, 8, 0)
        )
        joined = select((a > 0) & ~(b > 0), 64, 0) | select((a > 0) | (b > 0), 128, 0)
        return simple | select(a == b, 16, 0) | select(a != b, 32, 0) | joined

    masks = [getattr(operator, name)(a, b) for name in ("lt", "le", "gt", "ge", "eq", "ne")]
    masks += [(a > 0) & ~(b > 0), (a > 0) | (b > 0)]
    expected = sum(mask << bit for bit, mask in enumerate(masks))
    np.testing.assert_array_equal(lanewise(bits, a, b, np.int32, width), expected)


@pytest.mark.parametrize(
    ("function", "a", "b", "expected", "tolerance"),
    [
        (lambda a, b: simd.minimum(a, b), A, B, np.where(A < B, A, B), 0),
        (lambda a, b: simd.maximum(a, b), A, B, np.where(A > B, A, B), 0),
        (
            lambda a, b: simd.clamp(a, -99, 99) - simd.minimum(a, b),
            WHOLE,
            OTHER,
            WHOLE.clip(-99, 99) - np.minimum(WHOLE, OTHER),
            0,
        ),
        (lambda a, b: simd.lesser(a, b), A, POSITIVE, np.fmin(A, POSITIVE), 0),
        (lambda a, b: simd.greater(a, b), A, POSITIVE, np.fmax(A, POSITIVE), 0),
        (lambda a, b: simd.with_sign(a, b), POSITIVE, A, np.copysign(POSITIVE, A), 0),
        (
            lambda a, b: simd.at_least(a, b),
            FINITE,
            POSITIVE[::-1].copy(),
            np.fmax(FINITE, POSITIVE[::-1]),
            0,
        ),
        (lambda a, b: simd.at_most(a, 2.0), FINITE, B, np.fmin(FINITE, 2), 0),
        (lambda a, b: simd.fraction(a), FINITE, B, FINITE % 1, 0),
        (lambda a, b: simd.exponent(a), POSITIVE, B, np.floor(np.log2(POSITIVE)), 0),
        (lambda a, b: simd.sqrt(a), POSITIVE, B, np.sqrt(POSITIVE), 0),
        (lambda a, b: simd.floor(a), A, B, np.floor(A), 0),
        (lambda a, b: simd.truncate(a), FINITE, B, np.trunc(FINITE), 0),
        (
            lambda a, b: simd.ceil_int(a) * 100 + simd.floor_int(a),
            FINITE,
            B,
            np.ceil(FINITE) * 100 + np.floor(FINITE),
            0,
        ),
        (lambda a, b: simd.from_bits(simd.to_bits(a) + (1 << 23)), POSITIVE, B, POSITIVE * 2, 0),
        (lambda a, b: simd.mix(a, b, 0.25), FINITE, POSITIVE, FINITE * 0.75 + POSITIVE / 4, 1e-6),
        (
            lambda a, b: simd.sin(a) + 2 * simd.cos(b),
            FINITE,
            POSITIVE,
            np.sin(FINITE) + 2 * np.cos(POSITIVE),
            5e-6,
        ),
        (
            lambda a, b: simd.atan2(a, b),
            FINITE,
            WHOLE / np.float32(99),
            np.arctan2(FINITE, WHOLE / 99),
            2e-6,
        ),
        (lambda a, b: simd.log2(a), POSITIVE, B, np.log2(POSITIVE), 1e-6),
        (lambda a, b: simd.exp2(a) / b, FINITE, np.exp2(FINITE), np.ones(COUNT), 4e-6),
    ],
)
def test_functions(function, a, b, expected, tolerance, width):
    np.testing.assert_allclose(lanewise(function, a, b, np.float32, width), expected, 0, tolerance)


def test_mix_bytes(width):
    a, b = RANDOM.integers(0, 256, (2, COUNT, 4), np.uint8)
    mixed = lanewise(
        lambda a, b: simd.mix_bytes(a, b, (a & 255) + 1),
        a.view(np.int32).ravel(),
        b.view(np.int32).ravel(),
        np.int32,
        width,
    )
    amount = a[:, :1].astype(int) + 1
    np.testing.assert_array_equal(
        mixed.view(np.uint8).reshape(-1, 4), (a * (256 - amount) + b * amount) >> 8
    )


def test_scale_bytes(width):
    a, b = RANDOM.integers(0, 256, (2, 4 * COUNT), np.uint8)
    words = a.view(np.int32), b.view(np.int32)
    scaled = lanewise(lambda a, b: simd.scale_bytes(a, b), *words, np.int32, width)
    expected = np.minimum(np.floor(a * (b / 128) + 0.5), 255)
    np.testing.assert_array_equal(scaled.view(np.uint8), expected)


def test_adding_and_averaging_bytes(width):
    a, b = RANDOM.integers(0, 256, (2, 4 * COUNT), np.uint8)
    words, whole = (a.view(np.int32), b.view(np.int32)), a.astype(int) + b
    added = lanewise(lambda a, b: simd.add_bytes(a, b), *words, np.int32, width)
    mean = lanewise(lambda a, b: simd.average_bytes(a, b), *words, np.int32, width)
    np.testing.assert_array_equal(added.view(np.uint8), np.minimum(whole, 255))
    np.testing.assert_array_equal(mean.view(np.uint8), (whole + 1) // 2)


def test_rearranging(width):
    class Held(Record):
        points: Annotated[Vec3, simd.packet_field(np.float32, width, vector=True)]

    numbers, part = 3 * width, width // 4

    @kernel
    def run(rows, held, columns, reversed_rows, last_quarter):
        held.points = simd.deinterleaved(load(rows.flat, 0, numbers))
        simd.store_columns(columns, 0, held.points)
        backward = simd.column_of(columns, width - 1 - ramp(width))
        simd.store_vectors(reversed_rows, 0, width, backward)
        store(last_quarter, 0, simd.quarter(held.points.y, 3))

    rows = FINITE[:numbers].reshape(width, 3)
    columns, reversed_rows, last = (np.zeros(s, np.float32) for s in ((3, width), (width, 3), part))
    run(rows, Held.zeros(), columns, reversed_rows, last)
    assert (columns == rows.T).all() and (reversed_rows == rows[::-1]).all()
    assert (last == rows[-part:, 1]).all()


def test_reductions(width):
    @kernel
    def run(values, out):
        packet = load(values, 8, width)
        out[0], out[1], out[2] = simd.least(packet), simd.greatest(packet), simd.total(packet)
        out[3], out[4] = simd.lane_bits(packet > 0), simd.lowest_bit(simd.lane_bits(packet > 0))
        out[5] = int(simd.any_of(packet == packet[width - 1])) + 2 * simd.any_of(packet > 1e6)
        out[6] = int(simd.all_of(packet < 1e6)) + 2 * simd.all_of(packet != packet[1])

    for values in (A, WHOLE):
        run(values, out := np.zeros(7))
        lanes = values[8 : 8 + width]
        bits = int(((lanes > 0) << np.arange(width)).sum())
        expected = lanes.min(), lanes.max(), lanes.sum(), bits, np.argmax(lanes > 0), 1, 1
        np.testing.assert_allclose(out, expected, atol=1e-5)


def test_vectors(width):
    @kernel
    def run(points, out):
        lane = ramp(width)
        a, b = Vec3(points[lane, 0], points[lane, 1], points[lane, 2]), Vec3(1, -2, 0.5)
        result = simd.cross(a, b) + simd.unit(a) * simd.dot(a, b) - b / 2 + 3 * -a
        simd.store_vectors(out, 0, width, select(a.x > 0, result, simd.maximum(abs(a), b)))

    a, b = np.float32(RANDOM.normal(size=(width, 3))), np.array([1, -2, 0.5])
    run(a, out := np.zeros_like(a))
    result = (
        np.cross(a, b) + a / np.linalg.norm(a, axis=1)[:, None] * (a @ b)[:, None] - b / 2 - 3 * a
    )
    np.testing.assert_allclose(
        out, np.where(a[:, :1] > 0, result, np.maximum(abs(a), b)), atol=1e-5
    )


class Ball(Record):
    position: Vec3
    mass: f32
    kind: i32


class Table(NamedTuple):
    balls: np.ndarray
    push: Vec3
    is_heavy: bool


def test_records_and_gathers(width):
    @kernel
    def run(table, order, out):
        for ball in table.balls[1:]:
            ball.position += table.push
        picked = table.balls[load(order, 0, width)]
        store(out, 0, picked.position.y + picked.kind + (picked.mass if table.is_heavy else 0.0))

    balls = Ball.zeros(20)
    balls["position"], balls["mass"], balls["kind"] = A[4:].reshape(20, 3), B[8:28], WHOLE[:20]
    order = np.uint8(RANDOM.integers(2, 20, width))
    expected = balls["position"][order, 1] + 2 + balls["kind"][order] + balls["mass"][order]
    run(Table(balls, Vec3(1, 2, 3), True), order, out := np.zeros(width, np.float32))
    np.testing.assert_allclose(out, expected, atol=1e-4)


def test_tails_touch_nothing_beyond(width):
    def source(values, out, count):
        simd.store_some(out, 1, count, simd.load_some(values, 0, count, splat(0, width)) + 1)

    run = Kernel(source, checked=True)
    for count in range(1, width + 1):
        run(WHOLE[:count].copy(), out := np.zeros(count + 1, np.int32), count)
        assert out.tolist() == [0, *(WHOLE[:count] + 1)]


def test_shuffles_prefetches_and_unfused_products(width):
    @kernel
    def run(values, order, moved, errors):
        simd.prefetch(simd.address_of(values, 1 << 40))
        store(moved, 0, simd.shuffled(load(values, 0, 4), load(order, 0, 4)))
        a, b = load(values, 0, width), load(values, 1, width)
        store(errors, 0, simd.unfused(a * b) - simd.unfused(b * a))
        return simd.address_of(values, 3)

    order = np.uint8(np.arange(16).reshape(4, 4)[[2, 0, 3, 3]]).ravel().view(np.int32)
    moved, errors = np.zeros(4, np.float32), np.ones(width, np.float32)
    assert run(POSITIVE, order, moved, errors) == POSITIVE[3:].ctypes.data
    assert moved.tolist() == POSITIVE[[2, 0, 3, 3]].tolist()
    assert not errors.any()


def test_doubled_masks_become_bytes(width):
    @kernel
    def run(values, out):
        out[0] = simd.lane_bytes(simd.doubled(load(values, width, 4)) > ramp(8) - 4)

    run(FINITE, out := np.zeros(1, np.int64))
    expected = np.tile(FINITE[width : width + 4], 2) > np.arange(8) - 4
    assert out.view(np.uint8).tolist() == (expected * 255).tolist()


def test_special_stores(width):
    @kernel
    def run(table, gathered, rgb, masked):
        simd.store_gathered(gathered, 0, table, ramp(width) * 9 - 1)
        simd.store_rgb(rgb, 0, load(table, 0, width))
        simd.fill(masked, 7)
        simd.store_some_where(masked, 1, (ramp(width) & 1) == 0, ramp(width))

    gathered, masked = np.zeros((2, width), np.int32)
    run(WHOLE, gathered, rgb := np.zeros(3 * width, np.uint8), masked)
    assert gathered.tolist() == WHOLE[np.minimum(np.arange(width) * 9 - 1, COUNT - 1)].tolist()
    assert rgb.tolist() == WHOLE[:width].view(np.uint8).reshape(-1, 4)[:, :3].ravel().tolist()
    assert masked.tolist() == [lane - 1 if lane % 2 else 7 for lane in range(width)]


@pytest.mark.parametrize("access", range(5))
def test_checked_mode_catches_every_kind_of_access(access, width):
    def source(array, at, access):
        if access == 0:
            array[0] = load(array, at, width)[0]
        elif access == 1:
            store(array, at, ramp(width))
        elif access == 2:
            array[0] = array[ramp(width) + at][0]
        elif access == 3:
            array[0] = len(array[at : at + width])
        else:
            array[at if at < 0 else at + width - 1] = 1

    run = Kernel(source, checked=True)
    run(np.zeros(width, np.int32), 0, access)
    for at in (-1, 1):
        with pytest.raises(IndexError):
            run(np.zeros(width, np.int32), at, access)


@pytest.mark.parametrize(
    ("machine", "lanes", "pattern"),
    [
        (Machine.named("x86-64-v3", "linux"), 8, r"vfmadd\w+ps.*%[xy]mm"),
        (Machine.named("x86-64-v4", "linux"), 16, r"vfmadd\w+ps.*%[xyz]mm"),
        (Machine.named("neon", "linux"), 4, r"fmla\s+v\d+\.4s"),
    ],
)
def test_each_cpu_gets_whole_register_instructions(machine, lanes, pattern, width):
    def source(a):
        packet = load(a, 0, width)
        store(a, 0, select(packet > 0, packet * packet + 3, simd.sqrt(packet)))

    assert machine.target.register_lanes == lanes
    assembly = Kernel(source, checked=False).assembly(A, machine=machine)
    assert len(re.findall(pattern, assembly)) == max(1, width // lanes)


def test_reductions_by_axis(width):
    @kernel
    def run(values, out):
        vectors = simd.load_columns(values, 0, simd.ramp(width))
        store(out[0], 0, simd.least_by_axis(vectors))
        store(out[1], 0, simd.greatest_by_axis(vectors))

    values = np.random.default_rng(width).normal(size=(3, width)).astype(np.float32)
    run(values, out := np.zeros((2, 4), np.float32))
    assert (out == np.array([values.min(axis=1), values.max(axis=1)])[:, [0, 1, 2, 2]]).all()
