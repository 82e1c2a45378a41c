"""The runs that the world's faces took, and the depth, ids and normals that follow from them.

The depth buffer is written only where a door, a monster or the like has to be tested against it.
"""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import Run, Scratch
from raylume.engines.raster.polygons import depth_at, infinite_plane, value_at
from raylume.scenes.quake.pictures import SKY
from raylume.simd import (
    Array,
    Mask,
    Vec3,
    fill,
    inline,
    lowest_bit,
    maximum,
    minimum,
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
def write_all_nearness(view: View, band: Band, scratch: Scratch) -> None:
    """Make room for more runs."""
    for run in scratch.runs[: scratch.state.run_count]:
        _put_nearness(view, scratch, run, run.left, run.right)
    forget_runs(band, scratch)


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
        for x in range(left, right, WIDTH):
            x = minimum(x, last)
            value = value_at(plane, ramp(WIDTH) + x, row)
            store(values, x, 1 / value if inverts else value)


@routine
def write_geometry(bsp: Bsp, view: View, band: Band, scratch: Scratch, runs: Array) -> None:
    """Write the polygon's depth, id and normal, where they are wanted."""
    polygon = scratch.polygon
    plane = infinite_plane(view) if polygon.kind == SKY else polygon.plane
    for run in runs[: len(runs) if len(band.depth) else 0]:
        depth = band.depth[run.row * view.width :]
        _put_values(depth, run.row, run.left, run.right, plane, not view.is_orthographic)
    for run in runs[: len(runs) if len(band.ids) + len(band.normals) else 0]:
        for x in range(run.left, run.right, WIDTH):
            _put_labels(bsp, band, scratch, run.row * view.width + x, ramp(WIDTH) < run.right - x)


@inline
def write_geometry_where(
    bsp: Bsp, view: View, band: Band, scratch: Scratch, x: int, row: int, where: Mask
) -> None:
    """As `write_geometry`, for some lanes of one packet."""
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
