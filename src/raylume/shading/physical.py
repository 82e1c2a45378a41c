"""From a surface to all that its material says of it, with every map read."""

from typing import NamedTuple

import numpy as np

from raylume.shading.maps import bent_normal, chart_at, has_chart, read_maps
from raylume.shading.surface import Hit, Surface
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Vec3,
    dot,
    inline,
    length,
    load,
    local,
    mix,
    splat,
    width_of,
    with_sign,
)
from raylume.world.attributes import material_of
from raylume.world.data import MESH, Body, World
from raylume.world.encoding import decoded, light_of_texel
from raylume.world.optics import (
    CLEARCOAT,
    CLEARCOAT_NORMAL,
    CLEARCOAT_ROUGHNESS,
    DETAIL_MAPS,
    EMISSION,
    METALLIC_ROUGHNESS,
    NORMAL,
    OCCLUSION,
    SHEEN_COLOR,
    SHEEN_ROUGHNESS,
    SPECULAR,
    SPECULAR_COLOR,
    THICKNESS,
    TRANSMISSION,
    DetailRecord,
)
from raylume.world.placed import Placed

_ROOM = len(DETAIL_MAPS) * 16
_RED, _GREEN, _BLUE, _ALPHA = 0, 8, 16, 24


class PhysicalSurface(NamedTuple):
    """glTF's values at a hit. A plain material has no specular, and so is Lambertian.

    Colours are linear light. Normals are on the side that the ray comes from.
    """

    color: Vec3
    normal: Vec3
    emission: Vec3
    occlusion: Floats  # the share of the surroundings' light that arrives
    metallic: Floats
    roughness: Floats
    ior: float
    specular: Floats
    specular_color: Vec3
    transmission: Floats
    thickness: Floats  # in the world's units; at 0 it is a thin wall, which bends no ray
    absorption: Vec3  # scalars: exp2(-absorption * distance) passes through the volume
    clearcoat: Floats
    clearcoat_roughness: Floats
    clearcoat_normal: Vec3
    sheen_color: Vec3
    sheen_roughness: Floats


class _Texels(NamedTuple):
    details: DetailRecord
    present: int
    packets: Array
    white: Ints


@inline
def details_of(world: World, slot: int) -> DetailRecord:
    return world.optics.details[material_of(world, slot).details]


@inline
def physical_surface(world: World, placed: Placed, hit: Hit, surface: Surface) -> PhysicalSurface:
    """`surface` is what `surface_at` gave for the hit. It is large, so call it from one place."""
    material, details = material_of(world, hit.slot), details_of(world, hit.slot)
    present = details.present if has_chart(world, placed) else 0
    maps = _Texels(details, present, local(np.int32, _ROOM), splat(-1, width_of(hit.point)))
    normal = coat_normal = surface.normal
    for uv_set in range(details.uv_sets if present else 0):
        chart = chart_at(world, placed, hit, surface.true_normal, uv_set)
        read_maps(world, details, hit, surface.true_normal, chart, uv_set, maps.packets)
        for number in (NORMAL, CLEARCOAT_NORMAL):
            map = details.maps[number]
            if present >> number & 1 and map.uv_set == uv_set:
                scale = details.normal_scale if number == NORMAL else details.clearcoat_normal_scale
                texel = _texel(maps, number)
                bent = bent_normal(world, placed, hit, surface, map, chart, texel, scale)
                normal, coat_normal = (bent, coat_normal) if number == NORMAL else (normal, bent)

    air, color = world.air, surface.color
    if air.film_encoding != air.encoding:  # Levels and maps are shaded in levels.
        color = decoded(color, air.film_encoding)
    side, one = (
        with_sign(1.0, -dot(hit.direction, surface.true_normal)),
        splat(1.0, width_of(color)),
    )
    body = world.bodies[world.slots[hit.slot].body]
    return PhysicalSurface(
        color,
        normal * side,
        _color(maps, EMISSION, details.emission, air.film_encoding),
        mix(one, _number(maps, OCCLUSION, _RED, 1.0), details.occlusion_strength),
        _number(maps, METALLIC_ROUGHNESS, _BLUE, details.metallic),
        _number(maps, METALLIC_ROUGHNESS, _GREEN, details.roughness),
        material.ior,
        _number(maps, SPECULAR, _ALPHA, details.specular),
        _color(maps, SPECULAR_COLOR, details.specular_color, air.film_encoding),
        _number(maps, TRANSMISSION, _RED, details.transmission),
        _number(maps, THICKNESS, _GREEN, details.thickness * _scale_of(world, body, details)),
        details.absorption,
        _number(maps, CLEARCOAT, _RED, details.clearcoat),
        _number(maps, CLEARCOAT_ROUGHNESS, _GREEN, details.clearcoat_roughness),
        coat_normal * side,
        _color(maps, SHEEN_COLOR, details.sheen_color, air.film_encoding),
        _number(maps, SHEEN_ROUGHNESS, _ALPHA, details.sheen_roughness),
    )


@inline
def _scale_of(world: World, body: Body, details: DetailRecord) -> float:
    """A mesh's thickness is in the units of its vertices."""
    if not details.thickness or body.kind != MESH:
        return 1.0
    mean = (length(body.axis_x) + length(body.axis_y) + length(body.axis_z)) / 3
    return mean / world.meshes.models[body.model].radius


@inline
def _texel(maps: _Texels, number: int) -> Ints:
    at = maps.details.maps[number].twin * width_of(maps.white)
    return load(maps.packets, at, width_of(maps.white))


@inline
def _number(maps: _Texels, number: int, shift: int, factor: float) -> Floats:
    if maps.present >> number & 1:
        return (_texel(maps, number) >> shift & 255) * (factor / 255)
    return splat(factor, width_of(maps.white))


@inline
def _color(maps: _Texels, number: int, factor: Vec3, encoding: int) -> Vec3:
    if maps.present >> number & 1:
        return light_of_texel(_texel(maps, number), encoding) * factor
    return splat(factor, width_of(maps.white))
