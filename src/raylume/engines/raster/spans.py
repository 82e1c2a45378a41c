"""Drawing polygons front to back, so that each pixel is shaded once.

Every row keeps a list of the runs that nothing has covered yet. What a polygon takes from them is
cut into pieces, with a division for perspective at each end and fixed-point steps between.
"""

from raylume.engines.raster.band import WIDTH, Band, mark_geometry
from raylume.engines.raster.data import PIECES, Pieces, Polygon, Scratch
from raylume.engines.raster.polygons import value_at
from raylume.engines.raster.surfaces import Surface, surface_of
from raylume.engines.texels import NO_WRAP, Span, put_exact_span, put_texels
from raylume.scenes.quake.pictures import SKY
from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    any_of,
    clamp,
    fill,
    greater,
    inline,
    lane_bits,
    lesser,
    load,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
    sqrt,
    store,
    store_some_where,
    store_where,
    truncate,
    unit,
)
from raylume.world.atlas import OPAQUE
from raylume.world.bsp import Bsp
from raylume.world.data import NONE
from raylume.world.view import View, through_picture

_UNSEEN_ERROR = 0.5
"""Pixels by which the automatic step may misplace a texel."""
_SKY_FLATTENING, _SKY_RADIUS = 3, 378


@inline
def uncover(view: View, band: Band, scratch: Scratch) -> None:
    gaps, scratch.state.uncovered = scratch.gaps, (band.bottom - band.top) * view.width
    for row in range(band.top, band.bottom):
        gaps[0, row], gaps[1, row], gaps[2, row] = 2, 0, view.width
        scratch.open_ends[0, row], scratch.open_ends[1, row] = 0, view.width


@inline
def is_any_uncovered(scratch: Scratch, left: int, right: int, top: int, bottom: int) -> bool:
    """It may say so of a rectangle that lies between two gaps."""
    for row in range(top, bottom, WIDTH):
        starts, stops = (
            load(scratch.open_ends[0], row, WIDTH),
            load(scratch.open_ends[1], row, WIDTH),
        )
        is_open = (starts < right) & (stops > left)
        if any_of(is_open & (ramp(WIDTH) < bottom - row)):
            return True
    return False


@routine
def draw_uncovered(bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int) -> None:
    """Draw the outlined face wherever nothing nearer is."""
    polygon, pieces, edges, ends = scratch.polygon, scratch.pieces, scratch.edges, scratch.open_ends
    longest, top, bottom = _longest_piece(bsp, view, scratch, number), polygon.top, polygon.bottom
    pieces.count = 0
    for first in range(top, bottom, WIDTH):
        lefts = maximum(load(edges[0], first, WIDTH), load(ends[0], first, WIDTH))
        rights = minimum(load(edges[1], first, WIDTH), load(ends[1], first, WIDTH))
        rows = lane_bits((lefts < rights) & (ramp(WIDTH) < bottom - first))
        while rows:
            row, rows = first + lowest_bit(rows), rows & (rows - 1)
            _take(bsp, view, band, scratch, number, row, longest)
    if pieces.count:
        _draw_pieces(bsp, view, band, scratch, number)


@inline
def _longest_piece(bsp: Bsp, view: View, scratch: Scratch, number: int) -> int:
    """Over n pixels, a straight line misplaces a texel by n * n / 4 times the change in depth."""
    if bsp.faces[number].kind == SKY:
        return clamp(int(view.focal_x * 0.05) & -8, 8, 64)
    if bsp.settings.step:
        return bsp.settings.step if bsp.settings.step > 1 else view.width
    change = abs(scratch.polygon.nearness.x) / scratch.polygon.furthest
    longest = clamp(truncate(sqrt(4 * _UNSEEN_ERROR / change)), 1, 1024)
    return longest & -WIDTH if longest >= WIDTH else longest


