"""A glTF primitive's vertices, and the triangles, lines or points that they make."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.gltf import schema
from raylume.formats.gltf.buffers import Buffers
from raylume.formats.gltf.document import item
from raylume.formats.polygons import finite, strip_faces
from raylume.scenes.meshes import fans
from raylume.scenes.rigs import Deformation, morph_target

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)


@dataclass
class Primitive:
    """`elements` has one, two or three vertex numbers a row. `by_vertex` is for `Mesh`."""

    elements: np.ndarray
    deformation: Deformation
    by_vertex: dict[str, Any]


def element_count(document: schema.Document, primitive: schema.Primitive) -> int:
    """Before anything is read."""
    index = primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
    corners = item(document.accessors, index, "accessor").count
    return corners // 3 if primitive.mode == TRIANGLES else corners


def rigged_row_count(document: schema.Document, primitive: schema.Primitive) -> int:
    """Its vertices, times its morph targets and sets of joints."""
    sets = sum(name.startswith("JOINTS_") for name in primitive.attributes)
    counts = [
        item(document.accessors, index, "accessor").count
        for index in (primitive.attributes["POSITION"], primitive.indices)
        if index is not None
    ]
    return min(counts) * (len(primitive.targets) + sets)


class _Vertices:
    """A primitive's attributes, with a row for each vertex that it uses."""

    def __init__(self, buffers: Buffers, primitive: schema.Primitive) -> None:
        self._buffers, self._accessors = buffers, primitive.attributes
        self._decoded: dict[int, np.ndarray] = {}
        self._used: np.ndarray | slice = slice(None)
        indices, mode = None, int(primitive.mode)
        if packed := primitive.extensions.draco:
            by_name, indices = buffers.draco(packed)
            names = by_name.keys() & self._accessors.keys()
            self._decoded = {self._accessors[name]: by_name[name] for name in names}
            mode = mode if indices is None else TRIANGLES
        elif primitive.indices is not None:
            indices = buffers.rows(primitive.indices, 1)[:, 0]
        points = self._rows(self._accessors["POSITION"], 3)
        self._count = len(points)
        if indices is None:
            indices = np.arange(len(points))
        indices = checks.index_array(indices, "indices", len(points) - 1)
        if len(indices) < len(points):  # Many primitives may share one long list of vertices.
            self._used, indices = np.unique(indices, return_inverse=True)
        self.points, self.elements = points[self._used], _elements(indices, mode)

    def _rows(self, accessor: int, *widths: int) -> np.ndarray:
        return self._buffers.rows(accessor, *widths, decoded=self._decoded.get(accessor))

    def get(
        self, name: str, *widths: int, target: dict[str, int] | None = None
    ) -> np.ndarray | None:
        """One of its own attributes, or of a morph target's."""
        if (accessor := (self._accessors if target is None else target).get(name)) is None:
            return None
        if len(rows := self._rows(accessor, *widths)) != self._count:
            raise RaylumeError(f"{name} has {len(rows):,} rows for {self._count:,} vertices")
        return finite(rows[self._used])

    def skin(self) -> list[np.ndarray]:
        """The joints and the weights of all its sets, if it has any."""
        sets: list[tuple[np.ndarray, np.ndarray]] = []
        while True:
            joints, weights = (self.get(f"{name}_{len(sets)}", 4) for name in ("JOINTS", "WEIGHTS"))
            if joints is None or weights is None:
                return [np.hstack(columns) for columns in zip(*sets, strict=True)]
            sets.append((joints, weights))


def read_primitive(
    buffers: Buffers, primitive: schema.Primitive, uv_sets: list[int], is_skinned: bool
) -> Primitive | None:
    vertices, by_vertex = _Vertices(buffers, primitive), {}
    if not len(vertices.elements):
        return None
    for name, number in zip(("uvs", "second_uvs"), dict.fromkeys([*uv_sets, 0, 1]), strict=False):
        if (uvs := vertices.get(f"TEXCOORD_{number}", 2)) is not None:
            by_vertex[name] = np.stack([uvs[:, 0], 1 - uvs[:, 1].astype(np.float32)], axis=1)
    if (colors := vertices.get("COLOR_0", 3, 4)) is not None:
        by_vertex["colors"] = _levels(colors)
    normals = vertices.get("NORMAL", 3)
    if normals is not None and (tangents := vertices.get("TANGENT", 4)) is not None:
        by_vertex["tangents"] = tangents
    targets = [
        morph_target(*(vertices.get(name, 3, target=each) for name in ("POSITION", "NORMAL")))
        for each in primitive.targets
    ]
    skin = vertices.skin() if is_skinned else []
    return Primitive(
        vertices.elements, Deformation(vertices.points, normals, targets, *skin), by_vertex
    )


def _elements(indices: np.ndarray, mode: int) -> np.ndarray:
    if mode == TRIANGLE_STRIP:
        return strip_faces(indices)
    if mode == TRIANGLE_FAN:
        return indices[fans(np.array([len(indices)]))[0]]
    if mode in (LINE_LOOP, LINE_STRIP):
        segments = np.transpose([indices, np.roll(indices, -1)])
        return segments if mode == LINE_LOOP else segments[:-1]
    corners = {POINTS: 1, LINES: 2, TRIANGLES: 3}[mode]
    return indices[: len(indices) // corners * corners].reshape(-1, corners)


def _levels(colors: np.ndarray) -> np.ndarray:
    """glTF's vertex colours are amounts of light, and ours are sRGB bytes."""
    levels = colors.astype(np.float32).clip(0, 1)
    light = levels[:, :3]
    light[:] = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return np.rint(levels * 255).astype(np.uint8)
