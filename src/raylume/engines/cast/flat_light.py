"""Light on the floor and the ceiling: knots every few columns, at a series of depths.

A knot's number is the leading bits of its depth as a float, so there are eight to each doubling.
"""

import numpy as np

from raylume.engines.cast.data import KNOTS, WIDTH, Scratch, Sight
from raylume.engines.cast.lamps import (
    BLEND_BITS,
    LIFT,
    add_lamps,
    has_boost,
    light_between,
    lit,
    packed_light,
)
from raylume.engines.cast.sight import direction_of
from raylume.shading.grid_shadows import spots_at
from raylume.simd import (
    INF,
    Array,
    Floats,
    Ints,
    Vec3,
    add_bytes,
    any_of,
    ceil_int,
    clamp,
    fill,
    from_bits,
    greatest,
    inline,
    length,
    lesser,
    load,
    load_some,
    local,
    maximum,
    minimum,
    mix_bytes,
    ramp,
    routine,
    select,
    splat,
    store,
    store_some,
    to_bits,
    truncate,
)
from raylume.world.data import World

_KNOT_SHIFT = 20
_KNOTS_A_RADIAN = 20
_CEILING, _FLOOR = 0, 1
_GAPS = WIDTH - 1
"""Between the knots of a packet. Its last knot is also the first of the next."""


@routine
def light_flats(world: World, scratch: Scratch) -> None:
    """Work out the lamps' light. It includes the ambient, unless that differs by cell."""
    sight, light, settings = scratch.sight, scratch.light, world.grid.settings
    floor = sight.eye.z / maximum(sight.height - sight.horizon, 1e-9)
    ceiling = (settings.ceiling_height - sight.eye.z) / maximum(sight.horizon, 1e-9)
    nearest = sight.focal_y * (minimum(floor, ceiling) if _shows_ceiling(world, sight) else floor)
    rows, columns = world.grid.cells.shape
    furthest = length(Vec3(abs(sight.eye.x) + columns, abs(sight.eye.y) + rows, 0))
    last = (to_bits(furthest) >> _KNOT_SHIFT) + 1
    light.nearest_knot = clamp(to_bits(nearest) >> _KNOT_SHIFT, last - KNOTS, last - 1)
    light.last_knot = last - light.nearest_knot
    fill(light.flat_has_boost.flat, 0)
    packets = ceil_int(scratch.slab.width * _KNOTS_A_RADIAN / (sight.focal_x * _GAPS))
    gap = maximum(ceil_int(scratch.slab.width / (packets * _GAPS)), 1)
    for x in range(0, scratch.slab.width, gap * _GAPS):
        _light_columns(world, scratch, x, gap)


@inline
def _shows_ceiling(world: World, sight: Sight) -> bool:
    settings = world.grid.settings
    return settings.has_ceiling != 0 and sight.eye.z < settings.ceiling_height


@inline
def _light_columns(world: World, scratch: Scratch, x: int, gap: int) -> None:
    """One packet of knots across, at each depth until walls hide them all."""
    sight, light, knots = scratch.sight, scratch.light, scratch.knots
    roof, has_ceiling = world.grid.settings.ceiling_height, _shows_ceiling(world, sight)
    ambient = world.air.ambient * (1 - world.grid.settings.has_light_levels)
    column = minimum(ramp(WIDTH) * gap + x, scratch.slab.width - 1 + gap)
    floor = _room_at(scratch, column, gap, 0.0)
    ceiling = _room_at(scratch, column, gap, roof) if has_ceiling else floor
    is_one_room = not any_of((floor[0] != ceiling[0]) | (floor[2] != ceiling[2]))
    knots[_FLOOR].z, knots[_FLOOR].normal_z = LIFT - sight.eye.z, 1.0
    knots[_CEILING].z, knots[_CEILING].normal_z = roof - LIFT - sight.eye.z, -1.0
    before, top = 0.0, _CEILING if has_ceiling else _FLOOR
    for number in range(light.last_knot + 1):
        depth = from_bits(light.nearest_knot + number << _KNOT_SHIFT)
        knots[_FLOOR].light = knots[_CEILING].light = ambient
        if not is_one_room:
            _add_lamps_at(world, scratch, knots[:_FLOOR], column, ceiling, depth)
        _add_lamps_at(
            world, scratch, knots[top if is_one_room else _FLOOR : 2], column, floor, depth
        )
        for side in range(top, 2):
            reach = ceiling[2] if side == _CEILING else floor[2]
            values, is_boosted = packed_light(knots[side].light)
            light.flat_has_boost[side, number] |= is_boosted
            _spread(light.flats[side, number], x, scratch.slab.width, gap, values, reach, before)
        if depth > maximum(greatest(floor[2]), greatest(ceiling[2])):
            break
        before = depth


