"""Finding a game's files, in folders, PAK archives and WADs."""

import os
import struct
from functools import cached_property
from pathlib import Path

from raylume.errors import RaylumeError, warn
from raylume.formats.quake.bsp import parse_texture, part, text_of
from raylume.reading import beside, is_allowed, read_bytes, read_raw
from raylume.scenes.quake.pictures import MapTexture


class Pak:
    def __init__(self, path: Path) -> None:
        self.path = path
        header = read_bytes(path, first=12)
        if len(header) < 12 or not header.startswith(b"PACK"):
            raise RaylumeError(f"{path}: not a PAK archive")
        table = self._read("its directory", *struct.unpack("<II", header[4:]))
        entries = struct.iter_unpack("<56sII", table[: len(table) & -64])
        self.places = {text_of(name).lower(): place for name, *place in entries}

    def _read(self, what: str, start: int, size: int) -> bytes:
        if start + size > self.path.stat().st_size:
            raise RaylumeError(f"{self.path}: {what} runs past the end of the file")
        return read_bytes(self.path, first=size, start=start)

    def get(self, name: str) -> bytes | None:
        return self._read(name, *self.places[name]) if name in self.places else None


class GameFolder:
    """The folder that a map lies in or, if that is called maps, the one above."""

    def __init__(self, file: Path, pak: Pak | None) -> None:
        self.file, self._own = file.absolute(), [pak] if pak else []
        self._root = self.file.parent if self.file.parent.name.lower() == "maps" else self.file

    @cached_property
    def _paks(self) -> list[Pak]:
        """Later ones override earlier ones."""
        paths = sorted(self._root.parent.glob("[pP][aA][kK]*.[pP][aA][kK]"), reverse=True)
        return [*self._own, *map(Pak, filter(_is_usable, paths))]

    def get(self, name: str) -> bytes | None:
        for path in (beside(self._root, name), beside(self.file, name.rpartition("/")[2])):
            if _is_usable(path):
                is_raw = name.endswith(".lmp")  # Any 768 bytes pass for a palette.
                return read_raw(path, self._root.parent) if is_raw else read_bytes(path)
        return next((found for pak in self._paks if (found := pak.get(name)) is not None), None)


def _is_usable(path: Path) -> bool:
    """A map can do without the files around it, so one outside the root is named and left."""
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    if not is_allowed(path):
        warn(f"{path} is not used: it leads outside the folder that --root or root= names")
    return is_allowed(path)


def parse_wad(content: bytes, wanted: set[str]) -> dict[str, MapTexture]:
    data = memoryview(content)
    if len(data) < 12 or data[:4] != b"WAD2":
        raise RaylumeError("not a Quake WAD")
    count, start = struct.unpack("<II", data[4:12])
    entries = struct.iter_unpack("<I8xB3x16s", part(data, start, 32 * count, "WAD directory"))
    places = {text_of(name).lower(): at for at, kind, name in entries if kind == ord("D")}
    return {
        name: parse_texture(data, places[name])._replace(name=name)
        for name in wanted & places.keys()
    }
