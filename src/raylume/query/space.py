"""All that a walker can meet, behind one `sweep`: cells, hulls, things and other walkers."""

from typing import Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.query.building import new_build
from raylume.query.cells import block_in_level, ceiling_in_level, holds, sweep_cells
from raylume.query.contacts import (
    CELL,
    MOVER,
    NOTHING,
    TERRAIN,
    THING,
    WALKER,
    Contact,
    Probe,
    nearer,
    no_contact,
    short_of,
    stuck_in,
)
from raylume.query.data import Leaf, Node, Tree
from raylume.query.forest import Crown, Forest, forest_of
from raylume.query.solids import contents_of_things, from_own, meet_post, sweep_things, to_own
from raylume.scenes.quake.hulls import GROWN, TRUE_SIZE, contents_in_hull, first_solid
from raylume.scenes.quake.lumps import EMPTY, SOLID
from raylume.scenes.quake.machines import NO_MACHINERY, Machine, Machinery
from raylume.simd import (
    INF,
    Array,
    Packed,
    Record,
    Vec3,
    Vec3d,
    dot,
    f64,
    floor_int,
    i64,
    inline,
    largest,
    length,
    maximum,
    routine,
)
from raylume.world.data import HIDDEN, LINES, PASSABLE, POINTS, SPRITE, World
from raylume.world.grid import MARGIN
from raylume.world.live import LiveWorld

PLAYER_RADIUS, PLAYER_HEIGHT = 16.0, 56.0
"""The size that a Quake map's second hull is grown by."""
_HULL_MIDDLE = Vec3(0, 0, 4)
_HULL_GAP = 1 / 32
_FLOOR_GAP = 1e-9
_LAST_WALL = limits.WALL_NUMBER


class Walker(Record):
    """A player or a monster: an upright cylinder, whose `position` is its eye."""

    position: Vec3d
    velocity: Vec3d  # of its fall, or of a throw; what it walks at is not a part of this
    yaw: f64  # where it looks, in radians
    pitch: f64
    radius: f64
    height: f64
    eye_height: f64
    step_height: f64
    gravity: f64
    jump_speed: f64
    is_solid: i64  # to other walkers
    ground: i64  # the kind of solid underfoot; NOTHING, which is 0, in the air
    ground_number: i64
    ground_id: i64
    foothold: Vec3d  # where it stands, in that solid's own axes
    foothold_was: Vec3d  # and in the world's, after its last step
    is_swimming: i64
    is_blocked: i64  # its last step met a wall
    is_stuck: i64  # it is in a solid, with no room nearby
    is_player: i64  # it presses buttons, calls lifts and picks things up
    keys: i64
    ticks_seen: i64  # of the machinery's, at its last step
    was_at: Vec3d  # before the machinery pushed it
    stair: f64  # how far its last step took it up or down stairs


class Space(NamedTuple):
    world: Any  # a packed `World`
    forest: Any  # a packed `Forest`, which is empty unless some thing is solid or liquid
    machinery: Any  # a packed `Machinery`, which is empty but in a Quake map
    walkers: Array  # those that may be in a walker's way, which may include itself


_NO_FOREST = Packed(
    Forest(
        trees=Tree.zeros(0),
        nodes=Node.zeros(0),
        leaves=Leaf.zeros(0),
        top=new_build(0, 1),
        crown=Crown.zeros(),
        planes=np.zeros(0, np.int64),
        bends=np.zeros(0, np.int32),
        boxes=np.zeros((0, 8), np.float32),
    )
)


class _Obstacles:
    def __init__(self, live: LiveWorld) -> None:
        self._version, self._forest = -1, _NO_FOREST

    def forest(self, live: LiveWorld) -> Packed:
        if self._version != live.version:
            bodies = live.world.bodies
            counts = (bodies["kind"] != HIDDEN) & (bodies["passage"] != PASSABLE)
            counts &= (bodies["kind"] != POINTS) & (bodies["kind"] != LINES)
            is_needed = (counts & (bodies["is_terrain"] == 0)).any()
            self._version, self._forest = live.version, forest_of(live) if is_needed else _NO_FOREST
        return self._forest


