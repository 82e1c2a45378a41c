"""The rules of pong, and how it looks."""

from typing import Any

from raylume import Material, Sphere, load
from raylume.games import (
    BLACK,
    CENTERED,
    GOLD,
    LOST,
    POINTER,
    RED,
    WHITE,
    WON,
    CameraRecord,
    Controls,
    Game,
    GameState,
    Pen,
    Screen,
    box,
    fade,
    jingle,
    random,
    tone,
    write,
    write_number,
)
from raylume.simd import (
    Record,
    Vec3,
    Vec3d,
    clamp,
    dot,
    f64,
    fraction,
    i64,
    inline,
    length,
    maximum,
    minimum,
    unit,
    with_sign,
)

HALF_WIDTH, HALF_HEIGHT, LENGTH = 4.0, 2.0, 16.0
BALL_RADIUS, PADDLE_RADIUS, PADDLE_DEPTH = 0.5, 4.0, 3.87
POINTS_TO_WIN = 5
_REACH = Vec3(3, 1, 0)
_PUSH, _DRAG = 16.0, 3.2
_SERVE_SPEED, _TOP_SPEED = 7.5, 15.0
_SERVE_WAIT = 1.2
_SHADOW_RADIUS = 1.0
_BOUNCE, _HIT, _GOAL, _MISS = (1 << n for n in range(4))
_NO_NOTICE, _HIT_NOTICE, _MISS_NOTICE, _GOAL_NOTICE = range(4)


class Paddle(Record):
    position: Vec3d
    velocity: Vec3d
    points: i64
    error: Vec3d  # of the computer's aim, for this shot


class Pong(GameState):
    ball: Vec3d
    velocity: Vec3d
    near: Paddle
    far: Paddle
    serve_in: f64
    notice: i64
    notice_until: f64


@inline
def _reset(state: Pong) -> None:
    state.near.position = Vec3(0, 0, PADDLE_DEPTH)
    state.far.position = Vec3(0, 0, -LENGTH - PADDLE_DEPTH)
    _serve(state, 1.0)


@inline
def _serve(state: Pong, toward: float) -> None:
    way = Vec3((random(state) - 0.5) * 1.1, (random(state) - 0.5) * 0.8, toward)
    state.ball, state.velocity = Vec3(0, 0, -LENGTH / 2 - toward * 4), unit(way) * _SERVE_SPEED
    state.serve_in = _SERVE_WAIT
    _misjudge(state)


@inline
def _misjudge(state: Pong) -> None:
    """The weaker the opponent and the faster the ball, the worse its guess."""
    size = (3.0 - 0.8 * state.option) * length(state.velocity) / _SERVE_SPEED
    state.far.error = Vec3(random(state) - 0.5, (random(state) - 0.5) * 0.6, 0) * size


@inline
def _folded(place: float, half: float) -> float:
    """Where a ball that bounces between two walls is, when it would be here without them."""
    return abs(fraction((place - half) / (4 * half)) - 0.5) * (4 * half) - half


@inline
def computer_push(state: Pong, paddle: Paddle) -> Vec3:
    """Toward where the ball will arrive or, while it is going away, the middle."""
    wall = -BALL_RADIUS if paddle.position.z > 0 else BALL_RADIUS - LENGTH
    seconds, goal = (wall - state.ball.z) / state.velocity.z, Vec3(0, 0, 0)
    if seconds > 0:
        arrival = state.ball + state.velocity * seconds
        x = _folded(arrival.x, HALF_WIDTH - BALL_RADIUS)
        y = _folded(arrival.y, HALF_HEIGHT - BALL_RADIUS)
        goal = Vec3(x, y, 0) + paddle.error
    return _push_toward(paddle, goal)


@inline
def _push_toward(paddle: Paddle, goal: Vec3) -> Vec3:
    return clamp((goal - paddle.position) * 2 - paddle.velocity * 0.4, -1.0, 1.0)


@inline
def _step(state: Pong, controls: Controls, dt: float) -> None:
    push = clamp(
        Vec3(controls.move_x + controls.turn, controls.move_y + controls.tilt, 0), -1.0, 1.0
    )
    if controls.held & POINTER:
        push = _push_toward(
            state.near, Vec3(controls.pointer_x, controls.pointer_y, 0) * _REACH * 1.2
        )
    _move(state.near, computer_push(state, state.near) if state.is_demo else push, dt)
    _move(state.far, computer_push(state, state.far) * (0.4 + 0.3 * state.option), dt)
    state.serve_in -= dt
    if state.serve_in <= 0:
        _fly(state, dt)


@inline
def _move(paddle: Paddle, push: Vec3, dt: float) -> None:
    paddle.velocity += (Vec3(push.x, push.y, 0) * _PUSH - paddle.velocity * _DRAG) * dt
    free = paddle.position + paddle.velocity * dt
    paddle.position = Vec3(
        clamp(free.x, -_REACH.x, _REACH.x), clamp(free.y, -_REACH.y, _REACH.y), free.z
    )
    paddle.velocity *= Vec3(
        -0.3 if abs(free.x) > _REACH.x else 1.0, -0.3 if abs(free.y) > _REACH.y else 1.0, 0
    )


