"""What hosts report of the keyboard, mouse, touch screen and gamepad, and what games see of it."""

from typing import Annotated

import numpy as np

from raylume.simd import Array, Record, clamp, f64, i64, inline, maximum, with_sign

FORWARD, BACK, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT, TILT_UP, TILT_DOWN = (1 << n for n in range(8))
FIRE, USE, RUN, DUCK, MAP, MODE, MENU, CONFIRM, POINTER = (1 << n for n in range(8, 17))

KEYS = {
    "KeyW": FORWARD,
    "KeyS": BACK,
    "KeyA": LEFT,
    "KeyD": RIGHT,
    "ArrowUp": FORWARD,
    "ArrowDown": BACK,
    "ArrowLeft": TURN_LEFT,
    "ArrowRight": TURN_RIGHT,
    "PageUp": TILT_UP,
    "PageDown": TILT_DOWN,
    "Space": FIRE,
    "KeyE": USE,
    "ShiftLeft": RUN,
    "ShiftRight": RUN,
    "KeyC": DUCK,
    "KeyM": MAP,
    "KeyF": MODE,
    "Escape": MENU,
    "Enter": CONFIRM,
}
"""By a key's place on the keyboard, under the names that browsers use."""
PAD_BUTTONS = {
    "A": (0, FIRE),
    "B": (1, DUCK),
    "X": (2, USE),
    "Y": (3, MODE),
    "LEFTSHOULDER": (4, RUN),
    "RIGHTSHOULDER": (5, FIRE),
    "BACK": (8, MAP),
    "START": (9, MENU),
    "DPAD_UP": (12, FORWARD),
    "DPAD_DOWN": (13, BACK),
    "DPAD_LEFT": (14, TURN_LEFT),
    "DPAD_RIGHT": (15, TURN_RIGHT),
}
"""By SDL's name: the button's number in a browser, and what it does."""

MOUSE_TURN = 0.003
"""Radians for each pixel that the mouse moves."""
TOUCHES = 2
_DEAD_ZONE = 0.2
_THUMB_REACH = 0.12
"""The part of the screen's height over which a thumb on the left half works as a full stick."""


class Devices(Record):
    """Hosts write this. Every field is a float64, which JavaScript writes most easily."""

    held: f64  # bits, as above
    pressed: f64  # those that went down since the last step, even if they are up again
    mouse_x: f64  # pixels moved right and down since the last step, while captured or dragging
    mouse_y: f64
    wheel: f64
    pointer_x: f64  # where the mouse is, in pixels
    pointer_y: f64
    sticks: Annotated[Array, np.float64, 4]  # left then right, each right and down
    touches: Annotated[Array, np.float64, TOUCHES, 4]  # x and y; whether it is down, and new
    width: f64  # of the window
    height: f64
    seconds: f64  # since the last frame
    draw_seconds: f64  # that the last picture took
    day: f64  # since 1970, in UTC
    seed: f64  # for the first game; later ones follow from it


class Controls(Record):
    """What the player wants during one step. Axes run from -1 to 1."""

    move_x: f64  # right
    move_y: f64  # forward
    turn: f64  # right
    tilt: f64  # up
    look_x: f64  # radians to turn right, and up, at once
    look_y: f64
    zoom: f64  # clicks of the wheel, inward
    pointer_x: f64  # the mouse or the latest finger: right and up from the middle
    pointer_y: f64
    held: i64
    pressed: i64


class Finger(Record):
    start_x: f64
    start_y: f64
    x: f64
    y: f64


@inline
def axis(bits: int, positive: int, negative: int) -> int:
    return int(bits & positive != 0) - int(bits & negative != 0)


@inline
def _stick(value: float) -> float:
    return with_sign(maximum(abs(value) - _DEAD_ZONE, 0.0) / (1 - _DEAD_ZONE), value)


@inline
def read_controls(controls: Controls, devices: Devices, fingers: Array) -> None:
    """Take what has happened since the last step, so that it counts once."""
    controls.pressed = int(devices.pressed)
    held = controls.held = int(devices.held) | controls.pressed
    controls.move_x = axis(held, RIGHT, LEFT) + _stick(devices.sticks[0])
    controls.move_y = axis(held, FORWARD, BACK) - _stick(devices.sticks[1])
    controls.turn = clamp(axis(held, TURN_RIGHT, TURN_LEFT) + _stick(devices.sticks[2]), -1, 1)
    controls.tilt = clamp(axis(held, TILT_UP, TILT_DOWN) - _stick(devices.sticks[3]), -1, 1)
    controls.look_x, controls.look_y = devices.mouse_x * MOUSE_TURN, -devices.mouse_y * MOUSE_TURN
    controls.zoom = devices.wheel
    for number in range(TOUCHES):
        _read_touch(controls, devices, devices.touches[number], fingers[number])
    controls.move_x, controls.move_y = clamp(controls.move_x, -1, 1), clamp(controls.move_y, -1, 1)
    controls.pointer_x = 2 * devices.pointer_x / devices.width - 1
    controls.pointer_y = 1 - 2 * devices.pointer_y / devices.height
    devices.pressed = devices.mouse_x = devices.mouse_y = devices.wheel = 0


@inline
def _read_touch(controls: Controls, devices: Devices, touch: Array, finger: Finger) -> None:
    """On the left a finger is a stick, and on the right it fires and looks. Top left pauses."""
    x, y, is_down, is_new = touch[0], touch[1], touch[2], touch[3]
    if is_new:
        finger.start_x, finger.start_y, finger.x, finger.y, touch[3] = x, y, x, y, 0
        is_in_corner = maximum(x, y) < 0.15 * devices.height
        action = POINTER | (FIRE if x > devices.width / 2 else 0)
        controls.pressed |= MENU if is_in_corner else action
        controls.held |= controls.pressed & FIRE
    if not (is_down or is_new):
        return
    devices.pointer_x, devices.pointer_y = x, y
    if finger.start_x < devices.width / 2:
        controls.move_x += (x - finger.start_x) / (_THUMB_REACH * devices.height)
        controls.move_y -= (y - finger.start_y) / (_THUMB_REACH * devices.height)
    else:
        controls.look_x += (x - finger.x) * (3 / devices.height)
        controls.look_y -= (y - finger.y) * (3 / devices.height)
    finger.x, finger.y = x, y
