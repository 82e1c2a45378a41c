"""A grid level, into its arrays."""

import math
from functools import partial
from typing import Any

import numpy as np

from raylume.scenes.grid import FULL_LIGHT, GridLevel
from raylume.scenes.grid_parts import Cell, Door, Fixture, SlidingWall
from raylume.scenes.textures import Texture
from raylume.world.grid import (
    ALONG_X,
    ALONG_Y,
    MARGIN,
    NO_TEXTURE,
    OUTSIDE,
    Block,
    Grid,
    GridSettings,
)
from raylume.world.packing.pools import Pool, grown, row
from raylume.world.packing.textures import AtlasPacker, Look, Run

_NO_CELLS = np.zeros((0, 0), np.int32)
_int_zeros = partial(np.zeros, dtype=np.int32)
NO_GRID = Grid(
    cells=_NO_CELLS,
    floor=_NO_CELLS,
    ceiling=_NO_CELLS,
    light=np.zeros((0, 0), np.uint8),
    blocks=Block.zeros(0),
    wall_blocks=_int_zeros(1),
    door_blocks=_int_zeros(0),
    settings=GridSettings.zeros(),
)


def _block_count(fixture: Fixture) -> int:
    """A sliding wall may be in two cells."""
    return 1 if isinstance(fixture, Door) else 2


