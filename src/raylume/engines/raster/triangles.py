"""Small, solid triangles: set up a packet at a time in float32, and filled within their boxes."""

from raylume.engines.raster.buffers import LANES, Batch, Setup, Strip, ThingScratch
from raylume.engines.raster.filling import OVERLAP
from raylume.engines.raster.fragments import is_in_front, keep
from raylume.engines.raster.projecting import pixels_between
from raylume.engines.raster.waves import Fragments
from raylume.simd import (
    Floats,
    Vec3,
    column_of,
    greater,
    inline,
    lesser,
    load_columns,
    lowest_bit,
    packet_width,
    ramp,
    splat,
    store,
    store_columns,
)
from raylume.world.view import View

NARROW = packet_width(1)


@inline
def fill_small_triangles(
    view: View, scratch: ThingScratch, strip: Strip, batch: Batch, lanes: int
) -> None:
    a = load_columns(batch.corners[0], 0, ramp(LANES))
    b = load_columns(batch.corners[1], 0, ramp(LANES))
    c = load_columns(batch.corners[2], 0, ramp(LANES))
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    set_boxes(scratch.setup, strip, low - OVERLAP, high + OVERLAP)
    _set_up(view, scratch.setup, a, b, c)
    setup, is_orthographic = scratch.setup, view.is_orthographic
    while lanes:
        lane = lowest_bit(lanes)
        if is_orthographic:  # Two copies of the loop, so that only one divides.
            _fill(setup, strip, lane, batch.faces[lane], batch.tags[lane], True)
        else:
            _fill(setup, strip, lane, batch.faces[lane], batch.tags[lane], False)
        lanes &= lanes - 1


@inline
def set_boxes(setup: Setup, strip: Strip, low: Vec3, high: Vec3) -> None:
    left, right = pixels_between(low.x, high.x, strip.left, strip.right)
    top, bottom = pixels_between(low.y, high.y, strip.top, strip.bottom)
    store(setup.left, 0, left)
    store(setup.right, 0, right)
    store(setup.top, 0, top)
    store(setup.bottom, 0, bottom)


@inline
def twice_area(a: Vec3, b: Vec3, c: Vec3) -> Floats:
    """On the screen, with a sign."""
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)


@inline
def _set_up(view: View, setup: Setup, a: Vec3, b: Vec3, c: Vec3) -> None:
    """The planes are about the triangle's middle, which keeps them precise."""
    middle, rate = (a + b + c) * (1 / 3), 1 / twice_area(a, b, c)
    store_columns(setup.middle, 0, middle)
    of_b, of_c = _weight(c, a, middle, rate), _weight(a, b, middle, rate)
    store_columns(setup.weights[0], 0, _widened(_weight(b, c, middle, rate)))
    store_columns(setup.weights[1], 0, _widened(of_b))
    store_columns(setup.weights[2], 0, _widened(of_c))
    levels, scales = Vec3(a.z, b.z, c.z), Vec3(greater(greater(a.z, b.z), c.z), b.z, c.z)
    if view.is_orthographic:
        levels, scales = 1 / levels, Vec3(scales.x, 1.0, 1.0)
    change = of_b * (levels.y - levels.x) + of_c * (levels.z - levels.x)
    store_columns(setup.levels, 0, Vec3(change.x, change.y, change.z + levels.x))
    store_columns(setup.scales, 0, scales)


@inline
def _weight(start: Vec3, end: Vec3, middle: Vec3, rate: Floats) -> Vec3:
    """That of the corner which faces an edge."""
    across, down = (start.y - end.y) * rate, (end.x - start.x) * rate
    return Vec3(across, down, across * (middle.x - start.x) + down * (middle.y - start.y))


@inline
def _widened(weight: Vec3) -> Vec3:
    return Vec3(weight.x, weight.y, weight.z + (abs(weight.x) + abs(weight.y)) * OVERLAP)


@inline
def _fill(
    setup: Setup, strip: Strip, lane: int, face: int, tag: int, is_orthographic: bool
) -> None:
    of_a = splat(column_of(setup.weights[0], lane), NARROW)
    of_b = splat(column_of(setup.weights[1], lane), NARROW)
    of_c = splat(column_of(setup.weights[2], lane), NARROW)
    level = splat(column_of(setup.levels, lane), NARROW)
    scales = splat(column_of(setup.scales, lane), NARROW)
    middle = splat(column_of(setup.middle, lane), NARROW)
    top, bottom, right = setup.top[lane], setup.bottom[lane], setup.right[lane]
    for x in range(setup.left[lane], right, NARROW):
        across, is_inside = ramp(NARROW) + x + 0.5 - middle.x, ramp(NARROW) < right - x
        starts = Vec3(of_a.x, of_b.x, of_c.x) * across + Vec3(of_a.z, of_b.z, of_c.z)
        start, y = level.x * across + level.z, splat(top, NARROW) + 0.5
        for row in range(top, bottom):
            down, y = y - middle.y, y + 1
            weights, nearness = starts + Vec3(of_a.y, of_b.y, of_c.y) * down, start + level.y * down
            if is_orthographic:
                nearness = 1 / nearness
            nearness = lesser(nearness, scales.x)
            shows = is_inside & (weights.x >= 0) & (weights.y >= 0) & (weights.z >= 0)
            shows &= is_in_front(strip, x, row, nearness)
            u, v = weights.y * scales.y, weights.z * scales.z
            keep(strip, tag, x, row, Fragments(shows, nearness, splat(face, NARROW), u, v))
