"""What the tracer adds to a packed scene, and its working memory."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.film.sums import Sums
from raylume.query.wide_trees import WideForest
from raylume.simd import Array, Floats, Ints, Record, Vec3, f32, i32, inline, packet_field
from raylume.world.data import LightRecord
from raylume.world.placed import Placed
from raylume.world.view import View

WIDTH = 16
SIDE = 4
"""A packet is a square of SIDE by SIDE pixels."""
BLOCK_BITS = 4
BLOCK = 1 << BLOCK_BITS
"""The side of the square of pixels that one survey covers."""
TILE = 64
FEW_BODIES = 4
"""Besides the walls, up to this many bodies are tried one by one. More are found by a tree."""
MOST_NEARBY = 10
MOST_LISTED = 96
TOO_MANY = -1
SURVEYED_LAMPS = 8

FloatLanes = Annotated[Floats, packet_field(np.float32, WIDTH)]
IntLanes = Annotated[Ints, packet_field(np.int32, WIDTH)]
Vec3Lanes = Annotated[Vec3, packet_field(np.float32, WIDTH, vector=True)]

COLOR, DISTANCE, DETAILS = 1, 2, 4
"""What a trace is asked for. Details are ids, normals and albedo, and come with the distance."""

FAINT = 1 / 1024
"""A ray that counts for less than this is dropped."""
PREVIEW_SIDE = TILE + SIDE

THING, WALL, SEALED_ROOM, SHUT_OUT = range(4)
"""A body's role in one picture. No ray leaves a sealed room, or meets what is outside one."""

SKY, IDLE = -1, -2
"""In place of a slot: the ray has met nothing yet, or is not being traced."""


class Tracer(NamedTuple):
    world: Any
    forest: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any
    gate: Any  # as `gate_for` gives it
    wide: WideForest  # of the large meshes, where mirrors or glass scatter rays


class Rays(Record):
    """As `Probe`, but in a mesh's own axes, and in arrays, where one lane is quick to reach."""

    origin: Annotated[Array, np.float32, 3, WIDTH]
    direction: Annotated[Array, np.float32, 3, WIDTH]
    distance: Annotated[Array, np.float32, WIDTH]
    slot: Annotated[Array, np.int32, WIDTH]
    face: Annotated[Array, np.int32, WIDTH]
    u: Annotated[Array, np.float32, WIDTH]
    v: Annotated[Array, np.float32, WIDTH]
    coarse_within: f32
    darkest: f32  # of the shadows that the mesh can cast


class Probe(Record):
    """A packet of rays and their nearest hits so far. It lives in memory: registers are too few."""

    origin: Vec3Lanes
    direction: Vec3Lanes
    distance: FloatLanes  # 0 for a lane that is idle, or in full shadow
    slot: IntLanes
    face: IntLanes
    u: FloatLanes  # the weights of a triangle's second and third corners
    v: FloatLanes
    light: FloatLanes  # for a shadow ray, the share that gets through
    is_direct: i32  # they come straight from the camera
    unused: Annotated[Array, np.int32, 15]


class Path(Record):
    """A packet of rays, part of the way along."""

    probe: Probe
    weight: FloatLanes
    tint: Vec3Lanes
    beam_width: FloatLanes  # of one pixel's cone, here
    spread: FloatLanes  # its growth for each unit of distance
    depth: i32  # mirrors and bends in glass so far
    layers: i32  # surfaces that it has gone through
    is_tinted: i32  # if not, `tint` is not set
    is_started: i32
    is_mirrored: i32  # it sees the environment, whatever the sky
    unused: Annotated[Array, np.int32, 11]


@inline
def arrival(path: Path) -> tuple[Vec3, Floats]:
    """Where the rays meet what they met, and how wide their beams are there."""
    probe = path.probe
    point = probe.origin + probe.direction * probe.distance
    return point, path.beam_width + path.spread * probe.distance


@inline
def tinted(path: Path, light: Vec3) -> Vec3:
    """What is left of some light after the glass that the path has come through."""
    return light * path.tint if path.is_tinted else light


