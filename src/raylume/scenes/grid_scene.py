"""A grid level as a scene of triangles, for the engines that draw those."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from raylume import limits
from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_parts import Sprite
from raylume.scenes.materials import Material, Sky
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene
from raylume.scenes.textures import Texture

_SQUARE_UVS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_SQUARE_FACES = np.array([(0, 1, 2), (0, 2, 3)])


def _flat(texture: Texture, shade: float = 1.0, **settings: Any) -> Material:
    return Material((shade,) * 3, texture=texture, unlit=True, pixelated=True, **settings)


class _Follower(Mesh):
    """A square of side 1 in the xy plane that goes wherever a sprite or a door does."""

    def __init__(self, leader: Any, id: int, material: Material) -> None:
        self.leader, self.id, self._materials = leader, id, (material,)
        self._geometry, self._lightmap = _SQUARE.geometry, None

    @property
    def state(self) -> dict[str, Any]:  # type: ignore[override]
        return self.leader.state


_SQUARE = Mesh(np.pad(_SQUARE_UVS - 0.5, ((0, 0), (0, 1))), _SQUARE_FACES, uvs=_SQUARE_UVS)


class SpriteQuad(_Follower):
    """Engines turn it to the viewer and pick its texture. Its placement holds it however turned."""

    def __init__(self, sprite: Sprite, id: int) -> None:
        holed = next((t for t in sprite.textures if t.has_holes), sprite.textures[0])
        super().__init__(sprite, id, _flat(holed))
        self.sprite = sprite

    def placement(self) -> Sequence[float]:
        sprite = self.sprite
        scale = sprite.height / sprite.textures[0].height
        width = max(texture.width for texture in sprite.textures) * scale
        height = max(texture.height for texture in sprite.textures) * scale
        axes = (width, width, 0), (0, 0, height), (1, -1, 0)
        return (*axes[0], *axes[1], *axes[2], *sprite.position, sprite.elevation + height / 2)


class DoorPanel(_Follower):
    def __init__(self, level: GridLevel, index: int) -> None:
        door = level.doors[index]
        self.along = (1, 0) if level.runs_along_x(door) else (0, 1)
        shade = level.side_shade if self.along[0] else 1
        super().__init__(door, level.DOOR_ID + index, _flat(door.texture, shade))

    @property
    def u_scale(self) -> float:
        return 1 - self.leader.open

    def placement(self) -> Sequence[float]:
        (x, y), (dx, dy), shown = self.leader.cell, self.along, self.u_scale
        middle = x + 0.5 + dx * (1 - shown) / 2, y + 0.5 + dy * (1 - shown) / 2, 0.5
        return (dx * shown, dy * shown, 0, 0, 0, 1, dy, -dx, 0, *middle)


class _Quads:
    def __init__(self) -> None:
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

    def mesh(self) -> list[Mesh]:
        corners, uvs, materials, ids = map(np.concatenate, zip(*self.parts, strict=True))
        if not len(corners):
            return []
        faces = (np.arange(len(corners))[:, None, None] * 4 + _SQUARE_FACES).reshape(-1, 3)
        per_face: dict[str, Any] = {
            "face_materials": materials.repeat(2),
            "face_ids": ids.repeat(2),
        }
        return [
            Mesh(corners.reshape(-1, 3), faces, self.materials, uvs=uvs.reshape(-1, 2), **per_face)
        ]


def scene_of_level(level: GridLevel) -> Scene:
    limits.enforce(4 * level.cells.size, limits.TRIANGLES, "triangles to draw this level with")
    quads, cells, square = _Quads(), level.cells[::-1], _SQUARE_UVS
    for tiles, outline, z, id in (
        (level.floor, square, 0, level.FLOOR_ID),
        (level.ceiling, square[:, ::-1], level.ceiling_height, level.CEILING_ID),
    ):
        table = quads.look_up(
            {n: _flat(t, one_sided=True, alpha="ignore") for n, t in tiles.textures.items()}
        )
        quads.add(tiles.cells[::-1] > 0, outline, z, z, table[tiles.cells[::-1]], id)

    heights, solid_heights = np.zeros((2, max(level.walls, default=0) + 1))
    for number, wall in level.walls.items():
        heights[number] = wall.height
        solid_heights[number] = wall.height * (not wall.texture.has_holes)
    bright, dim = (
        quads.look_up(
            {n: _flat(wall.texture, shade, one_sided=True) for n, wall in level.walls.items()}
        )
        for shade in (1, level.side_shade)
    )
    tops, padded = heights[cells], np.pad(cells, 1)
    quads.add(cells > 0, square, tops, tops, bright[cells], cells)
    for side, (dx, dy) in enumerate([(0, -1), (1, 0), (0, 1), (-1, 0)]):
        beside = padded[1 + dy :, 1 + dx :][: len(cells), : cells.shape[1]]
        outline = square[[side, (side + 1) % 4, (side + 1) % 4, side]]
        shows = (beside != cells) & (solid_heights[beside] < tops)
        quads.add(
            shows, outline, solid_heights[beside], tops, (dim if dy else bright)[cells], cells
        )

    doors = [DoorPanel(level, index) for index in range(len(level.doors))]
    sprites = [SpriteQuad(sprite, level.SPRITE_ID + n) for n, sprite in enumerate(level.sprites)]
    return Scene(
        [*quads.mesh(), *doors, *sprites],
        [],
        camera=level.camera,
        up=level.up,
        sky=Sky(panorama=level.sky),
        fog=level.fog,
        encoding="linear",
    )