@inline
def _take(
    bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int, row: int, longest: int
) -> None:
    """Move the polygon's part of one row from the gaps to the pieces."""
    gaps, pieces = scratch.gaps, scratch.pieces
    left, right = scratch.edges[0, row], scratch.edges[1, row]
    count, at = gaps[0, row], 1
    while at < count and gaps[at, row] < right:
        start, stop = gaps[at, row], gaps[at + 1, row]
        x, end = maximum(start, left), minimum(stop, right)
        if x >= end:
            at += 2
            continue
        if start < x and end < stop:
            for later in range(count, at, -1):
                gaps[later + 2, row] = gaps[later, row]
            gaps[at + 1, row], gaps[at + 2, row], count, at = x, end, count + 2, count + 2
        elif start < x or end < stop:
            gaps[at, row], gaps[at + 1, row] = select(start < x, (start, x), (end, stop))
            at += 2
        else:
            for later in range(at, count - 1):
                gaps[later, row] = gaps[later + 2, row]
            count -= 2
        scratch.state.uncovered -= end - x
        while x < end:
            piece = pieces.count
            pieces.row[piece], pieces.left[piece] = row, x
            pieces.right[piece] = minimum(x + longest, end)
            pieces.count, x = piece + 1, x + longest
            if piece + 1 == PIECES:
                _draw_pieces(bsp, view, band, scratch, number)
    gaps[0, row] = count
    scratch.open_ends[0, row], scratch.open_ends[1, row] = select(
        count > 0, (gaps[1, row], gaps[count, row]), (view.width, 0)
    )


@routine
def _draw_pieces(bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int) -> None:
    pieces, face, count = scratch.pieces, bsp.faces[number], scratch.pieces.count
    pieces.count = 0
    if scratch.state.keeps_depth:
        is_sky = face.kind == SKY
        for piece in range(count):
            # The sky hides what is behind it, so it has a nearness; its sign tells it apart.
            slopes = scratch.polygon.nearness * (-1.0 if is_sky else 1.0)
            id, normal = (NONE, Vec3(0, 0, 0)) if is_sky else (number, face.normal)
            row, left, right = pieces.row[piece], pieces.left[piece], pieces.right[piece]
            _put_geometry(view, band, row, left, right, slopes, id, normal)
    if not len(band.pixels):
        return
    surface = surface_of(bsp, view, scratch, number)
    if bsp.settings.step == 1 and face.kind != SKY:
        for piece in range(count):
            row, stop = pieces.row[piece], pieces.right[piece]
            for x in range(pieces.left[piece], stop, WIDTH):
                indices = exact_texels(scratch.polygon, surface, ramp(WIDTH) + x, row)
                put_texels(band.pixels[row * view.width :][:stop], x, surface.texels, indices)
        return

    for first in range(0, count, WIDTH):
        row = load(pieces.row, first, WIDTH)
        left, right = load(pieces.left, first, WIDTH), load(pieces.right, first, WIDTH)
        if face.kind == SKY:
            (s, t), (s_end, t_end) = _on_sky(view, left, row), _on_sky(view, right - 1, row)
        else:
            s, t = _on_surface(scratch.polygon, surface, left, row)
            s_end, t_end = _on_surface(scratch.polygon, surface, right - 1, row)
        per_pixel = 65536 / maximum(right - left - 1, 1)
        store(pieces.s, first, truncate(s * 65536))
        store(pieces.t, first, truncate(t * 65536))
        store(pieces.s_step, first, truncate((s_end - s) * per_pixel))
        store(pieces.t_step, first, truncate((t_end - t) * per_pixel))
    if surface.wrap == NO_WRAP:
        _put_pieces(view, band, pieces, count, surface, NO_WRAP)
    else:
        _put_pieces(view, band, pieces, count, surface, surface.wrap)


@inline
def _put_pieces(
    view: View, band: Band, pieces: Pieces, count: int, surface: Surface, wrap: int
) -> None:
    width = view.width
    for piece in range(count):
        span = Span(
            surface.pitch,
            wrap,
            pieces.t[piece],
            pieces.s[piece],
            pieces.t_step[piece],
            pieces.s_step[piece],
        )
        start = pieces.row[piece] * width
        x, stop = start + pieces.left[piece], start + pieces.right[piece]
        put_exact_span(band.pixels, x, stop, surface.texels, span)


