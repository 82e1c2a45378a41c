"""One step of a wave: each ray that met a surface seeks a light from there, and bounces on."""

from typing import NamedTuple

from raylume.engines.path.data import (
    AIMS_AT_LAMP,
    HAS_LEFT_TERRAIN,
    IS_CAUGHT,
    IS_DIRECT,
    IS_UNGUIDED,
    SEGMENT,
    WIDTH,
    Front,
    LightSample,
    PathTracer,
    Scattering,
    Scratch,
)
from raylume.engines.path.light_samples import from_afar, glow_density, sample_light, share_of
from raylume.engines.path.scattering import absorbed
from raylume.engines.path.sequences import pair
from raylume.film.tallies import luminance
from raylume.query.casting import rounded, set_rays
from raylume.shading.fog import fog_share
from raylume.shading.lighting import FAR, as_light
from raylume.shading.physical import details_of
from raylume.shading.surface import Hit, surface_at
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    column_of,
    dot,
    greater,
    inline,
    lane_bits,
    largest,
    lesser,
    load,
    lowest_bit,
    ramp,
    routine,
    select,
    splat,
    store,
    store_columns,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import SPRITE, World
from raylume.world.placed import ROUNDING
from raylume.world.view import View

_SURE_SEGMENTS = 2
"""After so many, Russian roulette ends dim paths and brightens the others to make up."""
_SURE_WEIGHT = 0.5
_SHARPEST = 1e-9
"""The footprint of a ray. Its samples blur a texture as much as it needs."""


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


@inline
def arrivals(front: Front, rays: Array) -> tuple[Ints, Arrivals]:
    """The first packet of a list of rays: their numbers, and what they carry."""
    lanes, paths = ramp(WIDTH) < len(rays), front.paths
    ray = rays[select(lanes, ramp(WIDTH), 0)] if len(rays) < WIDTH else load(rays, 0, WIDTH)
    direction, weight = _vectors(front.wave.directions, ray), column_of(paths.weight, ray)
    return ray, Arrivals(
        lanes, paths.number[ray], paths.state[ray], direction, weight, paths.density[ray]
    )


@inline
def _vectors(numbers: Array, ray: Ints) -> Vec3:
    return Vec3(numbers[3 * ray], numbers[1:][3 * ray], numbers[2:][3 * ray])


@inline
def _has(state: Ints, flag: int) -> Mask:
    return state & flag != 0


@inline
def _lane(vector: Vec3, lane: int) -> Vec3:
    return Vec3(vector.x[lane], vector.y[lane], vector.z[lane])


@inline
def escape(stage: PathTracer, scratch: Scratch, step: Step, rays: Array) -> None:
    """End a packet of paths in the sky."""
    _, came = arrivals(step.now, rays)
    air, is_direct = stage.world.air, _has(came.state, IS_DIRECT)
    light = from_afar(stage.world, stage.lights, came.direction, came.density, is_direct)
    # A level's or a map's own light already holds the sky's.
    unlit_share = greater(1 - air.ambient, 0.0)
    light *= came.weight * select(_has(came.state, HAS_LEFT_TERRAIN), unlit_share, 1.0)
    if air.is_transparent:
        light = select(is_direct, 0.0, light)
    _bring(scratch, step, came, light, is_direct if air.is_transparent else splat(False, WIDTH))
    is_through_glass = came.lanes & (came.state & (IS_UNGUIDED | IS_DIRECT) == IS_UNGUIDED)
    if any_of(is_through_glass):
        nothing = came.direction * 0.0
        _guide(scratch, step, came, is_through_glass, lesser(light, 1.0), nothing, nothing.x)


@routine
def _bring(scratch: Scratch, step: Step, came: Arrivals, light: Vec3, is_uncovered: Mask) -> None:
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
        row = scratch.starts.light[number]
        row[0], row[1], row[2] = row[0] + light.x, row[1] + light.y, row[2] + light.z


@routine
def _guide(
    scratch: Scratch,
    step: Step,
    came: Arrivals,
    lanes: Mask,
    albedo: Vec3,
    normal: Vec3,
    depth: Floats,
) -> None:
    """Tell the denoiser what these paths show."""
    bits = lane_bits(lanes)
    while bits:
        lane, bits = lowest_bit(bits), bits & (bits - 1)
        tally = step.tallies[scratch.starts.pixel[came.number[lane]]]
        tally.albedo += _lane(albedo, lane)
        tally.normal += _lane(normal, lane)
        tally.depth += depth[lane]


