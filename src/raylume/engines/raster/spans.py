"""Placing polygons front to back, so that each pixel is shaded once.

Every row keeps a list of the gaps that nothing has covered yet. What a polygon takes from them
are its runs.
"""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import SOLID, Scratch, polygon_of
from raylume.engines.raster.polygons import infinite_plane
from raylume.engines.raster.runs import add_run, add_to_row
from raylume.scenes.quake.pictures import SKY
from raylume.simd import (
    any_of,
    fill,
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    select,
)
from raylume.world.data import NONE
from raylume.world.view import View


@inline
def uncover(view: View, band: Band, scratch: Scratch) -> None:
    gaps, scratch.state.uncovered = scratch.gaps, (band.bottom - band.top) * view.width
    for row in range(band.top, band.bottom):
        gaps[0, row], gaps[1, row], gaps[2, row] = 2, 0, view.width
        scratch.open_ends[0, row], scratch.open_ends[1, row] = 0, view.width
    fill(scratch.depth_blocks[band.top : band.bottom], 0)
    fill(scratch.row_counts[band.top : band.bottom], 0)
    scratch.state.run_count = scratch.state.polygon = 0


@inline
def is_any_uncovered(scratch: Scratch, left: int, right: int, top: int, bottom: int) -> bool:
    """It may say so of a rectangle that lies between two gaps."""
    for row in range(top, bottom, WIDTH):
        starts = load(scratch.open_ends[0], row, WIDTH)
        stops = load(scratch.open_ends[1], row, WIDTH)
        is_open = (starts < right) & (stops > left)
        if any_of(is_open & (ramp(WIDTH) < bottom - row)):
            return True
    return False


@routine
def take_uncovered(view: View, scratch: Scratch) -> None:
    """Give the polygon what nothing nearer has, and keep it if that is anything."""
    polygon, edges, ends, state = (
        polygon_of(scratch),
        scratch.edges,
        scratch.open_ends,
        scratch.state,
    )
    polygon.first_run, bottom = state.run_count, polygon.bottom
    for first in range(polygon.top, bottom, WIDTH):
        lefts = maximum(load(edges[0], first, WIDTH), load(ends[0], first, WIDTH))
        rights = minimum(load(edges[1], first, WIDTH), load(ends[1], first, WIDTH))
        rows = lane_bits((lefts < rights) & (ramp(WIDTH) < bottom - first))
        while rows:
            _take(view, scratch, first + lowest_bit(rows))
            rows &= rows - 1
    polygon.run_count = state.run_count - polygon.first_run
    state.polygon += polygon.run_count > 0


@inline
def take_void(view: View, band: Band, scratch: Scratch) -> None:
    """Make one more polygon, of what no face has covered."""
    polygon = polygon_of(scratch)
    polygon.face, polygon.kind, polygon.plane = NONE, SKY, infinite_plane(view)
    polygon.top, polygon.bottom, polygon.alpha, polygon.is_loose = (
        band.top,
        band.bottom,
        SOLID,
        False,
    )
    fill(scratch.edges[0][band.top : band.bottom], 0)
    fill(scratch.edges[1][band.top : band.bottom], view.width)
    take_uncovered(view, scratch)


@inline
def _take(view: View, scratch: Scratch, row: int) -> None:
    """Move the polygon's part of one row from the gaps to the runs."""
    gaps, left, right = scratch.gaps, scratch.edges[0, row], scratch.edges[1, row]
    count, at = gaps[0, row], 1
    while at < count and gaps[at, row] < right:
        start, stop = gaps[at, row], gaps[at + 1, row]
        x, end = maximum(start, left), minimum(stop, right)
        if x >= end:
            at += 2
            continue
        if start < x and end < stop:
            for later in range(count, at, -1):
                gaps[later + 2, row] = gaps[later, row]
            gaps[at + 1, row], gaps[at + 2, row], count, at = x, end, count + 2, count + 2
        elif start < x or end < stop:
            gaps[at, row], gaps[at + 1, row] = select(start < x, (start, x), (end, stop))
            at += 2
        else:
            for later in range(at, count - 1):
                gaps[later, row] = gaps[later + 2, row]
            count -= 2
        scratch.state.uncovered -= end - x
        add_run(scratch, row, x, end)
        add_to_row(scratch, row, x, end, scratch.state.polygon)
    gaps[0, row] = count
    scratch.open_ends[0, row], scratch.open_ends[1, row] = select(
        count > 0, (gaps[1, row], gaps[count, row]), (view.width, 0)
    )
