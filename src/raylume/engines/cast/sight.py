"""Between the picture and the world, for a view that is level."""

from raylume.engines.cast.data import DOWN, EAST, FACES, NORTH, SOUTH, UP, VIEWER, WEST, Sight
from raylume.simd import Floats, Ints, Vec3, ceil_int, clamp, inline, select

NEAREST = 1e-9
"""The depth of a wall that touches the eye."""


@inline
def direction_of(sight: Sight, column: Floats) -> Vec3:
    return sight.forward + sight.right * ((column + 0.5 - sight.center_x) * sight.per_column)


@inline
def screen_row(sight: Sight, z: float, nearness: float) -> float:
    """The fractional row of a point at height `z` and depth `1 / nearness`."""
    return sight.horizon - sight.focal_y * (z - sight.eye.z) * nearness


@inline
def first_row_below(sight: Sight, edge: float) -> int:
    """The first row of the picture whose centre is not above a fractional row."""
    return clamp(ceil_int(edge - 0.5), 0, sight.height)


@inline
def normal_of(sight: Sight, tag: Ints) -> Vec3:
    """Zero for the sky."""
    face = tag & (FACES - 1)
    normal = Vec3(_sign(face, EAST, WEST), _sign(face, NORTH, SOUTH), _sign(face, UP, DOWN))
    return select(face == VIEWER, -sight.forward, normal)


@inline
def _sign(face: Ints, positive: int, negative: int) -> Floats:
    return select(face == positive, 1.0, select(face == negative, -1.0, 0.0))
