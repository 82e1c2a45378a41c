"""Sound effects, made of sweeps and noise."""

import numpy as np

SAMPLE_RATE = 22_050


def tone(
    *hertz: float, seconds: float = 0.12, noise: float = 0.0, volume: float = 0.4
) -> np.ndarray:
    """16-bit samples of a note that glides through these pitches and dies away."""
    progress = np.linspace(0, 1, max(2, int(seconds * SAMPLE_RATE)))
    turns = np.cumsum(np.interp(progress, np.linspace(0, 1, len(hertz)), hertz)) / SAMPLE_RATE
    hiss = np.random.default_rng(0).uniform(-1, 1, int(turns[-1] * 8) + 1)[(turns * 8).astype(int)]
    wave = np.tanh(2.5 * np.sin(2 * np.pi * turns)) * (1 - noise) + hiss * noise
    envelope = np.minimum(progress * seconds * 400, 1) * (1 - progress) ** 1.5
    return (wave * envelope * volume * 32767).astype(np.int16)


def jingle(*hertz: float, seconds: float = 0.09) -> np.ndarray:
    """One note after another."""
    return np.concatenate([tone(pitch, seconds=seconds) for pitch in hertz])
