"""Endless skiing ahead of an avalanche, on the rasteriser."""

from typing import Annotated, Any

import numpy as np

from raylume.arcade.ski.scenery import SKIS, pose_ground, pose_things, scenery
from raylume.arcade.ski.slope import (
    COIN,
    EMPTY,
    LOG,
    PLOT,
    RAMP,
    TREE,
    course_middle,
    ground,
    phase_of,
    thing_at,
)
from raylume.games import (
    BLACK,
    CENTERED,
    FIRE,
    GOLD,
    LEFT_EDGE,
    LOST,
    POINTER,
    RED,
    RIGHT_EDGE,
    WHITE,
    CameraRecord,
    Controls,
    Game,
    GameState,
    Pen,
    Screen,
    box,
    fade,
    jingle,
    set_axes,
    size_of,
    tone,
    write_number,
)
from raylume.simd import (
    PI,
    Array,
    Vec3,
    Vec3d,
    any_of,
    atan2,
    clamp,
    cos,
    cross,
    dot,
    f64,
    floor_int,
    fraction,
    i64,
    inline,
    length,
    load,
    maximum,
    minimum,
    mix,
    sin,
    unit,
)

LIVES = 3
_GRAVITY = 13.0
_GRIP = 5.0
_STEER_SPEED, _SPIN_SPEED = 1.7, 8.5
_HOP, _LAUNCH = 4.2, 6.5
_WIDEST_TURN = 1.35
_CLEAN_LANDING = 0.9
_COMBO_SECONDS = 4.0
_HEAD_START = 70.0
_COIN, _JUMP, _TRICK, _CRASH, _LAND = (1 << n for n in range(5))


class Ski(GameState):
    position: Vec3d
    velocity: Vec3d
    yaw: f64  # of the skis, from straight downhill toward +x
    spin: f64  # since take-off
    airtime: f64
    is_off_ramp: i64  # a spin in a mere hop risks little, and earns nothing
    lean: f64
    eye_height: f64
    lives: i64
    coins: i64
    combo: i64
    combo_for: f64
    safe_for: f64
    trick: i64  # half turns, shown for a moment
    trick_for: f64
    avalanche: f64  # its y
    taken: Annotated[Array, np.int64, 16]  # the latest plots whose coins are gone
    taken_count: i64


@inline
def _reset(state: Ski) -> None:
    x = course_middle(phase_of(state.seed), 0.0)
    state.position, state.velocity = Vec3(x, 0, ground(state.seed, x, 0.0)[0]), Vec3(0, 5, 0)
    state.lives, state.avalanche, state.eye_height = LIVES, -_HEAD_START, state.position.z


@inline
def _is_taken(state: Ski, column: int, row: int) -> bool:
    return any_of(load(state.taken, 0, 16) == row * 256 + (column & 255))


@inline
def _step(state: Ski, controls: Controls, dt: float) -> None:
    steer = clamp(controls.turn + controls.move_x + controls.look_x * 20, -1.0, 1.0)
    if controls.held & POINTER:
        steer = clamp(controls.pointer_x * 2.5, -1.0, 1.0)
    if state.is_demo:
        off_course = course_middle(phase_of(state.seed), state.position.y + 25) - state.position.x
        steer = clamp(off_course * 0.05 - state.yaw * 2, -1.0, 1.0)
        state.safe_for = 1.0
    if state.airtime:
        _soar(state, steer, dt)
    else:
        _carve(state, steer, controls.move_y, dt)
        if controls.pressed & FIRE:
            _take_off(state, _HOP, False)
    for corner in range(4):
        column = floor_int(state.position.x / PLOT - 0.5) + (corner & 1)
        row = floor_int(state.position.y / PLOT - 0.5) + (corner >> 1)
        _meet(state, column, row)

    state.lean = mix(state.lean, 0.0 if state.airtime else steer, 6 * dt)
    smoothed = mix(state.eye_height + state.velocity.z * dt, state.position.z, 14 * dt)
    state.eye_height = maximum(smoothed, state.position.z - 0.5)
    state.safe_for -= dt
    state.trick_for -= dt
    state.combo_for -= dt
    state.combo *= state.combo_for > 0
    pace = 7 + 7 * state.position.y / (abs(state.position.y) + 3000)
    state.avalanche = maximum(state.avalanche + pace * dt, state.position.y - _HEAD_START)
    state.score = maximum(state.score, int(state.position.y / 5) + 10 * state.coins)
    if state.lives == 0 or state.avalanche > state.position.y:
        state.outcome = LOST


