"""From a tile's number to its picture and its properties."""

from pathlib import Path

import numpy as np

from raylume.errors import RaylumeError
from raylume.formats.tiled.document import Tile, Tileset, parse
from raylume.reading import beside
from raylume.scenes.textures import Texture, as_color, as_texture

FLIP_BITS = 0xF0000000
_FLIP_ACROSS, _FLIP_DOWN, _FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29


class Tilesets:
    def __init__(self, path: Path, entries: tuple[Tileset, ...]) -> None:
        self._sets = []
        self._images: dict[Path, Texture] = {}
        for entry in sorted(entries, key=lambda entry: -entry.firstgid):
            file = beside(path, entry.source) if entry.source else path
            self._sets.append(
                (entry.firstgid, parse(file, Tileset) if entry.source else entry, file)
            )

    def _find(self, gid: int) -> tuple[Tileset, Tile, Path]:
        number = gid & ~FLIP_BITS
        for first, tileset, file in self._sets:
            if first <= number:
                own = (tile for tile in tileset.tiles if tile.id == number - first)
                return tileset, next(own, Tile(id=number - first)), file
        raise RaylumeError(f"tile {number} is in no tileset")

    def tileset(self, gid: int) -> Tileset:
        return self._find(gid)[0]

    def tile(self, gid: int) -> Tile:
        return self._find(gid)[1]

    def texture(self, gid: int) -> Texture:
        tileset, tile, file = self._find(gid)
        if not (tile.image or tileset.image):
            raise RaylumeError(f"tile {tile.id} of the tileset {tileset.name!r} has no image")
        path = beside(file, tile.image or tileset.image)
        if path not in self._images:
            self._images[path] = as_texture(path)
        pixels = _cut(self._images[path].pixels, tileset, tile).copy()
        if tileset.transparentcolor:
            key = as_color("#" + tileset.transparentcolor.lstrip("#")).levels
            pixels[(pixels[..., :3] == key).all(axis=2)] = 0
        pixels = pixels.swapaxes(0, 1) if gid & _FLIP_DIAGONAL else pixels
        return as_texture(
            pixels[:: -1 if gid & _FLIP_DOWN else 1, :: -1 if gid & _FLIP_ACROSS else 1]
        )


def _cut(sheet: np.ndarray, tileset: Tileset, tile: Tile) -> np.ndarray:
    if tile.image:
        return sheet[tile.y :, tile.x :][: tile.height or None, : tile.width or None]
    width, height = max(1, tileset.tilewidth), max(1, tileset.tileheight)
    columns = (sheet.shape[1] - tileset.margin + tileset.spacing) // (width + tileset.spacing)
    row, column = divmod(tile.id, max(1, columns))
    top = tileset.margin + row * (height + tileset.spacing)
    left = tileset.margin + column * (width + tileset.spacing)
    cut = sheet[top : top + height, left : left + width]
    if cut.shape[:2] != (height, width):
        raise RaylumeError(f"tile {tile.id} lies outside the image of the tileset {tileset.name!r}")
    return cut
