"""From a face to the rows and columns that it covers, and to what changes evenly across them."""

from raylume.engines.raster.band import WIDTH, Band, to_screen
from raylume.engines.raster.data import Polygon, Scratch
from raylume.simd import (
    INF,
    Array,
    Floats,
    Vec3,
    ceil_int,
    clamp,
    dot,
    greater,
    inline,
    lesser,
    load,
    maximum,
    minimum,
    mix,
    ramp,
    row_of,
    select,
    store,
    truncate,
)
from raylume.world.bsp import Bsp, Face
from raylume.world.view import View

_NEAREST = 0.01
_OVERLAP = 0.01
"""Pixels by which neighbours overlap, so that a vertex lying on another's edge leaves no crack."""


@inline
def outline(bsp: Bsp, view: View, band: Band, scratch: Scratch, face: Face, eye: Vec3) -> bool:
    """Fill `scratch.edges` for the polygon's rows. False if it has none in the band."""
    points, polygon, near = scratch.outline, scratch.polygon, maximum(view.near, _NEAREST)
    corners = bsp.corners[face.first_corner : face.first_corner + face.corners]
    before, count = to_screen(view, row_of(bsp.vertices, corners[len(corners) - 1]) - eye), 0
    for corner in corners:
        here = to_screen(view, row_of(bsp.vertices, corner) - eye)
        if (here.z < near) != (before.z < near):
            # Always from the inner end, so that both faces of an edge cut it at the same point.
            inner, outer = select(here.z < near, (before, here), (here, before))
            count = _add(points, count, mix(inner, outer, (inner.z - near) / (inner.z - outer.z)))
        if here.z >= near:
            count = _add(points, count, here)
        before = here

    low, high = Vec3(INF, INF, INF), Vec3(-INF, -INF, -INF)
    for point in range(count):
        low, high = lesser(low, row_of(points, point)), greater(high, row_of(points, point))
    polygon.top, polygon.bottom = _row(low.y, band), _row(high.y, band)
    if polygon.top >= polygon.bottom or high.x < 0 or low.x > view.width:
        return False
    last = row_of(points, count - 1)
    for point in range(count):
        _trace_edge(view, band, scratch.edges, last, row_of(points, point))
        last = row_of(points, point)

    _set_gradients(view, polygon, face, eye)
    # Only what is on the screen counts, and the band must not, or threads would differ.
    slope, size = polygon.nearness, Vec3(view.width, view.height, 0)
    low_end, high_end = slope * clamp(low, 0, size), slope * clamp(high, 0, size)
    most, fewest = greater(low_end, high_end), lesser(low_end, high_end)
    polygon.nearest = minimum(high.z, slope.z + most.x + most.y)
    polygon.furthest = maximum(low.z, slope.z + fewest.x + fewest.y)
    return True


@inline
def _add(points: Array, count: int, point: Vec3) -> int:
    """As column, row and nearness."""
    nearness = 1 / point.z
    points[count, 0] = point.x * nearness
    points[count, 1] = point.y * nearness
    points[count, 2] = nearness
    return count + 1


@inline
def _row(y: float, band: Band) -> int:
    return clamp(ceil_int(y - 0.5), band.top, band.bottom)


@inline
def _trace_edge(view: View, band: Band, edges: Array, start: Vec3, end: Vec3) -> None:
    """Corners run clockwise, so an edge that goes down the screen is on the right."""
    is_right = end.y > start.y
    upper, lower = select(is_right, (start, end), (end, start))
    row, stop, columns = _row(upper.y, band), _row(lower.y, band), edges[int(is_right)]
    if row >= stop:
        return
    first = clamp(ceil_int(upper.y - 0.5), 0, view.height)
    slope = (lower.x - upper.x) / (lower.y - upper.y)
    x = upper.x + slope * (first + 0.5 - upper.y) + (0.5 + _OVERLAP if is_right else 0.5 - _OVERLAP)
    beyond = load(columns, stop, WIDTH)
    for at in range(row, stop, WIDTH):
        crossing = (ramp(WIDTH) + (at - first)) * slope + x
        store(columns, at, truncate(lesser(greater(crossing, 0.0), view.width)))
    store(columns, stop, beyond)


@inline
def gradient(view: View, vector: Vec3) -> Vec3:
    """Of a vector's dot product with the ray through each pixel."""
    across, down = dot(vector, view.right) * view.per_column, -dot(vector, view.up) * view.per_row
    return Vec3(
        across,
        down,
        dot(vector, view.forward) + across * (0.5 - view.center_x) + down * (0.5 - view.center_y),
    )


@inline
def _set_gradients(view: View, polygon: Polygon, face: Face, eye: Vec3) -> None:
    """Depth does not change evenly over the screen, but 1 / depth does, and so does s / depth."""
    to_plane = face.distance - dot(face.normal, eye)
    nearness = polygon.nearness = gradient(view, face.normal) * (1 / to_plane)
    polygon.s = gradient(view, face.s_axis) + nearness * (dot(face.s_axis, eye) + face.s_offset)
    polygon.t = gradient(view, face.t_axis) + nearness * (dot(face.t_axis, eye) + face.t_offset)


@inline
def value_at(slopes: Vec3, column: Floats, row: Floats) -> Floats:
    return slopes.x * column + (slopes.y * row + slopes.z)
