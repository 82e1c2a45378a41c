"""The game pong, and how it looks on the ray tracer."""

from typing import Any

from raylume import Box, Camera, Checker, Group, Material, PointLight, Scene, Sphere
from raylume.arcade.pong.rules import (
    BALL_RADIUS,
    COUNTDOWN,
    CURVED,
    HALF_HEIGHT,
    HALF_WIDTH,
    LENGTH,
    MISSED,
    PADDLE,
    POINTS_TO_WIN,
    Pong,
    half_view,
    is_upright,
    reset,
    step,
)
from raylume.games import (
    CENTERED,
    GOLD,
    RED,
    WHITE,
    CameraRecord,
    Game,
    LiveScene,
    Pen,
    Screen,
    jingle,
    tone,
    write,
    write_number,
)
from raylume.simd import Vec3, inline, maximum

_EYE = 5.5
_OURS, _THEIRS = 0x30E8FF, 0xFF4060
_TRAIL = 3


@inline
def _pose(state: Pong, room: LiveScene, camera: CameraRecord) -> None:
    room["ball"].position = state.ball
    room["hoop"].position = Vec3(0, 0, state.ball.z)
    for spark in room.find("spark"):
        spark.visible = state.serve_in <= 0
        spark.position = state.ball - state.velocity * (0.055 * (spark.number + 1))
    for paddle, thing in (state.near, room["ours"]), (state.far, room["theirs"]):
        swell = 1 + maximum(0.15 - (state.time - paddle.hit_at), 0.0)
        thing.position, thing.scale = paddle.position, Vec3(swell, swell, 1)
    camera.up = Vec3(1, 0, 0) if is_upright(state) else Vec3(0, 1, 0)
    camera.tan_x = half_view(state).x / _EYE


@inline
def _hud(state: Pong, room: LiveScene, screen: Screen) -> None:
    middle, top = screen.width / 2, screen.height / 5
    write_number(screen, "#", state.near.points, middle - 20, 6, Pen(_OURS, 2.5, CENTERED))
    write(screen, "-", middle, 6, Pen(WHITE, 2.5, CENTERED))
    write_number(screen, "#", state.far.points, middle + 20, 6, Pen(_THEIRS, 2.5, CENTERED))
    write_number(screen, "Score #", state.score, middle, 27, Pen(GOLD, 1.0, CENTERED))
    if state.outcome:
        return
    if not state.has_begun:
        advice = (
            "Drag the blue paddle to meet the ball.\nTouch to begin"
            if screen.is_touch
            else "Meet the ball with the blue paddle.\nClick or press an arrow to begin"
        )
        write(screen, advice, middle, top, Pen(WHITE, 1.0, CENTERED))
    elif state.serve_in > 0 and state.near.points + state.far.points == 0:
        count = int(state.serve_in / COUNTDOWN * 3 + 0.99)
        write_number(screen, "#", maximum(count, 1), middle, top, Pen(GOLD, 4.0, CENTERED))
    elif state.time < state.notice_until:
        is_miss = state.notice == MISSED
        text = "Miss!" if is_miss else "Curve!" if state.notice == CURVED else "Point!"
        write(screen, text, middle, top, Pen(RED if is_miss else GOLD, 2.0, CENTERED))
    elif state.rally > 2:
        write_number(screen, "Rally #", state.rally, middle, top, Pen(WHITE, 1.0, CENTERED))


def _glowing(color: Any, **more: Any) -> Material:
    return Material(color, unlit=True, mirror_adds=True, **more)


def _frame(x: float, y: float, thickness: float, color: Any) -> list[Box]:
    """Four bars inside a rectangle about the origin."""
    look, z = _glowing(color), PADDLE.z
    uprights = [Box((at, -y, -z), (at + thickness, y, z), look) for at in (-x, x - thickness)]
    return uprights + [
        Box((-x, at, -z), (x, at + thickness, z), look) for at in (-y, y - thickness)
    ]


def _room() -> Scene:
    """The ball lights it. Only the floor mirrors it, and faintly, as a clue to its height."""
    side = Material(Checker("#7048c8", "#5030a0", size=1))
    ceiling = Material(Checker("#2878c0", "#185898", size=1))
    floor = ceiling.replace(mirror=0.04)
    low, high = (-HALF_WIDTH, -HALF_HEIGHT, -LENGTH - 0.1), (HALF_WIDTH, HALF_HEIGHT, _EYE + 1)
    end = Material("#202848")
    walls = Box(low, high, [side, side, floor, ceiling, end, end])
    corner = PADDLE.x, PADDLE.y, PADDLE.z / 2
    opposite = [-value for value in corner]
    glass = Box(opposite, corner, _glowing(f"#{_OURS:06x}", opacity=0.08))
    sparks = [
        Sphere((0, 0, 0), BALL_RADIUS * (0.55 - 0.15 * n), _glowing("#ff9020"), name="spark")
        for n in range(_TRAIL)
    ]
    ball = Sphere((0, 0, 0), BALL_RADIUS, _glowing("#ffd830", mirror=0.7))
    glow = PointLight((0, 0, 0), "#fff0c0", 2.2, falloff=2, shadows=False)
    things = [
        walls,
        Group([ball, glow], name="ball"),
        *sparks,
        Group(_frame(HALF_WIDTH, HALF_HEIGHT, 0.03, "#c89830"), name="hoop"),
        Group([glass, *_frame(PADDLE.x, PADDLE.y, 0.06, f"#{_OURS:06x}")], name="ours"),
        Box(opposite, corner, _glowing(f"#{_THEIRS:06x}"), name="theirs"),
    ]
    camera = Camera((0, 0, _EYE), (0, 0, 0))
    return Scene(things, [], camera=camera, ambient=0.2, encoding="gamma2", max_depth=3)


def game() -> Game:
    sounds = (
        tone(220, seconds=0.06),
        tone(520, 660),
        jingle(523, 659, 784),
        tone(240, 90, seconds=0.4),
        tone(880, seconds=0.05, volume=0.2),
        tone(330, 390, volume=0.25),
    )
    advice = f"Swipe as you hit to curve the ball.  First to {POINTS_TO_WIN}"
    return Game(
        "pong",
        _room(),
        Pong,
        reset,
        step,
        _pose,
        _hud,
        help=f"The mouse or arrows move your paddle.  {advice}",
        touch_help=f"Drag your paddle.  {advice}",
        has_fire_button=False,
        has_stick=False,
        options=("easy", "normal", "hard"),
        sounds=sounds,
        info=("position", "heading", "goal"),
    )
