"""Sprites: flat pictures parallel to the camera plane."""

from raylume.engines.cast.data import FACES, VIEWER, WIDTH, Scratch, Shown
from raylume.engines.cast.layers import plot
from raylume.engines.cast.rows import fixed, pixels_of_row, prefetch_pixels
from raylume.engines.cast.sight import NEAREST, first_row_below, screen_row
from raylume.engines.cast.upright_light import light_sprite, lit_upright
from raylume.engines.sorting import KEY_PAYLOAD, sort, sort_key
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    Ints,
    all_of,
    any_of,
    ceil_int,
    clamp,
    dot,
    greatest,
    inline,
    least,
    load,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
    store,
    store_gathered,
    store_some_where,
    truncate,
)
from raylume.world.atlas import HOLE, Mip, mip_level
from raylume.world.billboards import billboard_texture
from raylume.world.data import World
from raylume.world.view import View

_ROWS_AHEAD = 4


@inline
def project_sprites(world: World, view: View, scratch: Scratch) -> None:
    """List the plain sprites that are in view, the furthest first."""
    sight = scratch.sight
    sight.sprite_count = sight.sprites_need_depth = 0
    for index in range(len(world.sprites)):
        sprite = world.sprites[index]
        offset = sprite.position - sight.eye
        depth = dot(offset, sight.forward)
        if depth <= maximum(sight.near, NEAREST) or sprite.scale == 0 or not sprite.is_plain:
            continue
        texture = billboard_texture(sprite, offset, world.up, view.time)
        full, nearness = world.atlas.mips[texture, 0], 1 / depth
        middle = sight.center_x + dot(offset, sight.right) * sight.focal_x * nearness
        half_width = full.width * sprite.scale * sprite.stretch * sight.focal_x * nearness / 2
        if middle + half_width < 0 or middle - half_width > view.width:
            continue
        shown = scratch.shown[sight.sprite_count]
        scratch.order[sight.sprite_count] = sort_key(nearness, sight.sprite_count)
        sight.sprite_count += 1
        head = sprite.position.z + full.height * sprite.scale
        is_too_tall = (
            world.grid.settings.has_ceiling > 0
            and head > world.grid.settings.ceiling_height * 1.0001
        )
        sight.sprites_need_depth |= is_too_tall or sprite.position.z < 0
        shown.left, shown.right, shown.depth = middle - half_width, middle + half_width, depth
        shown.top = screen_row(sight, head, nearness)
        shown.bottom = screen_row(sight, sprite.position.z, nearness)
        shown.texture, shown.level = texture, mip_level(full.width / (2 * half_width))
        shown.position, shown.head = sprite.position, head
        shown.tag = sprite.id * FACES + VIEWER
    sort(scratch.order[: sight.sprite_count])


@inline
def _columns_of(scratch: Scratch, shown: Shown) -> tuple[int, int]:
    slab = scratch.slab
    first = clamp(ceil_int(shown.left - 0.5) - slab.left, 0, slab.width)
    return first, clamp(ceil_int(shown.right - 0.5) - slab.left, 0, slab.width)


@inline
def _unhidden_bottom(scratch: Scratch, shown: Shown, x: int, stop: int) -> Ints:
    """For a packet of columns, the row where the sprite ends or goes behind the nearest wall."""
    walls, column = scratch.slab.walls, ramp(WIDTH) + x
    bottom = splat(first_row_below(scratch.sight, shown.bottom), WIDTH)
    is_behind = load(walls.depth, x, WIDTH) < shown.depth
    bottom = select(is_behind, minimum(bottom, load(walls.top, x, WIDTH)), bottom)
    return select(column < stop, bottom, 0)


@routine
def draw_sprites(world: World, canvas: Canvas, scratch: Scratch) -> None:
    for key in scratch.order[: scratch.sight.sprite_count]:
        _draw_sprite(world, canvas, scratch, scratch.shown[key & KEY_PAYLOAD])


@inline
def _draw_sprite(world: World, canvas: Canvas, scratch: Scratch, shown: Shown) -> None:
    """Each row of texels is fetched once, however many rows of the picture it covers."""
    slab, line, mip = (
        scratch.slab,
        scratch.slab.sprite,
        world.atlas.mips[shown.texture, shown.level],
    )
    top = first_row_below(scratch.sight, shown.top)
    per_row = mip.height / (shown.bottom - shown.top)
    left, right, first_cut, bottom = _set_columns(scratch, shown, mip, top)
    for x in range(left, right if slab.is_lit else left, WIDTH):
        light_sprite(world, scratch, shown, x, top, bottom)
    is_bare = not (slab.keeps_depth | slab.keeps_tags | slab.has_fog)
    v, v_step, fetched = fixed((top + 0.5 - shown.top) * per_row), fixed(per_row), -1
    for row in range(top, bottom):
        if v >> 32 != fetched or row >= first_cut:
            fetched = v >> 32
            first = mip.start + clamp(fetched, 0, mip.height - 1)
            for x in range(left, right, WIDTH):
                shows = load(line.bottom, x, WIDTH) > row
                index = select(shows, load(line.start, x, WIDTH) + first, HOLE)
                store_gathered(line.texels, x, world.atlas.texels, index)
        pixels = pixels_of_row(canvas, slab, row)
        prefetch_pixels(slab, pixels, _ROWS_AHEAD, left, right + WIDTH)
        if is_bare:
            _paste(scratch, pixels, row, left, right)
        for x in range(left, left if is_bare else right, WIDTH):
            plot(
                world, canvas, scratch, x, row, load(line.texels, x, WIDTH), shown.depth, shown.tag
            )
        v += v_step


@inline
def _paste(scratch: Scratch, pixels: Array, row: int, left: int, right: int) -> None:
    """As `plot`, where there is no depth, tag or fog."""
    is_lit = scratch.slab.is_lit
    for x in range(left, right, WIDTH):
        texel = load(scratch.slab.sprite.texels, x, WIDTH)
        shows = texel < 0
        if not any_of(shows):
            continue
        if is_lit:
            texel = lit_upright(scratch.light, texel, x, row)
        if all_of(shows):  # Then the pixels need not be read, which is slow in a large picture.
            store(pixels, x, texel)
        else:
            store_some_where(pixels, x, shows, texel)


@inline
def _set_columns(scratch: Scratch, shown: Shown, mip: Mip, top: int) -> tuple[int, int, int, int]:
    """Returns the part that no nearest wall hides.

    That is its left and right, and the rows at which its shortest and its longest columns end.
    """
    slab, (first, stop) = scratch.slab, _columns_of(scratch, shown)
    left, right, shortest, longest = stop, first, scratch.sight.height, top
    per_column = mip.width / (shown.right - shown.left)
    for x in range(first, stop, WIDTH):
        u = ramp(WIDTH) * per_column + (slab.left + x + 0.5 - shown.left) * per_column
        bottom = _unhidden_bottom(scratch, shown, x, stop)
        store(slab.sprite.start, x, clamp(truncate(u), 0, mip.width - 1) * mip.height)
        store(slab.sprite.bottom, x, bottom)
        if greatest(bottom) > top:
            left, right, longest = minimum(left, x), x + 1, maximum(longest, greatest(bottom))
            shortest = least(select(bottom > top, minimum(bottom, shortest), shortest))
    return left, right, shortest, longest
