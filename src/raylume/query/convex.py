"""Sweeping an upright cylinder against one convex piece: a triangle, a box's side or a round shape.

The cylinder only ever advances up to a plane that parts the two, so it cannot get through however
roughly that plane was found. The planes come from Gilbert, Johnson and Keerthi's algorithm.
"""

from typing import NamedTuple

from raylume.query.contacts import THING, Contact, Probe, no_contact, normalised, stuck_in
from raylume.simd import INF, Vec3, cross, dot, inline, length, maximum, routine, with_sign
from raylume.world.data import BOX, CAPSULE, CYLINDER, MESH

_GAP = 1 / 4096
"""Of its radius. The cylinder is swept that much smaller, and kept that far away."""
_REFINEMENTS = 96
_TOLERANCE = 0.02


class Piece(NamedTuple):
    """A shape with these axes. A MESH is the triangle, and a BOX the side, that x and y span."""

    kind: int
    origin: Vec3
    x: Vec3
    y: Vec3
    z: Vec3
    half_length: float


class Simplex(NamedTuple):
    """Up to three points, and the point between them that is nearest the origin."""

    nearest: Vec3
    size: int
    a: Vec3
    b: Vec3
    c: Vec3


@inline
def _furthest_of(piece: Piece, way: Vec3) -> Vec3:
    own = Vec3(dot(way, piece.x), dot(way, piece.y), dot(way, piece.z))
    if piece.kind == MESH:
        best = Vec3(1, 0, 0) if own.x > own.y else Vec3(0, 1, 0)
        best = best if maximum(own.x, own.y) > 0 else Vec3(0, 0, 0)
    elif piece.kind == BOX:
        best = Vec3(with_sign(1.0, own.x), with_sign(1.0, own.y), 0)
    elif piece.kind == CYLINDER:
        best = normalised(Vec3(own.x, own.y, 0)) + Vec3(0, 0, with_sign(1.0, own.z))
    else:
        stretch = piece.half_length if piece.kind == CAPSULE else 0.0
        best = normalised(own) + Vec3(0, 0, with_sign(stretch, own.z))
    return piece.origin + piece.x * best.x + piece.y * best.y + piece.z * best.z


@inline
def cylinder_reach(probe: Probe, up: Vec3, way: Vec3) -> Vec3:
    """From its middle to its furthest point in a direction."""
    aside = normalised(cross(cross(up, way), up)) * probe.radius
    return aside + up * with_sign(probe.half_height, dot(way, up))


@inline
def _closest_offset(piece: Piece, probe: Probe, up: Vec3, center: Vec3, normal: Vec3) -> Vec3:
    """From the piece to the cylinder, between the points that are closest along a normal."""
    return center - cylinder_reach(probe, up, normal) - _furthest_of(piece, normal)


@routine
def _with_edge(best: Simplex, a: Vec3, b: Vec3) -> Simplex:
    edge = b - a
    share = -dot(a, edge) / dot(edge, edge)
    point = a + edge * share
    is_better = 0 < share < 1 and dot(point, point) < dot(best.nearest, best.nearest)
    return Simplex(point, 2, a, b, b) if is_better else best


@routine
def _with_face(best: Simplex, a: Vec3, b: Vec3, c: Vec3) -> Simplex:
    normal = cross(b - a, c - a)
    point = normal * (dot(a, normal) / dot(normal, normal))
    is_over = dot(cross(a, b - a), normal) > 0 and dot(cross(b, c - b), normal) > 0
    is_over = is_over and dot(cross(c, a - c), normal) > 0
    is_better = is_over and dot(point, point) < dot(best.nearest, best.nearest)
    return Simplex(point, 3, a, b, c) if is_better else best


@inline
def _grown(old: Simplex, point: Vec3) -> Simplex:
    """The nearest of the simplices that a new point makes with the old ones."""
    best = Simplex(point, 1, point, point, point)
    if old.size >= 1:
        best = _with_edge(best, point, old.a)
    if old.size >= 2:
        best = _with_face(_with_edge(best, point, old.b), point, old.a, old.b)
    if old.size == 3:
        best = _with_face(_with_edge(best, point, old.c), point, old.a, old.c)
        best = _with_face(best, point, old.b, old.c)
    return best


@inline
def _shifted(simplex: Simplex, shift: Vec3) -> Simplex:
    _, size, a, b, c = simplex
    return Simplex(simplex.nearest + shift, size, a + shift, b + shift, c + shift)


@inline
def _stays_apart(apart: float, normal: Vec3, motion: Vec3, gap: float) -> bool:
    """Whether a plane parts the two for all of a motion."""
    return apart > gap / 2 and apart + dot(normal, motion) > gap / 2


@routine
def meet_piece(
    piece: Piece, body: int, given: Probe, up: Vec3, motion: Vec3, limit: float
) -> Contact:
    """The cylinder starts at the origin. Only a contact before `limit` of the motion counts."""
    gap = given.radius * _GAP
    probe = Probe(given.radius - gap, maximum(given.half_height - gap, 0.0), given.is_escaping)
    is_flat = piece.kind == MESH or piece.kind == BOX
    face = normalised(cross(piece.x, piece.y) if is_flat else piece.origin)
    face = up if dot(face, face) < 0.5 else face * with_sign(1.0, -dot(face, piece.origin))
    middle = piece.origin + (piece.x + piece.y) * (1 / 3 if piece.kind == MESH else 0.0)
    for normal in (up, face, normalised(cross(up, cross(up, middle)))):  # These part most pieces.
        apart = dot(_closest_offset(piece, probe, up, Vec3(0, 0, 0), normal), normal)
        if _stays_apart(apart, normal, motion * limit, gap):
            return no_contact()
    return _close_in(piece, body, probe, up, motion, limit, face, gap)


@inline
def _close_in(
    piece: Piece,
    body: int,
    probe: Probe,
    up: Vec3,
    motion: Vec3,
    limit: float,
    normal: Vec3,
    gap: float,
) -> Contact:
    """Refine the plane that parts the two, and advance to it whenever it is over a gap away."""
    share, best, widest, distance = 0.0, normal, -INF, INF
    simplex = Simplex(normal, 0, normal, normal, normal)
    for _ in range(_REFINEMENTS):
        offset = _closest_offset(piece, probe, up, motion * share, normal)
        apart = dot(offset, normal)
        if _stays_apart(apart, normal, motion * (limit - share), gap):
            return no_contact()
        if apart > gap * (1 + _TOLERANCE / 2):
            advance = (apart - gap) / -dot(normal, motion)
            share, offset, apart = share + advance, offset + motion * advance, gap
            simplex, widest, distance = _shifted(simplex, motion * advance), -INF, INF
        if apart > widest:
            best, widest = normal, apart
        simplex = _grown(simplex, offset)
        before, distance = distance, length(simplex.nearest)
        if distance <= widest * (1 + _TOLERANCE) or not 0 < distance < before:
            break
        normal = simplex.nearest / distance
    if widest <= 0:
        return stuck_in(probe, THING, body)
    return Contact(share, best, THING, body, False) if dot(best, motion) < 0 else no_contact()
