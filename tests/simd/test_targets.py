"""Which target a CPU gets, and the packet widths that follow from it."""

import os
import pickle
import re

import numpy as np
import pytest
from support import WasmRunner, python

from raylume.errors import RaylumeError
from raylume.simd import (
    Kernel,
    inline,
    kernel,
    load,
    packet_field,
    packet_width,
    shuffled,
    sqrt,
    store,
)
from raylume.simd.machine import TARGETS, Machine, runnable_targets, this_machine
from raylume.simd.wasm import to_wasm

CORE_2 = {"sse3", "ssse3", "cx16", "sahf"}
NEHALEM = CORE_2 | {"sse4.1", "sse4.2", "popcnt"}
SANDY_BRIDGE = NEHALEM | {"avx", "xsave"}
HASWELL = SANDY_BRIDGE | {"avx2", "fma", "bmi", "bmi2", "f16c", "lzcnt", "movbe"}
KNIGHTS_LANDING = HASWELL | {"avx512f", "avx512cd"}
SKYLAKE_SERVER = KNIGHTS_LANDING | {"avx512bw", "avx512dq", "avx512vl"}

WIDTH = packet_width(1)
PADDED = 2 * WIDTH + 1


@pytest.mark.parametrize(
    ("architecture", "features", "best"),
    [
        ("x86_64", set(), "x86-64"),
        ("x86_64", CORE_2, "x86-64"),
        ("x86_64", NEHALEM, "x86-64-v2"),
        ("x86_64", SANDY_BRIDGE, "x86-64-v2"),
        ("x86_64", HASWELL - {"movbe"}, "x86-64-v2"),
        ("x86_64", HASWELL, "x86-64-v3"),
        ("x86_64", KNIGHTS_LANDING, "x86-64-v3"),
        ("x86_64", SKYLAKE_SERVER, "x86-64-v4"),
        ("aarch64", set(), "neon"),
        ("riscv64", set(), "riscv64"),
    ],
)
def test_a_cpu_gets_the_best_target_that_it_runs(architecture, features, best):
    assert runnable_targets(architecture, features)[0].name == best


def test_a_target_that_cannot_run_here_is_refused():
    code = "import raylume as rl; rl.render(rl.load('example:dungeon'), size=(8, 8))"
    message = python("-c", code, env={"RAYLUME_TARGET": "wasm"}).stderr.splitlines()[-1]
    assert "RaylumeError: RAYLUME_TARGET is 'wasm'" in message
    assert this_machine().target.name in message


@inline
def root_of_a_packet(numbers):
    store(numbers, 0, sqrt(load(numbers, 0, WIDTH)))


def test_one_process_compiles_each_target_with_its_own_width():
    roots = Kernel(lambda numbers: root_of_a_packet(numbers), checked=False)
    for target, register in {"x86-64-v4": "zmm", "x86-64-v2": "xmm", "x86-64-v3": "ymm"}.items():
        assembly = roots.assembly(np.ones(16, np.float32), machine=Machine.named(target, "linux"))
        assert re.findall(r"sqrtps.*%(.mm)", assembly) == [register]


def test_a_page_has_webassemblys_widths_and_python_sizes_memory_for_the_widest():
    padded = kernel(lambda: PADDED)
    assert WasmRunner(to_wasm({"padded": (padded, [])})).call("padded") == 9
    assert padded() == 2 * this_machine().target.register_lanes + 1
    assert len(np.zeros(PADDED)) == 33


def test_arithmetic_on_a_width_follows_the_target():
    def derived(width):
        return [-width, ~width, 64 // width, width - 1, width * width, 1 << width, 7 & width]

    for target in TARGETS.values():
        widths = pickle.loads(pickle.dumps(derived(WIDTH)))
        assert [width.on(target) for width in widths] == derived(target.register_lanes)


def test_a_width_that_could_not_follow_the_target_is_refused():
    both = WIDTH, PADDED
    with pytest.raises(RaylumeError, match="packet width"):
        kernel(lambda: both[0])()
    with pytest.raises(TypeError, match="fixed width"):
        packet_field(np.float32, WIDTH)


def test_a_cpu_with_no_byte_shuffle_gets_the_same_order(monkeypatch):
    def reverse(numbers, order):
        store(numbers, 0, shuffled(load(numbers, 0, 4), load(order, 0, 4)))

    numbers, order = (
        np.int32([1, 2, 3, 4]),
        np.arange(16, dtype=np.uint8).view(np.int32)[::-1].copy(),
    )
    assert "pshufb" not in kernel(reverse).assembly(
        numbers, order, machine=Machine.named("x86-64", "linux")
    )
    monkeypatch.setattr("raylume.simd.backend.lanes._byte_shuffle", lambda _: None)
    monkeypatch.setenv("RAYLUME_CACHE", os.devnull)
    kernel(reverse)(numbers, order)
    assert numbers.tolist() == [4, 3, 2, 1]
