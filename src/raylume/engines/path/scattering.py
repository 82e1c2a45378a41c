"""Bouncing off a surface: a direction picked as its material would send light."""

from raylume.engines.path.data import WIDTH, LightSample, Scattering
from raylume.engines.path.sequences import axes_about, by_cosine, on_circle
from raylume.film.tallies import luminance
from raylume.shading.lighting import as_light, facing_normal, glint, reflection, refraction
from raylume.shading.lobes import Gloss, Lobes, lobes_of, scattered
from raylume.shading.microfacets import ggx_distribution, ggx_reach
from raylume.shading.physical import physical_surface
from raylume.shading.surface import Hit, Surface
from raylume.simd import (
    INF,
    PI,
    Floats,
    Vec3,
    any_of,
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
)
from raylume.world.attributes import material_of
from raylume.world.data import World
from raylume.world.optics import LAMBERTIAN
from raylume.world.placed import Placed


@inline
def scatter_plainly(
    world: World, placed: Placed, hit: Hit, surface: Surface, light: LightSample, numbers: Vec3
) -> Scattering:
    """For materials with no maps but a texture. `numbers.z` picks the lobe."""
    normal, color = facing_normal(surface, hit.direction), as_light(world.air, surface.color)
    return _plain(world, hit, surface, normal, color, light, numbers)


@routine
def scatter_in_detail(
    world: World, placed: Placed, hit: Hit, surface: Surface, light: LightSample, numbers: Vec3
) -> Scattering:
    material = material_of(world, hit.slot)
    normal, color = facing_normal(surface, hit.direction), as_light(world.air, surface.color)
    if material.details == LAMBERTIAN:
        return _plain(world, hit, surface, normal, color, light, numbers)
    physical = physical_surface(world, placed, hit, surface)
    if material.is_physical and not material.is_unlit:
        is_inside = (dot(hit.direction, surface.true_normal) > 0) & (physical.thickness > 0)
        ratio = select(
            physical.thickness > 0, select(is_inside, physical.ior, 1 / physical.ior), 1.0
        )
        found = _layered(lobes_of(physical, -hit.direction), ratio, light, numbers)
    else:
        found = _plain(world, hit, surface, physical.normal, color, light, numbers)
    _, response, light_density, direction, weight, density, goes_through, albedo, normal = found
    emission = found.emission + physical.emission
    return Scattering(
        emission, response, light_density, direction, weight, density, goes_through, albedo, normal
    )


@inline
def _plain(
    world: World,
    hit: Hit,
    surface: Surface,
    normal: Vec3,
    color: Vec3,
    light: LightSample,
    numbers: Vec3,
) -> Scattering:
    """Lambertian, with any share of a perfect mirror and of smooth glass."""
    material, mirror = material_of(world, hit.slot), surface.mirror
    matte = (1 - mirror * material.mirror_takes) * (1 - material.glass)
    emission, diffuse = splat(material.emission, WIDTH), color * matte
    if material.is_unlit or material.is_additive:
        emission, diffuse, matte = emission + diffuse, diffuse * 0.0, matte * 0.0
    direction, cosine = by_cosine(normal, numbers.x, numbers.y), dot(normal, light.direction)
    density, light_density = (
        greater(dot(normal, direction), 1e-6) * (1 / PI),
        greater(cosine, 0.0) * (1 / PI),
    )
    response, weight, goes_through = diffuse * light_density, diffuse, splat(False, WIDTH)
    if material.highlight > 0:  # It is a lamp's own reflection, so only lamps have one.
        lobe = glint(reflection(hit.direction, normal), light.direction, material.shininess)
        shine = lobe * lesser(light_density * 8, 1 / PI) * material.highlight
        response += select(light.density == INF, shine, 0.0)
    if material.glass > 0 or any_of(mirror > 0):
        glass = (1 - mirror) * material.glass
        total = greater(matte + mirror + glass, 1e-9)
        pick, is_outside = numbers.z * total, dot(hit.direction, surface.true_normal) < 0
        ratio = select(is_outside, 1 / material.ior, material.ior)
        onward, reflectance = _refracted(hit.direction, normal, ratio)
        is_matte, goes_through = pick < matte, pick >= total - glass * (1 - reflectance)
        sharp = select(goes_through, onward, reflection(hit.direction, normal))
        direction = select(is_matte, direction, sharp)
        weight = select(is_matte, color, select(goes_through, sqrt(color), 1.0))
        weight *= matte + mirror + glass
        density, light_density = select(is_matte, density, 0.0), light_density * (matte / total)
        density *= matte / total
    return Scattering(
        emission, response, light_density, direction, weight, density, goes_through, color, normal
    )


