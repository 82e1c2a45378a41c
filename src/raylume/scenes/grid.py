"""Levels on a grid, for the ray caster.

x is the column and y counts rows from the last one, so north is up in a file. z is up.
"""

import math
from collections.abc import Iterable, Mapping, MutableMapping
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera
from raylume.scenes.editable import Setting
from raylume.scenes.frozen import FrozenDict
from raylume.scenes.grid_layers import Layer, Legend, read_only
from raylume.scenes.grid_objects import MapLayer, MapObject, MapTile
from raylume.scenes.grid_parts import (
    Cell,
    Door,
    Fixture,
    SlidingWall,
    Tiles,
    Wall,
    checked_cells,
    numbers_in,
)
from raylume.scenes.grid_start import good_view
from raylume.scenes.lights import Light
from raylume.scenes.materials import Fog, Sky
from raylume.scenes.textures import Texture, as_texture
from raylume.scenes.things import Group, Part, Thing

P = TypeVar("P", bound=Part)
_CLASSIC_WALLS = ("red", "lime", "blue", "white", "yellow", "cyan", "magenta", "orange", "grey")
CLASSIC_FLOOR, CLASSIC_CEILING = (48, 48, 48), (98, 98, 98)
EYE_HEIGHT = 0.5
FOV = 66.0
FULL_LIGHT = 128
"""A cell's light level of 1, as it is stored."""
_BRIGHTEST = 255 / FULL_LIGHT
LAYOUT = "layout"
"""What a level reports when all cells may have changed. One is reported as ("cell", x, y)."""


class NoSky(Texture):
    """Black, until there is an environment to show."""


def _checked_sky(value: Any, name: str) -> Sky | Texture:
    if value is None:
        return NoSky(1, 1, as_texture("black").data)
    return value if isinstance(value, Sky) else as_texture(value)


