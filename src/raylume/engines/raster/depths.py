"""The runs that the world's faces took, and the depth, ids and normals that follow from them.

The depth buffer is written only where a door, a monster or the like has to be tested against it.
"""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import Run, Scratch
from raylume.engines.raster.polygons import depth_at, infinite_plane, value_at
from raylume.scenes.quake.pictures import SKY
from raylume.simd import (
    Array,
    Floats,
    Mask,
    Vec3,
    address_of,
    fill,
    inline,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    ramp,
    routine,
    row_of,
    splat,
    store,
    store_some_where,
)
from raylume.world.bsp import Bsp
from raylume.world.data import NONE
from raylume.world.view import View

BLOCKS = 30
"""The most that a row of the depth buffer is divided into."""


@inline
def add_run(scratch: Scratch, row: int, left: int, right: int) -> Run:
    run = scratch.runs[scratch.state.run_count]
    run.row, run.left, run.right = row, left, right
    scratch.state.run_count += 1
    return run


@inline
def keep_run(scratch: Scratch, row: int, left: int, right: int) -> None:
    """Add a run of the world's, which `need_nearness` can find again."""
    number = scratch.state.run_count
    run = add_run(scratch, row, left, right)
    run.face, run.earlier = scratch.polygon.face, scratch.last_runs[row]
    scratch.last_runs[row] = number


@inline
def has_room(view: View, scratch: Scratch) -> bool:
    """For the runs of sixteen more rows of one face."""
    return scratch.state.run_count + 8 * (view.width + 1) <= len(scratch.runs)


@inline
def forget_runs(band: Band, scratch: Scratch) -> None:
    scratch.state.run_count = scratch.state.drawn_runs = 0
    fill(scratch.last_runs[band.top : band.bottom], NONE)


@routine
def make_room(view: View, band: Band, scratch: Scratch) -> None:
    """Write all that the runs so far might be needed for, and forget them."""
    scratch.state.has_lost_runs = True
    for run in scratch.runs[: scratch.state.run_count]:
        _put_nearness(view, scratch, run, run.left, run.right)
    if len(band.depth):
        write_world_depth(view, band, scratch)
    forget_runs(band, scratch)


@routine
def write_world_depth(view: View, band: Band, scratch: Scratch) -> None:
    """A row is put together apart and then copied, because memory takes whole rows faster."""
    width, is_whole = view.width, not scratch.state.has_lost_runs and view.width >= WIDTH
    for row in range(band.top, band.bottom):
        out, number = band.depth[row * width :], scratch.last_runs[row]
        values = scratch.depth_row if is_whole else out
        while number != NONE:
            run = scratch.runs[number]
            _put_depth(view, values, run, row_of(scratch.planes, run.face + 1))
            number = run.earlier
        if is_whole:
            for x in range(0, width - WIDTH, WIDTH):
                store(out, x, load(values, x, WIDTH))
            store(out, width - WIDTH, load(values, width - WIDTH, WIDTH))


@inline
def _put_depth(view: View, values: Array, run: Run, plane: Vec3) -> None:
    is_sky = value_at(plane, (run.left + run.right - 1) / 2, run.row) < 0
    plane = infinite_plane(view) if is_sky else plane
    _put_values(values, run.row, run.left, run.right, plane, not view.is_orthographic)


@inline
def need_nearness(view: View, scratch: Scratch, row: int, left: int, right: int) -> None:
    """See that the depth buffer is written in this part of a row."""
    shift = scratch.state.block_shift
    blocks = (2 << ((right - 1) >> shift)) - (1 << (left >> shift))
    missing = blocks & ~scratch.depth_blocks[row]
    if missing:
        _write_blocks(view, scratch, row, missing)


