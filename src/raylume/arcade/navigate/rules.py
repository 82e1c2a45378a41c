"""The rules of Navigate, in a maze and in a level."""

from typing import Any, NamedTuple

import numpy as np

from raylume import GridLevel, RaylumeError, Sprite
from raylume.arcade.dungeon import (
    Dungeon,
    art,
    blank_level,
    dig,
    pose_dungeon,
    room_center,
    sweep_dungeon,
)
from raylume.games import (
    WON,
    CameraRecord,
    Contact,
    Controls,
    GameState,
    Probe,
    Walker,
    World,
    block_in_level,
    glide,
    look_from,
    random,
    steer,
    sweep_cells,
)
from raylume.simd import TAU, Array, Vec3, Vec3d, f64, fraction, inline, length

INFO = "position", "heading", "goal"
_NEAR_ENOUGH = 0.6
_PRIZE = 100
_KEPT = "sky", "fog", "side_shade", "ceiling_height", "lights", "ambient", "light_levels"


class InMaze(Dungeon):
    position: Vec3d
    heading: f64  # degrees from +x toward +y
    goal: Vec3d


class InLevel(GameState):
    walker: Walker
    position: Vec3d
    heading: f64
    goal: Vec3d


class Course(NamedTuple):
    world: Any
    start: Vec3
    goals: Array  # (N, 2)


@inline
def _sweep_level(world: World, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    return sweep_cells(block_in_level, world, probe, start, motion)


@inline
def _walk(state: Any, sweep: Any, cells: Any, controls: Controls, dt: float) -> None:
    walker = state.walker
    walker.position = glide(sweep, cells, walker.position, steer(walker, controls, dt) * dt)
    if length(state.goal - state.walker.position) < _NEAR_ENOUGH:
        state.score, state.outcome = _PRIZE, WON


@inline
def _show_goal(state: Any, world: World) -> None:
    world.sprites[0].position = Vec3(state.goal.x, state.goal.y, 0)
    state.position, state.heading = state.walker.position, fraction(state.walker.yaw / TAU) * 360


@inline
def reset_maze(rooms: Array, state: InMaze) -> None:
    dig(state, rooms[0], rooms[1])
    for way in state.doorways:
        way.open = 1.0
    state.goal, state.walker.yaw = room_center(state, state.exit_room), random(state) * TAU


@inline
def step_maze(rooms: Array, state: InMaze, controls: Controls, dt: float) -> None:
    _walk(state, sweep_dungeon, state, controls, dt)


@inline
def pose_maze(rooms: Array, state: InMaze, world: World, camera: CameraRecord) -> None:
    pose_dungeon(state, world, camera)
    _show_goal(state, world)


@inline
def reset_level(course: Course, state: InLevel) -> None:
    goal = course.goals[int(random(state) * len(course.goals))]
    state.goal = Vec3(goal[0], goal[1], course.start.z)
    state.walker.position, state.walker.yaw = course.start, random(state) * TAU


@inline
def step_level(course: Course, state: InLevel, controls: Controls, dt: float) -> None:
    _walk(state, _sweep_level, course.world, controls, dt)


@inline
def pose_level(course: Course, state: InLevel, world: World, camera: CameraRecord) -> None:
    look_from(camera, state.walker)
    _show_goal(state, world)


def _portal() -> Sprite:
    return Sprite(art("exit"), (0, 0), height=0.95)


def maze_scene() -> GridLevel:
    return blank_level([_portal()])


def level_scene(level: GridLevel) -> GridLevel:
    """The level with a portal, and with its doors taken out."""
    kept = {name: getattr(level, name) for name in _KEPT}
    sprites = [_portal(), *level.things]
    scene = GridLevel(level.cells, level.walls, level.floor, level.ceiling, sprites, **kept)
    scene.camera = level.camera
    return scene


def goals_in(level: GridLevel, goal: Any) -> np.ndarray:
    """The goal that is given, or else every cell that can be reached, but for the start's."""
    steps = level.steps_to(level.camera.eye)[::-1]
    reached = np.argwhere((steps > 0) & (steps < np.inf))[:, ::-1]
    if not len(reached) or (goal and not (reached == np.floor(goal)).all(axis=1).any()):
        raise RaylumeError("the goal must be in an empty cell that can be reached from the start")
    return np.array([goal]) if goal else np.ascontiguousarray(reached + 0.5)
