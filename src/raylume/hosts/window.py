"""A resizable window, on pygame-ce."""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from raylume.errors import RaylumeError
from raylume.games.hud_painting import marks_of, paint_over
from raylume.games.session import Session
from raylume.hosts.scores import best_score, keep_score
from raylume.scenes.picture_files import save_image
from raylume.simd import Packed

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from raylume.hosts.window_input import Input
from raylume.hosts.window_sound import Speaker

LARGEST_PICTURE = 3840, 2160


class Window:
    """Shows RGBA pictures, stretched to fit."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        try:
            pygame.display.init()
            # With no display, SDL falls back on a driver that shows nothing.
            is_blind = pygame.display.get_driver() in ("offscreen", "dummy")
            if is_blind and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("none was found")
            if pygame.display.get_driver() == "x11":
                # SDL would go through OpenGL, which with no GPU takes most of a frame's time.
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            pygame.display.set_mode(size, pygame.RESIZABLE)
        except pygame.error as error:
            raise RaylumeError(
                f"no display to open a window on ({error}). `raylume export` makes a web page "
                "that runs anywhere, and `raylume render` makes a picture"
            ) from None
        pygame.display.set_caption(title)
        self._size = size
        self.shown = np.zeros((0, 0, 4), np.uint8)
        """What the window shows, as RGBA."""

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        pygame.quit()

    @property
    def surface(self) -> Any:
        return pygame.display.get_surface()

    def toggle_full_screen(self) -> None:
        if pygame.display.is_fullscreen():
            pygame.display.toggle_fullscreen()  # A new mode alone would keep the screen's size.
            pygame.display.set_mode(self._size, pygame.RESIZABLE)
        else:
            self._size = self.surface.get_size()
            pygame.display.set_mode(pygame.display.get_desktop_sizes()[0], pygame.FULLSCREEN)

    def show(self, rgba: np.ndarray, hud: Packed | None = None) -> None:
        """The HUD is painted after the stretching, so that it is sharp."""
        width, height = self.surface.get_size()
        if self.shown.shape[:2] != (height, width):
            self.shown = np.zeros((height, width, 4), np.uint8)
        shown = _as_surface(self.shown)
        if rgba.shape == self.shown.shape:
            self.shown[:] = rgba
        else:
            pygame.transform.scale(_as_surface(rgba), (width, height), shown)
        if hud:
            paint_over(hud, self.shown)
        self.surface.blit(shown, (0, 0))
        pygame.display.flip()


def _as_surface(rgba: np.ndarray) -> Any:
    return pygame.image.frombuffer(rgba.data, (rgba.shape[1], rgba.shape[0]), "RGBX")


def run(session: Session, title: str, size: tuple[int, int]) -> None:
    """Play until the window is closed. F11 fills the screen, and F12 saves a screenshot."""
    game, report = session.game, session.report
    if session.rules:  # A mistake in them is told before any window opens.
        session.rules.code.load()
    kept = report["best"] = best_score(game.title) if game else 0
    try:
        with Window(title, size) as window:
            for frame, _ in enumerate(_frames(session, window)):
                if game and frame % 120 == 0 and report["best"] > kept:
                    keep_score(game.title, kept := int(report["best"]))
    finally:
        if game:
            keep_score(game.title, int(report["best"]))


def _frames(session: Session, window: Window) -> Iterator[None]:
    devices = session.devices
    report = session.report
    clock = pygame.time.Clock()
    last = time.perf_counter()
    player, speaker, picture = Input(session), Speaker(session.game), None
    marks = b""
    while not report["quits"]:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.KEYDOWN and event.key == pygame.K_F12 and picture is not None:
                _save_screenshot(window.shown)
            if event.type == pygame.KEYDOWN and event.key == pygame.K_F11:
                window.toggle_full_screen()
            player.take(event)
        devices["width"], devices["height"] = window.surface.get_size()
        now = time.perf_counter()
        devices["seconds"], last = now - last, now
        fresh = session.advance()
        picture = picture if fresh is None else fresh
        marks_before, marks = marks, marks_of(session.hud)
        if picture is not None and (fresh is not None or marks != marks_before):
            window.show(picture, session.hud)
        else:
            pygame.display.flip()
        speaker.update(report)
        if session.game and pygame.mouse.get_relative_mode() != bool(report["captures_mouse"]):
            pygame.mouse.set_relative_mode(bool(report["captures_mouse"]))
        yield
        clock.tick(60)


def _save_screenshot(rgba: np.ndarray) -> None:
    names = (Path(f"raylume-{number:03}.png") for number in itertools.count(1))
    path = next(name for name in names if not name.exists())
    try:
        save_image(Image.fromarray(rgba).convert("RGB"), path)
        print(f"saved {path}")
    except RaylumeError as error:  # A game should not end over a screenshot.
        print(error)


@contextmanager
def preview(size: tuple[int, int]) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields a function that shows work in progress. Closing the window interrupts the work."""
    scale, shown_at = min(1, 1280 / size[0], 800 / size[1]), 0.0

    def show(rgba: np.ndarray) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.1:
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                raise KeyboardInterrupt
            window.show(rgba)
            shown_at = time.monotonic()

    with Window(
        "raylume: preview", (max(1, int(size[0] * scale)), max(1, int(size[1] * scale)))
    ) as window:
        yield show
