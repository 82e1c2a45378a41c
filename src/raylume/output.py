"""Files that appear whole or not at all."""

import errno
import os
import re
import secrets
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from raylume.errors import RaylumeError

_FULL = "Check that there is free space, and no limit on the size of files"
_ADVICE = {
    errno.ENOSPC: _FULL,
    errno.EFBIG: _FULL,
    errno.ENOENT: "Check that the folder exists",
    errno.EACCES: "Check that you may write there, and that no other program has the file open",
}
_ACCESS_LIST = "system.posix_acl_access"
_drafts: set[Path] = set()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file to write; it takes the place of `path` only if all goes well.

    Write it through Python's own files. Pillow, given a real file, overlooks a short write.
    """
    with writing(path):
        final = _destination(path)
        draft = final.with_name(f".{secrets.token_hex(6)}.part{final.suffix}")
        _drafts.add(draft)
        try:
            draft.touch(0o600 if final.exists() else 0o666, exist_ok=False)
            yield draft
            with suppress(FileNotFoundError):
                _copy_permissions(final, draft)
            draft.replace(final)
        finally:
            _remove(draft)


def is_draft(path: Path) -> bool:
    """Whether it is a file that `replacing` made, as one that a killed process leaves."""
    return re.fullmatch(r"\.[0-9a-f]{12}\.part(\..*)?", path.name) is not None


def _copy(spool: IO[bytes], draft: Path) -> None:
    with draft.open("wb") as file:
        shutil.copyfileobj(spool, file)


@contextmanager
def spooling(
    path: str | os.PathLike[str], copy: Callable[[IO[bytes], Path], None] = _copy
) -> Iterator[IO[bytes]]:
    """As `replacing`, for long work: the file has no name, so not even a kill leaves it behind."""
    with writing(path), tempfile.TemporaryFile(dir=_destination(path).parent) as spool:
        yield spool
        spool.seek(0)
        with replacing(path) as draft:
            copy(spool, draft)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a failure to write as a RaylumeError that says what to check."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        advice = f". {_ADVICE[error.errno]}" if error.errno in _ADVICE else ""
        raise RaylumeError(f"{path}: cannot write: {cause}{advice}") from error


@contextmanager
def tidy_termination() -> Iterator[None]:
    """Have a signal that would end the process at once first remove the unfinished files."""

    def terminate(number: int, _: object) -> None:
        for draft in list(_drafts):
            _remove(draft)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        raise SystemExit(128 + number)  # A container's first process survives that.

    is_main = threading.current_thread() is threading.main_thread()  # Only it may set handlers.
    fatal = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [number for number in fatal if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _destination(path: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(path):
        raise RaylumeError(f"{path}: cannot write: a name cannot hold a null character")
    final = Path(os.path.realpath(path))
    if final.exists() and not final.is_file():
        raise RaylumeError(f"{path}: cannot write there: it is not an ordinary file")
    return final


def _copy_permissions(old: Path, new: Path) -> None:
    """As far as the file system has them, and this user may give them."""
    if sys.platform == "win32":  # There, a file takes them from its folder.
        return
    status = old.stat()
    with suppress(OSError):
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    mode = status.st_mode & 0o777
    if new.stat().st_gid != status.st_gid:  # Another group gets only what everybody had.
        mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError):
        new.chmod(mode)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)
