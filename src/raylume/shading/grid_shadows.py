"""The shadows of a grid level's walls, doors and ceiling, for engines that trace no rays.

Blocks stand on the floor, so all that lies over one place is in shadow up to some height. Blocks
with holes cast no shadow. Points and lamps are about the eye.
"""

from typing import NamedTuple

from raylume.simd import (
    INF,
    Floats,
    Mask,
    Record,
    Vec3,
    all_of,
    any_of,
    clamp,
    f64,
    floor_int,
    greater,
    greatest,
    inline,
    least,
    lesser,
    maximum,
    minimum,
    mix,
    routine,
    select,
    splat,
    width_of,
    with_sign,
)
from raylume.world.data import LightRecord, World
from raylume.world.grid import MARGIN, NO_TEXTURE, Block, Grid, cell_value, outline_of

_SUN_DISTANCE = 1e6
_LARGEST_CLEARING = 400
_AT_THE_LAMP = 1 - 1e-5
"""A lamp that touches a wall is not behind it."""


class Places(NamedTuple):
    """A packet of places on the map, and the rectangle of the world that holds them."""

    x: Floats
    y: Floats
    west: float
    east: float
    south: float
    north: float


class Clearing(Record):
    """A rectangle of the world round a lamp, in which nothing casts a shadow."""

    west: f64
    east: f64
    south: f64
    north: f64


@routine
def find_clearing(grid: Grid, lamp: Vec3, out: Clearing) -> None:
    """Push out each side in turn, from the cell of a lamp in the world, until all meet blocks."""
    rows, columns = grid.cells.shape
    west = floor_int(clamp(lamp.x + MARGIN, 0, columns - 1))
    south = floor_int(clamp(lamp.y + MARGIN, 0, rows - 1))
    if grid.cells[south, west]:
        out.west, out.east = INF, -INF
        return
    east, north, area = west + 1, south + 1, 0
    while area < (east - west) * (north - south) < _LARGEST_CLEARING:
        area = (east - west) * (north - south)
        west -= _is_empty(grid, west - 1, west, south, north)
        east += _is_empty(grid, east, east + 1, south, north)
        south -= _is_empty(grid, west, east, south - 1, south)
        north += _is_empty(grid, west, east, north, north + 1)
    out.west, out.east = west - MARGIN, east - MARGIN
    out.south, out.north = south - MARGIN, north - MARGIN


@inline
def _is_empty(grid: Grid, west: int, east: int, south: int, north: int) -> bool:
    found = 0
    for row in range(south, north):
        for column in range(west, east):
            found |= grid.cells[row, column]
    return found == 0


@inline
def is_within(places: Places, clearing: Clearing) -> bool:
    along_x = (clearing.west < places.west) & (places.east < clearing.east)
    return along_x & (clearing.south < places.south) & (places.north < clearing.north)


@inline
def places_at(eye: Vec3, x: Floats, y: Floats) -> Places:
    return Places(
        x, y, least(x) + eye.x, greatest(x) + eye.x, least(y) + eye.y, greatest(y) + eye.y
    )


@inline
def position_of(lamp: LightRecord) -> Vec3:
    """A sun is a lamp that is very far away."""
    return lamp.place * _SUN_DISTANCE if lamp.is_sun else lamp.place


@inline
def or_least(is_busy: Mask, value: Floats) -> Floats:
    """Idle lanes take a busy one's value, so that a packet's points stay together."""
    return select(is_busy, value, least(select(is_busy, value, INF)))


@routine
def is_lit_in_grid(world: World, eye: Vec3, lamp: LightRecord, point: Vec3, where: Mask) -> Mask:
    """The closer together the points are, the quicker this is."""
    if not any_of(where):
        return where
    point = Vec3(or_least(where, point.x), or_least(where, point.y), or_least(where, point.z))
    source, places = position_of(lamp), places_at(eye, point.x, point.y)
    is_lit = point.z >= shadow_height(world.grid, eye, source, places, greatest(point.z))
    if is_above_ceiling(world.grid, eye, source):
        is_lit &= passes_ceiling(world.grid, eye, source, point)
    return is_lit


