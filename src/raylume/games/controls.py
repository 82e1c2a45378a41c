"""What hosts report of the keyboard, mouse, touch screen and gamepad, and what games see of it."""

from typing import Annotated

import numpy as np

from raylume.simd import Array, Record, clamp, f64, i64, inline, maximum, minimum, with_sign

FORWARD, BACK, LEFT, RIGHT, TURN_LEFT, TURN_RIGHT, TILT_UP, TILT_DOWN = (1 << n for n in range(8))
FIRE, USE, RUN, DUCK, MAP, MODE, MENU, CONFIRM, POINTER = (1 << n for n in range(8, 17))
HOME, HELP, COUNTERS, MUTE, PAUSE = (1 << n for n in range(17, 22))
STICK_AND_BUTTON, STICK, POINTING_AND_BUTTON, POINTING, GESTURES, TAPS = range(6)
"""What fingers do: steer or point, with a fire button or not; turn a model; or work a menu."""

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
    "KeyR": HOME,
    "KeyH": HELP,
    "KeyI": COUNTERS,
    "KeyN": MUTE,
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
ZOOM_CLICK = 0.2
"""How many times one click of the wheel doubles the size of what is seen."""
TOUCHES = 2
_DEAD_ZONE = 0.2


class Devices(Record):
    """Hosts write this. Every field is a float64, which JavaScript writes most easily."""

    held: f64  # bits, as above
    pressed: f64  # those that went down since the last step, even if they are up again
    mouse_x: f64  # pixels moved right and down since the last step, while captured or dragging
    mouse_y: f64
    pan_x: f64  # pixels dragged with the right or the middle button
    pan_y: f64
    wheel: f64  # clicks; a trackpad gives parts of one
    pointer_x: f64  # where the mouse is, in pixels
    pointer_y: f64
    sticks: Annotated[Array, np.float64, 4]  # left then right, each right and down
    touches: Annotated[Array, np.float64, TOUCHES, 4]  # x and y; whether it is down, and new
    is_touch: f64  # the latest input came from a finger
    cannot_quit: f64  # as in a page
    width: f64  # of the window
    height: f64
    pixel_ratio: f64  # the screen's own pixels for each of those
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
    pan_x: f64  # dragged right and up, in lengths of the screen's shorter side
    pan_y: f64
    pointer_x: f64  # the mouse or the latest finger: right and up from the middle
    pointer_y: f64
    aspect: f64  # the screen's width over its height; 0 if there is no screen
    held: i64
    pressed: i64
    touch_layout: i64  # a menu or a viewer sets this, and it stays


@inline
def axis(bits: int, positive: int, negative: int) -> int:
    return int(bits & positive != 0) - int(bits & negative != 0)


@inline
def _stick(value: float) -> float:
    return with_sign(maximum(abs(value) - _DEAD_ZONE, 0.0) / (1 - _DEAD_ZONE), value)


@inline
def read_controls(controls: Controls, devices: Devices) -> None:
    """Take what has happened since the last step, so that it counts once."""
    controls.pressed = int(devices.pressed)
    held = controls.held = int(devices.held) | controls.pressed
    controls.move_x = axis(held, RIGHT, LEFT) + _stick(devices.sticks[0])
    controls.move_y = axis(held, FORWARD, BACK) - _stick(devices.sticks[1])
    controls.turn = clamp(axis(held, TURN_RIGHT, TURN_LEFT) + _stick(devices.sticks[2]), -1, 1)
    controls.tilt = clamp(axis(held, TILT_UP, TILT_DOWN) - _stick(devices.sticks[3]), -1, 1)
    if held & RUN and controls.touch_layout == GESTURES:  # Shift turns a model's drag into a pan.
        devices.pan_x += devices.mouse_x
        devices.pan_y += devices.mouse_y
        devices.mouse_x = devices.mouse_y = 0
    controls.look_x, controls.look_y = devices.mouse_x * MOUSE_TURN, -devices.mouse_y * MOUSE_TURN
    controls.zoom, controls.aspect = devices.wheel, devices.width / devices.height
    side = minimum(devices.width, devices.height)
    controls.pan_x, controls.pan_y = devices.pan_x / side, -devices.pan_y / side
    controls.move_x, controls.move_y = clamp(controls.move_x, -1, 1), clamp(controls.move_y, -1, 1)
    devices.pressed = devices.wheel = 0
    devices.mouse_x = devices.mouse_y = devices.pan_x = devices.pan_y = 0


@inline
def point_at(controls: Controls, devices: Devices) -> None:
    controls.pointer_x = 2 * devices.pointer_x / devices.width - 1
    controls.pointer_y = 1 - 2 * devices.pointer_y / devices.height
