"""Light on walls, doors, sprites and the tops of walls: knots every few rows of each column."""

from raylume.engines.cast.data import (
    KNOTS,
    SKY_TAG,
    WIDTH,
    Scratch,
    Shown,
    Sight,
    SlabLight,
    Strips,
)
from raylume.engines.cast.lamps import (
    BLEND_BITS,
    LIFT,
    add_lamps,
    ambient_at,
    light_between,
    lit,
    packed_light,
)
from raylume.engines.cast.sight import direction_of, normal_of
from raylume.shading.grid_shadows import or_least, places_at
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Vec3,
    clamp,
    exponent,
    greatest,
    inline,
    least,
    load,
    load_some,
    maximum,
    minimum,
    ramp,
    routine,
    select,
    splat,
    store,
    store_some,
)
from raylume.world.data import World

_WIDEST_GAP = 0.3
"""Between knots, in cells. They are at least half as far apart."""
_ALL_ROWS = 30
"""A spacing at which one knot serves a whole column."""


@inline
def rows_of(runs: Strips, x: int, width: int) -> tuple[Ints, Ints, int, int]:
    """Each lane's first row and the row after its last, and the same for the whole packet."""
    top = load(runs.top, x, WIDTH)
    bottom = select(ramp(WIDTH) < width - x, load(runs.bottom, x, WIDTH), 0)
    is_shown = top < bottom
    return top, bottom, least(select(is_shown, top, 1 << 30)), greatest(select(is_shown, bottom, 0))


@routine
def light_strips(world: World, scratch: Scratch, strips: Strips, x: int) -> None:
    sight = scratch.sight
    top, bottom, first, stop = rows_of(strips, x, scratch.slab.width)
    if first >= stop:
        return
    depth = or_least(top < bottom, load(strips.depth, x, WIDTH))
    normal = normal_of(sight, select(top < bottom, load(strips.tag, x, WIDTH), SKY_TAG))
    foot = direction_of(sight, ramp(WIDTH) + (scratch.slab.left + x)) * depth + normal * LIFT
    ambient = ambient_at(world, foot + sight.eye)  # That of the cell in front.
    head = or_least(top < bottom, load(strips.height, x, WIDTH)) - LIFT
    _light_columns(world, scratch, x, (first, stop), foot, normal, depth, (LIFT, head), ambient)


@routine
def light_sprite(world: World, scratch: Scratch, shown: Shown, x: int, top: int, stop: int) -> None:
    sight, depth = scratch.sight, splat(shown.depth, WIDTH)
    column = clamp(ramp(WIDTH) + (scratch.slab.left + x), shown.left - 0.5, shown.right - 0.5)
    foot, normal = direction_of(sight, column) * depth, splat(-sight.forward, WIDTH)
    ambient = ambient_at(world, splat(shown.position, WIDTH))
    heights = shown.position.z + LIFT, splat(shown.head - LIFT, WIDTH)
    _light_columns(world, scratch, x, (top, stop), foot, normal, depth, heights, ambient)


@routine
def _light_columns(
    world: World,
    scratch: Scratch,
    x: int,
    rows: tuple[int, int],
    foot: Vec3,
    normal: Vec3,
    depth: Floats,
    heights: tuple[float, Floats],
    ambient: Vec3,
) -> None:
    sight, light = scratch.sight, scratch.light
    if not sight.lamp_count:
        _light_evenly(light, x, ambient)
        return
    furthest = greatest(depth)
    spacing = _spacing(sight, _WIDEST_GAP * sight.focal_y / furthest)
    light.spacing[x], light.has_boost[x] = spacing, False
    first = rows[0] >> spacing
    knots = scratch.knots[: (rows[1] - 1 >> spacing) + 2 - first]
    for number in range(len(knots)):
        below = (first + number << spacing) + 0.5 - sight.horizon
        z = clamp(sight.eye.z - depth * (below * sight.per_row), heights[0], heights[1])
        knot = knots[number]
        knot.z, knot.normal_z, knot.light = z - sight.eye.z, 0.0, ambient
    places = places_at(sight.eye, foot.x, foot.y)
    add_lamps(world, scratch, places, normal, knots, (1 << spacing) * furthest * sight.per_row)
    for number in range(len(knots)):
        _put_knot(light, first + number, x, knots[number].light)


@routine
def light_lids(world: World, scratch: Scratch, x: int) -> None:
    sight, light, lids, knot = scratch.sight, scratch.light, scratch.slab.lids, scratch.knots[0]
    top, bottom, first, stop = rows_of(lids, x, scratch.slab.width)
    if first >= stop:
        return
    is_shown, drop = top < bottom, load(lids.drop, x, WIDTH)
    direction = direction_of(sight, ramp(WIDTH) + (scratch.slab.left + x))
    middle = or_least(is_shown, drop / ((top + bottom) * 0.5 - sight.horizon))
    ambient = ambient_at(world, direction * middle + sight.eye)
    if not sight.lamp_count:
        _light_evenly(light, x, ambient)
        return
    spacing = _spacing(sight, (stop - first) / 4)
    light.spacing[x], light.has_boost[x] = spacing, False
    for number in range(first >> spacing, (stop - 1 >> spacing) + 2):
        row = clamp(number << spacing, top, bottom - 1)
        point = direction * or_least(is_shown, drop / (row + 0.5 - sight.horizon))
        knot.z = or_least(is_shown, LIFT - drop * sight.per_row)
        knot.normal_z, knot.light = 1.0, ambient
        places, normal = places_at(sight.eye, point.x, point.y), splat(Vec3(0, 0, 0), WIDTH)
        add_lamps(world, scratch, places, normal, scratch.knots[:1], LIFT)
        _put_knot(light, number, x, knot.light)


@inline
def _spacing(sight: Sight, rows: float) -> int:
    return clamp(exponent(rows), maximum(exponent(sight.height / (KNOTS - 1)) + 1, 0), _ALL_ROWS)


@inline
def _light_evenly(light: SlabLight, x: int, ambient: Vec3) -> None:
    light.spacing[x], light.has_boost[x] = _ALL_ROWS, False
    _put_knot(light, 0, x, ambient)


@inline
def _put_knot(light: SlabLight, number: int, x: int, value: Vec3) -> None:
    values, has_boost = packed_light(value)
    store(light.upright[number], x, values)
    light.has_boost[x] |= has_boost


@inline
def lit_upright(light: SlabLight, texels: Ints, x: int, row: int) -> Ints:
    place = (row << BLEND_BITS) >> light.spacing[x]
    return lit(texels, light_between(light.upright, place, x), light.has_boost[x])


@routine
def light_walls(scratch: Scratch, pixels: Array, row: int, x: int, stop: int) -> None:
    light, last = scratch.light, minimum(stop, len(pixels) - WIDTH + 1)
    while x < last and not (scratch.sight.lamp_count or light.has_boost[x]):  # One knot serves.
        store(pixels, x, lit(load(pixels, x, WIDTH), load(light.upright[0], x, WIDTH), False))
        x += WIDTH
    while x < last:
        store(pixels, x, lit_upright(light, load(pixels, x, WIDTH), x, row))
        x += WIDTH
    if x < stop:
        texels = load_some(pixels, x, len(pixels) - x, splat(0, WIDTH))
        store_some(pixels, x, len(pixels) - x, lit_upright(light, texels, x, row))