@inline
def is_above_ceiling(grid: Grid, eye: Vec3, lamp: Vec3) -> bool:
    return grid.settings.has_ceiling != 0 and lamp.z + eye.z > grid.settings.ceiling_height


@routine
def passes_ceiling(grid: Grid, eye: Vec3, lamp: Vec3, point: Vec3) -> Mask:
    """Whether a lamp that is above the ceiling shines on points, through a gap if need be."""
    headroom = grid.settings.ceiling_height - eye.z - point.z
    crossing = mix(point, lamp, headroom / (lamp.z - point.z)) + eye
    return (headroom < 0) | (cell_value(grid.ceiling, crossing) == NO_TEXTURE)


@inline
def shadow_height(grid: Grid, eye: Vec3, lamp: Vec3, places: Places, enough: float) -> Floats:
    """How high the shadow reaches over each place. The search ends when all are above `enough`.

    It tries the cells under the fan from the places' rectangle to the lamp, row by row. Along the
    fan, a share of 0 is at the places and 1 is at the lamp.
    """
    at, tallest = lamp + eye, grid.settings.tallest
    last_row, last_column = (
        grid.cells.shape[0] - 2 * MARGIN - 1,
        grid.cells.shape[1] - 2 * MARGIN - 1,
    )
    reach = tallest / at.z if at.z > tallest else 1.0  # Past it, the light is over every block.
    south_run, north_run = at.y - places.south, at.y - places.north
    south = maximum(floor_int(places.south + minimum(south_run * reach, 0.0)), 0)
    north = minimum(floor_int(places.north + maximum(north_run * reach, 0.0)), last_row)
    per_south, per_north = 1 / south_run, 1 / north_run
    west_run, east_run = at.x - places.west, at.x - places.east
    height = splat(-INF, width_of(places.x))
    for count in range(north - south + 1):
        row = (
            north - count if north_run > 0 else south + count
        )  # Near the lamp, a block hides more.
        top, bottom = (row + 1 - places.south) * per_south, (row - places.north) * per_north
        first = maximum(
            maximum(top if south_run < 0 else 0.0, bottom if north_run > 0 else 0.0), 0.0
        )
        last = minimum(
            minimum(top if south_run > 0 else 1.0, bottom if north_run < 0 else 1.0), reach
        )
        west = floor_int(places.west + west_run * (last if west_run < 0 else first))
        east = floor_int(places.east + east_run * (last if east_run > 0 else first))
        cells = grid.cells[row + MARGIN]
        for column in range(maximum(west, 0), minimum(east, last_column) + 1):
            number = cells[column + MARGIN]
            if number and not grid.blocks[number].has_holes:
                corner = Vec3(column, row, 0) - eye
                height = greater(height, _shadow_of(grid.blocks[number], corner, lamp, places))
                if all_of(height > enough):
                    return height
    return height


@inline
def _shadow_of(block: Block, corner: Vec3, lamp: Vec3, places: Places) -> Floats:
    west, east, south, north = outline_of(block)
    enter_x, leave_x = _shares_between(places.x, lamp.x, corner.x + west, corner.x + east)
    enter_y, leave_y = _shares_between(places.y, lamp.y, corner.y + south, corner.y + north)
    enter, leave = (
        greater(greater(enter_x, enter_y), 0.0),
        lesser(lesser(leave_x, leave_y), _AT_THE_LAMP),
    )
    # The shadow ends on the line from the lamp over one of the block's two top edges.
    top = corner.z + block.height
    edge = leave if top >= lamp.z else enter
    height = top + (top - lamp.z) * edge / (1 - edge)
    return select((enter <= leave) & (block.open < 1), height, -INF)


@inline
def _shares_between(start: Floats, end: float, low: float, high: float) -> tuple[Floats, Floats]:
    """The part of the way from `start` to `end` that lies from `low` to `high`."""
    run = end - start
    rate = 1 / with_sign(greater(abs(run), 1e-20), run)
    one, other = (low - start) * rate, (high - start) * rate
    return lesser(one, other), greater(one, other)
