"""Cameras."""

import math
import struct
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.limits import COORDINATE
from raylume.scenes.keywords import Aim, CameraSettings, Lens, Orthographic
from raylume.simd import Record, Vec3d, f64

DEFAULT_FOV = 60.0
_FOV_RANGE = 0.001, 179.9
_LEAST_SIGHT = 1e-15
"""From the eye to the target."""


class CameraRecord(Record):
    """A camera as kernels read it, and as games write it. Zero leaves a setting out."""

    eye: Vec3d
    target: Vec3d
    up: Vec3d
    tan_x: f64  # tangents of half the field of view; with one alone, pixels are square
    tan_y: f64
    fits: f64  # 1 if tan_x spans whichever side of the picture is shorter
    height: f64  # of an orthographic view
    near: f64
    shift_x: f64  # pixels
    shift_y: f64
    offset_x: f64  # the same, as a fraction of the picture
    offset_y: f64
    aperture: f64
    focus: f64


@dataclass(frozen=True)
class Camera:
    """A point of view. Angles are in degrees.

    `fov` is horizontal and `fov_y` vertical; pixels are square unless both are given.
    `up=None` is the scene's. Nothing nearer than `near`, along the view axis, is drawn.
    `shift` moves the picture right and down, in pixels. With `fits`, `fov` spans the shorter
    side of the picture, so that what is framed stays whole at any shape. In the path tracer, a
    lens `aperture` across blurs what is not at the depth `focus`, by default the target's.
    """

    eye: Any
    target: Any
    up: Any = None
    fov: float | None = None
    fov_y: float | None = None
    near: float = 0.0
    shift: tuple[float, float] = (0.0, 0.0)
    height: float | None = field(default=None, kw_only=True)
    fits: bool = field(default=False, kw_only=True)
    offset: tuple[float, float] = field(default=(0.0, 0.0), kw_only=True)
    aperture: float = field(default=0.0, kw_only=True)
    focus: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        settings = self.__dict__
        settings["eye"] = checks.numbers(self.eye, "eye")
        settings["target"] = checks.numbers(self.target, "target")
        if math.dist(self.eye, self.target) < _LEAST_SIGHT:
            raise RaylumeError(f"the camera's eye and target are the same point, {self.eye}")
        if self.up is not None:
            settings["up"] = checks.direction(self.up, "up")
        for name in ("fov", "fov_y"):
            if settings[name] is not None:
                settings[name] = checks.number(settings[name], name, *_FOV_RANGE)
        if self.height is not None:
            settings["height"] = checks.positive(self.height, "height")
        settings["near"] = checks.number(self.near, "near", 0)
        if self.aperture != 0 or self.focus is not None:
            settings["aperture"] = checks.number(self.aperture, "aperture", 0)
            settings["focus"] = None if self.focus is None else checks.positive(self.focus, "focus")
        for name in ("shift", "offset"):
            if settings[name] is not getattr(Camera, name):
                settings[name] = checks.numbers(settings[name], name, 2)

    @classmethod
    def from_angles(cls, eye: Any, yaw: float, pitch: float = 0.0, **settings: Unpack[Aim]) -> Self:
        """Yaw 0 looks along +x and 90 along +y; positive pitch looks up, toward +z.

        With `up=(0, 1, 0)`, as a `Scene` has it, yaw 90 looks along -z and pitch is toward +y.
        """
        eye = checks.numbers(eye, "eye")
        turn = math.radians(checks.number(yaw, "yaw") % 360)
        rise = math.radians(checks.number(pitch, "pitch", -90, 90))
        # Rounding makes right angles exact, so a ray along a grid line stays on it.
        x, y, level, z = (round(f(a), 15) for a in (turn, rise) for f in (math.cos, math.sin))
        ahead, overhead = (x * level, y * level, z), (-x * z, -y * z, level)
        up = settings.get("up")
        if up is not None and checks.direction(up, "up") == (0, 1, 0):
            ahead, overhead = ((v[0], v[2], -v[1]) for v in (ahead, overhead))
        if level == 0:
            settings["up"] = overhead
        return cls(eye, (eye[0] + ahead[0], eye[1] + ahead[1], eye[2] + ahead[2]), **settings)

    @classmethod
    def orthographic(
        cls, eye: Any, target: Any, height: float, **settings: Unpack[Orthographic]
    ) -> Self:
        """Parallel rays; the picture shows `height` world units from top to bottom."""
        return cls(eye, target, height=checks.positive(height, "height"), **settings)

    @classmethod
    def from_intrinsics(cls, K: Any, pose: Any, size: Any, near: float = 0.0) -> Self:
        """OpenCV's camera: x right, y down, z ahead, and (0, 0) the centre of the first pixel.

        `pose` is the 4x4 (or 3x4) matrix from camera to world, and `size` is what `K` was
        calibrated at. Drawn at another size, the camera shows the same view.
        """
        width, height = checks.picture_size(size)
        K, pose = checks.numeric_array(K, "K"), checks.numeric_array(pose, "pose")
        if K.shape != (3, 3) or K[0, 1] != 0:
            raise checks.refusal("K", "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]", K.tolist())
        if pose.shape not in ((3, 4), (4, 4)) or not _is_rotation(pose[:3, :3]):
            raise checks.refusal("pose", "a 4x4 rotation and translation", pose.tolist())
        fov, fov_y = (
            math.degrees(2 * math.atan(side / 2 / checks.positive(focal, "a focal length in K")))
            for side, focal in ((width, K[0, 0]), (height, K[1, 1]))
        )
        _, down, ahead, eye = pose[:3].T.astype(float)
        offset = (K[0, 2] + 0.5) / width - 0.5, (K[1, 2] + 0.5) / height - 0.5
        return cls(eye, eye + ahead, -down, fov, fov_y, near, offset=offset)

    def replace(self, **changes: Unpack[CameraSettings]) -> Self:
        """A copy with some settings changed."""
        return replace(self, **changes)

    @cached_property
    def record(self) -> bytes:
        """The bytes of one `CameraRecord`."""
        fov = self.fov or (None if self.fov_y else DEFAULT_FOV)
        tangents = [math.tan(math.radians(angle or 0) / 2) for angle in (fov, self.fov_y)]
        lens = *tangents, bool(self.fits), self.height or 0, self.near, *self.shift, *self.offset
        return struct.pack(
            "20d",
            *self.eye,
            *self.target,
            *(self.up or (0, 0, 0)),
            *lens,
            self.aperture,
            self.focus or 0,
        )


