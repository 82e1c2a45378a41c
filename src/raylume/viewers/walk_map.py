"""Walking about a Quake map."""

from typing import Any, NamedTuple

import numpy as np

import raylume as rl
from raylume.games import (
    FIRE,
    MODE,
    NOTHING,
    RUN,
    Activity,
    CameraRecord,
    Controls,
    Screen,
    Space,
    Walker,
    gaze,
    look_from,
    space_of,
    step_walker,
    turn_head,
    walker_at,
    wished_motion,
)
from raylume.simd import (
    PI,
    Array,
    Record,
    Vec3,
    Vec3d,
    clamp,
    f64,
    i64,
    inline,
    largest,
    maximum,
    minimum,
    mix,
    with_sign,
)
from raylume.viewers.orbit import fly, write_mode

_WALK_SPEED, _RUN_SPEED = 240.0, 360.0
_DOOR_REACH = Vec3(80, 80, 56)
_STAYS_OPEN = 3.0
_STEEPEST = PI / 2 - 0.01


class Player(Record):
    pace: Vec3d  # the velocity that it walks at, which follows the keys with a lag
    is_flying: i64
    step_lag: f64  # how far the eye still is below where stairs have put it


class Track(Record):
    """How a door or a lift moves."""

    rest: Vec3d
    travel: Vec3d
    rate: f64  # of its whole travel, each second
    progress: f64
    open_for: f64
    is_lift: i64


class Walk(NamedTuple):
    player: Any
    tracks: Array
    space: Space


@inline
def _step(state: Walk, controls: Controls, dt: float) -> None:
    player, walker = state.player, state.space.walkers[0]
    turn_head(walker, controls, dt, _STEEPEST)
    player.is_flying ^= controls.pressed & MODE
    player.step_lag *= 0.75
    _move_doors(state, walker, dt)
    if player.is_flying:
        fly(walker, controls, _WALK_SPEED * 1.5 * dt)
        player.pace, walker.velocity, walker.ground = Vec3(0, 0, 0), Vec3(0, 0, 0), NOTHING
        return
    wish = wished_motion(walker, controls) * (_RUN_SPEED if controls.held & RUN else _WALK_SPEED)
    wish += Vec3(0, 0, gaze(walker).z * controls.move_y * _WALK_SPEED)
    grip = 12 if walker.ground != NOTHING or walker.is_swimming else 3
    player.pace = mix(player.pace, wish, minimum(grip * dt, 1.0))
    step_walker(state.space, walker, player.pace, dt, controls.held & FIRE != 0)
    player.step_lag += walker.stair


@inline
def _move_doors(state: Walk, walker: Walker, dt: float) -> None:
    for index in range(len(state.tracks)):
        track, mover = state.tracks[index], state.space.world.bsp.movers[index]
        at = walker.position - Vec3(0, 0, 22) - track.rest
        is_underfoot = walker.ground != NOTHING and walker.ground_number == index
        is_near = largest(maximum(mover.low - at, at - mover.high) - _DOOR_REACH) < 0
        is_called = is_underfoot if track.is_lift else is_near
        track.open_for = _STAYS_OPEN if is_called else track.open_for - dt
        change = with_sign(track.rate * dt, track.open_for)
        track.progress = clamp(track.progress + change, 0.0, 1.0)
        mover.origin = track.rest + track.travel * track.progress


@inline
def _pose(state: Walk, world: Any, camera: CameraRecord) -> None:
    walker = state.space.walkers[0]
    look_from(camera, walker)
    lag = Vec3(0, 0, clamp(state.player.step_lag, -8.0, walker.step_height))
    camera.eye, camera.target = camera.eye - lag, camera.target - lag


@inline
def _hud(state: Walk, screen: Screen) -> None:
    is_stuck = state.space.walkers[0].is_stuck and not state.player.is_flying
    write_mode(
        screen, "fly" if state.player.is_flying else "stuck: F flies" if is_stuck else "walk"
    )


def map_viewer(source: rl.QuakeMap, camera: rl.Camera, live: Any) -> Activity:
    """The map's own camera may hang in the air, so a walk begins at the player's start."""
    camera = source.viewpoints.get("start1", camera) if camera == source.camera else camera
    tracks = Track.zeros(len(source.brushes))
    for track, brush in zip(tracks, source.brushes, strict=True):
        track["rest"], track["travel"], track["is_lift"] = brush.origin, brush.travel, brush.is_lift
        track["rate"] = brush.speed / max(float(np.linalg.norm(brush.travel)), 1)
    can_walk = source.viewpoints and len(source.lumps.clipnodes)
    player = Player.of(is_flying=0 if can_walk else MODE)
    state = Walk(player, tracks, space_of(live, walker_at(camera, source).reshape(1)))
    help = "WASD move   mouse turns   space jumps   F walk or fly"
    return Activity(state, _step, _pose, _hud, help)
