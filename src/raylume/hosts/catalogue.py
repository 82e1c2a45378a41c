"""Finding a game by its name or its file."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from raylume import checks
from raylume.games.game import Game
from raylume.reading import read_text

GAMES = ("pong", "maze", "ski")


def is_game(name: str) -> bool:
    return name in GAMES or name.lower().endswith(".py")


def find_game(name: str) -> Game:
    """One of GAMES, or a Python file that sets `game`. Such a file is run, as a program is."""
    if not name.lower().endswith(".py"):
        return importlib.import_module(
            f"raylume.arcade.{checks.one_of(name, 'the game', GAMES)}"
        ).game()
    path = Path(name).absolute()
    module = sys.modules["raylume_user_game"] = ModuleType("raylume_user_game")
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    exec(compile(read_text(path), path, "exec"), vars(module))
    return checks.instance(getattr(module, "game", None), f"{name}: its variable `game`", Game)
