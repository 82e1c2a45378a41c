"""MDL models, SPR sprites and the little maps that item boxes are."""

import math
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.quake.bsp import parse_bsp
from raylume.scenes.meshes import fans
from raylume.scenes.quake.lumps import check, texel_coordinates
from raylume.scenes.quake.pictures import Figure

_MOST_POSES = 64


class Cursor:
    """Reads one array after another."""

    def __init__(self, data: Any) -> None:
        self.data, self.at = data, 0

    def array(self, dtype: Any, *shape: int) -> np.ndarray:
        size = np.dtype(dtype).itemsize * math.prod(shape)
        if min(shape, default=0) < 0 or self.at + size > len(self.data):
            raise RaylumeError("the file is cut short")
        self.at += size
        return np.frombuffer(self.data[self.at - size : self.at], dtype).reshape(shape)

    def ints(self, count: int) -> list[int]:
        return self.array("<i4", count).tolist()

    def group(self, header_bytes: int = 0) -> int:
        """How many pictures or poses follow: one, or a group with a time for each."""
        if not self.ints(1)[0]:
            return 1
        (count,) = self.ints(1)
        self.array("u1", header_bytes + 4 * checks.whole(count, "the size of a group", 1, 1024))
        return count


def parse_figure(content: bytes, skin: int = 0, frame: int = 0) -> Figure:
    if content.startswith(b"IDPO\6"):
        return checked(_model(Cursor(content), skin, frame))
    return checked(_sprite(Cursor(content)) if content.startswith(b"IDSP\1") else _box(content))


def checked(figure: Figure) -> Figure:
    pictures, poses, uvs, faces = figure
    if not pictures or not all(p.ndim == 2 and p.size for p in pictures) or not poses.size:
        raise RaylumeError("it has no pictures or no frames")
    if (
        poses.shape[1:] != (len(uvs), 3)
        or uvs.shape[1:] != (2,)
        or faces.shape[1:] != (4,)
        or len(poses) > _MOST_POSES
    ):
        raise RaylumeError("its parts do not fit together")
    if not ((np.abs(poses) < 1e6).all() and (np.abs(uvs) < 1e9).all()):
        raise RaylumeError("a number is not finite")
    checks.index_array(faces[:, :3], "its triangles", len(uvs) - 1)
    checks.index_array(faces[:, 3], "its triangles' pictures", len(pictures) - 1)
    return figure


def _model(file: Cursor, skin: int, frame: int) -> Figure:
    scale, origin = file.array("<f4", 12)[2:8].reshape(2, 3)
    skin_count, width, height, vertex_count, face_count, frame_count = file.ints(9)[:6]
    for count, name in (
        (skin_count, "skins"),
        (frame_count, "frames"),
        (vertex_count, "vertices"),
        (face_count, "triangles"),
    ):
        checks.whole(count, f"the number of {name}", 1, 1 << 20)
    skins = [file.array("u1", file.group(), height, width)[0] for _ in range(skin_count)]
    seams, faces = file.array("<i4", vertex_count, 3), file.array("<i4", face_count, 4)
    for _ in range(min(frame, frame_count - 1) + 1):
        poses = file.array("u1", file.group(8), 6 + vertex_count, 4)[:_MOST_POSES, 6:, :3]
    # The back half of the skin is used by faces that look backward, along the seam.
    corners = checks.index_array(faces[:, :0:-1], "its triangles", vertex_count - 1)
    is_behind = (seams[corners, 0] != 0) & (faces[:, :1] == 0)
    used, corners = np.unique(corners * 2 + is_behind, return_inverse=True)
    uvs = seams[used // 2, 1:] + 0.5 + (used % 2)[:, None] * (width // 2, 0)
    with np.errstate(all="ignore"):
        points = poses[:, used // 2] * scale + origin
    return Figure(
        (skins[min(skin, skin_count - 1)],),
        points,
        uvs.astype(np.float32),
        np.pad(corners.reshape(-1, 3), ((0, 0), (0, 1))).astype(np.int32),
    )


def _sprite(file: Cursor) -> Figure:
    file.ints(9)
    pictures, bottom = [], 0
    for _ in range(file.group()):
        _, top, width, height = file.ints(4)
        pictures.append(file.array("u1", height, width))
        bottom = top - height
    return Figure(
        tuple(pictures),
        np.array([[(0, 0, bottom)]], np.float32),
        np.zeros((1, 2), np.float32),
        np.zeros((0, 4), np.int32),
    )


def _box(content: bytes) -> Figure:
    lumps, textures, *_ = parse_bsp(content)
    check(lumps, len(textures))
    triangles, owner = fans(lumps.faces["corners"])
    used, pictures = np.unique(
        lumps.texinfo["texture"][lumps.faces["texinfo"]][owner], return_inverse=True
    )
    return Figure(
        tuple(textures[number].levels_or_placeholder()[0] for number in used),
        lumps.vertices[None, lumps.corners],
        texel_coordinates(lumps).T,
        np.column_stack([triangles[:, ::-1], pictures]).astype(np.int32),
    )
