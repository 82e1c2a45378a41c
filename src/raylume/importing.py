"""Imports that wait until they are needed, so that a program starts quickly."""

import copy
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


@contextmanager
def no_collection() -> Iterator[None]:
    """Imports and Numba make many objects that stay alive, which the collector would rescan."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # This makes them old without a look at any.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


class LazyModule:
    """Stands for a module, which is imported when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        vars(self)[name] = value = getattr(import_module(self._name), name)
        return value


def after_import(module: str, action: Callable[[], object]) -> None:
    """Call `action` once the program has imported a module, which it may have done already."""
    if sys.modules.get(module):
        action()
    else:
        sys.meta_path.insert(0, _Watcher(module, action))


class _Watcher:
    def __init__(self, module: str, action: Callable[[], object]) -> None:
        self._module, self._action = module, action

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._module:
            return None
        others = [finder for finder in sys.meta_path if finder is not self]
        spec: Any = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_then_act(module: ModuleType) -> None:
                run(module)
                self._action()

            spec.loader = copy.copy(spec.loader)  # It may serve other modules too.
            spec.loader.exec_module = run_then_act
        return spec
