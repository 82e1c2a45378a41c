"""Light from lamps and from the sky."""

from raylume.simd import (
    TAU,
    Floats,
    Vec3,
    clamp,
    cross,
    dot,
    greater,
    inline,
    lesser,
    mix,
    routine,
    select,
    splat,
    sqrt,
    unit,
    width_of,
)
from raylume.world.data import NONE, Atmosphere, LightRecord, World
from raylume.world.encoding import channels_of, decoded
from raylume.world.sampling import panorama_u, sample

FAR = 1e30


@inline
def toward_light(lamp: LightRecord, point: Vec3) -> tuple[Vec3, Floats]:
    """The direction and the distance."""
    if lamp.is_sun:
        return splat(lamp.place, width_of(point)), splat(FAR, width_of(point))
    offset = lamp.place - point
    distance = sqrt(dot(offset, offset) + 1e-37)
    return offset * (1 / distance), distance


@inline
def faded(lamp: LightRecord, share: Floats, distance: Floats) -> Floats:
    return share / (1 + distance * distance * lamp.falloff) if lamp.falloff else share


@inline
def glint(mirrored: Vec3, to_lamp: Vec3, shininess: Floats) -> Floats:
    """Phong's highlight, with Schlick's quick stand-in for raising to a power."""
    cosine = greater(dot(mirrored, to_lamp), 0.0)
    lobe = cosine / (shininess * 0.25 * (1 - lesser(cosine, 1.0)) + cosine + 1e-9)
    return (lobe * lobe) * (lobe * lobe)


@inline
def sky_light(world: World, direction: Vec3, spread: Floats) -> Vec3:
    air = world.air
    rise = dot(direction, world.up)
    if air.panorama != NONE:
        return _panorama(world, direction, rise, spread)
    above, below = air.zenith - air.horizon, air.horizon - air.nadir
    return air.horizon + above * greater(rise, 0.0) + below * lesser(rise, 0.0)


@routine
def _panorama(world: World, direction: Vec3, rise: Floats, spread: Floats) -> Vec3:
    east = unit(Vec3(1, 0, 0) - world.up * world.up.x) if abs(world.up.x) < 0.9 else Vec3(0, 1, 0)
    u = panorama_u(dot(direction, east), dot(direction, cross(world.up, east)))
    full = world.atlas.mips[world.air.panorama, 0]
    height = rise / sqrt(greater(1 - rise * rise, 1e-12)) * (full.width / (TAU * full.height))
    v = clamp(1 - height, 0.5 / full.height, 1 - 0.5 / full.height)
    texel = sample(world.atlas, world.air.panorama, u, v, spread * (1 / TAU), True)
    return decoded(channels_of(texel), world.air.encoding)


@inline
def fogged(air: Atmosphere, light: Vec3, depth: Floats) -> Vec3:
    """The sky, at an infinite depth, stays clear."""
    amount = clamp((depth - air.fog_start) * air.fog_rate, 0.0, 1.0)
    return mix(light, air.fog, select(depth < FAR, amount, 0.0))
