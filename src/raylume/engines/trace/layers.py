"""All that a packet of the camera's rays crosses in one see-through cloud, found in a single walk.

Rays that go straight through particles would otherwise walk the cloud's tree again for each.
"""

from raylume.engines.trace.data import MOST_LISTED, WIDTH, Layers, Probe, Scratch
from raylume.shading.lighting import FAR
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    any_of,
    dot,
    inline,
    load,
    ramp,
    select,
    splat,
    store,
)
from raylume.world.data import NONE

_STRONG = 0.5
"""Rays that weigh less than this will soon fade, and a list would mostly be wasted on them."""


@inline
def is_worth_listing(scratch: Scratch) -> bool:
    return scratch.layers.slot == NONE and any_of(scratch.paths[0].weight > _STRONG)


@inline
def start_list(layers: Layers, probe: Probe, slot: int) -> None:
    """What is behind the nearest hit so far counts too, as that may be see-through."""
    layers.probe.origin, layers.probe.direction = probe.origin, probe.direction
    layers.probe.distance, layers.probe.is_direct = select(probe.distance > 0, FAR, 0.0), True
    layers.slot, layers.count = slot, 0


@inline
def add_layer(
    layers: Layers, is_hit: Mask, distance: Floats, face: int, u: Floats, v: Floats
) -> None:
    at = layers.count
    layers.count += 1
    if at >= MOST_LISTED:
        layers.probe.distance = 0.0  # That ends the walk.
        return
    store(layers.distances, at * WIDTH, select(is_hit, distance, INF))
    store(layers.u, at * WIDTH, u)
    store(layers.v, at * WIDTH, v)
    layers.faces[at] = face


@inline
def is_listed(layers: Layers, slot: int) -> bool:
    return layers.slot == slot and layers.count <= MOST_LISTED


@inline
def next_layer(layers: Layers, probe: Probe) -> tuple[Mask, Floats, tuple[Ints, Floats, Floats]]:
    """Which rays cross one before their nearest hit so far, how far on, and its face, u and v."""
    gone = dot(probe.origin - layers.probe.origin, probe.direction)
    nearest, number = splat(INF, WIDTH), splat(0, WIDTH)
    for at in range(layers.count):
        distance = load(layers.distances, at * WIDTH, WIDTH)
        is_nearer = (distance > gone) & (distance < nearest)
        nearest, number = select(is_nearer, (distance, at), (nearest, number))
    place, distance = number * WIDTH + ramp(WIDTH), nearest - gone
    found = layers.faces[number], layers.u[place], layers.v[place]
    return distance < probe.distance, distance, found
