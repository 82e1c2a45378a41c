"""A world's trees: one for each model, and one over all its bodies. They follow its edits."""

from typing import Any, NamedTuple

import numpy as np

from raylume.query.building import build_tree, new_build, set_item
from raylume.query.data import Build, Leaf, Node, Tree, xyz
from raylume.query.fitting import fit_leaves, four_vectors
from raylume.query.mesh_trees import MeshTree, built_tree, refit_tree, tree_of
from raylume.query.refitting import POOR, refit
from raylume.simd import (
    INF,
    Array,
    Packed,
    Record,
    Vec3,
    Vec3d,
    dot,
    f64,
    greater,
    greatest_by_axis,
    inline,
    kernel,
    largest,
    least_by_axis,
    lesser,
    load,
    local,
    maximum,
    routine,
    select,
    splat,
)
from raylume.world.data import HIDDEN, MESH, PLANE, Body, World
from raylume.world.live import LiveWorld
from raylume.world.packing.pools import Pool, copy_rows, grown, repacked
from raylume.world.placing import bounds_of

_NODES_FOR_BOUNDS = 48
_BODY_PADDING = 2e-6
"""As `fitting.PADDING`, but it also covers the rounding in taking a ray to a body's own axes."""


class Crown(Record):
    """Of the tree over the bodies."""

    center: Vec3d  # which its boxes are about
    size: f64  # no box reaches further from there, along any axis
    built_cost: f64


class Forest(NamedTuple):
    trees: Array  # one for each row of the world's models
    nodes: Array
    leaves: Array
    top: Build  # the tree over the bodies, with one in each leaf
    crown: Any
    planes: Array  # the numbers of the bodies that no tree can hold
    bends: Array  # of each model, when its tree was last fitted
    boxes: Array  # working memory, with a row for each leaf of the largest tree


@inline
def _is_in_tree(body: Body) -> bool:
    return body.kind != HIDDEN and body.kind != PLANE and not body.is_hidden


@routine
def update_top(world: World, forest: Forest) -> None:
    """Take in the bodies' new places and shapes."""
    _refit_bent_models(world, forest)
    fit_top(world, forest)


@inline
def fit_top(world: World, forest: Forest) -> None:
    """Take in the bodies' new places. The tree is built again only if refitting will not do."""
    top, crown, count = forest.top, forest.crown, 0
    # Small bodies need the finest coordinates, so they count for most in placing the centre.
    moment, weight = Vec3(0, 0, 0), 1e-300
    for body in world.bodies:
        if _is_in_tree(body):
            middle, half = bounds_of(world, body)
            share = 1 / (dot(half, half) + 1e-30)
            moment, weight, count = moment + middle * share, weight + share, count + 1
    crown.center = moment / weight
    holds_them = count == top.counts[0] and top.counts[1] > 0
    for place in range(count if holds_them else 0):
        holds_them &= _is_in_tree(world.bodies[top.order[place]])
    if holds_them:
        _measure_bodies(world, forest)
        if refit(top.nodes[: top.counts[1]], top.boxes, top.leaves) <= POOR * crown.built_cost:
            return
    top.counts[0] = 0
    for index in range(len(world.bodies)):
        if _is_in_tree(world.bodies[index]):
            top.order[top.counts[0]] = index
            top.counts[0] += 1
    _measure_bodies(world, forest)
    build_tree(top)
    crown.built_cost = refit(top.nodes[: top.counts[1]], top.boxes, top.leaves)


@routine
def _refit_bent_models(world: World, forest: Forest) -> None:
    meshes = world.meshes
    for number in range(len(meshes.models)):
        model, tree = meshes.models[number], forest.trees[number]
        if model.bends != forest.bends[number] and model.face_count:
            forest.bends[number] = model.bends
            leaves = forest.leaves[tree.leaves :][: tree.leaf_count]
            points, faces = meshes.points[model.points :], meshes.faces[model.faces :]
            fit_leaves(leaves, forest.boxes, points, faces, 0.0)
            refit(
                forest.nodes[tree.nodes :][: tree.node_count], forest.boxes, forest.top.leaves[:0]
            )


@routine
def _measure_bodies(world: World, forest: Forest) -> None:
    top, crown, size = forest.top, forest.crown, 0.0
    for place in range(top.counts[0]):
        middle, half = bounds_of(world, world.bodies[top.order[place]])
        offset = middle - crown.center
        half += _BODY_PADDING * largest(abs(offset) + half)
        set_item(top, place, top.order[place], offset - half, offset + half)
        size = maximum(size, largest(abs(offset) + half))
    crown.size = size


@kernel
def _update_top(world: World, forest: Forest) -> None:
    update_top(world, forest)


def tightened_top(world: Packed, forest: Packed) -> np.ndarray:
    """The nodes of the tree of bodies, with smaller boxes round the meshes that are turned."""
    top = forest.value.top
    nodes, boxes = Node.zeros(top.counts[1]), top.boxes[: top.counts[0]].copy()
    copy_rows(nodes, 0, top.nodes[: len(nodes)])
    _tighten(world, forest, nodes, boxes)
    return nodes


