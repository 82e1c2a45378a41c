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
Opacity = Annotated[float, msgspec.Meta(ge=0, le=1)]
Unsigned = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]


class Property(msgspec.Struct):
    name: str = ""  # The items of a list have none.
    type: str = "string"
    value: Any = ""
    members: "tuple[Property, ...] | None" = None  # of a class or a list, in XML


class Named(msgspec.Struct, kw_only=True):
    name: str = ""
    type: str = ""
    class_: str = msgspec.field(default="", name="class")
    properties: tuple[Property, ...] = ()

    @property
    def kind(self) -> str:
        """The class of a tile or an object. Only Tiled 1.9 saved it under that word."""
        return self.class_ or self.type


class Pictured(Named):
    image: str = ""
    imagedata: str = ""  # in base64
    transparentcolor: str = ""


class Point(msgspec.Struct):
    x: Position = 0
    y: Position = 0


class Text(msgspec.Struct):
    text: str = ""


class Chunk(msgspec.Struct):
    data: str | list[Unsigned]
    width: Side
    height: Side
    x: Place = 0
    y: Place = 0


class Object(Named):
    """None stands for what the file leaves out, which a template may supply."""

    id: int = 0
    x: Position = 0
    y: Position = 0
    width: Position = 0
    height: Position = 0
    rotation: Position | None = None
    opacity: Opacity | None = None
    visible: bool | None = None
    gid: Unsigned = 0
    template: str = ""
    point: bool = False
    ellipse: bool = False
    capsule: bool = False
    polygon: tuple[Point, ...] | None = None
    polyline: tuple[Point, ...] | None = None
    text: Text | None = None

    @property
    def shape(self) -> str | None:
        shapes = "point", "ellipse", "capsule", "polygon", "polyline", "text"
        return next((name for name in shapes if getattr(self, name) not in (None, False)), None)


class Layer(Pictured):
    visible: bool = True
    opacity: Opacity = 1
    tintcolor: str = ""
    mode: str = "normal"
    offsetx: Position = 0
    offsety: Position = 0
    width: Side = 0
    height: Side = 0
    encoding: str = "csv"
    compression: str = ""
    data: str | list[Unsigned] | None = None
    chunks: tuple[Chunk, ...] = ()
    objects: tuple[Object, ...] = ()
    layers: tuple["Layer", ...] = ()


class Frame(msgspec.Struct, frozen=True):
    tileid: Unsigned = 0
    duration: Unsigned = 0  # in milliseconds


class Tile(Pictured):
    id: int = 0
    x: Pixels = 0
    y: Pixels = 0
    width: Pixels = 0
    height: Pixels = 0
    animation: tuple[Frame, ...] = ()


class Tileset(Pictured):
    firstgid: int = 1
    source: str = ""
    tilewidth: Pixels = 0
    tileheight: Pixels = 0
    margin: Pixels = 0
    spacing: Pixels = 0
    objectalignment: str = ""
    fillmode: str = "stretch"
    tileoffset: Point = msgspec.field(default_factory=Point)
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
    **dict.fromkeys(("layer", "objectgroup", "imagelayer", "group"), "layers"),
    **{"tileset": "tilesets", "tile": "tiles", "object": "objects"},
}


def _from_xml(element: ElementTree.Element) -> dict[str, Any]:
    result: dict[str, Any] = dict(element.attrib)
    for child in element:
        match child.tag:
            case "properties":
                result["properties"] = list(map(_property_of, child))
            case "image":
                result["image"] = child.get("source", "")
                result["imagedata"] = child.findtext("data", "")
                result["transparentcolor"] = child.get("trans", "")
            case "data":
                chunks = [{**c.attrib, "data": _cells_of(c)} for c in child.findall("chunk")]
                result |= child.attrib
                result |= {"chunks": chunks} if chunks else {"data": _cells_of(child)}
            case "animation":
                result["animation"] = [frame.attrib for frame in child]
            case "point" | "ellipse" | "capsule":
                result[child.tag] = True
            case "polygon" | "polyline":
                pairs = (pair.partition(",") for pair in child.get("points", "").split())
                result[child.tag] = [{"x": x, "y": y} for x, _, y in pairs]
            case "text":
                result["text"] = {"text": child.text or ""}
            case tag if tag == "tileoffset" or element.tag == "template":
                result[tag] = _from_xml(child)
            case tag if tag in _LISTS:
                result.setdefault(_LISTS[tag], []).append(_from_xml(child))
    return result


def _property_of(element: ElementTree.Element) -> dict[str, Any]:
    result: dict[str, Any] = {"value": element.text or "", **element.attrib}
    if result.get("type") in ("class", "list"):
        members = element.findall("properties/property") + element.findall("item")
        result["members"] = list(map(_property_of, members))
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
