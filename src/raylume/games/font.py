"""The HUD's letters, five dots by seven. Those with accents are composed.

A glyph is one integer with a bit for each dot, in reading order. Its first rows are above the
capitals, for accents, and its last are below the line.
"""

import unicodedata
from pathlib import Path

import numpy as np

from raylume.reading import read_text
from raylume.simd import inline

GLYPH_WIDTH, GLYPH_HEIGHT = 5, 7
ABOVE, BELOW = 3, 2
_ABOVE_SMALL_LETTERS = 2

_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": ".#... ..#..",
    "\N{COMBINING ACUTE ACCENT}": "...#. ..#..",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "..#.. .#.#.",
    "\N{COMBINING TILDE}": ".##.# #.##.",
    "\N{COMBINING MACRON}": "..... .###.",
    "\N{COMBINING BREVE}": "#...# .###.",
    "\N{COMBINING DOT ABOVE}": "..... ..#..",
    "\N{COMBINING DIAERESIS}": "..... .#.#.",
    "\N{COMBINING RING ABOVE}": "..#.. .#.#. ..#..",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "..#.# .#.#.",
    "\N{COMBINING CARON}": ".#.#. ..#..",
}
_TAILS = {
    "\N{COMBINING CEDILLA}": "..#.. .##..",
    "\N{COMBINING OGONEK}": "...#. ...##",
    "\N{COMBINING COMMA BELOW}": "..#.. .#...",
    "\N{COMBINING DOT BELOW}": "..... ..#..",
}
_DOTLESS = {"i": "\N{LATIN SMALL LETTER DOTLESS I}", "j": "\N{LATIN SMALL LETTER DOTLESS J}"}
_LOOK_ALIKES = {
    " ": "\t\r\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}",
    "'": "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}",
    '"': "“”„",
    "-": "\N{EN DASH}\N{MINUS SIGN}",
    "Đ": "Ð",
}
_LATIN_WITH_ACCENTS = range(0xC0, 0x220)


def _dots(rows: str, top: int) -> int:
    """`top` is where the first row goes, counted down from the top of a capital."""
    marks = "".join(rows.split())
    return sum(1 << at for at, mark in enumerate(marks, (ABOVE + top) * GLYPH_WIDTH) if mark == "#")


def _drawn() -> dict[str, int]:
    glyphs = {" ": 0}
    for block in read_text(Path(__file__).with_name("glyphs.txt")).split("\n\n"):
        for name, *rows in zip(*(line.split() for line in block.splitlines()), strict=True):
            glyphs[name] = _dots("".join(rows), 0)
    return glyphs


def _composed(glyphs: dict[str, int], letter: str, accent: str) -> int:
    if accent in _TAILS:
        return glyphs[letter] | _dots(_TAILS[accent], GLYPH_HEIGHT)
    glyph = glyphs[_DOTLESS.get(letter, letter)]
    is_tall = glyph & _dots("#" * GLYPH_WIDTH * _ABOVE_SMALL_LETTERS, 0)
    return glyph | _dots(_ACCENTS[accent], -ABOVE if is_tall else _ABOVE_SMALL_LETTERS - ABOVE)


def _all_glyphs() -> dict[str, int]:
    glyphs = _drawn()
    for character in map(chr, _LATIN_WITH_ACCENTS):
        parts = unicodedata.normalize("NFD", character)
        if parts[0] in glyphs and parts[1:] in _ACCENTS | _TAILS:
            glyphs[character] = _composed(glyphs, *parts)
    return glyphs | {other: glyphs[name] for name, same in _LOOK_ALIKES.items() for other in same}


GLYPHS = _all_glyphs()
_MISSING = GLYPHS["□"]
_TABLE = np.array(sorted((ord(character), glyph) for character, glyph in GLYPHS.items()), np.int64)


@inline
def glyph_of(code: int) -> int:
    """A code point's glyph. One that the font lacks is an empty box."""
    low, high = 0, len(_TABLE) - 1
    while low < high:
        middle = (low + high) // 2
        if _TABLE[middle, 0] < code:
            low = middle + 1
        else:
            high = middle
    return _TABLE[low, 1] if _TABLE[low, 0] == code else _MISSING


def code_points(text: str) -> np.ndarray:
    """Text for `write_codes`, with each accent joined to its letter."""
    return np.array([ord(each) for each in unicodedata.normalize("NFC", text)], np.int32)
