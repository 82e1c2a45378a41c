"""Drawing polygons front to back, so that each pixel is shaded once.

Every row keeps a list of the gaps that nothing has covered yet. What a polygon takes from them
are its runs.
"""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import SOLID, Scratch
from raylume.engines.raster.depths import forget_runs, has_room, keep_run, make_room
from raylume.engines.raster.polygons import infinite_plane
from raylume.engines.raster.texturing import draw_runs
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
from raylume.world.data import NONE, World
from raylume.world.view import View


@inline
def uncover(view: View, band: Band, scratch: Scratch) -> None:
    gaps, scratch.state.uncovered = scratch.gaps, (band.bottom - band.top) * view.width
    for row in range(band.top, band.bottom):
        gaps[0, row], gaps[1, row], gaps[2, row] = 2, 0, view.width
        scratch.open_ends[0, row], scratch.open_ends[1, row] = 0, view.width
    fill(scratch.depth_blocks[band.top : band.bottom], 0)
    forget_runs(band, scratch)
    polygon, scratch.state.has_lost_runs = scratch.polygon, False
    polygon.alpha, polygon.is_loose, polygon.shows_alternate = SOLID, False, False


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
def draw_uncovered(world: World, view: View, band: Band, scratch: Scratch) -> None:
    """Draw the polygon wherever nothing nearer is."""
    polygon, edges, ends = scratch.polygon, scratch.edges, scratch.open_ends
    plane, bottom = scratch.planes[polygon.face + 1], polygon.bottom
    plane[0], plane[1], plane[2] = polygon.plane.x, polygon.plane.y, polygon.plane.z
    for first in range(polygon.top, bottom, WIDTH):
        lefts = maximum(load(edges[0], first, WIDTH), load(ends[0], first, WIDTH))
        rights = minimum(load(edges[1], first, WIDTH), load(ends[1], first, WIDTH))
        rows = lane_bits((lefts < rights) & (ramp(WIDTH) < bottom - first))
        if rows and not has_room(view, scratch):
            draw_runs(world, view, band, scratch)
            make_room(view, band, scratch)
        while rows:
            _take(view, scratch, first + lowest_bit(rows))
            rows &= rows - 1
    if scratch.state.run_count > scratch.state.drawn_runs:
        draw_runs(world, view, band, scratch)


@inline
def draw_void(world: World, view: View, band: Band, scratch: Scratch) -> None:
    """Draw what no face has covered."""
    polygon = scratch.polygon
    polygon.face, polygon.kind, polygon.plane = NONE, SKY, infinite_plane(view)
    polygon.top, polygon.bottom = band.top, band.bottom
    fill(scratch.edges[0][band.top : band.bottom], 0)
    fill(scratch.edges[1][band.top : band.bottom], view.width)
    draw_uncovered(world, view, band, scratch)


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
        keep_run(scratch, row, x, end)
    gaps[0, row] = count
    scratch.open_ends[0, row], scratch.open_ends[1, row] = select(
        count > 0, (gaps[1, row], gaps[count, row]), (view.width, 0)
    )
