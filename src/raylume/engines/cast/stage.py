"""Packs a GridLevel for the ray caster."""

from typing import Any, ClassVar

import numpy as np

from raylume.engines.cast import data, frame
from raylume.engines.cast.data import MARGIN, NO_TEXTURE, OUTSIDE, SLAB, WIDTH, Block
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_parts import Tiles
from raylume.scenes.materials import Fog
from raylume.scenes.textures import Texture
from raylume.simd import Vec3
from raylume.world.atlas import OPAQUE, AtlasBuilder, Look
from raylume.world.billboards import BillboardPacker

_ADVICE = 'the ray caster cannot draw {}; engine="trace" can'


class CastStage(Stage):
    refusals: ClassVar = {
        frame.ORTHOGRAPHIC: _ADVICE.format("an orthographic view"),
        frame.STEEP: _ADVICE.format("a view more than 45 degrees up or down"),
        frame.ROLLED: _ADVICE.format("a camera that is rolled"),
        frame.UNDERGROUND: _ADVICE.format("from below the floor"),
    }
    pixels_per_thread = 200_000

    def __init__(self, level: GridLevel) -> None:
        super().__init__([*level.doors, *level.sprites])
        atlas = AtlasBuilder()
        cells, blocks = _blocks(level, atlas)
        self._first_door = len(blocks) - len(level.doors)
        self._sprites = BillboardPacker(level.sprites, atlas)
        self._sprite_count = len(level.sprites)
        fog = level.fog or Fog()
        self._level = data.Level(
            cells=cells,
            floor=_flats(level.floor, atlas),
            ceiling=_flats(level.ceiling, atlas),
            blocks=blocks,
            sprites=None,
            sky=atlas.add(Look(level.sky, keeps_holes=False)),
            atlas=atlas.build(),
            tallest=float(blocks["height"].max()),
            ceiling_height=level.ceiling_height,
            has_ceiling=len(level.ceiling.textures),
            fog_color=OPAQUE | int.from_bytes(fog.color.levels, "little"),
            fog_start=float(fog.start),
            fog_rate=256 / (fog.end - fog.start) if level.fog else 0.0,
            up=Vec3(*level.up),
            update=nothing_to_update,
            count_parts=frame.count_parts,
            prepare=frame.prepare,
            draw=frame.draw,
        )

    def pack(self, states: list[dict[str, Any]]) -> data.Level:
        blocks = self._level.blocks.copy()
        door_count = len(blocks) - self._first_door
        blocks["open"][self._first_door :] = [state["open"] for state in states[:door_count]]
        return self._level._replace(blocks=blocks, sprites=self._sprites.pack())

    def scratch(self, width: int, height: int) -> data.Scratch:
        return data.Scratch(
            data.Sight.zeros(),
            data.Slab.zeros(),
            data.Ray.zeros(SLAB),
            data.Shown.zeros(self._sprite_count),
            np.zeros(self._sprite_count, np.int64),
            np.zeros((height + 1, 2), np.int64),
            np.zeros((height, SLAB + WIDTH), np.float32),
            np.zeros((height, SLAB + WIDTH), np.int32),
        )


def _blocks(level: GridLevel, atlas: AtlasBuilder) -> tuple[np.ndarray, np.ndarray]:
    """The cells, and the table that they point into: nothing, then the walls, then the doors."""

    def row(id: int, texture: Texture, height: float, door_axis: int) -> tuple[Any, ...]:
        first = atlas.add(Look(texture), Look(texture, brightness=level.side_shade))
        return id, first, height, texture.has_holes, door_axis, 0

    rows = [(0,) * 6] + [row(n, wall.texture, wall.height, 0) for n, wall in level.walls.items()]
    cells = _looked_up(level.cells, {n: i + 1 for i, n in enumerate(level.walls)}, 0)
    cells[[0, -1]] = cells[:, [0, -1]] = OUTSIDE
    for index, door in enumerate(level.doors):
        cells[door.cell[1] + MARGIN, door.cell[0] + MARGIN] = len(rows)
        rows.append(row(level.DOOR_ID + index, door.texture, 1, 2 - level.runs_along_x(door)))
    return cells, np.array(rows, Block.dtype)


def _flats(tiles: Tiles, atlas: AtlasBuilder) -> np.ndarray:
    numbers = {n: atlas.add(Look(t, keeps_holes=False)) for n, t in tiles.textures.items()}
    return _looked_up(tiles.cells, numbers, NO_TEXTURE)


def _looked_up(cells: np.ndarray, values: dict[int, int], nothing: int) -> np.ndarray:
    """`values[cell]` for each cell, with y counting up and a margin all round."""
    table = np.full(max(values, default=0) + 1, nothing, np.int32)
    table[list(values)] = list(values.values())
    return np.pad(table[cells[::-1]], MARGIN, constant_values=nothing)
