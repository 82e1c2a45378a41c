"""A game's four functions, when they take its scene."""

from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import Controls
from raylume.games.scene.data import Store
from raylume.games.scene.live import LiveScene
from raylume.games.scene.packing import ScenePacker
from raylume.games.scene.showing import show
from raylume.scenes.camera import CameraRecord
from raylume.simd import Outline, Packed, inline, outlined
from raylume.world.data import World

SCENE_FIELD = "_scene"


class InScene(NamedTuple):
    catalogue: Any
    outline: Outline  # of the state's field, so that no code depends on the scene's size
    reset: Any
    step: Any
    pose: Any
    hud: Any


@inline
def _scene_of(game: InScene, state: Any) -> LiveScene:
    return LiveScene(Store(game.catalogue, outlined(game.outline, state)))


@inline
def _reset(game: InScene, state: Any) -> None:
    game.reset(state, _scene_of(game, state))


@inline
def _step(game: InScene, state: Any, controls: Controls, dt: float) -> None:
    game.step(state, _scene_of(game, state), controls, dt)


@inline
def _pose(game: InScene, state: Any, world: World, camera: CameraRecord) -> None:
    scene = _scene_of(game, state)
    game.pose(state, scene, camera)
    show(scene.store, world, state.time)


@inline
def _hud(game: InScene, state: Any, screen: Any) -> None:
    game.hud(state, _scene_of(game, state), screen)


def rules_in_scene(game: Any, blank: np.ndarray) -> tuple[Any, ...]:
    """The fields of its `Rules`. The state gains a last field, which holds the scene."""
    packer = ScenePacker(game.scene, game.spares)
    world, names = packer.world(), list(blank.dtype.names or ())
    fields = [*[(name, blank.dtype[name]) for name in names], (SCENE_FIELD, world.dtype)]
    own, blank = blank, np.zeros((), np.dtype(fields, align=True))
    blank[names], blank[SCENE_FIELD] = own, world
    shared = Packed(packer.catalogue()), Outline(blank.dtype, SCENE_FIELD)
    setting = InScene(*shared, game.reset, game.step, game.pose, game.hud)
    return setting, blank, _reset, _step, _pose, _hud