@inline
def _room_at(
    scratch: Scratch, column: Ints, gap: int, height: float
) -> tuple[Floats, Ints, Floats]:
    """For each knot's column: the depth of a wall that reaches `height`, if that is the nearest.

    Then the column within `gap` of it where that depth is greatest, and the depth there.
    """
    walls, last = scratch.slab.walls, scratch.slab.width - 1
    own, best, furthest = splat(0.0, WIDTH), column, splat(0.0, WIDTH)
    for step in range(2 * gap + 1):  # Its own column first, and then outward on each side in turn.
        other = clamp(column + (step + 1 >> 1) * (1 if step & 1 else -1), 0, last)
        depth = select(walls.height[other] >= height, walls.depth[other] * (1 - LIFT), INF)
        own = select(other == column, depth, own)
        best, furthest = select(depth > furthest, (other, depth), (best, furthest))
    return own, best, furthest


@inline
def _add_lamps_at(
    world: World,
    scratch: Scratch,
    knots: Array,
    column: Ints,
    room: tuple[Floats, Ints, Floats],
    depth: float,
) -> None:
    """A knot behind a wall moves to a point in view, or the next room's light would leak."""
    sight, (own, best, furthest) = scratch.sight, room
    column = select(depth < own, column, best) + scratch.slab.left
    point = direction_of(sight, column) * lesser(furthest, depth)
    spots, normal = spots_at(sight.eye, point.x, point.y), splat(Vec3(0, 0, 0), WIDTH)
    add_lamps(world, scratch, spots, normal, knots, LIFT)


@inline
def _spread(
    row: Array, x: int, stop: int, gap: int, values: Ints, reach: Floats, depth: float
) -> None:
    """Blend a packet of knots along a row, where some flat shows beyond `depth`."""
    knots, reaches = local(np.int32, WIDTH), local(np.float32, WIDTH)
    store(knots, 0, values)
    store(reaches, 0, reach)
    for knot in range(_GAPS):
        if reaches[knot] * (1 + 2 * LIFT) >= depth:
            start, end = splat(knots[knot], WIDTH), splat(knots[knot + 1], WIDTH)
            for at in range(0, minimum(gap, stop - x), WIDTH):
                amount = minimum(truncate((ramp(WIDTH) + at) * (256 / gap)), 256)
                store(row, x + at, mix_bytes(start, end, amount))
        x += gap


@routine
def light_run(
    world: World,
    scratch: Scratch,
    pixels: Array,
    run: tuple[int, int],
    depth: float,
    is_floor: bool,
    level: int,
) -> None:
    """Light a run of a row whose cells have one light level. It spills up to a packet."""
    light, (x, stop), side = scratch.light, run, _FLOOR if is_floor else _CEILING
    ambient, knots = scratch.sight.cell_lights[level], light.flats[side]
    place = (to_bits(depth) >> _KNOT_SHIFT - BLEND_BITS) - (light.nearest_knot << BLEND_BITS)
    place = clamp(place, 0, maximum((light.last_knot << BLEND_BITS) - 1, 0))
    boosts = light.flat_has_boost[side][place >> BLEND_BITS :]
    is_boosted, has_lamps = boosts[0] | boosts[1], scratch.sight.lamp_count > 0
    has_levels = world.grid.settings.has_light_levels

    # The two usual cases have loops with nothing to decide.
    last = minimum(stop, len(pixels) - WIDTH + 1)
    while x < last and has_lamps and not (has_levels or is_boosted):
        store(pixels, x, lit(load(pixels, x, WIDTH), light_between(knots, place, x), False))
        x += WIDTH
    while x < last and not (has_lamps or has_boost(ambient)):
        store(pixels, x, lit(load(pixels, x, WIDTH), splat(ambient, WIDTH), False))
        x += WIDTH
    for at in range(x, stop, WIDTH):
        texels, shown = load_some(pixels, at, len(pixels) - at, splat(0, WIDTH)), splat(0, WIDTH)
        if has_lamps:
            shown = lit(texels, light_between(knots, place, at), is_boosted)
        if has_levels or not has_lamps:  # A cell's own light ends sharply, so it is in no knot.
            shown = add_bytes(shown, lit(texels, splat(ambient, WIDTH), has_boost(ambient)))
        store_some(pixels, at, len(pixels) - at, shown)
