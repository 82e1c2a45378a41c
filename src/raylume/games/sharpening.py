"""While the camera rests, pictures taken a little apart are averaged into a smooth one."""

from raylume.games.controls import Devices
from raylume.scenes.camera import CameraRecord
from raylume.simd import (
    Array,
    Record,
    Vec3,
    Vec3d,
    f64,
    i64,
    inline,
    length,
    load,
    load_some,
    splat,
    store,
    store_some,
)
from raylume.world.encoding import LINEAR, encoded

PASSES = 16
_WIDTH = 8


class Rest(Record):
    eye: Vec3d
    target: Vec3d
    width: f64
    height: f64
    frames: i64  # for which all of those have stayed the same


@inline
def count_rest(rest: Rest, camera: CameraRecord, devices: Devices) -> int:
    """How many pictures of this view are already in the sums; negative while it is too soon."""
    moved = length(camera.eye - rest.eye) + length(camera.target - rest.target)
    is_same = moved == 0 and devices.width == rest.width and devices.height == rest.height
    rest.frames = rest.frames + 1 if is_same else -6
    rest.eye = camera.eye
    rest.target = camera.target
    rest.width = devices.width
    rest.height = devices.height
    return rest.frames


@inline
def accumulate(pixels: Array, sums: Array, count: int, earlier: int) -> None:
    """Add the picture to the sums, and replace it with their mean. Each sum holds two channels."""
    scale = 1 / (earlier + 1)
    for at in range(0, count, _WIDTH):
        pixel = load_some(pixels, at, count - at, splat(0, _WIDTH))
        even, odd = pixel & 0xFF00FF, pixel >> 8 & 0xFF00FF
        if earlier:
            even, odd = even + load(sums, 2 * at, _WIDTH), odd + load(sums, 2 * at + _WIDTH, _WIDTH)
        store(sums, 2 * at, even)
        store(sums, 2 * at + _WIDTH, odd)
        mean = Vec3(even & 0xFFFF, odd & 0xFFFF, even >> 16) * (scale / 255)
        store_some(pixels, at, count - at, encoded(mean, LINEAR))
