"""Wavefront OBJ. Whole columns of numbers are parsed at once, so millions of lines load quickly."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.models import model_scene
from raylume.formats.mtl import read_materials
from raylume.formats.polygons import triangulate
from raylume.reading import read_unmarked
from raylume.scenes.materials import PLAIN, Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene


class _Lines:
    """A file's bytes, cut into lines that each begin with their keyword."""

    def __init__(self, data: bytes) -> None:
        data = b"\n" + data.replace(b"\r\n", b"\n").translate(_BLANKS)
        data = data.replace(b"\\\n", b"  ") + b"\n   "
        if b"\n " in data[:-3]:
            data = re.sub(rb"\n +", b"\n", data) + b"   "
        self.data, self.bytes = data, np.frombuffer(data, np.uint8)
        self.breaks = np.flatnonzero(self.bytes == 10)

    def starting(self, keyword: bytes) -> np.ndarray:
        """The numbers, from 0, of the lines with this keyword."""
        lines = np.flatnonzero(self.bytes[self.breaks[:-1] + 1] == keyword[0])
        for at, letter in enumerate(keyword[1:] + b" ", 2):
            lines = lines[self.bytes.take(self.breaks[lines] + at, mode="clip") == letter]
        return lines

    def arguments(self, keyword: bytes) -> tuple[np.ndarray, list[str]]:
        lines = self.starting(keyword)
        spans = zip(self.breaks[lines] + len(keyword) + 1, self.breaks[lines + 1], strict=True)
        return lines, [self.data[a:b].decode(errors="replace").strip() for a, b in spans]

    def joined(self, keyword: bytes) -> tuple[np.ndarray, bytes]:
        """Those lines' numbers, and their text without the keyword or comments."""
        lines = self.starting(keyword)
        is_wanted = np.zeros(len(self.breaks) - 1, bool)
        is_wanted[lines] = True
        keep = np.repeat(is_wanted, np.diff(self.breaks))
        for at in range(len(keyword)):
            keep[self.breaks[lines] + at] = False
        text = self.bytes[1 : len(keep) + 1][keep].tobytes()
        return lines, re.sub(rb"#.*", b"", text) if b"#" in text else text


_BLANKS = bytes.maketrans(b"\t\r", b" \n")


