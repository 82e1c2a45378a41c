"""pygame's events, written into a session's `Devices`."""

from typing import Any

import pygame
from pygame._sdl2 import controller

from raylume.games.controls import KEYS, MENU, PAD_BUTTONS, PAUSE, POINTER, TOUCHES
from raylume.games.session import Session

_SDL_NAMES = {"Enter": "RETURN", "ShiftLeft": "LSHIFT", "ShiftRight": "RSHIFT"}


def _scancode(name: str) -> int:
    plain = name.removeprefix("Key").removeprefix("Arrow").upper()
    return int(getattr(pygame, "KSCAN_" + _SDL_NAMES.get(name, plain)))


_KEY_BITS = {_scancode(name): bit for name, bit in KEYS.items()}
_PAD_BITS = {
    getattr(pygame, f"CONTROLLER_BUTTON_{name}"): bit for name, (_, bit) in PAD_BUTTONS.items()
}


class Input:
    def __init__(self, session: Session) -> None:
        self._session, self._devices = session, session.devices
        self._held: dict[Any, int] = {}
        self._fingers: dict[int, int] = {}
        self._pads: list[Any] = []
        controller.init()

    def _hold(self, source: Any, bit: int) -> None:
        """A bit of 0 lets go."""
        self._held[source] = bit
        self._devices["pressed"] = int(self._devices["pressed"]) | bit
        self._devices["held"] = sum(set(self._held.values()))

    def take(self, event: Any) -> None:
        devices, is_captured = self._devices, pygame.mouse.get_relative_mode()
        if getattr(event, "touch", False):  # SDL repeats each touch as a mouse event.
            return
        if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.FINGERDOWN):
            devices["is_touch"] = event.type == pygame.FINGERDOWN
        match event.type:
            case pygame.WINDOWFOCUSLOST:
                devices["pressed"] = int(devices["pressed"]) | PAUSE
            case pygame.KEYDOWN if (
                is_captured and _KEY_BITS.get(event.scancode) == MENU and not self._session.game
            ):
                pygame.mouse.set_relative_mode(False)
            case pygame.KEYDOWN | pygame.KEYUP:
                is_down = event.type == pygame.KEYDOWN
                self._hold(event.scancode, _KEY_BITS.get(event.scancode, 0) * is_down)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                devices["pointer_x"], devices["pointer_y"] = event.pos
                if self._session.report["captures_mouse"] and not is_captured:
                    pygame.mouse.set_relative_mode(True)
                else:
                    self._hold("mouse", POINTER)
            case pygame.MOUSEBUTTONUP if event.button == pygame.BUTTON_LEFT:
                self._hold("mouse", 0)
            case pygame.MOUSEMOTION:
                devices["pointer_x"], devices["pointer_y"] = event.pos
                if is_captured or self._held.get("mouse"):
                    devices["mouse_x"] += event.rel[0]
                    devices["mouse_y"] += event.rel[1]
                elif any(event.buttons[1:]):
                    devices["pan_x"] += event.rel[0]
                    devices["pan_y"] += event.rel[1]
            case pygame.MOUSEWHEEL:
                devices["wheel"] += event.precise_y
            case pygame.CONTROLLERDEVICEADDED:
                self._pads.append(controller.Controller(event.device_index))
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
                is_down = event.type == pygame.CONTROLLERBUTTONDOWN
                self._hold(("pad", event.button), _PAD_BITS.get(event.button, 0) * is_down)
            case pygame.CONTROLLERAXISMOTION if event.axis < 4:
                devices["sticks"][event.axis] = event.value / 32767
            case pygame.FINGERDOWN | pygame.FINGERMOTION | pygame.FINGERUP:
                self._touch(event)

    def _touch(self, event: Any) -> None:
        free = set(range(TOUCHES)) - set(self._fingers.values())
        if event.type == pygame.FINGERDOWN and free:
            self._fingers[event.finger_id] = min(free)
        if event.finger_id in self._fingers:
            touch = self._devices["touches"][self._fingers[event.finger_id]]
            touch[:3] = (
                event.x * self._devices["width"],
                event.y * self._devices["height"],
                event.type != pygame.FINGERUP,
            )
            touch[3] += event.type == pygame.FINGERDOWN
        if event.type == pygame.FINGERUP:
            self._fingers.pop(event.finger_id, None)
