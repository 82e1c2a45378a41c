"""The working memory for drawing a Quake map."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.raster.band import WIDTH
from raylume.simd import Array, Record, Vec3d, f64, i64

TILE = 256
"""The widest tile that a liquid or the sky repeats."""
PIECES = 512


class MapRasteriser(NamedTuple):
    world: Any
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class State(Record):
    leaf: i64  # whose view is marked, plus one
    sees_fences: i64
    stamp: i64  # counts the bands drawn
    keeps_depth: i64
    uncovered: i64  # pixels of the band
    fence_count: i64
    cache_head: i64  # counts every texel ever set aside
    tile_keys: Annotated[Array, np.float64, 5, 2]  # the texture and the time that each tile shows
    strengths: Annotated[Array, np.int32, 256]  # of each light style, now


class Cached(Record):
    """Where one face's surface at one mip level lies in the cache, and what it was built from."""

    place: i64  # as `cache_head` was; 0 for none
    strengths: i64
    texture: i64
    time: f64


class Polygon(Record):
    """The face being drawn. Each gradient is (change across, change down, value at pixel 0, 0)."""

    nearness: Vec3d
    s: Vec3d  # times the nearness
    t: Vec3d
    top: i64
    bottom: i64
    nearest: f64
    furthest: f64


PieceInts = Annotated[Array, np.int32, PIECES + WIDTH]


class Pieces(Record):
    """Runs of one face's visible pixels, short enough to texture without perspective."""

    count: i64
    row: PieceInts
    left: PieceInts
    right: PieceInts
    s: PieceInts
    t: PieceInts
    s_step: PieceInts
    t_step: PieceInts


class Scratch(NamedTuple):
    state: Any
    polygon: Any
    pieces: Any
    node_seen: Array  # uint8, from the eye's leaf
    leaf_seen: Array
    face_stamps: Array
    fences: Array
    outline: Array  # float64 (corners, 3)
    edges: Array  # int32 (2, rows): the polygon's left and right column in each
    open_ends: Array  # int32 (2, rows): the first and after the last uncovered column
    gaps: Array  # uint16 (width + 4, rows): how many ends of uncovered runs, then those ends
    cached: Array  # (faces, 4)
    cache: Array
    tiles: Array  # int32 (5, texels): a liquid at each mip level, and the sky
    luxels: Array
    nearness: Array
    things: Any
