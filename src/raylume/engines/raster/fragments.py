"""The depth test, and what is noted of a pixel that passes it."""

from raylume.engines.raster.buffers import LANES, Region, ThingScratch
from raylume.engines.raster.layers import add_layer
from raylume.engines.raster.shades import Fragments
from raylume.simd import Floats, Mask, inline, load, splat, store_where, width_of
from raylume.world.data import World
from raylume.world.view import View


@inline
def is_in_front(region: Region, x: int, row: int, nearness: Floats) -> Mask:
    behind = load(region.nearness, region.origin + row * region.pitch + x, width_of(nearness))
    return nearness > abs(behind)


@inline
def packet_start(scratch: ThingScratch, x: int) -> int:
    """Where the packet of LANES that holds a column begins."""
    return x - (x - scratch.progress.left & LANES - 1)


@inline
def keep(
    scratch: ThingScratch, region: Region, tag: int, x: int, row: int, found: Fragments
) -> None:
    """Note solid fragments, of any width, to be shaded if nothing comes to cover them."""
    shows, at = found.shows, scratch.progress.origin + row * scratch.progress.pitch + x
    store_where(region.nearness, region.origin + row * region.pitch + x, shows, found.nearness)
    store_where(scratch.tags, at, shows, splat(tag, width_of(shows)))
    if tag > 0:
        store_where(scratch.faces, at, shows, found.face)
        store_where(scratch.us, at, shows, found.u)
        store_where(scratch.vs, at, shows, found.v)


@inline
def keep_or_blend(
    world: World,
    view: View,
    scratch: ThingScratch,
    region: Region,
    tag: int,
    blends: bool,
    x: int,
    row: int,
    found: Fragments,
) -> None:
    """For a packet that begins at a `packet_start`."""
    if blends:
        add_layer(world, view, scratch, tag - 1, x, row, found)
    else:
        keep(scratch, region, tag, x, row, found)
