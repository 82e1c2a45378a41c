"""Geomview's OFF. trimesh would drop its colours and normals, and fan its concave faces."""

import re
from pathlib import Path

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.formats.models import model_scene, point_cloud, vertex_colors
from raylume.formats.number_rows import Rows, plain_lines, refuse_any, rows_of, runs, uncommented
from raylume.formats.polygons import Polygons
from raylume.reading import read_unmarked
from raylume.scenes.scene import Scene

_PLAIN_LEVEL = 218


def read(path: Path) -> Scene:
    text = uncommented(plain_lines(read_unmarked(path)))
    with located(path):
        keyword = re.match(rb"\s*(?:(ST)?(C)?(N)?(4?n?)OFF( +BINARY)?)?", text)
        assert keyword  # All of it is optional.
        if keyword[4] or keyword[5]:
            raise RaylumeError(f"{keyword[0].decode().strip()} is not read; only text in 3D is")
        rows = rows_of(text[keyword.end() :], keyword[0].count(b"\n"))
        if not len(rows.lines) or rows.counts[0] < 2:
            raise RaylumeError("the counts of vertices and faces are missing")
        vertex_count, face_count = map(
            int, checks.index_array(rows.numbers[:2], "counts", 3 * limits.TRIANGLES)
        )
        if len(rows.lines) <= vertex_count + face_count:
            raise RaylumeError(
                f"the file is cut short: it should hold {vertex_count + face_count:,} rows"
            )
        vertex_rows = rows.part(1, 1 + vertex_count)
        vertices, by_vertex = _vertices(
            vertex_rows, has_uvs=bool(keyword[1]), has_normals=bool(keyword[3])
        )
        if not face_count:
            return model_scene(point_cloud(path, vertices, by_vertex.get("colors")))
        faces = rows.part(1 + vertex_count, 1 + vertex_count + face_count)
        return model_scene(_polygons(faces, vertices, by_vertex).meshes(path))


def _vertices(
    rows: Rows, has_uvs: bool, has_normals: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A row is a position, and then any of a normal, a colour and texture coordinates."""
    fewest = 3 + 3 * has_normals + 2 * has_uvs
    refuse_any(rows.counts < fewest, rows.lines, f"a vertex needs {fewest} numbers")
    channels = rows.counts.min(initial=fewest + 4) - fewest
    table, by_vertex = rows.table(fewest + channels), {}
    if has_normals:
        by_vertex["normals"] = table[:, 3:6]
    if channels >= 3:
        by_vertex["colors"] = vertex_colors(table[:, 3 + 3 * has_normals :][:, :3])
    if has_uvs:
        by_vertex["uvs"] = table[:, -2:]
    return table[:, :3], by_vertex


def _polygons(rows: Rows, vertices: np.ndarray, by_vertex: dict[str, np.ndarray]) -> Polygons:
    """A row is a count, that many vertex numbers, and perhaps a colour."""
    sizes = rows.numbers[rows.starts]
    is_whole = (sizes >= 0) & (sizes < rows.counts) & (sizes == np.floor(sizes))
    refuse_any(~is_whole, rows.lines, "a face has too few corners; is the file cut short?")
    counts = sizes.astype(int)
    polygons = Polygons(vertices, rows.numbers[runs(rows.starts + 1, counts)], counts, by_vertex)
    has_color = rows.counts - counts > 3
    if has_color.any():
        colors = np.full((len(counts), 3), _PLAIN_LEVEL, np.uint8)
        firsts = (rows.starts + 1 + counts)[has_color]
        colors[has_color] = vertex_colors(rows.numbers[firsts[:, None] + np.arange(3)])[:, :3]
        polygons.set_by_corner("colors", colors.repeat(counts, axis=0))
    return polygons
