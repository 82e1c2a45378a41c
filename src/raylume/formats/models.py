"""What the readers of models share."""

from pathlib import Path

import numpy as np

from raylume.errors import RaylumeError, warn
from raylume.reading import find_beside
from raylume.scenes.geometry import Geometry
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene
from raylume.scenes.textures import Texture, as_texture


def model_scene(mesh: Mesh, usual_up: int = 1) -> Scene:
    """For formats that do not say which way is up: the usual axis, unless the model shows it."""
    other = 3 - usual_up
    return Scene(
        [mesh], up=np.eye(3)[other if _stands(mesh.geometry, other, usual_up) else usual_up]
    )


def _stands(geometry: Geometry, axis: int, across: int) -> bool:
    """Whether a model has a flat base near 0 on one axis, and is centred on the other."""
    (low, high), side = geometry.bounds, np.ptp(geometry.bounds, axis=0)
    if not abs(low[axis]) < 0.15 * side[axis] or abs(low + high)[across] > 0.3 * side[across]:
        return False
    corners = geometry.points[geometry.faces[:: len(geometry.faces) // 20_000 + 1].T]
    areas = np.abs(np.cross(corners[1] - corners[0], corners[2] - corners[0]))
    is_low = corners[..., axis].max(axis=0) < -0.3 * side[axis] / geometry.radius
    return bool(areas[is_low, axis].sum() > 0.1 * areas.sum())


def optional_texture(file: Path, reference: str) -> Texture | None:
    """A texture that is missing or damaged is named, and the model is drawn without it."""
    try:
        return as_texture(find_beside(file, reference), exif=False)
    except RaylumeError as error:
        warn(f"{file}: drawn without a texture: {error}")
        return None
