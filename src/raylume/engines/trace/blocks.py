"""The camera's rays through a whole block of pixels, against a mesh.

They walk its tree once, as one beam. Each triangle is then brought into the picture, where its
bounds tell which of the block's squares need try it.
"""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.engines.trace.crossings import coarse_reach, crossing_of, is_through, weights_of
from raylume.engines.trace.data import BLOCK, SIDE, SKY, WIDTH, Probe, Scratch, Tracer
from raylume.engines.trace.lens import camera_rays, corner_points
from raylume.engines.trace.triangles import beam_through, bound_triangles, take_triangle
from raylume.query.data import STACK_SIZE, Leaf
from raylume.query.walking import DONE, entering, next_leaf
from raylume.shading.lighting import FAR
from raylume.simd import (
    Array,
    Ints,
    Record,
    Vec3,
    any_of,
    ceil_int,
    clamp,
    cross,
    dot,
    floor_int,
    greatest,
    inline,
    lane_bits,
    largest,
    length,
    load,
    load_columns,
    local,
    lowest_bit,
    ramp,
    routine,
    select,
    smallest,
    store,
)
from raylume.world.data import MESH
from raylume.world.placed import Placed, to_own_axes
from raylume.world.view import View

_LEAVES_A_RAY = 2
"""Where the beam takes in more leaves than this, the mesh is left to the packets."""
_MARGIN = 0.01
"""In pixels. It is far more than rounding moves a corner that is within the block."""


class Projection(NamedTuple):
    """From a mesh's own axes to the camera's, with x and y scaled to pixels at depth 1."""

    own_eye: Vec3
    row_x: Vec3
    row_y: Vec3
    row_z: Vec3
    column: float  # of the view's axis, from the centre of the first pixel
    row: float
    handedness: float  # negative if the mesh is mirrored
    coarse_within: float  # as `coarse_reach` gives it


class Corner(Record):
    """Of four triangles. It shows `x / w` columns and `y / w` rows from the first pixel."""

    x: Annotated[Array, np.float32, 4]
    y: Annotated[Array, np.float32, 4]
    w: Annotated[Array, np.float32, 4]
    depth: Annotated[Array, np.float32, 4]  # beyond the near plane


@routine
def meet_meshes(
    stage: Tracer, view: View, scratch: Scratch, left: int, top: int, side: int
) -> None:
    """Meet the meshes that the survey found in sight, and strike them off its list."""
    survey, leg, kept = scratch.survey, scratch.survey.legs[0], 0
    survey.side = side
    for number in range(leg.count):
        index = leg.nearby[number]
        if scratch.placed[index].kind == MESH and not _is_fine(stage, view, scratch.placed[index]):
            if not survey.has_first_hits:
                _start(scratch, side)
            if _meet_mesh(stage, view, scratch, scratch.placed[index], left, top):
                continue
        leg.nearby[kept] = index
        kept += 1
    if survey.has_first_hits:
        leg.count = kept


@inline
def choose_square(scratch: Scratch, x: int, y: int) -> None:
    """Say which pixel the next packet begins at."""
    within = scratch.survey.side - 1
    scratch.survey.square = (y & within) + (x & within) // SIDE


@inline
def take_first_hits(scratch: Scratch, probe: Probe) -> None:
    """Give the camera's rays what `meet_meshes` found for them, where that is nearer."""
    found = scratch.first_hits[scratch.survey.square]
    distance = found.distance / dot(probe.direction, scratch.view.forward)
    nearer, kept = (distance, found.slot), (probe.distance, probe.slot)
    probe.distance, probe.slot = select(distance < probe.distance, nearer, kept)
    probe.face, probe.u, probe.v = found.face, found.u, found.v


@inline
def _is_fine(stage: Tracer, view: View, mesh: Placed) -> bool:
    """Whether its triangles are so small in the picture that most of them fall between the rays."""
    distance = 1.0 if view.is_orthographic else length(mesh.center)
    across = mesh.radius * view.focal_x
    return stage.forest.trees[mesh.model].leaf_count * distance * distance > across * across


@inline
def _start(scratch: Scratch, side: int) -> None:
    scratch.survey.has_first_hits = True
    is_used = ((ramp(WIDTH) & 3) * SIDE < side) & ((ramp(WIDTH) >> 2) * SIDE < side)
    store(scratch.survey.furthest, 0, select(is_used, FAR, 0.0))
    for found in scratch.first_hits:
        found.distance, found.slot = FAR, SKY


@inline
def _meet_mesh(
    stage: Tracer, view: View, scratch: Scratch, mesh: Placed, left: int, top: int
) -> bool:
    """False if it gave up. What it has found by then still holds."""
    side, furthest = scratch.survey.side, scratch.survey.furthest
    beam = beam_through(mesh, camera_rays(view, corner_points(view, left, top, side, side)))
    projection, tree = _projection(view, mesh, left, top), stage.forest.trees[mesh.model]
    stack, bounds = local(np.int64, STACK_SIZE), local(np.float32, 24)
    stack[0], height = 0, 1
    for _ in range(side * side * _LEAVES_A_RAY):
        limit = greatest(load(furthest, 0, WIDTH))
        number, height = next_leaf(stage.forest.nodes[tree.nodes :], beam, stack, height, limit)
        if number == DONE:
            return True
        leaf = stage.forest.leaves[tree.leaves + number]
        bound_triangles(leaf, bounds, True)
        places = entering(beam, bounds, limit)[1]
        if places and not _meet_leaf(stage, view, scratch, mesh, projection, leaf, places):
            break
    return False


