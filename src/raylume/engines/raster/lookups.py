"""Reads a texture for a whole wave: the steps of `sample_map`, each in a loop of its own.

One group's steps wait on one another, so short loops let the processor work on several groups.
"""

from raylume.engines.raster.waves import GROUP, Wave, is_live, numbers, vectors
from raylume.simd import (
    INF,
    Array,
    dot,
    from_bits,
    inline,
    least,
    maximum,
    routine,
    select,
    sqrt,
    store,
    store_gathered,
    to_bits,
)
from raylume.world.atlas import Atlas, Mip, mip_for
from raylume.world.optics import MapRecord
from raylume.world.sampling import between_texels, four_texels, nearest_texel, warped, zoom_of


@routine
def find_sharpest(wave: Wave) -> None:
    """The least share of a texture that a pixel covers, in each group."""
    for at in range(0, wave.count, GROUP):
        size = numbers(wave.footprint, at) * vectors(wave.chart, at).z
        slant = abs(dot(vectors(wave.direction, at), vectors(wave.true_normal, at))) + 1e-4
        store(wave.taps[0], at, to_bits(select(is_live(wave, at), size * size / slant, INF)))
    for at in range(0, wave.count, GROUP):
        wave.sharpest[at // GROUP] = from_bits(least(numbers(wave.taps[0], at)))


@routine
def read_texture(atlas: Atlas, map: MapRecord, texture: int, wave: Wave, out: Array) -> None:
    """Put packed texels in `out`. It needs the wave's `chart` and `sharpest`."""
    groups, first, mips = wave.count // GROUP, 0, atlas.mips[texture]
    for at in range(0, groups, GROUP):
        zoom = zoom_of(sqrt(numbers(wave.sharpest, at)) * map.zoom)
        store(wave.zooms, at, maximum(zoom, -mips[0].log_size))
    while first < groups:
        stop, zoom = first + 1, wave.zooms[first]
        while stop < groups and wave.zooms[stop] == zoom:
            stop += 1
        _fetch(atlas, map, mip_for(mips, zoom), wave, first * GROUP, stop * GROUP, out)
        first = stop
    taps = wave.taps
    for at in range(0, 0 if map.is_pixelated else wave.count, GROUP):
        a, b = numbers(taps[0], at), numbers(taps[1], at)
        c, d = numbers(taps[2], at), numbers(taps[3], at)
        store(out, at, between_texels(a, b, c, d, numbers(taps[4], at), numbers(taps[5], at)))


@inline
def _fetch(
    atlas: Atlas, map: MapRecord, mip: Mip, wave: Wave, start: int, stop: int, out: Array
) -> None:
    """For groups that share a level. Pixelated texels are ready, and others go to the `taps`."""
    texels, width, height, taps = atlas.texels[mip.start :], mip.width, mip.height, wave.taps
    is_warped, is_pixelated = map.is_warped, map.is_pixelated
    for at in range(start, stop, GROUP):
        u, v = numbers(wave.chart[0], at), numbers(wave.chart[1], at)
        if is_warped:
            u, v = warped(map, mip, u, v)
        if is_pixelated:
            store_gathered(out, at, texels, nearest_texel(width, height, u, v))
            continue
        (a, b, c, d), across, down = four_texels(width, height, u, v)
        store(taps[4], at, across)
        store(taps[5], at, down)
        store_gathered(taps[0], at, texels, a)
        store_gathered(taps[1], at, texels, b)
        store_gathered(taps[2], at, texels, c)
        store_gathered(taps[3], at, texels, d)
