"""The games as Gymnasium environments. Importing raylume registers them."""

import gymnasium

_STEP_LIMITS = {"Maze": 5000, "Pong": 5000, "Ski": 5000, "Navigate": 500, "Game": 5000}

for _name, _limit in _STEP_LIMITS.items():
    gymnasium.register(
        f"raylume/{_name}-v0",
        entry_point="raylume.hosts.gym.environments:GameEnv",
        vector_entry_point="raylume.hosts.gym.environments:GameVectorEnv",
        max_episode_steps=_limit,
        kwargs={} if _name == "Game" else {"game": _name.lower()},
    )
