"""Sets the rasteriser up for a world that is all bodies."""

from typing import Any, NamedTuple

from raylume.engines.raster.band import count_parts
from raylume.engines.raster.smoothing import begin_smoothing, smoothing_for, take_pass
from raylume.engines.raster.things import (
    Region,
    ThingScratch,
    draw_things,
    prepare_things,
    refitted_things,
    thing_scratch,
)
from raylume.engines.stage import Stage, nothing_to_update
from raylume.film.offsets import sample_offset
from raylume.scenes.frame import Canvas
from raylume.simd import INF, Packed, fill, inline, routine
from raylume.world.data import NONE
from raylume.world.live import LiveWorld
from raylume.world.view import View


class Rasteriser(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class MeshStage(Stage):
    pixels_per_thread = 60_000
    writes_linear = smooths_edges = True

    def pack(self, live: LiveWorld) -> Rasteriser:
        return Rasteriser(live.packed, nothing_to_update, count_parts, _prepare, _draw)

    def scratch(self, live: LiveWorld, width: int, height: int) -> Packed:
        return thing_scratch(live.world, width, height, smoothing_for(width, height))

    def refitted(self, live: LiveWorld, scratch: Packed) -> Packed:
        return refitted_things(live.world, scratch)


@inline
def _prepare(stage: Rasteriser, view: View, scratch: ThingScratch) -> int:
    prepare_things(stage.world, view, scratch, False)
    return 0


@routine
def _draw(stage: Rasteriser, view: View, canvas: Canvas, scratch: ThingScratch, part: int) -> None:
    top, bottom = view.height * part // view.parts, view.height * (part + 1) // view.parts
    start, stop = view.first_pixel + top * view.width, view.first_pixel + bottom * view.width
    if len(canvas.depth):
        fill(canvas.depth[start:stop], INF)
    if len(canvas.ids):
        fill(canvas.ids[start:stop], NONE)
    if len(canvas.normals):
        fill(canvas.normals[start:stop].flat, 0.0)
    region = Region(0, view.width, top, bottom, scratch.nearness[:0], 0, 0)
    smoothing, samples, center = scratch.smoothing, view.samples, (view.center_x, view.center_y)
    is_smoothing = view.is_adaptive != 0 and samples > 1 and len(canvas.pixels) > 0
    smoothing.now.is_smoothing = is_smoothing
    if is_smoothing:
        begin_smoothing(smoothing, top, stop - start)
        view.samples = 1  # Textures are filtered for a whole pixel.
    for number in range(-1, samples if is_smoothing else 0):  # The centres come first.
        right, down = sample_offset(number, samples) if number >= 0 else (0.0, 0.0)
        view.center_x, view.center_y = center[0] - right, center[1] - down
        draw_things(stage.world, view, canvas, scratch, region)
        if is_smoothing:
            encoding, is_last = stage.world.air.film_encoding, number == samples - 1
            take_pass(smoothing, canvas.pixels[start:stop], samples, is_last, encoding)
    view.samples, view.center_x, view.center_y = samples, center[0], center[1]
