"""Sprites, as every engine holds them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from raylume.scenes.grid_parts import Sprite
from raylume.scenes.movable import changed
from raylume.simd import TAU, Record, Vec3, Vec3d, atan2, f32, floor, floor_int, i32, inline
from raylume.world.atlas import AtlasBuilder, Look


class Billboard(Record):
    """A sprite."""

    position: Vec3d  # of the middle of its lower edge
    facing: f32  # radians
    scale: f32  # world units to a texel; 0 hides it
    texture: i32  # the first
    directions: i32
    frames: i32
    frame: i32
    fps: f32


@inline
def billboard_texture(sprite: Billboard, from_eye: Vec3, time: float) -> int:
    texture = sprite.texture
    if sprite.frames > 1:
        frame = (sprite.frame + int(floor(time * sprite.fps))) % sprite.frames
        texture += frame * sprite.directions
    if sprite.directions > 1:
        turns = (atan2(-from_eye.y, -from_eye.x) - sprite.facing) * (1 / TAU)
        texture += floor_int(turns * sprite.directions + 0.5) % sprite.directions
    return texture


class BillboardPacker:
    def __init__(self, sprites: Sequence[Sprite], atlas: AtlasBuilder) -> None:
        self._sprites = sprites
        self._first_textures = [atlas.add(*map(Look, sprite.textures)) for sprite in sprites]
        self._latest: tuple[list[Any], np.ndarray] = (
            [None] * len(sprites),
            Billboard.zeros(len(sprites)),
        )

    def pack(self) -> np.ndarray:
        """A new array, in which only the sprites that have changed are worked out again."""
        states, (before, rows) = [sprite.state for sprite in self._sprites], self._latest
        rows, moved = rows.copy(), changed(states, before)
        rows[moved] = np.array(
            [self._row(index, states[index]) for index in moved], Billboard.dtype
        )
        self._latest = states, rows.copy()
        return rows

    def _row(self, index: int, state: dict[str, Any]) -> tuple[Any, ...]:
        textures, directions = self._sprites[index].textures, self._sprites[index].directions
        place = (*state["position"], state["elevation"]), math.radians(state["facing"] % 360)
        scale = state["height"] / textures[0].height * state["visible"]
        pictures = self._first_textures[index], directions, len(textures) // directions
        return *place, scale, *pictures, state["frame"], state["fps"]
