"""Draw the README's picture, into the file that is named."""

import sys

import numpy as np
from PIL import Image

import raylume as rl
from raylume.games.controls import CONFIRM, FIRE, FORWARD
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import find_game

SIZE = 400, 250


def example(name, samples=8, engine=None):
    return rl.render(rl.load(f"example:{name}"), size=SIZE, samples=samples, engine=engine).rgb


def game(name, steps, held=0):
    session = Session(find_game(name), SIZE, seed=1)
    session.devices["seconds"], session.devices["day"] = 1 / 60, 1
    for step in range(steps):
        session.devices["pressed"] = CONFIRM if step == 1 else held * (step > 1)
        tick(session.play)
    return session.frame()[..., :3].copy()


examples = [example("dungeon"), example("cornell", 256, "path"), example("keep")]
games = [game("maze", 75, FORWARD), game("pong", 215, FIRE), game("ski", 400)]
Image.fromarray(np.vstack([np.hstack(examples), np.hstack(games)])).save(sys.argv[1], quality=88)
