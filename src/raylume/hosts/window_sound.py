"""A game's sounds and music, in a window."""

import io
from typing import Any

import pygame

from raylume.games.game import Game
from raylume.games.sound import Sound

_VOICES = 32


def _loaded(sound: Sound) -> pygame.mixer.Sound:
    loaded = pygame.mixer.Sound(file=io.BytesIO(sound.data))
    loaded.set_volume(sound.volume)
    return loaded


class Speaker:
    """With no sound device, it is silent."""

    def __init__(self, game: Game | None) -> None:
        self._sounds: list[pygame.mixer.Sound] = []
        self._music: Any = None
        if not (game and (game.sounds or game.music)):
            return
        try:
            pygame.mixer.init()
        except pygame.error:
            return
        pygame.mixer.set_num_channels(_VOICES)
        self._sounds = list(map(_loaded, game.sounds))
        if game.music:
            self._music = _loaded(game.music).play(loops=-1)
            self._music.pause()

    def update(self, report: Any) -> None:
        """After each tick."""
        for number, sound in enumerate(self._sounds):
            if int(report["sounds"]) >> number & 1:
                sound.play()
        report["sounds"] = 0
        if self._music and report["is_playing"] and not report["is_muted"]:
            self._music.unpause()
        elif self._music:
            self._music.pause()
