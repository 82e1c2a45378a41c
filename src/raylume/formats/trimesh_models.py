"""COLLADA, 3MF and the other formats that trimesh reads, and trimesh objects that users hold."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import numpy as np
import trimesh

from raylume import limits
from raylume.errors import RaylumeError, extra, located, warn
from raylume.formats.models import is_finite, line_set, not_empty, point_cloud
from raylume.formats.nesting import check_nesting
from raylume.formats.polygons import Polygons, back_to_back, plain_material
from raylume.formats.trimesh_gaps import at_rest, paint
from raylume.reading import find_beside, read_bytes, read_unmarked
from raylume.scenes.materials import Alpha, Material
from raylume.scenes.meshes import Modelled
from raylume.scenes.scene import Scene
from raylume.scenes.textures import Texture, as_texture
from raylume.scenes.transforms import is_flat

_MODULES = {
    "dae": ["collada"],
    "3mf": ["lxml", "networkx"],
    "3dxml": ["lxml", "networkx"],
    "xaml": ["lxml", "networkx"],
}
_UNREAD = {
    "3mf": {
        "textures": rb"<(\w+:)?texture2d\b",
        "mixed materials": rb"<(\w+:)?(compositematerials|multiproperties)\b",
    },
    "dae": {
        "lines": rb"<(lines|linestrips)\b",
        "polygons with holes": rb"<ph\b",
        "animations": rb"<animation\b",
    },
}
"""What trimesh passes over in silence."""


class _Neighbours(trimesh.resolvers.Resolver):
    """Gives trimesh the pictures that a model names."""

    def __init__(self, path: Path, archived: dict[str, bytes]) -> None:
        self.path, self.archived, self.failures = path, archived, list[RaylumeError]()

    def get(self, key: str) -> bytes:
        try:
            name = unquote(key.removeprefix("file://"))
            ending = "/" + name.lower().removeprefix("./")
            found = [data for member, data in self.archived.items() if member.endswith(ending)]
            data = found[0] if found else read_bytes(find_beside(self.path, name))
            with located(name):  # trimesh would try any of Pillow's decoders, and hide a failure.
                as_texture(data)
            return data
        except RaylumeError as error:
            self.failures.append(error)
            raise

    def keys(self) -> list[str]:
        return []

    def write(self, name: str, data: Any) -> None:
        raise PermissionError(name)

    def namespaced(self, namespace: str) -> "_Neighbours":
        return self


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    with located(path):
        try:
            neighbours = _Neighbours(path, _unpacked(data) if data.startswith(b"PK") else {})
            kind, texts = _kind_and_texts(data, neighbours.archived)
            text = b"".join(texts.values())
            if kind == "dae":
                texts = {"": (data := at_rest(text))}
            check_nesting(texts)
            for module in _MODULES[kind]:
                extra(module, "models")
            with warnings.catch_warnings(action="ignore"):
                model = trimesh.load_scene(io.BytesIO(data), kind, neighbours, process=False)
            if kind == "3mf":
                paint(model, texts)
        except RaylumeError:
            raise
        except Exception as error:  # trimesh lets out whatever its parser ran into.
            raise RaylumeError(f"a damaged or cut-off file ({error!r:.200})") from error
        for failure in neighbours.failures:
            warn(f"{path}: drawn without a texture: {failure}")
        unread = _UNREAD.get(kind, {})
        if lost := [name for name, pattern in unread.items() if re.search(pattern, text)]:
            warn(f"{path}: drawn without its {', '.join(lost)}; glTF would keep them")
        axis = re.search(rb"<up_axis>\s*([XYZ])_UP", text)
        up = b"XYZ".index(axis[1]) if axis else 2 if kind in ("3mf", "3dxml") else 1
        return Scene(_things(model, path), up=np.eye(3)[up])


def _unpacked(data: bytes) -> dict[str, bytes]:
    """An archive's files, by their paths in lower case."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.enforce(size, limits.UNPACKED_BYTES, "bytes in the archive, unpacked")
        return {f"/{each.filename.lower()}": archive.read(each) for each in archive.infolist()}


def _kind_and_texts(data: bytes, archived: dict[str, bytes]) -> tuple[str, dict[str, bytes]]:
    """What trimesh calls the format, and the XML documents that describe the model."""
    if not archived:
        return "dae" if b"<COLLADA" in data else "xaml", {"": data}
    for ending, kind in ((".model", "3mf"), (".dae", "dae"), (".3dxml", "3dxml")):
        if names := [name for name in archived if name.endswith(ending)]:
            return kind, {name: archived[name] for name in (names[:1] if kind == "dae" else names)}
    raise RaylumeError("a ZIP archive with no 3MF, COLLADA or 3DXML model in it; unpack it first")


def scene_of(model: Any) -> Scene:
    return Scene(_things(model if isinstance(model, trimesh.Scene) else trimesh.Scene(model), None))


def _things(model: Any, path: Path | None) -> list[Modelled]:
    """One thing for each node, sharing triangles where the nodes do."""
    try:
        nodes = [(node, *model.graph[node]) for node in model.graph.nodes_geometry]
    except Exception as error:  # As above.
        raise RaylumeError(f"the nodes do not form a tree ({error!r:.200})") from error
    limits.enforce(len(nodes), limits.OBJECTS, "objects")
    if not all(is_finite(matrix).all() for _, matrix, _ in nodes):
        raise RaylumeError("a node's transform is not finite")
    # Animations hide a part by scaling it to nothing.
    nodes = [node for node in nodes if node[2] in model.geometry and not is_flat(node[1])]
    backed = _backed_parts(model, nodes) if path else set()
    shared = {
        name: _part(model.geometry[name], path, name in backed)
        for name in dict.fromkeys(name for _, _, name in nodes)
    }
    return not_empty(
        [
            thing.instance(name=str(node), transform=matrix)
            for node, matrix, name in nodes
            for thing in shared[name]
        ]
    )


