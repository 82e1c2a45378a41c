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
    Lids,
    Ray,
    Scratch,
    Sight,
    Strips,
)
from raylume.engines.cast.sight import NEAREST, direction_of, first_row_below, screen_row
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
from raylume.world.data import World
from raylume.world.grid import ALONG_Y, MARGIN, OUTSIDE, Block, outline_of

_FULL_TURN = 2.0**32


@routine
def cast_columns(world: World, scratch: Scratch) -> bool:
    """Find the nearest wall of each column. True if some column shows more than a solid one."""
    sight, slab = scratch.sight, scratch.slab
    has_layers = False
    for column in range(slab.width):
        ray = scratch.rays[column]
        _begin(world, sight, ray, direction_of(sight, slab.left + column))
        slab.walls.top[column] = slab.walls.bottom[column] = 0
        slab.walls.depth[column] = INF
        if not ray.is_done and _cell(world, ray) == 0:
            _find_solid_wall(world, sight, ray, slab.walls, column)
        has_layers |= not ray.is_done
    for column in range(slab.width, slab.width + WIDTH):
        slab.walls.top[column] = slab.walls.top[slab.width - 1]
        slab.walls.bottom[column] = slab.walls.bottom[slab.width - 1]
    return has_layers


@inline
def _cell(world: World, ray: Ray) -> int:
    return world.grid.cells[ray.y + MARGIN, ray.x + MARGIN]


@inline
def _begin(world: World, sight: Sight, ray: Ray, direction: Vec3) -> None:
    """Put a ray at the near distance or, if that is off the map, in the margin where it enters."""
    eye = sight.eye
    rows, columns = world.grid.cells.shape[0] - 2 * MARGIN, world.grid.cells.shape[1] - 2 * MARGIN
    ray.dx, ray.dy = direction.x, direction.y
    ray.gap_x, ray.gap_y = 1 / abs(direction.x), 1 / abs(direction.y)
    ray.cover, ray.is_done = sight.height, False
    start = eye + direction * sight.near
    if not is_over_map(start, rows, columns):
        enter, leave = map_crossings(eye, direction, rows, columns)
        enter = maximum(enter, sight.near)
        ray.is_done = not enter < leave
        start = eye + direction * enter
    ray.x, ray.next_x = _first_cell(eye.x, start.x, direction.x, ray.gap_x, columns)
    ray.y, ray.next_y = _first_cell(eye.y, start.y, direction.y, ray.gap_y, rows)


@inline
def is_over_map(point: Vec3, rows: int, columns: int) -> bool:
    return 0 <= point.x <= columns and 0 <= point.y <= rows


@inline
def crossings(start: float, step: float, low: float, high: float) -> tuple[float, float]:
    """Where a ray comes between two lines and where it leaves them, along one axis."""
    if step == 0:
        return (-INF, INF) if low <= start <= high else (INF, -INF)
    one, other = (low - start) / step, (high - start) / step
    return minimum(one, other), maximum(one, other)


@inline
def map_crossings(start: Vec3, step: Vec3, rows: int, columns: int) -> tuple[float, float]:
    """Where a ray comes within half a cell of the map, and where it leaves."""
    enter_x, leave_x = crossings(start.x, step.x, -0.5, columns + 0.5)
    enter_y, leave_y = crossings(start.y, step.y, -0.5, rows + 0.5)
    return maximum(enter_x, enter_y), minimum(leave_x, leave_y)


@inline
def _first_cell(
    eye: float, start: float, direction: float, gap: float, size: int
) -> tuple[int, float]:
    """On a grid line a ray starts in the cell behind, so that it meets a wall that it touches."""
    cell = clamp(ceil_int(start) - 1 if direction > 0 else floor_int(start), -1, size)
    return cell, (cell + 1 - eye if direction > 0 else eye - cell) * gap if direction else INF