class Cameras:
    """Many cameras as arrays, for `render_batch`.

    `eyes`, `targets` and `ups` are (N, 3) and `fovs` is (N,); any may instead be one value for
    all. Other settings are those of `Camera`.
    """

    def __init__(
        self, eyes: Any, targets: Any, ups: Any = None, fovs: Any = None, **settings: Unpack[Lens]
    ) -> None:
        lens = Camera((0, 0, 0), (1, 0, 0), **settings).record
        given = {"eye": eyes, "target": targets, "up": ups, "fov": fovs}
        arrays = {
            name: checks.numeric_array(value, f"{name}s").astype(float)
            for name, value in given.items()
            if value is not None or name in ("eye", "target")
        }
        count = max(len(np.atleast_2d(a)) if n != "fov" else a.size for n, a in arrays.items())
        records = np.frombuffer(lens, CameraRecord.dtype).repeat(count)
        for name, array in arrays.items():
            one = () if name == "fov" else (3,)
            low, high = _FOV_RANGE if name == "fov" else (-COORDINATE, COORDINATE)
            if array.shape not in (one, (count, *one)):
                raise checks.refusal(f"the shape of {name}s", str((count, *one)), array.shape)
            if not ((low <= array) & (array <= high)).all():
                raise RaylumeError(f"{name}s must all be from {low:g} to {high:g}")
            if name == "fov":
                records["tan_x"] = np.tan(np.radians(array) / 2)
            else:
                records[name] = array
        if (np.linalg.norm(records["target"] - records["eye"], axis=1) < _LEAST_SIGHT).any():
            raise RaylumeError("a camera's eye and target are the same point")
        self.records = records.tobytes()


def plain_lens(fov: float) -> Lens:
    """Changes for `Camera.replace` that leave this field of view alone in charge."""
    return {"fov": fov, "fov_y": None, "height": None, "fits": False}


def _is_rotation(matrix: np.ndarray) -> bool:
    return bool(
        np.all(np.abs(matrix) < 1.01)
        and np.allclose(matrix.T @ matrix, np.eye(3), atol=1e-3)
        and np.linalg.det(matrix) > 0
    )


def level_axes(up: Any) -> np.ndarray:
    """Three rows at right angles: toward +x as nearly as may be, away from the viewer, and up."""
    away = checks.direction(np.cross(up, (1, 0, 0) if abs(up[0]) < 0.9 else (0, 1, 0)), "up")
    return np.array([np.cross(away, up), away, up])
