"""Train a small network to find the portal from pixels, by policy gradient, in NumPy alone."""

import argparse
import time

import gymnasium as gym
import numpy as np

import raylume  # noqa: F401 (it registers the environments)

GAMES, STEPS, HIDDEN, DISCOUNT, RATE = 128, 60, 64, 0.96, 1e-3
SIZE = 24, 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=400)
rounds = parser.parse_args().rounds

envs = gym.make_vec("raylume/Navigate-v0", GAMES, size=SIZE, rooms=(2, 1), frame_skip=8)
random = np.random.default_rng(0)
sides = (3 * SIZE[0] * SIZE[1] + 1, HIDDEN), (HIDDEN, 3)
weights = [random.normal(0, 0.03, shape).astype(np.float32) for shape in sides]


def think(pictures):
    """The inputs, the hidden layer and the chance of each action."""
    inputs = np.ones((len(pictures), len(weights[0])), np.float32)
    inputs[:, 1:] = pictures.reshape(len(pictures), -1) / np.float32(64) - 1.2
    hidden = np.tanh(inputs @ weights[0])
    odds = np.exp(hidden @ weights[1])
    return inputs, hidden, odds / odds.sum(axis=1, keepdims=True)


def play(seed, at_random=False):
    """One episode in every game. Returns the share that were won, and each step's record."""
    pictures, is_playing, records = envs.reset(seed=seed)[0], np.ones(GAMES, bool), []
    for _ in range(STEPS):
        inputs, hidden, chances = think(pictures)
        actions = (np.log(chances + 1e-9) + random.gumbel(size=chances.shape)).argmax(axis=1)
        actions = random.integers(3, size=GAMES) if at_random else actions
        pictures, rewards, ended, _, _ = envs.step(actions)
        surprise = np.eye(3, dtype=np.float32)[actions] - chances
        records.append((inputs, hidden, surprise, rewards * is_playing, is_playing))
        is_playing = is_playing & ~ended
    return 1 - is_playing.mean(), map(np.array, zip(*records, strict=True))


def gradients(inputs, hidden, surprise, rewards, was_playing):
    """Make likelier whatever led to more reward than the other games got from that step on."""
    for step in reversed(range(STEPS - 1)):
        rewards[step] += DISCOUNT * rewards[step + 1]
    usual = rewards.sum(axis=1, keepdims=True) / (was_playing.sum(axis=1, keepdims=True) + 1e-9)
    push = np.float32(surprise * (rewards - usual)[..., None])[was_playing]
    inputs, hidden = inputs[was_playing], hidden[was_playing]
    return inputs.T @ (push @ weights[1].T * (1 - hidden**2)), hidden.T @ push


began, squares = time.monotonic(), [np.zeros_like(layer) for layer in weights]
for number in range(rounds):
    won, records = play(number * GAMES)
    for layer, square, slope in zip(weights, squares, gradients(*records), strict=True):
        square += (slope**2 - square) / min(number + 1, 50)
        layer += RATE * slope / (np.sqrt(square) + 1e-6)
    if number % 50 == 0:
        print(f"round {number}: {won:.0%} won after {time.monotonic() - began:.0f} s")

for name, at_random in ("random", True), ("trained", False):
    share = np.mean([play(10**9 + GAMES * n, at_random)[0] for n in range(8)])
    print(f"{name}: {share:.1%} of {8 * GAMES} new episodes won")
