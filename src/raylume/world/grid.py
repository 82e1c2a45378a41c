"""A grid level as kernels see it."""

from typing import Any, NamedTuple

from raylume.simd import (
    Array,
    Ints,
    Record,
    Vec3,
    clamp,
    f32,
    f64,
    floor_int,
    i32,
    i64,
    inline,
    maximum,
    minimum,
)

MARGIN = 2
"""Rings of cells round the map: an empty one where rays from outside begin, then OUTSIDE."""
OUTSIDE = -1
NO_TEXTURE = -1
ALONG_X, ALONG_Y = 1, 2


class Block(Record):
    """What stands in a cell: one kind of wall, one door, or a sliding wall's part in that cell."""

    id: i32
    texture: i32  # for faces that point along x; the next one is dimmed, for y
    height: f32
    has_holes: i32
    door_axis: i32  # 0 for a wall; for a door, ALONG_X or ALONG_Y as its panel runs
    open: f32
    door: i32  # its place in `door_blocks`
    shift_x: f32  # from the cell to a sliding wall, which the cell's own sides cut off
    shift_y: f32


class GridSettings(Record):
    tallest: f64  # no block is higher
    ceiling_height: f64
    side_shade: f64
    has_ceiling: i64
    has_light_levels: i64  # some cell's may be other than 1
    edition: i64  # a game's digest of its edits to the cells


class Grid(NamedTuple):
    """For a scene that is no grid level, the arrays have no rows."""

    cells: Array  # int32 [y + MARGIN, x + MARGIN]: a row of `blocks`, 0 or OUTSIDE
    floor: Array  # int32, likewise: a texture or NO_TEXTURE
    ceiling: Array
    light: Array  # uint8, likewise: the cell's level, in 128ths
    blocks: Array
    wall_blocks: Array  # int32: each wall number's row of `blocks`, or 0; the last is always 0
    door_blocks: Array  # likewise by index, for each door that the world began with
    settings: Any


@inline
def outline_of(block: Block) -> tuple[float, float, float, float]:
    """Its west, east, south and north sides, from its cell's corner. A door has no thickness."""
    if block.door_axis == ALONG_X:
        return block.open, 1.0, 0.5, 0.5
    if block.door_axis == ALONG_Y:
        return 0.5, 0.5, block.open, 1.0
    x, y = block.shift_x, block.shift_y
    return maximum(x, 0.0), minimum(1 + x, 1.0), maximum(y, 0.0), minimum(1 + y, 1.0)


@inline
def cell_value(layer: Array, place: Vec3) -> Ints:
    """What one of a grid's layers holds at any place in the world."""
    column = floor_int(clamp(place.x + MARGIN, 0, layer.shape[1] - 1))
    row = floor_int(clamp(place.y + MARGIN, 0, layer.shape[0] - 1))
    return layer[row, column]
