"""A game's rules as hosts call them: compiled apart, so that one host's kernel serves all games."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import Controls
from raylume.games.game import GameState, Rules
from raylume.games.pacing import STEP
from raylume.games.scene.rules import SCENE_FIELD
from raylume.scenes.camera import CameraRecord
from raylume.simd import (
    INF,
    Array,
    Linked,
    Packed,
    call_link,
    fail,
    inline,
    length,
    overwrite,
    record_in,
    routine,
)
from raylume.simd.packing import AsBytes, Link
from raylume.world.data import World


class LinkedRules(NamedTuple):
    """Kernels that hold these see only the fields of `GameState` in a state."""

    blank: Any  # those fields of the state before a reset
    whole_blank: Array  # one row, with all of its fields
    reset: Link
    step: Link
    pose: Link
    hud: Link

    @classmethod
    def of(cls, rules: Rules, world: Packed, screen: Any = None) -> "LinkedRules":
        """For worlds and screens like these. With no screen, `hud` must not be called."""
        code, names = Linked(), rules.blank.dtype.names
        state = _with_only(rules.blank, [field for field in names if field != SCENE_FIELD])
        bound = Packed(code.script.adopt(rules._replace(blank=0)))
        reset = code.add(_reset, bound, state)
        step = code.add(_step, bound, state, Controls.zeros())
        posing = _checked_pose if code.script else _pose
        pose = code.add(posing, bound, state, world, CameraRecord.zeros())
        hud = reset if screen is None else code.add(_hud, bound, state, screen)
        common = _with_only(state, list(GameState.dtype.names or ()))
        return cls(common, _as_row(rules.blank), reset, step, pose, hud)

    @property
    def code(self) -> Linked:
        linked: Linked = self.reset.owner
        return linked

    def bound_to(self, rules: Rules) -> "LinkedRules":
        """The same code, working on the memory of other rules like these, for another thread."""
        bound = Packed(self.code.script.adopt(rules._replace(blank=0)))
        links = [Link(self.code, link.name, bound, link.layout.parts) for link in self[2:]]
        return LinkedRules(self.blank, _as_row(rules.blank), *links)

    def new_states(self, count: int) -> np.ndarray:
        """Python sees all of their fields. Kernels reach one through `state_at`."""
        return np.zeros(count, self.whole_blank.dtype).view(AsBytes)

    def naming_faults(self) -> AbstractContextManager[None]:
        """Call kernels within this, so that an error in a user's rules names its line."""
        return self.code.naming_faults()


def _as_row(state: np.ndarray) -> np.ndarray:
    return state.reshape(1).view(AsBytes)


def _with_only(state: np.ndarray, names: list[str]) -> np.ndarray:
    """A copy with some of its fields, each where it was. Its type knows nothing of the rest."""
    fields: Any = state.dtype.fields
    formats, offsets = zip(*[fields[name] for name in names], strict=True)
    copy = np.zeros((), {"names": names, "formats": formats, "offsets": offsets})
    copy[...] = state[names]
    return copy


@inline
def _reset(rules: Rules, state: GameState) -> None:
    rules.reset(rules.setting, state)


@inline
def _step(rules: Rules, state: GameState, controls: Controls) -> None:
    rules.step(rules.setting, state, controls, STEP)


@inline
def _pose(rules: Rules, state: GameState, world: World, camera: CameraRecord) -> None:
    rules.pose(rules.setting, state, world, camera)


@inline
def _checked_pose(rules: Rules, state: GameState, world: World, camera: CameraRecord) -> None:
    rules.pose(rules.setting, state, world, camera)
    _check_places(world, camera)


@routine
def _check_places(world: World, camera: CameraRecord) -> None:
    """The engines check nothing, and would draw a black picture or worse."""
    if not length(camera.eye) + length(camera.target) < INF:
        fail("`pose` left the camera at NaN or infinity. Was a number divided by zero?")
    for number in range(len(world.bodies)):
        if not length(world.bodies[number].position) < INF:
            fail("`pose` left object # at NaN or infinity. Was a number divided by zero?", number)
    for number in range(len(world.sprites)):
        if not length(world.sprites[number].position) < INF:
            fail("`pose` left sprite # at NaN or infinity. Was a number divided by zero?", number)


@inline
def _hud(rules: Rules, state: GameState, screen: Any) -> None:
    rules.hud(rules.setting, state, screen)


@inline
def state_at(rules: LinkedRules, states: Array, index: int) -> GameState:
    """One of the states that `new_states` made."""
    return record_in(states[index], rules.blank)


@inline
def restart(rules: LinkedRules, state: GameState, seed: int, option: int) -> None:
    overwrite(state, rules.whole_blank[0])
    state.seed, state.option = seed, option
    call_link(rules.reset, state)


@inline
def advance(rules: LinkedRules, state: GameState, controls: Controls) -> None:
    call_link(rules.step, state, controls)
    state.time += STEP


@inline
def pose(rules: LinkedRules, state: GameState, world: World, camera: CameraRecord) -> None:
    call_link(rules.pose, state, world, camera)


@inline
def draw_hud(rules: LinkedRules, state: GameState, screen: Any) -> None:
    call_link(rules.hud, state, screen)
