"""What a scene's methods do where they need a query, such as `sees` and `path`."""

import math
from typing import Any

import numpy as np

from raylume import checks
from raylume.checks import Point
from raylume.query.casting import cast_ray
from raylume.query.cells import UNREACHED, is_open_in_level, measure_paths_until, next_cell
from raylume.query.crowds import FIRE, LONGEST_STEP, RUN, contents_of, crowd_of
from raylume.query.ray_scene import RayScene, ray_scene_of
from raylume.query.sizes import eye_at
from raylume.query.solids import is_solid_body
from raylume.query.walkers import Walker
from raylume.scenes.base import BaseScene
from raylume.scenes.grid import EYE_HEIGHT, GridLevel
from raylume.scenes.quake.hulls import LAVA, SLIME, WATER
from raylume.scenes.quake.lumps import EMPTY, SOLID
from raylume.scenes.quake.works import MapEntity
from raylume.scenes.sprites import Sprite
from raylume.scenes.things import Group, Thing
from raylume.simd import Array, Vec3, ceil_int, floor_int, inline, kernel, length, maximum, minimum
from raylume.world.attributes import material_of
from raylume.world.data import NONE, World
from raylume.world.lending import Loan
from raylume.world.placing import bounds_of

CONTENTS = {EMPTY: "air", SOLID: "solid", WATER: "water", SLIME: "slime", LAVA: "lava"}
_MARGIN = 1e-5
"""Of a line of sight, at each end and past each thing that it goes through."""
_KNEE, _HEAD = 0.2, 0.6
_AVOIDED = -1


def _place_of(scene: BaseScene, where: Any) -> Point:
    """A point, a walker's eye, an entity's position, or the middle of a thing."""
    if isinstance(where, Walker | MapEntity):
        return where.position
    if not isinstance(where, Thing):
        return eye_at(scene, where, EYE_HEIGHT)
    corners = where.corners()
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2 if len(corners) else where.position
    if isinstance(where, Sprite):
        middle = middle + np.multiply(scene.up, where.elevation + where.height / 2)
    scene.id_of(where)
    while (where := scene.entries()[where].parent) is not None:
        middle = where.matrix @ (*middle, 1)
    x, y, z = map(float, middle)
    return x, y, z


@kernel
def _sees(scene: RayScene, ends: Array, own: Array) -> int:
    start, end = Vec3(ends[0], ends[1], ends[2]), Vec3(ends[3], ends[4], ends[5])
    world, whole = scene.world, length(end - start)
    way, gone = (end - start) / whole, whole * _MARGIN
    while gone < whole * (1 - _MARGIN):
        hit = cast_ray(scene, start + way * gone, way, whole * (1 - _MARGIN) - gone, 0.0, False)
        if hit.slot == NONE:
            break
        number, material = world.slots[hit.slot].body, material_of(world, hit.slot)
        blocks = world.bodies[number].is_terrain != 0 or is_solid_body(world.bodies[number])
        for row in own:
            blocks &= row != number
        if blocks and material.glass == 0 and material.opacity == 1:
            return 0
        gone += hit.distance + whole * _MARGIN
    return 1


def sees(scene: BaseScene, a: Any, b: Any) -> bool:
    ends = np.array([*_place_of(scene, a), *_place_of(scene, b)])
    things: list[Any] = [end for end in (a, b) if isinstance(end, Thing)]
    things += [part for end in things if isinstance(end, Group) for part in end.descendants()]
    with Loan(scene, True, None, ray_scene_of, True) as loan:
        own = np.array([loan.live.bodies.rows.get(thing, NONE) for thing in things], np.int64)
        return bool(_sees(loan.prepared, ends, own))


def contents_at(scene: BaseScene, point: Any) -> str:
    return CONTENTS[contents_of(scene, _place_of(scene, point))]


def run(world: BaseScene, dt: float) -> None:
    crowd_of(world).ask(world, None, 0, 0, 0, checks.number(dt, "dt", 0, LONGEST_STEP), RUN, 0)


def fire(world: BaseScene, machine: int) -> None:
    crowd_of(world).ask(world, None, 0, 0, 0, 0, FIRE, machine)


@inline
def avoid_things(world: World, steps: Array, start: Vec3) -> None:
    """Mark the cells whose middles a solid thing stands on, but for the start's."""
    for body in world.bodies:
        middle, half = bounds_of(world, body)
        if is_solid_body(body) and middle.z - half.z < _HEAD and middle.z + half.z > _KNEE:
            low, high = maximum(middle - half - 0.5, 0.0), middle + half - 0.5
            for y in range(ceil_int(low.y), minimum(floor_int(high.y) + 1, len(steps))):
                for x in range(ceil_int(low.x), minimum(floor_int(high.x) + 1, steps.shape[1])):
                    is_start = x == floor_int(start.x) and y == floor_int(start.y)
                    steps[y, x] = UNREACHED if is_start else _AVOIDED


@kernel
def _find_path(world: World, start: Vec3, goal: Vec3, steps: Array, queue: Array) -> int:
    """Fill `steps` as far as the start. Leave the way's cells in the queue, and count them."""
    columns, x, y = steps.shape[1], floor_int(start.x), floor_int(start.y)
    avoid_things(world, steps, start)
    measure_paths_until(is_open_in_level, world, goal, steps, queue, y * columns + x)
    count = steps[y, x] if x >= 0 else 0
    for number in range(count):
        start = next_cell(steps, start, goal)
        queue[number] = floor_int(start.y) * columns + floor_int(start.x)
    return count


def _measured(level: GridLevel, start: Any, goal: Point) -> tuple[np.ndarray, np.ndarray]:
    """The steps [y, x], and the cells after the start's, if there is one. The last comes twice."""
    steps, queue = np.zeros(level.cells.shape, np.int32), np.empty(level.cells.size, np.int32)
    if level.wall_at(goal[0], goal[1]):
        return steps, queue[:0]
    with Loan(level, False, None, lambda _: None, True) as loan:
        count = _find_path(loan.live.packed, Vec3(*start), Vec3(*goal), steps, queue)
    return steps, queue[:count]


def path(level: GridLevel, a: Any, b: Any) -> list[tuple[float, float]] | None:
    start, goal, (rows, columns) = _place_of(level, a), _place_of(level, b), level.cells.shape
    if not (0 <= start[0] < columns and 0 <= start[1] < rows):
        return None
    cells = _measured(level, start, goal)[1].tolist()
    middles = [(cell % columns + 0.5, cell // columns + 0.5) for cell in cells[:-2]]
    return [*middles, goal[:2]] if cells else None


def steps_to(level: GridLevel, goal: Any) -> np.ndarray:
    steps = _measured(level, (-1, -1, 0), _place_of(level, goal))[0][::-1]
    return np.where(steps > UNREACHED, steps - 1, math.inf)
