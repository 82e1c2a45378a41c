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
from raylume.formats.quake.first_version import OldFigure, upgraded_figures
from raylume.output import replacing
from raylume.scenes.quake import QuakeMap, lumps
from raylume.scenes.quake.entities import Entity, parse_entities
from raylume.scenes.quake.figures import LOOP, Figure
from raylume.scenes.quake.lumps import Lumps, require
from raylume.scenes.quake.pictures import (
    LARGEST_SKYBOX,
    MIP_LEVELS,
    NO_SKYBOX,
    MapTexture,
    alternates_of,
    animation_of,
)

MAGIC = b"RLMP"
VERSION = 2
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
_UV, _FACE = ("<f4", 2), ("<i4", 4)
_MISFIT = "its poses do not fit its vertices"


class MapParts(NamedTuple):
    lumps: Lumps
    textures: list[MapTexture]
    palette: np.ndarray
    entities: list[Entity]
    figures: dict[str, Figure]
    skybox: np.ndarray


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


def _samples(rows: np.ndarray) -> bytes:
    """Rows of bytes, as colours are: each channel less the one before, and then likewise along."""
    channels = np.diff(rows.T, axis=0, prepend=np.uint8(0))
    return _counts(*channels.shape) + np.diff(channels, axis=1, prepend=np.uint8(0)).tobytes()


def _sections(world: QuakeMap) -> Iterator[bytes]:
    yield from (_table(getattr(world.lumps, name)) for name in _ROWS)
    yield _counts(len(world.lumps.visibility)) + world.lumps.visibility.tobytes()
    yield _samples(world.lumps.lighting)
    yield world.palette.tobytes() + _counts(len(world.textures))
    loops = animation_of(list(world.textures))
    used = np.unique(world.face_textures)
    used = np.append(used, np.take(alternates_of(list(world.textures)), used))
    shown = {frame for number in used for frame in loops[number]}
    for number, (name, levels) in enumerate(world.textures):
        levels = levels if number in shown else ()
        yield _text(name) + _counts(*(levels[0].shape if levels else (0, 0)))
        yield from (level.tobytes() for level in levels)
    yield _counts(len(world.entities))
    for entity in world.entities:
        yield _counts(len(entity)) + b"".join(_text(k) + _text(v) for k, v in entity.items())
    yield _counts(len(world.figures))
    for name, figure in world.figures.items():
        yield _text(name)
        yield from _figure_sections(figure)
    yield _counts(world.skybox.shape[1]) + _samples(world.skybox.reshape(-1, 3))


def _figure_sections(figure: Figure) -> Iterator[bytes]:
    """A model's coordinates take few values, which are listed once."""
    yield _counts(len(figure.pictures), len(figure.poses))
    yield from (_counts(*picture.shape) + picture.tobytes() for picture in figure.pictures)
    for coordinates in figure.poses.T:
        values, places = np.unique(coordinates.ravel(), return_inverse=True)
        yield _table(values.astype("<f4")) + _table(places.astype("<i4"))
    tables = figure.uvs, figure.faces, figure.skins, figure.frames
    yield from (_table(np.ascontiguousarray(rows)) for rows in tables)
    yield b"".join(map(_text, figure.names)) + _counts(figure.flags)


def unpack(content: bytes) -> MapParts:
    require(len(content) > _HEADER.size, "header", "the file is cut short")
    _, version, checksum, size = _HEADER.unpack_from(content)
    if not 1 <= version <= VERSION:
        raise RaylumeError(
            f"it is in version {version} of the format, and this raylume reads up to {VERSION}"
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
    lighting = _read_samples(file)
    palette = file.array("u1", 256, 3)
    textures = [_read_texture(file) for _ in range(*file.ints(1))]
    world = Lumps(*tables, visibility, lighting)  # type: ignore[call-arg]
    if version == 1:
        entities = parse_entities(_read_text(file))
        old = {_read_text(file): _read_first_figure(file) for _ in range(*file.ints(1))}
        return MapParts(world, textures, palette, entities, upgraded_figures(old), NO_SKYBOX)
    entities = [_read_entity(file) for _ in range(*file.ints(1))]
    figures = {_read_text(file): _read_figure(file) for _ in range(*file.ints(1))}
    return MapParts(world, textures, palette, entities, figures, _read_skybox(file))


def _read_samples(file: Cursor) -> np.ndarray:
    channels = file.array("u1", *file.ints(2)).cumsum(axis=1, dtype=np.uint8)
    require(len(channels) in (1, 3), "lighting", "it must have one channel or three")
    for channel in range(1, len(channels)):
        channels[channel] += channels[channel - 1]
    return channels.T


def _read_entity(file: Cursor) -> Entity:
    return {_read_text(file): _read_text(file) for _ in range(*file.ints(1))}


def _read_skybox(file: Cursor) -> np.ndarray:
    (side,), texels = file.ints(1), _read_samples(file)
    is_right = 0 <= side <= LARGEST_SKYBOX and texels.shape == (6 * side * side, 3)
    require(is_right, "skybox", "it has a wrong size")
    return texels.reshape(6, side, side, 3)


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
    pictures, pose_count = _read_pictures(file)
    axes = []
    for _ in range(3):
        values, places = _read_table(file, "<f4"), _read_table(file, "<i4")
        axes.append(values[checks.index_array(places, "a model's points", len(values) - 1)])
    uvs, faces, skins, frames = (_read_table(file, row) for row in (_UV, _FACE, LOOP, LOOP))
    require([len(axis) == pose_count * len(uvs) for axis in axes], "figures", _MISFIT)
    poses = np.reshape(axes, (3, len(uvs), pose_count)).T
    names = tuple(_read_text(file) for _ in range(pose_count))
    return checked(Figure(pictures, skins, poses, names, frames, uvs, faces, *file.ints(1)))


def _read_first_figure(file: Cursor) -> OldFigure:
    pictures, pose_count = _read_pictures(file)
    points, uvs, faces = (_read_table(file, row) for row in (("<f4", 3), _UV, _FACE))
    require(len(points) == pose_count * len(uvs), "figures", _MISFIT)
    return OldFigure(pictures, points.reshape(pose_count, len(uvs), 3), uvs, faces)


def _read_pictures(file: Cursor) -> tuple[tuple[np.ndarray, ...], int]:
    """A figure's pictures, and how many poses it has."""
    picture_count, pose_count = file.ints(2)
    require(pose_count > 0, "figures", _MISFIT)
    return tuple(file.array("u1", *file.ints(2)) for _ in range(picture_count)), pose_count
