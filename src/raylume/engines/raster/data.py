"""A Quake map as the kernels see it, and their working memory."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.raster.band import WIDTH
from raylume.engines.raster.batch import MeshScratch
from raylume.simd import Array, Record, Vec3, Vec3d, f32, f64, i32, i64
from raylume.world.data import World

TILE = 256
"""The widest tile that a liquid or the sky repeats."""
ROW_PADDING = 8
"""Each row of a texture goes on past its end with its first texels again."""
FULLBRIGHT_ALPHA = 254
PIECES = 512


class Face(Record):
    normal: Vec3
    distance: f32
    s_axis: Vec3  # texels from the corner of its lightmap, for a point of the world
    s_offset: f32
    t_axis: Vec3
    t_offset: f32
    first_corner: i32
    corners: i32
    kind: i32
    texture: i32
    s_start: i32  # that corner, in the texture
    t_start: i32
    width: i32  # in luxels, less one
    height: i32
    light: i32  # where its lightmaps begin
    layers: i32
    styles: Annotated[Array, np.uint8, 4]


class Picture(Record):
    """A texture. Its levels are stored row by row, each row with ROW_PADDING."""

    starts: Annotated[Array, np.int32, 4]
    width: i32
    height: i32
    first_frame: i32  # in `frames`
    frame_count: i32


class Node(Record):
    """A node or, in `leaves`, a leaf. Its range is of faces or of marks."""

    normal: Vec3
    distance: f32
    low: Vec3
    high: Vec3
    children: Annotated[Array, np.int32, 2]
    first: i32
    count: i32
    parent: i32
    visibility: i32


class Mover(Record):
    """A brush entity."""

    origin: Vec3d
    low: Vec3d
    high: Vec3d
    first_face: i32
    faces: i32


class MapWorld(NamedTuple):
    faces: Array
    corners: Array
    vertices: Array
    nodes: Array
    leaves: Array
    marks: Array
    visibility: Array
    root: int
    visible_leaves: int
    movers: Array
    pictures: Array
    frames: Array
    texels: Array
    lighting: Array  # int32, packed as pixels are; empty if the map has no light
    styles: Array
    step: int
    props: World
    up: Vec3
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
    props: MeshScratch
