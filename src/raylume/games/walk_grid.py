"""The game "walk", on a grid level."""

from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import CONFIRM, FIRE, MAP, POINTER, USE, Controls
from raylume.games.game import Activity
from raylume.games.hud import GREY, Screen
from raylume.games.minimap import UNMAPPED, draw_minimap
from raylume.games.walking import DOOR_PASSABLE, heading, look_from, slid_door, walk, walker_at
from raylume.scenes.camera import Camera, CameraRecord
from raylume.simd import Array, floor_int, inline
from raylume.world.data import World
from raylume.world.grid import MARGIN, Grid

_STAYS_OPEN = 4.0
_REACH = 1.4


class Walk(NamedTuple):
    walker: Any
    level: Grid
    open_for: Array  # for each block, the seconds until it starts to close
    hides_map: Array


@inline
def _block_at(level: Grid, x: int, y: int) -> int:
    """A row of `blocks`; 0 if the cell is empty, -1 if it is off the map."""
    rows, columns = level.cells.shape
    if 0 <= x < columns - 2 * MARGIN and 0 <= y < rows - 2 * MARGIN:
        return level.cells[y + MARGIN, x + MARGIN]
    return -1


@inline
def is_solid(level: Grid, x: int, y: int) -> bool:
    number = _block_at(level, x, y)
    return number < 0 or (number > 0 and level.blocks[number].open < DOOR_PASSABLE)


@inline
def _step(state: Walk, controls: Controls, dt: float) -> None:
    walker, level = state.walker, state.level
    walk(walker, controls, dt, is_solid, level)
    state.hides_map[0] ^= controls.pressed & MAP
    # A door opens to the key, or to walking into it, and never shuts on the walker.
    reach = _REACH if controls.held & (USE | FIRE | CONFIRM | POINTER) else 0.4 * controls.move_y
    for part in range(5):
        _hold_open(state, walker.position + heading(walker.yaw) * (reach * part / 4))
    for number in range(1, len(level.blocks)):
        if state.open_for[number] > -1:
            state.open_for[number] -= dt
            door = level.blocks[number]
            door.open = slid_door(door.open, state.open_for[number] > 0, dt)


@inline
def _hold_open(state: Walk, point: Any) -> None:
    number = _block_at(state.level, floor_int(point.x), floor_int(point.y))
    if number > 0 and state.level.blocks[number].door_axis:
        state.open_for[number] = _STAYS_OPEN


@inline
def _pose(state: Walk, world: World, camera: CameraRecord) -> None:
    look_from(camera, state.walker)


@inline
def _map_color(level: Grid, x: int, y: int) -> int:
    number = _block_at(level, x, y)
    if number <= 0:
        return UNMAPPED
    return 0xC07830 if level.blocks[number].door_axis else GREY


@inline
def _hud(state: Walk, screen: Screen) -> None:
    if not state.hides_map[0]:
        draw_minimap(screen, state.walker, _map_color, state.level)


def grid_viewer(level: Grid, camera: Camera) -> Activity:
    state = Walk(walker_at(camera), level, np.full(len(level.blocks), -1.0), np.zeros(1, np.int64))
    return Activity(state, _step, _pose, _hud, "WASD move   mouse or arrows turn   E open   M map")
