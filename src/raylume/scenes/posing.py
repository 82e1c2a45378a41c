"""Kernels that read a rig's keys at a time, and move nodes and vertices to match."""

import struct
from typing import Any, NamedTuple

from raylume.scenes.rigs import (
    CUBIC,
    LINEAR,
    PATHS,
    REST_OFFSETS,
    ROTATION,
    SCALE,
    TRANSLATION,
    WEIGHTS,
    Matrix,
    RigArrays,
    Track,
)
from raylume.simd import (
    Array,
    Record,
    Vec3,
    atan2,
    clamp,
    cross,
    dot,
    f64,
    floor,
    i32,
    i64,
    inline,
    mix,
    routine,
    sin,
    sqrt,
    with_sign,
)

AT_REST = -1
POSE_LAYOUT = struct.Struct("4d2iq")
"""The bytes of one `Pose`."""
REST_POSE = POSE_LAYOUT.pack(0, 0, 0, 0, AT_REST, AT_REST, False)


class Pose(Record):
    """Two animations, and how much of the second. `speed` times the clock adds to each time."""

    time: f64
    blend_time: f64
    weight: f64
    speed: f64
    animation: i32  # or AT_REST
    blend: i32
    loops: i64


class Moved(Record):
    """A node in the model's axes."""

    matrix: Matrix
    stamp: i64  # of the pose that it was last worked out for


class Affine(NamedTuple):
    x: Vec3
    y: Vec3
    z: Vec3
    origin: Vec3


class Moment(NamedTuple):
    animation: int
    time: float


class Moments(NamedTuple):
    """A pose at one reading of the clock."""

    first: Moment
    second: Moment
    weight: float


class Mixture(NamedTuple):
    """A value as a weighted sum of two keys and their tangents, which lie in a rig's `numbers`."""

    start: int
    end: int
    to_tangent: int
    of_start: float
    of_end: float
    of_leaving: float
    of_arriving: float
    is_linear: bool


class Quaternion(NamedTuple):
    axis: Vec3
    w: float


@inline
def moments_of(rig: RigArrays, animations: int, pose: Pose, clock: float) -> Moments:
    passed = pose.speed * clock
    first = _moment(rig, animations, pose.animation, pose.time + passed, pose.loops)
    second = _moment(rig, animations, pose.blend, pose.blend_time + passed, pose.loops)
    return Moments(first, second, clamp(pose.weight, 0.0, 1.0))


@inline
def _moment(rig: RigArrays, animations: int, animation: int, time: float, loops: int) -> Moment:
    """A game may have written any number here."""
    if not 0 <= animation < animations:
        return Moment(AT_REST, 0.0)
    duration = rig.numbers[animation]
    if loops and duration > 0 and not 0 <= time <= duration:
        time -= floor(time / duration) * duration
    return Moment(int(animation), clamp(time, 0.0, duration))


@routine
def _mixture(rig: RigArrays, node: int, path: int, moment: Moment) -> Mixture:
    low, high = int(rig.nodes[node].first_track), int(rig.nodes[node].stop_track)
    key = moment.animation * PATHS + path
    while low < high:
        middle = (low + high) >> 1
        if rig.tracks[middle].key == key:
            return _between_keys(rig.numbers, rig.tracks[middle], moment.time)
        low, high = (middle + 1, high) if rig.tracks[middle].key < key else (low, middle)
    rest = rig.nodes[node].rest_values + REST_OFFSETS[path]
    return Mixture(rest, rest, 0, 1.0, 0.0, 0.0, 0.0, False)


@inline
def _between_keys(numbers: Array, track: Track, time: float) -> Mixture:
    times, key, stop = numbers[track.times :], 0, int(track.count)
    while stop - key > 1:
        middle = (key + stop) >> 1
        key, stop = (middle, stop) if times[middle] <= time else (key, middle)
    to_tangent = int(track.width) if track.interpolation == CUBIC else 0
    stride = track.width + 2 * to_tangent
    start = track.values + key * stride + to_tangent
    if key + 1 == track.count or time <= times[key] or track.interpolation < LINEAR:
        return Mixture(start, start, 0, 1.0, 0.0, 0.0, 0.0, False)
    span = times[key + 1] - times[key]
    t = (time - times[key]) / span
    if track.interpolation == LINEAR:
        return Mixture(start, start + stride, 0, 1 - t, t, 0.0, 0.0, True)
    eased = t * t * (3 - 2 * t)  # Hermite's basis.
    leaving, arriving = span * t * (1 - t) * (1 - t), span * t * t * (t - 1)
    return Mixture(start, start + stride, to_tangent, 1 - eased, eased, leaving, arriving, False)


