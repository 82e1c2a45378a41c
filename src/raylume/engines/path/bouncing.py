"""One step of a wave: each ray that met a surface seeks a light from there, and bounces on."""

from typing import NamedTuple

from raylume.engines.path.arrivals import (
    Arrivals,
    Step,
    arrivals,
    bring,
    catch,
    guide,
    has_flag,
    vectors_of,
)
from raylume.engines.path.data import (
    AIMS_AT_LAMP,
    HAS_LEFT_TERRAIN,
    IS_CAUGHT,
    IS_DIRECT,
    IS_SHARP,
    IS_UNGUIDED,
    SEGMENT,
    WIDTH,
    Front,
    LightSample,
    PathTracer,
    Scratch,
)
from raylume.engines.path.light_samples import glow_density, sample_light, share_of
from raylume.engines.path.sequences import pair
from raylume.query.casting import rounded, set_rays
from raylume.query.wave import Wave
from raylume.shading.fog import fog_share
from raylume.shading.lighting import FAR, as_light
from raylume.shading.physical import details_of
from raylume.shading.response import absorbed
from raylume.shading.surface import Hit, Surface, surface_at
from raylume.shading.surroundings import has_terrain
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    dot,
    greater,
    inline,
    largest,
    lesser,
    select,
    splat,
    store,
    store_columns,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import SPRITE, World
from raylume.world.placed import ROUNDING, Placed
from raylume.world.view import View

_SURE_SEGMENTS = 2
"""After so many, Russian roulette ends dim paths and brightens the others to make up."""
_SURE_WEIGHT = 0.25
_NARROW = 1.0
"""A density of directions that only a glossy lobe reaches."""
_SHARPEST = 1e-9
"""The footprint of a ray. Its samples blur a texture as much as it needs."""
_LIGHT, _DIRECTION, _FATE, _OPACITY = range(2, 6)
"""The pairs of numbers that a step takes. The camera has taken two."""


class Meeting(NamedTuple):
    """Where a packet of rays has met one slot."""

    hit: Hit
    surface: Surface
    origin: Vec3
    distance: Floats
    facing: Floats  # the cosine between the ray and the outward normal
    side: Vec3  # the normal on the side that the ray came from
    offset: Vec3  # along that, clear of the surface


@inline
def bounce(
    stage: PathTracer, view: View, scratch: Scratch, step: Step, slot: int, rays: Array, at: int
) -> None:
    """Take a packet of rays that met one slot. Their sequels and shadow rays go to row `at`."""
    world, eye, (ray, came) = stage.world, view.eye, arrivals(step.now, rays)
    material, placed = material_of(world, slot), scratch.placed[world.slots[slot].body]
    met = _meeting(world, eye, placed, step.now.wave, slot, ray, came)
    point, zero = met.hit.point, splat(0.0, WIDTH)
    seed, phase = scratch.starts.seed[came.number], scratch.starts.phase[came.number]
    first_pair = 4 * step.number

    light = LightSample(came.direction, zero, came.direction * 0.0, zero)
    if stage.lights.summary.count:
        numbers, start = pair(seed, phase, first_pair + _LIGHT), point + met.offset
        light = sample_light(world, stage.lights, scratch.lights, eye, start, met.side, numbers)
    u, v = pair(seed, phase, first_pair + _DIRECTION)
    fate, lobe = pair(seed, phase, first_pair + _FATE)
    found = stage.scatter(world, placed, met.hit, met.surface, light, Vec3(u, v, lobe))

    passes = splat(material.is_additive != 0, WIDTH)
    if any_of(met.surface.alpha < 1):
        passes |= pair(seed, phase, first_pair + _OPACITY)[0] >= met.surface.alpha
    if material.is_catcher:
        passes = ~has_flag(came.state, IS_DIRECT)
    passes &= came.lanes
    weight = _shine(stage, view, scratch, step, met, came, found.emission, passes)

    scatters, state = came.lanes & ~has_flag(came.state, IS_CAUGHT) & ~passes, came.state
    if material.is_catcher:
        catch(stage, scratch, step, came, scatters, light, found)
        state |= select(scatters, IS_CAUGHT, 0)
    is_blurred = (found.density > 0) | (material.glass + material.mirror == 0)
    is_guide = scatters & has_flag(state, IS_UNGUIDED) & is_blurred
    if any_of(is_guide):
        depth = dot(point, view.forward)
        guide(scratch, step, came, is_guide, found.albedo * weight, found.normal, depth)
    state = (state & ~IS_DIRECT | (HAS_LEFT_TERRAIN if _is_terrain(world, slot) else 0)) + SEGMENT
    state &= select(is_guide, ~IS_UNGUIDED, -1)
    scatters &= state < world.air.max_depth * SEGMENT

    brought = weight * found.response * light.light * share_of(light.density, found.light_density)
    is_sought = scatters & (largest(brought) > 0)
    sought = state & select(found.light_density < _NARROW, ~IS_SHARP, -1)
    sought |= select(light.density == INF, AIMS_AT_LAMP, 0)
    shadows, reach = scratch.shadows, select(is_sought, light.distance, 0.0)
    set_rays(shadows.wave, at, eye, point + met.offset, light.direction, reach)
    store(shadows.paths.reach, at, reach)
    _carry(shadows, at, select(is_sought, brought, 0.0), zero, came.number, sought)

    weight *= found.weight
    state &= select((found.density > 0) & (found.density < _NARROW), ~IS_SHARP, -1)
    chance = lesser(largest(weight) * (1 / _SURE_WEIGHT), 1.0)
    chance = select(state < _SURE_SEGMENTS * SEGMENT, 1.0, chance)
    is_alive = passes | (scatters & (fate < chance) & (largest(weight) > 0))
    turned = found.direction, weight * (1 / greater(chance, 1e-20)), found.density, state
    straight = came.direction, came.weight, zero, came.state
    direction, weight, density, state = select(passes, straight, turned)
    origin = select(passes | found.goes_through, point - met.offset, point + met.offset)
    set_rays(step.following.wave, at, eye, origin, direction, select(is_alive, FAR, 0.0))
    _carry(step.following, at, weight, density, came.number, state)


