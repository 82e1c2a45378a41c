"""What a wave looks like, by the shading that all engines share."""

from raylume.engines.raster.buffers import ThingScratch
from raylume.engines.raster.paint import find_surfaces, hit_in, surface_in
from raylume.engines.raster.waves import GROUP, Wave, is_live, numbers, vectors
from raylume.shading.grid_shadows import is_lit_in_grid
from raylume.shading.lighting import (
    arriving,
    facing_normal,
    highlight_of,
    own_light,
    reflection,
    toward_light,
)
from raylume.shading.response import Lamps, needs_response, response_at
from raylume.simd import (
    Floats,
    Mask,
    Vec3,
    dot,
    greater,
    inline,
    local,
    routine,
    select,
    splat,
    sqrt,
    store,
    store_columns,
)
from raylume.world.attributes import material_of
from raylume.world.data import LightRecord, MaterialRecord, World
from raylume.world.view import View


@routine
def shade_wave(world: World, view: View, scratch: ThingScratch, blends: bool) -> None:
    """Find its `light`, `normal` and `id` and, if it blends, what `passes`.

    There are no mirrors and no fog, and only a level's walls cast shadows.
    """
    wave, material = scratch.wave, material_of(world, scratch.wave.slot)
    find_surfaces(world, view, scratch, scratch.placed[world.slots[wave.slot].body])
    has_response = needs_response(world, wave.slot)
    if has_response:
        scratch.gate(_respond, (world, view, scratch), None)
        if material.is_physical:
            return
    _turn_to_viewer(material, wave)
    if blends:
        _fade(material, wave)
    _light_by_itself(material, wave, has_response, blends)
    for lamp in scratch.lights:
        if not (lamp.is_hidden or (material.is_unlit and not material.highlight)):
            _add_lamp(world, view, material, wave, lamp, blends)


@inline
def _turn_to_viewer(material: MaterialRecord, wave: Wave) -> None:
    for at in range(0, wave.count, GROUP):
        normal = facing_normal(surface_in(wave, at, 1.0), vectors(wave.direction, at))
        store_columns(wave.normal, at, normal)
    for at in range(0, wave.count if material.highlight else 0, GROUP):
        mirrored = reflection(vectors(wave.direction, at), vectors(wave.normal, at))
        store_columns(wave.mirrored, at, mirrored)


@inline
def _fade(material: MaterialRecord, wave: Wave) -> None:
    """Find what passes and what shows, and leave in the colour only what stops light."""
    for at in range(0, wave.count, GROUP):
        surface = surface_in(wave, at, material.opacity)
        stopped = surface.alpha * (1 - material.glass)
        passes = Vec3(1, 1, 1) * (1.0 if material.is_additive else 1 - stopped)
        if material.glass:  # Half of its colour on the way in, and half on the way out.
            passes *= sqrt(greater(surface.color, 0.0))
        shown = surface.alpha if material.blends | material.is_additive else splat(1.0, GROUP)
        store_columns(wave.passes, at, passes)
        store_columns(wave.color, at, surface.color * stopped)
        store(wave.shown, at, shown)


@inline
def _light_by_itself(
    material: MaterialRecord, wave: Wave, has_response: bool, blends: bool
) -> None:
    emission = splat(material.emission, GROUP)
    for at in range(0, wave.count, GROUP):
        glow = vectors(wave.light, at) if has_response else emission
        if blends:
            glow *= numbers(wave.shown, at)
        own = own_light(material, vectors(wave.color, at), vectors(wave.ambient, at))
        store_columns(wave.light, at, own + glow)


@inline
def _add_lamp(
    world: World, view: View, material: MaterialRecord, wave: Wave, lamp: LightRecord, blends: bool
) -> None:
    """First its direction and what arrives, and then what the surface makes of that."""
    copies = local(LightRecord, 1)  # No store can touch a copy, so it is read only once.
    copies[0] = lamp
    lamp = copies[0]
    for at in range(0, wave.count, GROUP):
        to_lamp, distance = toward_light(lamp, vectors(wave.point, at))
        share = splat(arriving(lamp, to_lamp, distance), GROUP)
        if lamp.has_shadows and len(world.grid.cells):
            context = world, view, vectors(wave.point, at)
            share *= _lit_share(context, lamp, to_lamp, distance, is_live(wave, at))
        store_columns(wave.to_lamp, at, to_lamp)
        store(wave.arriving, at, share)
    tint, shine = lamp.color * (0.0 if material.is_unlit else 1.0), lamp.color * material.highlight
    has_highlight, shininess = material.highlight > 0, material.shininess
    for at in range(0, wave.count, GROUP):
        to_lamp, share = vectors(wave.to_lamp, at), numbers(wave.arriving, at)
        cosine = greater(dot(vectors(wave.normal, at), to_lamp), 0.0)
        light = vectors(wave.light, at) + vectors(wave.color, at) * tint * (cosine * share)
        if has_highlight:
            share *= highlight_of(vectors(wave.mirrored, at), to_lamp, cosine, shininess)
            light += shine * (share * numbers(wave.shown, at) if blends else share)
        store_columns(wave.light, at, light)


@routine
def _respond(world: World, view: View, scratch: ThingScratch) -> None:
    """All that a physical material does. A plain one gets its normal, ambient light and glow."""
    wave, material = scratch.wave, material_of(world, scratch.wave.slot)
    placed = scratch.placed[world.slots[wave.slot].body]
    for at in range(0, wave.count, GROUP):
        hit = hit_in(wave, at)
        lamps = Lamps(scratch.lights, _lit_share, (world, view, hit.point))
        response = response_at(
            world, placed, hit, surface_in(wave, at, material.opacity), lamps, False
        )
        surface, glow = response.surface, response.light + material.emission
        if material.is_physical:
            missed = 1.0 if material.is_additive else 1 - surface.alpha
            store_columns(wave.passes, at, response.transmitted * surface.alpha + missed)
            store_columns(wave.light, at, glow * surface.alpha)
            store_columns(wave.normal, at, facing_normal(surface, hit.direction))
        else:
            store_columns(wave.light, at, glow)
            store_columns(wave.normal, at, surface.normal)
            store_columns(wave.ambient, at, surface.ambient)


@inline
def _lit_share(
    context: tuple[World, View, Vec3], lamp: LightRecord, _: Vec3, distance: Floats, lanes: Mask
) -> Floats:
    world, view, point = context
    if lamp.has_shadows and len(world.grid.cells):
        return select(is_lit_in_grid(world, view.eye, lamp, point, lanes), 1.0, 0.0)
    return splat(1.0, GROUP)
