"""Sorts a map's tiles into walls, doors, floor and ceiling, and piles them up by cell."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from raylume import limits
from raylume.formats.tiled.document import Map
from raylume.formats.tiled.layers import ROLES, Area, PlacedLayer, painted_cells, paste, role_of
from raylume.formats.tiled.pictures import Pile, Style
from raylume.formats.tiled.properties import is_true, setting
from raylume.formats.tiled.tiles import PlacedTile, Tilesets

_GROUND_SHARE = 0.9


class Piles(NamedTuple):
    """One part of a level: a number for each cell, and the pile that each number above 0 means."""

    cells: np.ndarray
    piles: dict[int, Pile]


def piles_by_role(
    layers: list[PlacedLayer], area: Area, document: Map, tilesets: Tilesets
) -> dict[str, Piles]:
    """A tile's own class or property decides its role; then its layer's name; then its place."""
    layers = [layer for layer in layers if layer.visible and layer.patches]
    sheets: dict[str, list[tuple[np.ndarray, Style]]] = {role: [] for role in ROLES}
    for layer in layers:
        cells = layer.described.cells
        is_ground = layer is layers[0] and (
            np.count_nonzero(cells) >= _GROUND_SHARE * painted_cells(layers, area)
        )
        usual = layer.role or ("floor" if is_ground else "wall")
        groups = defaultdict(list)
        for gid in layer.described.tiles if layer.style.tint[3] else ():
            role = _own_role(tilesets[gid]) or usual
            is_flat = role in ("floor", "ceiling")
            groups[role, _shift(layer, tilesets[gid], document) if is_flat else 0j].append(gid)
        for (role, shift), gids in groups.items():
            sheets[role] += _shifted(cells * np.isin(cells, gids), layer.style, shift)
            count = sum(map(len, sheets.values())) * cells.size
            limits.enforce(count, len(ROLES) * limits.LAYER_CELLS, "cells in all layers' parts")
    return {role: _piled(own, area, tilesets) for role, own in sheets.items()}


def _own_role(tile: PlacedTile) -> str:
    marked = (role for role in ROLES if is_true(setting(tile.described.properties, role)))
    return role_of(tile.described.kind) or next(marked, "")


def _shift(layer: PlacedLayer, tile: PlacedTile, document: Map) -> complex:
    """In cells, from the tile's own. A tile of another size is fitted to its cell instead."""
    shift, nudge = layer.offset - layer.whole_offset, tile.tileset.entry.tileoffset
    if (nudge.x or nudge.y) and tile.size == (document.tilewidth, document.tileheight):
        shift += complex(nudge.x / document.tilewidth, nudge.y / document.tileheight)
    return shift


def _shifted(cells: np.ndarray, style: Style, shift: complex) -> Iterator[tuple[np.ndarray, Style]]:
    """A shifted tile shows a piece of itself in each of up to four cells."""
    steps = (range(math.floor(part), math.ceil(part) + 1) for part in (shift.real, shift.imag))
    for right, down in product(*steps):
        paste(moved := np.zeros_like(cells), cells, right, down)
        yield moved, style._replace(shift=(shift.real - right, shift.imag - down))


def _piled(sheets: list[tuple[np.ndarray, Style]], area: Area, tilesets: Tilesets) -> Piles:
    cells = np.zeros(area.shape, np.int64)
    piles: list[Pile] = [()]
    for gids, style in sheets:
        pairs, numbers = np.unique(np.append(0, cells << 32 | gids), return_inverse=True)
        limits.enforce(len(pairs), limits.WALL_NUMBER, "distinct piles of tiles")
        piles = [
            (*piles[below], (tilesets[gid], style)) if gid else piles[below]
            for below, gid in (divmod(pair, 1 << 32) for pair in pairs.tolist())
        ]
        cells = numbers[1:].reshape(area.shape)
    return Piles(cells, dict(enumerate(piles[1:], 1)))
