"""Lending a scene's world to whoever draws or asks, so that it stands still until they are done.

Those who come while nothing has changed share one world. If it must change while it is lent,
another is packed, and both follow the scene from then on.
"""

import os
import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from raylume import checks
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera
from raylume.scenes.keys import Keyframes
from raylume.scenes.scene import Scene
from raylume.world.live import LiveWorld


class _Shelf:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.loans: dict[LiveWorld, list[None]] = {}  # an item for each borrower
        self.keyed: tuple[Any, Keyframes] | None = None

    def keyframes(self, scene: BaseScene) -> Keyframes:
        source = scene.keys, scene.camera
        if self.keyed is None or self.keyed[0] != source:
            self.keyed = source, Keyframes(*source, scene.up)
        return self.keyed[1]

    def current(
        self, scene: BaseScene, as_triangles: bool, time: float | None, for_solids: bool
    ) -> LiveWorld:
        idle = None
        for live, borrowers in self.loans.items():
            if live.as_triangles == as_triangles:
                if live.is_current(time, for_solids):
                    return live
                idle = idle if borrowers or idle else live
        live = idle or LiveWorld(scene, as_triangles)
        self.loans.pop(live, None)  # If the update fails half way, the world is lost with it.
        live.update(scene, live.time or 0.0 if time is None else time)
        self.loans = {live: [], **self.loans}
        return live


_shelves: WeakKeyDictionary[BaseScene, _Shelf] = WeakKeyDictionary()


def _unlock() -> None:
    """A child inherits the locks that other threads held, but not those threads."""
    for scene, shelf in list(_shelves.items()):
        if shelf.lock.acquire(blocking=False):
            shelf.lock.release()
        else:
            del _shelves[scene]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock)


def lock_of(scene: BaseScene) -> threading.RLock:
    """While a thread holds it, no other's loan begins."""
    return (_shelves.get(scene) or _shelves.setdefault(scene, _Shelf())).lock


def checked_scene(scene: Any) -> BaseScene:
    if isinstance(scene, BaseScene):
        return scene
    raise checks.refusal("the scene", "a GridLevel, a Scene or a QuakeMap, as `load` gives", scene)


class Loan:
    """A scene's world as it stands at a time, keys included. Use it in a `with` block.

    `prepared` is what `prepare(world)` returned. That runs with no other thread at it, so it may
    bring what is derived from the world up to date. `for_solids` spares a world that walkers ask
    the edits that cannot matter to them; with no `time`, keys are left out and any time will do.
    """

    __slots__ = ("_borrowers", "camera", "live", "lock", "prepared")
    camera: Camera
    """The scene's own, at this time."""

    def __init__(
        self,
        scene: BaseScene,
        as_triangles: bool,
        time: float | None,
        prepare: Callable[[LiveWorld], Any],
        for_solids: bool = False,
    ) -> None:
        shelf = _shelves.get(scene) or _shelves.setdefault(scene, _Shelf())
        as_triangles = as_triangles and not isinstance(scene, Scene)
        self.lock = shelf.lock
        with shelf.lock:
            if scene.keys and time is not None:
                with shelf.keyframes(scene).posing(time) as self.camera:
                    self.live = shelf.current(scene, as_triangles, time, for_solids)
            else:
                self.camera = scene.camera
                self.live = shelf.current(scene, as_triangles, time, for_solids)
            try:
                self.prepared = prepare(self.live)
            except BaseException:  # It may have stopped half way.
                del shelf.loans[self.live]
                raise
            self._borrowers = shelf.loans[self.live]
            self._borrowers.append(None)

    def __enter__(self) -> "Loan":
        return self

    def __exit__(self, *_: object) -> None:
        self._borrowers.pop()
