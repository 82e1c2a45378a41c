"""MDL models, SPR sprites and the little maps that item boxes are."""

import math
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.formats.quake.bsp import parse_bsp, text_of
from raylume.scenes.meshes import fans
from raylume.scenes.quake.figures import FRAME_RATE, LOOP, Figure
from raylume.scenes.quake.lumps import check, texel_coordinates
from raylume.scenes.quake.pictures import TEXTURE_RATE, animation_of

_MOST_POSES, _MOST_POINTS = 2048, 1 << 23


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

    def loop(self, first: int, header_bytes: int = 0) -> tuple[int, int, float]:
        """The pictures or poses that follow: one, or a group with the time that each ends."""
        if not self.ints(1)[0]:
            return first, 1, FRAME_RATE
        count = checks.whole(self.ints(1)[0], "the size of a group", 1, 1024)
        self.array("u1", header_bytes)
        interval = float(self.array("<f4", count)[0])
        return first, count, round(1 / interval, 3) if 1e-3 <= interval < 1e3 else FRAME_RATE


def parse_figure(content: bytes) -> Figure:
    readers = {b"IDPO": (6, _model), b"IDSP": (1, _sprite)}
    if content[:4] not in readers:
        return checked(_box(content))
    file, (known, read) = Cursor(content), readers[content[:4]]
    if (version := file.ints(2)[1]) != known:
        raise RaylumeError(f"it is of version {version}, and only Quake's own, {known}, is read")
    return checked(read(file))


def checked(figure: Figure) -> Figure:
    pictures, skins, poses, names, frames, uvs, faces, _ = figure
    if not pictures or not all(p.ndim == 2 and p.size for p in pictures) or not poses.size:
        raise RaylumeError("it has no pictures or no frames")
    limits.enforce(len(poses), _MOST_POSES, "frames")
    fits: Any = poses.shape == (len(names), len(uvs), 3) and uvs.shape[1:] == (2,)
    fits &= not figure.is_sprite or len(pictures) == len(poses)
    for loops, total in ((skins, len(pictures)), (frames, len(poses))):
        first, count = loops["first"].astype(int), loops["count"]
        fits &= len(loops) > 0 and ((first >= 0) & (count > 0) & (first + count <= total)).all()
        fits &= ((loops["fps"] > 0) & (loops["fps"] <= 1000)).all()
    if not fits:
        raise RaylumeError("its parts do not fit together")
    if not ((np.abs(poses) < 1e6).all() and (np.abs(uvs) < 1e9).all()):
        raise RaylumeError("a number is not finite")
    checks.index_array(faces[:, :3], "its triangles", len(uvs) - 1)
    checks.index_array(faces[:, 3], "its triangles' skins", len(skins) - 1)
    return figure


def _model(file: Cursor) -> Figure:
    scale, origin = file.array("<f4", 10)[:6].reshape(2, 3)
    skin_count, width, height, vertex_count, face_count, frame_count, _, flags, _ = file.ints(9)
    checks.whole(skin_count, "the number of skins", 1, 1024)
    checks.whole(frame_count, "the number of frames", 1, _MOST_POSES)
    checks.whole(vertex_count, "the number of vertices", 1, 1 << 20)
    checks.whole(face_count, "the number of triangles", 1, 1 << 20)
    pictures, skins, frames = list[np.ndarray](), [], []
    for _ in range(skin_count):
        skins.append(file.loop(len(pictures)))
        pictures += list(file.array("u1", skins[-1][1], height, width))
    seams, faces = file.array("<i4", vertex_count, 3), file.array("<i4", face_count, 4)
    rows: list[np.ndarray] = []  # A pose is its bounds, its name and its vertices.
    for _ in range(frame_count):
        frames.append(file.loop(len(rows), 8))
        rows += list(file.array("u1", frames[-1][1], 6 + vertex_count, 4))
        limits.enforce(len(rows) * vertex_count, _MOST_POINTS, "vertices times frames")
    # The back half of the skin is used by faces that look backward, along the seam.
    corners = checks.index_array(faces[:, :0:-1], "its triangles", vertex_count - 1)
    is_behind = (seams[corners, 0] != 0) & (faces[:, :1] == 0)
    used, corners = np.unique(corners * 2 + is_behind, return_inverse=True)
    uvs = seams[used // 2, 1:] + 0.5 + (used % 2)[:, None] * (width // 2, 0)
    with np.errstate(all="ignore"):
        poses = np.array(rows)[:, 6 + used // 2, :3] * scale + origin
    return Figure(
        tuple(pictures),
        np.array(skins, LOOP),
        poses,
        tuple(text_of(row[2:6].tobytes()) for row in rows),
        np.array(frames, LOOP),
        uvs.astype(np.float32),
        np.pad(corners.reshape(-1, 3), ((0, 0), (0, 1))).astype(np.int32),
        flags & 0x7FFFFFFF,
    )


def _sprite(file: Cursor) -> Figure:
    frame_count = checks.whole(file.ints(7)[4], "the number of frames", 1, _MOST_POSES)
    pictures, feet, names, frames = list[np.ndarray](), [], [], []
    for _ in range(frame_count):
        frames.append(file.loop(len(pictures)))
        for _ in range(frames[-1][1]):
            left, top, width, height = file.ints(4)
            pictures.append(file.array("u1", height, width))
            feet.append([(left + width / 2, 0, top - height)])
            names.append("group" if frames[-1][1] > 1 else "frame")
    return Figure(
        tuple(pictures),
        np.array([(0, 1, FRAME_RATE)], LOOP),
        np.array(feet, np.float32),
        tuple(names),
        np.array(frames, LOOP),
        np.zeros((1, 2), np.float32),
        np.zeros((0, 4), np.int32),
    )


def _box(content: bytes) -> Figure:
    lumps, textures, *_ = parse_bsp(content)
    check(lumps, len(textures))
    triangles, owner = fans(lumps.faces["corners"])
    face_textures = lumps.texinfo["texture"][lumps.faces["texinfo"]]
    used, skins = np.unique(face_textures[owner], return_inverse=True)
    every_loop = animation_of(textures)
    loops = [every_loop[number] for number in used]
    starts = np.cumsum([0, *map(len, loops)])
    return Figure(
        tuple(textures[frame].levels_or_placeholder()[0] for loop in loops for frame in loop),
        np.array([(starts[n], len(loop), TEXTURE_RATE) for n, loop in enumerate(loops)], LOOP),
        lumps.vertices[None, lumps.corners],
        ("box",),
        np.array([(0, 1, FRAME_RATE)], LOOP),
        texel_coordinates(lumps).T,
        np.column_stack([triangles[:, ::-1], skins]).astype(np.int32),
    )
