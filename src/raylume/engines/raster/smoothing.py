"""Samples that are spent on edges only, as a graphics card's multisampling spends them.

Each sample finds its own surface. It is shaded only if that is not what the pixel's centre shows.
"""

from typing import Any, NamedTuple

import numpy as np

from raylume.engines.raster.buffers import LANES, Strip, ThingScratch, place_of
from raylume.engines.raster.layers import stack_at
from raylume.engines.raster.outputs import put
from raylume.film.sums import add_sample, clear, light_in, pixels_of, sums_for
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    Record,
    any_of,
    fill,
    i64,
    inline,
    lane_bits,
    load,
    load_some,
    lowest_bit,
    ramp,
    routine,
    select,
    splat,
    store,
    store_some,
)
from raylume.world.attributes import corners_of
from raylume.world.data import CYLINDER, MESH, NONE, World
from raylume.world.view import View


class Pass(Record):
    is_smoothing: i64
    is_aside: i64  # it is a sample's, and the centres are known
    top: i64  # the first row of the arrays


class Smoothing(NamedTuple):
    """The arrays have an item for each pixel of a band, or `sums` for each packet."""

    compare: Any
    now: Any
    pixels: Array  # this and the next two are of the centres
    tags: Array  # above 0 only where a sample may take the centre's pixel
    faces: Array
    changes: Array  # how many samples have differed from the centre
    sums: Array  # of those


def smoothing_for(width: int, height: int) -> Smoothing:
    pixels, tags, faces, changes = (np.zeros(width * height + LANES, np.int32) for _ in range(4))
    return Smoothing(_compare, Pass.zeros(), pixels, tags, faces, changes, sums_for(width * height))


@routine
def _compare(world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip) -> None:
    """Note what the centres show, or give their pixels to the samples that show the same."""
    kept = scratch.smoothing
    for row in range(strip.top, strip.bottom if kept.now.is_smoothing else 0):
        for x in range(strip.left, strip.right, LANES):
            own, at = place_of(strip, x, row), (row - kept.now.top) * view.width + x
            tags, faces = load(strip.tags, own, LANES), load(strip.faces, own, LANES)
            if scratch.layer_counts[stack_at(strip, x, row)] or not any_of(tags > 0):
                continue
            if not kept.now.is_aside:
                store_some(kept.tags, at, strip.right - x, tags)
                store_some(kept.faces, at, strip.right - x, faces)
                continue
            is_same_slot = (tags > 0) & (tags == load(kept.tags, at, LANES))
            is_same = is_same_slot & (faces == load(kept.faces, at, LANES))
            same, doubtful = lane_bits(is_same), lane_bits(is_same_slot & ~is_same)
            while doubtful:
                lane, doubtful = lowest_bit(doubtful), doubtful & doubtful - 1
                slot, face = strip.tags[own + lane] - 1, strip.faces[own + lane]
                same |= int(_runs_on(world, scratch, slot, face, kept.faces[at + lane])) << lane
            is_same = splat(same, LANES) & 1 << ramp(LANES) != 0
            first = view.first_pixel + row * view.width + x
            put(canvas.pixels, first, strip.right - x, is_same, load(kept.pixels, at, LANES))
            store(strip.tags, own, select(is_same, 0, tags))


@inline
def _runs_on(world: World, scratch: ThingScratch, slot: int, face: int, other: int) -> bool:
    """Whether there is no crease or outline between two faces of a slot."""
    placed = scratch.placed[world.slots[slot].body]
    if placed.kind != MESH:
        return placed.kind < MESH and placed.kind != CYLINDER
    model = world.meshes.models[placed.model]
    mine = corners_of(world.meshes, model, face, 0.0, 0.0)
    theirs, shared = corners_of(world.meshes, model, other, 0.0, 0.0), False
    for corner in (mine.a, mine.b, mine.c):
        shared |= (corner == theirs.a) | (corner == theirs.b) | (corner == theirs.c)
    return shared and model.normals != NONE


@inline
def begin_smoothing(kept: Smoothing, top: int, count: int) -> None:
    """Before the centres of a band of so many pixels are drawn."""
    kept.now.is_aside, kept.now.top = False, top
    fill(kept.tags[:count], 0)


@routine
def take_pass(kept: Smoothing, pixels: Array, samples: int, is_last: bool, encoding: int) -> None:
    """Take in the band that has just been drawn. After the last sample, it holds the mean."""
    for at in range(0, len(pixels), LANES):
        left, sums = len(pixels) - at, kept.sums[at // LANES]
        centres, changes = load(kept.pixels, at, LANES), load(kept.changes, at, LANES)
        found = load_some(pixels, at, left, centres)
        if not kept.now.is_aside:
            store(kept.pixels, at, found)
            store(kept.changes, at, splat(0, LANES))
            continue
        if any_of(found != centres):
            if not any_of(changes > 0):
                clear(sums)
            add_sample(sums, *light_in(select(found != centres, found, 0), encoding))
            changes += select(found != centres, 1, 0)
            store(kept.changes, at, changes)
        if is_last and any_of(changes > 0):
            light, coverage = light_in(centres, encoding)
            sums.light += light * (samples - changes)
            sums.coverage += coverage * (samples - changes)
            mean = pixels_of(sums, samples, encoding)
            store_some(pixels, at, left, select(changes > 0, mean, centres))
    kept.now.is_aside = True
