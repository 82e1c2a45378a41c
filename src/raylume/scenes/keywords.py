"""Keywords that are passed on as `**settings`, spelt out so that a type checker can vet them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from raylume.scenes.camera import Camera
    from raylume.scenes.keys import Key
    from raylume.scenes.lights import Light
    from raylume.scenes.materials import Fog
    from raylume.scenes.things import Thing

Encoding = Literal["srgb", "gamma2", "linear"]
Step = Literal["auto", "exact", "8", "16", 8, 16]
Tone = Literal["neutral", "clip"]


class Optics(TypedDict, total=False):
    """What a `Camera` takes, but for its place, its `up` and its `height`."""

    fov: float | None
    fov_y: float | None
    near: float
    shift: tuple[float, float]
    fits: bool
    offset: tuple[float, float]
    aperture: float
    focus: float | None
    far: float | None
    skew: float
    distortion: ArrayLike | None


class Lens(Optics, total=False):
    """What `Cameras` takes beside its arrays."""

    height: float | None


class Orthographic(Optics, total=False):
    """What `Camera.orthographic` takes beside its place and its height."""

    up: ArrayLike | None


class Aim(Lens, total=False):
    """What a `Camera` takes, but for its place."""

    up: ArrayLike | None


class CameraSettings(Aim, total=False):
    """All that a `Camera` takes."""

    eye: ArrayLike
    target: ArrayLike


class SceneSettings(TypedDict, total=False):
    """All that a `Scene` takes."""

    objects: "Iterable[Thing]"
    lights: "Iterable[Light] | None"
    camera: "Camera | None"
    up: ArrayLike
    ambient: Any
    sky: Any
    environment: Any
    exposure: float
    tone: Tone | None
    transparent: bool
    fog: "Fog | None"
    max_depth: int
    encoding: Encoding
    shadow_strength: float
    size: tuple[int, int] | None
    size_scale: float
    keys: "Iterable[Key]"


class LampSettings(TypedDict, total=False):
    """The keywords of a `PointLight`."""

    falloff: float | None
    range: float | None
    size: float
    shadows: bool
    follows_camera: bool
    path_traced: bool
    name: str | None
    visible: bool


class Blendable(TypedDict, total=False):
    """The settings, of parts of any kind, that can change smoothly."""

    position: ArrayLike
    rotation: ArrayLike
    scale: ArrayLike
    solid: bool
    liquid: bool
    center: ArrayLike
    radius: float
    low: ArrayLike
    high: ArrayLike
    start: ArrayLike
    end: ArrayLike
    point: ArrayLike
    normal: ArrayLike
    color: Any
    intensity: float
    size: float
    falloff: float | None
    range: float | None
    direction: ArrayLike
    angle: float
    inner_angle: float
    height: float
    width: float | None
    elevation: float
    facing: float
    fps: float
    open: float
    slid: float


class KeyValues(Blendable, total=False):
    """What a `Key` can set, of a part or of the camera."""

    eye: ArrayLike
    target: ArrayLike
    fov: float


class ShapeSettings(Blendable, total=False):
    """The settings of parts of any kind, but for `material`."""

    name: str | None
    visible: bool
    transform: ArrayLike | None
    shadows: bool
    follows_camera: bool
    path_traced: bool
    texture: Any
    lightmap: Any
    animation: str
    frame: int
    wall: Any


class PartSettings(ShapeSettings, total=False):
    """The settings of parts of any kind."""

    material: Any


class GroupSettings(PartSettings, total=False):
    """What `Group.instance` takes."""

    id: int | None
