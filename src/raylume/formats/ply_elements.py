"""The tables in a PLY file, text or binary."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raylume.errors import RaylumeError, warn
from raylume.formats.number_rows import plain_lines, rows_of, runs

_TYPES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    name: str
    stored: str  # a type as `struct` spells it
    count_stored: str | None  # that of a list's length


@dataclass
class Element:
    """A table. A column of lists is each row's count of values, and the values end to end."""

    rows: int
    types: dict[str, str] = field(default_factory=dict)
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    lists: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    properties: list[_Property] = field(default_factory=list)

    def table(self, *spellings: str) -> np.ndarray | None:
        """Columns side by side, under the first of these sets of names that the element has."""
        for names in map(str.split, spellings):
            if all(name in self.columns for name in names):
                return np.stack([self.columns[name] for name in names], axis=1)
        return None


def read_elements(path: Path, data: bytes) -> tuple[dict[str, Element], list[str]]:
    """The elements by name, and the comments."""
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*", data)
    if end is None:
        raise RaylumeError("the file is cut short: its header has no end")
    lines = plain_lines(data[: end.end()]).decode(errors="replace").split("\n")
    elements, comments, is_text = _header(lines)
    rows = sum(element.rows for element in elements.values())
    if is_text:  # Its numbers are then read as a binary file of doubles would be.
        text = rows_of(plain_lines(data[end.end() :]), len(lines) - 1)
        body = text.numbers.view(np.uint8).data
    else:
        body = memoryview(data)[end.end() + (2 if data.startswith(b"\r\n", end.end()) else 1) :]
    at = 0
    try:
        for element in elements.values():
            at = _read_element(element, body, at)
    except (EOFError, struct.error):
        raise RaylumeError(f"the file is cut short: it should hold {rows:,} rows") from None
    if is_text and at < len(body):
        if at != 8 * text.counts[:rows].sum():
            raise RaylumeError("its rows hold more numbers than its header lists")
        warn(f"{path}: {len(text.lines) - rows:,} rows that its header does not count are left out")
    return elements, comments


def _header(lines: list[str]) -> tuple[dict[str, Element], list[str], bool]:
    elements: dict[str, Element] = {}
    comments, form, element = [], None, None

    def stored(name: str) -> str:
        return "=d" if form == "ascii" else _BYTE_ORDERS[form or ""] + _TYPES[name]

    for number, line in enumerate(lines[1:-1], 2):
        match line.split():
            case ["format", kind, *_] if kind in _BYTE_ORDERS and not form:
                form = kind
            case ["element", name, count] if (
                form and re.fullmatch("[0-9]{1,18}", count) and name not in elements
            ):
                element = elements[name] = Element(int(count))
            case ["property", kind, name] if element and kind in _TYPES:
                element.properties.append(_Property(name, stored(kind), None))
                element.types[name] = _TYPES[kind]
            case ["property", "list", count, kind, name] if element and {count, kind} <= set(
                _TYPES
            ):
                element.properties.append(_Property(name, stored(kind), stored(count)))
            case ["format" | "element" | "property", *_]:
                raise RaylumeError(f"line {number}: cannot make sense of {line.strip()!r:.80}")
            case ["comment", *_]:
                comments.append(line.strip().removeprefix("comment").strip())
    return elements, comments, form == "ascii"


def _read_element(element: Element, body: memoryview, at: int) -> int:
    """Fill in its columns, and return where it ends."""
    least = sum(struct.calcsize(p.count_stored or p.stored) for p in element.properties)
    if at + element.rows * least > len(body):
        raise EOFError
    if not least * element.rows:
        return at
    # Nearly always, every row is laid out as the first one is.
    starts, counts, end = _walk(element.properties, 1, body, at)
    size = end - at

    def every_row(stored: str, start: int, count: int) -> np.ndarray:
        return np.ndarray(
            (element.rows, count), stored, body, start, (size, struct.calcsize(stored))
        )

    layout = list(zip(element.properties, starts[0], counts[0], strict=True))
    is_even = at + element.rows * size <= len(body) and all(
        (every_row(p.count_stored, start - struct.calcsize(p.count_stored), 1) == count).all()
        for p, start, count in layout
        if p.count_stored
    )
    if is_even:
        end, counts = at + element.rows * size, np.broadcast_to(counts, (element.rows, len(layout)))
        columns = [every_row(p.stored, start, count).ravel() for p, start, count in layout]
    else:
        starts, counts, end = _walk(element.properties, element.rows, body, at)
        columns = [
            _at_any_byte(body, p.stored)[runs(start, count, struct.calcsize(p.stored))]
            for p, start, count in zip(element.properties, starts.T, counts.T, strict=True)
        ]
    for each, count, values in zip(element.properties, counts.T, columns, strict=True):
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if each.count_stored:
            element.lists[each.name] = count, values
        else:
            element.columns[each.name] = values
    return end


def _at_any_byte(body: memoryview, stored: str) -> np.ndarray:
    return np.ndarray(max(len(body) - struct.calcsize(stored) + 1, 0), stored, body, 0, (1,))


def _walk(
    properties: list[_Property], rows: int, body: memoryview, at: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """For each row and property, where its values begin and their count; and where all end."""
    steps = [
        (struct.Struct(p.count_stored) if p.count_stored else None, struct.calcsize(p.stored))
        for p in properties
    ]
    starts, counts = [], []
    for _ in range(rows):
        for length, size in steps:
            count = 1
            if length:
                (count,) = length.unpack_from(body, at)
                if not 0 <= count <= len(body) or count % 1:
                    raise RaylumeError(f"a list cannot have {count} values")
                at, count = at + length.size, int(count)
            starts.append(at)
            counts.append(count)
            at += count * size
    if at > len(body):
        raise EOFError
    return np.reshape(starts, (rows, -1)), np.reshape(counts, (rows, -1)), at
