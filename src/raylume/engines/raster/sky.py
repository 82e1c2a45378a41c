"""The sky, where nothing solid is."""

import numpy as np

from raylume.engines.raster.buffers import LANES, Strip
from raylume.engines.raster.finishing import put_linear
from raylume.engines.raster.fragments import place_of
from raylume.engines.raster.projecting import pixel_rays
from raylume.film.tone import toned
from raylume.scenes.frame import Canvas
from raylume.shading.lighting import sky_light
from raylume.simd import (
    Ints,
    Vec3,
    all_of,
    inline,
    load,
    local,
    mix_bytes,
    ramp,
    routine,
    splat,
    store,
    store_some,
    unit,
)
from raylume.world.data import NONE, World
from raylume.world.encoding import encoded
from raylume.world.view import View

_STRIDE = 2 * LANES
"""A gradient is worked out at pixels this far apart."""


@routine
def paint_sky(world: World, view: View, canvas: Canvas, strip: Strip, row: int) -> None:
    """It paints whole packets, so it comes before the things of its row."""
    air, knots, known = world.air, local(np.int32, LANES), -(1 << 30)
    is_gradient = air.panorama == NONE and not air.shows_environment
    is_smooth = is_gradient and (view.is_orthographic or view.focal_x >= 8 * _STRIDE)
    for x in range(0, view.width, LANES):
        if strip.left <= x < strip.right and all_of(
            load(strip.tags, place_of(strip, x, row), LANES) != 0
        ):
            continue
        if air.is_transparent:
            sky = splat(0, LANES)
        elif not is_smooth:
            sky = _pixels(world, view, ramp(LANES) + x, row)
        else:
            if x - known >= (LANES - 1) * _STRIDE:
                known = x & -_STRIDE
                store(knots, 0, _pixels(world, view, ramp(LANES) * _STRIDE + known, row))
            knot, amount = (
                (x - known) // _STRIDE,
                (ramp(LANES) + (x & _STRIDE - 1)) * (256 // _STRIDE),
            )
            sky = mix_bytes(knots[knot], knots[knot + 1], amount)
        at = view.first_pixel + row * view.width + x
        store_some(canvas.pixels, at, view.width - x, sky)
        if len(canvas.linear):
            light = (
                Vec3(0, 0, 0) if air.is_transparent else _light(world, view, ramp(LANES) + x, row)
            )
            put_linear(world, canvas, at, view.width - x, splat(True, LANES), light)


@inline
def _pixels(world: World, view: View, column: Ints, row: int) -> Ints:
    return encoded(toned(world.air, _light(world, view, column, row)), world.air.encoding)


@routine
def _light(world: World, view: View, column: Ints, row: int) -> Vec3:
    direction = unit(pixel_rays(view, column + 0.5, splat(row + 0.5, LANES))[1])
    return sky_light(
        world, direction, splat(1e-12 if view.is_orthographic else view.per_column, LANES)
    )
