"""From what each pixel has found to the picture: shading, fog, and the layers in front."""

from raylume.engines.raster.buffers import LANES, Strip, ThingScratch
from raylume.engines.raster.fragments import place_of
from raylume.engines.raster.layers import merged, stack_at
from raylume.engines.raster.shades import Fragments, lane_of, shade_of
from raylume.film.sums import add_sample, clear, light_in, pixels_of
from raylume.film.tone import toned
from raylume.scenes.frame import Canvas
from raylume.shading.lighting import fogged
from raylume.simd import (
    Array,
    Floats,
    Ints,
    Mask,
    Vec3,
    all_of,
    any_of,
    clamp,
    greater,
    inline,
    lane_bits,
    largest,
    lesser,
    load,
    load_some,
    lowest_bit,
    maximum,
    minimum,
    ramp,
    routine,
    row_of,
    select,
    splat,
    store,
    store_some,
    store_vectors,
    store_where,
)
from raylume.world.data import World
from raylume.world.encoding import decoded, encoded
from raylume.world.view import View


@routine
def finish_row(
    world: World, view: View, canvas: Canvas, scratch: ThingScratch, strip: Strip, row: int
) -> None:
    """It leaves the row's stacks empty, as the next strip needs them."""
    air, counts = world.air, scratch.layer_counts[stack_at(strip, strip.left, row) :]
    wants_only_pixels = not len(canvas.ids) + len(canvas.normals) + len(canvas.linear)
    for x in range(strip.left, strip.right, LANES):
        tags = load(strip.tags, place_of(strip, x, row), LANES)
        is_drawn, has_layers = tags != 0, counts[(x - strip.left) // LANES]
        if not (has_layers or any_of(is_drawn)):
            continue
        if has_layers or not wants_only_pixels or any_of(tags > 0):
            _finish_packet(world, view, canvas, scratch, strip, x, row, tags)
        elif len(canvas.pixels):
            nearness = load(strip.nearness, place_of(strip, x, row), LANES)
            is_one_face = all_of(tags == tags[0])
            if air.fog_rate and any_of(is_drawn & (nearness * air.fog_start < 1)):
                light = (
                    scratch.flats[~tags[0]].light if is_one_face else _flats(scratch, tags).light
                )
                pixels = _pixels(world, _fogged(world, light, nearness))
            else:
                pixels = (
                    scratch.flats[~tags[0]].pixel if is_one_face else _flats(scratch, tags).pixel
                )
            at = view.first_pixel + row * view.width + x
            _put(canvas.pixels, at, strip.right - x, is_drawn, pixels)


@inline
def _flats(scratch: ThingScratch, tags: Ints) -> Array:
    return scratch.flats[maximum(~tags, 0)]


@inline
def _fogged(world: World, light: Vec3, nearness: Floats) -> Vec3:
    return fogged(world.air, light, 1 / nearness)


@inline
def _pixels(world: World, light: Vec3) -> Ints:
    return encoded(toned(world.air, light), world.air.encoding)


@routine
def _finish_packet(
    world: World,
    view: View,
    canvas: Canvas,
    scratch: ThingScratch,
    strip: Strip,
    x: int,
    row: int,
    tags: Ints,
) -> None:
    at, count = view.first_pixel + row * view.width + x, strip.right - x
    own, has_details = place_of(strip, x, row), len(canvas.ids) + len(canvas.normals)
    nearness = load(strip.nearness, own, LANES)
    light, is_drawn = splat(Vec3(0, 0, 0), LANES), tags != 0
    if any_of(tags < 0):
        flats = _flats(scratch, tags)
        light = flats.light
        if has_details:
            _put_details(canvas, at, count, tags < 0, flats.id, flats.normal)
    waiting = lane_bits(tags > 0) if has_details or len(canvas.pixels) else 0
    while waiting:
        tag = tags[lowest_bit(waiting)]
        u, v = load(strip.us, own, LANES), load(strip.vs, own, LANES)
        found = Fragments(tags == tag, nearness, load(strip.faces, own, LANES), u, v)
        columns, rows = ramp(LANES) + (x + 0.5), splat(row + 0.5, LANES)
        shade = shade_of(world, view, scratch, tag - 1, columns, rows, found)
        light = select(found.shows, shade.light, light)
        if has_details:
            _put_details(canvas, at, count, found.shows, shade.id, shade.normal)
        waiting &= ~lane_bits(found.shows)
    if world.air.fog_rate:
        light = _fogged(world, light, nearness)

    number = stack_at(strip, x, row)
    if scratch.layer_counts[number]:
        stack, front = scratch.stacks[number], scratch.layers[number, 0].nearness
        store_where(strip.nearness, own, front > 0, front)
        _put_details(canvas, at, count, front > 0, stack.id, stack.normal)
        if len(canvas.pixels):
            _put_blended(world, canvas, scratch, number, at, count, is_drawn, light)
        scratch.layer_counts[number] = 0
    elif len(canvas.pixels):
        _put(canvas.pixels, at, count, is_drawn, _pixels(world, light))
        if len(canvas.linear):
            put_linear(world, canvas, at, count, is_drawn, light)


@routine
def _put_blended(
    world: World,
    canvas: Canvas,
    scratch: ThingScratch,
    number: int,
    at: int,
    count: int,
    is_drawn: Mask,
    light: Vec3,
) -> None:
    """Put a stack over `light`, or over the picture so far where nothing solid was drawn."""
    encoding, sums = world.air.encoding, scratch.sums
    behind, coverage = light_in(load_some(canvas.pixels, at, count, splat(0, LANES)), encoding)
    behind, coverage = select(is_drawn, light, behind), select(is_drawn, 1.0, coverage)
    front, passes = merged(scratch, number)
    shown = front + behind * passes
    if world.air.is_graded:  # The picture so far has been toned already.
        over = toned(world.air, select(is_drawn, shown, front))
        shown = select(is_drawn, over, over + behind * passes)
    uncovered = (1 - coverage) * (passes.x + passes.y + passes.z) * (1 / 3)
    clear(sums)
    # Light that is only added needs some coverage to show at all.
    add_sample(sums, shown, clamp(greater(1 - uncovered, largest(shown)), 0.0, 1.0))
    is_changed = is_drawn | (scratch.layers[number, 0].nearness > 0)
    _put(canvas.pixels, at, count, is_changed, pixels_of(sums, 1, encoding))
    if len(canvas.linear):
        if world.air.film_encoding == encoding:  # The sky may be brighter than its pixels.
            sky = row_of(canvas.linear, minimum(ramp(LANES), count - 1) + at)
            behind = select(is_drawn, light, sky)
        put_linear(world, canvas, at, count, is_changed, front + behind * passes)


@routine
def put_linear(world: World, canvas: Canvas, at: int, count: int, where: Mask, light: Vec3) -> None:
    if world.air.film_encoding != world.air.encoding:  # Levels and maps are shaded in levels.
        light = decoded(lesser(light, 1.0), world.air.film_encoding)
    _put_vectors(canvas.linear, at, count, where, light)


@inline
def _put(array: Array, at: int, count: int, where: Mask, packet: Ints) -> None:
    """It touches no more than `count` places, since the next may be another thread's."""
    if all_of(where):
        store(array, at, packet)
    else:
        store_some(array, at, count, select(where, packet, load_some(array, at, count, packet)))


@routine
def _put_details(canvas: Canvas, at: int, count: int, where: Mask, id: Ints, normal: Vec3) -> None:
    if len(canvas.ids):
        _put(canvas.ids, at, count, where, id)
    if len(canvas.normals):
        _put_vectors(canvas.normals, at, count, where, normal)


@routine
def _put_vectors(table: Array, at: int, count: int, where: Mask, vectors: Vec3) -> None:
    if all_of(where):
        store_vectors(table, at, count, vectors)
        return
    lanes = lane_bits(where & (ramp(LANES) < count))
    while lanes:
        lane = lowest_bit(lanes)
        row, vector = table[at + lane], lane_of(vectors, lane)
        row[0], row[1], row[2] = vector.x, vector.y, vector.z
        lanes &= lanes - 1
