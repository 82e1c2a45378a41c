"""A band: the rows of a picture that one thread draws in one go."""

from typing import NamedTuple

from raylume.engines.raster.projecting import screen_box
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Vec3, inline, maximum, minimum, packet_width
from raylume.world.view import View

WIDTH = packet_width(2)


class Band(NamedTuple):
    """Its arrays run from the picture's first pixel to the band's last, or are empty."""

    top: int
    bottom: int
    pixels: Array
    depth: Array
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
        canvas.depth[start:stop] if len(canvas.depth) else canvas.depth,
        canvas.ids[start:stop] if len(canvas.ids) else canvas.ids,
        canvas.normals[start:stop] if len(canvas.normals) else canvas.normals,
        nearness,
    )


@inline
def box_in_band(view: View, band: Band, low: Vec3, high: Vec3) -> tuple[int, int, int, int]:
    """The part of a band that a box of the world may cover: left, right, top, bottom."""
    left, right, top, bottom = screen_box(view, low, high)
    return left, right, maximum(top, band.top), minimum(bottom, band.bottom)
