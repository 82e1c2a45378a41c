"""Blends what a mesh has at its corners across a wave. Each triangle is worked out only once."""

from raylume.engines.raster.waves import GROUP, KNOWN_FACES, Facets, Wave, numbers, vectors
from raylume.shading.surface import agreeing, normal_and_area, texture_rate
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Vec3,
    column_of,
    inline,
    lane_bits,
    local,
    lowest_bit,
    routine,
    row_of,
    select,
    splat,
    store,
    store_columns,
    unit,
)
from raylume.world.attributes import corners_of, material_of, uvs_of
from raylume.world.data import NONE, World
from raylume.world.placed import Placed, normal_to_world, stretched_normal


@routine
def blend_corners(
    world: World, placed: Placed, facets: Facets, wave: Wave, is_textured: bool
) -> None:
    """Fill in the wave's normals and, if it is textured, its chart."""
    is_smooth = world.meshes.models[placed.model].normals != NONE
    runs, count = _find_runs(facets, wave)
    store(facets.faces, count, splat(0, GROUP))
    copies = local(Placed, 1)  # No store can touch a copy, so it is read only once.
    copies[0] = placed
    for first in range(0, count, GROUP):
        _set_up(world, copies[0], wave.slot, facets, first, is_textured)
    # A run is written a whole group wide. What it spills past its end, the next overwrites.
    for run in range(runs):
        at, facet = facets.run_starts[run], facets.run_facets[run]
        u, v = numbers(wave.u, at), numbers(wave.v, at)
        flat = splat(column_of(facets.true_normals, facet), GROUP)
        normal = _blended(facets.normals, facet, u, v) if is_smooth else flat
        store_columns(wave.true_normal, at, flat)
        store_columns(wave.normal, at, normal)
        if is_textured:
            store_columns(wave.chart, at, _blended(facets.charts, facet, u, v))
    for at in range(0, wave.count if is_smooth else 0, GROUP):
        store_columns(wave.normal, at, unit(vectors(wave.normal, at)))


@inline
def _find_runs(facets: Facets, wave: Wave) -> tuple[int, int]:
    """Returns how many runs there are, and how many facets."""
    runs = count = 0
    for at in range(0, wave.count, GROUP):
        faces = numbers(wave.face, at)
        live = lane_bits(faces >= 0)
        starts = live & (lane_bits(faces != numbers(wave.face[1:], at)) << 1 | 1)
        while starts:
            start, starts = at + lowest_bit(starts), starts & starts - 1
            face = wave.face[start]
            facet = facets.known[face & KNOWN_FACES - 1]
            is_new = (facet >= count) | (facets.faces[facet] != face)
            facet = select(is_new, count, facet)
            facets.known[face & KNOWN_FACES - 1], facets.faces[count] = facet, face
            facets.run_starts[runs], facets.run_facets[runs] = start, facet
            runs, count = runs + 1, count + is_new
    return runs, count


@inline
def _set_up(
    world: World, placed: Placed, slot: int, facets: Facets, first: int, is_textured: bool
) -> None:
    meshes, model = world.meshes, world.meshes.models[placed.model]
    at = corners_of(meshes, model, numbers(facets.faces, first), 0.0, 0.0)
    points = meshes.points[model.points :]
    a = row_of(points, at.a)
    flat, area = normal_and_area(row_of(points, at.b) - a, row_of(points, at.c) - a)
    store_columns(facets.true_normals, first, normal_to_world(placed, flat))
    if model.normals != NONE:
        normals = meshes.normals[model.normals :]
        a = row_of(normals, at.a)
        per_u, per_v = row_of(normals, at.b) - a, row_of(normals, at.c) - a
        lean = (per_u + per_v) * (1 / 3)
        middle, side = agreeing(a + lean, flat)
        store_columns(facets.normals[0], first, stretched_normal(placed, middle - lean * side))
        store_columns(facets.normals[1], first, stretched_normal(placed, per_u * side))
        store_columns(facets.normals[2], first, stretched_normal(placed, per_v * side))
    if is_textured:
        uvs = uvs_of(meshes, model, material_of(world, slot).sampler.uv_set)
        scale = Vec3(world.bodies[world.slots[slot].body].u_scale, -1, 0)
        a, b, c = _uv_of(uvs, at.a), _uv_of(uvs, at.b), _uv_of(uvs, at.c)
        start = a * scale + Vec3(0, 1, texture_rate(placed, uvs, at, area))
        store_columns(facets.charts[0], first, start)
        store_columns(facets.charts[1], first, (b - a) * scale)
        store_columns(facets.charts[2], first, (c - a) * scale)


@inline
def _uv_of(uvs: Array, vertex: Ints) -> Vec3:
    return Vec3(uvs[vertex, 0], uvs[vertex, 1], 0)


@inline
def _blended(slopes: Array, facet: int, u: Floats, v: Floats) -> Vec3:
    per_u, per_v = column_of(slopes[1], facet), column_of(slopes[2], facet)
    return column_of(slopes[0], facet) + per_u * u + per_v * v
