"""Menus, fingers and the HUD, on screens of every shape."""

from dataclasses import replace

import numpy as np
import pytest

import raylume as rl
from raylume.games import controls
from raylume.games.game import LOST
from raylume.games.hud_painting import paint_over
from raylume.games.menus import GAME, OVER, PAUSED, TITLE
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game
from raylume.viewers import viewer

UPRIGHT, SIDEWAYS = (390, 844), (844, 390)
NO_FINGER = 0, 0, 0, 0


def step(session, steps=1, **devices):
    for name, value in {"seconds": 1 / 60, "held": 0, **devices}.items():
        session.devices[name] = value
    for _ in range(steps):
        tick(session.play)
    return session.play.value.controls


def drag(session, *paths):
    """Each path is one finger's start and end."""
    idle = [NO_FINGER] * (2 - len(paths))
    step(session, touches=[(*start, 1, 1) for start, _ in paths] + idle)
    moved = step(session, touches=[(*end, 1, 0) for _, end in paths] + idle).copy()
    step(session, touches=[NO_FINGER] * 2)
    return moved


def maze(size=SIDEWAYS, mode=GAME, **options):
    session = Session(find_game("maze"), size, seed=1, **options)
    step(session)
    if mode != TITLE:
        step(session, pressed=controls.CONFIRM)
    match = session.play.value.state
    if mode == PAUSED:
        step(session, pressed=controls.PAUSE)
    if mode == OVER:
        match.states[0]["outcome"] = LOST
        step(session)
    assert match.menu["mode"] == mode
    return session, match.menu, match.states[0]


def hud_over(session, grey):
    """The brightness of the HUD, drawn over a plain picture."""
    step(session)
    width, height = int(session.devices["width"]), int(session.devices["height"])
    pixels = np.full((height, width, 4), grey, np.uint8)
    paint_over(session.hud, pixels)
    return pixels[..., :3].max(axis=-1)


def test_a_key_held_into_the_pause_menu_does_not_move_its_choice():
    session, menu, state = maze()
    step(session, 30, held=controls.FORWARD)
    step(session, 5, held=controls.FORWARD, pressed=controls.MENU)
    step(session, 5)
    step(session, pressed=controls.CONFIRM)
    assert menu["mode"] == GAME
    assert state["time"] == pytest.approx(0.5)


