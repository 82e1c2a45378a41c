"""The title, pause and game-over menus that every game gets."""

from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import CONFIRM, FIRE, MENU, POINTER, Controls
from raylume.games.game import PLAYING, WON, Activity, Game, Rules, advance, restart
from raylume.games.hud import (
    BLACK,
    CENTERED,
    GOLD,
    GREY,
    HUD_HEIGHT,
    WHITE,
    Pen,
    Screen,
    fade,
    write,
    write_codes,
    write_number,
)
from raylume.scenes.camera import CameraRecord
from raylume.simd import Array, Record, f64, floor_int, i64, inline, maximum

TITLE, GAME, PAUSED, OVER = range(4)
_TOP, _SPACING = 118, 20
_LINE_LENGTH = 96
_OVER_DELAY = 0.7
"""So that a key held in the last moment does not choose from the menu."""


class Menu(Record):
    mode: i64
    choice: i64
    games: i64
    waited: f64
    lean: f64  # the stick's, in the step before
    pointer_y: f64


class Match(NamedTuple):
    menu: Any
    states: Array  # one
    rules: Rules
    hud: Any
    no_controls: Any
    devices: Any
    report: Any
    lines: Array  # uint8: the title, the help and the options, each padded with zeros
    option_count: int
    daily: int
    captures_mouse: int


@inline
def _start(match: Match, option: int, mode: int) -> None:
    menu, devices = match.menu, match.devices
    is_daily = option == match.daily and mode == GAME
    seed = int(devices.day) if is_daily else int(devices.seed) + menu.games
    restart(match.rules, match.states, 0, seed, option)
    match.states[0].is_demo = mode == TITLE
    menu.games += mode == GAME
    _enter(menu, mode)


@inline
def _enter(menu: Menu, mode: int) -> None:
    menu.mode, menu.choice, menu.waited = mode, 0, 0.0


@inline
def _step(match: Match, controls: Controls, dt: float) -> None:
    menu, state, report = match.menu, match.states[0], match.report
    if menu.mode == TITLE and not state.is_demo:
        _start(match, 0, TITLE)
    menu.waited += dt
    if menu.mode == GAME and controls.pressed & MENU:
        _enter(menu, PAUSED)
    elif menu.mode == GAME:
        advance(match.rules, state, controls)
        report.sounds, state.sounds = int(report.sounds) | state.sounds, 0
        report.best = maximum(report.best, state.score)
        if state.outcome != PLAYING:
            _enter(menu, OVER)
    elif menu.mode == PAUSED and controls.pressed & MENU:
        _enter(menu, GAME)
    else:
        if menu.mode == TITLE:
            advance(match.rules, state, match.no_controls)
            state.is_demo = state.outcome == PLAYING
        if _is_chosen(match, controls):
            _obey(match)
    report.captures_mouse = match.captures_mouse and menu.mode == GAME


@inline
def _item_count(match: Match) -> int:
    return match.option_count + 1 if match.menu.mode == TITLE else 2


@inline
def _is_chosen(match: Match, controls: Controls) -> bool:
    menu, count = match.menu, _item_count(match)
    if abs(controls.move_y) > 0.5 >= abs(menu.lean):
        menu.choice = (menu.choice + (1 if controls.move_y < 0 else -1)) % count
    pointed = floor_int(((1 - controls.pointer_y) * HUD_HEIGHT / 2 - _TOP + 5) / _SPACING)
    is_on_item = 0 <= pointed < count
    if is_on_item and (
        controls.pressed & POINTER or (controls.pointer_y != menu.pointer_y and menu.waited > 0.1)
    ):
        menu.choice = pointed
    menu.lean, menu.pointer_y = controls.move_y, controls.pointer_y
    if menu.mode == OVER and menu.waited < _OVER_DELAY:
        return False
    return is_on_item if controls.pressed & POINTER else controls.pressed & (CONFIRM | FIRE) != 0


@inline
def _obey(match: Match) -> None:
    menu = match.menu
    if menu.mode == TITLE and menu.choice == match.option_count:
        match.report.quits = True
    elif menu.mode == PAUSED and menu.choice == 0:
        _enter(menu, GAME)
    elif menu.mode != TITLE and menu.choice == 1:
        _start(match, 0, TITLE)
    else:
        _start(match, menu.choice if menu.mode == TITLE else match.states[0].option, GAME)


@inline
def _pose(match: Match, world: Any, camera: CameraRecord) -> None:
    match.rules.pose(match.states[0], world, camera)


@inline
def _line(match: Match, number: int) -> Array:
    line, length = match.lines[number], 0
    while length < len(line) and line[length]:
        length += 1
    return line[:length]


@inline
def _hud(match: Match, screen: Screen) -> None:
    menu, state, middle = match.menu, match.states[0], screen.width / 2
    if menu.mode != TITLE:
        match.hud(state, screen)
    if menu.mode == GAME:
        return
    fade(screen, 0, 0, screen.width, HUD_HEIGHT, BLACK, 0.66)  # Dark enough to be black in one bit.
    heading, small = Pen(GOLD, 4.0, CENTERED), Pen(GREY, 1.0, CENTERED)
    if menu.mode == TITLE:
        write_codes(screen, _line(match, 0), middle, 42, heading)
    else:
        ending = "you win" if state.outcome == WON else "game over"
        write(screen, "paused" if menu.mode == PAUSED else ending, middle, 42, heading)
        write_number(screen, "score #", state.score, middle, 82, Pen(WHITE, 1.0, CENTERED))
    write_number(screen, "best #", match.report.best, middle, 94, small)
    write_codes(screen, _line(match, 1), middle, HUD_HEIGHT - 14, Pen(GREY, 0.67, CENTERED))
    for item in range(_item_count(match)):
        y, pen = _TOP + item * _SPACING, Pen(GOLD if item == menu.choice else WHITE, 1.34, CENTERED)
        if item == menu.choice:
            fade(screen, middle - 60, y - 4, 120, 17, WHITE, 0.15)
        if menu.mode == TITLE:
            write_codes(screen, _line(match, 2 + item), middle, y, pen)
        else:
            going_on = "resume" if menu.mode == PAUSED else "play again"
            write(screen, "title" if item else going_on, middle, y, pen)


def with_menus(game: Game, devices: Any, report: Any) -> Activity:
    texts = [
        text.encode("ascii", "replace") for text in (game.title, game.help, *game.options, "quit")
    ]
    lines = np.array(texts, f"S{_LINE_LENGTH}").view(np.uint8).reshape(-1, _LINE_LENGTH)
    match = Match(
        Menu.zeros(),
        game.state.zeros(1),
        Rules.of(game),
        game.hud,
        Controls.zeros(),
        devices,
        report,
        lines,
        len(game.options),
        game.daily,
        int(game.captures_mouse),
    )
    return Activity(match, _step, _pose, _hud, "", captures_mouse=False)
