"""A mesh's tree, built once and shared by all its instances and scenes."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raylume.query.building import build_tree, new_build, set_item
from raylume.query.data import Build, Leaf, Node
from raylume.query.refitting import refit
from raylume.scenes.geometry import Geometry
from raylume.simd import INF, Array, Vec3, cross, dot, greater, inline, kernel, lesser, row_of
from raylume.world.packing.pools import copy_rows

_NO_RANGES = np.zeros((0, 2), np.int32)


class MeshTree(NamedTuple):
    nodes: np.ndarray
    leaves: np.ndarray
    cost: float  # as `refit` gave it


_trees: WeakKeyDictionary[Geometry, MeshTree] = WeakKeyDictionary()


def tree_of(geometry: Geometry) -> MeshTree:
    if geometry not in _trees:
        _trees[geometry] = built_tree(geometry)
    return _trees[geometry]


def built_tree(geometry: Geometry) -> MeshTree:
    build = new_build(len(geometry.faces), leaf_size=4)
    _build_over_faces(build, geometry.points, geometry.faces)
    _, node_count, leaf_count = build.counts
    nodes, leaves = Node.zeros(node_count), Leaf.zeros(max(leaf_count, 1))
    copy_rows(nodes, 0, build.nodes[:node_count])
    if not leaf_count:
        leaves["corners"] = INF
        return MeshTree(nodes, leaves, 0.0)
    first, stop = build.leaves[:leaf_count].T[..., None]
    leaves["faces"] = faces = build.order[np.minimum(first + np.arange(4), stop - 1)]
    if geometry.face_materials is not None:
        leaves["materials"] = geometry.face_materials[faces]
    return MeshTree(nodes, leaves, refit_tree(nodes, leaves, geometry))


def refit_tree(nodes: np.ndarray, leaves: np.ndarray, geometry: Geometry) -> float:
    """Fit a tree to new points for the same faces, in place, and return its cost."""
    boxes, cost = np.empty((len(leaves), 8), np.float32), np.zeros(1)
    if len(geometry.faces):
        margin = geometry.thickness / geometry.radius * 0.71  # to the corner of a point's square
        _fit(nodes, leaves, geometry.points, geometry.faces, margin, boxes, _NO_RANGES, cost)
    return float(cost[0])


@inline
def _corners(points: Array, face: Array) -> tuple[Vec3, Vec3, Vec3]:
    return row_of(points, face[0]), row_of(points, face[1]), row_of(points, face[2])


@kernel
def _build_over_faces(build: Build, points: Array, faces: Array) -> None:
    for face in range(len(faces)):
        a, b, c = _corners(points, faces[face])
        set_item(build, face, face, lesser(lesser(a, b), c), greater(greater(a, b), c))
    build.counts[0] = len(faces)
    build_tree(build)


@kernel
def _fit(
    nodes: Array,
    leaves: Array,
    points: Array,
    faces: Array,
    margin: float,
    boxes: Array,
    no_ranges: Array,
    cost: Array,
) -> None:
    """A spare place repeats the face before it. It and a triangle with no area hold infinity."""
    for number in range(len(leaves)):
        leaf, low, high = leaves[number], Vec3(INF, INF, INF), Vec3(-INF, -INF, -INF)
        for place in range(4):
            a, b, c = _corners(points, faces[leaf.faces[place]])
            low = lesser(lesser(low, a), lesser(b, c))
            high = greater(greater(high, a), greater(b, c))
            across = cross(b - a, c - a)
            is_spare = place > 0 and leaf.faces[place] == leaf.faces[place - 1]
            if is_spare or (margin == 0 and dot(across, across) == 0):
                a = b = c = Vec3(INF, INF, INF)
            _set_corner(leaf.corners[0], place, a)
            _set_corner(leaf.corners[1], place, b)
            _set_corner(leaf.corners[2], place, c)
        box, low, high = boxes[number], low - margin, high + margin
        box[0], box[1], box[2], box[4], box[5], box[6] = low.x, low.y, low.z, high.x, high.y, high.z
    cost[0] = refit(nodes, boxes, no_ranges)


@inline
def _set_corner(rows: Array, place: int, point: Vec3) -> None:
    rows[0, place], rows[1, place], rows[2, place] = point.x, point.y, point.z
