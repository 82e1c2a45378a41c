"""Bots play each game through the same devices that people use."""

import math
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

from raylume import RaylumeError
from raylume.arcade.dungeon import WALL_KINDS
from raylume.arcade.maze.state import FLOORS
from raylume.arcade.ski.slope import (
    COIN,
    EMPTY,
    PLOT,
    RAMP,
    course_middle,
    ground,
    phase_of,
    thing_at,
)
from raylume.games import controls
from raylume.games.game import LOST, PLAYING, WON, GameState, Rules
from raylume.games.menus import GAME, OVER, PAUSED, TITLE
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game
from raylume.simd import Array, Record, Vec3d, f64, floor_int, i64, kernel

TUTORIAL = str(Path(__file__).parents[2] / "examples/catch.py")
RELEASED_TUTORIAL = str(Path(__file__).parents[1] / "released/catch.py")

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in (1, 2))]


class Player:
    def __init__(self, name, seed=1, size=(64, 40), best=0):
        self.session = Session(find_game(name), size, seed=seed)
        self.devices, match = self.session.devices, self.session.play.value.state
        self.menu, self.state = match.menu, match.states[0]
        self.devices["day"], self.session.report["best"] = seed, best
        self.step()
        assert self.menu["mode"] == TITLE
        self.step(pressed=controls.CONFIRM)

    def step(self, **devices):
        for name, value in {"seconds": 1 / 60, "held": 0, **devices}.items():
            self.devices[name] = value
        tick(self.session.play)

    def play(self, bot, seconds):
        for _ in range(60 * seconds):
            if self.state["outcome"] != PLAYING:
                break
            self.step(**bot(self.state))
        return self.state["outcome"]


@pytest.mark.parametrize("name", ["pong", "maze", "ski", TUTORIAL, RELEASED_TUTORIAL])
def test_blundering_ahead_loses(name):
    player = Player(name)
    player.play(lambda _: {"held": controls.FORWARD}, 3)
    assert player.play(lambda _: {}, 300) == LOST
    assert player.menu["mode"] == OVER
    assert player.session.frame().std() > 10


def test_the_tutorial_is_short_and_can_be_played():
    player = Player(TUTORIAL)
    player.play(lambda s: {"sticks": (np.clip(3 * (s["ball"][0] - s["tray"]), -1, 1), 0, 0, 0)}, 20)
    assert player.state["score"] >= 10
    assert len(Path(TUTORIAL).read_text().splitlines()) < 100


def pong_bot(state):
    assert (abs(state["ball"] + (0, 0, 8)) <= np.add((3.65, 1.65, 7.65), 1e-4)).all()
    seconds = max((-0.35 - state["ball"][2]) / state["velocity"][2], 0)
    half, free = np.array([3.65, 1.65]), (state["ball"] + state["velocity"] * seconds)[:2]
    arrival = abs((free - half) % (4 * half) - 2 * half) - half
    x, y = arrival / (4.24, 2.65) * (seconds > 0)
    return {"held": controls.POINTER, "pointer_x": 32 * (1 + x), "pointer_y": 20 * (1 - y)}


@pytest.mark.parametrize("seed", range(3))
def test_pong_can_be_won_and_the_ball_stays_in_the_room(seed):
    assert Player("pong", seed).play(pong_bot, 900) == WON


def test_pong_waits_for_a_newcomer_and_then_counts_down():
    player = Player("pong")
    start = player.state["ball"].copy()
    player.play(lambda _: {}, 30)
    player.step(pressed=controls.FIRE)
    player.play(lambda _: {}, 2)
    assert (player.state["ball"] == start).all()
    player.play(lambda _: {}, 3)
    assert player.state["near"]["hit_at"] > 0  # The first ball comes straight at the paddle.


@pytest.mark.parametrize("size", [(78, 169), (169, 78)])
def test_a_finger_drags_the_paddle_under_itself(size):
    player = Player("pong", size=size)
    for x, y, is_new in (0.5, 0.5, 1), (0.35, 0.7, 0), (0.65, 0.4, 0):
        player.step(touches=[(x * size[0], y * size[1], 1, is_new), (0, 0, 0, 0)])
        for _ in range(30):
            player.step()
        red, green, blue = np.moveaxis(player.session.advance()[..., :3], -1, 0)
        rows, columns = np.nonzero((red < 90) & (green > 210) & (blue > 230))
        middle = columns.min() + columns.max() + 1, rows.min() + rows.max() + 1
        assert np.divide(middle, size) / 2 == pytest.approx((x, y), abs=0.03)


def test_a_swipe_curves_the_ball_and_pays():
    player = Player("pong")
    player.state["serve_in"], player.state["velocity"] = 0, (0, 0, 7)
    player.state["ball"] = 1, 0, -2
    while not player.state["rally"]:
        player.step(held=controls.TURN_RIGHT)
    assert (player.state["curve"][0] < -3, player.state["score"]) == (True, 30)


