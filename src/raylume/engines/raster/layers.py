"""See-through things, kept in order in each pixel.

Pieces arrive roughly from front to back. A pixel sorts its nearest few exactly, so surfaces may cut
through one another, and merges the rest (Salvi and Vaidyanathan, 2014).
"""

from raylume.engines.raster.buffers import LANES, LAYERS, STRIP, Layer, Strip, ThingScratch
from raylume.engines.raster.shades import Fragments, shade_of
from raylume.shading.fog import fog_share
from raylume.simd import (
    Floats,
    Vec3,
    any_of,
    inline,
    largest,
    mix,
    ramp,
    routine,
    select,
    smallest,
    splat,
)
from raylume.world.data import POINTS, World
from raylume.world.view import View


@inline
def stack_at(strip: Strip, x: int, row: int) -> int:
    """The number of the stack of the packet that begins at this pixel."""
    return ((row & STRIP - 1) * strip.pitch + x - strip.left) // LANES


@routine
def add_layer(
    world: World,
    view: View,
    scratch: ThingScratch,
    slot: int,
    number: int,
    x: int,
    row: int,
    found: Fragments,
) -> None:
    """Shade fragments, and put them in the stack of this number."""
    columns, rows = ramp(LANES) + (x + 0.5), splat(row + 0.5, LANES)
    shade = shade_of(world, view, scratch, slot, columns, rows, found)
    light, passes, shows = shade.light, shade.passes, found.shows
    if scratch.placed[world.slots[slot].body].kind == POINTS:  # A particle's square is not a thing.
        shows &= (largest(light) > 0) | (smallest(passes) < 1)
    if world.air.fog_rate:
        light = mix(light, world.air.fog * (1 - passes), fog_share(world.air, 1 / found.nearness))
    light, passes = select(shows, light, 0.0), select(shows, passes, 1.0)
    nearness = select(shows, found.nearness, 0.0)

    stack, layers, count = (
        scratch.stacks[number],
        scratch.layers[number],
        scratch.layer_counts[number],
    )
    is_nearest = shows & (nearness >= layers[0].nearness) if count else shows
    stack.normal = select(is_nearest, shade.normal, stack.normal)
    stack.id = select(is_nearest, shade.id, stack.id)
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
def merged(scratch: ThingScratch, number: int) -> tuple[Vec3, Vec3]:
    """The light of all the layers of a stack, and the share that passes them all."""
    layers = scratch.layers[number]
    light, passes = layers[0].light, layers[0].passes
    for place in range(1, scratch.layer_counts[number]):
        light += layers[place].light * passes
        passes *= layers[place].passes
    return light, passes
