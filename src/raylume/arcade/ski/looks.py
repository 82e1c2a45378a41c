"""The game ski, and how it looks on the rasteriser."""

from typing import Any

from raylume.arcade.ski.rules import (
    COMBO_SECONDS,
    FELL,
    GRABBED,
    HEAD_START,
    LIVES,
    NEAR_MISS,
    SPUN,
    Ski,
    is_taken,
    reset,
    skis,
    step,
)
from raylume.arcade.ski.scenery import SKIS, pose_ground, pose_things, scenery
from raylume.games import (
    BLACK,
    CENTERED,
    GOLD,
    GREY,
    LEFT_EDGE,
    RED,
    RIGHT_EDGE,
    WHITE,
    CameraRecord,
    Game,
    Pen,
    Screen,
    box,
    disc,
    fade,
    jingle,
    set_axes,
    size_of,
    tone,
    write,
    write_number,
)
from raylume.simd import Vec3, clamp, cross, inline, length, maximum, minimum, sin, unit

_LOOMING = 35.0
"""Within so many metres, the avalanche boils up round the edges of the screen."""
_BILLOWS = 9


@inline
def _pose(state: Ski, world: Any, camera: CameraRecord) -> None:
    at, ahead = state.position, skis(state)
    right = Vec3(ahead.y, -ahead.x, 0)
    pose_ground(state.seed, at, world)
    pose_things(state, is_taken, world)
    camera.eye = Vec3(at.x, at.y, state.eye_height + 1.45)
    camera.target = camera.eye + ahead - Vec3(0, 0, 0.16 + 0.2 * ahead.y)
    camera.up = Vec3(0, 0, 1) + right * (state.lean * 0.14)
    camera.tan_x = 0.65 if 0 < state.aspect < 1 else 0.97
    along = unit(ahead - Vec3(0, 0, 0.2 * ahead.y - 1.5 * minimum(state.grab, 0.15)))
    for side in range(2):
        ski = SKIS + side
        set_axes(world, ski, right, along, cross(right, along), size_of(world, ski))
        aside = side * 0.34 - 0.17 - state.lean * 0.12
        world.bodies[ski].position = camera.eye - Vec3(0, 0, 1.0) + along * 0.7 + right * aside


@inline
def _hud(state: Ski, screen: Screen) -> None:
    middle, gap = screen.width / 2, maximum(state.position.y - state.avalanche, 0.0)
    if state.safe_for > 2:
        fade(screen, 0, 0, screen.width, screen.height, WHITE, (state.safe_for - 2) * 2)
    if gap < _LOOMING:
        _draw_avalanche(screen, 1 - gap / _LOOMING, state.time)
    fade(screen, middle - 92, 2, 184, 33, BLACK, 0.65)
    write_number(screen, "#", state.score, middle, 5, Pen(GOLD, 2.0, CENTERED))
    speed = length(state.velocity) * 3.6
    write_number(screen, "# km/h", speed, middle - 88, 8, Pen(WHITE, 1.0, LEFT_EDGE))
    for life in range(LIVES):
        color = RED if life < state.lives else 0x505050
        write(screen, "♥", middle + 88 - 10 * life, 6, Pen(color, 1.5, RIGHT_EDGE))
    _draw_gauge(screen, gap)
    if state.combo > 1:
        fade(screen, middle - 30, 36, 60, 13, BLACK, 0.65)
        write_number(screen, "Combo x#", state.combo, middle, 38, Pen(GOLD, 1.0, CENTERED))
        box(screen, middle - 30, 47, 60 * state.combo_for / COMBO_SECONDS, 2, GOLD)
    if state.feat_for > 0 and not state.outcome:
        _draw_feat(state, screen)


@inline
def _draw_gauge(screen: Screen, gap: float) -> None:
    """The snow, closing on the skier from the left."""
    left, width = screen.width / 2 + 4, 80.0
    pen = Pen(RED if gap < _LOOMING else WHITE, 1.0, LEFT_EDGE)
    write_number(screen, "Avalanche # m", int(gap + 0.5), left - 92, 24, pen)
    front = left + 4 + (width - 8) * clamp(1 - gap / HEAD_START, 0.0, 1.0)
    box(screen, left, 27, width, 1, GREY)
    box(screen, left, 24, front - left, 7, WHITE)
    disc(screen, front, 27.5, 4.5, WHITE, 1.0)
    disc(screen, left + width, 27.5, 3.0, RED, 1.0)


@inline
def _draw_avalanche(screen: Screen, nearness: float, time: float) -> None:
    spacing = screen.width / (_BILLOWS - 1)
    for layer in range(2):
        for billow in range(_BILLOWS):
            aside = abs(billow - _BILLOWS // 2) / (_BILLOWS // 2)
            radius = spacing * (0.9 + 0.15 * sin(time * 5 + billow * 2.4 + layer))
            rise = nearness * screen.height * (0.15 + 0.3 * aside * aside) * (1 - 0.45 * layer)
            x, y = billow * spacing, screen.height + radius - rise
            color = 0xD8E4F4 if layer else 0x9CB0D0
            disc(screen, x, y, radius, color, 1.0)
            box(screen, x - spacing / 2, y, spacing + 0.5, maximum(screen.height - y, 0.0), color)


@inline
def _draw_feat(state: Ski, screen: Screen) -> None:
    middle, top, pen = screen.width / 2, 58, Pen(GOLD, 2.0, CENTERED)
    if state.feat == FELL:
        write(screen, "Ouch!", middle, top, Pen(RED, 2.0, CENTERED))
        return
    fade(screen, middle - 58, top - 3, 116, 31, BLACK, 0.55)
    if state.feat == NEAR_MISS or state.feat == GRABBED:
        write(screen, "Grab!" if state.feat == GRABBED else "Close!", middle, top, pen)
    else:
        name = "#°!" if state.feat == SPUN else "#° grab"
        write_number(screen, name, state.half_turns * 180, middle, top, pen)
    reward = "Perfect +#" if state.is_perfect and state.feat != NEAR_MISS else "+#"
    write_number(screen, reward, state.feat_points, middle, top + 18, Pen(WHITE, 1.0, CENTERED))


def game() -> Game:
    sounds = (
        jingle(988, 1319, seconds=0.06),
        tone(300, 600, noise=0.4),
        jingle(523, 659, 784, 1047, seconds=0.07),
        tone(200, 50, noise=0.8, seconds=0.5, volume=0.7),
        tone(500, 200, noise=1, volume=0.25),
        tone(400, 1400, 500, noise=0.9, seconds=0.25, volume=0.3),
        tone(30, 45, 30, noise=0.9, seconds=1.2, volume=0.5),
    )
    advice = "Off a ramp, steer to spin and hold {} to grab.  Let go before you land"
    return Game(
        "ski",
        scenery(),
        Ski,
        reset,
        step,
        _pose,
        _hud,
        help="← → steer, ↑ tucks, ↓ brakes, space hops.  " + advice.format("space"),
        touch_help="The stick steers, tucks and brakes.  The button hops.  " + advice.format("it"),
        options=("daily run", "random run"),
        daily=0,
        sounds=sounds,
        info=("position", "heading", "goal"),
        engine="raster",
    )
