"""Which polygon shows in each run of each row. It is settled before any pixel is drawn."""

from raylume.engines.raster.band import Band
from raylume.engines.raster.data import IN_FRONT, RUN_BLOCK, Polygon, Scratch, polygon_of
from raylume.engines.raster.polygons import value_at
from raylume.simd import (
    clamp,
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    truncate,
)
from raylume.world.view import View


@inline
def add_run(scratch: Scratch, row: int, left: int, right: int) -> None:
    """Add to the list of what is to be drawn."""
    run = scratch.runs[scratch.state.run_count]
    run.row, run.left, run.right = row, left, right
    scratch.state.run_count += 1


@inline
def add_to_row(scratch: Scratch, row: int, left: int, right: int, owner: int) -> None:
    """A row's runs never overlap, so there is always room."""
    _set_run(scratch, row, scratch.row_counts[row], left, right, owner)
    scratch.row_counts[row] += 1


@inline
def _set_run(scratch: Scratch, row: int, number: int, left: int, right: int, owner: int) -> None:
    block, place = scratch.rows[number >> 3, row], number & (RUN_BLOCK - 1)
    block.left[place], block.right[place], block.owner[place] = left, right, owner


@inline
def run_in_row(scratch: Scratch, row: int, number: int) -> tuple[int, int, int]:
    """Its left, its right and the number of its polygon."""
    block, place = scratch.rows[number >> 3, row], number & (RUN_BLOCK - 1)
    return int(block.left[place]), int(block.right[place]), int(block.owner[place])


@inline
def overlapping(scratch: Scratch, row: int, first: int, count: int, left: int, right: int) -> int:
    """A bit for each run that meets these columns, in the block that begins with `first`."""
    block = scratch.rows[first >> 3, row]
    meets = (load(block.left, 0, RUN_BLOCK) < right) & (load(block.right, 0, RUN_BLOCK) > left)
    return lane_bits(meets & (ramp(RUN_BLOCK) < count - first))


@routine
def cut_in(view: View, scratch: Scratch) -> None:
    """Give the polygon, a mover's face, every part of a run where it is the nearer."""
    polygon, edges = polygon_of(scratch), scratch.edges
    polygon.run_count = 0
    for row in range(polygon.top, polygon.bottom):
        left, right, count = edges[0, row], edges[1, row], scratch.row_counts[row]
        for first in range(0, count if left < right else 0, RUN_BLOCK):
            lanes = overlapping(scratch, row, first, count, left, right)
            while lanes:
                _contest(view, scratch, row, first + lowest_bit(lanes), left, right)
                lanes &= lanes - 1


@inline
def _contest(view: View, scratch: Scratch, row: int, number: int, left: int, right: int) -> None:
    start, stop, owner = run_in_row(scratch, row, number)
    own, other, mine = polygon_of(scratch), scratch.polygons[owner], scratch.state.polygon
    x, end = maximum(start, left), minimum(stop, right)
    at_first, at_last = _lead(view, own, other, x, row), _lead(view, own, other, end - 1, row)
    if not (at_first > 0 or at_last > 0):
        return
    if not (at_first > 0 and at_last > 0):  # The two planes cross.
        crossing = x + 1 + truncate(at_first / (at_first - at_last) * (end - 1 - x))
        crossing = clamp(crossing, x + 1, end - 1)
        x, end = (x, crossing) if at_first > 0 else (crossing, end)
    _set_run(scratch, row, number, x, end, mine)
    if start < x:
        add_to_row(scratch, row, start, x, owner)
    if end < stop:
        add_to_row(scratch, row, end, stop, owner)
    own.run_count += 1
    other.run_count += int(start < x) + int(end < stop) - 1


@inline
def _lead(view: View, own: Polygon, other: Polygon, column: int, row: int) -> float:
    """It is positive where `own` is in front, and changes evenly along a row."""
    mine, theirs = abs(value_at(own.plane, column, row)), abs(value_at(other.plane, column, row))
    return theirs * IN_FRONT - mine if view.is_orthographic else mine * IN_FRONT - theirs


@routine
def list_runs_again(band: Band, scratch: Scratch) -> None:
    """Put each polygon's runs together, now that movers have taken some."""
    listed = 0
    for polygon in scratch.polygons[: scratch.state.polygon]:
        polygon.first_run, listed = listed, listed + polygon.run_count
        polygon.run_count = 0
    for row in range(band.top, band.bottom):
        for number in range(scratch.row_counts[row]):
            left, right, owner = run_in_row(scratch, row, number)
            polygon = scratch.polygons[owner]
            run = scratch.runs[polygon.first_run + polygon.run_count]
            run.row, run.left, run.right = row, left, right
            polygon.run_count += 1
