"""Reading textures at arbitrary places, a packet at a time."""

from raylume.simd import (
    TAU,
    Floats,
    Ints,
    atan2,
    clamp,
    exponent,
    fraction,
    inline,
    least,
    mix_bytes,
    routine,
    select,
    truncate,
)
from raylume.world.atlas import Atlas, Mip, mip_for
from raylume.world.optics import MIRROR, REPEAT, MapRecord


@routine
def sample(
    atlas: Atlas, texture: int, u: Floats, v: Floats, footprint: Floats, is_pixelated: bool
) -> Ints:
    """Packed texels. The texture repeats, v runs down it, and `footprint` is a part of its side.

    The whole packet uses the mip level of its sharpest lane; an idle lane's footprint is INF.
    """
    mip = mip_for(atlas.mips[texture], zoom_of(least(footprint)))
    texels = atlas.texels[mip.start :]
    if is_pixelated:
        return texels[nearest_texel(mip.width, mip.height, u, v)]
    (a, b, c, d), across, down = four_texels(mip.width, mip.height, u, v)
    return between_texels(texels[a], texels[b], texels[c], texels[d], across, down)


@inline
def sample_map(
    atlas: Atlas, map: MapRecord, texture: int, u: Floats, v: Floats, footprint: Floats
) -> Ints:
    """As `sample`, through a map's sampler. A sprite reads other textures than the map's own."""
    footprint = footprint * map.zoom
    if map.is_warped:
        u, v = warped(map, mip_for(atlas.mips[texture], zoom_of(least(footprint))), u, v)
    return sample(atlas, texture, u, v, footprint, map.is_pixelated != 0)


@inline
def zoom_of(footprint: Floats) -> Ints:
    """What `mip_for` takes."""
    return exponent(footprint * 1.4)


@inline
def nearest_texel(width: int, height: int, u: Floats, v: Floats) -> Ints:
    """Its index, from the level's start."""
    column, row = truncate(fraction(u) * width), truncate(fraction(v) * height)
    return clamp(column, 0, width - 1) * height + clamp(row, 0, height - 1)


@inline
def four_texels(
    width: int, height: int, u: Floats, v: Floats
) -> tuple[tuple[Ints, ...], Ints, Ints]:
    """The indices of those round a place, row by row, and the 256ths of the way across and down."""
    left, right, across = _neighbours(u, width)
    top, bottom, down = _neighbours(v, height)
    left, right = left * height, right * height
    return (left + top, right + top, left + bottom, right + bottom), across, down


@inline
def between_texels(a: Ints, b: Ints, c: Ints, d: Ints, across: Ints, down: Ints) -> Ints:
    return mix_bytes(mix_bytes(a, b, across), mix_bytes(c, d, across), down)


@routine
def warped(map: MapRecord, mip: Mip, u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """A place in a texture that is moved, or does not repeat."""
    across = _wrapped(u * map.row_u.x + v * map.row_u.y + map.row_u.z, map.wrap_u, mip.width)
    down = _wrapped(u * map.row_v.x + v * map.row_v.y + map.row_v.z, map.wrap_v, mip.height)
    return across, down


@inline
def _wrapped(place: Floats, wrap: int, size: int) -> Floats:
    """Kept between the outermost texels' centres, so that the far side does not blend in."""
    if wrap == MIRROR:
        place = 1 - abs(2 * fraction(place * 0.5) - 1)
    return place if wrap == REPEAT else clamp(place, 0.501 / size, 1 - 0.499 / size)


@inline
def _neighbours(place: Floats, size: int) -> tuple[Ints, Ints, Ints]:
    """The texels on either side along one axis, and the 256ths of the way from first to second."""
    fixed = clamp(truncate(fraction(place - 0.5 / size) * (size * 256)), 0, size * 256 - 1)
    first = fixed >> 8
    return first, select(first == size - 1, 0, first + 1), fixed & 255


@inline
def panorama_u(east: Floats, north: Floats) -> Floats:
    """A panorama is wrapped once round a cylinder, so as to read properly from inside."""
    return fraction(atan2(north, east) * (-1 / TAU))
