"""A camera, worked out for one picture."""

from raylume.scenes.camera import CameraRecord
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Record,
    Vec3,
    Vec3d,
    cross,
    dot,
    f64,
    i64,
    inline,
    length,
    maximum,
    minimum,
    sqrt,
    unit,
)


class View(Record):
    """Columns and rows are continuous here: the centre of the first pixel is (0.5, 0.5)."""

    eye: Vec3d
    right: Vec3d
    up: Vec3d
    forward: Vec3d
    focal_x: f64  # pixels to a world unit at depth 1, or at any depth if orthographic
    focal_y: f64
    per_column: f64  # their reciprocals
    per_row: f64
    center_x: f64  # where the view axis meets the picture
    center_y: f64
    near: f64
    far: f64  # or zero for none
    is_orthographic: i64
    width: i64
    height: i64
    first_pixel: i64  # where the picture begins in the canvas
    parts: i64
    samples: i64
    is_adaptive: i64  # samples are spent on edges only
    first_sample: i64  # of a path-traced picture that is drawn in passes
    all_samples: i64  # that its passes will come to, if that is known; else 0
    seed: i64
    band: i64  # the only row of tiles to path trace, from 1; or 0 for all
    aperture: f64
    focus: f64
    time: f64


@inline
def aim(view: View, camera: CameraRecord, world_up: Vec3) -> None:
    """Fill in a view whose size is already set."""
    view.eye, view.near = camera.eye, camera.near
    view.aperture = camera.aperture
    view.focus = camera.focus if camera.focus else length(camera.target - camera.eye)
    view.forward = unit(camera.target - camera.eye)
    right = cross(view.forward, camera.up if dot(camera.up, camera.up) > 0 else world_up)
    if dot(right, right) < 1e-20:  # Looking straight up or down: keep +x on the right, if we can.
        right = Vec3(1, 0, 0) if abs(view.forward.x) < 0.9 else Vec3(0, 1, 0)
        right -= view.forward * dot(right, view.forward)
    view.right = unit(right)
    view.up = cross(view.right, view.forward)

    view.is_orthographic = camera.height > 0
    if view.is_orthographic:
        view.focal_x = view.focal_y = view.height / camera.height
    else:
        span = minimum(view.width, view.height) if camera.fits else view.width
        across, down = span / 2 / camera.tan_x, view.height / 2 / camera.tan_y
        view.focal_x = across if camera.tan_x > 0 else down
        view.focal_y = down if camera.tan_y > 0 else across
    view.per_column, view.per_row = 1 / view.focal_x, 1 / view.focal_y
    view.center_x = view.width * (0.5 + camera.offset_x) + camera.shift_x
    view.center_y = view.height * (0.5 + camera.offset_y) + camera.shift_y


@inline
def sample_size(view: View, samples: int) -> float:
    """The side of one sample's share of a pixel, on the picture's plane."""
    return maximum(view.per_column, view.per_row) * (1 if samples == 1 else 1 / sqrt(samples))


@inline
def bent(view: View, bends: Array, columns: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """How far right and down a lens moves the rays of some pixels, which may be past the edge."""
    pixels = minimum(rows, view.height - 1) * view.width + minimum(columns, view.width - 1)
    return bends[pixels, 0], bends[pixels, 1]


@inline
def through_picture(view: View, depth: float, column: Floats, row: Floats) -> Vec3:
    """From the eye to a point of the picture. With perspective, the picture is at `depth` 1."""
    right = (column - view.center_x) * view.per_column
    down = (row - view.center_y) * view.per_row
    return view.forward * depth + view.right * right - view.up * down
