"""The examples against the pictures in tests/golden. RAYLUME_REGENERATE=1 writes those anew."""

import os
from pathlib import Path

import draw_examples
import pytest
from draw_examples import PICTURES, draw, least_share_alike
from PIL import Image, ImageChops
from support import python, share_within

GOLDEN = Path(__file__).parents[1] / "golden"


def assert_golden(path):
    drawn, golden = (Image.open(p).convert("RGB") for p in (path, GOLDEN / path.name))
    difference = path.with_stem(f"{path.stem}-difference")
    ImageChops.difference(drawn, golden).save(difference)
    assert share_within(drawn, golden, 3) > least_share_alike(path.stem), f"see {difference}"
    assert share_within(drawn, golden, 24) > 0.99, f"see {difference}"


@pytest.mark.parametrize("name", PICTURES)
def test_with_bounds_checks(name, tmp_path):
    frame = draw(name)
    if os.environ.get("RAYLUME_REGENERATE"):
        frame.save(GOLDEN / f"{name}.png")
    frame.save(tmp_path / f"{name}.png")
    assert_golden(tmp_path / f"{name}.png")


@pytest.mark.thorough
@pytest.mark.skipif("RAYLUME_REGENERATE" in os.environ, reason="the pictures are being rewritten")
@pytest.mark.parametrize("name", PICTURES)
def test_without_bounds_checks_as_users_run_it(name, tmp_path):
    result = python(draw_examples.__file__, tmp_path, name, env={"RAYLUME_CHECKED": None})
    assert result.returncode == 0, result.stderr
    assert_golden(tmp_path / f"{name}.png")
