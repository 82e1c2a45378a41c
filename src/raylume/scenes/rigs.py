"""What animates a model: its tree of nodes, their keys, and how each mesh follows them.

None of it ever changes, so instances share it. Each class holds its arrays as kernels read them.
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from raylume import checks
from raylume.scenes.frozen import Frozen, freeze
from raylume.simd import Array, Record, Vec3, Vec3d, f32, i32

TRANSLATION, ROTATION, SCALE, WEIGHTS = range(4)
PATHS = 4
REST_OFFSETS = 0, 3, 7, 10
"""Where each path's numbers begin among a node's."""
STEP, LINEAR, CUBIC = range(3)


class Animation(str):
    """The name of one of a model's animations. It also has the `duration`, in seconds."""

    duration: float

    def __new__(cls, name: str, duration: float = 0.0) -> Self:
        animation = super().__new__(cls, name)
        animation.duration = duration
        return animation

    @property
    def name(self) -> str:
        return str.__str__(self)


class Matrix(Record):
    """Where three axes and the origin land."""

    x: Vec3d
    y: Vec3d
    z: Vec3d
    origin: Vec3d


class Node(Record):
    at_rest: Matrix  # in its parent's axes
    parent: i32  # it comes before its children; -1 for none
    rest_values: i32  # where its translation, rotation, scale and morph weights are in `numbers`
    first_track: i32
    stop_track: i32


class Track(Record):
    """One path of one node in one animation. A node's tracks are in the order of `key`."""

    key: i32  # animation * PATHS + path
    interpolation: i32
    count: i32
    width: i32
    times: i32  # in `numbers`
    values: i32


class Bone(Record):
    """A node that vertices follow."""

    from_mesh: Matrix
    node: i32


class Shift(Record):
    """What a morph target does to one vertex."""

    point: Vec3
    normal: Vec3
    vertex: i32


class Influence(Record):
    bone: i32
    weight: f32


class RigArrays(NamedTuple):
    nodes: Array
    tracks: Array
    numbers: Array  # beginning with each animation's duration


class RiggingArrays(NamedTuple):
    order: Array  # the nodes that it depends on, parents first
    bones: Array
    points: Array  # before any morph or skin; none if the mesh moves as a whole
    normals: Array
    influences: Array  # the same number for each vertex, end to end
    target_ends: Array  # in `shifts`
    shifts: Array


class Channel(NamedTuple):
    """`values` has a row for each time or, if it is cubic, three: tangent, value, tangent."""

    node: int
    path: int
    interpolation: int
    times: np.ndarray
    values: np.ndarray


class Rig(Frozen):
    """A model's nodes, parents first, and its animations.

    A node's `rest_values` are a translation, a quaternion, a scale and any morph weights.
    """

    animations: tuple[Animation, ...]
    arrays: RigArrays
    _has_tracks: np.ndarray  # by node and path

    def __init__(
        self,
        parents: Sequence[int],
        matrices: np.ndarray,
        rest_values: Sequence[np.ndarray],
        animations: Sequence[tuple[str, Sequence[Channel]]],
    ) -> None:
        durations = [max([0.0, *(float(c.times.max()) for c in each)]) for _, each in animations]
        channels = {
            (channel.node, number * PATHS + channel.path): channel
            for number, (_, each) in enumerate(animations)
            for channel in each
        }
        keys = sorted(channels)
        pieces = [np.array(durations), *rest_values]
        pieces += [array for key in keys for array in (channels[key].times, channels[key].values)]
        numbers, starts = _pooled(pieces)
        tracks = Track.zeros(len(keys))
        for index, (node, key) in enumerate(keys):
            _, _, interpolation, times, values = channels[node, key]
            places = starts[1 + len(parents) + 2 * index :][:2]
            tracks[index] = key, interpolation, len(times), values.shape[1], *places
        nodes, owners = Node.zeros(len(parents)), [node for node, _ in keys]
        _set_matrices(nodes["at_rest"], matrices)
        nodes["parent"], nodes["rest_values"] = parents, starts[1 : 1 + len(parents)]
        nodes["first_track"] = np.searchsorted(owners, np.arange(len(parents)))
        nodes["stop_track"] = np.searchsorted(owners, np.arange(len(parents)), "right")
        names = tuple(map(Animation, (name for name, _ in animations), durations))
        has_tracks = np.zeros((len(parents), PATHS), bool)
        has_tracks[owners, tracks["key"] % PATHS] = True
        arrays = RigArrays(nodes, tracks, numbers)
        vars(self).update(animations=names, arrays=arrays, _has_tracks=has_tracks)
        freeze(self.arrays)

    def with_ancestors(self, nodes: Sequence[int]) -> np.ndarray:
        parents, found = self.arrays.nodes["parent"], set()
        for node in nodes:
            while node >= 0 and node not in found:
                found.add(node)
                node = int(parents[node])
        return np.array(sorted(found), np.int32)

    def is_moved(self, nodes: np.ndarray) -> bool:
        """Whether any animation moves, turns or scales one of these nodes."""
        return bool(self._has_tracks[nodes, :WEIGHTS].any())

    def is_morphed(self, node: int) -> bool:
        return bool(self._has_tracks[node, WEIGHTS])


