"""Lights. Their settings can change between frames."""

from functools import partial
from typing import Any

from raylume import checks
from raylume.scenes.movable import Movable, Setting
from raylume.scenes.textures import as_color


class Light(Movable):
    """With `follows_camera`, its place is in the camera's axes: x right, y up, z backward."""

    __slots__ = ()
    color = Setting(as_color)
    intensity = Setting(partial(checks.number, low=0, high=1e9))
    shadows = Setting(lambda value, _: bool(value))
    follows_camera = Setting(lambda value, _: bool(value))

    def __init__(
        self,
        color: Any = (1, 1, 1),
        intensity: float = 1.0,
        *,
        shadows: bool = True,
        follows_camera: bool = False,
    ) -> None:
        self.color, self.intensity = color, intensity
        self.shadows, self.follows_camera = shadows, follows_camera


class PointLight(Light):
    """It does not fade with distance unless you give `falloff`, where it is half as bright."""

    __slots__ = ()
    position = Setting(checks.numbers)
    falloff = Setting(lambda value, name: None if value is None else checks.positive(value, name))

    def __init__(
        self, position: Any, *args: Any, falloff: float | None = None, **settings: Any
    ) -> None:
        super().__init__(*args, **settings)
        self.position, self.falloff = position, falloff


class Sun(Light):
    """`direction` is the way that its light travels."""

    __slots__ = ()
    direction = Setting(checks.direction)

    def __init__(self, direction: Any, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.direction = direction


def studio_lights() -> list[Light]:
    """A key light over the viewer's left shoulder, and a fill that reaches indoors too."""
    return [
        Sun((0.5, -0.7, -0.55), (1.0, 0.97, 0.92), 0.65, follows_camera=True),
        Sun((-0.35, -0.15, -1), (0.95, 0.97, 1.0), 0.4, shadows=False, follows_camera=True),
    ]
