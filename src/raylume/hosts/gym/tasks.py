"""What an environment plays, what its actions are, and what it pays and reports."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from raylume import checks
from raylume.arcade.dungeon import MOST_ROOMS
from raylume.arcade.navigate import rules as navigate
from raylume.errors import RaylumeError
from raylume.formats import load
from raylume.games.controls import FIRE, USE
from raylume.games.game import Game, Rules
from raylume.hosts.catalogue import find_game, is_game
from raylume.rendering.engines import OwnWorld
from raylume.scenes.grid import GridLevel
from raylume.simd import Vec3

_WALKING: list[dict[str, int]] = [{"move_y": 1}, {"turn": -1}, {"turn": 1}]
_SHOOTING = [*_WALKING, {"move_y": -1}, {"move_x": -1}, {"move_x": 1}, {"held": FIRE}, {}]
_USUAL_ACTIONS = [*_SHOOTING, {"held": USE}]
_BUILT_IN_ACTIONS: dict[str, list[dict[str, int]]] = {
    "navigate": _WALKING,
    "maze": _SHOOTING,
    "pong": [{"move_x": x, "move_y": y} for y in (0, -1, 1) for x in (0, -1, 1)],
    "ski": [{}, {"turn": -1}, {"turn": 1}, {"move_y": 1}, {"move_y": -1}, {"held": FIRE}],
}
_BUILT_IN_SCORE_PER_REWARD = 100
_OVERRIDES = "actions", "reward", "info"


class Task(NamedTuple):
    """`actions`, `reward` and `info` are as a `Game` has them."""

    title: str
    new_rules: Callable[[], Rules]  # Each thread has its own.
    scene: Any
    engine: str | None
    actions: Any = None
    reward: str = "score"
    info: Any = navigate.INFO
    growth_per_reward: float = 1.0


def task_of(game: Any, **options: Any) -> Task:
    """`game` is a `Game`, its file or a built-in one's name."""
    game = os.fspath(game) if isinstance(game, os.PathLike) else game
    is_built_in = isinstance(game, str) and game in _BUILT_IN_ACTIONS
    if not (is_built_in or isinstance(game, Game) or (isinstance(game, str) and is_game(game))):
        raise checks.refusal("game", "a Game, or the .py file that sets `game`", game)
    own = ("level", "goal", "rooms") if is_built_in and game == "navigate" else ("option",)
    for name in options:
        checks.one_of(name, "each of the game's options", own + _OVERRIDES)
    overrides = {name: options.pop(name) for name in _OVERRIDES if name in options}
    task = _navigate(**options) if "level" in own else _game(game, **options)
    if is_built_in:
        scale = _BUILT_IN_SCORE_PER_REWARD if overrides.get("reward", "score") == "score" else 1
        task = task._replace(actions=_BUILT_IN_ACTIONS[game], growth_per_reward=scale)
    return task._replace(**overrides)


def _game(given: Game | str, option: int = 0) -> Task:
    game = given if isinstance(given, Game) else find_game(given)
    new_rules = partial(Rules.of, game, checks.whole(option, "option", 0, len(game.options) - 1))
    actions = _USUAL_ACTIONS if game.actions is None else game.actions
    return Task(game.title, new_rules, game.scene, game.engine, actions, game.reward, game.info)


def _navigate(level: Any = None, goal: Any = None, rooms: Any = (2, 2)) -> Task:
    if level is not None:
        return _navigate_level(level if isinstance(level, GridLevel) else load(level), goal)
    sides = [
        checks.whole(n, "rooms", 1, MOST_ROOMS) for n in checks.instances(rooms, "rooms", object)
    ]
    if len(sides) != 2 or max(sides) == 1 or goal is not None:
        raise RaylumeError("a generated maze takes rooms=(across, down), over 1, and no goal")
    functions = navigate.reset_maze, navigate.step_maze, navigate.pose_maze
    return Task(
        "navigate",
        lambda: Rules(np.array(sides), navigate.InMaze.zeros(), *functions),
        navigate.maze_scene(),
        None,
    )


def _navigate_level(level: Any, goal: Any) -> Task:
    scene = navigate.level_scene(checks.instance(level, "level", GridLevel))
    course = navigate.Course(
        OwnWorld(scene, None).live.packed,
        Vec3(*scene.camera.eye),
        navigate.goals_in(scene, None if goal is None else checks.numbers(goal, "goal", 2)),
    )
    functions = navigate.reset_level, navigate.step_level, navigate.pose_level
    return Task(
        "navigate", lambda: Rules(course, navigate.InLevel.zeros(), *functions), scene, None
    )
