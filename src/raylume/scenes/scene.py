"""Scenes of shapes, meshes and lights, for the ray tracer and the rasteriser."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.scenes.camera import Camera, level_axes
from raylume.scenes.keys import Key
from raylume.scenes.lights import Light, studio_lights
from raylume.scenes.materials import Fog, Sky
from raylume.scenes.movable import Fixed
from raylume.scenes.shapes import CUBE_CORNERS, Shape
from raylume.scenes.textures import as_color

ENCODINGS = ("srgb", "gamma2", "linear")
STUDIO_SKY = Sky("#5f7fb0", "#8493a8", "#2c323c")
_FRAMING_FOV = 35.0


class Scene(Fixed):
    """Objects and lights. With `lights=None` it is lit from beside the camera, wherever that goes.

    `sky` is a colour or a `Sky`; `transparent` leaves it out of the picture. A ray is followed
    for `max_depth` segments, and then sees the sky. Light is linear until `encoding` ("srgb",
    "gamma2" or "linear") turns it into levels. A shadow takes away `shadow_strength` of a light.
    In `frame.ids` an object is its index. The command line draws the scene at `size` unless it is
    given another, and multiplies either by `size_scale`. `animate` follows its `keys`.
    """

    def __init__(
        self,
        objects: Iterable[Shape],
        lights: Iterable[Light] | None = None,
        *,
        camera: Camera | None = None,
        up: Any = (0, 1, 0),
        ambient: Any = (0.16, 0.17, 0.19),
        sky: Any = STUDIO_SKY,
        transparent: bool = False,
        fog: Fog | None = None,
        max_depth: int = 5,
        encoding: str = "srgb",
        shadow_strength: float = 1.0,
        size: tuple[int, int] | None = None,
        size_scale: float = 1.0,
        keys: Iterable[Key] = (),
    ) -> None:
        self.objects = checks.instances(objects, "objects", Shape)
        self.lights = checks.instances(
            studio_lights() if lights is None else lights, "lights", Light
        )
        limits.enforce(len(self.objects), limits.OBJECTS, "objects")
        limits.enforce(len(self.lights), limits.LIGHTS, "lights")
        self.up = checks.direction(up, "up")
        self.ambient = as_color(
            [ambient] * 3 if isinstance(ambient, int | float) else ambient, "ambient"
        )
        self.sky = sky if isinstance(sky, Sky) else Sky(sky)
        self.transparent = bool(transparent)
        self.fog = None if fog is None else checks.instance(fog, "fog", Fog)
        self.max_depth = checks.whole(max_depth, "max_depth", 1, limits.RAY_DEPTH)
        self.encoding = checks.one_of(encoding, "encoding", ENCODINGS)
        self.shadow_strength = checks.number(shadow_strength, "shadow_strength", 0, 1)
        self.size = None if size is None else checks.picture_size(size)
        self.size_scale = checks.positive(size_scale, "size_scale")
        self.keys = checks.instances(keys, "keys", Key)
        self.camera = (
            framing(self.bounds, self.up)
            if camera is None
            else checks.instance(camera, "camera", Camera)
        )

    def replace(self, **changes: Any) -> "Scene":
        """A scene of the same objects, with some settings changed."""
        return Scene(**vars(self) | changes)

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner of all but the planes."""
        corners = np.concatenate([np.empty((0, 3)), *(shape.corners() for shape in self.objects)])
        corners = corners if len(corners) else np.array([(-1.0,) * 3, (1.0,) * 3])
        return np.array([corners.min(axis=0), corners.max(axis=0)])


def framing(bounds: np.ndarray, up: Any) -> Camera:
    """A view of a whole box, from the front and a little to the right and above."""
    low, high = bounds
    middle, (right, away, up) = (low + high) / 2, level_axes(up)
    back = np.array(checks.direction(0.45 * right + 0.35 * up - away, "up"))
    side = np.array(checks.direction(np.cross(up, back), "up"))
    corners = CUBE_CORNERS * np.maximum((high - low) / 2, 1e-9 * abs(middle).max() + 1e-12)
    off_axis = np.abs(corners @ np.transpose([side, np.cross(back, side)])).max(axis=1)
    distance = (off_axis / math.tan(math.radians(_FRAMING_FOV / 2)) + corners @ back).max()
    return Camera(middle + back * distance * 1.02, middle, fov=_FRAMING_FOV, fits=True)
