"""A map's objects, with what they inherit and the sprites and lights that they make."""

import cmath
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from raylume import checks, limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.tiled.document import Map, Object, Template, parse
from raylume.formats.tiled.layers import Area, PlacedLayer
from raylume.formats.tiled.pictures import Pictures, Style
from raylume.formats.tiled.properties import is_true, number, setting, values_of
from raylume.formats.tiled.tiles import PlacedTile, Tilesets
from raylume.reading import beside, once
from raylume.scenes.grid_objects import MapObject, MapTile, Place, Properties
from raylume.scenes.lights import PointLight
from raylume.scenes.materials import Material
from raylume.scenes.sprites import Flipbook, Sprite

_START_WORDS = "start", "player", "spawn"
_START_PHRASE = re.compile(r"((start|player|spawn|point|position)[\W\d_]*)+")
_LIGHT_WORD = re.compile(r"(point[ _-]?)?light([ _-]?source)?s?(?![a-z])", re.IGNORECASE)
_LIGHT_ELEVATION, _LIGHT_FALLOFF = 0.6, 2.0
_SHAPE_FIELDS = "point", "ellipse", "capsule", "polygon", "polyline", "text"


class _Template(NamedTuple):
    entry: Object
    tilesets: Tilesets | None
    properties: Properties


class _Resolved(NamedTuple):
    """An object with what its template gives it."""

    entry: Object
    tile: PlacedTile | None
    own_properties: Properties  # with its template's, but not its tile's
    layer: PlacedLayer


def _read_template(file: Path) -> _Template:
    template = parse(file, Template)
    tilesets = Tilesets(file, (template.tileset,)) if template.tileset else None
    return _Template(template.object, tilesets, values_of(template.object.properties, file))


def _inheriting(own: Object, base: Object) -> Object:
    """As Tiled does it: a rotation of 0 overrides a template's, but an empty name does not."""
    kept = ["id", "x", "y"]
    kept += [key for key in ("rotation", "opacity", "visible") if getattr(own, key) is not None]
    kept += [key for key in ("name", "width", "height", "gid") if getattr(own, key)]
    kept += _SHAPE_FIELDS if own.shape else ()
    changes = {key: getattr(own, key) for key in kept}
    return structs.replace(base, **changes, class_=own.kind or base.kind)


@dataclass
class ObjectReader:
    path: Path
    document: Map
    area: Area
    tilesets: Tilesets
    pictures: Pictures
    wall_tiles: set[MapTile]

    def __post_init__(self) -> None:
        self._templates = {"": _Template(Object(), None, {})}  # by the name as it is written

    def read(self, layers: list[PlacedLayer]) -> tuple[list[MapObject], MapObject | None]:
        """Every object, and the one that is the start."""
        entries = [(entry, layer) for layer in layers for entry in layer.entry.objects]
        limits.enforce(len(entries), limits.OBJECTS, "objects")
        found, details = {}, 0
        for entry, layer in entries:
            with self._at(entry, layer.visible and entry.visible is not False):
                resolved = self._resolved(entry, layer)
                found[thing := self._described(resolved)] = resolved
                details += len(thing.properties) + len(thing.points)
            limits.enforce(details, limits.OBJECT_DETAILS, "properties and points of all objects")
        start = self._start([thing for thing in found if thing.visible])
        objects = []
        for thing, resolved in found.items():
            sprite = light = None
            with self._at(resolved.entry, thing.visible):
                light = _light(thing) if thing is not start and _is_light(thing) else None
                sprite = None if thing is start else self._sprite(thing, resolved)
            objects.append(replace(thing, sprite=sprite, light=light) if sprite or light else thing)
        return objects, start

    @contextmanager
    def _at(self, entry: Object, is_visible: bool) -> Iterator[None]:
        """Name the object in any error. A hidden one does not keep the map from opening."""
        try:
            with located(_label(entry)):
                yield
        except RaylumeError as error:
            if is_visible:
                raise
            warn(f"{self.path}: hidden {error}")

    def _resolved(self, own: Object, layer: PlacedLayer) -> _Resolved:
        if own.template not in self._templates:
            self._templates[own.template] = once(_read_template, beside(self.path, own.template))
        template = self._templates[own.template]
        entry = _inheriting(own, template.entry) if own.template else own
        tilesets = self.tilesets if own.gid else template.tilesets or self.tilesets
        tile = tilesets[entry.gid] if entry.gid else None
        properties = template.properties | values_of(own.properties, self.path)
        return _Resolved(entry, tile, properties, layer)

    def _described(self, resolved: _Resolved) -> MapObject:
        entry, tile, properties, layer = resolved
        corner, size = _box(entry, tile)
        turn = cmath.rect(1, math.radians(entry.rotation or 0))
        cell = complex(self.document.tilewidth, self.document.tileheight)

        def place(point: complex) -> Place:
            pixel = complex(entry.x, entry.y) + point * turn
            column = pixel.real / cell.real + layer.offset.real
            row = pixel.imag / cell.imag + layer.offset.imag
            return column - self.area.left, self.area.bottom - row

        shape = "tile" if tile else entry.shape or "rectangle"
        points = [corner, corner + size.real, corner + size, corner + 1j * size.imag]
        if shape in ("polygon", "polyline", "point"):
            points = [complex(p.x, p.y) for p in entry.polygon or entry.polyline or ()] or [0j]
        return MapObject(
            id=entry.id,
            name=entry.name,
            kind=entry.kind or (tile.described.kind if tile else ""),
            shape=shape,
            position=place(corner + size / 2),
            size=(size.real / cell.real, size.imag / cell.imag),
            yaw=0.0 - (entry.rotation or 0),
            properties=(tile.described.properties if tile else {}) | properties,
            visible=layer.visible and entry.visible is not False,
            text=entry.text.text if entry.text else "",
            points=tuple(map(place, points)),
            layer=layer.described,
            tile=tile.described if tile else None,
        )

    def _start(self, objects: list[MapObject]) -> MapObject | None:
        ranks = {thing: rank for thing in objects if (rank := _start_rank(thing))}
        highest = max(ranks.values(), default=0)
        best = [thing for thing, rank in ranks.items() if rank == highest]
        if len(best) > 1:
            names = ", ".join(map(_label, best[-9:]))
            warn(f"{self.path}: {len(best)} objects could be the start, and the last is: {names}")
        return best[-1] if best else None

    def _sprite(self, thing: MapObject, resolved: _Resolved) -> Sprite | None:
        entry, tile, own_properties, layer = resolved
        if tile is None:
            return None
        *rgb, opacity = layer.style.tint
        opacity *= 1 if entry.opacity is None else entry.opacity
        picture = self.pictures.of(((tile, Style((*rgb, 1.0))),))
        # What a wall's tile says of its height is meant for the wall.
        properties = own_properties if thing.tile in self.wall_tiles else thing.properties
        height = number(properties, "height", abs(thing.size[1]))
        size = _box(entry, tile)[1]
        book = picture if isinstance(picture, Flipbook) else Flipbook(picture)
        return Sprite(
            book.frames,
            thing.position,
            height=height,
            width=height * abs(size.real / size.imag),
            elevation=number(thing.properties, "elevation", 0),
            facing=number(thing.properties, "yaw", thing.yaw),
            material=Material("white", opacity=opacity) if opacity < 1 else None,
            name=thing.name or None,
            visible=thing.visible,
            fps=book.fps,
        )


