"""The environment's radiance, by direction. There is one only if `air.has_environment`."""

from raylume.simd import (
    PI,
    TAU,
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    clamp,
    cos,
    dot,
    floor,
    from_bits,
    greater,
    greatest,
    inline,
    least,
    routine,
    select,
    sin,
    splat,
    sqrt,
    to_bits,
    truncate,
    width_of,
    with_sign,
)
from raylume.world.optics import EnvironmentRecord, Optics, Panorama

MANTISSA_BITS, EXPONENTS = 9, 32
SPREAD_PER_ALPHA = 4
"""About how wide a GGX lobe is, in radians, for each unit of its alpha."""
_MOST = (1 << MANTISSA_BITS) - 1


@inline
def radiance(optics: Optics, direction: Vec3) -> Vec3:
    """What arrives from a direction, at the picture's full resolution."""
    u, v = place_of(optics.environment, direction)
    return _read(optics, optics.panoramas[len(optics.panoramas) - 1], u, v)


@inline
def irradiance(optics: Optics, normal: Vec3) -> Vec3:
    """What a white diffuse surface shows."""
    u, v = place_of(optics.environment, normal)
    return _read(optics, optics.panoramas[0], u, v)


@routine
def blurred_radiance(optics: Optics, direction: Vec3, alpha: Floats, lanes: Mask) -> Vec3:
    """The mean over a GGX lobe about a direction. Only some lanes are wanted."""
    u, v = place_of(optics.environment, direction)
    last = len(optics.panoramas) - 1
    # A float's bits are its logarithm, but linear between powers of two, as a blend is best.
    level = clamp(127 - to_bits(alpha) * 2.0**-23, 0.0, last)
    first, final = least(select(lanes, level, last)), greatest(select(lanes, level, 0.0))
    light = splat(Vec3(0, 0, 0), width_of(u))
    for number in range(int(first), int(final + 0.99) + 1):
        weight = greater(1 - abs(level - number), 0.0)
        if any_of(lanes & (weight > 0)):
            light += _read(optics, optics.panoramas[number], u, v) * weight
    return light


@inline
def place_of(environment: EnvironmentRecord, direction: Vec3) -> tuple[Floats, Floats]:
    """Across and down the picture, from 0 to 1, for a direction of length 1."""
    x, z = dot(direction, environment.axis_x), dot(direction, environment.axis_z)
    y = dot(direction, environment.axis_y)
    return 0.5 + _angle(z, x) * (1 / TAU), _angle(sqrt(x * x + z * z), y) * (1 / PI)


@inline
def direction_at(environment: EnvironmentRecord, u: Floats, v: Floats) -> Vec3:
    """The reverse of `place_of`."""
    turn, tilt = (u - 0.5) * TAU, v * PI
    level = environment.axis_x * cos(turn) + environment.axis_z * sin(turn)
    return level * sin(tilt) + environment.axis_y * cos(tilt)


@inline
def _angle(y: Floats, x: Floats) -> Floats:
    """`atan2` within 1e-4, which is less than a texel, at a third of the cost."""
    t = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-30)
    s = t * t
    angle = PI / 4 + t * (0.999214 + s * (-0.321175 + s * (0.146264 - s * 0.038986)))
    return with_sign(select(x < 0, PI - angle, angle), y)


@routine
def _read(optics: Optics, panorama: Panorama, u: Floats, v: Floats) -> Vec3:
    x = clamp(u, 0.0, 1.0) * panorama.width + 0.5
    y = clamp(v, 0.0, 1.0) * panorama.height + 0.5
    pitch, across, down = panorama.width + 2, x - floor(x), y - floor(y)
    at, upper = truncate(y) * pitch + truncate(x), optics.radiances[panorama.start :]
    below = down * optics.environment.unit
    above = optics.environment.unit - below
    return _blend(upper, at, across, above) + _blend(upper[pitch:], at, across, below)


@inline
def _blend(texels: Array, at: Ints, across: Floats, weight: Floats) -> Vec3:
    right = across * weight
    return _weighted(texels[at], weight - right) + _weighted(texels[1:][at], right)


@inline
def _weighted(texel: Ints, weight: Floats) -> Vec3:
    power = from_bits((texel >> 3 * MANTISSA_BITS & EXPONENTS - 1) + 127 << 23)
    mantissas = Vec3(
        texel & _MOST, texel >> MANTISSA_BITS & _MOST, texel >> 2 * MANTISSA_BITS & _MOST
    )
    return mantissas * (power * weight)
