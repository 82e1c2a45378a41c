"""What bad input raises."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


class RaylumeError(Exception):
    """Bad input. The message names the file, the place in it and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` (a file, a line, a key) in front of any RaylumeError raised inside."""
    try:
        yield
    except RaylumeError as error:
        raise RaylumeError(f"{place}: {error}") from error.__cause__


class RaylumeWarning(UserWarning):
    """Something that a file names is missing, and the picture is drawn without it."""


def warn(message: object) -> None:
    warnings.warn(str(message), RaylumeWarning, stacklevel=2)


def extra(module: str, name: str) -> Any:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise RaylumeError(f'this needs {module}: pip install "raylume[{name}]"') from error
