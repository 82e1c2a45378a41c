"""The code that other CPUs and systems run. It is compiled here, without bounds checks."""

import os
import subprocess
import sys
from pathlib import Path

import draw_examples
import lief
import llvmlite.binding as llvm
import pytest
from draw_examples import ONE_FOR_EACH_ENGINE, least_share_alike
from PIL import Image
from support import python, share_within

import raylume
from raylume.simd import kernel

pytestmark = pytest.mark.thorough

TESTS = Path(__file__).parents[1]
EVERYWHERE = {"memcpy", "memmove", "memset", "floor", "floorf"}
SUPPLIED = {
    "linux": EVERYWHERE,
    "darwin": EVERYWHERE | {"bzero", "__bzero", "memset_pattern16"},
    "win32": EVERYWHERE | {"__chkstk"},
}
"""The loader looks symbols up in the process, where each system's C library has these."""


def cross_compile(folder, machines):
    env = {"RAYLUME_CHECKED": None, "PYTHONPATH": os.pathsep.join(sys.path)}
    result = python(TESTS / "simd/cross_compile.py", folder, *machines, env=env)
    assert result.returncode == 0, result.stderr


def needed_symbols(path):
    binary = lief.parse(path)
    if isinstance(binary, lief.MachO.Binary):
        return {symbol.name.removeprefix("_") for symbol in binary.imported_symbols}
    return {symbol.name for symbol in binary.symbols if symbol.name and not symbol.shndx}


def test_objects_need_only_symbols_that_the_loader_supplies(tmp_path):
    machines = ["x86-64-v4@win32", "x86-64-v3@darwin", "neon@darwin"]
    cross_compile(tmp_path, machines)
    for machine in machines:
        needed = set().union(*map(needed_symbols, (tmp_path / machine).iterdir()))
        needed = {name for name in needed if not name.startswith("raylume.")}  # in other parts
        assert needed, "no symbols were read"
        assert needed <= SUPPLIED[machine.partition("@")[2]], machine


def test_the_loader_supplies_them_on_this_system():
    kernel(lambda: 0)()
    names = SUPPLIED[sys.platform]
    if "x86" not in llvm.get_process_triple():
        names = names - {"__bzero"}
    assert [name for name in names if not llvm.address_of_symbol(name)] == []


@pytest.fixture
def emulate(tmp_path):
    """Run x86-64 Python on one of QEMU's CPUs."""
    program = os.environ.get("RAYLUME_X86_PYTHON")
    if not program:
        pytest.skip("needs QEMU, and RAYLUME_X86_PYTHON from .ci/install-x86-python")
    (tmp_path / "raylume").symlink_to(Path(raylume.__file__).parent)

    def emulate(cpu, *args, target=""):
        env = os.environ | {"QEMU_CPU": cpu, "PYTHONPATH": str(tmp_path), "RAYLUME_TARGET": target}
        env["RAYLUME_CHECKED"] = "0"
        result = subprocess.run([program, *args], env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "compiling" not in result.stderr, "the cache's keys depend on the host"
        return result.stdout.strip()

    return emulate


def test_each_engine_draws_the_native_picture_as_x86_64_code(emulate, tmp_path):
    # NumPy needs v2, so the target below that is pinned rather than detected.
    runs = [
        ("Nehalem", "x86-64", "x86-64"),
        ("Nehalem", "", "x86-64-v2"),
        ("Haswell", "", "x86-64-v3"),
    ]
    cross_compile(tmp_path, [f"{target}@linux" for _, _, target in runs])
    for cpu, pinned, target in runs:
        folder = tmp_path / f"{target}@linux"
        ran = emulate(cpu, draw_examples.__file__, folder, *ONE_FOR_EACH_ENGINE, target=pinned)
        assert ran == target
        for name in ONE_FOR_EACH_ENGINE:
            emulated, native = (Image.open(where / f"{name}.png") for where in (folder, tmp_path))
            assert share_within(emulated, native, 2) > least_share_alike(name), (target, name)
            assert share_within(emulated, native, 24) > 0.995, (target, name)


def test_avx_is_not_used_where_the_system_does_not_save_its_registers(emulate):
    code = "from raylume.simd.machine import this_machine; print(this_machine().target.name)"
    assert emulate("Haswell,-xsave", "-c", code) == "x86-64-v2"
