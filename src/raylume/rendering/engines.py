"""Which engine draws which scene, and what is kept from one frame of a scene to the next."""

from typing import Any
from weakref import WeakKeyDictionary

from raylume import checks
from raylume.drawing.stage import Stage
from raylume.rendering.painter import Painter
from raylume.scenes.grid import GridLevel

ENGINES = ("cast", "trace", "raster")
_IDLE_PAINTERS = 8


def new_stage(scene: Any, engine: str | None) -> Stage:
    """Engines are imported here, so that a program pays only for those it uses."""
    if engine is not None:
        checks.one_of(engine, "engine", ENGINES)
    if isinstance(scene, GridLevel):
        from raylume.cast import CastStage

        return CastStage(scene)
    raise checks.refusal("the scene", "a GridLevel, a Scene or a QuakeMap, as `load` gives", scene)


class Studio:
    """A scene's stage for one engine, and painters that are free for the next call."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._idle: dict[tuple[int, int, int], Painter] = {}

    def borrow(self, shape: tuple[int, int, int]) -> Painter:
        """A painter for (pictures, height, width) that no other thread is using."""
        return self._idle.pop(shape, None) or Painter(self.stage, shape[0], shape[2], shape[1])

    def give_back(self, painter: Painter) -> None:
        if len(self._idle) >= _IDLE_PAINTERS:
            self._idle.clear()
        self._idle[painter.shape] = painter


_studios: WeakKeyDictionary[Any, dict[str | None, Studio]] = WeakKeyDictionary()


def studio_of(scene: Any, engine: str | None) -> Studio:
    try:
        return _studios[scene][engine]
    except (KeyError, TypeError):
        pass
    studio = Studio(new_stage(scene, engine))
    return _studios.setdefault(scene, {}).setdefault(engine, studio)
