"""The title, pause and game-over menus that every game gets."""

from typing import Any, NamedTuple

import numpy as np

from raylume.games.controls import (
    CONFIRM,
    FIRE,
    MENU,
    PAUSE,
    POINTER,
    POINTING,
    POINTING_AND_BUTTON,
    STICK,
    STICK_AND_BUTTON,
    TAPS,
    Controls,
)
from raylume.games.font import code_points
from raylume.games.game import PLAYING, WON, Activity, Game, GameState
from raylume.games.hud import (
    BLACK,
    CENTERED,
    GOLD,
    GREY,
    HUD_HEIGHT,
    WHITE,
    Pen,
    Screen,
    box,
    fade,
    units_per_pixel,
    write,
    write_above,
    write_codes,
    write_number,
)
from raylume.games.lettering import ADVANCE, text_width
from raylume.games.linked import LinkedRules, advance, draw_hud, pose, restart, state_at
from raylume.scenes.camera import CameraRecord
from raylume.simd import Array, Record, clamp, f64, floor_int, i64, inline, maximum

TITLE, GAME, PAUSED, OVER = range(4)
_TOP, _SPACING = 118, 20
_ITEM_SIZE = 1.34
_OVER_DELAY = 0.7
"""So that a key held in the last moment does not choose from the menu."""


class Menu(Record):
    mode: i64
    choice: i64
    games: i64
    best_before: f64  # this game began
    waited: f64
    lean: f64  # the stick's, in the step before
    pointer_y: f64
    spent: i64  # the bits that chose from the menu, until they are let go


class Match(NamedTuple):
    menu: Any
    states: Array  # one
    rules: LinkedRules
    no_controls: Any
    devices: Any
    report: Any
    lines: Array  # code points: the title, the options and quit, each padded with zeros
    option_count: int
    daily: int
    captures_mouse: int
    touch_layout: int
    row_width: float


@inline
def _state(match: Match) -> GameState:
    return state_at(match.rules, match.states, 0)


@inline
def _start(match: Match, option: int, mode: int) -> None:
    menu, devices = match.menu, match.devices
    is_daily = option == match.daily and mode == GAME
    seed = int(devices.day) if is_daily else int(devices.seed) + menu.games
    restart(match.rules, _state(match), seed, option)
    _state(match).is_demo = mode == TITLE
    menu.games += mode == GAME
    menu.best_before = match.report.best
    _enter(menu, mode)


@inline
def _enter(menu: Menu, mode: int) -> None:
    menu.mode, menu.choice, menu.waited = mode, 0, 0.0


@inline
def _step(match: Match, controls: Controls, dt: float) -> None:
    menu, state, report = match.menu, _state(match), match.report
    if menu.mode == TITLE and not state.is_demo:
        _start(match, 0, TITLE)
    menu.waited += dt
    if menu.mode == GAME and controls.pressed & (MENU | PAUSE):
        _enter(menu, PAUSED)
    elif menu.mode == GAME:
        held = controls.held
        menu.spent &= held & ~controls.pressed
        controls.held = held & ~menu.spent
        advance(match.rules, state, controls)
        controls.held = held
        report.sounds, state.sounds = int(report.sounds) | state.sounds, 0
        report.best = maximum(report.best, state.score)
        if state.outcome != PLAYING:
            _enter(menu, OVER)
    elif menu.mode == PAUSED and controls.pressed & MENU:
        _enter(menu, GAME)
    else:
        if menu.mode == TITLE:
            match.no_controls.aspect = controls.aspect
            advance(match.rules, state, match.no_controls)
            state.is_demo = state.outcome == PLAYING
        if _is_chosen(match, controls):
            menu.spent = controls.held & (FIRE | POINTER)
            _obey(match)
    menu.lean, menu.pointer_y = controls.move_y, controls.pointer_y
    controls.touch_layout = match.touch_layout if menu.mode == GAME else TAPS
    report.is_playing = menu.mode == GAME
    report.captures_mouse = match.captures_mouse and menu.mode == GAME


@inline
def _item_count(match: Match) -> int:
    if match.menu.mode != TITLE:
        return 2
    return match.option_count + (0 if match.devices.cannot_quit else 1)


@inline
def _pointed_item(match: Match) -> int:
    """Negative if the pointer is on none."""
    devices = match.devices
    unit = units_per_pixel(devices.width, devices.height)
    aside = abs(devices.pointer_x - devices.width / 2) * unit
    y = (devices.pointer_y - devices.height / 2) * unit + HUD_HEIGHT / 2
    item = floor_int((y - _TOP + 5) / _SPACING)
    return item if aside <= match.row_width / 2 and item < _item_count(match) else -1


