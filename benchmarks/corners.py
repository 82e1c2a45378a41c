"""Inputs that nothing was tuned to, some at two sizes to show how the cost grows."""

import numpy as np
from harness import Frames, best_ms, workload

import raylume as rl

SIZE = 1280, 720


def moving(scene, part, setting):
    frames = Frames(scene, [None], SIZE)

    def draw():
        setattr(part, setting, np.add(getattr(part, setting), 1e-4))
        frames.draw()

    return lambda: best_ms(draw)


@workload
def corners(bench):
    random = np.random.default_rng(0)

    def report(name, scene, size=SIZE, **options):
        bench.report(name, Frames(scene, [None], size, **options))

    for name in "dungeon", "whitted", "keep":
        scene = rl.load(f"example:{name}")
        for size in (64, 64), SIZE, (3840, 2160):
            report(f"{name} {size[0]}x{size[1]}", scene, size)
        report(f"{name}, every output", scene, outputs=("color", "depth", "ids", "normals"))
    texture = random.integers(0, 255, (32, 32, 3))
    for side, count in (1024, 1000), (3240, 10_000):
        sprites = [rl.Sprite(texture, place) for place in random.uniform(0, side, (count, 2))]
        cells = (random.random((side, side)) < 0.02).astype(int)
        level = rl.GridLevel(cells, sprites=sprites)
        report(f"{side}x{side} cells, {count} sprites", level)
        bench.report("the same, while one moves", moving(level, sprites[0], "position"))
    for count in 10_000, 100_000:
        centers = random.uniform(0, 2 * count ** (1 / 3), (count, 3))
        scene = rl.Scene([rl.Sphere(center, 0.3) for center in centers])
        report(f"{count} spheres", scene)
        bench.report("the same, while one moves", moving(scene, scene.objects[0], "center"))
    box = rl.load("example:cornell")
    for count in 10, 100:
        places = box.lights[0].position + random.normal(0, 0.01, (count, 3))
        report(f"cornell, {count} lights", box.replace(lights=map(rl.PointLight, places)))
    frame = rl.render(rl.load("example:dungeon"), size=SIZE)
    bench.report("saving a PNG", lambda: best_ms(lambda: frame.save(bench.folder / "a.png")))
