"""The kernel behind `cast_rays` and `occluded`: arrays of rays in, arrays of hits out.

Rays that come row by row, as a camera's or a scanner's do, are taken up in squares of four by four,
which are thinner beams than runs of sixteen. Any other list is taken as rows of four.
"""

from typing import NamedTuple

import numpy as np

from raylume.query.casting import FARTHEST, find, rounded
from raylume.query.ray_scene import RayScene
from raylume.query.wave import BUNDLE, Wave, vector_at, vectors_at
from raylume.rendering.ray_details import describe_hits
from raylume.simd import (
    INF,
    Array,
    Vec3,
    address_of,
    all_of,
    dot,
    fill,
    inline,
    kernel,
    lane_bits,
    largest,
    lesser,
    load,
    local,
    lowest_bit,
    minimum,
    prefetch,
    routine,
    select,
    splat,
    sqrt,
    store,
    store_vectors,
    take_next,
)
from raylume.simd.language import interleaved
from raylume.world.data import NONE, World

WAVE = 2048
RUN = 4
"""The side of a square of rays."""
_NUMBERS = 3 * RUN
_RUNS, _SQUARES = WAVE // RUN, WAVE // BUNDLE
_WIDTH = 8
_FURTHEST_ORIGIN = 1e13
_LONGEST_ROW = 1 << 14
_SHORTEST_ROW, _FEWEST_ROWS = 48, 15
"""With less, the squares that overlap at the edges would cost more than squares save."""
_AHEAD = 64
"""Rays, in prefetching."""
_WAVES_A_CALL = 256
"""Python gets a turn this often, to see if it has been interrupted."""

NEAREST, ANY, ANY_UNDER_SKY = range(3)
"""What is asked. What lies behind a sky blocks nothing, so only the nearest hit can tell there."""


class Vectors(NamedTuple):
    """x, y and z for each ray, or for one run that all repeat.

    One array is empty, so that one kernel takes either.
    """

    single: Array
    double: Array


class Batch(NamedTuple):
    origins: Vectors
    directions: Vectors
    limits: Array  # float32: for each ray, or for one run
    blocked: Array  # uint8
    distance: Array
    ids: Array
    faces: Array
    normals: Array
    barycentric: Array
    points: Vectors
    next_wave: Array  # int64 (1,), which the threads share
    settings: Array  # float64: the number of rays (a bundle or more), what is asked, and the time


