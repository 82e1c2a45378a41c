"""Picking a light and a place on it, and how likely a ray that found one was to be picked."""

from typing import Any

from raylume.engines.path.data import BALL, ENVIRONMENT, LAMP, TRIANGLE, WIDTH, Lights, LightSample
from raylume.engines.path.emitters import even_glow
from raylume.engines.path.light_tree import pick_nearby
from raylume.engines.path.sequences import within_cone
from raylume.film.tallies import luminance
from raylume.shading.lighting import FAR, arriving, as_light, sky_light, toward_light
from raylume.simd import (
    INF,
    PI,
    TAU,
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    clamp,
    cross,
    dot,
    greater,
    greatest,
    inline,
    largest,
    length,
    lesser,
    load,
    routine,
    select,
    sin,
    splat,
    sqrt,
    total,
    truncate,
    unit,
)
from raylume.world.data import SPHERE, World
from raylume.world.environment import direction_at, place_of, radiance
from raylume.world.placed import Placed

Pair = tuple[Floats, Floats]
_SHORT = 1 - 2e-4
"""A shadow ray stops this much of the way to a glowing surface."""


@inline
def sample_light(
    world: World, lights: Lights, lamps: Array, eye: Vec3, point: Vec3, normal: Vec3, numbers: Pair
) -> LightSample:
    """Two numbers spread evenly over all the lights together. There must be some emitter."""
    about_anchor = point - (lights.summary.anchor - eye)
    place, left, correction = _pick(lights, about_anchor, normal, numbers[0])
    emitter, numbers = lights.emitters[place], (numbers[1], left)
    kind, zero = emitter.kind, splat(0.0, WIDTH)
    sample = LightSample(point, zero, splat(Vec3(0, 0, 0), WIDTH), zero)
    if any_of(kind <= BALL):
        corner = emitter.corner - about_anchor
        if any_of(kind == TRIANGLE):
            sample = select(
                kind == TRIANGLE, _on_triangle(lights, emitter, corner, numbers), sample
            )
        if any_of(kind == BALL):
            sample = select(kind == BALL, _on_ball(emitter, corner, numbers), sample)
    if any_of(kind == LAMP):
        sample = select(kind == LAMP, _on_lamps(lamps, emitter, point, numbers), sample)
    if any_of(kind == ENVIRONMENT):
        sample = select(kind == ENVIRONMENT, _in_environment(world, lights, numbers), sample)
    density = sample.density * select(kind <= BALL, lights.summary.gain, 1.0)
    return LightSample(sample.direction, sample.distance, sample.light * correction, density)


@inline
def _pick(lights: Lights, point: Vec3, normal: Vec3, number: Floats) -> tuple[Ints, Floats, Floats]:
    """An emitter, a fresh number, and its chance by power over the chance that it really had."""
    summary = lights.summary
    place = _search(
        lights.ends[: summary.first_local + 1 if summary.levels else summary.count], number
    )
    left = _left_of(number, lights.ends[place], lights.emitters[place].chance)
    picked, is_local = (place, left, splat(1.0, WIDTH)), place == summary.first_local
    if not summary.levels or not any_of(is_local):
        return picked
    share = splat(total(load(lights.nodes[0].power, 0, 4)), WIDTH)
    place, chance, left = pick_nearby(
        lights, point, normal, _left_of(number, splat(1.0, WIDTH), share)
    )
    correction = lights.emitters[place].chance / greater(chance * share, 1e-30)
    return select(is_local, (place, left, correction), picked)


@inline
def _search(ends: Array, number: Floats) -> Ints:
    """The first place at which a running sum passes a number."""
    place, left = splat(0, WIDTH), len(ends)
    while left > 1:
        half = left // 2
        place += select(ends[place + (half - 1)] <= number, half, 0)
        left -= half
    return place


@inline
def _left_of(number: Floats, end: Floats, chance: Floats) -> Floats:
    """A fresh number from 0 to 1, out of one that has made a choice."""
    return clamp((end - number) / greater(chance, 1e-30), 0.0, 1.0)


@inline
def _on_triangle(lights: Lights, emitter: Any, corner: Vec3, numbers: Pair) -> LightSample:
    first, second, glow = emitter.first_edge, emitter.second_edge, emitter.radiance
    way = sqrt(numbers[0])
    offset = corner + first * (way - way * numbers[1]) + second * (way * numbers[1])
    distance = length(offset) + 1e-30
    direction = offset * (1 / distance)
    scale = 1 / largest(abs(first))  # Or the square of a tiny area would underflow.
    facing = -dot(direction, unit(cross(first * scale, second * scale)))
    facing = select(emitter.is_one_sided != 0, greater(facing, 0.0), abs(facing))
    density = _by_angle(lights, glow, distance, facing)
    return LightSample(direction, distance * _SHORT, glow * (1 / density), density)


@inline
def _by_angle(lights: Lights, glow: Vec3, distance: Floats, facing: Floats) -> Floats:
    """The density of a place on a glowing triangle, by solid angle."""
    return luminance(glow) * lights.summary.per_power * distance * distance / greater(facing, 1e-12)


