"""The pixels of the sky, and of the void outside a map."""

from raylume.engines.raster.band import WIDTH
from raylume.engines.raster.data import Pieces, Scratch, polygon_of
from raylume.engines.raster.pieces import Target, fog_pieces, put_pieces, set_ends
from raylume.engines.raster.tiles import Surface, sky_tile
from raylume.engines.texels import NO_WRAP
from raylume.shading.lighting import sky_light
from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    fill,
    inline,
    lane_bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    mix_bytes,
    ramp,
    routine,
    splat,
    store,
    store_some,
    truncate,
    unit,
)
from raylume.world.atlas import OPAQUE
from raylume.world.data import NONE, World
from raylume.world.encoding import encoded
from raylume.world.map_sky import on_dome, on_skybox, own_sky, sky_fog
from raylume.world.view import View, through_picture


@routine
def draw_sky_pieces(world: World, view: View, scratch: Scratch, target: Target, count: int) -> None:
    pieces, face = scratch.pieces, polygon_of(scratch).face
    if not world.air.has_own_sky:
        _put_given_sky(world, view, pieces, count, target)
        return
    if face == NONE and not view.far:
        for piece in range(count):
            row = target.pixels[pieces.row[piece] * view.width :]
            fill(row[pieces.left[piece] : pieces.right[piece]], OPAQUE)
        return
    if face == NONE:  # It stands for all that is beyond the far plane.
        for piece in range(count):
            _put_each_pixel(world, view, pieces, piece, target)
    elif world.bsp.settings.skybox_side:
        _put_skybox(world, view, pieces, count, target)
    else:
        for first in range(0, count, WIDTH):
            start, end = _end_rays(view, pieces, first)
            (s, t), (s_end, t_end) = on_dome(start), on_dome(end)
            set_ends(pieces, first, s, t, s_end, t_end)
        tile = sky_tile(world.bsp, view, scratch, world.bsp.faces[face].texture)
        put_pieces(view, pieces, count, tile, target)
    haze = truncate(sky_fog(world) * 256 + 0.5)
    if haze:
        fill(pieces.haze[:count], haze << 16)
        fill(pieces.haze_step[:count], 0)
        fog_pieces(view, scratch.state, pieces, count, target)


@inline
def _ray(view: View, column: Ints, row: Ints) -> Vec3:
    if view.is_orthographic:
        return splat(view.forward, WIDTH)
    return through_picture(view, 1.0, column + 0.5, row + 0.5)


@inline
def _end_rays(view: View, pieces: Pieces, first: int) -> tuple[Vec3, Vec3]:
    row = load(pieces.row, first, WIDTH)
    left, right = load(pieces.left, first, WIDTH), load(pieces.right, first, WIDTH)
    return _ray(view, left, row), _ray(view, right - 1, row)


@inline
def _put_skybox(world: World, view: View, pieces: Pieces, count: int, target: Target) -> None:
    """A piece that goes from one side of the box to another is drawn again, pixel by pixel."""
    bsp, size = world.bsp, world.bsp.settings.skybox_side
    for first in range(0, count, WIDTH):
        start, end = _end_rays(view, pieces, first)
        (s, t), (s_end, t_end) = on_skybox(bsp, start), on_skybox(bsp, end)
        set_ends(pieces, first, s, t, s_end, t_end)
        store(pieces.turns, first, _side(t, size) - _side(t_end, size))
    sides = Surface(bsp.texels[bsp.settings.skybox :], size, size, 6 * size, 1.0, 0, 0, NO_WRAP)
    put_pieces(view, pieces, count, sides, target)
    for first in range(0, count, WIDTH):
        bent = lane_bits((load(pieces.turns, first, WIDTH) != 0) & (ramp(WIDTH) < count - first))
        while bent:
            piece, bent = first + lowest_bit(bent), bent & (bent - 1)
            _put_each_pixel(world, view, pieces, piece, target)


@routine
def _put_each_pixel(world: World, view: View, pieces: Pieces, piece: int, target: Target) -> None:
    row, right = pieces.row[piece], pieces.right[piece]
    pixels = target.pixels[(row & target.row_mask) * view.width :]
    for x in range(pieces.left[piece], right, WIDTH):
        texels = own_sky(world.bsp, _ray(view, ramp(WIDTH) + x, row), view.time)
        store_some(pixels, x, right - x, texels)


@inline
def _side(t: Floats, size: int) -> Ints:
    return truncate(t / size)


@inline
def _put_given_sky(world: World, view: View, pieces: Pieces, count: int, target: Target) -> None:
    """A gradient is worked out only at the ends of each piece."""
    for first in range(0, count, WIDTH):
        start, end = _end_rays(view, pieces, first)
        starts, ends = _given_sky(world, view, start), _given_sky(world, view, end)
        for lane in range(minimum(WIDTH, count - first)):
            piece = first + lane
            row, left, right = pieces.row[piece], pieces.left[piece], pieces.right[piece]
            pixels = target.pixels[(row & target.row_mask) * view.width :]
            per_pixel = 256 / maximum(right - left - 1, 1)
            for x in range(left, right, WIDTH):
                if world.air.panorama == NONE:
                    amount = truncate((ramp(WIDTH) + (x - left)) * per_pixel)
                    sky = mix_bytes(starts[lane], ends[lane], amount)
                else:
                    sky = _given_sky(world, view, _ray(view, ramp(WIDTH) + x, row))
                store_some(pixels, x, right - x, sky)


@routine
def _given_sky(world: World, view: View, ray: Vec3) -> Ints:
    spread = splat(1e-9 if view.is_orthographic else view.per_column, WIDTH)
    return encoded(sky_light(world, unit(ray), spread), world.air.encoding)
