"""Finding a game by its name or its file."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from raylume import checks
from raylume.errors import RaylumeError
from raylume.games.game import Game
from raylume.reading import read_text
from raylume.simd.mistakes import Mistake, Site, suggestion

GAMES = ("pong", "maze", "ski")


def is_game(name: str) -> bool:
    return name in GAMES or name.lower().endswith(".py")


@contextmanager
def _naming_lines(path: Path) -> Iterator[None]:
    """Tell an error in a game's file by the last line of that file to have run."""
    try:
        yield
    except Mistake:
        raise
    except SyntaxError as error:
        site = Site(error.filename or str(path), error.lineno or 1, "<module>")
        raise site.mistake(error.msg) from None
    except Exception as error:
        calls = traceback.walk_tb(error.__traceback__)
        own = [(frame, line) for frame, line in calls if frame.f_code.co_filename == str(path)]
        if not own:
            raise
        frame, line = own[-1]
        cause = (
            error.args[0] if isinstance(error, RaylumeError) else f"{type(error).__name__}: {error}"
        )
        if isinstance(error, NameError) and (hint := suggestion(error.name or "", frame.f_globals)):
            cause += f".{hint}"
        raise Site.at(frame.f_code, line).mistake(cause) from error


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
    with _naming_lines(path):
        exec(compile(read_text(path), path, "exec"), vars(module))
    return checks.instance(getattr(module, "game", None), f"{name}: its variable `game`", Game)