@kernel
def cast_batch(scene: RayScene, wave: Wave, batch: Batch) -> int:
    """Returns 0 when no ray is left, 1 if some are, or 2 more than the number of an invalid one."""
    total, asked, wave.view.time = int(batch.settings[0]), batch.settings[1], batch.settings[2]
    pitch, runs = _row_length(batch, total), local(np.int64, _RUNS)
    for _ in range(_WAVES_A_CALL):
        count = _list_runs(runs, take_next(batch.next_wave) * _SQUARES, pitch, total)
        if not count:
            return 0
        _read_rays(batch, runs[: count // RUN], wave)
        invalid = _check_rays(wave, count)
        if invalid != NONE:
            return runs[invalid // RUN] + invalid % RUN + 2
        find(scene, wave, count, asked == ANY)
        if asked == NEAREST:
            _write_hits(scene, wave, count, batch, runs, pitch)
        else:
            _write_blocked(scene.world, wave, count, batch.blocked, runs, asked == ANY)
    return 1


@inline
def _row_length(batch: Batch, total: int) -> int:
    """How soon the rays come back beside the first, if they do so further on too; or else RUN."""
    pitch, longest, near = (
        2 * RUN,
        minimum(total // _FEWEST_ROWS, _LONGEST_ROW),
        _gap(batch, 0, RUN),
    )
    while pitch < longest and not _gap(batch, 0, pitch) <= near:
        pitch += 1
    while pitch < longest and _gap(batch, 0, pitch + 1) < _gap(batch, 0, pitch):
        pitch += 1
    is_regular = pitch < longest and (pitch >= _SHORTEST_ROW or pitch % RUN == 0)
    for seventh in range(1, 5 if is_regular else 0):
        ray = total * seventh // 7
        is_regular &= _gap(batch, ray, ray + pitch) <= _gap(batch, ray, ray + RUN)
    return pitch if is_regular else RUN


@routine
def _gap(batch: Batch, one: int, other: int) -> float:
    origins = _vector(batch.origins, one) - _vector(batch.origins, other)
    directions = _vector(batch.directions, one) - _vector(batch.directions, other)
    return largest(abs(origins) + abs(directions))


@inline
def _vector(vectors: Vectors, ray: int) -> Vec3:
    if len(vectors.single):
        return vector_at(vectors.single, ray if len(vectors.single) > _NUMBERS else 0)
    return vector_at(vectors.double, ray if len(vectors.double) > _NUMBERS else 0)


@inline
def _list_runs(runs: Array, first: int, pitch: int, total: int) -> int:
    """The first ray of each run of a wave, from its first square on. Returns the count of rays.

    A square that would stick out at the right or the bottom overlaps its neighbour instead.
    """
    across, band = (pitch + RUN - 1) // RUN, RUN * pitch
    top, left, count = first // across * band, first % across * RUN, 0
    while top < total and count < len(runs):
        for row in range(RUN):
            runs[count + row] = (
                minimum(top, total - band) + minimum(left, pitch - RUN) + row * pitch
            )
        top, left = select(left + RUN < pitch, (top, left + RUN), (top + band, 0))
        count += RUN
    return count * RUN


@inline
def _read_rays(batch: Batch, runs: Array, wave: Wave) -> None:
    _read(batch.origins.single, runs, 3, wave.bases)
    _read(batch.origins.double, runs, 3, wave.bases)
    _read(batch.directions.single, runs, 3, wave.directions)
    _read(batch.directions.double, runs, 3, wave.directions)
    _read(batch.limits, runs, 1, wave.distance)
    origins = batch.origins.double
    if not len(origins):
        fill(wave.offsets[: len(runs) * _NUMBERS], 0.0)
    for run in range(len(runs) if len(origins) else 0):
        given = origins[3 * runs[run] if len(origins) > _NUMBERS else 0 :]
        for at in range(_NUMBERS):  # What float32 leaves out of each number.
            wave.offsets[run * _NUMBERS + at] = given[at] - rounded(given[at])


@inline
def _read(given: Array, runs: Array, columns: int, numbers: Array) -> None:
    """Copy each run, or repeat the only one. An empty array leaves `numbers` alone."""
    stride = columns if len(given) > RUN * columns else 0
    for run in range(len(runs) if len(given) else 0):
        first = runs[run] * stride
        prefetch(address_of(given, first + _AHEAD * stride))
        for at in range(0, RUN * columns, RUN):
            store(numbers, run * RUN * columns + at, load(given, first + at, RUN))


@inline
def _check_rays(wave: Wave, count: int) -> int:
    """Bring directions to length 1. Returns the place of a ray that is not valid, or NONE."""
    for at in range(0, count, _WIDTH):
        limit = load(wave.distance, at, _WIDTH)
        direction = vectors_at(wave.directions, at, limit)
        square = dot(direction, direction)
        store(wave.distance, at, lesser(abs(limit), FARTHEST))
        is_near = splat(True, _WIDTH)
        for third in range(3 * at, 3 * (at + _WIDTH), _WIDTH):
            is_near &= abs(load(wave.bases, third, _WIDTH)) < _FURTHEST_ORIGIN
        is_unit = abs(square - 1) < 3e-7
        if all_of(is_unit & is_near & (limit >= 0)):
            continue
        scale = select(is_unit, 1.0, 1 / sqrt(square))
        store_vectors(wave.directions, at, _WIDTH, direction * scale)
        is_valid = (square > 1e-36) & (square < INF) & (limit >= 0)
        if not all_of(is_valid & is_near):
            size = abs(vectors_at(wave.bases, at, limit))
            is_valid &= size.x + size.y + size.z < _FURTHEST_ORIGIN
            return at + lowest_bit(lane_bits(~is_valid))
    return NONE


@inline
def _write_blocked(
    world: World, wave: Wave, count: int, blocked: Array, runs: Array, is_skyless: bool
) -> None:
    for ray in range(0 if is_skyless else count):
        slot = wave.slot[ray]
        if slot != NONE and world.materials[world.slots[slot].material].is_sky:
            wave.slot[ray] = NONE
    for at in range(0, count, RUN):
        store(blocked, runs[at // RUN], select(load(wave.slot, at, RUN) == NONE, 0, 1))


@inline
def _write_hits(
    scene: RayScene, wave: Wave, count: int, batch: Batch, runs: Array, pitch: int
) -> None:
    later = local(np.int64, _RUNS)
    later_count = _list_runs(later, batch.next_wave[0] * _SQUARES, pitch, len(batch.distance))
    for first in range(0, count, BUNDLE):
        describe_hits(scene, wave, first)
        for at in range(first, first + BUNDLE, RUN):
            _write_run(wave, at, batch, runs[at // RUN])
            if at < later_count:  # The next wave's rays arrive while there is other work to do.
                prefetch(address_of(batch.origins.single, 3 * later[at // RUN]))
                prefetch(address_of(batch.directions.single, 3 * later[at // RUN]))


@inline
def _write_run(wave: Wave, at: int, batch: Batch, to: int) -> None:
    _prefetch_rows(batch, to + _AHEAD)
    distance = load(wave.distance, at, RUN)
    store(batch.distance, to, distance)
    store(batch.ids, to, load(wave.slot, at, RUN))
    store(batch.faces, to, load(wave.face, at, RUN))
    x, y = load(wave.normal_x, at, RUN), load(wave.normal_y, at, RUN)
    store_vectors(batch.normals, to, RUN, Vec3(x, y, load(wave.normal_z, at, RUN)))
    u, v = load(wave.u, at, RUN), load(wave.v, at, RUN)
    store_vectors(batch.barycentric, to, RUN, select(u < INF, Vec3(1 - u - v, u, v), 0.0))
    distance = select(distance < INF, distance, np.nan)
    if len(batch.points.single):
        along = interleaved(Vec3(distance, distance, distance))
        along *= load(wave.directions, 3 * at, _NUMBERS)
        store(batch.points.single, 3 * to, load(wave.bases, 3 * at, _NUMBERS) + along)
        return
    for lane in range(RUN):
        origin = vector_at(wave.bases, at + lane) + vector_at(wave.offsets, at + lane)
        point = origin + vector_at(wave.directions, at + lane) * distance[lane]
        row = batch.points.double[3 * (to + lane) :]
        row[0], row[1], row[2] = point.x, point.y, point.z


@inline
def _prefetch_rows(batch: Batch, row: int) -> None:
    """The CPU does not foresee so many streams."""
    prefetch(address_of(batch.distance, row))
    prefetch(address_of(batch.ids, row))
    prefetch(address_of(batch.faces, row))
    prefetch(address_of(batch.normals, 3 * row))
    prefetch(address_of(batch.barycentric, 3 * row))
    prefetch(address_of(batch.points.single, 3 * row))
