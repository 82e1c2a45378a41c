"""Collect the green gems and leave the red ones: a game, and a task for Gymnasium.

Play it with `raylume play examples/collect.py`, or learn it with `python examples/train_ppo.py`.
"""

import numpy as np

import raylume as rl
from raylume.games import WON, Game, GameState, Pen, random, write_number
from raylume.simd import Vec3, length

SIDE, SECONDS, REACH = 8, 12, 0.55
LOOKS = "#a08868", "#7888a8", "#989898", "#806888"


class Collect(GameState):
    look: int = -1  # which of LOOKS; by default, a new one for each episode
    gems: int
    position: Vec3
    heading: float


def scatter(state, level, gem):
    """Put it anywhere that is out of the player's reach."""
    gem.position = level.player.feet
    while length(gem.position - level.player.feet) < 2 * REACH:
        gem.position = Vec3(random(state), random(state), 0) * (SIDE - 3) + Vec3(1.5, 1.5, 0)


def reset(state, level):
    look = 1 + (state.look if state.look >= 0 else int(random(state) * len(LOOKS)))
    for y in range(SIDE):
        for x in range(SIDE):
            level.set_floor(x, y, look)
            if level.wall_at(x, y):
                level.set_wall(x, y, look)
    level.ambient = 0.6 + 0.4 * random(state)
    level.player.yaw = 360 * random(state)
    for gem in level.sprites:
        scatter(state, level, gem)


def step(state, level, controls, dt):
    player = level.player
    player.step(player.steer(controls, dt), dt)
    for gem in level.sprites:
        if length(gem.position - player.feet) < REACH:
            state.score += 1 if gem.name == "green" else -1
            state.gems += 1
            scatter(state, level, gem)
    if state.time >= SECONDS:
        state.outcome = WON


def pose(state, level, camera):
    level.player.look(camera)
    state.position, state.heading = level.player.position, level.player.yaw


def hud(state, level, screen):
    write_number(screen, "score #", state.score, 8, 8, Pen("white", 1.5, 0.0))


def tiles(color):
    y, x = np.mgrid[:64, :64]
    return (
        np.where(((x % 32 < 2) | (y % 16 < 2))[..., None], 0.7, 1)
        * list(bytes.fromhex(color[1:]))
        / 255
    )


def gem(name, rgb):
    y, x = abs(np.mgrid[-1:1:64j, -1:1:64j])
    picture = np.dstack([(1 - 0.4 * x)[..., None] * rgb, x + y < 1])
    return rl.Sprite(picture, (2, 2), height=0.6, name=name)


looks = {number: tiles(color) for number, color in enumerate(LOOKS, 1)}
level = rl.GridLevel(
    np.pad(np.zeros((SIDE - 2, SIDE - 2), int), 1, constant_values=1),
    walls=looks,
    floor=rl.Tiles(np.ones((SIDE, SIDE), int), looks),
    ceiling=tiles("#505050"),
    sprites=[gem("green", (0.1, 1, 0.2)) for _ in range(4)]
    + [gem("red", (1, 0.1, 0.1)) for _ in range(4)],
    start=(SIDE / 2, SIDE / 2),
)
game = Game(
    "collect",
    level,
    Collect,
    reset,
    step,
    pose,
    hud,
    help="arrows walk to the green gems",
    actions=[{"move_y": 1}, {"turn": -1}, {"turn": 1}],
    reward="score",
    info=["position", "heading", "gems"],
)
