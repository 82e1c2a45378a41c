"""PLY: meshes, lines and point clouds."""

from pathlib import Path

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError, located, warn
from raylume.formats.models import (
    line_set,
    model_scene,
    optional_texture,
    point_cloud,
    vertex_colors,
)
from raylume.formats.ply_elements import Element, read_elements
from raylume.formats.polygons import Polygons, plain_material, strip_faces
from raylume.reading import read_unmarked
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Modelled
from raylume.scenes.scene import Scene

_NOTHING = Element(0)
_FIRST_HARMONIC = 0.5 / np.pi**0.5


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    with located(path):
        elements, comments = read_elements(path, data)
        vertex = elements.get("vertex", _NOTHING)
        if (vertices := vertex.table("x y z")) is None:
            raise RaylumeError("the model is empty: it has no vertices with x, y and z")
        colors, things = _colors(path, vertex), list[Modelled]()
        polygons = _polygons(path, elements, vertices, colors)
        if polygons is not None:
            _add_textures(path, polygons, elements.get("face", _NOTHING), comments)
            things += polygons.meshes(path)
        ends = elements.get("edge", _NOTHING).table("vertex1 vertex2")
        if ends is not None:
            things += line_set(path, vertices, ends, colors)
        if polygons is None and ends is None:
            things += point_cloud(path, vertices, colors)
        return model_scene(things)


def _colors(path: Path, element: Element) -> np.ndarray | None:
    if (harmonics := element.table("f_dc_0 f_dc_1 f_dc_2")) is not None:
        warn(f"{path}: its Gaussian splats are drawn as plain points")
        return vertex_colors((0.5 + _FIRST_HARMONIC * harmonics).clip(0, 1))
    for names in ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"):
        if (rows := element.table(f"{names} alpha", names)) is not None:
            kind = element.types[names.split()[0]]
            if kind in "efd":
                return vertex_colors(rows)
            is_wide = kind == "H" and rows.max() > 255
            return vertex_colors(
                np.nan_to_num(rows / (257 if is_wide else 1)).clip(0, 255).astype(np.uint8)
            )
    return None


def _indices(element: Element) -> tuple[np.ndarray, np.ndarray] | None:
    return element.lists.get("vertex_indices") or element.lists.get("vertex_index")


def _polygons(
    path: Path, elements: dict[str, Element], vertices: np.ndarray, colors: np.ndarray | None
) -> Polygons | None:
    vertex, face = elements["vertex"], elements.get("face", _NOTHING)
    given = {
        "normals": vertex.table("nx ny nz", "normal_x normal_y normal_z"),
        "uvs": vertex.table("s t", "u v", "texture_u texture_v", "texture_s texture_t"),
        "colors": colors,
    }
    by_vertex = {name: rows for name, rows in given.items() if rows is not None}
    if not face.rows:
        strips = _indices(elements.get("tristrips", _NOTHING))
        if strips is None:
            return None
        faces = strip_faces(np.insert(strips[1].astype(float), np.cumsum(strips[0]), -1))
        return Polygons(vertices, faces.ravel(), np.full(len(faces), 3), by_vertex)
    if (indices := _indices(face)) is None:
        raise RaylumeError("its faces have no vertex_indices")
    counts, corners = indices
    polygons = Polygons(vertices, corners, counts, by_vertex)
    face_colors = _colors(path, face)
    # MeshLab writes both kinds, and leaves the one that was never painted all of one colour.
    if face_colors is not None and (colors is None or _is_even(colors) > _is_even(face_colors)):
        polygons.set_by_corner("colors", face_colors.repeat(counts, axis=0))
    if "texcoord" in face.lists:
        sizes, numbers = face.lists["texcoord"]
        if ((sizes != 2 * counts) & (sizes != 0)).any():
            raise RaylumeError("a face's texcoord must hold two numbers for each corner")
        uvs = np.zeros((len(corners), 2), numbers.dtype)
        uvs[np.repeat(sizes > 0, counts)] = numbers.reshape(-1, 2)
        polygons.set_by_corner("uvs", uvs)
    return polygons


def _is_even(colors: np.ndarray) -> bool:
    return bool((colors == colors[0]).all())


def _add_textures(path: Path, polygons: Polygons, face: Element, comments: list[str]) -> None:
    words = [comment.split(None, 1) for comment in comments]
    names = [each[1] for each in words if len(each) == 2 and each[0].lower() == "texturefile"]
    if not (names and "uvs" in polygons.by_vertex):
        return
    textures = [optional_texture(path, name) for name in names]
    if all(textures):  # A scan's colours are a coarser copy of its textures, and no tint.
        polygons.by_vertex.pop("colors", None)
    plain = plain_material("colors" in polygons.by_vertex)
    polygons.materials = [*(Material(texture=each) if each else plain for each in textures), plain]
    if "texnumber" in face.columns:
        numbers = face.columns["texnumber"].astype(float)
        numbers[numbers < 0] = len(names)
        polygons.face_materials = checks.index_array(numbers, "texnumber", len(names))
