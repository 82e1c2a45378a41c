"""The player, and things that walk."""

from typing import TYPE_CHECKING, Any

from raylume.games.controls import RUN, Controls
from raylume.games.scene.data import NOBODY, PLAYER, Point, Store
from raylume.games.scene.placing import RADIANS, place
from raylume.games.walking import RUN_SPEED, STEEPEST, WALK_SPEED, gaze, turn_head, wished_motion
from raylume.query.contacts import NOTHING
from raylume.query.forest import fit_top
from raylume.query.space import Walker
from raylume.query.stepping import place_walker
from raylume.scenes.camera import CameraRecord
from raylume.simd import Handle, Vec3, cross, inline, routine
from raylume.world.billboards import level_east
from raylume.world.data import PASSABLE


@routine
def settle(store: Store) -> None:
    """Bring the tree of bodies up to date, before a query."""
    if store.world.is_top_stale:
        store.world.is_top_stale = False
        fit_top(store.world, store.forest)


@routine
def wake(store: Store, number: int) -> None:
    """A walker is in nobody's way, and has no height, until rules first ask for it."""
    walker, index = store.walkers[number], store.shared.part_of_walker[number]
    if walker.height:
        return
    store.walkers[number] = store.shared.first_walker
    walker.is_solid, walker.is_player = number != NOBODY, number == PLAYER
    walker.ticks_seen = store.world.status.ticks
    status = store.world.parts[index]
    if number != PLAYER:
        walker.position = status.matrix.origin + store.world.up * walker.eye_height
        walker.yaw, walker.pitch, status.passage = status.facing * RADIANS, 0.0, PASSABLE
        place(store, index)


@inline
def _from_level(store: Store, vector: Vec3) -> Vec3:
    """From east, north and up to the scene's axes."""
    up, east = store.world.up, level_east(store.world.up)
    return east * vector.x + cross(up, east) * vector.y + up * vector.z


class LiveWalker(Handle):
    """As `raylume.Walker`: `scene.player`, or a thing's `walker`, which keeps it at its feet.

    `velocity`, `radius`, `step_height`, `gravity` and `jump_speed` can be set, and `is_blocked` and
    `is_stuck` read.
    """

    store: Store
    number: int

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    @property
    @inline
    def record(self) -> Walker:
        return self.store.walkers[self.number]

    @routine
    def step(self, velocity: Point, dt: float, jump: bool = False) -> None:
        """Walk for `dt` seconds at a velocity. Its upward part counts only afloat."""
        if self.number != NOBODY:
            settle(self.store)
            self.store.shared.step_walker(self.store, self.record, velocity, dt, jump)
            self._carry()

    @inline
    def steer(self, controls: Controls, dt: float, speed: float = WALK_SPEED) -> Vec3:
        """Turn as the player asks, and return the velocity that they ask for. Shift runs."""
        turn_head(self.record, controls, dt, STEEPEST)
        speed *= RUN_SPEED / WALK_SPEED if controls.held & RUN else 1.0
        return _from_level(self.store, wished_motion(self.record, controls)) * speed

    @inline
    def look(self, camera: CameraRecord) -> None:
        """Make the camera see what it sees."""
        camera.eye, camera.target = self.position, self.position + self.gaze

    @property
    @inline
    def position(self) -> Vec3:
        """Its eye. Setting it puts the walker there at once, or where it fits nearby."""
        return self.record.position

    @position.setter
    @routine
    def position(self, position: Point) -> None:
        self.record.position, self.record.velocity = position, Vec3(0, 0, 0)
        if self.number != NOBODY:
            settle(self.store)
            place_walker(self.store.space, self.record)
            self._carry()

    @property
    @inline
    def feet(self) -> Vec3:
        """The middle of its underside."""
        return self.position - self.store.world.up * self.record.eye_height

    @property
    @inline
    def gaze(self) -> Vec3:
        """The direction in which it looks."""
        return _from_level(self.store, gaze(self.record))

    @property
    @inline
    def yaw(self) -> float:
        """Where it faces, in degrees."""
        return self.record.yaw / RADIANS

    @yaw.setter
    @inline
    def yaw(self, yaw: float) -> None:
        self.record.yaw = yaw * RADIANS

    @property
    @inline
    def pitch(self) -> float:
        """How far up it looks, in degrees."""
        return self.record.pitch / RADIANS

    @pitch.setter
    @inline
    def pitch(self, pitch: float) -> None:
        self.record.pitch = pitch * RADIANS

    @property
    @inline
    def height(self) -> float:
        """From its feet to the top of its head. Setting it moves the eye too."""
        return self.record.height

    @height.setter
    @inline
    def height(self, height: float) -> None:
        if not height > 0:
            raise ValueError("a walker's height must be above 0")
        walker, feet = self.record, self.feet
        walker.eye_height, walker.height = walker.eye_height * height / walker.height, height
        walker.position = feet + self.store.world.up * walker.eye_height

    @property
    @inline
    def solid(self) -> bool:
        """Whether other walkers bump into it, and rays hit it."""
        return self.record.is_solid != 0

    @solid.setter
    @inline
    def solid(self, solid: bool) -> None:
        self.record.is_solid = solid and self.number != NOBODY

    @property
    @inline
    def on_ground(self) -> bool:
        """Whether it stands on something."""
        return self.record.ground != NOTHING

    @property
    @inline
    def in_water(self) -> bool:
        """Whether its middle is in any liquid, so that it swims."""
        return self.record.is_swimming != 0

    @inline
    def as_point(self) -> Vec3:
        return self.position

    @inline
    def _carry(self) -> None:
        index = self.store.shared.part_of_walker[self.number]
        self.store.world.parts[index].matrix.origin = self.feet
        place(self.store, index)
