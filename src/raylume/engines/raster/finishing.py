"""From the solid surface that each pixel of a strip has found, to the picture.

Groups of pixels are chained up by what they show, so that each wave has one material.
"""

from raylume.engines.raster.buffers import LANES, Flat, Strip, ThingScratch, place_of
from raylume.engines.raster.layers import keep_behind_layers
from raylume.engines.raster.outputs import pixels_for, put, put_details, put_linear
from raylume.engines.raster.shades import shade_wave
from raylume.engines.raster.waves import (
    GROUP,
    WAVE,
    Fragments,
    Wave,
    add_fragments,
    is_live,
    numbers,
    vectors,
)
from raylume.scenes.frame import Canvas
from raylume.shading.lighting import fogged
from raylume.simd import (
    address_of,
    all_of,
    any_of,
    greater,
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    prefetch,
    ramp,
    routine,
    splat,
    store,
    store_columns,
)
from raylume.world.data import World
from raylume.world.view import View

_FLATS = 0
"""The chain of all flat faces. Any other has the number of its tag."""


@routine
def finish_solids(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip
) -> None:
    wave = scratch.wave
    for tag in scratch.chained[: _chain_groups(world, view, canvas, scratch, strip)]:
        chain = scratch.chains[tag]
        link = scratch.links[chain.first]
        for left in range(chain.count, 0, -1):
            _add_group(view, canvas, wave, strip, tag, link.x, link.row)
            link = scratch.links[link.next]
            if wave.count == WAVE or left == 1:
                if tag == _FLATS:
                    _look_up_flats(canvas, scratch)
                else:
                    shade_wave(world, view, scratch, False)
                _put_wave(world, view, canvas, scratch, strip)
        chain.count = 0


@inline
def _chain_groups(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip
) -> int:
    """Returns the number of chains. Flat faces that need only their own pixels get them now."""
    air, links, chains = world.air, 0, 0
    needs_light = len(canvas.ids) + len(canvas.normals) + len(canvas.linear)
    needs_light += scratch.progress.has_layers
    # Going down each column of packets keeps to a small patch of each texture.
    for left in range(strip.left, strip.right, LANES):
        for row in range(strip.top, strip.bottom):
            tags = load(strip.tags, place_of(strip, left, row), LANES)
            if not any_of(tags != 0):
                continue
            if not (needs_light or any_of(tags > 0)):
                nearness = load(strip.nearness, place_of(strip, left, row), LANES)
                if not (air.fog_rate and any_of((tags < 0) & (nearness * air.fog_start < 1))):
                    is_one_face = all_of(tags == tags[0])
                    flats = scratch.flats
                    pixels = (
                        flats[~tags[0]].pixel if is_one_face else flats[maximum(~tags, 0)].pixel
                    )
                    at = view.first_pixel + row * view.width + left
                    put(canvas.pixels, at, strip.right - left, tags < 0, pixels)
                    continue
            for x in range(left, left + LANES, GROUP):
                group = numbers(strip.tags, place_of(strip, x, row))
                waiting = lane_bits(group != 0)
                while waiting:
                    tag = maximum(strip.tags[place_of(strip, x, row) + lowest_bit(waiting)], _FLATS)
                    waiting &= lane_bits(maximum(group, _FLATS) != tag)
                    chains = _link(scratch, tag, links, chains)
                    scratch.links[links].x, scratch.links[links].row = x, row
                    links += 1
    return chains


@inline
def _link(scratch: ThingScratch, tag: int, link: int, chains: int) -> int:
    """Returns the number of chains, which is one more if this is a new one."""
    chain = scratch.chains[tag]
    if chain.count:
        scratch.links[chain.last].next = link
    else:
        chain.first, scratch.chained[chains] = link, tag
        chains += 1
    chain.last, chain.count = link, chain.count + 1
    return chains


@inline
def _add_group(
    view: View, canvas: Canvas, wave: Wave, strip: Strip, tag: int, x: int, row: int
) -> None:
    own = place_of(strip, x, row)
    tags = numbers(strip.tags, own)
    shows, faces = (tags < 0, ~tags) if tag == _FLATS else (tags == tag, numbers(strip.faces, own))
    u, v = numbers(strip.us, own), numbers(strip.vs, own)
    found = Fragments(shows, numbers(strip.nearness, own), faces, u, v)
    column = splat(x, GROUP) + (ramp(GROUP) + 0.5)
    add_fragments(wave, tag - 1, row << 32 | x, column, splat(row, GROUP) + 0.5, found)
    prefetch(address_of(canvas.pixels, view.first_pixel + row * view.width + x))


@inline
def _look_up_flats(canvas: Canvas, scratch: ThingScratch) -> None:
    wave = scratch.wave
    for at in range(0, wave.count, GROUP):
        faces = maximum(numbers(wave.face, at), 0)
        if all_of(faces == faces[0]):
            _copy_flats(canvas, wave, at, scratch.flats[faces[0]])
        else:
            _copy_flats(canvas, wave, at, scratch.flats[faces])


@inline
def _copy_flats(canvas: Canvas, wave: Wave, at: int, flats: Flat) -> None:
    store_columns(wave.light, at, splat(flats.light, GROUP))
    if len(canvas.normals):
        store_columns(wave.normal, at, splat(flats.normal, GROUP))
    if len(canvas.ids):
        store(wave.id, at, splat(flats.id, GROUP))


@inline
def _put_wave(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip
) -> None:
    """It leaves the wave empty."""
    wave, has_details = scratch.wave, len(canvas.ids) + len(canvas.normals)
    for first in range(0, wave.count, GROUP):
        place, shows = wave.places[first // GROUP], is_live(wave, first)
        row, x = place >> 32, place & 0xFFFFFFFF
        at, count = view.first_pixel + row * view.width + x, strip.right - x
        light = greater(vectors(wave.light, first), 0.0)
        if world.air.fog_rate:
            light = fogged(world.air, light, 1 / vectors(wave.spots, first).z)
        if len(canvas.pixels):
            put(canvas.pixels, at, count, shows, pixels_for(world, light))
        if len(canvas.linear):
            put_linear(world, canvas, at, count, shows, light)
        if has_details:
            id, normal = numbers(wave.id, first), vectors(wave.normal, first)
            put_details(canvas, at, count, shows, id, normal)
        if scratch.progress.has_layers:
            keep_behind_layers(scratch, strip, x, row, shows, light)
    wave.count = 0