class Lit(Record):
    """What the lamps need to know of the surfaces that a packet has met."""

    point: Vec3Lanes
    normal: Vec3Lanes
    color: Vec3Lanes  # already weighted, as is the highlight
    highlight: FloatLanes
    shininess: FloatLanes
    is_unlit: IntLanes
    is_shared: i32  # some lanes hold another surface, so the next must not overwrite them
    unused: Annotated[Array, np.int32, 15]


class Leg(Record):
    """What is known of one segment of every ray in a block."""

    slot: i32  # the face that they all reach unless they meet something else first, or NONE
    count: i32  # of the other bodies that they may meet, or TOO_MANY
    nearby: Annotated[Array, np.int32, MOST_NEARBY]
    square: i32  # the value of the face's checker if they land well inside one square, or else 0
    axis: i32  # that the face is at right angles to, or ANY_AXIS
    wall: f32  # its place along that axis
    is_bare: i32  # whether the shortcut for walls serves


class Survey(Record):
    steps: Vec3Lanes  # from the first pixel of a square to each, on the picture's plane
    furthest: Annotated[Array, np.float32, WIDTH]  # of the first hits in each square
    legs: Annotated[Array, Leg.dtype, limits.RAY_DEPTH]
    shadows: Annotated[Array, Leg.dtype, SURVEYED_LAMPS]  # from the first leg's face to each lamp
    count: i32  # of the legs that are known
    is_even: i32  # every ray brings back the same light
    has_pixels: i32  # it is even, and the result holds one of its squares
    has_first_hits: i32  # some meshes have been met already, and are not on the first leg's list
    side: i32  # of the block that they were met for
    square: i32  # the one of its squares that is being traced
    checker_rate: f32  # of the last wall's checker, in this picture
    checker_phase: Vec3
    unused: Annotated[Array, np.int32, 6]


class Layers(Record):
    """Where a packet crosses each of some points or lines."""

    probe: Probe  # the rays, as they were when these were listed
    distances: Annotated[Array, np.float32, MOST_LISTED * WIDTH]  # infinite for a miss
    u: Annotated[Array, np.float32, MOST_LISTED * WIDTH]
    v: Annotated[Array, np.float32, MOST_LISTED * WIDTH]
    faces: Annotated[Array, np.int32, MOST_LISTED]
    slot: i32  # the cloud's, or NONE
    count: i32  # more than MOST_LISTED if they did not fit


class Result(Record):
    """What a packet's rays bring back, and what they met first."""

    light: Vec3Lanes
    uncovered: FloatLanes  # the share that came from a transparent sky
    fogged: FloatLanes  # the weight that fog took at the latest hit
    sums: Sums
    pixels: IntLanes
    linear: Vec3Lanes  # the mean of the samples, not cut off
    distance: FloatLanes
    ids: IntLanes
    normal: Vec3Lanes
    albedo: Vec3Lanes


class Counts(Record):
    """Of what one picture shows."""

    walls: i32
    things: i32
    lights: i32
    clouds: i32  # things that are points or lines


class Scratch(NamedTuple):
    view: Any
    placed: Array
    counts: Any
    walls: Array  # int32: the numbers of the planes and of the rooms round the camera
    few: Array  # int32: those of the things, if they are few
    lights: Array
    paths: Array  # the one being traced, and behind it a stack of those that went into glass
    survey: Any
    first_hits: Array  # a probe for each square of a block, with depths for distances
    layers: Any
    shadow: Any
    lit: Any
    result: Any
    preview: Array  # int32: a tile and its rim at one sample, to find its edges


def new_scratch(bodies: int, lights: int, max_depth: int) -> Scratch:
    return Scratch(
        view=View.zeros(),
        placed=Placed.zeros(bodies),
        counts=Counts.zeros(),
        walls=np.zeros(bodies, np.int32),
        few=np.zeros(FEW_BODIES + 1, np.int32),
        lights=LightRecord.zeros(lights),
        paths=Path.zeros(max_depth + 2),
        survey=Survey.zeros(),
        first_hits=Probe.zeros((BLOCK // SIDE) ** 2),
        layers=Layers.zeros(),
        shadow=Probe.zeros(),
        lit=Lit.zeros(),
        result=Result.zeros(),
        preview=np.zeros(PREVIEW_SIDE**2, np.int32),
    )
