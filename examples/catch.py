"""Catch falling balls in a tray. Run it with `raylume play examples/catch.py`."""

import raylume as rl
from raylume.games import CENTERED, LOST, POINTER, Game, GameState, Pen, random, tone, write_number
from raylume.simd import Vec3, clamp

CATCH, DROP = 1, 2  # bits, in the order of `sounds` below


class Catch(GameState):
    ball: Vec3
    tray: float
    lives: int = 3


def drop(state):
    state.ball = Vec3(random(state) * 8 - 4, 6, 0)


def reset(state):
    drop(state)


def step(state, controls, dt):
    push = controls.move_x + controls.turn
    if controls.held & POINTER:
        push = controls.pointer_x * 6 - state.tray
    state.tray = clamp(state.tray + clamp(push, -1.0, 1.0) * 8 * dt, -4.0, 4.0)
    state.ball.y -= (3 + 0.2 * state.score) * dt
    if state.ball.y < 0.6:
        if abs(state.ball.x - state.tray) < 1.2:
            state.score, state.sounds = state.score + 1, CATCH
        else:
            state.lives, state.sounds = state.lives - 1, DROP
        drop(state)
    if state.lives == 0:
        state.outcome = LOST


def pose(state, world, camera):
    world.bodies[1].position = state.ball
    world.bodies[2].position = Vec3(state.tray, 0.1, 0)


def hud(state, screen):
    pen = Pen("white", 1.5, CENTERED)
    write_number(screen, "caught #", state.score, screen.width / 2, 8, pen)
    write_number(screen, "lives #", state.lives, screen.width / 2, 24, pen)


floor = rl.Plane((0, 0, 0), (0, 1, 0), rl.Material(rl.Checker("white", "grey"), mirror=0.2))
ball = rl.Sphere((0, 6, 0), 0.4, rl.Material("red"))
tray = rl.Box((-1, 0, -0.6), (1, 0.2, 0.6), rl.Material("gold"))
scene = rl.Scene([floor, ball, tray], camera=rl.Camera((0, 3, 11), (0, 2.5, 0)))
sounds = tone(660, 880), tone(200, 80)
game = Game("catch", scene, Catch, reset, step, pose, hud, help="arrows move", sounds=sounds)
