"""A grid level as kernels see it."""

from typing import Any, NamedTuple

from raylume.simd import Array, Record, f32, f64, i32, i64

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
