"""What is past a limit is refused in little time and memory."""

import base64
import json
import resource
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from support import python

import raylume as rl


def png_claiming(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    chunks = (
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c))
        for c in (header, b"IDAT")
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def tiled_map(side, data):
    return f'<map tilewidth="1" tileheight="1"><layer name="walls" width="{side}" height="{side}">{data}</layer></map>'


def four_gigabytes_of_zeros():
    packer = zlib.compressobj(9)
    first, next_ = (packer.compress(bytes(1 << 22)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return base64.b64encode(first + next_ * 1023).decode()


def packed_map_claiming(size):
    rest = struct.pack("<I", size) + bytes(9)
    return b"RLMP" + struct.pack("<2I", 1, zlib.crc32(rest)) + rest


def capped(*command):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return python(*command, preexec_fn=cap, env={"OPENBLAS_NUM_THREADS": 1})


BOMB = f'<data encoding="base64" compression="zlib">{four_gigabytes_of_zeros()}</data>'
CASES = {
    "picture.txt": ("111\n101\n111", "limit", "--size", "30000x30000"),
    "cells.txt": ("1" * 5000 + "\n" + "1" * 5000, "limit"),
    "includes.toml": ('objects = [{type = "mesh", file = "includes.toml"}]', "limit"),
    "texture.toml": ('map = "1"\nfloor = "vast.png"', "limit"),
    "layer.tmx": (tiled_map(999999, '<data encoding="csv">1</data>'), "<= 4096"),
    "bomb.tmx": (tiled_map(2, BOMB), "walls"),
    "unpacked.rlm": (packed_map_claiming(2**32 - 1), "limit"),
    "triangles.gltf": (json.dumps({"asset": {}, "accessors": [{"count": 10**9}]}), "limit"),
    "triangles.stl": (bytes(80) + struct.pack("<I", 10**9) + bytes(50), "cut short"),
    "triangles.txt": (("10" * 2000 + "\n") * 4000, "limit", "--engine", "trace"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file(name, write):
    content, cause, *options = CASES[name]
    output = write("vast.png", png_claiming(60000)).with_name("out.png")
    result = capped("-m", "raylume", "render", write(name, content), "-o", output, *options)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


def test_the_largest_level_takes_memory_in_step_with_its_cells():
    cells = np.tile(np.uint8([0, 1]), (4096, 2048))
    tracemalloc.start()
    level, peak = rl.GridLevel(cells), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * cells.size
    assert not level.wall_at(*level.camera.eye[:2])


def test_a_mesh_of_too_many_triangles():
    faces = "np.broadcast_to([0, 1, 2], (10**9, 3))"
    result = capped("-c", f"import numpy as np, raylume as rl; rl.Mesh(np.eye(3), {faces})")
    assert "RaylumeError: triangles: 1,000,000,000 is past the limit" in result.stderr
