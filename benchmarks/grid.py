"""The ray caster."""

import math

import numpy as np
from harness import Frames, best_ms, process_ms, turn, workload
from PIL import Image

import raylume as rl
from raylume.formats.examples import example_path
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter, draw_frame

ART = example_path("dungeon").parent
EYE = (13.5, 10.5, 0.5)
LENS = {"fov": 66.85, "fov_y": 53.13}  # The peer's, at every size.


def hall():
    """24x24 cells of rooms, 64x64 textures on walls, a checked floor and a ceiling, 19 sprites."""
    random = np.random.default_rng(1)
    y, x = np.indices((24, 24))
    is_wall = ((x % 8 == 0) & (y % 8 != 4)) | ((y % 8 == 0) & (x % 8 != 4)) | (x == 23) | (y == 23)
    cells = np.where(is_wall | (x == 0) | (y == 0), (x // 4 + y // 4) % 4 + 1, 0)
    walls = {
        n + 1: ART / f"{name}.png" for n, name in enumerate(["stone", "moss", "banner", "brick"])
    }
    floor = rl.Tiles((x + y) % 2 + 1, {1: ART / "cobbles.png", 2: ART / "grass.png"})
    spots = random.permutation(np.argwhere(cells[::-1].T == 0))[:16] + 0.5
    spots = [(10.5, 13.5), (14.5, 14.5), (10.5, 9.5), *spots]
    pictures = [ART / "tree.png", ART / "barrel.png"]
    sprites = [rl.Sprite(pictures[n % 2], spot) for n, spot in enumerate(spots)]
    return rl.GridLevel(cells, walls, floor, ART / "beams.png", sprites)


@workload
def grid(bench):
    level, cameras = hall(), turn(EYE, first=180, **LENS)
    rows = ["".join(map(str, row)) for row in level.cells]
    places = [
        "eye {} {}".format(*EYE),
        *("sprite {} {}".format(*s.position) for s in level.sprites),
    ]
    (path := bench.folder / "level.txt").write_text("\n".join(rows + places) + "\n")
    for width, height in ((1920, 1080), (640, 480)):
        ours = Frames(level, cameras, (width, height))
        peer = bench.command("grid", level=path, width=width, height=height)
        bench.report(f"grid {width}x{height}", ours, "Lodev", peer, 4)
        whole = rl.render(level, cameras[-1], size=(width, height), outputs=("color", "ids"))
        assert (whole.rgb == ours.frame.rgb).all() and whole.ids.min() >= 0
        assert len(Image.fromarray(whole.rgba).getcolors(1 << 24)) > 100
    bench.scaling("grid 3840x2160", level, cameras[::6], (3840, 2160))


class Relit(Frames):
    """As `Frames`, calling `edit(number)` before each."""

    def __init__(self, edit, *args):
        super().__init__(*args)
        self.edit = edit

    def draw(self):
        for number, camera in enumerate(self.cameras):
            self.edit(number)
            rl.render(self.scene, camera, out=self.frame, **self.options)


def with_torches(level):
    """Eight coloured lamps with shadows that circle, five in the eye's room and three next door."""
    level.ambient = 0.3
    middles = [(10.5, 10.5), (14, 11), (11, 14), (14.3, 14.3), (12.5, 12.5)]
    middles += [(12.5, 5.5), (18.5, 12.5), (6, 12.5)]
    colors = ["orange", "white", "skyblue", "gold"] * 2
    lamps = [level.add(rl.PointLight((0, 0, 0), color, falloff=1.5)) for color in colors]

    def move(number):
        for index, (lamp, (x, y)) in enumerate(zip(lamps, middles, strict=True)):
            angle = number / 10 + index
            lamp.position = x + math.cos(angle), y + math.sin(angle), 0.6

    move(0)
    return move


@workload
def grid_light(bench):
    cameras = turn(EYE, first=180, **LENS)
    for size in ((1920, 1080), (640, 480)):
        name, level = "{}x{}".format(*size), hall()
        lit, unlit = Relit(with_torches(level), level, cameras, size), Frames(hall(), cameras, size)
        bench.report(f"grid {name}, 8 moving lights", lit, "unlit", unlit, 0.5)
        assert (lit.frame.rgb != unlit.frame.rgb).any(axis=-1).mean() > 0.9

    level = hall()
    for name, edit in {
        "ambient": lambda number: setattr(level, "ambient", 0.5 + number / 200),
        "a cell's light": lambda number: level.set_light(12, 11, number / 60),
    }.items():
        edited, still = Relit(edit, level, cameras, size), Frames(level, cameras, size)
        allowed = "1.2 frames + 0.2 ms", lambda still=still: 1.2 * still() + 0.2
        bench.report(f"grid 640x480, changing {name}", edited, *allowed, 1)


@workload
def overhead(bench):
    level, cameras = hall(), turn(EYE, steps=1, **LENS) * 100
    ours, own = Frames(level, cameras, (64, 64)), OwnWorld(level, None)
    painter = Painter(own.stage)
    painter.set_up(own.live, cameras[0].record, 64, 64)
    args = own.packed, ours.frame._canvas, painter.workers[0]
    entry, addresses = draw_frame.load(*args), [arg.address for arg in args]
    next_task = memoryview(painter.order["next_task"])

    def kernel():
        for _ in cameras:
            next_task[0] = 0
            entry(*addresses)

    bench.report("grid 64x64", ours, "its kernel alone", lambda: best_ms(kernel) / 100, 1 / 3)
    command = process_ms("-m", "raylume", "render", "example:dungeon", "-o", bench.folder / "a.png")
    bench.report(
        "raylume render, warm", command, "import numba", process_ms("-c", "import numba"), 0.4
    )
