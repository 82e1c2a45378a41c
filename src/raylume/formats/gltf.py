"""glTF and GLB."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.trimesh_models import meshes_of, parse
from raylume.reading import read_unmarked
from raylume.scenes.camera import Camera
from raylume.scenes.scene import Scene

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    is_binary = data.startswith(b"glTF")
    with located(path):
        _check_header(data[20:][: int.from_bytes(data[12:16], "little")] if is_binary else data)
        model = parse(path, data, "glb" if is_binary else "gltf")
        return Scene(meshes_of(model), camera=_camera(model))


def _check_header(text: bytes) -> None:
    """What trimesh would draw as nothing, or set aside memory for without asking."""
    try:
        header = json.loads(text)
        needed = _COMPRESSIONS.intersection(header.get("extensionsRequired", ()))
        count = sum(max(int(accessor["count"]), 0) for accessor in header.get("accessors", ()))
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise RaylumeError(f"a damaged or cut-off glTF file ({error})") from None
    if needed:
        raise RaylumeError(f"it is compressed with {min(needed)}; export it without compression")
    limits.enforce(count, 6 * limits.TRIANGLES, "numbers in all accessors")


def _camera(model: Any) -> Camera | None:
    if not model.has_camera:
        return None
    _, up, back, eye = np.asarray(model.camera_transform)[:3].T
    return Camera(eye, eye - back, up, fov_y=float(model.camera.fov[1]), near=model.camera.z_near)