def _label(thing: Object | MapObject) -> str:
    return f"object {thing.id} {thing.name or thing.kind!r}"


def _box(entry: Object, tile: PlacedTile | None) -> tuple[complex, complex]:
    """The top left corner and the size, in pixels from the object's origin, before it is turned."""
    if tile is None:
        has_size = entry.shape not in ("polygon", "polyline", "point")
        return 0j, complex(entry.width, entry.height) * has_size
    tileset = tile.tileset.entry
    is_fitted = tileset.fillmode == "preserve-aspect-fit"
    width, height = entry.width or tile.size[0], entry.height or tile.size[1]
    anchor = tileset.objectalignment.replace("unspecified", "") or "bottomleft"
    across = ("left" in anchor) - ("right" in anchor)
    down = ("top" in anchor) - ("bottom" in anchor)
    middle = complex(across * width, down * height) / 2
    if is_fitted or tileset.tileoffset.x or tileset.tileoffset.y:
        scale_x, scale_y = width / tile.size[0], height / tile.size[1]
        if is_fitted:
            scale_x = scale_y = min(scale_x, scale_y)
        width, height = scale_x * tile.size[0], scale_y * tile.size[1]
        middle += complex(tileset.tileoffset.x * scale_x, tileset.tileoffset.y * scale_y)
    checks.positive(min(abs(width), abs(height)), "each side of a tile object")
    return middle - complex(width, height) / 2, complex(width, height)


def _start_rank(thing: MapObject) -> int:
    """How surely an object is the start: 0 for not at all. Monsters spawn too."""
    name, kind = thing.name.lower().strip(), thing.kind.lower().strip()
    labels = [label for label in (name, kind) if label.startswith(_START_WORDS)]
    if name in _START_WORDS:
        return 4
    phrases = [label for label in labels if _START_PHRASE.fullmatch(label)]
    if phrases:
        return 3 if any("player" in label or "start" in label for label in phrases) else 2
    return 1 if labels else 0


def _is_light(thing: MapObject) -> bool:
    """A tile called "light switch" is none, but a bare shape called "light 2" is."""
    if (marked := str(setting(thing.properties, "light")).lower()) in ("true", "false"):
        return marked == "true"
    if _LIGHT_WORD.fullmatch(thing.name) or _LIGHT_WORD.fullmatch(thing.kind):
        return True
    is_bare = not (thing.kind or thing.tile)
    return is_bare and any(map(_LIGHT_WORD.match, (thing.name, thing.layer.name)))


def _light(thing: MapObject) -> PointLight:
    properties = thing.properties
    radius = number(properties, "radius", max(thing.size) / 2 if thing.shape == "ellipse" else 0)
    return PointLight(
        (*thing.position, number(properties, "elevation", _LIGHT_ELEVATION)),
        setting(properties, "color", setting(properties, "colour", "white")),
        number(properties, "intensity", 1),
        falloff=number(properties, "falloff", radius / 2 or _LIGHT_FALLOFF),
        shadows=is_true(setting(properties, "shadows", True)),
        name=None if thing.tile else thing.name or None,
        visible=thing.visible,
    )
