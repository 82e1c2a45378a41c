"""STL, text or binary."""

import io
import re
from pathlib import Path

import numpy as np

from raylume.errors import RaylumeError, located
from raylume.formats.models import model_scene
from raylume.formats.number_rows import numbers_of, plain_lines, plain_nans
from raylume.formats.polygons import Polygons
from raylume.reading import read_unmarked
from raylume.scenes.scene import Scene

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("color", "<u2")])
_HEADER_BYTES = 84
_SOLID_NAME = re.compile(rb"solid.*?(?=facet normal|\n|\Z)")
_VERTEX = re.compile(rb"vertex +(\S+ +\S+ +\S+)")


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    with located(path):
        promised = int.from_bytes(data[80:_HEADER_BYTES], "little")
        is_binary = b"\0" in data[:134] or len(data) == _HEADER_BYTES + _FACET.itemsize * promised
        polygons = _binary(data, promised) if is_binary else _text(data)
        return model_scene(polygons.meshes(path), usual_up=2)


def _triangles(corners: np.ndarray) -> Polygons:
    return Polygons(corners, np.arange(len(corners)), np.full(len(corners) // 3, 3))


def _text(data: bytes) -> Polygons:
    text = plain_lines(data).lower()
    if b"endsolid" not in text[-1000:].replace(b" ", b""):
        raise RaylumeError("the file is cut short: it does not end with endsolid")
    text = _SOLID_NAME.sub(b"", plain_nans(text))
    rows = _VERTEX.findall(text)
    if len(rows) != 3 * text.count(b"outer") or len(rows) != text.count(b"vertex"):
        raise RaylumeError("each facet needs three vertices of three numbers")
    lines = (n for n, line in enumerate(io.BytesIO(text)) for _ in range(line.count(b"vertex")))
    return _triangles(numbers_of(b"\n".join(rows), 3 * len(rows), float, lines).reshape(-1, 3))


def _binary(data: bytes, promised: int) -> Polygons:
    present = max(len(data) - _HEADER_BYTES, 0) // _FACET.itemsize
    if present < promised or not present:
        raise RaylumeError(f"the file is cut short: it should hold {promised:,} triangles")
    # A writer that streams may never go back to fill in the count.
    facets = np.frombuffer(data, _FACET, promised or present, _HEADER_BYTES)
    polygons = _triangles(facets["corners"].reshape(-1, 3))
    if (colors := _colors(data[:80], facets["color"])) is not None:
        polygons.by_vertex["colors"] = colors.repeat(3, axis=0)
    return polygons


def _colors(header: bytes, words: np.ndarray) -> np.ndarray | None:
    """Five bits a channel. Magics marks the header and puts red lowest; VisCAM sets the top bit."""
    is_magics = b"COLOR=" in header
    has_color = words & 0x7FFF != 0 if is_magics else words >= 0x8000
    if not has_color.any() or words.min() == words.max():  # Many writers leave one junk value.
        return None
    channels = words[:, None] >> np.array([0, 5, 10] if is_magics else [10, 5, 0]) & 31
    usual = header.partition(b"COLOR=")[2][:3].ljust(3, b"\xda")
    return np.where(has_color[:, None], channels * 255 // 31, list(usual)).astype(np.uint8)
