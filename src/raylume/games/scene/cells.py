"""Changing a level's cells, and putting doors and sliding walls in them."""

from typing import Any

from raylume.games.editing import wall_at
from raylume.games.scene.data import DOOR, Facts, Status, Store
from raylume.query.cells import is_on_map
from raylume.simd import Array, ceil_int, floor_int, inline, routine
from raylume.world.data import NONE
from raylume.world.grid import ALONG_X, ALONG_Y, MARGIN

WALLS, FLOOR, CEILING, LIGHT_LEVELS = range(4)


@inline
def write_cell(world: Any, layer: Array, number: int, x: int, y: int, value: int) -> None:
    """`number` says which layer it is. The grid's edition follows every change."""
    if not is_on_map(world, x, y):
        raise ValueError("this cell is off the map")
    if layer[y + MARGIN, x + MARGIN] != value:
        layer[y + MARGIN, x + MARGIN] = value
        settings, change = world.grid.settings, ((y * layer.shape[1] + x) * 4 + number) << 20
        settings.edition = (settings.edition * 1_000_003 + change + value + 2) % (2**42 - 11)
        world.steps_goal = NONE if number == WALLS else world.steps_goal


@inline
def block_at(world: Any, x: int, y: int) -> int:
    """The row of the block in a cell, or 0."""
    return world.grid.cells[y + MARGIN, x + MARGIN] if is_on_map(world, x, y) else 0


@routine
def wall_number(store: Store, x: int, y: int) -> int:
    """0 where there is none, or only a door or a sliding wall."""
    block = block_at(store.world, x, y)
    is_wall = block and store.shared.part_of_block[block] == store.absent
    return wall_at(store.world, x, y) if is_wall else 0


@routine
def put_wall(store: Store, x: int, y: int, number: int) -> None:
    world, table = store.world, store.world.grid.wall_blocks
    if number and not (0 < number < len(table) and table[number]):
        raise LookupError("the level's `walls` have no such number")
    if number or wall_number(store, x, y) or not is_on_map(world, x, y):
        write_cell(world, world.grid.cells, WALLS, x, y, table[number])


@routine
def put_tile(store: Store, layer: int, x: int, y: int, number: int) -> None:
    world = store.world
    table = store.shared.floors if layer == FLOOR else store.shared.ceilings
    if number and not (0 < number < len(table) and table[number] != NONE):
        raise LookupError("the level has no tile of this number")
    cells = world.grid.floor if layer == FLOOR else world.grid.ceiling
    write_cell(world, cells, layer, x, y, table[number] if number else NONE)


@routine
def put_fixture(store: Store, facts: Facts, status: Status) -> None:
    """Walls, and fixtures that were there first, hide the part of it that is in their cells."""
    world, is_door = store.world, facts.kind == DOOR
    corner = status.matrix.origin - 0.5
    if not is_door:
        corner += status.direction * status.travel
    x, y, is_shown = floor_int(corner.x), floor_int(corner.y), status.is_present & status.is_visible
    last_x, last_y = ceil_int(corner.x), ceil_int(corner.y)
    for row in range(status.shown_y, status.shown_y + 2):
        for column in range(status.shown_x, status.shown_x + 2):
            is_own = 0 <= block_at(world, column, row) - facts.row < (1 if is_door else 2)
            if is_own and not (is_door and is_shown and column == x and row == y):
                write_cell(world, world.grid.cells, WALLS, column, row, 0)
    status.shown_x, status.shown_y = x, y
    for piece in range(is_shown * (1 + (last_x != x or last_y != y))):
        column, row = (last_x, last_y) if piece else (x, y)
        block = world.grid.blocks[facts.row + piece]
        if is_door:
            block.open, block.door_axis = status.travel, _axis_of_door(store, x, y)
        else:
            block.shift_x, block.shift_y = corner.x - column, corner.y - row
        if is_on_map(world, column, row) and not block_at(world, column, row):
            write_cell(world, world.grid.cells, WALLS, column, row, facts.row + piece)


@inline
def _axis_of_door(store: Store, x: int, y: int) -> int:
    beside_x = int(wall_number(store, x - 1, y) > 0) + int(wall_number(store, x + 1, y) > 0)
    beside_y = int(wall_number(store, x, y - 1) > 0) + int(wall_number(store, x, y + 1) > 0)
    return ALONG_X if beside_x >= beside_y else ALONG_Y
