"""Sets the rasteriser up for a world that is all bodies."""

from typing import Any, NamedTuple

import numpy as np

from raylume.engines.raster.band import band_of, count_parts, write_depth
from raylume.engines.raster.buffers import LANES
from raylume.engines.raster.things import (
    Region,
    draw_things_and_sky,
    prepare_things,
    refitted_things,
    thing_scratch,
)
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.frame import Canvas
from raylume.simd import Array, fill, inline, routine
from raylume.world.data import NONE
from raylume.world.live import LiveWorld
from raylume.world.view import View


class Rasteriser(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class Scratch(NamedTuple):
    things: Any
    nearness: Array


class MeshStage(Stage):
    pixels_per_thread = 60_000
    writes_linear = True

    def pack(self, live: LiveWorld) -> Rasteriser:
        return Rasteriser(live.packed, nothing_to_update, count_parts, _prepare, _draw)

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        nearness = np.zeros(width * height + LANES, np.float32)
        return Scratch(thing_scratch(live.world, width, height), nearness)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return scratch._replace(things=refitted_things(live.world, scratch.things))


@inline
def _prepare(stage: Rasteriser, view: View, scratch: Scratch) -> int:
    prepare_things(stage.world, view, scratch.things, False)
    return 0


@routine
def _draw(stage: Rasteriser, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    band = band_of(view, canvas, scratch.nearness, part)
    start, stop = band.top * view.width, band.bottom * view.width
    fill(band.nearness[start:stop], 0.0)
    if len(band.ids):
        fill(band.ids[start:stop], NONE)
    if len(band.normals):
        fill(band.normals[start:stop].flat, 0.0)
    region = Region(0, view.width, band.top, band.bottom, scratch.nearness, 0, view.width)
    draw_things_and_sky(stage.world, view, canvas, scratch.things, region)
    write_depth(view, canvas, band)
