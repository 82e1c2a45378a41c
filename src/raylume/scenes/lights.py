"""Lights. Their settings can change between frames."""

from functools import partial
from typing import Any, Unpack

from numpy.typing import ArrayLike

from raylume import checks
from raylume.checks import Point
from raylume.scenes.editable import TRANSFORM, Setting, flag, optional
from raylume.scenes.keywords import LampSettings
from raylume.scenes.textures import as_light
from raylume.scenes.things import Part


class Light(Part):
    """With `follows_camera`, its place is in the camera's axes: x right, y up, z backward."""

    __slots__ = ()
    color = Setting(as_light)
    intensity = Setting(partial(checks.number, low=0, high=1e9))
    size = Setting(partial(checks.number, low=0))
    shadows = Setting(flag)
    path_traced = Setting(flag)
    follows_camera = Setting(flag)


class PointLight(Light):
    """It does not fade with distance unless you give `falloff`, where it is half as bright.

    With `range`, it also dies away smoothly, to nothing at that distance. `size` is its
    diameter, which softens its shadows in the path tracer. `path_traced=False` leaves it out
    of that, for a light that only imitates a glowing surface.
    With `follows_camera`, its position is in the camera's axes: x right, y up, z backward.
    """

    __slots__ = ()
    position: Setting[Point] = Setting(checks.numbers, TRANSFORM)
    falloff = Setting(optional(checks.positive))
    range = Setting(optional(checks.positive))

    def __init__(
        self,
        position: ArrayLike,
        color: Any = (1, 1, 1),
        intensity: float = 1.0,
        *,
        falloff: float | None = None,
        range: float | None = None,
        size: float = 0.0,
        shadows: bool = True,
        follows_camera: bool = False,
        path_traced: bool = True,
        name: str | None = None,
        visible: bool = True,
    ) -> None:
        super().__init__(name, visible)
        self.path_traced = path_traced
        self.position, self.color, self.intensity = position, color, intensity
        self.falloff, self.shadows, self.follows_camera = falloff, shadows, follows_camera
        self.range, self.size = range, size


class SpotLight(PointLight):
    """A point light that shines along `direction`, as far as `angle` degrees off it.

    It is at its full brightness within `inner_angle`. Other settings are those of `PointLight`.
    """

    __slots__ = ()
    direction = Setting(checks.direction)
    angle = Setting(partial(checks.number, low=0.001, high=90))
    inner_angle = Setting(partial(checks.number, low=0, high=90))

    def __init__(
        self,
        position: ArrayLike,
        direction: ArrayLike,
        color: Any = (1, 1, 1),
        intensity: float = 1.0,
        *,
        angle: float = 45.0,
        inner_angle: float = 0.0,
        **settings: Unpack[LampSettings],
    ) -> None:
        super().__init__(position, color, intensity, **settings)
        self.direction, self.angle, self.inner_angle = direction, angle, inner_angle


class Sun(Light):
    """`direction` is the way that its light travels. `follows_camera` is as for a point light.

    `size` is the degrees across its disc, which softens its shadows in the path tracer.
    """

    __slots__ = ()
    size = Setting(partial(checks.number, low=0, high=180))
    direction = Setting(checks.direction)

    def __init__(
        self,
        direction: ArrayLike,
        color: Any = (1, 1, 1),
        intensity: float = 1.0,
        *,
        size: float = 0.0,
        shadows: bool = True,
        follows_camera: bool = False,
        path_traced: bool = True,
        name: str | None = None,
        visible: bool = True,
    ) -> None:
        super().__init__(name, visible)
        self.path_traced = path_traced
        self.direction, self.color, self.intensity = direction, color, intensity
        self.size, self.shadows, self.follows_camera = size, shadows, follows_camera


class StandIn(Sun):
    """A light of a scene that was given none. It is off while the scene has an environment."""

    __slots__ = ()


def studio_lights() -> list[Light]:
    """A key light over the viewer's left shoulder, and a fill that reaches indoors too."""
    return [
        StandIn((0.5, -0.7, -0.55), (1.0, 0.97, 0.92), 0.65, follows_camera=True),
        StandIn((-0.35, -0.15, -1), (0.95, 0.97, 1.0), 0.4, shadows=False, follows_camera=True),
    ]
