"""Sweeps against a world's things, and what fills a point among them. The forest finds them."""

import numpy as np

from raylume.query.contacts import (
    THING,
    Block,
    Contact,
    Probe,
    meet_block,
    nearer,
    no_contact,
    normalised,
    short_of,
    stuck_in,
)
from raylume.query.convex import Piece, cylinder_reach, meet_piece
from raylume.query.data import STACK_SIZE, Leaf
from raylume.query.forest import Forest
from raylume.scenes.quake.hulls import WATER
from raylume.scenes.quake.lumps import EMPTY, SOLID
from raylume.simd import (
    INF,
    Array,
    Vec3,
    clamp,
    cross,
    dot,
    inline,
    lane_bits,
    largest,
    length,
    load,
    local,
    lowest_bit,
    maximum,
    minimum,
    routine,
    smallest,
    with_sign,
)
from raylume.world.billboards import level_east
from raylume.world.data import BOX, CYLINDER, LIQUID, MESH, PLANE, SPRITE, Body, World

_DONE = -1
_PADDING = 1.001
_PLANE_GAP, _ROOM_GAP = 1e-7, 1e-3
_HALVINGS = 24


@inline
def is_solid_body(body: Body) -> bool:
    has_surface = 0 < body.kind <= MESH or body.kind == SPRITE
    return has_surface and not (body.is_hidden or body.is_terrain or body.passage)


@inline
def to_own(body: Body, vector: Vec3) -> Vec3:
    """A vector in a body's own axes. It is not finite if the body is flat."""
    x, y, z = body.axis_x, body.axis_y, body.axis_z
    own = Vec3(dot(vector, cross(y, z)), dot(vector, cross(z, x)), dot(vector, cross(x, y)))
    return own / dot(x, cross(y, z))


@inline
def from_own(body: Body, own: Vec3) -> Vec3:
    return body.axis_x * own.x + body.axis_y * own.y + body.axis_z * own.z


@routine
def _next_leaf(nodes: Array, low: Vec3, high: Vec3, stack: Array, top: int) -> tuple[int, int]:
    """The next leaf whose box meets this one, or _DONE, and the stack's new top."""
    while top:
        top -= 1
        if stack[top] < 0:
            return ~stack[top], top
        node = nodes[stack[top]]
        planes = node.planes.flat
        lows = Vec3(load(planes, 0, 4), load(planes, 4, 4), load(planes, 8, 4))
        highs = Vec3(load(planes, 12, 4), load(planes, 16, 4), load(planes, 20, 4))
        places = lane_bits((largest(lows - high) <= 0) & (smallest(highs - low) >= 0))
        while places:
            stack[top], top = node.children[lowest_bit(places)], top + 1
            places &= places - 1
    return _DONE, 0


@inline
def _corner(leaf: Leaf, corner: int, place: int) -> Vec3:
    rows = leaf.corners[corner]
    return Vec3(rows[0, place], rows[1, place], rows[2, place])


