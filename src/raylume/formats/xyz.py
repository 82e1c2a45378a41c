"""Point clouds as text, a point a line: XYZ, and Leica's PTS."""

import io
import re
from pathlib import Path

import numpy as np

from raylume.errors import located
from raylume.formats.models import model_scene, point_cloud, vertex_colors
from raylume.formats.number_rows import Rows, plain_lines, refuse_any, rows_of
from raylume.reading import read_unmarked
from raylume.scenes.scene import Scene

_SEPARATORS = bytes.maketrans(b',;"', b"   ")
_NUMBER = re.compile(rb"(?<![^ ,;\"])[-+]?\.?\d")
_MOST_HEADING_LINES = 100


def read(path: Path) -> Scene:
    text = plain_lines(read_unmarked(path))
    heading = _heading(text)
    text = text[sum(map(len, heading)) :]
    # Where something else parts the numbers, a comma within one is a decimal comma.
    if b"." not in text and re.search(rb"\d,\d+[ ;]+-?\d", text[:999]):
        text = text.replace(b",", b".")
    with located(path):
        rows = rows_of(text.translate(_SEPARATORS), len(heading))
        is_point = rows.counts > 1  # PTS puts a count before each scan.
        numbers = rows.numbers[is_point.repeat(rows.counts)]
        rows = Rows(rows.lines[is_point], rows.counts[is_point], numbers)
        width = max(rows.counts[:1].sum(), 3)
        refuse_any(rows.counts != width, rows.lines, f"each point needs {width} numbers")
        table = rows.table(width)
        points, colors = _named_columns(table, heading) or (table[:, :3], _colors(table, path))
        colors = None if colors is None else vertex_colors(colors)
        return model_scene(point_cloud(path, points, colors), usual_up=2)


def _heading(text: bytes) -> list[bytes]:
    """The lines before the first that has several numbers and is no comment."""
    lines: list[bytes] = []
    for line in io.BytesIO(text):
        is_data = len(_NUMBER.findall(line[:999])) > 1 and not line.startswith((b"#", b"//"))
        if is_data or len(lines) == _MOST_HEADING_LINES:
            break
        lines.append(line)
    return lines


def _named_columns(
    table: np.ndarray, heading: list[bytes]
) -> tuple[np.ndarray, np.ndarray | None] | None:
    for line in heading:
        names = line.lstrip(b"#/").translate(_SEPARATORS).lower().split()
        columns = dict(zip(names, table.T, strict=False)) if len(names) == table.shape[1] else {}
        points, *colors = (
            np.transpose([columns[n] for n in wanted]) if columns.keys() >= set(wanted) else None
            for wanted in map(bytes.split, (b"x y z", b"r g b", b"red green blue", b"rf gf bf"))
        )
        if points is not None:
            return points, next((each for each in colors if each is not None), None)
    return None


def _colors(table: np.ndarray, path: Path) -> np.ndarray | None:
    """The first three columns that can be a colour, after any intensity and any normal."""
    has_intensity = path.suffix.lower() == ".pts" and table.shape[1] in (7, 10)
    for first in range(3 + has_intensity, table.shape[1] - 2, 3):
        columns = table[:, first : first + 3]
        is_normal = np.allclose(np.hypot.reduce(columns, axis=1), 1, atol=0.01)
        is_color = ((columns >= 0) & (columns <= 255)).all() and not is_normal
        if is_color and (columns.max() <= 1 or (columns == np.floor(columns)).all()):
            return columns
    return None
