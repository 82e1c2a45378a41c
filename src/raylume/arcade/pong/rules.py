"""The rules of pong. The player's paddle moves about z = 0, and the computer's at the far end."""

from raylume.games import FIRE, LOST, POINTER, WON, Controls, GameState, LiveScene, random
from raylume.simd import (
    Record,
    Vec3,
    Vec3d,
    clamp,
    f64,
    fraction,
    i64,
    inline,
    length,
    maximum,
    minimum,
    with_sign,
)

HALF_WIDTH, HALF_HEIGHT, LENGTH = 4.0, 2.0, 16.0
BALL_RADIUS = 0.35
PADDLE = Vec3(0.95, 0.7, 0.04)
"""Half of each side."""
POINTS_TO_WIN = 5
COUNTDOWN = 2.4
NO_NOTICE, CURVED, MISSED, SCORED = range(4)
_ROOM = Vec3(HALF_WIDTH - BALL_RADIUS, HALF_HEIGHT - BALL_RADIUS, 0)
_REACH = Vec3(HALF_WIDTH - PADDLE.x, HALF_HEIGHT - PADDLE.y, 0)
_KEY_SPEED, _POINTER_SPEED, _GRIP = 6.5, 16.0, 14.0
_SERVE_SPEED, _TOP_SPEED = 7.0, 19.0
_SERVE_WAIT = 1.2
_CURVE, _SHARPEST_CURVE = 0.9, 7.0
_BOUNCE, _HIT, _GOAL, _MISS, _BEEP, _RETURN = (1 << n for n in range(6))


class Paddle(Record):
    position: Vec3d
    velocity: Vec3d
    points: i64
    error: Vec3d  # of the computer's aim, for this shot
    hit_at: f64


class Pong(GameState):
    ball: Vec3d
    velocity: Vec3d
    curve: Vec3d  # an acceleration
    near: Paddle
    far: Paddle
    has_begun: i64  # the player has moved
    serve_in: f64
    rally: i64
    notice: i64
    notice_until: f64
    aspect: f64
    pointer: Vec3d  # in the room, where it last was
    follows_pointer: i64
    position: Vec3d  # these three are for learners
    heading: f64
    goal: Vec3d


@inline
def is_upright(state: Pong) -> bool:
    """On a tall screen the room is seen on its side, so that it fills the screen."""
    return 0 < state.aspect < 1


@inline
def half_view(state: Pong) -> Vec3:
    """What the screen spans at z = 0, right and up. It takes in the whole end of the room."""
    aspect = state.aspect if state.aspect else 1.0
    across, down = (HALF_HEIGHT, HALF_WIDTH) if is_upright(state) else (HALF_WIDTH, HALF_HEIGHT)
    half_height = maximum(down, across / aspect) * 1.06
    return Vec3(half_height * aspect, half_height, 0)


@inline
def _in_room(state: Pong, on_screen: Vec3) -> Vec3:
    return Vec3(on_screen.y, -on_screen.x, 0) if is_upright(state) else on_screen


@inline
def reset(state: Pong, room: LiveScene) -> None:
    state.far.position = Vec3(0, 0, -LENGTH)
    state.near.hit_at = state.far.hit_at = -1
    _serve(state, 1.0)
    state.velocity, state.serve_in = state.velocity * Vec3(0.15, 0.15, 0.8), COUNTDOWN
    state.goal = state.ball


@inline
def _serve(state: Pong, toward: float) -> None:
    way = Vec3((random(state) - 0.5) * 0.7, (random(state) - 0.5) * 0.4, toward)
    state.ball = Vec3(0, 0, -LENGTH / 2 - toward * 4)
    state.velocity, state.curve = way * (_SERVE_SPEED + 1.5 * state.option), Vec3(0, 0, 0)
    state.serve_in, state.rally = _SERVE_WAIT, 0
    _misjudge(state)


@inline
def _misjudge(state: Pong) -> None:
    """The weaker the opponent and the faster the ball, the worse its guess."""
    size = (2.7 - 0.75 * state.option) * abs(state.velocity.z) / _SERVE_SPEED
    state.far.error = Vec3(random(state) - 0.5, (random(state) - 0.5) * 0.6, 0) * size


@inline
def _folded(place: float, half: float) -> float:
    """Where a ball that bounces between two walls is, when it would be here without them."""
    return abs(fraction((place - half) / (4 * half)) - 0.5) * (4 * half) - half


@inline
def arrival(state: Pong) -> Vec3:
    """Where the ball would reach the end that it is flying to, if it did not curve."""
    end = -BALL_RADIUS if state.velocity.z > 0 else BALL_RADIUS - LENGTH
    free = state.ball + state.velocity * ((end - state.ball.z) / state.velocity.z)
    return Vec3(_folded(free.x, _ROOM.x), _folded(free.y, _ROOM.y), 0)


@inline
def _toward(paddle: Paddle, goal: Vec3, speed: float) -> Vec3:
    offset = (goal - paddle.position) * Vec3(1, 1, 0)
    wish = offset * 30 - paddle.velocity
    return wish * minimum(speed / maximum(length(wish), 1e-9), 1.0)


