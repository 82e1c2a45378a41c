"""Tiled's files, XML or JSON, as validated structures. XML is first put into JSON's shape."""

import base64
import json
import zlib
from pathlib import Path
from typing import Annotated, Any, TypeVar
from xml.etree import ElementTree

import msgspec
import numpy as np
import zstandard

from raylume import limits
from raylume.errors import RaylumeError
from raylume.reading import read_text

T = TypeVar("T")
Side = Annotated[int, msgspec.Meta(ge=0, le=limits.GRID_SIDE)]
Pixels = Annotated[int, msgspec.Meta(ge=0, le=limits.TEXTURE_SIDE)]
TileSide = Annotated[int, msgspec.Meta(ge=1, le=limits.TEXTURE_SIDE)]
Place = Annotated[int, msgspec.Meta(ge=-(1 << 30), le=1 << 30)]
Position = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
Gid = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]


class Property(msgspec.Struct):
    name: str
    value: Any = None


class Named(msgspec.Struct, kw_only=True):
    name: str = ""
    type: str = ""
    class_: str = msgspec.field(default="", name="class")
    properties: tuple[Property, ...] = ()

    def get(self, name: str, default: Any = None) -> Any:
        return next((p.value for p in self.properties if p.name.lower() == name), default)

    def is_called(self, *words: str) -> bool:
        """Whether its name or class begins with one of these words."""
        return any(label.lower().startswith(words) for label in (self.name, self.type, self.class_))


class Chunk(msgspec.Struct):
    data: str | list[Gid]
    width: Side
    height: Side
    x: Place = 0
    y: Place = 0


class Object(Named):
    x: Position = 0
    y: Position = 0
    width: Position = 0
    height: Position = 0
    rotation: Position = 0
    gid: Gid = 0
    visible: bool = True
    template: str = ""


class Layer(Named):
    visible: bool = True
    width: Side = 0
    height: Side = 0
    encoding: str = "csv"
    compression: str = ""
    data: str | list[Gid] | None = None
    chunks: tuple[Chunk, ...] = ()
    objects: tuple[Object, ...] = ()
    layers: tuple["Layer", ...] = ()


class Tile(Named):
    id: int = 0
    image: str = ""
    x: Pixels = 0
    y: Pixels = 0
    width: Pixels = 0
    height: Pixels = 0


class Tileset(Named):
    firstgid: int = 1
    source: str = ""
    image: str = ""
    transparentcolor: str = ""
    tilewidth: Pixels = 0
    tileheight: Pixels = 0
    margin: Pixels = 0
    spacing: Pixels = 0
    objectalignment: str = ""
    tiles: tuple[Tile, ...] = ()


class Map(Named):
    tilewidth: TileSide
    tileheight: TileSide
    orientation: str = "orthogonal"
    layers: tuple[Layer, ...] = ()
    tilesets: tuple[Tileset, ...] = ()


class Template(msgspec.Struct):
    object: Object
    tileset: Tileset | None = None


def parse(path: Path, kind: type[T]) -> T:
    text = read_text(path).strip()
    try:
        tree = _from_xml(ElementTree.fromstring(text)) if text[:1] == "<" else json.loads(text)
        return msgspec.convert(tree, kind, strict=False)
    except (ValueError, RecursionError, ElementTree.ParseError, msgspec.MsgspecError) as error:
        raise RaylumeError(f"{path}: not a valid Tiled {kind.__name__.lower()}: {error}") from None


_LISTS = {
    **dict.fromkeys(("layer", "objectgroup", "group"), "layers"),
    **{"tileset": "tilesets", "tile": "tiles", "object": "objects"},
}


def _from_xml(element: ElementTree.Element) -> dict[str, Any]:
    result: dict[str, Any] = dict(element.attrib)
    for child in element:
        if child.tag == "properties":
            result["properties"] = [{"value": item.text, **item.attrib} for item in child]
        elif child.tag == "image":
            result["image"] = child.get("source", "")
            result["transparentcolor"] = child.get("trans", "")
        elif child.tag == "data":
            chunks = [{**c.attrib, "data": _cells_of(c)} for c in child.findall("chunk")]
            result |= child.attrib | ({"chunks": chunks} if chunks else {"data": _cells_of(child)})
        elif element.tag == "template":
            result[child.tag] = _from_xml(child)
        elif child.tag in _LISTS:
            result.setdefault(_LISTS[child.tag], []).append(_from_xml(child))
    return result


def _cells_of(element: ElementTree.Element) -> Any:
    return [tile.get("gid", 0) for tile in element.findall("tile")] or (element.text or "").strip()


def decode(layer: Layer, chunk: Chunk) -> np.ndarray:
    """A chunk's tile numbers, with their flip bits."""
    count = chunk.width * chunk.height
    try:
        if isinstance(chunk.data, list):
            tiles = np.array(chunk.data, np.uint32)
        elif layer.encoding == "base64":
            data = _inflate(base64.b64decode(chunk.data), layer.compression, 4 * count + 4)
            tiles = np.frombuffer(data, "<u4")
        else:
            tiles = np.array(chunk.data.replace(",", " ").split(), np.uint32)
    except (ValueError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise RaylumeError(f"damaged tile data: {error}") from None
    if len(tiles) != count:
        raise RaylumeError(f"the tile data does not hold {chunk.width}x{chunk.height} tiles")
    return tiles.reshape(chunk.height, chunk.width)


def _inflate(data: bytes, compression: str, most: int) -> bytes:
    match compression:
        case "":
            return data
        case "zlib" | "gzip":
            return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, most)
        case "zstd":
            return zstandard.ZstdDecompressor().stream_reader(data).read(most)
    raise RaylumeError(f"unknown compression {compression!r}")
