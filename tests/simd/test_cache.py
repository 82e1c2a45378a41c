"""The kernel cache, through real processes."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import python

from raylume.errors import RaylumeError
from raylume.simd import kernel

HELPER = (
    "from raylume.simd import inline\nBONUS = {}\n@inline\ndef value():\n    return {} + BONUS\n"
)
PROGRAM = """
import sys, helper
from raylume.simd import kernel
@kernel
def answer():
    return helper.value()
print(answer(), "numba" in sys.modules)
"""


@pytest.fixture
def run(write, tmp_path):
    write("helper.py", HELPER.format(0, 1))
    program = write("program.py", PROGRAM)
    return lambda **env: python(
        "-B", program, env={"RAYLUME_CACHE": tmp_path / "cache"} | env, cwd=tmp_path
    )


def test_a_warm_start_needs_no_numba_and_an_edit_in_another_file_is_seen(run, write):
    cold, warm = run(), run()
    assert (cold.stdout, warm.stdout) == ("1 True\n", "1 False\n")
    assert "compiling" in cold.stderr
    assert not warm.stderr
    write("helper.py", HELPER.format(0, 2))
    assert run().stdout == "2 True\n"
    write("helper.py", HELPER.format(5, 2))
    assert run().stdout == "7 True\n"


def test_processes_compile_at_once_and_damage_is_repaired(run, tmp_path):
    with ThreadPoolExecutor() as pool:
        assert {result.stdout[:1] for result in pool.map(lambda _: run(), range(3))} == {"1"}
    (entry,) = (tmp_path / "cache").iterdir()
    assert run().stdout == "1 False\n"
    entry.write_bytes(entry.read_bytes()[:-9])
    assert (run().stdout, run().stdout) == ("1 True\n", "1 False\n")


def test_it_works_with_nowhere_to_keep_a_cache(run, tmp_path):
    before = set(tmp_path.iterdir())
    assert run(RAYLUME_CACHE=None, XDG_CACHE_HOME=None, HOME=os.devnull).stdout == "1 True\n"
    assert set(tmp_path.iterdir()) == before


def test_a_kernel_that_allocates_is_refused():
    @kernel
    def wasteful(count):
        return len(np.zeros(count))

    with pytest.raises(RaylumeError):
        wasteful(3)


def test_importing_and_help_need_no_numba_or_pygame():
    code = "import sys, raylume.cli; print({'numba', 'pygame'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"