@inline
def _meeting(
    world: World, eye: Vec3, placed: Placed, wave: Wave, slot: int, ray: Ints, came: Arrivals
) -> Meeting:
    base, distance = Vec3(rounded(eye.x), rounded(eye.y), rounded(eye.z)), wave.distance[ray]
    origin = vectors_of(wave.offsets, ray) - (eye - base)
    point = origin + came.direction * distance
    footprint = select(came.lanes, distance * _SHARPEST + 1e-30, INF)
    hit = Hit(slot, wave.face[ray], wave.u[ray], wave.v[ray], point, came.direction, footprint)
    surface = surface_at(world, eye, placed, hit)
    facing = dot(came.direction, surface.true_normal)
    margin = 2 * ROUNDING * (distance + largest(abs(point))) + placed.slop
    side = surface.true_normal * with_sign(1.0, -facing)
    return Meeting(hit, surface, origin, distance, facing, side, side * margin)


@inline
def _shine(
    stage: PathTracer,
    view: View,
    scratch: Scratch,
    step: Step,
    met: Meeting,
    came: Arrivals,
    emission: Vec3,
    passes: Mask,
) -> Vec3:
    """Bring a surface's own light. Returns the paths' weights, after any fog or tinted glass."""
    world, slot, surface, weight = stage.world, met.hit.slot, met.surface, came.weight
    material, is_direct = material_of(world, slot), has_flag(came.state, IS_DIRECT)
    if material.details and details_of(world, slot).thickness > 0:
        left = absorbed(details_of(world, slot).absorption, met.distance)
        weight *= select(met.facing > 0, left, 1.0)
    if any_of(largest(emission) > 0):
        placed, facing = scratch.placed[world.slots[slot].body], abs(met.facing)
        rival = glow_density(world, stage.lights, placed, slot, met.origin, met.distance, facing)
        emission *= share_of(came.density, rival)
    if _is_terrain(world, slot) and not material.is_unlit:
        own = as_light(world.air, lesser(surface.color * surface.ambient, 1.0))
        emission += select(has_flag(came.state, HAS_LEFT_TERRAIN), 0.0, own)
    emission *= surface.alpha * weight
    if world.air.fog_rate and any_of(is_direct):
        depth = dot(met.hit.point, view.forward)
        fog = select(is_direct & ~passes, fog_share(world.air, depth), 0.0)
        emission = emission * (1 - fog) + as_light(world.air, splat(world.air.fog, WIDTH)) * fog
        weight *= 1 - fog
    emission = select(came.lanes & ~has_flag(came.state, IS_CAUGHT), emission, 0.0)
    if any_of(largest(emission) > 0):
        bring(scratch, step, came, emission, splat(False, WIDTH))
    return weight


@inline
def _is_terrain(world: World, slot: int) -> bool:
    """Whether it belongs to a level or a map, which is lit before any path is traced."""
    body = world.bodies[world.slots[slot].body]
    return body.is_terrain or (body.kind == SPRITE and has_terrain(world))


@inline
def _carry(front: Front, at: int, weight: Vec3, density: Floats, number: Ints, state: Ints) -> None:
    store_columns(front.paths.weight, at, weight)
    store(front.paths.density, at, density)
    store(front.paths.number, at, number)
    store(front.paths.state, at, state)