def _words(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Where each word begins, and how many each line has."""
    letters = np.frombuffer(text, np.uint8)
    starts = np.flatnonzero((letters[1:] > 32) & (letters[:-1] <= 32)) + 1
    return starts, np.diff(np.searchsorted(starts, np.flatnonzero(letters == 10)), prepend=0)


def _numbers(text: bytes, count: int, dtype: type, lines: np.ndarray) -> np.ndarray:
    def parsed(text: bytes) -> Any:
        try:
            return np.fromstring(text, dtype, sep=" ") if text.strip() else np.empty(0, dtype)
        except ValueError:
            return None

    numbers = parsed(text)
    if numbers is None or len(numbers) != count:
        rows = zip(lines, text.split(b"\n"), strict=False)
        line = next(
            (n for n, row in rows if np.shape(parsed(row)) != (len(row.split()),)), lines[0]
        )
        raise RaylumeError(f"line {line + 1}: this is not a list of numbers")
    return numbers


def _refuse_any(wrong: np.ndarray, lines: np.ndarray, cause: str) -> None:
    if wrong.any():
        raise RaylumeError(f"line {lines[wrong.argmax()] + 1}: {cause}")


def _table(
    source: _Lines, keyword: bytes, fewest: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lines, their first `most` numbers (0 where there are fewer), and how many each has."""
    lines, text = source.joined(keyword)
    counts = _words(text)[1]
    _refuse_any(
        counts < fewest, lines, f"{keyword.decode()} needs {fewest} numbers; is the file cut short?"
    )
    numbers = np.append(_numbers(text, counts.sum(), float, lines), 0)
    columns = np.arange(min(most, max(counts.max(initial=0), 2, fewest)))
    firsts = np.cumsum(counts) - counts
    rows = numbers[np.where(columns < counts[:, None], firsts[:, None] + columns, -1)]
    _refuse_any(
        ~(np.abs(rows) <= limits.COORDINATE).all(axis=1),
        lines,
        "a number is not finite, or is too large",
    )
    return lines, rows, counts


def _corners(source: _Lines) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The faces' lines, their counts of corners, and each corner's v, vt and vn, or 0."""
    lines, text = source.joined(b"f")
    text = text.replace(b"//", b"/0/").replace(b"/ ", b" ").replace(b"/\n", b"\n")
    starts, counts = _words(text)
    _refuse_any(counts < 3, lines, "a face needs three corners; is the file cut short?")
    slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("/"))
    fields = np.diff(np.searchsorted(slashes, starts), append=len(slashes)) + 1
    numbers = np.append(_numbers(text.replace(b"/", b" "), fields.sum(), np.int64, lines), 0)
    first = np.cumsum(fields) - fields
    return lines, counts, [numbers[np.where(fields > n, first + n, -1)] for n in range(3)]


def _resolved(
    indices: np.ndarray, at_lines: np.ndarray, defined: np.ndarray, name: str
) -> np.ndarray:
    """From 0, and -1 for none. A negative index counts back from the line that it is on."""
    rows = indices - 1
    if (backward := indices < 0).any():
        rows[backward] = np.searchsorted(defined, at_lines[backward]) + indices[backward]
    wrong = (rows >= len(defined)) | ((rows < 0) & (backward | (name == "vertex")))
    _refuse_any(wrong, at_lines, f"a {name} index is out of range: the file has {len(defined)}")
    return rows


def _latest(changes: np.ndarray, values: list[int], lines: np.ndarray) -> np.ndarray:
    """For each line, the value that was last set before it, or 0."""
    return np.array([0, *values])[np.searchsorted(changes, lines)]


def read(path: Path) -> Scene:
    source = _Lines(read_unmarked(path))
    with located(path):
        return model_scene(_mesh(path, source))


def _mesh(path: Path, source: _Lines) -> Mesh:
    vertex_lines, vertices, widths = _table(source, b"v", 3, 6)
    uv_lines, uvs, _ = _table(source, b"vt", 1, 2)
    normal_lines, normals, _ = _table(source, b"vn", 3, 3)
    lines, counts, indices = _corners(source)
    if not len(lines):
        raise RaylumeError("the mesh is empty: it has no faces")
    at_lines = np.repeat(lines, counts)
    v = _resolved(indices[0], at_lines, vertex_lines, "vertex")
    # Some exporters write these indices and leave out what they point to.
    vt = _resolved(indices[1] * bool(len(uvs)), at_lines, uv_lines, "texture")
    vn = _resolved(indices[2] * bool(len(normals)), at_lines, normal_lines, "normal")
    triangles, polygon = triangulate(vertices[:, :3], v, counts)

    changes, groups = source.arguments(b"s")
    is_in_group = _latest(changes, [group not in ("0", "off") for group in groups], lines)
    extras: dict[str, Any] = {"smooth": is_in_group.mean() > 0.5}
    if (vt >= 0).any() or (vn >= 0).any():  # A mesh's vertex is one combination of the three.
        pairs = np.unique(v * (len(uvs) + 1) + vt + 1, return_inverse=True)[1]
        _, first, corners = np.unique(pairs * (len(normals) + 1) + vn + 1, True, True)
        vertices, widths = vertices[v[first]], widths[v[first]]
        for name, rows, index in (("uvs", uvs, vt), ("normals", normals, vn)):
            if (index >= 0).any():
                extras[name] = np.pad(rows, ((0, 1), (0, 0)))[index[first]]
        v = corners
    if (widths >= 6).any():
        extras["colors"] = np.where(widths[:, None] >= 6, vertices[:, 3:], 1).clip(0, 255)

    changes, names = source.arguments(b"usemtl")
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    known = read_materials(path, source.arguments(b"mtllib")[1], numbers)
    plain = known.get("", Material("white") if "colors" in extras else PLAIN)
    extras["face_materials"] = _latest(changes, [numbers[name] for name in names], lines)[polygon]
    return Mesh(
        vertices[:, :3], v[triangles], [plain, *(known.get(n, plain) for n in numbers)], **extras
    )
