"""The rules of ski: stay ahead of the avalanche, and take risks for points."""

from typing import Annotated

import numpy as np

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
from raylume.games import FIRE, LOST, POINTER, Controls, GameState
from raylume.simd import (
    PI,
    Array,
    Vec3,
    Vec3d,
    any_of,
    atan2,
    clamp,
    cos,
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
_PERFECT_LANDING, _CLEAN_LANDING = 0.2, 0.6
_SHORTEST_GRAB = 0.4
_CLOSE, _BRISK = 1.0, 12.0
"""A near miss is within so many metres of a hazard, at so many a second."""
_MOST_COMBO = 5
NO_FEAT, SPUN, GRABBED, SPUN_AND_GRABBED, NEAR_MISS, FELL = range(6)
COMBO_SECONDS = 4.0
HEAD_START = 70.0
_COIN, _JUMP, _TRICK, _CRASH, _LAND, _WHOOSH, _RUMBLE = (1 << n for n in range(7))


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
    points: i64  # all of the score but that for distance
    combo: i64
    combo_for: f64
    safe_for: f64
    hop_in: f64
    grab: f64  # seconds that the skis have been held, this time
    longest_grab: f64  # since take-off
    feat: i64  # these five are shown for a moment
    feat_for: f64
    feat_points: i64
    half_turns: i64
    is_perfect: i64
    aspect: f64
    heading: f64  # these two are for learners
    goal: Vec3d
    avalanche: f64  # its y
    taken: Annotated[Array, np.int64, 16]  # the latest plots whose coins are gone
    taken_count: i64


@inline
def reset(state: Ski) -> None:
    x = course_middle(phase_of(state.seed), 0.0)
    state.position, state.velocity = Vec3(x, 0, ground(state.seed, x, 0.0)[0]), Vec3(0, 5, 0)
    state.lives, state.avalanche, state.eye_height = LIVES, -HEAD_START, state.position.z
    _take_bearings(state)


@inline
def _take_bearings(state: Ski) -> None:
    y = state.position.y + 30
    x = course_middle(phase_of(state.seed), y)
    state.heading = fraction(0.25 - state.yaw / (2 * PI)) * 360
    state.goal = Vec3(x, y, ground(state.seed, x, y)[0])


@inline
def is_taken(state: Ski, column: int, row: int) -> bool:
    return any_of(load(state.taken, 0, 16) == row * 256 + (column & 255))


@inline
def step(state: Ski, controls: Controls, dt: float) -> None:
    steer = clamp(controls.turn + controls.move_x + controls.look_x * 20, -1.0, 1.0)
    if controls.held & POINTER:
        steer = clamp(controls.pointer_x * 2.5, -1.0, 1.0)
    if state.is_demo:
        off_course = course_middle(phase_of(state.seed), state.position.y + 25) - state.position.x
        steer = clamp(off_course * 0.05 - state.yaw * 2, -1.0, 1.0)
        state.safe_for = 1.0
    state.aspect, before = controls.aspect, state.position.y
    if state.airtime:
        state.grab = state.grab + dt if state.is_off_ramp and controls.held & FIRE else 0.0
        state.longest_grab = maximum(state.longest_grab, state.grab)
        _soar(state, steer, dt)
    else:
        _carve(state, steer, controls.move_y, dt)
        state.hop_in -= dt
        if controls.pressed & FIRE and state.hop_in <= 0:
            _take_off(state, _HOP, False)
    for corner in range(4):
        column = floor_int(state.position.x / PLOT - 0.5) + (corner & 1)
        row = floor_int(state.position.y / PLOT - 0.5) + (corner >> 1)
        _meet(state, column, row, before)

    state.lean = mix(state.lean, 0.0 if state.airtime else steer, 6 * dt)
    smoothed = mix(state.eye_height + state.velocity.z * dt, state.position.z, 14 * dt)
    state.eye_height = maximum(smoothed, state.position.z - 0.5)
    state.safe_for -= dt
    state.feat_for -= dt
    state.combo_for -= dt
    state.combo *= state.combo_for > 0
    pace = 7 + 7 * state.position.y / (abs(state.position.y) + 3000)
    state.avalanche = maximum(state.avalanche + pace * dt, state.position.y - HEAD_START)
    state.score = maximum(state.score, int(state.position.y / 5) + state.points)
    if state.position.y - state.avalanche < 30 and fraction(state.time) < dt:
        state.sounds |= _RUMBLE
    _take_bearings(state)
    if state.lives == 0 or state.avalanche > state.position.y:
        state.outcome = LOST


@inline
def skis(state: Ski) -> Vec3:
    return Vec3(sin(state.yaw), cos(state.yaw), 0)


@inline
def _carve(state: Ski, steer: float, tuck: float, dt: float) -> None:
    """Gravity pulls along the slope. The edges turn most of any sideways slip into speed."""
    state.yaw = clamp(state.yaw + steer * _STEER_SPEED * dt, -_WIDEST_TURN, _WIDEST_TURN)
    normal = ground(state.seed, state.position.x, state.position.y)[1]
    along = unit(skis(state) - normal * dot(skis(state), normal))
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
    state.is_off_ramp, state.longest_grab, state.hop_in = is_off_ramp, 0.0, 0.3
    state.airtime, state.spin, state.sounds = 1e-6, 0.0, state.sounds | _JUMP


@inline
def _soar(state: Ski, steer: float, dt: float) -> None:
    """Off a ramp, steering spins the skier. Left alone, the skis swing back into line."""
    speed = _SPIN_SPEED if state.is_off_ramp else _STEER_SPEED
    turn = steer * mix(_STEER_SPEED, speed, minimum(state.airtime * 3, 1.0)) * dt
    if state.is_off_ramp and abs(steer) < 0.2:
        turn -= clamp(_askew(state) * 10, -3.0, 3.0) * dt
    state.yaw, state.spin, state.airtime = state.yaw + turn, state.spin + turn, state.airtime + dt
    state.velocity -= Vec3(0, 0, _GRAVITY * dt)
    state.position += state.velocity * dt
    height = ground(state.seed, state.position.x, state.position.y)[0]
    if state.position.z <= height:
        state.position = Vec3(state.position.x, state.position.y, height)
        _land(state, abs(steer) > 0.5)


@inline
def _askew(state: Ski) -> float:
    """The angle between the skis and their course. Backward is a landing too."""
    course = atan2(state.velocity.x, state.velocity.y)
    return (fraction((state.yaw - course) / PI + 0.5) - 0.5) * PI


@inline
def _land(state: Ski, is_steering: bool) -> None:
    """A trick counts only if it is over: the skis let go, in line and no longer spinning."""
    askew, half_turns = _askew(state), int(abs(state.spin) / PI + 0.35)
    has_grabbed = state.longest_grab >= _SHORTEST_GRAB
    state.yaw = atan2(state.velocity.x, state.velocity.y) + askew * 0.5
    state.sounds |= _LAND
    if not state.is_off_ramp:
        state.velocity *= 0.94
    elif abs(askew) > _CLEAN_LANDING or state.grab >= _SHORTEST_GRAB:
        _crash(state)
    elif (half_turns or has_grabbed) and not (is_steering and half_turns):
        state.half_turns, state.is_perfect = half_turns, abs(askew) < _PERFECT_LANDING
        points = 15 * half_turns * (half_turns + 1) + 5 * int(state.longest_grab * 10) * has_grabbed
        feat = SPUN * (half_turns > 0) + GRABBED * has_grabbed
        _show(state, feat, _earn(state, points * (1 + state.is_perfect)))
        state.velocity *= 1.15
        state.sounds |= _TRICK
    state.airtime = state.grab = 0.0


@inline
def _earn(state: Ski, points: int) -> int:
    """Returns what they come to, with the combo."""
    state.combo, state.combo_for = minimum(state.combo + 1, _MOST_COMBO), COMBO_SECONDS
    state.points += points * state.combo
    return points * state.combo


@inline
def _show(state: Ski, feat: int, points: int) -> None:
    state.feat, state.feat_points, state.feat_for = feat, points, 1.5


@inline
def _crash(state: Ski) -> None:
    if state.safe_for <= 0:
        state.lives -= 1
        state.safe_for = 2.5
        state.combo = 0
        state.sounds |= _CRASH
        _show(state, FELL, 0)
        state.velocity, state.yaw = Vec3(0, 4, 0), 0.0


@inline
def _meet(state: Ski, column: int, row: int, before: float) -> None:
    """`before` is the skier's y at the last step."""
    kind, x, y = thing_at(state.seed, column, row)
    reach = 2.2 if kind == LOG else 1.8 if kind == RAMP else 1.3 if kind == COIN else 1.0
    gap = abs(state.position.x - x) - reach
    if kind == EMPTY or abs(state.position.y - y) > 1.1 or gap > _CLOSE:
        return
    height = state.position.z - ground(state.seed, state.position.x, state.position.y)[0]
    if gap > 0:
        is_daring = not state.airtime and state.safe_for <= 0 and length(state.velocity) > _BRISK
        if kind != COIN and kind != RAMP and before < y <= state.position.y and is_daring:
            _show(state, NEAR_MISS, _earn(state, 15))
            state.sounds |= _WHOOSH
    elif kind == COIN:
        if height < 2 and not is_taken(state, column, row):
            state.taken[state.taken_count & 15] = row * 256 + (column & 255)
            state.taken_count += 1
            state.sounds |= _COIN
            _earn(state, 10)
    elif kind == RAMP:
        if not state.airtime:
            _take_off(state, _LAUNCH + 0.15 * length(state.velocity), True)
    elif height < (4.0 if kind == TREE else 0.35):
        _crash(state)
