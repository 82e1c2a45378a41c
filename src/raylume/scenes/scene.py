"""Scenes of shapes, meshes and lights, for the ray tracer and the rasteriser."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack, get_args

import numpy as np

from raylume import checks, limits
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera, level_axes
from raylume.scenes.editable import Choice, Setting, flag, optional, settings_of
from raylume.scenes.keys import Key
from raylume.scenes.keywords import Encoding, SceneSettings, Tone
from raylume.scenes.lights import Light, studio_lights
from raylume.scenes.materials import Fog, Sky
from raylume.scenes.posable import Posable
from raylume.scenes.textures import as_color
from raylume.scenes.things import CUBE_CORNERS, Part, Thing, corners_of

ENCODINGS = get_args(Encoding)
TONES = get_args(Tone)
STUDIO_SKY = Sky("#5f7fb0", "#8493a8", "#2c323c")
STUDIO_AMBIENT = as_color((0.16, 0.17, 0.19))
FRAMING_FOV = 35.0


class Scene(BaseScene, Posable):
    """Objects and lights. With `lights=None` it is lit from beside the camera, wherever that goes.

    `sky` is a colour or a `Sky`; `transparent` leaves it out of the picture. A ray is followed
    for `max_depth` segments, and then sees the sky. Light is linear until `encoding` ("srgb",
    "gamma2" or "linear") turns it into levels. A shadow takes away `shadow_strength` of a light.
    In `frame.ids` an object is its index. The command line draws the scene at `size` unless it is
    given another, and multiplies either by `size_scale`. `render` and `animate` follow its `keys`.

    An `environment` lights the scene from all round, and takes the place of whichever of `lights`,
    `ambient` and `sky` were not given. Light is multiplied by `exposure`, and then `tone` brings
    it into range: "neutral" keeps colours true, and "clip" cuts it off. By default it is "neutral"
    with an environment, and "clip" without.
    All but `up`, `encoding` and the lists of parts can be set between frames.
    """

    encoding: Encoding
    sky = Setting(lambda value, _: value if isinstance(value, Sky) else Sky(value))
    exposure = Setting(partial(checks.number, low=0, high=1e9))
    tone: Choice[Tone | None] = Choice(optional(partial(checks.one_of, choices=TONES)))
    transparent = Setting(flag)
    max_depth = Setting(partial(checks.whole, low=1, high=limits.RAY_DEPTH))
    shadow_strength = Setting(partial(checks.number, low=0, high=1))
    size = Setting(optional(lambda value, _: checks.picture_size(value)), None)
    size_scale = Setting(checks.positive, None)

    def __init__(
        self,
        objects: Iterable[Thing],
        lights: Iterable[Light] | None = None,
        *,
        camera: Camera | None = None,
        up: Any = (0, 1, 0),
        ambient: Any = STUDIO_AMBIENT,
        sky: Any = STUDIO_SKY,
        environment: Any = None,
        exposure: float = 1.0,
        tone: Tone | None = None,
        transparent: bool = False,
        fog: Fog | None = None,
        max_depth: int = 5,
        encoding: Encoding = "srgb",
        shadow_strength: float = 1.0,
        size: tuple[int, int] | None = None,
        size_scale: float = 1.0,
        keys: Iterable[Key] = (),
    ) -> None:
        super().__init__(0, ambient, fog, keys)
        vars(self)["up"] = checks.direction(up, "up")
        vars(self)["encoding"] = checks.one_of(encoding, "encoding", ENCODINGS)
        self.sky, self.transparent, self.max_depth = sky, transparent, max_depth
        self.environment, self.exposure, self.tone = environment, exposure, tone
        self.shadow_strength, self.size, self.size_scale = shadow_strength, size, size_scale
        lights = checks.instances(studio_lights() if lights is None else lights, "lights", Light)
        self._add_all([*checks.instances(objects, "objects", Thing), *lights])
        self.camera = framing(self.bounds, self.up) if camera is None else camera

    @property
    def objects(self) -> tuple[Thing, ...]:
        """The same as `things`."""
        return self.things

    def replace(self, **changes: Unpack[SceneSettings]) -> "Scene":
        """A scene of the same objects, with some settings changed."""
        names = "objects", "lights", "up", "encoding", *settings_of(Scene)
        settings: dict[str, Any] = {name: getattr(self, name) for name in names} | changes
        other = Scene(**settings)
        if "objects" not in changes:
            other._entries |= {p: entry for p, entry in self._entries.items() if p in other}
            other._owners, other._next_id = dict(self._owners), self._next_id
        return other

    def _members(self) -> Iterable[Part]:
        return self._entries

    def as_parts(self) -> list[Part]:
        """What a `Group` takes of a loaded model."""
        return [thing.instance() for thing in self.things]

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest corner of all that is visible, but for planes."""
        corners = corners_of(self.things)
        corners = corners if len(corners) else CUBE_CORNERS
        return np.array([corners.min(axis=0), corners.max(axis=0)])


def framing(bounds: np.ndarray, up: Any) -> Camera:
    """A view of a whole box, from the front and a little to the right and above."""
    middle, (right, away, up) = (bounds[0] + bounds[1]) / 2, level_axes(up)
    back = np.array(checks.direction(0.45 * right + 0.35 * up - away, "up"))
    overhead = np.array(checks.direction(up - back * (up @ back), "up"))
    distance = framing_distance(bounds, back[None], overhead[None], FRAMING_FOV)
    return Camera(middle + back * distance, middle, fov=FRAMING_FOV, fits=True)


def framing_distance(bounds: np.ndarray, backs: np.ndarray, ups: np.ndarray, fov: float) -> float:
    """From how far every one of some views of a box's middle shows it whole, with a margin."""
    low, high = bounds
    corners = CUBE_CORNERS * np.maximum((high - low) / 2, 1e-9 * abs(low + high).max() / 2 + 1e-12)
    off_axis = np.maximum(abs(corners @ np.cross(ups, backs).T), abs(corners @ ups.T))
    return 1.02 * (off_axis / math.tan(math.radians(fov / 2)) + corners @ backs.T).max()
