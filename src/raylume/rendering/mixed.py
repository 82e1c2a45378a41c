"""A grid level with things in it: the ray caster draws a slab, and the rasteriser draws over it."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from raylume.engines.cast import CastStage, frame
from raylume.engines.cast.data import SLAB, WIDTH, Scratch, Sight, Slab
from raylume.engines.raster.things import (
    Region,
    ThingScratch,
    box_of_things,
    draw_things,
    prepare_things,
    refitted_things,
    thing_scratch,
)
from raylume.engines.stage import Stage
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Vec3, inline, load, routine, select, store, store_some
from raylume.world.live import LiveWorld
from raylume.world.placing import place_lights
from raylume.world.view import View

_PITCH = SLAB + WIDTH


class MixedScratch(NamedTuple):
    cast: Scratch
    things: Any
    views: Array  # only one: the view as the caster takes it
    nearness: Array  # of a slab


class MixedStage(Stage):
    refusals: ClassVar = CastStage.refusals
    pixels_per_thread = CastStage.pixels_per_thread

    def __init__(self, live: LiveWorld) -> None:
        super().__init__(live)
        self._caster = CastStage(live)

    def pack(self, live: LiveWorld) -> frame.Caster:
        return self._caster.pack(live)._replace(prepare=_prepare, draw=_draw)

    def scratch(self, live: LiveWorld, width: int, height: int) -> MixedScratch:
        return MixedScratch(
            self._caster.scratch(live, width, height),
            thing_scratch(live.world, min(width, SLAB), height),
            View.zeros(1),
            np.zeros(_PITCH * height + WIDTH, np.float32),
        )

    def refitted(self, live: LiveWorld, scratch: MixedScratch) -> MixedScratch:
        return scratch._replace(
            cast=self._caster.refitted(live, scratch.cast),
            things=refitted_things(live.world, scratch.things),
        )


@routine
def _prepare(stage: frame.Caster, view: View, scratch: MixedScratch) -> int:
    refusal = frame.prepare(stage, view, scratch.cast)
    if not refusal:
        scratch.views[0] = view
        _make_level(scratch.views[0], scratch.cast.sight)
        prepare_things(stage.world, scratch.views[0], scratch.things, True)
        place_lights(stage.world, view, scratch.things.lights)  # Some follow the camera's pitch.
    return refusal


@inline
def _make_level(view: View, sight: Sight) -> None:
    view.forward, view.right, view.up = sight.forward, sight.right, Vec3(0, 0, 1)
    view.center_y = sight.horizon


@routine
def _draw(
    stage: frame.Caster, view: View, canvas: Canvas, scratch: MixedScratch, part: int
) -> None:
    world, slab = stage.world, scratch.cast.slab
    frame.cast_slab(world, view, scratch.cast, part)
    _cull(scratch.things, slab)
    left, right = slab.left, slab.left + slab.width
    region = Region(left, right, 0, view.height, scratch.nearness, -left, _PITCH)
    left, right, top, bottom = box_of_things(scratch.things, region)
    frame.draw_slab(world, canvas, scratch.cast, top < bottom)
    if top >= bottom:
        return

    depths, left, right = scratch.cast.depth, left - slab.left, right - slab.left
    for row in range(top, bottom):
        for x in range(left, right, WIDTH):
            store(scratch.nearness, row * _PITCH + x, 1 / load(depths[row], x, WIDTH))
    draw_things(world, scratch.views[0], canvas, scratch.things, region)
    for row in range(top, bottom if len(canvas.depth) else top):
        for x in range(left, right, WIDTH):
            depth, nearness = (
                load(depths[row], x, WIDTH),
                load(scratch.nearness, row * _PITCH + x, WIDTH),
            )
            depth = select(nearness == 1 / depth, depth, 1 / nearness)
            store_some(canvas.depth, slab.first_pixel + row * slab.pitch + x, right - x, depth)


@inline
def _cull(things: ThingScratch, slab: Slab) -> None:
    """What reaches below the floor may show through a gap in it, so that is never culled."""
    for shown in things.shown[: things.progress.shown]:
        shown.is_culled = shown.low.z >= -1e-6 and frame.is_behind_walls(
            slab, shown.left, shown.right, shown.top, 1 / shown.nearest
        )
