"""Tracing rays that are given as arrays."""

from typing import NamedTuple

import numpy as np

from raylume.engines.trace.data import DETAILS, DISTANCE, WIDTH, Scratch, Tracer
from raylume.engines.trace.frame import prepare
from raylume.engines.trace.paths import first_details, launch, trace
from raylume.simd import (
    INF,
    Array,
    Vec3,
    all_of,
    deinterleaved,
    dot,
    inline,
    kernel,
    lane_bits,
    length,
    load,
    local,
    lowest_bit,
    minimum,
    row_of,
    store_some,
    store_vectors,
)
from raylume.world.view import View

_NUMBERS = 3 * WIDTH


class RayBatch(NamedTuple):
    origins: Array  # (N, 3), or (1, 3) for all
    directions: Array
    distance: Array
    ids: Array
    normals: Array
    is_precise: bool  # the origins are float64


@kernel
def trace_rays(
    stage: Tracer, view: View, scratch: Scratch, batch: RayBatch, start: int, stop: int
) -> int:
    """Returns 0, or one more than the number of a ray that is not valid."""
    prepare(stage, view, scratch)
    for first in range(start, stop, WIDTH):
        count = minimum(WIDTH, stop - first)
        origin = _vectors(batch.origins, first, count, view.eye, batch.is_precise)
        direction = _vectors(batch.directions, first, count, Vec3(0, 0, 0), False)
        size, reach = length(direction), dot(abs(origin), Vec3(1, 1, 1))
        is_valid = (size > 1e-18) & (size < INF) & (reach < 1e13)
        if not all_of(is_valid):
            return first + lowest_bit(lane_bits(~is_valid)) + 1
        launch(stage, scratch.paths[0], origin, direction * (1 / size), 1e-9, 1e-9)
        trace(stage, scratch, DISTANCE | DETAILS)
        ids, normals = first_details(scratch.result)
        store_some(batch.distance, first, count, scratch.result.distance)
        store_some(batch.ids, first, count, ids)
        store_vectors(batch.normals, first, count, normals)
    return 0


@inline
def _vectors(rows: Array, first: int, count: int, about: Vec3, is_precise: bool) -> Vec3:
    """`about` is taken off in float64, before float32 can lose what matters."""
    if first + WIDTH <= len(rows) and not is_precise:
        return deinterleaved(load(rows.flat, 3 * first, _NUMBERS)) - about
    x, y, z = local(np.float32, WIDTH), local(np.float32, WIDTH), local(np.float32, WIDTH)
    last = minimum(first + count, len(rows)) - 1
    for lane in range(WIDTH):
        vector = row_of(rows, minimum(first + lane, last)) - about
        x[lane], y[lane], z[lane] = vector.x, vector.y, vector.z
    return Vec3(load(x, 0, WIDTH), load(y, 0, WIDTH), load(z, 0, WIDTH))