def route(state, goal):
    """The next place on the way, through doors."""
    cell, steps = tuple(state["position"][:2].astype(int)), {tuple(goal.astype(int)): goal}
    queue = deque(steps)
    while cell not in steps:
        x, y = queue.popleft()
        for other in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if other not in steps and not 0 < state["cells"][other[::-1]] <= WALL_KINDS:
                steps[other] = np.array([x + 0.5, y + 0.5])
                queue.append(other)
    return steps[cell]


def facing(state, offset, held):
    turn = math.remainder(math.radians(state["heading"]) - math.atan2(*offset[::-1]), math.tau)
    return {"held": held, "mouse_x": turn / controls.MOUSE_TURN}


def maze_bot(state):
    """It fights what attacks or comes near, and else makes for the key or the portal."""
    here, bodies, monsters = state["position"][:2], state["_scene"]["bodies"], state["monsters"]
    awake = monsters[(monsters["health"] > 0) & (monsters["is_awake"] != 0)]
    for monster in awake:
        offset = bodies["position"][bodies["id"] == monster["id"]][0, :2] - here
        if np.hypot(*offset) < 1.3 or (monster["attack_in"] > 0 and state["bolts"]):
            return facing(state, offset, controls.FIRE)
    return facing(state, route(state, state["goal"][:2]) - here, controls.FORWARD)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_maze_can_be_won_and_has_four_kinds_of_monster(seed):
    player = Player("maze", seed)
    assert player.play(maze_bot, 400) == WON
    assert player.state["floor"] == FLOORS
    assert set(player.state["monsters"]["kind"]) == {0, 1, 2, 3}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_player_who_fires_and_then_idles_in_the_maze_is_safe(seed):
    player = Player("maze", seed)
    player.play(lambda _: {"held": controls.POINTER}, 1)
    assert player.state["bolts"] < 20
    player.play(lambda _: {}, 120)
    assert player.state["health"] == 100


def test_a_cracked_wall_slides_back_from_a_hoard():
    player = Player("maze")
    state, parts = player.state, player.state["_scene"]["parts"]
    state["monsters"]["health"], state["has_key"] = 0, True
    wall = parts[(parts["direction"][:, 0] == 1) & (parts["is_present"] == 1)][0]
    mouth = wall["matrix"]["origin"][:2]

    def go(goal, seconds, find_way=lambda _, goal: goal):
        player.play(
            lambda s: facing(s, find_way(s, goal) - s["position"][:2], controls.FORWARD), seconds
        )

    go(mouth - (1, 0), 25, route)
    assert (state["floor"], state["vaults_found"]) == (1, 0)
    go(np.add(mouth, (2, 0)), 4)
    before = state["score"]
    go(np.add(mouth, (2, 1)), 1)
    assert (state["vaults_found"], state["score"]) == (1, before + 100)


@kernel
def is_above_ground(seed, x, y, z):
    return int(z >= ground(seed, x, y)[0] - 1e-2)


@pytest.mark.parametrize("seed", range(3))
def test_the_skier_never_falls_through_the_ground(seed):
    player, random = Player("ski", seed), np.random.default_rng(seed)

    def reckless(state):
        x, y, z = map(float, state["position"])
        assert is_above_ground(int(state["seed"]), x, y, z)
        state["lives"], state["avalanche"] = 3, y - 50
        steer = random.uniform(-1, 1) - state["yaw"] * (not state["airtime"])
        return {"sticks": (steer, 0, 0, 0), "pressed": controls.FIRE * (random.random() < 0.01)}

    assert player.play(reckless, 200) == PLAYING
    assert player.state["position"][1] > 500


def test_steering_down_the_course_outruns_the_avalanche():
    player = Player("ski")
    player.state["is_demo"] = True  # The game's own pilot, which trees do not hurt.
    assert player.play(lambda _: {}, 120) == PLAYING


@pytest.mark.parametrize("name", ["pong", "maze", "ski"])
def test_a_seed_and_inputs_replay_exactly(name):
    def played(seed):
        player, random = Player(name, seed), np.random.default_rng(0)
        player.play(lambda _: {"held": random.integers(1024)}, 10)
        return player.state.tobytes()

    assert played(1) == played(1) != played(2)


def test_a_tap_in_the_corner_pauses():
    player = Player("maze")
    player.step(touches=[(1, 1, 0, 1), (0, 0, 0, 0)])
    before = player.state.tobytes()
    player.step(held=controls.TURN_LEFT)
    assert player.menu["mode"] == PAUSED
    assert player.state.tobytes() == before
    player.step(pressed=controls.MENU)
    assert player.menu["mode"] == GAME


