"""VideoScape 3D objects, and the view files of Brian Wagner's Amiga ray tracer."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.formats.polygons import triangulate
from raylume.reading import read_text, read_unmarked
from raylume.scenes.camera import Camera
from raylume.scenes.geometry import unit_rows
from raylume.scenes.lights import PointLight
from raylume.scenes.materials import Checker, Material, Sky
from raylume.scenes.meshes import Mesh, fans
from raylume.scenes.scene import Scene
from raylume.scenes.shapes import Plane

_PALETTE = """
000000 00007f 007f00 007f7f 7f0000 7f007f ff6400 aaaaaa
000000 0000ff 00ff00 00ffff ff0000 ff00ff ffff00 ffffff
""".split()  # noqa: SIM905
_OTHER_HEADERS = {"GOUR": "colours by vertex", "3DG2": "lamps", "3DG3": "curves", "3DB1": "binary"}
_DETAIL_LIFT = 1e-4


class _Polygon(NamedTuple):
    corners: list[int]
    color: tuple[int, ...]
    is_detail: bool


def read(path: Path, *, view: str | os.PathLike[str] | None = None) -> Scene:
    header = read_unmarked(path, first=256).strip()[:4].decode()
    if header in _OTHER_HEADERS:
        raise RaylumeError(
            f"{path}: a VideoScape {header} file ({_OTHER_HEADERS[header]}); only 3DG1 is read"
        )
    words = read_text(path).replace("\x1a", " ").split()[1:]
    with located(path):
        vertices, polygons = _parse(words)
        mesh = _mesh(vertices, polygons, is_dimmed=view is not None)
    return Scene([mesh]) if view is None else _viewed(mesh, Path(view))


def _parse(words: list[str]) -> tuple[np.ndarray, list[_Polygon]]:
    try:
        count = int(words[0])
        vertices = np.array(words[1 : 1 + 3 * count], float).reshape(max(count, 1), 3) * (1, 1, -1)
    except (IndexError, ValueError):
        raise RaylumeError("the list of vertices is empty, cut short or not all numbers") from None
    if not (np.abs(vertices) <= limits.COORDINATE).all():
        raise RaylumeError("a vertex is not finite, or is too large")
    # In VideoScape a count of detail polygons follows a negative colour; for the tracer none does.
    readings, failures = [], []
    for has_details in (False, True):
        try:
            readings.append(_polygons(words[1 + 3 * count :], count, has_details))
        except RaylumeError as error:
            failures.append(error)
    if not readings:
        raise failures[0]
    return vertices, min(readings, key=lambda found: sum(len(p.corners) < 3 for p in found))


def _polygons(words: list[str], vertex_count: int, has_details: bool) -> list[_Polygon]:
    polygons: list[_Polygon] = []
    at = details = 0
    while at < len(words) or details > 0:
        try:
            count = int(words[at])
            corners = [int(word) for word in words[at + 1 : at + 1 + count]]
            code = words[at + 1 + max(count, 0)]
            polygons.append(_Polygon(corners, _color(code), details > 0))
            at, details = at + len(corners) + 2, details - 1
            if has_details and code.startswith("-"):
                at, details = at + 1, int(words[at])
        except (IndexError, ValueError):
            raise RaylumeError(
                f"polygon {len(polygons) + 1} is cut short, or is not all whole numbers"
            ) from None
        if count < 0 or not all(0 <= corner < vertex_count for corner in corners):
            raise RaylumeError(
                f"polygon {len(polygons)}: an index is out of range, 0 to {vertex_count - 1}"
            )
    return polygons


def _color(code: str) -> tuple[int, ...]:
    if "x" in code.lower():  # Blender's dialect, blue first.
        value = abs(int(code, 16))
        return value & 255, value >> 8 & 255, value >> 16 & 255
    return tuple(bytes.fromhex(_PALETTE[abs(int(code)) % 16 if abs(int(code)) < 64 else 0]))


def _mesh(vertices: np.ndarray, polygons: list[_Polygon], is_dimmed: bool) -> Mesh:
    polygons = [polygon for polygon in polygons if len(polygon.corners) >= 3]
    if not polygons:
        raise RaylumeError("the mesh is empty: it has no faces")
    counts = np.array([len(polygon.corners) for polygon in polygons])
    points = vertices[[corner for polygon in polygons for corner in polygon.corners]]
    first = np.cumsum(counts) - counts
    # The tracer never scales this normal to length 1, so a sharp first corner dims its face.
    normals = np.cross(
        unit_rows(points[first + counts - 1] - points[first]),
        unit_rows(points[first + 1] - points[first]),
    )
    dimming = np.linalg.norm(normals, axis=1, keepdims=True) if is_dimmed else 1
    levels = np.rint(np.array([polygon.color for polygon in polygons]) * dimming).astype(int)
    colors, materials = np.unique(levels, axis=0, return_inverse=True)

    is_detail = np.array([polygon.is_detail for polygon in polygons])
    lift = is_detail[:, None] * np.ptp(vertices) * _DETAIL_LIFT
    points += (unit_rows(normals) * lift).repeat(counts, axis=0)
    triangles, owner = (
        fans(counts) if is_dimmed else triangulate(points, np.arange(len(points)), counts)
    )
    a, b, c = points[triangles.T]
    agreement = (unit_rows(np.cross(b - a, c - a)) * unit_rows(normals)[owner]).sum(axis=1)
    is_bent = (np.abs(agreement) < 0.99999).any()
    return Mesh(
        points,
        triangles[:, ::-1],
        [Material("#{:02x}{:02x}{:02x}".format(*color)) for color in colors],
        normals=normals.repeat(counts, axis=0) if is_bent else None,
        face_materials=materials.ravel()[owner],
    )


class ViewFile(NamedTuple):
    center: Any  # of the window that the eye looks through
    target: Any
    scale: float
    light: Any
    window: Any
    ground: float
    distance: float


def read_view(path: Path) -> ViewFile:
    words = read_text(path).replace(",", " ").replace("\x1a", " ").split()
    with located(path):
        n = np.array(checks.numbers(words, "a view file", 14))
        for value, name in (
            (abs(n[6]), "the scale"),
            (min(n[10:12]), "the window's size"),
            (n[13], "the eye's distance"),
        ):
            checks.positive(value, name)
        checks.direction(n[3:6] - n[:3], "the way from the camera to the point looked at")
    return ViewFile(n[:3], n[3:6], n[6], n[7:10], n[10:12], n[12], n[13])


def camera_and_ground(view: ViewFile) -> tuple[Camera, np.ndarray]:
    """And a point on the ground, whose height is measured from the camera."""
    forward = np.array(checks.direction(view.target - view.center, "the view"))
    # With no x part, this rolls a camera that is both pitched and turned.
    up = np.array(
        checks.direction((0, -forward[2], forward[1]) if forward[1:].any() else (0, 1, 0), "up")
    )
    fov, fov_y = (
        math.degrees(2 * math.atan(half / view.distance)) for half in view.window * (2 / 3, 1 / 2)
    )
    camera = Camera(
        view.center - forward * view.distance, view.center, up, fov, fov_y, shift=(0, -1)
    )
    return camera, view.center + up * view.ground


def _viewed(mesh: Mesh, path: Path) -> Scene:
    view = read_view(path)
    with located(path):
        camera, ground = camera_and_ground(view)
    paint = Checker("red", "yellow", 1000) if view.scale < 0 else (136, 68, 0)
    earth = Plane(
        ground, (0, 1, 0), Material(paint, unlit=True, one_sided=True, casts_shadow=False)
    )
    return Scene(
        [mesh, earth],
        [PointLight(view.light)],
        camera=camera,
        ambient=0,
        sky=Sky((0, 0, 100), (0, 40, 160)),
        encoding="linear",
        shadow_strength=0.8,
        size=(640, 400),
        size_scale=abs(view.scale),
    )
