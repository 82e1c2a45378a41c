"""The rules of maze: find the key, then the way down, three times over."""

from typing import Annotated

import numpy as np

from raylume.arcade.dungeon import (
    PITCH,
    SIDE,
    Dungeon,
    block_at,
    dig,
    doorway_at,
    is_open,
    room_center,
    sweep_dungeon,
)
from raylume.games import (
    FIRE,
    LOST,
    MAP,
    POINTER,
    UNREACHED,
    USE,
    WON,
    Controls,
    glide,
    heading,
    measure_paths,
    next_cell,
    random,
    sees_in_cells,
    slid_door,
    steer,
)
from raylume.simd import (
    Array,
    Record,
    Vec3,
    Vec3d,
    clamp,
    cross,
    dot,
    f64,
    fill,
    floor_int,
    i64,
    inline,
    length,
    local,
    maximum,
    minimum,
    routine,
    unit,
)

FLOORS = 3
MONSTERS, PICKUPS = 24, 20
NOTHING, KEY, EXIT, POTION, BOLTS, TREASURE = range(6)
_MONSTER_SPEED, _MONSTER_REACH, _MONSTER_WIDTH = 1.7, 0.95, 0.3
_WIND_UP = 0.45
_CELL_COUNT = SIDE * SIDE
RELOAD = 0.4
_HUNT_AFTER = 20.0
"""Seconds between monsters that set out to find you unprovoked."""
_SHOT, _WOUND, _HURT, _PICKUP, _DOOR, _STAIRS, _GROWL = (1 << n for n in range(7))


class Monster(Record):
    position: Vec3d
    health: i64  # 0 is dead, and below that absent
    is_awake: i64
    attack_in: f64  # positive while it winds up
    stunned_for: f64


class Pickup(Record):
    position: Vec3d
    kind: i64


class Maze(Dungeon):
    floor: i64
    health: i64
    bolts: i64
    has_key: i64
    hides_map: i64
    reload_in: f64
    hurt_for: f64
    hunt_in: f64
    locked_for: f64
    stride: f64
    monsters: Annotated[Array, Monster.dtype, MONSTERS]
    pickups: Annotated[Array, Pickup.dtype, PICKUPS]
    steps: Annotated[Array, np.int16, SIDE, SIDE]  # to the player
    is_mapped: Annotated[Array, np.uint8, SIDE, SIDE]


@inline
def reset(state: Maze) -> None:
    state.health, state.bolts = 100, 20
    _descend(state)


@inline
def _spot(state: Maze, room: int) -> Vec3:
    """Somewhere on the cross through a room's middle."""
    reach = random(state) * 3.6 - 1.8
    offset = Vec3(reach, 0, 0) if random(state) < 0.5 else Vec3(0, reach, 0)
    return room_center(state, room) + offset


