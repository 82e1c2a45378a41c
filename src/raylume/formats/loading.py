"""`load`: tell what a file is from its content, and hand it to its reader."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.examples import example_path
from raylume.reading import read_bytes

_HEAD_BYTES = 1 << 16

# The first pattern that is found in the start of a file names the module that reads it.
_READERS = {
    "tiled": rb'\A\s*<|\A\s*\{[^\0]*"(layers|tilesets|tiledversion)"',
    "toml_file": rb"""(?:\A|[\r\n])[ \t]*(\[|[\w"'. -]+=)""",
    "text_grid": rb"",
}


def load(path: str | os.PathLike[str], **options: Any) -> Any:
    """Read a level, a scene, a model or a map from a file, or from "example:NAME"."""
    if not isinstance(path, str | os.PathLike):
        raise checks.refusal("the file to load", "a path", path)
    if isinstance(path, str) and path.startswith("example:"):
        path = example_path(path.removeprefix("example:"))
    file = Path(path)
    head = read_bytes(file, first=_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    if not head.strip():
        raise RaylumeError(f"{file}: the file is empty")
    name = next(name for name, pattern in _READERS.items() if re.search(pattern, head))
    read = import_module(f"raylume.formats.{name}").read
    if unknown := set(options) - set(read.__kwdefaults__ or ()):
        raise RaylumeError(
            f"{file}: the option {min(unknown)!r} does not apply to this kind of file"
        )
    return read(file, **options)
