"""What bad input raises."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

# Control codes, line breaks, overrides of the direction of writing, and halves of characters.
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """One line in which text from a file cannot steer a terminal or pass for another line."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(value))


class RaylumeError(Exception):
    """Bad input. The message names the file, the place in it and the cause."""

    def __str__(self) -> str:
        # An error in a kernel quotes lines of code. Indented, none can pass for another message.
        return "\n  ".join(map(printable, super().__str__().split("\n")))


class NotFound(RaylumeError, KeyError):
    """Nothing has this name or id."""

    __str__ = RaylumeError.__str__


class OutOfRange(RaylumeError, IndexError):
    """There is nothing at this index."""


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
    warnings.warn(printable(message), RaylumeWarning, stacklevel=2)


def extra(module: str, name: str) -> Any:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise RaylumeError(f'this needs {module}: pip install "raylume[{name}]"') from error
