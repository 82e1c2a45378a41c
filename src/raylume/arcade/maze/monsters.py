"""Ghouls bite, bats dart, warlocks throw fire, and an ogre guards the key."""

from raylume.arcade.maze.state import BAT, DOORS, GROWL, SPELL, WARLOCK, WOUND, Maze, Monster, hurt
from raylume.games import LivePart, LiveScene
from raylume.simd import Vec3, inline, length, routine, sin, unit

# By kind: ghoul, bat, warlock, ogre.
NAMES = "ghoul", "bat", "warlock", "ogre"
_HEALTH = 2, 1, 2, 7
_SPEED = 1.8, 3.0, 1.3, 1.3
_REACH = 0.95, 0.8, 5.0, 1.15
_WIND_UP = 0.45, 0.3, 0.7, 0.7
_REST = 0.4, 0.9, 2.2, 0.5
_HARM = 8, 3, 10, 20
_PRIZE = 50, 40, 100, 300
_SIGHT = 8.0
_FIREBALL_SPEED = 3.5
_STAYS_OPEN = 3.0


@inline
def hold_open(state: Maze, door: LivePart) -> bool:
    """Returns whether it was shutting."""
    number = door_number(door)
    was_shutting = state.shuts_at[number] <= state.time
    state.shuts_at[number] = state.time + _STAYS_OPEN
    return was_shutting


@inline
def door_number(door: LivePart) -> int:
    return DOORS if door.name == "gate" else door.number


@routine
def spawn(level: LiveScene, monster: Monster, kind: int, position: Vec3) -> None:
    sprite = level.add(NAMES[kind], position)
    sprite.walker.radius, sprite.frame = 0.3, sprite.number
    monster.id, monster.kind = level.id_of(sprite), kind
    monster.health = _HEALTH[kind] if sprite else 0
    monster.is_awake, monster.attack_in, monster.rest_for, monster.stunned_for = False, 0, 0, 0


@inline
def wound(state: Maze, monster: Monster, sprite: LivePart) -> None:
    monster.health, monster.is_awake = monster.health - 1, True
    state.sounds |= WOUND
    if monster.health == 0:
        state.score += _PRIZE[monster.kind]
        sprite.walker.solid, sprite.elevation, sprite.frame = False, 0, 0
        sprite.play("die", state.time, once=True)
    else:
        monster.stunned_for = 0.2
        monster.attack_in *= _HEALTH[monster.kind] > 2  # An ogre does not flinch.


@routine
def think(state: Maze, level: LiveScene, monster: Monster, dt: float) -> None:
    sprite, player, kind = level.by_id(monster.id), level.player, monster.kind
    offset = player.position - sprite.walker.position
    sees = length(offset) < _SIGHT and level.sees(sprite.walker, player)
    if sees and not monster.is_awake:
        monster.is_awake, monster.rest_for, state.sounds = True, 0.6, state.sounds | GROWL
    if not monster.is_awake:
        return
    monster.stunned_for -= dt
    monster.rest_for -= dt
    if monster.stunned_for > 0:
        sprite.animation = "hurt"
    elif monster.attack_in > 0:
        sprite.animation = "attack"
        monster.attack_in -= dt
        if monster.attack_in <= 0:
            monster.rest_for = _REST[kind]
            if kind == WARLOCK:
                _throw_fire(state, level, sprite.walker.position, unit(offset))
            elif sees and length(offset) < _REACH[kind] + 0.3:
                hurt(state, _HARM[kind])
    elif not (sees and length(offset) < _REACH[kind]):
        sprite.animation = "walk"
        _approach(state, level, monster, sprite, sees and length(offset) < 1.5, dt)
    elif monster.rest_for <= 0:
        monster.attack_in = _WIND_UP[kind]
    else:
        sprite.animation = "walk"


@inline
def _approach(
    state: Maze, level: LiveScene, monster: Monster, sprite: LivePart, is_close: bool, dt: float
) -> None:
    walker, path = sprite.walker, level.path(sprite.walker, level.player)
    if not path:
        return
    goal = level.player.position if is_close else path[0]
    for point in goal, walker.position:
        door = level.fixture_at(point.x, point.y)
        if door.name == "door" or (door.name == "gate" and door.open > 0):
            hold_open(state, door)
    way = unit(goal - walker.position)
    if monster.kind == BAT or walker.is_blocked:  # The others weave only to get past each other.
        way += Vec3(way.y, -way.x, 0) * sin(state.time * 5 + sprite.number)
    walker.step(unit(way) * (_SPEED[monster.kind] + 0.15 * state.floor), dt)


@inline
def _throw_fire(state: Maze, level: LiveScene, start: Vec3, way: Vec3) -> None:
    fireball = level.add("fireball", start + way * 0.4)
    if fireball:
        state.fireballs[fireball.number].velocity = way * _FIREBALL_SPEED
        state.sounds |= SPELL


@inline
def fly_fireballs(state: Maze, level: LiveScene, dt: float) -> None:
    for fireball in level.find("fireball"):
        before = fireball.position
        fireball.position = before + state.fireballs[fireball.number].velocity * dt
        if length(fireball.position - level.player.position) < 0.35:
            hurt(state, _HARM[WARLOCK])
            level.remove(fireball)
        elif not level.sees(before, fireball.position):
            level.remove(fireball)
