"""Where bodies stand: their own transforms, and those of the groups that hold them."""

import struct
from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError
from raylume.scenes.things import Thing, transform_bytes
from raylume.simd import (
    Array,
    Packed,
    Record,
    Vec3,
    column_of,
    greater,
    i64,
    inline,
    kernel,
    largest,
    routine,
)
from raylume.world.data import LIQUID, NONE, PASSABLE
from raylume.world.packing.pools import grown

Matrix = Annotated[Array, np.float64, 3, 4]
Axes = tuple[Vec3, Vec3, Vec3, Vec3]
"""Where the three axes and the origin land."""
_FURTHEST = 4 * limits.COORDINATE


class Factors(Record):
    """As `Thing.factors` gives them."""

    after: Matrix
    before: Matrix
    own: Matrix
    is_visible: i64
    passage: i64
    parent: i64  # the row of the group that holds it, or NONE


_POSE = struct.Struct("36d2q")


class _Posing(NamedTuple):
    bodies: Array
    poses: Array
    transforms: Array  # float64 (bodies, 4, 4)
    due: Array  # int64: how many bodies are to be placed, and then their rows


class Poses:
    """It has a row for each body."""

    def __init__(self) -> None:
        self._poses, self._transforms = Factors.zeros(0), np.zeros((0, 4, 4))
        self._bytes, self._due = memoryview(b""), np.zeros(1, np.int64)
        self._packed: Any = None

    def make_room(self, bodies: np.ndarray) -> None:
        if self._packed is None or self._packed.value.bodies is not bodies:
            self._poses = grown(self._poses, len(bodies), Factors.zeros)
            self._transforms = grown(self._transforms, len(bodies), lambda n: np.zeros((n, 4, 4)))
            self._bytes = memoryview(self._poses.view(np.uint8))
            self._due = np.zeros(len(bodies) + 1, np.int64)
            self._packed = Packed(_Posing(bodies, self._poses, self._transforms, self._due))

    def set_parent(self, row: int, parent: int) -> None:
        struct.pack_into("q", self._bytes, row * Factors.dtype.itemsize + _POSE.size, parent)

    def outermost(self, row: int) -> int:
        """The largest group that a body is in, or else the body."""
        while (parent := self._poses["parent"].item(row)) != NONE:
            row = parent
        return row

    def read_place(self, thing: Thing, row: int) -> None:
        """Take in all but its `transform`."""
        after, before, own = thing.factors()
        passage = LIQUID if thing.liquid else 0 if thing.solid else PASSABLE
        _POSE.pack_into(
            self._bytes, row * Factors.dtype.itemsize, *after, *before, *own, thing.visible, passage
        )

    def place(self, things: list[Thing], rows: list[int]) -> None:
        """Take in the `transform`s of some things, each listed once, and place their bodies."""
        self._due[0], self._due[1 : 1 + len(rows)] = len(rows), rows
        transforms = np.frombuffer(transform_bytes(things)).reshape(-1, 4, 4)
        self._transforms[self._due[1 : 1 + len(rows)]] = transforms
        if _place(self._packed):
            raise RaylumeError(f"an object's size or position is past the limit of {_FURTHEST:g}")


@kernel
def _place(posing: _Posing) -> int:
    """Returns 1 if some body is too large or too far away."""
    is_too_far = False
    for row in posing.due[1 : 1 + posing.due[0]]:
        body, own, holder = posing.bodies[row], posing.poses[row].own, row
        axes = column_of(own, 0), column_of(own, 1), column_of(own, 2), column_of(own, 3)
        body.is_hidden, body.passage = False, 0
        while holder != NONE:
            pose = posing.poses[holder]
            axes = _moved(pose.after, _moved(posing.transforms[holder], _moved(pose.before, axes)))
            body.is_hidden |= not pose.is_visible
            body.passage |= pose.passage
            holder = pose.parent
        x, y, z, position = axes
        body.axis_x, body.axis_y, body.axis_z, body.position = x, y, z, position
        reach = greater(greater(abs(x), abs(y)), greater(abs(z), abs(position)))
        is_too_far |= not largest(reach) <= _FURTHEST
    return int(is_too_far)


@routine
def _moved(matrix: Array, axes: Axes) -> Axes:
    x, y, z, origin = axes
    origin = _turned(matrix, origin) + column_of(matrix, 3)
    return _turned(matrix, x), _turned(matrix, y), _turned(matrix, z), origin


@inline
def _turned(matrix: Array, vector: Vec3) -> Vec3:
    x, y, z = column_of(matrix, 0), column_of(matrix, 1), column_of(matrix, 2)
    return x * vector.x + y * vector.y + z * vector.z


def placements(bodies: np.ndarray) -> np.ndarray:
    """The three axes and the position with which each `Body` begins, as twelve numbers."""
    return bodies.view(np.float64).reshape(len(bodies), -1)[:, :12]
