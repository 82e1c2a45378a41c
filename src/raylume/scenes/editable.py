"""What can change between frames, and how those who follow it learn what has."""

import weakref
from collections import deque
from collections.abc import Callable
from itertools import chain, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

T = TypeVar("T")

WHOLE, PLACE, TRANSFORM, POSE = range(4)
"""What an edit outdates of a thing: all, where and whether it shows, one matrix, or its pose."""


class Changes:
    """The edits that one follower has yet to take in. Editing the same thing twice counts once."""

    __slots__ = ("__weakref__", "_reference", "pending")

    def __init__(self) -> None:
        self.pending: tuple[dict[Any, None], ...] = {}, {}, {}, {}
        self._reference = weakref.ref(self)

    def __bool__(self) -> bool:
        return any(self.pending)

    def watch(self, subject: "Editable") -> None:
        if self._reference not in subject._watchers:
            subject._watchers = (
                *[w for w in subject._watchers if w() is not None],
                self._reference,
            )

    def unwatch(self, subject: "Editable") -> None:
        subject._watchers = tuple([w for w in subject._watchers if w is not self._reference])

    def take(self, extent: int) -> list[Any]:
        """The oldest first. Another thread may go on editing meanwhile, and nothing is lost."""
        taken = list(self.pending[extent])
        deque(map(self.pending[extent].pop, taken, repeat(None)), 0)
        return taken


class Editable:
    """Something with `Setting`s. A copy of it has the same values and no followers."""

    __slots__ = ("_state", "_watchers")
    _state: dict[str, Any]
    _watchers: tuple[weakref.ref[Changes], ...]

    def __new__(cls, *_: Any, **__: Any) -> Self:
        editable = super().__new__(cls)
        editable._state, editable._watchers = {}, ()
        return editable

    def __getstate__(self) -> Any:
        attributes, slots = object.__getstate__(self)  # type: ignore[misc]
        return attributes, slots | {"_state": dict(self._state), "_watchers": ()}  # type: ignore[has-type]

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._state)
        return f"{type(self).__name__}({settings})"

    def _report(self, what: Any, extent: int = WHOLE) -> None:
        for watcher in self._watchers:
            if (changes := watcher()) is not None:
                changes.pending[extent][what] = None

    def _report_setting(self, name: str, extent: int) -> None:
        self._report(self, extent)

    def _report_leaving(self, part: "Editable") -> None:
        """A follower that never saw the part need not keep it alive to hear that it has gone."""
        for watcher in self._watchers:
            if (changes := watcher()) is None:
                continue
            if watcher in part._watchers:
                changes.pending[WHOLE][part] = None
            else:
                changes.pending[WHOLE].pop(part, None)


class Setting(Generic[T]):
    """An attribute that `check(value, name)` vets. With `extent=None`, no follower is told."""

    def __init__(self, check: Callable[[Any, str], T], extent: int | None = WHOLE) -> None:
        self.check, self.extent = check, extent

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: Editable, kind: type) -> T: ...
    def __get__(self, owner: Any, kind: type) -> Any:
        return self if owner is None else self.read(owner)

    def __set__(self, owner: Editable, value: Any) -> None:
        self.write(owner, self.check(value, self.name))
        if owner._watchers and self.extent is not None:
            owner._report_setting(self.name, self.extent)

    def read(self, owner: Any) -> Any:
        return owner._state[self.name]

    def write(self, owner: Any, value: T) -> None:
        owner._state[self.name] = value


class Choice(Setting[T]):
    """A setting with a few named values, to which a type checker holds assignments too."""

    if TYPE_CHECKING:

        def __set__(self, owner: Editable, value: T) -> None: ...


def settings_of(kind: type) -> dict[str, Setting[Any]]:
    found = {name: getattr(kind, name) for base in kind.__mro__[::-1] for name in vars(base)}
    return {name: value for name, value in found.items() if isinstance(value, Setting)}


def report_each(subjects: list[Any], extent: int) -> None:
    """Report the same edit of many subjects, which mostly have the same followers."""
    audiences = set(map(attrgetter("_watchers"), subjects))
    if len(audiences) > 1:
        for subject in subjects:
            subject._report(subject, extent)
        return
    for watcher in chain.from_iterable(audiences):
        if (changes := watcher()) is not None:
            changes.pending[extent].update(dict.fromkeys(subjects))


def flag(value: Any, name: str) -> bool:
    return bool(value)


def optional(check: Callable[[Any, str], T]) -> Callable[[Any, str], T | None]:
    return lambda value, name: None if value is None else check(value, name)
