"""Which engine draws which scene, and what is kept from one frame of a scene to the next."""

from typing import Any
from weakref import WeakKeyDictionary

from raylume import checks
from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.rendering.painter import Painter
from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_scene import scene_of_level
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.triangles import scene_of_map
from raylume.scenes.scene import Scene

ENGINES = ("cast", "trace", "raster")
_IDLE_PAINTERS = 8


def new_stage(scene: Any, engine: str | None) -> Stage:
    """Engines are imported here, so that a program pays only for those it uses."""
    if engine is not None:
        checks.one_of(engine, "engine", ENGINES)
    if isinstance(scene, GridLevel):
        if engine in (None, "cast"):
            from raylume.engines.cast import CastStage

            return CastStage(scene)
        scene = scene_of_level(scene)
    if isinstance(scene, Scene | QuakeMap) and engine == "cast":
        raise RaylumeError('the ray caster draws only grid levels; use engine="trace"')
    if isinstance(scene, QuakeMap):
        if engine != "trace":
            from raylume.engines.raster import MapStage

            return MapStage(scene)
        scene = scene_of_map(scene)
    if isinstance(scene, Scene) and engine == "raster":
        from raylume.engines.raster import MeshStage

        return MeshStage(scene)
    if isinstance(scene, Scene):
        from raylume.engines.trace import TraceStage

        return TraceStage(scene)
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


def studio_of(scene: Any, engine: str | None) -> tuple[Any, Studio]:
    """The scene, loaded if it was a trimesh object, and its studio."""
    try:
        return scene, _studios[scene][engine]
    except (KeyError, TypeError):
        scene = as_scene(scene)
    studio = Studio(new_stage(scene, engine))
    return scene, _studios.setdefault(scene, {}).setdefault(engine, studio)
