"""A world that follows its scene."""

from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from raylume.scenes.base import BaseScene
from raylume.scenes.editable import PLACE, POSE, TRANSFORM, WHOLE, Changes
from raylume.scenes.grid import LAYOUT, GridLevel
from raylume.scenes.grid_parts import Fixture
from raylume.scenes.lights import Light
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.styles import Switch
from raylume.scenes.scene import ENCODINGS
from raylume.scenes.things import Group, Thing
from raylume.simd import Packed, Vec3, inline, kernel
from raylume.world.atlas import turn_flipbooks
from raylume.world.data import LightRecord, World
from raylume.world.movers import follow_movers
from raylume.world.packing.air import AirPacker, light_row
from raylume.world.packing.bodies import BodyPacker
from raylume.world.packing.bsp import NO_BSP, move_brushes, packed_bsp, relight
from raylume.world.packing.grid import NO_GRID, GridPacker
from raylume.world.packing.pools import repacked
from raylume.world.packing.terrain import GridTerrain, add_map
from raylume.world.packing.textures import AtlasPacker
from raylume.world.rigs import pose_bodies

T = TypeVar("T")


@inline
def animate_world(world: World, time: float) -> None:
    """Bring what is stored for one moment to this time. Hosts call it once a picture."""
    turn_flipbooks(world.atlas, time)
    follow_movers(world)
    world.bsp.settings.time = time


@inline
def animate_and_pose(world: World, time: float) -> None:
    """The same for a world with posed meshes. Others are spared the compilation."""
    animate_world(world, time)
    pose_bodies(world, time)


@kernel
def _pose(world: World, time: float) -> None:
    pose_bodies(world, time)


@kernel
def _animate(world: World, time: float) -> None:
    animate_world(world, time)


def _has_substance(part: Any) -> bool:
    if not isinstance(part, Thing):
        return not isinstance(part, Light)
    held = part.descendants() if isinstance(part, Group) else ()
    return part.solid or part.liquid or any(getattr(each, "liquid", False) for each in held)