@routine
def _descend(state: Maze) -> None:
    state.floor += 1
    dig(state, 2 + (state.floor + 1) // 2, 2 + state.floor // 2 + (state.floor == FLOORS))
    rooms = state.across * state.down
    state.has_key, state.hunt_in = False, _HUNT_AFTER
    fill(state.is_mapped.flat, 0)
    for number in range(MONSTERS):
        monster = state.monsters[number]
        monster.position = _spot(state, 1 + number % (rooms - 1))
        monster.health = 2 if number < rooms - 1 + 3 * state.floor else -1
        monster.is_awake, monster.attack_in, monster.stunned_for = False, 0.0, 0.0
    for number in range(PICKUPS):
        pickup = state.pickups[number]
        pickup.position = _spot(state, number % rooms)
        pickup.kind = POTION + number % 3 if number < rooms + 4 else NOTHING
    state.pickups[0].position, state.pickups[0].kind = room_center(state, state.far_room), KEY
    state.pickups[1].position, state.pickups[1].kind = room_center(state, state.exit_room), EXIT
    _find_ways_to_player(state)


@routine
def _find_ways_to_player(state: Maze) -> None:
    fill(state.steps.flat, UNREACHED)
    measure_paths(is_open, state, state.walker.position, state.steps, local(np.int16, _CELL_COUNT))


@routine
def _sees_player(state: Maze, monster: Monster) -> bool:
    return sees_in_cells(block_at, state, monster.position, state.walker.position)


@inline
def step(state: Maze, controls: Controls, dt: float) -> None:
    walker, before = state.walker, state.walker.position
    if state.is_demo:
        walker.yaw += dt * 0.25
        return
    walker.position = glide(sweep_dungeon, state, before, steer(walker, controls, dt) * dt)
    walker.pitch = clamp(walker.pitch, -0.3, 0.3)
    state.stride += length(walker.position - before)
    state.hides_map ^= controls.pressed & MAP
    state.reload_in -= dt
    state.hurt_for -= dt
    state.locked_for -= dt
    x, y = int(walker.position.x), int(walker.position.y)
    if state.steps[y, x] != 1 or not state.is_mapped[y, x]:
        _find_ways_to_player(state)
        for row in range(y // PITCH * PITCH, minimum(y // PITCH * PITCH + PITCH + 1, SIDE)):
            fill(state.is_mapped[row][x // PITCH * PITCH :][: PITCH + 1], 1)

    _open_door(
        state, walker.position + heading(walker.yaw) * (1.2 if controls.held & USE else 0.7), True
    )
    _open_door(state, walker.position, True)
    for way in state.doorways[: state.doorway_count]:
        way.open_for -= dt
        way.open = slid_door(way.open, way.open_for > 0, dt)
    if controls.held & (FIRE | POINTER) and state.reload_in <= 0:
        _shoot(state)
    state.hunt_in -= dt
    for monster in state.monsters:
        if monster.health > 0:
            _think(state, monster, dt)
    for pickup in state.pickups:
        if pickup.kind != NOTHING and length(pickup.position - walker.position) < 0.6:
            _pick_up(state, pickup)
    if state.health <= 0:
        state.health, state.outcome = 0, LOST


@inline
def _open_door(state: Maze, point: Vec3, is_player: bool) -> None:
    number = doorway_at(state, floor_int(point.x), floor_int(point.y))
    if number == state.exit_doorway and not state.has_key:
        state.locked_for = 1.0 if is_player else state.locked_for
    elif number >= 0:
        state.sounds |= _DOOR if is_player and state.doorways[number].open_for <= 0 else 0
        state.doorways[number].open_for = 3.0


@inline
def _shoot(state: Maze) -> None:
    """With no bolts left, the crossbow is a club."""
    walker, target, nearest = state.walker, -1, 30.0 if state.bolts else 1.3
    ahead = heading(walker.yaw)
    state.bolts = maximum(state.bolts - 1, 0)
    state.reload_in = RELOAD
    state.sounds |= _SHOT
    for number in range(MONSTERS):
        monster = state.monsters[number]
        offset = monster.position - walker.position
        depth = dot(offset, ahead)
        monster.is_awake |= state.steps[int(monster.position.y), int(monster.position.x)] <= 7
        aside = abs(cross(offset, ahead).z)
        is_in_line = 0 < depth < nearest and aside < _MONSTER_WIDTH + 0.03 * depth
        if monster.health > 0 and is_in_line and _sees_player(state, monster):
            target, nearest = number, depth
    if target >= 0:
        monster = state.monsters[target]
        monster.health -= 1
        monster.stunned_for = 0.25
        monster.attack_in = 0.0
        monster.is_awake = True
        state.score += 0 if monster.health else 50
        state.sounds |= _WOUND


@inline
def _think(state: Maze, monster: Monster, dt: float) -> None:
    player = state.walker.position
    distance = length(player - monster.position)
    sees = distance < 8 and _sees_player(state, monster)
    if not monster.is_awake and (sees or state.hunt_in <= 0):
        state.hunt_in = state.hunt_in if sees else _HUNT_AFTER
        monster.is_awake, state.sounds = True, state.sounds | (_GROWL if sees else 0)
    monster.stunned_for -= dt
    if not monster.is_awake or monster.stunned_for > 0:
        return
    if monster.attack_in > 0:
        monster.attack_in -= dt
        if monster.attack_in <= 0 and sees and distance < _MONSTER_REACH + 0.3:
            state.health = state.health - 8 - 2 * state.floor
            state.hurt_for = 0.3
            state.sounds |= _HURT
    elif sees and distance < _MONSTER_REACH:
        monster.attack_in = _WIND_UP
    else:
        is_close = sees and distance < 1.5
        goal = player if is_close else next_cell(state.steps, monster.position, player)
        way = unit(goal - monster.position)
        for other in state.monsters:  # They keep out of each other's way.
            apart = monster.position - other.position
            way += apart * 1.5 if other.health > 0 and dot(apart, apart) < 0.3 else Vec3(0, 0, 0)
        _open_door(state, goal, False)
        _open_door(state, monster.position, False)
        motion = unit(way) * ((_MONSTER_SPEED + 0.2 * state.floor) * dt)
        monster.position = glide(sweep_dungeon, state, monster.position, motion)


@inline
def _pick_up(state: Maze, pickup: Pickup) -> None:
    kind = pickup.kind
    if kind == POTION and state.health == 100:
        return
    pickup.kind, state.sounds = NOTHING, state.sounds | (_STAIRS if kind == EXIT else _PICKUP)
    state.health = minimum(state.health + 25 * (kind == POTION), 100)
    state.bolts += 10 * (kind == BOLTS)
    state.has_key |= kind == KEY
    state.score += 500 if kind == EXIT else 100 if (kind == TREASURE) | (kind == KEY) else 0
    if kind == EXIT and state.floor == FLOORS:
        state.score, state.outcome = state.score + 10 * state.health, WON
    elif kind == EXIT:
        _descend(state)
