"""BSP29 and BSP2 files, read as structured arrays over their bytes."""

import struct
from typing import Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError
from raylume.scenes.quake import lumps as standard
from raylume.scenes.quake.lumps import Lumps, require, require_indices, require_ranges, spread
from raylume.scenes.quake.pictures import MIP_LEVELS, MapTexture

_LUMP_NAMES = """
entities planes textures vertices visibility nodes texinfo faces lighting clipnodes leaves
marksurfaces edges surfedges models
""".split()  # noqa: SIM905
_OTHER_GAMES = {
    b"\x1e\0\0\0": "Half-Life",
    b"IBSP\x26": "Quake 2",
    b"QBSP": "Quake 2",
    b"IBSP": "Quake 3",
    b"VBSP": "Source",
    b"2PSB": "RMQ (2PSB)",
}


def _layouts(is_wide: bool) -> dict[str, Any]:
    """BSP2 is BSP29 with 32-bit indices, and floats for bounds."""
    index, bounds = (
        ("<i4", [("low", "<f4", 3), ("high", "<f4", 3)])
        if is_wide
        else ("<u2", [("low", "<i2", 3), ("high", "<i2", 3)])
    )
    return {
        "planes": [("normal", "<f4", 3), ("distance", "<f4"), ("type", "<i4")],
        "vertices": ("<f4", 3),
        "texinfo": standard.TEXINFO,
        "faces": [
            ("plane", index),
            ("side", index),
            ("first", "<i4"),
            ("corners", index),
            ("texinfo", index),
            ("styles", "u1", 4),
            ("light", "<i4"),
        ],
        "nodes": [
            ("plane", "<i4"),
            ("children", index, 2),
            *bounds,
            ("first_face", index),
            ("faces", index),
        ],
        "leaves": [
            ("contents", "<i4"),
            ("visibility", "<i4"),
            *bounds,
            ("first_mark", index),
            ("marks", index),
            ("sounds", "u1", 4),
        ],
        "clipnodes": [("plane", "<i4"), ("children", index, 2)],
        "marksurfaces": index,
        "edges": (index, 2),
        "surfedges": "<i4",
        "models": [
            ("low", "<f4", 3),
            ("high", "<f4", 3),
            ("origin", "<f4", 3),
            ("node", "<i4"),
            ("clipnode", "<i4"),
            ("larger", "<i4", 2),
            ("leaves", "<i4"),
            ("first_face", "<i4"),
            ("faces", "<i4"),
        ],
    }


class BspFile(NamedTuple):
    lumps: Lumps
    textures: list[MapTexture]
    entities: str
    extras: dict[str, memoryview]  # the BSPX lumps


