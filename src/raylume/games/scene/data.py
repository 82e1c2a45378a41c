"""What is kept of a game's scene."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from raylume.query.forest import Forest
from raylume.scenes.posing import Pose
from raylume.scenes.quake.machines import Machinery
from raylume.scenes.rigs import Matrix
from raylume.simd import (
    Array,
    Handle,
    Record,
    Vec3,
    Vec3d,
    character_codes,
    f64,
    i32,
    i64,
    inline,
    routine,
)
from raylume.world.data import NONE
from raylume.world.rigs import Span

ABSENT, BODY, SPRITE, LIGHT, DOOR, SLIDING_WALL = range(6)
"""Kinds of part. The last part of every scene is ABSENT, and stands for none."""
PLAYER, NOBODY = range(2)
"""The first two walkers. The second is the ABSENT part's."""
THINGS, LIGHTS, SPRITES, DOORS, SLIDING_WALLS = range(-5, 0)
"""Keys of lists of parts, besides the codes of their names."""


class Facts(Record):
    """What never changes about a part. A group's parts come straight after it."""

    outer: Matrix  # From its own axes to its parent's is `outer @ matrix @ inner @ own`.
    inner: Matrix
    own: Matrix
    texture_width: f64  # these four are a sprite's
    texture_height: f64
    widest_texture: f64
    width: f64
    name: i64
    kind: i32
    id: i32
    number: i32  # among those of its name
    parent: i32
    end: i32  # the first part that it does not hold
    row: i32  # of the bodies or the lights, or its first block
    slot_count: i32
    walker: i32
    animations: Span


class Status(Record):
    """What rules can set of a part."""

    matrix: Matrix  # of its position, rotation and scale
    rotation: Vec3d
    scale: Vec3d
    direction: Vec3d
    light: Vec3d
    intensity: f64
    height: f64
    elevation: f64
    facing: f64
    fps: f64
    start: f64
    travel: f64  # how far it is open, or has slid
    pose: Pose
    is_present: i32
    is_visible: i32
    passage: i32
    color: i32
    animation: i32  # a row of the animations
    frame: i32
    plays_once: i32
    shown_x: i32  # the first of the cells that a fixture is in
    shown_y: i32


class Animation(Record):
    name: i64
    first: i32  # a sprite's texture, or the number of a model's animation
    frames: i32


class Listing(Record):
    key: i64
    parts: Span  # of `listed`


class Catalogue(NamedTuple):
    """What all games in one scene share."""

    facts: Array
    first_statuses: Array
    first_slots: Array
    animations: Array
    listings: Array  # in the order of their keys
    listed: Array
    owners: Array  # `Listing`s too, by id, whose `parts.start` is the part
    part_of_body: Array
    part_of_block: Array
    part_of_walker: Array
    floors: Array  # textures by number
    ceilings: Array
    first_walker: Any
    forest: Any
    machinery: Any
    step_walker: Any


class Store(Handle):
    """A catalogue, and one game's `world`: a record that queries can read as they do a `World`."""

    shared: Catalogue
    world: Any

    @property
    @inline
    def forest(self) -> Forest:
        shared, world = self.shared.forest, self.world
        trees, nodes, leaves = shared.trees, shared.nodes, shared.leaves
        rest = shared.planes, shared.bends, shared.boxes
        return Forest(trees, nodes, leaves, world.top, world.crown, rest[0], rest[1], rest[2])

    @property
    @inline
    def machinery(self) -> Machinery:
        shared, world = self.shared.machinery, self.world
        return Machinery(
            world.machines,
            shared.brushes,
            world.errands,
            world.status,
            shared.hulls,
            shared.messages,
        )

    @property
    @inline
    def walkers(self) -> Array:
        return self.world.walkers

    @property
    @inline
    def space(self) -> Any:
        """It has all that a `Space` has."""
        return self

    @property
    @inline
    def absent(self) -> int:
        return len(self.shared.facts) - 1


@inline
def code_of(letters: Any) -> int:
    """A digest of the bytes of a name's code points, however many each is stored in."""
    code = 0
    for letter in letters:
        code = (code * 257 + letter) % (2**53 - 111) if letter else code
    return code


class Name(Handle):
    """Of a part, an animation or what fills a point. Compare it with text."""

    code: int

    @staticmethod
    @inline
    def of(text: str) -> "Name":
        return Name(code_of(character_codes(text)))

    @inline
    def __eq__(self, other: "Text") -> bool:
        return self.code == other.code

    @inline
    def __ne__(self, other: "Text") -> bool:
        return self.code != other.code


if TYPE_CHECKING:
    Text: TypeAlias = Any
    Point: TypeAlias = Any
else:  # The compiler converts arguments to these: text, and a walker, a thing or three numbers.
    Text, Point = Name, Vec3


@routine
def look_up(listings: Array, key: int) -> int:
    """The row that has a key, or NONE."""
    low, high = 0, len(listings)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if listings[middle].key < key else (low, middle)
    return low if low < len(listings) and listings[low].key == key else NONE