class LiveWorld:
    """A scene, packed. `update` takes in its edits, in place, at the cost of what they touch.

    Nothing may be drawing the world meanwhile: `lending` sees to that. With `as_triangles`, a
    level's or a map's own surfaces are bodies too. It keeps no reference to the scene, so that
    both are freed together.
    """

    def __init__(self, scene: BaseScene, as_triangles: bool) -> None:
        self.version = self.layout = 0
        """They grow with every edit taken in, and whenever `packed` is a new object."""
        self.time: float | None = None
        self.is_animated = False
        self.as_triangles = as_triangles
        self._is_map_of_bodies = as_triangles and isinstance(scene, QuakeMap)
        self._followed = b""  # the movers, as their bodies last had them
        self.packed: Any = None
        self._derived: dict[Callable[..., Any], Any] = {}
        self._changes = changes = Changes()
        changes.watch(scene)
        parts = list(scene.entries())

        self._encoding = ENCODINGS.index(getattr(scene, "encoding", "linear"))
        self._up, self.atlas = Vec3(*scene.up), AtlasPacker()
        self._air = AirPacker(self.atlas, self._encoding)
        self.bodies = BodyPacker(
            self.atlas,
            self._encoding,
            scene.up,
            isinstance(scene, GridLevel | QuakeMap),
            [part for part in parts if isinstance(part, Thing)],
        )
        self._lights: dict[Light, int] = {}
        self._light_rows = LightRecord.zeros(0)
        self.grid = GridPacker(self.atlas, scene) if isinstance(scene, GridLevel) else None
        self._grid_followers: list[Any] = [self.grid] if self.grid else []
        self._packed_grid: Packed | None = None
        self._optics: Packed | None = None
        for switch in getattr(scene, "switches", {}).values():
            changes.watch(switch)
        self.works = scene.works if isinstance(scene, QuakeMap) else None
        if self.works:
            changes.watch(self.works)
        self._bsp = Packed(packed_bsp(scene) if isinstance(scene, QuakeMap) else NO_BSP)

        self._take_in(scene, [*parts, "sky", self.works])
        if as_triangles and isinstance(scene, GridLevel):
            self._grid_followers.append(GridTerrain(self.bodies, scene))
        if as_triangles and isinstance(scene, QuakeMap):
            add_map(self.bodies, scene, self._bsp.value.movers)
        self._settle(scene, [], list(self._lights))

    @property
    def world(self) -> World:
        return self.packed.value

    @property
    def animator(self) -> Callable[[World, float], None]:
        """What a host's kernel calls once a picture."""
        return animate_and_pose if self.bodies.rigs else animate_world

    @property
    def light_numbers(self) -> dict[Light, int]:
        """Each one's row of the world's `lights`."""
        return self._lights

    @property
    def environment(self) -> Any:
        """The scene's `Environment`, or None."""
        return self._air.environment

    def derived(self, make: Callable[["LiveWorld"], T]) -> T:
        """What is built on this world, such as its trees or an engine's stage, once for all."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def is_current(self, time: float | None, for_solids: bool = False) -> bool:
        """`for_solids` overlooks the moves of lights and of what is passable."""
        if self.is_animated and time is not None and time != self.time:
            return False
        if not self._changes:
            return True
        edited, *moved = self._changes.pending
        seen = None if self.as_triangles else self.works  # Walkers ask the machinery itself.
        parts = [part for part in [*chain(*moved)] if part is not seen]
        return for_solids and not edited and not any(map(_has_substance, parts))

    def update(self, scene: BaseScene, time: float) -> None:
        if self._lights and self._changes.pending[TRANSFORM]:
            self._move_lights(scene)
        if self._changes:
            edited, moved, transformed = map(self._changes.take, (WHOLE, PLACE, TRANSFORM))
            rows = self.bodies.rows
            edited += [part for part in moved if not isinstance(part, Thing)]
            edited += filter(self._lights.__contains__, transformed)  # Moved just now, by a thread.
            lights = self._take_in(scene, edited)
            for thing in filter(rows.__contains__, moved):
                self.bodies.move(thing)
            self.bodies.rigs.read_poses(self._changes.take(POSE))
            self._settle(scene, list(filter(rows.__contains__, transformed)), lights)
        if self.time is None or (self.is_animated and time != self.time):
            if len(self.world.atlas.flips) or self._is_map_of_bodies:
                _animate(self.packed, time)
            if self.bodies.rigs:
                _pose(self.packed, time)
            if self._have_movers_changed() or self.bodies.rigs:
                self.bodies.version += 1
                self.version += 1
            self.time = time

    def _have_movers_changed(self) -> bool:
        before = self._followed
        self._followed = self._bsp.value.movers.tobytes() if self._is_map_of_bodies else b""
        return self._followed != before

    def _move_lights(self, scene: BaseScene) -> None:
        """Lamps move every frame in many games, and nothing else depends on where they are."""
        pending, places = self._changes.pending, self._light_rows["place"]
        light: Any
        for light, number in self._lights.items():
            if pending[TRANSFORM].pop(light, True) is None:
                entry = scene.entries().get(light)
                if entry is not None and entry.parent is None:
                    places[number] = light.position
                else:
                    pending[WHOLE][light] = None
        self.version += 1

    def _take_in(self, scene: Any, edited: list[Any]) -> list[Light]:
        """Returns the lights among them, which must wait for their groups to settle."""
        lights, gone, names, cells = [], [], set(), []
        for what in edited:
            if isinstance(what, Thing | Light | Fixture):
                self._changes.watch(what)  # First, so that another thread's edit is not missed.
                if not self._put(scene, what):
                    gone.append(what)
                elif isinstance(what, Light):
                    lights.append(what)
            elif isinstance(what, tuple) and what[0] == "cell":
                cells.append(what[1:])
            elif isinstance(what, tuple):
                self._tell_grid("repaint", scene, *what)
            else:
                names.add("steady" if isinstance(what, Switch) else what)
        for part in gone:  # Last, so that what the newcomers share with them is kept.
            self._drop(scene, part)
        for cell in cells:
            self._tell_grid("set_cell", scene, *cell)
        if names:
            self._take_in_settings(scene, names)
        return lights

    def _put(self, scene: BaseScene, part: Any) -> bool:
        if (entry := scene.entries().get(part)) is None:
            return False
        if entry.parent is not None and entry.parent not in self.bodies.rows:
            self._changes.watch(entry.parent)
            if not self._put(scene, entry.parent):
                return False
        if isinstance(part, Thing):
            self.bodies.put(part, entry.id, entry.parent)
        elif isinstance(part, Light):
            self._lights.setdefault(part, -1)
        else:
            self._tell_grid("put", scene, part)
        return True

    def _drop(self, scene: BaseScene, part: Any) -> None:
        self._changes.unwatch(part)
        self._lights.pop(part, None)
        if part in self.bodies.rows:
            self.bodies.drop(part)
        elif isinstance(part, Fixture):
            self._tell_grid("drop", scene, part)

    def _tell_grid(self, method: str, *args: Any) -> None:
        for follower in self._grid_followers:
            getattr(follower, method)(*args)

    def _take_in_settings(self, scene: Any, names: set[Any]) -> None:
        self._air.update(scene)
        if names & {LAYOUT, "side_shade", "ceiling_height"}:
            self._tell_grid("lay_out", scene)
        if self.works and self.works in names:
            move_brushes(self._bsp.value, scene)
        if names & {"steady", "step", "brightness"}:
            relight(self._bsp.value, scene)

    def _settle(self, scene: BaseScene, transformed: list[Thing], lights: list[Light]) -> None:
        self._tell_grid("settle", scene)
        placed = self.bodies.version
        self.bodies.settle(transformed)
        self._settle_lights(scene, lights, self.bodies.version != placed)
        self._packed_grid = repacked(self._packed_grid, self.grid.grid() if self.grid else NO_GRID)
        self._optics = repacked(self._optics, self._air.optics(self.bodies.materials.details.array))
        world = World(
            bodies=self.bodies.bodies.array,
            sprites=self.bodies.sprites.array,
            slots=self.bodies.slots.array,
            materials=self.bodies.materials.pool.array,
            lights=self._light_rows,
            meshes=self.bodies.meshes.meshes(),
            atlas=self.atlas.atlas(),
            air=self._air.record,
            up=self._up,
            optics=self._optics,
            grid=self._packed_grid,
            bsp=self._bsp,
            rigs=self.bodies.rigs.rigs(),
        )
        before, self.packed = self.packed, repacked(self.packed, world)
        self.layout += self.packed is not before
        self.version += 1
        self.is_animated, self.time = (
            len(world.atlas.flips) > 0 or self.bodies.rigs.is_playing or self._is_map_of_bodies,
            None,
        )

    def _settle_lights(self, scene: BaseScene, edited: list[Light], may_have_moved: bool) -> None:
        if len(self._lights) != len(self._light_rows) or any(self._lights[k] < 0 for k in edited):
            self._lights = {light: number for number, light in enumerate(self._lights)}
            edited = list(self._lights)
            if len(edited) != len(self._light_rows):
                self._light_rows = LightRecord.zeros(len(edited))
        entries = scene.entries()
        groups = {light: getattr(entries.get(light), "parent", None) for light in self._lights}
        carried = [light for light, group in groups.items() if group and may_have_moved]
        for light in edited + carried:
            row = light_row(light, self._body_of(groups[light]), self._encoding)
            self._light_rows[self._lights[light]] = row

    def _body_of(self, group: Group | None) -> np.ndarray | None:
        number = self.bodies.rows.get(group)  # type: ignore[arg-type]
        return None if number is None else self.bodies.bodies.array[number : number + 1]
