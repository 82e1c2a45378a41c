"""The kernel cache, through real processes."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import python

from raylume.errors import RaylumeError, RaylumeWarning
from raylume.hosts import scores
from raylume.simd import kernel
from raylume.simd.cache import cached
from raylume.simd.fingerprint import fingerprint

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
    code = "import sys, raylume.cli.commands; print({'numba', 'pygame'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="files have no owner's number here")
def test_an_entry_that_another_user_may_have_written_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", str(tmp_path))
    assert cached("key", lambda: b"first") == cached("key", lambda: b"second") == b"first"
    (entry,) = tmp_path.iterdir()
    entry.chmod(0o666)
    assert cached("key", lambda: b"second") == cached("key", lambda: b"third") == b"second"
    monkeypatch.setattr(os, "geteuid", lambda: entry.stat().st_uid + 1)
    assert cached("key", lambda: b"third") == b"third"


def test_one_entry_cannot_be_passed_off_as_another(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", str(tmp_path))
    cached("one", lambda: b"one")
    (entry,) = tmp_path.iterdir()
    entry.rename(entry.with_stem(fingerprint("two")))
    assert cached("two", lambda: b"two") == b"two"


def test_a_generous_umask_keeps_the_cache_working(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", str(tmp_path))
    before = os.umask(0)
    try:
        cached("key", lambda: b"first")
    finally:
        os.umask(before)
    assert cached("key", lambda: b"second") == b"first"


def test_a_tilde_names_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", "~/x")
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    assert cached("key", lambda: b"first") == cached("key", lambda: b"second") == b"first"
    assert len(list((tmp_path / "x").iterdir())) == 1


def test_a_user_with_no_home_and_no_passwd_entry_can_compile_and_play(tmp_path, monkeypatch):
    pwd = pytest.importorskip("pwd")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    for name in "HOME", "RAYLUME_CACHE", "XDG_CACHE_HOME", "XDG_DATA_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    assert kernel(lambda number: number + 1)(2) == 3
    assert scores.best_score("ski") == 0
    with pytest.warns(RaylumeWarning, match="no home"):
        scores.keep_score("ski", 10)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_described_is_never_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", str(tmp_path))
    unknown = object()
    assert [cached(unknown, lambda code=code: code) for code in (b"a", b"b")] == [b"a", b"b"]


def test_threads_build_different_things_at_once_and_the_same_thing_once(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYLUME_CACHE", str(tmp_path))
    both, built = threading.Barrier(2), []

    def build(key):
        built.append(key)
        both.wait(timeout=60)
        return key.encode()

    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda key: cached(key, lambda: build(key)), "aabb")
    assert (b"".join(found), sorted(built)) == (b"aabb", ["a", "b"])
