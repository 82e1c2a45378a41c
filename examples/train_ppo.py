"""Learn collect.py from pixels with Stable-Baselines3's PPO, in about a minute on one core."""

import argparse
from pathlib import Path

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import raylume as rl

TASK = {"game": Path(__file__).with_name("collect.py"), "size": (24, 12), "frame_skip": 8}


class SmallEye(BaseFeaturesExtractor):
    """The usual network needs pictures of 36x36 or more."""

    def __init__(self, space):
        super().__init__(space, features_dim=16 * (space.shape[2] // 2))
        self.columns = torch.nn.Conv2d(3, 16, (space.shape[1], 2), stride=2)

    def forward(self, pictures):
        return self.columns(4 * pictures - 1.5).relu().flatten(1)


def environments(count):
    return rl.for_sb3(gym.make_vec("raylume/Game-v0", count, threads=1, **TASK))


def report(label, model):
    envs = environments(50)
    envs.seed(10**9)
    mean, spread = evaluate_policy(model, envs, n_eval_episodes=200, deterministic=False)
    print(f"{label}: a return of {mean:.1f}, give or take {spread:.1f}, over 200 new episodes")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200_000)
steps = parser.parse_args().steps

torch.set_num_threads(1)
model = PPO(
    "CnnPolicy",
    environments(64),
    policy_kwargs={"features_extractor_class": SmallEye},
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=0.95,
    ent_coef=0.01,
    seed=0,
)
report("before", model)
model.learn(steps)
report("after", model)