def parse_bsp(content: bytes) -> BspFile:
    for magic, game in _OTHER_GAMES.items():
        if content.startswith(magic):
            raise RaylumeError(f"this is a {game} map; only Quake's BSP29 and BSP2 are read")
    require(
        len(content) >= 124 and content[:4] in (b"\x1d\0\0\0", b"BSP2"),
        "header",
        "this is not a BSP file",
    )
    data, is_wide = memoryview(content), content.startswith(b"BSP2")
    places = np.frombuffer(data, "<i4", 30, 4).reshape(15, 2).tolist()
    raw = {
        name: part(data, start, size, name)
        for name, (start, size) in zip(_LUMP_NAMES, places, strict=True)
    }
    rows = {name: rows_of(raw[name], layout, name) for name, layout in _layouts(is_wide).items()}

    def converted(name: str, dtype: np.dtype) -> np.ndarray:
        result = np.empty(len(rows[name]), dtype)
        for field in dtype.names or ():
            result[field] = rows[name][field]
        return result

    nodes, clipnodes = converted("nodes", standard.NODE), converted("clipnodes", standard.CLIPNODE)
    if not is_wide:  # Read as unsigned, so that there can be more than 32,767.
        for children in (nodes["children"], clipnodes["children"]):
            children[children >= len(children)] -= 1 << 16
    faces, surfedges = rows["faces"], rows["surfedges"]
    require_ranges(faces["first"], faces["corners"], len(surfedges), "faces", "edges")
    used = surfedges[spread(faces["first"], faces["corners"])]
    require_indices(np.abs(used), len(rows["edges"]), "surfedges", "edge")
    lumps = Lumps(
        converted("planes", standard.PLANE),
        rows["vertices"].copy(),
        rows["edges"].ravel().take(2 * np.abs(used) + (used < 0)).astype(np.int32),
        rows["texinfo"].copy(),
        converted("faces", standard.FACE),
        nodes,
        converted("leaves", standard.LEAF),
        rows["marksurfaces"].astype(np.int32),
        clipnodes,
        converted("models", standard.MODEL),
        np.frombuffer(raw["visibility"], np.uint8).copy(),
        np.frombuffer(raw["lighting"], np.uint8)[:, None].copy(),
    )
    if not len(clipnodes):  # Built without collision.
        lumps.models["clipnode"] = standard.EMPTY
    textures = _textures(raw["textures"])
    if not textures:  # Built with no textures at all, yet its faces still name them by number.
        count = min(int(lumps.texinfo["texture"].max(initial=0)), len(lumps.texinfo)) + 1
        textures = [MapTexture(f"#{number}") for number in range(count)]
    numbers = lumps.texinfo["texture"]
    if (is_lacking := (numbers < 0) | (numbers >= len(textures))).any():
        textures.append(MapTexture(f"#{numbers[is_lacking][0]}"))
        numbers[is_lacking] = len(textures) - 1
    end = max(start + size for start, size in places)
    return BspFile(lumps, textures, text_of(raw["entities"]), _extras(data, (end + 3) & -4))


def part(data: memoryview, start: int, size: int, lump: str) -> memoryview:
    require(
        size == 0 or (start >= 0 and 0 < size <= len(data) - start),
        lump,
        "it runs past the end of the file",
    )
    return data[start : start + size]


def rows_of(data: memoryview, layout: Any, lump: str) -> np.ndarray:
    require(
        len(data) % np.dtype(layout).itemsize == 0,
        lump,
        "its size is not a whole number of entries",
    )
    return np.frombuffer(data, layout)


def text_of(data: Any) -> str:
    """Quake's text ends at a zero, and its top bit only colours a letter."""
    return bytes(data).partition(b"\0")[0].translate(bytes(range(128)) * 2).decode()


def _textures(data: memoryview) -> list[MapTexture]:
    count = int.from_bytes(data[:4], "little")
    limits.enforce(count, 65_536, "the textures lump's count")
    starts = np.frombuffer(part(data, 4, 4 * count, "textures"), "<i4").tolist()
    textures = [
        MapTexture(f"#{n}") if start == -1 else parse_texture(data, start)
        for n, start in enumerate(starts)
    ]
    limits.enforce(
        sum(t.levels[0].size for t in textures if t.levels),
        limits.SCENE_TEXELS,
        "texels in the textures lump",
    )
    return textures


def parse_texture(data: memoryview, start: int) -> MapTexture:
    header = part(data, start, 40, "textures")
    name, (width, height, *places) = text_of(header[:16]).lower(), struct.unpack("<6I", header[16:])
    if min(width, height) < 8 or not places[0]:
        return MapTexture(name)
    require(max(width, height) <= limits.TEXTURE_SIDE, "textures", f"{name} is too large")
    shapes = [(height >> level, width >> level) for level in range(MIP_LEVELS)]
    levels = (
        part(data, start + at, h * w, "textures") for at, (h, w) in zip(places, shapes, strict=True)
    )
    return MapTexture(
        name,
        tuple(
            np.frombuffer(bytes(level), np.uint8).reshape(shape)
            for level, shape in zip(levels, shapes, strict=True)
        ),
    )


def _extras(data: memoryview, start: int) -> dict[str, memoryview]:
    if data[start : start + 4] != b"BSPX":
        return {}
    table = part(
        data, start + 8, 32 * int.from_bytes(data[start + 4 : start + 8], "little"), "BSPX"
    )
    return {
        text_of(name): part(data, at, size, "BSPX")
        for name, at, size in struct.iter_unpack("<24sii", table)
    }
