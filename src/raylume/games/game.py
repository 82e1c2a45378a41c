"""What a game is made of."""

from typing import Any, NamedTuple


class Viewer(NamedTuple):
    """A game with no menus and no end: a way to move about a scene."""

    state: Any
    step: Any
    pose: Any
    hud: Any
    help: str
    captures_mouse: bool = True
    sharpens: bool = False  # for scenes in which nothing moves
