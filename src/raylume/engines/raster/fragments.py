"""The depth test, and what is noted of a pixel that passes it."""

from raylume.engines.raster.buffers import LANES, Strip, ThingScratch, place_of
from raylume.engines.raster.layers import add_layer
from raylume.engines.raster.waves import Fragments
from raylume.simd import Floats, Mask, inline, load, splat, store_where, width_of
from raylume.world.data import World
from raylume.world.view import View


@inline
def is_in_front(strip: Strip, x: int, row: int, nearness: Floats) -> Mask:
    behind = load(strip.nearness, place_of(strip, x, row), width_of(nearness))
    return nearness > abs(behind)


@inline
def packet_start(strip: Strip, x: int) -> int:
    """Where the packet of LANES that holds a column begins."""
    return x - (x - strip.left & LANES - 1)


@inline
def keep_tag(strip: Strip, tag: int, x: int, row: int, shows: Mask, nearness: Floats) -> None:
    """As `keep`, for a surface whose shading does not depend on the face."""
    at = place_of(strip, x, row)
    store_where(strip.nearness, at, shows, nearness)
    store_where(strip.tags, at, shows, splat(tag, width_of(shows)))


@inline
def keep(strip: Strip, tag: int, x: int, row: int, found: Fragments) -> None:
    """Note solid fragments, of any width, to be shaded if nothing comes to cover them."""
    shows, at = found.shows, place_of(strip, x, row)
    keep_tag(strip, tag, x, row, shows, found.nearness)
    if tag > 0:
        store_where(strip.faces, at, shows, found.face)
        store_where(strip.us, at, shows, found.u)
        store_where(strip.vs, at, shows, found.v)


@inline
def keep_or_blend(
    world: World,
    view: View,
    scratch: ThingScratch,
    strip: Strip,
    tag: int,
    blends: bool,
    x: int,
    row: int,
    found: Fragments,
) -> None:
    """For a packet that begins at a `packet_start`."""
    if blends:
        add_layer(world, view, scratch, strip, tag - 1, x, row, found)
    else:
        keep(strip, tag, x, row, found)
