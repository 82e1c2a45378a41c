"""From the light in a scene to the light that a screen can show."""

from raylume.simd import Floats, Vec3, greater, inline, largest, lesser, mix, routine, smallest
from raylume.world.data import Atmosphere

_GLARE = 0.04
"""What a glossy surface adds to its colour under even white light."""
_KNEE = 0.8 - _GLARE
_BLEACH = 0.15


@inline
def toned(air: Atmosphere, light: Vec3) -> Vec3:
    """With the scene's exposure and tone curve. It is at most 1."""
    return lesser(_graded(air, light) if air.is_graded else light, 1.0)


@inline
def toned_over(air: Atmosphere, light: Vec3, coverage: Floats) -> Vec3:
    """The same for light that is already times its coverage."""
    return toned(air, light * (1 / greater(coverage, 1e-6))) * coverage


@routine
def _graded(air: Atmosphere, light: Vec3) -> Vec3:
    light = light * air.exposure
    return neutral(greater(light, 0.0)) if air.is_tone_neutral else light


@inline
def neutral(light: Vec3) -> Vec3:
    """Khronos's PBR Neutral: a material in white light shows its own colour, and no hue shifts."""
    darkest = lesser(smallest(light), 2 * _GLARE)
    light = light - (darkest - darkest * darkest * (0.25 / _GLARE))
    peak, room = greater(largest(light), _KNEE), 1 - _KNEE
    shown = 1 - room * room / (peak + room - _KNEE)
    return mix(light * (shown / peak), shown, 1 - 1 / (_BLEACH * (peak - shown) + 1))
