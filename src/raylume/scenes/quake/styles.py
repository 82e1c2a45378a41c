"""Light styles: a letter for each tenth of a second, from "a" (dark) through "m" to "z"."""

from collections.abc import Iterable

import numpy as np

from raylume.scenes.editable import Editable, Setting, flag

STYLE_COUNT = 256
FIRST_SWITCHED = 32
STEADY = 264
"""A lightmap at "m", in 256ths."""

PATTERNS = {
    1: "mmnmmommommnonmmonqnmmo",
    2: "abcdefghijklmnopqrstuvwxyzyxwvutsrqponmlkjihgfedcba",
    3: "mmmmmaaaaammmmmaaaaaabcdefgabcdefg",
    4: "mamamamamama",
    5: "jklmnopqrstuvwxyzyxwvutsrqponmlkj",
    6: "nmonqnmomnmomomno",
    7: "mmmaaaabcdefgmmmmaaaammmaamm",
    8: "mmmaaammmaaammmabcdefaaaammmmabcdefmmmaaaa",
    9: "aaaaaaaazzzzzzzz",
    10: "mmamammmmammamamaaamammma",
    11: "abcdefghijklmnopqrrqponmlkjihgfedcba",
    63: "a",
}


class Switch(Editable):
    """A light that the game can turn on and off."""

    __slots__ = ("_styles",)
    on = Setting(flag)

    def __init__(self, on: bool, styles: Iterable[int]) -> None:
        self.on, self._styles = on, tuple(styles)

    @property
    def styles(self) -> tuple[int, ...]:
        return self._styles


def style_table(switches: Iterable[Switch], is_steady: bool) -> np.ndarray:
    """A row for each style: how many values it has, then those values, in 256ths."""
    patterns = (
        {}
        if is_steady
        else PATTERNS | {s: "am"[switch.on] for switch in switches for s in switch.styles}
    )
    table = np.zeros((STYLE_COUNT, 1 + max(map(len, PATTERNS.values()))), np.int32)
    table[:, :2] = 1, STEADY
    for style, pattern in patterns.items():
        table[style, : 1 + len(pattern)] = (
            len(pattern),
            *((ord(letter) - ord("a")) * 22 for letter in pattern),
        )
    return table