class GridPacker:
    """A number keeps its block or its texture when repainted, so that no cell is rewritten."""

    def __init__(self, atlas: AtlasPacker, level: GridLevel) -> None:
        self._atlas, self._settings = atlas, GridSettings.zeros()
        self._blocks = Pool(Block.zeros, 1 + len(level.walls) + len(level.doors))
        self._blocks.take(1)
        self._runs: dict[int, Run] = {}  # by block
        # By a layer's name, and then by number: a block or a texture.
        self._packed: dict[str, dict[int, int]] = {"walls": {}, "floor": {}, "ceiling": {}}
        self._fixtures: dict[Fixture, list[tuple[Cell, int]]] = {}  # each one's cells and blocks
        self.first_blocks: dict[Fixture, int] = {}  # kept while it is hidden, for games to show
        self._claims: dict[Cell, dict[Fixture, tuple[bool, int, int]]] = {}
        self._arrays = NO_GRID
        self._door_indices: dict[Fixture, int] = {door: n for n, door in enumerate(level.doors)}
        self._wall_blocks, self._door_blocks = _int_zeros(1), _int_zeros(len(level.doors))
        self.lay_out(level)

    def grid(self) -> Grid:
        return self._arrays._replace(
            blocks=self._blocks.array,
            wall_blocks=self._wall_blocks,
            door_blocks=self._door_blocks,
            settings=self._settings,
        )

    def table(self, layer: str) -> np.ndarray:
        """The block or the texture of each of a layer's numbers; NO_TEXTURE if it has none."""
        packed = self._packed[layer]
        table = np.full(max([0, *packed]) + 1, NO_TEXTURE, np.int32)
        table[list(packed)] = list(packed.values())
        return table

    def lay_out(self, level: GridLevel) -> None:
        """Take in everything."""
        *layers, light = level.stored_layers()
        self._settings["side_shade"] = level.side_shade
        arrays = []
        for layer, nothing in zip(layers, (0, NO_TEXTURE, NO_TEXTURE), strict=True):
            cells, packed = layer.cells[::-1].copy(), self._packed[layer.name]
            for number in sorted({*layer.looks, *packed}):
                self.repaint(level, layer.name, number)
            table = np.full(max([int(cells.max()), *packed]) + 1, nothing, np.int32)
            table[list(packed)] = list(packed.values())
            arrays.append(np.pad(table[cells], MARGIN, constant_values=nothing))
        arrays[0][[0, -1]] = arrays[0][:, [0, -1]] = OUTSIDE
        light = np.pad(light[::-1], MARGIN, constant_values=FULL_LIGHT)
        self._arrays = NO_GRID._replace(cells=arrays[0], floor=arrays[1], ceiling=arrays[2])
        self._arrays = self._arrays._replace(light=light)
        self._settings["has_light_levels"] = (light != FULL_LIGHT).any()
        for fixture in list(self._fixtures):
            self.put(level, fixture)

    def repaint(self, level: GridLevel, layer: str, number: int) -> None:
        """Take in one number's look, which may be new or gone."""
        packed = self._packed[layer]
        look = next(other for other in level.stored_layers()[:3] if other.name == layer).looks.get(
            number
        )
        if layer == "walls" and look is not None:
            block = packed[number] = packed.get(number) or self._blocks.take(1)
            self._write_block(level, block, number, look.texture, height=look.height)
            self._wall_blocks = grown(self._wall_blocks, number + 2, _int_zeros)
            self._wall_blocks[number] = block
        elif look is not None and number in packed:
            self._atlas.repaint(packed[number], (Look(look, keeps_holes=False),))
        elif look is not None:
            packed[number] = self._atlas.add((Look(look, keeps_holes=False),))
        elif number in packed and layer == "walls":
            self._free_block(packed.pop(number))
            self._wall_blocks[number] = 0
        elif number in packed:
            self._atlas.remove(packed.pop(number), 1)

    def set_cell(self, level: GridLevel, x: int, y: int) -> None:
        """Take in all of one cell's layers. A door beside it may have to turn."""
        self._write_cell(level, x, y)
        for beside in (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1):
            for fixture in list(self._claims.get(beside, ())):
                self.put(level, fixture)

    def put(self, level: GridLevel, fixture: Any) -> None:
        """Add a door or a sliding wall, or take in every change to it."""
        if fixture not in level:  # Another thread has removed it, and we shall hear of that.
            return
        id, before = level.id_of(fixture), self._fixtures.get(fixture, [])
        if fixture not in self.first_blocks:
            self.first_blocks[fixture] = self._blocks.take(_block_count(fixture))
        pieces, first = self._pieces(level, fixture), self.first_blocks[fixture]
        for number in range(_block_count(fixture)):
            self._write_block(level, first + number, id, **pieces[number % len(pieces)][1])
        rows, columns = level.cells.shape
        now = self._fixtures[fixture] = [
            (cell, first + number)
            for number, (cell, _) in enumerate(pieces)
            if fixture.visible and 0 <= cell[0] < columns and 0 <= cell[1] < rows
        ]
        if fixture in self._door_indices:
            self._door_blocks[self._door_indices[fixture]] = now[0][1] if now else 0
        self._claim(level, fixture, id, before, now)

    def drop(self, level: GridLevel, fixture: Fixture) -> None:
        before = self._fixtures.pop(fixture, [])
        if fixture in self._door_indices:
            self._door_blocks[self._door_indices.pop(fixture)] = 0
        if first := self.first_blocks.pop(fixture, 0):
            for block in range(first, first + _block_count(fixture)):
                self._free_block(block)
        self._claim(level, fixture, 0, before, [])

    def settle(self, level: GridLevel) -> None:
        self._settings["tallest"] = self._blocks.array["height"].max()
        self._settings["ceiling_height"] = level.ceiling_height
        self._settings["has_ceiling"] = bool(self._packed["ceiling"])

    def _pieces(self, level: GridLevel, fixture: Any) -> list[tuple[Cell, dict[str, Any]]]:
        if isinstance(fixture, Door):
            axis = ALONG_X if level.runs_along_x(fixture) else ALONG_Y
            panel = {"texture": fixture.texture, "door_axis": axis, "open": fixture.open}
            return [
                (fixture.cell, panel | {"height": 1, "door": self._door_indices.get(fixture, -1)})
            ]
        assert isinstance(fixture, SlidingWall)
        (x, y), wall = fixture.corner, fixture.wall
        cells = {(to_whole(x), to_whole(y)) for to_whole in (math.floor, math.ceil)}
        look = {"texture": wall.texture, "height": wall.height}
        return [
            ((column, line), look | {"shift_x": x - column, "shift_y": y - line})
            for column, line in cells
        ]

    def _claim(self, level: GridLevel, fixture: Fixture, id: int, before: Any, now: Any) -> None:
        """Of the fixtures in one cell, a door shows, or else the oldest."""
        for cell, _ in before:
            del self._claims[cell][fixture]
        for cell, block in now:
            self._claims.setdefault(cell, {})[fixture] = not isinstance(fixture, Door), id, block
        for cell, _ in before + now:
            if not self._claims.get(cell):
                self._claims.pop(cell, None)
            self._write_cell(level, *cell)

    def _write_cell(self, level: GridLevel, x: int, y: int) -> None:
        *layers, light = level.stored_layers()
        arrays, at = self._arrays, (y + MARGIN, x + MARGIN)
        fixture = min(self._claims[x, y].values())[-1] if (x, y) in self._claims else 0
        empty = fixture, NO_TEXTURE, NO_TEXTURE
        for layer, array, nothing in zip(layers, arrays, empty, strict=False):
            array[at] = self._packed[layer.name].get(layer.cells.item(-1 - y, x), nothing)
        arrays.light[at] = light[-1 - y, x]
        if arrays.light[at] != FULL_LIGHT:
            self._settings["has_light_levels"] = True

    def _write_block(
        self, level: GridLevel, block: int, id: int, texture: Texture, **fields: Any
    ) -> None:
        run = Look(texture), Look(texture, brightness=level.side_shade)
        first = self._atlas.runs.acquire(run)
        if block in self._runs:
            self._atlas.runs.release(self._runs[block])
        self._runs[block] = run
        self._blocks.array[block] = row(
            Block, id=id, texture=first, has_holes=texture.has_holes, **fields
        )

    def _free_block(self, block: int) -> None:
        self._atlas.runs.release(self._runs.pop(block))
        self._blocks.give_back(block, 1)
