"""`Walker`, for Python."""

import math
import struct
from collections.abc import Collection, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.checks import Point
from raylume.errors import RaylumeError
from raylume.query import space
from raylume.query.contacts import NOTHING
from raylume.query.crowds import JUMP, LONGEST_STEP, PLACE, STEP, contents_of, crowd_of
from raylume.query.sizes import SIZES, checked_size, eye_at, sizes_for
from raylume.scenes.base import BaseScene
from raylume.scenes.grid import GridLevel
from raylume.scenes.quake.lumps import SOLID
from raylume.scenes.quake.machines import KEYS
from raylume.scenes.scene import Scene
from raylume.scenes.things import Thing
from raylume.world.lending import checked_scene

Numbers = ArrayLike | Collection[float]
"""Such as a tuple, an array or a pygame vector."""
_Key = Literal["silver", "gold"]
_FIELDS: Any = space.Walker.dtype.fields
_ROW = space.Walker.dtype.itemsize
_VECTOR = struct.Struct("3d")


def _size(name: str, meaning: str) -> Any:
    def write(walker: "Walker", value: float) -> None:
        sizes = {other: walker._number(other) for other in SIZES}
        if name == "height":  # A walker that ducks keeps its eye in its head.
            sizes["eye_height"] *= checked_size(name, value) / sizes["height"]
        walker._resize(sizes_for(walker.scene, sizes | {name: value}))

    return property(lambda walker: walker._number(name), write, doc=meaning)


