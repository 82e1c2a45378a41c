"""The depth, ids and normals that follow from the runs.

The depth buffer is written only where a fence, a monster or the like has to be tested against it.
"""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import RUN_BLOCK, Polygon, Scratch, polygon_of
from raylume.engines.raster.polygons import depth_at, infinite_plane, value_at
from raylume.engines.raster.runs import overlapping, run_in_row
from raylume.scenes.quake.pictures import SKY
from raylume.simd import (
    Array,
    Floats,
    Mask,
    Vec3,
    address_of,
    inline,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    ramp,
    routine,
    splat,
    store,
    store_some_where,
)
from raylume.world.bsp import Bsp
from raylume.world.data import NONE
from raylume.world.view import View

BLOCKS = 30
"""The most that a row of the depth buffer is divided into."""
_STRETCH = 16


@routine
def write_world_depth(view: View, band: Band, scratch: Scratch) -> None:
    """Each row goes from left to right, as memory takes it fastest, and so a run may spill."""
    width, by_left = view.width, scratch.runs_by_left
    for row in range(band.top, band.bottom):
        for number in range(scratch.row_counts[row]):
            by_left[run_in_row(scratch, row, number)[0]] = number
        has_room, right = (band.bottom - 1 - row) * width >= _STRETCH, 0
        values = band.depth[row * width :] if has_room else scratch.depth_row
        while right < width:
            left, right, owner = run_in_row(scratch, row, by_left[right])
            polygon = scratch.polygons[owner]
            if view.is_orthographic or polygon.kind == SKY:
                _put_depth(view, values, row, left, right, polygon)
            else:
                _spill_depth(values, row, left, right, polygon.plane)
        for x in range(0 if has_room else width):  # What follows is another thread's.
            band.depth[row * width + x] = values[x]


@inline
def _spill_depth(values: Array, row: int, left: int, right: int, plane: Vec3) -> None:
    """In perspective. It may write most of a `_STRETCH` past `right`."""
    if abs(plane.x) * right <= 1e-9 * abs(value_at(plane, left, row)):
        depth = 1 / value_at(plane, splat(left, _STRETCH), row)
        for x in range(left, right, _STRETCH):
            store(values, x, depth)
        return
    columns, start = ramp(8) + (left + 0.0), plane.y * row + plane.z
    while left + 32 <= right:
        _put_reciprocals(values, left, columns * plane.x + start, plane.x * 8)
        left, columns = left + 32, columns + 32
    for x in range(left, right, 8):
        store(values, x, 1 / (columns * plane.x + start))
        columns += 8


@routine
def _put_depth(
    view: View, values: Array, row: int, left: int, right: int, polygon: Polygon
) -> None:
    plane = infinite_plane(view) if polygon.kind == SKY else polygon.plane
    _put_values(values, row, left, right, plane, not view.is_orthographic)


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
        _put_nearness(view, scratch, row, first << shift, stop << shift)


@inline
def _put_nearness(view: View, scratch: Scratch, row: int, left: int, right: int) -> None:
    values, count = scratch.nearness[row * view.width :], scratch.row_counts[row]
    for first in range(0, count, RUN_BLOCK):
        lanes = overlapping(scratch, row, first, count, left, right)
        while lanes:
            start, stop, owner = run_in_row(scratch, row, first + lowest_bit(lanes))
            start, stop, plane = (
                maximum(start, left),
                minimum(stop, right),
                scratch.polygons[owner].plane,
            )
            _put_values(values, row, start, stop, plane, view.is_orthographic != 0)
            lanes &= lanes - 1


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
        depth = band.depth[run.row * view.width :]
        _put_depth(view, depth, run.row, run.left, run.right, polygon_of(scratch))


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
        depth = depth_at(view, polygon_of(scratch).plane, ramp(WIDTH) + x, row)
        store_some_where(band.depth, row * view.width + x, where, depth)
    _put_labels(bsp, band, scratch, row * view.width + x, where)


@inline
def _put_labels(bsp: Bsp, band: Band, scratch: Scratch, at: int, where: Mask) -> None:
    id = NONE if polygon_of(scratch).kind == SKY else polygon_of(scratch).face
    if len(band.ids):
        store_some_where(band.ids, at, where, splat(id, WIDTH))
    if len(band.normals):
        normal = Vec3(0, 0, 0) if id == NONE else bsp.faces[id].normal
        for lane in range(WIDTH):
            if where[lane]:
                row = band.normals[at + lane]
                row[0], row[1], row[2] = normal.x, normal.y, normal.z
