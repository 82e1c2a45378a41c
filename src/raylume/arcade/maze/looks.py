"""The game maze, and how it looks on the ray caster."""

from raylume import Fog, Sprite
from raylume.arcade.dungeon import SIDE, WALL_KINDS, art, blank_level, doorway_at, pose_dungeon
from raylume.arcade.maze.rules import (
    EXIT,
    MONSTERS,
    NOTHING,
    PICKUPS,
    RELOAD,
    Maze,
    Monster,
    reset,
    step,
)
from raylume.games import (
    BLACK,
    CENTERED,
    GOLD,
    GREY,
    LEFT_EDGE,
    RED,
    RIGHT_EDGE,
    UNMAPPED,
    WHITE,
    CameraRecord,
    Game,
    Pen,
    Screen,
    World,
    box,
    draw_minimap,
    fade,
    jingle,
    set_sprite_height,
    tone,
    write,
    write_number,
)
from raylume.simd import Vec3, cos, inline, maximum, sin

_ATTACKING, _STUNNED, _DEAD = 2, 3, 4
"""A monster's frames, after two of walking."""


@inline
def _pose(state: Maze, world: World, camera: CameraRecord) -> None:
    pose_dungeon(state, world, camera)
    for number in range(MONSTERS):
        monster, sprite = state.monsters[number], world.sprites[number]
        stride = int(state.time * 5 + number) & 1 if monster.is_awake else 0
        sprite.frame = _pose_of(monster, stride)
        sprite.position = monster.position - Vec3(0, 0, 0.5)
        set_sprite_height(world, number, 0.9 * (monster.health >= 0))
    for number in range(PICKUPS):
        pickup, sprite = state.pickups[number], world.sprites[MONSTERS + number]
        size, bob = 0.95, 0.0
        if pickup.kind != EXIT:
            size, bob = 0.4, 0.08 + 0.03 * sin(state.time * 3 + number)
        sprite.position = pickup.position + Vec3(0, 0, bob - 0.5)
        sprite.frame = maximum(pickup.kind - 1, 0)
        set_sprite_height(world, MONSTERS + number, size * (pickup.kind != NOTHING))


@inline
def _pose_of(monster: Monster, stride: int) -> int:
    if monster.health == 0:
        return _DEAD
    return _STUNNED if monster.stunned_for > 0 else _ATTACKING if monster.attack_in > 0 else stride


@inline
def _map_color(state: Maze, x: int, y: int) -> int:
    if not (0 <= x < SIDE and 0 <= y < SIDE and state.is_mapped[y, x]):
        return UNMAPPED
    if state.cells[y, x] > WALL_KINDS:
        return GOLD if doorway_at(state, x, y) == state.exit_doorway else 0xA06028
    return GREY if state.cells[y, x] else 0x303038


@inline
def _draw_crossbow(state: Maze, screen: Screen) -> None:
    kick = maximum(state.reload_in, 0.0) / RELOAD
    x = screen.width / 2 + sin(state.stride * 2.5) * 4
    y = screen.height - 64 + abs(cos(state.stride * 2.5)) * 3 + kick * kick * 14
    for row in range(17):
        wood = 0x7A5230 if row & 3 else 0x5C3C20
        box(screen, x - 4 - row * 0.55, y + row * 4, 8 + row * 1.1, 4.2, wood)
    for part in range(-12, 13):
        left, bend = x + part * 4 - 2, part * part * (0.13 - 0.05 * kick)
        steel, draw = 0x8A909C if part & 1 else 0x767C88, (12 - abs(part)) * 1.4 * (kick < 0.3)
        box(screen, left, y + 6 + bend, 4.2, 5 - abs(part) * 0.2, steel)
        box(screen, left, y + 25 - 7 * kick + draw, 4.2, 1, 0xD8D0B8)  # the string
    if state.bolts and kick < 0.3:
        box(screen, x - 1, y - 6, 2, 46, 0xE8D8A0)


@inline
def _hud(state: Maze, screen: Screen) -> None:
    middle, bottom = screen.width / 2, screen.height - 16
    _draw_crossbow(state, screen)
    if state.hurt_for > 0:
        fade(screen, 0, 0, screen.width, screen.height, RED, state.hurt_for * 1.3)
    fade(screen, middle - 1, screen.height / 2 - 1, 2, 2, WHITE, 0.8)
    fade(screen, 5, bottom - 1, 72, 11, BLACK, 0.6)
    box(screen, 6, bottom, state.health * 0.7, 9, RED)
    write_number(screen, "#", state.health, 9, bottom + 1, Pen(WHITE, 1.0, LEFT_EDGE))
    write_number(
        screen, "bolts #", state.bolts, screen.width - 6, bottom + 1, Pen(WHITE, 1.0, RIGHT_EDGE)
    )
    write_number(screen, "floor #", state.floor, middle - 36, 5, Pen(WHITE, 1.0, CENTERED))
    write_number(screen, "#", state.score, middle + 36, 5, Pen(GOLD, 1.0, CENTERED))
    if state.has_key:
        write(screen, "key", 6, bottom - 12, Pen(GOLD, 1.0, LEFT_EDGE))
    if state.locked_for > 0:
        write(screen, "find the gold key", middle, 70, Pen(GOLD, 1.34, CENTERED))
    if not state.hides_map:
        draw_minimap(screen, state.walker, _map_color, state)


def game() -> Game:
    ghoul = Sprite([art(f"ghoul{frame}") for frame in range(5)], (0, 0), fps=0)
    pictures = [art(name) for name in ("key", "exit", "potion", "bolts", "treasure")]
    pickup = Sprite(pictures, (0, 0), fps=0)
    sprites = [sprite.instance() for sprite in [ghoul] * MONSTERS + [pickup] * PICKUPS]
    sounds = (
        tone(900, 200, noise=0.5),
        tone(160, 70, noise=0.5, seconds=0.2),
        tone(130, 60, noise=0.3, seconds=0.3, volume=0.6),
        jingle(660, 990),
        tone(70, 110, noise=0.7, seconds=0.5, volume=0.25),
        jingle(392, 523, 659, 784),
        tone(80, 130, 60, noise=0.4, seconds=0.5),
    )
    return Game(
        "maze",
        blank_level(sprites, Fog("#0c0a10", 1, 14)),
        Maze,
        reset,
        step,
        _pose,
        _hud,
        help="WASD move.  mouse or arrows turn.  space shoots.  find the key, then the portal",
        touch_help="left thumb moves.  right thumb turns.  the button shoots.  "
        "find the key, then the portal",
        sounds=sounds,
        captures_mouse=True,
    )
