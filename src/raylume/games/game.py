"""What a game is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from raylume import checks
from raylume.errors import RaylumeError
from raylume.games.controls import Controls
from raylume.games.hud import MOST_IMAGES
from raylume.games.scene.packing import with_spares
from raylume.games.scene.rules import rules_in_scene
from raylume.games.sound import as_sound
from raylume.rendering.engines import Engine
from raylume.scenes.grid import GridLevel
from raylume.scenes.things import Part
from raylume.simd import Record, f64, i64, inline
from raylume.simd.language import Function
from raylume.simd.mistakes import Site
from raylume.world.lending import checked_scene

PLAYING, WON, LOST = range(3)
MOST_OPTIONS = 4
_TOUCH_HELP = "left thumb moves.  right thumb looks"
_PARAMETERS = {
    "step": ("state, controls, dt", "state, scene, controls, dt"),
    "reset": ("state", "state, scene"),
    "pose": ("state, world, camera", "state, scene, camera"),
    "hud": ("state, screen", "state, scene, screen"),
}
"""Those of each function, in a game that does not take its scene and in one that does."""


class GameState(Record):
    """The start of every game's state. At a reset, a field has its default, or else zero."""

    seed: i64
    option: i64  # which of the game's `options` was chosen
    is_demo: i64  # it is playing itself behind the title
    outcome: i64  # set it to WON or LOST to end the game
    score: i64
    sounds: i64  # set a bit to play that sound
    time: f64  # seconds since the reset
    draws: i64  # from `random`


@dataclass(frozen=True)
class Game:
    """A scene, a state and the functions that work on them.

    `reset(state)` starts a game, `step(state, controls, dt)` advances it, `pose(state, world,
    camera)` puts the scene and the camera where the state says, and `hud(state, screen)` draws
    over the picture. `options` are the title menu's ways to start; the one numbered `daily` has
    the same seed for everyone on one day. A touch screen shows `touch_help` in place of `help`.
    Without `has_stick`, a finger on it is a held `POINTER`. `images` are textures for `draw_image`.
    `sounds` and `music`, which loops during play, are each a `Sound` or what makes one.

    In Gymnasium, `actions` are each some fields of `Controls`, or else the names of its axes to
    steer freely. `reward` names the state's field whose growth is paid, and `info` those to report.

    With `step(state, scene, controls, dt)`, all four take a `LiveScene` second, and `pose` no
    world. `spares` are named things, lights and doors, and how many of each `scene.add` may need.
    """

    title: str
    scene: Any
    state: type[GameState]
    reset: Any
    step: Any
    pose: Any
    hud: Any = None
    _: KW_ONLY
    help: str = ""
    touch_help: str = _TOUCH_HELP
    has_fire_button: bool = True
    options: tuple[str, ...] = ("play",)
    daily: int = -1
    has_stick: bool = True
    images: tuple[Any, ...] = ()
    actions: Sequence[Mapping[str, float]] | Sequence[str] | None = None
    reward: str = "score"
    info: Sequence[str] = ()
    sounds: tuple[Any, ...] = ()
    music: Any = None
    engine: Engine | None = None
    captures_mouse: bool = False
    spares: Mapping[Part, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.state, type) and issubclass(self.state, GameState)):
            raise checks.refusal("a game's state", "a subclass of GameState", self.state)
        for name, parameters in _PARAMETERS.items():
            if name == "hud" and self.hud is None:
                vars(self)[name] = _no_hud if self.edits_scene else _no_hud_or_scene
            vars(self)[name] = _as_function(name, getattr(self, name))
            _check_parameters(name, getattr(self, name), parameters[self.edits_scene])
        checks.whole(len(self.options), "the number of options", 1, MOST_OPTIONS)
        checks.whole(len(self.images), "the number of images", 0, MOST_IMAGES)
        checks.whole(len(self.sounds), "the number of sounds", 0, 31)
        if not isinstance(self.sounds, tuple | list):
            raise checks.refusal("a game's sounds", "a tuple of sounds", self.sounds)
        music = None if self.music is None else as_sound(self.music)
        vars(self).update(sounds=tuple(map(as_sound, self.sounds)), music=music)
        if self.spares and not self.edits_scene:
            raise RaylumeError("a game with spares needs `step(state, scene, controls, dt)`")
        if self.edits_scene:
            if isinstance(self.scene, GridLevel):
                checks.one_of(
                    self.engine or "cast", "the engine of a level that rules edit", ["cast"]
                )
            scene, spares = with_spares(checked_scene(self.scene), self.spares)
            vars(self).update(scene=scene, spares=spares)

    @property
    def edits_scene(self) -> bool:
        """Whether its functions take the scene."""
        return self.step.source.__code__.co_argcount >= 4


