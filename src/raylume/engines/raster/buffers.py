"""The working memory for drawing things."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.raster.waves import Facets, Wave
from raylume.film.sums import LANES, Sums
from raylume.shading.response import gate_for
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Packed,
    Record,
    Vec3,
    Vec3d,
    f32,
    i32,
    i64,
    inline,
    packet_field,
)
from raylume.world.data import LightRecord, World
from raylume.world.placed import Placed

STRIP = 16
"""The rows that are drawn together. Their working memory stays in the cache."""
LAYERS = 5
"""Those that a pixel keeps apart. The last takes in all that is behind it."""
_FLATS = 1 << 16
_SPARE_PIECES = 1 << 16
_MOST_BATCHES = 1 << 15
_SKEW = 13 * LANES
"""Arrays that are used together begin this far apart, or they would share sets of the cache."""

Lanes = Annotated[Floats, packet_field(np.float32, LANES)]
VectorLanes = Annotated[Vec3, packet_field(np.float32, LANES, vector=True)]
IntRow = Annotated[Array, np.int32, LANES]


class Region(NamedTuple):
    """A rectangle of the picture. Pixel (x, y) has `nearness[origin + y * pitch + x]`.

    Nearness is 1 / depth, or 0 where nothing is. Sky that hides what is behind it has a negative
    one. The array runs on for a packet past the last pixel.
    """

    left: int
    right: int
    top: int
    bottom: int
    nearness: Array
    origin: int
    pitch: int


class Strip(NamedTuple):
    """Part of a strip. What pixel (x, y) has found is at `origin + y * pitch + x` of each array."""

    left: int  # packets of LANES begin here
    right: int
    top: int
    bottom: int
    origin: int
    pitch: int
    nearness: Array
    tags: Array  # 0 for nothing, one more than a slot, or ~ a row of `flats`
    faces: Array
    us: Array  # as a `Hit` has them; on a triangle in perspective, times the nearness
    vs: Array


@inline
def place_of(strip: Strip, x: int, row: int) -> int:
    return strip.origin + row * strip.pitch + x


class Shown(Record):
    """A body whose box is on the screen."""

    low: Vec3d  # of that box, in the world
    high: Vec3d
    nearest: f32  # none of it has a greater nearness
    body: i32
    left: i32
    right: i32
    top: i32
    bottom: i32
    is_culled: i32
    tags: Annotated[Array, np.int32, 6]  # of a shape's slots, once they have shown


class Projection(Record):
    """A body's own axes, as `to_screen` gives them."""

    x: Vec3d
    y: Vec3d
    z: Vec3d
    handedness: f32  # 1 or -1


class Progress(Record):
    shown: i64  # how many there are
    flats: i64
    pieces: i64  # in the queue
    pieces_met: i64  # in this pass, queued or not
    first_key: i64  # the range of keys that the queue takes
    stop_key: i64
    batches: i64
    has_spilled: i64  # the bins were emptied early, so each strip has memory of its own
    has_only_suns: i64
    has_layers: i64  # in the strip that is being drawn


class Batch(Record):
    """A packet of solid triangles, points, lines or shapes, which wait for their strip."""

    corners: Annotated[Array, np.float32, 3, 3, LANES]  # a point's second is its half sides
    kinds: IntRow
    slots: IntRow
    faces: IntRow  # of a shape, its row of `shown`
    tags: IntRow
    next: i32


class Bin(Record):
    """A strip's chain of batches, and the columns where anything may show."""

    first: i32
    last: i32
    count: i32
    left: i32
    right: i32


class Setup(Record):
    """A packet of small triangles or points, worked out together and then filled one by one."""

    weights: Annotated[Array, np.float32, 3, 3, LANES]  # across, down and at the middle
    levels: Annotated[Array, np.float32, 3, LANES]  # likewise: nearness, or depth if orthographic
    scales: Annotated[Array, np.float32, 3, LANES]  # the greatest nearness, and those of u and v
    middle: Annotated[Array, np.float32, 3, LANES]  # column, row and nearness
    left: IntRow
    right: IntRow
    top: IntRow
    bottom: IntRow


class Flat(Record):
    """A face that is one colour all over, and so is shaded once."""

    slot: i32
    face: i32
    column: f32  # of some point on it
    row: f32
    light: Vec3
    normal: Vec3
    id: i32
    pixel: i32


class Link(Record):
    """A group of pixels of a strip, which waits to be shaded."""

    x: i32
    row: i32
    next: i32


