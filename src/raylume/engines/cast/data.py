"""The ray caster's working memory."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.simd import (
    Array,
    Floats,
    Record,
    Vec3,
    Vec3d,
    f32,
    f64,
    i32,
    i64,
    packet_field,
    packet_width,
)

WIDTH = packet_width(4)
SLAB = 640
"""The most columns drawn together, as one thread's task. Its packets have a bit each in an int."""

# A pixel's tag is its id times FACES, plus the way that its surface faces.
EAST, WEST, NORTH, SOUTH, UP, DOWN, VIEWER = range(7)
FACES = 8
SKY_TAG = -1

KNOTS = 128
"""The most rows of a wall, or depths of a flat, at which light is worked out."""
GRADIENT = 256
"""The colours of a sky's gradient on each side of the horizon."""


class Sight(Record):
    """The view as the ray caster takes it: level, with pitch as a shift of the horizon."""

    eye: Vec3d
    forward: Vec3d
    right: Vec3d
    focal_x: f64
    focal_y: f64
    per_column: f64  # their reciprocals
    per_row: f64
    center_x: f64
    horizon: f64
    near: f64
    height: i64
    sprite_count: i64
    sprites_need_depth: i64  # some pierce the floor or the ceiling
    fog_color: i64
    is_lit: i64  # if not, every texel shows as it is
    lamp_count: i64  # of those that shine
    cell_lights: Annotated[Array, np.int32, 256]  # `ambient` times each light level, packed
    gradient: Annotated[Array, np.int32, 2 * GRADIENT + WIDTH]  # from the nadir to the zenith


class Ray(Record):
    """A column's ray, part of the way through the grid. Distances are depths."""

    dx: f64
    dy: f64
    gap_x: f64  # from one grid line to the next
    gap_y: f64
    next_x: f64  # where it crosses the next grid line of each kind
    next_y: f64
    x: i64  # the cell that it is in
    y: i64
    cover: i64  # the rows from here down are hidden from whatever lies further on
    is_done: i64


class Shown(Record):
    """A sprite that is in view, on the screen."""

    left: f64
    right: f64
    top: f64
    bottom: f64
    depth: f64
    position: Vec3d  # in the world, as is the height of its head
    head: f64
    texture: i32
    level: i32
    tag: i32


SlabInts = Annotated[Array, np.int32, SLAB + WIDTH]
SlabFloats = Annotated[Array, np.float32, SLAB + WIDTH]


class Strips(Record):
    """An upright run of pixels in each column of a slab, all from one column of a texture."""

    top: SlabInts
    bottom: SlabInts  # the row after the last
    depth: SlabFloats
    height: SlabFloats  # of the block
    tag: SlabInts
    start: SlabInts  # of the texture's column
    texels: SlabInts  # in that column
    v: SlabInts  # at row 0, in 2**-32 of the texture's height: it wraps as the texture repeats
    v_step: SlabInts


class Lids(Record):
    """The top of a wall in each column of a slab."""

    top: SlabInts
    bottom: SlabInts
    drop: SlabFloats  # depth times rows below the horizon
    tag: SlabInts
    start: SlabInts
    width: SlabInts
    height: SlabInts
    u: SlabFloats  # position in the cell at depth 0, and its change with depth
    v: SlabFloats
    u_step: SlabFloats
    v_step: SlabFloats


class SpriteColumns(Record):
    """The sprite being drawn, in each column of a slab."""

    start: SlabInts  # of the texture's column
    bottom: SlabInts
    texels: SlabInts  # in the row being drawn


class Knot(Record):
    """A packet of points at which light is worked out. Pixels get what lies between knots."""

    z: Annotated[Floats, packet_field(np.float32, WIDTH)]  # about the eye
    normal_z: f32
    light: Annotated[Vec3, packet_field(np.float32, WIDTH, vector=True)]


class SlabLight(Record):
    """Packed light, a knot to a row and a value for each column."""

    upright: Annotated[Array, np.int32, KNOTS + 1, SLAB + WIDTH]  # on the surface being drawn
    spacing: SlabInts  # at a packet's first column: the log2 of the rows between those knots
    has_boost: SlabInts  # in the same places
    flats: Annotated[Array, np.int32, 2, KNOTS + 1, SLAB + 2 * WIDTH]  # floor and ceiling
    nearest_knot: i64  # the number of the first of those; see `flat_light`
    last_knot: i64  # counted from it
    flat_has_boost: Annotated[Array, np.int32, 2, KNOTS + 1]


class Slab(Record):
    left: i64
    width: i64
    first_pixel: i64
    pitch: i64  # pixels from one row of the canvas to the next
    has_layers: i64  # some column shows more than one solid wall
    keeps_depth: i64
    keeps_tags: i64
    has_fog: i64
    is_lit: i64
    walls: Strips  # the nearest wall, where it is solid
    layer: Strips  # any other wall
    lids: Lids
    sprite: SpriteColumns
    wall_haze: SlabInts
    haze: SlabInts  # of the row being drawn
    sky_start: SlabInts
    sky_step: SlabFloats
    sky_texels: i64  # 0 until some sky shows


class Scratch(NamedTuple):
    sight: Any
    slab: Any
    rays: Array
    lamps: Array  # about the eye; those that shine come first
    clearings: Array  # for each of those
    knots: Array
    light: Any
    shown: Array
    order: Array  # int64 sort keys; the low half of each is a row of `shown`
    changes: Array  # int64 (rows + 1, 2): bits of the packets where walls begin or end in a row
    depth: Array  # float32 (rows, SLAB + WIDTH)
    tags: Array  # int32, likewise
