"""Fits a tree's leaves to a mesh's vertices, when it is built and whenever they move."""

from raylume.query.data import Leaf
from raylume.simd import (
    INF,
    Array,
    Mask,
    Vec3,
    address_of,
    greater,
    greatest,
    inline,
    largest,
    least,
    lesser,
    load,
    minimum,
    prefetch,
    ramp,
    row_of,
    select,
    store,
)

PADDING = 6e-7
"""A box grows by this share of its largest coordinate: ten float32 roundings.

That covers the error in a ray's test of the box and of what it holds, so no ray slips through.
"""
_AHEAD = 6
_SLACK = 2e-6
"""32 roundings. Each of two weights is off by 16, times the coordinates and the triangle's side."""


@inline
def fit_leaves(leaves: Array, boxes: Array, points: Array, faces: Array, margin: float) -> None:
    """Set each leaf's corners and its box. `margin` is the reach of points or lines."""
    for number in range(len(leaves)):
        later = leaves[minimum(number + 2 * _AHEAD, len(leaves) - 1)].corners.flat
        for word in range(0, 48, 16):
            prefetch(address_of(later, word))
        for face in leaves[minimum(number + _AHEAD, len(leaves) - 1)].faces:
            prefetch(address_of(faces.flat, 3 * face))
        low, high = _fit_leaf(leaves[number], points, faces, margin)
        box = boxes[number]
        box[0], box[1], box[2] = least(low.x), least(low.y), least(low.z)
        box[4], box[5], box[6] = greatest(high.x), greatest(high.y), greatest(high.z)


@inline
def four_vectors(numbers: Array, at: int) -> Vec3:
    """From four x, then four y, then four z."""
    return Vec3(load(numbers, at, 4), load(numbers, at + 4, 4), load(numbers, at + 8, 4))


@inline
def store_four_vectors(numbers: Array, vectors: Vec3) -> None:
    store(numbers, 0, vectors.x)
    store(numbers, 4, vectors.y)
    store(numbers, 8, vectors.z)


@inline
def _fit_leaf(leaf: Leaf, points: Array, faces: Array, margin: float) -> tuple[Vec3, Vec3]:
    """Returns the padded box of each triangle."""
    face = load(leaf.faces, 0, 4)
    a = row_of(points, faces[face, 0])
    b = row_of(points, faces[face, 1])
    c = row_of(points, faces[face, 2])
    is_spare = (face == face[0]) & (ramp(4) > 0)
    if margin == 0:
        is_spare |= _has_no_area(b - a, c - a)
    store_four_vectors(leaf.corners[0].flat, select(is_spare, INF, a))
    store_four_vectors(leaf.corners[1].flat, select(is_spare, INF, b))
    store_four_vectors(leaf.corners[2].flat, select(is_spare, INF, c))
    low, high = lesser(lesser(a, b), c), greater(greater(a, b), c)
    size, side = largest(greater(-low, high)), largest(high - low)
    store(leaf.slack, 0, _SLACK * size * side * side)
    pad = PADDING * size + margin * (1 + PADDING)
    return low - pad, high + pad


@inline
def _has_no_area(a: Vec3, b: Vec3) -> Mask:
    """For a triangle with these two edges."""
    return (a.y * b.z == a.z * b.y) & (a.z * b.x == a.x * b.z) & (a.x * b.y == a.y * b.x)
