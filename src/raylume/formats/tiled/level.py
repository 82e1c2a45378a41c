"""The convention by which a Tiled map becomes a level. docs/formats.md states it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.tiled.document import Chunk, Layer, Map, Named, Object, Template, decode, parse
from raylume.formats.tiled.tiles import FLIP_BITS, Tilesets
from raylume.reading import beside
from raylume.scenes.grid import CLASSIC_FLOOR, GridLevel
from raylume.scenes.grid_parts import Door, Tiles, Wall
from raylume.scenes.materials import Fog
from raylume.scenes.sprites import Sprite
from raylume.scenes.textures import Texture, as_texture, is_color

_ROLES = {
    "floor": ("floor", "ground"),
    "ceiling": ("ceiling", "roof"),
    "door": ("door",),
    "wall": ("wall",),
}
_SKY = "#87b5e0"
_MOST_LAYER_CELLS = 8 * limits.GRID_SIDE**2


def read(path: Path) -> GridLevel:
    document = parse(path, Map)
    with located(path):
        if document.orientation != "orthogonal":
            raise RaylumeError(f"{document.orientation} maps cannot be read, only orthogonal ones")
        tilesets = Tilesets(path, document.tilesets)
        layers = list(_visible(document.layers))
        grids, origin = _grids([layer for layer in layers if layer.data or layer.chunks])
        stacks = _by_role(grids, tilesets)
        shape = grids[0][1].shape

        cells, looks = _merged(stacks["wall"], shape, tilesets)
        walls = {
            n: Wall(look, _number(tilesets.tile(gid), "height", 1))
            for n, (look, gid) in looks.items()
        }
        door_cells, looks = _merged(stacks["door"], shape, tilesets)
        cells[door_cells > 0] = 0
        limits.enforce(np.count_nonzero(door_cells), limits.SPRITES, "doors")
        doors = [
            Door(looks[door_cells[r, c]][0], (c, shape[0] - 1 - r))
            for r, c in np.argwhere(door_cells)
        ]

        def place(x: float, y: float) -> tuple[float, float]:
            column, row = x / document.tilewidth - origin[0], y / document.tileheight - origin[1]
            return column, shape[0] - row

        start, sprites = None, []
        for thing in (thing for layer in layers for thing in layer.objects if thing.visible):
            thing, own = _with_template(path, thing, tilesets)
            x, y = _middle(thing, own)
            if thing.is_called("start", "player", "spawn"):
                start = (*place(x, y), _number(thing, "yaw", -thing.rotation))
            elif thing.gid:
                texture = own.texture(thing.gid)
                height = _number(
                    thing, "height", (thing.height or texture.height) / document.tileheight
                )
                sprites.append(Sprite(texture, place(x, y), height=height))

        ceiling = _tiles(stacks["ceiling"], shape, tilesets, None)
        return GridLevel(
            cells,
            walls,
            _tiles(stacks["floor"], shape, tilesets, CLASSIC_FLOOR),
            ceiling,
            sprites,
            doors=doors,
            sky=_paint(path, document.get("sky") or _SKY),
            fog=document.get("fog")
            and Fog(_paint(path, document.get("fog")), 0, _number(document, "fog_end", 12)),
            side_shade=_number(document, "side_shade", 0.75),
            start=start,
        )


def _visible(layers: tuple[Layer, ...], group: Layer | None = None) -> Iterator[Layer]:
    """Layers from the bottom up. One whose name gives no role takes its group's."""
    for layer in layers:
        if group and not _role(layer):
            layer.class_ = _role(group)
        if layer.visible:
            yield layer
            yield from _visible(layer.layers, layer)


def _role(thing: Named) -> str:
    return next((role for role, words in _ROLES.items() if thing.is_called(*words)), "")


def _grids(layers: list[Layer]) -> tuple[list[tuple[Layer, np.ndarray]], tuple[int, int]]:
    """Each layer's tiles on one common grid, and where that grid begins."""
    chunks = [
        layer.chunks or (Chunk(layer.data or "", layer.width, layer.height),) for layer in layers
    ]
    every = [chunk for own in chunks for chunk in own]
    if not every:
        raise RaylumeError("the map has no visible tile layer")
    left, top = min(c.x for c in every), min(c.y for c in every)
    shape = max(c.y + c.height for c in every) - top, max(c.x + c.width for c in every) - left
    limits.enforce(max(shape), limits.GRID_SIDE, "cells along a side")
    count = max(len(layers) * shape[0] * shape[1], sum(c.width * c.height for c in every))
    limits.enforce(count, _MOST_LAYER_CELLS, "cells in all layers")
    if not min(shape):
        raise RaylumeError("the map has no cells")
    grids = []
    for layer, own in zip(layers, chunks, strict=True):
        grid = np.zeros(shape, np.uint32)
        for c in own:
            with located(f"layer {layer.name!r}"):
                grid[c.y - top :, c.x - left :][: c.height, : c.width] = decode(layer, c)
        grid[grid & ~np.uint32(FLIP_BITS) == 0] = 0
        grids.append((layer, grid))
    return grids, (left, top)


