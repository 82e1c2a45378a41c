"""Draws a world's bodies, alone or over a picture that another pass has begun.

Bodies are first sorted into strips of rows. In a strip, each pixel finds its nearest solid surface,
see-through things are layered in front, and then the pixel is shaded once.
"""

from raylume.engines.raster.bins import begin_strip, bins_under, draw_bin, empty_bins, strip_of
from raylume.engines.raster.buffers import (
    LANES,
    STRIP,
    Region,
    Shown,
    Strip,
    ThingScratch,
    place_of,
    refitted_things,
    thing_scratch,
)
from raylume.engines.raster.clouds import cover_line, cover_point
from raylume.engines.raster.filling import fill_triangle
from raylume.engines.raster.finishing import finish_solids
from raylume.engines.raster.flats import shade_flats
from raylume.engines.raster.layers import finish_layers, stack_wave
from raylume.engines.raster.listing import list_lines, list_mesh, list_points, list_shape
from raylume.engines.raster.projecting import near_depth, screen_box, to_screen
from raylume.engines.raster.queueing import empty_queue, is_queue_cut_short, pieces_in
from raylume.engines.raster.shapes import cover_shape
from raylume.engines.raster.sky import paint_sky
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.query.shapes import BACK, FRONT
from raylume.scenes.frame import Canvas
from raylume.shading.evenness import are_all_suns
from raylume.simd import (
    Vec3,
    any_of,
    cross,
    dot,
    inline,
    length,
    load,
    maximum,
    minimum,
    ramp,
    routine,
    store_some,
    with_sign,
)
from raylume.world.data import HIDDEN, LINES, MESH, PLANE, POINTS, SPRITE, World
from raylume.world.placing import axes_of, bounds_of, is_shown, place_body, place_lights
from raylume.world.view import View

__all__ = [
    "Region",
    "ThingScratch",
    "box_of_things",
    "draw_things",
    "prepare_things",
    "refitted_things",
    "thing_scratch",
]

_ENDLESS = 1e30


@routine
def prepare_things(
    world: World, view: View, scratch: ThingScratch, skips_plain_sprites: bool
) -> int:
    """Once a picture, list the bodies on the screen in `scratch.shown`, and return their count.

    A caller that knows one of them to be hidden may then set its `is_culled`.
    """
    place_lights(world, view, scratch.lights)
    count = 0
    for index in range(len(world.bodies)):
        body, shown = world.bodies[index], scratch.shown[count]
        if not is_shown(body, view):
            continue
        if skips_plain_sprites and body.kind == SPRITE and world.sprites[body.sprite].is_plain:
            continue
        middle, half = bounds_of(world, body)
        if body.kind == PLANE:
            half = Vec3(_ENDLESS, _ENDLESS, _ENDLESS)
        shown.low, shown.high = middle - half, middle + half
        shown.left, shown.right, shown.top, shown.bottom = screen_box(view, shown.low, shown.high)
        if shown.left < shown.right and shown.top < shown.bottom:
            depth = dot(middle - view.eye, view.forward) - dot(half, abs(view.forward))
            shown.nearest = 1.0001 / maximum(depth, near_depth(view))
            shown.body, shown.is_culled = index, False
            # Near things go first, so that less is noted only to be covered.
            scratch.order[count] = sort_key(length(middle - view.eye), count)
            count += 1
    sort(scratch.order[:count])
    scratch.progress.shown, scratch.progress.has_only_suns = count, are_all_suns(scratch.lights)
    return count


@routine
def box_of_things(scratch: ThingScratch, region: Region) -> tuple[int, int, int, int]:
    """Left, right, top and bottom of the part of a region where things may show.

    If there is none, the top is not above the bottom. This reads no nearness.
    """
    left, right, top, bottom = region.right, region.left, region.bottom, region.top
    for shown in scratch.shown[: scratch.progress.shown]:
        part = _part_under(region, shown)
        if part.left < part.right and part.top < part.bottom and not shown.is_culled:
            left, right = minimum(left, part.left), maximum(right, part.right)
            top, bottom = minimum(top, part.top), maximum(bottom, part.bottom)
    # Packets share a mip level, so they must begin at the same columns whatever the box.
    return left - (left - region.left & LANES - 1), right, top, bottom


