"""Sprites, as every engine holds them."""

import math
from collections.abc import Sequence

import numpy as np

from raylume.drawing.atlas import AtlasBuilder, Look
from raylume.scenes.grid_parts import Sprite
from raylume.simd import TAU, Record, Vec3, Vec3d, atan2, f32, floor, floor_int, i32, inline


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

    def pack(self) -> np.ndarray:
        rows = []
        for sprite, first in zip(self._sprites, self._first_textures, strict=True):
            state, textures, directions = sprite.state, sprite.textures, sprite.directions
            place = (*state["position"], state["elevation"]), math.radians(state["facing"] % 360)
            scale = state["height"] / textures[0].height * state["visible"]
            pictures = first, directions, len(textures) // directions, state["frame"], state["fps"]
            rows.append((*place, scale, *pictures))
        return np.array(rows, Billboard.dtype)
