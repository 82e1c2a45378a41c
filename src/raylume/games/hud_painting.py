"""Paints a screen's marks onto pixels, at any resolution."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from raylume.film.dither import brightness_of, thresholds
from raylume.games.font import ABOVE, BELOW, GLYPH_HEIGHT, GLYPH_WIDTH, glyph_of
from raylume.games.hud import BOX, DISC, IMAGE, TEXT, Mark, Screen
from raylume.games.lettering import ADVANCE, LINE_HEIGHT, line_from, text_area, text_width
from raylume.scenes.textures import as_texture
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Packed,
    add_bytes,
    clamp,
    floor,
    floor_int,
    inline,
    kernel,
    load_some,
    maximum,
    minimum,
    mix,
    mix_bytes,
    ramp,
    routine,
    select,
    splat,
    sqrt,
    store_some,
    truncate,
)
from raylume.world.atlas import OPAQUE, Atlas, Mip, mip_level
from raylume.world.packing.textures import AtlasPacker, Look

LANES = 8
_WHITE = -1
_DARKEST_WHITE = 96
"""In one bit, a brightness above this is white."""
_SHADOW = 0.75
"""How far a letter's shadow falls, in dots."""
_GLYPH_ROWS = ABOVE + GLYPH_HEIGHT + BELOW
_PATTERN_SIDE = 8
Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""


class Hud(NamedTuple):
    screen: Any
    atlas: Atlas
    pattern: Array  # that images are dithered with; empty unless the HUD is in one bit


class Sheet(NamedTuple):
    """Pixels that cover part of a screen. Where they are not opaque, they are premultiplied."""

    pixels: Array
    left: int
    top: int
    columns: int
    rows: int
    scale: float  # pixels for each HUD unit


def new_hud(images: Iterable[Any], is_one_bit: bool) -> tuple[Packed, AtlasPacker]:
    """A blank HUD, and what packed its images."""
    packer, screen = AtlasPacker(), Screen.zeros()
    looks = [Look(as_texture(image), keeps_holes=False, keeps_alpha=True) for image in images]
    screen["images"][: len(looks)] = [packer.add((look,)) for look in looks]
    screen["image_count"] = len(looks)
    side = _PATTERN_SIDE * is_one_bit
    pattern = thresholds("ordered")[:side, :side].astype(np.int32)
    return Packed(Hud(screen, packer.atlas(), pattern)), packer


def marks_of(hud: Packed) -> bytes:
    """All that is on a HUD, to tell whether it has changed."""
    screen = hud.value.screen
    marks = screen["marks"][: screen["mark_count"]].view(np.uint8)
    return marks.tobytes() + screen["letters"][: screen["letter_count"]].tobytes()


def paint_over(hud: Packed, rgba: np.ndarray) -> None:
    """Paint the HUD onto an opaque picture of the screen's shape."""
    _paint_over(hud, rgba.view(np.int32)[..., 0])


@kernel
def _paint_over(hud: Hud, pixels: Array) -> None:
    rows, columns = pixels.shape
    paint_marks(hud, Sheet(pixels.flat, 0, 0, columns, rows, rows / hud.screen.height))


@routine
def paint_marks(hud: Hud, sheet: Sheet) -> None:
    for mark in hud.screen.marks[: hud.screen.mark_count]:
        area = _within(sheet, area_of(hud.screen, mark, sheet.scale))
        if area[0] >= area[2] or area[1] >= area[3]:
            continue
        opacity = clamp(mark.opacity, 0.0, 1.0)
        pixel = OPAQUE | (mark.color & 255) << 16 | mark.color & 0xFF00 | mark.color >> 16 & 255
        if len(hud.pattern):
            opacity = floor(opacity + 0.5)
            pixel = _WHITE if brightness_of(pixel) > _DARKEST_WHITE else OPAQUE
        if mark.kind == BOX:
            _paint_box(sheet, area, pixel, opacity)
        elif mark.kind == DISC:
            _paint_disc(hud, sheet, area, mark, pixel, opacity)
        elif mark.kind == IMAGE:
            _paint_image(hud, sheet, area, mark, opacity)
        else:
            _paint_text(hud, sheet, mark, pixel)


@routine
def area_of(screen: Screen, mark: Mark, scale: float) -> Area:
    """All the pixels that a mark may touch. Boxes that meet have no seam."""
    if mark.kind >= TEXT:
        margin = (ABOVE + 2) * maximum(mark.height, 1 / scale) + 2 / scale
        return _in_pixels(text_area(screen, mark), margin, scale)
    area = mark.x, mark.y, mark.x + mark.width, mark.y + mark.height
    return _in_pixels(area, 1 / scale if mark.kind == DISC else 0.0, scale)


