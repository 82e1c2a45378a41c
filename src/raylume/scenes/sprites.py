"""Sprites, and textures that change with time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.editable import PLACE, Setting, optional
from raylume.scenes.frozen import FrozenDict
from raylume.scenes.materials import as_material
from raylume.scenes.textures import Texture, as_texture, is_color
from raylume.scenes.things import CUBE_CORNERS, Thing, Turning
from raylume.scenes.transforms import IDENTITY, Affine, posed

_checked_fps = partial(checks.number, low=0, high=1000)
_checked_side = partial(checks.number, low=1e-4, high=1e4)
_PLAIN_ANIMATION = "default"


def texture_list(value: Any) -> tuple[Texture, ...]:
    """One picture, or a list of them. Nested lists of numbers are one picture."""
    is_list = isinstance(value, list | tuple) and not is_color(value)
    return tuple(map(as_texture, value if is_list else [value]))


@dataclass(frozen=True, init=False)
class Flipbook(Texture):
    """A loop of textures at `fps` frames a second. It goes wherever a texture does."""

    frames: tuple[Texture, ...] = field(repr=False)
    fps: float
    __hash__ = Texture.__hash__

    def __init__(self, frames: Any, fps: float = 8.0) -> None:
        textures = texture_list(frames)
        if not textures or any(isinstance(texture, Flipbook) for texture in textures):
            raise checks.refusal("an animation's frames", "one or more still pictures", frames)
        first = textures[0]
        vars(self).update(width=first.width, height=first.height, data=first.data)
        vars(self).update(frames=textures, fps=_checked_fps(fps, "fps"))

    @cached_property
    def least_alpha(self) -> int:
        return min(frame.least_alpha for frame in self.frames)


def _checked_position(value: Any, name: str) -> tuple[float, ...]:
    is_flat = hasattr(value, "__len__") and len(value) != 3
    return checks.numbers(value, name, 2 if is_flat else 3)


def _checked_animations(value: Any, name: str) -> FrozenDict[str, tuple[Texture, ...]]:
    given = value if isinstance(value, Mapping) else {_PLAIN_ANIMATION: value}
    if not given:
        raise checks.refusal(name, "at least one picture", value)
    return FrozenDict({str(key): texture_list(frames) for key, frames in given.items()})


class _Pictures(Setting[Any]):
    def read(self, owner: Any) -> Texture:
        return owner.textures[0]

    def write(self, owner: Any, value: FrozenDict[str, tuple[Texture, ...]]) -> None:
        for textures in value.values():
            if not textures or len(textures) % owner.directions:
                raise RaylumeError(
                    f"a sprite with {owner.directions} directions needs that many textures for "
                    f"each frame, and has {len(textures)}"
                )
        owner._state |= {"texture": value, "animation": (next(iter(value)), 0.0, False)}


class _Animation(Setting[Any]):
    def read(self, owner: Any) -> str:
        return owner.playing[0]

    def write(self, owner: Any, value: Any) -> None:
        if value != self.read(owner):
            owner.play(value, 0.0)


class Sprite(Thing):
    """A picture that stands at (x, y) or (x, y, z), and turns to the viewer about the scene's up.

    A list of textures is an animation at `fps`, starting from `frame`, and a dictionary of such
    lists gives animations by name: the first plays until you `play` another. With
    `directions=8`, each frame is eight textures: from the front, then as the viewer walks round
    anticlockwise. `facing` is a yaw. The first texture is `height` tall, and `width` wide if you
    give that; the others share its scale. A `material` tints it, or makes it glow or see-through.
    """

    __slots__ = ("_directions",)
    position = Setting(_checked_position, PLACE)
    texture = _Pictures(_checked_animations)
    animation = _Animation(lambda value, _: value, None)
    material = Setting(optional(lambda value, _: as_material(value)))
    height = Setting(_checked_side, PLACE)
    width = Setting(optional(_checked_side), PLACE)
    elevation = Setting(checks.number, PLACE)
    facing = Setting(checks.number, PLACE)
    fps = Setting(_checked_fps, PLACE)
    frame = Setting(partial(checks.whole, low=0, high=1 << 30), PLACE)

    def __init__(
        self,
        texture: Any,
        position: ArrayLike,
        *,
        height: float = 1.0,
        width: float | None = None,
        elevation: float = 0.0,
        facing: float = 0.0,
        directions: int = 1,
        fps: float = 8.0,
        frame: int = 0,
        material: Any = None,
        **placing: Unpack[Turning],
    ) -> None:
        placing.setdefault("solid", False)
        super().__init__(**placing)
        self._directions = checks.whole(directions, "directions", 1, 360)
        self.texture, self.material, self.position = texture, material, position
        self.height, self.width, self.elevation = height, width, elevation
        self.facing, self.fps, self.frame = facing, fps, frame

    @property
    def animations(self) -> Mapping[str, tuple[Texture, ...]]:
        """The textures of each, by name."""
        return self._state["texture"]

    @property
    def textures(self) -> tuple[Texture, ...]:
        """Those of all its animations, end to end."""
        return sum(self.animations.values(), ())

    @property
    def directions(self) -> int:
        return self._directions

    @property
    def playing(self) -> tuple[str, float, bool]:
        """The animation's name, the time that it began, and whether it plays once."""
        return self._state["animation"]

    def play(self, animation: str, time: float, *, once: bool = False) -> None:
        """Start an animation at a `time` of `render`'s. With `once`, it rests on its last frame."""
        name = checks.one_of(animation, "the animation", self.animations)
        self._state["animation"] = name, checks.number(time, "time"), bool(once)
        self._report(self, PLACE)

    def has_finished(self, time: float) -> bool:
        """Whether an animation that plays once has shown its last frame for that frame's time."""
        name, start, is_once = self.playing
        frames = len(self.animations[name]) // self._directions
        return is_once and self.frame + math.floor((time - start) * self.fps) >= frames

    def factors(self) -> tuple[Affine, Affine, Affine]:
        x, y, z = (*self.position, 0.0)[:3]
        return IDENTITY, posed((x, y, z), self.rotation, self.scale), IDENTITY

    def own_corners(self) -> np.ndarray:
        return CUBE_CORNERS * (self.height + abs(self.elevation))
