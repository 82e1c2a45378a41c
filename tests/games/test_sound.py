"""Sound files, samples and music, as SDL's mixer hears them."""

import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from raylume import RaylumeError
from raylume.games import Sound, tone
from raylume.games.game import Report
from raylume.hosts.catalogue import find_game
from raylume.hosts.window import pygame
from raylume.hosts.window_sound import Speaker


def note(rate, hertz=440):
    return 0.5 * np.sin(np.arange(rate // 2) * 2 * np.pi * hertz / rate)


@pytest.fixture
def mixer(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    pygame.mixer.init(44_100, -16, 2)
    yield pygame.mixer
    pygame.mixer.quit()


def heard(mixer, sound):
    """Its seconds, its pitch and its loudness."""
    left = pygame.sndarray.array(mixer.Sound(file=io.BytesIO(sound.data)))[:, 0] / 32768
    seconds = len(left) / 44_100
    return seconds, abs(np.fft.rfft(left)).argmax() / seconds, left.std() * 2**0.5


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "PCM_U8"),
        ("é.WAV", 96_000, "FLOAT"),
        ("a.wav", 44_100, "PCM_24"),
        ("a.ogg", 44_100, "VORBIS"),
        ("a.ogg", 48_000, "OPUS"),
        ("a.mp3", 44_100, None),
        ("a.flac", 48_000, None),
        ("a.aiff", 22_050, None),
    ],
)
def test_a_file_sounds_as_it_was_saved(mixer, tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, np.c_[note(rate), note(rate, 1000)], rate, subtype)
    assert heard(mixer, Sound(tmp_path / name)) == pytest.approx((0.5, 440, 0.5), rel=0.12)


@pytest.mark.parametrize(
    "samples", [note(22_050), note(22_050) * 32767, np.int16(note(22_050) * 32767).tolist()]
)
def test_samples_may_be_fractions_or_16_bit(mixer, samples):
    assert heard(mixer, Sound(samples)) == pytest.approx((0.5, 440, 0.5), rel=0.02)


def test_a_mix_that_is_too_loud_is_turned_down(mixer):
    assert heard(mixer, Sound(note(8000) * 6, rate=8000)) == pytest.approx((0.5, 440, 1), rel=0.02)


def test_what_is_no_sound_is_refused_by_name(write, tmp_path):
    for path in write("notes.wav", "do re mi"), write("empty.ogg", b""), tmp_path / "missing.wav":
        with pytest.raises(RaylumeError, match=path.name):
            replace(find_game("pong"), sounds=(path,))
    for samples in [], [np.nan], np.zeros((2, 100)), 440, None:
        with pytest.raises(RaylumeError, match="sound"):
            Sound(samples)


def test_music_plays_only_during_unmuted_play(mixer):
    speaker = Speaker(replace(find_game("pong"), music=Sound(tone(220, seconds=5), volume=0.5)))
    calls = []

    class Channel:
        def pause(self):
            calls.append(False)

        def unpause(self):
            calls.append(True)

    assert mixer.Channel(0).get_sound().get_volume() == 0.5
    speaker._music = Channel()
    for is_playing, is_muted in (0, 0), (1, 0), (1, 1):
        speaker.update(Report.of(is_playing=is_playing, is_muted=is_muted))
    assert calls == [False, True, False]
