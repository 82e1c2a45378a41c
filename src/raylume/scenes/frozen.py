"""Values that stay as they were checked, since kernels trust them. Their copies do too."""

from typing import Any, NoReturn, TypeVar

import numpy as np

from raylume.errors import RaylumeError

K = TypeVar("K")
V = TypeVar("V")


def freeze(value: Any) -> None:
    """Make every array in a value read-only, through any tuples and dictionaries."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    elif isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            freeze(item)


class Frozen:
    """Its constructor writes to `vars(self)`. NumPy would leave a copy's arrays writable."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise RaylumeError(f"{name} cannot be set: a {type(self).__name__} never changes")

    def __setstate__(self, state: dict[str, Any]) -> None:
        freeze(state)
        vars(self).update(state)


class FrozenDict(dict[K, V]):
    """Unlike a mapping proxy, it can be pickled."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RaylumeError("this table is read-only")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)
