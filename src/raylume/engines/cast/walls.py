"""One ray a column, stepped from grid line to grid line: a digital differential analyser.

A ray's direction is the view axis plus a point on the camera plane, so distance along it is
depth, and walls stay straight.
"""

from raylume.engines.cast.data import (
    EAST,
    FACES,
    NORTH,
    SOUTH,
    UP,
    WEST,
    WIDTH,
    Level,
    Lids,
    Ray,
    Scratch,
    Sight,
    Strips,
)
from raylume.simd import (
    INF,
    Vec3,
    ceil_int,
    clamp,
    exponent,
    floor_int,
    fraction,
    inline,
    maximum,
    minimum,
    routine,
    select,
    truncate,
)
from raylume.world.atlas import mip_for, mip_level
from raylume.world.grid import MARGIN, OUTSIDE, Block

NEAREST = 1e-9
"""The depth of a wall that touches the eye."""
_FULL_TURN = 2.0**32


@inline
def direction_of(sight: Sight, column: float) -> Vec3:
    return sight.forward + sight.right * ((column + 0.5 - sight.center_x) * sight.per_column)


@inline
def screen_row(sight: Sight, z: float, nearness: float) -> float:
    """The fractional row of a point at height `z` and depth `1 / nearness`."""
    return sight.horizon - sight.focal_y * (z - sight.eye.z) * nearness


@inline
def first_row_below(sight: Sight, edge: float) -> int:
    """The first row of the picture whose centre is not above a fractional row."""
    return clamp(ceil_int(edge - 0.5), 0, sight.height)


@routine
def cast_columns(level: Level, scratch: Scratch) -> bool:
    """Find the nearest wall of each column. True if some column shows more than a solid one."""
    sight, slab = scratch.sight, scratch.slab
    has_layers = False
    for column in range(slab.width):
        ray = scratch.rays[column]
        _begin(level, sight, ray, direction_of(sight, slab.left + column))
        slab.walls.top[column] = slab.walls.bottom[column] = 0
        slab.walls.depth[column] = INF
        if not ray.is_done and _cell(level, ray) == 0:
            _find_solid_wall(level, sight, ray, slab.walls, column)
        has_layers |= not ray.is_done
    for column in range(slab.width, slab.width + WIDTH):
        slab.walls.top[column] = slab.walls.top[slab.width - 1]
        slab.walls.bottom[column] = slab.walls.bottom[slab.width - 1]
    return has_layers


@inline
def _cell(level: Level, ray: Ray) -> int:
    return level.cells[ray.y + MARGIN, ray.x + MARGIN]


@inline
def _begin(level: Level, sight: Sight, ray: Ray, direction: Vec3) -> None:
    """Put a ray at the near distance or, if that is off the map, in the margin where it enters."""
    eye = sight.eye
    rows, columns = level.cells.shape[0] - 2 * MARGIN, level.cells.shape[1] - 2 * MARGIN
    ray.dx, ray.dy = direction.x, direction.y
    ray.gap_x, ray.gap_y = 1 / abs(direction.x), 1 / abs(direction.y)
    ray.cover, ray.is_done = sight.height, False
    start = eye + direction * sight.near
    if not is_over_map(start, rows, columns):
        enter_x, leave_x = crossings(eye.x, direction.x, columns)
        enter_y, leave_y = crossings(eye.y, direction.y, rows)
        enter = maximum(maximum(enter_x, enter_y), sight.near)
        ray.is_done = not enter < minimum(leave_x, leave_y)
        start = eye + direction * enter
    ray.x, ray.next_x = _first_cell(eye.x, start.x, direction.x, ray.gap_x, columns)
    ray.y, ray.next_y = _first_cell(eye.y, start.y, direction.y, ray.gap_y, rows)


@inline
def is_over_map(point: Vec3, rows: int, columns: int) -> bool:
    return 0 <= point.x <= columns and 0 <= point.y <= rows


@inline
def crossings(eye: float, direction: float, size: int) -> tuple[float, float]:
    """Where a ray is within half a cell of the map, along one axis."""
    low, high = (-0.5 - eye) / direction, (size + 0.5 - eye) / direction
    return minimum(low, high), maximum(low, high)


