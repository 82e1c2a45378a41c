"""Kernels that put a mesh in a pose: morph targets, and then the skin."""

from itertools import product
from typing import NamedTuple

import numpy as np

from raylume import limits
from raylume.scenes.posing import (
    Affine,
    Moments,
    Moved,
    Pose,
    after,
    moments_of,
    morph_weight,
    move_nodes,
    set_matrix,
)
from raylume.scenes.rigs import Matrix, RigArrays, Rigging, RiggingArrays
from raylume.simd import Array, Floats, Vec3, inline, kernel, load, routine, row_of, splat, unit

BONE_FLOATS = 16
"""A bone's matrix as four columns, each a packet of four."""


class Bound(NamedTuple):
    """A `Rigging` as kernels see it."""

    rig: RigArrays
    mesh: RiggingArrays
    animations: int
    node: int
    to_mesh: Matrix


@inline
def set_row(table: Array, index: int, vector: Vec3) -> None:
    table[index, 0], table[index, 1], table[index, 2] = vector.x, vector.y, vector.z


@inline
def bone_matrix(bound: Bound, moved: Array, bone: int) -> Affine:
    """From where the mesh's vertices were to where this bone takes them, in the mesh's axes."""
    record = bound.mesh.bones[bone]
    return after(bound.to_mesh, after(moved[record.node].matrix, record.from_mesh))


@routine
def deform(
    bound: Bound, moments: Moments, moved: Array, palette: Array, points: Array, normals: Array
) -> None:
    """Fill in the points, and the normals if the mesh has them."""
    mesh = bound.mesh
    from_points, from_normals = mesh.points, mesh.normals
    if len(mesh.target_ends) or not len(mesh.influences):
        _morph(bound, moments, points, normals)
        from_points, from_normals = points, normals[: len(mesh.normals)]
    if len(mesh.influences):
        for bone in range(len(mesh.bones)):
            matrix = bone_matrix(bound, moved, bone)
            for column, vector in enumerate(matrix):
                at = bone * BONE_FLOATS + 4 * column
                palette[at], palette[at + 1], palette[at + 2] = vector.x, vector.y, vector.z
        _skin(mesh.influences, palette, from_points, from_normals, points, normals)
    for vertex in range(len(mesh.normals)):
        set_row(normals, vertex, unit(row_of(normals, vertex)))


@inline
def _morph(bound: Bound, moments: Moments, points: Array, normals: Array) -> None:
    mesh = bound.mesh
    for vertex in range(len(mesh.points)):
        set_row(points, vertex, row_of(mesh.points, vertex))
    for vertex in range(len(mesh.normals)):
        set_row(normals, vertex, row_of(mesh.normals, vertex))
    for target in range(len(mesh.target_ends)):
        weight = morph_weight(bound.rig, bound.node, target, moments)
        if weight != 0:
            start = mesh.target_ends[target - 1] if target else 0
            shifts = mesh.shifts[start : mesh.target_ends[target]]
            _shift(shifts, weight, points, normals[: len(mesh.normals)])


@inline
def _shift(shifts: Array, weight: float, points: Array, normals: Array) -> None:
    for shift in shifts:
        vertex = int(shift.vertex)
        set_row(points, vertex, row_of(points, vertex) + shift.point * weight)
        if len(normals):
            set_row(normals, vertex, row_of(normals, vertex) + shift.normal * weight)


@inline
def _skin(
    influences: Array,
    palette: Array,
    from_points: Array,
    from_normals: Array,
    points: Array,
    normals: Array,
) -> None:
    """A packet holds the x, y and z of one vertex, so nothing need be gathered."""
    each = len(influences) // len(from_points)
    for vertex in range(len(from_points)):
        x = y = z = origin = splat(0.0, 4)
        for index in range(vertex * each, (vertex + 1) * each):
            at, weight = influences[index].bone * BONE_FLOATS, influences[index].weight
            x += load(palette, at, 4) * weight
            y += load(palette, at + 4, 4) * weight
            z += load(palette, at + 8, 4) * weight
            origin += load(palette, at + 12, 4) * weight
        _set_lanes(points, vertex, origin + _through(x, y, z, from_points, vertex))
        if len(from_normals):
            _set_lanes(normals, vertex, _through(x, y, z, from_normals, vertex))


@inline
def _through(x: Floats, y: Floats, z: Floats, table: Array, index: int) -> Floats:
    return x * table[index, 0] + y * table[index, 1] + z * table[index, 2]


@inline
def _set_lanes(table: Array, index: int, packet: Floats) -> None:
    table[index, 0], table[index, 1], table[index, 2] = packet[0], packet[1], packet[2]


@kernel
def _pose_alone(
    bound: Bound,
    pose: Pose,
    moved: Array,
    palette: Array,
    points: Array,
    normals: Array,
    whole: Matrix,
) -> None:
    moments = moments_of(bound.rig, bound.animations, pose, 0.0)
    move_nodes(bound.rig, bound.mesh.order, moments, moved, 1)
    deform(bound, moments, moved, palette, points, normals)
    set_matrix(whole, bone_matrix(bound, moved, 0))


def posed_alone(rigging: Rigging, pose: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points and normals of a mesh that deforms, and a 4x4 matrix that then moves any mesh."""
    rig, mesh, whole = rigging.rig, rigging.arrays, Matrix.zeros()
    points, normals = np.empty_like(mesh.points), np.empty_like(mesh.normals)
    bound = Bound(rig.arrays, mesh, len(rig.animations), rigging.node, rigging.to_mesh)
    palette = np.zeros(len(mesh.bones) * BONE_FLOATS, np.float32)
    record = np.frombuffer(pose, Pose.dtype).reshape(()).copy()
    _pose_alone(bound, record, Moved.zeros(len(rig.arrays.nodes)), palette, points, normals, whole)
    matrix = np.eye(4)
    if not len(mesh.influences):
        matrix[:3] = np.frombuffer(whole.tobytes()).reshape(4, 3).T
    return points, normals, matrix


def posed_corners(rigging: Rigging, pose: bytes, bounds: np.ndarray) -> np.ndarray:
    """Points whose bounds hold a mesh in a pose; none if that leaves nothing of it."""
    points, _, matrix = posed_alone(rigging, pose)
    if rigging.deforms:
        by_axis = np.ascontiguousarray(points.T)
        bounds = np.array([by_axis.min(axis=1), by_axis.max(axis=1)])
    with np.errstate(all="ignore"):
        corners = np.array(list(product(*bounds.T))) @ matrix[:3, :3].T + matrix[:3, 3]
    is_shown = matrix[:3, :3].any() and (abs(corners) <= limits.COORDINATE).all()
    return corners if is_shown else corners[:0]
