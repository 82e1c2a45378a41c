"""The surfaces under a wave: the steps of `surface_at`, each for the whole wave in turn."""

from raylume.engines.raster.buffers import ThingScratch
from raylume.engines.raster.facets import blend_corners
from raylume.engines.raster.lookups import find_sharpest, read_texture
from raylume.engines.raster.projecting import ray_slopes
from raylume.engines.raster.waves import GROUP, Wave, is_live, numbers, vectors
from raylume.query.wrapping import shape_uv
from raylume.shading.checker import ANY_AXIS, checker, checker_phase
from raylume.shading.surface import (
    Hit,
    Surface,
    checkered,
    has_vertex_paint,
    paint_of,
    shape_normal,
    terrain_light,
    vertex_paint,
    with_fullbrights,
)
from raylume.shading.surroundings import has_terrain
from raylume.simd import (
    INF,
    Floats,
    Vec3,
    dot,
    greater,
    inline,
    length,
    lesser,
    maximum,
    routine,
    select,
    splat,
    store,
    store_columns,
)
from raylume.world.attributes import Corners, corners_of, material_of, texture_of
from raylume.world.data import LINES, MESH, NONE, POINTS, MaterialRecord, World
from raylume.world.placed import Placed
from raylume.world.view import View, sample_size


@inline
def find_surfaces(world: World, view: View, scratch: ThingScratch, placed: Placed) -> None:
    wave, material = scratch.wave, material_of(world, scratch.wave.slot)
    is_textured = material.texture != NONE and placed.kind != LINES
    _find_hits(view, material, wave, placed.kind == MESH)
    if placed.kind == MESH:
        is_textured &= world.meshes.models[placed.model].uvs != NONE
        blend_corners(world, placed, scratch.facets, wave, is_textured)
    elif placed.kind < MESH:
        _on_shape(world, placed, wave, is_textured)
    else:
        _on_cloud(placed, wave)
    _paint(world, placed, material, wave, is_textured)
    _surround(world, view, placed, material, wave)
    if material.checker_rate:
        _add_checker(view, material, wave)
    _identify(world, placed, wave)


@inline
def hit_in(wave: Wave, at: int) -> Hit:
    return Hit(
        wave.slot,
        maximum(numbers(wave.face, at), 0),
        numbers(wave.u, at),
        numbers(wave.v, at),
        vectors(wave.point, at),
        vectors(wave.direction, at),
        numbers(wave.footprint, at),
    )


@inline
def surface_in(wave: Wave, at: int, opacity: float) -> Surface:
    zero = splat(0.0, GROUP)
    return Surface(
        vectors(wave.normal, at),
        vectors(wave.true_normal, at),
        zero,
        vectors(wave.color, at),
        numbers(wave.alpha, at) * opacity,
        zero,
        vectors(wave.ambient, at),
        numbers(wave.id, at),
    )


@inline
def _find_hits(view: View, material: MaterialRecord, wave: Wave, is_mesh: bool) -> None:
    # Plain materials keep the softer textures that they have at one sample.
    size = sample_size(view, view.samples if material.is_physical else 1)
    across, down = ray_slopes(view)
    center, forward, is_orthographic = (
        (view.center_x, view.center_y),
        view.forward,
        view.is_orthographic,
    )
    for at in range(0, wave.count, GROUP):
        spot = vectors(wave.spots, at)
        aside, depth = across * (spot.x - center[0]) + down * (spot.y - center[1]), 1 / spot.z
        if is_orthographic:
            point, direction, scale = (
                aside + forward * depth,
                splat(forward, GROUP),
                splat(1.0, GROUP),
            )
        else:
            step = aside + forward
            point, direction, scale = step * depth, step * (1 / length(step)), depth
        store_columns(wave.point, at, point)
        store_columns(wave.direction, at, direction)
        store(wave.footprint, at, select(is_live(wave, at), scale * size, INF))
        if is_mesh:
            store(wave.u, at, _share(numbers(wave.u, at) * scale))
            store(wave.v, at, _share(numbers(wave.v, at) * scale))


@inline
def _share(weight: Floats) -> Floats:
    return lesser(greater(weight, 0.0), 1.0)


