"""What a mapper placed in a grid level, kept for a game to read. Lengths are in cells."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raylume import checks
from raylume.scenes.lights import PointLight
from raylume.scenes.sprites import Sprite

Properties = dict[str, Any]
Place = tuple[float, float]


@dataclass(frozen=True, eq=False)
class MapTile:
    """A tile of a tileset. `kind` is its class."""

    id: int
    kind: str
    tileset: str
    properties: Properties
    tileset_properties: Properties = field(repr=False)


@dataclass(frozen=True, eq=False)
class MapLayer:
    """A layer or a group of layers. `kind` is its class, and `group` is the one that it is in."""

    name: str
    kind: str
    properties: Properties
    visible: bool
    group: "MapLayer | None" = field(repr=False)
    cells: np.ndarray = field(repr=False)  # laid out as the level's, or empty if it has no tiles
    tiles: dict[int, MapTile] = field(repr=False)  # by the numbers in `cells`

    def tile_at(self, x: float, y: float) -> MapTile | None:
        """The tile at a position; None where there is none, off the map too."""
        x, y = checks.numbers((x, y), "a position", 2)
        rows, columns = self.cells.shape
        if not (0 <= x < columns and 0 <= y < rows):
            return None
        return self.tiles.get(int(self.cells[rows - 1 - math.floor(y), math.floor(x)]))


@dataclass(frozen=True, eq=False)
class MapObject:
    """An object, with what it inherits from its template and its tile. `kind` is its class.

    `shape` is "rectangle", "ellipse", "capsule", "point", "polygon", "polyline", "text" or "tile".
    `position` is its middle, or the origin of a polygon or polyline. `points` are their vertices,
    or the corners of any other shape's box, as positions in the level. `sprite` and `light` are
    what it put in the level; those of a hidden object are not visible, and not yet added.
    """

    id: int
    name: str
    kind: str
    shape: str
    position: Place
    size: tuple[float, float]
    yaw: float
    properties: Properties
    visible: bool
    text: str = field(repr=False)
    points: tuple[Place, ...] = field(repr=False)
    layer: MapLayer = field(repr=False)
    tile: MapTile | None = field(repr=False)
    sprite: Sprite | None = field(default=None, repr=False)
    light: PointLight | None = field(default=None, repr=False)
