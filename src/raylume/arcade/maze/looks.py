"""The game maze, and how it looks on the ray caster."""

from typing import Any

import numpy as np

from raylume import Door, Fog, GridLevel, Group, PointLight, SlidingWall, Sprite
from raylume.arcade.dungeon import MOST_ROOMS, PITCH, art
from raylume.arcade.maze.rules import RELOAD, reset, step
from raylume.arcade.maze.state import (
    DOORS,
    FIREBALLS,
    FLOORS,
    FOUND_KEY,
    LEVEL_SIDE,
    LOCKED,
    NEW_FLOOR,
    VAULTS,
    Maze,
)
from raylume.games import (
    BLACK,
    CENTERED,
    GOLD,
    GREY,
    LEFT_EDGE,
    RED,
    UNMAPPED,
    WHITE,
    CameraRecord,
    Game,
    LiveScene,
    Pen,
    Screen,
    box,
    draw_image,
    draw_minimap,
    fade,
    jingle,
    tone,
    write,
    write_number,
)
from raylume.simd import Vec3, cos, floor, inline, largest, length, maximum, sin

_POTION, _BOLTS, _KEY = range(3)
"""The HUD's images."""
_LIT_WITHIN = 10.0


@inline
def _pose(state: Maze, level: LiveScene, camera: CameraRecord) -> None:
    level.player.look(camera)
    camera.tan_x = 0.6 if 0 < state.aspect < 1 else 0.84
    torch, time = level["torch"], state.time
    torch.position = level.player.position
    torch.intensity = 1.5 + 0.07 * sin(time * 11) + 0.05 * sin(time * 23)
    for brazier in level.find("brazier"):
        glow, nearness = brazier["glow"], _LIT_WITHIN - length(brazier.position - camera.eye)
        glow.visible = nearness > 0 and _is_on_view(level, brazier.position, camera.eye)
        glow.intensity = min(nearness, 2.0) * (1 + 0.1 * sin(time * 9 + brazier.number))
    level["key"].elevation = 0.15 + 0.05 * sin(time * 3)


@inline
def _is_on_view(level: LiveScene, point: Vec3, eye: Vec3) -> bool:
    """Whether a point's room holds the eye or stands open. Other rooms need no light."""
    middle = Vec3(floor(point.x / PITCH), floor(point.y / PITCH), 0) * PITCH + Vec3(3.5, 3.5, 0)
    is_open = largest(abs(eye - middle)) < 3
    for door in level.doors:
        is_open |= door.open > 0 and length(door.position - middle) < 4
    for wall in level.sliding_walls:
        is_open |= wall.slid > 0 and length(wall.position - middle) < 4
    return is_open


@inline
def _map_color(game: Any, x: int, y: int) -> int:
    state, level = game
    if not (0 <= x < LEVEL_SIDE and 0 <= y < LEVEL_SIDE and state.is_mapped[y, x]):
        return UNMAPPED
    fixture = level.fixture_at(x, y)
    if fixture.name == "door" or fixture.name == "gate":
        return GOLD if fixture.name == "gate" else 0xA06028
    return GREY if fixture or level.wall_at(x, y) else 0x303038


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
def _hud(state: Maze, level: LiveScene, screen: Screen) -> None:
    middle, bottom, pen = screen.width / 2, screen.height - 16, Pen(WHITE, 1.0, LEFT_EDGE)
    _draw_crossbow(state, screen)
    if state.hurt_for > 0:
        fade(screen, 0, 0, screen.width, screen.height, RED, state.hurt_for * 1.3)
    fade(screen, middle - 1, screen.height / 2 - 1, 2, 2, WHITE, 0.8)
    draw_image(screen, _POTION, 3, bottom - 1, 12, 12)
    fade(screen, 16, bottom, 62, 11, BLACK, 0.6)
    box(screen, 17, bottom + 1, state.health * 0.6, 9, RED)
    write_number(screen, "#", state.health, 19, bottom + 2, pen)
    draw_image(screen, _BOLTS, screen.width - 38, bottom - 2, 13, 13)
    write_number(screen, "#", state.bolts, screen.width - 23, bottom + 2, pen)
    if state.has_key:
        draw_image(screen, _KEY, screen.width - 62, bottom - 4, 18, 18)
    write_number(screen, "#", state.score, middle, 5, Pen(GOLD, 1.5, CENTERED))
    write_number(screen, "Floor #", state.floor, middle, 19, Pen(WHITE, 1.0, CENTERED))
    if not state.hides_map:
        draw_minimap(screen, level.player.record, _map_color, (state, level))
    if state.time < state.notice_until and not state.outcome:
        _draw_notice(state, screen)


