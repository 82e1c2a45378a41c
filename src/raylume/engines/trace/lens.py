"""The rays that leave the camera."""

from raylume.engines.trace.data import SIDE, WIDTH
from raylume.query.data import Ray
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Vec3,
    dot,
    from_bits,
    inline,
    ramp,
    splat,
    to_bits,
    width_of,
)
from raylume.world.view import View, bent, sample_size, through_picture


@inline
def picture_point(view: View, column: Floats, row: Floats) -> Vec3:
    return through_picture(view, view.near if view.is_orthographic else 1.0, column, row)


@inline
def pixel_steps(view: View, columns: Ints, rows: Ints) -> Vec3:
    """From one pixel to those so many columns and rows on, on the picture's plane."""
    return view.right * (columns * view.per_column) - view.up * (rows * view.per_row)


@inline
def bent_steps(view: View, bends: Array, x: int, y: int) -> Vec3:
    """The same for a square of pixels, whose rays a lens sends elsewhere."""
    columns, rows = ramp(WIDTH) & (SIDE - 1), ramp(WIDTH) >> 2
    right, down = bent(view, bends, columns + x, rows + y)
    return pixel_steps(view, right + columns, down + rows)


@inline
def corner_points(view: View, left: int, top: int, width: int, height: int) -> Vec3:
    """The corners of a rectangle of pixels, as a packet of four."""
    return picture_point(view, (ramp(4) & 1) * width + left, (ramp(4) >> 1) * height + top)


@inline
def camera_rays(view: View, points: Vec3) -> Ray:
    """From the near plane, through points of the picture. A direction gains 1 in depth."""
    if view.is_orthographic:
        return Ray(points, splat(view.forward, width_of(points)))
    return Ray(points * view.near, points)


@inline
def inverse_length(vectors: Vec3) -> Floats:
    """As precise as a root and a division, in a third of the time. No vector may be zero."""
    square = dot(vectors, vectors)
    guess = from_bits(
        0x5F1F_FFF9 - (to_bits(square) >> 1)
    )  # Halving the bits halves the logarithm.
    guess *= 1.681914091 - (square * 0.703952253) * (guess * guess)  # to 7e-4 (Kadlec, 2010)
    error = 1 - (square * guess) * guess
    return guess + (guess * error) * (0.5 + 0.375 * error)  # the series of 1 / sqrt(1 - error)


@inline
def pixel_cone(view: View, samples: int) -> tuple[float, float]:
    """How wide one sample's beam is at the near plane, and its growth for each unit of depth."""
    size = sample_size(view, samples)
    return (size, 1e-12) if view.is_orthographic else (size * view.near, size)
