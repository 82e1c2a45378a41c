"""Games as kernels: the same rules run in a window, in a web page and in Gymnasium."""

from raylume.games.controls import DUCK, FIRE, MAP, MODE, POINTER, RUN, USE, Controls
from raylume.games.game import LOST, WON, Game, GameState, random
from raylume.games.hud import (
    CENTERED,
    LEFT_EDGE,
    RIGHT_EDGE,
    Pen,
    Screen,
    box,
    fade,
    write,
    write_number,
)
from raylume.games.sound import jingle, tone

__all__ = [
    "CENTERED",
    "DUCK",
    "FIRE",
    "LEFT_EDGE",
    "LOST",
    "MAP",
    "MODE",
    "POINTER",
    "RIGHT_EDGE",
    "RUN",
    "USE",
    "WON",
    "Controls",
    "Game",
    "GameState",
    "Pen",
    "Screen",
    "box",
    "fade",
    "jingle",
    "random",
    "tone",
    "write",
    "write_number",
]
