"""The terms of glTF's model of a rough surface, for scalars and packets alike.

`alpha` is the square of the roughness. Cosines are with the normal, and are not negative.
"""

from typing import Any

from raylume.simd import PI, TAU, Floats, clamp, exp2, greater, inline, lesser, log2, sqrt

SMOOTHEST = 0.03
"""Below this roughness, float32 cannot tell the peak of a highlight from its foot."""
SMOOTHEST_SHEEN = 0.25


@inline
def ggx_distribution(half_cosine: Floats, alpha: Floats) -> Floats:
    """The density of facets that face along the half vector (Trowbridge and Reitz)."""
    square = lesser(half_cosine * half_cosine, 1.0)
    peak = alpha / (1 - square + square * alpha * alpha)
    return peak * peak * (1 / PI)


@inline
def ggx_visibility(eye_cosine: Floats, light_cosine: Floats, alpha: Floats) -> Floats:
    """Smith's height-correlated masking and shadowing, over four times the two cosines."""
    eye, light = ggx_reach(eye_cosine, alpha), ggx_reach(light_cosine, alpha)
    return 0.5 / (light_cosine * eye + eye_cosine * light + 1e-12)


@inline
def ggx_reach(cosine: Floats, alpha: Floats) -> Floats:
    """From one direction, `2 * cosine / (cosine + reach)` of the facets are not masked."""
    return sqrt(alpha * alpha + (1 - alpha * alpha) * (cosine * cosine))


@inline
def fresnel(head_on: Any, grazing: Any, cosine: Floats) -> Any:
    """Schlick's reflectance, for numbers or colours."""
    return head_on + (grazing - head_on) * slant_of(cosine)


@inline
def slant_of(cosine: Floats) -> Floats:
    """How far Schlick's reflectance has gone from its head-on value toward its grazing one."""
    rest = 1 - cosine
    return rest * (rest * rest) * (rest * rest)


@inline
def head_on_reflectance(ior: Floats) -> Floats:
    root = (ior - 1) / (ior + 1)
    return root * root


@inline
def ggx_albedo(cosine: Floats, alpha: Floats) -> tuple[Floats, Floats]:
    """The share of light that leaves perfect facets after one bounce, and its mean `slant_of`.

    Both are least-squares fits to the integrals, within 0.03 except at grazing angles.
    """
    rest = 1 - cosine
    s = alpha * rest / (cosine + alpha)  # On smooth surfaces, masking depends on this alone.
    tail = 8.9607 * alpha - 6.5104 + s * (4.1024 - 5.6899 * alpha)
    lost = alpha * (0.1509 + alpha * (1.3361 - 0.795 * alpha))
    lost += s * (0.0511 - 0.3109 * alpha + s * (2.6054 - 3.9404 * alpha + s * tail))
    sharp = 1 + s * (1.68 * alpha - 0.4621 + s * (1.8505 - 2.4411 * alpha))
    slant = slant_of(cosine) * sharp + s * rest * (0.1205 - 2.2461 * s + 0.4828 * alpha)
    return 1 - lost, clamp(slant, 0.0, 1.0)


@inline
def sheen_lobe(
    half_cosine: Floats, eye_cosine: Floats, light_cosine: Floats, roughness: Floats
) -> Floats:
    """Fibres: the distribution of Estevez and Kulla, times the visibility of Ashikhmin."""
    power = 1 / (roughness * roughness)
    fibres = exp2(0.5 * power * log2(greater(1 - half_cosine * half_cosine, 1e-9)))
    hidden = light_cosine + eye_cosine - light_cosine * eye_cosine
    return (2 + power) * fibres / (4 * TAU * hidden + 1e-9)


@inline
def sheen_albedo(cosine: Floats, roughness: Floats) -> Floats:
    """A fit to the integral of `sheen_lobe`, within 0.03. It passes 1 at grazing angles."""
    x, y = sqrt(cosine), 1 / roughness
    constant = -1.2208 + y * (0.447 + y * 0.003)
    linear = -1.464 + y * (1.5469 - y * 0.302)
    return exp2(constant + x * (linear + x * (1.3898 + y * (y * 0.2772 - 3.4186))))
