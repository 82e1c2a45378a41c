"""Machine code that comes with the package, and large kernels in several objects."""

import shutil
from pathlib import Path

from support import python

import raylume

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
