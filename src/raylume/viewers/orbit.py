"""The viewer for scenes: orbit a point, or fly."""

import math
from typing import Any

import numpy as np

from raylume import Camera, Scene
from raylume.games import (
    DUCK,
    FIRE,
    MODE,
    RIGHT_EDGE,
    RUN,
    WHITE,
    Activity,
    CameraRecord,
    Controls,
    Pen,
    Screen,
    Walker,
    axis,
    gaze,
    heading,
    level_axes,
    turn_head,
    walker_at,
    write,
)
from raylume.simd import PI, Record, Vec3, Vec3d, clamp, exp2, f64, i64, inline

_STEEPEST = PI / 2 - 0.001


class Orbit(Record):
    """Positions are in a z-up space whose axes in the world are `east`, `north` and `up`."""

    walker: Walker
    east: Vec3d
    north: Vec3d
    up: Vec3d
    distance: f64  # to the point that is orbited
    speed: f64
    view_height: f64  # of an orthographic view, for each unit of distance
    is_flying: i64


@inline
def fly(walker: Walker, controls: Controls, distance: float) -> None:
    right = heading(walker.yaw - PI / 2) * controls.move_x
    wish = gaze(walker) * controls.move_y + right + Vec3(0, 0, axis(controls.held, FIRE, DUCK))
    walker.position += wish * (distance * (3 if controls.held & RUN else 1))


@inline
def _step(state: Orbit, controls: Controls, dt: float) -> None:
    walker = state.walker
    state.is_flying ^= controls.pressed & MODE
    if controls.look_x or controls.look_y or controls.turn or controls.tilt or controls.zoom:
        pivot = walker.position + gaze(walker) * state.distance
        turn_head(walker, controls, dt, _STEEPEST)
        state.distance = clamp(
            state.distance * exp2(controls.zoom * -0.2), state.speed * 1e-4, state.speed * 1e4
        )
        if controls.zoom or not state.is_flying:
            walker.position = pivot - gaze(walker) * state.distance
    fly(walker, controls, state.speed * dt)


@inline
def _pose(state: Orbit, world: Any, camera: CameraRecord) -> None:
    at, ahead = state.walker.position, gaze(state.walker) * state.distance
    camera.eye = state.east * at.x + state.north * at.y + state.up * at.z
    camera.target = camera.eye + state.east * ahead.x + state.north * ahead.y + state.up * ahead.z
    camera.up, camera.height = state.up, state.view_height * state.distance


@inline
def write_mode(screen: Screen, mode: str) -> None:
    write(screen, mode, screen.width - 4, 4, Pen(WHITE, 0.67, RIGHT_EDGE))


@inline
def _hud(state: Orbit, screen: Screen) -> None:
    write_mode(screen, "fly" if state.is_flying else "orbit")


def orbit_viewer(scene: Any, camera: Camera, live: Any) -> Activity:
    axes = level_axes(scene.up)
    local_camera = Camera(axes @ camera.eye, axes @ camera.target)
    distance = math.dist(camera.eye, camera.target)
    state = Orbit.of(
        walker=walker_at(local_camera),
        **dict(zip(("east", "north", "up"), axes, strict=True)),
        distance=distance,
        speed=max(np.ptp(scene.bounds, axis=0).max() / 4, 1e-12),
        view_height=(camera.height or 0) / distance,
        is_flying=0 if isinstance(scene, Scene) else MODE,
    )
    is_still = isinstance(scene, Scene) and not (live.world.sprites["frames"] > 1).any()
    help = "drag to turn   wheel to zoom   WASD, space, C move   F orbit or fly"
    return Activity(state, _step, _pose, _hud, help, captures_mouse=False, sharpens=is_still)
