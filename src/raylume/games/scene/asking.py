"""Rays, sight and paths."""

from typing import NamedTuple

from raylume.games.scene.cells import block_at, wall_number
from raylume.games.scene.data import SPRITE, Store
from raylume.games.scene.parts import LivePart
from raylume.games.scene.placing import middle_of
from raylume.games.scene.walkers import settle
from raylume.query.answers import avoid_things
from raylume.query.cells import (
    UNREACHED,
    is_on_map,
    is_open_in_level,
    measure_paths_until,
    next_cell,
)
from raylume.query.contacts import CELL, NOTHING, THING, WALKER, Contact, Probe, normalised
from raylume.query.space import sweep
from raylume.scenes.grid import GridLevel
from raylume.simd import (
    INF,
    Handle,
    Vec3,
    fill,
    floor_int,
    inline,
    length,
    maximum,
    minimum,
    routine,
)
from raylume.world.attributes import material_of
from raylume.world.data import NONE

_CEILING_ID = GridLevel.CEILING_ID
# In heights of a walker:
_HAIR, _FIRST_STRIDE, _FURTHEST = 1e-5, 4.0, 1e4


class Hit(NamedTuple):
    """What a ray meets first. For a miss, `distance` is infinite and `id` is -1."""

    distance: float
    point: Vec3
    normal: Vec3
    id: int  # as in `frame.ids`
    thing: LivePart  # a door too, or a whole group; it is false for a wall, the player or a miss


@routine
def _march(
    store: Store, start: Vec3, way: Vec3, gone: float, whole: float
) -> tuple[float, Contact]:
    """A sweep tries all that is in the box round its motion, so a long ray goes in strides."""
    size = store.shared.first_walker.height
    hair, stride = Probe(_HAIR * size, 0.0, True), _FIRST_STRIDE * size
    while True:
        stride = minimum(stride * 1.2, whole - gone)
        contact = sweep(store.space, hair, start + way * gone, way * stride)
        gone += stride * contact.fraction
        if contact.kind != NOTHING or not gone < whole - hair.radius:
            return gone, contact


@inline
def _block_met(store: Store, point: Vec3, contact: Contact) -> int:
    if contact.kind != CELL or contact.normal.z < 0:
        return 0
    inside = point - contact.normal * (4 * _HAIR * store.shared.first_walker.height)
    return block_at(store.world, floor_int(inside.x), floor_int(inside.y))


@routine
def cast_ray(store: Store, origin: Vec3, direction: Vec3, max_distance: float) -> Hit:
    if not (length(origin) < INF and 0 < length(direction) < INF):
        raise ValueError("a ray needs a finite origin, and a direction that is not zero")
    settle(store)
    shared, way = store.shared, normalised(direction)
    whole = minimum(maximum(max_distance, 0.0), _FURTHEST * shared.first_walker.height)
    distance, contact = _march(store, origin, way, 0.0, whole)
    point, index, id = origin + way * distance, store.absent, 0
    if contact.kind == NOTHING:
        return Hit(INF, point, Vec3(0.0, 0.0, 0.0), NONE, LivePart(store, index))
    block = _block_met(store, point, contact)
    if contact.kind == THING or contact.kind == WALKER:
        parts = shared.part_of_body if contact.kind == THING else shared.part_of_walker
        index = parts[contact.number]
        id = shared.facts[index].id
    elif block:
        index, id = shared.part_of_block[block], store.world.grid.blocks[block].id
    elif contact.kind == CELL and contact.normal.z < 0:
        id = _CEILING_ID
    while shared.facts[index].parent != NONE:
        index = shared.facts[index].parent
    return Hit(distance, point, contact.normal, id, LivePart(store, index))


@routine
def sees(store: Store, start: Vec3, end: Vec3) -> bool:
    settle(store)
    way, hair = normalised(end - start), _HAIR * store.shared.first_walker.height
    gone, whole = 0.0, length(end - start) - 4 * hair
    while gone < whole < INF:
        gone, contact = _march(store, start, way, gone, whole)
        if contact.kind == THING:
            if _hides(store, contact.number, start, end):
                return False
        elif contact.kind != NOTHING and contact.kind != WALKER:
            block = _block_met(store, start + way * gone, contact)
            if not (block and store.world.grid.blocks[block].has_holes):
                return False
        gone += 4 * hair
    return True


@inline
def _hides(store: Store, body: int, start: Vec3, end: Vec3) -> bool:
    """A thing does not hide its own middle."""
    index = store.shared.part_of_body[body]
    material = material_of(store.world, store.world.bodies[body].first_slot)
    has_holes = material.has_holes and store.shared.facts[index].kind != SPRITE
    while index != NONE:
        middle = middle_of(store, index)
        if length(middle - start) == 0 or length(middle - end) == 0:
            return False
        index = store.shared.facts[index].parent
    return material.glass == 0 and material.opacity == 1 and not has_holes


@routine
def _steps_between(store: Store, start: Vec3, goal: Vec3) -> int:
    """The cells on the way, both ends included, or 0. What is measured serves the next caller."""
    world, columns = store.world, store.world.steps.shape[1]
    if not columns:
        raise TypeError("only a grid level has paths")
    x, y, goal_x, goal_y = (
        floor_int(start.x),
        floor_int(start.y),
        floor_int(goal.x),
        floor_int(goal.y),
    )
    if not (is_on_map(world, x, y) and is_on_map(world, goal_x, goal_y)):
        return 0
    if wall_number(store, goal_x, goal_y):
        return 0
    if world.steps_goal != goal_y * columns + goal_x or world.steps[y, x] <= UNREACHED:
        world.steps_goal = goal_y * columns + goal_x
        fill(world.steps.flat, UNREACHED)
        avoid_things(world, world.steps, start)
        measure_paths_until(
            is_open_in_level, world, goal, world.steps, world.queue, y * columns + x
        )
    return maximum(world.steps[y, x], 0)


class LivePath(Handle):
    """The middles of the cells on a way, and then its end, all at the height of its start.

    It is false, and has no length, if there is no way.
    """

    store: Store
    start: Vec3
    goal: Vec3

    @inline
    def __len__(self) -> int:
        steps = _steps_between(self.store, self.start, self.goal)
        return maximum(steps - 1, minimum(steps, 1))

    @inline
    def __bool__(self) -> bool:
        return len(self) > 0

    @routine
    def __getitem__(self, number: int) -> Vec3:
        count, point = len(self), self.start
        if not 0 <= number < count:
            raise IndexError("this path is not so long")
        if number == count - 1:
            return Vec3(self.goal.x, self.goal.y, point.z)
        for _ in range(number + 1):
            point = next_cell(self.store.world.steps, point, self.goal)
        return point

    @inline
    def item(self, number: int) -> Vec3:
        return self[number]

    @inline
    def first_from(self, first: int) -> int:
        return first if first < len(self) else NONE
