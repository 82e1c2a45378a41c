"""Light is smooth, so it is worked out at a few knots, packed, and blended between them.

Packed light has a byte for each channel, in 128ths. That stops short of 2, so brighter light is
divided by a boost. The top byte holds the boost's square root, also in 128ths.
"""

from raylume.engines.cast.data import WIDTH, Knot, Scratch
from raylume.shading.grid_shadows import (
    Places,
    find_clearing,
    is_above_ceiling,
    is_within,
    passes_ceiling,
    position_of,
    shadow_height,
)
from raylume.shading.lighting import confined, toward_light
from raylume.shading.surroundings import cell_light
from raylume.simd import (
    INF,
    WHOLE,
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    average_bytes,
    from_bits,
    greater,
    greatest,
    inline,
    largest,
    lesser,
    load,
    ramp,
    routine,
    scale_bytes,
    select,
    splat,
    sqrt,
    store,
    to_bits,
)
from raylume.world.atlas import OPAQUE
from raylume.world.data import LightRecord, World
from raylume.world.encoding import packed
from raylume.world.placing import place_lights
from raylume.world.view import View

LIFT = 1e-3
"""How far off its surface a knot is, so that the surface does not shade it."""
BLEND_BITS = 3
"""A place among knots is a knot's number, then this many bits of the way to the next."""
PLAIN = 128
"""The byte, or the cell's light level, that changes nothing."""
_MOST = 255 / PLAIN
_UNBOOSTED = -1 << 31
_FAINTEST = 1 / 1024


@inline
def prepare_light(world: World, view: View, scratch: Scratch) -> None:
    sight, lamps, ambient = scratch.sight, scratch.lamps, world.air.ambient
    place_lights(world, view, lamps)
    sight.lamp_count = 0
    for index in range(len(lamps)):
        source = position_of(lamps[index]) + view.eye
        is_under_floor = lamps[index].has_shadows and source.z < 0
        if largest(lamps[index].color) > 0 and not is_under_floor:
            lamps[sight.lamp_count] = lamps[index]
            find_clearing(world.grid, source, scratch.clearings[sight.lamp_count])
            sight.lamp_count += 1
    has_levels = world.grid.settings.has_light_levels
    sight.is_lit = sight.lamp_count or has_levels or largest(abs(ambient - 1)) > 0
    for level in range(0 if has_levels else PLAIN, 256 if has_levels else PLAIN + 1, WIDTH):
        light = ambient * ((ramp(WIDTH) + level) * (1 / PLAIN))
        store(sight.cell_lights, level, packed_light(light)[0])


@inline
def ambient_at(world: World, place: Vec3) -> Vec3:
    """At a packet of places in the world."""
    return world.air.ambient * cell_light(world, place)


@routine
def add_lamps(
    world: World, scratch: Scratch, places: Places, normal: Vec3, knots: Array, blur: float
) -> None:
    """Add the light of all lamps to knots that lie one above another, the highest first.

    `normal` is the level part of theirs. A shadow fades over a height of `blur`, or else its edge
    would step from knot to knot. This is `lighting.reflected_light` for a matte surface,
    with all that the knots share worked out once.
    """
    eye, is_flat = scratch.sight.eye, knots[0].normal_z != 0
    highest, sharpness = greatest(knots[0].z), 1 / blur
    for index in range(scratch.sight.lamp_count):
        lamp = scratch.lamps[index]
        source = position_of(lamp)
        to_x, to_y = source.x - places.x, source.y - places.y
        squared, facing = to_x * to_x + to_y * to_y, to_x * normal.x + to_y * normal.y
        is_in_reach = _FAINTEST * (1 + squared * lamp.falloff) < largest(lamp.color)
        if not any_of(is_in_reach & ((facing > 0) | is_flat)):
            continue
        shadow, is_shaded = splat(-INF, WIDTH), False
        if lamp.has_shadows and not is_within(places, scratch.clearings[index]):
            shadow = shadow_height(world.grid, eye, source, places, highest)
            if not any_of(shadow <= highest):
                continue
            is_shaded = any_of(shadow > -INF)
        is_roofed = lamp.has_shadows and is_above_ceiling(world.grid, eye, source)
        is_confined = lamp.cone_slope != 0 or lamp.per_range != 0
        color, falloff = lamp.color, lamp.falloff
        for knot in knots:
            share = _share(knot, source.z, falloff, squared, facing)
            if is_shaded:
                share *= lesser(greater((knot.z - shadow) * sharpness, 0.0), 1.0)
            if is_roofed or is_confined:
                share *= _let_through(world, eye, lamp, Vec3(places.x, places.y, knot.z))
            knot.light += color * share


@routine
def _let_through(world: World, eye: Vec3, lamp: LightRecord, point: Vec3) -> Floats:
    """The share of a lamp's light that its cone, its range and the ceiling leave."""
    share, source = splat(1.0, WIDTH), position_of(lamp)
    if lamp.cone_slope or lamp.per_range:
        to_lamp, distance = toward_light(lamp, point)
        share = confined(lamp, to_lamp, distance)
    if lamp.has_shadows and is_above_ceiling(world.grid, eye, source):
        share = select(passes_ceiling(world.grid, eye, source, point), share, 0.0)
    return share


@inline
def _share(knot: Knot, lamp_z: float, falloff: float, squared: Floats, facing: Floats) -> Floats:
    rise = lamp_z - knot.z
    squared += rise * rise
    fading = 1 + squared * falloff
    facing = greater(facing + rise * knot.normal_z, 0.0)
    return facing * inverse_root(lesser(squared * fading * fading, 1e37))


@inline
def inverse_root(value: Floats) -> Floats:
    """1 / sqrt(value) within 0.07%: a guess from the float's bits, and one tuned Newton step."""
    guess = from_bits(0x5F1FFFF9 - (to_bits(value) >> 1))
    return guess * 0.703952253 * (2.38924456 - value * guess * guess)


@inline
def packed_light(light: Vec3) -> tuple[Ints, bool]:
    """And whether any of it is boosted."""
    if any_of(largest(light) > _MOST):
        return _boosted(light), True
    return packed(light * PLAIN) & ~OPAQUE | _UNBOOSTED, False


@routine
def _boosted(light: Vec3) -> Ints:
    root = lesser(sqrt(greater(largest(light) * (1 / _MOST), 1.0)), _MOST)
    rest = lesser(light * (1 / (root * root)), _MOST)
    return packed(rest * PLAIN) & ~OPAQUE | to_bits(root * PLAIN + WHOLE) << 24


@inline
def light_between(knots: Array, place: int, x: int) -> Ints:
    """Each bit of the way between two knots, from the lowest up, pulls half way to one."""
    knot = place >> BLEND_BITS
    light = average_bytes(load(knots[knot], x, WIDTH), load(knots[knot + (place & 1)], x, WIDTH))
    light = average_bytes(light, load(knots[knot + (place >> 1 & 1)], x, WIDTH))
    return average_bytes(light, load(knots[knot + (place >> 2 & 1)], x, WIDTH))


@inline
def has_boost(light: Ints) -> Mask:
    return light >> 24 & 255 > PLAIN


@inline
def lit(texels: Ints, light: Ints, may_be_boosted: int) -> Ints:
    texels = scale_bytes(texels, light)
    if may_be_boosted:
        root = (light >> 24 & 255) * 0x01010101
        texels = scale_bytes(scale_bytes(texels, root), root)
    return texels
