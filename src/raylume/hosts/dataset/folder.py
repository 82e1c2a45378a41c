"""One model's folder, and the stamp in it that says what it was made from."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from raylume.output import is_draft, replacing, writing
from raylume.reading import FileState, real, state_of
from raylume.scenes.frame import OUTPUTS

CAMERAS = "transforms.json"
_STAMP = ".raylume-dataset"
"""Not a .json, since instant-ngp reads every one of those in a folder."""
_PICTURE = re.compile(r"\d+\.(png|npy|exr)")


def source_name(model: str | Path, output: Path) -> str:
    """The way from the dataset to a file, which still holds when both are moved together."""
    if str(model).startswith("example:"):
        return str(model)
    path = real(Path(model).parent) / Path(model).name
    with suppress(ValueError):  # On Windows, they may be on different drives.
        path = Path(os.path.relpath(path, real(output)))
    return path.as_posix()


def source_of(folder: Path) -> str | None:
    return _stamp(folder).get("source")


def _stamp(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _STAMP).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def have_inputs_changed(folder: Path) -> bool:
    """Whether the model, or any file that it named, is not as it was. True if unfinished."""
    inputs, output = _stamp(folder).get("inputs"), real(folder.parent)
    return inputs is None or any(
        state_of(output / name) != tuple(state) for name, state in inputs.items()
    )


def is_finished(folder: Path, options: str) -> bool:
    stamp = _stamp(folder)
    if stamp.get("options") != options or have_inputs_changed(folder):
        return False
    return all(state_of(folder / name)[:1] == (size,) for name, size in stamp["sizes"].items())


def fill(
    folder: Path,
    model: str,
    options: str,
    inputs: dict[Path, FileState],
    files: Iterable[tuple[str, bytes]],
) -> None:
    """What was there stays until the first new file is ready. The stamp is completed last."""
    stamp: dict[str, Any] = {"source": source_name(model, folder.parent)}
    sizes: dict[str, int] = {}
    for name, content in files:
        if not sizes:
            _write(folder / _STAMP, json.dumps(stamp).encode())
            _remove_results(folder)
        _write(folder / name, content)
        sizes[name] = len(content)
    states = {source_name(path, folder.parent): state for path, state in inputs.items()}
    stamp |= {"options": options, "inputs": states, "sizes": sizes}
    _write(folder / _STAMP, json.dumps(stamp).encode())


def discard(folder: Path) -> None:
    """Remove what we wrote. Anything else stays, and keeps the folder for its model."""
    if (source := source_of(folder)) is None:
        return
    _write(folder / _STAMP, json.dumps({"source": source}).encode())
    _remove_results(folder)
    with writing(folder):
        if list(folder.iterdir()) == [folder / _STAMP]:
            (folder / _STAMP).unlink()
            folder.rmdir()


def _write(path: Path, content: bytes) -> None:
    with writing(path):
        path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)


def _remove_results(folder: Path) -> None:
    with writing(folder):
        (folder / CAMERAS).unlink(missing_ok=True)
        for path in filter(is_draft, list(folder.iterdir())):
            path.unlink()
        for inner in filter(Path.is_dir, (folder / name for name in OUTPUTS)):
            for path in list(inner.iterdir()):
                if is_draft(path) or _PICTURE.fullmatch(path.name):
                    path.unlink()
            with suppress(OSError):
                inner.rmdir()
