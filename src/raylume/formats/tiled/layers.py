"""A map's layers, with what their groups pass down, on one common grid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.tiled.document import Chunk, Layer, Map, decode
from raylume.formats.tiled.pictures import BLEND_MODES, Style
from raylume.formats.tiled.properties import tint_of, values_of
from raylume.formats.tiled.tiles import FLIP_BITS, Tilesets
from raylume.scenes.grid_objects import MapLayer

ROLES = {
    "floor": ("floor", "ground"),
    "ceiling": ("ceiling", "roof"),
    "door": ("door",),
    "wall": ("wall",),
}


def role_of(*labels: str) -> str:
    """The part of a level that a name or a class begins with, if any."""
    labels = tuple(label.lower() for label in labels)
    found = (role for role, words in ROLES.items() if any(s.startswith(words) for s in labels))
    return next(found, "")


class Area(NamedTuple):
    """A rectangle of cells in Tiled's coordinates, in which y runs down."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left


@dataclass(eq=False)
class PlacedLayer:
    """A layer, and the settings that it has together with its groups."""

    entry: Layer
    group: "PlacedLayer | None"
    role: str
    visible: bool
    style: Style
    offset: complex  # in cells
    patches: list[tuple[int, int, np.ndarray]] = field(default_factory=list)  # left, top and tiles
    described: MapLayer = field(init=False)

    @property
    def whole_offset(self) -> complex:
        """To the nearest cell, as walls must be."""
        return complex(math.floor(self.offset.real + 0.5), math.floor(self.offset.imag + 0.5))


def read_layers(path: Path, document: Map, tilesets: Tilesets) -> tuple[list[PlacedLayer], Area]:
    """All layers and groups from the bottom up, and the cells that the level covers."""
    top = PlacedLayer(Layer(layers=document.layers), None, "", True, Style(), 0j)
    layers = list(_within(top, document))
    chunks = [chunk for layer in layers for chunk in _chunks(layer.entry)]
    limits.enforce(
        sum(c.width * c.height for c in chunks), limits.LAYER_CELLS, "cells in all layers"
    )
    for layer in layers:
        with located(f"layer {layer.entry.name!r}"):
            layer.patches = _patches(layer)
    area = _level_area([layer for layer in layers if layer.visible])
    count = sum(bool(layer.patches) for layer in layers) * math.prod(area.shape)
    limits.enforce(count, limits.LAYER_CELLS, "cells in all layers")
    for layer in layers:
        entry, cells = layer.entry, _cells(layer, area)
        tiles = {gid: tilesets[gid].described for gid in np.unique(cells[cells > 0]).tolist()}
        group = layer.group.described if layer.group and layer.group is not top else None
        properties = values_of(entry.properties, path)
        layer.described = MapLayer(
            entry.name, entry.class_, properties, layer.visible, group, cells, tiles
        )
        if layer.visible and (entry.image or entry.imagedata):
            warn(f"{path}: the image layer {entry.name!r} is not drawn; only tiles and objects are")
    return layers, area


def _within(group: PlacedLayer, document: Map) -> Iterator[PlacedLayer]:
    for entry in group.entry.layers:
        with located(f"layer {entry.name!r}"):
            tint = np.multiply(group.style.tint, tint_of(entry.tintcolor)) * (
                1,
                1,
                1,
                entry.opacity,
            )
            mode = checks.one_of(entry.mode, "the blend mode", BLEND_MODES)
        offset = complex(entry.offsetx / document.tilewidth, entry.offsety / document.tileheight)
        layer = PlacedLayer(
            entry,
            group,
            role=role_of(entry.name, entry.class_) or group.role,
            visible=group.visible and entry.visible,
            style=Style(tuple(tint.tolist()), mode),
            offset=group.offset + offset,
        )
        yield layer
        yield from _within(layer, document)


def _chunks(entry: Layer) -> tuple[Chunk, ...]:
    return entry.chunks or ((Chunk(entry.data, entry.width, entry.height),) if entry.data else ())


def _patches(layer: PlacedLayer) -> list[tuple[int, int, np.ndarray]]:
    right, down = int(layer.whole_offset.real), int(layer.whole_offset.imag)
    patches = []
    for chunk in _chunks(layer.entry):
        gids = decode(layer.entry, chunk)
        patches.append((chunk.x + right, chunk.y + down, gids * (gids & ~np.uint32(FLIP_BITS) > 0)))
    return patches


def _level_area(layers: list[PlacedLayer]) -> Area:
    """The map's own, widened only if an offset takes tiles outside it."""
    chunks = [chunk for layer in layers for chunk in _chunks(layer.entry)]
    if not chunks:
        raise RaylumeError("the map has no visible tile layer")
    own = [Area(c.x, c.y, c.x + c.width, c.y + c.height) for c in chunks]
    area = _union(own + _tiled_areas([layer for layer in layers if layer.whole_offset]))
    limits.enforce(max(area.shape), limits.GRID_SIDE, "cells along a side")
    if not min(area.shape):
        raise RaylumeError("the map has no cells")
    return area


def painted_cells(layers: list[PlacedLayer], area: Area) -> int:
    """The size of the map as its mapper sees it. An infinite one is padded to whole chunks."""
    is_infinite = any(layer.entry.chunks for layer in layers)
    return math.prod(_union((is_infinite and _tiled_areas(layers)) or [area]).shape)


def _tiled_areas(layers: list[PlacedLayer]) -> list[Area]:
    areas = []
    for left, top, gids in (patch for layer in layers for patch in layer.patches):
        if gids.any():
            xs, ys = (np.flatnonzero(gids.any(axis)).tolist() for axis in (0, 1))
            areas.append(Area(left + xs[0], top + ys[0], left + xs[-1] + 1, top + ys[-1] + 1))
    return areas


def _union(areas: list[Area]) -> Area:
    lefts, tops, rights, bottoms = zip(*areas, strict=True)
    return Area(min(lefts), min(tops), max(rights), max(bottoms))


def _cells(layer: PlacedLayer, area: Area) -> np.ndarray:
    cells = np.zeros(area.shape if layer.patches else (0, 0), np.uint32)
    for left, top, gids in layer.patches:
        paste(cells, gids, left - area.left, top - area.top)
    cells.flags.writeable = False
    return cells


def paste(grid: np.ndarray, patch: np.ndarray, left: int, top: int) -> None:
    """Copy as much of a patch as falls on a grid."""
    patch = patch[max(0, -top) :, max(0, -left) :]
    window = grid[max(0, top) :, max(0, left) :][: patch.shape[0], : patch.shape[1]]
    window[...] = patch[: window.shape[0], : window.shape[1]]
