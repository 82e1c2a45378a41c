"""Fingers on a screen: a stick, a fire button, buttons along the top, and gestures."""

from raylume.games.controls import (
    FIRE,
    GESTURES,
    HELP,
    HOME,
    MENU,
    MODE,
    POINTER,
    POINTING,
    POINTING_AND_BUTTON,
    STICK,
    STICK_AND_BUTTON,
    TAPS,
    TOUCHES,
    ZOOM_CLICK,
    Controls,
    Devices,
    point_at,
)
from raylume.games.hud import (
    BLACK,
    CENTERED,
    HUD_HEIGHT,
    RED,
    WHITE,
    Pen,
    Screen,
    box,
    disc,
    fade,
    units_per_pixel,
    write,
)
from raylume.simd import Array, Record, Vec3, clamp, f64, i64, inline, length, log2, maximum

_IDLE, _STEERING, _LOOKING, _FIRING, _POINTING = range(5)
# Lengths are in HUD units.
_THUMB_REACH = 28.0
_BUTTON_RADIUS = 20.0
_TOP_BUTTON = 36.0
_FROM_SIDE, _FROM_BOTTOM = 42.0, 64.0
_TURN = 3 / HUD_HEIGHT
"""Radians for each unit that a finger moves."""


class Finger(Record):
    role: i64
    start_x: f64
    start_y: f64
    x: f64
    y: f64


@inline
def read_touches(controls: Controls, devices: Devices, fingers: Array, is_viewer: int) -> None:
    """Add what the fingers have done since the last step to the controls."""
    unit = units_per_pixel(devices.width, devices.height)
    for number in range(TOUCHES):
        touch, finger = devices.touches[number], fingers[number]
        x, y, is_down, is_new = touch[0] * unit, touch[1] * unit, touch[2], touch[3]
        if is_new:
            finger.start_x, finger.start_y, finger.x, finger.y, touch[3] = x, y, x, y, 0
            _land(controls, finger, devices.width * unit, devices.height * unit, is_viewer)
        if (is_down or is_new) and finger.role != _FIRING:
            devices.pointer_x, devices.pointer_y = touch[0], touch[1]
        if finger.role == _FIRING:
            controls.held |= FIRE
        if finger.role == _POINTING:
            controls.held |= POINTER
        if not is_down:  # A cancelled touch ends at no true place, so its last move is left out.
            finger.role = _IDLE
        if finger.role == _STEERING:
            controls.move_x = clamp(controls.move_x + _lean(x, finger.start_x), -1, 1)
            controls.move_y = clamp(controls.move_y - _lean(y, finger.start_y), -1, 1)
        elif finger.role != _IDLE:
            _drag(controls, finger, fingers[1 - number], x, y)
        finger.x, finger.y = x, y
    point_at(controls, devices)


@inline
def _lean(place: float, start: float) -> float:
    return clamp((place - start) / _THUMB_REACH, -1.0, 1.0)


@inline
def _land(controls: Controls, finger: Finger, width: float, height: float, is_viewer: int) -> None:
    """Where a finger lands decides what it does until it lifts."""
    layout, button = controls.touch_layout, _top_button(finger, width, is_viewer)
    from_fire = Vec3(finger.x - width + _FROM_SIDE, finger.y - height + _FROM_BOTTOM, 0)
    controls.pressed |= button if button else POINTER
    if button or layout == TAPS:
        finger.role = _IDLE
    elif _has_button(layout) and length(from_fire) < 1.4 * _BUTTON_RADIUS:
        finger.role = _FIRING
        controls.pressed |= FIRE
    elif layout in (POINTING, POINTING_AND_BUTTON):
        finger.role = _POINTING
    else:
        finger.role = _STEERING if layout != GESTURES and finger.x < width / 2 else _LOOKING


@inline
def _has_button(layout: int) -> bool:
    return layout in (STICK_AND_BUTTON, POINTING_AND_BUTTON)


@inline
def _top_button(finger: Finger, width: float, is_viewer: int) -> int:
    if finger.y > _TOP_BUTTON:
        return 0
    if finger.x < _TOP_BUTTON:
        return HELP if is_viewer else MENU
    if is_viewer and abs(finger.x - width / 2) < _TOP_BUTTON:
        return HOME
    return MODE if is_viewer and finger.x > width - _TOP_BUTTON else 0


@inline
def _drag(controls: Controls, finger: Finger, other: Finger, x: float, y: float) -> None:
    if controls.touch_layout != GESTURES or other.role == _IDLE:
        controls.look_x += (x - finger.x) * _TURN
        controls.look_y -= (y - finger.y) * _TURN
    elif x != finger.x or y != finger.y:
        gap = maximum(length(Vec3(x - other.x, y - other.y, 0)), 1.0)
        gap_before = maximum(length(Vec3(finger.x - other.x, finger.y - other.y, 0)), 1.0)
        controls.zoom += log2(gap / gap_before) / ZOOM_CLICK
        # The point between two fingers moves half as far as either.
        controls.pan_x += (x - finger.x) / (2 * HUD_HEIGHT)
        controls.pan_y -= (y - finger.y) / (2 * HUD_HEIGHT)


@inline
def draw_touch_controls(screen: Screen, layout: int, fingers: Array, is_viewer: int) -> None:
    if layout == TAPS:
        return
    fade(screen, 3, 3, 17, 17, BLACK, 0.66)
    if is_viewer:
        write(screen, "?", 11.5, 6, Pen(WHITE, 1.5, CENTERED))
    else:
        box(screen, 7, 7, 3, 9, WHITE)
        box(screen, 13, 7, 3, 9, WHITE)
    level = screen.height - _FROM_BOTTOM
    x, y, lean_x, lean_y, is_firing = _FROM_SIDE, level, 0.0, 0.0, False
    for finger in fingers:
        is_firing = is_firing or finger.role == _FIRING
        if finger.role == _STEERING:
            x, y = finger.start_x, finger.start_y
            lean_x, lean_y = _lean(finger.x, x), _lean(finger.y, y)
    if layout in (STICK_AND_BUTTON, STICK):
        disc(screen, x, y, _THUMB_REACH, BLACK, 0.5)
        disc(screen, x + lean_x * _THUMB_REACH, y + lean_y * _THUMB_REACH, 12.0, WHITE, 0.6)
    if _has_button(layout):
        right = screen.width - _FROM_SIDE
        disc(screen, right, level, _BUTTON_RADIUS, BLACK, 0.5)
        disc(screen, right, level, _BUTTON_RADIUS - 4, WHITE if is_firing else RED, 0.6)