@inline
def _skis(state: Ski) -> Vec3:
    return Vec3(sin(state.yaw), cos(state.yaw), 0)


@inline
def _carve(state: Ski, steer: float, tuck: float, dt: float) -> None:
    """Gravity pulls along the slope. The edges turn most of any sideways slip into speed."""
    state.yaw = clamp(state.yaw + steer * _STEER_SPEED * dt, -_WIDEST_TURN, _WIDEST_TURN)
    normal = ground(state.seed, state.position.x, state.position.y)[1]
    along = unit(_skis(state) - normal * dot(_skis(state), normal))
    velocity = state.velocity - Vec3(0, 0, _GRAVITY * dt)
    velocity -= normal * dot(velocity, normal)
    speed = length(velocity)
    velocity -= (velocity - along * dot(velocity, along)) * (_GRIP * dt)
    air = 0.011 - 0.005 * state.position.y / (abs(state.position.y) + 1500)
    drag = air * (1 - 0.35 * tuck) + 0.03 * maximum(-tuck, 0.0)
    speed = mix(length(velocity), speed, 0.6) - drag * speed * speed * dt
    state.velocity = unit(velocity) * speed
    free = state.position + state.velocity * dt
    state.position = Vec3(free.x, free.y, ground(state.seed, free.x, free.y)[0])


@inline
def _take_off(state: Ski, speed: float, is_off_ramp: bool) -> None:
    state.velocity += Vec3(0, 0, speed)
    state.is_off_ramp = is_off_ramp
    state.airtime, state.spin, state.sounds = 1e-6, 0.0, state.sounds | _JUMP


@inline
def _soar(state: Ski, steer: float, dt: float) -> None:
    """Steering spins the skier, slowly at first, so that a hop can still be aimed."""
    turn = steer * mix(_STEER_SPEED, _SPIN_SPEED, minimum(state.airtime * 3, 1.0)) * dt
    state.yaw, state.spin, state.airtime = state.yaw + turn, state.spin + turn, state.airtime + dt
    state.velocity -= Vec3(0, 0, _GRAVITY * dt)
    state.position += state.velocity * dt
    height = ground(state.seed, state.position.x, state.position.y)[0]
    if state.position.z > height:
        return
    state.position = Vec3(state.position.x, state.position.y, height)
    state.sounds |= _LAND
    course = atan2(state.velocity.x, state.velocity.y)
    askew = (fraction((state.yaw - course) / PI + 0.5) - 0.5) * PI  # Backward is a landing too.
    half_turns, state.yaw = int(abs(state.spin) / PI + 0.35), course + askew * 0.5
    if abs(askew) > _CLEAN_LANDING and state.airtime > 0.9:
        _crash(state)
    elif half_turns and state.is_off_ramp:
        state.trick, state.trick_for, state.sounds = half_turns, 1.5, state.sounds | _TRICK
        _earn(state, 2 * half_turns)
    state.airtime = 0.0


@inline
def _earn(state: Ski, coins: int) -> None:
    state.combo, state.combo_for = minimum(state.combo + 1, 9), _COMBO_SECONDS
    state.coins += coins * state.combo


@inline
def _crash(state: Ski) -> None:
    if state.safe_for <= 0:
        state.lives -= 1
        state.safe_for = 2.5
        state.combo = 0
        state.sounds |= _CRASH
        state.velocity, state.yaw = Vec3(0, 4, 0), 0.0


