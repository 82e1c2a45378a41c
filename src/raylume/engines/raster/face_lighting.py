"""The light on one face, at a grid of points: its lightmaps times `ambient`, plus the lamps."""

from typing import NamedTuple

from raylume.engines.raster.data import Scratch, polygon_of
from raylume.scenes.quake.lumps import LUXEL
from raylume.shading.lighting import FAR, arriving, faded, toward_light
from raylume.simd import (
    Array,
    Vec3,
    clamp,
    cross,
    dot,
    greater,
    greatest,
    inline,
    largest,
    length,
    lesser,
    maximum,
    minimum,
    ramp,
    routine,
    splat,
    sqrt,
    store,
    to_bits,
    truncate,
)
from raylume.world.baked_light import face_light, style_strength
from raylume.world.bsp import Face
from raylume.world.data import World
from raylume.world.encoding import packed
from raylume.world.map_texels import texel_size
from raylume.world.view import View

FINEST_GRID = 130 * 130
"""The most points that a face's grid is refined to."""
_WIDTH = 8
_UNSEEN = 1 / 256
_BYTE = 255 / 128
"""The most light that a byte holds."""


class Lighting(NamedTuple):
    lamp_count: int  # in `scratch.reaching`
    detail: int  # how many times the lightmap's grid is halved, for a lamp close by
    is_plain: bool  # Neither lamps nor `ambient` change the face.
    digest: int  # of all that the light depends on


@inline
def gather_lights(world: World, view: View, scratch: Scratch, placed: Array) -> None:
    """Once a picture. `placed` are the lamps about the eye."""
    state = scratch.state
    for style in range(len(state.strengths)):
        state.strengths[style] = style_strength(world.bsp, style, view.time)
    state.lamp_count = 0
    for index in range(len(placed)):
        scratch.lamps[state.lamp_count] = placed[index]
        lamp = scratch.lamps[state.lamp_count]
        if not lamp.follows_camera:  # To the last bit, it stays the same while the camera moves.
            lamp.place = world.lights[index].place
        elif not lamp.is_sun:
            lamp.place += view.eye
        state.lamp_count += not lamp.is_hidden


@inline
def lighting_of(world: World, scratch: Scratch, face: Face) -> Lighting:
    """Find the lamps that reach a face of the polygon's mover."""
    ambient, origin = world.air.ambient, polygon_of(scratch).origin
    digest, count, nearest = _digested(0, ambient), 0, FAR
    for layer in range(face.layers):
        digest = digest * 1_000_003 + scratch.state.strengths[face.styles[layer]]
    for index in range(scratch.state.lamp_count):
        lamp, place = scratch.lamps[index], scratch.lamps[index].place
        if lamp.is_sun:
            distance, most = FAR, dot(place, face.normal)
        else:
            place -= origin
            height = dot(place, face.normal) - face.distance
            distance = maximum(abs(height), length(place - face.center) - face.radius)
            most = faded(lamp, height / distance, distance) * (distance * lamp.per_range < 1)
        if most * largest(lamp.color) >= _UNSEEN:
            scratch.reaching[count], count = index, count + 1
            digest = _digested(_digested(digest, place), lamp.color) + lamp.is_sun
            digest = _digested(digest, Vec3(lamp.falloff, lamp.per_range, lamp.cone_offset))
            digest = _digested(digest, lamp.axis * lamp.cone_slope)
            # The edge of a spot light's cone is sharp however far off it is.
            nearest = minimum(nearest, 0.0 if lamp.cone_slope else distance)
    luxels_away = nearest / (LUXEL * texel_size(face)) if count else FAR
    detail = int(luxels_away < 4) + int(luxels_away < 2)
    return Lighting(count, detail, not count and largest(abs(ambient - 1)) == 0, digest)


@inline
def _digested(digest: int, vector: Vec3) -> int:
    digest = (digest + to_bits(vector.x)) * 0x2545F4914F6CDD1D
    digest = (digest + to_bits(vector.y)) * 0x2545F4914F6CDD1D
    return (digest + to_bits(vector.z)) * 0x2545F4914F6CDD1D


@routine
def light_grid(
    world: World, view: View, scratch: Scratch, lamp_count: int, detail: int, across: int, rows: int
) -> bool:
    """Fill `scratch.light_grids` in 128ths, and say whether the second is needed.

    A texel is multiplied by the first and then twice by the second, for up to 8 times its colour.
    """
    face, grids = world.bsp.faces[polygon_of(scratch).face], scratch.light_grids
    corner, s_step, t_step = _luxel_frame(face)
    corner += polygon_of(scratch).origin
    brightest = splat(0.0, _WIDTH)
    for at in range(0, across * rows, _WIDTH):
        row = truncate((ramp(_WIDTH) + (at + 0.5)) * (1 / across))
        s, t = (ramp(_WIDTH) + at - row * across) * (1 / (1 << detail)), row * (1 / (1 << detail))
        light = face_light(world.bsp, face, s, t, view.time) * world.air.ambient
        for index in scratch.reaching[:lamp_count]:
            lamp = scratch.lamps[index]
            to_lamp, distance = toward_light(lamp, corner + s_step * s + t_step * t)
            cosine = greater(dot(face.normal, to_lamp), 0.0)
            light += lamp.color * (cosine * arriving(lamp, to_lamp, distance))
        light = clamp(light, 0.0, _BYTE**3)
        brightest = greater(brightest, largest(light))
        store(grids[0], at, packed(lesser(light, _BYTE) * 128))
        store(grids[1], at, packed(sqrt(greater(light * (1 / _BYTE), 1.0)) * 128))
    return greatest(brightest) > _BYTE * 1.01


@inline
def _luxel_frame(face: Face) -> tuple[Vec3, Vec3, Vec3]:
    """Where a face's first luxel is, and the way to the next along s and along t."""
    along_s, along_t = cross(face.t_axis, face.normal), cross(face.normal, face.s_axis)
    scale = 1 / dot(face.s_axis, along_s)
    off_plane = cross(face.s_axis, face.t_axis) * face.distance
    corner = (off_plane - along_s * face.s_offset - along_t * face.t_offset) * scale
    return corner, along_s * (scale * LUXEL), along_t * (scale * LUXEL)
