"""Many games, stepped and drawn in one compiled loop."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.games.controls import Controls
from raylume.games.game import PLAYING, Rules
from raylume.games.linked import LinkedRules, advance, pose, restart, state_at
from raylume.hosts.gym.actions import actions_from
from raylume.hosts.gym.fields import field_of, starting_bytes
from raylume.hosts.gym.tasks import task_of
from raylume.rendering.engines import OwnWorld
from raylume.rendering.painter import Painter, begin_picture
from raylume.rendering.threads import helping, thread_count
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Packed, inline, kernel, load, store_rgb, take_next

RESET, REST = -1, -2
"""Orders besides the rows of the actions' controls, which count from 0."""
_WIDTH = 16


class Games(NamedTuple):
    """Arrays with a row for each game."""

    orders: Array
    seeds: Array  # for the next reset
    starts: Array  # bytes that a reset puts into the state, at the lane's `offsets`
    states: Array
    rgb: Array
    depth: Array  # these two have no columns unless they are wanted
    ids: Array


class Lane(NamedTuple):
    """One thread's share. Posing changes a world, so each has its own."""

    rules: LinkedRules
    blank: Array  # the bytes of the state from which these rules restart
    offsets: Array
    games: Games
    next_game: Array
    actions: Array
    frame_skip: int
    controls: Array  # one
    camera: Array  # one: the scene's own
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
        for at in range(len(lane.offsets)):
            lane.blank[lane.offsets[at]] = games.starts[index, at]
        restart(rules, state, games.seeds[index], rules.blank.option)
    else:
        lane.controls[0] = lane.actions[games.orders[index]]
        for _ in range(lane.frame_skip):
            if state.outcome == PLAYING:
                advance(rules, state, controls)
                controls.pressed = 0


@inline
def _observe(lane: Lane, index: int) -> None:
    games, stage, worker, canvas = lane.games, lane.stage, lane.worker, lane.canvas
    state = state_at(lane.rules, games.states, index)
    worker.cameras[0], worker.order.time = lane.camera[0], state.time
    pose(lane.rules, state, stage.world, worker.cameras[0])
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
    """Write `games.orders` and call `run`. The arrays here are views that then have the results."""

    def __init__(
        self,
        count: int,
        game: Any,
        size: tuple[int, int] = (84, 84),
        depth: bool = False,
        ids: bool = False,
        frame_skip: int = 4,
        threads: int | None = None,
        state: Mapping[str, ArrayLike] | None = None,
        **options: Any,
    ) -> None:
        arguments = count, game, size, depth, ids, frame_skip, threads, state
        self._again = partial(Herd, *arguments, **options)
        task, count = task_of(game, **options), checks.whole(count, "num_envs", 1, 1 << 20)
        width, height = checks.picture_size(size)
        self.frame_skip = checks.whole(frame_skip, "frame_skip", 1, 1000)
        pixels, self.actions = width * height, actions_from(task.actions, count)
        limits.enforce(count * pixels, limits.PIXELS, "pixels")
        first, rules = OwnWorld(task.scene, task.engine), task.new_rules()
        self._linked = linked = LinkedRules.of(rules, first.live.packed)
        offsets, starts = starting_bytes(rules.blank, {} if state is None else state, count)
        self.games = games = Games(
            orders=np.zeros(count, np.int64),
            seeds=np.zeros(count, np.int64),
            starts=starts,
            states=linked.new_states(count),
            rgb=np.zeros((count, 3 * pixels), np.uint8),
            depth=np.zeros((count, pixels * bool(depth)), np.float32),
            ids=np.zeros((count, pixels * bool(ids)), np.int32),
        )
        self.outcomes = field_of(games.states, "outcome", "outcome")
        self.earned = field_of(games.states, task.reward, "reward")
        if self.earned.ndim > 1:
            raise checks.refusal("reward", "the name of a field that is one number", task.reward)
        self.growth_per_reward = task.growth_per_reward
        names = checks.instances(
            [task.info] if isinstance(task.info, str) else task.info, "info", str
        )
        self.info = {name: field_of(games.states, name, "each of info") for name in names}
        self.first_info = {  # Functions that read the first game's, in the least time.
            name: field[:1].item if field.ndim == 1 else field[0].copy
            for name, field in self.info.items()
        }
        self.pictures: dict[Any, np.ndarray] = {"rgb": games.rgb.reshape(count, height, width, 3)}
        for name in ["depth"] * bool(depth) + ["ids"] * bool(ids):
            self.pictures[name] = getattr(games, name).reshape(count, height, width)
        self._next_game = np.zeros(1, np.int64)

        def lane(own: OwnWorld, rules: Rules) -> Packed:
            painter = Painter(own.stage)
            painter.set_up(own.live, task.scene.camera.record, width, height)
            return Packed(
                Lane(
                    rules=linked.bound_to(rules),
                    blank=rules.blank.reshape(1).view(np.uint8),
                    offsets=offsets,
                    games=games,
                    next_game=self._next_game,
                    actions=self.actions.controls,
                    frame_skip=self.frame_skip,
                    controls=Controls.zeros(1),
                    camera=painter.cameras.copy(),
                    stage=own.packed,
                    canvas=Canvas.blank(pixels, ("color", *self.pictures)),
                    worker=painter.workers[0],
                    animate=own.live.animator,
                )
            )

        threads = min(thread_count(threads), count, count * pixels // first.stage.pixels_per_thread)
        self._lane = lane(first, rules)
        self._jobs: list[Any] = [
            partial(_run, lane(OwnWorld(task.scene, task.engine), task.new_rules()))
            for _ in range(threads - 1)
        ]

    def run(self) -> None:
        try:
            self._run_lanes()
        except (IndexError, RaylumeError):
            with self._linked.naming_faults():  # Entering it at every step would be slow.
                raise

    def _run_lanes(self) -> None:
        self._next_game[0] = 0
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
