"""Compiling ahead of need."""

import threading
from pathlib import Path

import pytest
from gltf_builder import arm
from support import python

import raylume as rl
from raylume.hosts.freezing import makes_kernels, plays_game
from raylume.hosts.preparing import run_all

WATCH = """
import raylume as rl, numpy as np
from raylume.simd.kernel import loaded
def nothing_loads_in(work):
    before = len(loaded)
    work()
    assert loaded[before:] == [], [entries["entry"][0] for entries in loaded[before:]]
"""
EDITS = """
level = rl.load("example:dungeon")
rl.prepare(level)
def play():
    player, arm = rl.Walker(level, level.camera.eye), rl.Group(rl.load("arm.gltf"))
    glass = rl.Material("white", roughness=0.2, texture=np.zeros((8, 8, 4), np.uint8))
    for thing in rl.Box((0, 0, 0), (1, 1, 1)), arm, rl.Points([(1, 1, 1)]), rl.Sphere((2, 2, 0), 1, glass):
        level.add(thing).rotation = 0, 0, 30
        rl.render(level, size=(64, 48), outputs=("color", "depth", "ids"), time=1)
    arm.pose(0, 0.5)
    level.set_wall(2, 7, 0)
    player.step((1, 0), 0.1)
    level.sees(player, arm), level.path(player, (2.5, 13.5)), rl.occluded(level, player.position, (1, 0, 0))
    rl.render(level, size=(64, 48), samples=4)
nothing_loads_in(play)
"""
EVERYTHING = """
from raylume.formats.examples import EXAMPLES
from raylume.hosts import catalogue, preparing, rehearsals
from raylume.viewers import viewer
rl.prepare()
assert not preparing.kernels_never_loaded(), preparing.kernels_never_loaded()
def use():
    for name in *[f"example:{name}" for name in EXAMPLES], "arm.gltf":
        scene = rl.load(name)
        for engine in None, "trace", "raster", "path":
            rl.render(scene, size=(32, 24), engine=engine, samples=2, outputs=("color", "albedo", "uv"))
            rehearsals.play(viewer(scene, engine=engine))
    rehearsals.play(catalogue.find_game(CATCH))
nothing_loads_in(use)
"""


@pytest.mark.thorough
@pytest.mark.parametrize("code", [EDITS, EVERYTHING], ids=["edits to a level", "the whole library"])
def test_no_kernel_is_missing_from_what_is_prepared(code, write, tmp_path):
    write("arm.gltf", arm().text())
    catch = str(Path(__file__).parents[2] / "examples/catch.py")
    result = python("-c", f"CATCH = {catch!r}" + WATCH + code, cwd=tmp_path, timeout=1800)
    assert result.returncode == 0, result.stderr


def test_progress_comes_on_the_callers_thread_while_work_goes_on():
    reports, is_released = [], threading.Event()

    def progress(done):
        reports.append((done, threading.current_thread()))
        if done == 0.5:
            is_released.set()

    run_all([lambda: None, lambda: is_released.wait(60)], 2, progress)
    fractions, threads = zip(*reports, strict=True)
    assert (set(fractions), set(threads)) == ({0, 0.5, 1}, {threading.current_thread()})
    assert list(fractions) == sorted(fractions)


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_all([lambda: 1 / 0])


@pytest.mark.parametrize(
    "settings",
    [{"scene": 3}, {"engine": "trace"}, {"scene": rl.Scene([]), "engine": "cast"}, {"threads": 0}],
)
def test_bad_arguments_are_refused_before_anything_compiles(settings):
    with pytest.raises(rl.RaylumeError):
        rl.prepare(**settings)


@pytest.mark.parametrize(
    ("source", "plays", "needs_numba"),
    [
        ("game = Game(); rl.play(game)", True, False),
        ("from raylume import load, play\nplay(Game())", True, False),
        ("sound.play()  # then rl.play(game)", False, False),
        ("session = Session(Game())", False, True),
        ("def make():\n  return simd.kernel(f)\nrl.play(game)", True, True),
    ],
)
def test_a_frozen_program_keeps_numba_only_for_kernels_that_were_not_seen(
    source, plays, needs_numba, write
):
    assert plays_game(write("main.py", source)) == plays
    assert makes_kernels(compile(source, "", "exec"), plays) == needs_numba