@inline
def _on_surface(
    polygon: Polygon, surface: Surface, column: Ints, row: Ints
) -> tuple[Floats, Floats]:
    depth = surface.scale / value_at(polygon.nearness, column, row)
    s, t = value_at(polygon.s, column, row) * depth, value_at(polygon.t, column, row) * depth
    if surface.wrap != NO_WRAP:
        return s + surface.s_start, t + surface.t_start
    # At a face's very edge, rounding can land just outside its surface.
    return lesser(greater(s, 0.01), surface.width - 0.01), lesser(
        greater(t, 0.01), surface.height - 0.01
    )


@inline
def exact_texels(polygon: Polygon, surface: Surface, column: Ints, row: int) -> Ints:
    s, t = _on_surface(polygon, surface, column, row)
    return (truncate(t) & surface.wrap) * surface.pitch + (truncate(s) & surface.wrap)


@inline
def _on_sky(view: View, column: Ints, row: Ints) -> tuple[Floats, Floats]:
    """The sky is a flattened dome about the eye, wherever its faces are."""
    ray = through_picture(view, 1.0, column + 0.5, row + 0.5)
    on_dome = unit(Vec3(ray.x, ray.y, ray.z * _SKY_FLATTENING)) * _SKY_RADIUS
    return on_dome.x, on_dome.y


@inline
def _put_geometry(
    view: View, band: Band, row: int, left: int, right: int, slopes: Vec3, id: int, normal: Vec3
) -> None:
    start = row * view.width
    if right - left < WIDTH:
        nearness = value_at(slopes, ramp(WIDTH) + left, row)
        store_where(band.nearness, start + left, ramp(WIDTH) < right - left, nearness)
    else:
        for x in range(left, right, WIDTH):
            x = minimum(x, right - WIDTH)
            store(band.nearness, start + x, value_at(slopes, ramp(WIDTH) + x, row))
    for x in range(left, right if len(band.ids) + len(band.normals) else 0, WIDTH):
        mark_geometry(band, start + x, start + right, splat(True, WIDTH), id, normal)


@inline
def clear_uncovered(view: View, band: Band, scratch: Scratch) -> None:
    gaps = scratch.gaps
    for row in range(band.top, band.bottom if scratch.state.uncovered else 0):
        for at in range(1, gaps[0, row], 2):
            left, right = gaps[at, row], gaps[at + 1, row]
            if len(band.pixels):
                fill(band.pixels[row * view.width :][left:right], OPAQUE)
            if scratch.state.keeps_depth:
                _put_geometry(view, band, row, left, right, Vec3(0, 0, 0), NONE, Vec3(0, 0, 0))


@routine
def draw_where_nearer(bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int) -> None:
    """Draw the outlined face against the depth buffer, holes and all."""
    polygon, face, has_surface = scratch.polygon, bsp.faces[number], False
    surface = Surface(bsp.texels, 0, 0, 0, 0.0, 0, 0, 0)
    for row in range(polygon.top, polygon.bottom):
        start, right = row * view.width, scratch.edges[1, row]
        for x in range(scratch.edges[0, row], right, WIDTH):
            column = ramp(WIDTH) + x
            nearness = value_at(polygon.nearness, column, row)
            behind = load(band.nearness, start + x, WIDTH)
            shows = (nearness * 1.000002 > abs(behind)) & (column < right)
            if not any_of(shows):
                continue
            if not has_surface:
                surface, has_surface = surface_of(bsp, view, scratch, number), True
            texel = surface.texels[select(shows, exact_texels(polygon, surface, column, row), 0)]
            shows &= texel < 0
            store(band.nearness, start + x, select(shows, nearness, behind))
            store_some_where(band.pixels, start + x, shows, texel)
            mark_geometry(band, start + x, start + right, shows, number, face.normal)