def obstacles_of(live: LiveWorld) -> Packed:
    """A `Space`'s forest, up to date. A level with only passable sprites is spared one."""
    return live.derived(_Obstacles).forest(live)


def space_of(live: LiveWorld, walkers: np.ndarray | None = None) -> Space:
    """For a game. It has machinery of its own, which begins as the map's stands now."""
    machinery = Packed((live.works.machinery if live.works else NO_MACHINERY).copy())
    walkers = Walker.zeros(0) if walkers is None else walkers
    return Space(live.packed, obstacles_of(live), machinery, walkers)


@inline
def with_walkers(space: Space, walkers: Array) -> Space:
    return Space(space.world, space.forest, space.machinery, walkers)


@routine
def sweep(space: Space, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    """What a cylinder meets first, as its middle goes from `start` by `motion`."""
    world = space.world
    nearest = sweep_things(world, space.forest, probe, start, motion)
    if len(world.grid.cells):
        nearest = nearer(nearest, _sweep_level(world, probe, start, motion))
    if len(space.machinery.hulls.roots):
        nearest = nearer(nearest, sweep_map(space.machinery, probe, start, motion))
    for number in range(len(space.walkers)):
        if space.walkers[number].is_solid:
            nearest = nearer(nearest, _meet_walker(space, number, probe, start, motion))
    return nearest


@inline
def _sweep_level(world: World, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    nearest = sweep_cells(block_in_level, world, probe, start, motion)
    if start.z + maximum(motion.z, 0.0) + probe.half_height >= world.grid.settings.ceiling_height:
        nearest = nearer(nearest, sweep_cells(ceiling_in_level, world, probe, start, motion))
    height = start.z - probe.half_height
    if height < 0:
        return nearer(nearest, stuck_in(probe, TERRAIN, 0))
    if height + motion.z < 0:
        floor = short_of(height / -motion.z, Vec3(0, 0, 1), motion, _FLOOR_GAP, TERRAIN, 0)
        return nearer(nearest, floor)
    return nearest


@inline
def _may_meet(brush: Machine, middle: Vec3, half: Vec3) -> bool:
    if brush.model == 0 or brush.is_hidden:
        return False
    at = middle - brush.origin
    return largest(maximum(brush.low - at, at - brush.high) - half) < 1


@inline
def sweep_map(machinery: Machinery, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    nearest = _meet_model(machinery, -1, probe, start, motion)
    for number in range(machinery.brushes):
        contact = meet_hull(machinery, number, probe, start, motion)
        if contact.kind != NOTHING or contact.is_stuck:
            nearest = nearer(nearest, contact)
    return nearest


@inline
def meet_hull(
    machinery: Machinery, number: int, probe: Probe, start: Vec3, motion: Vec3
) -> Contact:
    """Against one of a map's brush entities."""
    brush = machinery.machines[number]
    half = abs(motion) * 0.5 + Vec3(probe.radius, probe.radius, probe.half_height)
    if not _may_meet(brush, start + motion * 0.5, half):
        return no_contact()
    return _meet_model(machinery, number, probe, start - brush.origin, motion)


@routine
def _meet_model(
    machinery: Machinery, mover: int, probe: Probe, start: Vec3, motion: Vec3
) -> Contact:
    """That of a mover or, for -1, the world. The player's size has a hull of its own."""
    hulls, radius, half_height = machinery.hulls, probe.radius, probe.half_height
    roots = hulls.roots[machinery.machines[mover].model if mover >= 0 else 0]
    at, root = start, roots[TRUE_SIZE]
    if hulls.has_grown and radius == PLAYER_RADIUS and half_height == PLAYER_HEIGHT / 2:
        at, root = start - _HULL_MIDDLE, roots[GROWN]
        radius = half_height = 0.0
    share, normal = first_solid(hulls, int(root), at, motion, radius, half_height)
    kind = MOVER if mover >= 0 else TERRAIN
    if share == INF:
        return no_contact()
    if dot(normal, normal) == 0:
        return stuck_in(probe, kind, mover)
    return short_of(share, normal, motion, _HULL_GAP, kind, mover)


@inline
def _meet_walker(space: Space, number: int, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    """Two that were put in one place pass through each other until they are apart."""
    other, up = space.walkers[number], space.world.up
    foot = other.position - up * other.eye_height - start
    rise = dot(foot, up)
    apart, radii = length(foot - up * rise), other.radius + probe.radius
    if apart > radii + length(motion):
        return no_contact()
    met = meet_post(up, foot, other.radius, other.height, probe, motion)
    if met.kind == NOTHING or (met.is_stuck and apart < 0.99 * radii):
        return no_contact()
    return Contact(met.fraction, met.normal, WALKER, number, False)


@routine
def contents_at(space: Space, point: Vec3, seeks_solids: bool) -> int:
    """EMPTY, SOLID, WATER, SLIME or LAVA. Without `seeks_solids`, solid things are left out."""
    world, hulls, found = space.world, space.machinery.hulls, EMPTY
    if len(world.grid.cells):
        block = block_in_level(world, floor_int(point.x), floor_int(point.y))
        found = SOLID if point.z < 0 or holds(block, point) else EMPTY
    if len(hulls.roots):
        found = contents_in_hull(hulls, int(hulls.roots[0, TRUE_SIZE]), point)
    for brush in space.machinery.machines[: space.machinery.brushes if seeks_solids else 0]:
        if _may_meet(brush, point, Vec3(0, 0, 0)):
            root = int(hulls.roots[brush.model, TRUE_SIZE])
            found = SOLID if contents_in_hull(hulls, root, point - brush.origin) == SOLID else found
    among_things = contents_of_things(world, space.forest, point, seeks_solids)
    return among_things if found == EMPTY or among_things == SOLID else found


@inline
def take_foothold(space: Space, walker: Walker) -> None:
    """Note where a walker stands on its ground, which may move before its next step."""
    world = space.world
    walker.foothold, walker.ground_id = Vec3(0, 0, 0), walker.ground_number
    if walker.ground == THING:
        body = world.bodies[walker.ground_number]
        own = to_own(body, walker.position - world.up * walker.eye_height - body.position)
        walker.ground_id = body.id
        walker.foothold = own if length(own) < INF else Vec3(0, 0, 0)
    walker.foothold_was = foothold_now(space, walker)


@routine
def foothold_now(space: Space, walker: Walker) -> Vec3:
    """Where it was, if the ground has gone."""
    world, number = space.world, walker.ground_number
    if walker.ground == MOVER:
        mover = space.machinery.machines[number]
        return walker.foothold_was if mover.is_hidden else mover.origin
    if walker.ground == THING and number < len(world.bodies):
        body = world.bodies[number]
        if body.kind == HIDDEN or body.is_hidden or body.id != walker.ground_id:
            return walker.foothold_was
        if body.kind == SPRITE:
            return world.sprites[body.sprite].position
        return body.position + from_own(body, walker.foothold)
    if walker.ground == CELL and number > _LAST_WALL:  # A sliding wall: find a part of it.
        x, y = floor_int(walker.position.x), floor_int(walker.position.y)
        for row in range(y - 1, y + 2):
            for column in range(x - 1, x + 2):
                if block_in_level(world, column, row).id == number:
                    part = world.grid.blocks[world.grid.cells[row + MARGIN, column + MARGIN]]
                    return Vec3(column + part.shift_x, row + part.shift_y, 0)
    return walker.foothold_was
