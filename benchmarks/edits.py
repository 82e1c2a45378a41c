"""Changing a scene between frames."""

import itertools
import time
import tracemalloc

import numpy as np
from harness import workload
from tracer import ROOM_VIEW

import raylume as rl

SIZE = 640, 480


def median_ms(scene, edit, size=SIZE, camera=None, **options):
    """Of a still frame, and of an edit with the frame after it, taking turns."""
    frame = rl.render(scene, camera, size=size, threads=1, **options)
    still, edited = [], []
    for number in range(60):
        for times in (still, edited):
            began = time.perf_counter()
            if times is edited:
                edit(number)
            rl.render(scene, camera, size=size, threads=1, out=frame, **options)
            times.append(time.perf_counter() - began)
    return np.median(still) * 1e3, np.median(edited) * 1e3


def report(bench, name, times, factor=1.2, extra=0.2):
    still, edited = times
    allowed = still * factor + extra
    bench.report(f"{name} (still: {still:.3g})", lambda: edited, "allowed", lambda: allowed, 1)


def cloth(side=85):
    y, x = np.indices((side, side)).reshape(2, -1) / side
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    waves = [np.transpose([x - 0.5, y + 0.8, 3 + np.sin(9 * x + n / 5) / 20]) for n in range(60)]
    return rl.Mesh(waves[0], faces, "firebrick", smooth=True), waves


@workload
def edits(bench):
    textures = np.random.default_rng(0).integers(0, 255, (60, 64, 64, 3), np.uint8)
    for engine in ("cast", "trace"):
        level = rl.load("example:dungeon")
        sprite = level.sprites[0]
        changes = {
            "a cell": lambda n, level=level: level.set_wall(0, 0, 1 + n % 2),
            "a new texture": lambda n, level=level: level.walls.update({1: textures[n]}),
            "a sprite moves": lambda n, sprite=sprite: setattr(sprite, "position", (3 + n / 99, 3)),
            "another sprite": lambda n, level=level, sprite=sprite: level.add(sprite.instance()),
            "ambient light": lambda n, level=level: setattr(level, "ambient", 0.5 + n / 200),
        }
        for name, edit in changes.items():
            report(bench, f"{engine}: {name}", median_ms(level, edit, engine=engine))

    for engine in ("trace", "raster"):
        mesh, _ = cloth()
        scene = rl.Scene([mesh])
        changes = {
            "a material": lambda n, mesh=mesh: setattr(mesh, "material", (n + 9, 99, 99)),
            "another instance": lambda n, s=scene, m=mesh: s.add(
                m.instance(position=(n + 9, 0, 0))
            ),
        }
        for name, edit in changes.items():
            report(bench, f"{engine}: {name}", median_ms(scene, edit, engine=engine))


@workload
def posing(bench):
    random = np.random.default_rng(0)
    matrices = np.tile(np.eye(4), (60, 1000, 1, 1))
    matrices[..., :3, 3] = random.uniform(-9, 9, (1000, 3)) + random.normal(0, 0.1, (60, 1000, 3))
    mesh = cloth(4)[0]
    for kind, things in {
        "spheres": [rl.Sphere((0, 0, 0), 0.1) for _ in range(1000)],
        "meshes": [mesh.instance() for _ in range(1000)],
    }.items():
        scene = rl.Scene(things, camera=rl.Camera((0, 0, 30), (0, 0, 0)))
        times = median_ms(
            scene, lambda n, s=scene: s.set_transforms(s.objects, matrices[n]), (8, 8)
        )
        report(bench, f"posing 1,000 {kind}", times, 1, 1)


@workload
def bending(bench):
    room = rl.load(bench.data("meshes/living_room/living_room.obj"))
    mesh, waves = cloth()
    room.add(mesh)
    times = median_ms(room, lambda n: setattr(mesh, "vertices", waves[n]), (320, 240), ROOM_VIEW)
    report(bench, f"{len(mesh.faces):,} triangles bend", times, 1, 2)


@workload
def churn(bench):
    """100,000 things come and go, with a frame after every tenth."""
    scene, peaks = rl.Scene([mesh := cloth(8)[0]]), []
    shapes = itertools.cycle([lambda: rl.Sphere((0, 1, 3), 0.1, "red"), mesh.instance])
    tracemalloc.start()
    for number in range(100_000):
        scene.add(next(shapes)())
        if number >= 20:
            scene.remove(scene.objects[1])
        if number % 10 == 0:
            rl.render(scene, size=(4, 4))
        if number in (9_999, 99_999):
            peaks.append(tracemalloc.get_traced_memory()[0] / 1e3)
    tracemalloc.stop()
    print("held after 10,000 and 100,000 adds and removes: {:.0f} and {:.0f} kB".format(*peaks))
