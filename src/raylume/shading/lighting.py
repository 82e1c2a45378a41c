"""Light from lamps and from the sky.

A surface shows its `own_light`, plus `reflected_light` for each lamp that is not in shadow.
"""

from typing import NamedTuple

from raylume.shading.fog import fog_share
from raylume.shading.surface import Surface
from raylume.simd import (
    TAU,
    Floats,
    Mask,
    Vec3,
    any_of,
    clamp,
    cross,
    dot,
    greater,
    inline,
    largest,
    lesser,
    mix,
    routine,
    splat,
    sqrt,
    unit,
    width_of,
    with_sign,
)
from raylume.world.data import NONE, Atmosphere, LightRecord, MaterialRecord, World
from raylume.world.encoding import channels_of, decoded, levels_of
from raylume.world.environment import SPREAD_PER_ALPHA, blurred_radiance
from raylume.world.map_sky import own_sky, sky_fog
from raylume.world.sampling import panorama_u, sample

FAR = 1e30


class Reflectance(NamedTuple):
    """How the surfaces in a packet send a lamp's light toward the viewer."""

    normal: Vec3  # on the viewer's side
    mirrored: Vec3  # the viewer's ray, reflected about it
    diffuse: Vec3
    highlight: Floats
    shininess: Floats


@inline
def reflection(direction: Vec3, normal: Vec3) -> Vec3:
    return direction - normal * (2 * dot(direction, normal))


@inline
def refraction(direction: Vec3, normal: Vec3, ratio: Floats) -> tuple[Vec3, Floats, Floats]:
    """Snell's direction, and the cosines before and beyond. The last is 0 if no light passes."""
    cosine = greater(-dot(direction, normal), 1e-6)
    beyond = sqrt(greater(1 - ratio * ratio * (1 - cosine * cosine), 0.0))
    return unit(direction * ratio + normal * (ratio * cosine - beyond)), cosine, beyond


@inline
def facing_normal(surface: Surface, direction: Vec3) -> Vec3:
    """The shading normal, on the side that a ray comes from."""
    return surface.normal * with_sign(1.0, -dot(direction, surface.true_normal))


@inline
def own_light(material: MaterialRecord, color: Vec3, ambient: Vec3) -> Vec3:
    """What a surface shows with no lamp on it, besides its material's emission."""
    return color if material.is_unlit else color * ambient


@inline
def reflected_light(
    lamp: LightRecord, to_lamp: Vec3, distance: Floats, reflectance: Reflectance
) -> Vec3:
    """What one lamp adds where nothing is in its way. `toward_light` gives the middle two."""
    cosine = greater(dot(reflectance.normal, to_lamp), 0.0)
    reflected = reflectance.diffuse * cosine
    if any_of(reflectance.highlight > 0):
        lobe = highlight_of(reflectance.mirrored, to_lamp, cosine, reflectance.shininess)
        reflected += reflectance.highlight * lobe
    return reflected * lamp.color * arriving(lamp, to_lamp, distance)


@inline
def toward_light(lamp: LightRecord, point: Vec3) -> tuple[Vec3, Floats]:
    """The direction and the distance."""
    if lamp.is_sun:
        return splat(lamp.place, width_of(point)), splat(FAR, width_of(point))
    offset = lamp.place - point
    distance = sqrt(dot(offset, offset) + 1e-37)
    return offset * (1 / distance), distance


@inline
def arriving(lamp: LightRecord, to_lamp: Vec3, distance: Floats) -> Floats:
    """The share of a lamp's colour that gets to a point, by its falloff, range and cone."""
    share = faded(lamp, 1.0, distance)
    if lamp.cone_slope or lamp.per_range:
        share *= confined(lamp, to_lamp, distance)
    return share


@inline
def faded(lamp: LightRecord, share: Floats, distance: Floats) -> Floats:
    return share / (1 + distance * distance * lamp.falloff) if lamp.falloff else share


@routine
def confined(lamp: LightRecord, to_lamp: Vec3, distance: Floats) -> Floats:
    """glTF's soft ends to a light's cone and to its range."""
    cone = clamp(lamp.cone_offset - dot(to_lamp, lamp.axis) * lamp.cone_slope, 0.0, 1.0)
    way = lesser(distance * lamp.per_range, 1.0)
    return cone * cone * (1 - (way * way) * (way * way))


@inline
def highlight_of(mirrored: Vec3, to_lamp: Vec3, cosine: Floats, shininess: Floats) -> Floats:
    """The `glint`, fading as the lamp's `cosine` with the normal nears 0."""
    return glint(mirrored, to_lamp, shininess) * lesser(cosine * 8, 1.0)


@inline
def glint(mirrored: Vec3, to_lamp: Vec3, shininess: Floats) -> Floats:
    """Phong's highlight, with Schlick's quick stand-in for raising to a power."""
    cosine = greater(dot(mirrored, to_lamp), 0.0)
    lobe = cosine / (shininess * 0.25 * (1 - lesser(cosine, 1.0)) + cosine + 1e-9)
    return (lobe * lobe) * (lobe * lobe)


@inline
def sky_light(world: World, direction: Vec3, spread: Floats) -> Vec3:
    air = world.air
    if air.shows_environment:
        return environment_light(world, direction, spread, splat(True, width_of(spread)))
    if air.has_own_sky:
        texels = own_sky(world.bsp, direction, world.bsp.settings.time)
        return mix(channels_of(texels), air.fog, sky_fog(world))
    rise = dot(direction, world.up)
    if air.panorama != NONE:
        return _panorama(world, direction, rise, spread)
    return sky_gradient(air, rise)


@inline
def has_even_sky(air: Atmosphere) -> bool:
    """Whether every ray that meets nothing brings back the same light."""
    if air.has_environment or air.panorama != NONE:
        return False
    return not largest(abs(air.zenith - air.horizon) + abs(air.horizon - air.nadir))


@inline
def sky_gradient(air: Atmosphere, rise: Floats) -> Vec3:
    """`rise` is the sine of the angle above the horizon."""
    above, below = air.zenith - air.horizon, air.horizon - air.nadir
    return air.horizon + above * greater(rise, 0.0) + below * lesser(rise, 0.0)


@routine
def environment_light(world: World, direction: Vec3, spread: Floats, lanes: Mask) -> Vec3:
    light = blurred_radiance(world.optics, direction, spread * (1 / SPREAD_PER_ALPHA), lanes)
    return as_shaded(world.air, light)


@inline
def as_shaded(air: Atmosphere, light: Vec3) -> Vec3:
    """Linear light as the numbers that shading works with, which in a level or a map are levels."""
    return light if air.film_encoding == air.encoding else _levels(light, air.film_encoding)


@routine
def _levels(light: Vec3, encoding: int) -> Vec3:
    return levels_of(clamp(light, 0.0, 1.0), encoding)


@inline
def as_light(air: Atmosphere, shaded: Vec3) -> Vec3:
    """The reverse of `as_shaded`."""
    return shaded if air.film_encoding == air.encoding else decoded(shaded, air.film_encoding)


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
    return mix(light, air.fog, fog_share(air, depth))
