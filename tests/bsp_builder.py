"""Writes small BSP files straight from the format's description."""

import struct

import numpy as np

LUMPS = "entities planes textures vertices visibility nodes texinfo faces lighting clipnodes leaves marks edges surfedges models".split()
GREYS = np.arange(256, dtype=np.uint8).repeat(3).tobytes()


def miptex(name, pixels):
    if pixels is None:
        return struct.pack("<16s6I", name.encode(), *[0] * 6)
    levels = [np.uint8(pixels)[:: 1 << n, :: 1 << n].tobytes() for n in range(4)]
    starts = 40 + np.cumsum([0, *map(len, levels[:3])])
    return struct.pack("<16s6I", name.encode(), *pixels.shape[::-1], *starts) + b"".join(levels)


def room(
    wide=False,
    at=0,
    textures=None,
    east_corners=4,
    light=128,
    style=0,
    panel=None,
    entities="",
    bspx=None,
    world="",
    panel_keys="",
):
    """A cube from -64 to 64 about (at, 0, 0), whose side n has texture n, if there are that many.

    The sides face inward: 0 is the east wall. `panel` is the texture of a brush entity at x = 32.
    """
    textures = textures or [("plain", np.full((16, 16), 100))]
    index, bound = ("i", "f") if wide else ("H", "h")
    lumps, centre, vertices = dict.fromkeys(LUMPS, b""), np.array([at, 0, 0]), []
    box = struct.pack(f"<6{bound}", *(centre - 64), *(centre + 64))
    sides = [(axis, sign, 64) for axis in range(3) for sign in (1, -1)] + [(0, 1, 32)] * (
        panel is not None
    )
    for n, (axis, sign, reach) in enumerate(sides):
        normal, u, v = np.roll(np.eye(3), -axis, axis=0)
        square = [(-64, -64), (64, -64), (64, 64), (-64, 64)][::sign]
        square[:1] = np.linspace(
            square[0], square[1], east_corners - 3 if n == 0 else 1, endpoint=False
        )
        first = len(vertices)
        vertices += [centre + normal * sign * reach + u * a + v * b for a, b in square]
        lumps["planes"] += struct.pack("<4fi", *normal, centre[axis] + sign * reach, axis)
        texture = panel if n == 6 else min(n, len(textures) - 1)
        lumps["texinfo"] += struct.pack("<8f2i", *u, -centre @ u, *v, -centre @ v, texture, 0)
        lumps["faces"] += struct.pack(
            f"<2{index}i2{index}4Bi",
            n,
            sign > 0,
            first + 1,
            len(square),
            n,
            style,
            255,
            255,
            255,
            81 * n,
        )
        inner = n + 1 if n < 5 else -2
        if n < 6:
            children = (-1, inner)[::sign]
            lumps["nodes"] += (
                struct.pack(f"<i2{'i' if wide else 'h'}", n, *children)
                + box
                + struct.pack(f"<2{index}", n, 1)
            )
    lumps["vertices"] = np.float32(vertices).tobytes()
    lumps["edges"] = b"".join(struct.pack(f"<2{index}", n, n) for n in [0, *range(len(vertices))])
    lumps["surfedges"] = np.arange(len(vertices) + 1, dtype="<i4").tobytes()
    lumps["marks"] = struct.pack(f"<6{index}", *range(6))
    lumps["leaves"] = b"".join(
        struct.pack("<2i", kind, -1) + box + struct.pack(f"<2{index}4x", 0, marks)
        for kind, marks in ((-2, 0), (-1, 6))
    )
    lumps["lighting"] = b"" if light is None else bytes([light]) * 81 * len(sides)
    for first, count in [(0, 6), (6, 1)][: len(sides) - 5]:
        lumps["models"] += struct.pack(
            "<9f7i", *(centre - 64), *(centre + 64), 0, 0, 0, 0, -1, -1, -1, 1, first, count
        )
    blobs = [b"" if texture is None else miptex(*texture) for texture in textures]
    starts = 4 + 4 * len(blobs) + np.cumsum([0, *map(len, blobs[:-1])])
    lumps["textures"] = np.int32(
        [len(blobs), *np.where(list(map(len, blobs)), starts, -1)]
    ).tobytes() + b"".join(blobs)
    lumps["entities"] = (
        f'{{"classname" "worldspawn" "wad" "C:\\art\\Own.wad" {world}}}'
        f'{{"classname" "info_player_start" "origin" "{at} 0 -22"}}'
        + f'{{"classname" "func_wall" "model" "*1" {panel_keys}}}' * (panel is not None)
        + entities
    ).encode() + b"\0"

    header, body = b"BSP2" if wide else struct.pack("<i", 29), b""
    for data in lumps.values():
        header += struct.pack("<2i", 124 + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    if bspx:
        name, data = bspx
        body += b"BSPX" + struct.pack("<i24s2i", 1, name, 124 + len(body) + 40, len(data)) + data
    return header + body


def patched(bsp, lump, at, layout, *values):
    start = struct.unpack_from("<i", bsp, 4 + 8 * LUMPS.index(lump))[0] + at
    new = struct.pack(layout, *values)
    return bsp[:start] + new + bsp[start + len(new) :]


def pak(files):
    body, table = b"", b""
    for name, data in files.items():
        table += struct.pack("<56s2i", name.encode(), 12 + len(body), len(data))
        body += data
    return b"PACK" + struct.pack("<2i", 12 + len(body), len(table)) + body + table


def wad(name, pixels):
    lump = miptex(name, pixels)
    entry = struct.pack("<3iB3x16s", 12, 0, 0, 68, name.encode())
    return b"WAD2" + struct.pack("<2i", 1, 12 + len(lump)) + lump + entry


def mdl(frames=("frame1",), skins=(200,), flags=0):
    """One triangle, 40 units high, that looks along +x. Pose n lies at x = n.

    A frame is a name, or a list of them for a group. A skin is 8x8 palette colours, or one for all.
    """
    sizes = len(skins), 8, 8, 3, 1, len(frames), 0, flags, 0
    parts = [b"IDPO", struct.pack("<i10f8if", 6, 1, 1, 1, 0, -20, -20, 0, 0, 0, 0, *sizes)]
    parts += [bytes(4) + np.full((8, 8), skin, np.uint8).tobytes() for skin in skins]
    parts += [struct.pack("<9i", 0, 0, 7, 0, 3, 0, 0, 7, 7), struct.pack("<4i", 1, 0, 1, 2)]
    x = 0
    for frame in frames:
        names = [frame] if isinstance(frame, str) else frame
        ends = (np.arange(1, len(names) + 1, dtype="<f4") / 10).tobytes()
        parts.append(bytes(4) if names != frame else struct.pack("<2i8x", 1, len(names)) + ends)
        for name in names:
            parts.append(struct.pack("8x16s", name.encode()))
            parts.append(bytes([x, 0, 0, 0, x, 20, 40, 0, x, 40, 0, 0]))
            x += 1
    return b"".join(parts)


def spr(frames=((-4, 4, 8, 8, 210),)):
    """A frame is its left, top, width, height and palette colour."""
    header = b"IDSP" + struct.pack("<2if3ifi", 1, 2, 0, 8, 8, len(frames), 0, 0)
    return header + b"".join(
        struct.pack("<5i", 0, left, top, width, height) + bytes([color]) * width * height
        for left, top, width, height, color in frames
    )
