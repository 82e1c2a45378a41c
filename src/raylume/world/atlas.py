"""All of a scene's textures and their mipmaps, in one array."""

from typing import NamedTuple

from raylume.simd import Array, Floats, Ints, Record, clamp, exponent, f64, floor, i32, inline

LEVELS = 16
OPAQUE = -1 << 24
"""Full alpha. It is the sign bit too, so a texel is a hole unless it is negative."""
HOLE = 0
"""The index of a texel that is a hole."""


class Mip(Record):
    """One level of one texture, column by column: (u, v) is at `start + u * height + v`."""

    start: i32
    width: i32
    height: i32
    log_size: i32  # of the longer side, rounded


class Flip(Record):
    """A texture that shows a run of others in turn."""

    texture: i32
    first: i32
    frames: i32
    fps: f64


class Atlas(NamedTuple):
    texels: Array  # int32, packed as pixels are; alpha is 0 or 255 unless it blends
    mips: Array  # Mip (textures, LEVELS); past a texture's last level, that level again
    flips: Array


@inline
def turn_flipbooks(atlas: Atlas, time: float) -> None:
    for flip in atlas.flips:
        shown = flip.first + int(floor(time * flip.fps)) % flip.frames
        for level in range(LEVELS):
            atlas.mips[flip.texture, level] = atlas.mips[shown, level]


@inline
def mip_level(texels_per_pixel: Floats) -> Ints:
    """The sharpest level at which a pixel covers less than two texels."""
    return clamp(exponent(texels_per_pixel), 0, LEVELS - 1)


@inline
def mip_for(mips: Array, zoom: int) -> Mip:
    """One texture's level for pixels that each cover about `2**zoom` of its side."""
    return mips[clamp(zoom + mips[0].log_size, 0, LEVELS - 1)]