@kernel
def clearest_heading(seed, x, y, seeks_ramps):
    """In hundredths of a radian: toward the middle of the course, past whatever would hurt."""
    best, least = 0, 1e9
    for heading in range(-60, 61, 4):
        cost = abs(x + heading * 0.3 - course_middle(phase_of(seed), y + 30))
        for row in range(floor_int(y / PLOT), floor_int(y / PLOT) + 6):
            for column in range(floor_int(x / PLOT) - 4, floor_int(x / PLOT) + 5):
                kind, there_x, there_y = thing_at(seed, column, row)
                is_in_the_way = abs(x + heading / 100 * (there_y - y) - there_x) < 3
                if kind == RAMP and seeks_ramps:
                    cost -= 30 * (
                        there_y > y and abs(x + heading / 100 * (there_y - y) - there_x) < 1
                    )
                elif kind != EMPTY and kind != COIN and there_y > y and is_in_the_way:
                    cost += 2000 / (there_y - y + 5)
        if cost < least:
            best, least = heading, cost
    return best + 60  # A kernel may not return a negative number.


def ski_bot(state):
    heading = (
        clearest_heading(int(state["seed"]), *map(float, state["position"][:2]), 0) / 100 - 0.6
    )
    return {"sticks": (np.clip(8 * (heading - state["yaw"]), -1, 1), 0, 0, 0)}


@pytest.mark.parametrize("seed", range(3))
def test_a_skier_who_dodges_survives_where_an_idle_one_does_not(seed):
    assert Player("ski", seed).play(ski_bot, 120) == PLAYING
    assert Player("ski", seed).play(lambda _: {}, 120) == LOST


def jump(is_off_ramp, **seconds):
    """The points and the lives after one jump, with each key held for so long."""
    player = Player("ski")
    player.step(pressed=controls.FIRE)
    player.state["is_off_ramp"] = is_off_ramp
    player.state["velocity"][2] += 5 * is_off_ramp
    while airtime := player.state["airtime"]:
        player.step(held=sum(getattr(controls, key) for key in seconds if airtime < seconds[key]))
    return player.state["points"], player.state["lives"]


def test_bigger_tricks_pay_more_but_only_off_a_ramp_and_if_they_are_finished():
    tricks = {}, {"TURN_LEFT": 0.5}, {"TURN_LEFT": 0.9}, {"TURN_LEFT": 0.9, "FIRE": 0.9}
    points, lives = zip(*(jump(True, **trick) for trick in tricks), strict=True)
    assert 0 == points[0] < points[1] < points[2] < points[3]
    assert set(lives) == {3}
    assert jump(False, TURN_LEFT=9, FIRE=9) == (0, 3)
    assert jump(True, TURN_LEFT=9)[0] == 0
    assert jump(True, FIRE=9) == (0, 2)


def trickster(state):
    if state["airtime"] and state["is_off_ramp"]:
        held = (controls.TURN_LEFT | controls.FIRE) * (state["airtime"] < 0.88)
        return {"held": held, "sticks": (0, 0, 0, 0)}
    x, y = map(float, state["position"][:2])
    heading = clearest_heading(int(state["seed"]), x, y, 1) / 100 - 0.6
    return {"sticks": (np.clip(8 * (heading - state["yaw"]), -1, 1), 0, 0, 0)}


@pytest.mark.parametrize("seed", SEEDS)
def test_tricks_outscore_caution_which_outscores_mashing(seed):
    random = np.random.default_rng(seed)
    mashers = (
        lambda _: {"held": controls.TURN_LEFT, "pressed": controls.FIRE},
        lambda _: {"pressed": controls.FIRE},
        lambda _: {"held": random.integers(512)},
    )
    scores = []
    for bot in *mashers, ski_bot, trickster:
        player = Player("ski", seed)
        player.play(bot, 90)
        scores.append(player.state["score"])
    assert max(scores[:3]) < scores[3] < scores[4] / 2


def test_a_state_starts_as_its_defaults():
    class Monster(Record):
        health: i64 = 5

    class Hunt(GameState):
        lives: i64 = 3
        speed: f64
        ball: Vec3d = (0, 6, 0.5)
        boss: Monster
        pack: Annotated[Array, Monster, 2]

    game = find_game(TUTORIAL)
    state = Rules.of(replace(game, state=Hunt)).blank
    assert (state["lives"], state["speed"], state["ball"].tolist()) == (3, 0, [0, 6, 0.5])
    assert (state["boss"]["health"], state["pack"]["health"].tolist()) == (5, [5, 5])
    with pytest.raises(RaylumeError, match=r"Misspelt\.ball"):

        class Misspelt(Hunt):
            ball = (0, 6)


@pytest.mark.parametrize(("best", "is_announced"), [(0, True), (1234, False)])
def test_a_new_best_is_announced(best, is_announced):
    player = Player("ski", best=best)
    player.play(lambda _: {}, 300)
    screen = player.session.hud.value.screen
    text = "".join(map(chr, screen["letters"][: screen["letter_count"]]))
    assert ("New best!" in text) == is_announced
    assert player.session.report["best"] == max(best, player.state["score"])
