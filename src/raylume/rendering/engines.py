"""Which engine draws which scene."""

from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from raylume import checks
from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.scenes.grid import GridLevel
from raylume.scenes.meshes import Modelled
from raylume.scenes.quake.map import QuakeMap
from raylume.simd import Packed
from raylume.world.lending import checked_scene
from raylume.world.live import LiveWorld

Engine = Literal["cast", "trace", "raster", "path"]
ENGINES = get_args(Engine)


class Choice(NamedTuple):
    stage: type[Stage]
    as_triangles: bool  # It draws a level's or a map's own surfaces as meshes.
    needs_help_with_things: bool = False
    slides_for_pitch: bool = False

    def stage_for(self, live: LiveWorld) -> type[Stage]:
        if self.needs_help_with_things and live.bodies.overlaid_count:
            from raylume.rendering.mixed import MixedStage

            return MixedStage
        return self.stage


def choose_engine(scene: Any, engine: str | None) -> Choice:
    if engine is not None:
        checks.one_of(engine, "engine", ENGINES)
    return _choice(type(checked_scene(scene)), engine)  # type: ignore[arg-type]


@cache
def _choice(kind: type, engine: str | None) -> Choice:
    """Engines are imported here, so that a program pays only for those it uses."""
    if issubclass(kind, GridLevel) and engine in (None, "cast"):
        from raylume.engines.cast import CastStage

        return Choice(
            CastStage, as_triangles=False, needs_help_with_things=True, slides_for_pitch=True
        )
    if engine == "cast":
        raise RaylumeError('the ray caster draws only grid levels; use engine="trace"')
    if engine == "path":
        from raylume.engines.path import PathStage

        return Choice(PathStage, as_triangles=True)
    if issubclass(kind, QuakeMap) and engine != "trace":
        from raylume.engines.raster import MapStage

        return Choice(MapStage, as_triangles=False)
    if engine == "raster":
        from raylume.engines.raster import MeshStage

        return Choice(MeshStage, as_triangles=True)
    from raylume.engines.trace import TraceStage

    return Choice(TraceStage, as_triangles=True)


def make_posable(scene: Any) -> None:
    """A game can pose only what is packed with a pose."""
    for part in scene.entries():
        if isinstance(part, Modelled) and part.rigging and not part.current_pose:
            part.pose(None)


@cache
def uv_choice() -> Choice:
    from raylume.engines.trace.uv import UvStage

    return Choice(UvStage, as_triangles=True)


class OwnWorld:
    """A world and a stage that nobody else uses, for a game to change as it likes."""

    def __init__(self, scene: Any, engine: str | None) -> None:
        choice = choose_engine(scene, engine)
        make_posable(scene)
        self.live = LiveWorld(scene, choice.as_triangles)
        self.live.update(scene, 0.0)
        self.stage = choice.stage_for(self.live)(self.live)
        self.packed: Packed = self.stage.packed(self.live)
