"""Writing some lanes of a packet to the canvas.

Nothing touches more than `count` places, since the next may be another thread's.
"""

from raylume.film.tone import toned
from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    Ints,
    Mask,
    Vec3,
    all_of,
    inline,
    lane_bits,
    lesser,
    load_some,
    lowest_bit,
    ramp,
    routine,
    select,
    store,
    store_some,
    store_vectors,
    width_of,
)
from raylume.world.data import World
from raylume.world.encoding import decoded, encoded


@inline
def pixels_for(world: World, light: Vec3) -> Ints:
    return encoded(toned(world.air, light), world.air.encoding)


@inline
def put(array: Array, at: int, count: int, where: Mask, packet: Ints) -> None:
    if all_of(where):
        store(array, at, packet)
    else:
        store_some(array, at, count, select(where, packet, load_some(array, at, count, packet)))


@routine
def put_linear(world: World, canvas: Canvas, at: int, count: int, where: Mask, light: Vec3) -> None:
    if world.air.film_encoding != world.air.encoding:  # Levels and maps are shaded in levels.
        light = decoded(lesser(light, 1.0), world.air.film_encoding)
    _put_vectors(canvas.linear, at, count, where, light)


@routine
def put_details(canvas: Canvas, at: int, count: int, where: Mask, id: Ints, normal: Vec3) -> None:
    if len(canvas.ids):
        put(canvas.ids, at, count, where, id)
    if len(canvas.normals):
        _put_vectors(canvas.normals, at, count, where, normal)


@routine
def _put_vectors(table: Array, at: int, count: int, where: Mask, vectors: Vec3) -> None:
    if all_of(where):
        store_vectors(table, at, count, vectors)
        return
    lanes = lane_bits(where & (ramp(width_of(where)) < count))
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & lanes - 1
        row = table[at + lane]
        row[0], row[1], row[2] = vectors.x[lane], vectors.y[lane], vectors.z[lane]
