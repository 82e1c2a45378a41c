"""Batches in which each picture has its own poses."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike

from raylume import checks
from raylume.errors import RaylumeError
from raylume.rendering.painter import Progress
from raylume.rendering.threads import helping
from raylume.scenes.base import BaseScene
from raylume.scenes.things import Thing, put_transforms
from raylume.scenes.transforms import checked_matrices
from raylume.world.lending import lock_of

MOST_THREADS = 4
"""Each thread needs a world of its own, and waits for the others while it poses that."""


class Poses:
    def __init__(
        self, scene: BaseScene, things: Iterable[Thing] | None, transforms: ArrayLike | None
    ) -> None:
        if things is None or transforms is None:
            raise RaylumeError("`things` and `transforms` go together")
        self._scene, self._things = scene, scene._checked_things(things)
        given = checks.numeric_array(transforms, "transforms")
        if given.ndim != 4:
            raise checks.refusal("the shape of transforms", "(pictures, things, 4, 4)", given.shape)
        self.count = len(given)
        self._matrices = checked_matrices(given, "transforms", (len(given), len(self._things)))

    @contextmanager
    def posing(self, picture: int) -> Iterator[None]:
        """Whoever else draws the scene meanwhile waits, and finds it as it was."""
        things = self._things
        with lock_of(self._scene):
            before = [thing._transform for thing in things]
            try:
                first = picture * len(things)
                put_transforms(things, self._matrices[first : first + len(things)])
                yield
            finally:
                put_transforms(things, before)


def share_pictures(
    draw: Callable[[int], None], count: int, threads: int, progress: Progress | None
) -> None:
    numbers = iter(range(count))

    def take_pictures(progress: Progress | None = None) -> None:
        for number in numbers:
            draw(number)
            if progress:
                progress(number / count)

    with helping([take_pictures] * (threads - 1), lambda: deque(numbers, 0).clear()):
        take_pictures(progress)
    if progress:
        progress(1.0)
