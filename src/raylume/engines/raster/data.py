"""The working memory for drawing a Quake map."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.raster.band import WIDTH
from raylume.simd import Array, Record, Vec3d, f64, i32, i64, inline

PIECES = 512
LONGEST_PIECE = 1024
LAYER_ROWS = 16
"""A face that is blended or has holes is textured this many rows at a time, and then laid on."""
SOLID = 256
"""Full alpha."""
IN_FRONT = 1.000002
"""A mover or a fence wins over a face in the same plane."""
RUN_BLOCK = 8


class MapRasteriser(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class State(Record):
    leaf: i64  # whose view is marked, plus one
    stamp: i64  # counts the bands drawn
    uncovered: i64  # pixels of the band
    run_count: i64
    polygon: i64  # the one in hand; while they are found, all before it are kept
    loose_count: i64
    lamp_count: i64
    thing_count: i64
    block_shift: i64  # from a column to its bit in `depth_blocks`
    cache_head: i64  # counts every texel ever set aside
    gamma: f64  # that the cache and the tiles were made with
    tile_keys: Annotated[Array, np.float64, 5, 2]  # the texture and the time that each tile shows
    veils: Annotated[Array, np.int32, 2, 272]  # by haze: what fog keeps of a pixel, and adds
    strengths: Annotated[Array, np.int32, 256]  # of each light style, now


class Cached(Record):
    """Where one face's surface at one mip level lies in the cache, and what it was built from."""

    place: i64  # as `cache_head` was; 0 for none
    light: i64  # a digest
    texture: i64
    time: f64


class Polygon(Record):
    """A face on the screen. Each gradient is (change across, change down, value at pixel 0, 0)."""

    face: i64  # NONE for the void
    kind: i64
    origin: Vec3d  # of its mover
    is_loose: i64
    shows_alternate: i64
    alpha: i64  # in 256ths
    plane: Vec3d  # its nearness or, in an orthographic view, its depth; negated for the sky
    scale: Vec3d  # its nearness, or 1
    s: Vec3d  # times the scale
    t: Vec3d
    top: i64
    bottom: i64
    largest_scale: f64
    smallest_scale: f64
    first_run: i64
    run_count: i64


class Run(Record):
    """Visible pixels of one face, side by side."""

    row: i32
    left: i32
    right: i32


class RunBlock(Record):
    """Some of one row's runs, in no order."""

    left: Annotated[Array, np.uint16, RUN_BLOCK]
    right: Annotated[Array, np.uint16, RUN_BLOCK]
    owner: Annotated[Array, np.int32, RUN_BLOCK]  # a polygon


class LooseFace(Record):
    """A face that does not hide all that is behind it."""

    face: i32
    mover: i32  # or NONE
    alpha: i32  # in 256ths


PieceInts = Annotated[Array, np.int32, PIECES + WIDTH]


class Pieces(Record):
    """Parts of one face's runs, short enough to texture without perspective."""

    row: PieceInts
    left: PieceInts
    right: PieceInts
    s: PieceInts  # these are 16.16 fixed point
    t: PieceInts
    s_step: PieceInts
    t_step: PieceInts
    haze: PieceInts
    haze_step: PieceInts
    turns: PieceInts  # not 0 if it goes round a corner of the skybox


class Scratch(NamedTuple):
    state: Any
    polygons: Array
    pieces: Any
    node_seen: Array  # uint8, from the eye's leaf
    leaf_seen: Array
    node_stamps: Array  # of the last band in which it was not yet covered
    leaf_stamps: Array
    face_stamps: Array
    loose: Array
    blend_order: Array
    outline: Array  # float64 (corners, 3)
    edges: Array  # int32 (2, rows): the polygon's left and right column in each
    open_ends: Array  # int32 (2, rows): the first and after the last uncovered column
    gaps: Array  # uint16 (width + 4, rows): how many ends of uncovered runs, then those ends
    runs: Array  # polygon after polygon
    rows: Array  # RunBlock (blocks, rows): the same runs, by row
    row_counts: Array
    depth_blocks: Array  # int32: for each row, a bit for each block whose nearness is written
    nearness: Array
    depth_row: Array
    runs_by_left: Array  # int32: for the row in hand, the run that begins at a column
    layer: Array  # int32, LAYER_ROWS rows of pixels
    cached: Array  # (faces, 4)
    cache: Array
    tiles: Array  # int32 (5, texels): a liquid at each mip level, and the sky
    light_grids: Array  # int32 (2, points): a face's light, and what it has beyond twice
    lamps: Array  # those that shine, in the world's own coordinates
    reaching: Array  # int32: those of them that reach the face being lit
    things: Any


@inline
def polygon_of(scratch: Scratch) -> Polygon:
    return scratch.polygons[scratch.state.polygon]
