"""The tracer from the top: a picture is drawn in tiles, and a tile in square packets."""

from typing import Any

import numpy as np

from raylume.engines.trace.blocks import choose_square, meet_meshes
from raylume.engines.trace.data import (
    BLOCK,
    BLOCK_BITS,
    COLOR,
    DETAILS,
    DISTANCE,
    PREVIEW_SIDE,
    SIDE,
    TILE,
    WIDTH,
    Result,
    Scratch,
    Tracer,
)
from raylume.engines.trace.edges import keep_preview
from raylume.engines.trace.lamps import list_lamps
from raylume.engines.trace.lens import (
    bent_steps,
    camera_rays,
    inverse_length,
    picture_point,
    pixel_cone,
    pixel_steps,
)
from raylume.engines.trace.nearness import list_bodies
from raylume.engines.trace.paths import first_details, launch, trace
from raylume.engines.trace.survey import forget_survey, survey
from raylume.film.offsets import sample_offset
from raylume.film.sums import add_sample, clear, opaque_pixels, pixels_of
from raylume.film.tone import toned_over
from raylume.query.forest import update_top
from raylume.scenes.frame import Canvas
from raylume.shading.surrounding_light import in_light
from raylume.simd import (
    INF,
    Array,
    Ints,
    Vec3,
    clamp,
    greater,
    inline,
    largest,
    lesser,
    local,
    minimum,
    quarter,
    ramp,
    routine,
    select,
    splat,
    store_some,
    store_vectors,
)
from raylume.world.data import NONE, World
from raylume.world.encoding import decoded
from raylume.world.placing import place
from raylume.world.view import View

_BLOCK_PIXELS = BLOCK * BLOCK


