"""The viewer for scenes: orbit a point, or fly."""

import math
from typing import Any, NamedTuple

import numpy as np

from raylume import Camera, Scene
from raylume.games import (
    BLACK,
    CENTERED,
    DUCK,
    FIRE,
    GESTURES,
    HOME,
    MODE,
    RIGHT_EDGE,
    RUN,
    STICK,
    WHITE,
    ZOOM_CLICK,
    Activity,
    CameraRecord,
    Controls,
    Pen,
    Playback,
    Screen,
    Walker,
    axis,
    fade,
    gaze,
    heading,
    level_axes,
    play_camera,
    play_things,
    playback_of,
    small_size,
    turn_head,
    walker_at,
    write,
)
from raylume.simd import (
    PI,
    Array,
    Record,
    Vec3,
    Vec3d,
    atan2,
    clamp,
    cross,
    dot,
    exp2,
    f64,
    i64,
    inline,
    length,
    maximum,
    minimum,
    sqrt,
)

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
    follows_keys: i64  # the scene's keys move the camera, until the user does
    time: f64


class Viewing(NamedTuple):
    orbits: Array  # the view as it is, and as it began
    playback: Playback
    camera: Any  # as the scene or its keys have it


@inline
def fly(walker: Walker, controls: Controls, distance: float) -> None:
    right = heading(walker.yaw - PI / 2) * controls.move_x
    wish = gaze(walker) * controls.move_y + right + Vec3(0, 0, axis(controls.held, FIRE, DUCK))
    walker.position += wish * (distance * (3 if controls.held & RUN else 1))


@inline
def _step(viewing: Viewing, controls: Controls, dt: float) -> None:
    if controls.pressed & HOME:
        viewing.orbits[0] = viewing.orbits[1]
    state = viewing.orbits[0]
    state.time += dt
    if state.follows_keys:
        play_camera(viewing.playback, viewing.camera, state.time)
        _stand_at(state, viewing.camera)
    position, ahead = state.walker.position, gaze(state.walker)
    _steer(state, controls, dt, _span(state, viewing.camera, controls.aspect))
    if length(state.walker.position - position) + length(gaze(state.walker) - ahead) > 0:
        state.follows_keys = False


@inline
def _stand_at(state: Orbit, camera: CameraRecord) -> None:
    walker, ahead = state.walker, _in_own_axes(state, camera.target - camera.eye)
    walker.position, state.distance = _in_own_axes(state, camera.eye), length(ahead)
    walker.yaw = atan2(ahead.y, ahead.x)
    walker.pitch = atan2(ahead.z, sqrt(ahead.x * ahead.x + ahead.y * ahead.y))


@inline
def _in_own_axes(state: Orbit, vector: Vec3) -> Vec3:
    return Vec3(dot(state.east, vector), dot(state.north, vector), dot(state.up, vector))


@inline
def _span(state: Orbit, camera: CameraRecord, aspect: float) -> float:
    """Of the view across the screen's shorter side, for each unit of distance."""
    if state.view_height or not camera.tan_x:
        return (state.view_height or 2 * camera.tan_y) * minimum(aspect, 1.0)
    return 2 * camera.tan_x / (1.0 if camera.fits else maximum(aspect, 1.0))


@inline
def _steer(state: Orbit, controls: Controls, dt: float, span: float) -> None:
    walker = state.walker
    state.is_flying ^= controls.pressed & MODE
    controls.touch_layout = STICK if state.is_flying else GESTURES
    if controls.pan_x or controls.pan_y:
        right = heading(walker.yaw - PI / 2)
        drag = right * controls.pan_x + cross(right, gaze(walker)) * controls.pan_y
        walker.position -= drag * (span * state.distance)
    if controls.look_x or controls.look_y or controls.turn or controls.tilt or controls.zoom:
        pivot = walker.position + gaze(walker) * state.distance
        turn_head(walker, controls, dt, _STEEPEST)
        state.distance = clamp(
            state.distance * exp2(controls.zoom * -ZOOM_CLICK),
            state.speed * 1e-4,
            state.speed * 1e4,
        )
        if controls.zoom or not state.is_flying:
            walker.position = pivot - gaze(walker) * state.distance
    fly(walker, controls, state.speed * dt)


@inline
def _pose(viewing: Viewing, world: Any, camera: CameraRecord) -> None:
    state = viewing.orbits[0]
    play_things(viewing.playback, world, state.time)
    if state.follows_keys:
        play_camera(viewing.playback, camera, state.time)
        return
    at, ahead = state.walker.position, gaze(state.walker) * state.distance
    camera.eye = state.east * at.x + state.north * at.y + state.up * at.z
    camera.target = camera.eye + state.east * ahead.x + state.north * ahead.y + state.up * ahead.z
    camera.up, camera.height = state.up, state.view_height * state.distance


@inline
def write_mode(screen: Screen, mode: str, other_mode: str) -> None:
    """A finger gets a button for the other mode."""
    if screen.is_touch:
        fade(screen, screen.width - 40, 3, 37, 17, BLACK, 0.66)
        write(screen, other_mode, screen.width - 21.5, 8, Pen(WHITE, 1.0, CENTERED))
    else:
        write(screen, mode, screen.width - 4, 4, Pen(WHITE, small_size(screen), RIGHT_EDGE))


@inline
def offer_reset(screen: Screen) -> None:
    if screen.is_touch:
        fade(screen, screen.width / 2 - 18.5, 3, 37, 17, BLACK, 0.66)
        write(screen, "reset", screen.width / 2, 8, Pen(WHITE, 1.0, CENTERED))
    else:
        write(screen, "reset (R)", screen.width / 2, 4, Pen(WHITE, small_size(screen), CENTERED))


@inline
def _hud(viewing: Viewing, screen: Screen) -> None:
    state, first = viewing.orbits[0], viewing.orbits[1]
    if state.is_flying:
        write_mode(screen, "fly", "orbit")
    else:
        write_mode(screen, "orbit", "fly")
    has_moved = length(state.walker.position - first.walker.position) > 0
    if has_moved or state.time > viewing.playback.seconds > 0:
        offer_reset(screen)


def orbit_viewer(scene: Any, camera: Camera, live: Any) -> Activity:
    axes = level_axes(scene.up)
    local_camera = Camera(axes @ camera.eye, axes @ camera.target)
    distance = math.dist(camera.eye, camera.target)
    record = np.frombuffer(camera.record, CameraRecord.dtype).copy().reshape(())
    orbits, playback = Orbit.zeros(2), playback_of(scene, live)
    orbits[:] = Orbit.of(
        walker=walker_at(local_camera),
        **dict(zip(("east", "north", "up"), axes, strict=True)),
        distance=distance,
        speed=max(np.ptp(scene.bounds, axis=0).max() / 4, 1e-12),
        view_height=(camera.height or 0) / distance,
        is_flying=0 if isinstance(scene, Scene) else MODE,
        follows_keys=len(playback.cameras) > 0 and camera == scene.camera,
    )
    is_still = isinstance(scene, Scene) and not (live.world.sprites["frames"] > 1).any()
    return Activity(
        Viewing(orbits, playback, record),
        _step,
        _pose,
        _hud,
        "drag turns   right-drag pans   wheel zooms   WASD, space, C move   F flies   H help",
        captures_mouse=False,
        sharpens=is_still and not playback.moves_things,
        touch_help="drag turns   two fingers zoom and pan   tap fly to move about",
    )
