"""Levels on a grid, for the ray caster.

x is the column and y counts rows from the last one, so north is up in a file. z is up.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.scenes.camera import Camera
from raylume.scenes.grid_parts import Door, Sprite, Tiles, Wall, checked_cells, numbers_in
from raylume.scenes.materials import Fog
from raylume.scenes.movable import Fixed
from raylume.scenes.textures import as_texture

_CLASSIC_WALLS = ("red", "lime", "blue", "white", "yellow", "cyan", "magenta", "orange", "grey")
CLASSIC_FLOOR, CLASSIC_CEILING = (48, 48, 48), (98, 98, 98)
EYE_HEIGHT = 0.5
FOV = 66.0
_MOST_LINES = 256
"""The rows, and the columns, that are searched for a good view: those nearest the middle."""
_LONG_VIEW = 12


class GridLevel(Fixed):
    """`cells` is a 2D array, row 0 to the north: 0 is empty, any other number a wall.

    `walls` maps numbers to a colour, a texture or a `Wall`. `floor` and `ceiling` are a colour,
    a texture or `Tiles`. `sky` is a colour or a panorama; with one, there is no ceiling unless
    you give that too. Faces that point along y are dimmed by `side_shade`. `start` is (x, y) or
    (x, y, yaw). Only the sprites and the doors can change afterwards.
    """

    up = (0.0, 0.0, 1.0)
    FLOOR_ID = 0  # A wall's id is its number.
    CEILING_ID = limits.WALL_NUMBER + 1
    DOOR_ID = CEILING_ID + 1  # plus the door's index
    SPRITE_ID = DOOR_ID + limits.SPRITES  # plus the sprite's index

    def __init__(
        self,
        cells: Any,
        walls: Mapping[int, Any] | None = None,
        floor: Any = None,
        ceiling: Any = None,
        sprites: Iterable[Sprite] = (),
        *,
        doors: Iterable[Door] = (),
        sky: Any = None,
        fog: Fog | None = None,
        side_shade: float = 0.5,
        ceiling_height: float = 1.0,
        start: Any = None,
        fov: float = FOV,
    ) -> None:
        self.cells = checked_cells(cells, "cells")
        self.walls = self._legend({} if walls is None else walls)
        self.floor = self._tiles(CLASSIC_FLOOR if floor is None else floor, "floor")
        is_indoors = ceiling is None and sky is None
        self.ceiling = self._tiles(CLASSIC_CEILING if is_indoors else ceiling, "ceiling")
        self.sky = as_texture("black" if sky is None else sky)
        self.sprites = checks.instances(sprites, "sprites", Sprite)
        self.doors = checks.instances(doors, "doors", Door)
        limits.enforce(max(len(self.sprites), len(self.doors)), limits.SPRITES, "sprites or doors")
        self.fog = None if fog is None else checks.instance(fog, "fog", Fog)
        self.side_shade = checks.number(side_shade, "side_shade", 0, 1)
        self.ceiling_height = checks.number(ceiling_height, "ceiling_height", 0.01, 1000)
        self._check_doors()
        self.camera = self._start_camera(start, fov)

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner."""
        rows, columns = self.cells.shape
        tallest = max([self.ceiling_height, *(wall.height for wall in self.walls.values())])
        return np.array([(0, 0, 0), (columns, rows, tallest)], float)

    def wall_at(self, x: float, y: float) -> int:
        """The number of the wall at a position; 0 where there is none, off the map too."""
        rows, columns = self.cells.shape
        is_inside = 0 <= x < columns and 0 <= y < rows
        return int(self.cells[rows - 1 - int(y), int(x)]) if is_inside else 0

    def runs_along_x(self, door: Door) -> bool:
        """Whether a door's panel does. It spans the gap between the walls on either side."""
        x, y = door.cell
        beside_x = bool(self.wall_at(x - 1, y)) + bool(self.wall_at(x + 1, y))
        return beside_x >= bool(self.wall_at(x, y - 1)) + bool(self.wall_at(x, y + 1))

    def _legend(self, given: Mapping[int, Any]) -> dict[int, Wall]:
        legend = {}
        for number in checks.instance(given, "walls", Mapping):  # type: ignore[type-abstract]
            checks.whole(number, "each key of walls", 1, limits.WALL_NUMBER)
        for number in numbers_in(self.cells):
            look = given.get(number, _CLASSIC_WALLS[(number - 1) % len(_CLASSIC_WALLS)])
            with located(f"wall {number}"):
                legend[number] = look if isinstance(look, Wall) else Wall(look)
        return legend

    def _tiles(self, given: Any, name: str) -> Tiles:
        with located(name):
            if not isinstance(given, Tiles):
                looks = {} if given is None else {1: given}
                return Tiles(np.full(self.cells.shape, len(looks), np.uint16), looks)
            if given.cells.shape != self.cells.shape:
                raise checks.refusal(
                    "its shape", f"the level's, {self.cells.shape}", given.cells.shape
                )
            return given

    def _check_doors(self) -> None:
        rows, columns = self.cells.shape
        taken = set()
        for door in self.doors:
            x, y = door.cell
            if x >= columns or y >= rows or self.wall_at(x, y) or door.cell in taken:
                raise RaylumeError(f"the door at {door.cell} needs an empty cell of its own")
            taken.add(door.cell)

    def _start_camera(self, start: Any, fov: float) -> Camera:
        if start is None:
            x, y, yaw = _good_view(self.cells[::-1], [door.cell for door in self.doors])
        else:
            count = 2 if np.shape(checks.numeric_array(start, "start")) == (2,) else 3
            x, y, yaw = (*checks.numbers(start, "start", count), 0.0)[:3]
            rows, columns = self.cells.shape
            if not (0 <= x < columns and 0 <= y < rows):
                raise RaylumeError(f"the start ({x:g}, {y:g}) is off the {columns}x{rows} map")
            if self.wall_at(x, y):
                raise RaylumeError(
                    f"the start ({x:g}, {y:g}) is inside a wall: cell ({int(x)}, {int(y)}), "
                    f"which is row {rows - int(y)}, column {int(x) + 1} of the map"
                )
        return Camera.from_angles((x, y, EYE_HEIGHT), yaw, fov=fov)


