"""Polygons to triangles."""

import mapbox_earcut
import numpy as np

from raylume.scenes.meshes import fans


def triangulate(
    vertices: np.ndarray, corners: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `fans`, but right for concave polygons too. `corners` holds their vertex numbers."""
    triangles, polygon = fans(counts)
    is_large = counts[polygon] > 3
    a, b, c = vertices[corners[triangles[is_large]].T]
    across, owner = np.cross(b - a, c - a), polygon[is_large]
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
    a, b, c = points[ears.T]
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], ears[:, ::-1], ears).astype(int)
