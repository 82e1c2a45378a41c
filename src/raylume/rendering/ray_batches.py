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
    Floats,
    Vec3,
    address_of,
    all_of,
    dot,
    inline,
    kernel,
    lane_bits,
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
_LONGEST_ROW = 1 << 14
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
        for at in range(0, count, BUNDLE):
            invalid = _read_square(batch, runs, wave, at)
            if invalid != NONE:
                return runs[invalid // RUN] + invalid % RUN + 2
        find(scene, wave, count, asked == ANY)
        if asked == NEAREST:
            _write_hits(scene, wave, count, batch, runs)
        else:
            _write_blocked(scene.world, wave, count, batch.blocked, runs, asked == ANY)
    return 1


@inline
def _row_length(batch: Batch, total: int) -> int:
    """How soon the rays come back beside the first, if they do so further on too; or else RUN."""
    pitch, longest, near = 2 * RUN, minimum(total // RUN, _LONGEST_ROW), _gap(batch, 0, RUN)
    while pitch < longest and not _gap(batch, 0, pitch) <= near:
        pitch += 1
    while pitch < longest and _gap(batch, 0, pitch + 1) < _gap(batch, 0, pitch):
        pitch += 1
    is_regular = pitch < longest
    for seventh in range(1, 5 if is_regular else 0):
        ray = total * seventh // 7
        is_regular &= _gap(batch, ray, ray + pitch) <= _gap(batch, ray, ray + RUN)
    return pitch if is_regular else RUN


@routine
def _gap(batch: Batch, one: int, other: int) -> float:
    origins = _run(batch.origins, one) - _run(batch.origins, other)
    gap = abs(origins) + abs(_run(batch.directions, one) - _run(batch.directions, other))
    return gap[0] + gap[1] + gap[2]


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
def _numbers(given: Array, ray: int, columns: int) -> Array:
    """From one ray's on."""
    at = ray * columns if len(given) > RUN * columns else 0
    prefetch(address_of(given, at + _AHEAD * columns))
    return given[at:]


@inline
def _run(vectors: Vectors, ray: int) -> Floats:
    if len(vectors.single):
        return load(_numbers(vectors.single, ray, 3), 0, _NUMBERS)
    return load(_numbers(vectors.double, ray, 3), 0, _NUMBERS)


@inline
def _read_square(batch: Batch, runs: Array, wave: Wave, at: int) -> int:
    """Returns the place of a ray that is not valid, or NONE."""
    for place in range(at, at + BUNDLE, RUN):
        ray = runs[place // RUN]
        store(wave.bases, 3 * place, _run(batch.origins, ray))
        store(wave.directions, 3 * place, _run(batch.directions, ray))
        store(wave.distance, place, load(_numbers(batch.limits, ray, 1), 0, RUN))
        store(wave.offsets, 3 * place, splat(0.0, _NUMBERS))
        if len(batch.origins.double):  # What float32 leaves out of each number.
            origins, rests = _numbers(batch.origins.double, ray, 3), wave.offsets[3 * place :]
            for number in range(_NUMBERS):
                rests[number] = origins[number] - rounded(origins[number])
    limit = load(wave.distance, at, BUNDLE)
    direction, origin = vectors_at(wave.directions, at, limit), vectors_at(wave.bases, at, limit)
    square, reach = dot(direction, direction), dot(abs(origin), Vec3(1, 1, 1))
    store(wave.distance, at, lesser(abs(limit), FARTHEST))
    is_unit, is_valid = abs(square - 1) < 3e-7, (reach < 1e13) & (limit >= 0)
    if all_of(is_unit & is_valid):
        return NONE
    store_vectors(wave.directions, at, BUNDLE, direction * select(is_unit, 1.0, 1 / sqrt(square)))
    is_valid &= (square > 1e-36) & (square < INF)
    return NONE if all_of(is_valid) else at + lowest_bit(lane_bits(~is_valid))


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
def _write_hits(scene: RayScene, wave: Wave, count: int, batch: Batch, runs: Array) -> None:
    for first in range(0, count, BUNDLE):
        describe_hits(scene, wave, first)
        for at in range(first, first + BUNDLE, RUN):
            _write_run(wave, at, batch, runs[at // RUN])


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
        points = load(wave.bases, 3 * at, _NUMBERS) + load(wave.directions, 3 * at, _NUMBERS) * along
        store(batch.points.single, 3 * to, points)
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
