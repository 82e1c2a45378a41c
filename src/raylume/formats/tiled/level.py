"""The convention by which a Tiled map becomes a level. docs/formats.md states it."""

from pathlib import Path

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.tiled.document import Map, parse
from raylume.formats.tiled.layers import read_layers
from raylume.formats.tiled.objects import ObjectReader
from raylume.formats.tiled.pictures import Pictures, Pile
from raylume.formats.tiled.piles import Piles, piles_by_role
from raylume.formats.tiled.properties import number, paint, values_of
from raylume.formats.tiled.tiles import Tilesets
from raylume.reading import beside
from raylume.scenes.grid import CLASSIC_FLOOR, GridLevel
from raylume.scenes.grid_parts import Door, Tiles, Wall
from raylume.scenes.materials import Fog
from raylume.scenes.textures import as_texture, is_color

_SKY = "#87b5e0"
_AMBIENT_WITH_LIGHTS = 0.25


def read(path: Path) -> GridLevel:
    document = parse(path, Map)
    with located(path):
        if document.orientation != "orthogonal":
            raise RaylumeError(f"{document.orientation} maps cannot be read, only orthogonal ones")
        tilesets, pictures = Tilesets(path, document.tilesets), Pictures()
        layers, area = read_layers(path, document, tilesets)
        parts = piles_by_role(layers, area, document, tilesets)
        wall_tiles = {tile.described for pile in parts["wall"].piles.values() for tile, _ in pile}
        reader = ObjectReader(path, document, area, tilesets, pictures, wall_tiles)
        objects, start = reader.read(layers)
        shown = [thing for thing in objects if thing.visible]
        lights = [thing.light for thing in shown if thing.light]
        properties = values_of(document.properties, path)

        walls, doors, ceiling = (
            _solid(parts[role], role, path) for role in ("wall", "door", "ceiling")
        )
        sky, fog = paint(document.properties, "sky") or _SKY, paint(document.properties, "fog")
        return GridLevel(
            np.where(doors.cells, 0, walls.cells),
            {n: _wall(pile, pictures) for n, pile in walls.piles.items()},
            _floor(parts["floor"], pictures),
            Tiles(ceiling.cells, {n: pictures.of(pile) for n, pile in ceiling.piles.items()}),
            [thing.sprite for thing in shown if thing.sprite],
            doors=_doors(doors, pictures),
            lights=lights,
            ambient=_ambient(paint(document.properties, "ambient"), bool(lights)),
            sky=sky if is_color(sky) else beside(path, sky),
            fog=Fog(fog, 0, number(properties, "fog_end", 12)) if fog else None,
            side_shade=number(properties, "side_shade", 0.75),
            start=(*start.position, number(start.properties, "yaw", start.yaw)) if start else None,
            objects=objects,
            layers=[layer.described for layer in layers],
            properties=properties,
        )


def _ambient(given: str | None, has_lights: bool) -> float | str:
    """A number or a colour. In full ambient light, the lights would not show."""
    try:
        return float(given or (_AMBIENT_WITH_LIGHTS if has_lights else 1))
    except ValueError:
        return str(given)


def _solid(part: Piles, role: str, path: Path) -> Piles:
    """Nothing lies behind the lowest tile of a wall, a door or a ceiling for it to blend with."""
    faint = {n: pile for n, pile in part.piles.items() if pile[0][1].tint[3] < 1}
    if faint:
        warn(f"{path}: a {role} cannot be translucent, so its lowest tile is drawn opaque")
    opaque = {
        n: ((tile, style._replace(tint=(*style.tint[:3], 1.0))), *above)
        for n, ((tile, style), *above) in faint.items()
    }
    return Piles(part.cells, part.piles | opaque)


def _wall(pile: Pile, pictures: Pictures) -> Wall:
    top_tile, _ = pile[-1]
    return Wall(pictures.of(pile), number(top_tile.described.properties, "height", 1))


def _floor(floor: Piles, pictures: Pictures) -> Tiles:
    """Plain ground shows wherever the tiles leave a gap."""
    ground = as_texture(CLASSIC_FLOOR)
    textures = {n + 1: pictures.of(pile, ground) for n, pile in floor.piles.items()}
    return Tiles(floor.cells + 1, {1: ground} | textures)


def _doors(doors: Piles, pictures: Pictures) -> list[Door]:
    limits.enforce(np.count_nonzero(doors.cells), limits.SPRITES, "doors")
    return [
        Door(
            pictures.of(doors.piles[doors.cells[row, column]]), (column, len(doors.cells) - 1 - row)
        )
        for row, column in np.argwhere(doors.cells).tolist()
    ]