def _by_role(
    grids: list[tuple[Layer, np.ndarray]], tilesets: Tilesets
) -> dict[str, list[np.ndarray]]:
    """A tile's own class or property decides; then its layer's name; then the layer's place."""
    stacks: dict[str, list[np.ndarray]] = {role: [] for role in _ROLES}
    for index, (layer, grid) in enumerate(grids):
        is_ground = index == 0 and np.count_nonzero(grid) >= 0.9 * grid.size
        usual = _role(layer) or ("floor" if is_ground else "wall")
        gids: dict[str, list[int]] = {}
        for gid in np.unique(grid[grid > 0]).tolist():
            tile = tilesets.tile(gid)
            marked = (role for role in _ROLES if str(tile.get(role)).lower() in ("true", "1"))
            gids.setdefault(_role(tile) or next(marked, usual), []).append(gid)
        for role, own in gids.items():
            stacks[role].append(np.where(np.isin(grid, own), grid, 0))
    return stacks


def _merged(
    stack: list[np.ndarray], shape: tuple[int, ...], tilesets: Tilesets
) -> tuple[np.ndarray, dict[int, tuple[Texture, int]]]:
    """Number each distinct pile of tiles, and give its picture and its top tile."""
    cells = np.zeros(shape, np.int64)
    piles: list[tuple[int, ...]] = [()]
    for grid in stack:
        pairs, numbers = np.unique(np.append(0, cells << 32 | grid), return_inverse=True)
        limits.enforce(len(pairs), limits.WALL_NUMBER, "distinct piles of tiles")
        piles = [(*piles[pair >> 32], pair & 0xFFFFFFFF) for pair in pairs.tolist()]
        cells = numbers[1:].reshape(shape)
    looks, texels = {}, 0
    for number, pile in enumerate(piles[1:], 1):
        gids = [gid for gid in pile if gid]
        texture = _overlaid([tilesets.texture(gid) for gid in gids])
        limits.enforce(texels := texels + len(texture.data) // 4, limits.SCENE_TEXELS, "texels")
        looks[number] = texture, gids[-1]
    return cells, looks


def _overlaid(textures: list[Texture]) -> Texture:
    size = max(t.width for t in textures), max(t.height for t in textures)
    image = Image.new("RGBA", size)
    for texture in textures:
        image.alpha_composite(
            Image.fromarray(texture.pixels).resize(size, Image.Resampling.NEAREST)
        )
    return as_texture(image)


def _tiles(stack: list[np.ndarray], shape: tuple[int, ...], tilesets: Tilesets, gap: Any) -> Tiles:
    cells, looks = _merged(stack, shape, tilesets)
    textures = {number: texture for number, (texture, _) in looks.items()}
    if gap is None:
        return Tiles(cells, textures)
    under = as_texture(gap)
    return Tiles(
        cells + 1, {1: under} | {n + 1: _overlaid([under, t]) for n, t in textures.items()}
    )


def _with_template(path: Path, thing: Object, tilesets: Tilesets) -> tuple[Object, Tilesets]:
    """The object with what it leaves out taken from its template, and the tiles it counts in."""
    if not thing.template:
        return thing, tilesets
    file = beside(path, thing.template)
    template = parse(file, Template)
    if template.tileset and not thing.gid:
        tilesets = Tilesets(file, (template.tileset,))
    for key in ("name", "type", "class_", "width", "height", "rotation", "gid"):
        setattr(thing, key, getattr(thing, key) or getattr(template.object, key))
    thing.properties += template.object.properties
    return thing, tilesets


def _middle(thing: Object, tilesets: Tilesets) -> tuple[float, float]:
    """Shapes hang from their top left corner, and tiles by default from their bottom left."""
    anchor = tilesets.tileset(thing.gid).objectalignment if thing.gid else "topleft"
    anchor = "bottomleft" if anchor in ("", "unspecified") else anchor
    across = ("left" in anchor) - ("right" in anchor)
    down = ("top" in anchor) - ("bottom" in anchor)
    turn = np.exp(1j * np.radians(thing.rotation))
    middle = (
        complex(thing.x, thing.y) + complex(across * thing.width, down * thing.height) / 2 * turn
    )
    return middle.real, middle.imag


def _number(thing: Named, name: str, default: float) -> float:
    try:
        return float(thing.get(name, default))
    except (TypeError, ValueError, OverflowError):
        raise RaylumeError(
            f"the property {name} must be a number, not {thing.get(name)!r}"
        ) from None


def _paint(path: Path, value: Any) -> Any:
    text = str(value)
    if text.startswith("#") and len(text) == 9:  # Tiled writes alpha first.
        return "#" + text[3:]
    return text if is_color(text) else beside(path, text)
