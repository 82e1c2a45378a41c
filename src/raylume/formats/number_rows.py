"""Lines of numbers in text. They are parsed all at once, so millions of lines load quickly."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from raylume.errors import RaylumeError

_BLANKS = bytes.maketrans(b"\t\r", b" \n")
_WINDOWS_NAN = re.compile(rb"1\.#(?:QNAN|SNAN|IND|INF)\d*")


class Rows(NamedTuple):
    """Each row's line in the file, from 0, and its count of numbers; then all the numbers."""

    lines: np.ndarray
    counts: np.ndarray
    numbers: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    def part(self, start: int, stop: int) -> "Rows":
        first, counts = self.counts[:start].sum(), self.counts[start:stop]
        return Rows(self.lines[start:stop], counts, self.numbers[first : first + counts.sum()])

    def table(self, width: int) -> np.ndarray:
        """The first `width` numbers of each row, with 0 where it has fewer."""
        if (self.counts == width).all():
            return self.numbers.reshape(-1, width)
        columns = np.arange(width)
        places = np.where(columns < self.counts[:, None], self.starts[:, None] + columns, -1)
        return np.append(self.numbers, 0)[places]


def plain_lines(text: bytes) -> bytes:
    """With newlines alone between lines, and spaces alone between words."""
    return text.replace(b"\r\n", b"\n").translate(_BLANKS)


def plain_nans(text: bytes) -> bytes:
    """With "nan" for what older Windows programs print."""
    return _WINDOWS_NAN.sub(b"nan", text) if b"#" in text else text


def uncommented(text: bytes) -> bytes:
    return re.sub(rb"#.*", b"", plain_nans(text)) if b"#" in text else text


def rows_of(text: bytes, first_line: int = 0) -> Rows:
    """The lines that hold anything but a comment. `text` has been through `plain_lines`."""
    text = b" " + uncommented(text) + b"\n"
    counts = words_of(text)[1]
    lines = first_line + np.arange(len(counts))
    numbers = numbers_of(text, counts.sum(), float, lines)
    return Rows(lines[counts > 0], counts[counts > 0], numbers)


def words_of(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where each word begins, and how many each line has. `text` begins with a blank."""
    letters = np.frombuffer(text, np.uint8)
    starts = np.flatnonzero((letters[1:] > 32) & (letters[:-1] <= 32)) + 1
    return starts, np.diff(np.searchsorted(starts, np.flatnonzero(letters == 10)), prepend=0)


def numbers_of(text: bytes, count: int, dtype: type, lines: Iterable[int]) -> np.ndarray:
    """The `count` words of a text as numbers. `lines` tells where in the file its lines are."""

    def parsed(text: bytes, count: int) -> np.ndarray | None:
        try:
            numbers: np.ndarray = (
                np.fromstring(text, dtype, sep=" ") if text.strip() else np.empty(0, dtype)
            )
        except ValueError:
            return None
        return numbers if len(numbers) == count else None

    if (numbers := parsed(text, count)) is None:
        rows = zip(lines, text.split(b"\n"), strict=False)
        line = next((n for n, row in rows if parsed(row, len(row.split())) is None), 0)
        raise RaylumeError(f"line {line + 1}: this is not a list of numbers")
    return numbers


def refuse_any(wrong: np.ndarray, lines: np.ndarray, cause: str) -> None:
    if wrong.any():
        raise RaylumeError(f"line {lines[wrong.argmax()] + 1}: {cause}")


def runs(starts: np.ndarray, counts: np.ndarray, step: int = 1) -> np.ndarray:
    """From each start, that many places `step` apart, end to end."""
    before = np.cumsum(counts) - counts
    return np.repeat(starts - before * step, counts) + np.arange(counts.sum()) * step
