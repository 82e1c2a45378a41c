"""Drawing over the picture: boxes, discs, images, text and numbers.

Positions are in HUD units. The screen's shorter side is 240 of them, whatever its resolution.
Colours are 0xRRGGBB. These calls only list marks, which hosts paint at the screen's resolution.
"""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.simd import (
    Array,
    Record,
    character_codes,
    character_size,
    f32,
    f64,
    i32,
    i64,
    inline,
    minimum,
    routine,
)

HUD_HEIGHT = 240
WHITE, BLACK, GREY, GOLD, RED = 0xFFFFFF, 0x000000, 0xA8B0B8, 0xFFD040, 0xE83830
LEFT_EDGE, CENTERED, RIGHT_EDGE = 0.0, 0.5, 1.0
BOX, DISC, IMAGE, TEXT, RISING_TEXT = range(5)
MOST_IMAGES, MOST_MARKS, MOST_LETTERS = 1024, 1 << 17, 1 << 16
_NUMBER_SIGN, _MINUS, _ZERO = map(ord, "#-0")


class Mark(Record):
    """One thing to paint. Text has its pen's size in `height`, and its alignment in `width`."""

    kind: i32
    x: f32
    y: f32
    width: f32
    height: f32
    color: i32
    opacity: f32
    first: i32  # an image's number in the atlas, or where text begins in `letters`
    stop: i32


class Screen(Record):
    """What a `hud` function draws on. `width` and `height` are its size in HUD units."""

    width: f64
    height: f64
    scale: f64  # pixels for each unit
    is_touch: i64  # the player is using fingers
    image_count: i64
    mark_count: i64
    letter_count: i64
    is_full: i64
    images: Annotated[Array, np.int32, MOST_IMAGES]
    marks: Annotated[Array, Mark, MOST_MARKS]
    letters: Annotated[Array, np.int32, MOST_LETTERS]


class Pen(NamedTuple):
    """`align` is the part of the text that lies left of x."""

    color: int
    size: float
    align: float


@inline
def units_per_pixel(width: float, height: float) -> float:
    return HUD_HEIGHT / minimum(width, height)


@inline
def clear_screen(screen: Screen, columns: float, rows: float) -> None:
    unit = units_per_pixel(columns, rows)
    screen.width, screen.height, screen.scale = columns * unit, rows * unit, 1 / unit
    screen.mark_count = screen.letter_count = screen.is_full = 0


@inline
def own_up_if_full(screen: Screen) -> None:
    """The last marks give way to a message, so that none is lost unnoticed."""
    if screen.is_full:
        screen.mark_count = minimum(screen.mark_count, MOST_MARKS - 1)
        screen.letter_count = minimum(screen.letter_count, MOST_LETTERS - 32)
        write(screen, "Too much on the HUD", screen.width / 2, 40, Pen(RED, 2.0, CENTERED))


@inline
def small_size(screen: Screen) -> float:
    """A pen's size for small print, which is larger on a phone and where pixels are few."""
    return 0.67 if screen.scale >= 2 and not screen.is_touch else 1.0


@routine
def _add(
    screen: Screen,
    kind: int,
    place: tuple[float, float, float, float],
    color: int,
    opacity: float,
    first: int,
) -> None:
    if screen.mark_count == MOST_MARKS:
        screen.is_full = True
        return
    mark = screen.marks[screen.mark_count]
    mark.kind, mark.color, mark.opacity = kind, color, opacity
    mark.x, mark.y, mark.width, mark.height = place
    mark.first, mark.stop = first, screen.letter_count if kind >= TEXT else 0
    screen.mark_count += 1


@inline
def box(screen: Screen, x: float, y: float, width: float, height: float, color: int) -> None:
    """A rectangle whose top left corner is at (x, y)."""
    fade(screen, x, y, width, height, color, 1.0)


@inline
def fade(
    screen: Screen, x: float, y: float, width: float, height: float, color: int, opacity: float
) -> None:
    """As `box`, but what is behind shows through."""
    place = float(x), float(y), float(width), float(height)
    _add(screen, BOX, place, int(color), float(opacity), 0)


@inline
def disc(screen: Screen, x: float, y: float, radius: float, color: int, opacity: float) -> None:
    """A filled circle whose centre is at (x, y)."""
    place = float(x - radius), float(y - radius), 2.0 * radius, 2.0 * radius
    _add(screen, DISC, place, int(color), float(opacity), 0)


@inline
def draw_image(
    screen: Screen, number: int, x: float, y: float, width: float, height: float
) -> None:
    """One of the game's `images`, counted from 0, stretched over a box."""
    fade_image(screen, number, x, y, width, height, 1.0)


@inline
def fade_image(
    screen: Screen, number: int, x: float, y: float, width: float, height: float, opacity: float
) -> None:
    """As `draw_image`, but what is behind shows through."""
    place = float(x), float(y), float(width), float(height)
    image = screen.images[: screen.image_count][number]
    _add(screen, IMAGE, place, WHITE, float(opacity), int(image))


@inline
def _add_letter(screen: Screen, code: int) -> None:
    if screen.letter_count == MOST_LETTERS:
        screen.is_full = True
    else:
        screen.letters[screen.letter_count] = code
        screen.letter_count += 1


@routine
def _add_codes(screen: Screen, codes: Array) -> None:
    for code in codes:
        _add_letter(screen, code)


@routine
def _add_string(screen: Screen, data: Array, size: int, has_number: bool, number: int) -> None:
    for at in range(0, len(data), size):
        code = 0
        for byte in range(size):
            code |= int(data[at + byte]) << 8 * byte
        if has_number and code == _NUMBER_SIGN:
            _add_digits(screen, number)
        else:
            _add_letter(screen, code)


@inline
def _add_digits(screen: Screen, number: int) -> None:
    if number < 0:
        _add_letter(screen, _MINUS)
    place = 1
    while place <= abs(number) // 10:
        place *= 10
    while place:
        _add_letter(screen, _ZERO + abs(number) // place % 10)
        place //= 10


@inline
def _add_text(screen: Screen, kind: int, first: int, x: float, y: float, pen: Pen) -> None:
    place = float(x), float(y), float(pen.align), float(pen.size)
    _add(screen, kind, place, int(pen.color), 1.0, first)


@inline
def write(screen: Screen, text: str, x: float, y: float, pen: Pen) -> None:
    """Constant text, with a shadow. `y` is its top, and what is wider than the screen wraps."""
    first = screen.letter_count
    _add_string(screen, character_codes(text), character_size(text), False, 0)
    _add_text(screen, TEXT, first, x, y, pen)


@inline
def write_number(screen: Screen, text: str, number: int, x: float, y: float, pen: Pen) -> None:
    """As `write`, with a whole number in place of the # in the text."""
    first = screen.letter_count
    _add_string(screen, character_codes(text), character_size(text), True, int(number))
    _add_text(screen, TEXT, first, x, y, pen)


@inline
def write_codes(screen: Screen, codes: Array, x: float, y: float, pen: Pen) -> None:
    """As `write`, for an array of code points."""
    first = screen.letter_count
    _add_codes(screen, codes)
    _add_text(screen, TEXT, first, x, y, pen)


@inline
def write_above(screen: Screen, codes: Array, x: float, bottom: float, pen: Pen) -> None:
    """As `write_codes`, but wrapped text grows upward."""
    first = screen.letter_count
    _add_codes(screen, codes)
    _add_text(screen, RISING_TEXT, first, x, bottom, pen)
