import numpy as np
import pytest
from PIL import Image
from support import raylume

import raylume as rl


def test_render_equals_the_api(tmp_path):
    options = [
        "--size",
        "80x50",
        "--eye",
        "9,6,0.4",
        "--target",
        "12,7,0.6",
        "--fov",
        "70",
        "--time",
        "0.2",
    ]
    assert raylume("render", "example:dungeon", "-o", tmp_path / "a.png", *options).returncode == 0
    camera = rl.Camera((9, 6, 0.4), (12, 7, 0.6), fov=70)
    expected = rl.render(rl.load("example:dungeon"), camera, size=(80, 50), time=0.2)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), expected.rgb)


def test_info_and_examples():
    assert "24x16" in raylume("info", "example:dungeon").stdout
    assert "example:dungeon" in raylume("examples").stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("render missing.txt -o a.png", "missing.txt: cannot read"),
        ("render example:nothing -o a.png", "'dungeon'"),
        ("render example:dungeon -o a.png --size 0x9", "width"),
        ("render example:dungeon -o a.png --size big", "1280x720"),
        ("render example:dungeon -o a.png --eye 1,2", "--eye"),
        ("render example:dungeon -o a.doc", ".png"),
        ("render example:dungeon -o a.png --views 3", "need a folder"),
        ("render example:dungeon -o out/ --views 3 --elevation 99", "elevation"),
        ("export pong -o a.html --root .", "cannot confine a game"),
        ("view example:dungeon", "raylume export"),
    ],
)
def test_errors_are_one_message_and_status_2(args, cause, tmp_path):
    result = raylume(
        *args.split(),
        cwd=tmp_path,
        env=dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"]),
    )
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())
