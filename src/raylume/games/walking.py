"""Moving about a grid on foot. The viewer, the maze and Navigate all walk by these rules."""

from typing import Any

import numpy as np

from raylume.games.controls import RUN, Controls
from raylume.games.editing import NO_DOOR, door_at, door_opening, wall_at
from raylume.scenes.camera import Camera, CameraRecord
from raylume.simd import (
    PI,
    Record,
    Vec3,
    Vec3d,
    ceil_int,
    clamp,
    cos,
    f64,
    floor_int,
    inline,
    length,
    maximum,
    minimum,
    sin,
)
from raylume.world.data import World

CLEARANCE = 0.25
WALK_SPEED, RUN_SPEED = 3.0, 5.5
TURN_SPEED = 2.6
DOOR_SPEED = 1.6
DOOR_PASSABLE = 0.8
_STEEPEST = PI / 4 - 0.01
_FURTHEST_STRIDE = 10_000.0


class Walker(Record):
    position: Vec3d  # of the eye
    yaw: f64
    pitch: f64


@inline
def heading(yaw: float) -> Vec3:
    return Vec3(cos(yaw), sin(yaw), 0)


@inline
def gaze(walker: Walker) -> Vec3:
    return heading(walker.yaw) * cos(walker.pitch) + Vec3(0, 0, sin(walker.pitch))


@inline
def turn_head(walker: Walker, controls: Controls, dt: float, steepest: float) -> None:
    walker.yaw -= controls.turn * TURN_SPEED * dt + controls.look_x
    tilt = controls.tilt * TURN_SPEED / 2 * dt + controls.look_y
    walker.pitch = clamp(walker.pitch + tilt, -steepest, steepest)


@inline
def wished_motion(walker: Walker, controls: Controls) -> Vec3:
    """Level, and no longer than 1: a diagonal is not faster."""
    ahead = heading(walker.yaw)
    wish = ahead * controls.move_y + Vec3(ahead.y, -ahead.x, 0) * controls.move_x
    return wish / maximum(length(wish), 1.0)


@inline
def walk(walker: Walker, controls: Controls, dt: float, is_solid: Any, world: Any) -> None:
    """`is_solid(world, x, y)` tells whether a cell blocks the way."""
    turn_head(walker, controls, dt, _STEEPEST)
    speed = RUN_SPEED if controls.held & RUN else WALK_SPEED
    motion = wished_motion(walker, controls) * (speed * dt)
    walker.position = slide(walker.position, motion, is_solid, world)


@inline
def slide(position: Vec3, motion: Vec3, is_solid: Any, world: Any) -> Vec3:
    """Move a disc, in strides too short to cross a wall, and push it clear after each."""
    distance = length(motion)
    strides = ceil_int(minimum(distance, _FURTHEST_STRIDE) / (CLEARANCE / 2))
    stride = motion * (minimum(_FURTHEST_STRIDE / distance, 1.0) / strides)
    for _ in range(strides):
        before, position = position, position + stride
        x, y = floor_int(position.x), floor_int(position.y)
        if is_solid(world, x, y):  # Only if the disc began against the wall.
            x, y = floor_int(before.x), floor_int(before.y)
        # Faces come before corners, or the seam between two walls would snag.
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)):
            if is_solid(world, x + dx, y + dy):
                position = _clear_of(position, x + dx, y + dy, Vec3(-dx, -dy, 0))
    return position


@inline
def _clear_of(position: Vec3, x: int, y: int, outward: Vec3) -> Vec3:
    nearest = Vec3(clamp(position.x, x, x + 1), clamp(position.y, y, y + 1), position.z)
    gap = length(position - nearest)
    if gap >= CLEARANCE:
        return position
    away = position - nearest if gap > 0 else outward
    return nearest + away * (CLEARANCE / length(away))


@inline
def is_solid(world: World, x: int, y: int) -> bool:
    """Whether a cell of the world's own grid blocks the way."""
    door = door_at(world, x, y)
    return (
        wall_at(world, x, y) != 0 if door == NO_DOOR else door_opening(world, door) < DOOR_PASSABLE
    )


@inline
def slid_door(opening: float, is_wanted_open: bool, dt: float) -> float:
    return clamp(opening + (DOOR_SPEED if is_wanted_open else -DOOR_SPEED) * dt, 0.0, 1.0)


@inline
def look_from(camera: CameraRecord, walker: Walker) -> None:
    camera.eye = walker.position
    camera.target = walker.position + gaze(walker)


def walker_at(camera: Camera) -> Any:
    """A `Walker` who sees what a camera in a z-up world sees."""
    x, y, z = np.subtract(camera.target, camera.eye)
    return Walker.of(position=camera.eye, yaw=np.arctan2(y, x), pitch=np.arctan2(z, np.hypot(x, y)))
