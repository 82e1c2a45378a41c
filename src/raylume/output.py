"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from raylume.errors import RaylumeError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write; it takes the place of `path` only if all goes well."""
    final = Path(os.path.realpath(path))
    if final.exists() and not final.is_file():
        raise RaylumeError(f"{path}: cannot write there: it is not an ordinary file")
    draft = final.with_name(f".{secrets.token_hex(6)}.part{final.suffix}")
    try:
        with writing(path):
            yield draft
            draft.replace(final)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RaylumeError(
            f"{path}: cannot write: {error.strerror or error}. "
            "Check that the folder exists, is writable and has free space"
        ) from error
