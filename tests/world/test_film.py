"""Samples are summed as light, with alpha, whichever engine takes them."""

import numpy as np
import pytest
from support import room

import raylume as rl
from raylume.games.session import Session
from raylume.viewers import viewer

ENGINES = ["trace", "raster"]
FRONT = rl.Camera((0, 0, 5), (0, 0, 0))


def right_half(color="white", emission=(0, 0, 0), **settings):
    """Its edge runs down the middle of a picture of odd width."""
    corners = [(0, -9, 0), (9, -9, 0), (9, 9, 0), (0, 9, 0)]
    mesh = rl.Mesh(
        corners, [(0, 1, 2), (0, 2, 3)], rl.Material(color, unlit=True, emission=emission)
    )
    return rl.Scene([mesh], [], **{"sky": "black", "camera": FRONT} | settings)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_half_covered_white_pixel_has_half_the_light(engine):
    frame = rl.render(
        right_half(), size=(9, 9), samples=16, engine=engine, outputs=("color", "linear")
    )
    assert frame.rgb[4, 4].tolist() == pytest.approx([187.5] * 3, abs=1)
    assert frame.linear[4, 3:6, 0] == pytest.approx([0, 0.5, 1], abs=0.002)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_edge_on_a_transparent_background_has_no_dark_fringe(engine):
    frame = rl.render(
        right_half((200, 90, 30), transparent=True), size=(9, 9), samples=16, engine=engine
    )
    assert frame.rgba[4, 4].tolist() == pytest.approx([200, 90, 30, 128], abs=1)
    assert frame.rgba[4, 3, 3] == 0


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("engine", ENGINES)
def test_linear_light_is_not_cut_off(engine, samples):
    scene = right_half(emission=(1, 0.5, 0))
    frame = rl.render(scene, size=(9, 9), samples=samples, engine=engine, outputs="linear")
    assert frame.linear.dtype == np.float32
    assert frame.linear[4, 7] == pytest.approx([2, 1.5, 1], abs=0.002)


@pytest.mark.parametrize("engine", ["cast", "trace", "raster"])
def test_a_levels_colours_are_summed_as_light_too(engine):
    cells = room(4, 4)
    cells[2:, -1] = 2
    level = rl.GridLevel(cells, {1: "white", 2: "black"}, start=(2, 2))
    frame = rl.render(level, size=(9, 9), samples=16, engine=engine, outputs=("color", "linear"))
    assert frame.rgb[4, 3:6, 0].tolist() == pytest.approx([255, 187.5, 0], abs=1)
    assert frame.linear[4, 4, 0] == pytest.approx(0.5, abs=0.002)


def test_an_even_colour_comes_through_the_film_unchanged():

    level = rl.GridLevel(room(3, 3), start=(1.5, 1.5))
    for grey in range(256):
        level.walls[1] = np.full((1, 1, 3), grey, np.uint8)
        assert rl.render(level, size=(3, 3), samples=3).rgb[1, 1, 0] == grey


def test_the_viewer_at_rest_sums_as_render_does():
    session = Session(viewer(right_half()), (201, 121))
    session.devices["seconds"], last = 1 / 60, None
    for _ in range(30):
        picture = session.frame()
        last = last if picture is None else picture.copy()
    assert last[60, 100, 0] == pytest.approx(187.5, abs=12)
