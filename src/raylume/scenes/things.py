"""What can be put in a scene: parts in general, those that stand somewhere, and groups of them."""

import copy
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.checks import Point
from raylume.errors import NotFound, RaylumeError
from raylume.scenes.editable import (
    PLACE,
    TRANSFORM,
    Editable,
    Setting,
    flag,
    optional,
    report_each,
    settings_of,
)
from raylume.scenes.keywords import GroupSettings, PartSettings
from raylume.scenes.materials import as_material
from raylume.scenes.posable import Posable
from raylume.scenes.transforms import (
    IDENTITY,
    IDENTITY_BYTES,
    Affine,
    checked_matrices,
    checked_scale,
    matrix_of,
    posed,
)

CUBE_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
NO_CORNERS = np.empty((0, 3))


class Part(Editable):
    """A thing, a light or a door. `scene[name]` finds it."""

    __slots__ = ()
    name = Setting(optional(partial(checks.instance, kind=str)), None)
    visible = Setting(flag, PLACE)

    def __init__(self, name: str | None = None, visible: bool = True) -> None:
        self.name, self.visible = name, visible

    def instance(self, **settings: Unpack[PartSettings]) -> Self:
        """Another one like it, with some settings changed."""
        other = copy.copy(self)
        other._assign(settings)
        return other

    def _assign(self, settings: Any) -> None:
        for name, value in settings.items():
            if not isinstance(getattr(type(self), name, None), Setting):
                checks.one_of(name, "each setting", settings_of(type(self)))
            setattr(self, name, value)


class Turning(TypedDict, total=False):
    name: str | None
    visible: bool
    solid: bool
    liquid: bool
    rotation: ArrayLike
    scale: ArrayLike
    transform: ArrayLike | None


class Placing(Turning, total=False):
    """The settings that every thing takes."""

    position: ArrayLike


class _Transform(Setting[Any]):
    """Kept as bytes, a thousand of which are split off or joined in microseconds."""

    def read(self, owner: Any) -> np.ndarray | None:
        data = owner._transform
        return None if data is None else np.frombuffer(data).reshape(4, 4)

    def write(self, owner: Any, value: bytes | None) -> None:
        owner._transform = value


def _checked_transform(value: Any, name: str) -> bytes | None:
    return None if value is None else checked_matrices(value, name, ())[0]


class Thing(Part):
    """A shape, mesh, group, sprite, point cloud or set of lines.

    Walkers and sight stop at what is `solid`, as shapes and meshes are at first, and sprites may
    be. Walkers swim in what is `liquid`.
    """

    __slots__ = ("_transform",)
    solid = Setting(flag)
    liquid = Setting(flag)
    position: Setting[Any] = Setting(checks.numbers, PLACE)
    rotation: Setting[Point] = Setting(checks.numbers, PLACE)
    scale = Setting(checked_scale, PLACE)
    transform = _Transform(_checked_transform, TRANSFORM)

    def __init__(self, **placing: Unpack[Placing]) -> None:
        self._state |= _UNPLACED
        self._transform: bytes | None = None
        self._assign(placing)

    def factors(self) -> tuple[Affine, Affine, Affine]:
        """From its own axes to its parent's is `after @ transform @ before @ own`: those three."""
        return posed(self.position, self.rotation, self.scale), IDENTITY, IDENTITY

    @property
    def matrix(self) -> np.ndarray:
        """3x4: `position`, `rotation`, `scale` and `transform` together."""
        after, before, _ = map(matrix_of, self.factors())
        return (after @ np.frombuffer(transform_bytes([self])).reshape(4, 4) @ before)[:3]

    def own_corners(self) -> np.ndarray:
        """Points, in its own axes, whose bounds hold it."""
        return CUBE_CORNERS

    def corners(self) -> np.ndarray:
        """The same points, in its parent's axes."""
        matrix = self.matrix @ matrix_of(self.factors()[2])
        return self.own_corners() @ matrix[:, :3].T + matrix[:, 3]


