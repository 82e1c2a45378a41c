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
    mip = _mip_for_packet(atlas, texture, footprint)
    texels, width, height = atlas.texels[mip.start :], mip.width, mip.height
    if is_pixelated:
        column, row = truncate(fraction(u) * width), truncate(fraction(v) * height)
        return texels[clamp(column, 0, width - 1) * height + clamp(row, 0, height - 1)]
    left, right, across = _neighbours(u, width)
    top, bottom, down = _neighbours(v, height)
    left, right = left * height, right * height
    upper = mix_bytes(texels[left + top], texels[right + top], across)
    return mix_bytes(upper, mix_bytes(texels[left + bottom], texels[right + bottom], across), down)


@inline
def sample_map(
    atlas: Atlas, map: MapRecord, texture: int, u: Floats, v: Floats, footprint: Floats
) -> Ints:
    """As `sample`, through a map's sampler. A sprite reads other textures than the map's own."""
    footprint = footprint * map.zoom
    if map.is_warped:
        u, v = _warped(atlas, map, texture, u, v, footprint)
    return sample(atlas, texture, u, v, footprint, map.is_pixelated != 0)


@routine
def _warped(
    atlas: Atlas, map: MapRecord, texture: int, u: Floats, v: Floats, footprint: Floats
) -> tuple[Floats, Floats]:
    mip = _mip_for_packet(atlas, texture, footprint)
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
def _mip_for_packet(atlas: Atlas, texture: int, footprint: Floats) -> Mip:
    return mip_for(atlas.mips[texture], exponent(least(footprint) * 1.4))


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