def _backed_parts(model: Any, nodes: list[tuple[str, np.ndarray, str]]) -> set[str]:
    """SketchUp writes the two sides of a surface as two parts, back to back."""
    corners = {
        name: trimesh.transform_points(part.triangles.reshape(-1, 3), matrix)
        for _, matrix, name in nodes
        if getattr((part := model.geometry[name]).visual, "kind", None) == "texture"
    }
    if len(corners) < 2:
        return set()
    places = np.concatenate(list(corners.values()))
    is_backed = back_to_back(places, np.arange(len(places)), np.full(len(places) // 3, 3))
    by_part = np.split(is_backed, np.cumsum([len(each) // 3 for each in corners.values()]))
    return {name for name, faces in zip(corners, by_part, strict=False) if faces.all()}


def _part(part: Any, path: Path | None, is_one_sided: bool) -> list[Modelled]:
    source, vertices = path or "a trimesh object", np.asarray(getattr(part, "vertices", ()), float)
    if isinstance(part, trimesh.PointCloud):
        return point_cloud(source, vertices, part.colors if len(part.colors) else None)
    if isinstance(part, trimesh.path.path.Path):
        return _path(part, source)
    if not isinstance(part, trimesh.Trimesh):
        raise RaylumeError(f"a trimesh {type(part).__name__} cannot be drawn; make it a Trimesh")
    faces, visual = np.asarray(part.faces), part.visual
    # Asking trimesh for normals would invent them; only those that the file gave are in its cache.
    given = {"normals": part._cache.cache.get("vertex_normals")}
    if visual.kind == "texture":
        colors = visual.vertex_attributes.get("color")
        given["uvs"] = visual.uv
        given["colors"] = None if colors is None else trimesh.visual.to_rgba(colors)
    elif visual.kind == "vertex":
        given["colors"] = visual.vertex_colors
    by_vertex = {name: np.asarray(rows) for name, rows in given.items() if rows is not None}
    polygons = Polygons(vertices, faces.ravel(), np.full(len(faces), 3), by_vertex)
    if visual.kind == "face":
        polygons.set_by_corner("colors", visual.face_colors.repeat(3, axis=0))
    if visual.kind == "texture":
        material = _material(visual.material, source, "colors" in by_vertex)
        polygons.materials = [material.replace(one_sided=is_one_sided)]
    # A user's face numbers must still hold in what rays report.
    return polygons.meshes(source, keeps_flat=path is None) if len(faces) else []


def _path(part: Any, source: Path | str) -> list[Modelled]:
    curves = [np.asarray(entity.discrete(part.vertices)) for entity in part.entities]
    curves = [curve for curve in curves if len(curve) > 1]
    if not curves:
        return []
    points = np.concatenate(curves)
    starts = np.delete(np.arange(len(points)), np.cumsum(list(map(len, curves))) - 1)
    points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    return line_set(source, points, np.transpose([starts, starts + 1]), None)


def _material(given: Any, source: Path | str, has_colors: bool) -> Material:
    def texture(image: Any) -> Texture | None:
        try:
            return None if image is None else as_texture(image)
        except (RaylumeError, OSError) as error:
            warn(f"{source}: drawn without a texture: {error}")
            return None

    def fractions(value: Any, default: float) -> Any:
        return np.clip(np.nan_to_num(default if value is None else value), 0.0, 1.0)

    if not isinstance(given, trimesh.visual.material.PBRMaterial):
        image = getattr(given, "image", None)
        # With texture coordinates and no texture, trimesh makes up a tiny grey one.
        if image is not None and image.size != (2, 2):
            return Material(texture=texture(image))
        levels = tuple(given.main_color)
        is_made_up = levels == tuple(trimesh.visual.color.DEFAULT_COLOR)
        return plain_material(has_colors) if is_made_up else Material(np.divide(levels[:3], 255))
    *color, alpha = np.ones(4) if given.baseColorFactor is None else given.baseColorFactor / 255
    mode = {"MASK": "cutout", "BLEND": "blend"}.get(given.alphaMode, "ignore")
    if isinstance(source, Path):  # COLLADA has no modes.
        mode, alpha = "blend" if 0 < alpha < 1 else "cutout", alpha or 1
    cutoff = fractions(given.alphaCutoff, 0.5)
    return Material(
        color,
        name=str(given.name or ""),
        texture=texture(given.baseColorTexture),
        emission=np.resize(fractions(given.emissiveFactor, 0), 3),
        emission_map=texture(given.emissiveTexture),
        normal_map=texture(given.normalTexture),
        occlusion_map=texture(given.occlusionTexture),
        metallic=fractions(given.metallicFactor, bool(given.metallicRoughnessTexture)),
        roughness=fractions(given.roughnessFactor, 1),
        metallic_roughness_map=texture(given.metallicRoughnessTexture),
        opacity=alpha if mode == "blend" else 1,
        alpha=cast(Alpha, mode),
        alpha_cutoff=min(cutoff / max(alpha, 1e-9), 1),
    )