@inline
def _fly(state: Pong, dt: float) -> None:
    limit = Vec3(HALF_WIDTH - BALL_RADIUS, HALF_HEIGHT - BALL_RADIUS, LENGTH / 2 - BALL_RADIUS)
    free = state.ball + state.velocity * dt + Vec3(0, 0, LENGTH / 2)
    state.ball = clamp(free, -limit, limit) - Vec3(0, 0, LENGTH / 2)
    if abs(free.x) > limit.x or abs(free.y) > limit.y:
        x, y = state.velocity.x, state.velocity.y
        x = with_sign(x, -free.x) if abs(free.x) > limit.x else x
        y = with_sign(y, -free.y) if abs(free.y) > limit.y else y
        state.velocity, state.sounds = Vec3(x, y, state.velocity.z), state.sounds | _BOUNCE

    is_coming = state.velocity.z > 0
    offset = state.ball - (state.near.position if is_coming else state.far.position)
    if length(offset) < PADDLE_RADIUS + BALL_RADIUS:
        _return(state, unit(offset), is_coming)
    elif abs(free.z) > limit.z and (free.z > 0) == is_coming:
        winner = state.far if is_coming else state.near
        winner.points += 1
        state.score += 0 if is_coming else 100 * (1 + state.option)
        state.sounds |= _MISS if is_coming else _GOAL
        state.notice = _MISS_NOTICE if is_coming else _GOAL_NOTICE
        state.notice_until = state.time + 1
        if winner.points == POINTS_TO_WIN:
            state.outcome = LOST if is_coming else WON
        _serve(state, 1.0 if is_coming else -1.0)


@inline
def _return(state: Pong, normal: Vec3, is_players: bool) -> None:
    """The cap's curve steers the ball. It leaves briskly down the room, and a little faster."""
    way = unit(state.velocity - normal * (2 * dot(state.velocity, normal)))
    way = unit(Vec3(way.x, way.y, with_sign(maximum(abs(way.z), 0.75), normal.z)))
    state.velocity = way * minimum(length(state.velocity) * 1.05, _TOP_SPEED)
    state.sounds |= _HIT
    if is_players:
        state.score += 10
        state.notice, state.notice_until = _HIT_NOTICE, state.time + 0.6
        _misjudge(state)


@inline
def _pose(state: Pong, world: Any, camera: CameraRecord) -> None:
    bodies, ball = world.bodies, state.ball
    bodies[1].position = ball
    bodies[2].position = state.near.position
    bodies[3].position = state.far.position
    # The shadow is the cap of a dark sphere under the floor.
    bodies[4].position = Vec3(ball.x, -HALF_HEIGHT - _SHADOW_RADIUS + 0.1, ball.z)
    camera.eye = Vec3(state.near.position.x, state.near.position.y, 0.9)
    camera.target = camera.eye - Vec3(0, 0, 1)


@inline
def _hud(state: Pong, screen: Screen) -> None:
    middle = screen.width / 2
    fade(screen, middle - 34, 3, 68, 27, BLACK, 0.6)
    write_number(screen, "#", state.near.points, middle - 18, 6, Pen(GOLD, 2.0, CENTERED))
    write_number(screen, "#", state.far.points, middle + 18, 6, Pen(WHITE, 2.0, CENTERED))
    box(screen, middle - 30, 25, 60, 1, WHITE)
    box(screen, middle - 32 - 60 * state.ball.z / LENGTH, 23.5, 4, 4, GOLD)
    for corner in range(4):  # The paddle is where you look.
        x, y = middle + (corner & 1) * 100 - 50, screen.height / 2 + (corner >> 1) * 100 - 50
        fade(screen, x - (corner & 1) * 8, y, 9, 1, BLACK, 0.6)
        fade(screen, x, y - (corner >> 1) * 8, 1, 9, BLACK, 0.6)
    if state.time < state.notice_until and not state.outcome:
        is_miss = state.notice == _MISS_NOTICE
        text = "miss!" if is_miss else "hit!" if state.notice == _HIT_NOTICE else "point!"
        write(screen, text, middle, 44, Pen(RED if is_miss else WHITE, 2.67, CENTERED))


def game() -> Game:
    room = load("example:mirror-room")
    shadow = Sphere((0, -9, 0), _SHADOW_RADIUS, Material((0.02, 0.08, 0.1), unlit=True))
    return Game(
        "pong",
        room.replace(objects=[*room.objects, shadow]),
        Pong,
        _reset,
        _step,
        _pose,
        _hud,
        help=f"arrows or a held mouse move your paddle.  first to {POINTS_TO_WIN}",
        touch_help=f"the stick moves your paddle.  first to {POINTS_TO_WIN}",
        has_fire_button=False,
        options=("easy", "normal", "hard"),
        sounds=(
            tone(220, seconds=0.06),
            tone(520, 660),
            jingle(523, 659, 784),
            tone(240, 90, seconds=0.4),
        ),
    )
