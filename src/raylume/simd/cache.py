"""Machine code on disk, under a key that covers every piece of source that went into it."""

import hashlib
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from raylume.errors import RaylumeError
from raylume.folders import cache_folder
from raylume.output import replacing
from raylume.simd.fingerprint import fingerprint
from raylume.simd.shipping import collect, shipped

_CHECKSUM_BYTES = 32
_turns = threading.Condition()
_underway: list[str | None] = []


def cached(ingredients: object, build: Callable[[], bytes]) -> bytes:
    """What `build` returned for these ingredients before, or else what it returns now.

    Threads may build different things at once.
    """
    if (code := shipped(ingredients)) is None:
        folder, key = cache_folder(), fingerprint(ingredients)
        with _only_builder_of(key):
            code = _kept(folder / f"{key}.o", build) if folder and key else build()
    collect(ingredients, code)
    return code


@contextmanager
def _only_builder_of(key: str | None) -> Iterator[None]:
    with _turns:
        _turns.wait_for(lambda: key is None or key not in _underway)
        _underway.append(key)
    try:
        yield
    finally:
        with _turns:
            _underway.remove(key)
            _turns.notify_all()


def _hold_builders() -> None:
    _turns.acquire()
    _turns.wait_for(lambda: not _underway)


if hasattr(os, "register_at_fork"):  # A child must not inherit a half-finished compilation.
    os.register_at_fork(
        before=_hold_builders, after_in_parent=_turns.release, after_in_child=_turns.release
    )


def _kept(path: Path, build: Callable[[], bytes]) -> bytes:
    with suppress(OSError):
        if code := _read(path):
            return code
    code = build()
    with suppress(OSError, RaylumeError):  # Without a cache we only start slowly.
        _write(path, code)
    return code


def _read(path: Path) -> bytes | None:
    with path.open("rb") as file:
        if not _is_ours_alone(os.fstat(file.fileno())):
            return None
        checksum, code = file.read(_CHECKSUM_BYTES), file.read()
    return code if checksum == _checksum(path, code) else None


def _write(path: Path, code: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A stranger's entry must not pass on its mode, nor be followed.
    with replacing(path) as draft:
        draft.chmod(0o644)
        draft.write_bytes(_checksum(path, code) + code)


def _checksum(path: Path, code: bytes) -> bytes:
    """The name is in it, so that one entry cannot be passed off as another."""
    return hashlib.sha256(path.name.encode() + code).digest()


def _is_ours_alone(status: os.stat_result) -> bool:
    """Whether no other user can have written the file. Windows does not say."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