@routine
def sweep_things(world: World, forest: Forest, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    nearest, top = no_contact(), forest.top
    for number in forest.planes:
        if is_solid_body(world.bodies[number]):
            nearest = nearer(nearest, _meet_plane(world, number, probe, start, motion))
    half = (abs(motion) * 0.5 + abs(world.up) * probe.half_height + probe.radius) * _PADDING
    middle = start + motion * 0.5 - forest.crown.center
    stack, count = local(np.int64, STACK_SIZE), int(top.counts[0] > 0)
    stack[0] = 0
    while count:
        leaf, count = _next_leaf(top.nodes, middle - half, middle + half, stack, count)
        if leaf == _DONE:
            break
        number = top.order[top.leaves[leaf, 0]]
        body = world.bodies[number]
        if not is_solid_body(body):
            continue
        if body.kind == MESH:
            contact = _meet_mesh(world, forest, number, probe, start, motion, half)
        elif body.kind == SPRITE:
            contact = _meet_sprite(world, number, probe, start, motion)
        else:
            contact = _meet_shape(world, number, probe, start, motion)
        nearest = nearer(nearest, contact)
    return nearest


@inline
def _meet_plane(world: World, number: int, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    body = world.bodies[number]
    normal = normalised(cross(body.axis_x, body.axis_y))
    normal *= with_sign(1.0, dot(start - body.position, normal))
    apart = dot(start - body.position - cylinder_reach(probe, world.up, normal), normal)
    approach = -dot(normal, motion)
    if apart < 0:
        return stuck_in(probe, THING, number)
    if apart >= approach:
        return no_contact()
    gap = _PLANE_GAP * probe.radius + 1e-15 * largest(abs(start))
    return short_of(apart / approach, normal, motion, gap, THING, number)


@routine
def meet_post(
    up: Vec3, foot: Vec3, radius: float, height: float, probe: Probe, motion: Vec3
) -> Contact:
    """Against another upright cylinder, whose foot is given from the probe's start."""
    east = level_east(up)
    north = cross(up, east)
    low = Vec3(dot(foot, east), dot(foot, north), dot(foot, up))
    level = Vec3(dot(motion, east), dot(motion, north), dot(motion, up))
    post = Block(low, low + Vec3(0, 0, height), 0)
    met = meet_block(post, radius, THING, probe, Vec3(0, 0, 0), level)
    normal = east * met.normal.x + north * met.normal.y + up * met.normal.z
    return Contact(met.fraction, normal, met.kind, 0, met.is_stuck)


@inline
def _meet_sprite(world: World, number: int, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    sprite = world.sprites[world.bodies[number].sprite]
    radius, height = sprite.reach * sprite.scale, 2 * sprite.rise * sprite.scale
    met = meet_post(world.up, sprite.position - start, radius, height, probe, motion)
    return Contact(met.fraction, met.normal, met.kind, number, met.is_stuck)


@inline
def _meet_shape(world: World, number: int, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    """A box is its six sides. Any shape may be a room."""
    body, nearest = world.bodies[number], no_contact()
    center, x, y, z = body.position - start, body.axis_x, body.axis_y, body.axis_z
    if (
        body.kind != BOX
        and _is_in_shape(body, start)
        and _poking(body, probe, world.up, start)[0] < 0
    ):
        return _meet_from_inside(body, number, probe, world.up, start, motion)
    for side in range(6 if body.kind == BOX else 1):
        origin = center + z * (1 if side & 1 else -1) if body.kind == BOX else center
        piece = Piece(int(body.kind), origin, x, y, z, body.half_length * 1.0)
        met = meet_piece(piece, number, probe, world.up, motion, nearest.fraction)
        nearest = nearer(nearest, met)
        x, y, z = (y, z, x) if side & 1 else (x, y, z)
    return nearest


@inline
def _meet_from_inside(
    body: Body, number: int, probe: Probe, up: Vec3, start: Vec3, motion: Vec3
) -> Contact:
    """A round shape is convex, so what is inside it at both ends of a motion never left it."""
    beyond, outward = _poking(body, probe, up, start + motion)
    if beyond < 0:
        return no_contact()
    inside, outside = 0.0, 1.0
    for _ in range(_HALVINGS):
        half = (inside + outside) / 2
        fits = _poking(body, probe, up, start + motion * half)[0] < 0
        inside, outside = (half, outside) if fits else (inside, half)
    x, y, z = body.axis_x, body.axis_y, body.axis_z
    normal = cross(y, z) * outward.x + cross(z, x) * outward.y + cross(x, y) * outward.z
    normal = normalised(normal / -dot(x, cross(y, z)))
    return short_of(inside, normal, motion, probe.radius * _ROOM_GAP, THING, number)


@routine
def _poking(body: Body, probe: Probe, up: Vec3, middle: Vec3) -> tuple[float, Vec3]:
    """As `_beyond_shape`, for the furthest corner of the box round a cylinder."""
    east, furthest, outward = level_east(up) * probe.radius, -INF, up
    for corner in range(8):
        point = (
            middle + east * (1 if corner & 1 else -1) + cross(up, east) * (1 if corner & 2 else -1)
        )
        point += up * (probe.half_height if corner & 4 else -probe.half_height)
        beyond, way = _beyond_shape(body, to_own(body, point - body.position))
        furthest, outward = (beyond, way) if beyond > furthest else (furthest, outward)
    return furthest, outward


@inline
def _beyond_shape(body: Body, own: Vec3) -> tuple[float, Vec3]:
    """In a round shape's own axes: how far a point lies outside it, and in which direction."""
    if body.kind != CYLINDER:
        outward = own - Vec3(0, 0, clamp(own.z, -body.half_length, body.half_length))
    elif own.z * own.z > own.x * own.x + own.y * own.y:
        outward = Vec3(0, 0, own.z)
    else:
        outward = Vec3(own.x, own.y, 0)
    return length(outward) - 1, outward


@inline
def _meet_mesh(
    world: World, forest: Forest, number: int, probe: Probe, start: Vec3, motion: Vec3, half: Vec3
) -> Contact:
    body, nearest = world.bodies[number], no_contact()
    tree, center = forest.trees[body.model], body.position - start
    middle = to_own(body, motion * 0.5 - center)
    reach = abs(to_own(body, Vec3(half.x, 0, 0))) + abs(to_own(body, Vec3(0, half.y, 0)))
    reach += abs(to_own(body, Vec3(0, 0, half.z)))
    low, high = middle - reach, middle + reach
    stack, count = local(np.int64, STACK_SIZE), int(tree.leaf_count > 0 and largest(reach) < INF)
    stack[0] = 0
    while count:
        found, count = _next_leaf(forest.nodes[tree.nodes :], low, high, stack, count)
        for place in range(0 if found == _DONE else 4):
            leaf = forest.leaves[tree.leaves + found]
            a, b, c = _corner(leaf, 0, place), _corner(leaf, 1, place), _corner(leaf, 2, place)
            beyond = maximum(minimum(minimum(a, b), c) - high, low - maximum(maximum(a, b), c))
            if largest(beyond) <= 0:
                x, y = from_own(body, b - a), from_own(body, c - a)
                piece = Piece(MESH, center + from_own(body, a), x, y, Vec3(0, 0, 0), 0.0)
                met = meet_piece(piece, number, probe, world.up, motion, nearest.fraction)
                nearest = nearer(nearest, met)
    return nearest


@routine
def _is_in_shape(body: Body, point: Vec3) -> bool:
    own = to_own(body, point - body.position)
    if body.kind == BOX:
        return abs(own.x) < 1 and abs(own.y) < 1 and abs(own.z) < 1
    if body.kind == PLANE:
        return own.z < 0
    return _beyond_shape(body, own)[0] < 0


@inline
def _is_in_mesh(forest: Forest, body: Body, point: Vec3) -> bool:
    """Whether a line through the point leaves by more backs of faces than fronts, both ways."""
    own = to_own(body, point - body.position) + Vec3(1.1e-9, 0.7e-9, 0)  # Off the edges.
    tree, above, below = forest.trees[body.model], 0, 0
    low, high = Vec3(own.x, own.y, -1e30), Vec3(own.x, own.y, 1e30)
    stack, count = local(np.int64, STACK_SIZE), int(tree.leaf_count > 0)
    stack[0] = 0
    while count:
        found, count = _next_leaf(forest.nodes[tree.nodes :], low, high, stack, count)
        for place in range(0 if found == _DONE else 4):
            leaf = forest.leaves[tree.leaves + found]
            a, b = _corner(leaf, 0, place) - own, _corner(leaf, 1, place) - own
            c = _corner(leaf, 2, place) - own
            weights = Vec3(cross(b, c).z, cross(c, a).z, cross(a, b).z)
            facing = int(smallest(weights) > 0) - int(largest(weights) < 0)
            if abs(a.x) < INF and dot(weights, Vec3(a.z, b.z, c.z)) * facing > 0:
                above += facing
            elif abs(a.x) < INF:
                below -= facing
    return above > 0 and below > 0


@inline
def _filling(world: World, forest: Forest, body: Body, point: Vec3, seeks_solids: bool) -> int:
    is_liquid = body.passage & LIQUID and not body.is_hidden
    if not (is_liquid or (seeks_solids and is_solid_body(body))):
        return EMPTY
    if body.kind == SPRITE:
        sprite = world.sprites[body.sprite]
        offset, reach = point - sprite.position, sprite.reach * sprite.scale
        height = dot(offset, world.up)
        is_inside = 0 <= height < 2 * sprite.rise * sprite.scale
        is_inside = is_inside and dot(offset, offset) - height * height < reach * reach
    elif body.kind == MESH:
        is_inside = _is_in_mesh(forest, body, point)
    else:
        is_inside = body.kind < MESH and _is_in_shape(body, point)
    return EMPTY if not is_inside else WATER if is_liquid else SOLID


@routine
def contents_of_things(world: World, forest: Forest, point: Vec3, seeks_solids: bool) -> int:
    """SOLID, or else WATER, or else EMPTY."""
    top, found = forest.top, EMPTY
    stack, count = local(np.int64, STACK_SIZE), int(top.counts[0] > 0)
    stack[0], planes, at = 0, len(forest.planes), point - forest.crown.center
    while (count or planes) and found != SOLID:
        if planes:
            planes -= 1
            number = forest.planes[planes]
        else:
            leaf, count = _next_leaf(top.nodes, at, at, stack, count)
            if leaf == _DONE:
                break
            number = top.order[top.leaves[leaf, 0]]
        filling = _filling(world, forest, world.bodies[number], point, seeks_solids)
        found = found if filling == EMPTY else filling
    return found