def _as_function(name: str, function: Any) -> Function:
    if not isinstance(function, Function | FunctionType):
        raise checks.refusal(f"a game's {name}", "a function", function)
    return function if isinstance(function, Function) else Function(function, inlined=True)


def _check_parameters(name: str, function: Function, parameters: str) -> None:
    code = function.source.__code__
    if code.co_argcount != len(parameters.split()):
        raise Site.at(code).mistake(f"this game's {name} must take ({parameters})")


class Activity(NamedTuple):
    """What a session runs: a viewer, or a game wrapped in its menus."""

    state: Any
    step: Any
    pose: Any
    hud: Any
    help: str
    captures_mouse: bool = True
    sharpens: bool = False  # for scenes in which nothing moves
    touch_help: str = _TOUCH_HELP


class Viewer(NamedTuple):
    """A scene to move about in. `start(live)` gives the activity, for the session's own world."""

    scene: Any
    camera: Any
    engine: Engine | None
    start: Callable[[Any], Activity]


class Report(Record):
    """What a host must know after a tick. As in `Devices`, every field is a float64."""

    width: f64  # of the picture to show; 0 if there is no new one
    height: f64
    captures_mouse: f64
    quits: f64
    is_playing: f64  # a game is under way, and no menu is up
    is_muted: f64
    sounds: f64  # bits; the host clears them
    best: f64  # the best score; the host sets it at the start, and keeps it when it grows


@inline
def scrambled(a: int, b: int) -> int:
    """32 bits that depend on every bit of two numbers' lowest 32, the same on every host."""
    value = (a ^ (b & 0xFFFFFFFF) * 0x2C1B3C6D) & 0xFFFFFFFF
    for factor in (0x297A2D39, 0x7FEB352D, 0x2C1B3C6D):
        value = ((value ^ value >> 15) * factor + 0x9E3779B9) & 0xFFFFFFFF
    return value ^ value >> 16


@inline
def random(state: GameState) -> float:
    """The next of the seed's numbers, from 0 up to 1."""
    state.draws += 1
    return scrambled(state.seed, state.draws) * 2.0**-32


@inline
def _no_hud(setting: Any, state: GameState, screen: Any) -> None:
    pass


@inline
def _no_hud_or_scene(state: GameState, screen: Any) -> None:
    pass


class Rules(NamedTuple):
    """As a `Game`'s functions, but each takes the `setting` first."""

    setting: Any
    blank: Any  # the state before a reset, which may have more fields than the game declares
    reset: Any
    step: Any
    pose: Any
    hud: Any = _no_hud

    @classmethod
    def of(cls, game: Game, option: int = 0) -> "Rules":
        blank = game.state.of(option=option)
        if game.edits_scene:
            return cls(*rules_in_scene(game, blank))
        own = _Own(game.reset, game.step, game.pose, game.hud)
        return cls(own, blank, _own_reset, _own_step, _own_pose, _own_hud)


class _Own(NamedTuple):
    reset: Any
    step: Any
    pose: Any
    hud: Any


@inline
def _own_reset(own: _Own, state: GameState) -> None:
    own.reset(state)


@inline
def _own_step(own: _Own, state: GameState, controls: Controls, dt: float) -> None:
    own.step(state, controls, dt)


@inline
def _own_pose(own: _Own, state: GameState, world: Any, camera: Any) -> None:
    own.pose(state, world, camera)


@inline
def _own_hud(own: _Own, state: GameState, screen: Any) -> None:
    own.hud(state, screen)
