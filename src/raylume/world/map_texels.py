"""What a Quake map's textures show at a time: animations and ripples."""

from raylume.scenes.quake.pictures import LIQUID, TEXTURE_RATE
from raylume.simd import (
    TAU,
    Floats,
    Ints,
    Mask,
    clamp,
    floor,
    fraction,
    inline,
    length,
    maximum,
    sin,
    truncate,
)
from raylume.world.bsp import ROW_PADDING, Bsp, Face, Picture

TILE = 256
"""The widest tile that a liquid or the sky repeats."""
_RIPPLE_PERIOD, _RIPPLE_HEIGHT, _RIPPLE_SPEED = 128, 8, 20


@inline
def texture_at(bsp: Bsp, face: Face, shows_alternate: int, time: float) -> int:
    """The number of the picture that is due."""
    own = bsp.pictures[face.texture]
    loop = bsp.pictures[own.alternate] if shows_alternate else own
    frame = int(floor(time * TEXTURE_RATE)) % loop.frame_count if loop.frame_count > 1 else 0
    return bsp.frames[loop.first_frame + frame]


@inline
def texel_size(face: Face) -> float:
    return 2 / (length(face.s_axis) + length(face.t_axis))


@inline
def mip_level(pixels_per_texel: float) -> int:
    return int(pixels_per_texel < 1) + int(pixels_per_texel < 0.4) + int(pixels_per_texel < 0.2)


@inline
def is_fullbright(texel: Ints) -> Mask:
    return texel << 7 >= 0  # Its alpha is even.


@inline
def face_texel(
    bsp: Bsp, face: Face, picture: Picture, level: int, s: Floats, t: Floats, time: float
) -> Ints:
    """`s` and `t` are in full-size texels, from the corner of the face's lightmap."""
    column = floor(s * (1 / (1 << level))) + (face.s_start >> level)
    row = floor(t * (1 / (1 << level))) + (face.t_start >> level)
    width, height = picture.width >> level, picture.height >> level
    if face.kind == LIQUID:
        across, down = column + ripple(row, level, time), row + ripple(column, level, time)
        index = liquid_index(picture, level, across, down)
    else:
        index = _index(width, height, (column + 0.5) * (1 / width), (row + 0.5) * (1 / height))
    return bsp.texels[index + picture.starts[level]]


@inline
def ripple(place: Floats, level: int, time: float) -> Floats:
    """A liquid ripples by shifting each row and each column along a sine wave, so it repeats."""
    phase = fraction(time * (_RIPPLE_SPEED / _RIPPLE_PERIOD))
    wave = sin((place * ((1 << level) / _RIPPLE_PERIOD) + phase) * TAU)
    return (wave + 1) * (_RIPPLE_HEIGHT / (1 << level))


@inline
def tile_side(picture: Picture, level: int) -> int:
    """After how many texels a rippled liquid repeats."""
    is_small = maximum(picture.width, picture.height) <= _RIPPLE_PERIOD
    return (_RIPPLE_PERIOD if is_small else TILE) >> level


@inline
def liquid_index(picture: Picture, level: int, across: Floats, down: Floats) -> Ints:
    """A texture of any size repeats a whole number of times in its tile."""
    side, width, height = tile_side(picture, level), picture.width >> level, picture.height >> level
    rate_s, rate_t = maximum(side // width, 1) / side, maximum(side // height, 1) / side
    return _index(width, height, across * rate_s, down * rate_t)


@inline
def _index(width: int, height: int, u: Floats, v: Floats) -> Ints:
    column = clamp(truncate(fraction(u) * width), 0, width - 1)
    return clamp(truncate(fraction(v) * height), 0, height - 1) * (width + ROW_PADDING) + column