class GridLevel(BaseScene):
    """`cells` is a 2D array, row 0 to the north: 0 is empty, any other number a wall.

    `walls` maps numbers to a colour, a texture or a `Wall`. `floor` and `ceiling` are a colour,
    a texture or `Tiles`. `sky` is a colour, a panorama or a `Sky`; with one, there is no ceiling
    unless you give that too. Faces that point along y are dimmed by `side_shade`. `start` is
    (x, y) or (x, y, yaw). A surface is lit by `ambient` times its cell's number in
    `light_levels`, where 1 shows textures as they are, and by any `lights`. `objects`, `layers`
    and `properties` are what a map's editor stored. All but those three and the level's size can
    change between frames.
    """

    up = (0.0, 0.0, 1.0)
    takes = Thing, Light, Fixture
    FLOOR_ID = 0  # A wall's id is its number.
    CEILING_ID = limits.WALL_NUMBER + 1
    DOOR_ID = CEILING_ID + 1  # plus the door's index
    SPRITE_ID = DOOR_ID + limits.SPRITES  # plus the sprite's index; later things follow
    objects: tuple[MapObject, ...]
    layers: tuple[MapLayer, ...]
    properties: Mapping[str, Any]
    sky = Setting(_checked_sky)
    side_shade = Setting(partial(checks.number, low=0, high=1))
    ceiling_height = Setting(partial(checks.number, low=0.01, high=1000))

    def __init__(
        self,
        cells: ArrayLike,
        walls: Mapping[int, Any] | None = None,
        floor: Any = None,
        ceiling: Any = None,
        sprites: Iterable[Thing] = (),
        *,
        doors: Iterable[Door | SlidingWall] = (),
        sky: Any = None,
        fog: Fog | None = None,
        side_shade: float = 0.5,
        ceiling_height: float = 1.0,
        start: ArrayLike | None = None,
        fov: float = FOV,
        lights: Iterable[Light] = (),
        ambient: Any = 1.0,
        light_levels: ArrayLike = 1.0,
        objects: Iterable[MapObject] = (),
        layers: Iterable[MapLayer] = (),
        properties: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(self.SPRITE_ID, ambient, fog, ())
        self._walls = Layer("walls", np.array(checked_cells(cells, "cells")), {})
        self._floor, self._ceiling = (
            Layer(name, np.zeros(self.cells.shape, np.uint16), {}) for name in ("floor", "ceiling")
        )
        self._fixtures: dict[Cell, Fixture] = {}
        self._doors_added = 0
        self.walls = {} if walls is None else walls
        self.floor = CLASSIC_FLOOR if floor is None else floor
        self.ceiling = CLASSIC_CEILING if ceiling is None and sky is None else ceiling
        self.sky, self.side_shade, self.ceiling_height = sky, side_shade, ceiling_height
        self.light_levels = light_levels
        vars(self).update(
            objects=tuple(objects), layers=checks.instances(layers, "layers", MapLayer)
        )
        vars(self).update(properties=FrozenDict(properties or {}))
        things = checks.instances(sprites, "sprites", Thing)
        fixtures = checks.instances(doors, "doors", Fixture)
        limits.enforce(max(len(things), len(fixtures)), limits.SPRITES, "sprites or doors")
        self._add_all([*things, *checks.instances(lights, "lights", Light)])
        for fixture in fixtures:
            self.add(fixture)
        self.camera = self._start_camera(start, fov)

    @property
    def cells(self) -> np.ndarray:
        """The walls' numbers, read-only: use `set_wall`, or assign a new array of this shape."""
        return read_only(self._walls.cells)

    @cells.setter
    def cells(self, cells: ArrayLike) -> None:
        checked = self._like_cells(checked_cells(cells, "cells"), "cells")
        for x, y in self._fixtures:
            self._refuse_wall_on_fixture(x, y, checked[-1 - y, x])
        self._give_looks(numbers_in(checked))
        self._walls.cells[:] = checked
        self._report(LAYOUT)

    @property
    def walls(self) -> MutableMapping[int, Any]:
        """Each number's `Wall`. Assign to `walls[number]` to repaint all the cells that have it."""
        return Legend(self._walls, self._report)

    @walls.setter
    def walls(self, walls: Mapping[int, Any]) -> None:
        given = Layer("walls", self._walls.cells, {})
        looks = checks.instance(walls, "walls", Mapping)  # type: ignore[type-abstract]
        Legend(given, lambda _: None).update(looks)
        self._walls.looks = given.looks
        self._give_looks(numbers_in(self.cells))
        self._report(LAYOUT)

    @property
    def floor(self) -> Any:
        """As `Tiles`, which do not follow later edits. Assign what the constructor takes."""
        return self._floor.tiles()

    @floor.setter
    def floor(self, floor: Any) -> None:
        self._lay(self._floor, floor)

    @property
    def ceiling(self) -> Any:
        """As `Tiles`. Assign what the constructor takes, or None for no ceiling."""
        return self._ceiling.tiles()

    @ceiling.setter
    def ceiling(self, ceiling: Any) -> None:
        self._lay(self._ceiling, ceiling)

    @property
    def floor_textures(self) -> MutableMapping[int, Any]:
        """Each floor tile's texture, by number. Assign to one to repaint all of those tiles."""
        return Legend(self._floor, self._report)

    @property
    def ceiling_textures(self) -> MutableMapping[int, Any]:
        """The same for the ceiling."""
        return Legend(self._ceiling, self._report)

    @property
    def light_levels(self) -> np.ndarray:
        """Each cell's light, from 0 to just under 2, read-only. Assign a number or an array."""
        return read_only(self._light / np.float32(FULL_LIGHT))

    @light_levels.setter
    def light_levels(self, levels: ArrayLike) -> None:
        given = checks.numeric_array(levels, "light_levels")
        given = self._like_cells(given, "light_levels") if given.ndim else given
        if not 0 <= given.min() <= given.max() <= 2:
            raise RaylumeError("light_levels must be from 0 to 2")
        stored = np.rint(np.minimum(given, _BRIGHTEST) * FULL_LIGHT).astype(np.uint8)
        self._light = np.broadcast_to(stored, self.cells.shape).copy()
        self._report(LAYOUT)

    @property
    def doors(self) -> tuple[Door, ...]:
        return self._listed(Door)

    @property
    def sliding_walls(self) -> tuple[SlidingWall, ...]:
        return self._listed(SlidingWall)

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner."""
        rows, columns = self.cells.shape
        tallest = max([self.ceiling_height, *(wall.height for wall in self.walls.values())])
        return np.array([(0, 0, 0), (columns, rows, tallest)], float)

    def stored_layers(self) -> tuple[Layer, Layer, Layer, np.ndarray]:
        """The walls, the floor, the ceiling and the light, as they are stored."""
        return self._walls, self._floor, self._ceiling, self._light

    def wall_at(self, x: float, y: float) -> int:
        """The number of the wall at a position; 0 where there is none, off the map too."""
        rows, columns = self._walls.cells.shape
        is_inside = 0 <= x < columns and 0 <= y < rows
        return int(self._walls.cells[rows - 1 - int(y), int(x)]) if is_inside else 0

    def tiles_at(self, x: float, y: float) -> tuple[MapTile, ...]:
        """The tiles that a map's `layers` have at a position, from the bottom up."""
        return tuple(tile for layer in self.layers if (tile := layer.tile_at(x, y)))

    def fixture_at(self, x: float, y: float) -> Fixture | None:
        """The door or the sliding wall whose own cell is at a position, if there is one."""
        return self._fixtures.get((math.floor(x), math.floor(y)))

    def path(self, a: Any, b: Any) -> list[tuple[float, float]] | None:
        """A shortest way between two positions, walkers or things; None if there is none.

        It is the middles of the cells between theirs, and then `b`. It leads through doors, open
        or not, and round walls and solid things.
        """
        return self.answers.path(self, a, b)

    def steps_to(self, goal: Any) -> np.ndarray:
        """For each of `cells`, the steps of its `path` to a goal; infinite if it has none."""
        return self.answers.steps_to(self, goal)

    def set_wall(self, x: float, y: float, number: int) -> None:
        """Put a wall in the cell at a position or, with 0, take it away."""
        x, y = self._cell_at(x, y)
        number = checks.whole(number, "a wall's number", 0, limits.WALL_NUMBER)
        self._refuse_wall_on_fixture(x, y, number)
        self._give_looks([number] * (number > 0))
        self._walls.cells[-1 - y, x] = number
        self._report(("cell", x, y))

    def set_floor(self, x: float, y: float, tile: Any) -> None:
        """Change one cell's floor: to a colour, a texture, a tile's number, or 0 for a gap."""
        self._set_tile(self._floor, x, y, tile)

    def set_ceiling(self, x: float, y: float, tile: Any) -> None:
        """As `set_floor`."""
        self._set_tile(self._ceiling, x, y, tile)

    def set_light(self, x: float, y: float, level: float) -> None:
        """Change one cell's number in `light_levels`."""
        x, y = self._cell_at(x, y)
        level = min(checks.number(level, "a light level", 0, 2), _BRIGHTEST)
        self._light[-1 - y, x] = round(level * FULL_LIGHT)
        self._report(("cell", x, y))

    def runs_along_x(self, door: Door) -> bool:
        """Whether a door's panel does. It spans the gap between the walls on either side."""
        x, y = door.cell
        beside_x = bool(self.wall_at(x - 1, y)) + bool(self.wall_at(x + 1, y))
        return beside_x >= bool(self.wall_at(x, y - 1)) + bool(self.wall_at(x, y + 1))

    def add(self, part: P) -> P:
        """Add a thing, a light, a door or a sliding wall, and return it."""
        if isinstance(part, Fixture):
            (x, y), (rows, columns) = part.cell, self.cells.shape
            if x >= columns or y >= rows or self.wall_at(x, y) or part.cell in self._fixtures:
                kind = "door" if isinstance(part, Door) else "sliding wall"
                raise RaylumeError(f"the {kind} at {part.cell} needs an empty cell of its own")
        return super().add(part)

    def remove(self, part: Part) -> None:
        """Take out what `add` put in. Other ids stay as they are."""
        super().remove(part)
        if isinstance(part, Fixture):
            del self._fixtures[part.cell]

    def _enter(self, part: Part, parent: Group | None) -> None:
        if isinstance(part, Fixture):
            self._fixtures[part.cell] = part
        super()._enter(part, parent)

    def _new_id(self, part: Part) -> int:
        if not isinstance(part, Door) or self._doors_added == limits.SPRITES:
            return super()._new_id(part)
        self._doors_added += 1
        return self.DOOR_ID + self._doors_added - 1

    def _cell_at(self, x: float, y: float) -> Cell:
        rows, columns = self._walls.cells.shape
        x, y = checks.number(x, "x"), checks.number(y, "y")
        if not (0 <= x < columns and 0 <= y < rows):
            raise RaylumeError(f"({x:g}, {y:g}) is off the {columns}x{rows} map")
        return math.floor(x), math.floor(y)

    def _like_cells(self, array: np.ndarray, name: str) -> np.ndarray:
        if array.shape != self.cells.shape:
            wanted = f"the level's, {self.cells.shape}"
            raise checks.refusal(f"the shape of {name}", wanted, array.shape)
        return array

    def _refuse_wall_on_fixture(self, x: int, y: int, number: int) -> None:
        if number and (x, y) in self._fixtures:
            raise RaylumeError(f"the cell {x, y} holds a door or a sliding wall: remove that first")

    def _give_looks(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if number not in self._walls.looks:
                self.walls[number] = Wall(_CLASSIC_WALLS[(number - 1) % len(_CLASSIC_WALLS)])

    def _lay(self, layer: Layer, given: Any) -> None:
        with located(layer.name):
            if isinstance(given, Tiles):
                cells, looks = self._like_cells(given.cells, "its tiles"), dict(given.textures)
            else:
                looks = {} if given is None else {1: as_texture(given)}
                cells = np.array(len(looks))
        if looks.keys() == layer.looks.keys() and (layer.cells == cells).all():
            Legend(layer, self._report).update(looks)
        else:
            layer.replace(cells, looks)
            self._report(LAYOUT)

    def _set_tile(self, layer: Layer, x: float, y: float, tile: Any) -> None:
        x, y = self._cell_at(x, y)
        if not isinstance(tile, Integral):
            tile = Legend(layer, self._report).number_for(as_texture(tile))
        elif tile and tile not in layer.looks:
            raise RaylumeError(f"the {layer.name} has no tile {tile}: give a texture instead")
        layer.set_cell(x, y, tile)
        self._report(("cell", x, y))

    def _start_camera(self, start: Any, fov: float) -> Camera:
        if start is None:
            x, y, yaw = good_view(self.cells[::-1], list(self._fixtures))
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