def test_keys_of_the_last_moment_do_not_move_the_result_screens_choice():
    session, menu, _ = maze(mode=OVER)
    step(session, 60, held=controls.FORWARD)
    step(session, pressed=controls.CONFIRM)
    assert menu["mode"] == GAME


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS])
def test_a_row_takes_clicks_only_on_itself_and_the_click_does_not_fire(size):
    session, menu, state = maze(size, PAUSED)
    bolts, click = int(state["bolts"]), dict.fromkeys(["pressed", "held"], controls.POINTER)
    step(session, pointer_x=size[0] / 2 + 150, pointer_y=size[1] / 2, **click)
    assert menu["mode"] == PAUSED
    step(session, 10, pointer_x=size[0] / 2 + 50, **click)
    assert (menu["mode"], state["bolts"]) == (GAME, bolts)
    step(session, **click)
    assert state["bolts"] == bolts - 1


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS])
def test_a_finger_looks_without_firing_and_the_drawn_button_fires(size):
    session, _, state = maze(size)
    (width, height), bolts, yaw = size, int(state["bolts"]), float(state["heading"])
    drag(session, ((0.6 * width, height / 2), (0.8 * width, height / 2)))
    assert 17 < (yaw - state["heading"]) % 360 < 180
    assert state["bolts"] == bolts
    plain = hud_over(session, 0)
    session.devices["is_touch"] = 1
    rows, columns = np.nonzero((hud_over(session, 0) != plain)[:, width // 2 :])
    button = width // 2 + columns.mean(), rows.mean()
    drag(session, (button, button))
    assert state["bolts"] == bolts - 1


@pytest.mark.parametrize("is_touch", [0, 1])
@pytest.mark.parametrize("mode", [TITLE, OVER])
def test_no_writing_leaves_an_upright_screen(mode, is_touch):
    session, *_ = maze(UPRIGHT, mode)
    session.devices["is_touch"] = is_touch
    is_written = hud_over(session, 0) > 200
    assert is_written[-40:].any() and is_written[250:400].any()
    assert not is_written[:, :3].any() and not is_written[:, -3:].any()


def test_in_one_bit_the_chosen_row_can_be_read_over_white():
    session, *_ = maze((400, 240), TITLE, dithering="blue")
    assert 0.1 < (hud_over(session, 255)[118:127, 185:215] > 0).mean() < 0.6


def test_counters_are_hidden_until_asked_for_and_sound_can_be_muted():
    session, *_ = maze()
    assert not hud_over(session, 0)[:80, :150].any()
    step(session, pressed=controls.COUNTERS | controls.FIRE)
    assert hud_over(session, 0)[:80, :150].any()
    assert session.report["sounds"]
    step(session, 60, pressed=controls.MUTE, held=controls.FIRE)
    assert not session.report["sounds"]


@pytest.fixture
def model():
    ball = rl.Sphere((0, 0, 0), 1, rl.Material("red", unlit=True))
    scene = rl.Scene([ball], [], sky="black", camera=rl.Camera((0, 0, 8), (0, 0, 0), fov=60))
    session = Session(viewer(scene), UPRIGHT)
    step(session)
    return session


def view(session):
    camera = session.painter.cameras[0]
    return np.array([camera["eye"], camera["target"]])


def test_a_model_is_turned_by_a_swipe_from_the_left_and_zoomed_by_a_pinch(model):
    drag(model, ((40, 400), (140, 400)))
    eye, target = view(model)
    assert eye[0] < -3
    np.testing.assert_allclose(target, 0, atol=1e-4)
    drag(model, ((150, 400), (100, 400)), ((250, 400), (300, 400)))
    np.testing.assert_allclose(view(model), [eye / 2, target], atol=0.01)


def test_a_panned_model_follows_the_pointer_and_the_first_view_comes_back(model):
    first, half_width = view(model), 8 * np.tan(np.radians(30))
    step(model, pan_x=195)
    np.testing.assert_allclose(view(model), first - (half_width, 0, 0), atol=1e-4)
    step(model, pressed=controls.HOME)
    np.testing.assert_array_equal(view(model), first)
    drag(model, ((100, 400), (100, 595)), ((250, 400), (250, 595)))
    np.testing.assert_allclose(view(model) - first, [(0, half_width, 0)] * 2, atol=0.01)
    drag(model, ((195, 10), (195, 10)))
    np.testing.assert_array_equal(view(model), first)


def test_a_finger_can_fly_and_call_the_help_back(model):
    drag(model, ((380, 10), (380, 10)))
    assert drag(model, ((60, 700), (60, 600)))["move_y"] == 1
    assert view(model)[0, 2] < 8
    step(model, 400)
    help_for = model.play.value.guide.switches["help_for"]
    assert help_for < 0
    drag(model, ((10, 10), (10, 10)))
    assert help_for > 0 and not model.report["quits"]


def test_without_a_stick_a_finger_is_a_held_pointer():
    session = Session(replace(find_game("maze"), has_stick=False), SIDEWAYS, seed=1)
    step(session)
    step(session, pressed=controls.CONFIRM)
    moved = drag(session, ((100, 195), (211, 195)))
    assert (moved["held"], moved["move_x"], moved["pointer_x"]) == (controls.POINTER, 0, -0.5)


def test_a_viewer_plays_the_keys_of_things():
    ball = rl.Sphere((0, 0, 0), 1, rl.Material("red", unlit=True))
    keys = [rl.Key(0, ball, position=(-2, 0, 0)), rl.Key(1, ball, position=(2, 1, 0))]
    scene = rl.Scene([ball], [], sky="black", camera=rl.Camera((0, 0, 8), (0, 0, 0)), keys=keys)
    session = Session(viewer(scene), (64, 48))
    step(session, 44)
    wanted = rl.render(scene, size=(64, 48), time=0.75).rgba
    np.testing.assert_array_equal(session.advance(), wanted)
    assert ball.position == (0, 0, 0)


@pytest.mark.parametrize("score", [50, 51])
def test_the_result_screen_says_when_a_score_is_a_new_best(score):
    session, *_, state = maze(mode=TITLE)
    session.report["best"] = 50
    step(session, pressed=controls.CONFIRM)
    state["score"], state["outcome"] = score, LOST
    step(session)
    screen = session.hud.value.screen
    text = "".join(map(chr, screen["letters"][: screen["letter_count"]]))
    assert ("New best!" in text) == (score > 50)
