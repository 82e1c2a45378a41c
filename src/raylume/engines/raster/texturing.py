"""The pixels of one polygon's runs, which are cut into pieces."""

from raylume.engines.raster.band import WIDTH, Band
from raylume.engines.raster.data import (
    LAYER_ROWS,
    LONGEST_PIECE,
    PIECES,
    SOLID,
    Pieces,
    Polygon,
    Scratch,
    polygon_of,
)
from raylume.engines.raster.depths import write_depth_of, write_geometry_where, write_labels
from raylume.engines.raster.perspective import put_exactly, put_in_steps, put_straight
from raylume.engines.raster.pieces import Target, fog_pieces
from raylume.engines.raster.polygons import depth_at, nearness_at
from raylume.engines.raster.skies import draw_sky_pieces
from raylume.engines.raster.surfaces import surface_of
from raylume.scenes.quake.pictures import FENCE, SKY
from raylume.shading.fog import fog_share
from raylume.simd import (
    Array,
    clamp,
    inline,
    load,
    load_some,
    maximum,
    minimum,
    mix_bytes,
    ramp,
    routine,
    splat,
    sqrt,
    store,
    store_some_where,
    store_where,
    truncate,
)
from raylume.world.bsp import Bsp
from raylume.world.data import World
from raylume.world.view import View

_UNSEEN_ERROR = 0.5
"""Pixels by which the automatic step may misplace a texel."""
_NO_ERROR = 1 / 256
"""With less than this over a piece, there is no perspective for a fixed step to correct."""
_LEVEL_PIECE = 256


@routine
def draw_runs(world: World, view: View, band: Band, scratch: Scratch, runs: Array) -> None:
    polygon = polygon_of(scratch)
    is_layered = polygon.kind == FENCE or polygon.alpha < SOLID
    if not is_layered and polygon.is_loose and len(band.depth):
        write_depth_of(view, band, scratch, runs)
    if not is_layered and len(band.ids) + len(band.normals):
        write_labels(world.bsp, view, band, scratch, runs)
    if not is_layered and not len(band.pixels):
        return
    target = Target(scratch.layer, LAYER_ROWS - 1) if is_layered else Target(band.pixels, -1)
    pieces, count, longest = scratch.pieces, 0, _longest_piece(world, view, polygon)
    for run in runs:
        x, right = run.left, run.right
        while x < right:
            pieces.row[count], pieces.left[count] = run.row, x
            pieces.right[count] = minimum(x + longest, right)
            count, x = count + 1, x + longest
            if count == PIECES:
                _draw_pieces(world, view, scratch, target, count)
                count = 0
    if count:
        _draw_pieces(world, view, scratch, target, count)
    if is_layered:
        _lay_on(world.bsp, view, band, scratch, runs)


@inline
def _longest_piece(world: World, view: View, polygon: Polygon) -> int:
    """Over n pixels, a straight line misplaces a texel by n * n / 4 times the change in depth."""
    if polygon.kind == SKY:
        return clamp(int(view.focal_x * 0.05) & -8, 8, 64)
    step = world.bsp.settings.step
    if step and not world.air.fog_rate:
        return _LEVEL_PIECE if step > 1 and _is_level(polygon) else LONGEST_PIECE
    if view.is_orthographic:  # Only fog does not change evenly.
        return 16 if world.air.fog_rate else LONGEST_PIECE
    change = abs(polygon.scale.x) / polygon.smallest_scale
    longest = clamp(truncate(sqrt(4 * _UNSEEN_ERROR / change)), 1, LONGEST_PIECE)
    if step > 1:
        return maximum(longest & -step, step)
    return longest & -8 if longest >= 8 else longest


@inline
def _is_level(polygon: Polygon) -> bool:
    """Whether each row of it lies at one depth, as a floor's does."""
    return (
        abs(polygon.scale.x) * (_LEVEL_PIECE * _LEVEL_PIECE / 4)
        < polygon.smallest_scale * _NO_ERROR
    )


@routine
def _draw_pieces(world: World, view: View, scratch: Scratch, target: Target, count: int) -> None:
    polygon, pieces = polygon_of(scratch), scratch.pieces
    if polygon.kind == SKY:
        draw_sky_pieces(world, view, scratch, target, count)
        return
    surface = surface_of(world, view, scratch)
    if world.bsp.settings.step == 1:
        put_exactly(view, polygon, pieces, count, surface, target)
    elif world.bsp.settings.step and not _is_level(polygon):
        put_in_steps(view, polygon, pieces, count, surface, target, world.bsp.settings.step)
    else:
        put_straight(view, polygon, pieces, count, surface, target)
    if world.air.fog_rate:
        _set_hazes(world, view, polygon, pieces, count)
        fog_pieces(view, scratch.state, pieces, count, target)


@inline
def _set_hazes(world: World, view: View, polygon: Polygon, pieces: Pieces, count: int) -> None:
    for first in range(0, count, WIDTH):
        row = load(pieces.row, first, WIDTH)
        left, right = load(pieces.left, first, WIDTH), load(pieces.right, first, WIDTH)
        start = fog_share(world.air, depth_at(view, polygon.plane, left, row))
        end = fog_share(world.air, depth_at(view, polygon.plane, right - 1, row))
        store(pieces.haze, first, truncate((start * 256 + 0.5) * 65536))
        step = (end - start) * (256 * 65536) / maximum(right - left - 1, 1)
        store(pieces.haze_step, first, truncate(step))


@inline
def _lay_on(bsp: Bsp, view: View, band: Band, scratch: Scratch, runs: Array) -> None:
    """Copy or blend the layer into the picture, holes apart. What is blended leaves no depth."""
    polygon, alpha = polygon_of(scratch), polygon_of(scratch).alpha
    for run in runs:
        row, right = run.row, run.right
        start, layer = row * view.width, scratch.layer[(row & (LAYER_ROWS - 1)) * view.width :]
        for x in range(run.left, right, WIDTH):
            texel = load(layer, x, WIDTH)
            shows = (texel < 0) & (ramp(WIDTH) < right - x)
            if alpha == SOLID:
                nearness = nearness_at(view, polygon.plane, ramp(WIDTH) + x, row)
                store_where(scratch.nearness, start + x, shows, nearness)
                write_geometry_where(bsp, view, band, scratch, x, row, shows)
            else:
                behind = load_some(band.pixels, start + x, len(band.pixels) - start - x, texel)
                texel = mix_bytes(behind, texel, splat(alpha, WIDTH))
            store_some_where(band.pixels, start + x, shows, texel)
