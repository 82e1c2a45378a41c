"""The sky, where nothing solid is."""

import numpy as np

from raylume.engines.raster.buffers import LANES, Strip, place_of
from raylume.engines.raster.outputs import pixels_for, put_linear
from raylume.engines.raster.projecting import pixel_rays
from raylume.scenes.frame import Canvas
from raylume.shading.lighting import has_even_sky, sky_light
from raylume.simd import (
    Ints,
    Vec3,
    all_of,
    fill,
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
from raylume.world.view import View

_STRIDE = 2 * LANES
"""A gradient is worked out at pixels this far apart."""


@routine
def paint_sky(world: World, view: View, canvas: Canvas, strip: Strip) -> None:
    """It paints whole packets, so it comes before the things of its strip."""
    air, first = world.air, view.first_pixel + strip.top * view.width
    if air.is_transparent or has_even_sky(air):
        sky = 0 if air.is_transparent else _pixels(world, view, ramp(LANES), 0)[0]
        fill(canvas.pixels[first : first + (strip.bottom - strip.top) * view.width], sky)
    else:
        for row in range(strip.top, strip.bottom):
            _paint_row(world, view, canvas, strip, row)
    for row in range(strip.top, strip.bottom if len(canvas.linear) else 0):
        for x in range(0, view.width, LANES):
            if not _is_covered(strip, x, row):
                light = (
                    _light(world, view, ramp(LANES) + x, row)
                    if not air.is_transparent
                    else Vec3(0, 0, 0)
                )
                at = view.first_pixel + row * view.width + x
                put_linear(world, canvas, at, view.width - x, splat(True, LANES), light)


@inline
def _paint_row(world: World, view: View, canvas: Canvas, strip: Strip, row: int) -> None:
    air, knots, known = world.air, local(np.int32, LANES), -(1 << 30)
    is_gradient = air.panorama == NONE and not air.shows_environment
    is_smooth = is_gradient and (view.is_orthographic or view.focal_x >= 8 * _STRIDE)
    for x in range(0, view.width, LANES):
        if _is_covered(strip, x, row):
            continue
        if is_smooth:
            if x - known >= (LANES - 1) * _STRIDE:
                known = x & -_STRIDE
                store(knots, 0, _pixels(world, view, ramp(LANES) * _STRIDE + known, row))
            knot = (x - known) // _STRIDE
            amount = (ramp(LANES) + (x & _STRIDE - 1)) * (256 // _STRIDE)
            sky = mix_bytes(knots[knot], knots[knot + 1], amount)
        else:
            sky = _pixels(world, view, ramp(LANES) + x, row)
        store_some(canvas.pixels, view.first_pixel + row * view.width + x, view.width - x, sky)


@inline
def _is_covered(strip: Strip, x: int, row: int) -> bool:
    if not strip.left <= x < strip.right:
        return False
    return all_of(load(strip.tags, place_of(strip, x, row), LANES) != 0)


@routine
def _pixels(world: World, view: View, column: Ints, row: int) -> Ints:
    return pixels_for(world, _light(world, view, column, row))


@routine
def _light(world: World, view: View, column: Ints, row: int) -> Vec3:
    direction = unit(pixel_rays(view, column + 0.5, splat(row + 0.5, LANES))[1])
    return sky_light(
        world, direction, splat(1e-12 if view.is_orthographic else view.per_column, LANES)
    )
