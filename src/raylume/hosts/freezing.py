"""Gathers the machine code for a program that PyInstaller freezes.

    python -m raylume.hosts.freezing FOLDER [SCRIPT ...]

Each script is run until it calls `rl.play`, which says what its game's rules are.
"""

import os
import re
import runpy
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from types import CodeType

import raylume as rl
from raylume.games.game import Game
from raylume.hosts import rehearsals
from raylume.hosts.preparing import run_all, ship
from raylume.simd import shipping
from raylume.simd.fingerprint import names_in
from raylume.simd.machine import CHECKED, machines_like, this_machine

_PLAYS = re.compile(
    rb"^[^#\n]*\b(rl|raylume)\.play\(|^from raylume import .*\bplay\b", re.MULTILINE
)


def hook_folders() -> list[str]:
    """PyInstaller calls this through an entry point."""
    return [str(Path(__file__).with_name("pyinstaller"))]


def plays_game(script: Path) -> bool:
    """Whether a script calls `rl.play`, and so can be run up to there and no further."""
    return bool(_PLAYS.search(script.read_bytes()))


def makes_kernels(module: CodeType, has_played: bool) -> bool:
    """Whether a module of the user's may need machine code that we have not gathered."""
    names = names_in(module)
    return "kernel" in names or ("Game" in names and not has_played)


class _Played(BaseException):
    """Ends a script at `rl.play`."""


def _rehearse(game: Game, **_: object) -> None:
    rehearsals.play(game)
    raise _Played


def _run_until_it_plays(script: str) -> None:
    rl.play = _rehearse
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    with suppress(_Played):
        runpy.run_path(script, run_name="__main__")
        raise rl.RaylumeError(f"{script} ended before `rl.play`, so its rules are not known")


def _gather(folder: Path, scripts: list[str]) -> None:
    if CHECKED:
        raise rl.RaylumeError("unset RAYLUME_CHECKED, as a frozen program runs without the checks")
    os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
    shutil.rmtree(folder, ignore_errors=True)
    if shipping.has_kernels():
        shutil.copytree(shipping.FOLDER, folder)
    else:
        run_all(rehearsals.for_library())
    for script in scripts:
        _run_until_it_plays(script)
    ship(dict.fromkeys(machines_like(this_machine()), folder))


if __name__ == "__main__":
    _gather(Path(sys.argv[1]), sys.argv[2:])
