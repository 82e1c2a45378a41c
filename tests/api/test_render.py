"""`render`, `Frame` and `Camera`, whichever engine draws."""

import gc
import multiprocessing
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from support import GEOMETRY, WasmRunner, room, share_within

import raylume as rl
from raylume.formats.examples import EXAMPLES
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter, draw_frame
from raylume.scenes.frame import Canvas
from raylume.simd.machine import this_machine
from raylume.simd.wasm import to_wasm

LEVEL = rl.GridLevel(room(5, 5))


@pytest.fixture(params=EXAMPLES)
def scene(request):
    return rl.load(f"example:{request.param}")


def test_pixels_do_not_depend_on_threads(scene):
    one, three = (rl.render(scene, size=(1301, 403), outputs=GEOMETRY, threads=n) for n in (1, 3))
    for name in ("rgba", "depth", "ids", "normals"):
        np.testing.assert_array_equal(getattr(one, name), getattr(three, name))


def test_four_threads_draw_one_scene(scene):
    def draw(n):
        return rl.render(scene, scene.camera.replace(fov=50 + n % 3), size=(333, 200)).rgb

    with ThreadPoolExecutor(4) as pool:
        for n, rgb in enumerate(pool.map(draw, range(24))):
            np.testing.assert_array_equal(rgb, draw(n))


def draw_large(_=None):
    return rl.render(LEVEL, size=(1400, 900), threads=2).rgb


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_renders():
    before = draw_large()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(draw_large).get(60), before)


@pytest.mark.thorough
def test_the_kernel_runs_as_webassembly(scene):
    own = OwnWorld(scene, None)
    painter, canvas = Painter(own.stage), Canvas.blank(321 * 200, ("color",))
    painter.set_up(own.live, scene.camera.record, 321, 200)
    runner = WasmRunner(to_wasm({"draw": (draw_frame, [own.packed, canvas, painter.workers[0]])}))
    assert runner.call("draw") == 0
    rgba = runner.array(canvas.pixels).view(np.uint8).reshape(200, 321, 4)
    alike = 0.99 if this_machine().target.register_lanes == 4 else 0.97  # AVX cuts spans elsewhere.
    assert share_within(rgba, rl.render(scene, size=(321, 200)).rgba, 2) > alike


def test_scenes_pickle_and_are_freed(scene):
    copy = pickle.loads(pickle.dumps(scene))
    np.testing.assert_array_equal(rl.render(copy, size=(40, 30)), rl.render(scene, size=(40, 30)))
    reference = weakref.ref(copy)
    del copy
    gc.collect()
    assert reference() is None


def test_a_frame_is_an_array_a_file_and_a_notebook_picture(tmp_path):
    frame = rl.render(LEVEL, size=(7, 5))
    assert (np.asarray(frame).shape, frame.rgba.shape, frame.size) == ((5, 7, 3), (5, 7, 4), (7, 5))
    frame.save(tmp_path / "é shot.PNG")
    np.testing.assert_array_equal(Image.open(tmp_path / "é shot.PNG"), frame.rgb)
    assert frame._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(rl.RaylumeError, match="add 'depth' to `outputs`"):
        frame.depth  # noqa: B018
    for name, cause in (("shot.xyz", "unknown kind"), ("nowhere/shot.png", "cannot write")):
        with pytest.raises(rl.RaylumeError, match=cause):
            frame.save(tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("size", [(1, 1), (13, 7), (640, 360)])
def test_pillow_reads_back_every_kind_of_png(size, tmp_path):
    opaque = rl.render(LEVEL, size=size)
    clear = rl.render(rl.load("example:whitted").replace(transparent=True), size=size, samples=2)
    for picture in opaque, clear, rl.one_bit(opaque):
        picture.save(tmp_path / "a.png")
        with Image.open(tmp_path / "a.png") as read:
            read.verify()
        with Image.open(tmp_path / "a.png") as read:
            np.testing.assert_array_equal(read, picture.image(), strict=True)


def test_out_is_drawn_into_and_nothing_else_is():
    first, kept = (rl.render(LEVEL, size=(9, 9)) for _ in range(2))
    before, camera = kept.rgb.copy(), rl.Camera.from_angles((2, 2, 0.5), 77)
    assert rl.render(LEVEL, camera, size=(9, 9), out=first) is first
    np.testing.assert_array_equal(first, rl.render(LEVEL, camera, size=(9, 9)))
    np.testing.assert_array_equal(kept, before)


def test_progress_rises_and_an_interrupt_leaves_the_scene_usable():
    seen = []
    expected = rl.render(LEVEL, size=(4000, 1000), threads=1, progress=seen.append)
    assert seen == sorted(seen)
    assert 0 < seen[0] < 1 == seen[-1]

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rl.render(LEVEL, size=(4000, 1000), progress=interrupt)
    np.testing.assert_array_equal(rl.render(LEVEL, size=(4000, 1000)), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"size": (0, 5)},
        {"size": (5.5, 5)},
        {"size": 5},
        {"size": (30000, 30000)},
        {"time": float("nan")},
        {"samples": 0},
        {"threads": 0},
        {"outputs": ("colour",)},
        {"outputs": ()},
        {"engine": "gpu"},
        {"engine": []},
        {"camera": (1, 2, 3)},
        {"out": np.zeros((5, 5, 3))},
        {"out": rl.Frame((5, 6), ("color",))},
        {"out": rl.Frame((5, 5), ("depth",))},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(rl.RaylumeError):
        rl.render(LEVEL, **{"size": (5, 5)} | options)


@pytest.mark.parametrize(
    "settings",
    [
        {"eye": (np.nan, 0, 0)},
        {"eye": (np.inf, 0, 0)},
        {"eye": (1, 0, 0)},
        {"eye": "123"},
        {"up": (0, 0, 0)},
        {"fov": 180},
        {"near": -1},
    ],
)
def test_bad_cameras_are_refused(settings):
    with pytest.raises(rl.RaylumeError):
        rl.Camera(**{"eye": (0, 0, 0), "target": (1, 0, 0)} | settings)


@pytest.mark.parametrize(
    "color",
    [
        "red",
        "#ff0000",
        (255, 0, 0),
        (1, 0, 0),
        [1.0, 0.0, 0.0],
        np.uint8([255, 0, 0]),
        np.float32([[[1, 0, 0]]]),
        Image.new("RGB", (3, 2), "red"),
    ],
)
def test_colours_come_as_users_have_them(color):
    assert rl.render(rl.GridLevel([[0, 1]], {1: color}), size=(1, 1)).rgb.tolist() == [
        [[255, 0, 0]]
    ]
