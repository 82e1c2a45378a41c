"""What `raylume info` says."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from raylume.scenes.camera import Camera
from raylume.scenes.grid import GridLevel
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene


def _point(values: Any) -> str:
    return ",".join(f"{value:.9g}" for value in values)


def _options(camera: Camera) -> str:
    return f"--eye {_point(camera.eye)} --target {_point(camera.target)}"


def describe(scene: Any) -> Iterator[tuple[str, object]]:
    if isinstance(scene, GridLevel):
        yield "kind", "grid level"
        yield "cells", "{1}x{0}".format(*scene.cells.shape)
        yield "kinds of wall", len(scene.walls)
        yield "doors", len(scene.doors)
        yield "sprites", len(scene.sprites)
        yield "lights", len(scene.lights)
        if kinds := Counter(thing.kind or thing.shape for thing in scene.objects):
            yield "objects", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    elif isinstance(scene, Scene):
        yield "kind", "scene"
        kinds = Counter(type(shape).__name__.lower() for shape in scene.objects)
        yield "objects", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "none"
        meshes = [shape for shape in scene.objects if isinstance(shape, Mesh)]
        materials = [m for shape in scene.objects for m in getattr(shape, "materials", ())]
        yield "triangles", f"{sum(len(mesh.geometry.faces) for mesh in meshes):,}"
        yield "textures", len({texture for m in set(materials) for texture, _ in m.maps.values()})
        yield "lights", len(scene.lights)
        if scene.animations:
            yield "animations", ", ".join(f"{a} ({a.duration:.3g} s)" for a in scene.animations)
    else:
        yield "kind", "Quake map"
        yield "title", scene.title
        for name in ("faces", "vertices", "leaves", "models"):
            yield name, f"{len(getattr(scene.lumps, name)):,}"
        yield "entities", len(scene.entities)
        yield "textures", len(scene.textures)
        yield "missing textures", ", ".join(scene.missing_textures) or "none"
        samples, channels = scene.lumps.lighting.shape
        yield "light", "none" if not samples else "coloured" if channels > 1 else "grey"
        yield "visibility", "yes" if len(scene.lumps.visibility) else "none"
        yield "switches", ", ".join(scene.switches) or "none"
        yield from ((name, _options(camera)) for name, camera in scene.viewpoints.items())
    yield "bounds", " to ".join(map(_point, scene.bounds))
    yield "up", _point(scene.up)
    yield "camera", _options(scene.camera)
