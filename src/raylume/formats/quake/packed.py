"""Packed maps, .rlm. docs/packed-maps.md describes the format."""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.formats.quake.bsp import text_of
from raylume.formats.quake.figures import Cursor, checked
from raylume.output import replacing
from raylume.scenes.quake import QuakeMap, lumps
from raylume.scenes.quake.entities import Entity, parse_entities
from raylume.scenes.quake.lumps import Lumps, require
from raylume.scenes.quake.pictures import MIP_LEVELS, Figure, MapTexture, animation_of

MAGIC = b"RLMP"
VERSION = 1
_HEADER = struct.Struct("<4sIII")  # magic, version, CRC-32 of all that follows it, unpacked size
_ROWS: dict[str, Any] = {
    "planes": lumps.PLANE,
    "vertices": ("<f4", 3),
    "corners": "<i4",
    "texinfo": lumps.TEXINFO,
    "faces": lumps.FACE,
    "nodes": lumps.NODE,
    "leaves": lumps.LEAF,
    "marks": "<i4",
    "clipnodes": lumps.CLIPNODE,
    "models": lumps.MODEL,
}
_KEPT_KEYS = {
    "classname",
    "origin",
    "angle",
    "mangle",
    "model",
    "spawnflags",
    "style",
    "targetname",
    "target",
    "height",
    "lip",
    "speed",
    "message",
}


class MapParts(NamedTuple):
    lumps: Lumps
    textures: list[MapTexture]
    palette: np.ndarray
    entities: list[Entity]
    figures: dict[str, Figure]


def pack(world: QuakeMap, path: str | os.PathLike[str]) -> None:
    """Write a map as a .rlm file, with the light and the models that it was loaded with."""
    world = checks.instance(world, "what is packed", QuakeMap)
    body = b"".join(_sections(world))
    rest = struct.pack("<I", len(body)) + zstandard.compress(body, 19)
    with replacing(path) as draft:
        draft.write_bytes(MAGIC + struct.pack("<II", VERSION, zlib.crc32(rest)) + rest)


def _counts(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def _text(text: str) -> bytes:
    return _counts(len(text.encode())) + text.encode()


def _table(rows: np.ndarray) -> bytes:
    """Each word less the one above it, then byte by byte down the columns: this compresses well."""
    shape = len(rows), rows.nbytes // 4 // max(len(rows), 1)
    words = np.frombuffer(rows.tobytes(), "<u4").reshape(shape)
    changes = np.diff(words, axis=0, prepend=np.uint32(0))
    return _counts(len(rows)) + changes.view(np.uint8).T.tobytes()


def _sections(world: QuakeMap) -> Iterator[bytes]:
    yield from (_table(getattr(world.lumps, name)) for name in _ROWS)
    yield _counts(len(world.lumps.visibility)) + world.lumps.visibility.tobytes()
    channels = np.diff(world.lumps.lighting.T, axis=0, prepend=np.uint8(0))
    yield _counts(*channels.shape) + np.diff(channels, axis=1, prepend=np.uint8(0)).tobytes()
    yield world.palette.tobytes() + _counts(len(world.textures))
    loops = animation_of(list(world.textures))
    shown = {frame for number in np.unique(world.face_textures) for frame in loops[number]}
    for number, (name, levels) in enumerate(world.textures):
        levels = levels if number in shown else ()
        yield _text(name) + _counts(*(levels[0].shape if levels else (0, 0)))
        yield from (level.tobytes() for level in levels)
    kept = [e for e in world.entities if e.get("classname") != "light" or "style" in e]
    pairs = ("".join(f'"{k}""{v}"' for k, v in e.items() if k in _KEPT_KEYS) for e in kept)
    yield _text("".join("{" + text + "}" for text in pairs))
    yield _counts(len(world.figures))
    for name, (pictures, poses, uvs, faces) in world.figures.items():
        yield _text(name) + _counts(len(pictures), len(poses))
        yield from (_counts(*picture.shape) + picture.tobytes() for picture in pictures)
        yield from (
            _table(np.ascontiguousarray(rows)) for rows in (poses.reshape(-1, 3), uvs, faces)
        )


def unpack(content: bytes) -> MapParts:
    require(len(content) > _HEADER.size, "header", "the file is cut short")
    _, version, checksum, size = _HEADER.unpack_from(content)
    if version != VERSION:
        raise RaylumeError(
            f"it is in version {version} of the format, and this raylume reads {VERSION}"
        )
    if zlib.crc32(content[12:]) != checksum:
        raise RaylumeError("the file is damaged or cut short: its checksum is wrong")
    limits.enforce(size, limits.UNPACKED_BYTES, "its unpacked size")
    try:
        file = Cursor(
            memoryview(
                zstandard.ZstdDecompressor().stream_reader(content[_HEADER.size :]).read(size)
            )
        )
    except zstandard.ZstdError as error:
        raise RaylumeError(f"the file is damaged: {error}") from None

    tables = [_read_table(file, layout) for layout in _ROWS.values()]
    visibility = file.array("u1", *file.ints(1))
    channels = file.array("u1", *file.ints(2)).cumsum(axis=1, dtype=np.uint8)
    require(len(channels) in (1, 3), "lighting", "it must have one channel or three")
    for channel in range(1, len(channels)):
        channels[channel] += channels[channel - 1]
    palette = file.array("u1", 256, 3)
    textures = [_read_texture(file) for _ in range(*file.ints(1))]
    entities = parse_entities(_read_text(file))
    figures = {_read_text(file): _read_figure(file) for _ in range(*file.ints(1))}
    return MapParts(Lumps(*tables, visibility, channels.T), textures, palette, entities, figures)  # type: ignore[call-arg]


def _read_text(file: Cursor) -> str:
    return text_of(file.array("u1", *file.ints(1)))


def _read_table(file: Cursor, layout: Any) -> np.ndarray:
    columns = file.array("u1", np.dtype(layout).itemsize, *file.ints(1))
    words = columns.T.copy().view("<u4").cumsum(axis=0, dtype="<u4")
    return np.frombuffer(words, layout)


def _read_texture(file: Cursor) -> MapTexture:
    name, (height, width) = _read_text(file), file.ints(2)
    if not height:
        return MapTexture(name)
    require(
        8 <= min(width, height) <= max(width, height) <= limits.TEXTURE_SIDE,
        "textures",
        f"{name} has a wrong size",
    )
    return MapTexture(
        name, tuple(file.array("u1", height >> n, width >> n) for n in range(MIP_LEVELS))
    )


def _read_figure(file: Cursor) -> Figure:
    picture_count, pose_count = file.ints(2)
    pictures = tuple(file.array("u1", *file.ints(2)) for _ in range(picture_count))
    points, uvs, faces = (
        _read_table(file, layout) for layout in (("<f4", 3), ("<f4", 2), ("<i4", 4))
    )
    require(
        pose_count > 0 and len(points) == pose_count * len(uvs),
        "figures",
        "its poses do not fit its vertices",
    )
    return checked(Figure(pictures, points.reshape(pose_count, len(uvs), 3), uvs, faces))
