"""Sweeping an upright cylinder against one convex piece: a triangle, a box's side or a round shape.

The cylinder only ever advances up to a plane that parts the two, so it cannot get through however
roughly that plane was found. The planes come from Gilbert, Johnson and Keerthi's algorithm.
"""

from typing import NamedTuple

from raylume.query.contacts import THING, Contact, Probe, no_contact, stuck_in
from raylume.simd import INF, Vec3, cross, dot, inline, length, maximum, routine, with_sign
from raylume.world.data import BOX, CAPSULE, CYLINDER, MESH

_GAP = 1 / 4096
"""Of its radius. The cylinder is swept that much smaller, and kept that far away."""
_ADVANCES, _REFINEMENTS = 24, 64
_NEAR_ENOUGH = 0.999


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
def normalised(vector: Vec3) -> Vec3:
    return vector * (1 / maximum(length(vector), 1e-300))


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


@routine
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


@routine
def _parting(piece: Piece, probe: Probe, up: Vec3, center: Vec3, guess: Vec3) -> tuple[Vec3, float]:
    """The normal along which the two are furthest apart, and how far; not above 0 if they meet."""
    best, widest, normal, distance = guess, -INF, guess, INF
    simplex = Simplex(guess, 0, guess, guess, guess)
    for _ in range(_REFINEMENTS):
        offset = _closest_offset(piece, probe, up, center, normal)
        if dot(offset, normal) > widest:
            best, widest = normal, dot(offset, normal)
        simplex = _grown(simplex, offset)
        before, distance = distance, length(simplex.nearest)
        if widest >= distance * _NEAR_ENOUGH or not 0 < distance < before:
            break
        normal = simplex.nearest / distance
    return best, widest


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
    aside = normalised(cross(up, cross(up, piece.origin)))
    for normal in (up, face, aside):  # One of these parts most pieces from the whole motion.
        apart = dot(_closest_offset(piece, probe, up, Vec3(0, 0, 0), normal), normal)
        if apart > gap / 2 and apart + dot(normal, motion) * limit > gap / 2:
            return no_contact()
    share, normal = 0.0, face
    for _ in range(_ADVANCES):
        found, apart = _parting(piece, probe, up, motion * share, face)
        if apart <= 0 and share == 0:
            return stuck_in(given, THING, body)
        if apart <= 0:  # Rounding: the last plane is still a gap away.
            break
        normal, approach = found, -dot(found, motion)
        if approach <= 0 or apart - approach * (limit - share) > gap / 2:
            return no_contact()
        if apart <= gap * 1.01:
            break
        share += (apart - gap) / approach
    return Contact(share, normal, THING, body, False)
