"""Machine code that comes with the package, and large kernels in several objects."""

import shutil
from pathlib import Path

import llvmlite.binding as llvm
import pytest
from support import python

import raylume
from raylume.simd.backend.splitting import parts_of

SHIP = """
from pathlib import Path
import raylume as rl
from raylume.hosts.preparing import ship
from raylume.simd.machine import this_machine
rl.one_bit(rl.Frame((8, 8), ('color',)))
ship({this_machine(): Path("raylume/kernels")})
"""
USE = "import sys, raylume as rl; rl.one_bit(rl.Frame((8, 8), ('color',))); print('numba' in sys.modules)"


def test_shipped_code_needs_no_numba_until_the_source_is_edited(tmp_path):
    ignored = shutil.ignore_patterns("examples", "kernels")
    copy = shutil.copytree(Path(raylume.__file__).parent, tmp_path / "raylume", ignore=ignored)

    def run(code, cache):
        env = {"PYTHONPATH": tmp_path, "RAYLUME_CACHE": tmp_path / cache, "RAYLUME_CHECKED": 0}
        result = python("-c", code, env=env, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result.stdout + result.stderr

    run(SHIP, "first")
    assert run(USE, "second") == "False\n"
    with (copy / "film/dither.py").open("a") as source:
        source.write("EDITED = True\n")
    assert run(USE, "third").startswith("True\nraylume: compiling dithering;")


def function(name, lines, *callees, linkage="internal "):
    body = [f"  call void @{callee}()" for callee in callees] + lines * ["  fence seq_cst"]
    return "\n".join([f"define {linkage}void @{name}() {{", *body, "  ret void", "}\n"])


@pytest.mark.parametrize(("lines", "count"), [(10, 1), (500, 2), (7000, 3)])
def test_parts_define_each_long_function_once_and_keep_short_ones_beside_their_callers(
    lines, count
):
    whole = function("entry", 1, "twice", "twice", "once", "tiny", linkage="")
    whole += function("twice", lines, "tiny") + function("once", lines) + function("tiny", 1)
    parts = [llvm.parse_assembly(text) for text in parts_of(whole)]
    assert len(parts) == count
    for part in parts:
        part.verify()
    names = [f.name for part in parts for f in part.functions if not f.is_declaration]
    defined = [name.partition(".")[0] for name in names]  # A cut function gains a digest.
    assert sorted(defined) == ["entry", "once", *["tiny"] * min(count, 2), "twice"]
