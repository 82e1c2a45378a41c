"""Many games, stepped and drawn in one compiled loop."""

import secrets
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.games.controls import Controls
from raylume.games.game import PLAYING, scrambled
from raylume.games.linked import LinkedRules, advance, pose, restart, state_at
from raylume.hosts.gym.tasks import actions_of, set_up
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter, begin_picture
from raylume.rendering.threads import helping, thread_count
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Packed, inline, kernel, load, store_rgb, take_next

RESET, REST = -1, -2
"""Orders besides the actions, which count from 0."""
_SCORE_PER_REWARD = 100
_WIDTH = 16


class Games(NamedTuple):
    """Arrays with a row for each game."""

    orders: Array
    seeds: Array
    episodes: Array  # since the seed was given
    states: Array
    rewards: Array
    ended: Array
    rgb: Array
    depth: Array  # these two have no columns unless they are wanted
    ids: Array


class Lane(NamedTuple):
    """One thread's share. Posing changes a world, so each has its own."""

    rules: LinkedRules
    games: Games
    next_game: Array
    actions: Array
    frame_skip: int
    controls: Array  # one
    stage: Any
    canvas: Canvas
    worker: Any
    animate: Any


@kernel
def _run(lane: Lane) -> None:
    games = lane.games
    index = take_next(lane.next_game)
    while index < len(games.orders):
        if games.orders[index] != REST:
            _obey(lane, index)
            _observe(lane, index)
        index = take_next(lane.next_game)


@inline
def _obey(lane: Lane, index: int) -> None:
    games, rules = lane.games, lane.rules
    state, controls = state_at(rules, games.states, index), lane.controls[0]
    if games.orders[index] == RESET:
        seed = scrambled(games.seeds[index], games.episodes[index])
        restart(rules, state, seed, rules.blank.option)
        games.episodes[index] += 1
    before = state.score
    if games.orders[index] >= 0:
        lane.controls[0] = lane.actions[games.orders[index]]
        for _ in range(lane.frame_skip):
            if state.outcome == PLAYING:
                advance(rules, state, controls)
                controls.pressed = 0
    games.rewards[index] = (state.score - before) / _SCORE_PER_REWARD
    games.ended[index] = state.outcome != PLAYING


@inline
def _observe(lane: Lane, index: int) -> None:
    games, stage, worker, canvas = lane.games, lane.stage, lane.worker, lane.canvas
    pose(lane.rules, state_at(lane.rules, games.states, index), stage.world, worker.cameras[0])
    lane.animate(stage.world, worker.order.time)
    stage.update(stage)
    begin_picture(stage, worker, worker.cameras[0], 0)
    for part in range(worker.view.parts):
        stage.draw(stage, worker.view, canvas, worker.scratch, part)

    rgb = games.rgb[index]
    depth = games.depth[index]
    ids = games.ids[index]
    count = len(canvas.pixels)
    for at in range(0, count - _WIDTH + 1, _WIDTH):
        store_rgb(rgb, 3 * at, load(canvas.pixels, at, _WIDTH))
    for at in range(count - count % _WIDTH, count):
        for channel in range(3):
            rgb[3 * at + channel] = canvas.pixels[at] >> 8 * channel & 255
    for at in range(len(depth)):
        depth[at] = canvas.depth[at]
    for at in range(len(ids)):
        ids[at] = canvas.ids[at]


class Herd:
    """Write `games.orders`, call `run`, and read the rest of `games`."""

    def __init__(
        self,
        count: int,
        game: str,
        size: tuple[int, int] = (84, 84),
        depth: bool = False,
        ids: bool = False,
        frame_skip: int = 4,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self._again = partial(Herd, count, game, size, depth, ids, frame_skip, threads, **options)
        own_rules, scene, engine = set_up(game, **options)
        count = checks.whole(count, "num_envs", 1, 1 << 20)
        width, height = checks.picture_size(size)
        self.frame_skip = checks.whole(frame_skip, "frame_skip", 1, 1000)
        pixels, self.actions = width * height, actions_of(game)
        limits.enforce(count * pixels, limits.PIXELS, "pixels")
        first = OwnWorld(scene, engine)
        self._rules = rules = LinkedRules.of(own_rules, game, first.live.packed)
        self.games = games = Games(
            orders=np.zeros(count, np.int64),
            seeds=secrets.randbits(31) + np.arange(count),
            episodes=np.zeros(count, np.int64),
            states=rules.new_states(count),
            rewards=np.zeros(count),
            ended=np.zeros(count, np.uint8),
            rgb=np.zeros((count, 3 * pixels), np.uint8),
            depth=np.zeros((count, pixels * bool(depth)), np.float32),
            ids=np.zeros((count, pixels * bool(ids)), np.int32),
        )
        self.pictures: dict[Any, np.ndarray] = {"rgb": games.rgb.reshape(count, height, width, 3)}
        for name in ["depth"] * bool(depth) + ["ids"] * bool(ids):
            self.pictures[name] = getattr(games, name).reshape(count, height, width)
        self._next_game = np.zeros(1, np.int64)

        def lane(own: OwnWorld) -> Packed:
            painter = Painter(own.stage)
            painter.set_up(own.live, scene.camera.record, width, height)
            canvas = Canvas.blank(pixels, ("color", *self.pictures))
            shared = rules, games, self._next_game, self.actions, self.frame_skip
            drawing = own.packed, canvas, painter.workers[0], own.live.animator
            return Packed(Lane(*shared, Controls.zeros(1), *drawing))

        helpers = (
            min(thread_count(threads), count, count * pixels // first.stage.pixels_per_thread) - 1
        )
        self._lane = lane(first)
        self._jobs: list[Any] = [
            partial(_run, lane(OwnWorld(scene, engine))) for _ in range(helpers)
        ]

    def seed(self, index: int, seed: int) -> None:
        self.games.seeds[index], self.games.episodes[index] = seed % 2**32, 0

    def run(self) -> None:
        self._next_game[0] = 0
        with self._rules.naming_faults():
            if self._jobs:
                _run.load(self._lane)
                with helping(self._jobs, lambda: None):
                    _run(self._lane)
            else:
                _run(self._lane)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, (), self.games

    def __setstate__(self, games: Games) -> None:
        for mine, theirs in zip(self.games, games, strict=True):
            mine[...] = theirs
