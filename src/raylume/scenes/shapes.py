"""Things with a surface of their own, and those among them that a few numbers describe."""

import math
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.checks import Point
from raylume.errors import RaylumeError
from raylume.scenes.editable import PLACE, Setting
from raylume.scenes.keywords import ShapeSettings
from raylume.scenes.materials import Material, as_material
from raylume.scenes.textures import is_color
from raylume.scenes.things import CUBE_CORNERS, NO_CORNERS, Placing, Thing
from raylume.scenes.transforms import IDENTITY, Affine, affine, posed, stretched

_ORIGIN = 0, 0, 0


def material_list(value: Any, name: str = "material") -> tuple[Material, ...]:
    is_list = isinstance(value, list | tuple) and not is_color(value)
    return tuple(map(as_material, value if is_list else [value]))


class _Materials(Setting[Any]):
    """One material, or one for each of a shape's slots."""

    def read(self, owner: Any) -> Material | tuple[Material, ...]:
        materials = owner.materials
        return materials[0] if all(other is materials[0] for other in materials) else materials

    def write(self, owner: Any, value: tuple[Material, ...]) -> None:
        count = owner.slot_count()
        if len(value) not in (1, count):
            kind, most = type(owner).__name__.lower(), f" or {count}" * (count > 1)
            raise RaylumeError(f"this {kind} takes one material{most}, not {len(value)}")
        owner._state["material"] = value * (count // len(value))


class Shape(Thing):
    __slots__ = ()
    material = _Materials(material_list)

    @property
    def materials(self) -> tuple[Material, ...]:
        """One for each part of its surface that can have its own."""
        return self._state["material"]

    def slot_count(self) -> int:
        return 1

    def instance(self, material: Any = None, **settings: Unpack[ShapeSettings]) -> Self:
        """Another of the same shape, with its own material, position, rotation and so on."""
        if material is None:
            return super().instance(**settings)
        return super().instance(material=material, **settings)


class _Middle(Setting[Point]):
    """Halfway between the points that describe a shape. Setting it moves them all."""

    def read(self, owner: Any) -> Point:
        first, last = (owner._state[owner.anchors[end]] for end in (0, -1))
        return (first[0] + last[0]) / 2, (first[1] + last[1]) / 2, (first[2] + last[2]) / 2

    def write(self, owner: Any, value: Point) -> None:
        middle = self.read(owner)
        for name in owner.anchors:
            axes = zip(value, owner._state[name], middle, strict=True)
            owner._state[name] = tuple([new + (old - about) for new, old, about in axes])


class Primitive(Shape):
    """Its `position` is its middle, about which it scales and turns; `transform` comes last."""

    __slots__ = ()
    anchors: ClassVar[tuple[str, ...]]
    position = _Middle(checks.numbers, PLACE)

    def unit_to_size(self) -> Affine:
        """From the kernels' shape of unit size to this one, about its middle."""
        raise NotImplementedError

    def factors(self) -> tuple[Affine, Affine, Affine]:
        return IDENTITY, posed(self.position, self.rotation, self.scale), self.unit_to_size()


class Sphere(Primitive):
    """Unless it is glass, it is invisible from inside. An uneven `scale` makes an ellipsoid."""

    __slots__ = ()
    anchors = ("center",)
    center: Setting[Point] = Setting(checks.numbers, PLACE)
    radius = Setting(checks.positive, PLACE)

    def __init__(
        self, center: ArrayLike, radius: float, material: Any = None, **placing: Unpack[Placing]
    ) -> None:
        self.center, self.radius, self.material = center, radius, material
        super().__init__(**placing)

    def unit_to_size(self) -> Affine:
        radius = self.radius
        return stretched(radius, radius, radius)


def _axes_about(z: Point) -> tuple[Point, Point]:
    """x and y, at right angles to a z of length 1."""
    x = checks.direction((z[2], 0, -z[0]) if abs(z[1]) < 0.9 else (z[1], -z[0], 0), "an axis")
    return x, (z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0])


class Plane(Primitive):
    """Infinite. A one-sided material shows only on the side that `normal` points to."""

    __slots__ = ()
    anchors = ("point",)
    point: Setting[Point] = Setting(checks.numbers, PLACE)
    normal = Setting(checks.direction, PLACE)

    def __init__(
        self, point: ArrayLike, normal: ArrayLike, material: Any = None, **placing: Unpack[Placing]
    ) -> None:
        self.point, self.normal, self.material = point, normal, material
        super().__init__(**placing)

    def unit_to_size(self) -> Affine:
        return affine(*_axes_about(self.normal), self.normal, _ORIGIN)

    def own_corners(self) -> np.ndarray:
        return NO_CORNERS


class Box(Primitive):
    """From the corner `low` to the corner `high`, and seen from outside or inside.

    `material` may be a list of six, for the sides toward -x, +x, -y, +y, -z and +z.
    """

    __slots__ = ()
    anchors = "low", "high"
    low: Setting[Point] = Setting(checks.numbers, PLACE)
    high: Setting[Point] = Setting(checks.numbers, PLACE)

    def __init__(
        self, low: ArrayLike, high: ArrayLike, material: Any = None, **placing: Unpack[Placing]
    ) -> None:
        self.low, self.high, self.material = low, high, material
        if any(a > b for a, b in zip(self.low, self.high, strict=True)):
            raise RaylumeError(f"a box's low corner {self.low} is above its high one {self.high}")
        super().__init__(**placing)

    def slot_count(self) -> int:
        return 6

    def unit_to_size(self) -> Affine:
        x, y, z = (abs(b - a) / 2 for a, b in zip(self.low, self.high, strict=True))
        return stretched(x, y, z)


class _Rod(Primitive):
    __slots__ = ()
    anchors = "start", "end"
    start: Setting[Point] = Setting(checks.numbers)
    end: Setting[Point] = Setting(checks.numbers)
    radius = Setting(checks.positive)

    def __init__(
        self,
        start: ArrayLike,
        end: ArrayLike,
        radius: float,
        material: Any = None,
        **placing: Unpack[Placing],
    ) -> None:
        self.start, self.end, self.radius, self.material = start, end, radius, material
        super().__init__(**placing)

    @property
    def length(self) -> float:
        """From `start` to `end`."""
        return math.dist(self.start, self.end)

    def _axes(self, along: float) -> Affine:
        """x and y are as long as the radius, and z, from start to end, is `along`."""
        step = [b - a for a, b in zip(self.start, self.end, strict=True)]
        z = checks.direction(step, "the axis") if self.length > 1e-100 else (0.0, 0.0, 1.0)
        x, y = ([part * self.radius for part in axis] for axis in _axes_about(z))
        return affine(x, y, [part * along for part in z], _ORIGIN)


class Cylinder(_Rod):
    """Closed by a disc about `start` and one about `end`."""

    __slots__ = ()

    def unit_to_size(self) -> Affine:
        return self._axes(max(self.length / 2, 1e-9 * self.radius))


class Capsule(_Rod):
    """All that lies within `radius` of the line from `start` to `end`."""

    __slots__ = ()

    def unit_to_size(self) -> Affine:
        return self._axes(self.radius)

    def own_corners(self) -> np.ndarray:
        return CUBE_CORNERS * (1, 1, 1 + self.length / 2 / self.radius)