@inline
def _meet(state: Ski, column: int, row: int) -> None:
    kind, x, y = thing_at(state.seed, column, row)
    aside, ahead = abs(state.position.x - x), abs(state.position.y - y)
    if (
        kind == EMPTY
        or ahead > 1.1
        or aside > (2.2 if kind == LOG else 1.8 if kind == RAMP else 1.3 if kind == COIN else 1.0)
    ):
        return
    height = state.position.z - ground(state.seed, state.position.x, state.position.y)[0]
    if kind == COIN:
        if height < 2 and not _is_taken(state, column, row):
            state.taken[state.taken_count & 15] = row * 256 + (column & 255)
            state.taken_count += 1
            state.sounds |= _COIN
            _earn(state, 1)
    elif kind == RAMP:
        if not state.airtime:
            _take_off(state, _LAUNCH + 0.15 * length(state.velocity), True)
    elif height < (4.0 if kind == TREE else 0.35):
        _crash(state)


@inline
def _pose(state: Ski, world: Any, camera: CameraRecord) -> None:
    at, ahead = state.position, _skis(state)
    right = Vec3(ahead.y, -ahead.x, 0)
    pose_ground(state.seed, at, world)
    pose_things(state, _is_taken, world)
    camera.eye = Vec3(at.x, at.y, state.eye_height + 1.45)
    camera.target = camera.eye + ahead - Vec3(0, 0, 0.16 + 0.2 * ahead.y)
    camera.up = Vec3(0, 0, 1) + right * (state.lean * 0.14)
    along = unit(ahead - Vec3(0, 0, 0.2 * ahead.y))
    for side in range(2):
        ski = SKIS + side
        set_axes(world, ski, right, along, cross(right, along), size_of(world, ski))
        aside = side * 0.34 - 0.17 - state.lean * 0.12
        world.bodies[ski].position = camera.eye - Vec3(0, 0, 1.0) + along * 0.7 + right * aside


@inline
def _hud(state: Ski, screen: Screen) -> None:
    middle, gap = screen.width / 2, state.position.y - state.avalanche
    if state.safe_for > 2:
        fade(screen, 0, 0, screen.width, screen.height, WHITE, (state.safe_for - 2) * 2)
    fade(screen, middle - 98, 2, 196, 13, BLACK, 0.65)
    write_number(screen, "# m", state.position.y, middle - 96, 5, Pen(WHITE, 1.0, LEFT_EDGE))
    write_number(
        screen, "# km/h", length(state.velocity) * 3.6, middle - 8, 5, Pen(WHITE, 1.0, CENTERED)
    )
    write_number(screen, "# coins", state.coins, middle + 96, 5, Pen(GOLD, 1.0, RIGHT_EDGE))
    for life in range(state.lives):
        box(screen, screen.width - 12 - life * 10, 5 if screen.width > 270 else 18, 7, 7, RED)
    if state.combo > 1:
        write_number(screen, "combo x#", state.combo, middle, 20, Pen(GOLD, 1.34, CENTERED))
    if state.trick_for > 0:
        write_number(screen, "#!", state.trick * 180, middle, 60, Pen(GOLD, 3.0, CENTERED))
    if gap < 40:
        fade(screen, 0, 0, screen.width, screen.height, WHITE, 0.9 - gap / 25)
        write_number(
            screen, "avalanche # m", maximum(gap, 0.0), middle, 36, Pen(RED, 1.34, CENTERED)
        )


def game() -> Game:
    sounds = (
        jingle(988, 1319, seconds=0.06),
        tone(300, 600, noise=0.4),
        jingle(523, 659, 784, 1047, seconds=0.07),
        tone(200, 50, noise=0.8, seconds=0.5, volume=0.7),
        tone(500, 200, noise=1, volume=0.25),
    )
    return Game(
        "ski",
        scenery(),
        Ski,
        _reset,
        _step,
        _pose,
        _hud,
        help="left and right steer, and spin in the air.  up tucks, down brakes, space hops",
        touch_help="the stick steers, spins in the air, tucks and brakes.  the button hops",
        options=("daily run", "random run"),
        daily=0,
        sounds=sounds,
        engine="raster",
    )
