"""The manual's shooter, played after each of its steps."""

import re
from pathlib import Path

import numpy as np
import pytest

from raylume.games import controls
from raylume.games.game import LOST, WON
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game

pytestmark = pytest.mark.thorough
PAGE = Path(__file__).parents[2] / "docs/shooter.md"
STEPS = re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text("utf-8"))


def played(write, steps, seconds, held):
    game = find_game(str(write("shooter.py", "".join(STEPS[:steps]))))
    session = Session(game, (64, 40), seed=1)
    session.devices["seconds"] = 1 / 60
    tick(session.play)
    session.devices["pressed"] = controls.CONFIRM
    tick(session.play)
    session.devices["held"] = held
    state = session.play.value.state.states[0]
    for _ in range(60 * seconds):
        if not state["outcome"]:
            session.devices["pressed"] = held
            tick(session.play)
    return state


@pytest.mark.parametrize("steps", [1, 2])
def test_the_player_walks_to_the_far_wall(write, steps):
    position = played(write, steps, 5, controls.FORWARD)["_scene"]["walkers"][0]["position"]
    assert np.allclose(position, (10.75, 3.5, 0.5), atol=1e-3)


def test_ghouls_find_and_kill_a_player_who_does_nothing(write):
    assert played(write, 3, 40, 0)["outcome"] == LOST


def test_a_player_who_fires_at_the_door_wins(write):
    assert played(write, 4, 90, controls.FIRE)["outcome"] == WON
