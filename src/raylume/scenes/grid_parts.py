"""What a grid level is built of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.editable import Setting
from raylume.scenes.frozen import Frozen, FrozenDict
from raylume.scenes.sprites import Flipbook
from raylume.scenes.textures import Texture, as_texture
from raylume.scenes.things import Part

Cell = tuple[int, int]
_STEPS = (1, 0), (-1, 0), (0, 1), (0, -1)


def checked_cells(cells: Any, name: str) -> np.ndarray:
    array = checks.numeric_array(cells, name)
    if array.ndim != 2 or array.size == 0:
        raise checks.refusal(f"the shape of {name}", "(rows, columns), both above 0", array.shape)
    limits.enforce(max(array.shape), limits.GRID_SIDE, "cells along a side")
    return checks.index_array(array, name, limits.WALL_NUMBER, np.uint16)


def numbers_in(cells: np.ndarray) -> list[int]:
    """Those that occur, besides 0."""
    return (np.flatnonzero(np.bincount(cells.ravel())[1:]) + 1).tolist()


@dataclass(frozen=True)
class Wall:
    """A block that fills its cell up to `height`. Holes in its texture can be seen through.

    With `fps`, `texture` is a list of pictures that it shows in turn.
    """

    texture: Any
    height: float = 1.0
    fps: float | None = None

    def __post_init__(self) -> None:
        look, fps = self.texture, self.fps
        if fps is not None:
            look = Flipbook(look.frames if isinstance(look, Flipbook) else look, fps)
        elif isinstance(look, list | tuple) and look and isinstance(look[0], str | Texture):
            raise RaylumeError("a wall with several textures needs `fps`")
        vars(self)["texture"] = as_texture(look)
        vars(self)["height"] = checks.number(self.height, "a wall's height", 0.001, 1000)


def as_wall(look: Any, name: str = "") -> Wall:
    return look if isinstance(look, Wall) else Wall(look)


class Tiles(Frozen):
    """A floor or a ceiling that differs by cell: `textures[number]`, and nothing where it is 0."""

    cells: np.ndarray
    textures: Mapping[int, Texture]

    def __init__(self, cells: ArrayLike, textures: Mapping[int, Any]) -> None:
        checked = checked_cells(cells, "tiles")
        checks.instance(textures, "textures", Mapping)  # type: ignore[type-abstract]
        if missing := [number for number in numbers_in(checked) if number not in textures]:
            raise RaylumeError(f"tile {missing[0]} has no texture")
        looks = {checked_number(n): as_texture(look) for n, look in textures.items() if n != 0}
        vars(self).update(cells=checked, textures=FrozenDict(looks))


def checked_number(number: Any, name: str = "the number of a wall or a tile") -> int:
    return checks.whole(number, name, 1, limits.WALL_NUMBER)


class Fixture(Part):
    """A part that is built into one cell of a level."""

    __slots__ = ("_cell",)

    def __init__(self, cell: ArrayLike, name: str | None, visible: bool) -> None:
        super().__init__(name, visible)
        label = f"a {type(self).__name__.lower()}'s cell"
        x, y = (int(checks.number(value, label, 0)) for value in checks.numbers(cell, label, 2))
        self._cell = x, y

    @property
    def cell(self) -> Cell:
        return self._cell

    def moved(self, cell: Cell) -> Self:
        """Another one like it, in another cell."""
        other = self.instance()
        Fixture.__init__(other, cell, self.name, self.visible)
        return other


class Door(Fixture):
    """A panel across the middle of the cell (x, y). It slides aside as `open` goes from 0 to 1."""

    __slots__ = ()
    texture = Setting(lambda value, _: as_texture(value))
    open = Setting(partial(checks.number, low=0, high=1))

    def __init__(
        self,
        texture: Any,
        cell: ArrayLike,
        open: float = 0.0,
        *,
        name: str | None = None,
        visible: bool = True,
    ) -> None:
        super().__init__(cell, name, visible)
        self.texture, self.open = texture, open


def _checked_step(value: Any, name: str) -> Cell:
    step = checks.numbers(value, name, 2)
    if step not in _STEPS:
        raise checks.refusal(name, f"one of {', '.join(map(str, _STEPS))}", value)
    return int(step[0]), int(step[1])


class SlidingWall(Fixture):
    """A block in the empty cell (x, y) that looks like any wall, until it slides away.

    `wall` is a colour, a texture or a `Wall`. It stands `slid` cells from its own toward
    `direction`, such as (1, 0) for east. Walls, doors and other sliding walls hide the part of it
    that enters their cells.
    """

    __slots__ = ()
    wall = Setting(as_wall)
    direction = Setting(_checked_step)
    slid = Setting(partial(checks.number, low=0, high=limits.GRID_SIDE))

    def __init__(
        self,
        wall: Any,
        cell: ArrayLike,
        direction: ArrayLike = (1, 0),
        slid: float = 0.0,
        *,
        name: str | None = None,
        visible: bool = True,
    ) -> None:
        super().__init__(cell, name, visible)
        self.wall, self.direction, self.slid = wall, direction, slid

    @property
    def corner(self) -> tuple[float, float]:
        """Where its south-west corner is now."""
        (x, y), (dx, dy) = self.cell, self.direction
        return x + dx * self.slid, y + dy * self.slid
