"""Draws the floor, the ceiling, the sky and the nearest solid walls, a row at a time.

Spans are written a whole packet at a time, left to right; what one spills past its end, the next
overwrites.
"""

from raylume.engines.cast.data import DOWN, FACES, SKY_TAG, UP, WIDTH, Scratch, Slab, Strips
from raylume.engines.cast.flat_light import light_flats, light_run
from raylume.engines.cast.lamps import PLAIN
from raylume.engines.cast.sight import direction_of
from raylume.engines.cast.sky import put_sky
from raylume.engines.cast.upright_light import light_strips, light_walls, lit_upright
from raylume.engines.cast.walls import flat_footprint, is_over_map, map_crossings
from raylume.engines.texels import (
    NO_WRAP,
    Span,
    is_magnified,
    put_magnified_span,
    put_span,
    put_texels,
)
from raylume.scenes.frame import Canvas
from raylume.scenes.grid import GridLevel
from raylume.shading.fog import fog_share
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Vec3,
    address_of,
    any_of,
    ceil_int,
    clamp,
    exponent,
    greatest,
    inline,
    least,
    load,
    load_some,
    lowest_bit,
    maximum,
    minimum,
    mix_bytes,
    prefetch,
    routine,
    select,
    splat,
    store,
    store_gathered,
    store_some,
    store_some_where,
    store_where,
    truncate,
)
from raylume.world.atlas import mip_for
from raylume.world.data import World
from raylume.world.grid import MARGIN, NO_TEXTURE

_LINE = 16
"""Pixels to a cache line."""
_FLOOR_TAG = GridLevel.FLOOR_ID * FACES + UP
_CEILING_TAG = GridLevel.CEILING_ID * FACES + DOWN


@inline
def strip_texels(strips: Strips, x: int, row: int) -> Ints:
    v = load(strips.v, x, WIDTH) + load(strips.v_step, x, WIDTH) * row
    down = (((v >> 16) & 0xFFFF) * load(strips.texels, x, WIDTH)) >> 16
    return load(strips.start, x, WIDTH) + down


@inline
def pixels_of_row(canvas: Canvas, slab: Slab, row: int) -> Array:
    """Empty if no colour is wanted."""
    at = slab.first_pixel + row * slab.pitch
    return canvas.pixels[at : at + slab.width] if len(canvas.pixels) else canvas.pixels


@inline
def prefetch_pixels(slab: Slab, pixels: Array, rows_ahead: int, x: int, stop: int) -> None:
    """In a picture of several slabs, a slab's rows lie apart, so the CPU does not foresee them."""
    for at in range(x, stop if slab.pitch > slab.width else x, _LINE):
        prefetch(address_of(pixels, rows_ahead * slab.pitch + at))


@routine
def draw_rows(world: World, canvas: Canvas, scratch: Scratch) -> None:
    slab, walls, width = scratch.slab, scratch.slab.walls, scratch.slab.width
    packets, height = (width + WIDTH - 1) // WIDTH, scratch.sight.height
    # A bit for each packet of columns: some have wall in this row, and all have.
    some, every, changes = 0, 0, scratch.changes
    for row in range(height + 1):
        changes[row, 0] = changes[row, 1] = 0
    for packet in range(packets):
        x = packet * WIDTH
        top, bottom = load(walls.top, x, WIDTH), load(walls.bottom, x, WIDTH)
        if slab.has_fog:
            store(slab.wall_haze, x, haze_in(world, load(walls.depth, x, WIDTH)))
        if slab.is_lit:
            light_strips(world, scratch, walls, x)
        _mark_rows(changes, 0, packet, least(top), greatest(bottom))
        _mark_rows(changes, 1, packet, greatest(top), least(bottom))
    if slab.is_lit and scratch.sight.lamp_count:
        light_flats(world, scratch)

    for row in range(height):
        pixels, first = pixels_of_row(canvas, slab, row), 0
        prefetch_pixels(slab, pixels, 1, 0, len(pixels))
        some, every = some ^ changes[row, 0], every ^ changes[row, 1]
        while first < packets:
            wall = first + lowest_bit((every | 1 << packets) >> first)
            if first < wall:
                _lay_flats(world, scratch, pixels, row, first * WIDTH, minimum(wall * WIDTH, width))
            edges = some & (1 << wall) - (1 << first)
            while edges:
                _lay_edge(world, scratch, pixels, row, lowest_bit(edges) * WIDTH)
                edges &= edges - 1
            first = wall + lowest_bit(~every >> wall)
            if wall < first:
                _lay_walls(world, scratch, pixels, row, wall * WIDTH, first * WIDTH)
        if slab.has_fog:
            _add_fog(pixels, scratch.sight.fog_color, slab.haze)


