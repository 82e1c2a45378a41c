"""Which files are meant, and the folder that each one's pictures go in."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, takewhile
from pathlib import Path

from raylume.errors import RaylumeError
from raylume.hosts.dataset.folder import source_name, source_of
from raylume.output import is_draft

MODEL_SUFFIXES = ".glb", ".gltf", ".obj", ".ply", ".stl", ".off", ".dae", ".3mf", ".xyz"
_LONGEST_NAME = 60
"""In characters, of up to four bytes each."""


def models_in(names: Iterable[str]) -> list[str]:
    """Open out folders and patterns. Windows's shells leave the patterns to us."""
    return list(chain.from_iterable(map(_opened_out, names)))


def _opened_out(name: str) -> list[str]:
    is_pattern = glob.escape(name) != name and not os.path.lexists(name)
    matches = sorted(glob.glob(name, recursive=True)) if is_pattern else [name]  # noqa: PTH207
    found = [model for match in matches for model in _within(match)]
    if not found and is_pattern:
        raise RaylumeError(f"{name}: no file matches this pattern")
    if not found:
        raise RaylumeError(f"{name}: no file in here ends with {', '.join(MODEL_SUFFIXES)}")
    return found


def _within(name: str) -> list[str]:
    if not os.path.isdir(name):  # noqa: PTH112
        return [name]
    paths = (path for path in Path(name).rglob("[!.]*") if path.suffix.lower() in MODEL_SUFFIXES)
    return sorted(str(path) for path in paths if not path.is_dir())


def folders_for(models: list[str], output: Path) -> Iterator[tuple[str, Path]]:
    """A model keeps the folder that it had. A new one takes none that holds anything."""
    owned, taken = {}, set()
    for path in sorted(output.iterdir()):
        if (source := source_of(path)) is not None:
            owned[source] = path.name
        if not path.is_dir() or not all(map(is_draft, path.glob("*"))):
            taken.add(path.name.casefold())  # Some file systems overlook case.
    sources = {source_name(model, output): model for model in models}
    names = _names([source for source in sources if source not in owned])
    for source, model in sources.items():
        if source not in owned:
            choices = chain([names[source]], (f"{names[source]}-{n}" for n in count(2)))
            owned[source] = next(name for name in choices if name.casefold() not in taken)
            taken.add(owned[source].casefold())
        yield model, output / owned[source]


def _names(sources: list[str]) -> dict[str, str]:
    """A file's stem, with as much of its path as tells it from others of that stem."""
    namesakes = defaultdict(list)
    for source in sources:
        path = Path(source.removeprefix("example:"))
        namesakes[path.stem.casefold()].append((source, path))
    names = {}
    for group in namesakes.values():
        levels = zip(*(path.parent.parts for _, path in group), strict=False)
        shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
        for source, path in group:
            words = [part for part in path.parent.parts[shared:] if part not in ("..", path.anchor)]
            suffix = [path.suffix[1:]] if len(group) > 1 and not words else []
            name = "-".join([*words, path.stem, *suffix])
            names[source] = name[:_LONGEST_NAME].strip(". ") or "model"
    return names
