"""From a face to the rows and columns that it covers, and to what changes evenly across them."""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import SOLID, Polygon, Scratch, polygon_of
from raylume.engines.raster.projecting import divisor, to_screen
from raylume.scenes.quake.pictures import SKY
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
    routine,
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
def is_front_seen(view: View, eye: Vec3, normal: Vec3, distance: float, margin: float) -> bool:
    """Whether rays go from the front of a plane to its back."""
    if view.is_orthographic:
        return dot(view.forward, normal) < -0.001 * margin
    return dot(normal, eye) - distance > margin


@routine
def outline(bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int, origin: Vec3) -> bool:
    """Make a face the polygon, and fill `scratch.edges` for its rows. False if it has none here."""
    face, eye = bsp.faces[number], view.eye - origin
    points, polygon, near = scratch.outline, polygon_of(scratch), maximum(view.near, _NEAREST)
    corners = bsp.corners[face.first_corner : face.first_corner + face.corners]
    before, count = to_screen(view, row_of(bsp.vertices, corners[len(corners) - 1]) - eye), 0
    for corner in corners:
        here = to_screen(view, row_of(bsp.vertices, corner) - eye)
        if (here.z < near) != (before.z < near):
            # Always from the inner end, so that both faces of an edge cut it at the same point.
            inner, outer = select(here.z < near, (before, here), (here, before))
            cut = mix(inner, outer, (inner.z - near) / (inner.z - outer.z))
            count = _add(view, points, count, cut)
        if here.z >= near:
            count = _add(view, points, count, here)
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

    polygon.face, polygon.kind, polygon.origin = number, face.kind, origin
    polygon.alpha, polygon.is_loose, polygon.shows_alternate = SOLID, False, False
    _set_gradients(view, polygon, face, eye)
    # Only what is on the screen counts, and the band must not, or threads would differ.
    slope, size = polygon.scale, Vec3(view.width, view.height, 0)
    low_end, high_end = slope * clamp(low, 0, size), slope * clamp(high, 0, size)
    most, fewest = greater(low_end, high_end), lesser(low_end, high_end)
    polygon.largest_scale = minimum(high.z, slope.z + most.x + most.y)
    polygon.smallest_scale = maximum(low.z, slope.z + fewest.x + fewest.y)
    return True


@inline
def _add(view: View, points: Array, count: int, point: Vec3) -> int:
    """As column, row and scale."""
    scale = 1 / divisor(view, point.z)
    points[count, 0] = point.x * scale + view.center_x
    points[count, 1] = point.y * scale + view.center_y
    points[count, 2] = scale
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
def _gradient(view: View, vector: Vec3) -> Vec3:
    """Of a vector's dot product with the way from the eye to each pixel, at depth 1."""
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
    rise, s, t = (
        _gradient(view, face.normal),
        _gradient(view, face.s_axis),
        _gradient(view, face.t_axis),
    )
    if view.is_orthographic:
        scale = Vec3(0, 0, 1.0)
        beyond_picture = (scale * to_plane - rise) * (1 / dot(face.normal, view.forward))
        s += beyond_picture * dot(face.s_axis, view.forward)
        t += beyond_picture * dot(face.t_axis, view.forward)
        plane = beyond_picture + scale
    else:
        plane = scale = rise * (1 / to_plane)
    polygon.plane, polygon.scale = plane * (-1.0 if face.kind == SKY else 1.0), scale
    polygon.s = s + scale * (dot(face.s_axis, eye) + face.s_offset)
    polygon.t = t + scale * (dot(face.t_axis, eye) + face.t_offset)


@inline
def value_at(slopes: Vec3, column: Floats, row: Floats) -> Floats:
    return slopes.x * column + (slopes.y * row + slopes.z)


@inline
def nearness_at(view: View, plane: Vec3, column: Floats, row: Floats) -> Floats:
    """1 / depth, which is negated for the sky."""
    value = value_at(plane, column, row)
    return 1 / value if view.is_orthographic else value


@inline
def depth_at(view: View, plane: Vec3, column: Floats, row: Floats) -> Floats:
    value = value_at(plane, column, row)
    return value if view.is_orthographic else 1 / value


@inline
def infinite_plane(view: View) -> Vec3:
    return Vec3(0, 0, INF if view.is_orthographic else 0.0)
