"""glTF and GLB."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located
from raylume.formats.trimesh_models import meshes_of, parse
from raylume.reading import find_beside, read_raw, read_unmarked
from raylume.scenes.camera import Camera
from raylume.scenes.scene import Scene

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    is_binary = data.startswith(b"glTF")
    with located(path):
        text = data[20:][: int.from_bytes(data[12:16], "little")] if is_binary else data
        for uri in _check_header(text):
            read_raw(find_beside(path, uri), path.parent)
        model = parse(path, data, "glb" if is_binary else "gltf")
        return Scene(meshes_of(model), camera=_camera(model))


def _check_header(text: bytes) -> list[str]:
    """Refuse what trimesh would draw as nothing or find too large, and list the buffers' files."""
    try:
        header = json.loads(text)
        needed = _COMPRESSIONS.intersection(header.get("extensionsRequired", ()))
        count = sum(max(int(accessor["count"]), 0) for accessor in header.get("accessors", ()))
        uris = [unquote(buffer.get("uri", "data:")) for buffer in header.get("buffers", ())]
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
    return [uri for uri in uris if not uri.startswith("data:")]


def _camera(model: Any) -> Camera | None:
    if not model.has_camera:
        return None
    _, up, back, eye = np.asarray(model.camera_transform)[:3].T
    return Camera(eye, eye - back, up, fov_y=float(model.camera.fov[1]), near=model.camera.z_near)
