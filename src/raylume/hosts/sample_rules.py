"""Rules that call all of the kit. Loaded as a user's, they compile its routines for every game."""

import math
from typing import Any

import raylume as rl
from raylume.games import CENTERED, Game, GameState, Pen, box, disc, draw_image, write, write_number


def reset(state: Any, scene: Any) -> None:
    pass


def step(state: Any, scene: Any, controls: Any, dt: float) -> None:
    if state.option:  # They need only be compiled.
        _edit(scene, state.time)
        _ask(state, scene, controls, dt)
        state.time = math.sin(dt) + math.atan2(dt, dt) + math.exp(dt) + math.log(dt) + dt**dt


def _edit(scene: Any, time: float) -> None:
    part = scene.add("part", scene["group"]["part"].position)
    part.position = part.rotation = part.scale = part.direction = scene.player.position
    part.visible = part.solid = part.has_finished(time)
    part.open = part.slid = part.intensity = part.height = part.elevation = part.facing = time
    part.material, part.frame, part.color, part.animation = part.material, 0, 0, "walk"
    part.play("walk", time)
    part.pose("walk", time)
    scene.remove(scene.by_id(0))
    scene.remove(scene.fixture_at(time, time))
    scene.set_wall(time, time, scene.wall_at(time, time))
    scene.set_floor(time, time, 0)
    scene.set_light(time, time, time)
    scene.set_fog(0, time, time)


def _ask(state: Any, scene: Any, controls: Any, dt: float) -> None:
    player = scene.player
    player.step(player.steer(controls, dt), dt)
    player.position = scene.cast_ray(player, player.gaze).point
    for thing in scene.things:
        state.score += scene.sees(thing, player) + (scene.contents_at(thing) == "water")
        if path := scene.path(thing, player):
            thing.walker.step(path[0], dt)


def pose(state: Any, scene: Any, camera: Any) -> None:
    scene.player.look(camera)


def hud(state: Any, scene: Any, screen: Any) -> None:
    if state.option:
        box(screen, 0, 0, 1, 1, 0)
        disc(screen, 0, 0, 1, 0, 1)
        draw_image(screen, 0, 0, 0, 1, 1)
        write(screen, "text", 0, 0, Pen(0, 1, CENTERED))
        write_number(screen, "#", state.score, 0, 0, Pen(0, 1.0, CENTERED))


game = Game("sample", rl.load("example:dungeon"), GameState, reset, step, pose, hud)