@inline
def _advance(world: World, ray: Ray) -> tuple[float, bool]:
    """Step on to the next cell that is not empty: the depth, and whether an x face leads in.

    Even through a corner only one line is crossed at a time, so no ray slips between two walls.
    """
    x, y, next_x, next_y = ray.x, ray.y, ray.next_x, ray.next_y
    step_x, step_y = 1 if ray.dx > 0 else -1, 1 if ray.dy > 0 else -1
    gap_x, gap_y, cells = ray.gap_x, ray.gap_y, world.grid.cells
    # Each way has its own test, to keep the branch: neighbouring rays take much the same steps.
    while True:
        if next_x < next_y:
            depth, next_x, x, crosses_x = next_x, next_x + gap_x, x + step_x, True
            if cells[y + MARGIN, x + MARGIN]:
                break
        else:
            depth, next_y, y, crosses_x = next_y, next_y + gap_y, y + step_y, False
            if cells[y + MARGIN, x + MARGIN]:
                break
    ray.x, ray.y, ray.next_x, ray.next_y = x, y, next_x, next_y
    return maximum(depth, NEAREST), crosses_x


@inline
def _find_solid_wall(world: World, sight: Sight, ray: Ray, walls: Strips, column: int) -> None:
    """Take the first wall if nothing can show through it or on it; else stop the ray before it."""
    settings = world.grid.settings
    while True:
        before = ray.x, ray.y, ray.next_x, ray.next_y
        depth, on_x = _advance(world, ray)
        if _cell(world, ray) == OUTSIDE:
            ray.is_done = True
            return
        block = world.grid.blocks[_cell(world, ray)]
        pierces_ceiling = settings.has_ceiling and block.height > settings.ceiling_height
        if block.has_holes or pierces_ceiling or sight.eye.z > block.height:
            ray.x, ray.y, ray.next_x, ray.next_y = before
            return
        leave = INF
        if not _fills_cell(block):
            depth, leave, on_x = _meet_part(sight, ray, block)
        if depth <= leave and (depth >= sight.near or _fills_cell(block)):
            _set_strip(world, sight, ray, block, maximum(depth, NEAREST), on_x, walls, column)
            return


@routine
def find_next_layer(world: World, scratch: Scratch, column: int, is_first: bool) -> None:
    """Take a column's ray on to the next block that shows, and set its side and its lid."""
    sight, ray, blocks = scratch.sight, scratch.rays[column], world.grid.blocks
    sides, lids = scratch.slab.layer, scratch.slab.lids
    sides.top[column] = sides.bottom[column] = lids.top[column] = lids.bottom[column] = 0
    stays = is_first and scratch.slab.walls.depth[column] == INF and _cell(world, ray) > 0
    while not (ray.is_done or sides.top[column] < sides.bottom[column] or lids.bottom[column]):
        behind, left_at = _cell(world, ray), minimum(ray.next_x, ray.next_y)
        enter, on_x = (sight.near, False) if stays else _advance(world, ray)
        if _cell(world, ray) == OUTSIDE:
            ray.is_done = True
            return
        block = blocks[_cell(world, ray)]
        # Where a block goes on from the last cell, there is no face between the two.
        goes_on = behind > 0 and blocks[behind].id == block.id and enter <= left_at
        has_side, leave = not (stays or goes_on), minimum(ray.next_x, ray.next_y)
        if not _fills_cell(block):
            enter, leave, on_x = _meet_part(sight, ray, block)
            has_side = sight.near <= enter <= leave and (stays or not goes_on)
        stays, enter = False, maximum(maximum(enter, sight.near), NEAREST)
        if has_side:
            _set_strip(world, sight, ray, block, enter, on_x, sides, column)
        if sight.eye.z > block.height and enter < leave and not block.door_axis:
            _set_lid(world, sight, ray, block, enter, leave, lids, column)


@inline
def _fills_cell(block: Block) -> bool:
    return (block.door_axis == 0) & (block.shift_x == 0) & (block.shift_y == 0)


