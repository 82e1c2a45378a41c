"""While the camera rests, pictures taken a little apart are averaged into a smooth one."""

from raylume.games.controls import Devices
from raylume.scenes.camera import CameraRecord
from raylume.simd import Record, Vec3d, f64, i64, inline, length

PASSES, PATH_PASSES = 16, 4096


class Rest(Record):
    eye: Vec3d
    target: Vec3d
    width: f64
    height: f64
    pixel_ratio: f64
    frames: i64  # for which all of those have stayed the same


@inline
def count_rest(rest: Rest, camera: CameraRecord, devices: Devices) -> int:
    """How many pictures of this view are already in the sums; negative while it is too soon."""
    moved = length(camera.eye - rest.eye) + length(camera.target - rest.target)
    is_same = moved == 0 and devices.width == rest.width and devices.height == rest.height
    is_same = is_same and devices.pixel_ratio == rest.pixel_ratio
    rest.frames = rest.frames + 1 if is_same else -6
    rest.eye = camera.eye
    rest.target = camera.target
    rest.width = devices.width
    rest.height = devices.height
    rest.pixel_ratio = devices.pixel_ratio
    return rest.frames
