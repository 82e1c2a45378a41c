"""Triangles that are set up and wait to be filled."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.raster.band import WIDTH
from raylume.simd import Array, Ints, Record, Vec3d, f64, i64, inline
from raylume.world.data import NONE, Body, LightRecord, MaterialRecord, World

OVERLAP = 1 / 512
"""Pixels by which neighbours overlap, so that rounding opens no crack between them."""

Rows = Annotated[Array, np.float32, 3, 3, WIDTH]
IntRow = Annotated[Array, np.int32, WIDTH]


class Batch(Record):
    """A packet of triangles, set up together and then drawn one by one."""

    weights: Rows  # for each corner: its weight at the first pixel, and its change across and down
    colors: Rows  # for each corner: red, green and blue, up to 255
    box: Annotated[Array, np.int32, 4, WIDTH]  # left, right, top, bottom
    faces: IntRow
    normal: Annotated[Array, np.float32, 3, WIDTH]


class Stance(Record):
    """One object in one picture."""

    axis_x: Vec3d
    axis_y: Vec3d
    axis_z: Vec3d
    center: Vec3d  # about the eye
    handedness: f64
    body: i64
    texture: i64


class MeshScratch(NamedTuple):
    screen: Array  # float32 (3, points + WIDTH), as `to_screen` gives them
    lights: Array
    batch: Any
    stance: Any
    queue: Array  # int32: faces that wait for a full batch


def mesh_scratch(world: World) -> MeshScratch:
    most = world.meshes.most_points
    screen = np.zeros((3, most + WIDTH), np.float32)
    return MeshScratch(
        screen,
        LightRecord.zeros(len(world.lights)),
        Batch.zeros(),
        Stance.zeros(),
        np.zeros(2 * WIDTH, np.int32),
    )


@inline
def materials_of(world: World, body: Body, face: Ints) -> MaterialRecord:
    start = world.meshes.models[body.model].face_materials
    material = world.meshes.face_materials[face + start] if start != NONE else face & 0
    return world.materials[world.slots[material + body.first_slot].material]
