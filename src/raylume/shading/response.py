"""What the tracer and the rasteriser show of a surface that has maps, physics or an environment."""

from typing import Any, NamedTuple

from raylume.shading.lighting import arriving, as_shaded, reflection, toward_light
from raylume.shading.lobes import Lobes, lobes_of, scattered
from raylume.shading.physical import PhysicalSurface, physical_surface
from raylume.shading.surface import Hit, Surface
from raylume.shading.surrounding_light import in_light, matte_light, surrounding_light
from raylume.simd import (
    INF,
    PI,
    Array,
    Floats,
    Mask,
    Vec3,
    any_of,
    clamp,
    dot,
    exp2,
    inline,
    largest,
    select,
    splat,
    width_of,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import World
from raylume.world.optics import LAMBERTIAN
from raylume.world.placed import Placed

_SHARP, _BLURRED = 0.1, 0.22
"""Between these roughnesses, a mirror ray gives way to the blurred surroundings."""


class Response(NamedTuple):
    """A plain material gets only its normal, its ambient light and its emission from here."""

    surface: Surface
    light: Vec3  # as if it were opaque
    transmitted: Vec3  # the share of what is behind it
    mirrored: Vec3  # the share of what a mirror ray finds
    roughness: Floats
    is_solid: Mask  # it bounds a volume, and so bends what it transmits


class Lamps(NamedTuple):
    """`lit_share(context, lamp, to_lamp, distance, lanes)` is the engine's test for shadows."""

    records: Array
    lit_share: Any
    context: Any


def is_plain(world: World) -> bool:
    """Whether nothing in it needs this shading."""
    optics = world.optics.value
    return len(optics.details) <= 1 and not len(optics.panoramas)


def gate_for(world: World, is_wanted: bool = False) -> Any:
    """What an engine calls this shading through, so that plain worlds never compile it."""
    return closed_gate if is_plain(world) and not is_wanted else _open_gate


@inline
def _open_gate(function: Any, arguments: tuple[Any, ...], otherwise: Any) -> Any:
    return function(*arguments)


@inline
def closed_gate(function: Any, arguments: tuple[Any, ...], otherwise: Any) -> Any:
    return otherwise


@inline
def needs_response(world: World, slot: int) -> bool:
    """A level's or a map's own surfaces keep their own light."""
    material = material_of(world, slot)
    if material.details != LAMBERTIAN:
        return True
    if not world.air.has_environment or material.is_unlit:
        return False
    return not world.bodies[world.slots[slot].body].is_terrain


@inline
def response_at(
    world: World, placed: Placed, hit: Hit, surface: Surface, lamps: Lamps, sends_rays: bool
) -> Response:
    """`sends_rays` says that the engine will follow a mirror ray from a smooth surface."""
    material, physical = material_of(world, hit.slot), physical_surface(world, placed, hit, surface)
    light, ambient = physical.emission, in_light(world, surface.ambient)
    facing, black = -dot(hit.direction, surface.true_normal), splat(Vec3(0, 0, 0), width_of(light))
    transmitted, mirrored, is_solid = black, black, physical.thickness > 0
    if material.is_physical:
        lobes = lobes_of(physical, -hit.direction)
        traced = _traced_share(physical, surface, hit.direction, facing) if sends_rays else black.x
        light += surrounding_light(world, hit, lobes, ambient, physical.occlusion, 1 - traced)
        if len(lamps.records):
            light += _lamp_light(lamps, hit, lobes)
        mirrored = lobes.gloss.albedo * (traced * physical.occlusion)
        if material.transmits:
            transmitted = lobes.transmitted * absorbed(physical.absorption, physical.thickness)
            is_leaving = is_solid & (facing < 0)  # The way in has taken the volume's whole toll.
            light, mirrored = select(is_leaving, (black, black), (light, mirrored))
            transmitted = select(is_leaving, 1.0, transmitted)
    else:
        ambient = matte_light(world, physical.normal, ambient) * physical.occlusion
    lit = Surface(
        physical.normal * with_sign(1.0, facing),
        surface.true_normal,
        surface.lift,
        surface.color,
        surface.alpha,
        surface.mirror,
        as_shaded(world.air, ambient),
        surface.id,
    )
    light = as_shaded(world.air, light)
    return Response(lit, light, transmitted, mirrored, physical.roughness, is_solid)


@inline
def absorbed(absorption: Vec3, distance: Floats) -> Vec3:
    """The share of each colour that is left after a distance through a volume."""
    lost = absorption * -distance
    return Vec3(exp2(lost.x), exp2(lost.y), exp2(lost.z))


@inline
def _traced_share(
    physical: PhysicalSurface, surface: Surface, direction: Vec3, facing: Floats
) -> Floats:
    """A bent normal may send the mirror ray into the surface, where it is of no use."""
    share = clamp((_BLURRED - physical.roughness) * (1 / (_BLURRED - _SHARP)), 0.0, 1.0)
    mirrored = reflection(direction, physical.normal)
    return select(dot(mirrored, surface.true_normal) * facing > 0, share, 0.0)


@inline
def _lamp_light(lamps: Lamps, hit: Hit, lobes: Lobes) -> Vec3:
    light = splat(Vec3(0, 0, 0), width_of(hit.point))
    for lamp in lamps.records:
        if not largest(lamp.color):
            continue
        to_lamp, distance = toward_light(lamp, hit.point)
        lanes = (dot(lobes.gloss.normal, to_lamp) > 0) & (hit.footprint < INF)
        if any_of(lanes):
            # An intensity of 1 shows a white surface as white.
            share = arriving(lamp, to_lamp, distance) * PI
            share *= lamps.lit_share(lamps.context, lamp, to_lamp, distance, lanes)
            light += scattered(lobes, to_lamp) * lamp.color * share
    return light
