"""What a surface shows of the light from all round it, where no ray is sent to look."""

from raylume.shading.lighting import reflection, sky_light
from raylume.shading.lobes import Gloss, Lobes
from raylume.shading.surface import Hit
from raylume.simd import (
    INF,
    Floats,
    Mask,
    Vec3,
    any_of,
    greater,
    inline,
    largest,
    lesser,
    mix,
    routine,
    splat,
    unit,
    width_of,
)
from raylume.world.data import World
from raylume.world.encoding import decoded
from raylume.world.environment import blurred_radiance, irradiance


@inline
def surrounding_light(
    world: World, hit: Hit, lobes: Lobes, ambient: Vec3, occlusion: Floats, gloss_share: Floats
) -> Vec3:
    """In linear light, as `ambient` is. Only `gloss_share` of the glossy reflection is wanted."""
    lanes, matte = hit.footprint < INF, lobes.diffuse + lobes.sheen
    glossy = lanes & (gloss_share > 0)
    light = _reflection(world, lobes.gloss, lobes.to_eye, ambient, occlusion, glossy) * gloss_share
    if lobes.has_coat:
        light += _reflection(world, lobes.coat, lobes.to_eye, ambient, occlusion, lanes)
    if any_of(lanes & (largest(matte) > 0)):
        light += matte * matte_light(world, lobes.gloss.normal, ambient) * occlusion
    return light


@inline
def in_light(world: World, shaded: Vec3) -> Vec3:
    """The reverse of `as_shaded`."""
    air = world.air
    return shaded if air.film_encoding == air.encoding else _decoded(shaded, air.film_encoding)


@routine
def _decoded(levels: Vec3, encoding: int) -> Vec3:
    return decoded(levels, encoding)


@routine
def matte_light(world: World, normal: Vec3, ambient: Vec3) -> Vec3:
    """What a white diffuse surface shows, in linear light."""
    if not world.air.has_environment:
        return ambient
    return _with_ambient(world, irradiance(world.optics, normal), ambient)


@inline
def _with_ambient(world: World, light: Vec3, ambient: Vec3) -> Vec3:
    """In a level or a map, `ambient` says how much of the light gets to a place."""
    is_dimmed = world.air.film_encoding != world.air.encoding
    return light * ambient if is_dimmed else light + ambient


@routine
def _reflection(
    world: World, gloss: Gloss, to_eye: Vec3, ambient: Vec3, occlusion: Floats, lanes: Mask
) -> Vec3:
    air, alpha = world.air, gloss.alpha
    mirrored = reflection(-to_eye, gloss.normal)
    # A rough lobe leans from the mirror's direction toward the normal.
    middle = unit(mix(mirrored, gloss.normal, alpha * (1.25 - 0.25 * alpha)))
    if air.has_environment:
        light = _with_ambient(world, blurred_radiance(world.optics, middle, alpha, lanes), ambient)
    elif air.film_encoding == air.encoding:  # The sky shows in what is smooth, as in a mirror.
        sky = sky_light(world, middle, greater(alpha, splat(1e-3, width_of(alpha))))
        light = mix(sky, ambient, alpha)
    else:
        light = ambient
    # A narrow lobe that leaves head-on escapes most of what shades a crease.
    openness = mix(lesser(occlusion + gloss.cosine * occlusion, 1.0), occlusion, alpha)
    return light * gloss.albedo * openness
