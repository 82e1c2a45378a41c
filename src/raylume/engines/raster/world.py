"""A Quake map from the top: the world by its BSP tree, then whatever stands in it."""

import numpy as np

from raylume.engines.raster.band import Band, band_of, box_in_band
from raylume.engines.raster.data import MapRasteriser, Scratch, polygon_of
from raylume.engines.raster.depths import BLOCKS, write_world_depth
from raylume.engines.raster.face_lighting import gather_lights
from raylume.engines.raster.overlays import add_loose_face, draw_overlays
from raylume.engines.raster.pieces import list_veils
from raylume.engines.raster.polygons import is_front_seen, outline
from raylume.engines.raster.runs import cut_in, list_runs_again
from raylume.engines.raster.spans import is_any_uncovered, take_uncovered, take_void, uncover
from raylume.engines.raster.texturing import draw_runs
from raylume.engines.raster.things import prepare_things
from raylume.engines.raster.visibility import STACK_SIZE, is_seen, mark_visible, may_show
from raylume.scenes.frame import Canvas
from raylume.scenes.quake.pictures import FENCE
from raylume.simd import Vec3, inline, local, routine
from raylume.world.bsp import Bsp
from raylume.world.data import NONE, World
from raylume.world.view import View

_FACES_OF = 1 << 40
"""Added to a node's number on the stack: its near side is done, and its own faces are next."""


@inline
def prepare(stage: MapRasteriser, view: View, scratch: Scratch) -> int:
    world, state = stage.world, scratch.state
    mark_visible(world.bsp, view, scratch)
    state.thing_count = prepare_things(world, view, scratch.things, False)
    gather_lights(world, view, scratch, scratch.things.lights)
    if world.air.fog_rate:
        list_veils(world, state)
    if state.gamma != world.bsp.settings.gamma:
        state.gamma, state.cache_head = (
            world.bsp.settings.gamma,
            state.cache_head + len(scratch.cache),
        )
        for key in state.tile_keys:
            key[0] = 0
    state.block_shift = 4
    while view.width >> state.block_shift > BLOCKS:
        state.block_shift += 1
    return 0


@routine
def draw(stage: MapRasteriser, view: View, canvas: Canvas, scratch: Scratch, part: int) -> None:
    world, band, state = stage.world, band_of(view, canvas, scratch.nearness, part), scratch.state
    state.stamp, state.loose_count = state.stamp + 1, 0
    uncover(view, band, scratch)
    _walk_tree(world, view, band, scratch)
    if state.uncovered:
        take_void(view, band, scratch)
    in_world = state.polygon
    _cut_in_movers(world.bsp, view, band, scratch)
    count = state.polygon
    if count > in_world:
        list_runs_again(band, scratch)
    for number in range(count):
        polygon, state.polygon = scratch.polygons[number], number
        if polygon.run_count:
            draw_runs(
                world, view, band, scratch, scratch.runs[polygon.first_run :][: polygon.run_count]
            )
    state.polygon = count
    if len(band.depth):
        write_world_depth(view, band, scratch)
    draw_overlays(world, view, canvas, band, scratch)


@inline
def _walk_tree(world: World, view: View, band: Band, scratch: Scratch) -> None:
    """At each node: the side that the eye is on, the faces on the plane, then the far side."""
    bsp, stack, top, state = world.bsp, local(np.int64, STACK_SIZE), 1, scratch.state
    stack[0] = bsp.settings.root
    while top and state.uncovered:
        top -= 1
        child = stack[top]
        if child >= _FACES_OF:
            node = bsp.nodes[child - _FACES_OF]
            for number in range(node.first, node.first + node.count):
                if scratch.face_stamps[number] == state.stamp:
                    _place_face(world, view, band, scratch, number)
            continue
        node = bsp.nodes[child] if child >= 0 else bsp.leaves[~child]
        if not is_any_uncovered(scratch, *box_in_band(view, band, node.low, node.high)):
            continue
        if child < 0:
            scratch.leaf_stamps[~child] = state.stamp
            for number in bsp.marks[node.first : node.first + node.count]:
                scratch.face_stamps[number] = state.stamp
            continue
        scratch.node_stamps[child] = state.stamp
        side = int(not is_front_seen(view, view.eye, node.normal, node.distance, 0.0))
        stack[top] = node.children[1 - side]
        top += is_seen(scratch, stack[top])
        stack[top] = child + _FACES_OF
        top += node.count > 0
        stack[top] = node.children[side]
        top += is_seen(scratch, stack[top])


@inline
def _place_face(world: World, view: View, band: Band, scratch: Scratch, number: int) -> None:
    face, scratch.face_stamps[number] = world.bsp.faces[number], 0
    if not is_front_seen(view, view.eye, face.normal, face.distance, 0.001):
        return
    if face.kind == FENCE or face.alpha < 1:  # It waits for what is behind it.
        add_loose_face(scratch, number, NONE, face.alpha)
    elif _has_room(scratch) and outline(world.bsp, view, band, scratch, number, Vec3(0, 0, 0)):
        take_uncovered(view, scratch)


@inline
def _has_room(scratch: Scratch) -> bool:
    """Only a damaged map, which lists a face in two nodes, runs short. Two are kept spare."""
    return scratch.state.polygon < len(scratch.polygons) - 2


@inline
def _cut_in_movers(bsp: Bsp, view: View, band: Band, scratch: Scratch) -> None:
    for index in range(len(bsp.movers)):
        mover = bsp.movers[index]
        low, high = mover.low + mover.origin, mover.high + mover.origin
        if mover.is_hidden or not may_show(bsp, scratch, low, high):
            continue
        _, _, top, bottom = box_in_band(view, band, low - 1, high + 1)
        for number in range(mover.first_face, mover.first_face + mover.faces * (top < bottom)):
            face = bsp.faces[number]
            if not is_front_seen(view, view.eye - mover.origin, face.normal, face.distance, 0.001):
                continue
            if face.kind == FENCE or face.alpha * mover.alpha < 1:
                add_loose_face(scratch, number, index, face.alpha * mover.alpha)
            elif _has_room(scratch) and outline(bsp, view, band, scratch, number, mover.origin):
                polygon = polygon_of(scratch)
                polygon.shows_alternate = mover.shows_alternate
                cut_in(view, scratch)
                scratch.state.polygon += polygon.run_count > 0