@inline
def _computers_wish(state: Pong, paddle: Paddle, speed: float) -> Vec3:
    is_coming = (state.velocity.z > 0) == (paddle.position.z == 0)
    return _toward(paddle, arrival(state) + paddle.error if is_coming else Vec3(0, 0, 0), speed)


@inline
def _players_wish(state: Pong, controls: Controls) -> Vec3:
    """The paddle follows a finger or a moving mouse, until a key takes it over."""
    pointer = _in_room(state, Vec3(controls.pointer_x, controls.pointer_y, 0) * half_view(state))
    keys = clamp(Vec3(controls.move_x + controls.turn, controls.move_y + controls.tilt, 0), -1, 1)
    is_pressed = (controls.held | controls.pressed) & POINTER != 0
    if is_pressed or (state.time > 0 and length(pointer - state.pointer) > 0):
        state.follows_pointer = True
    if length(keys) > 0:
        state.follows_pointer = False
    state.pointer = pointer
    state.has_begun |= is_pressed or length(keys) > 0 or controls.pressed & FIRE != 0
    if state.follows_pointer:
        return _toward(state.near, pointer, _POINTER_SPEED)
    return _in_room(state, keys) * _KEY_SPEED


@inline
def step(state: Pong, room: LiveScene, controls: Controls, dt: float) -> None:
    state.aspect = controls.aspect
    if state.is_demo:
        _move(state.near, _computers_wish(state, state.near, _KEY_SPEED), dt)
    else:
        _move(state.near, _players_wish(state, controls), dt)
    _move(state.far, _computers_wish(state, state.far, 2.5 + 1.5 * state.option), dt)
    if state.serve_in <= 0:
        _fly(state, dt)
    elif state.has_begun or state.is_demo:
        before, state.serve_in = state.serve_in, state.serve_in - dt
        if int(before / COUNTDOWN * 3 + 0.99) != int(state.serve_in / COUNTDOWN * 3 + 0.99):
            state.sounds |= _BEEP
    state.position, state.goal = state.near.position, state.ball


@inline
def _move(paddle: Paddle, wish: Vec3, dt: float) -> None:
    before = paddle.position
    free = before + (paddle.velocity + (wish - paddle.velocity) * (_GRIP * dt)) * dt
    paddle.position = clamp(free, -_REACH, _REACH) + Vec3(0, 0, before.z)
    paddle.velocity = (paddle.position - before) / dt


@inline
def _fly(state: Pong, dt: float) -> None:
    state.velocity += state.curve * dt
    free = state.ball + state.velocity * dt
    depth = clamp(free.z, BALL_RADIUS - LENGTH, -BALL_RADIUS)
    state.ball = clamp(free, -_ROOM, _ROOM) + Vec3(0, 0, depth)
    if abs(free.x) > _ROOM.x or abs(free.y) > _ROOM.y:
        x, y = state.velocity.x, state.velocity.y
        x = with_sign(x, -free.x) if abs(free.x) > _ROOM.x else x
        y = with_sign(y, -free.y) if abs(free.y) > _ROOM.y else y
        state.velocity, state.curve = Vec3(x, y, state.velocity.z), state.curve * 0.3
        state.sounds |= _BOUNCE
    if depth == free.z:
        return
    is_players = state.velocity.z > 0
    paddle = state.near if is_players else state.far
    offset = (state.ball - paddle.position) / (PADDLE + BALL_RADIUS)
    if abs(offset.x) < 1 and abs(offset.y) < 1:
        _return(state, paddle, offset, is_players)
    else:
        _award_point(state, is_players)


@inline
def _return(state: Pong, paddle: Paddle, offset: Vec3, is_players: bool) -> None:
    """It leaves a little faster, toward the side that it struck. A moving paddle curves it."""
    speed = minimum(abs(state.velocity.z) * 1.06, _TOP_SPEED)
    aside = state.velocity * 0.5 + offset * Vec3(0.4, 0.25, 0) * speed
    state.velocity = Vec3(aside.x, aside.y, with_sign(speed, -state.velocity.z))
    spin = paddle.velocity * (-_CURVE if is_players or state.option == 2 else 0.0)
    state.curve, paddle.hit_at = clamp(spin, -_SHARPEST_CURVE, _SHARPEST_CURVE), state.time
    state.sounds |= _HIT if is_players else _RETURN
    if is_players:
        is_curved = length(state.curve) > 3
        state.rally += 1
        state.score += 10 * minimum(state.rally, 5) + 20 * is_curved
        if is_curved:
            state.notice, state.notice_until = CURVED, state.time + 0.6
        _misjudge(state)


@inline
def _award_point(state: Pong, is_players_miss: bool) -> None:
    winner = state.far if is_players_miss else state.near
    winner.points += 1
    state.score += 0 if is_players_miss else 100 * (1 + state.option)
    state.sounds |= _MISS if is_players_miss else _GOAL
    state.notice, state.notice_until = MISSED if is_players_miss else SCORED, state.time + 1
    if winner.points == POINTS_TO_WIN:
        state.outcome = LOST if is_players_miss else WON
    _serve(state, 1.0 if is_players_miss else -1.0)
