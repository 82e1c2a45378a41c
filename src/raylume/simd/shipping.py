"""Machine code that comes with the package, in a release's wheel or in a frozen program.

Its keys name the library's functions without describing them, so they are the same on every Python.
In return, a stamp says which source the folder was compiled from.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from raylume.simd.fingerprint import digest_of_sources, fingerprint

PACKAGE = Path(__file__).parents[1]
FOLDER = PACKAGE / "kernels"
STAMP = "sources.sha256"

_collection: ContextVar[Path | None] = ContextVar("collection", default=None)


@cache
def _stamp() -> str:
    return digest_of_sources(PACKAGE)


@cache
def has_kernels() -> bool:
    """Whether kernels came with the package, and its source has not been edited since."""
    try:
        stamp = (FOLDER / STAMP).read_text("ascii")
    except OSError:
        return False
    return hasattr(sys, "frozen") or stamp == _stamp()


def shipped(ingredients: object) -> bytes | None:
    """The code for these ingredients, if the package carries it."""
    if has_kernels() and (key := fingerprint(ingredients, trusts_library=True)):
        with suppress(FileNotFoundError):
            return (FOLDER / f"{key}.o").read_bytes()
    return None


@contextmanager
def collecting(folder: Path) -> Iterator[None]:
    """Fill a folder, fit to be the package's own, with all the code that the block asks for."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / STAMP).write_text(_stamp(), "ascii")
    before = _collection.set(folder)
    try:
        yield
    finally:
        _collection.reset(before)


def collect(ingredients: object, code: bytes) -> None:
    """Give the code to whoever is `collecting`."""
    if (folder := _collection.get()) and (key := fingerprint(ingredients, trusts_library=True)):
        (folder / f"{key}.o").write_bytes(code)