@inline
def _add_fog(pixels: Array, color: int, hazes: Array) -> None:
    for x in range(0, len(pixels), WIDTH):
        haze, count = load(hazes, x, WIDTH), len(pixels) - x
        if any_of(haze > 0):
            clear = load_some(pixels, x, count, splat(0, WIDTH))
            store_some(pixels, x, count, mix_bytes(clear, color, haze))


@inline
def haze_in(world: World, depth: Floats) -> Ints:
    """How much fog, in 256ths."""
    return truncate(fog_share(world.air, depth) * 256)


@inline
def _mark_rows(changes: Array, kind: int, packet: int, top: int, bottom: int) -> None:
    if top < bottom:
        changes[top, kind] ^= 1 << packet
        changes[bottom, kind] ^= 1 << packet


@inline
def _lay_edge(world: World, scratch: Scratch, pixels: Array, row: int, x: int) -> None:
    """A packet that is only partly wall."""
    slab, walls = scratch.slab, scratch.slab.walls
    is_wall = (load(walls.top, x, WIDTH) <= row) & (load(walls.bottom, x, WIDTH) > row)
    if len(pixels):
        texel = world.atlas.texels[select(is_wall, strip_texels(walls, x, row), 0)]
        if slab.is_lit:
            texel = lit_upright(scratch.light, texel, x, row)
        store_some_where(pixels, x, is_wall, texel)
    if slab.keeps_depth:
        store_where(scratch.depth[row], x, is_wall, load(walls.depth, x, WIDTH))
    if slab.keeps_tags:
        store_where(scratch.tags[row], x, is_wall, load(walls.tag, x, WIDTH))
    if slab.has_fog:
        store_where(slab.haze, x, is_wall, load(slab.wall_haze, x, WIDTH))


@inline
def _lay_walls(world: World, scratch: Scratch, pixels: Array, row: int, x: int, stop: int) -> None:
    slab, walls, texels = scratch.slab, scratch.slab.walls, world.atlas.texels
    at, last = x, minimum(stop, len(pixels) - WIDTH + 1)
    indices = strip_texels(walls, at, row)  # Found a step ahead, or the reads would wait for them.
    while at < last:
        following = strip_texels(walls, at + WIDTH, row)
        store_gathered(pixels, at, texels, indices)
        at, indices = at + WIDTH, following
    if at < stop:
        put_texels(pixels, at, texels, indices)
    if slab.is_lit:
        light_walls(scratch, pixels, row, x, stop)
    if slab.keeps_depth:
        for at in range(x, stop, WIDTH):
            store(scratch.depth[row], at, load(walls.depth, at, WIDTH))
    if slab.keeps_tags:
        for at in range(x, stop, WIDTH):
            store(scratch.tags[row], at, load(walls.tag, at, WIDTH))
    if slab.has_fog:
        for at in range(x, stop, WIDTH):
            store(slab.haze, at, load(slab.wall_haze, at, WIDTH))