_UNPLACED = {
    "name": None,
    "visible": True,
    "solid": True,
    "liquid": False,
    "position": (0.0, 0.0, 0.0),
    "rotation": (0.0, 0.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}


def transform_bytes(things: Iterable[Thing]) -> bytes:
    """Their `transform`s, as 4x4 matrices of float64, end to end."""
    return b"".join([thing._transform or IDENTITY_BYTES for thing in things])


def set_transforms(things: list[Thing], matrices: ArrayLike) -> None:
    put_transforms(things, checked_matrices(matrices, "matrices", (len(things),)))


def put_transforms(things: list[Thing], checked: Iterable[bytes | None]) -> None:
    for thing, matrix in zip(things, checked, strict=True):
        thing._transform = matrix
    report_each(things, TRANSFORM)


def corners_of(parts: Iterable[Part]) -> np.ndarray:
    shown = (part.corners() for part in parts if isinstance(part, Thing) and part.visible)
    return np.concatenate([NO_CORNERS, *shown])


def named(parts: Iterable[Part], name: Any, owner: str) -> Any:
    """The first part with this name."""
    checks.instance(name, "the name", str)
    for part in parts:
        if part.name == name:
            return part
    raise NotFound(f"nothing in this {owner} is named {name!r}")


class _GroupMaterial(Setting[Any]):
    def read(self, owner: Any) -> Any:
        looks = [thing.material for thing in owner.parts if hasattr(thing, "material")]
        return looks[0] if looks and all(look == looks[0] for look in looks) else None

    def write(self, owner: Any, value: Any) -> None:
        for thing in owner.parts:
            if hasattr(thing, "material"):
                thing.material = value


class Group(Thing, Posable):
    """Things, and lights too, that move and hide as one. `group["wheel"]` finds a part by name.

    From a loaded model it takes an instance of each object. With `id`, all of it shows that
    number in `frame.ids`; otherwise each part has its own. Setting `material` repaints every part.
    It is placed as a `Mesh` is.
    """

    __slots__ = ("_depth", "_id", "_parts")
    _depth: int
    material = _GroupMaterial(lambda value, _: as_material(value), None)

    def __init__(self, parts: Any, *, id: int | None = None, **placing: Unpack[Placing]) -> None:
        if hasattr(parts, "as_parts"):
            parts = parts.as_parts()
        self._parts = checks.instances(parts, "a group's parts", Part)
        self._id = None if id is None else checks.whole(id, "id", 0, limits.ID)
        self._depth = 1 + max((p._depth for p in self._parts if isinstance(p, Group)), default=0)
        limits.enforce(self._depth, limits.GROUP_DEPTH, "groups within groups")
        members = list(self.descendants())
        if len(set(members)) < len(members):
            raise RaylumeError("a part is in this group twice; use `instance()` for another")
        super().__init__(**placing)

    @property
    def parts(self) -> tuple[Part, ...]:
        return self._parts

    @property
    def id(self) -> int | None:
        return self._id

    def __getitem__(self, name: str) -> Any:
        return named(self.descendants(), name, "group")

    def _members(self) -> Iterator[Part]:
        return self.descendants()

    def descendants(self) -> Iterator[Part]:
        """Its parts and theirs, each group before what it holds."""
        for part in self._parts:
            yield part
            if isinstance(part, Group):
                yield from part.descendants()

    def instance(self, **settings: Unpack[GroupSettings]) -> Self:
        """Another of the same, whose parts move by themselves. It may take another `id`."""
        other = copy.copy(self)
        other._parts = tuple(part.instance() for part in self._parts)
        if (id := settings.pop("id", self._id)) != self._id:
            other._id = None if id is None else checks.whole(id, "id", 0, limits.ID)
        other._assign(settings)
        return other

    def own_corners(self) -> np.ndarray:
        return corners_of(self._parts)
