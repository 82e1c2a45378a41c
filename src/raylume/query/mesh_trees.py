"""A mesh's tree, built once and shared by all its instances and scenes."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from raylume.query.building import build_tree, new_build, set_item
from raylume.query.data import Build, Leaf, Node
from raylume.scenes.meshes import Geometry
from raylume.simd import INF, Array, cross, greater, kernel, length, lesser, minimum, row_of


class MeshTree(NamedTuple):
    nodes: np.ndarray
    leaves: np.ndarray


_trees: WeakKeyDictionary[Geometry, MeshTree] = WeakKeyDictionary()


def tree_of(geometry: Geometry) -> MeshTree:
    if geometry not in _trees:
        build = new_build(len(geometry.faces), leaf_size=4)
        _build_over_triangles(build, geometry.points, geometry.faces)
        _, node_count, leaf_count = build.counts
        leaves = Leaf.zeros(max(leaf_count, 1))
        materials = geometry.face_materials
        materials = np.empty(0, np.int32) if materials is None else materials
        _fill_leaves(leaves, build, geometry.points, geometry.faces, materials)
        nodes = Node.zeros(node_count)
        nodes.view(np.uint8)[:] = build.nodes[:node_count].view(np.uint8)
        _trees[geometry] = MeshTree(nodes, leaves)
    return _trees[geometry]


@kernel
def _build_over_triangles(build: Build, points: Array, faces: Array) -> None:
    count = 0
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        a, b, c = row_of(points, i), row_of(points, j), row_of(points, k)
        if length(cross(b - a, c - a)) > 0:
            set_item(build, count, face, lesser(lesser(a, b), c), greater(greater(a, b), c))
            count += 1
    build.counts[0] = count
    build_tree(build)


@kernel
def _fill_leaves(
    leaves: Array, build: Build, points: Array, faces: Array, materials: Array
) -> None:
    for number in range(build.counts[2]):
        leaf, first, stop = leaves[number], build.leaves[number, 0], build.leaves[number, 1]
        for place in range(4):
            face = build.order[minimum(first + place, stop - 1)]
            leaf.faces[place] = face
            leaf.materials[place] = materials[face] if len(materials) else 0
            for corner in range(3):
                point = points[faces[face, corner]]
                for axis in range(3):
                    leaf.corners[corner, axis, place] = point[axis] if first + place < stop else INF
