from pathlib import Path

import pytest
from support import python

EXAMPLES = Path(__file__).parents[2] / "examples"
THREE_FRAMES = """
import pygame, runpy, sys
def flip(frames=[]):
    frames.append(len(set(pygame.image.tobytes(pygame.display.get_surface(), "RGB"))))
    if len(frames) == 3:
        print(min(frames) > 100)
        pygame.event.post(pygame.event.Event(pygame.QUIT))
pygame.display.flip = flip
runpy.run_path(sys.argv.pop())
"""


@pytest.mark.parametrize("name", ["pygame_loop.py", "quake_walk.py"])
def test_a_pygame_loop_draws_and_quits(name):
    drivers = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    result = python("-c", THREE_FRAMES, EXAMPLES / name, env=drivers)
    assert (result.returncode, result.stdout.split()[-1]) == (0, "True"), result.stderr
