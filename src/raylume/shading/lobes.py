"""How a physical surface's layers share the light that leaves it toward one viewer.

From the top: a clear coat, sheen, a glossy reflection, and beneath that diffuse light or light
that passes through. Each layer gets what those above it do not reflect, and light that bounces
among facets is given back, so a white surface neither gains light nor loses any.
"""

from typing import NamedTuple

from raylume.shading.microfacets import (
    SMOOTHEST,
    SMOOTHEST_SHEEN,
    fresnel,
    ggx_albedo,
    ggx_distribution,
    ggx_visibility,
    head_on_reflectance,
    sheen_albedo,
    sheen_lobe,
)
from raylume.shading.physical import PhysicalSurface
from raylume.simd import (
    PI,
    Floats,
    Vec3,
    any_of,
    clamp,
    dot,
    greater,
    inline,
    largest,
    lesser,
    mix,
    splat,
    unit,
    width_of,
)

_COAT_REFLECTANCE = 0.04


class Gloss(NamedTuple):
    """A GGX lobe. Its reflectances hold the layer's share, and what bounces among facets."""

    normal: Vec3  # on the viewer's side
    cosine: Floats  # toward the viewer
    alpha: Floats
    head_on: Vec3
    grazing: Vec3
    albedo: Vec3  # what it shows under even white light


class Lobes(NamedTuple):
    """The colours, with the two glosses' albedos, add up to at most 1."""

    to_eye: Vec3
    diffuse: Vec3
    transmitted: Vec3  # without what a volume absorbs
    gloss: Gloss
    coat: Gloss
    sheen: Vec3
    sheen_roughness: Floats
    has_coat: bool  # in some lane
    has_sheen: bool


@inline
def lobes_of(surface: PhysicalSurface, to_eye: Vec3) -> Lobes:
    black = splat(Vec3(0, 0, 0), width_of(to_eye))
    cosine, left = _cosine(surface.normal, to_eye), splat(1.0, width_of(to_eye))
    coat, has_coat = Gloss(black, left, left, black, black, black), any_of(surface.clearcoat > 0)
    if has_coat:
        coat = _coat(surface, to_eye)
        left -= coat.albedo.x
    sheen, has_sheen = black, any_of(largest(surface.sheen_color) > 0)
    sheen_roughness = greater(surface.sheen_roughness, SMOOTHEST_SHEEN)
    if has_sheen:
        sheen = surface.sheen_color * (lesser(sheen_albedo(cosine, sheen_roughness), 1.0) * left)
        left -= largest(sheen)

    alpha = _alpha(surface.roughness)
    once, slant = ggx_albedo(cosine, alpha)
    reflectance = surface.specular_color * head_on_reflectance(surface.ior)
    dielectric = lesser(reflectance, 1.0) * surface.specular
    strongest, metal_share = largest(dielectric), left * surface.metallic
    gain, metal_gain = _gain(strongest, once), _gain(surface.color, once) * metal_share
    head_on = dielectric * (gain * (left - metal_share)) + surface.color * metal_gain
    grazing = metal_gain + surface.specular * (gain * (left - metal_share))
    albedo = mix(head_on, grazing, slant) * once
    gloss = Gloss(surface.normal, cosine, alpha, head_on, grazing, albedo)

    reflected = mix(strongest, surface.specular, slant) * gain * once
    beneath = surface.color * ((left - metal_share) * (1 - reflected))
    through = beneath * surface.transmission
    return Lobes(
        to_eye, beneath - through, through, gloss, coat, sheen, sheen_roughness, has_coat, has_sheen
    )


@inline
def scattered(lobes: Lobes, to_light: Vec3) -> Vec3:
    """The BRDF times the light's cosine. It leaves out what is transmitted."""
    gloss, half = lobes.gloss, unit(lobes.to_eye + to_light)
    cosine = greater(dot(gloss.normal, to_light), 0.0)
    total = lobes.diffuse * (cosine * (1 / PI)) + glossy(gloss, to_light, half)
    if lobes.has_coat:
        total += glossy(lobes.coat, to_light, half)
    if lobes.has_sheen:
        lobe = sheen_lobe(dot(gloss.normal, half), gloss.cosine, cosine, lobes.sheen_roughness)
        total += lobes.sheen * (lobe * cosine / sheen_albedo(gloss.cosine, lobes.sheen_roughness))
    return total


@inline
def glossy(gloss: Gloss, to_light: Vec3, half: Vec3) -> Vec3:
    """One lobe's part of `scattered`. `half` lies midway between the viewer and the light."""
    cosine = greater(dot(gloss.normal, to_light), 0.0)
    facets = ggx_distribution(dot(gloss.normal, half), gloss.alpha)
    seen = facets * ggx_visibility(gloss.cosine, cosine, gloss.alpha) * cosine
    return fresnel(gloss.head_on, gloss.grazing, dot(to_light, half)) * seen


@inline
def _coat(surface: PhysicalSurface, to_eye: Vec3) -> Gloss:
    normal, alpha = surface.clearcoat_normal, _alpha(surface.clearcoat_roughness)
    cosine, white = _cosine(normal, to_eye), Vec3(1, 1, 1) * surface.clearcoat
    once, slant = ggx_albedo(cosine, alpha)
    albedo = white * (mix(_COAT_REFLECTANCE, 1.0, slant) * once)
    return Gloss(normal, cosine, alpha, white * _COAT_REFLECTANCE, white, albedo)


@inline
def _gain(head_on: Floats, once: Floats) -> Floats:
    """Turquin's factor for the light that leaves after more bounces than one."""
    return 1 + head_on * (1 / once - 1)


@inline
def _cosine(normal: Vec3, to_eye: Vec3) -> Floats:
    """A smoothed or mapped normal may face a little away from the viewer."""
    return clamp(dot(normal, to_eye), 1e-3, 1.0)


@inline
def _alpha(roughness: Floats) -> Floats:
    return greater(roughness * roughness, SMOOTHEST * SMOOTHEST)