@inline
def _lay_flats(world: World, scratch: Scratch, pixels: Array, row: int, x: int, stop: int) -> None:
    """A row of floor or ceiling is a straight line at one depth: one span for each cell on it."""
    sight, texels = scratch.sight, world.atlas.texels
    below = row + 0.5 - sight.horizon
    flats, tag = (world.grid.floor, _FLOOR_TAG) if below > 0 else (world.grid.ceiling, _CEILING_TAG)
    drop = (
        sight.eye.z if below > 0 else world.grid.settings.ceiling_height - sight.eye.z
    ) * sight.focal_y
    depth = drop / abs(below)
    origin = sight.eye + direction_of(sight, scratch.slab.left) * depth
    step = sight.right * (depth * sight.per_column)
    first, last = _columns_over_map(origin, step, flats, x, stop)
    if not (sight.near <= depth < INF and depth > 0 and first < last):
        first = last = stop
    if x < first:
        _lay_sky(world, scratch, pixels, row, x, first)

    # Whole numbers from here on: the next span then waits on only a few quick instructions.
    zoom = exponent(flat_footprint(sight, depth, drop))
    at_x, step_x = fixed(origin.x + step.x * first), fixed(step.x)
    at_y, step_y = fixed(origin.y + step.y * first), fixed(step.y)
    x, unlit, level, is_lit = first, first, PLAIN, scratch.slab.is_lit
    while x < last:
        run = minimum(minimum(_run_in_cell(at_x, step_x), _run_in_cell(at_y, step_y)), last - x)
        cell = (at_y >> 32) + MARGIN, (at_x >> 32) + MARGIN
        texture = flats[cell]
        if is_lit and (texture == NO_TEXTURE or world.grid.light[cell] != level):
            light_run(world, scratch, pixels, (unlit, x), depth, below > 0, level)
            unlit, level = x + run if texture == NO_TEXTURE else x, world.grid.light[cell]
        if texture == NO_TEXTURE:
            _lay_sky(world, scratch, pixels, row, x, x + run)
        else:
            mip = mip_for(world.atlas.mips[texture], zoom)
            u, u_step = _in_texels(at_x, step_x, mip.width)
            v, v_step = _in_texels(~at_y, -step_y, mip.height)
            span = Span(mip.height, NO_WRAP, u, v, u_step, v_step)
            if is_magnified(span):
                put_magnified_span(pixels, x, x + run, texels[mip.start :], span)
            else:
                put_span(pixels, x, x + run, texels[mip.start :], span)
            _lay_geometry(world, scratch, row, x, x + run, depth, tag)
        x, at_x, at_y = x + run, at_x + step_x * run, at_y + step_y * run
    if is_lit:
        light_run(world, scratch, pixels, (unlit, last), depth, below > 0, level)
    if last < stop:
        _lay_sky(world, scratch, pixels, row, last, stop)


@inline
def _columns_over_map(origin: Vec3, step: Vec3, flats: Array, x: int, stop: int) -> tuple[int, int]:
    rows, columns = flats.shape[0] - 2 * MARGIN, flats.shape[1] - 2 * MARGIN
    if is_over_map(origin + step * x, rows, columns) & is_over_map(
        origin + step * stop, rows, columns
    ):
        return x, stop
    enter, leave = map_crossings(origin, step, rows, columns)
    return maximum(ceil_int(enter), x), minimum(ceil_int(leave), stop)


@inline
def fixed(value: float) -> int:
    """32.32 fixed point. A clamped step is past any map or texture, so it is never taken."""
    return int(clamp(value, -32768.0, 32768.0) * 2.0**32)


@inline
def _run_in_cell(at: int, step: int) -> int:
    """How many pixels lie in this cell, along one axis."""
    return ((~at if step >= 0 else at) & 0xFFFFFFFF) // maximum(abs(step), 1) + 1


@inline
def _in_texels(at: int, step: int, texels: int) -> tuple[int, int]:
    """A place in a cell and its step, in 16.16 texels. Rounding toward 0 keeps a span inside."""
    each = abs(step) * texels >> 16
    return (at & 0xFFFFFFFF) * texels >> 16, each if step >= 0 else -each


@inline
def _lay_geometry(
    world: World, scratch: Scratch, row: int, x: int, stop: int, depth: float, tag: int
) -> None:
    slab = scratch.slab
    if slab.keeps_depth:
        for at in range(x, stop, WIDTH):
            store(scratch.depth[row], at, splat(depth, WIDTH))
    if scratch.slab.keeps_tags:
        for at in range(x, stop, WIDTH):
            store(scratch.tags[row], at, splat(tag, WIDTH))
    if slab.has_fog:
        for at in range(x, stop, WIDTH):
            store(slab.haze, at, splat(haze_in(world, depth), WIDTH))


@routine
def _lay_sky(world: World, scratch: Scratch, pixels: Array, row: int, x: int, stop: int) -> None:
    put_sky(world, scratch, pixels, row, x, stop)
    _lay_geometry(world, scratch, row, x, stop, INF, SKY_TAG)
