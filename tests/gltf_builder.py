"""Small glTF documents, written from the specification."""

import base64
import json
import struct

import DracoPy
import meshopt
import numpy as np
from support import noise_texture, png

QUAD = np.float32([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
QUAD_INDICES = np.uint16([0, 1, 2, 0, 2, 3])
QUAD_UVS = np.float32([(0, 1), (1, 1), (1, 0), (0, 0)])
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}  # fmt: skip
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf(dict):
    def __init__(self, **parts):
        super().__init__(asset={"version": "2.0"}, **parts)
        self.data = b""

    def add(self, kind, **part):
        self.setdefault(kind, []).append(part)
        return len(self[kind]) - 1

    def view(self, data, **more):
        start = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, rows, **more):
        rows = rows if isinstance(rows, np.ndarray) else np.float32(rows)
        kind = {"componentType": _COMPONENTS[rows.dtype.name], "type": _TYPES[rows[0].size]}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), count=len(rows), **kind | more)  # fmt: skip

    def mesh(self, points=QUAD, indices=QUAD_INDICES, attributes=None, **more):
        rows = {"POSITION": points} | (attributes or {})
        more["attributes"] = {name: self.accessor(each) for name, each in rows.items()}
        if indices is not None:
            more["indices"] = self.accessor(indices)
        return self.add("meshes", primitives=[more])

    def texture(self, pixels, **more):
        image = self.add("images", bufferView=self.view(png(pixels)), mimeType="image/png")
        return self.add("textures", source=image, **more)

    def animate(self, name, *channels):
        """Each channel is a node, a path, an interpolation, times and values."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values), "interpolation": how}
            for _, _, how, times, values in channels
        ]
        targets = [
            {"sampler": number, "target": {"node": node, "path": path}}
            for number, (node, path, *_) in enumerate(channels)
        ]
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def text(self):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return json.dumps(self | {"buffers": [{"byteLength": len(self.data), "uri": uri}]})

    def glb(self):
        text = json.dumps(self | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def turn(degrees, axis=(0, 0, 1)):
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.divide(axis, np.linalg.norm(axis))).tolist(), float(np.cos(half))]


def quad(material=None, attributes=None, **parts):
    file = Gltf(materials=[material or {}], **parts)
    file.add("nodes", mesh=file.mesh(attributes=attributes, material=0))
    return file


def meshopt_quad():
    file = quad(extensionsRequired=["EXT_meshopt_compression"])
    packed = [
        (meshopt.encode_vertex_buffer_level(QUAD, 2, 0), 4, 12, "ATTRIBUTES"),
        (meshopt.encode_index_buffer(QUAD_INDICES), 6, 2, "TRIANGLES"),
    ]
    for number, (data, count, stride, mode) in enumerate(packed):
        span = file["bufferViews"][file.view(data)] | {"count": count, "byteStride": stride, "mode": mode}  # fmt: skip
        file["bufferViews"][number] |= {"buffer": 1, "extensions": {"EXT_meshopt_compression": span}}  # fmt: skip
    return file


def draco_quad():
    file = quad(extensionsRequired=["KHR_draco_mesh_compression"])
    view = file.view(DracoPy.encode(QUAD, QUAD_INDICES.reshape(2, 3), preserve_order=True))
    draco = {"bufferView": view, "attributes": {"POSITION": 0}}
    file["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": draco}
    for accessor in file["accessors"]:
        del accessor["bufferView"]
    return file


def arm():
    """A skinned and morphing strip from x = 0 to 2 that bends at 1, and a rigid hand at its end."""
    file = Gltf()
    points = np.float32([(x, y, 0) for x in (0, 1, 2) for y in (0.2, -0.2)])
    skinned = file.mesh(
        points,
        np.uint8(range(6)),
        {
            "NORMAL": [(0, 0, 1)] * 6,
            "TEXCOORD_0": points[:, :2].copy(),
            "JOINTS_0": np.uint8([(0, 1, 0, 0)] * 6),
            "WEIGHTS_0": [(1 - x / 2, x / 2, 0, 0) for x in points[:, 0]],
        },
        mode=5,
        material=0,
        targets=[{"POSITION": file.accessor(points * np.float32((0, 1, 0)))}],
    )
    texture = {"index": file.texture(noise_texture(1, 4, 4))}
    file.add("materials", pbrMetallicRoughness={"baseColorTexture": texture}, doubleSided=True)
    file.add("nodes", name="shoulder", children=[1])
    file.add("nodes", name="elbow", translation=[1, 0, 0], children=[2])
    file.add("nodes", name="hand", translation=[1.3, 0, 0], scale=[0.2] * 3, mesh=file.mesh())
    file.add("nodes", name="arm", mesh=skinned, skin=0)
    binds = np.float32([np.eye(4), np.eye(4)])
    binds[1, 3, 0] = -1
    file.add("skins", joints=[0, 1], inverseBindMatrices=file.accessor(binds))
    file.animate("bend", (1, "rotation", "LINEAR", [0, 2], [turn(0), turn(90)]))
    file.animate(
        "rise",
        (0, "translation", "CUBICSPLINE", [0, 1], [(0, 0, 0)] * 4 + [(0, 1, 0), (0, 0, 0)]),
        (3, "weights", "STEP", [0, 0.5], [0, 1]),
    )
    return file
