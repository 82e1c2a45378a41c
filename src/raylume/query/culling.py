"""Sixteen neighbouring rays as packets, and which of them may reach a body."""

from typing import Annotated, Any

import numpy as np

from raylume.query.data import Ray, xyz
from raylume.query.flyers import FURTHER
from raylume.query.ray_scene import Placement, RayScene
from raylume.query.walking import PaddedRays, entering_each, padded
from raylume.query.wave import BUNDLE, Wave, vectors_at
from raylume.simd import (
    Array,
    Record,
    Vec3,
    greater,
    i32,
    inline,
    lane_bits,
    lesser,
    load,
    load_columns,
    lowest_bit,
    packet_width,
    ramp,
    routine,
    store_columns,
)

_WIDTH = packet_width(2)
_Columns = Annotated[Array, np.float32, 3, BUNDLE]


class Bundle(Record):
    """As a `Wave` has its rays, but with a row for each axis."""

    bases: _Columns
    offsets: _Columns
    directions: _Columns
    rate: _Columns  # These three are `PaddedRays`, about the middle of the tree of bodies.
    ahead: _Columns
    behind: _Columns
    low: Vec3  # the box round the first and the last origin, about the same point
    high: Vec3
    has_rates: i32


@inline
def take_rays(bundle: Bundle, wave: Wave, at: int, like: Any) -> None:
    """As many as `like` has lanes."""
    store_columns(bundle.bases, 0, vectors_at(wave.bases, at, like))
    store_columns(bundle.offsets, 0, vectors_at(wave.offsets, at, like))
    store_columns(bundle.directions, 0, vectors_at(wave.directions, at, like))


@inline
def rays_about(bundle: Bundle, lane: int, placement: Placement, like: Any) -> Ray:
    """Along the world's axes, but measured from a body's centre."""
    origins = load_columns(bundle.bases, lane, like) - xyz(placement.center)
    origins += load_columns(bundle.offsets, lane, like) - xyz(placement.center_rest)
    return Ray(origins, load_columns(bundle.directions, lane, like))


@inline
def take_bundle(scene: RayScene, bundle: Bundle, wave: Wave, at: int) -> None:
    take_rays(bundle, wave, at, ramp(BUNDLE))
    center, last = scene.placements[len(scene.placements) - 1].center, at + BUNDLE - 1
    one = load(wave.bases, 3 * at, 4) - center + load(wave.offsets, 3 * at, 4)
    other = load(wave.bases, 3 * last, 4) - center + load(wave.offsets, 3 * last, 4)
    bundle.low, bundle.high = xyz(lesser(one, other)), xyz(greater(one, other))
    bundle.has_rates = False


@inline
def lanes_reaching(scene: RayScene, wave: Wave, bundle: Bundle, at: int, body: int) -> int:
    """A bit for each ray that may reach a body's box. Rays from inside are spared the test."""
    low, high = scene.placements[body].low, scene.placements[body].high
    if _is_below(low, bundle.low) & _is_below(bundle.high, high):
        return lane_bits(load(wave.distance, at, BUNDLE) > 0)
    if not bundle.has_rates:
        _work_out_rates(scene, bundle)
    limit = load(wave.distance, at, BUNDLE) * FURTHER
    rate, ahead = load_columns(bundle.rate, 0, limit), load_columns(bundle.ahead, 0, limit)
    rays = PaddedRays(rate, ahead, load_columns(bundle.behind, 0, limit))
    return lane_bits(entering_each(rays, low, high, limit)[1])


@inline
def take_lowest(bits: int) -> tuple[int, int]:
    """The number of the lowest set bit, and the others. At bit 63, `bits - 1` would overflow."""
    return lowest_bit(bits), bits ^ 1 << lowest_bit(bits)


@inline
def _is_below(a: Vec3, b: Vec3) -> bool:
    return (a.x < b.x) & (a.y < b.y) & (a.z < b.z)


@routine
def _work_out_rates(scene: RayScene, bundle: Bundle) -> None:
    top, bundle.has_rates = scene.placements[len(scene.placements) - 1], True
    for lane in range(0, BUNDLE, _WIDTH):
        rays = padded(rays_about(bundle, lane, top, ramp(_WIDTH)))
        store_columns(bundle.rate, lane, rays.rate)
        store_columns(bundle.ahead, lane, rays.ahead)
        store_columns(bundle.behind, lane, rays.behind)
