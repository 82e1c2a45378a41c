"""A Quake map from the top: the world by its BSP tree, then whatever stands in it."""

import numpy as np

from raylume.engines.raster.band import ORTHOGRAPHIC, WIDTH, Band, band_of, screen_box, write_depth
from raylume.engines.raster.data import MapRasteriser, Scratch
from raylume.engines.raster.polygons import outline
from raylume.engines.raster.spans import (
    clear_uncovered,
    draw_uncovered,
    draw_where_nearer,
    is_any_uncovered,
    uncover,
)
from raylume.engines.raster.things import Region, box_of_things, draw_things, prepare_things
from raylume.engines.raster.visibility import STACK_SIZE, is_seen, mark_visible, touches_seen_leaf
from raylume.scenes.frame import Canvas
from raylume.scenes.quake.pictures import FENCE
from raylume.simd import Vec3, any_of, dot, floor, inline, load, local, minimum, routine
from raylume.world.bsp import Bsp, Face
from raylume.world.data import World
from raylume.world.view import View

_FACES_OF = 1 << 40
"""Added to a node's number on the stack: its near side is done, and its own faces are next."""


@inline
def prepare(stage: MapRasteriser, view: View, scratch: Scratch) -> int:
    bsp = stage.world.bsp
    mark_visible(bsp, scratch, view.eye)
    count = prepare_things(stage.world, view, scratch.things, False)
    for shown in scratch.things.shown[:count]:
        shown.is_culled = not touches_seen_leaf(bsp, scratch, shown.low, shown.high)
    tenths = int(floor(view.time * 10))
    for style in range(len(bsp.styles)):
        values = bsp.styles[style]
        scratch.state.strengths[style] = values[1 + tenths % values[0] if values[0] > 1 else 1]
    return ORTHOGRAPHIC if view.is_orthographic else 0


@routine
def draw(stage: MapRasteriser, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    world, bsp = stage.world, stage.world.bsp
    band, state = band_of(view, canvas, scratch.nearness, part), scratch.state
    region = Region(0, view.width, band.top, band.bottom, scratch.nearness, 0, view.width)
    _, _, top, bottom = box_of_things(scratch.things, region)
    has_things = top < bottom or _visit_movers(world, view, band, scratch, False)
    has_geometry = len(canvas.depth) | len(canvas.ids) | len(canvas.normals)
    state.keeps_depth = has_things | state.sees_fences | has_geometry
    state.stamp, state.fence_count = state.stamp + 1, 0
    uncover(view, band, scratch)
    _draw_tree(bsp, view, band, scratch)
    clear_uncovered(view, band, scratch)
    for number in scratch.fences[: state.fence_count]:
        _draw_loose_face(bsp, view, band, scratch, number, view.eye)
    if has_things:
        _visit_movers(world, view, band, scratch, True)
        draw_things(world, view, canvas, scratch.things, region)
    write_depth(view, canvas, band)


@inline
def _draw_tree(bsp: Bsp, view: View, band: Band, scratch: Scratch) -> None:
    """At each node: the side that the eye is on, the faces on the plane, then the far side."""
    stack, top, state = local(np.int64, STACK_SIZE), 1, scratch.state
    stack[0] = bsp.settings.root
    while top and state.uncovered:
        top -= 1
        child = stack[top]
        if child >= _FACES_OF:
            node = bsp.nodes[child - _FACES_OF]
            for number in range(node.first, node.first + node.count):
                if scratch.face_stamps[number] == state.stamp:
                    _draw_world_face(bsp, view, band, scratch, number)
            continue
        node = bsp.nodes[child] if child >= 0 else bsp.leaves[~child]
        if not is_any_uncovered(scratch, *screen_box(view, band, node.low, node.high)):
            continue
        if child < 0:
            for number in bsp.marks[node.first : node.first + node.count]:
                scratch.face_stamps[number] = state.stamp
            continue
        side = int(dot(view.eye, node.normal) <= node.distance)
        stack[top] = node.children[1 - side]
        top += is_seen(scratch, stack[top])
        stack[top] = child + _FACES_OF
        top += node.count > 0
        stack[top] = node.children[side]
        top += is_seen(scratch, stack[top])


@inline
def _faces_eye(face: Face, eye: Vec3) -> bool:
    return dot(face.normal, eye) - face.distance > 0.001


@inline
def _draw_world_face(bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int) -> None:
    face, state = bsp.faces[number], scratch.state
    scratch.face_stamps[number] = 0
    if not _faces_eye(face, view.eye):
        return
    if face.kind == FENCE:  # It hides nothing for certain, so it waits for what is behind it.
        scratch.fences[minimum(state.fence_count, len(scratch.fences) - 1)] = number
        state.fence_count = minimum(state.fence_count + 1, len(scratch.fences))
    elif outline(bsp, view, band, scratch, face, view.eye):
        draw_uncovered(bsp, view, band, scratch, number)


@routine
def _draw_loose_face(
    bsp: Bsp, view: View, band: Band, scratch: Scratch, number: int, eye: Vec3
) -> None:
    face = bsp.faces[number]
    if _faces_eye(face, eye) and outline(bsp, view, band, scratch, face, eye):
        draw_where_nearer(bsp, view, band, scratch, number)


@routine
def _visit_movers(world: World, view: View, band: Band, scratch: Scratch, draws: bool) -> bool:
    """Whether any brush entity may show. With `draws`, draw them too."""
    bsp = world.bsp
    for mover in bsp.movers:
        if _may_show(
            bsp, view, band, scratch, mover.low + mover.origin, mover.high + mover.origin, draws
        ):
            if not draws:
                return True
            for number in range(mover.first_face, mover.first_face + mover.faces):
                _draw_loose_face(bsp, view, band, scratch, number, view.eye - mover.origin)
    return False


@inline
def _may_show(
    bsp: Bsp, view: View, band: Band, scratch: Scratch, low: Vec3, high: Vec3, has_depth: bool
) -> bool:
    left, right, top, bottom = screen_box(view, band, low - 1, high + 1)
    if top >= bottom or not touches_seen_leaf(bsp, scratch, low, high):
        return False
    middle, half = (low + high) * 0.5, (high - low) * 0.5 + 1
    depth = dot(middle - view.eye, view.forward) - dot(half, abs(view.forward))
    if not has_depth or depth <= 0:
        return True
    for row in range(top, bottom):
        for x in range(left, right, WIDTH):
            if any_of(abs(load(band.nearness, row * view.width + x, WIDTH)) < 1 / depth):
                return True
    return False
