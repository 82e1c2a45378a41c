"""Reading the files that users name, and the files that those name."""

import codecs
import os
import stat
from pathlib import Path

from raylume import limits
from raylume.errors import RaylumeError


def read_bytes(
    path: Path, limit: int = limits.FILE_BYTES, first: int = -1, start: int = 0
) -> bytes:
    """A file's content, or its `first` bytes from `start` on."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device might never end.
            raise RaylumeError(f"{path}: not an ordinary file")
        limits.enforce(status.st_size, limit, f"{path}: size in bytes")
        with path.open("rb") as file:
            file.seek(start)
            return file.read(first)
    except (OSError, ValueError) as error:
        raise RaylumeError(f"{path}: cannot read: {getattr(error, 'strerror', error)}") from error


def read_unmarked(path: Path, limit: int = limits.FILE_BYTES, first: int = -1) -> bytes:
    """For a file that may be text: its bytes, less any byte-order mark."""
    return read_bytes(path, limit, first).removeprefix(codecs.BOM_UTF8)


def read_text(path: Path) -> str:
    try:
        return read_bytes(path, limits.TEXT_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RaylumeError(f"{path}: line {line}: not UTF-8 text; save the file as UTF-8") from None


def beside(file: Path, reference: str) -> Path:
    """The path that `file` means by `reference`, read as Windows would: any slash, any case."""
    reference = reference.replace("\\", "/")
    if reference.startswith("//") or "://" in reference:
        raise RaylumeError(f"{reference} is a network address; only local files are read")
    path = file.parent
    for name in Path(reference).parts:
        if os.path.isdir(path) and not os.path.exists(path / name):  # noqa: PTH110, PTH112
            name = next((p.name for p in path.glob("*") if p.name.lower() == name.lower()), name)
        path /= name
    return path
