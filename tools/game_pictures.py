"""Draws the pictures of the manual's pages on games. Run it as `python tools/game_pictures.py`."""

import re
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from raylume.games.controls import CONFIRM, FIRE, FORWARD
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game

DOCS = Path(__file__).parents[1] / "docs"


def played(name, size, *moves):
    """The picture after holding some keys for so many steps, for each of the moves."""
    session = Session(find_game(name), size, seed=2)
    session.devices["seconds"], session.devices["day"] = 1 / 60, 1
    for held, steps in (0, 1), (CONFIRM, 1), *moves:
        for _ in range(steps):
            session.devices["pressed"] = held
            tick(session.play)
    return session.frame()[..., :3].copy()


if __name__ == "__main__":
    plays = ("pong", (FIRE, 225)), ("maze", (FORWARD, 78), (0, 70)), ("ski", (0, 330))
    games = np.hstack([played(name, (360, 270), *moves) for name, *moves in plays])
    Image.fromarray(games).save(DOCS / "pictures/games.jpg", quality=75)
    with tempfile.TemporaryDirectory() as folder:
        steps = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "shooter.md").read_text("utf-8"))
        (file := Path(folder, "shooter.py")).write_text("".join(steps), "utf-8")
        shooter = played(str(file), (640, 360), (0, 440), (FIRE, 1))
    Image.fromarray(shooter).save(DOCS / "pictures/shooter.jpg", quality=75)
