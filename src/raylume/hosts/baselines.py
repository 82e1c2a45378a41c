"""`for_sb3`. Stable-Baselines3 has a vector interface of its own, older than Gymnasium's."""

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError

Indices = int | Iterable[int] | None


def for_sb3(envs: Any) -> Any:
    """Make what `gymnasium.make_vec` returns into a `VecEnv` for Stable-Baselines3.

    All games are still stepped in one call. Episodes are monitored, so their returns are logged.
    """
    if not find_spec("stable_baselines3"):
        raise RaylumeError("for_sb3 needs Stable-Baselines3: pip install stable-baselines3")
    vectors = import_module("stable_baselines3.common.vec_env")
    return vectors.VecMonitor(type("VecEnv", (Adapter, vectors.VecEnv), {})(envs))


class Adapter:
    """The methods of a `VecEnv`, which the class that follows this one must be."""

    _seeds: list[int | None]
    _options: list[dict[str, Any]]

    def __init__(self, envs: Any) -> None:
        vector = import_module("gymnasium.vector")
        self.envs = checks.instance(envs, "envs, from gymnasium.make_vec,", vector.VectorEnv)
        if envs.metadata.get("autoreset_mode") == vector.AutoresetMode.SAME_STEP:
            raise RaylumeError("for_sb3 resets episodes itself: leave out `autoreset_mode`")
        spaces = envs.single_observation_space, envs.single_action_space
        super().__init__(envs.num_envs, *spaces)  # type: ignore[call-arg]
        self.metadata = dict(envs.metadata)

    def reset(self) -> Any:
        count, options = self.envs.num_envs, self._options[0]
        if any(others != options for others in self._options):
            raise RaylumeError("a vector's environments all take the same reset options")
        observations, info = self.envs.reset(seed=self._seeds, options=options or None)
        self._seeds, self._options = [None] * count, [{} for _ in range(count)]
        self.reset_infos = _for_each(info, count)
        return _copied(observations, ...)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """An episode that ends is reset at once, and its last picture goes into its info."""
        observations, rewards, ended, is_cut, info = self.envs.step(self._actions)
        is_over, infos = ended | is_cut, _for_each(info, len(ended))
        for one, is_only_cut in zip(infos, (is_cut & ~ended).tolist(), strict=True):
            one["TimeLimit.truncated"] = is_only_cut
        if over := is_over.nonzero()[0].tolist():
            for index in over:
                infos[index]["terminal_observation"] = _copied(observations, index)
            observations, info = self.envs.reset(options={"reset_mask": is_over.copy()})
            firsts = _for_each(info, len(ended))
            for index in over:
                self.reset_infos[index] = firsts[index]
        return _copied(observations, ...), rewards.astype(np.float32), is_over, infos

    def get_images(self) -> list[Any]:
        return list(self.envs.render() or [None] * self.envs.num_envs)

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        """The vector's own attribute, which all its games share."""
        return [getattr(self.envs.unwrapped, attr_name)] * self._count(indices)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        raise RaylumeError(f"cannot set {attr_name}: the games are compiled, and are not objects")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise RaylumeError(
            f"cannot call {method_name}: the games are compiled, and are not objects"
        )

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [False] * self._count(indices)

    def _count(self, indices: Indices) -> int:
        if indices is None:
            return self.envs.num_envs
        return len(list(indices)) if isinstance(indices, Iterable) else 1


def _copied(observations: Any, rows: Any) -> Any:
    """A learner keeps observations, and a vector may write over its own."""
    if isinstance(observations, dict):
        return {name: array[rows].copy() for name, array in observations.items()}
    return observations[rows].copy()


def _for_each(info: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """From a dictionary of arrays, each with a mask whose name begins with _, to dictionaries."""
    infos: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, values in info.items():
        if f"_{name}" in info:
            items = _for_each(values, count) if isinstance(values, dict) else values
            for index in info[f"_{name}"].nonzero()[0].tolist():
                infos[index][name] = items[index]
    return infos
