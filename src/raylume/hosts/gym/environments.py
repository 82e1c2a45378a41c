"""Gymnasium's two interfaces, over a `Herd`."""

from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from raylume import checks
from raylume.errors import RaylumeError
from raylume.games.game import PLAYING
from raylume.games.pacing import STEP
from raylume.hosts.gym.herd import RESET, REST, Herd

_RANGES: dict[str, Any] = {"rgb": (0, 255), "depth": (0, np.inf), "ids": (-1, 2**31 - 1)}
_AS_PYTHONS = {"b": bool, "i": int, "u": int, "f": float}


def _spaces(herd: Herd) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    boxes: dict[str, Any] = {
        name: spaces.Box(_RANGES[name][0], _RANGES[name][1], array.shape[1:], array.dtype.type)
        for name, array in herd.pictures.items()
    }
    return spaces.Dict(boxes) if len(boxes) > 1 else boxes["rgb"], herd.actions.space()


def _observation(herd: Herd, rows: Any, copy: bool = True) -> Any:
    if len(herd.pictures) == 1:
        return np.array(herd.pictures["rgb"][rows], copy=copy)
    return {name: np.array(array[rows], copy=copy) for name, array in herd.pictures.items()}


def _info_of_one(herd: Herd) -> dict[str, Any]:
    return {name: read() for name, read in herd.first_info.items()}


def _info_of_some(herd: Herd, mask: np.ndarray) -> dict[str, Any]:
    """As Gymnasium gathers it: an array for each name, and a mask of the games that have it."""
    info, left_out = {}, (~mask).nonzero()[0]
    for name, field in herd.info.items():
        info[name], info[f"_{name}"] = (
            field.astype(_AS_PYTHONS[field.dtype.kind] if field.ndim == 1 else field.dtype),
            mask.copy(),
        )
        if len(left_out):
            info[name][left_out] = 0
    return info


def _metadata(herd: Herd, render_mode: str | None) -> dict[str, Any]:
    if render_mode is not None:
        checks.one_of(render_mode, "render_mode", GameEnv.metadata["render_modes"])
    return GameEnv.metadata | {"render_fps": 1 / STEP / herd.frame_skip}


def _checked_seed(seed: Any) -> int | None:
    """Gymnasium takes only Python's own integers, and NumPy's would overflow."""
    if seed is not None and not (isinstance(seed, Integral) and int(seed) >= 0):
        raise checks.refusal("a seed", "a whole number, 0 or more", seed)
    return None if seed is None else int(seed)


def _seed_episode(herd: Herd, index: int, generator: np.random.Generator) -> None:
    """All of an episode's chance comes from its environment's `np_random`."""
    herd.games.seeds[index] = generator.bit_generator.random_raw() % 2**32


