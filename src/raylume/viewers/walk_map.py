"""The game "walk", in a Quake map."""

from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import FIRE, MODE, RUN, Controls
from raylume.games.game import Activity
from raylume.games.hud import Screen
from raylume.games.hulls import Hulls, sweep
from raylume.games.walking import Walker, gaze, look_from, turn_head, walker_at, wished_motion
from raylume.scenes.camera import Camera, CameraRecord
from raylume.scenes.quake.map import QuakeMap
from raylume.simd import (
    PI,
    Array,
    Record,
    Vec3,
    Vec3d,
    clamp,
    cross,
    dot,
    f64,
    i64,
    inline,
    largest,
    maximum,
    minimum,
    mix,
    routine,
    unit,
    with_sign,
)
from raylume.viewers.orbit import fly, write_mode
from raylume.world.bsp import Bsp, leaf_at

_EYE = Vec3(0, 0, 22)
_WALK_SPEED, _RUN_SPEED, _JUMP_SPEED, _GRAVITY = 240.0, 360.0, 270.0, 800.0
_STAIR = 18.0
_LEVEL_ENOUGH = 0.7
_DOOR_REACH = Vec3(80, 80, 56)
_STAYS_OPEN = 3.0
_STEEPEST = PI / 2 - 0.01
_WATER = -3


class Player(Record):
    walker: Walker
    velocity: Vec3d
    ground: i64  # the hull underfoot, or -1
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
    hulls: Hulls
    contents: Array  # of each leaf
    world: Bsp


@inline
def _step(state: Walk, controls: Controls, dt: float) -> None:
    player, walker = state.player, state.player.walker
    turn_head(walker, controls, dt, _STEEPEST)
    player.is_flying ^= controls.pressed & MODE
    player.step_lag *= 0.75
    _move_doors(state, dt)
    # Inside a wall, as from an intermission's viewpoint, the only way on is to fly.
    if player.is_flying or sweep(state.hulls, walker.position - _EYE, Vec3(0, 0, 0)).is_stuck:
        fly(walker, controls, _WALK_SPEED * 1.5 * dt)
        player.velocity, player.ground = Vec3(0, 0, 0), -1
        return

    wish = wished_motion(walker, controls) * (_RUN_SPEED if controls.held & RUN else _WALK_SPEED)
    is_swimming = state.contents[leaf_at(state.world, walker.position - _EYE)] <= _WATER
    level = mix(
        player.velocity, wish, minimum((12 if player.ground >= 0 or is_swimming else 3) * dt, 1.0)
    )
    rise = player.velocity.z - _GRAVITY * dt
    if is_swimming:
        dive = gaze(walker).z * controls.move_y * _WALK_SPEED - 20
        rise = 220.0 if controls.held & FIRE else dive
    elif player.ground >= 0:
        rise = _JUMP_SPEED if controls.held & FIRE else 0.0
    _move(state, Vec3(level.x, level.y, rise), player.ground >= 0 or is_swimming, dt)


@inline
def _move(state: Walk, velocity: Vec3, can_climb: bool, dt: float) -> None:
    """Try the move as it is, and again from a stair's height up; take whichever gets further."""
    player, hulls = state.player, state.hulls
    start = player.walker.position - _EYE
    end, player.velocity = _slide(hulls, start, velocity, dt)
    if can_climb:
        lift = _STAIR * sweep(hulls, start, Vec3(0, 0, _STAIR)).fraction
        high, speed = _slide(hulls, start + Vec3(0, 0, lift), velocity, dt)
        landing = sweep(hulls, high, Vec3(0, 0, -lift))
        if (
            landing.normal.z > _LEVEL_ENOUGH
            and dot(high - end, Vec3(velocity.x, velocity.y, 0)) > 0.1
        ):
            end, player.velocity = high - Vec3(0, 0, lift * landing.fraction), speed
            player.step_lag += end.z - start.z
    # On foot, follow the ground down stairs and slopes instead of flying off them.
    reach = _STAIR if player.ground >= 0 and velocity.z <= 0 else 0.25
    below = sweep(hulls, end, Vec3(0, 0, -reach))
    player.ground = below.hull if below.normal.z > _LEVEL_ENOUGH and velocity.z <= 0 else -1
    if player.ground >= 0:
        end -= Vec3(0, 0, reach * below.fraction)
        player.step_lag -= reach * below.fraction
    player.walker.position = end + _EYE


@routine
def _slide(hulls: Hulls, position: Vec3, velocity: Vec3, dt: float) -> tuple[Vec3, Vec3]:
    earlier = Vec3(0, 0, 0)
    for _ in range(4):
        contact = sweep(hulls, position, velocity * dt)
        position += velocity * (dt * contact.fraction)
        if contact.hull < 0 or contact.is_stuck:
            break
        dt -= dt * contact.fraction
        velocity -= contact.normal * (dot(velocity, contact.normal) * 1.001)
        if dot(velocity, earlier) < 0:  # In a crease, only the way along it is left.
            crease = unit(cross(earlier, contact.normal))
            velocity = crease * dot(velocity, crease)
        earlier = contact.normal
    return position, velocity


@inline
def _move_doors(state: Walk, dt: float) -> None:
    walker = state.player.walker
    for index in range(len(state.tracks)):
        track, mover = state.tracks[index], state.hulls.movers[index]
        at, is_underfoot = walker.position - _EYE - track.rest, state.player.ground == index + 1
        is_near = largest(maximum(mover.low - at, at - mover.high) - _DOOR_REACH) < 0
        is_called = is_underfoot if track.is_lift else is_near
        track.open_for = _STAYS_OPEN if is_called else track.open_for - dt
        track.progress = clamp(
            track.progress + with_sign(track.rate * dt, track.open_for), 0.0, 1.0
        )
        origin = track.rest + track.travel * track.progress
        if is_underfoot:
            walker.position += origin - mover.origin
        mover.origin = origin


@inline
def _pose(state: Walk, world: Any, camera: CameraRecord) -> None:
    look_from(camera, state.player.walker)
    lag = Vec3(0, 0, clamp(state.player.step_lag, -8.0, _STAIR))
    camera.eye, camera.target = camera.eye - lag, camera.target - lag


@inline
def _hud(state: Walk, screen: Screen) -> None:
    write_mode(screen, "fly" if state.player.is_flying else "walk")


def map_viewer(source: QuakeMap, camera: Camera, packed: Any) -> Activity:
    """The map's own camera may hang in the air, so a walk begins at the player's start."""
    lumps, brushes, world = source.lumps, source.brushes, packed.bsp.value
    camera = source.viewpoints.get("start1", camera) if camera == source.camera else camera
    tracks = Track.zeros(len(brushes))
    for track, brush in zip(tracks, brushes, strict=True):
        track["rest"], track["travel"], track["is_lift"] = brush.origin, brush.travel, brush.is_lift
        track["rate"] = brush.speed / max(float(np.linalg.norm(brush.travel)), 1)
    roots = [
        lumps.models[0]["clipnode"],
        *(lumps.models[b.model]["clipnode"] if b.is_solid else -1 for b in brushes),
    ]
    hulls = Hulls(lumps.planes, lumps.clipnodes, np.array(roots), world.movers)
    player = Player.of(
        walker=walker_at(camera),
        ground=-1,
        is_flying=0 if source.viewpoints and len(lumps.clipnodes) else MODE,
    )
    player["walker"]["position"][2] += 1  # Starts lie exactly on the floor.
    state = Walk(player, tracks, hulls, lumps.leaves["contents"].copy(), world)
    return Activity(
        state, _step, _pose, _hud, "WASD move   mouse turns   space jumps   F walk or fly"
    )
