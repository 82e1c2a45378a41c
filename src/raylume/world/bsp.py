"""A Quake map as kernels see it."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.simd import Array, Record, Vec3, Vec3d, dot, f32, f64, i32, i64, inline

ROW_PADDING = 8
"""Each row of a texture goes on past its end with its first texels again."""


class Face(Record):
    normal: Vec3
    distance: f32
    s_axis: Vec3  # texels from the corner of its lightmap, for a point of the world
    s_offset: f32
    t_axis: Vec3
    t_offset: f32
    center: Vec3  # of a ball that holds it
    radius: f32
    alpha: f32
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
    alternate: i32  # the picture that a mover shows instead, if it is told to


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
    """A brush entity. Games write to its origin and to the last three, and every engine follows."""

    origin: Vec3d
    low: Vec3d
    high: Vec3d
    first_face: i32
    faces: i32
    center: Vec3d  # these three are of its body, if the map is drawn from triangles
    body: i32
    slots: i32
    alpha: f32
    is_hidden: i32
    shows_alternate: i32  # +a textures for +0 ones and the reverse, as on a pressed button


class BspSettings(Record):
    root: i64
    visible_leaves: i64
    step: i64  # pixels between divisions for perspective: 0 for automatic
    sky: i64  # the picture that stands for the whole sky, or -1
    skybox: i64  # where its six sides begin in `texels`, one below another
    skybox_side: i64  # 0 if the map has none
    sky_fog: f64  # how much of the map's own sky a fog with a density hides
    gamma: f64  # of its light; `texels` have been through it already
    time: f64  # for the engines that draw a map's triangles


class Bsp(NamedTuple):
    """For a scene that is no Quake map, the arrays have no rows."""

    faces: Array
    corners: Array
    vertices: Array
    nodes: Array
    leaves: Array
    marks: Array
    visibility: Array
    movers: Array
    pictures: Array
    frames: Array
    texels: Array
    lighting: Array  # int32, packed as pixels are; empty if the map has no light
    styles: Array  # int32: for each, how many values it has, then those values, in 256ths
    settings: Any


@inline
def leaf_at(bsp: Bsp, point: Vec3) -> int:
    child = bsp.settings.root
    while child >= 0:
        node = bsp.nodes[child]
        child = node.children[int(dot(point, node.normal) <= node.distance)]
    return ~child
