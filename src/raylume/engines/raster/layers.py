"""See-through things, kept in order in each pixel and then laid over the solid ones.

Pieces arrive roughly from front to back. A pixel sorts its nearest few exactly, so surfaces may cut
through one another, and merges the rest (Salvi and Vaidyanathan, 2014).
"""

from raylume.engines.raster.buffers import (
    LANES,
    LAYERS,
    STRIP,
    Layer,
    Strip,
    ThingScratch,
    place_of,
)
from raylume.engines.raster.outputs import put, put_details, put_linear
from raylume.engines.raster.shades import shade_wave
from raylume.engines.raster.waves import GROUP, Fragments, add_fragments, must_flush
from raylume.film.sums import add_sample, clear, light_in, pixels_of
from raylume.film.tone import toned
from raylume.scenes.frame import Canvas
from raylume.shading.fog import fog_share
from raylume.simd import (
    Floats,
    Mask,
    Vec3,
    any_of,
    clamp,
    greater,
    inline,
    largest,
    load,
    load_columns,
    load_some,
    minimum,
    mix,
    ramp,
    routine,
    row_of,
    select,
    smallest,
    splat,
    store_where,
)
from raylume.world.data import POINTS, World
from raylume.world.view import View


@inline
def stack_at(strip: Strip, x: int, row: int) -> int:
    """The number of the stack of the packet that holds this pixel."""
    return ((row & STRIP - 1) * strip.pitch + x - strip.left) // LANES


@inline
def add_layer(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    slot: int,
    x: int,
    row: int,
    found: Fragments,
) -> None:
    """The fragments wait in the wave, so `stack_wave` must follow the last."""
    if must_flush(scratch.wave, slot):
        stack_wave(world, view, scratch)
    columns, rows = ramp(LANES) + (x + 0.5), splat(row + 0.5, LANES)
    add_fragments(scratch.wave, slot, stack_at(strip, x, row), columns, rows, found)


