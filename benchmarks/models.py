"""Loading models, and posing them."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

from harness import best_ms, workload
from PIL import Image

import raylume as rl

SIZE, FRAMES = (640, 480), 10


def _foxes(bench):
    fox = rl.Group(rl.load(bench.data("meshes/gltf/Fox.glb")))
    places = [(80 * (n % 10 - 4.5), 0, 160 * (n // 10 - 4.5)) for n in range(100)]
    foxes = [fox.instance(position=place) for place in places]
    return rl.Scene(foxes, camera=rl.Camera((500, 600, 1100), (0, 0, 100), fov=50))


def _frames(scene, engine, before=lambda time: None):
    options = {"size": SIZE, "outputs": ("color", "depth"), "engine": engine, "threads": 1}
    frame = rl.render(scene, **options)

    def draw():
        for number in range(FRAMES):
            before(number / 60)
            rl.render(scene, out=frame, time=number / 60, **options)

    return lambda: best_ms(draw) / FRAMES


@workload
def posed_foxes(bench):
    still, playing, held = (_foxes(bench) for _ in range(3))
    for number, fox in enumerate(playing.objects):
        fox.play(number % 3, number / 7)

    def pose_each(time):
        for number, fox in enumerate(held.objects):
            fox.pose(number % 3, number / 7 + time)

    for engine in ("raster", "trace"):
        at_rest = _frames(still, engine)
        bench.report(
            f"100 foxes that play, {engine}", _frames(playing, engine), "still", at_rest, 0.5
        )
        posed = _frames(held, engine, pose_each)
        bench.report(f"100 foxes posed from Python, {engine}", posed, "still", at_rest, 0.5)


@workload
def load_gltf(bench):
    path = bench.data("gltf/models/WaterBottle/glTF/WaterBottle.gltf")
    files = [file.read_bytes() for file in path.parent.glob("*.png")]

    def decode():
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda data: Image.open(io.BytesIO(data)).load(), files))

    ours = lambda: best_ms(lambda: rl.load(path))  # noqa: E731
    bench.report("load WaterBottle", ours, "Pillow, its images", lambda: best_ms(decode))
