"""The things in a `Scene`. Where they are can change between frames; their materials cannot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.materials import Material, as_material
from raylume.scenes.movable import Movable, Setting
from raylume.scenes.textures import is_color


class Shape(Movable):
    __slots__ = ("_materials",)
    _materials: tuple[Material, ...]

    @property
    def materials(self) -> tuple[Material, ...]:
        return self._materials

    def placement(self) -> Sequence[float]:
        """Where the shape's own x, y and z axes and its origin lie in the world: 12 numbers."""
        raise NotImplementedError

    def corners(self) -> np.ndarray:
        """Points whose bounds hold the shape."""
        *axes, origin = np.reshape(self.placement(), (4, 3))
        return origin + CUBE_CORNERS @ axes


CUBE_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def material_list(value: Any) -> tuple[Material, ...]:
    is_list = isinstance(value, list | tuple) and not is_color(value)
    return tuple(map(as_material, value if is_list else [value]))


class Sphere(Shape):
    """Unless it is glass, it is invisible from inside."""

    __slots__ = ()
    center = Setting(checks.numbers)
    radius = Setting(checks.positive)

    def __init__(self, center: Any, radius: float, material: Any = None) -> None:
        self.center, self.radius, self._materials = center, radius, (as_material(material),)

    def placement(self) -> Sequence[float]:
        radius = self.radius
        return (radius, 0, 0, 0, radius, 0, 0, 0, radius, *self.center)


class Plane(Shape):
    """Infinite. A one-sided material shows only on the side that `normal` points to."""

    __slots__ = ()
    point = Setting(checks.numbers)
    normal = Setting(checks.direction)

    def __init__(self, point: Any, normal: Any, material: Any = None) -> None:
        self.point, self.normal, self._materials = point, normal, (as_material(material),)

    def placement(self) -> Sequence[float]:
        x, y, z = self.normal
        across = checks.direction((z, 0, -x) if abs(y) < 0.9 else (y, -x, 0), "normal")
        return (*across, *np.cross(self.normal, across), x, y, z, *self.point)

    def corners(self) -> np.ndarray:
        return np.empty((0, 3))


class Box(Shape):
    """Along the world's axes, and seen from outside or inside.

    `material` may be a list of six, for the sides toward -x, +x, -y, +y, -z and +z.
    """

    __slots__ = ()
    low = Setting(checks.numbers)
    high = Setting(checks.numbers)

    def __init__(self, low: Any, high: Any, material: Any = None) -> None:
        self.low, self.high = low, high
        if any(a > b for a, b in zip(self.low, self.high, strict=True)):
            raise RaylumeError(f"a box's low corner {self.low} is above its high one {self.high}")
        given = material_list(material)
        if len(given) not in (1, 6):
            raise RaylumeError(f"a box takes one material or six, not {len(given)}")
        self._materials = given * (6 // len(given))

    def placement(self) -> Sequence[float]:
        x, y, z = (abs(b - a) / 2 for a, b in zip(self.low, self.high, strict=True))
        middle = ((a + b) / 2 for a, b in zip(self.low, self.high, strict=True))
        return (x, 0, 0, 0, y, 0, 0, 0, z, *middle)
