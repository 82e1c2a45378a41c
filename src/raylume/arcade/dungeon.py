"""Generated levels: a lattice of rooms, joined by a random tree of doorways and a few loops.

The exit's room is a leaf of the tree with a single door, so all the others can be reached while
that door is locked.
"""

from pathlib import Path
from typing import Annotated

import numpy as np

from raylume import Door, Fog, GridLevel, Sprite
from raylume.games import (
    Block,
    CameraRecord,
    Contact,
    GameState,
    Probe,
    Walker,
    World,
    door_block,
    look_from,
    no_block,
    open_door,
    put_door,
    random,
    set_walls,
    sweep_cells,
    wall_block,
)
from raylume.simd import (
    Array,
    Record,
    Vec3,
    atan2,
    f64,
    fill,
    i32,
    i64,
    inline,
    local,
    maximum,
    minimum,
    routine,
)

PITCH = 6
MOST_ROOMS = 4
SIDE = MOST_ROOMS * PITCH + 1
WALL_KINDS = 4
_MOST_DOORWAYS = 2 * MOST_ROOMS * (MOST_ROOMS - 1)
_LOCKED_DOOR = _MOST_DOORWAYS
_ROOM_COUNT = MOST_ROOMS * MOST_ROOMS


class Doorway(Record):
    x: i32
    y: i32
    open: f64


class Dungeon(GameState):
    walker: Walker
    across: i64  # rooms
    down: i64
    exit_room: i64
    far_room: i64  # the furthest of the others
    exit_doorway: i64
    doorway_count: i64
    doorways: Annotated[Array, Doorway.dtype, _MOST_DOORWAYS]
    cells: Annotated[Array, np.uint8, SIDE, SIDE]  # 0, a wall's number or, past those, a doorway


@inline
def room_center(state: Dungeon, room: int) -> Vec3:
    return Vec3(room % state.across * PITCH + 3.5, room // state.across * PITCH + 3.5, 0.5)


@routine
def dig(state: Dungeon, across: int, down: int) -> None:
    """Make a level, and stand the walker in its first room."""
    state.across, state.down, state.doorway_count = across, down, 0
    fill(state.cells.flat, 1)
    for room in range(across * down):
        _dig_room(state, room % across * PITCH, room // across * PITCH)

    depths = local(np.int32, _ROOM_COUNT)
    trail = local(np.int32, _ROOM_COUNT)
    doorway_into = local(np.int32, _ROOM_COUNT)
    fill(depths, -1)
    depths[0] = trail[0] = depth = state.exit_room = state.far_room = 0
    while depth >= 0:
        room, following = trail[depth], -1
        first = int(random(state) * 4)
        for turn in range(4):
            other = _neighbour(state, room, (first + turn) & 3)
            following = other if other >= 0 and depths[other] < 0 else following
        if following < 0:
            depth -= 1
            continue
        depth += 1
        depths[following] = depth
        trail[depth] = following
        doorway_into[following] = state.doorway_count
        _join(state, room, following)
        state.exit_room = following if depth > depths[state.exit_room] else state.exit_room
    state.exit_doorway = doorway_into[state.exit_room]

    for room in range(across * down):
        other = _neighbour(state, room, 0 if random(state) < 0.5 else 1)
        if room != state.exit_room:
            if (
                other >= 0
                and other != state.exit_room
                and abs(depths[room] - depths[other]) > 1
                and random(state) < 0.4
            ):
                _join(state, room, other)
            state.far_room = room if depths[room] > depths[state.far_room] else state.far_room
    walker, way = state.walker, state.doorways[0]
    walker.position, walker.pitch = room_center(state, 0), 0.0
    walker.yaw = atan2(way.y + 0.5 - walker.position.y, way.x + 0.5 - walker.position.x)


@inline
def _dig_room(state: Dungeon, left: int, bottom: int) -> None:
    """Some rooms get pillars, and some lose their corners; the middle cross is always clear."""
    wall, shape = 1 + int(random(state) * (WALL_KINDS - 1)), int(random(state) * 4)
    for y in range(PITCH + 1):
        for x in range(PITCH + 1):
            out_x, out_y = abs(x - 3), abs(y - 3)
            is_block = out_x == out_y == shape or (shape == 3 and out_x + out_y == 4)
            if maximum(out_x, out_y) == 3:
                is_middle = minimum(out_x, out_y) == 0
                state.cells[bottom + y, left + x] = WALL_KINDS if is_middle else wall
            else:
                state.cells[bottom + y, left + x] = wall if is_block and shape else 0


@inline
def _neighbour(state: Dungeon, room: int, way: int) -> int:
    x = room % state.across + (way == 0) - (way == 2)
    y = room // state.across + (way == 1) - (way == 3)
    return y * state.across + x if 0 <= x < state.across and 0 <= y < state.down else -1


@inline
def _join(state: Dungeon, room: int, other: int) -> None:
    middle = (room_center(state, room) + room_center(state, other)) * 0.5
    way = state.doorways[state.doorway_count]
    way.x, way.y, way.open = int(middle.x), int(middle.y), 0.0
    state.cells[way.y, way.x] = WALL_KINDS + 1 + state.doorway_count
    state.doorway_count += 1


@inline
def doorway_at(state: Dungeon, x: int, y: int) -> int:
    """Its number; negative for any other cell."""
    return state.cells[y, x] - WALL_KINDS - 1 if 0 <= x < SIDE and 0 <= y < SIDE else -1


@inline
def block_at(state: Dungeon, x: int, y: int) -> Block:
    number = doorway_at(state, x, y)
    if number >= 0:
        return door_block(x, y, y % PITCH == 0, state.doorways[number].open)
    return no_block() if is_open(state, x, y) else wall_block(x, y, 1.0)


@inline
def is_open(state: Dungeon, x: int, y: int) -> bool:
    return 0 <= x < SIDE and 0 <= y < SIDE and not 0 < state.cells[y, x] <= WALL_KINDS


@inline
def sweep_dungeon(state: Dungeon, probe: Probe, start: Vec3, motion: Vec3) -> Contact:
    return sweep_cells(block_at, state, probe, start, motion)


@inline
def pose_dungeon(state: Dungeon, world: World, camera: CameraRecord) -> None:
    set_walls(world, state.cells)
    for number in range(state.doorway_count):
        way = state.doorways[number]
        door = _LOCKED_DOOR if number == state.exit_doorway else number
        if way.open < 1:
            put_door(world, door, way.x, way.y, way.y % PITCH == 0)
            open_door(world, door, way.open)
    look_from(camera, state.walker)


def art(name: str) -> Path:
    own = Path(__file__).with_name("art") / f"{name}.png"
    return own if own.exists() else own.parents[2] / "examples/dungeon" / own.name


def blank_level(sprites: list[Sprite], fog: Fog | None = None) -> GridLevel:
    """It has every wall and door that `pose_dungeon` lays out."""
    walls = dict(enumerate(map(art, ("stone", "moss", "brick", "banner")), 1))
    plain = Door(art("door"), (0, 0)).texture
    looks = [plain] * _MOST_DOORWAYS + [art("gold_door")]
    return GridLevel(
        np.zeros((SIDE, SIDE), int),
        walls,
        art("cobbles"),
        art("beams"),
        sprites,
        doors=[Door(look, divmod(number, 8)) for number, look in enumerate(looks)],
        fog=fog,
        side_shade=0.75,
        fov=80,
    )