def _pooled(pieces: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Arrays end to end, and where each begins. Tracks often share theirs, which is held once."""
    distinct = {id(piece): piece for piece in pieces}
    starts = dict(zip(distinct, np.cumsum([0, *(p.size for p in distinct.values())]), strict=False))
    numbers = np.concatenate([piece.ravel() for piece in distinct.values()], dtype=float)
    return numbers, np.array([starts[id(piece)] for piece in pieces])


def _set_matrices(records: np.ndarray, matrices: np.ndarray) -> None:
    for column, name in enumerate(("x", "y", "z", "origin")):
        records[name] = matrices[..., :3, column]


def morph_target(points: np.ndarray | None, normals: np.ndarray | None) -> np.ndarray:
    """The `Shift`s of the vertices that move or turn."""
    given = {name: v for name, v in (("point", points), ("normal", normals)) if v is not None}
    moved = np.flatnonzero(np.any([rows.any(axis=1) for rows in given.values()], axis=0))
    shifts = Shift.zeros(len(moved))
    shifts["vertex"] = moved
    for name, rows in given.items():
        shifts[name] = rows[moved]
    return shifts


class Deformation(NamedTuple):
    """A mesh before any morph or skin. A row of `bones` and of `weights` is one vertex's."""

    points: np.ndarray
    normals: np.ndarray | None
    targets: Sequence[np.ndarray] = ()
    bones: np.ndarray | None = None
    weights: np.ndarray | None = None


class Rigging(Frozen):
    """How one mesh follows a rig.

    With a skin, its vertices follow `bones`, each through its matrix in `from_mesh`. Without, the
    whole mesh follows the only bone. `node` has its morph weights. `to_mesh` leads from the
    model's axes to the mesh's own.
    """

    rig: Rig
    node: int
    to_mesh: Array  # a `Matrix`
    arrays: RiggingArrays

    def __init__(
        self,
        rig: Rig,
        node: int,
        bones: Sequence[int],
        from_mesh: np.ndarray,
        to_mesh: np.ndarray,
        deformation: Deformation | None,
    ) -> None:
        records, matrix = Bone.zeros(len(bones)), Matrix.zeros()
        records["node"] = bones
        _set_matrices(records["from_mesh"], from_mesh)
        _set_matrices(matrix, to_mesh)
        points, normals, targets, *skin = deformation or Deformation(np.empty((0, 3)), None)
        arrays = RiggingArrays(
            rig.with_ancestors(bones),
            records,
            checks.frozen(points, np.float32),
            checks.frozen(points[:0] if normals is None else normals, np.float32),
            _influences(len(bones), *skin),
            np.cumsum([len(target) for target in targets]).astype(np.int32),
            np.concatenate([Shift.zeros(0), *targets], dtype=Shift.dtype),
        )
        vars(self).update(rig=rig, node=node, to_mesh=matrix, arrays=arrays)
        freeze((matrix, arrays))

    def with_normals(self, normals: np.ndarray | None) -> Self:
        other = copy.copy(self)
        vars(other)["arrays"] = self.arrays._replace(normals=normals)
        return other

    @property
    def deforms(self) -> bool:
        return len(self.arrays.points) > 0

    @property
    def is_animated(self) -> bool:
        return self.rig.is_moved(self.arrays.order) or (
            self.deforms and self.rig.is_morphed(self.node)
        )


def _influences(bone_count: int, bones: np.ndarray | None, weights: np.ndarray | None) -> Array:
    """Each vertex's weights sum to 1, and there are only as many as some vertex needs."""
    if bones is None or weights is None:
        return Influence.zeros(0)
    weights = np.maximum(weights, 0, dtype=float)
    weights[~weights.any(axis=1), 0] = 1
    bones = checks.index_array(np.where(weights > 0, bones, 0), "joints", bone_count - 1)
    heaviest = np.argsort(-weights, axis=1)[:, : np.count_nonzero(weights, axis=1).max()]
    influences = Influence.zeros(heaviest.size)
    influences["bone"] = np.take_along_axis(bones, heaviest, 1).ravel()
    shares = weights / weights.sum(axis=1, keepdims=True)
    influences["weight"] = np.take_along_axis(shares, heaviest, 1).ravel()
    return influences