@inline
def count_parts(width: int, height: int, threads: int) -> int:
    return ((width + TILE - 1) // TILE) * ((height + TILE - 1) // TILE)


@inline
def update(stage: Tracer) -> None:
    update_top(stage.world, stage.forest)


@inline
def prepare(stage: Tracer, view: View, scratch: Scratch) -> int:
    kept = scratch.view
    kept.eye, kept.right, kept.up, kept.forward = view.eye, view.right, view.up, view.forward
    kept.per_column, kept.per_row = view.per_column, view.per_row
    kept.is_orthographic, kept.far = view.is_orthographic, view.far
    scratch.survey.checker_rate = 0.0
    _aim_at_square(view, scratch)
    place(stage.world, view, scratch.placed)
    list_bodies(stage.world, view, scratch)
    list_lamps(stage, view, scratch)
    return 0


@inline
def corner_of_tile(view: View, part: int) -> tuple[int, int]:
    across = (view.width + TILE - 1) // TILE
    return part % across * TILE, part // across * TILE


@routine
def draw(stage: Tracer, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    left, top = corner_of_tile(view, part)
    right, bottom = minimum(left + TILE, view.width), minimum(top + TILE, view.height)
    is_adaptive = _is_adaptive(view, canvas)
    if is_adaptive:
        scratch.survey.count = 0
        for y in range(0, bottom - top + 2, SIDE):
            for x in range(0, right - left + 2, SIDE):
                pixels = _pixels(stage, view, scratch, left + x - 1, top + y - 1, 1, COLOR, 0)
                _store_square(
                    scratch.preview, y * PREVIEW_SIDE + x, PREVIEW_SIDE, SIDE, SIDE, pixels
                )

    for y in range(top, bottom, BLOCK):
        for x in range(left, right, BLOCK):
            if is_adaptive:
                _smooth_block(stage, view, canvas, scratch, x, y)
            if not is_adaptive or _geometry_of(canvas):
                _draw_block(stage, view, canvas, scratch, x, y)


@inline
def _aim_at_square(view: View, scratch: Scratch) -> None:
    scratch.survey.steps = pixel_steps(view, ramp(WIDTH) & (SIDE - 1), ramp(WIDTH) >> 2)


@inline
def _geometry_of(canvas: Canvas) -> int:
    if len(canvas.ids) + len(canvas.normals) + len(canvas.albedo):
        return DISTANCE | DETAILS
    return DISTANCE if len(canvas.depth) else 0


@inline
def _smooth_block(
    stage: Tracer, view: View, canvas: Canvas, scratch: Scratch, left: int, top: int
) -> None:
    """Keep the preview's even pixels, and trace the rest again, gathered into full packets."""
    first, edges = view.first_pixel + top * view.width + left, local(np.int32, _BLOCK_PIXELS)
    count = keep_preview(view, canvas.pixels[first:], scratch.preview, left, top, edges)
    if count:
        survey(stage, view, scratch, left, top, BLOCK, True)
    for at in range(0, count, WIDTH):
        places = edges[minimum(ramp(WIDTH) + at, count - 1)]
        columns, rows = places & BLOCK - 1, places >> BLOCK_BITS
        scratch.survey.steps = pixel_steps(view, columns, rows)
        pixels = _pixels(stage, view, scratch, left, top, view.samples, COLOR, 0)
        for lane in range(WIDTH):
            canvas.pixels[first + rows[lane] * view.width + columns[lane]] = pixels[lane]
    _aim_at_square(view, scratch)


@inline
def _is_adaptive(view: View, canvas: Canvas) -> bool:
    """Pixels cannot tell whether light that is brighter than white is even."""
    has_preview = len(canvas.pixels) > len(canvas.linear) and not len(canvas.bends)
    return view.is_adaptive and view.samples > 1 and has_preview


@inline
def _draw_block(
    stage: Tracer, view: View, canvas: Canvas, scratch: Scratch, left: int, top: int
) -> None:
    """A block whose rays part ways is surveyed again in quarters, most of which do not."""
    has_color, half = len(canvas.pixels) > 0 and not _is_adaptive(view, canvas), BLOCK // 2
    has_one_ray, holds = (view.samples == 1 or not has_color) and not len(canvas.bends), True
    if len(canvas.bends):  # The corners of a block do not bound rays that a lens has bent.
        forget_survey(scratch)
    else:
        holds = survey(stage, view, scratch, left, top, BLOCK, has_color)
    if holds and has_one_ray:
        meet_meshes(stage, view, scratch, left, top, BLOCK)
    for y0 in range(top, minimum(top + BLOCK, view.height), half):
        for x0 in range(left, minimum(left + BLOCK, view.width), half):
            if not holds:
                survey(stage, view, scratch, x0, y0, half, has_color)
            if not holds and has_one_ray:
                meet_meshes(stage, view, scratch, x0, y0, half)
            for y in range(y0, minimum(y0 + half, view.height), SIDE):
                for x in range(x0, minimum(x0 + half, view.width), SIDE):
                    _draw_square(stage, view, canvas, scratch, x, y)


@inline
def _draw_square(
    stage: Tracer, view: View, canvas: Canvas, scratch: Scratch, x: int, y: int
) -> None:
    at, columns, rows = view.first_pixel + y * view.width + x, view.width - x, view.height - y
    samples, geometry = view.samples, _geometry_of(canvas)
    choose_square(scratch, x, y)
    if len(canvas.bends):
        scratch.survey.steps = bent_steps(view, canvas.bends, x, y)
    # Geometry comes from the pixel's centre, so one ray serves both only at one sample.
    shares_ray = samples == 1 and len(canvas.pixels) > 0
    if len(canvas.pixels) and not _is_adaptive(view, canvas):
        if scratch.survey.has_pixels and not geometry:
            pixels = scratch.result.pixels
        else:
            wanted = COLOR | geometry if shares_ray else COLOR
            pixels = _pixels(stage, view, scratch, x, y, samples, wanted, len(canvas.linear))
            scratch.result.pixels, scratch.survey.has_pixels = pixels, scratch.survey.is_even
        _store_square(canvas.pixels, at, view.width, columns, rows, pixels)
        if len(canvas.linear):
            _store_vectors(canvas.linear, at, view.width, columns, rows, scratch.result.linear)
    if geometry:
        leg = scratch.survey.legs[0]
        is_empty = leg.slot == NONE and not (leg.count or scratch.survey.has_first_hits)
        if scratch.survey.count and is_empty:
            scratch.result.distance = INF
        elif not shares_ray:
            _pixels(stage, view, scratch, x, y, 1, geometry, 0)
        _store_geometry(stage.world, view, canvas, scratch.result, at, columns, rows)


@routine
def _pixels(
    stage: Tracer,
    view: View,
    scratch: Scratch,
    x: int,
    y: int,
    samples: int,
    wanted: int,
    keeps_linear: int,
) -> Ints:
    """Trace one square. If geometry is wanted, `scratch.result.distance` is left as depth."""
    air, result = stage.world.air, scratch.result
    # A level or a map is shaded in levels, which must become light before they are summed.
    encoding = air.film_encoding if samples > 1 or keeps_linear else air.encoding
    clear(result.sums)
    if keeps_linear:
        result.linear = Vec3(0, 0, 0)
    width, spread = pixel_cone(view, samples)
    for number in range(samples):
        right, down = sample_offset(number, samples)
        first = picture_point(view, x + 0.5 + right, y + 0.5 + down)
        ray = camera_rays(view, scratch.survey.steps + first)
        cosine = inverse_length(ray.direction)
        launch(stage, scratch.paths[0], ray.origin, ray.direction * cosine, width, cosine * spread)
        if air.is_transparent:
            result.uncovered = 0.0
        trace(stage, scratch, wanted)
        if wanted != COLOR:
            result.distance = result.distance * cosine + view.near
            if not wanted & COLOR:
                return splat(0, WIDTH)
        light, coverage = result.light, splat(1.0, WIDTH)
        if air.is_transparent:  # Light that is only added needs some coverage to show at all.
            coverage = clamp(greater(1 - result.uncovered, largest(light) * air.exposure), 0.0, 1.0)
        if encoding != air.encoding:
            light = decoded(lesser(light, 1.0), encoding)
        if keeps_linear:
            result.linear += light * (1 / samples)
        if air.is_graded:
            light = toned_over(air, light, coverage)
        add_sample(result.sums, light, coverage)
    if air.is_transparent:
        return pixels_of(result.sums, samples, encoding)
    return opaque_pixels(result.sums, samples, encoding)


@inline
def _store_square(array: Array, at: int, pitch: int, columns: int, rows: int, packet: Any) -> None:
    """As much of a square packet as lies within so many columns and rows."""
    for row in range(SIDE):
        if row < rows:
            store_some(array, at + row * pitch, columns, quarter(packet, row))


@inline
def _store_geometry(
    world: World, view: View, canvas: Canvas, result: Result, at: int, columns: int, rows: int
) -> None:
    ids, normals = first_details(result)
    if len(canvas.depth):
        _store_square(canvas.depth, at, view.width, columns, rows, result.distance)
    if len(canvas.ids):
        _store_square(canvas.ids, at, view.width, columns, rows, ids)
    if len(canvas.normals):
        _store_vectors(canvas.normals, at, view.width, columns, rows, normals)
    if len(canvas.albedo):
        albedo = select(result.distance < INF, in_light(world, result.albedo), 0.0)
        _store_vectors(canvas.albedo, at, view.width, columns, rows, albedo)


@routine
def _store_vectors(
    table: Array, at: int, pitch: int, columns: int, rows: int, packet: Vec3
) -> None:
    """As `_store_square`, into an (N, 3) array."""
    for row in range(minimum(rows, SIDE)):
        vectors = Vec3(quarter(packet.x, row), quarter(packet.y, row), quarter(packet.z, row))
        store_vectors(table, at + row * pitch, columns, vectors)
