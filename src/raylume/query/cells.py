"""Sweeps and paths in a grid.

Each routine takes the cells as an argument, so a game may keep them in its own state:
`block_at(cells, x, y)` gives the `Block` in a cell, and `is_open(cells, x, y)` tells whether a
path may lead through it. All that is off the map must be blocked.
"""

from typing import Any

from raylume.query.contacts import CELL, Block, Contact, Probe, meet_block, nearer, no_contact
from raylume.simd import Array, Vec3, ceil_int, floor_int, inline, largest, maximum, minimum
from raylume.world.data import World
from raylume.world.grid import ALONG_X, MARGIN, NO_TEXTURE

UNREACHED = 0
SKY_HIGH = 1e6
_HALF_PANEL = 0.02
_HAIR = 1e-6


@inline
def no_block() -> Block:
    return Block(Vec3(0, 0, 0), Vec3(0, 0, 0), 0)


@inline
def wall_block(x: int, y: int, height: float) -> Block:
    """It goes on below the floor, so that the way out of it is never down."""
    return Block(Vec3(x, y, -height), Vec3(x + 1, y + 1, height), 0)


@inline
def door_block(x: int, y: int, runs_along_x: bool, opening: float) -> Block:
    """What is left of a door's panel in the way."""
    if opening >= 1:
        return no_block()
    if runs_along_x:
        low, high = Vec3(opening, 0.5 - _HALF_PANEL, -1), Vec3(1, 0.5 + _HALF_PANEL, 1)
    else:
        low, high = Vec3(0.5 - _HALF_PANEL, opening, -1), Vec3(0.5 + _HALF_PANEL, 1, 1)
    return Block(low + Vec3(x, y, 0), high + Vec3(x, y, 0), 0)


@inline
def sweep_cells(block_at: Any, cells: Any, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    """Try the cells round the motion, a cell's length of it at a time."""
    nearest, reach = no_contact(), probe.radius + _HAIR
    strides = maximum(ceil_int(maximum(abs(motion.x), abs(motion.y))), 1)
    stride, begin = motion / strides if strides > 1 else motion, start
    for done in range(strides):
        low, high = minimum(begin, begin + stride) - reach, maximum(begin, begin + stride) + reach
        for y in range(floor_int(low.y), floor_int(high.y) + 1):
            for x in range(floor_int(low.x), floor_int(high.x) + 1):
                block = block_at(cells, x, y)
                if block.high.z > block.low.z:
                    nearest = nearer(nearest, meet_block(block, 0.0, CELL, probe, start, motion))
        if nearest.fraction * strides <= done + 1:
            break
        begin += stride
    return nearest


@inline
def measure_paths_until(
    is_open: Any, cells: Any, goal: Vec3, steps: Array, queue: Array, last: int
) -> None:
    """Count the cells on the shortest way from each to a goal, both ends included.

    `steps` is [y, x], and must be all UNREACHED but for negative cells, which are avoided. `queue`
    is working memory with as many items. It stops at the cell that is `last` in `steps.flat`.
    """
    rows, columns = steps.shape
    x, y = floor_int(goal.x), floor_int(goal.y)
    if not (0 <= x < columns and 0 <= y < rows):
        return
    queue[0], steps[y, x], count, done = y * columns + x, 1, 1, 0
    while done < count and queue[done] != last:
        y, x = divmod(queue[done], columns)
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            is_inside = 0 <= x + dx < columns and 0 <= y + dy < rows
            if is_inside and steps[y + dy, x + dx] == UNREACHED and is_open(cells, x + dx, y + dy):
                steps[y + dy, x + dx] = steps[y, x] + 1
                queue[count], count = queue[done] + dy * columns + dx, count + 1
        done += 1


@inline
def next_cell(steps: Array, position: Vec3, goal: Vec3) -> Vec3:
    """The middle of the next cell on the way to the goal, or of its own if there is none.

    Of two that are as good, it is the one more nearly toward the goal.
    """
    rows, columns = steps.shape
    x, y = floor_int(position.x), floor_int(position.y)
    best, best_gain = Vec3(x + 0.5, y + 0.5, position.z), -1e30
    if not (0 <= x < columns and 0 <= y < rows):
        return best
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        is_inside = 0 <= x + dx < columns and 0 <= y + dy < rows
        gain = dx * (goal.x - position.x) + dy * (goal.y - position.y)
        if is_inside and UNREACHED < steps[y + dy, x + dx] < steps[y, x] and gain > best_gain:
            best, best_gain = Vec3(x + dx + 0.5, y + dy + 0.5, position.z), gain
    return best


@inline
def is_on_map(world: World, x: int, y: int) -> bool:
    rows, columns = world.grid.cells.shape
    return 0 <= x < columns - 2 * MARGIN and 0 <= y < rows - 2 * MARGIN


@inline
def block_in_level(world: World, x: int, y: int) -> Block:
    """The `block_at` of a world's own grid."""
    if not is_on_map(world, x, y):
        return wall_block(x, y, SKY_HIGH)
    number = world.grid.cells[y + MARGIN, x + MARGIN]
    if number == 0:
        return no_block()
    stored = world.grid.blocks[number]
    if stored.door_axis:
        return door_block(x, y, stored.door_axis == ALONG_X, stored.open)
    whole, shift = wall_block(x, y, stored.height), Vec3(stored.shift_x, stored.shift_y, 0)
    return Block(whole.low + maximum(shift, 0.0), whole.high + minimum(shift, 0.0), stored.id)


@inline
def ceiling_in_level(world: World, x: int, y: int) -> Block:
    """Likewise, for what is overhead."""
    if not is_on_map(world, x, y) or world.grid.ceiling[y + MARGIN, x + MARGIN] == NO_TEXTURE:
        return no_block()
    height = world.grid.settings.ceiling_height
    return Block(Vec3(x, y, height), Vec3(x + 1, y + 1, SKY_HIGH), 0)


@inline
def is_open_in_level(world: World, x: int, y: int) -> bool:
    """The `is_open` of a world's own grid: paths lead through doors."""
    number = world.grid.cells[y + MARGIN, x + MARGIN]
    return number == 0 or world.grid.blocks[number].door_axis != 0


@inline
def holds(block: Block, point: Vec3) -> bool:
    return largest(block.low - point) <= 0 and largest(point - block.high) < 0
