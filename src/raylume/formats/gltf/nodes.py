"""A glTF file's tree of nodes, and the animations that move it."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.gltf import schema
from raylume.formats.gltf.buffers import Buffers
from raylume.formats.gltf.document import item
from raylume.formats.models import is_finite
from raylume.scenes.geometry import unit_rows
from raylume.scenes.models import Branch
from raylume.scenes.rigs import (
    CUBIC,
    LINEAR,
    ROTATION,
    SCALE,
    STEP,
    TRANSLATION,
    WEIGHTS,
    Channel,
    Rig,
)

_PATHS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE, "weights": WEIGHTS}
_INTERPOLATIONS = {"STEP": STEP, "LINEAR": LINEAR, "CUBICSPLINE": CUBIC}


class Tree:
    """The nodes, numbered anew so that parents come first. `number_of` takes the file's numbers."""

    def __init__(self, document: schema.Document, buffers: Buffers, scene: int) -> None:
        self._document, self._buffers = document, buffers
        limits.enforce(len(document.nodes), 4 * limits.OBJECTS, "nodes")
        parent_of: dict[int, int] = {}
        for index, node in enumerate(document.nodes):
            for child in node.children:
                item(document.nodes, child, "node")
                if parent_of.setdefault(child, index) != index:
                    raise RaylumeError(
                        f"the nodes do not form a tree: node {child} has two parents"
                    )
        roots = [index for index in range(len(document.nodes)) if index not in parent_of]
        order = self._walk(roots)
        if len(order) < len(document.nodes):
            raise RaylumeError("the nodes do not form a tree: one is its own ancestor")
        self._numbers = np.argsort(order).tolist()
        self.nodes = [document.nodes[index] for index in order]
        self.parents = [self._numbers[parent_of[n]] if n in parent_of else -1 for n in order]
        self._in_parents = _matrices(self.nodes)
        self.matrices = self._in_parents.copy()
        self._depths = depths = [0] * len(order)
        for number, parent in enumerate(self.parents):
            if parent >= 0:
                self.matrices[number] = self.matrices[parent] @ self.matrices[number]
                depths[number] = depths[parent] + 1
        limits.enforce(max(depths, default=0), limits.NODE_DEPTH, "nodes within nodes")
        if document.scenes:
            roots = list(item(document.scenes, scene, "scene").nodes)
        self.shown = [self._numbers[index] for index in self._walk(roots)]

    def _walk(self, roots: list[int]) -> list[int]:
        """Depth first, and the last child first. Programs rely on the ids that this gives."""
        found: dict[int, None] = {}
        waiting = list(roots)
        while waiting:
            if (index := waiting.pop()) not in found:
                found[index] = None
                waiting += item(self._document.nodes, index, "node").children
        return list(found)

    def number_of(self, index: int) -> int:
        return item(self._numbers, index, "node")

    def is_moved(self, node: int) -> bool:
        """Whether any animation moves it or one of its ancestors."""
        return bool(self._document.animations) and self.rig.is_moved(
            self.rig.with_ancestors([node])
        )

    def name(self, node: schema.Node) -> str | None:
        mesh = None if node.mesh is None else item(self._document.meshes, node.mesh, "mesh")
        return node.name or (mesh.name if mesh else None) or None

    def branches(self) -> list[Branch | None]:
        """For each node, itself or else its nearest ancestor that has a name."""
        branches: list[Branch | None] = []
        origins = self.matrices[:, :3, 3].tolist()
        for number, (node, parent) in enumerate(zip(self.nodes, self.parents, strict=True)):
            branch = None if parent < 0 else branches[parent]
            if (name := self.name(node)) and self._depths[number] < limits.GROUP_DEPTH // 2:
                branch = Branch(name, tuple(origins[number]), branch)
            branches.append(branch)
        return branches

    def weights(self, node: schema.Node) -> tuple[float, ...]:
        """One for each morph target of the node's mesh, at rest."""
        if node.mesh is None:
            return ()
        mesh = item(self._document.meshes, node.mesh, "mesh")
        count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
        return (*(node.weights or mesh.weights), *[0.0] * count)[:count]

    @cached_property
    def rig(self) -> Rig:
        read = cache(self._keys)
        animations = []
        for index, animation in enumerate(self._document.animations):
            with located(f"animation {index}"):
                channels = [self._channel(animation, each, read) for each in animation.channels]
            animations.append((animation.name or str(index), [c for c in channels if c]))
        rest = [np.array([*_parts(node), *self.weights(node)]) for node in self.nodes]
        return Rig(self.parents, self._in_parents, rest, animations)

    def _keys(self, accessor: int, width: int, is_unit: bool = False) -> np.ndarray:
        rows = self._buffers.rows(accessor, width, 1).astype(float)
        if not rows.size or rows.size % width or not is_finite(rows).all():
            raise RaylumeError(f"accessor {accessor} must hold keys of {width} finite numbers each")
        return unit_rows(rows) if is_unit and rows.shape[1] == 4 else rows.reshape(-1, width)

    def _channel(
        self, animation: schema.Animation, channel: schema.Channel, read: Callable[..., np.ndarray]
    ) -> Channel | None:
        if channel.target.node is None or channel.target.path not in _PATHS:
            return None  # It is an extension's, which a warning has named.
        node, path = self.number_of(channel.target.node), _PATHS[channel.target.path]
        if not (width := (3, 4, 3, len(self.weights(self.nodes[node])))[path]):
            return None
        sampler = item(animation.samplers, channel.sampler, "sampler")
        interpolation = _INTERPOLATIONS[sampler.interpolation]
        times = read(sampler.input, 1)
        values = read(sampler.output, width, path == ROTATION and interpolation != CUBIC)
        if len(values) != len(times) * (3 if interpolation == CUBIC else 1):
            raise RaylumeError(
                f"sampler {channel.sampler} has {len(times):,} times and {len(values):,} values"
            )
        if (times[1:] < times[:-1]).any():
            raise RaylumeError(f"the times of sampler {channel.sampler} go backward")
        return Channel(node, path, interpolation, times, values)


