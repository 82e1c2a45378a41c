"""Tells users what they are waiting for."""

import logging
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from raylume.errors import RaylumeError
from raylume.simd.language import Function
from raylume.simd.machine import WASM, Machine
from raylume.simd.packing import Layout

_log = logging.getLogger("raylume")

_SUBJECTS = {  # The first module that any of a kernel's functions is in names the whole.
    "hosts.gym": "the Gymnasium environment",
    "viewers": "the viewer's controls",
    "games": "the game's controls and menus",
    "arcade": "the game's rules",
    "rendering.mixed": "the ray caster, for levels with things in them",
    "engines.cast": "the ray caster",
    "engines.path": "the path tracer",
    "engines.raster": "the rasteriser",
    "engines.trace": "the ray tracer",
    "rendering.one_bit": "dithering",
    "film": "the code that finishes pictures",
    "rendering.converging": "the code that finishes pictures",
    "query.crowds": "walkers and collisions",
    "query.answers": "lines of sight and paths",
    "query": "the search for what rays hit",
    "rendering": "the search for what rays hit",
}
_OTHERWISE = "the code that sets scenes up"

_latest: list[object] = [None]


def announce(entries: Iterable[tuple[Function, list[Layout]]], machine: Machine) -> None:
    """Say what some kernels are for, as their compilation begins."""
    say_compiling(_subject_of(list(entries)), machine)


def say_compiling(subject: str, machine: Machine) -> None:
    """Say that a compilation begins, unless it only carries on from the one before."""
    subject += " for the web" if machine == WASM else ""
    if hasattr(sys, "frozen") and not find_spec("numba"):
        raise RaylumeError(
            f"this program was frozen without the machine code for {subject}; "
            "freeze it with `--hidden-import numba`, so that it can compile"
        )
    if _latest != [subject]:
        _latest[0] = subject
        _log.warning("raylume: compiling %s; this takes a few seconds, once", subject)


def _subject_of(entries: list[tuple[Function, list[Layout]]]) -> str:
    kernels = [function for function, _ in entries]
    if foreign := [f"`{k!r}`" for k in kernels if not k.source.__module__.startswith("raylume.")]:
        return "your " + ", ".join(foreign)
    passed = [f for _, layouts in entries for layout in layouts for f in _functions_in(layout)]
    modules = tuple(f"{function.source.__module__}." for function in (*kernels, *passed))
    for package, subject in _SUBJECTS.items():
        if any(module.startswith(f"raylume.{package}.") for module in modules):
            return subject
    return _OTHERWISE


def _functions_in(layout: Layout) -> Iterator[Function]:
    if isinstance(layout.detail, Function):
        yield layout.detail
    for part in layout.parts:
        yield from _functions_in(part)