@inline
def _in_pixels(area: tuple[float, float, float, float], margin: float, scale: float) -> Area:
    left, top, right, bottom = area
    return (
        _nearest((left - margin) * scale),
        _nearest((top - margin) * scale),
        _nearest((right + margin) * scale),
        _nearest((bottom + margin) * scale),
    )


@inline
def _nearest(pixels: float) -> int:
    return floor_int(clamp(pixels, -1e8, 1e8) + 0.5)


@inline
def _within(sheet: Sheet, area: Area) -> Area:
    right, bottom = sheet.left + sheet.columns, sheet.top + sheet.rows
    left, top = maximum(area[0], sheet.left), maximum(area[1], sheet.top)
    return left, top, minimum(area[2], right), minimum(area[3], bottom)


@inline
def _row(sheet: Sheet, y: int, right: int) -> Array:
    """A row of the sheet as far as a column of the screen."""
    start = (y - sheet.top) * sheet.columns
    return sheet.pixels[start : start + right - sheet.left]


@inline
def _blend(row: Array, at: int, pixel: int, amount: Ints) -> None:
    behind = load_some(row, at, len(row) - at, splat(0, LANES))
    store_some(row, at, len(row) - at, mix_bytes(behind, splat(pixel, LANES), amount))


@inline
def _amount(hud: Hud, coverage: Floats) -> Ints:
    """A pixel's coverage in 256ths. In one bit it is all or nothing."""
    return truncate(floor(coverage + 0.5) * 256 if len(hud.pattern) else coverage * 256 + 0.5)


@inline
def _paint_box(sheet: Sheet, area: Area, pixel: int, opacity: float) -> None:
    amount = truncate(opacity * 256)
    if area[0] >= area[2]:
        return
    for y in range(area[1], area[3]):
        row = _row(sheet, y, area[2])
        for at in range(area[0] - sheet.left, len(row), LANES):
            _blend(row, at, pixel, amount)


@inline
def _paint_disc(hud: Hud, sheet: Sheet, area: Area, mark: Mark, pixel: int, opacity: float) -> None:
    radius = mark.width / 2 * sheet.scale
    middle_x, middle_y = mark.x * sheet.scale + radius, mark.y * sheet.scale + radius
    for y in range(area[1], area[3]):
        row, down = _row(sheet, y, area[2]), y + 0.5 - middle_y
        for x in range(area[0], area[2], LANES):
            across = ramp(LANES) + x + (0.5 - middle_x)
            coverage = clamp(radius + 0.5 - sqrt(across * across + down * down), 0.0, 1.0)
            _blend(row, x - sheet.left, pixel, _amount(hud, coverage * opacity))


@inline
def _straddled(pixel: Any, step: float) -> tuple[Any, Any]:
    """The first of two texels under a pixel, and the second one's share, with `step` to a pixel.

    Enlarged texels thus stay square, and equal in size to the eye.
    """
    reach = minimum(step, 1.0)
    start = (pixel + 0.5) * step - reach / 2
    return floor_int(start), clamp((start - floor(start) + reach - 1) * (1 / reach), 0.0, 1.0)


@inline
def _paint_text(hud: Hud, sheet: Sheet, text: Mark, pixel: int) -> None:
    dot, shadow = text.height * sheet.scale, OPAQUE
    if len(hud.pattern):  # Dots are whole pixels, on a plate that keeps the dither away.
        dot, shadow = maximum(floor(dot + 0.25), 1.0), ~pixel | OPAQUE
        plate = _in_pixels(text_area(hud.screen, text), BELOW * text.height, sheet.scale)
        _paint_box(sheet, _within(sheet, plate), shadow, 1.0)
    _paint_lines(hud, sheet, text, dot, _nearest(dot * _SHADOW), shadow)
    _paint_lines(hud, sheet, text, dot, 0, pixel)


@routine
def _paint_lines(hud: Hud, sheet: Sheet, text: Mark, dot: float, shift: int, pixel: int) -> None:
    screen, start, size = hud.screen, int(text.first), text.height
    middle = text_area(screen, text)[1] + GLYPH_HEIGHT / 2 * size
    while start < text.stop:
        end, after = line_from(screen, text, start)
        x = text.x - text_width(end - start, size) * text.width + GLYPH_WIDTH / 2 * size
        top = _nearest(middle * sheet.scale - GLYPH_HEIGHT / 2 * dot) + shift
        for code in screen.letters[start:end]:
            left = _nearest(x * sheet.scale - GLYPH_WIDTH / 2 * dot) + shift
            _paint_glyph(hud, sheet, glyph_of(code), left, top, dot, pixel)
            x += ADVANCE * size
        start, middle = after, middle + LINE_HEIGHT * size