class Chain(Record):
    """The links of the groups that show one tag."""

    first: i32
    last: i32
    count: i32


class Piece(Record):
    """A see-through triangle, point, line or shape, which waits for all that is solid."""

    slot: i32
    face: i32  # of a shape, twice its row of `shown`, plus 1 for its back
    key: i64  # by depth, and then by the order of listing


class Layer(Record):
    light: VectorLanes
    passes: VectorLanes  # the share of what is behind
    nearness: Lanes  # 0 in an empty lane


class Stack(Record):
    """What can be seen through in a packet of pixels. The id and the normal are the nearest's."""

    normal: VectorLanes
    id: Annotated[Ints, packet_field(np.int32, LANES)]
    behind: Annotated[Array, np.float32, 3, LANES]  # the light of the solid things


class ThingScratch(NamedTuple):
    progress: Any
    arrivals: Any  # a `Batch` on its way into the bins
    setup: Any
    sums: Any
    wave: Any
    facets: Any
    bins: Array
    batches: Array
    nearness: Array  # this and the next four are a `Strip`'s
    tags: Array
    faces: Array
    us: Array
    vs: Array
    flats: Array
    links: Array
    chains: Array
    chained: Array  # the tags whose chains are not empty
    layers: Array  # (packets of a strip, LAYERS), nearest first
    stacks: Array
    layer_counts: Array
    lights: Array
    placed: Array
    projections: Array
    shown: Array
    order: Array
    screen: Array  # float32 (3, points): column, row and nearness, which is -1 if too near
    pieces: Array
    piece_rows: Array  # int32 (2, pieces): top and bottom
    piece_order: Array
    smoothing: Any  # a `Smoothing`, or else `NoSmoothing`
    gate: Any  # as `gate_for` gives it


@inline
def _compare_nothing(world: Any, view: Any, canvas: Any, scratch: Any, strip: Strip) -> None:
    pass


class NoSmoothing(NamedTuple):
    compare: Any = _compare_nothing


def thing_scratch(world: World, width: int, height: int, smoothing: Any = None) -> Packed:
    """For one thread, and regions up to this size. Only pages that are used take up memory."""
    packets, strips = -(-width // LANES) + 1, height // STRIP + 2
    pixels = packets * LANES * strips * STRIP
    return Packed(
        ThingScratch(
            Progress.zeros(),
            Batch.zeros(),
            Setup.zeros(),
            Sums.zeros(),
            Wave.zeros(),
            Facets.zeros(),
            bins=Bin.zeros(strips),
            batches=Batch.zeros(min(pixels // LANES, _MOST_BATCHES) + strips),
            nearness=np.zeros(pixels, np.float32),
            tags=np.zeros(pixels + _SKEW, np.int32)[_SKEW:],
            faces=np.zeros(pixels + 2 * _SKEW, np.int32)[2 * _SKEW :],
            us=np.zeros(pixels + 3 * _SKEW, np.float32)[3 * _SKEW :],
            vs=np.zeros(pixels + 4 * _SKEW, np.float32)[4 * _SKEW :],
            flats=Flat.zeros(_FLATS),
            links=Link.zeros(packets * LANES * STRIP),
            layers=Layer.zeros(packets * STRIP, LAYERS),
            stacks=Stack.zeros(packets * STRIP),
            layer_counts=np.zeros(packets * STRIP, np.int32),
            smoothing=smoothing or NoSmoothing(),
            **_sized_by(world),
        )
    )


def refitted_things(world: World, scratch: Packed) -> Packed:
    """The same, for a world whose arrays have grown."""
    return Packed(scratch.value._replace(**_sized_by(world)))


def _sized_by(world: World) -> dict[str, Any]:
    bodies = len(world.bodies)
    pieces = len(world.meshes.faces) + 2 * bodies + _SPARE_PIECES
    return {
        "gate": gate_for(world),
        "chains": Chain.zeros(len(world.slots) + 1),
        "chained": np.zeros(len(world.slots) + 1, np.int32),
        "lights": LightRecord.zeros(len(world.lights)),
        "placed": Placed.zeros(bodies),
        "projections": Projection.zeros(bodies),
        "shown": Shown.zeros(bodies),
        "order": np.zeros(bodies, np.int64),
        "screen": np.zeros((3, world.meshes.most_points + LANES), np.float32),
        "pieces": Piece.zeros(pieces),
        "piece_rows": np.zeros((2, pieces + LANES), np.int32),
        "piece_order": np.zeros(pieces, np.int64),
    }
