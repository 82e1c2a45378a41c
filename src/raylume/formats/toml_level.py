"""TOML levels: a text map with a legend, textures, doors, sprites, a start and fog."""

import re
from typing import Any

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.text_grid import Symbols, parse_map, plain_walls
from raylume.formats.toml_file import FogTable, Paint, Table, TomlFile
from raylume.scenes.grid import CLASSIC_CEILING, CLASSIC_FLOOR, GridLevel
from raylume.scenes.grid_parts import Door, Tiles, Wall
from raylume.scenes.materials import Fog
from raylume.scenes.sprites import Sprite
from raylume.scenes.textures import is_color


class SpriteTable(Table):
    texture: str | list[str | float]
    position: tuple[float, float] | None = None
    height: float | None = None
    elevation: float | None = None
    facing: float | None = None
    directions: int | None = None
    fps: float | None = None


class SymbolTable(Table):
    wall: Paint | None = None
    height: float = 1.0
    door: Paint | None = None
    open: float = 0.0
    floor: Paint | bool | None = None
    ceiling: Paint | bool | None = None
    sprite: SpriteTable | None = None


class StartTable(Table):
    position: tuple[float, float]
    yaw: float = 0.0


class LevelTable(Table):
    map: str
    legend: dict[str, Any] | None = None
    floor: Paint | None = None
    ceiling: Paint | None = None
    sky: Paint | None = None
    sprites: tuple[SpriteTable, ...] = ()
    start: StartTable | None = None
    fog: FogTable | None = None
    side_shade: float | None = None
    ceiling_height: float | None = None
    fov: float | None = None


def build_level(file: TomlFile) -> GridLevel:
    table = file.validated(file.tables, LevelTable)
    legend = {
        symbol: file.validated(
            entry if isinstance(entry, dict) else {"wall": entry}, SymbolTable, "legend", symbol
        )
        for symbol, entry in (table.legend or {}).items()
    }
    with located(file.path):
        starts_below = bool(re.search(r"""map\s*=\s*["']{3}\r?\n""", file.text))
        symbols = parse_map(table.map, legend, file.line_of("map") + starts_below)

    wall_symbols = [name for name, entry in legend.items() if entry.wall is not None]
    numbers = symbols.wall_numbers(
        [*wall_symbols, *(n for n in plain_walls(symbols) if n not in legend)]
    )
    walls, doors, sprites = {}, [], []
    for symbol, entry in legend.items():
        with file.at("legend", symbol):
            if entry.wall is not None:
                if not numbers[symbol]:
                    raise RaylumeError("0 is always an empty cell")
                walls[numbers[symbol]] = Wall(file.texture(entry.wall), entry.height)
            if entry.door is not None:
                doors += [
                    Door(file.texture(entry.door), c, entry.open) for c in _cells(symbols, symbol)
                ]
            if entry.sprite is not None:
                sprites += [
                    _sprite(file, entry.sprite, (x + 0.5, y + 0.5))
                    for x, y in _cells(symbols, symbol)
                ]
    for index, sprite in enumerate(table.sprites):
        with file.at("sprites", index):
            sprites.append(_sprite(file, sprite, sprite.position))

    settings = table.given("map", "legend", "floor", "ceiling", "sprites")
    with file.at("sky"):
        settings["sky"] = None if table.sky is None else file.texture(table.sky)
    with file.at("fog"):
        settings["fog"] = table.fog and Fog(**table.fog.given())
    settings["start"] = table.start and (*table.start.position, table.start.yaw)
    floor = _tiles(
        file, "floor", CLASSIC_FLOOR if table.floor is None else table.floor, legend, symbols
    )
    roof = CLASSIC_CEILING if table.ceiling is None and table.sky is None else table.ceiling
    ceiling = _tiles(file, "ceiling", roof, legend, symbols)
    with file.at_whichever(settings):
        return GridLevel(
            symbols.mapped(numbers), walls, floor, ceiling, sprites, doors=doors, **settings
        )


def _cells(symbols: Symbols, symbol: str) -> list[tuple[int, int]]:
    """(x, y) of each cell that holds a symbol, in reading order."""
    rows, columns = np.nonzero(symbols.mapped({symbol: 1}))
    limits.enforce(len(rows), limits.SPRITES, "sprites or doors")
    return list(zip(columns.tolist(), (len(symbols.cells) - 1 - rows).tolist(), strict=True))


def _sprite(file: TomlFile, table: SpriteTable, position: Any) -> Sprite:
    is_one = isinstance(table.texture, str) or is_color(table.texture)
    paints: Any = [table.texture] if is_one else table.texture
    return Sprite([file.texture(p) for p in paints], position, **table.given("texture", "position"))


def _tiles(
    file: TomlFile, key: str, usual: Any, legend: dict[str, SymbolTable], symbols: Symbols
) -> Tiles:
    """The floor or the ceiling: `usual`, except where the legend gives another, or false."""
    numbers, textures = {}, {}
    for number, symbol in enumerate(symbols.names, 1):
        own = getattr(legend.get(symbol), key, None)
        is_usual = own is None or own is True
        if (paint := usual if is_usual else own) not in (None, False):
            with file.at(key) if is_usual else file.at("legend", symbol, key):
                numbers[symbol], textures[number] = number, file.texture(paint)
    return Tiles(symbols.mapped(numbers), textures)
