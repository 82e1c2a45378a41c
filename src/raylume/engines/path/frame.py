"""The path tracer from the top: a tile's samples go out in waves, a bounce at a time."""

import numpy as np

from raylume.engines.path.arrivals import Step, bring_one, escape
from raylume.engines.path.bouncing import bounce
from raylume.engines.path.data import (
    AIMS_AT_LAMP,
    BATCH,
    BLOCK,
    IS_DIRECT,
    IS_SHARP,
    IS_UNGUIDED,
    TILE,
    WIDTH,
    Front,
    PathTracer,
    Scratch,
)
from raylume.engines.path.emitters import list_emitters
from raylume.engines.path.sequences import on_circle, pair, start_of
from raylume.film.tallies import add_path, clear_tallies, develop_row, is_settled
from raylume.query.casting import FARTHEST, find, set_rays
from raylume.query.forest import update_top
from raylume.query.ray_scene import place_for_rays
from raylume.query.wave import vector_at
from raylume.scenes.frame import Canvas
from raylume.shading.lighting import FAR
from raylume.simd import (
    Array,
    Vec3,
    column_of,
    fill,
    inline,
    largest,
    length,
    local,
    minimum,
    ramp,
    routine,
    select,
    splat,
    sqrt,
    store,
    store_columns,
)
from raylume.world.attributes import material_of
from raylume.world.data import NONE
from raylume.world.placed import ROUNDING
from raylume.world.placing import place, place_lights
from raylume.world.view import View, bent, through_picture

_MOST_STEPS = 96
"""Going straight through a see-through surface is a step, but not a segment."""
_MOST_CLEAR_BLOCKERS = 16
_CHECK_EVERY = 16
"""With adaptive sampling, a block may stop after a multiple of so many samples."""
_DAZZLE = 2.0
"""Times white."""
_SQUARE = BLOCK * BLOCK


