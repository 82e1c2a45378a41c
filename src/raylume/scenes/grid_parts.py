"""What a grid level is furnished with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.scenes.movable import Movable, Setting
from raylume.scenes.textures import Texture, as_texture, is_color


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
    """A block that fills its cell up to `height`. Holes in its texture can be seen through."""

    texture: Any
    height: float = 1.0

    def __post_init__(self) -> None:
        vars(self)["texture"] = as_texture(self.texture)
        vars(self)["height"] = checks.number(self.height, "a wall's height", 0.001, 1000)


@dataclass(frozen=True, eq=False)
class Tiles:
    """A floor or a ceiling that differs by cell: `textures[number]`, and nothing where it is 0."""

    cells: Any
    textures: Mapping[int, Any]

    def __post_init__(self) -> None:
        cells = checked_cells(self.cells, "tiles")
        checks.instance(self.textures, "textures", Mapping)  # type: ignore[type-abstract]
        used = numbers_in(cells)
        if missing := [number for number in used if number not in self.textures]:
            raise RaylumeError(f"tile {missing[0]} has no texture")
        vars(self).update(cells=cells, textures={n: as_texture(self.textures[n]) for n in used})


class Door(Movable):
    """A panel across the middle of the cell (x, y). It slides aside as `open` goes from 0 to 1."""

    __slots__ = ("_cell", "_texture")
    open = Setting(partial(checks.number, low=0, high=1))

    def __init__(self, texture: Any, cell: tuple[int, int], open: float = 0.0) -> None:
        self._texture = as_texture(texture)
        place = checks.numbers(cell, "a door's cell", 2)
        x, y = (int(checks.number(value, "a door's cell", 0)) for value in place)
        self._cell = x, y
        self.open = open

    @property
    def texture(self) -> Texture:
        return self._texture

    @property
    def cell(self) -> tuple[int, int]:
        return self._cell


class Sprite(Movable):
    """A picture that stands at (x, y) and turns to the viewer.

    A list of textures is an animation at `fps`. With `directions=8`, each of its frames is eight
    textures: from the front, then as the viewer walks round anticlockwise. `facing` is a yaw.
    The first texture is `height` tall and the others share its scale.
    """

    __slots__ = ("_directions", "_textures")
    position = Setting(partial(checks.numbers, count=2))
    height = Setting(partial(checks.number, low=1e-4, high=1e4))
    elevation = Setting(checks.number)
    facing = Setting(checks.number)
    fps = Setting(partial(checks.number, low=0, high=1000))
    frame = Setting(partial(checks.whole, low=0, high=1 << 30))
    visible = Setting(lambda value, _: bool(value))

    def __init__(
        self,
        texture: Any,
        position: Any,
        *,
        height: float = 1.0,
        elevation: float = 0.0,
        facing: float = 0.0,
        directions: int = 1,
        fps: float = 8.0,
        frame: int = 0,
        visible: bool = True,
    ) -> None:
        is_list = isinstance(texture, list | tuple) and not is_color(texture)
        self._textures = tuple(map(as_texture, texture if is_list else [texture]))
        self._directions = checks.whole(directions, "directions", 1, 360)
        if not self._textures or len(self._textures) % directions:
            raise RaylumeError(
                f"a sprite with {directions} directions needs that many textures for each frame, "
                f"and has {len(self._textures)}"
            )
        self.position, self.height, self.elevation = position, height, elevation
        self.facing, self.fps, self.frame, self.visible = facing, fps, frame, visible

    @property
    def textures(self) -> tuple[Texture, ...]:
        return self._textures

    @property
    def directions(self) -> int:
        return self._directions