def _good_view(cells: np.ndarray, doors: list[tuple[int, int]]) -> tuple[float, float, float]:
    """x, y and yaw: down a long clear row or column toward a wall, amid the other walls."""
    blocked = cells != 0
    for x, y in doors:
        blocked[y, x] = True
    best = -np.inf, (-1.5, len(cells) / 2, 0.0)  # With no empty cell, look on from outside.
    for lines, yaw in ((blocked, 0.0), (blocked.T, 90.0)):
        counts = lines.sum(axis=1)
        middle = np.average(np.arange(len(lines)), weights=counts + 1e-9)
        tried = np.flatnonzero(counts < lines.shape[1])
        tried = np.sort(tried[np.argsort(abs(tried - middle))[:_MOST_LINES]])
        edges = np.diff(np.pad(lines[tried], ((0, 0), (1, 1)), constant_values=True).view(np.int8))
        (place, first), (_, end) = np.nonzero(edges < 0), np.nonzero(edges > 0)
        line = tried[place]
        run = np.minimum(end - first, _LONG_VIEW)
        is_backward = (end == lines.shape[1]) & (first > 0)
        sees_wall = is_backward | (end < lines.shape[1])
        scores = run + sees_wall * _LONG_VIEW - abs(line - middle) / len(lines)
        if len(scores) and scores[n := scores.argmax()] > best[0]:
            along = first[n] + run[n] - 0.5 if is_backward[n] else end[n] - run[n] + 0.5
            x, y = (line[n] + 0.5, along) if yaw else (along, line[n] + 0.5)
            best = scores[n], (x, y, yaw + 180 * is_backward[n])
    return best[1]