@inline
def _on_shape(world: World, placed: Placed, wave: Wave, is_textured: bool) -> None:
    for at in range(0, wave.count, GROUP):
        hit = hit_in(wave, at)
        normal = shape_normal(placed, hit.slot, hit.face, hit.point)
        store_columns(wave.normal, at, splat(normal, GROUP))
        store_columns(wave.true_normal, at, splat(normal, GROUP))
    for at in range(0, wave.count if is_textured else 0, GROUP):
        hit = hit_in(wave, at)
        u, v, rate = shape_uv(world, placed, hit.slot, hit.face, hit.point, hit.direction)
        store_columns(wave.chart, at, Vec3(u, v, rate))


@inline
def _on_cloud(placed: Placed, wave: Wave) -> None:
    """Points and lines face whoever looks at them."""
    rate = 1 / maximum(placed.thickness, 1e-20)
    for at in range(0, wave.count, GROUP):
        hit = hit_in(wave, at)
        store_columns(wave.normal, at, -hit.direction)
        store_columns(wave.true_normal, at, -hit.direction)
        store_columns(wave.chart, at, Vec3(hit.u, 1 - hit.v, rate))


@inline
def _paint(
    world: World, placed: Placed, material: MaterialRecord, wave: Wave, is_textured: bool
) -> None:
    """Fill in the colour and the alpha, without a checker."""
    color = Vec3(1, 1, 1) if material.checker_rate else material.color
    if is_textured:
        find_sharpest(wave)
        read_texture(world.atlas, material.sampler, texture_of(placed, material), wave, wave.texel)
        encoding = world.air.encoding
        for at in range(0, wave.count, GROUP):
            paint, alpha = paint_of(material, numbers(wave.texel, at), encoding)
            store_columns(wave.color, at, paint * color)
            store(wave.alpha, at, alpha)
    else:
        for at in range(0, wave.count, GROUP):
            store_columns(wave.color, at, splat(color, GROUP))
            store(wave.alpha, at, splat(1.0, GROUP))
    if placed.kind >= MESH and has_vertex_paint(world.meshes.models[placed.model]):
        _paint_from_vertices(world, placed, wave)


@routine
def _paint_from_vertices(world: World, placed: Placed, wave: Wave) -> None:
    for at in range(0, wave.count, GROUP):
        hit, model = hit_in(wave, at), world.meshes.models[placed.model]
        if placed.kind == POINTS:  # A point is its own vertex, which spares a scattered read.
            corners = Corners(hit.face, hit.face, hit.face, hit.u, hit.v)
        else:
            corners = corners_of(world.meshes, model, hit.face, hit.u, hit.v)
        paint, alpha = vectors(wave.color, at), numbers(wave.alpha, at)
        paint, alpha = vertex_paint(world, placed, hit.slot, corners, paint, alpha)
        store_columns(wave.color, at, paint)
        store(wave.alpha, at, alpha)


@inline
def _surround(
    world: World, view: View, placed: Placed, material: MaterialRecord, wave: Wave
) -> None:
    ambient = splat(world.air.ambient, GROUP)
    for at in range(0, wave.count, GROUP):
        store_columns(wave.ambient, at, ambient)
    for at in range(0, wave.count if has_terrain(world) else 0, GROUP):
        normals = vectors(wave.normal, at), vectors(wave.true_normal, at)
        share = terrain_light(world, view.eye, placed, hit_in(wave, at), *normals)
        store_columns(wave.ambient, at, ambient * share)
    for at in range(0, wave.count if material.has_fullbrights else 0, GROUP):
        light, alpha = with_fullbrights(vectors(wave.ambient, at), numbers(wave.alpha, at))
        store_columns(wave.ambient, at, light)
        store(wave.alpha, at, alpha)


@inline
def _add_checker(view: View, material: MaterialRecord, wave: Wave) -> None:
    rate, phase = material.checker_rate, checker_phase(material.checker_rate, view.eye)
    for at in range(0, wave.count, GROUP):
        hit, normal = hit_in(wave, at), vectors(wave.true_normal, at)
        facing = dot(hit.direction, normal)
        square = checker(
            rate, phase, hit.point, hit.direction, normal, ANY_AXIS, facing, hit.footprint
        )
        store_columns(wave.color, at, vectors(wave.color, at) * checkered(material, square)[0])


@inline
def _identify(world: World, placed: Placed, wave: Wave) -> None:
    id = splat(world.bodies[world.slots[wave.slot].body].id, GROUP)
    first = world.meshes.models[placed.model].face_ids if placed.kind >= MESH else NONE
    for at in range(0, wave.count, GROUP):
        store(
            wave.id,
            at,
            id if first == NONE else world.meshes.face_ids[hit_in(wave, at).face + first],
        )
