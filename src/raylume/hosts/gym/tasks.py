"""What each environment plays, and what its actions mean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from raylume import checks
from raylume.arcade.dungeon import MOST_ROOMS
from raylume.arcade.navigate import rules as navigate
from raylume.errors import RaylumeError
from raylume.formats import load
from raylume.games.controls import FIRE, Controls
from raylume.games.game import Rules
from raylume.hosts.catalogue import GAMES, find_game
from raylume.rendering.engines import OwnWorld
from raylume.scenes.grid import GridLevel
from raylume.simd import Vec3

_WALKING: list[dict[str, int]] = [{"move_y": 1}, {"turn": -1}, {"turn": 1}]
_FIRING = {"held": FIRE, "pressed": FIRE}
_ACTIONS: dict[str, list[dict[str, int]]] = {
    "navigate": _WALKING,
    "maze": [*_WALKING, {"move_y": -1}, {"move_x": -1}, {"move_x": 1}, _FIRING, {}],
    "pong": [{"move_x": x, "move_y": y} for y in (0, -1, 1) for x in (0, -1, 1)],
    "ski": [{}, {"turn": -1}, {"turn": 1}, {"move_y": 1}, {"move_y": -1}, _FIRING],
}


def actions_of(game: str) -> np.ndarray:
    return np.array([Controls.of(**action) for action in _ACTIONS[game]], Controls.dtype)


def set_up(game: str, **options: Any) -> tuple[Rules, Any, str | None]:
    """The rules, their scene and its engine."""
    builder: Callable[..., Any] = _navigate if game == "navigate" else _game
    checks.one_of(game, "game", _ACTIONS)
    for name in options:
        known = ("level", "goal", "rooms") if game not in GAMES else ("option",)
        checks.one_of(name, f"an option of {game}", known)
    return builder(game, **options)


def _game(name: str, option: int = 0) -> tuple[Rules, Any, str | None]:
    game = find_game(name)
    option = checks.whole(option, "option", 0, len(game.options) - 1)
    return Rules.of(game, option), game.scene, game.engine


def _navigate(
    _: str, level: Any = None, goal: Any = None, rooms: Any = (2, 2)
) -> tuple[Rules, Any, None]:
    if level is None:
        sides = [
            checks.whole(n, "rooms", 1, MOST_ROOMS)
            for n in checks.instances(rooms, "rooms", object)
        ]
        if len(sides) != 2 or max(sides) == 1 or goal is not None:
            raise RaylumeError("a generated maze takes rooms=(across, down), over 1, and no goal")
        rules: tuple[Any, ...] = navigate.reset_maze, navigate.step_maze, navigate.pose_maze
        return Rules(np.array(sides), navigate.InMaze.zeros(), *rules), navigate.maze_scene(), None
    level = level if isinstance(level, GridLevel) else load(level)
    scene = navigate.level_scene(checks.instance(level, "level", GridLevel))
    course = navigate.Course(
        OwnWorld(scene, None).live.packed,
        Vec3(*scene.camera.eye),
        navigate.goals_in(scene, None if goal is None else checks.numbers(goal, "goal", 2)),
    )
    rules = navigate.reset_level, navigate.step_level, navigate.pose_level
    return Rules(course, navigate.InLevel.zeros(), *rules), scene, None
