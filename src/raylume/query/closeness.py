"""The closest point of a triangle or a shape to a given point."""

from raylume.simd import (
    INF,
    Vec3,
    clamp,
    cross,
    dot,
    inline,
    largest,
    length,
    routine,
    select,
    smallest,
    with_sign,
)
from raylume.world.data import BOX, CYLINDER, PLANE, SPHERE, Body

_MOST_STEPS = 2000
_SETTLED = 1e-11


@inline
def closest_on_segment(start: Vec3, end: Vec3) -> Vec3:
    """To the origin."""
    edge = end - start
    return start + edge * clamp(-dot(start, edge) / dot(edge, edge), 0.0, 1.0)


@inline
def _shorter(one: Vec3, other: Vec3) -> Vec3:
    """The second, if the first is NaN."""
    return select(dot(one, one) < dot(other, other), one, other)


@inline
def closest_on_triangle(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """To the origin, for scalars or packets. The triangle may be a line or a point."""
    ab, ac = b - a, c - a
    normal = cross(ab, ac)
    normal *= 1 / largest(abs(normal))  # Or its square could leave the range of float32.
    moment = cross(a, normal) * (1 / dot(cross(ab, ac), normal))
    u, v = dot(ac, moment), -dot(ab, moment)
    on_rim = _shorter(closest_on_segment(b, c), closest_on_segment(c, a))
    on_rim = _shorter(closest_on_segment(a, b), on_rim)
    return select((u > 0) & (v > 0) & (u + v < 1), _shorter(a + ab * u + ac * v, on_rim), on_rim)


@routine
def closest_on_shape(body: Body, point: Vec3) -> Vec3:
    """From a point to the closest one on a shape's surface, however that is stretched or skewed."""
    center, x, y, z = body.position - point, body.axis_x, body.axis_y, body.axis_z
    if body.kind == PLANE:
        normal = cross(x, y)
        return normal * (dot(center, normal) / dot(normal, normal))
    if body.kind == BOX:
        best = Vec3(INF, INF, INF)
        for side in range(6):
            middle = center + z * (side % 2 * 2 - 1)
            best = _shorter(
                closest_on_triangle(middle - x - y, middle + x + y, middle + x - y), best
            )
            best = _shorter(
                closest_on_triangle(middle - x - y, middle + x + y, middle - x + y), best
            )
            x, y, z = select(side % 2 == 1, (y, z, x), (x, y, z))
        return best
    # A cylinder is measured in radii along its length too, so that most need only one step.
    half_length = length(z) / length(x) if body.kind == CYLINDER else body.half_length
    z = z / half_length if body.kind == CYLINDER else z
    # No direction is stretched more than this, squared (Gershgorin).
    skew = abs(dot(x, y)) + abs(dot(y, z)) + abs(dot(z, x))
    squares = Vec3(dot(x, x), dot(y, y), dot(z, z))
    stretch = largest(squares) + skew
    is_even = stretch - smallest(squares) < 1e-12 * stretch
    best = Vec3(INF, INF, INF)
    for start in range(1 if is_even else 7):  # A squashed shape is also near on its far side.
        own = Vec3(int(start >> 1 == 0), int(start >> 1 == 1), int(start >> 1 == 2)) * (
            start % 2 * 2 - 1
        )
        own = _descend(body.kind, half_length, center, (x, y, z), stretch, own)
        best = _shorter(center + x * own.x + y * own.y + z * own.z, best)
    return best


@inline
def _descend(
    kind: int,
    half_length: float,
    center: Vec3,
    axes: tuple[Vec3, Vec3, Vec3],
    stretch: float,
    own: Vec3,
) -> Vec3:
    """Slide over the surface toward the origin, gathering speed while that helps (Nesterov)."""
    (x, y, z), ahead, run = axes, own, 0
    for _ in range(_MOST_STEPS):
        away = center + x * ahead.x + y * ahead.y + z * ahead.z
        downhill = ahead - Vec3(dot(away, x), dot(away, y), dot(away, z)) / stretch
        before, own = own, _on_round_shape(kind, half_length, downhill)
        if largest(abs(own - ahead)) < _SETTLED:
            break
        run = run + 1 if dot(own - ahead, own - before) > 0 else 0
        ahead = own + (own - before) * (run / (run + 3))
    return own


@inline
def _on_round_shape(kind: int, half_length: float, point: Vec3) -> Vec3:
    """The closest point of a sphere, a cylinder or a capsule of radius 1."""
    on_axis = Vec3(0, 0, 0 if kind == SPHERE else clamp(point.z, -half_length, half_length))
    outward = Vec3(point.x, point.y, 0) if kind == CYLINDER else point - on_axis
    radius = length(outward)
    if kind == CYLINDER and radius < 1 and half_length - abs(point.z) < 1 - radius:
        return Vec3(point.x, point.y, with_sign(half_length, point.z))
    return on_axis + (outward / radius if radius > 0 else Vec3(1, 0, 0))