@routine
def _write_blocks(view: View, scratch: Scratch, row: int, blocks: int) -> None:
    scratch.depth_blocks[row] |= blocks
    shift = scratch.state.block_shift
    while blocks:
        first = lowest_bit(blocks)
        stop = lowest_bit(blocks + (1 << first))
        blocks &= -1 << stop
        for x in range(first << shift, stop << shift, 16):  # The rows below are likely to follow.
            prefetch(address_of(scratch.nearness, (row + 4) * view.width + x))
        number = scratch.last_runs[row]
        while number != NONE:
            run = scratch.runs[number]
            left, right = maximum(run.left, first << shift), minimum(run.right, stop << shift)
            if left < right:
                _put_nearness(view, scratch, run, left, right)
            number = run.earlier


@inline
def _put_nearness(view: View, scratch: Scratch, run: Run, left: int, right: int) -> None:
    plane, values = row_of(scratch.planes, run.face + 1), scratch.nearness[run.row * view.width :]
    _put_values(values, run.row, left, right, plane, view.is_orthographic != 0)


@inline
def _put_values(values: Array, row: int, left: int, right: int, plane: Vec3, inverts: bool) -> None:
    """Write what a plane has, or 1 over that, to `values[left:right]`."""
    last = right - WIDTH
    first = value_at(plane, ramp(WIDTH) + left, row)
    is_level = abs(plane.x) * right <= 1e-9 * abs(first[0])
    if last < left:
        store_some_where(values, left, ramp(WIDTH) < right - left, 1 / first if inverts else first)
    elif is_level:
        value = 1 / first if inverts else first
        for x in range(left, last, WIDTH):
            store(values, x, value)
        store(values, last, value)
    else:
        while inverts and left + 32 <= right:
            _put_reciprocals(values, left, value_at(plane, ramp(8) + left, row), plane.x * 8)
            left += 32
        for x in range(left, right, WIDTH):
            x = minimum(x, last)
            value = value_at(plane, ramp(WIDTH) + x, row)
            store(values, x, 1 / value if inverts else value)


@inline
def _put_reciprocals(values: Array, at: int, a: Floats, step: float) -> None:
    """Of four packets of eight, which share one division."""
    b, c, d = a + step, a + 2 * step, a + 3 * step
    over_all = 1 / ((a * b) * (c * d))
    over_ab, over_cd = over_all * (c * d), over_all * (a * b)
    store(values, at, over_ab * b)
    store(values, at + 8, over_ab * a)
    store(values, at + 16, over_cd * d)
    store(values, at + 24, over_cd * c)


@routine
def write_depth_of(view: View, band: Band, scratch: Scratch, runs: Array) -> None:
    """For the runs of a loose face."""
    for run in runs:
        _put_depth(view, band.depth[run.row * view.width :], run, scratch.polygon.plane)


@routine
def write_labels(bsp: Bsp, view: View, band: Band, scratch: Scratch, runs: Array) -> None:
    """Write the polygon's id and normal, where they are wanted."""
    for run in runs:
        for x in range(run.left, run.right, WIDTH):
            _put_labels(bsp, band, scratch, run.row * view.width + x, ramp(WIDTH) < run.right - x)


@inline
def write_geometry_where(
    bsp: Bsp, view: View, band: Band, scratch: Scratch, x: int, row: int, where: Mask
) -> None:
    """Write the polygon's depth, id and normal in some lanes of one packet."""
    if len(band.depth):
        depth = depth_at(view, scratch.polygon.plane, ramp(WIDTH) + x, row)
        store_some_where(band.depth, row * view.width + x, where, depth)
    _put_labels(bsp, band, scratch, row * view.width + x, where)


@inline
def _put_labels(bsp: Bsp, band: Band, scratch: Scratch, at: int, where: Mask) -> None:
    id = NONE if scratch.polygon.kind == SKY else scratch.polygon.face
    if len(band.ids):
        store_some_where(band.ids, at, where, splat(id, WIDTH))
    if len(band.normals):
        normal = Vec3(0, 0, 0) if id == NONE else bsp.faces[id].normal
        for lane in range(WIDTH):
            if where[lane]:
                row = band.normals[at + lane]
                row[0], row[1], row[2] = normal.x, normal.y, normal.z
