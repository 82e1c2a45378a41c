"""The outline of a body's own box on the screen, which is much tighter than its rectangle."""

from typing import NamedTuple

from raylume.engines.raster.buffers import Projection
from raylume.engines.raster.projecting import MARGIN, divisor, pixels_between, to_screen
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Vec3,
    all_of,
    greater,
    greatest,
    inline,
    least,
    lesser,
    minimum,
    ramp,
    select,
    splat,
)
from raylume.world.view import View

_LANES = 16
_EDGES = 12
_FURTHEST = 1e5
"""Pixels from the picture. Further corners are too coarse in float32 to outline anything."""


class Outline(NamedTuple):
    """The edges of a box, one a lane. Points are a column, a row and their divisor."""

    start: Vec3
    end: Vec3
    slope: Floats  # columns to a row
    is_known: bool


@inline
def outline_of(view: View, center: Vec3, axes: Projection, half: Vec3) -> Outline:
    """`center` is about the eye, and `half` holds the half sides in the body's own units."""
    edge = minimum(ramp(_LANES), _EDGES - 1)
    along = 1 << (edge >> 2)
    lower = edge & 3 & along - 1
    corner = lower | (edge & 3 ^ lower) << 1  # Its bit for the edge's own axis is clear.
    start = _corner(view, center, axes, half, corner)
    end = _corner(view, center, axes, half, corner | along)
    reach = greater(abs(start.x) + abs(start.y), abs(end.x) + abs(end.y))
    is_known = all_of((start.z > 0) & (end.z > 0) & (reach < _FURTHEST))
    rise = end.y - start.y
    return Outline(start, end, select(abs(rise) > 1e-3, (end.x - start.x) / rise, 0.0), is_known)


@inline
def no_outline() -> Outline:
    nowhere = splat(Vec3(0, 0, 0), _LANES)
    return Outline(nowhere, nowhere, nowhere.x, False)


@inline
def _corner(view: View, center: Vec3, axes: Projection, half: Vec3, number: Ints) -> Vec3:
    own = half * (Vec3(number & 1, number >> 1 & 1, number >> 2) * 2 - 1)
    at = to_screen(view, center) + axes.x * own.x + axes.y * own.y + axes.z * own.z
    scale = divisor(view, at.z)
    return Vec3(at.x / scale + view.center_x, at.y / scale + view.center_y, scale)


@inline
def columns_within(outline: Outline, row: int, left: int, right: int) -> tuple[int, int]:
    """Those of a range that the box may cover in a row."""
    if not outline.is_known:
        return left, right
    start, end, y = outline.start, outline.end, row + 0.5
    top, bottom = lesser(start.y, end.y), greater(start.y, end.y)
    # The part of each edge that lies within half a row.
    upper, lower = greater(top, y - 0.5), lesser(bottom, y + 0.5)
    one = start.x + (upper - start.y) * outline.slope
    other = end.x + (lower - end.y) * outline.slope
    low = least(select(upper <= lower, lesser(one, other), INF))
    high = greatest(select(upper <= lower, greater(one, other), -INF))
    return pixels_between(low - MARGIN, high + MARGIN, left, right)
