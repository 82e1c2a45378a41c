"""Gymnasium's two interfaces, over a `Herd`."""

from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from raylume import checks
from raylume.errors import RaylumeError
from raylume.games.pacing import STEP
from raylume.hosts.gym.herd import RESET, REST, Herd

_RANGES: dict[str, Any] = {"rgb": (0, 255), "depth": (0, np.inf), "ids": (-1, 2**31 - 1)}


def _spaces(herd: Herd) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    boxes: dict[str, Any] = {
        name: spaces.Box(_RANGES[name][0], _RANGES[name][1], array.shape[1:], array.dtype.type)
        for name, array in herd.pictures.items()
    }
    return spaces.Dict(boxes) if len(boxes) > 1 else boxes["rgb"], spaces.Discrete(
        len(herd.actions)
    )


def _observation(herd: Herd, rows: Any, copy: bool = True) -> Any:
    if len(herd.pictures) == 1:
        return np.array(herd.pictures["rgb"][rows], copy=copy)
    return {name: np.array(array[rows], copy=copy) for name, array in herd.pictures.items()}


def _metadata(herd: Herd, render_mode: str | None) -> dict[str, Any]:
    if render_mode is not None:
        checks.one_of(render_mode, "render_mode", GameEnv.metadata["render_modes"])
    return GameEnv.metadata | {"render_fps": 1 / STEP / herd.frame_skip}


class GameEnv(Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.herd, self.render_mode = Herd(1, game, **options), render_mode
        self.metadata = _metadata(self.herd, render_mode)
        self.observation_space, self.action_space = _spaces(self.herd)
        self._is_reset = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.herd.seed(0, seed)
        self.herd.games.orders[0], self._is_reset = RESET, True
        self.herd.run()
        return _observation(self.herd, 0), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        herd, games = self.herd, self.herd.games
        if not self._is_reset:
            raise RaylumeError("call reset before step")
        action = action[()] if isinstance(action, np.ndarray) else action
        games.orders[0] = checks.whole(action, "the action", 0, len(herd.actions) - 1)
        herd.run()
        return _observation(herd, 0), games.rewards.item(), games.ended.item() != 0, False, {}

    def render(self) -> Any:
        return self.herd.pictures["rgb"][0].copy() if self.render_mode else None


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """With `copy=False`, observations are one buffer that every step overwrites."""

    def __init__(
        self,
        num_envs: int,
        game: str,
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
        self._most_steps = max_episode_steps or np.inf
        self._steps, self._is_over = np.zeros(num_envs, int), np.ones(num_envs, bool)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs), bool)
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if mask.shape != self._steps.shape or (seed is not None and len(seed) != self.num_envs):
            raise RaylumeError(f"a list of seeds, or a reset_mask, needs {self.num_envs} items")
        for index, value in enumerate(() if seed is None else seed):
            if value is not None and mask[index]:
                self.herd.seed(index, value)
        self._restart(mask)
        return _observation(self.herd, ..., self._copy), {}

    def _restart(self, mask: np.ndarray) -> None:
        self.herd.games.orders[:] = np.where(mask, RESET, REST)
        self._steps[mask], self._is_over[mask] = 0, False
        self.herd.run()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        herd, games = self.herd, self.herd.games
        actions = checks.index_array(actions, "actions", len(herd.actions) - 1)
        if actions.shape != self._steps.shape:
            raise checks.refusal("the shape of actions", str(self._steps.shape), actions.shape)
        if self._mode != AutoresetMode.NEXT_STEP and self._is_over.any():
            raise RaylumeError(
                "an episode is over: reset it first, with options={'reset_mask': ...}"
            )
        games.orders[:] = np.where(self._is_over, RESET, actions)
        self._steps = np.where(self._is_over, 0, self._steps + 1)
        herd.run()
        rewards, ended = games.rewards.copy(), games.ended != 0
        is_cut, info = self._steps >= self._most_steps, dict[str, Any]()
        self._is_over = ended | is_cut
        if self._mode == AutoresetMode.SAME_STEP and self._is_over.any():
            for index in np.flatnonzero(self._is_over).tolist():
                final = {"final_obs": _observation(herd, index), "final_info": {}}
                info = self._add_info(info, final, index)
            self._restart(self._is_over.copy())
        return _observation(herd, ..., self._copy), rewards, ended, is_cut, info

    def render(self) -> Any:
        return tuple(self.herd.pictures["rgb"].copy()) if self.render_mode else None
