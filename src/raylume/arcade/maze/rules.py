"""The rules of maze: find the key, then the way down, three times over."""

from raylume.arcade.dungeon import PITCH
from raylume.arcade.maze.floors import HUNT_AFTER, VAULT_DEPTH, descend
from raylume.arcade.maze.monsters import door_number, fly_fireballs, hold_open, think, wound
from raylume.arcade.maze.state import (
    DOOR,
    FLOORS,
    FOUND_KEY,
    FOUND_VAULT,
    LEVEL_SIDE,
    LOCKED,
    PICKUP,
    SECRET,
    SHOT,
    STAIRS,
    Maze,
    announce,
)
from raylume.games import FIRE, LOST, MAP, POINTER, USE, WON, Controls, LivePart, LiveScene, heading
from raylume.simd import PI, Vec3, clamp, fill, fraction, inline, length, maximum, minimum, routine

RELOAD = 0.4
_DOOR_SPEED, _WALL_SPEED = 2.2, 1.5
_EARSHOT = 7
_PAR_SECONDS = 150
_AIM_HELP = 0.0, 2.0, -2.0, 4.0, -4.0
"""Degrees aside at which a bolt still finds a monster."""


@inline
def reset(state: Maze, level: LiveScene) -> None:
    state.health, state.bolts = 100, 20
    descend(state, level)
    _take_bearings(state, level)


@inline
def step(state: Maze, level: LiveScene, controls: Controls, dt: float) -> None:
    player, state.aspect = level.player, controls.aspect
    if state.is_demo:
        player.yaw += 15 * dt
        return
    player.step(player.steer(controls, dt), dt)
    player.pitch = clamp(player.pitch, -17.0, 17.0)
    state.stride += length(player.position - state.position)
    state.hides_map ^= controls.pressed & MAP
    state.reload_in -= dt
    state.hurt_for -= dt

    for reach in 0.0, 0.7, 1.5 if controls.held & USE else 1.2:
        ahead = player.position + heading(player.yaw * PI / 180) * reach
        is_pushing = controls.held & USE != 0 or (controls.move_y > 0 and reach < 1)
        _work(state, level.fixture_at(ahead.x, ahead.y), is_pushing)
    _move_fixtures(state, level, dt)
    if controls.held & (FIRE | POINTER) and state.reload_in <= 0:
        _shoot(state, level)
    _hunt(state, level, dt)
    for sprite in level.sprites:
        if length(sprite.position - player.feet) < 0.6:
            _pick_up(state, level, sprite)
    _take_bearings(state, level)
    if state.health <= 0:
        state.health, state.outcome = 0, LOST


@routine
def _take_bearings(state: Maze, level: LiveScene) -> None:
    at = state.position = level.player.position
    state.heading = fraction(level.player.yaw / 360) * 360
    state.goal = level["portal" if state.has_key else "key"].position + Vec3(0, 0, at.z)
    left, bottom = int(at.x) // PITCH * PITCH, int(at.y) // PITCH * PITCH
    state.has_set_out |= left + bottom > 0
    if int(at.x) % PITCH and int(at.y) % PITCH:
        for row in range(bottom, minimum(bottom + PITCH + 1, LEVEL_SIDE)):
            fill(state.is_mapped[row][left : minimum(left + PITCH + 1, LEVEL_SIDE)], 1)


@routine
def _work(state: Maze, fixture: LivePart, is_pushing: bool) -> None:
    if fixture.name == "cracked wall":
        if is_pushing and not fixture.slid:
            fixture.slid = 1e-3
            state.vaults_found, state.score = state.vaults_found + 1, state.score + 200
            state.sounds |= SECRET
            announce(state, FOUND_VAULT)
    elif fixture.name == "gate" and not state.has_key:
        announce(state, LOCKED)
    elif fixture and hold_open(state, fixture):
        state.sounds |= DOOR


@inline
def _move_fixtures(state: Maze, level: LiveScene, dt: float) -> None:
    for door in level.doors:
        if state.shuts_at[door_number(door)] > state.time:
            door.open += _DOOR_SPEED * dt
        elif door.open:
            door.open -= _DOOR_SPEED * dt
    for wall in level.sliding_walls:
        if 0 < wall.slid < VAULT_DEPTH:
            wall.slid = minimum(wall.slid + _WALL_SPEED * dt, VAULT_DEPTH)


@routine
def _shoot(state: Maze, level: LiveScene) -> None:
    """With no bolts left, the crossbow is a club."""
    player, reach = level.player, 30.0 if state.bolts else 1.2
    state.bolts, state.reload_in = maximum(state.bolts - 1, 0), RELOAD
    state.sounds |= SHOT
    for monster in state.monsters:
        if state.has_set_out and monster.health and not monster.is_awake:
            monster.is_awake = 0 < len(level.path(level.by_id(monster.id), player)) < _EARSHOT
    for aside in _AIM_HELP:
        hit = level.cast_ray(player, heading((player.yaw + aside) * PI / 180), reach)
        if not aside and hit.thing.name == "cracked wall":
            _work(state, hit.thing, True)
        for monster in state.monsters:
            if monster.health and monster.id == hit.id:
                wound(state, monster, hit.thing)
                return


@inline
def _hunt(state: Maze, level: LiveScene, dt: float) -> None:
    state.hunt_in -= dt * state.has_set_out
    for monster in state.monsters:
        if monster.health:
            if state.hunt_in <= 0 and not monster.is_awake:
                monster.is_awake, state.hunt_in = True, HUNT_AFTER
            think(state, level, monster, dt)
    fly_fireballs(state, level, dt)


@inline
def _pick_up(state: Maze, level: LiveScene, sprite: LivePart) -> None:
    if sprite.name == "portal":
        _leave_floor(state, level)
        return
    if sprite.name == "potion" and state.health < 100:
        state.health = minimum(state.health + 25, 100)
    elif sprite.name == "bolts":
        state.bolts += 10
    elif sprite.name == "treasure":
        state.score += 100
    elif sprite.name == "key":
        state.has_key, state.score = True, state.score + 100
        announce(state, FOUND_KEY)
    else:
        return
    state.sounds |= PICKUP
    level.remove(sprite)


@inline
def _leave_floor(state: Maze, level: LiveScene) -> None:
    state.score += 500 + 5 * maximum(_PAR_SECONDS - int(state.time - state.floor_began), 0)
    state.sounds |= STAIRS
    if state.floor == FLOORS:
        state.score, state.outcome = state.score + 10 * state.health, WON
    else:
        state.health = minimum(state.health + 30, 100)
        descend(state, level)
