"""What scenes, grid levels and Quake maps have in common: parts, their ids, and the air."""

import copy
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import NotFound, RaylumeError
from raylume.scenes.camera import Camera
from raylume.scenes.editable import Editable, Setting, optional
from raylume.scenes.environment import as_environment
from raylume.scenes.frozen import freeze
from raylume.scenes.keys import Key
from raylume.scenes.lights import Light
from raylume.scenes.materials import Fog
from raylume.scenes.sprites import Sprite
from raylume.scenes.textures import as_amount_of_light
from raylume.scenes.things import Group, Part, Thing, named, set_transforms

P = TypeVar("P", bound=Part)
NO_ID = -1
_PREVIEW_SIZE = 480, 300


class Entry(NamedTuple):
    """A part's place in one scene."""

    id: int  # as `frame.ids` shows it
    parent: Group | None
    is_id_shared: bool  # with the rest of a group that has one for all


class _OwnCamera(Setting[Camera]):
    def write(self, owner: Any, value: Camera) -> None:
        value._enter(owner.up)
        super().write(owner, value)


class BaseScene(Editable):
    """Any of the three kinds of scene. An assignment either takes effect or raises."""

    up: tuple[float, float, float]
    takes: ClassVar[tuple[type[Part], ...]] = Thing, Light
    answers: ClassVar[Any]
    """`raylume.query.answers`, which the package hands down: queries are built on scenes."""
    _render: ClassVar[Any]
    """`raylume.render`, which is handed down too."""
    camera = _OwnCamera(partial(checks.instance, kind=Camera), None)
    keys = Setting(partial(checks.instances, kind=Key), None)
    ambient = Setting(as_amount_of_light)
    fog = Setting(optional(partial(checks.instance, kind=Fog)))
    environment = Setting(optional(as_environment))

    def __init__(self, first_id: int, ambient: Any, fog: Fog | None, keys: Iterable[Key]) -> None:
        self._entries: dict[Part, Entry] = {}
        self._owners: dict[int, list[Part]] = {}  # by id; groups may be given the same one
        self._lists: dict[type, tuple[Any, ...]] = {}
        self._next_id, self._light_count = first_id, 0
        self.ambient, self.fog, self.keys, self.environment = ambient, fog, keys, None

    if not TYPE_CHECKING:  # Seeing this, a type checker would allow any name.

        def __setattr__(self, name: str, value: Any) -> None:
            known = getattr(type(self), name, None)
            if not (name[0] == "_" or isinstance(known, Setting) or getattr(known, "fset", None)):
                is_listed = name in ("things", "objects", "lights", "sprites", "doors")
                advice = ": use `add` and `remove`" if is_listed else ""
                raise RaylumeError(f"a {type(self).__name__}'s {name} cannot be set{advice}")
            super().__setattr__(name, value)

    def __getstate__(self) -> Any:
        attributes, slots = super().__getstate__()
        own = {name: copy.copy(value) for name, value in attributes.items() if name[0] == "_"}
        return attributes | own | {"_lists": {}}, slots

    def __setstate__(self, state: Any) -> None:
        attributes, slots = state
        freeze({name: value for name, value in attributes.items() if name[0] != "_"})
        vars(self).update(attributes)
        self._state = slots["_state"]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._entries):,} parts>"

    def _repr_png_(self) -> bytes:
        """What its camera sees, for a notebook."""
        return BaseScene._render(self, size=_PREVIEW_SIZE, samples=4)._repr_png_()

    def _report_setting(self, name: str, extent: int) -> None:
        self._report(name)

    @property
    def things(self) -> tuple[Thing, ...]:
        """All that was added but lights and doors, in order."""
        return self._listed(Thing)

    @property
    def lights(self) -> tuple[Light, ...]:
        return self._listed(Light)

    @property
    def sprites(self) -> tuple[Sprite, ...]:
        return self._listed(Sprite)

    def _listed(self, kind: type[P]) -> tuple[P, ...]:
        if kind not in self._lists:
            self._lists[kind] = tuple(
                part
                for part, entry in self._entries.items()
                if entry.parent is None and isinstance(part, kind)
            )
        return self._lists[kind]

    def entries(self) -> dict[Part, Entry]:
        """Every part, within groups too. A group comes before its own."""
        return self._entries

    def __contains__(self, part: object) -> bool:
        """Whether a part, or one with this name, is here."""
        if isinstance(part, str):
            return any(other.name == part for other in self._entries)
        return isinstance(part, Part) and part in self._entries

    def __getitem__(self, name: str) -> Any:
        """The first part with this name, within groups too."""
        return named(self._entries, name, "scene")

    __iter__ = None  # Or Python would try `scene[0]`, `scene[1]` and so on.

    def add(self, part: P) -> P:
        """Add a thing or a light, and return it. It gets an id that nothing here has ever had."""
        if isinstance(part, Part) and part in self._entries:
            raise RaylumeError("this is already in the scene; add its `instance()` for another")
        self._add_all([part])
        return part

    def _add_all(self, parts: Iterable[Part]) -> None:
        """The parts are numbered in turn, and then what their groups hold."""
        tops = [self._checked_part(part, None) for part in parts]
        family: list[tuple[Part, Group | None]] = [(part, None) for part in tops]
        seen = set(tops)
        for group, _ in family:  # The list grows as groups are opened.
            for part in group.parts if isinstance(group, Group) else ():
                if part in seen or part in self._entries:
                    raise RaylumeError("a part of this group is already in the scene")
                seen.add(part)
                family.append((self._checked_part(part, group), group))  # type: ignore[arg-type]
        lights = self._light_count + sum(isinstance(part, Light) for part, _ in family)
        limits.enforce(lights, limits.LIGHTS, "lights")
        limits.enforce(len(self._entries) + len(family) - lights, limits.OBJECTS, "objects")
        limits.enforce(self._next_id + len(family), limits.ID, "ids given out")
        is_first = not self._entries
        for part, parent in family:
            # At the start an object's id is its index, whatever ids groups were given.
            while not (is_first and parent is None) and self._next_id in self._owners:
                self._next_id += 1
            self._enter(part, parent)
        self._lists = {}

    def _checked_part(self, part: Any, group: Any) -> Part:
        if not isinstance(part, self.takes if group is None else BaseScene.takes):
            advice = "; put a loaded model in a Group" if isinstance(part, BaseScene) else ""
            raise RaylumeError(
                f"a {type(self if group is None else group).__name__} "
                f"cannot hold a {type(part).__name__}{advice}"
            )
        return part

    def _enter(self, part: Part, parent: Group | None) -> None:
        above = None if parent is None else self._entries[parent]
        if isinstance(part, Light):
            entry = Entry(NO_ID, parent, False)
        elif above is not None and above.is_id_shared:
            entry = Entry(above.id, parent, True)
        else:
            own, fresh = part.id if isinstance(part, Group) else None, self._new_id(part)
            entry = Entry(fresh if own is None else own, parent, own is not None)
        if part in self._entries:  # Listed twice, it is drawn once; later parts keep their numbers.
            return
        if entry.id != NO_ID and not (above and above.is_id_shared):
            self._owners[entry.id] = [*self._owners.get(entry.id, ()), part]
        self._entries[part] = entry
        self._light_count += isinstance(part, Light)
        self._report(part)

    def _new_id(self, part: Part) -> int:
        self._next_id += 1
        return self._next_id - 1

    def remove(self, part: Part) -> None:
        """Take out what `add` put in. Other ids stay as they are."""
        if self._entry(part).parent is not None:
            raise RaylumeError("this is a part of a group: hide it, or remove the whole group")
        for member in [part, *(part.descendants() if isinstance(part, Group) else ())]:
            id = self._entries.pop(member).id
            if owners := [owner for owner in self._owners.pop(id, ()) if owner is not member]:
                self._owners[id] = owners
            self._light_count -= isinstance(member, Light)
            self._report_leaving(member)
        self._lists = {}

    def _entry(self, part: Any) -> Entry:
        if part not in self or isinstance(part, str):
            raise NotFound(f"this {type(part).__name__} is not a part of the scene")
        return self._entries[part]

    def id_of(self, thing: Part) -> int:
        """The number that `frame.ids` shows for a thing."""
        if (id := self._entry(thing).id) == NO_ID:
            raise RaylumeError("a light is never in a picture, so it has no id")
        return id

    def by_id(self, id: int) -> Any:
        """The thing that shows this number in `frame.ids`; for a group with an `id`, the group."""
        if owners := self._owners.get(checks.whole(id, "the id", -1, 2**31 - 1)):
            return owners[-1]
        raise NotFound(f"no thing in this scene has the id {id}")

    def sees(self, a: Any, b: Any) -> bool:
        """Whether nothing solid and opaque lies between two points, walkers or things."""
        return self.answers.sees(self, a, b)

    def contents_at(self, point: Any) -> str:
        """What fills a point: "air", "solid", "water" or, in a Quake map, "slime" or "lava"."""
        return self.answers.contents_at(self, point)

    def set_transforms(self, things: Iterable[Thing], matrices: ArrayLike) -> None:
        """Set each thing's `transform` from an (N, 4, 4) array, far faster than one at a time."""
        set_transforms(self._checked_things(things), matrices)

    def _checked_things(self, things: Iterable[Thing]) -> list[Thing]:
        things = list(checks.instance(things, "things", Iterable))  # type: ignore[type-abstract]
        if not all(issubclass(kind, Thing) for kind in set(map(type, things))):
            checks.instances(things, "things", Thing)
        if not all(map(self._entries.__contains__, things)):
            raise NotFound("one of the things is not a part of the scene")
        return things