@inline
def _paint_glyph(
    hud: Hud, sheet: Sheet, glyph: int, left: int, top: int, dot: float, pixel: int
) -> None:
    """`top` is that of a capital, and `dot` is the side of one of its dots, in pixels."""
    right = left + 1 + _nearest(GLYPH_WIDTH * dot)
    bottom = top + 1 + _nearest((GLYPH_HEIGHT + BELOW) * dot)
    area = _within(sheet, (left, top - 1 - _nearest(ABOVE * dot), right, bottom))
    for x in range(area[0], area[2], LANES):
        column, across = _straddled(ramp(LANES) + (x - left), 1 / dot)
        column = clamp(column, 0, GLYPH_WIDTH)
        for y in range(area[1], area[3]):
            row, down = _straddled(y - top, 1 / dot)
            upper, lower = _dots(glyph, ABOVE + row), _dots(glyph, ABOVE + row + 1)
            if upper | lower:
                coverage = mix(_along(upper, column, across), _along(lower, column, across), down)
                _blend(_row(sheet, y, area[2]), x - sheet.left, pixel, _amount(hud, coverage))


@inline
def _dots(glyph: int, row: int) -> int:
    return glyph >> row * GLYPH_WIDTH & (1 << GLYPH_WIDTH) - 1 if 0 <= row < _GLYPH_ROWS else 0


@inline
def _along(dots: int, column: Ints, across: Floats) -> Floats:
    pair = splat(dots, LANES) >> column
    return select(pair & 1 != 0, 1 - across, 0.0) + select(pair & 2 != 0, across, 0.0)


@routine
def _paint_image(hud: Hud, sheet: Sheet, area: Area, mark: Mark, opacity: float) -> None:
    left, top, right, bottom = area_of(hud.screen, mark, sheet.scale)
    mips, width, height = hud.atlas.mips[mark.first], right - left, bottom - top
    mip = mips[mip_level(maximum(mips[0].width / width, mips[0].height / height))]
    for y in range(area[1], area[3]):
        row = _row(sheet, y, area[2])
        v, down = _straddled(y - top, mip.height / height)
        for x in range(area[0], area[2], LANES):
            u, across = _straddled(ramp(LANES) + (x - left), mip.width / width)
            color = _between_texels(hud.atlas, mip, u, v, across)
            if down > 0:
                below = _between_texels(hud.atlas, mip, u, v + 1, across)
                color = mix_bytes(color, below, truncate(down * 256))
            color = mix_bytes(splat(0, LANES), color, truncate(opacity * 256))
            _lay_over(row, x - sheet.left, _in_one_bit(hud, color, x, y))


@inline
def _between_texels(atlas: Atlas, mip: Mip, u: Ints, v: int, across: Floats) -> Ints:
    start = mip.start + clamp(v, 0, mip.height - 1)
    first = atlas.texels[start + clamp(u, 0, mip.width - 1) * mip.height]
    second = atlas.texels[start + clamp(u + 1, 0, mip.width - 1) * mip.height]
    return mix_bytes(_premultiplied(first), _premultiplied(second), truncate(across * 256))


@inline
def _alpha(color: Ints) -> Ints:
    """In 256ths."""
    return (color >> 24 & 255) + (color >> 31 & 1)


@inline
def _premultiplied(texel: Ints) -> Ints:
    return mix_bytes(splat(0, LANES), texel | OPAQUE, _alpha(texel))


@inline
def _in_one_bit(hud: Hud, color: Ints, x: int, y: int) -> Ints:
    if not len(hud.pattern):
        return color
    steps = hud.pattern[y % _PATTERN_SIDE][ramp(LANES) + x & _PATTERN_SIDE - 1]
    return select(color < 0, select(brightness_of(color) > steps, _WHITE, OPAQUE), 0)


@inline
def _lay_over(row: Array, at: int, color: Ints) -> None:
    behind = load_some(row, at, len(row) - at, splat(0, LANES))
    left_over = mix_bytes(behind, splat(0, LANES), _alpha(color))
    store_some(row, at, len(row) - at, add_bytes(left_over, color))
