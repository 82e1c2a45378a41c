"""Things, lights, doors and sliding walls, as rules see them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from raylume.games.scene.animating import has_sprite_finished, play_sprite, pose_model
from raylume.games.scene.data import (
    ABSENT,
    DOOR,
    LIGHT,
    SLIDING_WALL,
    SPRITE,
    Facts,
    Name,
    Point,
    Status,
    Store,
    Text,
    code_of,
)
from raylume.games.scene.placing import light_of_color, middle_of, move, paint, place, turn
from raylume.games.scene.walkers import LiveWalker, wake
from raylume.simd import (
    Handle,
    Vec3,
    character_codes,
    clamp,
    floor_int,
    inline,
    maximum,
    routine,
    unit,
)
from raylume.world.data import NONE, PASSABLE


class LivePart(Handle):
    """A thing, a light, a door or a sliding wall. It is false if it is not in the scene.

    Where there is none to give, the scene gives one that is false, and that ignores what you set.
    """

    store: Store
    index: int

    @inline
    def __bool__(self) -> bool:
        return self._status.is_present != 0

    @routine
    def __getitem__(self, name: Text) -> "LivePart":
        for index in range(self.index + 1, self._facts.end):
            if self.store.shared.facts[index].name == name.code:
                return LivePart(self.store, index)
        if self._facts.kind != ABSENT:
            raise LookupError("nothing in this group has that name")
        return self

    @property
    @inline
    def name(self) -> Name:
        """Compare it with text."""
        return Name(self._facts.name)

    @property
    @inline
    def number(self) -> int:
        """Its place among those of its name, from 0: an index for arrays in your state."""
        return self._facts.number

    @property
    @inline
    def walker(self) -> LiveWalker:
        """From the first use of this, the thing is kept at that walker's feet."""
        if self._facts.walker == NONE:
            raise TypeError("only a thing that has a name, and is in no group, can walk")
        wake(self.store, self._facts.walker)
        return LiveWalker(self.store, self._facts.walker)

    @property
    @inline
    def position(self) -> Vec3:
        """A door or a sliding wall goes to the middle of the cell."""
        return self._status.matrix.origin

    @position.setter
    @inline
    def position(self, position: Point) -> None:
        move(self.store, self.index, position)

    @property
    @inline
    def rotation(self) -> Vec3:
        """Degrees about x, then y, then z."""
        return self._status.rotation

    @rotation.setter
    @inline
    def rotation(self, rotation: Point) -> None:
        self._status.rotation = rotation
        turn(self.store, self.index)

    @property
    @inline
    def scale(self) -> Vec3:
        """Along each of its own axes."""
        return self._status.scale

    @scale.setter
    @inline
    def scale(self, scale: Point) -> None:
        self._status.scale = scale
        turn(self.store, self.index)

    @property
    @inline
    def visible(self) -> bool:
        """What is hidden is in nobody's way, but its walker is."""
        return self._status.is_visible != 0

    @visible.setter
    @inline
    def visible(self, visible: bool) -> None:
        self._status.is_visible = visible
        place(self.store, self.index)

    @property
    @inline
    def solid(self) -> bool:
        """Whether walkers, sight and rays stop at it."""
        return not self._status.passage

    @solid.setter
    @inline
    def solid(self, solid: bool) -> None:
        self._status.passage = self._status.passage & ~PASSABLE | (0 if solid else PASSABLE)
        place(self.store, self.index)

    @property
    @inline
    def material(self) -> int:
        """Assign another thing's, which may be a hidden one."""
        return (
            self.store.world.slots[self.store.world.bodies[self._facts.row].first_slot].material
            if self._facts.slot_count
            else NONE
        )

    @material.setter
    @inline
    def material(self, material: int) -> None:
        paint(self.store, self.index, material)

    @property
    @inline
    def open(self) -> float:
        """A door's, from 0 to 1. More or less is cut to that."""
        return self._status_of(DOOR).travel

    @open.setter
    @inline
    def open(self, open: float) -> None:
        self._status_of(DOOR).travel = clamp(open, 0.0, 1.0)
        place(self.store, self.index)

    @property
    @inline
    def slid(self) -> float:
        """How many cells a sliding wall has moved."""
        return self._status_of(SLIDING_WALL).travel

    @slid.setter
    @inline
    def slid(self, slid: float) -> None:
        self._status_of(SLIDING_WALL).travel = maximum(slid, 0.0)
        place(self.store, self.index)

    @property
    @inline
    def direction(self) -> Vec3:
        """In which a sun or a spot light shines, or a wall slides."""
        return self._status.direction

    @direction.setter
    @inline
    def direction(self, direction: Point) -> None:
        if self._facts.kind == SLIDING_WALL:
            x, y = direction.x, direction.y
            way = Vec3(x / abs(x), 0.0, 0.0) if abs(x) > abs(y) else Vec3(0.0, y / abs(y), 0.0)
            self._status.direction = way
        else:
            self._status_of(LIGHT).direction = unit(direction)
        place(self.store, self.index)

    @property
    @inline
    def color(self) -> int:
        """A light's, as 0xRRGGBB."""
        return self._status_of(LIGHT).color

    @color.setter
    @inline
    def color(self, color: int) -> None:
        status = self._status_of(LIGHT)
        status.color, status.light = color, light_of_color(self.store, color)
        place(self.store, self.index)

    @property
    @inline
    def intensity(self) -> float:
        """A light's."""
        return self._status_of(LIGHT).intensity

    @intensity.setter
    @inline
    def intensity(self, intensity: float) -> None:
        self._status_of(LIGHT).intensity = maximum(intensity, 0.0)
        place(self.store, self.index)

    @property
    @inline
    def height(self) -> float:
        """A sprite's."""
        return self._status_of(SPRITE).height

    @height.setter
    @inline
    def height(self, height: float) -> None:
        self._status_of(SPRITE).height = height
        place(self.store, self.index)

    @property
    @inline
    def elevation(self) -> float:
        """Of a sprite's lower edge, above its position."""
        return self._status_of(SPRITE).elevation

    @elevation.setter
    @inline
    def elevation(self, elevation: float) -> None:
        self._status_of(SPRITE).elevation = elevation
        place(self.store, self.index)

    @property
    @inline
    def facing(self) -> float:
        """A sprite's yaw, in degrees."""
        return self._status_of(SPRITE).facing

    @facing.setter
    @inline
    def facing(self, facing: float) -> None:
        self._status_of(SPRITE).facing = facing
        place(self.store, self.index)

    @property
    @inline
    def frame(self) -> int:
        """The one that a sprite's animation starts from."""
        return self._status_of(SPRITE).frame

    @frame.setter
    @inline
    def frame(self, frame: int) -> None:
        self._status_of(SPRITE).frame = frame
        place(self.store, self.index)

    @property
    @inline
    def animation(self) -> Name:
        """A sprite's. Setting it to what is playing changes nothing."""
        return Name(
            self.store.shared.animations[self._status_of(SPRITE).animation].name if self else 0
        )

    @animation.setter
    @inline
    def animation(self, animation: Text) -> None:
        if self and animation != self.animation:
            play_sprite(self.store, self.index, animation.code, 0.0, False)

    @property
    @inline
    def cell(self) -> tuple[int, int]:
        """The one that its position is in."""
        return floor_int(self.position.x), floor_int(self.position.y)

    @inline
    def play(
        self, animation: Text, time: float = 0.0, once: bool = False, speed: float = 1.0
    ) -> None:
        """As `Sprite.play` or a model's `play`. The clock is `state.time`."""
        if self._facts.kind == SPRITE:
            play_sprite(self.store, self.index, animation.code, time, once)
        else:
            names = animation.code, 0
            pose_model(self.store, self.index, names, (time, time), 0.0, speed, not once)

    @inline
    def pose(
        self,
        animation: Text,
        time: float = 0.0,
        blend: str = "",
        weight: float = 0.5,
        loop: bool = True,
    ) -> None:
        """Hold a loaded model as an animation has it at `time`, with `weight` of another."""
        names = animation.code, code_of(character_codes(blend))
        pose_model(self.store, self.index, names, (time, time), weight, 0.0, loop)

    @inline
    def has_finished(self, time: float) -> bool:
        """Whether a sprite's animation that plays once is over."""
        return has_sprite_finished(self.store, self.index, time)

    @inline
    def as_point(self) -> Vec3:
        return middle_of(self.store, self.index)

    @property
    @inline
    def _facts(self) -> Facts:
        return self.store.shared.facts[self.index]

    @property
    @inline
    def _status(self) -> Status:
        return self.store.world.parts[self.index]

    @inline
    def _status_of(self, kind: int) -> Status:
        if self._facts.kind != kind and self._facts.kind != ABSENT:
            raise TypeError("this kind of part has no such setting")
        return self._status


class LiveParts(Handle):
    """Those of a list that are in the scene now. Loop over it, or take its `len`."""

    store: Store
    start: int
    stop: int

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[LivePart]: ...

    @inline
    def item(self, number: int) -> LivePart:
        return LivePart(self.store, self.store.shared.listed[self.start + number])

    @inline
    def first_from(self, first: int) -> int:
        for number in range(first, self.stop - self.start):
            if self.item(number):
                return number
        return NONE

    @routine
    def __len__(self) -> int:
        count = 0
        for number in range(self.stop - self.start):
            count += bool(self.item(number))
        return count

    @inline
    def __bool__(self) -> bool:
        return self.first_from(0) != NONE

    @inline
    def __getitem__(self, number: int) -> LivePart:
        if not 0 <= number < self.stop - self.start:
            raise IndexError("there are not so many of these, even with the spares")
        return self.item(number)