@inline
def bounce(
    stage: PathTracer, view: View, scratch: Scratch, step: Step, slot: int, rays: Array, at: int
) -> None:
    """Take a packet of rays that met one slot. Their sequels and shadow rays go to row `at`."""
    world, wave, lights = stage.world, step.now.wave, stage.lights
    material, body = material_of(world, slot), world.slots[slot].body
    placed, (ray, came) = scratch.placed[body], arrivals(step.now, rays)
    eye, distance, direction = view.eye, wave.distance[ray], came.direction
    origin = _vectors(wave.offsets, ray) - (
        eye - Vec3(rounded(eye.x), rounded(eye.y), rounded(eye.z))
    )
    point = origin + direction * distance
    footprint = select(came.lanes, distance * _SHARPEST + 1e-30, INF)
    hit = Hit(slot, wave.face[ray], wave.u[ray], wave.v[ray], point, direction, footprint)
    surface = surface_at(world, eye, placed, hit)
    facing = dot(direction, surface.true_normal)
    margin = 2 * ROUNDING * (distance + largest(abs(point))) + placed.slop
    offset = surface.true_normal * with_sign(margin, -facing)

    seed, phase, dimension = (
        scratch.starts.seed[came.number],
        scratch.starts.phase[came.number],
        4 * step.number,
    )
    (light_pick, lobe_pick), (u, v) = (
        pair(seed, phase, dimension + 2),
        pair(seed, phase, dimension + 3),
    )
    zero = splat(0.0, WIDTH)
    light = LightSample(direction, zero, direction * 0.0, zero)
    if lights.summary.count:
        across, along = pair(seed, phase, dimension + 4)
        numbers = Vec3(across, along, light_pick)
        light = sample_light(world, lights, scratch.lights, eye, point + offset, numbers)
    found = stage.scatter(world, placed, hit, surface, light, Vec3(u, v, lobe_pick))

    weight, state, alpha = came.weight, came.state, surface.alpha
    is_direct, is_solid = _has(state, IS_DIRECT), came.lanes & ~_has(state, IS_CAUGHT)
    survives, passes = zero, splat(material.is_additive != 0, WIDTH)
    if step.number >= _SURE_SEGMENTS - 1 or any_of(alpha < 1):
        survives, opacity_pick = pair(seed, phase, dimension + 5)
        passes |= opacity_pick >= alpha
    if material.is_catcher:
        passes = ~is_direct
    if material.details and details_of(world, slot).thickness > 0:
        weight *= select(facing > 0, absorbed(details_of(world, slot).absorption, distance), 1.0)
    emission = found.emission
    if any_of(largest(emission) > 0):
        rival = glow_density(world, lights, placed, slot, origin, distance, abs(facing))
        emission *= share_of(came.density, rival)
    is_terrain = world.bodies[body].is_terrain or (
        has_own_light(world) and world.bodies[body].kind == SPRITE
    )
    if is_terrain and not material.is_unlit:
        own = as_light(world.air, lesser(surface.color * surface.ambient, 1.0))
        emission += select(_has(state, HAS_LEFT_TERRAIN), 0.0, own)
    emission, depth = emission * alpha * weight, dot(point, view.forward)
    if world.air.fog_rate and any_of(is_direct):
        fog = select(is_direct & ~passes, fog_share(world.air, depth), 0.0)
        emission = emission * (1 - fog) + as_light(world.air, splat(world.air.fog, WIDTH)) * fog
        weight *= 1 - fog
    if any_of(is_solid & (largest(emission) > 0)):
        _bring(scratch, step, came, select(is_solid, emission, 0.0), splat(False, WIDTH))

    scatters = is_solid & ~passes
    if material.is_catcher:
        _catch(stage, scratch, step, came, scatters, light, found)
        state |= select(scatters, IS_CAUGHT, 0)
    is_guide = (
        scatters
        & _has(state, IS_UNGUIDED)
        & ((found.density > 0) | (material.glass + material.mirror == 0))
    )
    if any_of(is_guide):
        _guide(scratch, step, came, is_guide, found.albedo * weight, found.normal, depth)
    turned = (state & ~IS_DIRECT | (HAS_LEFT_TERRAIN if is_terrain else 0)) + SEGMENT
    turned &= select(is_guide, ~IS_UNGUIDED, -1)
    may_go_on = scatters & (turned < world.air.max_depth * SEGMENT)

    brought = weight * found.response * light.light * share_of(light.density, found.light_density)
    is_sought = may_go_on & (largest(brought) > 0)
    aim = select(light.density == INF, AIMS_AT_LAMP, 0)
    shadows, reach = scratch.shadows, select(is_sought, light.distance, 0.0)
    set_rays(shadows.wave, at, eye, point + offset, light.direction, reach)
    store(shadows.paths.reach, at, reach)
    _carry(shadows, at, select(is_sought, brought, 0.0), zero, came.number, turned | aim)

    onward = weight * found.weight
    if step.number >= _SURE_SEGMENTS - 1:
        chance = lesser(largest(onward) * (1 / _SURE_WEIGHT), 1.0)
        chance = select(turned < _SURE_SEGMENTS * SEGMENT, 1.0, chance)
        may_go_on &= survives < chance
        onward *= 1 / greater(chance, 1e-20)
    passes &= came.lanes
    is_alive = passes | (may_go_on & (largest(onward) > 0))
    straight = direction, came.weight, zero, came.state
    direction, onward, density, state = select(
        passes, straight, (found.direction, onward, found.density, turned)
    )
    origin = select(passes | found.goes_through, point - offset, point + offset)
    set_rays(step.following.wave, at, eye, origin, direction, select(is_alive, FAR, 0.0))
    _carry(step.following, at, onward, density, came.number, state)


@inline
def has_own_light(world: World) -> bool:
    """Whether the scene is a level or a map, which is lit before any path is traced."""
    return len(world.grid.cells) + len(world.bsp.faces) > 0


@inline
def _carry(front: Front, at: int, weight: Vec3, density: Floats, number: Ints, state: Ints) -> None:
    store_columns(front.paths.weight, at, weight)
    store(front.paths.density, at, density)
    store(front.paths.number, at, number)
    store(front.paths.state, at, state)


@routine
def _catch(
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
