"""Between linear light and the levels of a picture."""

from raylume.scenes.scene import ENCODINGS
from raylume.scenes.textures import Color
from raylume.simd import WHOLE, Floats, Ints, Vec3, inline, routine, select, sqrt, to_bits
from raylume.world.atlas import OPAQUE

SRGB, GAMMA_2, LINEAR = range(len(ENCODINGS))


def light_of(color: Color, encoding: int) -> tuple[float, ...]:
    """A colour given as levels comes out as those levels when it is fully lit."""
    if color.is_light or encoding == LINEAR:
        return color.rgb
    if encoding == GAMMA_2:
        return tuple(level * level for level in color.rgb)
    return tuple(v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in color.rgb)


def screen_levels(color: Color) -> tuple[float, ...]:
    """The sRGB levels, from 0 to 1, that show a colour."""
    if not color.is_light:
        return color.rgb
    return tuple(v * 12.92 if v <= 0.0031308 else 1.055 * v ** (1 / 2.4) - 0.055 for v in color.rgb)


@inline
def channels_of(pixel: Ints) -> Vec3:
    """From 0 to 1."""
    return Vec3(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255) * (1 / 255)


@inline
def decoded(levels: Vec3, encoding: int) -> Vec3:
    if encoding == SRGB:
        return Vec3(_from_srgb(levels.x), _from_srgb(levels.y), _from_srgb(levels.z))
    return levels * levels if encoding == GAMMA_2 else levels


@routine
def light_of_texel(texel: Ints, encoding: int) -> Vec3:
    """For places that are seldom reached, and not worth a copy of the code each."""
    return decoded(channels_of(texel), encoding)


@inline
def levels_of(light: Vec3, encoding: int) -> Vec3:
    """Both run from 0 to 1."""
    if encoding == SRGB:
        return Vec3(_to_srgb(light.x), _to_srgb(light.y), _to_srgb(light.z))
    return sqrt(light) if encoding == GAMMA_2 else light


@inline
def packed(levels: Vec3) -> Ints:
    """An opaque pixel, from levels between 0 and 255."""
    whole = levels + WHOLE
    return to_bits(whole.x) | to_bits(whole.y) << 8 | to_bits(whole.z) << 16 | OPAQUE


@inline
def encoded(light: Vec3, encoding: int) -> Ints:
    return packed(levels_of(light, encoding) * 255)


@inline
def _to_srgb(light: Floats) -> Floats:
    """A polynomial in the square root, fitted to within a fifth of a level."""
    s = sqrt(light)
    curve = -0.037005 + s * (1.447886 + s * (-0.944791 + s * (0.842705 - s * 0.309545)))
    return select(light < 0.0031308, light * 12.92, curve)


@inline
def _from_srgb(level: Floats) -> Floats:
    """Likewise."""
    s = level
    curve = 0.001144 + s * (0.026455 + s * (0.569838 + s * (0.511601 - s * 0.109654)))
    return select(level < 0.04045, level * (1 / 12.92), curve)
