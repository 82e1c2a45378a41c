"""What `raylume info` says."""

from collections.abc import Iterator
from typing import Any

from raylume.scenes.grid import GridLevel


def _point(values: Any) -> str:
    return ",".join(f"{value:g}" for value in values)


def describe(scene: Any) -> Iterator[tuple[str, object]]:
    if isinstance(scene, GridLevel):
        yield "kind", "grid level"
        yield "cells", "{1}x{0}".format(*scene.cells.shape)
        yield "kinds of wall", len(scene.walls)
        yield "doors", len(scene.doors)
        yield "sprites", len(scene.sprites)
    yield "bounds", " to ".join(map(_point, scene.bounds))
    yield "up", _point(scene.up)
    yield "camera", f"--eye {_point(scene.camera.eye)} --target {_point(scene.camera.target)}"