@inline
def count_parts(width: int, height: int, threads: int) -> int:
    return ((width + TILE - 1) // TILE) * ((height + TILE - 1) // TILE)


@inline
def update(stage: PathTracer) -> None:
    update_top(stage.world, stage.scene.forest)
    place_for_rays(stage.scene)
    relist(stage)


@inline
def relist(stage: PathTracer) -> None:
    crown = stage.scene.forest.crown
    list_emitters(stage.world, stage.lights, crown.center, crown.size)


@inline
def prepare(stage: PathTracer, view: View, scratch: Scratch) -> int:
    place(stage.world, view, scratch.placed)
    place_lights(stage.world, view, scratch.lights)
    scratch.starts.dazzle = _DAZZLE / stage.world.air.exposure
    for front in (scratch.first, scratch.second, scratch.shadows):
        front.wave.view.time = view.time
    return 0


@routine
def draw(stage: PathTracer, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    """Add `view.samples` samples to a tile's tallies, and show their mean."""
    across = (view.width + TILE - 1) // TILE
    if view.band and view.band != part // across + 1:
        return
    left, top = part % across * TILE, part // across * TILE
    columns, rows = minimum(TILE, view.width - left), minimum(TILE, view.height - top)
    corner, tallies, pitch = view.first_pixel + top * view.width + left, scratch.tallies, TILE
    if len(canvas.tallies):
        tallies, pitch = canvas.tallies[corner:], view.width
    for row in range(0 if view.first_sample and len(canvas.tallies) else rows):
        clear_tallies(tallies[row * pitch :][:columns])

    stop = view.first_sample + view.samples
    for first in range(view.first_sample, stop, BATCH):
        count = 0
        for y in range(0, rows, BLOCK):
            for x in range(0, columns, BLOCK):
                block = minimum(BLOCK, columns - x), minimum(BLOCK, rows - y)
                at = y * pitch + x
                if view.is_adaptive and _has_stopped(tallies[at:], pitch, block, first):
                    continue
                for sample in range(first, minimum(first + BATCH, stop)):
                    _launch(
                        view,
                        canvas,
                        scratch,
                        count,
                        (left + x, top + y),
                        block,
                        (at, pitch),
                        sample,
                    )
                    count += _SQUARE
        _follow(stage, view, scratch, tallies, count)
        for number in range(count):
            if scratch.starts.pixel[number] != NONE:
                light = scratch.starts.light[number]
                add_path(tallies[scratch.starts.pixel[number]], Vec3(light[0], light[1], light[2]))
    for row in range(rows):
        develop_row(
            stage.world.air, tallies[row * pitch :][:columns], canvas, corner + row * view.width
        )


@inline
def _has_stopped(tallies: Array, pitch: int, block: tuple[int, int], sample: int) -> bool:
    if tallies[0].count < sample:
        return True
    return sample > 0 and sample % _CHECK_EVERY == 0 and is_settled(tallies, pitch, *block)


@inline
def _launch(
    view: View,
    canvas: Canvas,
    scratch: Scratch,
    at: int,
    corner: tuple[int, int],
    block: tuple[int, int],
    place: tuple[int, int],
    sample: int,
) -> None:
    """Start one sample of each pixel of a block, whose tallies are at (a first row, a pitch)."""
    x, y = ramp(_SQUARE) & (BLOCK - 1), ramp(_SQUARE) >> 2
    is_inside, starts, paths = (x < block[0]) & (y < block[1]), scratch.starts, scratch.first.paths
    seed, phase = start_of(view.seed, x + corner[0], y + corner[1], sample, view.all_samples)
    right, down = pair(seed, phase, 0)
    column, row = right + (x + corner[0]), down + (y + corner[1])
    if len(canvas.bends):
        right, down = bent(view, canvas.bends, x + corner[0], y + corner[1])
        column, row = column + right, row + down
    origin = splat(Vec3(0, 0, 0), _SQUARE)
    direction = splat(view.forward, _SQUARE)
    if view.is_orthographic:
        origin = through_picture(view, 0.0, column, row)
    else:
        direction = through_picture(view, 1.0, column, row)
    if view.aperture:  # From anywhere on the lens, rays meet again at the depth of focus.
        u, v = pair(seed, phase, 1)
        across, upward = on_circle(sqrt(u) * (view.aperture / 2), v)
        lens = view.right * across + view.up * upward
        origin, direction = origin + lens, direction - lens * (1 / view.focus)
    origin += direction * view.near
    limit = select(is_inside, FAR, 0.0)
    if view.far:
        limit = minimum(limit, length(direction) * (view.far - view.near))
    set_rays(scratch.first.wave, at, view.eye, origin, direction * (1 / length(direction)), limit)
    store_columns(paths.weight, at, splat(Vec3(1, 1, 1), _SQUARE))
    store(paths.density, at, splat(0.0, _SQUARE))
    store(paths.number, at, ramp(_SQUARE) + at)
    store(paths.state, at, splat(IS_DIRECT | IS_UNGUIDED | IS_SHARP, _SQUARE))
    store(starts.pixel, at, select(is_inside, y * place[1] + x + place[0], NONE))
    store(starts.seed, at, seed)
    store(starts.phase, at, phase)
    fill(starts.light[at : at + _SQUARE].flat, 0.0)


@routine
def _follow(stage: PathTracer, view: View, scratch: Scratch, tallies: Array, count: int) -> None:
    """Until every path that was launched has ended."""
    now, following = scratch.first, scratch.second
    for number in range(_MOST_STEPS):
        find(stage.scene, now.wave, count, False)
        rays, step = _by_slot(now, scratch.order, count), Step(now, following, tallies, number)
        if not len(rays):
            return
        first, count, slots = 0, 0, now.wave.slot
        while first < len(rays):
            slot, stop = slots[rays[first]], first + 1
            while stop < len(rays) and slots[rays[stop]] == slot:
                stop += 1
            for at in range(first, stop, WIDTH):
                if slot == NONE or material_of(stage.world, slot).is_sky:
                    escape(stage, scratch, step, rays[at:stop])
                else:
                    bounce(stage, view, scratch, step, slot, rays[at:stop], count)
                    count += minimum(WIDTH, stop - at)
            first = stop
        if stage.lights.summary.count:
            _seek_lights(stage, scratch, tallies, count)
        now, following = following, now


@inline
def _by_slot(front: Front, order: Array, count: int) -> Array:
    """The rays that were cast, with those that met one slot together: a radix sort by bytes."""
    slots, rays, spare, live, most = front.wave.slot, order[0], order[1], 0, 0
    for ray in range(count):
        rays[live], most = ray, most | slots[ray] + 1
        live += front.wave.distance[ray] > 0
    starts, shift = local(np.int32, 257), 0
    while most >> shift:
        fill(starts, 0)
        for ray in rays[:live]:
            starts[(slots[ray] + 1 >> shift & 255) + 1] += 1
        for digit in range(minimum(most >> shift, 255)):
            starts[digit + 1] += starts[digit]
        for ray in rays[:live]:
            digit = slots[ray] + 1 >> shift & 255
            spare[starts[digit]] = ray
            starts[digit] += 1
        rays, spare, shift = spare, rays, shift + 8
    return rays[:live]


@inline
def _seek_lights(stage: PathTracer, scratch: Scratch, tallies: Array, count: int) -> None:
    """Cast the shadow rays, and bring the light of those that get through."""
    wave, paths = scratch.shadows.wave, scratch.shadows.paths
    may_pass = stage.lights.summary.has_clear_blockers != 0
    for _ in range(_MOST_CLEAR_BLOCKERS):
        find(stage.scene, wave, count, not may_pass)
        passed = 0
        for ray in range(count):
            light, slot = column_of(paths.weight, ray), wave.slot[ray]
            if slot == NONE or (may_pass and material_of(stage.world, slot).is_sky):
                bring_one(scratch, tallies, paths.number[ray], paths.state[ray], light)
            if may_pass:
                passed += _go_through(stage, scratch.shadows, ray)
        if not passed:
            return


@inline
def _go_through(stage: PathTracer, shadows: Front, ray: int) -> bool:
    """No bounce can find a lamp behind glass, so its light passes as it does in the ray tracer."""
    wave, paths, share = shadows.wave, shadows.paths, 0.0
    if wave.slot[ray] != NONE and paths.state[ray] & AIMS_AT_LAMP:
        share = material_of(stage.world, wave.slot[ray]).lets_through
    origin, distance = vector_at(wave.offsets, ray), wave.distance[ray]
    distance += 8 * ROUNDING * (distance + largest(abs(origin)))
    paths.reach[ray] -= distance
    wave.distance[ray] = (
        minimum(paths.reach[ray], FARTHEST) if share > 0 and paths.reach[ray] > 0 else 0.0
    )
    for axis in range(3):
        paths.weight[axis, ray] *= share
        wave.offsets[3 * ray + axis] += wave.directions[3 * ray + axis] * distance
    return share > 0
