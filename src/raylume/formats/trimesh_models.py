"""Models that trimesh has read, or that a user holds as trimesh objects."""

import io
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from raylume import checks
from raylume.errors import RaylumeError, warn
from raylume.reading import find_beside, read_bytes
from raylume.scenes.materials import PLAIN, Material
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene
from raylume.scenes.textures import as_texture


class _Neighbours(trimesh.resolvers.Resolver):
    """Gives trimesh the local files that a model names, and notes those that cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path, self.failures = path, list[RaylumeError]()

    def get(self, key: str) -> bytes:
        try:
            return read_bytes(find_beside(self.path, unquote(key)))
        except RaylumeError as error:
            self.failures.append(error)
            raise

    def keys(self) -> list[str]:
        return []

    def write(self, name: str, data: Any) -> None:
        raise PermissionError(name)

    def namespaced(self, namespace: str) -> "_Neighbours":
        return self


def parse(path: Path, data: bytes, kind: str) -> Any:
    """A trimesh scene."""
    neighbours = _Neighbours(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = trimesh.load_scene(
                io.BytesIO(data), file_type=kind, resolver=neighbours, process=False
            )
    except RaylumeError:
        raise
    except Exception as error:  # trimesh lets out whatever its parser ran into.
        raise RaylumeError(f"a damaged or cut-off {kind.upper()} file ({error!r:.200})") from error
    for failure in neighbours.failures:
        warn(f"{path}: drawn without a texture: {failure}")
    return parsed


def meshes_of(model: Any) -> list[Mesh]:
    """One mesh for each node, sharing triangles where the nodes do."""
    model = model if isinstance(model, trimesh.Scene) else trimesh.Scene(model)
    shared = {
        name: _mesh(part)
        for name, part in model.geometry.items()
        if len(getattr(part, "faces", ()))
    }
    try:
        nodes = [model.graph[node] for node in model.graph.nodes_geometry]
    except Exception as error:  # As above.
        raise RaylumeError(f"the nodes do not form a tree ({error!r:.200})") from error
    # Animations hide a part by scaling it to nothing.
    shown = [
        (matrix, name) for matrix, name in nodes if name in shared and np.linalg.det(matrix) != 0
    ]
    if not shown:
        raise RaylumeError("the model is empty: it has no triangles")
    return [shared[name].instance(transform=matrix) for matrix, name in shown]


def scene_of(model: Any) -> Scene:
    return Scene(meshes_of(model))


def _mesh(part: Any) -> Mesh:
    vertices, faces, visual = np.asarray(part.vertices), np.asarray(part.faces), part.visual
    # Asking trimesh for normals would invent them; only those that the file gave are in its cache.
    extras = {"normals": part._cache.cache.get("vertex_normals")}
    if visual.kind == "texture":
        colors = visual.vertex_attributes.get("color")
        extras |= {
            "uvs": visual.uv,
            "colors": None if colors is None else trimesh.visual.to_rgba(colors),
        }
        return Mesh(vertices, faces, _material(visual.material), **extras)
    if visual.kind == "face":
        corners = checks.index_array(faces, "faces", len(vertices) - 1).ravel()
        colors = visual.face_colors.repeat(3, axis=0)
        return Mesh(vertices[corners], np.arange(len(corners)).reshape(-1, 3), colors=colors)
    return Mesh(
        vertices, faces, colors=visual.vertex_colors if visual.kind == "vertex" else None, **extras
    )


def _material(given: Any) -> Material:
    if not isinstance(given, trimesh.visual.material.PBRMaterial):
        image = getattr(given, "image", None)
        # With texture coordinates and no texture, trimesh makes up a tiny grey one.
        return Material(texture=image) if image is not None and image.size != (2, 2) else PLAIN
    *color, alpha = np.ones(4) if given.baseColorFactor is None else given.baseColorFactor / 255
    texture = None if given.baseColorTexture is None else as_texture(given.baseColorTexture)
    mode = {"MASK": "cutout", "BLEND": "blend"}.get(given.alphaMode, "ignore")
    if texture and mode == "cutout" and given.alphaCutoff is not None:
        pixels = texture.pixels.copy()
        pixels[..., 3] = 255 * (pixels[..., 3] * alpha >= 255 * given.alphaCutoff)
        texture = as_texture(pixels)
    roughness = 1.0 if given.roughnessFactor is None else min(max(given.roughnessFactor, 0.1), 1)
    roughness *= 0.6 if given.metallicRoughnessTexture else 1
    is_even_glow = given.emissiveFactor is not None and given.emissiveTexture is None
    return Material(
        color,
        texture=texture,
        emission=np.clip(given.emissiveFactor, 0, 1) if is_even_glow else (0, 0, 0),
        highlight=0.5 * (1 - roughness),
        shininess=min(8 / roughness**3, 2000),
        opacity=alpha if mode == "blend" else 1,
        alpha=mode,
    )
