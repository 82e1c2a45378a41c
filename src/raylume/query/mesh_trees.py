"""A mesh's tree, built once and shared by all its instances and scenes."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raylume.query.building import build_tree, new_build, set_box_of
from raylume.query.data import Build, Leaf, Node
from raylume.query.fitting import fit_leaves
from raylume.query.refitting import refit
from raylume.scenes.geometry import Geometry
from raylume.simd import INF, Array, greater, kernel, lesser, load, ramp, select, splat, store
from raylume.world.packing.pools import copy_rows

TO_CORNER = 0.71
"""From the middle of a point's square, in lengths of its side."""
_NO_RANGES = np.zeros((0, 2), np.int32)


class MeshTree(NamedTuple):
    nodes: np.ndarray
    leaves: np.ndarray
    cost: float  # as `refit` gave it


_trees: WeakKeyDictionary[Geometry, MeshTree] = WeakKeyDictionary()


def tree_of(geometry: Geometry) -> MeshTree:
    geometry = geometry.original or geometry
    if geometry not in _trees:
        _trees[geometry] = built_tree(geometry)
    return _trees[geometry]


def built_tree(geometry: Geometry) -> MeshTree:
    build = new_build(len(geometry.faces), leaf_size=4, allocate=np.empty)
    _build_over_faces(build, np.append(geometry.points, np.float32(0)), geometry.faces)
    _, node_count, leaf_count = build.counts
    nodes, leaves = np.empty(node_count, Node.dtype), np.empty(leaf_count, Leaf.dtype)
    copy_rows(nodes, 0, build.nodes[:node_count])
    if not leaf_count:
        leaves = Leaf.zeros(1)
        leaves["corners"] = INF
        return MeshTree(nodes, leaves, 0.0)
    materials = geometry.face_materials
    _fill_leaves(leaves, build, np.empty(0, np.int32) if materials is None else materials)
    return MeshTree(nodes, leaves, _fitted(nodes, leaves, geometry, build.boxes))


def refit_tree(nodes: np.ndarray, leaves: np.ndarray, geometry: Geometry) -> float:
    """Fit a tree to new points for the same faces, in place, and return its cost."""
    if not len(geometry.faces):
        return 0.0
    return _fitted(nodes, leaves, geometry, np.empty((len(leaves), 8), np.float32))


def _fitted(nodes: np.ndarray, leaves: np.ndarray, geometry: Geometry, boxes: np.ndarray) -> float:
    margin = geometry.thickness / geometry.radius * TO_CORNER
    cost = np.zeros(1)
    _fit(nodes, leaves, geometry.points, geometry.faces, margin, boxes, _NO_RANGES, cost)
    return float(cost[0])


@kernel
def _build_over_faces(build: Build, coordinates: Array, faces: Array) -> None:
    """`coordinates` has a spare number at its end, so that a point can be read as a packet."""
    for face in range(len(faces)):
        a = load(coordinates, 3 * faces[face, 0], 4)
        b = load(coordinates, 3 * faces[face, 1], 4)
        c = load(coordinates, 3 * faces[face, 2], 4)
        set_box_of(build, face, face, lesser(lesser(a, b), c), greater(greater(a, b), c))
    build.counts[0] = len(faces)
    build_tree(build)


@kernel
def _fill_leaves(leaves: Array, build: Build, materials: Array) -> None:
    for number in range(build.counts[2]):
        first, stop = build.leaves[number, 0], build.leaves[number, 1]
        place = ramp(4) + first
        faces = build.order[select(place < stop, place, first)]
        store(leaves[number].faces, 0, faces)
        store(leaves[number].materials, 0, materials[faces] if len(materials) else splat(0, 4))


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
    fit_leaves(leaves, boxes, points, faces, margin)
    cost[0] = refit(nodes, boxes, no_ranges)
