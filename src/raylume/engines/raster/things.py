"""Draws a world's bodies, alone or over a picture that another pass has begun.

First each pixel finds its nearest solid surface. Then, a strip of rows at a time, see-through
things are layered in front, and each pixel is shaded once.
"""

from raylume.engines.raster.buffers import (
    LANES,
    STRIP,
    Region,
    Shown,
    ThingScratch,
    refitted_things,
    thing_scratch,
)
from raylume.engines.raster.clouds import cover_line, cover_point, find_lines, find_points
from raylume.engines.raster.filling import BLENDED, fill_triangle
from raylume.engines.raster.finishing import finish_row
from raylume.engines.raster.fragments import is_in_front
from raylume.engines.raster.projecting import near_depth, screen_box, to_screen
from raylume.engines.raster.shades import shade_flats
from raylume.engines.raster.shapes import cover_shape, find_shape
from raylume.engines.raster.sky import paint_sky
from raylume.engines.raster.triangles import find_mesh
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.scenes.frame import Canvas
from raylume.shading.evenness import are_all_suns
from raylume.simd import (
    Vec3,
    any_of,
    dot,
    inline,
    lane_bits,
    length,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    splat,
)
from raylume.world.data import HIDDEN, LINES, MESH, PLANE, POINTS, SPRITE, World
from raylume.world.placing import axes_of, bounds_of, is_shown, place_body, place_lights
from raylume.world.view import View

__all__ = [
    "Region",
    "ThingScratch",
    "box_of_things",
    "draw_things",
    "draw_things_and_sky",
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


@inline
def draw_things(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, region: Region
) -> None:
    """Draw over the pixels, ids, normals and nearness that `box_of_things` has so far."""
    left, right, top, bottom = box_of_things(scratch, region)
    if top < bottom:
        _draw(world, view, canvas, scratch, _within(region, left, right, top, bottom), False)


@inline
def draw_things_and_sky(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, region: Region
) -> None:
    """For whole rows that have no pixels yet."""
    _draw(world, view, canvas, scratch, region, len(canvas.pixels) > 0)


@inline
def _within(region: Region, left: int, right: int, top: int, bottom: int) -> Region:
    left, right = maximum(left, region.left), minimum(right, region.right)
    top, bottom = maximum(top, region.top), minimum(bottom, region.bottom)
    return Region(left, right, top, bottom, region.nearness, region.origin, region.pitch)


@inline
def _rows_of(region: Region, top: int, bottom: int) -> Region:
    return _within(region, region.left, region.right, top, bottom)


@inline
def _part_under(region: Region, shown: Shown) -> Region:
    return _within(region, shown.left, shown.right, shown.top, shown.bottom)


@routine
def _draw(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, region: Region, has_sky: bool
) -> None:
    progress = scratch.progress
    progress.left, progress.pitch = region.left, region.right - region.left + LANES - 1 & -LANES
    progress.origin, progress.flats = -region.top * progress.pitch - region.left, 0
    top, rows = region.top, region.bottom - region.top
    while top < region.bottom:
        part = _rows_of(region, top, top + rows)
        _find_bodies(world, view, scratch, part)
        if progress.pieces > len(scratch.pieces) and rows > 1:  # Fewer rows hold fewer of them.
            rows = (rows + 1) // 2
            continue
        shade_flats(world, view, scratch)
        for first in range(top & -STRIP, part.bottom, STRIP):
            strip = _rows_of(part, first, first + STRIP)
            _layer_pieces(world, view, scratch, strip)
            for row in range(strip.top, strip.bottom):
                if has_sky:
                    paint_sky(world, view, canvas, region, row)
                finish_row(world, view, canvas, scratch, region, row)
        top = part.bottom


@inline
def _find_bodies(world: World, view: View, scratch: ThingScratch, region: Region) -> None:
    """Note the nearest solid surface in each pixel, and list what can be seen through."""
    scratch.progress.pieces = 0
    for key in scratch.order[: scratch.progress.shown]:
        shown = scratch.shown[key & KEY_PAYLOAD]
        if shown.is_culled or _is_hidden(_part_under(region, shown), shown.nearest):
            continue
        body, placed = world.bodies[shown.body], scratch.placed[shown.body]
        place_body(world, view, body, placed)
        x, y, z, _ = axes_of(world, view, body)
        axes = scratch.projections[shown.body]
        axes.x, axes.y, axes.z = to_screen(view, x), to_screen(view, y), to_screen(view, z)
        if placed.kind == MESH:
            find_mesh(world, view, scratch, region, shown.body)
        elif placed.kind == POINTS:
            find_points(world, view, scratch, region, shown.body)
        elif placed.kind == LINES:
            find_lines(world, view, scratch, region, shown.body)
        elif placed.kind != HIDDEN:
            find_shape(world, view, scratch, region, key & KEY_PAYLOAD)


@inline
def _is_hidden(part: Region, nearest: float) -> bool:
    for row in range(part.top, part.bottom):
        for x in range(part.left, part.right, LANES):
            is_inside = ramp(LANES) < part.right - x
            if any_of(is_in_front(part, x, row, splat(nearest, LANES)) & is_inside):
                return False
    return True


@inline
def _layer_pieces(world: World, view: View, scratch: ThingScratch, strip: Region) -> None:
    listed, count = minimum(scratch.progress.pieces, len(scratch.pieces)), 0
    for first in range(0, listed, LANES):
        is_here = load(scratch.piece_rows[0], first, LANES) < strip.bottom
        is_here &= load(scratch.piece_rows[1], first, LANES) > strip.top
        lanes = lane_bits(is_here & (ramp(LANES) < listed - first))
        while lanes:
            number = first + lowest_bit(lanes)
            scratch.piece_order[count] = sort_key(scratch.pieces[number].depth, number)
            count, lanes = count + 1, lanes & lanes - 1
    sort(scratch.piece_order[:count])
    for key in scratch.piece_order[:count]:
        piece = scratch.pieces[key & KEY_PAYLOAD]
        kind = scratch.placed[world.slots[piece.slot].body].kind
        if kind == MESH:
            fill_triangle(world, view, scratch, strip, piece.slot, piece.face, BLENDED)
        elif kind == POINTS:
            cover_point(world, view, scratch, strip, piece.slot, piece.face, True)
        elif kind == LINES:
            cover_line(world, view, scratch, strip, piece.slot, piece.face, True)
        else:
            cover_shape(world, view, scratch, strip, scratch.shown[piece.shown], piece.face, True)
