"""Draws a Scene of meshes."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from raylume.engines.raster.band import (
    ORTHOGRAPHIC,
    REFUSALS,
    WIDTH,
    Band,
    band_of,
    count_parts,
    screen_box,
    write_depth,
)
from raylume.engines.raster.batch import MeshScratch, mesh_scratch
from raylume.engines.raster.triangles import body_box, draw_body, is_drawn
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.frame import Canvas
from raylume.shading.fog import haze_at
from raylume.shading.lighting import sky_light
from raylume.simd import (
    Array,
    Ints,
    any_of,
    fill,
    inline,
    length,
    load,
    load_some,
    local,
    mix_bytes,
    ramp,
    routine,
    splat,
    store,
    store_some,
    store_some_where,
    unit,
)
from raylume.world.data import NONE, World
from raylume.world.encoding import encoded
from raylume.world.live import LiveWorld
from raylume.world.placing import place_lights
from raylume.world.view import View, through_picture

_SKY_STRIDE = 4 * WIDTH


class Rasteriser(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class Scratch(NamedTuple):
    meshes: MeshScratch
    nearness: Array
    order: Array


class MeshStage(Stage):
    refusals: ClassVar = REFUSALS
    pixels_per_thread = 60_000

    def pack(self, live: LiveWorld) -> Rasteriser:
        return Rasteriser(live.packed, nothing_to_update, count_parts, _prepare, _draw)

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        return self._around(live, np.zeros(width * height + WIDTH, np.float32))

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return self._around(live, scratch.nearness)

    def _around(self, live: LiveWorld, nearness: np.ndarray) -> Scratch:
        order = np.zeros(len(live.world.bodies), np.int64)
        return Scratch(mesh_scratch(live.world), nearness, order)


@inline
def _prepare(stage: Rasteriser, view: View, scratch: Scratch) -> int:
    place_lights(stage.world, view, scratch.meshes.lights)
    return ORTHOGRAPHIC if view.is_orthographic else 0


@routine
def _draw(stage: Rasteriser, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    world, band = stage.world, band_of(view, canvas, scratch.nearness, part)
    start, stop = band.top * view.width, band.bottom * view.width
    fill(band.nearness[start:stop], 0.0)
    if len(band.ids):
        fill(band.ids[start:stop], NONE)
    if len(band.normals):
        fill(band.normals[start:stop].flat, 0.0)

    # Near things first, so that less is drawn only to be covered.
    count = 0
    for index in range(len(world.bodies)):
        body = world.bodies[index]
        if is_drawn(body, view):
            _, _, top, bottom = screen_box(view, band, *body_box(world, body))
            scratch.order[count] = sort_key(length(body.position - view.eye), index)
            count += top < bottom
    sort(scratch.order[:count])
    for key in scratch.order[:count]:
        draw_body(world, view, band, scratch.meshes, key & KEY_PAYLOAD)
    if len(band.pixels):
        _add_air(world, view, band)
    write_depth(view, canvas, band)


@inline
def _add_air(world: World, view: View, band: Band) -> None:
    """Fog over what was drawn, and sky behind it. A gradient is worked out at few places."""
    air, knots = world.air, local(np.int32, WIDTH)
    fog = encoded(splat(air.fog, WIDTH), air.encoding)
    for row in range(band.top, band.bottom):
        pixels, known = band.pixels[row * view.width : (row + 1) * view.width], -(1 << 30)
        for x in range(0, view.width, WIDTH):
            nearness = load(band.nearness, row * view.width + x, WIDTH)
            if air.fog_rate and any_of(nearness > 0):
                clear = load_some(pixels, x, view.width - x, fog)
                haze = haze_at(1 / nearness, air.fog_start, air.fog_rate * 256, air.fog_has_density)
                store_some(pixels, x, view.width - x, mix_bytes(clear, fog, haze))
            if not any_of(nearness == 0):
                continue
            if air.is_transparent:
                sky = splat(0, WIDTH)
            elif air.panorama != NONE or view.focal_x < 8 * _SKY_STRIDE:
                sky = _sky(world, view, ramp(WIDTH) + x, row)
            else:
                if x - known >= (WIDTH - 1) * _SKY_STRIDE:
                    known = x & -_SKY_STRIDE
                    store(knots, 0, _sky(world, view, ramp(WIDTH) * _SKY_STRIDE + known, row))
                knot = (x - known) // _SKY_STRIDE
                amount = (ramp(WIDTH) + (x & (_SKY_STRIDE - 1))) * (256 // _SKY_STRIDE)
                sky = mix_bytes(knots[knot], knots[knot + 1], amount)
            store_some_where(pixels, x, nearness == 0, sky)


@routine
def _sky(world: World, view: View, column: Ints, row: int) -> Ints:
    direction = unit(through_picture(view, 1.0, column + 0.5, row + 0.5))
    return encoded(sky_light(world, direction, splat(view.per_column, WIDTH)), world.air.encoding)