@kernel
def _tighten(world: World, forest: Forest, nodes: Array, boxes: Array) -> None:
    for place in range(len(boxes)):
        body, box = world.bodies[forest.top.order[place]], boxes[place]
        if body.kind == MESH and world.meshes.models[body.model].face_count:
            low, high = _turned_bounds(forest.nodes[forest.trees[body.model].nodes :], body)
            offset = body.position - forest.crown.center
            pad = _BODY_PADDING * largest(abs(offset) + greater(-low, high))
            low, high = offset + low - pad, offset + high + pad
            box[0], box[1], box[2], box[4], box[5], box[6] = (
                low.x,
                low.y,
                low.z,
                high.x,
                high.y,
                high.z,
            )
    refit(nodes, boxes, forest.top.leaves)


@inline
def _turned_bounds(nodes: Array, body: Body) -> tuple[Vec3, Vec3]:
    """Along the world's axes, about a mesh's position: of the boxes a few levels down its tree."""
    low, high = splat(Vec3(INF, INF, INF), 4), splat(Vec3(-INF, -INF, -INF), 4)
    queue, done, count = local(np.int32, _NODES_FOR_BOUNDS), 0, 1
    queue[0] = 0
    while done < count:
        node, done = nodes[queue[done]], done + 1
        own_low, own_high = four_vectors(node.planes.flat, 0), four_vectors(node.planes.flat, 12)
        is_last = own_low.x < INF
        if count + 4 <= _NODES_FOR_BOUNDS:
            is_last &= load(node.children, 0, 4) < 0
            for child in node.children:
                queue[count] = child
                count += child >= 0
        own, half = (own_low + own_high) * 0.5, (own_high - own_low) * 0.5
        middle = body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z
        reach = abs(body.axis_x) * half.x + abs(body.axis_y) * half.y + abs(body.axis_z) * half.z
        low = select(is_last, lesser(low, middle - reach), low)
        high = select(is_last, greater(high, middle + reach), high)
    return xyz(least_by_axis(low)), xyz(greatest_by_axis(high))


class _Planted(NamedTuple):
    faces: np.ndarray  # which bent versions of one geometry share
    first_node: int
    node_count: int
    first_leaf: int
    leaf_count: int
    cost: float


class _Forester:
    def __init__(self, live: LiveWorld) -> None:
        self._stale = set(live.bodies.meshes.geometries)
        live.bodies.meshes.followers.append(self._stale)
        self._nodes, self._leaves = Pool(Node.zeros), Pool(Leaf.zeros)
        self._planted: dict[int, _Planted] = {}
        self._trees, self._top, self._crown = Tree.zeros(0), new_build(0, 1), Crown.zeros()
        self._planes = np.zeros(0, np.int64)
        self._bends, self._boxes = np.zeros(0, np.int32), np.empty((0, 8), np.float32)
        self._version = -1
        self._packed: Any = None

    def forest(self, live: LiveWorld) -> Packed:
        if self._version == live.bodies.version and not self._stale:
            return self._packed
        world = live.world
        self._trees = grown(self._trees, len(world.meshes.models), Tree.zeros)
        self._bends = grown(self._bends, len(self._trees), lambda n: np.zeros(n, np.int32))
        while self._stale:
            model = self._stale.pop()
            self._bends[model] = 0
            self._tend(model, live.bodies.meshes.geometries.get(model))
        if len(self._top.order) != len(world.bodies):
            self._top = new_build(len(world.bodies), leaf_size=1)
        if not np.array_equal(
            planes := np.flatnonzero(world.bodies["kind"] == PLANE), self._planes
        ):
            self._planes = planes
        arrays = self._trees, self._nodes.array, self._leaves.array
        forest = Forest(*arrays, self._top, self._crown, self._planes, self._bends, self._boxes)
        self._packed = repacked(self._packed, forest)
        _update_top(live.packed, self._packed)
        self._version = live.bodies.version
        return self._packed

    def _tend(self, model: int, geometry: Any) -> None:
        """Refit a model's tree if it has only bent and is still good; else plant a new one."""
        old = self._planted.get(model)
        is_bent = old is not None and geometry is not None and old.faces is geometry.faces
        if old is not None:
            nodes = self._nodes.array[old.first_node :][: old.node_count]
            leaves = self._leaves.array[old.first_leaf :][: old.leaf_count]
            if is_bent and refit_tree(nodes, leaves, geometry) <= POOR * old.cost:
                return
            self._nodes.give_back(old.first_node, old.node_count)
            self._leaves.give_back(old.first_leaf, old.leaf_count)
            del self._planted[model]
        if geometry is not None:
            self._plant(model, geometry.faces, (built_tree if is_bent else tree_of)(geometry))

    def _plant(self, model: int, faces: np.ndarray, tree: MeshTree) -> None:
        nodes, leaves = self._nodes.put(tree.nodes), self._leaves.put(tree.leaves)
        ranges = nodes, len(tree.nodes), leaves, len(tree.leaves)
        self._planted[model] = _Planted(faces, *ranges, tree.cost)
        self._trees[model] = nodes, leaves, len(tree.nodes), len(tree.leaves)
        if len(tree.leaves) > len(self._boxes):
            self._boxes = np.zeros((len(tree.leaves), 8), np.float32)


def forest_of(live: LiveWorld) -> Packed:
    """A packed `Forest`, brought up to date. The world must not be in use by another thread yet."""
    return live.derived(_Forester).forest(live)
