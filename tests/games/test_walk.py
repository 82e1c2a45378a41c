import numpy as np
import pytest
from support import real_window, room, wait_for

import raylume as rl
from raylume.games import controls
from raylume.games.session import Session
from raylume.games.walking import CLEARANCE
from raylume.viewers import viewer


def play(level, script, rate=60):
    """Hold some keys for some seconds, in turn. Returns the eye and the direction."""
    session = Session(viewer(level), (32, 24))
    session.devices["width"], session.devices["height"] = 32, 24
    before = 0
    for keys, seconds in script:
        for _ in range(round(seconds * rate)):
            session.devices["held"], session.devices["seconds"] = keys, 1 / rate
            session.devices["pressed"], before = keys & ~before, keys
            session.frame()
    camera = session.painter.cameras[0]
    return camera["eye"], camera["target"] - camera["eye"]


def test_moving_strafing_and_turning_are_the_same_at_any_frame_rate():
    level = rl.GridLevel(room(30, 30), start=(15, 15, 0))
    script = [(controls.FORWARD | controls.RIGHT | controls.TURN_LEFT, 1), (controls.BACK, 0.5)]
    results = [play(level, script, rate) for rate in (10, 30, 60, 144)]
    assert np.linalg.norm(results[0][0] - (15, 15, 0.5)) > 1
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])


def test_a_walker_slides_along_a_wall_at_the_clearance():
    eye, _ = play(rl.GridLevel(room(4, 30), start=(2, 2.75, 45)), [(controls.FORWARD, 2)])
    np.testing.assert_allclose(eye, (2 + 6 * 0.5**0.5, 3 - CLEARANCE, 0.5), atol=1e-6)


def test_a_door_blocks_until_it_is_opened():
    level = rl.GridLevel(
        [[1] * 5, [0] * 5, [1] * 5], doors=[rl.Door("red", (2, 1))], start=(1.5, 1.5, 0)
    )
    assert play(level, [(controls.FORWARD, 0.3)])[0][0] == pytest.approx(2.23)
    assert play(level, [(controls.USE, 0.1), (0, 1), (controls.FORWARD, 0.5)])[0][
        0
    ] == pytest.approx(3)
    assert level.doors[0].open == 0


def test_a_real_window_walks_looks_resizes_and_closes(tmp_path, write):
    level = write("level.txt", "33333333\n20000001\n20000001\n20000001\n33333333")
    with real_window(
        tmp_path, "view", level, "--size", "320x240", "--eye", "2,2.5,0.5", "--target", "3,2.5,0.5"
    ) as window:

        def share(color):
            return (window.screenshot() == color).all(axis=-1).mean()

        far = share((255, 0, 0))
        assert far > 0
        wait_for(lambda: window.hold("w", 0.4) or share((255, 0, 0)) > 2 * far)
        window.do("click", 1)
        wait_for(lambda: window.do("mousemove_relative", 100, 0) or share((0, 0, 127)) > 0.5)
        window.do("windowsize", window.id, 400, 200)
        wait_for(lambda: window.screenshot().shape == (200, 400, 3))
        window.do("key", "Escape", "sleep", 0.2, "key", "Escape")
        assert window.process.wait(20) == 0


def test_a_scene_is_orbited_and_sharpens_at_rest():
    scene = rl.Scene([rl.Sphere((0, 0, 0), 1, rl.Material("red", unlit=True))], [], sky="black")
    session = Session(viewer(scene), (120, 90))
    session.devices["width"] = 120
    session.devices["height"] = 90
    session.devices["seconds"] = 1 / 60
    session.devices["mouse_x"] = 300
    moving = session.frame()[10:-10].copy()
    eye = session.painter.cameras[0]["eye"]
    assert np.linalg.norm(eye) == pytest.approx(np.linalg.norm(scene.camera.eye))
    assert np.linalg.norm(eye - scene.camera.eye) > 1
    while (picture := session.frame()) is not None:
        rested = picture[10:-10].copy()
    assert len(np.unique(moving[..., 0])) == 2
    assert len(np.unique(rested[..., 0])) > 10


def test_the_viewer_runs_the_machinery_of_a_map_and_leaves_the_map_as_it_was():
    world = rl.load("example:keep")
    door = world.find("func_door")[0]
    session, before = Session(viewer(world), (32, 24)), door.position
    session.devices["held"], session.devices["seconds"] = controls.FORWARD, 1 / 60
    for _ in range(100):
        session.frame()
    assert session.stage.value.world.value.bsp.value.movers["origin"][0].tolist() == [0, 0, 88]
    assert door.position == before


def test_a_preview_window_shows_while_rendering(tmp_path):
    options = "--size", "400x300", "--samples", 400, "--preview", "-o", "a.png"
    with real_window(tmp_path, "render", "example:whitted", *options) as window:
        assert window.process.wait(200) == 0
    assert (tmp_path / "a.png").exists()


def test_in_a_map_the_walker_falls_climbs_stairs_opens_the_door_and_stops_at_the_wall():
    world = rl.load("example:keep")
    np.testing.assert_allclose(play(world, [(0, 1)])[0], (0, 96, 46), atol=0.1)
    np.testing.assert_allclose(
        play(world, [(controls.FORWARD, 4), (0, 1)])[0], (0, 592, 98), atol=0.1
    )
    assert play(world, [(0, 0.2), (controls.FIRE, 0.3)])[0][2] > 46 + 40
    eye = play(world, [(controls.BACK | controls.LEFT, 8)])[0]
    np.testing.assert_allclose(eye, (-368, -368, 46), atol=0.1)
    assert play(world, [(controls.MODE, 1 / 60), (controls.BACK, 3)])[0][1] < -500
