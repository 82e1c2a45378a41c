"""Faces that are one colour all over, and so are shaded only once."""

from raylume.engines.raster.buffers import ThingScratch
from raylume.engines.raster.shades import shade_wave
from raylume.engines.raster.waves import (
    GROUP,
    Fragments,
    add_fragments,
    is_live,
    must_flush,
    vectors,
)
from raylume.film.tone import toned
from raylume.shading.evenness import is_even
from raylume.simd import (
    column_of,
    greater,
    inline,
    lane_bits,
    lowest_bit,
    minimum,
    ramp,
    routine,
    splat,
)
from raylume.world.attributes import material_of
from raylume.world.data import World
from raylume.world.encoding import encoded
from raylume.world.view import View


@inline
def is_flat(world: World, scratch: ThingScratch, slot: int) -> bool:
    placed = scratch.placed[world.slots[slot].body]
    return is_even(world, placed, material_of(world, slot), scratch.progress.has_only_suns != 0)


@inline
def tag_for(
    scratch: ThingScratch, slot: int, face: int, is_flat: bool, column: float, row: float
) -> int:
    """A flat face is listed, to be shaded once as it looks from this place of the picture."""
    number = scratch.progress.flats
    if not is_flat or number == len(scratch.flats):
        return slot + 1
    flat = scratch.flats[number]
    flat.slot, flat.face, flat.column, flat.row = slot, face, column, row
    scratch.progress.flats += 1
    return ~number


@routine
def shade_flats(world: World, view: View, scratch: ThingScratch, start: int) -> None:
    """From number `start` on. Neighbours in the list that share a slot are shaded together."""
    count, zero = scratch.progress.flats, splat(0.0, GROUP)
    for first in range(start, count, GROUP):
        flats = scratch.flats[minimum(ramp(GROUP) + first, count - 1)]
        waiting = lane_bits(ramp(GROUP) < count - first)
        while waiting:
            slot = scratch.flats[first + lowest_bit(waiting)].slot
            shows = (flats.slot == slot) & (ramp(GROUP) < count - first)
            if must_flush(scratch.wave, slot):
                _flush(world, view, scratch)
            found = Fragments(shows, zero + 1, flats.face, zero, zero)
            add_fragments(scratch.wave, slot, first, flats.column, flats.row, found)
            waiting &= ~lane_bits(shows)
    if scratch.wave.count:
        _flush(world, view, scratch)


@routine
def _flush(world: World, view: View, scratch: ThingScratch) -> None:
    wave = scratch.wave
    shade_wave(world, view, scratch, False)
    for at in range(0, wave.count, GROUP):
        light = toned(world.air, greater(vectors(wave.light, at), 0.0))
        pixels, lanes = encoded(light, world.air.encoding), lane_bits(is_live(wave, at))
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & lanes - 1
            flat = scratch.flats[wave.places[at // GROUP] + lane]
            flat.light = column_of(wave.light, at + lane)
            flat.normal = column_of(wave.normal, at + lane)
            flat.id, flat.pixel = wave.id[at + lane], pixels[lane]
    wave.count = 0