@inline
def _layered(lobes: Lobes, ratio: Floats, light: LightSample, numbers: Vec3) -> Scattering:
    """glTF's material. Each lobe is picked as often as it is bright."""
    gloss, coat, normal = lobes.gloss, lobes.coat, lobes.gloss.normal
    matte, through = luminance(lobes.diffuse + lobes.sheen), luminance(lobes.transmitted)
    shiny, coated = luminance(gloss.albedo), luminance(coat.albedo)
    scale = 1 / greater(matte + shiny + coated + through, 1e-20)
    chances, through = Vec3(matte, shiny, coated) * scale, through * scale
    is_matte, goes_through = numbers.z < chances.x, numbers.z > 1 - through
    is_coat = (numbers.z >= chances.x + chances.y) & (chances.z > 0) & ~goes_through
    axis, alpha = select(is_coat, (coat.normal, coat.alpha), (normal, gloss.alpha))
    facet = _visible_facet(axis, alpha, lobes.to_eye, numbers.x, numbers.y)
    direction = reflection(-lobes.to_eye, facet)
    direction = select(is_matte, by_cosine(normal, numbers.x, numbers.y), direction)
    reflected, density = _response(lobes, chances, direction)
    weight = reflected * select(density > 0, 1 / density, 0.0)
    if any_of(goes_through):
        onward, reflectance = _refracted(-lobes.to_eye, facet, ratio)
        # A thin wall scatters as its reflection does, and bends nothing.
        onward = select(ratio == 1, reflection(direction, normal), onward)
        is_trapped = (reflectance >= 1) & (ratio != 1)
        direction = select(goes_through & ~is_trapped, onward, direction)
        weight = select(goes_through, lobes.transmitted * (1 / greater(through, 1e-20)), weight)
        density = select(goes_through, 0.0, density)
        goes_through &= dot(direction, normal) < 0
    response, light_density = _response(lobes, chances, light.direction)
    albedo = lobes.diffuse + lobes.sheen + lobes.transmitted + gloss.albedo + coat.albedo
    return Scattering(
        normal * 0.0,
        response,
        light_density,
        direction,
        weight,
        density,
        goes_through,
        albedo,
        normal,
    )


@routine
def _response(lobes: Lobes, chances: Vec3, direction: Vec3) -> tuple[Vec3, Floats]:
    """The BRDF times the cosine, and the density with which `_layered` reflects that way."""
    half, cosine = unit(lobes.to_eye + direction), greater(dot(lobes.gloss.normal, direction), 0.0)
    density = chances.x * cosine * (1 / PI) + chances.y * _facet_density(lobes.gloss, half)
    if lobes.has_coat:
        density += chances.z * _facet_density(lobes.coat, half)
    return scattered(lobes, direction), density


@inline
def _facet_density(gloss: Gloss, half: Vec3) -> Floats:
    facets = ggx_distribution(dot(gloss.normal, half), gloss.alpha)
    return facets * 0.5 / (gloss.cosine + ggx_reach(gloss.cosine, gloss.alpha))


@inline
def _visible_facet(normal: Vec3, alpha: Floats, to_eye: Vec3, u: Floats, v: Floats) -> Vec3:
    """One of the GGX facets that a viewer sees, by a spherical cap (Dupuy and Benyoub, 2023)."""
    x, y = axes_about(normal)
    rise = greater(dot(to_eye, normal), 1e-3)
    seen = unit(Vec3(dot(to_eye, x) * alpha, dot(to_eye, y) * alpha, rise))
    height = mix(1.0, -seen.z, u)
    across, along = on_circle(sqrt(greater(1 - height * height, 0.0)), v)
    facet = seen + Vec3(across, along, height)
    return unit((x * facet.x + y * facet.y) * alpha + normal * facet.z)


@routine
def _refracted(direction: Vec3, normal: Vec3, ratio: Floats) -> tuple[Vec3, Floats]:
    """Snell's direction, and the share that is reflected instead, by Fresnel's own equations."""
    onward, cosine, beyond = refraction(direction, normal, ratio)
    across = (ratio * cosine - beyond) / (ratio * cosine + beyond)
    along = (cosine - ratio * beyond) / (cosine + ratio * beyond)
    return onward, (across * across + along * along) * 0.5
