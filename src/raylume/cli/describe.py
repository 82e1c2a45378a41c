"""What `raylume info` says."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from raylume.scenes.grid import GridLevel
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene


def _point(values: Any) -> str:
    return ",".join(f"{value:g}" for value in values)


def describe(scene: Any) -> Iterator[tuple[str, object]]:
    if isinstance(scene, GridLevel):
        yield "kind", "grid level"
        yield "cells", "{1}x{0}".format(*scene.cells.shape)
        yield "kinds of wall", len(scene.walls)
        yield "doors", len(scene.doors)
        yield "sprites", len(scene.sprites)
    elif isinstance(scene, Scene):
        yield "kind", "scene"
        kinds = Counter(type(shape).__name__.lower() for shape in scene.objects)
        yield "objects", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "none"
        yield (
            "triangles",
            f"{sum(len(s.geometry.faces) for s in scene.objects if isinstance(s, Mesh)):,}",
        )
        yield "textures", len({m.texture for s in scene.objects for m in s.materials if m.texture})
        yield "lights", len(scene.lights)
    yield "bounds", " to ".join(map(_point, scene.bounds))
    yield "up", _point(scene.up)
    yield "camera", f"--eye {_point(scene.camera.eye)} --target {_point(scene.camera.target)}"
