"""Sprites, as every engine holds them."""

from raylume.simd import (
    TAU,
    Record,
    Vec3,
    Vec3d,
    atan2,
    clamp,
    cross,
    dot,
    f32,
    f64,
    floor,
    floor_int,
    i32,
    inline,
    unit,
)


class Billboard(Record):
    """A sprite."""

    position: Vec3d  # of the middle of its lower edge
    start: f64  # the time at which its animation began
    facing: f32  # radians
    scale: f32  # world units to a texel, upward; 0 hides it
    stretch: f32  # a texel's width over its height
    reach: f32  # half the width of its widest texture, and of the tallest, at a scale of 1
    rise: f32
    texture: i32  # the first of its animation
    directions: i32
    frames: i32
    frame: i32
    fps: f32
    plays_once: i32
    id: i32
    is_plain: i32  # it has no material of its own


@inline
def level_east(up: Vec3) -> Vec3:
    """The direction from which yaws are counted."""
    return unit(Vec3(1, 0, 0) - up * up.x if abs(up.x) < 0.9 else Vec3(0, 1, 0) - up * up.y)


@inline
def billboard_texture(sprite: Billboard, from_eye: Vec3, up: Vec3, time: float) -> int:
    texture = sprite.texture
    if sprite.frames > 1:
        frame = sprite.frame + int(floor((time - sprite.start) * sprite.fps))
        frame = clamp(frame, 0, sprite.frames - 1) if sprite.plays_once else frame % sprite.frames
        texture += frame * sprite.directions
    if sprite.directions > 1:
        east = level_east(up)
        yaw = atan2(-dot(from_eye, cross(up, east)), -dot(from_eye, east))
        turns = (yaw - sprite.facing) * (1 / TAU)
        texture += floor_int(turns * sprite.directions + 0.5) % sprite.directions
    return texture
