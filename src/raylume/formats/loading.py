"""`load`: tell what a file is from its content, and hand it to its reader."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any, TypedDict, Unpack

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.examples import example_path
from raylume.formats.kinds import reader_of
from raylume.reading import loading
from raylume.scenes.keywords import Step

_FILE_OPTIONS = "view", "palette", "wad"


class Options(TypedDict, total=False):
    """What the readers take, all together."""

    animation: str | int | None
    variant: str | int | None
    scene: str | int | None
    camera: str | int | None
    lights: bool
    view: str | os.PathLike[str] | None
    map: str | None
    palette: str | os.PathLike[str] | None
    wad: str | os.PathLike[str] | None
    entities: bool
    grey: bool
    steady: bool
    step: Step
    brightness: float
    fog: bool
    skin: int


def load(
    path: Any, *, root: str | os.PathLike[str] | None = None, **options: Unpack[Options]
) -> Any:
    """Read a level, a scene, a model or a map from a file, from "example:NAME" or from trimesh.

    With `root`, a folder, the file may refer to any file within it and to no other.
    A glTF file takes `animation=`, `variant=`, `scene=` and `camera=`, each a name or an index,
    and `lights=False`.
    An Amiga object takes `view=`, the path of its view file. A Quake map takes `map=` (which
    one, in a PAK), `palette=`, `wad=`, `entities=False`, `grey=True`, `steady=True`, `step=`,
    `fog=False` and `brightness=`. An MDL or SPR file takes `animation=`, `skin=` and `palette=`.
    """
    if _is_trimesh(path):
        from raylume.formats.trimesh_models import scene_of

        return scene_of(path)
    if not isinstance(path, str | os.PathLike):
        raise checks.refusal("the file to load", "a path", path)
    if isinstance(path, str) and path.startswith("example:"):
        name = path.removeprefix("example:")
        path = example_path(name)
        if (view := path.with_suffix(".view")).exists():
            options.setdefault("view", view)
    if not isinstance(root, str | os.PathLike | None) or root == "":
        raise checks.refusal("root", "a folder's path", root)
    named = [options.get(name) for name in _FILE_OPTIONS]
    files = [Path(file) for file in named if isinstance(file, str | os.PathLike)]
    with loading(Path(path), None if root is None else Path(root), files):
        return read_any(Path(path), **options)


def read_any(file: Path, **options: Any) -> Any:
    """Read a file of any kind, as part of the load that is under way."""
    read = import_module(f"raylume.formats.{reader_of(file)}").read
    if unknown := set(options) - set(read.__kwdefaults__ or ()):
        raise RaylumeError(
            f"{file}: the option {min(unknown)!r} does not apply to this kind of file"
        )
    return read(file, **options)


def as_scene(value: Any) -> Any:
    """A trimesh object is loaded, and anything else is left as it is."""
    return load(value) if _is_trimesh(value) else value


def _is_trimesh(value: Any) -> bool:
    return any(kind.__module__.startswith("trimesh.") for kind in type(value).__mro__)
