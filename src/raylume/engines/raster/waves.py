"""A wave: fragments of one slot that are shaded together, one short loop after another.

Each loop holds all that it needs in registers, and the material is consulted once a wave.
"""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    Record,
    Vec3,
    i64,
    inline,
    load,
    load_columns,
    ramp,
    select,
    store,
    store_columns,
    width_of,
)
from raylume.world.data import NONE

GROUP = 8
"""A wave is made of groups of so many pixels, side by side. A group shares a mip level."""
WAVE = 256
KNOWN_FACES = 256
_ROOM = WAVE + GROUP

_Ints = Annotated[Array, np.int32, _ROOM]
_Floats = Annotated[Array, np.float32, _ROOM]
_Vectors = Annotated[Array, np.float32, 3, _ROOM]
_Slopes = Annotated[Array, np.float32, 3, 3, _ROOM]


class Fragments(NamedTuple):
    """What a body puts in a packet of pixels."""

    shows: Mask
    nearness: Floats
    face: Ints
    u: Floats  # as a `Hit` has them; on a triangle in perspective, times the nearness
    v: Floats


class Facets(Record):
    """The triangles under a wave. Slopes are a value at the first corner, and per u and per v."""

    run_starts: _Ints  # a run is part of a group, and lies on one triangle
    run_facets: _Ints
    known: Annotated[Array, np.int32, KNOWN_FACES]  # by a face's lowest bits: its facet, perhaps
    faces: _Ints
    true_normals: _Vectors
    normals: _Slopes
    charts: _Slopes


class Wave(Record):
    """The fields are filled in from the top down, and most are as a `Hit` or a `Surface` has."""

    slot: i64
    count: i64
    places: Annotated[Array, np.int64, WAVE // GROUP]  # where each packet's results are to go
    taps: Annotated[Array, np.int32, 6, _ROOM]  # four texels, and the amounts to blend them by
    spots: _Vectors  # column, row and nearness
    face: _Ints  # NONE in an idle lane
    u: _Floats
    v: _Floats
    point: _Vectors
    direction: _Vectors
    footprint: _Floats
    normal: _Vectors  # in the end, on the viewer's side
    true_normal: _Vectors
    chart: _Vectors  # across and down the texture, and its sides to a world unit
    sharpest: Annotated[Array, np.float32, WAVE // GROUP]
    zooms: Annotated[Array, np.int32, WAVE // GROUP]
    texel: _Ints
    color: _Vectors
    alpha: _Floats
    ambient: _Vectors
    mirrored: _Vectors
    shown: _Floats  # the share of its glow and its highlights that shows
    to_lamp: _Vectors  # for the lamp in hand
    arriving: _Floats
    light: _Vectors
    passes: _Vectors  # the share of what is behind
    id: _Ints


@inline
def must_flush(wave: Wave, slot: int) -> bool:
    """Whether it has to be shaded and emptied before it can take fragments of this slot."""
    return wave.count == WAVE or (wave.count > 0 and wave.slot != slot)


@inline
def add_fragments(
    wave: Wave, slot: int, place: int, column: Floats, row: Floats, found: Fragments
) -> None:
    at = wave.count
    wave.slot, wave.count, wave.places[at // GROUP] = slot, at + width_of(column), place
    store_columns(wave.spots, at, Vec3(column, row, select(found.shows, found.nearness, 1.0)))
    store(wave.face, at, select(found.shows, found.face, NONE))
    store(wave.u, at, found.u)
    store(wave.v, at, found.v)


@inline
def numbers(field: Array, at: int) -> Floats:
    """One group of a field."""
    return load(field, at, GROUP)


@inline
def vectors(field: Array, at: int) -> Vec3:
    """One group of a field that has three rows."""
    return load_columns(field, at, ramp(GROUP))


@inline
def is_live(wave: Wave, at: int) -> Mask:
    return numbers(wave.face, at) >= 0
