"""The same work through each interface, beside a floor that it cannot go below."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import Frames, best_ms, process_ms, turn, workload
from hosts import stepping

import raylume as rl
from raylume.games.session import Session

EXAMPLES = "dungeon", "whitted", "keep"
SIZES = (64, 64), (1280, 720), (3840, 2160)


def command(*args):
    return process_ms("-m", "raylume", *args)


@workload
def commands(bench):
    floor = "import numpy, llvmlite", process_ms("-c", "import numpy, llvmlite.binding")
    for name in EXAMPLES:
        for width, height in SIZES:
            size, out = f"{width}x{height}", bench.folder / "a.png"
            timer = command("render", f"example:{name}", "--size", size, "-o", out)
            bench.report(f"render {name} {size}", timer, *floor)
    bench.report("info", command("info", "example:keep"), *floor)
    bench.report("pack", command("pack", "example:keep", "-o", bench.folder / "a.rlm"), *floor)
    for name in "pong", "maze", "ski", "example:keep":
        bench.report(
            f"export {name}", command("export", name, "-o", bench.folder / "a.html"), *floor
        )


@workload
def first_start(bench):
    def cold(*args):
        with tempfile.TemporaryDirectory() as cache:
            began, env = time.perf_counter(), os.environ | {"RAYLUME_CACHE": cache}
            words = [sys.executable, "-m", "raylume", *args, "-o", bench.folder / "out.png"]
            subprocess.run(words, env=env, check=True, capture_output=True)
            return (time.perf_counter() - began) * 1e3

    for name in *EXAMPLES, "cornell":
        bench.report(f"first render of {name}", lambda name=name: cold("render", f"example:{name}"))
    for name in "pong", "maze", "ski":
        bench.report(f"first export of {name}", lambda name=name: cold("export", name))


@workload
def films(bench):
    scene, size, count = rl.load("example:dungeon"), (1280, 720), 60
    drawing, numbers = Frames(scene, turn(scene.camera.eye, count), size), iter(range(1000))
    for suffix in "", ".mp4", ".webm", ".gif", ".webp":

        def film(suffix=suffix):
            rl.animate(scene, bench.folder / f"{next(numbers)}{suffix}", size=size, frames=count)

        timer = lambda film=film: best_ms(film) / count  # noqa: E731
        bench.report(f"a frame of {suffix or 'a folder'}", timer, "drawing it", drawing)


@workload
def viewers(bench):
    for name in EXAMPLES:
        scene = rl.load(f"example:{name}")
        session = Session(scene, (1280, 720))
        devices = session.devices
        devices["width"], devices["height"], devices["seconds"] = 1280, 720, 1 / 60

        def frame(session=session):
            session.devices["draw_seconds"], session.devices["wheel"] = 0, 1e-6
            assert session.frame().shape == (720, 1280, 4)

        drawing = Frames(scene, [None], (1280, 720), threads=None)
        bench.report(f"view {name}", lambda f=frame: best_ms(f), "rl.render", drawing)


@workload
def environments(bench):
    import gymnasium as gym

    for name in "Navigate", "Maze", "Pong", "Ski":
        for size, steps in ((64, 64), 200), ((1280, 720), 20):
            env = gym.make(f"raylume/{name}-v0", size=size)
            actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
            bench.report(f"{name} {size[0]}x{size[1]}, a step", stepping(env, actions))


@workload
def loading(bench):
    import trimesh

    folder = bench.data("meshes")
    for suffix in "obj", "glb", "stl", "ply":
        path = max(folder.rglob(f"*.{suffix}"), key=lambda path: path.stat().st_size)
        timers = (
            lambda load=load, path=path: best_ms(lambda: load(path))
            for load in (rl.load, trimesh.load)
        )
        bench.report(f"loading {path.name}", next(timers), "trimesh", next(timers))
