"""The wide trees of a world's meshes and of its bodies, which follow its edits."""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.query.forest import Forest, tightened_top
from raylume.query.wave import FEW_BODIES, Course, course_table
from raylume.query.widening import LEAF, NODE_WORDS, planned, words_needed, write_tree
from raylume.simd import Array, Packed, Record
from raylume.world.data import NONE
from raylume.world.live import LiveWorld
from raylume.world.packing.pools import Pool, grown

_RAYS_A_FACE, _RAYS_A_BODY, _RAYS_A_TREE = 0.2, 3, 150
"""What widening costs, as the number of rays that save as much time by it."""
_WIDE_ROW = 16
"""Wide trees are pooled in rows of so many words: a cache line."""
_NO_WORDS = np.zeros(0, np.int32)


class WideForest(NamedTuple):
    words: Array  # float32: the trees
    links: Array  # the same as int32
    roots: Array  # the first word of each model's tree or 0, and last that of the bodies'
    bends: Array  # of each model, when its tree was made
    courses: Array


NO_WIDE_FOREST = WideForest(
    np.zeros(0, np.float32), _NO_WORDS, _NO_WORDS, _NO_WORDS, Course.zeros(0)
)


class _Line(Record):
    words: Annotated[Array, np.int32, _WIDE_ROW]


class WideTrees:
    """Each is made when first wanted, and dropped when what it was made from changes."""

    def __init__(self, live: LiveWorld, fewest_faces: int = 1) -> None:
        self._geometries, self._fewest_faces = live.bodies.meshes.geometries, fewest_faces
        self._changed = set(self._geometries)
        live.bodies.meshes.followers.append(self._changed)
        self._pool = Pool(_Line.zeros)
        self._pool.put(np.full(NODE_WORDS + 8, LEAF, np.int32).view(_Line.dtype))  # see FINISHED
        self._rows: dict[int, tuple[int, int]] = {}  # by model; the tree of bodies is NONE's
        self._costs: dict[int, float] = {}  # of those that are wanting, in rays
        self._rays = self._cost = 0.0
        self._bends = _NO_WORDS
        self._links, self._roots = self._pool.array.view(np.int32), _NO_WORDS
        self._words = self._links.view(np.float32)

    @property
    def are_complete(self) -> bool:
        return not self._costs

    @property
    def forest(self) -> WideForest:
        return WideForest(self._words, self._links, self._roots, self._bends, course_table())

    def forget_changed(self, forest: Forest, with_bodies: bool) -> None:
        """Of a world that has been edited."""
        self._roots = grown(self._roots, len(forest.trees) + 1, lambda n: np.zeros(n, np.int32))
        self._bends = grown(self._bends, len(forest.bends), lambda n: np.zeros(n, np.int32))
        self._changed.update(np.flatnonzero(self._bends != forest.bends).tolist())
        self._bends[:] = forest.bends
        for model in [*self._changed, NONE]:
            self._costs.pop(model, None)
            self._pool.give_back(*self._rows.pop(model, (0, 0)))
            self._roots[model] = 0  # the tree with nothing in it
            geometry = self._geometries.get(model)
            faces = 0 if geometry is None or geometry.thickness else len(geometry.faces)
            if faces >= self._fewest_faces:
                self._costs[model] = _RAYS_A_TREE + _RAYS_A_FACE * faces
        self._changed.clear()
        if with_bodies and forest.top.counts[0] > FEW_BODIES:
            self._costs[NONE] = _RAYS_A_TREE + _RAYS_A_BODY * int(forest.top.counts[0])
        self._cost = sum(self._costs.values())

    def widen_if_repaid(self, world: Packed, forest: Packed, rays: int) -> bool:
        """They are made once the rays that went without them have lost as much time as it takes."""
        self._rays += rays
        if self._rays < self._cost:
            return False
        self.widen(world, forest)
        return True

    def widen(self, world: Packed, forest: Packed) -> None:
        for model in self._costs:
            self._widen_one(world, forest, model)
        self._rays, self._costs = 0.0, {}

    def _widen_one(self, world: Packed, packed: Packed, model: int) -> None:
        forest = packed.value
        if model == NONE:
            top = forest.top
            nodes, leaves = tightened_top(world, packed), forest.leaves[:0]
            bodies = top.order[top.leaves[: top.counts[2], 0]]
        else:
            first_node, first_leaf, node_count, leaf_count = forest.trees[model].item()
            nodes, leaves = forest.nodes[first_node:][:node_count], forest.leaves[first_leaf:]
            leaves, bodies = leaves[:leaf_count], _NO_WORDS
        plan = planned(nodes, len(leaves) + len(bodies))
        count = words_needed(plan, len(leaves)) // _WIDE_ROW
        first = self._pool.take(count)
        self._rows[model], self._roots[model] = (first, count), first * _WIDE_ROW
        if self._links.size != self._pool.array.size * _WIDE_ROW:
            self._links = self._pool.array.view(np.int32)
            self._words = self._links.view(np.float32)
        write_tree(self._words, self._links, first * _WIDE_ROW, plan, leaves.view(np.int32), bodies)
