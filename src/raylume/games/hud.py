"""Drawing over the picture: boxes, text and numbers.

Positions are in HUD units. The screen is always 240 of them high, whatever its resolution.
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
    mix_bytes,
    routine,
    splat,
    store_some,
)
from raylume.world.atlas import OPAQUE

HUD_HEIGHT = 240
WHITE, BLACK, GREY, GOLD, RED = 0xFFFFFF, 0x000000, 0xA8B0B8, 0xFFD040, 0xE83830
LEFT_EDGE, CENTERED, RIGHT_EDGE = 0.0, 0.5, 1.0
_ADVANCE = GLYPH_WIDTH + 1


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


@routine
def _blend(
    screen: Screen, x: float, y: float, width: float, height: float, color: int, opacity: float
) -> None:
    scale = screen.rows / HUD_HEIGHT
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
def _letters(screen: Screen, codes: Array, x: float, y: float, color: int, size: float) -> None:
    for code in codes:
        glyph = GLYPHS[code]
        for bit in range(GLYPH_WIDTH * GLYPH_HEIGHT):
            if glyph >> bit & 1:
                left, top = x + bit % GLYPH_WIDTH * size, y + bit // GLYPH_WIDTH * size
                box(screen, left, top, size, size, color)
        x += _ADVANCE * size


@inline
def write_codes(screen: Screen, codes: Array, x: float, y: float, pen: Pen) -> None:
    size = float(pen.size)
    left = x - (len(codes) * _ADVANCE - 1) * size * pen.align
    _letters(screen, codes, left + size * 0.75, y + size * 0.75, BLACK, size)
    _letters(screen, codes, left, float(y), pen.color, size)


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
