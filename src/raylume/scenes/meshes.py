"""Triangle meshes and their instances."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.materials import Material
from raylume.scenes.movable import Setting
from raylume.scenes.shapes import CUBE_CORNERS, Shape, material_list
from raylume.scenes.textures import Texture, as_rgba, as_texture


class Geometry:
    """What instances of a mesh share. It never changes, so engines prepare it once.

    `points` are the vertices about `center`, in units of `radius`, a power of two: float32 then
    holds them equally well whatever the model's units and position.
    """

    def __init__(self, vertices: Any, faces: Any, material_count: int, **extras: Any) -> None:
        faces = checks.numeric_array(faces, "faces")
        if not faces.size:
            raise RaylumeError("the mesh is empty: it has no faces")
        if faces.ndim != 2 or faces.shape[1] != 3:
            raise checks.refusal("the shape of faces", "(N, 3)", faces.shape)
        limits.enforce(len(faces), limits.TRIANGLES, "triangles")
        vertices = _rows(vertices, "vertices", None, (3,))
        self.faces = checks.index_array(faces, "faces", len(vertices) - 1)
        by_axis = np.array(vertices.T, float, order="C")
        self.bounds = checks.frozen([by_axis.min(axis=1), by_axis.max(axis=1)], float)
        self.center = checks.frozen(self.bounds.mean(axis=0), float)
        self.radius = 2.0 ** math.frexp(max(np.ptp(self.bounds, axis=0).max() / 2, 1e-15))[1]
        self.points = checks.frozen(((by_axis - self.center[:, None]) / self.radius).T, np.float32)

        def by_vertex(name: str, *widths: int) -> Any:
            given = extras[name]
            return None if given is None else _rows(given, name, len(vertices), widths)

        def by_face(name: str, largest: int) -> Any:
            given = extras[name]
            if given is not None and np.shape(checks.numeric_array(given, name)) != (len(faces),):
                raise checks.refusal(f"the shape of {name}", f"({len(faces)},)", np.shape(given))
            return None if given is None else checks.index_array(given, name, largest)

        normals, colors = by_vertex("normals", 3), by_vertex("colors", 3, 4)
        self.normals = None if normals is None else checks.frozen(unit_rows(normals), np.float32)
        self.colors = None if colors is None else checks.frozen(as_rgba(colors), np.uint8)
        self.uvs, self.lightmap_uvs = (
            None if uvs is None else checks.frozen(uvs, np.float32)
            for uvs in (by_vertex("uvs", 2), by_vertex("lightmap_uvs", 2))
        )
        self.face_materials = by_face("face_materials", material_count - 1)
        self.face_ids = by_face("face_ids", 2**31 - 1)

    @cached_property
    def smoothed(self) -> "Geometry":
        other = copy.copy(self)
        other.normals = checks.frozen(unit_rows(self._smooth_normals()), np.float32)
        return other

    def _smooth_normals(self) -> np.ndarray:
        """Weighted by area. Vertices that were split, as along a texture's seam, agree."""
        places, place_of = np.unique(self.points.view("V12").ravel(), return_inverse=True)
        a, b, c = self.points[self.faces.T]
        across, corners = np.cross(b - a, c - a), place_of[self.faces].ravel()
        sums = [np.bincount(corners, axis.repeat(3), len(places)) for axis in across.T]
        return np.transpose(sums)[place_of]


def _rows(value: Any, name: str, count: int | None, widths: tuple[int, ...]) -> np.ndarray:
    array = checks.numeric_array(value, name)
    if array.ndim != 2 or array.shape[1] not in widths or len(array) != (count or len(array) or 1):
        raise checks.refusal(f"the shape of {name}", f"({count or 'N'}, {widths[0]})", array.shape)
    if not -limits.COORDINATE <= float(array.min()) <= float(array.max()) <= limits.COORDINATE:
        row = int(np.argmin((np.abs(array) <= limits.COORDINATE).all(axis=1)))
        raise checks.refusal(
            f"{name}[{row}]", f"finite and within {limits.COORDINATE:g}", array[row].tolist()
        )
    return array


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows.astype(float), axis=1, keepdims=True), 1e-300)


def _checked_scale(value: Any, name: str) -> Any:
    scale = checks.numbers([value] * 3 if np.isscalar(value) else value, name)
    if min(map(abs, scale)) < 1e-12:
        raise checks.refusal(name, "other than zero", value)
    return scale


def _checked_transform(value: Any, name: str) -> Any:
    if value is None:
        return None
    matrix = checks.numeric_array(value, name)
    if matrix.shape not in ((3, 4), (4, 4)):
        raise checks.refusal(f"the shape of {name}", "(4, 4)", matrix.shape)
    rows = tuple(checks.numbers(row, f"each row of {name}", 4) for row in matrix[:3])
    if not np.linalg.cond(np.array(rows)[:, :3]) < 1e12:
        raise RaylumeError(f"{name} flattens the mesh to nothing")
    return rows