@routine
def draw_things(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, region: Region
) -> None:
    """Draw over the pixels, ids, normals and nearness that `box_of_things` has so far.

    A region of whole rows may have an empty `nearness`. It then gets a sky and its depth too.
    """
    if len(region.nearness):
        region = _within(region, *box_of_things(scratch, region))
    top, strips, first_key = region.top, len(scratch.bins), 0
    while top < region.bottom:
        part = _within(region, region.left, region.right, top, (top // STRIP + strips) * STRIP)
        empty_queue(scratch, first_key)
        _list_bodies(world, view, scratch, part)
        if is_queue_cut_short(scratch) and strips > 1:
            strips //= 2  # Fewer rows hold fewer pieces.
            continue
        _draw_strips(world, view, canvas, scratch, part)
        if is_queue_cut_short(scratch):  # The strip's layers stay, to take in the further pieces.
            first_key = scratch.progress.stop_key
        else:
            top, first_key = part.bottom, 0


@inline
def _within(region: Region, left: int, right: int, top: int, bottom: int) -> Region:
    left, right = maximum(left, region.left), minimum(right, region.right)
    top, bottom = maximum(top, region.top), minimum(bottom, region.bottom)
    return Region(left, right, top, bottom, region.nearness, region.origin, region.pitch)


@inline
def _part_under(region: Region, shown: Shown) -> Region:
    return _within(region, shown.left, shown.right, shown.top, shown.bottom)


@inline
def _list_bodies(world: World, view: View, scratch: ThingScratch, region: Region) -> None:
    progress = scratch.progress
    progress.flats = progress.has_spilled = 0
    empty_bins(scratch, region)
    for bin in scratch.bins:
        bin.left, bin.right = region.right, region.left
    for key in scratch.order[: progress.shown]:
        shown = scratch.shown[key & KEY_PAYLOAD]
        part = _part_under(region, shown)
        if shown.is_culled or _is_hidden(part, shown.nearest):
            continue
        first, stop = bins_under(region, part.top, part.bottom)
        for bin in scratch.bins[first:stop]:
            bin.left, bin.right = minimum(bin.left, part.left), maximum(bin.right, part.right)
        body, placed = world.bodies[shown.body], scratch.placed[shown.body]
        place_body(world, view, body, placed)
        x, y, z, _ = axes_of(world, view, body)
        axes = scratch.projections[shown.body]
        axes.x, axes.y, axes.z = to_screen(view, x), to_screen(view, y), to_screen(view, z)
        axes.handedness = with_sign(1.0, dot(x, cross(y, z)))
        if placed.kind == MESH:
            list_mesh(world, view, scratch, region, shown.body)
        elif placed.kind == POINTS:
            list_points(world, view, scratch, region, shown.body)
        elif placed.kind == LINES:
            list_lines(world, view, scratch, region, shown.body)
        elif placed.kind != HIDDEN:
            list_shape(world, view, scratch, region, key & KEY_PAYLOAD)


@inline
def _is_hidden(part: Region, nearest: float) -> bool:
    """Whether it is empty, or all that has been drawn there is nearer than this."""
    if not len(part.nearness):
        return part.left >= part.right or part.top >= part.bottom
    for row in range(part.top, part.bottom):
        for x in range(part.left, part.right, LANES):
            behind = abs(load(part.nearness, part.origin + row * part.pitch + x, LANES))
            if any_of((behind < nearest) & (ramp(LANES) < part.right - x)):
                return False
    return True


@inline
def _draw_strips(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, region: Region
) -> None:
    is_alone, shaded = not len(region.nearness), 0
    needs_shading = len(canvas.pixels) + len(canvas.ids) + len(canvas.normals)
    for number in range(bins_under(region, region.top, region.bottom)[1]):
        bin = scratch.bins[number]
        strip = strip_of(scratch, region, number, bin.left, bin.right)
        if bin.left < bin.right:
            if not scratch.progress.has_spilled:
                begin_strip(strip, region)
            draw_bin(world, view, scratch, strip, bin)
            if needs_shading:
                shade_flats(world, view, scratch, shaded)
                shaded = scratch.progress.flats
            _layer_pieces(world, view, scratch, strip)
        if is_queue_cut_short(scratch):
            return
        if is_alone and len(canvas.pixels):
            paint_sky(world, view, canvas, strip)
        if bin.left < bin.right:
            scratch.smoothing.compare(world, view, canvas, scratch, strip)
            if needs_shading:
                finish_solids(world, view, canvas, scratch, strip)
            if scratch.progress.has_layers:
                finish_layers(world, view, canvas, scratch, strip)
            for row in range(strip.top, strip.bottom):
                _give_depth(view, canvas, region, strip, row)


@inline
def _give_depth(view: View, canvas: Canvas, region: Region, strip: Strip, row: int) -> None:
    for x in range(
        strip.left, strip.right if len(region.nearness) + len(canvas.depth) else 0, LANES
    ):
        nearness, count = load(strip.nearness, place_of(strip, x, row), LANES), strip.right - x
        if len(region.nearness):
            store_some(region.nearness, region.origin + row * region.pitch + x, count, nearness)
        else:
            store_some(canvas.depth, view.first_pixel + row * view.width + x, count, 1 / nearness)


@inline
def _layer_pieces(world: World, view: View, scratch: ThingScratch, strip: Strip) -> None:
    for key in pieces_in(scratch, strip):
        piece = scratch.pieces[key & KEY_PAYLOAD]
        kind = scratch.placed[world.slots[piece.slot].body].kind
        if kind == MESH:
            fill_triangle(world, view, scratch, strip, piece.slot, piece.face, piece.slot + 1, True)
        elif kind == POINTS:
            cover_point(world, view, scratch, strip, piece.slot, piece.face, True)
        elif kind == LINES:
            cover_line(world, view, scratch, strip, piece.slot, piece.face, True)
        else:
            shown, side = scratch.shown[piece.face >> 1], BACK if piece.face & 1 else FRONT
            cover_shape(world, view, scratch, strip, shown, side, True)
    if scratch.wave.count:
        stack_wave(world, view, scratch)
