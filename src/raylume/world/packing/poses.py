"""Where bodies stand: their own transforms, and those of the groups that hold them."""

from functools import partial
from itertools import chain

import numpy as np

from raylume import limits
from raylume.scenes.things import Thing, transform_bytes
from raylume.world.data import NONE
from raylume.world.packing.pools import grown

_AFTER, _BEFORE, _OWN = range(3)
_IDENTITY = np.eye(4)


def _matrices(shape: tuple[int, ...], count: int) -> np.ndarray:
    matrices = np.zeros((count, *shape, 4, 4))
    matrices[..., 3, 3] = 1
    return matrices


class Poses:
    """Arrays with a row for each body, so that any number are posed in a few calls to NumPy."""

    def __init__(self) -> None:
        self.parents, self._is_visible = np.zeros(0, int), np.zeros(0, bool)
        self._after, self._before, self._local = (_matrices((), 0) for _ in range(3))
        self._is_any_after = False

    def make_room(self, count: int) -> None:
        if count > len(self.parents):
            self.parents = grown(self.parents, count, partial(np.zeros, dtype=int))
            self._is_visible = grown(self._is_visible, count, partial(np.zeros, dtype=bool))
            self._after, self._before, self._local = (
                grown(matrices, count, partial(_matrices, ()))
                for matrices in (self._after, self._before, self._local)
            )

    def outermost(self, row: int) -> int:
        """The largest group that a body is in, or else the body."""
        while self.parents[row] != NONE:
            row = int(self.parents[row])
        return row

    def read_places(self, things: list[Thing], rows: np.ndarray) -> None:
        """Take in all but their `transform`s, which `read_transforms` must follow with."""
        numbers = chain.from_iterable(chain.from_iterable(thing.factors() for thing in things))
        factors = _matrices((3,), len(things))
        factors[:, :, :3] = np.fromiter(numbers, float, 36 * len(things)).reshape(-1, 3, 3, 4)
        self._after[rows] = factors[:, _AFTER]
        self._is_any_after = self._is_any_after or bool((factors[:, _AFTER] != _IDENTITY).any())
        self._before[rows] = factors[:, _BEFORE] @ factors[:, _OWN]
        self._is_visible[rows] = [thing.visible for thing in things]

    def read_transforms(self, things: list[Thing], rows: np.ndarray) -> None:
        transforms = np.frombuffer(transform_bytes(things)).reshape(-1, 4, 4)
        if self._is_any_after:
            transforms = self._after.take(rows, 0) @ transforms
        self._local[rows] = transforms @ self._before.take(rows, 0)

    def write(self, bodies: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Place some bodies in the world. Returns the 3x4 matrix of each."""
        matrices, is_visible = self._local.take(rows, 0), self._is_visible[rows]
        above = self.parents[rows]
        while len(held := np.flatnonzero(above != NONE)):
            groups = above[held]
            matrices[held] = self._local[groups] @ matrices[held]
            is_visible[held] &= self._is_visible[groups]
            above[held] = self.parents[groups]
        columns = matrices[:, :3].transpose(0, 2, 1).reshape(-1, 12)
        limits.enforce(abs(columns).max(), 4 * limits.COORDINATE, "an object's size or position")
        placements(bodies)[rows] = columns
        bodies["is_hidden"][rows] = ~is_visible
        return matrices[:, :3]


def placements(bodies: np.ndarray) -> np.ndarray:
    """The three axes and the position with which each `Body` begins, as twelve numbers."""
    return bodies.view(np.float64).reshape(len(bodies), -1)[:, :12]
