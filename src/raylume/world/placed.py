"""A body as one picture sees it: about the eye, where float32 is at its best.

Whatever depends on both a body's size and the eye's place is worked out here in float64. The
ground may then be a million units wide and still be exact underfoot.
"""

from raylume.simd import (
    Record,
    Vec3,
    Vec3d,
    cross,
    dot,
    f32,
    f64,
    i32,
    inline,
    largest,
    length,
    unit,
)
from raylume.world.data import BOX, HIDDEN, MESH, PLANE, SPHERE

ROUNDING = 1e-6
"""How far a hit may be off, as a share of the coordinates behind it: eight float32 steps."""

MOST_SLOP = 5e-5
"""As a share of a hit's distance. A body whose `slop` is more must find that distance exactly."""

_CLOSE = 0.1
"""An eye whose squared distance from a sphere's centre is this near 1 is close to its surface."""


class Placed(Record):
    """A point `p` about the eye lies at `to_own_axes(placed, p) + own_eye` in the body's own axes.

    A box's own axes have length 1, so that it may be flat.
    """

    center: Vec3  # of a plane, its point nearest the eye
    radius: f32  # of a sphere about the centre that holds it
    kind: i32
    is_plain: i32  # a box along the world's axes, or a round sphere that the eye is not close to
    role: i32  # this and the next are for an engine's own use
    sides: i32
    has_holes: i32  # a shape's, in any of its textures
    first_slot: i32
    low: Vec3  # the corners of a box that holds it, in its own axes, less `own_eye`
    high: Vec3  # Up to here is one cache line, and all that a ray needs of a plain shape.
    own_eye: Vec3d
    time: f64  # of the picture
    row_x: Vec3  # of the matrix from the world's axes to its own
    row_y: Vec3
    row_z: Vec3
    size: Vec3  # the half sides of that box
    normal: Vec3  # a plane's
    slop: f32  # how far rounding may put a hit off it, besides ROUNDING of the hit's distance
    model: i32
    texture: i32  # a billboard's, else NONE
    thickness: f32  # of points or lines, in world units
    light: Vec3  # of the floor under it, in a Quake map
    knows_light: i32


@inline
def set_frame(placed: Placed, x: Vec3, y: Vec3, z: Vec3, center: Vec3, size: Vec3) -> None:
    """Fill in the geometry of a body whose kind is set, from its axes and its own half sides."""
    placed.center, placed.is_plain, placed.slop = center, False, 0.0
    placed.knows_light = False
    placed.radius = length(abs(x) * size.x + abs(y) * size.y + abs(z) * size.z)
    if placed.kind == BOX:
        size = Vec3(length(x), length(y), length(z))
        x, y, z = _box_axis(x, y, z, 0), _box_axis(y, z, x, 1), _box_axis(z, x, y, 2)
        placed.is_plain = _is_along(x, 0) and _is_along(y, 1) and _is_along(z, 2)
    volume = dot(x, cross(y, z))
    if volume == 0:
        placed.kind = HIDDEN
        return
    row_x, row_y, row_z = cross(y, z) / volume, cross(z, x) / volume, cross(x, y) / volume
    own_eye = -Vec3(dot(center, row_x), dot(center, row_y), dot(center, row_z))
    placed.row_x, placed.row_y, placed.row_z, placed.own_eye = row_x, row_y, row_z, own_eye
    placed.size, placed.low, placed.high = size, -size - own_eye, size - own_eye
    if placed.kind == PLANE:
        normal = row_z / length(row_z)
        placed.normal, placed.center = normal, normal * dot(center, normal)
        placed.slop = ROUNDING * abs(dot(center, normal))
    elif placed.kind == SPHERE and _is_round(x, y, z):
        placed.radius = length(x)
        placed.is_plain = abs(dot(own_eye, own_eye) - 1) > _CLOSE
    if placed.kind == MESH or (placed.kind == SPHERE and placed.is_plain):
        placed.slop = ROUNDING * (largest(abs(center)) + placed.radius)


@inline
def _box_axis(axis: Vec3, second: Vec3, third: Vec3, number: int) -> Vec3:
    """At length 1. The missing axis of a flat box stands at right angles to the other two."""
    if dot(axis, axis) == 0:
        axis = cross(second, third)
    if dot(axis, axis) == 0:
        return Vec3(int(number == 0), int(number == 1), int(number == 2))
    return axis / length(axis)


@inline
def _is_along(axis: Vec3, number: int) -> bool:
    return largest(abs(axis - Vec3(int(number == 0), int(number == 1), int(number == 2)))) < 1e-15


@inline
def _is_round(x: Vec3, y: Vec3, z: Vec3) -> bool:
    square = dot(x, x)
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    return skew + abs(dot(y, y) - square) + abs(dot(z, z) - square) <= 1e-12 * square


@inline
def to_own_axes(placed: Placed, vector: Vec3) -> Vec3:
    return Vec3(dot(vector, placed.row_x), dot(vector, placed.row_y), dot(vector, placed.row_z))


@inline
def own_point(placed: Placed, point: Vec3) -> Vec3:
    """Where a point about the eye lies in the body's own axes."""
    return to_own_axes(placed, point) + placed.own_eye


@inline
def own_units(placed: Placed) -> float:
    """About how many of the body's own units make one of the world's, along its x and y."""
    return length(Vec3(length(placed.row_x), length(placed.row_y), 0)) * 0.7


@inline
def normal_to_world(placed: Placed, normal: Vec3) -> Vec3:
    return unit(stretched_normal(placed, normal))


@inline
def stretched_normal(placed: Placed, normal: Vec3) -> Vec3:
    """As `normal_to_world`, at whatever length the body's scale leaves it."""
    scale = placed.radius  # Brings the matrix near 1, so that the length cannot overflow.
    x, y, z = placed.row_x * scale, placed.row_y * scale, placed.row_z * scale
    return x * normal.x + y * normal.y + z * normal.z