@routine
def _meet_part(sight: Sight, ray: Ray, block: Block) -> tuple[float, float, bool]:
    """Where a ray enters and leaves a door or a wall that has slid, and whether by an x face.

    It misses if it leaves first.
    """
    west, east, south, north = outline_of(block)
    enter_x, leave_x = crossings(sight.eye.x, ray.dx, ray.x + west, ray.x + east)
    enter_y, leave_y = crossings(sight.eye.y, ray.dy, ray.y + south, ray.y + north)
    on_x = block.door_axis == ALONG_Y if block.door_axis else enter_x > enter_y
    leave = minimum(leave_x, leave_y) if block.open < 1 else -INF
    return maximum(enter_x, enter_y), leave, on_x


@inline
def _texture_u(sight: Sight, ray: Ray, block: Block, depth: float, on_x: bool) -> float:
    """Seen from outside, a wall's texture runs from left to right on every side.

    A door's is fixed to its panel, so the handle stays at one end from both sides.
    """
    if on_x:
        along, is_forward = sight.eye.y + ray.dy * depth - ray.y - block.shift_y, ray.dx < 0
    else:
        along, is_forward = sight.eye.x + ray.dx * depth - ray.x - block.shift_x, ray.dy > 0
    return along - block.open if is_forward or block.door_axis else 1 - along


@inline
def _set_strip(
    world: World,
    sight: Sight,
    ray: Ray,
    block: Block,
    depth: float,
    on_x: bool,
    out: Strips,
    column: int,
) -> None:
    nearness = 1 / depth
    top = first_row_below(sight, screen_row(sight, block.height, nearness))
    bottom = minimum(first_row_below(sight, screen_row(sight, 0.0, nearness)), ray.cover)
    if not block.has_holes and not (block.door_axis and sight.eye.z > block.height):
        _cover(world, sight, ray, top, nearness)
    out.top[column], out.bottom[column], out.depth[column] = top, bottom, depth
    out.height[column] = block.height
    if top >= bottom:
        return

    toward, u = ray.dx if on_x else ray.dy, _texture_u(sight, ray, block, depth, on_x)
    cells_down = depth * sight.per_row
    cells_across = depth * sight.per_column * (ray.gap_x if on_x else ray.gap_y)
    mips = world.atlas.mips[block.texture + (not on_x)]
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
    world: World,
    sight: Sight,
    ray: Ray,
    block: Block,
    enter: float,
    leave: float,
    out: Lids,
    column: int,
) -> None:
    top = first_row_below(sight, screen_row(sight, block.height, 1 / leave))
    bottom = minimum(first_row_below(sight, screen_row(sight, block.height, 1 / enter)), ray.cover)
    if top >= bottom:
        return
    if not block.has_holes:
        _cover(world, sight, ray, top, 1 / leave)
    drop = (sight.eye.z - block.height) * sight.focal_y
    mip = mip_for(world.atlas.mips[block.texture], exponent(flat_footprint(sight, enter, drop)))
    out.top[column], out.bottom[column], out.drop[column] = top, bottom, drop
    out.start[column], out.width[column], out.height[column] = mip.start, mip.width, mip.height
    out.u[column], out.u_step[column] = sight.eye.x - ray.x - block.shift_x, ray.dx
    out.v[column], out.v_step[column] = ray.y + 1 + block.shift_y - sight.eye.y, -ray.dy
    out.tag[column] = block.id * FACES + UP


@inline
def flat_footprint(sight: Sight, depth: float, drop: float) -> float:
    """The cells that a pixel covers of a level surface. `drop` is as in `Lids`."""
    return maximum(depth * sight.per_column, depth * depth / drop)


@inline
def _cover(world: World, sight: Sight, ray: Ray, top: int, nearness: float) -> None:
    """Hide what lies below a row, and stop the ray if no wall further on could rise above it."""
    ray.cover = minimum(ray.cover, top)
    highest = screen_row(sight, maximum(world.grid.settings.tallest, sight.eye.z), nearness)
    ray.is_done = first_row_below(sight, highest) >= ray.cover
