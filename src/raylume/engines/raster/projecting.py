"""From the world to the screen and back, in perspective or without."""

from raylume.engines.raster.buffers import Projection
from raylume.simd import (
    Floats,
    Vec3,
    all_of,
    any_of,
    clamp,
    dot,
    from_bits,
    greatest,
    inline,
    least,
    maximum,
    ramp,
    select,
    splat,
    to_bits,
    truncate,
    width_of,
)
from raylume.world.placed import Placed
from raylume.world.view import View, through_picture

MARGIN = 1.5
"""Pixels round a body's box, for points and lines that are drawn wider than they are."""


@inline
def to_screen(view: View, offset: Vec3) -> Vec3:
    """Right and down from the view axis, in pixels times the `divisor`, and the depth."""
    right, up = dot(offset, view.right), dot(offset, view.up)
    return Vec3(right * view.focal_x, -up * view.focal_y, dot(offset, view.forward))


@inline
def divisor(view: View, depth: Floats) -> Floats:
    return 1.0 if view.is_orthographic else depth


@inline
def near_depth(view: View) -> float:
    """Only what is further is drawn. Its reciprocal is a finite float32."""
    return maximum(view.near, 1e-30)


@inline
def projected(placed: Placed, axes: Projection, point: Vec3) -> Vec3:
    """`to_screen` for a point in a body's own axes, in float64."""
    offset = point - placed.own_eye
    return axes.x * offset.x + axes.y * offset.y + axes.z * offset.z


@inline
def on_screen(view: View, placed: Placed, axes: Projection, points: Vec3) -> Vec3:
    """Column, row and nearness, for a packet of such points. The nearness is -1 if too near."""
    # Taking the eye off in two steps keeps what is near it exact, however large the body.
    eye = placed.own_eye
    coarse = Vec3(_single(eye.x), _single(eye.y), _single(eye.z))
    offset = points - coarse - (eye - coarse)
    at = axes.x * offset.x + axes.y * offset.y + axes.z * offset.z
    nearness = 1 / at.z
    scale = divisor(view, nearness)
    nearness = select(at.z > near_depth(view), nearness, -1.0)
    return Vec3(at.x * scale + view.center_x, at.y * scale + view.center_y, nearness)


@inline
def _single(value: float) -> float:
    """The nearest float32."""
    return from_bits(to_bits(splat(value, 4)))[0]


@inline
def pixel_rays(view: View, column: Floats, row: Floats) -> tuple[Vec3, Vec3]:
    """Where the rays through a packet of places are at depth 0, and their step to depth 1."""
    aside = through_picture(view, 0.0, column, row)
    if view.is_orthographic:
        return aside, splat(view.forward, width_of(column))
    return splat(Vec3(0, 0, 0), width_of(column)), aside + view.forward


@inline
def ray_slopes(view: View) -> tuple[Vec3, Vec3]:
    """How far a ray moves aside for each column, and for each row."""
    return view.right * view.per_column, view.up * -view.per_row


@inline
def screen_box(view: View, low: Vec3, high: Vec3) -> tuple[int, int, int, int]:
    """The part of the picture that a box of the world may cover: left, right, top, bottom."""
    corner = ramp(8)
    low, high = low - view.eye, high - view.eye
    x, y = select(corner & 1 == 0, low.x, high.x), select(corner & 2 == 0, low.y, high.y)
    at = to_screen(view, Vec3(x, y, select(corner & 4 == 0, low.z, high.z)))
    scale = divisor(view, at.z)
    columns, rows = at.x + scale * view.center_x, at.y + scale * view.center_y
    if not (
        any_of(at.z > view.near)
        & any_of(columns > scale * -MARGIN)
        & any_of(columns < scale * (view.width + MARGIN))
        & any_of(rows > scale * -MARGIN)
        & any_of(rows < scale * (view.height + MARGIN))
    ):
        return 0, 0, 0, 0
    if not all_of(scale > 1e-30):
        return 0, view.width, 0, view.height
    columns, rows = columns / scale, rows / scale
    left, right = pixels_between(least(columns) - MARGIN, greatest(columns) + MARGIN, 0, view.width)
    top, bottom = pixels_between(least(rows) - MARGIN, greatest(rows) + MARGIN, 0, view.height)
    return left, right, top, bottom


@inline
def pixels_between(low: Floats, high: Floats, first: int, stop: int) -> tuple[int, int]:
    """The range of columns or rows whose centres lie between two places, within limits."""
    return truncate(clamp(low + 0.5, first, stop)), truncate(clamp(high + 0.5, first, stop))
