"""A file's polygons, however untidy, as a mesh of triangles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mapbox_earcut
import numpy as np

from raylume import checks, limits
from raylume.errors import warn
from raylume.formats.models import is_finite, with_stand_ins
from raylume.scenes.materials import PLAIN, Material
from raylume.scenes.meshes import Mesh, Modelled, fans

_ODD_NUMBERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass
class Polygons:
    """`corners` holds the vertex numbers of all polygons, end to end, and `counts` their sizes.

    `by_vertex` holds arguments of `Mesh`, such as `normals`, with a row for each vertex.
    """

    vertices: np.ndarray
    corners: np.ndarray
    counts: np.ndarray
    by_vertex: dict[str, np.ndarray] = field(default_factory=dict)
    materials: Sequence[Material] = ()
    face_materials: np.ndarray | None = None

    def __post_init__(self) -> None:
        limits.enforce(np.maximum(self.counts - 2, 0).sum(), limits.TRIANGLES, "triangles")
        self.corners = checks.index_array(
            self.corners, "the faces' corners", len(self.vertices) - 1
        )

    def set_by_corner(self, name: str, rows: np.ndarray) -> None:
        """Give each corner a vertex of its own, and that vertex a row of `rows`."""
        self.vertices = self.vertices[self.corners]
        self.by_vertex = {key: old[self.corners] for key, old in self.by_vertex.items()}
        self.corners = np.arange(len(self.corners))
        self.by_vertex[name] = rows

    def meshes(
        self, source: Path | str, smooth: bool = False, keeps_flat: bool = False
    ) -> list[Modelled]:
        """One mesh of the faces that can be drawn, if there are any. A warning counts the rest."""
        is_good, vertices = is_finite(self.vertices), with_stand_ins(self.vertices)
        triangles, polygon = triangulate(vertices, self.corners, self.counts)
        faces = self.corners[triangles]
        is_kept = np.ones(len(faces), bool) if keeps_flat else _have_area(vertices, faces)
        if not is_good.all():
            owners = np.repeat(np.arange(len(self.counts)), self.counts)
            is_kept &= ~np.isin(polygon, owners[~is_good[self.corners]])
        drawn = np.count_nonzero(np.bincount(polygon[is_kept]))
        if bad := len(self.counts) - drawn:
            what = "have no area, or a corner that is not finite or is too far"
            warn(f"{source}: {bad:,} of {len(self.counts):,} faces are left out: they {what}")
        if not drawn:
            return []
        materials, numbers = self._sided_materials(vertices)
        settings: dict[str, Any] = {name: finite(rows) for name, rows in self.by_vertex.items()}
        if not is_kept.all():
            faces, polygon = faces[is_kept], polygon[is_kept]
        settings["face_materials"] = None if numbers is None else numbers[polygon]
        return [Mesh(vertices, faces, materials, smooth=smooth, **settings)]

    def _sided_materials(self, vertices: np.ndarray) -> tuple[list[Material], np.ndarray | None]:
        """The materials and each polygon's. Of two that lie back to back, each shows its front."""
        materials = list(self.materials) or [plain_material("colors" in self.by_vertex)]
        numbers = self.face_materials
        is_varied = numbers is not None and numbers.min() < numbers.max()
        if not (is_varied or self.by_vertex.keys() & {"uvs", "colors"}):
            return materials, numbers
        is_backed = back_to_back(vertices, self.corners, self.counts)
        if not is_backed.any():
            return materials, numbers
        numbers = np.zeros(len(self.counts), int) if numbers is None else numbers.copy()
        sided, which = np.unique(numbers[is_backed], return_inverse=True)
        numbers[is_backed] = len(materials) + which
        return materials + [materials[n].replace(one_sided=True) for n in sided], numbers


def plain_material(has_colors: bool) -> Material:
    return Material("white") if has_colors else PLAIN


