"""Machine code on disk, under a key that covers every piece of source that went into it."""

import hashlib
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from raylume.errors import RaylumeError
from raylume.folders import cache_folder
from raylume.output import replacing
from raylume.simd.fingerprint import fingerprint

_CHECKSUM_BYTES = 32


def cached(ingredients: object, build: Callable[[], bytes]) -> bytes:
    """What `build` returned for these ingredients before, or else what it returns now."""
    folder, key = cache_folder(), fingerprint(ingredients)
    if folder is None or key is None:
        return build()
    path = folder / f"{key}.o"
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