@inline
def _number(numbers: Array, at: Mixture, part: int) -> float:
    start, end = at.start + part, at.end + part
    keys = numbers[start] * at.of_start + numbers[end] * at.of_end
    leaving = numbers[start + at.to_tangent] * at.of_leaving
    return keys + leaving + numbers[end - at.to_tangent] * at.of_arriving


@inline
def _vector(numbers: Array, at: Mixture) -> Vec3:
    return Vec3(_number(numbers, at, 0), _number(numbers, at, 1), _number(numbers, at, 2))


@inline
def _stored_quaternion(numbers: Array, at: int) -> Quaternion:
    return Quaternion(Vec3(numbers[at], numbers[at + 1], numbers[at + 2]), numbers[at + 3])


@inline
def _normalised(axis: Vec3, w: float) -> Quaternion:
    """Nothing at all stays so, and turns nothing."""
    scale = 1 / sqrt(dot(axis, axis) + w * w + 1e-300)
    return Quaternion(axis * scale, w * scale)


@routine
def _slerp(start: Quaternion, end: Quaternion, amount: float) -> Quaternion:
    """At a steady rate, the short way round."""
    cosine = dot(start.axis, end.axis) + start.w * end.w
    of_start, of_end = 1 - amount, amount
    if abs(cosine) < 0.9999:
        angle = atan2(sqrt(1 - cosine * cosine), abs(cosine))
        of_start, of_end = sin(of_start * angle), sin(of_end * angle)
    of_end = with_sign(of_end, cosine)
    return _normalised(
        start.axis * of_start + end.axis * of_end, start.w * of_start + end.w * of_end
    )


@routine
def _local(rig: RigArrays, node: int, moment: Moment) -> tuple[Vec3, Quaternion, Vec3]:
    numbers, turn = rig.numbers, _mixture(rig, node, ROTATION, moment)
    if turn.is_linear:
        start, end = _stored_quaternion(numbers, turn.start), _stored_quaternion(numbers, turn.end)
        rotation = _slerp(start, end, turn.of_end)
    else:
        rotation = _normalised(_vector(numbers, turn), _number(numbers, turn, 3))
    translation = _vector(numbers, _mixture(rig, node, TRANSLATION, moment))
    return translation, rotation, _vector(numbers, _mixture(rig, node, SCALE, moment))


@inline
def _turned(rotation: Quaternion, vector: Vec3) -> Vec3:
    across = cross(rotation.axis, vector) * 2.0
    return vector + across * rotation.w + cross(rotation.axis, across)


@inline
def _in_parent(rig: RigArrays, node: int, moments: Moments) -> Affine:
    if rig.nodes[node].first_track == rig.nodes[node].stop_track:
        return affine_of(rig.nodes[node].at_rest)
    translation, rotation, scale = _local(rig, node, moments.first)
    if moments.weight > 0:
        other_translation, other_rotation, other_scale = _local(rig, node, moments.second)
        translation = mix(translation, other_translation, moments.weight)
        rotation = _slerp(rotation, other_rotation, moments.weight)
        scale = mix(scale, other_scale, moments.weight)
    x = _turned(rotation, Vec3(scale.x, 0.0, 0.0))
    y = _turned(rotation, Vec3(0.0, scale.y, 0.0))
    return Affine(x, y, _turned(rotation, Vec3(0.0, 0.0, scale.z)), translation)


@inline
def affine_of(matrix: Matrix) -> Affine:
    return Affine(matrix.x, matrix.y, matrix.z, matrix.origin)


@inline
def along(axes: Any, vector: Vec3) -> Vec3:
    return axes.x * vector.x + axes.y * vector.y + axes.z * vector.z


@inline
def after(outer: Any, inner: Any) -> Affine:
    """The product of two matrices."""
    origin = along(outer, inner.origin) + outer.origin
    return Affine(along(outer, inner.x), along(outer, inner.y), along(outer, inner.z), origin)


@inline
def set_matrix(matrix: Matrix, value: Affine) -> None:
    matrix.x, matrix.y, matrix.z, matrix.origin = value.x, value.y, value.z, value.origin


@routine
def move_nodes(rig: RigArrays, order: Array, moments: Moments, moved: Array, stamp: int) -> None:
    """Those that already bear this stamp are left as they are, so meshes can share the work."""
    for node in order:
        if moved[node].stamp != stamp:
            matrix, parent = _in_parent(rig, node, moments), rig.nodes[node].parent
            set_matrix(
                moved[node].matrix, matrix if parent < 0 else after(moved[parent].matrix, matrix)
            )
            moved[node].stamp = stamp


@inline
def morph_weight(rig: RigArrays, node: int, target: int, moments: Moments) -> float:
    weight = _number(rig.numbers, _mixture(rig, node, WEIGHTS, moments.first), target)
    if moments.weight > 0:
        other = _number(rig.numbers, _mixture(rig, node, WEIGHTS, moments.second), target)
        weight = mix(weight, other, moments.weight)
    return weight
