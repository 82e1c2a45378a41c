"""Building and filling one floor of the maze."""

from raylume.arcade.dungeon import PITCH, SIDE, WALL_KINDS, dig, room_center
from raylume.arcade.maze.monsters import spawn
from raylume.arcade.maze.state import (
    BAT,
    FLOORS,
    GHOUL,
    LEVEL_SIDE,
    MONSTERS,
    NEW_FLOOR,
    OGRE,
    WARLOCK,
    Maze,
    announce,
)
from raylume.games import LiveScene, random
from raylume.simd import PI, Vec3, fill, inline, minimum, routine

VAULT_DEPTH = 3
HUNT_AFTER = 25.0
"""Seconds between monsters that set out to find you unprovoked."""
_GROUND = Vec3(1, 1, 0)


@routine
def descend(state: Maze, level: LiveScene) -> None:
    state.floor += 1
    dig(state, 2 + (state.floor + 1) // 2, 2 + state.floor // 2 + (state.floor == FLOORS))
    state.has_key = state.has_set_out = False
    state.floor_began, state.hunt_in = state.time, HUNT_AFTER
    fill(state.is_mapped.flat, 0)
    for parts in level.things, level.doors, level.sliding_walls:
        for part in parts:
            level.remove(part)
    _build(state, level)
    _furnish(state, level)
    player = level.player
    player.position = state.walker.position
    player.yaw, player.pitch = state.walker.yaw * 180 / PI, 0
    announce(state, NEW_FLOOR)


@inline
def _build(state: Maze, level: LiveScene) -> None:
    for y in range(LEVEL_SIDE):
        for x in range(LEVEL_SIDE):
            number = state.cells[y, x] if x < SIDE and y < SIDE else 1
            level.set_wall(x, y, number if number <= WALL_KINDS else 0)
    for number in range(state.doorway_count):
        way = state.doorways[number]
        level.add("gate" if number == state.exit_doorway else "door", (way.x, way.y, 0))
    row, column = int(random(state) * state.down), int(random(state) * state.across)
    _dig_vault(level, Vec3(state.across * PITCH, row * PITCH + 3, 0) + 0.5, Vec3(1, 0, 0))
    _dig_vault(level, Vec3(column * PITCH + 3, state.down * PITCH, 0) + 0.5, Vec3(0, 1, 0))


@routine
def _dig_vault(level: LiveScene, mouth: Vec3, inward: Vec3) -> None:
    """A hoard behind a cracked wall, which slides to the back of it."""
    aside = Vec3(inward.y, inward.x, 0)
    level.set_wall(mouth.x, mouth.y, 0)
    for depth in range(1, VAULT_DEPTH + 1):
        for side in -1, 0, 1:
            at = (mouth + inward * depth + aside * side) * _GROUND
            level.set_wall(at.x, at.y, 0)
            if side:
                level.add("treasure" if depth > 1 else "potion" if side > 0 else "bolts", at)
    level.add("cracked wall", mouth).direction = inward


@inline
def _furnish(state: Maze, level: LiveScene) -> None:
    rooms = state.across * state.down
    key = room_center(state, state.far_room) * _GROUND
    level.add("key", key)
    level.add("portal", room_center(state, state.exit_room) * _GROUND)
    for room in range(rooms):
        corner = Vec3(2.2 if random(state) < 0.5 else -2.2, 1 if random(state) < 0.5 else -1, 0)
        level.add("brazier", room_center(state, room) * _GROUND + corner)
    for number in range(1, rooms + 2):
        name = "potion" if number % 3 == 0 else "bolts" if number % 3 == 1 else "treasure"
        level.add(name, _spot(state, number % rooms))
    for monster in state.monsters:
        monster.health = 0
    count = minimum(rooms - 1 + 2 * state.floor, MONSTERS - 1)
    for number in range(count):
        kind = BAT if number % 3 == 1 else WARLOCK if number % 3 == 2 else GHOUL
        kind = GHOUL if kind == WARLOCK and number > 3 * state.floor else kind
        spawn(level, state.monsters[number], kind, _spot(state, 1 + number % (rooms - 1)))
    if state.floor > 1:
        spawn(level, state.monsters[count], OGRE, key + Vec3(0.7, 0, 0))


@inline
def _spot(state: Maze, room: int) -> Vec3:
    """Somewhere on the cross through a room's middle."""
    reach = random(state) * 3.6 - 1.8
    offset = Vec3(reach, 0, 0) if random(state) < 0.5 else Vec3(0, reach, 0)
    return room_center(state, room) * _GROUND + offset
