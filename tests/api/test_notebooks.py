"""What a notebook shows."""

import io
from shutil import which

import numpy as np
import pytest
from jupyter_client.manager import run_kernel
from PIL import Image
from playwright.sync_api import sync_playwright
from support import share_within, wait_for

import raylume as rl
from raylume.hosts import notebook
from raylume.hosts.catalogue import find_game
from raylume.scenes.frame import OUTPUTS

BALLS = [rl.Sphere((-1, 0, 2), 0.5, "red"), rl.Sphere((2, 0, -4), 1, "blue")]
SCENE = rl.Scene(BALLS, camera=rl.Camera((0, 0, 6), (0, 0, 0)))


def shown(value):
    return np.array(Image.open(io.BytesIO(value._repr_png_())))


def test_a_scene_and_a_frame_show_as_their_pictures():
    frame = rl.render(SCENE, size=(480, 300))
    np.testing.assert_array_equal(shown(frame), frame.rgb)
    assert share_within(shown(SCENE), frame.rgb, 2) > 0.98


@pytest.mark.filterwarnings("error")
def test_each_output_shows_and_near_is_light():
    outputs = tuple(name for name in OUTPUTS if name != "uv")
    frame = rl.render(SCENE, size=(60, 40), outputs=outputs)
    panels = dict(zip(outputs, np.split(shown(frame), len(outputs), axis=1), strict=True))
    near, far, nothing = (panels["depth"][frame.ids == id] for id in (0, 1, -1))
    assert near.min() > far.max() and far.min() > nothing.max()
    assert len(np.unique(panels["ids"].reshape(-1, 3), axis=0)) == 3
    assert abs(panels["linear"].astype(int) - frame.rgb).max() < 12
    assert not shown(rl.render(rl.Scene([]), size=(9, 9), outputs="depth")).any()
    frame = rl.Frame((1, 2), ("uv",))
    frame.uv[0] = (np.nan, np.nan), (1.2, 0.6)
    assert shown(frame).tolist() == [[[0, 0, 0], [51, 153, 0]]]


@pytest.mark.parametrize(
    ("count", "size"), [(0, (8, 8)), (3, (40, 30)), (999, (16, 9)), (2, (2000, 90))]
)
def test_a_batch_shows_as_a_sheet_of_bounded_size(count, size):
    batch = rl.render_batch(SCENE, [SCENE.camera] * count, size=size, outputs=("color", "depth"))
    sheet = shown(batch)
    assert max(sheet.shape) < 1300 and max(shown(rl.one_bit(batch)).shape) < 1300
    if count and size[0] < 100:
        np.testing.assert_array_equal(sheet[: size[1], : size[0]], batch.rgba[0])


@pytest.mark.thorough
@pytest.mark.skipif(not which("chromium"), reason="needs Chromium")
def test_a_real_kernel_sends_a_view_that_moves_in_a_browser():
    cell = "import raylume as rl\nlevel = rl.load('example:dungeon')\nrl.show(level, size=(320, 200))\nlevel"
    messages = []
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=600)
    assert reply["content"]["status"] == "ok", reply["content"]
    view, result = (
        message["content"]["data"] for message in messages if "data" in message["content"]
    )
    assert "image/png" in view and "image/png" in result
    still = rl.render(rl.load("example:dungeon"), size=(320, 200)).rgb

    def is_as_still(page):
        picture = Image.open(io.BytesIO(page.locator("iframe").screenshot())).convert("RGB")
        return share_within(np.array(picture), still, 12) > 0.5

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        page.set_content(view["text/html"])
        wait_for(lambda: is_as_still(page))
        page.locator("iframe").click()
        page.keyboard.down("ArrowLeft")
        wait_for(lambda: not is_as_still(page))


def test_a_games_still_is_its_title_screen_and_not_its_unposed_scene():
    still = np.array(notebook._still(find_game("ski"), (320, 200)))
    assert still.shape[:2] == (200, 320) and (still[..., 3] == 255).all()
    red, green, blue = still[:80, :, :3].T
    assert ((red > 230) & (green > 180) & (blue < 100)).sum() > 100  # The golden title.


def test_show_refuses_what_is_no_scene():
    with pytest.raises(rl.RaylumeError, match="scene"):
        rl.show("model.glb")