class GameEnv(Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, game: Any = None, render_mode: str | None = None, **options: Any) -> None:
        self.herd, self.render_mode = Herd(1, game, **options), render_mode
        self.metadata = _metadata(self.herd, render_mode)
        self.observation_space, self.action_space = _spaces(self.herd)
        self._is_reset = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=_checked_seed(seed))
        _seed_episode(self.herd, 0, self.np_random)
        self.herd.games.orders[0], self._is_reset = RESET, True
        self.herd.run()
        return _observation(self.herd, 0), _info_of_one(self.herd)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        herd = self.herd
        if not self._is_reset:
            raise RaylumeError("call reset before step")
        herd.games.orders[0], before = herd.actions.order(action), herd.earned.item()
        herd.run()
        reward = (herd.earned.item() - before) / herd.growth_per_reward
        is_over = herd.outcomes.item() != PLAYING
        return _observation(herd, 0), reward, is_over, False, _info_of_one(herd)

    def render(self) -> Any:
        return self.herd.pictures["rgb"][0].copy() if self.render_mode else None


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """With `copy=False`, observations are one buffer that every step overwrites.

    As in Gymnasium's own vectors, `np_random` and `np_random_seed` have an item for each game.
    """

    def __init__(
        self,
        num_envs: int,
        game: Any = None,
        max_episode_steps: int | None = None,
        autoreset_mode: Any = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        copy: bool = True,
        **options: Any,
    ) -> None:
        self.herd, self.num_envs = Herd(num_envs, game, **options), num_envs
        self.render_mode, self._copy, self._mode = render_mode, copy, AutoresetMode(autoreset_mode)
        self.metadata = _metadata(self.herd, render_mode) | {"autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = _spaces(self.herd)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._most_steps = np.inf
        if max_episode_steps not in (None, -1):
            self._most_steps = checks.whole(max_episode_steps, "max_episode_steps", 1, 2**63 - 1)
        self._generators: list[tuple[np.random.Generator, int] | None] = [None] * num_envs
        self._steps, self._is_over = np.zeros(num_envs, int), np.ones(num_envs, bool)
        self._everyone = np.ones(num_envs, bool)

    def _generator(self, index: int) -> tuple[np.random.Generator, int]:
        """A game's generator and its seed, made when first needed."""
        pair = self._generators[index] = self._generators[index] or seeding.np_random()
        return pair

    @property  # type: ignore[override]
    def np_random(self) -> tuple[np.random.Generator, ...]:
        return tuple(self._generator(index)[0] for index in range(self.num_envs))

    @np_random.setter
    def np_random(self, value: Any) -> None:
        """One generator for each game, or one that they all share."""
        given = checks.instances(value, "np_random", np.random.Generator)
        if len(given) not in (1, self.num_envs):
            raise RaylumeError(f"np_random needs one generator, or {self.num_envs}")
        self._generators = [(given[index % len(given)], -1) for index in range(self.num_envs)]

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return tuple(self._generator(index)[1] for index in range(self.num_envs))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        if np.ndim(seed) == 0 and (first := _checked_seed(seed)) is not None:
            seed = range(first, first + self.num_envs)
        if mask.shape != self._steps.shape or (seed is not None and len(seed) != self.num_envs):
            raise RaylumeError(f"a list of seeds, or a reset_mask, needs {self.num_envs} items")
        for index, value in enumerate([] if seed is None else list(map(_checked_seed, seed))):
            if value is not None and mask[index]:
                self._generators[index] = seeding.np_random(value)
        self._restart(mask)
        return _observation(self.herd, ..., self._copy), _info_of_some(self.herd, mask)

    def _seed_episodes(self, mask: np.ndarray) -> None:
        for index in mask.nonzero()[0].tolist():
            _seed_episode(self.herd, index, self._generator(index)[0])

    def _restart(self, mask: np.ndarray) -> None:
        self._seed_episodes(mask)
        self.herd.games.orders[:] = np.where(mask, RESET, REST)
        self._steps[mask], self._is_over[mask] = 0, False
        self.herd.run()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        herd, games = self.herd, self.herd.games
        orders = herd.actions.orders(actions, self.num_envs)
        if self._mode != AutoresetMode.NEXT_STEP and self._is_over.any():
            raise RaylumeError(
                "an episode is over: reset it first, with options={'reset_mask': ...}"
            )
        self._seed_episodes(self._is_over)
        games.orders[:] = np.where(self._is_over, RESET, orders)
        self._steps = np.where(self._is_over, 0, self._steps + 1)
        before = herd.earned.astype(float)
        herd.run()
        rewards = np.where(self._is_over, 0.0, (herd.earned - before) / herd.growth_per_reward)
        ended, is_cut = herd.outcomes != PLAYING, self._steps >= self._most_steps
        self._is_over, info = ended | is_cut, dict[str, Any]()
        if self._mode == AutoresetMode.SAME_STEP and self._is_over.any():
            info = self._final_info(self._is_over)
            self._restart(self._is_over.copy())
        info |= _info_of_some(herd, self._everyone)
        return _observation(herd, ..., self._copy), rewards, ended, is_cut, info

    def _final_info(self, mask: np.ndarray) -> dict[str, Any]:
        info = {"final_info": _info_of_some(self.herd, mask), "_final_info": mask.copy()}
        for index in mask.nonzero()[0].tolist():
            info = self._add_info(info, {"final_obs": _observation(self.herd, index)}, index)
        return info

    def render(self) -> Any:
        return tuple(self.herd.pictures["rgb"].copy()) if self.render_mode else None
