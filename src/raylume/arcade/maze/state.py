"""What a game of maze keeps, besides its level."""

from typing import Annotated

import numpy as np

from raylume.arcade.dungeon import SIDE, Dungeon
from raylume.simd import Array, Record, Vec3d, f64, i64, inline

FLOORS = 3
LEVEL_SIDE = SIDE + 4
"""There is room for vaults to the north and the east."""
MONSTERS, FIREBALLS, DOORS, VAULTS = 24, 6, 24, 2
GHOUL, BAT, WARLOCK, OGRE = range(4)
SHOT, WOUND, HURT, PICKUP, DOOR, STAIRS, GROWL, SECRET, SPELL = (1 << n for n in range(9))
"""Sounds."""
NO_NOTICE, NEW_FLOOR, LOCKED, FOUND_KEY, FOUND_VAULT = range(5)


class Monster(Record):
    id: i64  # of its sprite
    kind: i64
    health: i64
    is_awake: i64
    attack_in: f64  # positive while it winds up
    rest_for: f64
    stunned_for: f64


class Fireball(Record):
    velocity: Vec3d


class Maze(Dungeon):
    floor: i64
    floor_began: f64
    health: i64
    bolts: i64
    has_key: i64
    has_set_out: i64  # until the player leaves a floor's first room, nothing comes looking
    vaults_found: i64
    hides_map: i64
    notice: i64
    notice_until: f64
    reload_in: f64
    hurt_for: f64
    hunt_in: f64
    stride: f64
    aspect: f64
    position: Vec3d  # these three are for learners
    heading: f64
    goal: Vec3d
    monsters: Annotated[Array, Monster.dtype, MONSTERS]
    fireballs: Annotated[Array, Fireball.dtype, FIREBALLS]
    shuts_at: Annotated[Array, np.float64, DOORS + 1]  # by a door's number; the last is the gate's
    is_mapped: Annotated[Array, np.uint8, LEVEL_SIDE, LEVEL_SIDE]


@inline
def announce(state: Maze, notice: int) -> None:
    state.notice, state.notice_until = notice, state.time + 2


@inline
def hurt(state: Maze, harm: int) -> None:
    state.health -= harm
    state.hurt_for, state.sounds = 0.3, state.sounds | HURT