@inline
def _is_chosen(match: Match, controls: Controls) -> bool:
    menu, count = match.menu, _item_count(match)
    if menu.mode == OVER and menu.waited < _OVER_DELAY:
        return False
    if abs(controls.move_y) > 0.5 >= abs(menu.lean):
        menu.choice = (menu.choice + (1 if controls.move_y < 0 else -1)) % count
    pointed = _pointed_item(match)
    is_on_item = pointed >= 0
    if is_on_item and (
        controls.pressed & POINTER or (controls.pointer_y != menu.pointer_y and menu.waited > 0.1)
    ):
        menu.choice = pointed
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
        _start(match, menu.choice if menu.mode == TITLE else _state(match).option, GAME)


@inline
def _pose(match: Match, world: Any, camera: CameraRecord) -> None:
    pose(match.rules, _state(match), world, camera)


@inline
def _line(match: Match, number: int) -> Array:
    line, length = match.lines[number], 0
    while length < len(line) and line[length]:
        length += 1
    return line[:length]


@inline
def _hud(match: Match, screen: Screen) -> None:
    menu, state, middle = match.menu, _state(match), screen.width / 2
    if menu.mode != TITLE:
        draw_hud(match.rules, state, screen)
    if menu.mode == GAME:
        return
    fade(screen, 0, 0, screen.width, screen.height, BLACK, 0.66)  # Black in one bit.
    if menu.mode != TITLE:  # The help goes here, over what the game has put there.
        fade(screen, 0, screen.height - 38, screen.width, 38, BLACK, 0.8)
    top = (screen.height - HUD_HEIGHT) / 2
    if menu.mode == TITLE:
        title = _line(match, 0)
        size = clamp((screen.width - 16) / text_width(len(title) + 1, 1.0), 2.0, 4.0)
        write_above(screen, title, middle, top + 70, Pen(GOLD, size, CENTERED))
    else:
        ending = "YOU WIN" if state.outcome == WON else "GAME OVER"
        heading = "PAUSED" if menu.mode == PAUSED else ending
        write(screen, heading, middle, top + 42, Pen(GOLD, 4.0, CENTERED))
        write_number(screen, "Score #", state.score, middle, top + 82, Pen(WHITE, 1.0, CENTERED))
    is_new_best = menu.mode == OVER and state.score > menu.best_before
    best, color = ("New best!", GOLD) if is_new_best else ("Best #", GREY)
    write_number(screen, best, match.report.best, middle, top + 94, Pen(color, 1.0, CENTERED))
    for item in range(_item_count(match)):
        _draw_item(match, screen, item, top + _TOP + item * _SPACING)


@inline
def _draw_item(match: Match, screen: Screen, item: int, y: float) -> None:
    menu, middle, width = match.menu, screen.width / 2, match.row_width
    pen = Pen(GOLD if item == menu.choice else WHITE, _ITEM_SIZE, CENTERED)
    if item == menu.choice:  # A frame shows the choice in one bit too.
        box(screen, middle - width / 2, y - 5, width, 19, GOLD)
        box(screen, middle - width / 2 + 1.5, y - 3.5, width - 3, 16, BLACK)
    if menu.mode == TITLE:
        write_codes(screen, _line(match, 1 + item), middle, y - 1, pen)
    else:
        going_on = "resume" if menu.mode == PAUSED else "play again"
        write(screen, "title" if item else going_on, middle, y - 1, pen)


def with_menus(game: Game, rules: LinkedRules, devices: Any, report: Any) -> Activity:
    texts = [code_points(text) for text in (game.title, *game.options, "quit")]
    lines = np.array([np.pad(text, (0, max(map(len, texts)) - len(text))) for text in texts])
    layouts = (STICK, STICK_AND_BUTTON) if game.has_stick else (POINTING, POINTING_AND_BUTTON)
    longest = max(map(len, game.options))
    match = Match(
        Menu.zeros(),
        rules.new_states(1),
        rules,
        Controls.zeros(),
        devices,
        report,
        lines,
        len(game.options),
        game.daily,
        int(game.captures_mouse),
        layouts[bool(game.has_fire_button)],
        max(120.0, (longest + 2) * ADVANCE * _ITEM_SIZE),
    )
    return Activity(
        match, _step, _pose, _hud, game.help, captures_mouse=False, touch_help=game.touch_help
    )
