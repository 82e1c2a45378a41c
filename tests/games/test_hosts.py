"""Games in a real window."""

import os

import pytest
from PIL import Image
from support import raylume, real_window, wait_for

from raylume.games import controls
from raylume.games.session import Session, tick
from raylume.hosts import scores
from raylume.hosts.catalogue import find_game
from raylume.hosts.window import Window, pygame
from raylume.hosts.window_input import Input

SIZE = 320, 200


def shows_menu(picture):
    """A menu darkens all but its writing, which is in the middle."""
    return picture[40:, : picture.shape[1] // 5, :3][:-30].max() < 90 < picture[..., :3].max()


def heading_of(picture):
    rows = len(picture)
    return (
        (picture[rows // 6 : rows * 3 // 10, :, 0] > 200).tobytes() if shows_menu(picture) else b""
    )


@pytest.mark.parametrize("name", ["pong", "maze", "ski"])
def test_a_window_plays_from_title_to_game_over(name, tmp_path):
    with real_window(tmp_path, "play", name, "--seed", 1, "--size", "400x240") as window:
        title = wait_for(lambda: heading_of(window.screenshot()))
        window.do("key", "Return")
        wait_for(lambda: not shows_menu(window.screenshot()))
        window.hold("w", 3)
        wait_for(lambda: heading_of(window.screenshot()).count(1) > title.count(1), 200)
        Image.fromarray(window.screenshot()).save(tmp_path / "over.png")
        assert window.process.poll() is None


def test_a_failed_save_keeps_the_old_best_score(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    for score in 70, 30:
        scores.keep_score("../odd/title", score)

    def killed(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", killed)
    with pytest.raises(KeyboardInterrupt):
        scores.keep_score("../odd/title", 90)
    assert scores.best_score("../odd/title") == 70


def test_with_no_display_play_points_to_export():
    unset = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    result = raylume("play", "pong", env=unset)
    assert result.returncode == 2
    assert "raylume export" in result.stderr


def test_a_gamepad_and_a_finger_reach_the_game_in_a_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    session = Session(find_game("maze"), SIZE, seed=1)
    session.devices["seconds"] = 0.05
    with Window("test", SIZE):
        player = Input(session)

        def after(kind, **fields):
            player.take(pygame.event.Event(kind, **fields))
            tick(session.play)
            return session.play.value.controls

        assert after(pygame.CONTROLLERAXISMOTION, axis=0, value=32767)["move_x"] == 1
        fire = after(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_A)
        assert fire["held"] == controls.FIRE
        after(pygame.FINGERDOWN, finger_id=7, x=0.2, y=0.8)
        assert after(pygame.FINGERMOTION, finger_id=7, x=0.2, y=0.5)["move_y"] == 1
        assert after(pygame.FINGERUP, finger_id=7, x=0.2, y=0.5)["move_y"] == 0
        after(pygame.WINDOWFOCUSLOST)
        assert not session.report["is_playing"]


def test_a_window_comes_back_from_full_screen_at_its_old_size(tmp_path):
    with real_window(tmp_path, "play", "maze", "--size", "400x240") as window:
        for height in 900, 240:
            window.do("key", "F11")
            wait_for(lambda height=height: len(window.screenshot()) == height)