def finite(rows: np.ndarray) -> np.ndarray:
    """With zeros in place of the rows that are not finite. A zero normal shades flat."""
    is_good = is_finite(rows)
    return rows if is_good.all() else np.where(is_good[:, None], rows, 0)


def face_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each as long as twice its triangle's area."""
    a, b, c = (vertices.take(column, axis=0).astype(float, copy=False) for column in faces.T)
    return np.cross(b - a, c - a)


def _have_area(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """One component of the normal settles it for nearly all."""
    (ax, bx, cx), (ay, by, cy) = (
        np.ascontiguousarray(vertices[:, n], float)[faces.T] for n in (0, 1)
    )
    have_area = (bx - ax) * (cy - ay) != (by - ay) * (cx - ax)
    unsure = np.flatnonzero(~have_area)
    have_area[unsure] = face_normals(vertices, faces[unsure]).any(axis=1)
    return have_area


def back_to_back(vertices: np.ndarray, corners: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which polygons have a twin that goes through the same places the other way round."""
    bits = (np.ascontiguousarray(vertices, float) + 0.0).view(np.uint64)  # Adding 0 mends -0.
    place = _scrambled(_scrambled(bits) @ _ODD_NUMBERS)[corners]
    sizes = counts[counts > 0]
    starts = np.cumsum(sizes) - sizes
    is_backed = np.zeros(len(counts), bool)
    sums = np.sort(np.add.reduceat(place, starts))
    if (sums[1:] != sums[:-1]).all():  # No two have the same corners.
        return is_backed
    following = np.roll(place, -1)
    following[starts + sizes - 1] = place[starts]
    # A sum over a polygon's edges does not depend on which corner comes first.
    forward = np.add.reduceat(_scrambled(place * _ODD_NUMBERS[0] + following), starts)
    backward = np.add.reduceat(_scrambled(following * _ODD_NUMBERS[0] + place), starts)
    is_backed[counts > 0] = np.isin(forward, backward)
    return is_backed


def _scrambled(bits: np.ndarray) -> np.ndarray:
    bits = (bits ^ bits >> 32) * _ODD_NUMBERS[1]
    return bits ^ bits >> 29


def triangulate(
    vertices: np.ndarray, corners: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `fans`, but right for concave polygons too. `corners` holds their vertex numbers."""
    if (counts == 3).all():
        return np.arange(len(corners)).reshape(-1, 3), np.arange(len(counts))
    triangles, polygon = fans(counts)
    is_large = counts[polygon] > 3
    across, owner = face_normals(vertices, corners[triangles[is_large]]), polygon[is_large]
    normals = np.transpose([np.bincount(owner, axis, len(counts)) for axis in across.T])
    # A fan is right unless one of its triangles turns the other way.
    concave = np.unique(owner[(across * normals[owner]).sum(axis=1) < 0])
    starts, first_triangles = np.cumsum(counts) - counts, np.searchsorted(polygon, concave)
    for number, at in zip(concave, first_triangles, strict=True):
        start, count = starts[number], counts[number]
        ears = _clip_ears(vertices[corners[start : start + count]], normals[number])
        triangles[at : at + count - 2] = start  # Any that are left over have no area.
        triangles[at : at + len(ears)] = ears + start
    return triangles, polygon


def _clip_ears(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    flat = np.delete(points, np.abs(normal).argmax(), axis=1).astype(float, order="C")
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    is_reversed = face_normals(points, ears) @ normal < 0
    return np.where(is_reversed[:, None], ears[:, ::-1], ears).astype(int)


def strip_faces(strip: np.ndarray) -> np.ndarray:
    """The triangles of a strip of vertex numbers, in which -1 begins another strip."""
    at = np.arange(len(strip))
    since_start = at - np.maximum.accumulate(np.where(strip == -1, at, -1)) - 1
    last = at[since_start >= 2]
    is_odd = since_start[last] % 2
    faces = strip[np.transpose([last - 2, last - 1 + is_odd, last - is_odd])]
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]  # Repeats only join strips.
