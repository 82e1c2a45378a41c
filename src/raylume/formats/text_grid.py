"""Maps typed as text: one row a line, with cells apart by commas, spaces or nothing."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.reading import read_text
from raylume.scenes.grid import GridLevel

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


class Symbols(NamedTuple):
    """The distinct symbols of a map, and for each cell the place of its symbol among them."""

    names: list[str]
    cells: np.ndarray

    def wall_numbers(self, walls: Collection[str]) -> dict[str, int]:
        """Digits keep their value; other symbols of walls take the lowest numbers left."""
        numbers = {name: number for name in walls if (number := _number(name)) is not None}
        taken = set(numbers.values())
        free = (number for number in range(1, limits.WALL_NUMBER + 1) if number not in taken)
        return numbers | {name: next(free) for name in walls if name not in numbers}

    def mapped(self, numbers: dict[str, int]) -> np.ndarray:
        return np.array([numbers.get(name, 0) for name in self.names], np.int32)[self.cells]


def read(path: Path) -> GridLevel:
    text = re.sub(r"\Asep=.", "", read_text(path))  # Excel's note of which separator follows.
    with located(path):
        symbols = parse_map(text)
        return GridLevel(symbols.mapped(symbols.wall_numbers(plain_walls(symbols))))


def plain_walls(symbols: Symbols) -> list[str]:
    """The symbols that are walls even with no legend."""
    return [name for name in symbols.names if name == "#" or _number(name)]


def _number(name: str) -> int | None:
    """Spreadsheets and NumPy write whole numbers as 1.0 and 1e+00 too."""
    if not re.fullmatch(r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?", name):
        return None
    value = float(name)
    return int(value) if value.is_integer() and value <= limits.WALL_NUMBER else None


def parse_map(text: str, legend: Collection[str] = (), first_line: int = 1) -> Symbols:
    lines = enumerate(text.replace('"', "").splitlines(), first_line)
    rows = [(number, row) for number, line in lines if (row := line.strip().rstrip(",; \t"))]
    if not rows:
        raise RaylumeError(f"line {first_line}: the map has no cells")
    limits.enforce(len(rows), limits.GRID_SIDE, "rows")
    is_separated = any(_SEPARATOR.search(row) for _, row in rows)
    places: dict[str, int] = {}
    cells: list[np.ndarray] = []
    for number, row in rows:
        with located(f"line {number}"):
            names = _SEPARATOR.split(row, limits.GRID_SIDE) if is_separated else row
            limits.enforce(len(names), limits.GRID_SIDE, "cells in a row")
            for name in sorted(set(names) - places.keys()):
                if not (name in legend or name in (".", "#") or _number(name) is not None):
                    raise RaylumeError(f"cell {names.index(name) + 1}: {_why_unknown(name)}")
                places[name] = len(places)
            if cells and len(names) != len(cells[0]):
                hint = "; a space only separates cells" if " " in row and "," not in row else ""
                raise RaylumeError(
                    f"this row has {len(names)} cells and the first has {len(cells[0])}{hint}"
                )
            cells.append(np.fromiter(map(places.__getitem__, names), np.int32))
    return Symbols(list(places), np.array(cells))


def _why_unknown(name: str) -> str:
    if not name:
        return "nothing is written here; write 0 for an empty cell"
    if not name.isprintable():
        return "this is not a text grid, nor any other kind of file that raylume reads"
    if len(name) > 1 and set(name) <= set("#."):
        return "a space only separates cells; write . for an empty one"
    return (
        f"unknown symbol {name[:20]!r}; 0 and . are empty, # and the numbers up to "
        f"{limits.WALL_NUMBER} are walls, and a TOML level's legend can add others"
    )
