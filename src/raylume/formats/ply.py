"""PLY, text or binary."""

import re
from pathlib import Path

from raylume.errors import RaylumeError, located
from raylume.formats.models import model_scene
from raylume.formats.trimesh_models import meshes_of, parse
from raylume.reading import read_unmarked
from raylume.scenes.scene import Scene


def read(path: Path) -> Scene:
    data = read_unmarked(path)
    with located(path):
        is_text = re.search(rb"format\s+ascii", data[: data.find(b"end_header")])
        data = b"\n".join(data.splitlines()) if is_text else data
        header, _, body = data.partition(b"end_header")
        rows = sum(map(int, re.findall(rb"element\s+\S+\s+(\d{1,18})", header)))
        # trimesh would take what there is of a text file, and say nothing.
        if rows > (body.strip().count(b"\n") + 1 if is_text else len(body)):
            raise RaylumeError(f"the file is cut short: it should hold {rows:,} rows")
        return model_scene(meshes_of(parse(path, data, "ply"))[0])
