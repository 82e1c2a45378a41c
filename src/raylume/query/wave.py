"""A wave: many rays, what they hit, and room for those of them that are in flight."""

from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.query.data import FourFloats
from raylume.simd import (
    Array,
    Floats,
    Record,
    Vec3,
    deinterleaved,
    f32,
    i32,
    i64,
    inline,
    load,
    packet_field,
    splat,
    width_of,
)
from raylume.simd.language import interleaved
from raylume.world.view import View

BUNDLE = 16
"""How many neighbouring rays are taken up together."""
FEW_BODIES = 8
"""Scattered rays try up to this many one by one. More are reached through their tree."""
FARTHEST = 1e15
"""No limit is longer: that is further than any two things can lie apart."""
FLIGHT = 64
"""How many rays walk the trees at once."""
STACK_ROOM = 256
"""The deepest stack, and room to start them at different places in the cache."""
_SPARE = 24
"""Rows past the last ray: more than a whole packet, so that no loop needs a tail."""

EightFloats = Annotated[Floats, packet_field(np.float32, 8)]


class Course(Record):
    """All that follows from a direction's signs and its longest axis."""

    ranks: i64  # a byte for each child of a wide node, with the bit of its turn
    planes: Annotated[Array, np.uint32, 5]  # where a node keeps x, y at low z; at high z; and z
    octant: Annotated[int, np.uint8]
    axes: Annotated[Array, np.uint8, 3]  # where a leaf keeps x, y, z


class Flyer(Record):
    """What a ray needs at each step through one tree: 256 bytes."""

    low_x: EightFloats  # z where x is 0, padded downward, in every lane
    low_y: EightFloats
    high_x: EightFloats  # the same, padded upward
    high_y: EightFloats
    span: Annotated[Array, np.float32, 2, 4]  # the least z, and the greatest
    slopes: Annotated[Array, np.float32, 4]  # dz/dx, dz/dy, dx/dz, dy/dz
    course: Course
    shift_x: FourFloats  # x where z is 0
    shift_y: FourFloats
    unused: FourFloats


class Ticket(Record):
    """What a ray in flight needs only when it hits something or leaves a tree."""

    origin_z: f32
    direction_z: f32
    rate_z: f32  # its reciprocal
    size: f32  # the origin's largest coordinate
    ray: i32
    body: i32
    sequel: i32  # where it goes on in the tree of bodies, or NONE
    unused: i32


class Wave(NamedTuple):
    """Rays start at `bases + offsets`, which together are about as precise as a float64."""

    bases: Array  # float32: x, y and z of each ray, as are the next two
    offsets: Array
    directions: Array
    distance: Array  # a ray's limit, and then the distance of its nearest hit
    slot: Array  # of what it hit, or NONE
    face: Array  # of a model, or as `meet_shape` gives it
    u: Array  # the weights of a triangle's second and third corners
    v: Array
    normal_x: Array  # a triangle's, in its mesh's own axes, and of any length
    normal_y: Array
    normal_z: Array
    view: Any  # only its time is read
    marks: Array  # int64: for each 64 rays and each of the few bodies, which may reach it
    chosen: Array  # int32: the same as a list, for one body
    patience: Array  # int64: bundles still to pass over, and the log of how many after a failure
    flyers: Array  # those in meshes, then those in the tree of bodies
    tickets: Array
    stacks: Array  # int64: STACK_ROOM for each flyer


def new_wave(size: int) -> Wave:
    """Room for so many rays. Each thread needs its own."""
    rows = size + _SPARE
    return Wave(
        bases=np.zeros(3 * rows, np.float32),
        offsets=np.zeros(3 * rows, np.float32),
        directions=np.zeros(3 * rows, np.float32),
        distance=np.zeros(rows, np.float32),
        slot=np.zeros(rows, np.int32),
        face=np.zeros(rows, np.int32),
        u=np.zeros(rows, np.float32),
        v=np.zeros(rows, np.float32),
        normal_x=np.zeros(rows, np.float32),
        normal_y=np.zeros(rows, np.float32),
        normal_z=np.zeros(rows, np.float32),
        view=View.zeros(),
        marks=np.zeros(FEW_BODIES * (rows // 64 + 1), np.int64),
        chosen=np.zeros(rows, np.int32),
        patience=np.zeros(2, np.int64),
        flyers=Flyer.zeros(2 * FLIGHT),
        tickets=Ticket.zeros(2 * FLIGHT),
        stacks=np.zeros(2 * FLIGHT * STACK_ROOM, np.int64),
    )


class SmallRoom(Record):
    """For a wave of one bundle, on a kernel's stack."""

    flyers: Annotated[Array, Flyer.dtype, BUNDLE]
    tickets: Annotated[Array, Ticket.dtype, BUNDLE]
    vectors: Annotated[Array, np.float32, 3, 4 * BUNDLE]
    numbers: Annotated[Array, np.float32, 6, BUNDLE]
    integers: Annotated[Array, np.int32, 3, BUNDLE]
    view: View


@inline
def small_wave(room: SmallRoom, stacks: Array) -> Wave:
    """Its rays may walk alone or, with STACK_ROOM for each, fly through a mesh."""
    return Wave(
        bases=room.vectors[0],
        offsets=room.vectors[1],
        directions=room.vectors[2],
        distance=room.numbers[0],
        slot=room.integers[0],
        face=room.integers[1],
        u=room.numbers[1],
        v=room.numbers[2],
        normal_x=room.numbers[3],
        normal_y=room.numbers[4],
        normal_z=room.numbers[5],
        view=room.view,
        marks=stacks[:0],
        chosen=room.integers[2],
        patience=stacks[:0],
        flyers=room.flyers,
        tickets=room.tickets,
        stacks=stacks,
    )


@inline
def vector_at(numbers: Array, ray: int) -> Vec3:
    return Vec3(numbers[3 * ray], numbers[3 * ray + 1], numbers[3 * ray + 2])


@inline
def vectors_at(numbers: Array, at: int, like: Any) -> Vec3:
    """Of as many rays as `like` has lanes."""
    lanes = splat(Vec3(0, 0, 0), width_of(like))
    return deinterleaved(load(numbers, 3 * at, width_of(interleaved(lanes))))


@cache
def course_table() -> np.ndarray:
    """By eight times the longest axis, plus a bit for each axis that is run backward."""
    courses = Course.zeros(24)
    for z, octant in np.ndindex(3, 8):
        axes = (np.arange(1, 4) + z) % 3
        low = 2 * axes + ((octant >> axes ^ octant >> z) & 1)
        ranks = np.uint8(1 << (np.arange(8) ^ octant)).view("i8")[0]
        courses[8 * z + octant] = ranks, 8 * np.r_[low[:2], low[:2] ^ 1, low[2]], octant, 4 * axes
    return courses
