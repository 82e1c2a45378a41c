"""Reading and setting, by name, the fields of many games' states."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError

_SET_BY_RESTART = "seed", "option"


def field_of(states: np.ndarray, name: Any, role: str) -> np.ndarray:
    """A view of one field in every state. It is a number, or an array of them."""
    usable = [n for n in states.dtype.names or () if states.dtype[n].base.kind in "biuf"]
    return np.asarray(states)[checks.one_of(name, role, usable)]


def starting_bytes(blank: np.ndarray, given: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where in a state the fields that are given lie, and those bytes for each game."""
    if not isinstance(given, Mapping):
        raise checks.refusal("state", "a dictionary of its fields", given)
    offsets, columns = [np.zeros(0, np.int64)], [np.zeros((count, 0), np.uint8)]
    for name, value in given.items():
        field = field_of(blank, name, "each field in state")
        if name in _SET_BY_RESTART:
            raise RaylumeError(f"state cannot set {name}: give it as `{name}=` instead")
        values = _for_each(value, f"state[{name!r}]", field, count)
        offsets.append(blank.dtype.fields[name][1] + np.arange(field.nbytes))  # type: ignore[index]
        columns.append(values.reshape(count, -1).view(np.uint8))
    return np.concatenate(offsets), np.concatenate(columns, axis=1)


def _for_each(value: Any, name: str, field: np.ndarray, count: int) -> np.ndarray:
    values, shape = checks.numeric_array(value, name), (count, *field.shape)
    if values.shape not in (field.shape, shape):
        wanted = f"{field.shape} for all environments, or {shape} for each its own"
        raise checks.refusal(f"the shape of {name}", wanted, values.shape)
    with np.errstate(all="ignore"):
        stored = values.astype(field.dtype)
    if field.dtype.kind != "f" and (stored != values).any():
        raise checks.refusal(name, f"what a field of {field.dtype} can hold", value)
    return np.broadcast_to(stored, shape).copy()
