"""What hosts report of the keyboard, mouse, touch screen and gamepad, and what games see of it."""

from raylume.simd import Record, clamp, f64, i64, inline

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

MOUSE_TURN = 0.003
"""Radians for each pixel that the mouse moves."""


class Devices(Record):
    """Hosts write this. Every field is a float64, which JavaScript writes most easily."""

    held: f64  # bits, as above
    pressed: f64  # those that went down since the last step, even if they are up again
    mouse_x: f64  # pixels moved right and down since the last step, while captured or dragging
    mouse_y: f64
    wheel: f64
    width: f64  # of the window
    height: f64
    seconds: f64  # since the last frame
    draw_seconds: f64  # that the last picture took


class Controls(Record):
    """What the player wants during one step. Axes run from -1 to 1."""

    move_x: f64  # right
    move_y: f64  # forward
    turn: f64  # right
    tilt: f64  # up
    look_x: f64  # radians to turn right, and up, at once
    look_y: f64
    zoom: f64  # clicks of the wheel, inward
    held: i64
    pressed: i64


@inline
def axis(bits: int, positive: int, negative: int) -> int:
    return int(bits & positive != 0) - int(bits & negative != 0)


@inline
def read_controls(controls: Controls, devices: Devices) -> None:
    """Take what has happened since the last step, so that it counts once."""
    controls.pressed = int(devices.pressed)
    held = controls.held = int(devices.held) | controls.pressed
    controls.move_x = clamp(axis(held, RIGHT, LEFT), -1, 1)
    controls.move_y = clamp(axis(held, FORWARD, BACK), -1, 1)
    controls.turn = clamp(axis(held, TURN_RIGHT, TURN_LEFT), -1, 1)
    controls.tilt = clamp(axis(held, TILT_UP, TILT_DOWN), -1, 1)
    controls.look_x, controls.look_y = devices.mouse_x * MOUSE_TURN, -devices.mouse_y * MOUSE_TURN
    controls.zoom = devices.wheel
    devices.pressed = devices.mouse_x = devices.mouse_y = devices.wheel = 0
