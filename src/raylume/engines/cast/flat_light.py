"""Light on the floor and the ceiling: knots every few columns, at a series of depths.

A knot's number is the leading bits of its depth as a float, so there are eight to each doubling.
"""

from typing import NamedTuple

import numpy as np

from raylume.engines.cast.data import KNOTS, WIDTH, Scratch, Sight, Strips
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
from raylume.shading.grid_shadows import or_least, places_at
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
    inline,
    lane_bits,
    length,
    lesser,
    load,
    load_some,
    local,
    lowest_bit,
    maximum,
    minimum,
    mix_bytes,
    ramp,
    routine,
    select,
    splat,
    store,
    store_some,
    store_where,
    to_bits,
)
from raylume.world.data import World

_KNOT_SHIFT = 20
_KNOTS_A_RADIAN = 20
_CEILING, _FLOOR = 0, 1
_BOTH_SIDES = 2 * WIDTH
_STEP = 8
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


class _Reach(NamedTuple):
    """How far a flat runs before it meets a wall, for the column of each knot in a packet."""

    column: Ints
    own: Floats
    best_column: Ints  # of those within a gap on either side, the one where it runs furthest
    best: Floats


@inline
def _light_columns(world: World, scratch: Scratch, x: int, gap: int) -> None:
    """One packet of knots across, at each depth until walls hide them all."""
    sight, knots, roof = scratch.sight, scratch.knots, world.grid.settings.ceiling_height
    knots[_FLOOR].z, knots[_FLOOR].normal_z = LIFT - sight.eye.z, 1.0
    knots[_CEILING].z, knots[_CEILING].normal_z = roof - LIFT - sight.eye.z, -1.0
    floor, first = _reach_at(scratch, x, gap, 0.0), _FLOOR
    if _shows_ceiling(world, sight):
        ceiling = _reach_at(scratch, x, gap, roof)
        if any_of((floor.own != ceiling.own) | (floor.best != ceiling.best)):
            _light_sides(world, scratch, x, gap, ceiling, _CEILING, _CEILING)
        else:  # They share their shadows.
            first = _CEILING
    _light_sides(world, scratch, x, gap, floor, first, _FLOOR)


@routine
def _reach_at(scratch: Scratch, x: int, gap: int, height: float) -> _Reach:
    walls, last = scratch.slab.walls, scratch.slab.width - 1
    column = minimum(ramp(WIDTH) * gap + x, last + gap)
    own, best_column, best = (
        local(np.float32, WIDTH),
        local(np.int32, WIDTH),
        local(np.float32, WIDTH),
    )
    for lane in range(WIDTH):
        middle = minimum(column[lane], last)
        chosen, furthest = middle, _depth_of(walls, middle, height)
        own[lane] = furthest
        for other in range(maximum(middle - gap, 0), minimum(middle + gap, last) + 1):
            if _depth_of(walls, other, height) > furthest:
                chosen, furthest = other, _depth_of(walls, other, height)
        best_column[lane], best[lane] = chosen, furthest
    is_inside, nearer = column <= last, 1 - LIFT
    own_depth = select(is_inside, load(own, 0, WIDTH) * nearer, 0.0)
    return _Reach(column, own_depth, load(best_column, 0, WIDTH), load(best, 0, WIDTH) * nearer)


@inline
def _depth_of(walls: Strips, column: int, height: float) -> float:
    return walls.depth[column] if walls.height[column] >= height else INF


@routine
def _light_sides(
    world: World, scratch: Scratch, x: int, gap: int, reach: _Reach, first: int, last: int
) -> None:
    """A knot behind a wall moves to a point in view, or the next room's light would leak."""
    sight, light, knots = scratch.sight, scratch.light, scratch.knots[first : last + 1]
    ambient = world.air.ambient * (1 - world.grid.settings.has_light_levels)
    latest, before = local(np.int32, _BOTH_SIDES), 0.0
    for number in range(light.last_knot + 1):
        is_moving = reach.best >= before  # The others keep the light that they have.
        if not any_of(is_moving):
            break
        depth = from_bits(light.nearest_knot + number << _KNOT_SHIFT)
        column = select(depth < reach.own, reach.column, reach.best_column) + scratch.slab.left
        point = direction_of(sight, column) * lesser(reach.best, depth)
        places = places_at(sight.eye, or_least(is_moving, point.x), or_least(is_moving, point.y))
        for knot in knots:
            knot.light = ambient
        add_lamps(world, scratch, places, splat(Vec3(0, 0, 0), WIDTH), knots, LIFT)
        for side in range(first, last + 1):
            values, _ = packed_light(scratch.knots[side].light)
            store_where(latest, side * WIDTH, is_moving, values)
            light.flat_has_boost[side, number] |= any_of(
                has_boost(load(latest, side * WIDTH, WIDTH))
            )
            row = light.flats[side, number]
            _spread(row, x, scratch.slab.width, gap, latest[side * WIDTH :], lane_bits(is_moving))
        before = depth


@inline
def _spread(row: Array, x: int, stop: int, gap: int, knots: Array, wanted: int) -> None:
    """Blend a packet of knots along a row. `wanted` has a bit for each gap where a flat shows."""
    wanted &= (1 << _GAPS) - 1
    step = (256 << 16) // gap
    while wanted:
        knot, wanted = lowest_bit(wanted), wanted & wanted - 1
        start, end = splat(knots[knot], _STEP), splat(knots[knot + 1], _STEP)
        at, amount = x + knot * gap, ramp(_STEP) * step
        for _ in range(0, minimum(gap, stop - at), _STEP):
            store(row, at, mix_bytes(start, end, minimum(amount >> 16, 256)))
            at, amount = at + _STEP, amount + step * _STEP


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