class Mesh(Shape):
    """Triangles, anticlockwise from the front.

    By vertex it may have `normals` (or `smooth=True` to work them out), `uvs` with v upward, and
    `colors`. With a list of materials, `face_materials` picks one for each face. `face_ids`
    replaces the object's id. A `lightmap` multiplies the colour by twice its own.

    The mesh goes through `transform`, a 4x4 matrix, and is then scaled, rotated (degrees about x,
    then y, then z) and moved to `position`. These four can change at no cost.
    """

    __slots__ = ("_geometry", "_lightmap")
    position = Setting(checks.numbers)
    rotation = Setting(checks.numbers)
    scale = Setting(_checked_scale)
    transform = Setting(_checked_transform)

    def __init__(
        self,
        vertices: Any,
        faces: Any,
        material: Any = None,
        *,
        normals: Any = None,
        smooth: bool = False,
        uvs: Any = None,
        colors: Any = None,
        face_materials: Any = None,
        face_ids: Any = None,
        lightmap: Any = None,
        lightmap_uvs: Any = None,
        position: Any = (0, 0, 0),
        rotation: Any = (0, 0, 0),
        scale: Any = 1.0,
        transform: Any = None,
    ) -> None:
        is_bare = material is None and colors is not None
        self._materials = material_list(Material("white") if is_bare else material)
        if not self._materials:
            raise checks.refusal("material", "at least one material", material)
        if (lightmap is None) != (lightmap_uvs is None):
            raise RaylumeError("lightmap and lightmap_uvs go together")
        self._lightmap = None if lightmap is None else as_texture(lightmap)
        self._geometry = Geometry(
            vertices,
            faces,
            len(self._materials),
            normals=normals,
            uvs=uvs,
            colors=colors,
            face_materials=face_materials,
            face_ids=face_ids,
            lightmap_uvs=lightmap_uvs,
        )
        if smooth and normals is None:
            self._geometry = self._geometry.smoothed
        self.position = position
        self.rotation = rotation
        self.scale = scale
        self.transform = transform

    @property
    def geometry(self) -> Geometry:
        return self._geometry

    @property
    def lightmap(self) -> Texture | None:
        return self._lightmap

    def instance(self, material: Any = None, **settings: Any) -> Self:
        """Another of the same triangles, with its own material, position, rotation and so on."""
        other = copy.copy(self)
        if material is not None:
            given = material_list(material)
            if len(given) not in (1, len(self._materials)):
                raise RaylumeError(f"this mesh takes 1 or {len(self._materials)} materials")
            other._materials = given * (len(self._materials) // len(given))
        for name, value in settings.items():
            setattr(other, checks.one_of(name, "each setting", self.state), value)
        return other

    def smoothed(self) -> Self:
        """An instance with normals worked out, if it had none."""
        other = copy.copy(self)
        if self._geometry.normals is None:
            other._geometry = self._geometry.smoothed
        return other

    @property
    def matrix(self) -> np.ndarray:
        """From the vertices to the world, 3x4: all four settings together."""
        matrix = np.eye(3, 4) if self.transform is None else np.array(self.transform)
        matrix = rotation_matrix(self.rotation) * self.scale @ matrix
        matrix[:, 3] += self.position
        return matrix

    def placement(self) -> Sequence[float]:
        """Of the geometry's `points`."""
        matrix = self.matrix
        axes, geometry = matrix[:, :3], self._geometry
        origin = axes @ geometry.center + matrix[:, 3]
        numbers = (*(axes.T * geometry.radius).ravel().tolist(), *origin.tolist())
        limits.enforce(max(map(abs, numbers)), 4 * limits.COORDINATE, "a mesh's size or position")
        return numbers

    def corners(self) -> np.ndarray:
        *axes, origin = np.reshape(self.placement(), (4, 3))
        half = np.ptp(self._geometry.bounds, axis=0) / 2 / self._geometry.radius
        return origin + CUBE_CORNERS * half @ axes


def rotation_matrix(degrees: Any) -> np.ndarray:
    """About x, then y, then z."""
    (cx, cy, cz), (sx, sy, sz) = (
        [round(f(math.radians(a)), 15) for a in degrees] for f in (math.cos, math.sin)
    )
    return np.array(
        [
            [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
            [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
            [-sy, sx * cy, cx * cy],
        ]
    )


def fans(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For polygons whose corners lie end to end: each triangle's three corners, and its polygon."""
    each = np.maximum(counts - 2, 0)
    polygon = np.repeat(np.arange(len(counts)), each)
    first = (np.cumsum(counts) - counts)[polygon]
    step = np.arange(len(polygon)) - (np.cumsum(each) - each)[polygon]
    return np.stack([first, first + step + 1, first + step + 2], axis=1), polygon
