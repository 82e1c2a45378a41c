"""Point clouds as text, a point a line: XYZ, and Leica's PTS."""

import re
from pathlib import Path

import numpy as np

from raylume.errors import located
from raylume.formats.models import model_scene, point_cloud, vertex_colors
from raylume.formats.number_rows import Rows, plain_lines, refuse_any, rows_of
from raylume.reading import read_unmarked
from raylume.scenes.scene import Scene

_HEADING = re.compile(rb"(?i)(?: *(?:(?!nan|inf)[a-z/#\"].*)?\n)*")


def read(path: Path) -> Scene:
    text = plain_lines(read_unmarked(path))
    heading = _HEADING.match(text)
    assert heading  # It may be empty.
    text = text[heading.end() :]
    # Where something else parts the numbers, a comma within one is a decimal comma.
    has_decimal_commas = b"." not in text and re.search(rb"\d,\d+(?: +| *; *)-?\d", text[:999])
    text = text.replace(b",", b"." if has_decimal_commas else b" ").replace(b";", b" ")
    with located(path):
        rows = rows_of(text, heading[0].count(b"\n"))
        is_point = rows.counts > 1  # PTS puts a count before each scan.
        rows = Rows(
            rows.lines[is_point], rows.counts[is_point], rows.numbers[is_point.repeat(rows.counts)]
        )
        width = max(rows.counts[:1].sum(), 3)
        refuse_any(rows.counts != width, rows.lines, f"each point needs {width} numbers")
        table = rows.table(width)
        return model_scene(point_cloud(path, table[:, :3], _colors(table, path)), usual_up=2)


def _colors(table: np.ndarray, path: Path) -> np.ndarray | None:
    """The first three columns that can be a colour, after any intensity and any normal."""
    has_intensity = path.suffix.lower() == ".pts" and table.shape[1] in (7, 10)
    for first in range(3 + has_intensity, table.shape[1] - 2, 3):
        columns = table[:, first : first + 3]
        is_normal = np.allclose(np.hypot.reduce(columns, axis=1), 1, atol=0.01)
        is_color = ((columns >= 0) & (columns <= 255)).all() and not is_normal
        if is_color and (columns.max() <= 1 or (columns == np.floor(columns)).all()):
            return vertex_colors(columns)
    return None
