"""A band: the rows of a picture that one thread draws in one go."""

from typing import NamedTuple

from raylume.scenes.frame import Canvas
from raylume.simd import (
    Array,
    Mask,
    Vec3,
    all_of,
    any_of,
    dot,
    greatest,
    inline,
    least,
    load,
    maximum,
    minimum,
    packet_width,
    ramp,
    select,
    splat,
    store_some,
    store_some_where,
    truncate,
    width_of,
)
from raylume.world.view import View

WIDTH = packet_width(2)
ORTHOGRAPHIC = 1
REFUSALS = {ORTHOGRAPHIC: 'the rasteriser cannot draw an orthographic view; engine="trace" can'}


class Band(NamedTuple):
    """Its arrays run from the picture's first pixel to the band's last."""

    top: int
    bottom: int
    pixels: Array
    ids: Array
    normals: Array
    nearness: Array  # 1 / depth; 0 where nothing is, and negated for the sky


@inline
def count_parts(width: int, height: int, threads: int) -> int:
    """Each band goes through the geometry again, so there are only as many as threads."""
    return minimum(threads, height)


@inline
def band_of(view: View, canvas: Canvas, nearness: Array, part: int) -> Band:
    top, bottom = view.height * part // view.parts, view.height * (part + 1) // view.parts
    start, stop = view.first_pixel, view.first_pixel + bottom * view.width
    return Band(
        top,
        bottom,
        canvas.pixels[start:stop] if len(canvas.pixels) else canvas.pixels,
        canvas.ids[start:stop] if len(canvas.ids) else canvas.ids,
        canvas.normals[start:stop] if len(canvas.normals) else canvas.normals,
        nearness,
    )


@inline
def to_screen(view: View, offset: Vec3) -> Vec3:
    """From a vector in the world: column and row, both times the depth, and the depth."""
    depth = dot(offset, view.forward)
    column = dot(offset, view.right) * view.focal_x + depth * view.center_x
    return Vec3(column, depth * view.center_y - dot(offset, view.up) * view.focal_y, depth)


@inline
def screen_box(view: View, band: Band, low: Vec3, high: Vec3) -> tuple[int, int, int, int]:
    """The part of a band that a box of the world may cover: left, right, top, bottom."""
    corner = ramp(8)
    low, high = low - view.eye, high - view.eye
    x, y = select(corner & 1 == 0, low.x, high.x), select(corner & 2 == 0, low.y, high.y)
    at = to_screen(view, Vec3(x, y, select(corner & 4 == 0, low.z, high.z)))
    is_ahead = at.z > 1e-30
    left, right, top, bottom = 0, view.width, band.top, band.bottom
    if all_of(is_ahead):
        columns, rows = at.x / at.z, at.y / at.z
        left = maximum(truncate(least(columns)), left)
        right = minimum(truncate(greatest(columns)) + 1, right)
        top = maximum(truncate(least(rows)), top)
        bottom = minimum(truncate(greatest(rows)) + 1, bottom)
    elif not (
        any_of(is_ahead)
        & any_of(at.x > 0)
        & any_of(at.x < at.z * right)
        & any_of(at.y > at.z * top)
        & any_of(at.y < at.z * bottom)
    ):
        right = 0
    return left, right, top, bottom if left < right else 0


@inline
def mark_geometry(band: Band, at: int, stop: int, where: Mask, id: int, normal: Vec3) -> None:
    """Write a packet of ids and normals, if they are wanted, up to `stop`."""
    if len(band.ids):
        store_some_where(band.ids[:stop], at, where, splat(id, width_of(where)))
    for lane in range(minimum(width_of(where), stop - at) if len(band.normals) else 0):
        if where[lane]:
            row = band.normals[at + lane]
            row[0], row[1], row[2] = normal.x, normal.y, normal.z


@inline
def write_depth(view: View, canvas: Canvas, band: Band) -> None:
    stop = band.bottom * view.width
    for at in range(band.top * view.width, stop if len(canvas.depth) else 0, WIDTH):
        depth = 1 / maximum(load(band.nearness, at, WIDTH), 0.0)
        store_some(canvas.depth, view.first_pixel + at, stop - at, depth)