@inline
def _draw_notice(state: Maze, screen: Screen) -> None:
    x, y, pen = screen.width / 2, screen.height / 2 - 56, Pen(GOLD, 1.34, CENTERED)
    if state.notice == NEW_FLOOR:
        text = "The last floor" if state.floor == FLOORS else "Find the gold key"
        write(screen, text, x, y, pen)
    elif state.notice == LOCKED or state.notice == FOUND_KEY:
        text = "This needs the gold key" if state.notice == LOCKED else "Now find the gold door"
        write(screen, text, x, y, pen)
    else:
        write_number(screen, "Secret # of 6!", state.vaults_found, x, y, pen)


def _monster(name: str, height: float, elevation: float = 0.0) -> Sprite:
    frames = {"walk": (0, 1), "attack": (2,), "hurt": (3,), "die": (3, 4)}
    poses = {pose: [art(f"{name}{n}") for n in numbers] for pose, numbers in frames.items()}
    return Sprite(poses, (0, 0), height=height, elevation=elevation, fps=5, name=name)


def _lamp(name: str, sprite: Sprite, color: str, height: float) -> Group:
    glow = PointLight((0, 0, height), color, 2, falloff=1.2, range=4, name="glow")
    return Group([sprite, glow], name=name)


def _spares() -> dict[Any, int]:
    def item(name: str, height: float = 0.35, picture: str = "") -> Sprite:
        return Sprite(art(picture or name), (0, 0), height=height, name=name)

    fire = Sprite([art(f"brazier{n}") for n in range(4)], (0, 0), height=0.75)
    ball = Sprite([art(f"fireball{n}") for n in range(2)], (0, 0), height=0.35, elevation=-0.2)
    return {
        Door(art("door"), (0, 0), name="door"): DOORS,
        Door(art("gold_door"), (0, 0), name="gate"): 1,
        SlidingWall(art("cracked"), (0, 0), name="cracked wall"): VAULTS,
        _monster("ghoul", 0.85): 12,
        _monster("bat", 0.55, elevation=0.3): 8,
        _monster("warlock", 0.9): 3,
        _monster("ogre", 1.0): 1,
        _lamp("fireball", ball, "#80ff60", 0): FIREBALLS,
        _lamp("brazier", fire, "#ff9040", 0.6): MOST_ROOMS**2,
        item("key", 0.4): 1,
        item("portal", 0.95, "exit"): 1,
        item("potion"): 8,
        item("bolts"): 8,
        item("treasure"): 14,
    }


def _level() -> GridLevel:
    return GridLevel(
        np.zeros((LEVEL_SIDE, LEVEL_SIDE), int),
        dict(enumerate(map(art, ("stone", "moss", "brick", "banner")), 1)),
        art("cobbles"),
        art("beams"),
        fog=Fog("#060408", 3, 16),
        side_shade=0.85,
        start=(3.5, 3.5),
        lights=[PointLight((0, 0, 0.5), "#ffd8a0", falloff=1.8, shadows=False, name="torch")],
        ambient=(0.2, 0.2, 0.28),
    )


def game() -> Game:
    sounds = (
        tone(900, 200, noise=0.5),
        tone(160, 70, noise=0.5, seconds=0.2),
        tone(130, 60, noise=0.3, seconds=0.3, volume=0.6),
        jingle(660, 990),
        tone(70, 110, noise=0.7, seconds=0.5, volume=0.25),
        jingle(392, 523, 659, 784),
        tone(80, 130, 60, noise=0.4, seconds=0.5),
        jingle(784, 740, 622, 440, 415, 659, 831, 1047),
        tone(200, 700, noise=0.6, seconds=0.3, volume=0.3),
    )
    advice = "Find the key, then the portal.  Push on cracked walls"
    return Game(
        "maze",
        _level(),
        Maze,
        reset,
        step,
        _pose,
        _hud,
        help=f"WASD move.  Mouse or arrows turn.  Space shoots.  {advice}",
        touch_help=f"Left thumb moves.  Right thumb turns.  The button shoots.  {advice}",
        options=("new maze", "daily maze"),
        daily=1,
        images=tuple(map(art, ("potion", "bolts", "key"))),
        sounds=sounds,
        info=("position", "heading", "goal"),
        captures_mouse=True,
        spares=_spares(),
    )
