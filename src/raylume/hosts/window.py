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
from raylume.games.controls import KEYS, MENU, POINTER
from raylume.games.session import Session
from raylume.scenes.frame import save_image

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

LARGEST_PICTURE = 3840, 2160
_SDL_NAMES = {"Enter": "RETURN", "ShiftLeft": "LSHIFT", "ShiftRight": "RSHIFT"}


def _scancode(name: str) -> int:
    plain = name.removeprefix("Key").removeprefix("Arrow").upper()
    return int(getattr(pygame, "KSCAN_" + _SDL_NAMES.get(name, plain)))


_BITS = {_scancode(name): bit for name, bit in KEYS.items()}


class Window:
    """Shows RGBA pictures, stretched to fit."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        try:
            pygame.display.init()
            # With no display, SDL falls back on a driver that shows nothing.
            is_blind = pygame.display.get_driver() in ("offscreen", "dummy")
            if is_blind and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("none was found")
            pygame.display.set_mode(size, pygame.RESIZABLE)
        except pygame.error as error:
            raise RaylumeError(
                f"no display to open a window on ({error}). `raylume export` makes a web page "
                "that runs anywhere, and `raylume render` makes a picture"
            ) from None
        pygame.display.set_caption(title)

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        pygame.quit()

    @property
    def surface(self) -> Any:
        return pygame.display.get_surface()

    def show(self, rgba: np.ndarray) -> None:
        picture = pygame.image.frombuffer(rgba.data, (rgba.shape[1], rgba.shape[0]), "RGBX")
        if picture.get_size() != self.surface.get_size():
            picture = pygame.transform.scale(picture, self.surface.get_size())
        self.surface.blit(picture, (0, 0))
        pygame.display.flip()


def run(session: Session, window: Window) -> None:
    """Play until the window is closed. F12 saves a screenshot."""
    devices, clock, last = session.devices, pygame.time.Clock(), time.perf_counter()
    held: dict[Any, int] = {}
    picture = None
    while not session.report["quits"]:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.KEYDOWN and event.key == pygame.K_F12 and picture is not None:
                _save_screenshot(picture)
            _take_event(event, session, held)
        devices["held"] = sum(set(held.values()))
        devices["width"], devices["height"] = window.surface.get_size()
        now = time.perf_counter()
        devices["seconds"], last = now - last, now
        if (fresh := session.frame()) is not None:
            window.show(picture := fresh)
        else:
            pygame.display.flip()
        clock.tick(60)


def _take_event(event: Any, session: Session, held: dict[Any, int]) -> None:
    devices, is_captured = session.devices, pygame.mouse.get_relative_mode()

    def press(source: Any, bit: int) -> None:
        held[source] = bit
        devices["pressed"] = int(devices["pressed"]) | bit

    match event.type:
        case pygame.KEYDOWN if is_captured and _BITS.get(event.scancode) == MENU:
            pygame.mouse.set_relative_mode(False)
        case pygame.KEYDOWN:
            press(event.scancode, _BITS.get(event.scancode, 0))
        case pygame.KEYUP:
            held.pop(event.scancode, None)
        case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
            pygame.mouse.set_relative_mode(bool(session.report["captures_mouse"]))
            press("mouse", POINTER)
        case pygame.MOUSEBUTTONUP:
            held.pop("mouse", None)
        case pygame.MOUSEMOTION if is_captured or "mouse" in held:
            devices["mouse_x"] += event.rel[0]
            devices["mouse_y"] += event.rel[1]
        case pygame.MOUSEWHEEL:
            devices["wheel"] += event.y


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
