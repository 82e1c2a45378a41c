"""A grid level as triangles, for the engines that draw those. An edit remakes a chunk or a few."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_layers import Layer
from raylume.scenes.grid_parts import Door, SlidingWall, numbers_in
from raylume.scenes.materials import Alpha, Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.textures import Texture

CHUNK = 32
"""Cells along each side of the square that one mesh covers."""
_SQUARE_UVS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_SQUARE_FACES = np.array([(0, 1, 2), (0, 2, 3)])
_SIDES = (0, -1), (1, 0), (0, 1), (-1, 0)


class Terrain(Mesh):
    """A piece of a level or of a map. Its light does not depend on which way it faces."""

    __slots__ = ("u_scale",)
    u_scale: float  # of its texture
    _is_terrain = True

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.u_scale = 1.0


UNIT_SQUARE = Terrain(np.pad(_SQUARE_UVS - 0.5, ((0, 0), (0, 1))), _SQUARE_FACES, uvs=_SQUARE_UVS)


class _Quads:
    def __init__(self, corner: tuple[float, float]) -> None:
        self.corner = corner
        self.materials: list[Material] = []
        self.parts: list[tuple[np.ndarray, ...]] = []

    def look_up(self, materials: dict[int, Material]) -> np.ndarray:
        """Add materials by number; returns a table from those numbers to their places."""
        table = np.zeros(max(materials, default=0) + 1, np.int32)
        table[list(materials)] = len(self.materials) + np.arange(len(materials))
        self.materials += materials.values()
        return table

    def add(
        self, where: np.ndarray, outline: Any, low: Any, high: Any, materials: np.ndarray, ids: Any
    ) -> None:
        """A quad for each cell in a mask: the outline's first two corners low, the others high."""
        y, x = np.nonzero(where)
        low, high, ids = (np.broadcast_to(value, where.shape)[where] for value in (low, high, ids))
        z = np.stack([low, low, high, high], axis=1)
        corners = np.dstack([np.stack([x, y], axis=1)[:, None] + outline, z])
        uvs = np.tile(_SQUARE_UVS, (len(x), 1, 1))
        if np.array_equal(outline[0], outline[3]):  # Upright: the texture stands on the floor.
            uvs[..., 1] = z
        elif outline[1][0] == 0:  # Wound the other way, to face down.
            uvs = uvs[..., ::-1]
        self.parts.append((corners, uvs, materials[where], ids))

    def mesh(self, has_ids: bool) -> Terrain | None:
        corners, uvs, materials, ids = map(np.concatenate, zip(*self.parts, strict=True))
        if not len(corners):
            return None
        return Terrain(
            corners.reshape(-1, 3),
            (np.arange(len(corners))[:, None, None] * 4 + _SQUARE_FACES).reshape(-1, 3),
            self.materials,
            uvs=uvs.reshape(-1, 2),
            face_materials=materials.repeat(2),
            face_ids=ids.repeat(2) if has_ids else None,
            position=(*self.corner, 0),
        )


class GridMesher:
    """Its meshes share their materials."""

    def __init__(self) -> None:
        self._materials = WeakValueDictionary[tuple[Any, ...], Material]()

    def _material(self, texture: Texture, shade: float, is_flat: bool = False) -> Material:
        key = texture, shade, is_flat
        if (material := self._materials.get(key)) is None:
            alpha: Alpha = "ignore" if is_flat else "cutout"
            material = self._materials[key] = Material(
                (shade,) * 3, texture=texture, alpha=alpha, pixelated=True, one_sided=True
            )
        return material

    def chunk(self, level: GridLevel, column: int, row: int) -> Terrain | None:
        """The cells from (column, row) * CHUNK on; None if they hold nothing."""
        left, bottom = column * CHUNK, row * CHUNK
        walls, floor, ceiling, _ = level.stored_layers()

        def cells_of(layer: Layer, rim: int = 0) -> np.ndarray:
            y, x = max(bottom - rim, 0), max(left - rim, 0)
            return layer.cells[::-1][y : bottom + CHUNK + rim, x : left + CHUNK + rim]

        quads, square = _Quads((left, bottom)), _SQUARE_UVS
        for layer, outline, z, id in (
            (floor, square, 0, level.FLOOR_ID),
            (ceiling, square[:, ::-1], level.ceiling_height, level.CEILING_ID),
        ):
            cells = cells_of(layer)
            used = {n: self._material(layer.looks[n], 1, True) for n in numbers_in(cells)}
            quads.add(cells > 0, outline, z, z, quads.look_up(used)[cells], id)
        rows, columns = cells_of(walls).shape
        rimmed = np.pad(cells_of(walls, 1), ((int(not bottom), 1), (int(not left), 1)))
        self._add_walls(quads, rimmed[: rows + 2, : columns + 2], walls.looks, level.side_shade)
        return quads.mesh(has_ids=True)

    def _add_walls(self, quads: _Quads, rimmed: np.ndarray, looks: Any, side_shade: float) -> None:
        """The cells round the rim only hide the sides that they touch."""
        walls, square = {n: looks[n] for n in numbers_in(rimmed)}, _SQUARE_UVS
        heights, solid_heights = np.zeros((2, max(walls, default=0) + 1))
        for number, wall in walls.items():
            heights[number] = wall.height
            solid_heights[number] = wall.height * (not wall.texture.has_holes)
        bright, dim = (
            quads.look_up({n: self._material(wall.texture, shade) for n, wall in walls.items()})
            for shade in (1, side_shade)
        )
        cells = rimmed[1:-1, 1:-1]
        tops = heights[cells]
        quads.add(cells > 0, square, tops, tops, bright[cells], cells)
        for side, (dx, dy) in enumerate(_SIDES):
            beside = rimmed[1 + dy :, 1 + dx :][: len(cells), : cells.shape[1]]
            outline = square[[side, (side + 1) % 4, (side + 1) % 4, side]]
            shows = (beside != cells) & (solid_heights[beside] < tops)
            materials = (dim if dy else bright)[cells]
            quads.add(shows, outline, solid_heights[beside], tops, materials, cells)

    def fixture(self, level: GridLevel, fixture: Any) -> Terrain | None:
        if not fixture.visible:
            return None
        if isinstance(fixture, SlidingWall):
            quads = _Quads(fixture.corner)
            self._add_walls(quads, np.pad([[1]], 1), {1: fixture.wall}, level.side_shade)
            return quads.mesh(has_ids=False)
        return self._panel(level, fixture) if fixture.open < 1 - 1e-9 else None

    def _panel(self, level: GridLevel, door: Door) -> Terrain:
        (x, y), shown = door.cell, 1 - door.open
        dx, dy = (1, 0) if level.runs_along_x(door) else (0, 1)
        material = self._material(door.texture, level.side_shade if dx else 1)
        panel = UNIT_SQUARE.instance(
            material.replace(one_sided=False),
            scale=(shown, 1, 1),
            rotation=(90, 0, 90 * dy),
            position=(x + 0.5 + dx * door.open / 2, y + 0.5 + dy * door.open / 2, 0.5),
        )
        panel.u_scale = shown
        return panel
