"""TOML levels: a text map with a legend, textures, doors, sprites, a start and fog."""

import re
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.formats.text_grid import Symbols, parse_map, plain_walls
from raylume.formats.toml_file import FogTable, Paint, Table, TomlFile
from raylume.scenes.grid import CLASSIC_CEILING, CLASSIC_FLOOR, GridLevel
from raylume.scenes.grid_parts import Door, SlidingWall, Tiles, Wall
from raylume.scenes.lights import PointLight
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
    width: float | None = None
    name: str | None = None


class LampTable(Table):
    position: tuple[float, float, float]
    color: Paint | None = None
    intensity: float | None = None
    falloff: float | None = None
    shadows: bool | None = None
    name: str | None = None


class SymbolTable(Table):
    wall: str | list[str | float] | None = None
    height: float = 1.0
    fps: float | None = None
    slides: tuple[int, int] | None = None
    light: float = 1.0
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
    lights: tuple[LampTable, ...] = ()
    ambient: Paint | float | None = None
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

    wall_symbols = [
        name for name, entry in legend.items() if entry.wall is not None and not entry.slides
    ]
    numbers = symbols.wall_numbers(
        [*wall_symbols, *(n for n in plain_walls(symbols) if n not in legend)]
    )
    walls, doors, sprites, lights = {}, list[Door | SlidingWall](), [], []
    light_levels = np.ones(symbols.cells.shape, np.float32)
    for symbol, entry in legend.items():
        with file.at("legend", symbol):
            if entry.wall is None and (entry.slides or entry.fps is not None):
                raise RaylumeError("`slides` and `fps` need a `wall`")
            if entry.light != 1:
                light_levels[symbols.mapped({symbol: 1}) > 0] = checks.number(
                    entry.light, "light", 0, 2
                )
            if entry.slides:
                wall = _wall(file, entry)
                doors += [SlidingWall(wall, cell, entry.slides) for cell in _cells(symbols, symbol)]
            elif entry.wall is not None:
                if not numbers[symbol]:
                    raise RaylumeError("0 is always an empty cell")
                walls[numbers[symbol]] = _wall(file, entry)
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
    for index, lamp in enumerate(table.lights):
        with file.at("lights", index):
            lights.append(PointLight(**lamp.given()))

    settings = table.given("map", "legend", "floor", "ceiling", "sprites", "lights")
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
            symbols.mapped(numbers),
            walls,
            floor,
            ceiling,
            sprites,
            doors=doors,
            lights=lights,
            light_levels=light_levels,
            **settings,
        )


def _cells(symbols: Symbols, symbol: str) -> list[tuple[int, int]]:
    """(x, y) of each cell that holds a symbol, in reading order."""
    rows, columns = np.nonzero(symbols.mapped({symbol: 1}))
    limits.enforce(len(rows), limits.SPRITES, "sprites or doors")
    return list(zip(columns.tolist(), (len(symbols.cells) - 1 - rows).tolist(), strict=True))


def _textures(file: TomlFile, paints: Any) -> list[Any]:
    is_one = isinstance(paints, str) or is_color(paints)
    return [file.texture(paint) for paint in ([paints] if is_one else paints)]


def _wall(file: TomlFile, entry: SymbolTable) -> Wall:
    textures = _textures(file, entry.wall)
    is_still = len(textures) == 1 and entry.fps is None
    return Wall(textures[0] if is_still else textures, entry.height, entry.fps)


def _sprite(file: TomlFile, table: SpriteTable, position: Any) -> Sprite:
    return Sprite(_textures(file, table.texture), position, **table.given("texture", "position"))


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
