"""A page stores the shapes of its trees, which are small and slow to find, and fits them again."""

from typing import Any

import numpy as np

from raylume.query.fitting import fit_leaves
from raylume.query.forest import Forest
from raylume.query.mesh_trees import TO_CORNER
from raylume.query.refitting import refit
from raylume.query.wide_trees import WideForest
from raylume.query.widening import CHILDREN_AT, LEAF, LEAF_WORDS, NODE_WORDS
from raylume.simd import Array, greatest, inline, kernel, least, load, store
from raylume.world.data import Meshes


def stripped_trees(
    meshes: Meshes, forest: Forest, wide: WideForest
) -> tuple[dict[int, np.ndarray], list[Any]]:
    """What to store of each array, by its `id`; and the arguments for `fit_trees`."""
    nodes, leaves, links = forest.nodes.copy(), forest.leaves.copy(), wide.links.copy()
    wide_counts = np.zeros(len(meshes.models), np.int32)
    for number in np.flatnonzero(meshes.models["face_count"]):
        tree = forest.trees[number]
        own = leaves[tree["leaves"] :][: tree["leaf_count"]]
        own["corners"] = own["slack"] = 0
        _clear_boxes(nodes[tree["nodes"] :][: tree["node_count"]]["planes"])
        if number < len(wide.roots) - 1 and wide.roots[number]:
            wide_counts[number] = _strip_wide_tree(links, wide.roots[number], own)
    remains = {
        id(forest.nodes): nodes,
        id(forest.leaves): leaves,
        id(forest.boxes): forest.boxes[:0],
    }
    remains |= {id(wide.words): links, id(wide.links): links}
    return remains, [meshes, forest, forest.leaves.view(np.int32), wide, wide_counts]


def _clear_boxes(planes: np.ndarray) -> None:
    planes[np.isfinite(planes)] = 0  # The others mark vacant places.


def _strip_wide_tree(links: np.ndarray, root: int, leaves: np.ndarray) -> int:
    """Each of its leaves becomes the number of the one that it copies. Counts its nodes."""
    level, count, found = np.array([root]), 0, []
    while len(level):
        count += len(level)
        children = links[level[:, None] + CHILDREN_AT + np.arange(8)].ravel()
        found.append(children[children & LEAF != 0] - LEAF)
        level = children[(children & LEAF == 0) & (children > 0)]
    nodes = links[root:][: count * NODE_WORDS].reshape(count, NODE_WORDS)
    _clear_boxes(nodes.view(np.float32)[:, :CHILDREN_AT])

    words = np.concatenate(found)[:, None] + np.arange(LEAF_WORDS)
    first_faces, order = leaves["faces"][:, 0], np.argsort(leaves["faces"][:, 0])
    copied_faces = links[words].view(leaves.dtype)["faces"][:, 0, 0]
    links[words] = 0
    links[words[:, 0]] = order[np.searchsorted(first_faces, copied_faces, sorter=order)]
    return count


@kernel
def fit_trees(
    meshes: Meshes, forest: Forest, leaf_words: Array, wide: WideForest, wide_counts: Array
) -> None:
    for number in range(len(meshes.models)):
        model, tree = meshes.models[number], forest.trees[number]
        if not model.face_count:
            continue
        leaves = forest.leaves[tree.leaves :][: tree.leaf_count]
        points, faces = meshes.points[model.points :], meshes.faces[model.faces :]
        fit_leaves(leaves, forest.boxes, points, faces, model.thickness * TO_CORNER)
        refit(forest.nodes[tree.nodes :][: tree.node_count], forest.boxes, forest.top.leaves[:0])
        for node in range(wide_counts[number] - 1, -1, -1):  # A child comes after its parent.
            start = wide.roots[number] + node * NODE_WORDS
            for at in range(start, start + 8):
                _fit_wide_place(wide, at, leaf_words[tree.leaves * LEAF_WORDS :], forest.boxes)


@inline
def _fit_wide_place(wide: WideForest, at: int, leaf_words: Array, boxes: Array) -> None:
    words, child = wide.words, wide.links[at + CHILDREN_AT]
    if child & LEAF:
        leaf = wide.links[child - LEAF]
        store(wide.links, child - LEAF, load(leaf_words, leaf * LEAF_WORDS, LEAF_WORDS))
        for axis in range(3):
            words[at + 16 * axis], words[at + 16 * axis + 8] = (
                boxes[leaf, axis],
                boxes[leaf, 4 + axis],
            )
    elif child:
        for axis in range(3):
            words[at + 16 * axis] = least(load(words, child + 16 * axis, 8))
            words[at + 16 * axis + 8] = greatest(load(words, child + 16 * axis + 8, 8))
