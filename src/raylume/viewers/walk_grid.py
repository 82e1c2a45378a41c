"""Walking about a grid level."""

from typing import Any, NamedTuple

import numpy as np

import raylume as rl
from raylume.games import (
    CONFIRM,
    FIRE,
    GREY,
    HOME,
    MAP,
    NO_DOOR,
    POINTER,
    UNMAPPED,
    USE,
    Activity,
    CameraRecord,
    Controls,
    Screen,
    Space,
    World,
    door_at,
    door_opening,
    draw_minimap,
    heading,
    look_from,
    open_door,
    slid_door,
    space_of,
    steer,
    step_walker,
    walker_at,
    wall_at,
)
from raylume.simd import Array, Vec3, floor_int, inline
from raylume.viewers.orbit import offer_reset

_STAYS_OPEN = 4.0
_REACH = 1.4


class Walk(NamedTuple):
    walkers: Array  # as it is, and as it began
    space: Space
    open_for: Array  # for each door, the seconds until it starts to close
    hides_map: Array


@inline
def _step(state: Walk, controls: Controls, dt: float) -> None:
    if controls.pressed & HOME:
        state.walkers[0] = state.walkers[1]
    walker, world = state.walkers[0], state.space.world
    step_walker(state.space, walker, steer(walker, controls, dt), dt, False)
    state.hides_map[0] ^= controls.pressed & MAP
    # A door opens to the key, or to walking into it, and never shuts on the walker.
    reach = _REACH if controls.held & (USE | FIRE | CONFIRM | POINTER) else 0.9 * controls.move_y
    for part in range(5):
        _hold_open(state, walker.position + heading(walker.yaw) * (reach * part / 4))
    for door in range(len(state.open_for)):
        if state.open_for[door] > -1:
            state.open_for[door] -= dt
            opening = slid_door(door_opening(world, door), state.open_for[door] > 0, dt)
            open_door(world, door, opening)


@inline
def _hold_open(state: Walk, point: Vec3) -> None:
    door = door_at(state.space.world, floor_int(point.x), floor_int(point.y))
    if door != NO_DOOR:
        state.open_for[door] = _STAYS_OPEN


@inline
def _pose(state: Walk, world: World, camera: CameraRecord) -> None:
    look_from(camera, state.walkers[0])


@inline
def _map_color(world: World, x: int, y: int) -> int:
    if door_at(world, x, y) != NO_DOOR:
        return 0xC07830
    return GREY if wall_at(world, x, y) > 0 else UNMAPPED


@inline
def _hud(state: Walk, screen: Screen) -> None:
    if not state.hides_map[0]:
        draw_minimap(screen, state.walkers[0], _map_color, state.space.world)
    if screen.is_touch:
        offer_reset(screen)


def grid_viewer(level: rl.GridLevel, camera: rl.Camera, live: Any) -> Activity:
    open_for = np.full(len(level.doors), -1.0)
    walkers = walker_at(camera, level).repeat(2)
    state = Walk(walkers, space_of(live), open_for, np.zeros(1, np.int64))
    return Activity(state, _step, _pose, _hud, "WASD move   mouse or arrows turn   E open   M map")