def composed(translations: np.ndarray, rotations: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """4x4 matrices that scale, then turn by quaternions, then move."""
    turns = unit_rows(rotations)[:, None]
    across = 2 * np.cross(turns[..., :3], np.eye(3))
    axes = np.eye(3) + turns[..., 3:] * across + np.cross(turns[..., :3], across)
    matrices = np.tile(np.eye(4), (len(turns), 1, 1))
    matrices[:, :3, :3] = axes.transpose(0, 2, 1) * scales[:, None]
    matrices[:, :3, 3] = translations
    return matrices


def _matrices(nodes: list[schema.Node]) -> np.ndarray:
    parts = np.reshape([(*n.translation, *n.rotation, *n.scale) for n in nodes], (-1, 10)).astype(
        float
    )
    matrices = composed(*np.split(parts, [3, 7], axis=1))
    for matrix, node in zip(matrices, nodes, strict=True):
        if node.matrix:
            matrix[:3] = np.reshape(node.matrix, (4, 4)).T[:3]
    return matrices


def _parts(node: schema.Node) -> tuple[float, ...]:
    """Translation, rotation and scale. Some exporters animate a node that has only a matrix."""
    if not node.matrix:
        return *node.translation, *node.rotation, *node.scale
    *axes, origin = np.reshape(node.matrix, (4, 4))[:, :3]
    scale = np.linalg.norm(axes, axis=1) * (np.copysign(1, np.linalg.det(axes)), 1, 1)
    turn = np.transpose(axes) / np.where(scale == 0, 1, scale)
    # The quaternion is the main eigenvector of this matrix (Bar-Itzhack, 2000).
    table = np.zeros((4, 4))
    table[:3, :3] = turn + turn.T - np.trace(turn) * np.eye(3)
    table[3] = *(turn - turn.T)[[2, 0, 1], [1, 2, 0]], np.trace(turn)
    return *origin, *np.linalg.eigh(table)[1][:, -1], *scale
