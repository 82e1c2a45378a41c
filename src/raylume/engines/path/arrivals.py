"""Packets of rays that have arrived somewhere, and what they add to their pixels' tallies."""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.engines.path.data import (
    HAS_LEFT_TERRAIN,
    IS_CAUGHT,
    IS_DIRECT,
    IS_SHARP,
    IS_UNGUIDED,
    WIDTH,
    Front,
    LightSample,
    PathTracer,
    Scattering,
    Scratch,
)
from raylume.engines.path.light_samples import from_afar, share_of
from raylume.film.tallies import luminance
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    Record,
    Vec3,
    any_of,
    column_of,
    greater,
    inline,
    lane_bits,
    largest,
    lesser,
    load,
    local,
    lowest_bit,
    ramp,
    routine,
    select,
    splat,
    store,
    store_columns,
)


class Step(NamedTuple):
    """The rays that have just been cast, and where their sequels go."""

    now: Front
    following: Front
    tallies: Array
    number: int  # from 0, for camera rays


class Arrivals(NamedTuple):
    """A packet of rays, in which only some `lanes` count."""

    lanes: Mask
    number: Ints
    state: Ints
    direction: Vec3
    weight: Vec3
    density: Floats


class _Shown(Record):
    """A packet in memory, where one lane is quick to reach."""

    pixel: Annotated[Array, np.int32, WIDTH]
    albedo: Annotated[Array, np.float32, 3, WIDTH]
    normal: Annotated[Array, np.float32, 3, WIDTH]
    depth: Annotated[Array, np.float32, WIDTH]


@inline
def arrivals(front: Front, rays: Array) -> tuple[Ints, Arrivals]:
    """The first packet of a list of rays: their numbers, and what they carry."""
    lanes, paths = ramp(WIDTH) < len(rays), front.paths
    ray = rays[select(lanes, ramp(WIDTH), 0)] if len(rays) < WIDTH else load(rays, 0, WIDTH)
    direction, weight = vectors_of(front.wave.directions, ray), column_of(paths.weight, ray)
    return ray, Arrivals(
        lanes, paths.number[ray], paths.state[ray], direction, weight, paths.density[ray]
    )


@inline
def vectors_of(numbers: Array, ray: Ints) -> Vec3:
    return Vec3(numbers[3 * ray], numbers[1:][3 * ray], numbers[2:][3 * ray])


@inline
def has_flag(state: Ints, flag: int) -> Mask:
    return state & flag != 0


@inline
def _lane(vector: Vec3, lane: int) -> Vec3:
    return Vec3(vector.x[lane], vector.y[lane], vector.z[lane])


@inline
def escape(stage: PathTracer, scratch: Scratch, step: Step, rays: Array) -> None:
    """End a packet of paths in the sky."""
    _, came = arrivals(step.now, rays)
    air, is_direct = stage.world.air, has_flag(came.state, IS_DIRECT)
    light = from_afar(stage.world, stage.lights, came.direction, came.density, is_direct)
    # A level's or a map's own light already holds the sky's.
    unlit_share = greater(1 - air.ambient, 0.0)
    light *= came.weight * select(has_flag(came.state, HAS_LEFT_TERRAIN), unlit_share, 1.0)
    if air.is_transparent:
        light = select(is_direct, 0.0, light)
    bring(scratch, step, came, light, is_direct if air.is_transparent else splat(False, WIDTH))
    is_through_glass = came.lanes & (came.state & (IS_UNGUIDED | IS_DIRECT) == IS_UNGUIDED)
    if any_of(is_through_glass):
        nothing = came.direction * 0.0
        guide(scratch, step, came, is_through_glass, lesser(light, 1.0), nothing, nothing.x)


@routine
def bring(scratch: Scratch, step: Step, came: Arrivals, light: Vec3, is_uncovered: Mask) -> None:
    """Add light to the paths that found it. What is seen directly is kept from the denoiser."""
    lanes = lane_bits(came.lanes & ((largest(light) > 0) | is_uncovered))
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        if is_uncovered[lane]:
            step.tallies[scratch.starts.pixel[came.number[lane]]].uncovered += 1
        bring_one(scratch, step.tallies, came.number[lane], came.state[lane], _lane(light, lane))


@inline
def bring_one(scratch: Scratch, tallies: Array, number: int, state: int, light: Vec3) -> None:
    if state & IS_CAUGHT:
        tallies[scratch.starts.pixel[number]].shadowed += luminance(light)
    elif state & IS_DIRECT:
        tallies[scratch.starts.pixel[number]].glow += light
    else:
        if state & IS_SHARP and largest(light) > scratch.starts.dazzle:
            kept = light * (scratch.starts.dazzle / largest(light))
            tallies[scratch.starts.pixel[number]].glow += light - kept
            light = kept
        row = scratch.starts.light[number]
        row[0], row[1], row[2] = row[0] + light.x, row[1] + light.y, row[2] + light.z


@routine
def guide(
    scratch: Scratch,
    step: Step,
    came: Arrivals,
    lanes: Mask,
    albedo: Vec3,
    normal: Vec3,
    depth: Floats,
) -> None:
    """Tell the denoiser what these paths show."""
    bits, shown = lane_bits(lanes), local(_Shown, 1)[0]
    store(shown.pixel, 0, scratch.starts.pixel[came.number])
    store_columns(shown.albedo, 0, albedo)
    store_columns(shown.normal, 0, normal)
    store(shown.depth, 0, depth)
    while bits:
        lane, bits = lowest_bit(bits), bits & (bits - 1)
        tally = step.tallies[shown.pixel[lane]]
        tally.guided += 1
        tally.albedo += column_of(shown.albedo, lane)
        tally.normal += column_of(shown.normal, lane)
        tally.depth += shown.depth[lane]


@routine
def catch(
    stage: PathTracer,
    scratch: Scratch,
    step: Step,
    came: Arrivals,
    lanes: Mask,
    light: LightSample,
    found: Scattering,
) -> None:
    """On a shadow catcher, note the light that would arrive if nothing stood in its way."""
    world, nowhere = stage.world, splat(False, WIDTH)
    sought = found.response * light.light * share_of(light.density, found.light_density)
    bounced = found.weight * from_afar(world, stage.lights, found.direction, found.density, nowhere)
    unshadowed = luminance(select(largest(sought) > 0, sought, 0.0) + bounced)
    behind = from_afar(world, stage.lights, came.direction, came.density, lanes)
    bits = lane_bits(lanes)
    while bits:
        lane, bits = lowest_bit(bits), bits & (bits - 1)
        tally = step.tallies[scratch.starts.pixel[came.number[lane]]]
        tally.caught += 1
        tally.unshadowed += unshadowed[lane]
        tally.behind += _lane(behind, lane)
