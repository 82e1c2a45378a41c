"""A game's rules as hosts call them: compiled apart, so that one host's kernel serves all games."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import Controls
from raylume.games.game import GameState, Rules
from raylume.games.pacing import STEP
from raylume.scenes.camera import CameraRecord
from raylume.simd import Array, Linked, Packed, call_link, copy_record, inline, record_in
from raylume.simd.packing import AsBytes, Link
from raylume.world.data import World


class LinkedRules(NamedTuple):
    """Kernels that hold these see only the fields of `GameState` in a state."""

    blank: Any  # those fields of the state before a reset
    restart: Link
    advance: Link
    pose: Link
    hud: Link

    @classmethod
    def of(cls, rules: Rules, name: str, world: Packed, screen: Any = None) -> "LinkedRules":
        """For worlds and screens like these. With no screen, `hud` must not be called."""
        code, state = Linked(name), rules.blank
        bound = Packed(code.script.adopt(rules))
        restart = code.add(_restart, bound, state, 0, 0)
        advance = code.add(_advance, bound, state, Controls.zeros())
        pose = code.add(_pose, bound, state, world, CameraRecord.zeros())
        hud = restart if screen is None else code.add(_hud, bound, state, screen)
        return cls(_common_fields(state), restart, advance, pose, hud)

    @property
    def code(self) -> Linked:
        linked: Linked = self.restart.owner
        return linked

    def bound_to(self, rules: Rules) -> "LinkedRules":
        """The same code, working on the memory of other rules like these, for another thread."""
        bound = Packed(self.code.script.adopt(rules))
        links = [Link(self.code, link.name, bound, link.layout.parts) for link in self[1:]]
        return LinkedRules(self.blank, *links)

    def new_states(self, count: int) -> np.ndarray:
        """Python sees all of their fields. Kernels reach one through `state_at`."""
        return np.zeros(count, self.restart.bound.value.blank.dtype).view(AsBytes)

    def naming_faults(self) -> AbstractContextManager[None]:
        """Call kernels within this, so that an error in a user's rules names its line."""
        return self.code.naming_faults()


def _common_fields(state: np.ndarray) -> np.ndarray:
    """A copy that has only those of `GameState`, each where the state has it."""
    names = list(GameState.dtype.names or ())
    fields: Any = state.dtype.fields
    formats, offsets = zip(*[fields[name] for name in names], strict=True)
    common = np.zeros((), {"names": names, "formats": formats, "offsets": offsets})
    common[...] = state[names]
    return common


@inline
def _restart(rules: Rules, state: GameState, seed: int, option: int) -> None:
    copy_record(state, rules.blank)
    state.seed, state.option = seed, option
    rules.reset(rules.setting, state)


@inline
def _advance(rules: Rules, state: GameState, controls: Controls) -> None:
    rules.step(rules.setting, state, controls, STEP)
    state.time += STEP


@inline
def _pose(rules: Rules, state: GameState, world: World, camera: CameraRecord) -> None:
    rules.pose(rules.setting, state, world, camera)


@inline
def _hud(rules: Rules, state: GameState, screen: Any) -> None:
    rules.hud(rules.setting, state, screen)


@inline
def state_at(rules: LinkedRules, states: Array, index: int) -> GameState:
    """One of the states that `new_states` made."""
    return record_in(states[index], rules.blank)


@inline
def restart(rules: LinkedRules, state: GameState, seed: int, option: int) -> None:
    call_link(rules.restart, state, seed, option)


@inline
def advance(rules: LinkedRules, state: GameState, controls: Controls) -> None:
    call_link(rules.advance, state, controls)


@inline
def pose(rules: LinkedRules, state: GameState, world: World, camera: CameraRecord) -> None:
    call_link(rules.pose, state, world, camera)


@inline
def draw_hud(rules: LinkedRules, state: GameState, screen: Any) -> None:
    call_link(rules.hud, state, screen)