class Walker:
    """A player or a monster: an upright cylinder that never passes through a solid.

    `position` is its eye, so a camera's eye will do for a start, and in a grid level so will
    (x, y). A body that would be in the floor is stood on it. Sizes that are not given suit the
    kind of scene, in proportion to `height`. `thing`, such as a sprite, is kept at its `feet`, and
    stops being solid itself. Other walkers bump into it while it is `solid` and you keep it. In a
    Quake map, one that is no `player` sets off only doors, teleporters and pushers.
    """

    __slots__ = ("__weakref__", "_crowd", "_level_axes", "_row", "_scene", "_thing")
    radius = _size("radius", "Half its width.")
    height = _size("height", "From its feet to the top of its head. Setting it moves the eye too.")
    eye_height = _size("eye_height", "From its feet to `position`.")
    step_height = _size("step_height", "The tallest stair that it walks up.")
    gravity = _size("gravity", "In units a second squared. With 0, it flies.")
    jump_speed = _size("jump_speed", "How fast it leaves the ground, in units a second.")

    def __init__(
        self,
        scene: BaseScene,
        position: Numbers,
        *,
        thing: Thing | None = None,
        solid: bool = True,
        player: bool = True,
        radius: float | None = None,
        height: float | None = None,
        eye_height: float | None = None,
        step_height: float | None = None,
        gravity: float | None = None,
        jump_speed: float | None = None,
    ) -> None:
        self._scene = scene = checked_scene(scene)
        given = radius, height, eye_height, step_height, gravity, jump_speed
        sizes = sizes_for(scene, dict(zip(SIZES, given, strict=True)))
        self._level_axes = _level_axes(scene.up)
        self._crowd = crowd_of(scene)
        self._thing: Thing | None = None
        self._row = self._crowd.join(self)
        self._write(is_player=bool(player), ticks_seen=self._crowd.ticks, **sizes)
        if thing is not None:  # Or it would be in its own way.
            checks.instance(thing, "a walker's thing", Thing).solid = False
        self.position = position
        self.solid, self.thing = solid, thing

    def __repr__(self) -> str:
        return "<Walker at ({:g}, {:g}, {:g})>".format(*self.position)

    def step(
        self, velocity: Numbers, dt: float, jump: bool = False, *, time: float | None = None
    ) -> None:
        """Walk for `dt` seconds at a velocity: three numbers, or the two that are not up.

        The upward part counts only when it swims or flies. `jump` jumps from the ground, and swims
        up. A scene with keys or animated meshes stands as it does at `time`.
        """
        if hasattr(velocity, "__len__") and len(velocity) == 2:  # type: ignore[arg-type]
            (a, b), (first, second) = checks.numbers(velocity, "velocity", 2), self._level_axes
            wish = [a * one + b * other for one, other in zip(first, second, strict=True)]
        else:
            wish = checks.numbers(velocity, "velocity")
        dt = checks.number(dt, "dt", 0, LONGEST_STEP)
        time = None if time is None else checks.number(time, "time")
        self._crowd.ask(self._scene, time, *wish, dt, JUMP if jump else STEP, self._row)
        self._carry()

    @property
    def scene(self) -> BaseScene:
        """The one that it walks in."""
        return self._scene

    @property
    def position(self) -> Point:
        """Its eye. Setting it puts the walker there at once, at rest."""
        return self._vector("position")

    @position.setter
    def position(self, position: Numbers) -> None:
        scene, before = self._scene, self._crowd.rows[self._row].copy()
        x, y, z = eye = eye_at(scene, position, self.eye_height)
        self._write(position=eye, velocity=0)
        self._crowd.ask(scene, None, 0.0, 0.0, 0.0, 0.0, PLACE, self._row)
        is_walled = not isinstance(scene, Scene) and contents_of(scene, (x, y, z + 1e-3)) == SOLID
        if self.is_stuck or (is_walled and isinstance(scene, GridLevel) and scene.wall_at(x, y)):
            self._crowd.rows[self._row] = before
            cell = f", in the cell ({x // 1:g}, {y // 1:g})" * isinstance(scene, GridLevel)
            cause = "that is inside a solid" if is_walled else "there is no room"
            raise RaylumeError(
                f"a walker {2 * self.radius:g} wide and {self.height:g} tall cannot stand at "
                f"({x:g}, {y:g}, {z:g}){cell}: {cause}"
            )
        self._carry()

    @property
    def feet(self) -> Point:
        """The middle of its underside."""
        (x, y, z), up, drop = self.position, self._scene.up, self._number("eye_height")
        return x - up[0] * drop, y - up[1] * drop, z - up[2] * drop

    @property
    def yaw(self) -> float:
        """Where it faces, in degrees. Only you and teleporters turn it."""
        return math.degrees(self._number("yaw"))

    @yaw.setter
    def yaw(self, yaw: float) -> None:
        self._write(yaw=math.radians(checks.number(yaw, "yaw")))

    @property
    def keys(self) -> frozenset[_Key]:
        """Those of a Quake map that it holds: "silver", "gold", both or none."""
        return frozenset(name for name, bit in KEYS.items() if self._whole("keys") & bit)

    @keys.setter
    def keys(self, keys: _Key | Iterable[_Key]) -> None:
        names = checks.instances([keys] if isinstance(keys, str) else keys, "keys", str)
        self._write(keys=sum({KEYS[checks.one_of(name, "each key", KEYS)] for name in names}))

    @property
    def velocity(self) -> Point:
        """Of its fall, besides what it walks at. Set it to throw the walker."""
        return self._vector("velocity")

    @velocity.setter
    def velocity(self, velocity: Numbers) -> None:
        self._write(velocity=checks.numbers(velocity, "velocity"))

    @property
    def on_ground(self) -> bool:
        """Whether it stands on something."""
        return self._whole("ground") != NOTHING

    @property
    def in_water(self) -> bool:
        """Whether its middle is in any liquid, so that it swims."""
        return bool(self._whole("is_swimming"))

    @property
    def is_blocked(self) -> bool:
        """Whether its last step met a wall, a solid thing or another walker."""
        return bool(self._whole("is_blocked"))

    @property
    def is_stuck(self) -> bool:
        """Whether a solid has closed on it with no room to spare. It waits until there is some."""
        return bool(self._whole("is_stuck"))

    @property
    def solid(self) -> bool:
        """Whether other walkers bump into it."""
        return bool(self._whole("is_solid"))

    @solid.setter
    def solid(self, solid: bool) -> None:
        self._write(is_solid=bool(solid))

    @property
    def thing(self) -> Thing | None:
        """What shows it, if anything does."""
        return self._thing

    @thing.setter
    def thing(self, thing: Thing | None) -> None:
        if thing is not None:
            checks.instance(thing, "a walker's thing", Thing).solid = False
        self._thing = thing
        self._carry()

    def _carry(self) -> None:
        """Bring its `thing` to its feet."""
        if self._thing is not None:
            self._thing.position = self.feet

    def _resize(self, sizes: dict[str, float]) -> None:
        eye = np.add(self.feet, np.multiply(self._scene.up, sizes["eye_height"]))
        self._write(position=eye, **sizes)

    def _write(self, **fields: Any) -> None:
        for name, value in fields.items():
            self._crowd.rows[name][self._row] = value

    def _vector(self, name: str) -> Point:
        return _VECTOR.unpack_from(self._crowd.memory, self._row * _ROW + _FIELDS[name][1])

    def _number(self, name: str) -> float:
        return struct.unpack_from("d", self._crowd.memory, self._row * _ROW + _FIELDS[name][1])[0]

    def _whole(self, name: str) -> int:
        return struct.unpack_from("q", self._crowd.memory, self._row * _ROW + _FIELDS[name][1])[0]


def _level_axes(up: Point) -> list[list[float]]:
    """The two axes, in order, that are furthest from up."""
    return np.delete(np.eye(3), np.abs(up).argmax(), axis=0).tolist()
