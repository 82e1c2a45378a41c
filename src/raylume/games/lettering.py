"""Where the lines of a HUD's text break, and where each one lies."""

from raylume.games.font import GLYPH_HEIGHT, GLYPH_WIDTH
from raylume.games.hud import RISING_TEXT, Mark, Screen
from raylume.simd import Array, clamp, inline, maximum, routine, truncate

ADVANCE, LINE_HEIGHT = GLYPH_WIDTH + 1, GLYPH_HEIGHT + 3
_MARGIN = 4
_SPACE, _NEW_LINE = map(ord, " \n")


@inline
def text_width(length: int, size: float) -> float:
    return (length * ADVANCE - 1) * size


@routine
def line_from(screen: Screen, text: Mark, start: int) -> tuple[int, int]:
    """Where the line that begins at a letter ends, and where the next one begins."""
    codes = screen.letters[: text.stop]
    room = (screen.width - 2 * _MARGIN) / (ADVANCE * maximum(text.height, 0.01))
    end = _line_end(codes, start, truncate(clamp(room, 1.0, 1e6)))
    after = end
    while after < len(codes) and codes[after] == _SPACE:
        after += 1
    return end, after + (after < len(codes) and codes[after] == _NEW_LINE)


@inline
def _line_end(codes: Array, start: int, most: int) -> int:
    """A line ends after its last whole word, or sooner where two spaces part phrases."""
    end, phrase_end = start + most, 0
    for at in range(start, start + most + 1):
        if at == len(codes) or codes[at] == _NEW_LINE:
            return at
        if at > start and codes[at] == _SPACE and codes[at - 1] != _SPACE:
            end = at
            phrase_end = at if at + 1 < len(codes) and codes[at + 1] == _SPACE else phrase_end
    return phrase_end if phrase_end > start + most // 2 else end


@routine
def text_area(screen: Screen, text: Mark) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of its capitals, in HUD units."""
    start, lines, longest = int(text.first), 0, 0
    while start < text.stop:
        end, after = line_from(screen, text, start)
        start, lines, longest = after, lines + 1, maximum(longest, end - start)
    width = text_width(longest, text.height)
    height = ((lines - 1) * LINE_HEIGHT + GLYPH_HEIGHT) * text.height
    left = text.x - width * text.width
    top = text.y - (height if text.kind == RISING_TEXT else 0.0)
    return left, top, left + width, top + height
