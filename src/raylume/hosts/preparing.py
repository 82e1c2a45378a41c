"""Compiling ahead of need, for this computer or for others."""

import pkgutil
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import raylume
from raylume.formats.loading import as_scene
from raylume.games.game import Game
from raylume.hosts import rehearsals
from raylume.hosts.rehearsals import Rehearsal
from raylume.rendering.engines import Engine, choose_engine
from raylume.rendering.threads import thread_count
from raylume.simd.kernel import Kernel, loaded, machine_code
from raylume.simd.linking import linked
from raylume.simd.machine import Machine
from raylume.simd.shipping import collecting

Progress = Callable[[float], object]
_SECONDS_BETWEEN_REPORTS = 0.05
_LAYERS_WITH_KERNELS = "scenes", "world", "query", "film", "engines", "rendering", "games"


def prepare(
    scene: Any = None,
    *,
    engine: Engine | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Compile now, so that nothing compiles later, in the middle of a game.

    For a `scene`, that is all that `engine` needs to draw it after any edit, and all that rays and
    walkers need. It may also be a `Game`, or None for the whole library. `threads` defaults to the
    cores available. `progress` is called with the fraction that is done, about 20 times a second
    and on the caller's thread, so it can draw a loading screen.
    """
    run_all(_rehearsals_for(scene, engine), threads, progress)


def _rehearsals_for(scene: Any, engine: Engine | None) -> list[Rehearsal]:
    if scene is None:
        if engine is not None:
            raise raylume.RaylumeError("`engine` needs a scene, as the whole library has them all")
        return rehearsals.for_library()
    if isinstance(scene, Game):
        if engine is not None:
            raise raylume.RaylumeError("a game names its own engine")
        return [partial(rehearsals.play, scene)]
    scene = as_scene(scene)
    choose_engine(scene, engine)
    kind = next(kind for kind in rehearsals.ENGINES_OF if isinstance(scene, kind))
    return rehearsals.for_scene(kind, engine)


def ship(folders: dict[Machine, Path], progress: Progress | None = None) -> None:
    """Write every kernel that this process has loaded, for each machine, to its folder."""

    def build(code_for: Callable[[Machine], object], machines: list[Machine]) -> None:
        for machine in machines:
            with collecting(folders[machine]):
                code_for(machine)

    programs: list[Any] = [partial(machine_code, entries, checked=False) for entries in loaded]
    programs += [work for rules in linked for work in (rules.objects, rules.collect_routines)]
    # One thread serves all the systems of a target, as they share most of the work.
    targets = dict.fromkeys(machine.target for machine in folders)
    groups = [[machine for machine in folders if machine.target == one] for one in targets]
    run_all([partial(build, one, group) for group in groups for one in programs], None, progress)


def kernels_never_loaded() -> set[Kernel]:
    """Those of the library's that this process has not run, less those that only pages call."""
    used = [function for entries in loaded for function, _ in entries.values()]
    return _library_kernels() - set(used) - rehearsals.ONLY_IN_PAGES


def _library_kernels() -> set[Kernel]:
    """Import all the modules that define kernels, and return those."""
    packages = [import_module(f"raylume.{layer}") for layer in _LAYERS_WITH_KERNELS]
    found = [m for one in packages for m in pkgutil.walk_packages(one.__path__, f"{one.__name__}.")]
    values = [value for module in found for value in vars(import_module(module.name)).values()]
    return {value for value in values if isinstance(value, Kernel)}


def run_all(
    jobs: Sequence[Rehearsal], threads: int | None = None, progress: Progress | None = None
) -> None:
    """Do jobs that compile, several at once."""
    _library_kernels()  # Threads that import parts of one package at once may deadlock.
    # One more than the cores, as a thread often waits its turn with Numba, or for another's kernel.
    pool = ThreadPoolExecutor(thread_count(threads) + (threads is None), "raylume")
    try:
        left = {pool.submit(copy_context().run, job) for job in jobs}
        while left:
            if progress:
                progress(1 - len(left) / len(jobs))
            done, left = wait(left, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
            for future in done:
                future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    if progress:
        progress(1.0)
