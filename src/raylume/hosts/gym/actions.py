"""What a learner's actions do to a game's controls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from raylume import checks
from raylume.errors import RaylumeError, located
from raylume.games.controls import Controls

_AXES = "move_x", "move_y", "turn", "tilt", "look_x", "look_y", "pointer_x", "pointer_y"
_BUTTONS = "held", "pressed"


class Choices:
    """Each action is one of a list. A game's order is its row in `controls`."""

    def __init__(self, listed: Sequence[Any]) -> None:
        self.controls = Controls.zeros(len(listed))
        for number, action in enumerate(listed):
            with located(f"action {number}"):
                self.controls[number] = _controls_of(action)

    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(self.controls))

    def order(self, action: Any) -> int:
        action = action[()] if isinstance(action, np.ndarray) else action
        return checks.whole(action, "the action", 0, len(self.controls) - 1)

    def orders(self, actions: Any, count: int) -> np.ndarray:
        return _shaped(checks.index_array(actions, "actions", len(self.controls) - 1), (count,))


class Axes:
    """An action is a number from -1 to 1 for each axis. Each game has a row in `controls`."""

    def __init__(self, names: Sequence[str], count: int) -> None:
        self._names = [checks.one_of(name, "each axis in actions", _AXES) for name in names]
        if len(set(names)) < len(names):
            raise RaylumeError("actions names an axis twice")
        self.controls = Controls.zeros(count)

    def space(self) -> spaces.Space[Any]:
        return spaces.Box(-1, 1, (len(self._names),), np.float32)

    def order(self, action: Any) -> int:
        return self.orders(_shaped(action, (len(self._names),))[None], 1).item()

    def orders(self, actions: Any, count: int) -> np.ndarray:
        """Like a stick, an axis stops at its ends, which a Gaussian policy often passes."""
        actions = _shaped(actions, (count, len(self._names)))
        if np.isnan(actions).any():
            raise RaylumeError("an action is NaN")
        for name, values in zip(self._names, actions.clip(-1, 1).T, strict=True):
            self.controls[name] = values
        return np.arange(count)


def actions_from(given: Any, count: int) -> Choices | Axes:
    """From a `Game`'s `actions`, for `count` games."""
    if isinstance(given, str) or not isinstance(given, Sequence) or not given:
        raise checks.refusal("actions", "a list of dictionaries, or of the names of axes", given)
    return Axes(given, count) if isinstance(given[0], str) else Choices(given)


def _controls_of(action: Any) -> np.ndarray:
    """A button that is pressed is held too, and the other way round, unless both are given."""
    if not isinstance(action, Mapping):
        raise checks.refusal("it", 'a dictionary such as {"move_y": 1}', action)
    fields: dict[str, float] = {}
    for name, value in action.items():
        if checks.one_of(name, "each control", _AXES + _BUTTONS) in _AXES:
            fields[name] = checks.number(value, name)
        else:
            fields[name] = checks.whole(value, name, 0, 2**63 - 1)
            fields = dict.fromkeys(_BUTTONS, fields[name]) | fields
    return Controls.of(**fields)


def _shaped(actions: Any, shape: tuple[int, ...]) -> np.ndarray:
    actions = checks.numeric_array(actions, "actions")
    if actions.shape != shape:
        raise checks.refusal("the shape of actions", str(shape), actions.shape)
    return actions
