"""Wavefront OBJ."""

import re
from pathlib import Path

import numpy as np

from raylume.errors import located, warn
from raylume.formats.models import is_finite, line_set, model_scene, point_cloud, vertex_colors
from raylume.formats.mtl import continued, read_materials
from raylume.formats.number_rows import (
    Rows,
    numbers_of,
    plain_lines,
    refuse_any,
    uncommented,
    words_of,
)
from raylume.formats.polygons import Polygons, face_normals, finite, plain_material
from raylume.reading import read_unmarked
from raylume.scenes.geometry import unit_rows
from raylume.scenes.meshes import Modelled, fans
from raylume.scenes.scene import Scene


class _Lines:
    """A file's bytes, cut into lines that each begin with their keyword."""

    def __init__(self, data: bytes) -> None:
        data = b"\n" + continued(plain_lines(data)) + b"\n   "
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
        return lines, uncommented(text)


def _rows(source: _Lines, keyword: bytes, fewest: int) -> Rows:
    lines, text = source.joined(keyword)
    counts = words_of(text)[1]
    cause = f"{keyword.decode()} needs {fewest} numbers; is the file cut short?"
    refuse_any(counts < fewest, lines, cause)
    return Rows(lines, counts, numbers_of(text, counts.sum(), float, lines))


def _corners(source: _Lines, keyword: bytes) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The elements' lines, their counts of corners, and each corner's v, vt and vn, or 0."""
    lines, text = source.joined(keyword)
    text = text.replace(b"//", b"/0/").replace(b"/ ", b" ").replace(b"/\n", b"\n")
    starts, counts = words_of(text)
    slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("/"))
    fields = np.diff(np.searchsorted(slashes, starts), append=len(slashes)) + 1
    numbers = np.append(numbers_of(text.replace(b"/", b" "), fields.sum(), np.int64, lines), 0)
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
    refuse_any(wrong, at_lines, f"a {name} index is out of range: the file has {len(defined)}")
    return rows


def _latest(changes: np.ndarray, values: list[int], lines: np.ndarray) -> np.ndarray:
    """For each line, the value that was last set before it, or 0."""
    return np.array([0, *values])[np.searchsorted(changes, lines)]


def read(path: Path) -> Scene:
    source = _Lines(read_unmarked(path))
    with located(path):
        if count := len(source.starting(b"curv")) + len(source.starting(b"surf")):
            warn(f"{path}: {count:,} free-form curves and surfaces are left out")
        rows, colors = _rows(source, b"v", 3), None
        if (rows.counts >= 6).any():
            given, has_color = rows.table(6)[:, 3:], rows.counts[:, None] >= 6
            colors = np.where(has_color, vertex_colors(given * has_color), np.uint8(255))
        meshes = _meshes(path, source, rows, colors) if len(source.starting(b"f")) else None
        return model_scene(
            (meshes or []) + _lines_and_points(path, source, rows, colors, meshes is None)
        )


def _lines_and_points(
    path: Path, source: _Lines, rows: Rows, colors: np.ndarray | None, has_no_faces: bool
) -> list[Modelled]:
    def indices(keyword: bytes) -> tuple[np.ndarray, np.ndarray]:
        lines, counts, (v, _, _) = _corners(source, keyword)
        at_lines = np.repeat(lines, counts)
        return _resolved(v, at_lines, rows.lines, "vertex"), at_lines

    if not len(source.starting(b"l")) + len(source.starting(b"p")):
        return point_cloud(path, rows.table(3), colors) if has_no_faces else []
    vertices, (dots, _), (stops, at_lines) = rows.table(3), indices(b"p"), indices(b"l")
    ends = np.transpose([stops[:-1], stops[1:]])[at_lines[:-1] == at_lines[1:]]
    cloud = point_cloud(path, vertices[dots], None if colors is None else colors[dots])
    return line_set(path, vertices, ends, colors) + cloud


def _meshes(path: Path, source: _Lines, rows: Rows, colors: np.ndarray | None) -> list[Modelled]:
    uv_rows, normal_rows = _rows(source, b"vt", 1), _rows(source, b"vn", 3)
    vertices, uvs, normals = rows.table(3), uv_rows.table(2), normal_rows.table(3)
    lines, counts, indices = _corners(source, b"f")
    refuse_any(counts < 3, lines, "a face needs three corners; is the file cut short?")
    at_lines = np.repeat(lines, counts)
    v = _resolved(indices[0], at_lines, rows.lines, "vertex")
    # Some exporters write these indices and leave out what they point to.
    vt = _resolved(indices[1] * bool(len(uvs)), at_lines, uv_rows.lines, "texture")
    vn = _resolved(indices[2] * bool(len(normals)), at_lines, normal_rows.lines, "normal")

    groups = np.where(vn < 0, np.repeat(_smoothing_groups(source, lines), counts), 0)
    is_all_smooth = bool(0 < groups.min() == groups.max())
    if groups.any() and not is_all_smooth:
        made, numbers = _group_normals(vertices, v, counts, groups)
        vn = np.where(groups > 0, len(normals) + numbers, vn)
        normals = np.concatenate([normals, made])

    by_vertex = {} if colors is None else {"colors": colors}
    if (vt >= 0).any() or (vn >= 0).any():  # A mesh's vertex is one combination of the three.
        pairs = np.unique(v * (len(uvs) + 1) + vt + 1, return_inverse=True)[1]
        _, first, corners = np.unique(pairs * (len(normals) + 1) + vn + 1, True, True)
        for name, table, index in (
            ("colors", colors, v),
            ("uvs", uvs, vt),
            ("normals", normals, vn),
        ):
            if table is not None and (index >= 0).any():
                by_vertex[name] = np.pad(table, ((0, 1), (0, 0)))[index[first]]
        vertices, v = vertices[v[first]], corners

    changes, names = source.arguments(b"usemtl")
    used = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    known = read_materials(path, source.arguments(b"mtllib")[1], used)
    plain = known.get("", plain_material(colors is not None))
    materials = [plain, *(known.get(name, plain) for name in used)]
    face_materials = _latest(changes, [used[name] for name in names], lines)
    polygons = Polygons(vertices, v, counts, by_vertex, materials, face_materials)
    return polygons.meshes(path, smooth=is_all_smooth)


def _smoothing_groups(source: _Lines, lines: np.ndarray) -> np.ndarray:
    """A number for each face's group, which is 0 if it is flat."""
    changes, names = source.arguments(b"s")
    numbers = dict.fromkeys(("0", "off", ""), 0)
    groups = [numbers.setdefault(name.partition("#")[0].strip(), len(numbers)) for name in names]
    return _latest(changes, groups, lines)


def _group_normals(
    vertices: np.ndarray, corners: np.ndarray, counts: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A normal for each place and group that meet, weighted by area, and each corner's number."""
    places = np.unique(np.ascontiguousarray(vertices).view("V24").ravel(), return_inverse=True)[1]
    numbers = np.unique(places[corners] * (groups.max() + 1) + groups, return_inverse=True)[1]
    triangles = fans(counts)[0]
    triangles = triangles[is_finite(vertices)[corners[triangles]].all(axis=1)]
    across = face_normals(finite(vertices), corners[triangles])
    at = numbers[triangles].ravel()
    sums = [np.bincount(at, axis.repeat(3), numbers.max() + 1) for axis in across.T]
    return unit_rows(np.transpose(sums)), numbers
