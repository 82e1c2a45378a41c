"""Steps, sight and paths from Python, each beside one ray."""

import math
from functools import partial

import numpy as np
from harness import best_ms, workload

import raylume as rl

CALLS = 600


def hills(side=300):
    z, x = np.indices((side, side)).reshape(2, -1) / 4 - side / 8
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    ground = rl.Mesh(np.transpose([x, np.sin(x / 2) * np.cos(z / 3), z]), faces)
    spots = np.random.default_rng(0).uniform(-30, 30, (1000, 2))
    return rl.Scene([ground, *(rl.Cylinder((x, -1, z), (x, 4, z), 0.2) for x, z in spots)])


def each_ms(call):
    return best_ms(lambda: [call(number) for number in range(CALLS)]) / CALLS


def report(bench, name, scene, start, speed):
    walker = rl.Walker(scene, start)

    def step(n):
        walker.step((speed * math.cos(n / 50), speed * math.sin(n / 70)), 1 / 60, n % 90 == 0)

    ray = "one ray", partial(each_ms, lambda _: rl.cast_rays(scene, start, (1, 0, 0)))
    bench.report(f"a step in {name}", partial(each_ms, step), *ray)
    bench.report(f"sees in {name}", partial(each_ms, lambda _: scene.sees(start, walker)), *ray)


@workload
def walkers(bench):
    level = rl.load("example:dungeon")
    report(bench, "the dungeon", level, level.camera.eye, 3)
    across = partial(each_ms, lambda _: level.path((1.5, 13.5), (22.5, 1.5)))
    bench.report("a path across the dungeon", across)
    report(bench, "hills with 1,000 posts", hills(), (0, 3, 0), 4)
    for name in "lq_e1m1", "lq_e3m4":
        world = rl.load(bench.data(f"quake/lq1/maps/{name}.bsp"))
        report(bench, name, world, world.viewpoints["start1"].eye, 300)