@inline
def _first_cell(
    eye: float, start: float, direction: float, gap: float, size: int
) -> tuple[int, float]:
    """On a grid line a ray starts in the cell behind, so that it meets a wall that it touches."""
    cell = clamp(ceil_int(start) - 1 if direction > 0 else floor_int(start), -1, size)
    return cell, (cell + 1 - eye if direction > 0 else eye - cell) * gap if direction else INF


@inline
def _advance(level: Level, ray: Ray) -> tuple[float, bool]:
    """Step on to the next cell that is not empty: the depth, and whether an x face leads in.

    Even through a corner only one line is crossed at a time, so no ray slips between two walls.
    """
    x, y, next_x, next_y = ray.x, ray.y, ray.next_x, ray.next_y
    step_x, step_y = 1 if ray.dx > 0 else -1, 1 if ray.dy > 0 else -1
    gap_x, gap_y = ray.gap_x, ray.gap_y
    while True:
        crosses_x = next_x < next_y
        if crosses_x:
            depth, next_x, x = next_x, next_x + gap_x, x + step_x
        else:
            depth, next_y, y = next_y, next_y + gap_y, y + step_y
        if level.cells[y + MARGIN, x + MARGIN]:
            break
    ray.x, ray.y, ray.next_x, ray.next_y = x, y, next_x, next_y
    return maximum(depth, NEAREST), crosses_x


@inline
def _find_solid_wall(level: Level, sight: Sight, ray: Ray, walls: Strips, column: int) -> None:
    """Take the first wall if nothing can show through it or on it; else leave the ray as it was."""
    before = ray.x, ray.y, ray.next_x, ray.next_y
    depth, crosses_x = _advance(level, ray)
    if _cell(level, ray) == OUTSIDE:
        ray.is_done = True
        return
    block = level.blocks[_cell(level, ray)]
    pierces_ceiling = level.has_ceiling and block.height > level.ceiling_height
    if block.door_axis or block.has_holes or pierces_ceiling or sight.eye.z > block.height:
        ray.x, ray.y, ray.next_x, ray.next_y = before
    else:
        _set_side(level, sight, ray, block, depth, crosses_x, walls, column)


@routine
def find_next_layer(level: Level, scratch: Scratch, column: int, is_first: bool) -> None:
    """Take a column's ray on to the next block that shows, and set its side and its lid."""
    sight, ray = scratch.sight, scratch.rays[column]
    sides, lids = scratch.slab.layer, scratch.slab.lids
    sides.top[column] = sides.bottom[column] = lids.top[column] = lids.bottom[column] = 0
    stays = is_first and scratch.slab.walls.depth[column] == INF and _cell(level, ray) > 0
    while not (ray.is_done or sides.top[column] < sides.bottom[column] or lids.bottom[column]):
        left, leaves = _cell(level, ray), minimum(ray.next_x, ray.next_y)
        depth, crosses_x = (maximum(sight.near, NEAREST), False) if stays else _advance(level, ray)
        if _cell(level, ray) == OUTSIDE:
            ray.is_done = True
            return
        block = level.blocks[_cell(level, ray)]
        if block.door_axis:
            _set_door(level, sight, ray, block, sides, column)
        else:
            if not stays and not (_cell(level, ray) == left and depth <= leaves):
                _set_side(level, sight, ray, block, depth, crosses_x, sides, column)
            if sight.eye.z > block.height:
                _set_lid(level, sight, ray, block, depth, lids, column)
        stays = False


@inline
def _set_side(
    level: Level,
    sight: Sight,
    ray: Ray,
    block: Block,
    depth: float,
    on_x: bool,
    out: Strips,
    column: int,
) -> None:
    """Seen from outside, a texture runs from left to right on every side."""
    along = sight.eye.y + ray.dy * depth - ray.y if on_x else sight.eye.x + ray.dx * depth - ray.x
    u = along if (ray.dx < 0 if on_x else ray.dy > 0) else 1 - along
    _set_strip(level, sight, ray, block, depth, on_x, u, out, column)


