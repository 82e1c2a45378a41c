"""The things in a map, drawn over its world a few rectangles at a time."""

import numpy as np

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import Scratch
from raylume.engines.raster.depths import need_nearness
from raylume.engines.raster.things import Region, draw_things
from raylume.engines.raster.visibility import may_show
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    inline,
    load,
    load_some,
    local,
    maximum,
    minimum,
    ramp,
    routine,
    store_some_where,
)
from raylume.world.data import World
from raylume.world.view import View

_MOST_BOXES = 32
_ALIGNMENT = 16
"""Packets must begin at the same columns however the rectangles fall."""
_LEFT, _RIGHT, _TOP, _BOTTOM = range(4)
_SIDES = 4 * _MOST_BOXES


@routine
def draw_map_things(world: World, view: View, canvas: Canvas, band: Band, scratch: Scratch) -> None:
    boxes, count = local(np.int64, _SIDES), 0
    for shown in scratch.things.shown[: scratch.state.thing_count]:
        top, bottom = maximum(shown.top, band.top), minimum(shown.bottom, band.bottom)
        shown.is_culled = top >= bottom or not may_show(world.bsp, scratch, shown.low, shown.high)
        if not shown.is_culled:
            count = _add_box(boxes, count, shown.left & -_ALIGNMENT, shown.right, top, bottom)
    for number in range(count):
        box = boxes[4 * number :]
        left, right, top, bottom = box[_LEFT], box[_RIGHT], box[_TOP], box[_BOTTOM]
        for row in range(top, bottom):
            need_nearness(view, scratch, row, left, right)
        region = Region(left, right, top, bottom, scratch.nearness, 0, view.width)
        draw_things(world, view, canvas, scratch.things, region)
        if len(band.depth):
            _update_depth(view, band, region)


@inline
def _add_box(boxes: Array, count: int, left: int, right: int, top: int, bottom: int) -> int:
    """It swallows those that it overlaps, so that no pixel is in two. Returns the new count."""
    number = 0
    while number < count:
        box, last = boxes[4 * number :], boxes[4 * (count - 1) :]
        is_apart = box[_LEFT] >= right or box[_RIGHT] <= left
        is_apart |= box[_TOP] >= bottom or box[_BOTTOM] <= top
        if is_apart and count < _MOST_BOXES:
            number += 1
            continue
        left, right = minimum(left, box[_LEFT]), maximum(right, box[_RIGHT])
        top, bottom = minimum(top, box[_TOP]), maximum(bottom, box[_BOTTOM])
        for side in range(4):
            box[side] = last[side]
        number, count = 0, count - 1
    box = boxes[4 * count :]
    box[_LEFT], box[_RIGHT], box[_TOP], box[_BOTTOM] = left, right, top, bottom
    return count + 1


@inline
def _update_depth(view: View, band: Band, region: Region) -> None:
    """Only where a thing is nearer: elsewhere, rounding would show where the rectangle ends."""
    for row in range(region.top, region.bottom):
        for x in range(region.left, region.right, WIDTH):
            at = row * view.width + x
            depth = 1 / maximum(load(region.nearness, at, WIDTH), 0.0)
            is_nearer = depth * 1.000001 < load_some(band.depth, at, region.right - x, depth)
            store_some_where(band.depth, at, is_nearer & (ramp(WIDTH) < region.right - x), depth)