@inline
def _projection(view: View, mesh: Placed, left: int, top: int) -> Projection:
    right, down = to_own_axes(mesh, view.right), to_own_axes(mesh, -view.up)
    forward = to_own_axes(mesh, view.forward)
    per_volume = 1 / dot(right, cross(down, forward))
    return Projection(
        mesh.own_eye,
        cross(down, forward) * (per_volume * view.focal_x),
        cross(forward, right) * (per_volume * view.focal_y),
        cross(right, down) * per_volume,
        view.center_x - left - 0.5,
        view.center_y - top - 0.5,
        1.0 if per_volume > 0 else -1.0,
        coarse_reach(mesh),
    )


@inline
def _project(view: View, projection: Projection, rows: Array, corner: Corner) -> None:
    point = load_columns(rows, 0, ramp(4)) - projection.own_eye
    depth = dot(point, projection.row_z)
    w = select(view.is_orthographic != 0, 1.0, depth)
    store(corner.x, 0, dot(point, projection.row_x) + w * projection.column)
    store(corner.y, 0, dot(point, projection.row_y) + w * projection.row)
    store(corner.w, 0, w)
    store(corner.depth, 0, depth - view.near)


@inline
def _together(first: Array, second: Array, third: Array) -> Vec3:
    return Vec3(load(first, 0, 4), load(second, 0, 4), load(third, 0, 4))


@inline
def _meet_leaf(
    stage: Tracer,
    view: View,
    scratch: Scratch,
    mesh: Placed,
    projection: Projection,
    leaf: Leaf,
    places: int,
) -> bool:
    """False if a hit is so near, on a mesh so large, that only a packet's exact test will do."""
    corners, covered = local(Corner, 3), local(np.int32, 4)
    for number in range(3):
        _project(view, projection, leaf.corners[number], corners[number])
    a, b, c, furthest = corners[0], corners[1], corners[2], scratch.survey.furthest
    store(covered, 0, _squares_under(a, b, c))
    coarse_within = projection.coarse_within
    places &= lane_bits(load(covered, 0, 4) != 0)
    while places:
        place, places = lowest_bit(places), places & (places - 1)
        squares, depths = covered[place], Vec3(a.depth[place], b.depth[place], c.depth[place])
        nearest = smallest(depths)
        while squares:
            square, squares = lowest_bit(squares), squares & (squares - 1)
            if nearest >= furthest[square]:
                continue
            weights = weights_of(
                _seen(a, place, square), _seen(b, place, square), _seen(c, place, square)
            )
            is_inside, found = is_through(weights), scratch.first_hits[square]
            depth, u, v, _ = crossing_of(weights, depths, 0.0, 1.0)
            if nearest < coarse_within and any_of(is_inside & (abs(depth) < coarse_within)):
                return False
            crossing = depth, u, v, weights.signed * projection.handedness < 0
            take_triangle(stage, mesh, leaf, place, found, is_inside, crossing, False)
            furthest[square] = greatest(found.distance)
    return True


@inline
def _seen(corner: Corner, place: int, square: int) -> Vec3:
    """One triangle's corner, sheared for each ray of a square."""
    column, row = (ramp(WIDTH) & 3) + (square & 3) * SIDE, (ramp(WIDTH) >> 2) + (square & 12)
    w = corner.w[place]
    return Vec3(corner.x[place] - column * w, corner.y[place] - row * w, 0)


@inline
def _squares_under(a: Corner, b: Corner, c: Corner) -> Ints:
    """For each triangle, a bit for each square that has a pixel's centre within its bounds."""
    w = _together(a.w, b.w, c.w)
    left, right = _pixels_between(_together(a.x, b.x, c.x) / w)
    top, bottom = _pixels_between(_together(a.y, b.y, c.y) / w)
    columns = (2 << (right >> 2 & 3)) - (1 << (left >> 2 & 3))
    rows = (16 << (bottom & 12)) - (1 << (top & 12)) & 0x1111
    squares = select((left <= right) & (top <= bottom), columns * rows, 0)
    return select(
        smallest(w) > 0, squares, 0xFFFF
    )  # One that reaches behind the eye has no bounds.


@inline
def _pixels_between(places: Vec3) -> tuple[Ints, Ints]:
    """The first and the last of the block's, along one axis."""
    first = ceil_int(clamp(smallest(places) - _MARGIN, 0.0, BLOCK))
    return first, floor_int(clamp(largest(places) + _MARGIN, -1.0, BLOCK - 1))