@inline
def _set_door(level: Level, sight: Sight, ray: Ray, block: Block, out: Strips, column: int) -> None:
    """A door's texture is fixed to its panel, so the handle stays at one end from both sides."""
    on_x = block.door_axis == 2
    depth = (ray.x + 0.5 - sight.eye.x) / ray.dx if on_x else (ray.y + 0.5 - sight.eye.y) / ray.dy
    along = sight.eye.y + ray.dy * depth - ray.y if on_x else sight.eye.x + ray.dx * depth - ray.x
    if depth >= sight.near and block.open <= along <= 1 and block.open < 1:
        depth = maximum(depth, NEAREST)
        _set_strip(level, sight, ray, block, depth, on_x, along - block.open, out, column)


@inline
def _set_strip(
    level: Level,
    sight: Sight,
    ray: Ray,
    block: Block,
    depth: float,
    on_x: bool,
    u: float,
    out: Strips,
    column: int,
) -> None:
    nearness = 1 / depth
    top = first_row_below(sight, screen_row(sight, block.height, nearness))
    bottom = minimum(first_row_below(sight, screen_row(sight, 0.0, nearness)), ray.cover)
    if not block.has_holes and not (block.door_axis and sight.eye.z > block.height):
        _cover(level, sight, ray, top, nearness)
    out.top[column], out.bottom[column], out.depth[column] = top, bottom, depth
    if top >= bottom:
        return

    toward = ray.dx if on_x else ray.dy
    cells_down = depth * sight.per_row
    cells_across = depth * sight.per_column * (ray.gap_x if on_x else ray.gap_y)
    mips = level.atlas.mips[block.texture + (not on_x)]
    mip = mips[mip_level(maximum(cells_across * mips[0].width, cells_down * mips[0].height))]
    # Textures stand on the floor and repeat upward.
    z = sight.eye.z - (top + 0.5 - sight.horizon) * cells_down
    v = maximum(ceil_int(block.height) - z, 0.0)
    v_step = int(fraction(cells_down) * _FULL_TURN)  # Rounded down, so that v never overshoots.

    out.v[column], out.v_step[column] = int(fraction(v) * _FULL_TURN) - v_step * top, v_step
    out.start[column] = mip.start + clamp(truncate(u * mip.width), 0, mip.width - 1) * mip.height
    out.texels[column] = mip.height
    face = select(toward > 0, WEST, EAST) if on_x else select(toward > 0, SOUTH, NORTH)
    out.tag[column] = block.id * FACES + face


@inline
def _set_lid(
    level: Level, sight: Sight, ray: Ray, block: Block, enter: float, out: Lids, column: int
) -> None:
    leave = maximum(minimum(ray.next_x, ray.next_y), NEAREST)
    top = first_row_below(sight, screen_row(sight, block.height, 1 / leave))
    bottom = minimum(first_row_below(sight, screen_row(sight, block.height, 1 / enter)), ray.cover)
    if top >= bottom:
        return
    if not block.has_holes:
        _cover(level, sight, ray, top, 1 / leave)
    drop = (sight.eye.z - block.height) * sight.focal_y
    mip = mip_for(level.atlas.mips[block.texture], exponent(flat_footprint(sight, enter, drop)))
    out.top[column], out.bottom[column], out.drop[column] = top, bottom, drop
    out.start[column], out.width[column], out.height[column] = mip.start, mip.width, mip.height
    out.u[column], out.u_step[column] = sight.eye.x - ray.x, ray.dx
    out.v[column], out.v_step[column] = ray.y + 1 - sight.eye.y, -ray.dy
    out.tag[column] = block.id * FACES + UP


@inline
def flat_footprint(sight: Sight, depth: float, drop: float) -> float:
    """The cells that a pixel covers of a level surface. `drop` is as in `Lids`."""
    return maximum(depth * sight.per_column, depth * depth / drop)


@inline
def _cover(level: Level, sight: Sight, ray: Ray, top: int, nearness: float) -> None:
    """Hide what lies below a row, and stop the ray if no wall further on could rise above it."""
    ray.cover = minimum(ray.cover, top)
    highest = screen_row(sight, maximum(level.tallest, sight.eye.z), nearness)
    ray.is_done = first_row_below(sight, highest) >= ray.cover
