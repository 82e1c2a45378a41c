"""Turning a player's controls into looking and walking."""

from typing import Any

import numpy as np

from raylume.games.controls import RUN, Controls
from raylume.query.contacts import Probe
from raylume.query.sizes import new_walker
from raylume.query.space import Walker
from raylume.query.stepping import slide
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera, CameraRecord
from raylume.simd import PI, Vec3, clamp, cos, inline, length, maximum, sin

CLEARANCE = 0.25
WALK_SPEED, RUN_SPEED = 3.0, 5.5
TURN_SPEED = 2.6
DOOR_SPEED = 1.6
STEEPEST = PI / 4 - 0.01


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
def steer(walker: Walker, controls: Controls, dt: float) -> Vec3:
    """Turn a walker in a grid level, and return the velocity that the player asks for."""
    turn_head(walker, controls, dt, STEEPEST)
    return wished_motion(walker, controls) * (RUN_SPEED if controls.held & RUN else WALK_SPEED)


@inline
def glide(sweep: Any, cells: Any, position: Vec3, motion: Vec3) -> Vec3:
    """Slide a disc along the walls of a flat game. `sweep` is as `slide` takes it."""
    return slide(sweep, cells, Probe(CLEARANCE, 0.0, False), position, motion, Vec3(0, 0, 1))[0]


@inline
def slid_door(opening: float, is_wanted_open: bool, dt: float) -> float:
    return clamp(opening + (DOOR_SPEED if is_wanted_open else -DOOR_SPEED) * dt, 0.0, 1.0)


@inline
def look_from(camera: CameraRecord, walker: Walker) -> None:
    camera.eye = walker.position
    camera.target = walker.position + gaze(walker)


def walker_at(camera: Camera, scene: BaseScene | None = None) -> Any:
    """A `Walker` who sees what a camera in a z-up world sees, with the sizes that suit a scene."""
    x, y, z = np.subtract(camera.target, camera.eye)
    walker = Walker.of(position=camera.eye) if scene is None else new_walker(scene, camera.eye)
    walker["yaw"], walker["pitch"] = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    return walker
