"""Things that may change between frames."""

from collections.abc import Callable
from typing import Any

from raylume.errors import RaylumeError


class Movable:
    """`state` is a new dictionary after each change, so engines see at a glance what moved."""

    __slots__ = ("state",)
    state: dict[str, Any]

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.state.items())
        return f"{type(self).__name__}({settings})"


def changed(states: list[dict[str, Any]], before: list[Any]) -> list[int]:
    """The numbers of the states that are not those of before."""
    return [index for index, old in enumerate(before) if states[index] is not old]


class Setting:
    """An attribute of a `Movable`, checked by `check(value, name)` whenever it is set."""

    def __init__(self, check: Callable[[Any, str], Any]) -> None:
        self.check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, owner: Movable | None, kind: type) -> Any:
        return self if owner is None else owner.state[self.name]

    def __set__(self, owner: Movable, value: Any) -> None:
        owner.state = {**getattr(owner, "state", {}), self.name: self.check(value, self.name)}


class Fixed:
    """A scene. Engines keep it packed, so of its own attributes only `camera` may be replaced."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) and name != "camera":
            raise RaylumeError(f"{name} cannot be replaced: build a new {type(self).__name__}")
        super().__setattr__(name, value)
