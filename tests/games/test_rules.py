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
from raylume.arcade.maze import rules as maze_rules
from raylume.arcade.ski.slope import COIN, EMPTY, PLOT, course_middle, ground, phase_of, thing_at
from raylume.games import controls
from raylume.games.game import LOST, PLAYING, WON, GameState, Rules
from raylume.games.menus import GAME, OVER, PAUSED, TITLE
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game
from raylume.simd import Array, Record, Vec3d, f64, floor_int, i64, kernel

TUTORIAL = str(Path(__file__).parents[2] / "examples/catch.py")


class Player:
    def __init__(self, name, seed=1):
        self.session = Session(find_game(name), (64, 40), seed=seed)
        self.devices, match = self.session.devices, self.session.play.value.state
        self.menu, self.state = match.menu, match.states[0]
        self.devices["day"] = seed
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


@pytest.mark.parametrize("name", ["pong", "maze", "ski", TUTORIAL])
def test_doing_nothing_loses(name):
    player = Player(name)
    assert player.play(lambda _: {}, 300) == LOST
    assert player.menu["mode"] == OVER
    assert player.session.frame().std() > 10


def test_the_tutorial_is_short_and_can_be_played():
    player = Player(TUTORIAL)
    player.play(lambda s: {"sticks": (np.clip(3 * (s["ball"][0] - s["tray"]), -1, 1), 0, 0, 0)}, 20)
    assert player.state["score"] >= 10
    assert len(Path(TUTORIAL).read_text().splitlines()) < 100


def pong_bot(state):
    assert (abs(state["ball"] + (0, 0, 8)) <= np.add((3.5, 1.5, 7.5), 1e-4)).all()
    seconds = max((-0.5 - state["ball"][2]) / state["velocity"][2], 0)
    half, free = np.array([3.5, 1.5]), (state["ball"] + state["velocity"] * seconds)[:2]
    arrival = abs((free - half) % (4 * half) - 2 * half) - half
    x, y = arrival / (3.6, 1.2) * (seconds > 0)
    return {"held": controls.POINTER, "pointer_x": 32 * (1 + x), "pointer_y": 20 * (1 - y)}


@pytest.mark.parametrize("seed", range(3))
def test_pong_can_be_won_and_the_ball_stays_in_the_room(seed):
    assert Player("pong", seed).play(pong_bot, 900) == WON


def maze_bot(state):
    here, yaw = state["walker"]["position"][:2], state["walker"]["yaw"]
    goal = state["pickups"][int(state["has_key"])]["position"][:2]
    cell, steps = tuple(here.astype(int)), {tuple(goal.astype(int)): goal}
    queue = deque(steps)
    while cell not in steps:
        x, y = queue.popleft()
        for other in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if other not in steps and not 0 < state["cells"][other[::-1]] <= WALL_KINDS:
                steps[other] = np.array([x + 0.5, y + 0.5])
                queue.append(other)
    offsets = state["monsters"]["position"][state["monsters"]["health"] > 0, :2] - here
    near = [offset for offset in offsets if np.hypot(*offset) < 1.25]
    x, y = near[0] if near else steps[cell] - here
    turn = math.remainder(yaw - math.atan2(y, x), math.tau)
    held = controls.FIRE if near else controls.FORWARD
    return {"held": held, "mouse_x": turn / controls.MOUSE_TURN}


@pytest.mark.parametrize("seed", range(3))
def test_the_maze_can_be_won(seed):
    player = Player("maze", seed)
    assert player.play(maze_bot, 400) == WON
    assert player.state["floor"] == maze_rules.FLOORS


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
def clearest_heading(seed, x, y):
    """In hundredths of a radian: toward the middle of the course, past whatever would hurt."""
    best, least = 0, 1e9
    for heading in range(-60, 61, 4):
        cost = abs(x + heading * 0.3 - course_middle(phase_of(seed), y + 30))
        for row in range(floor_int(y / PLOT), floor_int(y / PLOT) + 6):
            for column in range(floor_int(x / PLOT) - 4, floor_int(x / PLOT) + 5):
                kind, there_x, there_y = thing_at(seed, column, row)
                is_in_the_way = abs(x + heading / 100 * (there_y - y) - there_x) < 3
                if kind != EMPTY and kind != COIN and there_y > y and is_in_the_way:
                    cost += 2000 / (there_y - y + 5)
        if cost < least:
            best, least = heading, cost
    return best + 60  # A kernel may not return a negative number.


def ski_bot(state):
    heading = clearest_heading(int(state["seed"]), *map(float, state["position"][:2])) / 100 - 0.6
    return {"sticks": (np.clip(8 * (heading - state["yaw"]), -1, 1), 0, 0, 0)}


@pytest.mark.parametrize("seed", range(3))
def test_a_skier_who_dodges_survives_where_an_idle_one_does_not(seed):
    assert Player("ski", seed).play(ski_bot, 120) == PLAYING
    assert Player("ski", seed).play(lambda _: {}, 120) == LOST


@pytest.mark.parametrize("is_off_ramp", [False, True])
def test_a_spin_earns_coins_only_off_a_ramp(is_off_ramp):
    player = Player("ski")
    player.step(pressed=controls.FIRE)
    player.state["spin"], player.state["is_off_ramp"] = math.tau, is_off_ramp
    while player.state["airtime"]:
        player.step()
    assert player.state["coins"] == 4 * is_off_ramp


def test_hopping_in_circles_scores_no_more_than_skiing_well():
    hopper, skier = Player("ski"), Player("ski")
    hopper.play(lambda _: {"held": controls.TURN_LEFT, "pressed": controls.FIRE}, 60)
    skier.play(ski_bot, 60)
    assert hopper.state["score"] < skier.state["score"]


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
