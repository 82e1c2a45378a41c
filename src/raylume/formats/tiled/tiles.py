"""From a tile's number to its tileset, its properties and its place in a picture."""

import base64
from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from raylume.errors import RaylumeError
from raylume.formats.tiled.document import Frame, Pictured, Tile, Tileset, parse
from raylume.formats.tiled.properties import values_of
from raylume.reading import beside, once
from raylume.scenes.grid_objects import MapTile
from raylume.scenes.textures import Texture, as_texture

FLIP_BITS = 0xF0000000


class Cutting(NamedTuple):
    """Where a tile's pixels are."""

    image: Texture
    left: int
    top: int
    width: int
    height: int
    color_key: str


class LoadedTileset:
    """A tileset and the file that holds it. Its pictures are read when a tile needs them."""

    def __init__(self, file: Path, entry: Tileset | None = None) -> None:
        self.file, self.entry = file, entry or parse(file, Tileset)
        self._listed = {tile.id: tile for tile in self.entry.tiles}
        self._properties = values_of(self.entry.properties, file)
        self._described: dict[int, MapTile] = {}
        self._cuttings: dict[int, Cutting] = {}

    def tile(self, id: int) -> Tile:
        return self._listed.get(id) or Tile(id=id)

    def described(self, id: int) -> MapTile:
        if id not in self._described:
            tile = self.tile(id)
            properties = values_of(tile.properties, self.file)
            self._described[id] = MapTile(
                id, tile.kind, self.entry.name, properties, self._properties
            )
        return self._described[id]

    def cutting(self, id: int) -> Cutting:
        if id not in self._cuttings:
            tile = self.tile(id)
            cut = self._cut_own(tile) if tile.image or tile.imagedata else self._cut_sheet(id)
            right, bottom = cut.left + cut.width, cut.top + cut.height
            if not (cut.left < right <= cut.image.width and cut.top < bottom <= cut.image.height):
                raise RaylumeError(
                    f"tile {id} lies outside the image of the tileset {self.entry.name!r}"
                )
            self._cuttings[id] = cut
        return self._cuttings[id]

    def _cut_own(self, tile: Tile) -> Cutting:
        image = self._image(tile)
        width = min(tile.width or image.width, image.width - tile.x)
        height = min(tile.height or image.height, image.height - tile.y)
        color_key = tile.transparentcolor or self.entry.transparentcolor
        return Cutting(image, tile.x, tile.y, width, height, color_key)

    def _cut_sheet(self, id: int) -> Cutting:
        entry = self.entry
        if not (entry.image or entry.imagedata):
            raise RaylumeError(f"tile {id} of the tileset {entry.name!r} has no image")
        width, height = max(1, entry.tilewidth), max(1, entry.tileheight)
        columns = (self._sheet.width - entry.margin + entry.spacing) // (width + entry.spacing)
        row, column = divmod(id, max(1, columns))
        left = entry.margin + column * (width + entry.spacing)
        top = entry.margin + row * (height + entry.spacing)
        return Cutting(self._sheet, left, top, width, height, entry.transparentcolor)

    @cached_property
    def _sheet(self) -> Texture:
        return self._image(self.entry)

    def _image(self, owner: Pictured) -> Texture:
        if owner.image:
            return as_texture(beside(self.file, owner.image), exif=False)
        try:
            return as_texture(base64.b64decode(owner.imagedata), exif=False)
        except ValueError as error:
            raise RaylumeError(f"a damaged image in {self.file}: {error}") from None


class PlacedTile(NamedTuple):
    """A tile as a cell or an object uses it."""

    tileset: LoadedTileset
    id: int
    flips: int

    @property
    def described(self) -> MapTile:
        return self.tileset.described(self.id)

    @property
    def size(self) -> tuple[int, int]:
        cutting = self.tileset.cutting(self.id)
        return cutting.width, cutting.height

    @property
    def frames(self) -> tuple[Frame, ...]:
        """A still tile has one. Tiled stops for good at a frame of no duration."""
        frames = self.tileset.tile(self.id).animation or (Frame(self.id),)
        return next(((frame,) for frame in frames if not frame.duration), frames)


class Tilesets:
    """Those that one map or template counts its tile numbers in."""

    def __init__(self, file: Path, entries: tuple[Tileset, ...]) -> None:
        entries = tuple(sorted(entries, key=lambda entry: entry.firstgid))
        self._firsts = [entry.firstgid for entry in entries]
        self._tilesets = [
            once(LoadedTileset, beside(file, entry.source))
            if entry.source
            else LoadedTileset(file, entry)
            for entry in entries
        ]

    def __getitem__(self, gid: int) -> PlacedTile:
        number = gid & ~FLIP_BITS
        index = bisect_right(self._firsts, number) - 1
        if index < 0:
            raise RaylumeError(f"tile {number} is in no tileset")
        return PlacedTile(self._tilesets[index], number - self._firsts[index], gid & FLIP_BITS)
