"""The vertices and faces that instances share."""

import copy
import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.frozen import Frozen
from raylume.scenes.textures import as_rgba
from raylume.simd import Array, cross, inline, kernel, row_of, unit

_SAMPLED_FACES = 255
_LOPSIDED = 64
"""A middle this many times further off than the typical vertex is set by a few remote ones."""


class Geometry(Frozen):
    """It never changes, so engines prepare it once.

    `points` are the vertices about `center`, in units of `radius`, a power of two: float32 then
    holds them equally well whatever the model's units and position. A point is a face with one
    vertex three times, and a line one with its second vertex twice; both have a `thickness`.
    """

    faces: np.ndarray
    vertices: np.ndarray
    points: np.ndarray
    bounds: np.ndarray  # of the vertices that faces use
    center: np.ndarray
    radius: float
    thickness: float
    material_count: int
    normals: np.ndarray | None
    colors: np.ndarray | None
    uvs: np.ndarray | None
    second_uvs: np.ndarray | None
    tangents: np.ndarray | None
    lightmap_uvs: np.ndarray | None
    face_materials: np.ndarray | None
    face_ids: np.ndarray | None
    original: "Geometry | None" = None  # of a private copy
    _used: np.ndarray | None  # the vertices that faces use, unless that is all
    _twins: np.ndarray | None  # for each vertex, the first that shares its normal

    def __init__(
        self,
        vertices: Any,
        faces: Any,
        material_count: int = 1,
        *,
        thickness: float = 0.0,
        normals: Any = None,
        colors: Any = None,
        uvs: Any = None,
        second_uvs: Any = None,
        tangents: Any = None,
        lightmap_uvs: Any = None,
        face_materials: Any = None,
        face_ids: Any = None,
    ) -> None:
        faces = checks.numeric_array(faces, "faces")
        if not faces.size and not thickness:
            raise RaylumeError("the mesh is empty: it has no faces")
        if faces.ndim != 2 or faces.shape[1] != 3:
            raise checks.refusal("the shape of faces", "(N, 3)", faces.shape)
        limits.enforce(len(faces), limits.TRIANGLES, "triangles")
        vertices = checked_rows(vertices, "vertices", None, (3,))
        faces = checks.index_array(faces, "faces", len(vertices) - 1)
        is_used = np.zeros(len(vertices), bool)
        is_used[faces.ravel().astype(np.intp)] = True

        def by_vertex(given: Any, name: str, widths: tuple[int, ...], convert: Any) -> Any:
            if given is None:
                return None
            rows = convert(checked_rows(given, name, len(vertices), widths))
            return checks.frozen(rows, np.uint8 if convert is as_rgba else np.float32)

        def by_face(given: Any, name: str, largest: int) -> Any:
            if given is not None and np.shape(checks.numeric_array(given, name)) != (len(faces),):
                raise checks.refusal(f"the shape of {name}", f"({len(faces)},)", np.shape(given))
            return None if given is None else checks.index_array(given, name, largest)

        vars(self).update(
            faces=faces,
            thickness=thickness,
            material_count=material_count,
            normals=by_vertex(normals, "normals", (3,), unit_rows),
            colors=by_vertex(colors, "colors", (3, 4), as_rgba),
            uvs=by_vertex(uvs, "uvs", (2,), np.asarray),
            second_uvs=by_vertex(second_uvs, "second_uvs", (2,), np.asarray),
            tangents=by_vertex(tangents, "tangents", (4,), np.asarray),
            lightmap_uvs=by_vertex(lightmap_uvs, "lightmap_uvs", (2,), np.asarray),
            face_materials=by_face(face_materials, "face_materials", material_count - 1),
            face_ids=by_face(face_ids, "face_ids", 2**31 - 1),
            _used=None if is_used.all() else np.flatnonzero(is_used),
            _twins=None,
        )
        self._set_vertices(vertices)

    def _set_vertices(self, vertices: np.ndarray) -> None:
        vertices = checks.frozen(vertices, np.float32 if vertices.dtype == np.float32 else float)
        by_axis = np.ascontiguousarray(vertices.T)
        used = by_axis if self._used is None else by_axis.take(self._used, axis=1)
        used = used if used.size else np.zeros((3, 1))
        bounds = np.array([used.min(axis=1), used.max(axis=1)], float)
        center = self._center(by_axis, bounds)
        bounds += [[-self.thickness / 2], [self.thickness / 2]]
        radius = 2.0 ** math.frexp(max(abs(bounds - center).max(), 1e-15))[1]
        points = np.empty(vertices.shape, np.float32)
        for axis in range(3):  # NumPy is slow along rows of three.
            points[:, axis] = (by_axis[axis].astype(float) - center[axis]) * (1 / radius)
        vars(self).update(
            vertices=vertices,
            bounds=checks.frozen(bounds, float),
            center=checks.frozen(center, float),
            radius=radius,
            points=checks.frozen(points, np.float32),
        )

    def _center(self, by_axis: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """The middle of the bounds or, if most faces lie far from that, theirs."""
        middle = bounds.mean(axis=0)
        sample = by_axis[:, self.faces[:: len(self.faces) // _SAMPLED_FACES + 1].ravel()].astype(
            float
        )
        if not sample.size:
            return middle
        half = sample.shape[1] // 2
        median = np.partition(sample, half)[:, half]
        spread = np.partition(abs(sample - median[:, None]).max(axis=0), half)[half]
        return median if abs(middle - median).max() > _LOPSIDED * spread > 0 else middle

    @property
    def half_size(self) -> np.ndarray:
        """Of a box about the origin that holds the `points` in use."""
        return abs(self.bounds - self.center).max(axis=0) / self.radius

    def deformed(self, vertices: Any) -> Self:
        """The same faces on new vertices. Normals are worked out again, and creases stay sharp."""
        vertices = checked_rows(vertices, "vertices", len(self.vertices), (3,))
        other = self._copy()
        other._set_vertices(vertices)
        vars(other)["tangents"] = None
        if self.normals is not None:
            twins = self._twins if self._twins is not None else _twins(self.points, self.normals)
            other._set_normals(twins)
        return other

    @cached_property
    def smoothed(self) -> Self:
        """With normals. Vertices that were split, as along a texture's seam, agree."""
        other = self._copy()
        other._set_normals(_twins(self.points))
        return other

    def private_copy(self) -> Self:
        """The same, to be packed apart from it. What is prepared for one serves both."""
        other = self._copy()
        vars(other)["original"] = self
        return other

    def _copy(self) -> Self:
        other = copy.copy(self)
        vars(other).pop("smoothed", None)
        return other

    def _set_normals(self, twins: np.ndarray) -> None:
        normals = np.empty_like(self.points)
        _find_normals(self.points, self.faces, twins, np.zeros(normals.shape), normals)
        vars(self).update(normals=checks.frozen(normals, np.float32), _twins=twins)


def _twins(*columns: np.ndarray) -> np.ndarray:
    rows = np.hstack(columns) + np.float32(0)  # Adding 0 turns -0 into 0.
    keys = rows.view(f"V{rows.strides[0]}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return checks.frozen(first[group], np.int32)


@inline
def _set_row(table: Array, index: int, vector: Any) -> None:
    table[index, 0], table[index, 1], table[index, 2] = vector.x, vector.y, vector.z


@kernel
def _find_normals(points: Array, faces: Array, twins: Array, sums: Array, normals: Array) -> None:
    """Each face counts by its area."""
    for face in faces:
        a = row_of(points, face[0])
        across = cross(row_of(points, face[1]) - a, row_of(points, face[2]) - a)
        for vertex in face:
            _set_row(sums, twins[vertex], row_of(sums, twins[vertex]) + across)
    for vertex in range(len(normals)):
        _set_row(normals, vertex, unit(row_of(sums, twins[vertex]) * 1e30))


def checked_rows(value: Any, name: str, count: int | None, widths: tuple[int, ...]) -> np.ndarray:
    array = checks.numeric_array(value, name)
    if array.ndim != 2 or array.shape[1] not in widths or count not in (None, len(array)):
        raise checks.refusal(f"the shape of {name}", f"({count or 'N'}, {widths[0]})", array.shape)
    far = limits.COORDINATE
    if array.size and not -far <= float(array.min()) <= float(array.max()) <= far:
        row = int(np.argmin((np.abs(array) <= far).all(axis=1)))
        raise checks.refusal(f"{name}[{row}]", f"finite and within {far:g}", array[row].tolist())
    return array


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows.astype(float), axis=1, keepdims=True), 1e-300)
