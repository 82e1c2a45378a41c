"""Sounds: from files, from samples, or made of sweeps and noise."""

import io
import os
import wave
from pathlib import Path
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.reading import read_bytes

SAMPLE_RATE = 22_050
_FULL_SCALE = 32767
_LOUDEST_FRACTION = 16
"""Floats past this are 16-bit samples after arithmetic, such as `tone(440) / 2`."""
_PLAYED_AS_THEY_ARE = "MP3", "OGG", "FLAC"


class Sound:
    """A WAV, Ogg, MP3, FLAC or AIFF file, or samples at `rate` a second in one or two columns.

    Whole samples are 16-bit, and floats run from -1 to 1. `volume` is from 0 to 1. `data` is a file
    that windows and browsers both play.
    """

    def __init__(self, source: Any, *, rate: int = SAMPLE_RATE, volume: float = 1.0) -> None:
        self.volume = checks.number(volume, "a sound's volume", 0, 1)
        if isinstance(source, str | os.PathLike):
            self.data = _playable_file(Path(source))
        else:
            self.data = _wav(source, checks.whole(rate, "a sound's rate", 8000, 192_000))


def as_sound(value: Any) -> Sound:
    return value if isinstance(value, Sound) else Sound(value)


def _playable_file(path: Path) -> bytes:
    import soundfile

    data = read_bytes(path)
    with located(str(path)):
        try:
            with soundfile.SoundFile(io.BytesIO(data)) as file:
                limits.enforce(file.frames // file.samplerate, limits.SOUND_SECONDS, "seconds")
                samples = file.read(dtype="float32")
        except soundfile.LibsndfileError as error:
            raise RaylumeError(f"this is no sound that can be read: {error.error_string}") from None
        plain = _wav(samples, file.samplerate)
    return data if file.format in _PLAYED_AS_THEY_ARE else plain


def _wav(source: Any, rate: int) -> bytes:
    samples = checks.numeric_array(source, "a sound's samples")
    if not samples.size or samples.ndim == 0 or samples.shape[1:] not in ((), (1,), (2,)):
        raise checks.refusal("a sound", "a file, or samples in one or two columns", samples.shape)
    limits.enforce(len(samples) // rate, limits.SOUND_SECONDS, "seconds of sound")
    peak = max(float(samples.max()), -float(samples.min()))
    checks.number(peak, "a sound's loudest sample")
    is_fraction = samples.dtype.kind == "f" and peak <= _LOUDEST_FRACTION
    scale = _FULL_SCALE / max(peak, 1 if is_fraction else _FULL_SCALE)
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((samples.size // len(samples), 2, rate, 0, "NONE", ""))
        writer.writeframes(np.rint(samples * np.float32(scale)).astype(np.int16).tobytes())
    return file.getvalue()


def tone(
    *hertz: float, seconds: float = 0.12, noise: float = 0.0, volume: float = 0.4
) -> np.ndarray:
    """16-bit samples of a note that glides through these pitches and dies away."""
    progress = np.linspace(0, 1, max(2, int(seconds * SAMPLE_RATE)))
    turns = np.cumsum(np.interp(progress, np.linspace(0, 1, len(hertz)), hertz)) / SAMPLE_RATE
    hiss = np.random.default_rng(0).uniform(-1, 1, int(turns[-1] * 8) + 1)[(turns * 8).astype(int)]
    shape = np.tanh(2.5 * np.sin(2 * np.pi * turns)) * (1 - noise) + hiss * noise
    envelope = np.minimum(progress * seconds * 400, 1) * (1 - progress) ** 1.5
    return (shape * envelope * volume * _FULL_SCALE).astype(np.int16)


def jingle(*hertz: float, seconds: float = 0.09) -> np.ndarray:
    """One note after another."""
    return np.concatenate([tone(pitch, seconds=seconds) for pitch in hertz])
