"""Walking about a Quake map."""

from typing import Any, NamedTuple

import raylume as rl
from raylume.games import (
    CENTERED,
    FIRE,
    HOME,
    MODE,
    NOTHING,
    POINTER,
    RUN,
    USE,
    WHITE,
    Activity,
    CameraRecord,
    Controls,
    Pen,
    Screen,
    Space,
    gaze,
    look_from,
    run_machinery,
    shoot,
    show_machinery,
    small_size,
    space_of,
    step_with_machinery,
    turn_head,
    walker_at,
    wished_motion,
    with_walkers,
    write_codes,
)
from raylume.simd import PI, Array, Record, Vec3, Vec3d, clamp, f64, i64, inline, minimum, mix
from raylume.viewers.orbit import fly, offer_reset, write_mode

_WALK_SPEED, _RUN_SPEED = 240.0, 360.0
_STEEPEST = PI / 2 - 0.01


class Player(Record):
    pace: Vec3d  # the velocity that it walks at, which follows the keys with a lag
    is_flying: i64
    step_lag: f64  # how far the eye still is below where stairs have put it


class Walk(NamedTuple):
    player: Any
    space: Space
    start: Array  # one walker


@inline
def _step(state: Walk, controls: Controls, dt: float) -> None:
    if controls.pressed & HOME:
        state.space.walkers[0] = state.start[0]
    player, walker = state.player, state.space.walkers[0]
    turn_head(walker, controls, dt, _STEEPEST)
    player.is_flying ^= controls.pressed & MODE
    player.step_lag *= 0.75
    if controls.pressed & (USE | POINTER):
        shoot(state.space.machinery, walker.position, gaze(walker))
    if player.is_flying:
        run_machinery(with_walkers(state.space, state.space.walkers[:0]), dt)
        fly(walker, controls, _WALK_SPEED * 1.5 * dt)
        player.pace, walker.velocity, walker.ground = Vec3(0, 0, 0), Vec3(0, 0, 0), NOTHING
        return
    wish = wished_motion(walker, controls) * (_RUN_SPEED if controls.held & RUN else _WALK_SPEED)
    wish += Vec3(0, 0, gaze(walker).z * controls.move_y * _WALK_SPEED)
    grip = 12 if walker.ground != NOTHING or walker.is_swimming else 3
    player.pace = mix(player.pace, wish, minimum(grip * dt, 1.0))
    step_with_machinery(state.space, walker, player.pace, dt, controls.held & FIRE != 0)
    player.step_lag += walker.stair


@inline
def _pose(state: Walk, world: Any, camera: CameraRecord) -> None:
    walker = state.space.walkers[0]
    show_machinery(state.space.machinery, world)
    look_from(camera, walker)
    lag = Vec3(0, 0, clamp(state.player.step_lag, -8.0, walker.step_height))
    camera.eye, camera.target = camera.eye - lag, camera.target - lag


@inline
def _hud(state: Walk, screen: Screen) -> None:
    machinery = state.space.machinery
    if machinery.status.time < machinery.status.message_until:
        codes = machinery.messages[machinery.status.message]
        pen = Pen(WHITE, small_size(screen), CENTERED)
        write_codes(screen, codes[1 : 1 + codes[0]], screen.width / 2, screen.height / 3, pen)
    if screen.is_touch:
        offer_reset(screen)
    if state.player.is_flying:
        write_mode(screen, "fly", "walk")
    else:
        write_mode(screen, "stuck: F flies" if state.space.walkers[0].is_stuck else "walk", "fly")


def map_viewer(source: rl.QuakeMap, camera: rl.Camera, live: Any) -> Activity:
    """The map's own camera may hang in the air, so a walk begins at the player's start."""
    camera = source.viewpoints.get("start1", camera) if camera == source.camera else camera
    can_walk = source.viewpoints and len(source.lumps.clipnodes)
    player = Player.of(is_flying=0 if can_walk else MODE)
    walkers = walker_at(camera, source).reshape(1)
    state = Walk(player, space_of(live, walkers), walkers.copy())
    help = "WASD move   mouse turns   space jumps   E shoots   F walk or fly"
    return Activity(state, _step, _pose, _hud, help)
