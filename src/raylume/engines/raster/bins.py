"""Solid things wait in a bin for each strip that they cross, and are drawn a strip at a time."""

from raylume.engines.raster.buffers import (
    LANES,
    STRIP,
    Batch,
    Bin,
    Region,
    Strip,
    ThingScratch,
    place_of,
)
from raylume.engines.raster.clouds import cover_dots, cover_line, cover_point
from raylume.engines.raster.filling import fill_triangle
from raylume.engines.raster.shapes import cover_shape
from raylume.engines.raster.triangles import fill_small_triangles
from raylume.simd import (
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    splat,
    store,
)
from raylume.world.data import World
from raylume.world.view import View

SMALL_TRIANGLE, DOT, TRIANGLE, POINT, LINE, SHAPE = range(6)
"""What a batch may hold. Only the first two have corners. A shape's tag is the sides to draw."""


@inline
def bins_under(region: Region, top: int, bottom: int) -> tuple[int, int]:
    """The range of those for some of a region's rows."""
    first = region.top // STRIP
    return top // STRIP - first, (bottom - 1) // STRIP + 1 - first


@inline
def empty_bins(scratch: ThingScratch, region: Region) -> None:
    scratch.progress.batches = 0
    for bin in scratch.bins[: bins_under(region, region.top, region.bottom)[1]]:
        bin.count = 0


@inline
def add_to_bins(
    scratch: ThingScratch,
    region: Region,
    top: int,
    bottom: int,
    kind: int,
    slot: int,
    face: int,
    tag: int,
    arrival: int,
) -> None:
    """Its corners, if it has any, are in this lane of `scratch.arrivals`."""
    first, stop = bins_under(region, top, bottom)
    corners = scratch.arrivals.corners
    for bin in scratch.bins[first:stop]:
        lane = bin.count & LANES - 1
        if not lane:
            _lengthen(scratch, bin)
        bin.count += 1
        batch = scratch.batches[bin.last]
        batch.kinds[lane], batch.slots[lane] = kind, slot
        batch.faces[lane], batch.tags[lane] = face, tag
        for corner in range(3 if kind == SMALL_TRIANGLE else 2 if kind == DOT else 0):
            for axis in range(3):
                batch.corners[corner, axis, lane] = corners[corner, axis, arrival]


@inline
def _lengthen(scratch: ThingScratch, bin: Bin) -> None:
    number = scratch.progress.batches
    scratch.progress.batches += 1
    if bin.count:
        scratch.batches[bin.last].next = number
    else:
        bin.first = number
    bin.last = number


@inline
def make_room(world: World, view: View, scratch: ThingScratch, region: Region) -> None:
    """For a packet of things, however many bins each is in."""
    if scratch.progress.batches + len(scratch.bins) > len(scratch.batches):
        _spill(world, view, scratch, region)


@routine
def _spill(world: World, view: View, scratch: ThingScratch, region: Region) -> None:
    is_first, scratch.progress.has_spilled = not scratch.progress.has_spilled, True
    for number in range(bins_under(region, region.top, region.bottom)[1]):
        strip = strip_of(scratch, region, number, region.left, region.right)
        if is_first:
            begin_strip(strip, region)
        draw_bin(world, view, scratch, strip, scratch.bins[number])
    empty_bins(scratch, region)


@inline
def strip_of(scratch: ThingScratch, region: Region, number: int, left: int, right: int) -> Strip:
    """Those columns of it. All strips share the same memory, unless the bins have spilled."""
    top = (region.top // STRIP + number) * STRIP
    pitch = (region.right - region.left + LANES - 1 & -LANES) + LANES
    first_row = top - number * STRIP if scratch.progress.has_spilled else top
    return Strip(
        left - (left - region.left & LANES - 1),
        right,
        maximum(top, region.top),
        minimum(top + STRIP, region.bottom),
        -first_row * pitch - region.left,
        pitch,
        scratch.nearness,
        scratch.tags,
        scratch.faces,
        scratch.us,
        scratch.vs,
    )


@routine
def begin_strip(strip: Strip, region: Region) -> None:
    """A region without a `nearness` has nothing in it yet."""
    for row in range(strip.top, strip.bottom):
        for x in range(strip.left, strip.right, LANES):
            nearness = splat(0.0, LANES)
            if len(region.nearness):
                nearness = load(region.nearness, region.origin + row * region.pitch + x, LANES)
            store(strip.nearness, place_of(strip, x, row), nearness)
            store(strip.tags, place_of(strip, x, row), splat(0, LANES))


@routine
def draw_bin(world: World, view: View, scratch: ThingScratch, strip: Strip, bin: Bin) -> None:
    """Of two things at the same depth, the one that was listed first shows."""
    number = bin.first
    for first in range(0, bin.count, LANES):
        batch = scratch.batches[number]
        kinds, waiting = load(batch.kinds, 0, LANES), lane_bits(ramp(LANES) < bin.count - first)
        while waiting:
            lane = lowest_bit(waiting)
            kind = batch.kinds[lane]
            others = waiting & lane_bits(kinds != kind)
            run = waiting & (others & -others) - 1 if kind <= DOT else 1 << lane
            if kind == SMALL_TRIANGLE:
                fill_small_triangles(view, scratch, strip, batch, run)
            elif kind == DOT:
                cover_dots(scratch, strip, batch, run)
            else:
                _draw_one(world, view, scratch, strip, batch, lane)
            waiting &= ~run
        number = batch.next


@inline
def _draw_one(
    world: World, view: View, scratch: ThingScratch, strip: Strip, batch: Batch, lane: int
) -> None:
    kind, slot = batch.kinds[lane], batch.slots[lane]
    face, tag = batch.faces[lane], batch.tags[lane]
    if kind == TRIANGLE:
        fill_triangle(world, view, scratch, strip, slot, face, tag, False)
    elif kind == POINT:
        cover_point(world, view, scratch, strip, slot, face, False)
    elif kind == LINE:
        cover_line(world, view, scratch, strip, slot, face, False)
    else:
        cover_shape(world, view, scratch, strip, scratch.shown[face], tag, False)