@inline
def _cap_height(radius: Floats, distance: Floats) -> Floats:
    """1 less the cosine of the cone that a ball fills, without cancellation."""
    sine_squared = lesser(radius * radius / (distance * distance), 1.0)
    return sine_squared / (1 + sqrt(1 - sine_squared))


@routine
def _on_ball(emitter: Any, center: Vec3, numbers: Pair) -> LightSample:
    radius, distance = emitter.first_edge.x, length(center) + 1e-30
    height = _cap_height(radius, distance)
    direction = within_cone(center * (1 / distance), height, numbers[0], numbers[1])
    along = dot(center, direction)
    aside = center - direction * along
    reach = along - sqrt(greater(radius * radius - dot(aside, aside), 0.0))
    density = emitter.chance / (TAU * height)
    light = emitter.radiance * select(distance > radius, 1 / density, 0.0)
    return LightSample(direction, reach * (1 - 2e-3), light, density)


@routine
def _on_lamps(lamps: Array, emitter: Any, point: Vec3, numbers: Pair) -> LightSample:
    """A lamp with a size shines from anywhere on its disc, and is as bright as one without."""
    left, zero = select(emitter.kind == LAMP, emitter.lamp, -1), splat(0.0, WIDTH)
    axis, distance, light, height = point, zero, splat(Vec3(0, 0, 0), WIDTH), zero
    number = greatest(left)
    while number >= 0:
        lamp, lanes = lamps[number], left == number
        to_lamp, reach = toward_light(lamp, point)
        arrives = lamp.color * (PI * arriving(lamp, to_lamp, reach))
        cap = splat(lamp.size, WIDTH) if lamp.is_sun else _cap_height(lamp.size, reach)
        reach = reach if lamp.has_shadows else zero
        found = to_lamp, reach, arrives, cap
        axis, distance, light, height = select(lanes, found, (axis, distance, light, height))
        left = select(lanes, -1, left)
        number = greatest(left)
    if any_of(height > 0):
        axis = select(height > 0, within_cone(axis, height, numbers[0], numbers[1]), axis)
    return LightSample(axis, distance, light * (1 / emitter.chance), splat(INF, WIDTH))


@routine
def _in_environment(world: World, lights: Lights, numbers: Pair) -> LightSample:
    (rows, columns), chances = lights.cell_chances.shape, lights.cell_chances.flat
    cell = _search(lights.cell_ends, numbers[0])
    row = truncate((cell + 0.5) * (1 / columns))
    across = _left_of(numbers[0], lights.cell_ends[cell], chances[cell])
    u, v = (cell - row * columns + across) * (1 / columns), (row + numbers[1]) * (1 / rows)
    direction = direction_at(world.optics.environment, u, v)
    density = _over_sphere(lights, chances[cell], v)
    light = radiance(world.optics, direction) * select(density > 0, 1 / density, 0.0)
    return LightSample(direction, splat(FAR, WIDTH), light, density)


@inline
def _over_sphere(lights: Lights, chance: Floats, v: Floats) -> Floats:
    cell_area = TAU * PI / len(lights.cell_ends) * greater(sin(v * PI), 1e-6)
    return chance * lights.summary.environment_chance / cell_area


@routine
def from_afar(
    world: World, lights: Lights, direction: Vec3, density: Floats, is_direct: Mask
) -> Vec3:
    """What a ray that meets nothing brings. An environment lights what a sky only stands behind."""
    air, light = world.air, splat(Vec3(0, 0, 0), WIDTH)
    if not air.has_environment or (not air.shows_environment and any_of(is_direct)):
        light = as_light(air, sky_light(world, direction, splat(1e-9, WIDTH)))
    if not air.has_environment:
        return light
    (rows, columns), (u, v) = (
        lights.cell_chances.shape,
        place_of(world.optics.environment, direction),
    )
    row, column = (
        clamp(truncate(v * rows), 0, rows - 1),
        clamp(truncate(u * columns), 0, columns - 1),
    )
    rival = _over_sphere(lights, lights.cell_chances[row, column], v)
    around = radiance(world.optics, direction) * share_of(density, rival)
    return around if air.shows_environment else select(is_direct, light, around)


@inline
def glow_density(
    world: World,
    lights: Lights,
    placed: Placed,
    slot: int,
    origin: Vec3,
    distance: Floats,
    facing: Floats,
) -> Floats:
    """The density that `sample_light` gives to rays that have met a slot.

    It only shares the light between the two ways to find it, so it need not follow the tree.
    """
    if not lights.is_listed[world.slots[slot].body]:
        return splat(0.0, WIDTH)
    glow = even_glow(world, slot)
    if placed.kind != SPHERE:
        return _by_angle(lights, splat(glow, WIDTH), distance, facing) * lights.summary.gain
    away, radius = length(placed.center - origin), placed.radius
    chance = luminance(glow) * 4 * PI * radius * radius * lights.summary.per_power
    return select(
        away > radius, chance * lights.summary.gain / (TAU * _cap_height(radius, away)), 0.0
    )


@inline
def share_of(density: Floats, rival: Floats) -> Floats:
    """Veach's power heuristic: how much one of two ways to find a light counts. 0 has no rival."""
    ratio = rival / density
    return select(density > 0, 1 / (1 + ratio * ratio), 1.0)
