"""Finding a game's files, in folders, PAK archives and WADs."""

import os
import struct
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
    """Where the files that go with one are found: in its game's folder and then, for a mod, id1."""

    def __init__(self, file: Path, pak: Pak | None) -> None:
        self.file, self._own = file.absolute(), pak
        is_within = self.file.parent.name.lower() in ("maps", "progs")
        self._folders = [self.file.parents[1] if is_within else self.file.parent]
        if (is_within or pak) and self._folders[0].name.lower() != "id1":
            self._folders.append(beside(self._folders[0], "id1"))
        self._paks: dict[Path, list[Pak]] = {}

    def get(self, name: str, *, from_id1: bool = True) -> bytes | None:
        """As in the game, a PAK comes before a loose file, and pak10 before pak9."""
        if self._own and name in self._own.places:
            return self._own.get(name)
        for number, folder in enumerate(self._folders[: 1 + from_id1]):
            if pak := next((pak for pak in self._paks_in(folder) if name in pak.places), None):
                return pak.get(name)
            nearby = [] if number else [beside(self.file, name.rpartition("/")[2])]
            for path in filter(_is_usable, [beside(folder / "_", name), *nearby]):
                is_raw = name.endswith(".lmp")  # Any 768 bytes pass for a palette.
                return read_raw(path, folder) if is_raw else read_bytes(path)
        return None

    def _paks_in(self, folder: Path) -> list[Pak]:
        if folder not in self._paks:
            paths = sorted(folder.glob("[pP][aA][kK]*.[pP][aA][kK]"), key=_rank, reverse=True)
            self._paks[folder] = list(map(Pak, filter(_is_usable, paths)))
        return self._paks[folder]


def _rank(path: Path) -> tuple[int, str]:
    digits = path.stem[3:]
    return int(digits) if digits.isdecimal() else -1, path.name.lower()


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
