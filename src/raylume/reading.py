"""Reading the files that users name, and the files that those name."""

import codecs
import os
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from raylume import limits
from raylume.errors import RaylumeError

T = TypeVar("T")


@dataclass
class _Load:
    """What holds while one file, and all that it refers to, is read. Its paths have no links."""

    folder: Path
    root: Path | None
    named: set[Path]  # by the user, who may name any file
    results: dict[Hashable, Any] = field(default_factory=dict)


_load: ContextVar[_Load | None] = ContextVar("load", default=None)
_outside: ContextVar[list[Path] | None] = ContextVar("outside", default=None)
FileState = tuple[int, ...]
_reads: ContextVar[dict[Path, FileState] | None] = ContextVar("reads", default=None)


@contextmanager
def loading(file: Path, root: Path | None = None, named: Iterable[Path] = ()) -> Iterator[None]:
    """Treat each file read inside, except `file` and `named`, as a reference that `root` bounds."""
    if root is not None and not os.path.isdir(root):  # noqa: PTH112
        raise RaylumeError(f"{root}: the root must be a folder")
    load = _Load(real(file.parent), root and real(root), set(map(real, [file, *named])))
    token = _load.set(load)
    try:
        yield
    finally:
        _load.reset(token)


@contextmanager
def noting_outside_files() -> Iterator[list[Path]]:
    """Yield a list that gains each file that a load reaches outside its first file's folder."""
    token = _outside.set(files := list[Path]())
    try:
        yield files
    finally:
        _outside.reset(token)


@contextmanager
def noting_reads() -> Iterator[dict[Path, FileState]]:
    """Yield a dict that gains each file that is read or sought in vain, as it was just before."""
    token = _reads.set(states := dict[Path, FileState]())
    try:
        yield states
    finally:
        _reads.reset(token)


def state_of(path: Path) -> FileState:
    """A file's size and times, which any change to it alters; or nothing, if it is not there."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _note_state(path: Path) -> None:
    if (states := _reads.get()) is not None:
        states.setdefault(path, state_of(path))


def once(read: Callable[..., T], path: Path, *arguments: Hashable) -> T:
    """`read(path, *arguments)`, done once in a load however often and however `path` is spelt."""
    if (load := _load.get()) is None:
        return read(path, *arguments)
    key = read, real(path.parent), path.name, arguments  # A file's references start at its folder.
    if key not in load.results:
        load.results[key] = read(path, *arguments)
    return load.results[key]


def real(path: Path) -> Path:
    """The absolute path, with every link followed."""
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError) as error:
        raise RaylumeError(f"{path}: cannot read: {error}") from error


def is_allowed(path: Path) -> bool:
    """Whether a file may refer to `path`: always, unless the load has a root that leaves it out."""
    load = _load.get()
    if load is None or load.root is None:
        return True
    return real(path) in load.named or real(path).is_relative_to(load.root)


def read_raw(path: Path, folder: Path) -> bytes:
    """A file of no format, such as a glTF buffer. It must lie within the root, or else `folder`.

    Nothing tells such a file from a private one, whose bytes would end up in a picture or a page.
    """
    load = _load.get()
    if not (load and load.root) and not real(path).is_relative_to(real(folder)):
        raise RaylumeError(
            f"{path} leads outside {real(folder)}, and raw data is read only from there. "
            "If you trust the file, name a folder that holds both with --root or root="
        )
    return read_bytes(path)


def _note(path: Path) -> None:
    load, files = _load.get(), _outside.get()
    if load is not None and files is not None:
        path = real(path)
        if not (path.is_relative_to(load.folder) or path in load.named or path in files):
            files.append(path)


def read_bytes(
    path: Path, limit: int = limits.FILE_BYTES, first: int = -1, start: int = 0
) -> bytes:
    """A file's content, or its `first` bytes from `start` on."""
    if not is_allowed(path):
        raise RaylumeError(f"{path} leads outside the folder that --root or root= names")
    _note_state(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device might never end.
            raise RaylumeError(f"{path}: not an ordinary file")
        limits.enforce(status.st_size, limit, f"{path}: size in bytes")
        with path.open("rb") as file:
            _note(path)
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


def find_beside(file: Path, reference: str) -> Path:
    """As `beside`, but exporters often write a path of their own machine for a file nearby."""
    name = reference.replace("\\", "/").rpartition("/")[2]
    paths = [beside(file, guess) for guess in (reference, name, f"textures/{name}")]
    for path in filter(is_allowed, paths):
        _note_state(path)
    return next((p for p in paths if is_allowed(p) and os.path.isfile(p)), paths[0])  # noqa: PTH113
