"""Drawing over the picture: boxes, text and numbers.

Positions are in HUD units. The screen's shorter side is 240 of them, whatever its resolution.
Colours are 0xRRGGBB.
"""

from typing import NamedTuple

import numpy as np

from raylume.games.font import GLYPH_HEIGHT, GLYPH_WIDTH, GLYPHS
from raylume.simd import (
    Array,
    character_codes,
    clamp,
    floor_int,
    inline,
    load_some,
    local,
    maximum,
    minimum,
    mix_bytes,
    routine,
    splat,
    sqrt,
    store_some,
)
from raylume.world.atlas import OPAQUE

HUD_HEIGHT = 240
WHITE, BLACK, GREY, GOLD, RED = 0xFFFFFF, 0x000000, 0xA8B0B8, 0xFFD040, 0xE83830
LEFT_EDGE, CENTERED, RIGHT_EDGE = 0.0, 0.5, 1.0
ADVANCE, _LINE_HEIGHT = GLYPH_WIDTH + 1, GLYPH_HEIGHT + 2
_MARGIN = 4
_SPACE = 32


class Screen(NamedTuple):
    pixels: Array
    columns: int
    rows: int
    width: float  # in HUD units
    height: float


class Pen(NamedTuple):
    """`align` is the part of the text that lies left of x."""

    color: int
    size: float
    align: float


@inline
def units_per_pixel(width: float, height: float) -> float:
    return HUD_HEIGHT / minimum(width, height)


@inline
def screen_of(pixels: Array, columns: int, rows: int) -> Screen:
    unit = units_per_pixel(columns, rows)
    return Screen(pixels, columns, rows, columns * unit, rows * unit)


@inline
def small_size(screen: Screen) -> float:
    """A pen's size for small print, which is larger where pixels are few."""
    return 0.67 if screen.rows >= 1.5 * screen.height else 1.0


@routine
def _blend(
    screen: Screen, x: float, y: float, width: float, height: float, color: int, opacity: float
) -> None:
    scale = screen.rows / screen.height
    left = clamp(floor_int(x * scale + 0.5), 0, screen.columns)
    right = clamp(floor_int((x + width) * scale + 0.5), 0, screen.columns)
    top = clamp(floor_int(y * scale + 0.5), 0, screen.rows)
    bottom = clamp(floor_int((y + height) * scale + 0.5), 0, screen.rows)
    pixel = splat(OPAQUE | (color & 255) << 16 | color & 0xFF00 | color >> 16 & 255, 8)
    amount = clamp(floor_int(opacity * 256), 0, 256)
    for row in range(top, bottom):
        first = row * screen.columns
        for column in range(left, right, 8):
            behind = load_some(screen.pixels, first + column, right - column, pixel)
            store_some(
                screen.pixels, first + column, right - column, mix_bytes(behind, pixel, amount)
            )


@inline
def box(screen: Screen, x: float, y: float, width: float, height: float, color: int) -> None:
    fade(screen, x, y, width, height, color, 1.0)


@inline
def fade(
    screen: Screen, x: float, y: float, width: float, height: float, color: int, opacity: float
) -> None:
    """As `box`, but what is behind shows through."""
    _blend(screen, float(x), float(y), float(width), float(height), color, float(opacity))


@routine
def disc(screen: Screen, x: float, y: float, radius: float, color: int, opacity: float) -> None:
    for row in range(-int(radius), int(radius)):
        half = sqrt(radius * radius - (row + 0.5) * (row + 0.5))
        fade(screen, x - half, y + row, 2 * half, 1, color, opacity)


@routine
def _letters(screen: Screen, codes: Array, x: float, y: float, color: int, size: float) -> None:
    for code in codes:
        glyph = GLYPHS[code]
        for bit in range(GLYPH_WIDTH * GLYPH_HEIGHT):
            if glyph >> bit & 1:
                left, top = x + bit % GLYPH_WIDTH * size, y + bit // GLYPH_WIDTH * size
                box(screen, left, top, size, size, color)
        x += ADVANCE * size


@inline
def text_width(length: int, size: float) -> float:
    return (length * ADVANCE - 1) * size


@routine
def _line_end(codes: Array, start: int, most: int) -> int:
    """A line ends after its last whole word, unless one word fills it."""
    if len(codes) - start <= most:
        return len(codes)
    for end in range(start + most, start, -1):
        if codes[end] == _SPACE and codes[end - 1] != _SPACE:
            return end
    return start + most


@inline
def _next_word(codes: Array, at: int) -> int:
    while at < len(codes) and codes[at] == _SPACE:
        at += 1
    return at


@inline
def _most_letters(screen: Screen, size: float) -> int:
    return maximum(int((screen.width - 2 * _MARGIN) / (ADVANCE * maximum(size, 0.01))), 1)


@routine
def _lines(
    screen: Screen, codes: Array, x: float, y: float, color: int, size: float, align: float
) -> None:
    start = 0
    while start < len(codes):
        end = _line_end(codes, start, _most_letters(screen, size))
        left = x - text_width(end - start, size) * align
        _letters(screen, codes[start:end], left + size * 0.75, y + size * 0.75, BLACK, size)
        _letters(screen, codes[start:end], left, y, color, size)
        start = _next_word(codes, end)
        y += _LINE_HEIGHT * size


@inline
def write_codes(screen: Screen, codes: Array, x: float, y: float, pen: Pen) -> None:
    """Text that is wider than the screen wraps."""
    _lines(screen, codes, float(x), float(y), pen.color, float(pen.size), float(pen.align))


@inline
def write_above(screen: Screen, codes: Array, x: float, bottom: float, pen: Pen) -> None:
    """As `write_codes`, but wrapped text grows upward."""
    start, top = 0, bottom + (_LINE_HEIGHT - GLYPH_HEIGHT) * pen.size
    while start < len(codes):
        start = _next_word(codes, _line_end(codes, start, _most_letters(screen, pen.size)))
        top -= _LINE_HEIGHT * pen.size
    write_codes(screen, codes, x, top, pen)


@inline
def write(screen: Screen, text: str, x: float, y: float, pen: Pen) -> None:
    """Constant text, with a shadow. `y` is its top."""
    write_codes(screen, character_codes(text), x, y, pen)


@inline
def write_number(screen: Screen, text: str, number: int, x: float, y: float, pen: Pen) -> None:
    """As `write`, with a whole number in place of the # in the text."""
    codes = local(np.uint8, 96)
    write_codes(screen, codes[: _format(codes, character_codes(text), int(number))], x, y, pen)


@routine
def _format(codes: Array, template: Array, number: int) -> int:
    count = 0
    for code in template:
        if count > len(codes) - 21:
            break
        if code != 35:  # "#"
            codes[count] = code
            count += 1
            continue
        if number < 0:
            codes[count] = 45  # "-"
            count += 1
        place = 1
        while place <= abs(number) // 10:
            place *= 10
        while place:
            codes[count] = 48 + abs(number) // place % 10
            count, place = count + 1, place // 10
    return count
