"""What a packet of pixels of one slot looks like, by the shading that all engines share."""

from typing import NamedTuple

from raylume.engines.raster.buffers import LANES, ThingScratch
from raylume.engines.raster.projecting import divisor, pixel_rays
from raylume.film.tone import toned
from raylume.shading.evenness import is_even
from raylume.shading.grid_shadows import is_lit_in_grid
from raylume.shading.lighting import (
    Reflectance,
    facing_normal,
    own_light,
    reflectance_of,
    reflected_light,
    toward_light,
)
from raylume.shading.response import Lamps, needs_response, response_at
from raylume.shading.surface import Hit, Surface, surface_at
from raylume.simd import (
    INF,
    Floats,
    Ints,
    Mask,
    Vec3,
    clamp,
    greater,
    inline,
    lane_bits,
    length,
    lowest_bit,
    minimum,
    ramp,
    routine,
    select,
    splat,
    sqrt,
)
from raylume.world.attributes import material_of
from raylume.world.data import MESH, LightRecord, World
from raylume.world.encoding import encoded
from raylume.world.view import View, sample_size


class Fragments(NamedTuple):
    """What a body puts in a packet of pixels."""

    shows: Mask
    nearness: Floats
    face: Ints
    u: Floats  # as a `Hit` has them; on a triangle in perspective, times the nearness
    v: Floats


class Shade(NamedTuple):
    light: Vec3
    passes: Vec3  # the share of what is behind
    normal: Vec3
    id: Ints


@routine
def shade_of(
    world: World,
    view: View,
    scratch: ThingScratch,
    slot: int,
    column: Floats,
    row: Floats,
    found: Fragments,
) -> Shade:
    """Without shadows, mirrors or fog."""
    material, placed = material_of(world, slot), scratch.placed[world.slots[slot].body]
    origin, step = pixel_rays(view, column, row)
    depth = 1 / select(found.shows, found.nearness, 1.0)
    scale = divisor(view, depth)
    # Plain materials keep the softer textures that they have at one sample.
    size = sample_size(view, view.samples if material.is_physical else 1)
    footprint = select(found.shows, scale * size, INF)
    u, v = (found.u * scale, found.v * scale) if placed.kind == MESH else (found.u, found.v)
    u, v = clamp(u, 0.0, 1.0), clamp(v, 0.0, 1.0)
    face = select(found.shows, found.face, 0)
    point, direction = origin + step * depth, step * (1 / length(step))
    hit = Hit(slot, face, u, v, point, direction, footprint)
    surface = surface_at(world, view.eye, placed, hit)
    glow = splat(material.emission, LANES)
    if needs_response(world, slot):
        arguments = world, view, scratch, hit, surface
        surface, glow, through = scratch.gate(_respond, arguments, (surface, glow, glow))
        if material.is_physical:
            through = through * surface.alpha + (1.0 if material.is_additive else 1 - surface.alpha)
            normal = facing_normal(surface, direction)
            return Shade(greater(glow * surface.alpha, 0.0), through, normal, surface.id)

    stopped = surface.alpha * (1 - material.glass)
    shown = surface.alpha if material.blends | material.is_additive else splat(1.0, LANES)
    whole = reflectance_of(material, surface, direction)
    reflectance = Reflectance(
        whole.normal,
        whole.mirrored,
        whole.diffuse * stopped,
        whole.highlight * shown,
        whole.shininess,
    )
    light = own_light(material, surface.color, surface.ambient) * stopped
    light += glow * shown
    takes_light = material.highlight or not material.is_unlit
    if takes_light and len(world.grid.cells):
        light += _lamps_light(world, view, scratch, point, reflectance, found.shows, True)
    elif takes_light:  # Apart, or the work toward shadows is done ahead of the loop regardless.
        light += _lamps_light(world, view, scratch, point, reflectance, found.shows, False)

    passes = Vec3(1, 1, 1) * (1.0 if material.is_additive else 1 - stopped)
    if material.glass:  # Half of its colour on the way in, and half on the way out.
        passes *= sqrt(greater(surface.color, 0.0))
    return Shade(greater(light, 0.0), passes, whole.normal, surface.id)


@inline
def _lamps_light(
    world: World,
    view: View,
    scratch: ThingScratch,
    point: Vec3,
    reflectance: Reflectance,
    lanes: Mask,
    has_walls: bool,
) -> Vec3:
    light = splat(Vec3(0, 0, 0), LANES)
    for lamp in scratch.lights:
        if not lamp.is_hidden:
            to_lamp, distance = toward_light(lamp, point)
            reflected = reflected_light(lamp, to_lamp, distance, reflectance)
            if has_walls:
                reflected *= _lit_share((world, view, point), lamp, to_lamp, distance, lanes)
            light += reflected
    return light


@routine
def _respond(
    world: World, view: View, scratch: ThingScratch, hit: Hit, surface: Surface
) -> tuple[Surface, Vec3, Vec3]:
    placed = scratch.placed[world.slots[hit.slot].body]
    lamps = Lamps(scratch.lights, _lit_share, (world, view, hit.point))
    response = response_at(world, placed, hit, surface, lamps, False)
    glow = response.light + material_of(world, hit.slot).emission
    return response.surface, glow, response.transmitted


@inline
def _lit_share(
    context: tuple[World, View, Vec3], lamp: LightRecord, _: Vec3, distance: Floats, lanes: Mask
) -> Floats:
    """Only a level's walls cast shadows."""
    world, view, point = context
    if lamp.has_shadows and len(world.grid.cells):
        return select(is_lit_in_grid(world, view.eye, lamp, point, lanes), 1.0, 0.0)
    return splat(1.0, LANES)


@inline
def is_flat(world: World, scratch: ThingScratch, slot: int) -> bool:
    placed = scratch.placed[world.slots[slot].body]
    return is_even(world, placed, material_of(world, slot), scratch.progress.has_only_suns != 0)


@inline
def tag_for(
    scratch: ThingScratch, slot: int, face: int, is_flat: bool, column: float, row: float
) -> int:
    """A flat face is listed, to be shaded once as it looks from this place of the picture."""
    number = scratch.progress.flats
    if not is_flat or number == len(scratch.flats):
        return slot + 1
    flat = scratch.flats[number]
    flat.slot, flat.face, flat.column, flat.row = slot, face, column, row
    scratch.progress.flats += 1
    return ~number


@routine
def shade_flats(world: World, view: View, scratch: ThingScratch, start: int) -> None:
    """From number `start` on. Neighbours in the list that share a slot are shaded together."""
    count, zero = scratch.progress.flats, splat(0.0, LANES)
    for first in range(start, count, LANES):
        flats = scratch.flats[minimum(ramp(LANES) + first, count - 1)]
        waiting = lane_bits(ramp(LANES) < count - first)
        while waiting:
            slot = scratch.flats[first + lowest_bit(waiting)].slot
            found = Fragments(flats.slot == slot, zero + 1, flats.face, zero, zero)
            shade = shade_of(world, view, scratch, slot, flats.column, flats.row, found)
            pixels = encoded(toned(world.air, shade.light), world.air.encoding)
            lanes = lane_bits(found.shows) & waiting
            waiting &= ~lanes
            while lanes:
                lane = lowest_bit(lanes)
                flat = scratch.flats[first + lane]
                flat.light, flat.normal = lane_of(shade.light, lane), lane_of(shade.normal, lane)
                flat.id, flat.pixel = shade.id[lane], pixels[lane]
                lanes &= lanes - 1


@inline
def lane_of(vectors: Vec3, lane: int) -> Vec3:
    return Vec3(vectors.x[lane], vectors.y[lane], vectors.z[lane])
