"""STL, text or binary."""

from pathlib import Path

import numpy as np

from raylume.errors import RaylumeError, located
from raylume.formats.models import model_scene
from raylume.formats.trimesh_models import parse
from raylume.reading import read_unmarked
from raylume.scenes.meshes import Mesh
from raylume.scenes.scene import Scene


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    with located(path):
        promised = int.from_bytes(data[80:84], "little")
        if b"\0" in data[:134] and len(data) != 84 + 50 * promised:
            if len(data) < 84 + 50 * promised:
                raise RaylumeError(f"the file is cut short: it should hold {promised:,} triangles")
            data = data[: 84 + 50 * promised]
        elif len(data) != 84 + 50 * promised:
            if b"endsolid" not in data[-1000:].lower():
                raise RaylumeError("the file is cut short: it does not end with endsolid")
            data = b"\n".join(data.splitlines())
        solids = parse(path, data, "stl").geometry.values()
        corners = np.concatenate(
            [np.empty((0, 3)), *(solid.vertices[solid.faces.ravel()] for solid in solids)]
        )
        return model_scene(Mesh(corners, np.arange(len(corners)).reshape(-1, 3)), usual_up=2)
