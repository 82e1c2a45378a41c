"""The same work through each interface, beside a floor that it cannot go below."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from harness import Frames, best_ms, process_ms, turn, workload
from hosts import stepping

import raylume as rl
from raylume.games.session import Session
from raylume.hosts.catalogue import GAMES
from raylume.viewers import viewer

SMALL = "--size", "64x64", "-o", "a.png"
EXAMPLES = "example:dungeon", "example:whitted", "example:keep"
SIZE = 1280, 720


@workload
def commands(bench):
    floor = "import numpy, llvmlite", process_ms("-c", "import numpy, llvmlite.binding")

    def report(words, output=None):
        more = ["-o", bench.folder / output] if output else []
        bench.report(words, process_ms("-m", "raylume", *words.split(), *more), *floor)

    for name in EXAMPLES:
        for size in "64x64", "3840x2160":
            report(f"render {name} --size {size}", "a.png")
    report("info example:keep")
    report("pack example:keep", "a.rlm")
    for name in *GAMES, "example:keep":
        report(f"export {name}", "a.html")


@workload
def first_start(bench):
    def cold(*words):
        with tempfile.TemporaryDirectory() as cache:
            began, env = time.perf_counter(), os.environ | {"RAYLUME_CACHE": cache}
            command = [sys.executable, "-m", "raylume", *words]
            subprocess.run(command, env=env, cwd=bench.folder, check=True, capture_output=True)
            return (time.perf_counter() - began) * 1e3

    for name in EXAMPLES:
        bench.report(f"first render of {name}", partial(cold, "render", name, *SMALL))
    path_traced = partial(cold, "render", "example:cornell", *SMALL, "--engine", "path")
    bench.report("first path-traced picture", path_traced)
    for name in GAMES:
        bench.report(f"first export of {name}", partial(cold, "export", name, "-o", "a.html"))
    bottle = bench.data("gltf/models/WaterBottle/glTF/WaterBottle.gltf")
    bench.report("first physically based picture", partial(cold, "render", bottle, *SMALL))


@workload
def films(bench):
    scene, count, numbers = rl.load("example:dungeon"), 60, iter(range(1000))
    drawing = Frames(scene, turn(scene.camera.eye, count), SIZE)

    def frame_ms(suffix):
        paths = (bench.folder / f"film{number}{suffix}" for number in numbers)
        return best_ms(lambda: rl.animate(scene, next(paths), size=SIZE, frames=count)) / count

    for suffix in "", ".mp4", ".webm", ".gif", ".webp":
        name = f"a frame of {suffix or 'a folder'}"
        bench.report(name, partial(frame_ms, suffix), "drawing it", drawing)


@workload
def viewers(bench):
    def frame(session):
        devices = session.devices
        # No time spent drawing keeps the picture at full size, and the wheel keeps it from resting.
        devices["seconds"], devices["draw_seconds"], devices["wheel"] = 1 / 60, 0, 1e-6
        assert session.frame().shape[1::-1] == SIZE

    for name in EXAMPLES:
        scene = rl.load(name)
        ours = partial(best_ms, partial(frame, Session(viewer(scene), SIZE)))
        bench.report(f"view {name}", ours, "rl.render", Frames(scene, [None], SIZE, threads=None))


@workload
def environments(bench):
    import gymnasium as gym

    for name in "Navigate", "Maze", "Pong", "Ski":
        for size, steps in ((64, 64), 200), (SIZE, 20):
            env = gym.make(f"raylume/{name}-v0", size=size)
            actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
            bench.report(f"{name} {size[0]}x{size[1]}, a step", stepping(env, actions))


@workload
def loading(bench):
    import trimesh

    for suffix in "obj", "glb", "stl", "ply":
        path = max(bench.data("meshes").rglob(f"*.{suffix}"), key=lambda path: path.stat().st_size)
        ours, theirs = (partial(best_ms, partial(load, path)) for load in (rl.load, trimesh.load))
        bench.report(f"loading {path.name}", ours, "trimesh", theirs)
