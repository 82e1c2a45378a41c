"""Cameras."""

import math
import struct
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.keywords import Aim, CameraSettings, Lens, Orthographic
from raylume.scenes.lens import Calibration, checked_distortion
from raylume.simd import Record, Vec3d, f64

DEFAULT_FOV = 60.0
FOV_RANGE = 0.001, 179.9
LEAST_SIGHT = 1e-15
"""From the eye to the target."""
_FLIP_Y_AND_Z = np.array([1, -1, -1, 1])
"""Times a pose's columns, it goes between OpenCV's axes and OpenGL's."""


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
    `up=None` is the scene's. Nothing nearer than `near` or beyond `far`, along the view axis, is
    drawn. `shift` moves the picture right and down, in pixels. With `fits`, `fov` spans the shorter
    side of the picture, so that what is framed stays whole at any shape. In the path tracer, a
    lens `aperture` across blurs what is not at the depth `focus`, by default the target's.
    `distortion` holds OpenCV's coefficients, and `skew` is its `K[0, 1] / K[0, 0]`.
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
    far: float | None = field(default=None, kw_only=True)
    skew: float = field(default=0.0, kw_only=True)
    distortion: Any = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        settings = self.__dict__
        settings["eye"] = checks.numbers(self.eye, "eye")
        settings["target"] = checks.numbers(self.target, "target")
        if math.dist(self.eye, self.target) < LEAST_SIGHT:
            raise RaylumeError(f"the camera's eye and target are the same point, {self.eye}")
        if self.up is not None:
            settings["up"] = checks.direction(self.up, "up")
        for name in ("fov", "fov_y"):
            if settings[name] is not None:
                settings[name] = checks.number(settings[name], name, *FOV_RANGE)
        if self.height is not None:
            settings["height"] = checks.positive(self.height, "height")
        settings["near"] = checks.number(self.near, "near", 0)
        if self.aperture != 0 or self.focus is not None:
            settings["aperture"] = checks.number(self.aperture, "aperture", 0)
            settings["focus"] = None if self.focus is None else checks.positive(self.focus, "focus")
        for name in ("shift", "offset"):
            if settings[name] is not getattr(Camera, name):
                settings[name] = checks.numbers(settings[name], name, 2)
        if self.far is not None:
            far = None if self.far == math.inf else checks.positive(self.far, "far")
            if far is not None and far <= self.near:
                raise checks.refusal("far", f"beyond near, which is {self.near:g}", self.far)
            settings["far"] = far
        if self.skew != 0 or self.distortion is not Camera.distortion:
            settings["skew"] = checks.number(self.skew, "skew", -10, 10)
            given = self.distortion
            settings["distortion"] = () if given is None else checked_distortion(given)
            if self.height and (self.skew or self.distortion):
                raise RaylumeError("an orthographic camera has no skew or distortion")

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
        camera = cls(eye, (eye[0] + ahead[0], eye[1] + ahead[1], eye[2] + ahead[2]), **settings)
        vars(camera)["_scene_up"] = 0.0, 0.0, 1.0
        return camera

    @classmethod
    def orthographic(
        cls, eye: Any, target: Any, height: float, **settings: Unpack[Orthographic]
    ) -> Self:
        """Parallel rays; the picture shows `height` world units from top to bottom."""
        return cls(eye, target, height=checks.positive(height, "height"), **settings)

    @classmethod
    def from_intrinsics(
        cls,
        K: ArrayLike,
        pose: ArrayLike,
        size: tuple[int, int],
        near: float = 0.0,
        *,
        far: float | None = None,
        distortion: ArrayLike | None = None,
        convention: Literal["opencv", "opengl"] = "opencv",
    ) -> Self:
        """OpenCV's camera: x right, y down, z ahead, and (0, 0) the centre of the first pixel.

        `pose` is the 4x4 (or 3x4) matrix from camera to world, and `size` is what `K` was
        calibrated at. Drawn at another size, the camera shows the same view. `distortion` is 4,
        5, 8, 12 or 14 coefficients. With `convention="opengl"`, the pose has y up and z backward.
        """
        width, height = checks.picture_size(size)
        K, pose = checks.numeric_array(K, "K"), checks.numeric_array(pose, "pose")
        if K.shape != (3, 3) or not np.allclose([K[1, 0], *K[2]], (0, 0, 0, 1), atol=1e-6):
            raise checks.refusal("K", "[[fx, skew, cx], [0, fy, cy], [0, 0, 1]]", K.tolist())
        if pose.shape not in ((3, 4), (4, 4)) or not _is_rotation(pose[:3, :3]):
            raise checks.refusal("pose", "a 4x4 rotation and translation", pose.tolist())
        if not np.allclose(pose[3:, :3], 0, atol=1e-5):
            raise RaylumeError("the last row of pose must be 0, 0, 0, 1; is it transposed?")
        if checks.one_of(convention, "convention", ("opencv", "opengl")) == "opengl":
            pose = pose * _FLIP_Y_AND_Z
        fov, fov_y = (
            math.degrees(2 * math.atan(side / 2 / checks.positive(focal, "a focal length in K")))
            for side, focal in ((width, K[0, 0]), (height, K[1, 1]))
        )
        _, down, ahead, eye = pose[:3].T.astype(float)
        offset = (K[0, 2] + 0.5) / width - 0.5, (K[1, 2] + 0.5) / height - 0.5
        lens: dict[str, Any] = {"far": far, "skew": K[0, 1] / K[0, 0], "distortion": distortion}
        return cls(eye, eye + ahead, -down, fov, fov_y, near, offset=offset, **lens)

    def replace(self, **changes: Unpack[CameraSettings]) -> Self:
        """A copy with some settings changed."""
        other = replace(self, **changes)
        vars(other)["_scene_up"] = self._scene_up
        return other

    @property
    def pose(self) -> np.ndarray:
        """The 4x4 matrix from camera to world, with OpenCV's axes: x right, y down, z ahead.

        With `up=None`, up is that of the scene that last held or drew this camera. Before any
        has, it is +y, or +z after `from_angles`.
        """
        return self._pose.copy()

    @cached_property
    def _pose(self) -> np.ndarray:
        ahead = np.array(checks.direction(np.subtract(self.target, self.eye), "the view"))
        right = np.cross(ahead, self.up or self._scene_up)
        if right @ right < 1e-20:  # As kernels have it: looking straight up or down.
            right = np.eye(3)[int(abs(ahead[0]) >= 0.9)]
            right -= ahead * (right @ ahead)
        right /= np.linalg.norm(right)
        pose = np.eye(4)
        pose[:3] = np.transpose([right, np.cross(ahead, right), ahead, self.eye])
        return pose

    @property
    def opengl_pose(self) -> np.ndarray:
        """As `pose`, with the axes of OpenGL, Blender, MuJoCo and NeRF: y up and z backward."""
        return self.pose * _FLIP_Y_AND_Z

    def intrinsics(self, size: tuple[int, int]) -> np.ndarray:
        """OpenCV's 3x3 matrix `K`, for a picture of this (width, height)."""
        if self.height:
            raise RaylumeError("an orthographic camera has no matrix K; `project` works without")
        lens = self._lens(*checks.picture_size(size))
        across = lens.focal_x, lens.focal_x * lens.skew, lens.center_x
        return np.array([across, (0, lens.focal_y, lens.center_y), (0, 0, 1)])

    def project(self, points: ArrayLike, size: tuple[int, int]) -> np.ndarray:
        """The column and the row of each of (..., 3) points in the world, as (..., 2).

        (0, 0) is the centre of the first pixel. A point that is not ahead of the camera gives NaN.
        """
        lens, points = (
            self._lens(*checks.picture_size(size)),
            checks.numeric_array(points, "points"),
        )
        if points.shape[-1:] != (3,):
            raise checks.refusal("the shape of points", "(..., 3)", points.shape)
        with np.errstate(all="ignore"):
            offsets = np.array(
                [points[..., axis] - np.float64(self.eye[axis]) for axis in range(3)]
            )
            x, y, depth = np.einsum("ij,i...->j...", self._pose[:3, :3], offsets)
            scale = np.where(depth > 0, 1 if self.height else 1 / depth, np.nan)
            return lens.pixels(x * scale, y * scale)

    def _lens(self, width: int, height: int) -> Calibration:
        focal = focal_lengths(np.frombuffer(self._pinhole, CameraRecord.dtype)[0], width, height)
        center_x = width * (0.5 + self.offset[0]) + self.shift[0] - 0.5
        center_y = height * (0.5 + self.offset[1]) + self.shift[1] - 0.5
        return Calibration(width, height, *focal, center_x, center_y, self.skew, self.distortion)

    @cached_property
    def _scene_up(self) -> checks.Point:
        return 0.0, 1.0, 0.0

    def _enter(self, scene_up: checks.Point) -> None:
        """Take a scene's up. It must not make a liar of matrices that were given out."""
        if self.up is None and self._scene_up != scene_up:
            if "_pose" in vars(self):
                raise RaylumeError(
                    f"this camera's pose was worked out with up={self._scene_up}, and the scene "
                    f"would roll it; give the camera up={scene_up}"
                )
            vars(self)["_scene_up"] = scene_up

    @property
    def _is_plain(self) -> bool:
        return not (self.far or self.skew or self.distortion)

    @cached_property
    def record(self) -> bytes:
        """The bytes of one `CameraRecord`."""
        if not self._is_plain:
            raise RaylumeError(
                "a game, a viewer or an environment needs a camera without far, skew or distortion"
            )
        return self._pinhole

    @cached_property
    def _pinhole(self) -> bytes:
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


def focal_lengths(camera: Any, width: int, height: int) -> tuple[float, float]:
    """Those of a `CameraRecord`, in pixels, as kernels work them out."""
    if camera["height"]:
        return height / float(camera["height"]), height / float(camera["height"])
    span = min(width, height) if camera["fits"] else width
    tan_x, tan_y = camera["tan_x"], camera["tan_y"]
    across = span / 2 / tan_x if tan_x else height / 2 / tan_y
    return float(across), float(height / 2 / tan_y if tan_y else across)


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