@routine
def stack_wave(world: World, view: View, scratch: ThingScratch) -> None:
    """Shade the wave, and move each of its packets to its stack."""
    wave, lanes = scratch.wave, ramp(LANES)
    shade_wave(world, view, scratch, True)
    is_particle = scratch.placed[world.slots[wave.slot].body].kind == POINTS
    for at in range(0, wave.count, LANES):
        light = greater(load_columns(wave.light, at, lanes), 0.0)
        passes, shows = load_columns(wave.passes, at, lanes), load(wave.face, at, LANES) >= 0
        nearness, number = load_columns(wave.spots, at, lanes).z, wave.places[at // GROUP]
        if is_particle:  # Its square is not a thing.
            shows &= (largest(light) > 0) | (smallest(passes) < 1)
        if world.air.fog_rate:
            light = mix(light, world.air.fog * (1 - passes), fog_share(world.air, 1 / nearness))
        stack, is_nearest = scratch.stacks[number], shows
        if scratch.layer_counts[number]:
            is_nearest &= nearness >= scratch.layers[number, 0].nearness
        stack.normal = select(is_nearest, load_columns(wave.normal, at, lanes), stack.normal)
        stack.id = select(is_nearest, load(wave.id, at, LANES), stack.id)
        light, passes, nearness = select(shows, (light, passes, nearness), (0.0, 1.0, 0.0))
        _insert(scratch, number, light, passes, nearness)
    wave.count, scratch.progress.has_layers = 0, True


@inline
def _insert(
    scratch: ThingScratch, number: int, light: Vec3, passes: Vec3, nearness: Floats
) -> None:
    layers, count = scratch.layers[number], scratch.layer_counts[number]
    for place in range(LAYERS):
        layer = layers[place]
        if place == count:
            layer.light, layer.passes, layer.nearness = light, passes, nearness
            scratch.layer_counts[number] += 1
            return
        if any_of((nearness >= layer.nearness) & (nearness > 0)):
            light, passes, nearness = _keep_nearer(layer, light, passes, nearness)
            if not any_of(nearness > 0):
                return
    last = layers[LAYERS - 1]
    last.light += light * last.passes
    last.passes *= passes


@inline
def _keep_nearer(
    layer: Layer, light: Vec3, passes: Vec3, nearness: Floats
) -> tuple[Vec3, Vec3, Floats]:
    """Returns the further of the two in each lane."""
    old, new = (layer.light, layer.passes, layer.nearness), (light, passes, nearness)
    is_nearer = nearness >= layer.nearness
    layer.light, layer.passes, layer.nearness = select(is_nearer, new, old)
    return select(is_nearer, old, new)


@inline
def keep_behind_layers(
    scratch: ThingScratch, strip: Strip, x: int, row: int, where: Mask, light: Vec3
) -> None:
    """Note the light of a group of solid pixels, which their levels could not tell exactly."""
    behind, lane = scratch.stacks[stack_at(strip, x, row)].behind, x - strip.left & LANES - 1
    store_where(behind[0], lane, where, light.x)
    store_where(behind[1], lane, where, light.y)
    store_where(behind[2], lane, where, light.z)


@routine
def finish_layers(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip
) -> None:
    """It leaves the stacks empty, as the next strip needs them."""
    for row in range(strip.top, strip.bottom):
        for x in range(strip.left, strip.right, LANES):
            number, own = stack_at(strip, x, row), place_of(strip, x, row)
            if not scratch.layer_counts[number]:
                continue
            at, count = view.first_pixel + row * view.width + x, strip.right - x
            stack, front = scratch.stacks[number], scratch.layers[number, 0].nearness
            store_where(strip.nearness, own, front > 0, front)
            put_details(canvas, at, count, front > 0, stack.id, stack.normal)
            if len(canvas.pixels):
                is_drawn = load(strip.tags, own, LANES) != 0
                _put_blended(world, canvas, scratch, number, at, count, is_drawn)
            scratch.layer_counts[number] = 0
    scratch.progress.has_layers = False


@inline
def _put_blended(
    world: World,
    canvas: Canvas,
    scratch: ThingScratch,
    number: int,
    at: int,
    count: int,
    is_drawn: Mask,
) -> None:
    """Put a stack over the solid things, or over the picture so far where none was drawn."""
    encoding, sums = world.air.encoding, scratch.sums
    light = load_columns(scratch.stacks[number].behind, 0, is_drawn)
    behind, coverage = light_in(load_some(canvas.pixels, at, count, splat(0, LANES)), encoding)
    behind, coverage = select(is_drawn, light, behind), select(is_drawn, 1.0, coverage)
    front, passes = _merged(scratch, number)
    shown = front + behind * passes
    if world.air.is_graded:  # The picture so far has been toned already.
        over = toned(world.air, select(is_drawn, shown, front))
        shown = select(is_drawn, over, over + behind * passes)
    uncovered = (1 - coverage) * (passes.x + passes.y + passes.z) * (1 / 3)
    clear(sums)
    # Light that is only added needs some coverage to show at all.
    add_sample(sums, shown, clamp(greater(1 - uncovered, largest(shown)), 0.0, 1.0))
    is_changed = scratch.layers[number, 0].nearness > 0
    put(canvas.pixels, at, count, is_changed, pixels_of(sums, 1, encoding))
    if len(canvas.linear):
        if world.air.film_encoding == encoding:  # The sky may be brighter than its pixels.
            sky = row_of(canvas.linear, minimum(ramp(LANES), count - 1) + at)
            behind = select(is_drawn, light, sky)
        put_linear(world, canvas, at, count, is_changed, front + behind * passes)


@inline
def _merged(scratch: ThingScratch, number: int) -> tuple[Vec3, Vec3]:
    """The light of all the layers of a stack, and the share that passes them all."""
    layers = scratch.layers[number]
    light, passes = layers[0].light, layers[0].passes
    for place in range(1, scratch.layer_counts[number]):
        light += layers[place].light * passes
        passes *= layers[place].passes
    return light, passes
