"""Builds example:keep: its palette, its textures, its .map source and, from those, its .bsp.

Run it as `python tools/keep.py`, with qbsp, vis and light of ericw-tools on the PATH. The files in
the repository were built by qbsp and vis 0.18.1 and light 0.18.2.
"""

import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from paint import (
    X,
    Y,
    cobbles,
    cut_out,
    door,
    flame,
    grain,
    masonry,
    mix,
    noise,
    planks,
    rgb,
    riveted,
)
from PIL import Image

FOLDER = Path(__file__).parents[1] / "src/raylume/examples/keep"


def textures():
    big = (128, 128)
    clouds = grain(31, big, 4, 4)
    front = cut_out(mix(rgb("#b7a6c0"), rgb("#f4e4d8"), clouds * 2), clouds > 0.12)
    back = cut_out(mix(rgb("#34508f"), rgb("#7088c0"), 0.5 + grain(32, big)), np.ones(big, bool))
    bars = (abs(X % 16 - 7.5) < 1.6) | (abs(Y % 32 - 8) < 2)
    return {
        "stone": masonry(1, "#8c8a88", "#34312f"),
        "brick": masonry(3, "#a8694c", "#5e5348", 16, 8),
        "cobbles": cobbles(5, "#80786c", "#2c2824"),
        "planks": planks(4, "#6c4e30"),
        "door": door(),
        "*water": mix(
            rgb("#1c4468"), rgb("#6aa8c0"), 0.35 + noise(9, 6) * 0.3 + noise(10, 16) * 0.15
        ),
        "sky_dusk": np.hstack([front, back]),
        "{bars": cut_out(riveted(np.zeros((64, 64, 3)), bars, "#6c7078"), bars),
        **{f"+{n}embers": flame(n / 4, 90, 120, 90)[..., :3] for n in range(4)},
    }


def palette_for(pictures):
    """0 is black, the sky's hole; 224 on are the embers, which glow; 255 is a fence's hole."""

    def colors(names, count):
        pixels = np.vstack([pictures[name][..., :3].reshape(-1, 1, 3) for name in names])
        image = Image.fromarray(np.uint8(pixels.clip(0, 1) * 255)).quantize(count)
        return np.resize(np.reshape(image.getpalette(), (-1, 3)), (count, 3))

    glowing = [name for name in pictures if "embers" in name]
    greys = np.arange(16)[:, None].repeat(3, 1) * 15
    return np.uint8(
        np.vstack(
            [greys, colors([n for n in pictures if n not in glowing], 208), colors(glowing, 32)]
        )
    )


def wad(pictures, palette):
    lumps, directory = b"", b""
    for name, picture in pictures.items():
        first, stop = (224, 255) if "embers" in name else (1, 224)
        height, width = picture.shape[:2]
        levels = []
        for size in (1, 2, 4, 8):
            small = picture.reshape(height // size, size, width // size, size, -1).mean(axis=(1, 3))
            distances = ((small[..., None, :3] * 255 - palette[first:stop]) ** 2).sum(axis=-1)
            is_hole = small[..., 3] < 0.3 if small.shape[2] == 4 else False
            levels.append(
                np.uint8(
                    np.where(is_hole, 255 * (name[0] == "{"), distances.argmin(axis=-1) + first)
                )
            )
        starts = 40 + np.cumsum([0, *(level.size for level in levels[:3])])
        lump = struct.pack("<16s6I", name.encode(), width, height, *starts) + b"".join(
            map(bytes, levels)
        )
        directory += struct.pack(
            "<3I4B16s", 12 + len(lumps), len(lump), len(lump), 68, 0, 0, 0, name.encode()
        )
        lumps += lump
    return struct.pack("<4s2I", b"WAD2", len(pictures), 12 + len(lumps)) + lumps + directory


def box(x0, y0, z0, x1, y1, z1, texture):
    planes = [
        ((x0, 0, 0), (x0, 1, 0), (x0, 0, 1)),
        ((x1, 0, 0), (x1, 0, 1), (x1, 1, 0)),
        ((0, y0, 0), (0, y0, 1), (1, y0, 0)),
        ((0, y1, 0), (1, y1, 0), (0, y1, 1)),
        ((0, 0, z0), (1, 0, z0), (0, 1, z0)),
        ((0, 0, z1), (0, 1, z1), (1, 0, z1)),
    ]
    sides = [
        "".join("( {} {} {} ) ".format(*point) for point in plane) + f"{texture} 0 0 0 1 1\n"
        for plane in planes
    ]
    return "{\n" + "".join(sides) + "}\n"


def entity(classname, *brushes, **keys):
    pairs = "".join(
        f'"{key}" "{value}"\n' for key, value in {"classname": classname, **keys}.items()
    )
    return "{\n" + pairs + "".join(brushes) + "}\n"


def source():
    yard = [
        box(-400, -400, -80, 400, 720, -64, "cobbles"),
        box(-400, -400, -64, -64, 720, 0, "cobbles"),
        box(192, -400, -64, 400, 720, 0, "cobbles"),
        box(-64, -400, -64, 192, -192, 0, "cobbles"),
        box(-64, 0, -64, 192, 720, 0, "cobbles"),
        box(-64, -192, -64, 192, 0, -12, "*water"),
        box(-416, -416, -80, 416, 736, -72, "stone"),
        box(-416, -416, 448, 416, 736, 464, "sky_dusk"),
    ]
    for side in (
        (-416, -416, -384, 736),
        (384, -416, 416, 736),
        (-416, -416, 416, -384),
        (-416, 704, 416, 736),
    ):
        yard += [
            box(*side[:2], -80, *side[2:], 128, "brick"),
            box(*side[:2], 128, *side[2:], 448, "sky_dusk"),
        ]
    keep = [
        box(-192, 256, 0, 192, 640, 32, "stone"),
        box(-192, 256, 208, 192, 640, 240, "planks"),
        box(-192, 256, 32, -32, 288, 208, "stone"),
        box(32, 256, 32, 192, 288, 208, "stone"),
        box(-32, 256, 128, 32, 288, 208, "stone"),
        box(-192, 608, 32, 192, 640, 208, "stone"),
        box(-192, 288, 32, -160, 608, 208, "stone"),
        box(160, 288, 32, 192, 608, 208, "stone"),
        box(-64, 192, 0, 64, 256, 16, "stone"),
        box(-48, 224, 16, 48, 256, 32, "stone"),
        box(-32, 528, 32, 32, 592, 48, "brick"),
        box(-24, 536, 48, 24, 584, 52, "+0embers"),
        *(box(x, 240, 208, x + 32, 272, 272, "stone") for x in range(-144, 144, 64)),
        *(box(x, 208, 0, x + 96, 304, 336, "stone") for x in (-256, 160)),
        *(box(x, 240, 88, x + 16, 256, 104, "+0embers") for x in (-80, 64)),
    ]
    fire = {"_color": "255 170 90", "style": 1}
    sun = {
        "_sunlight": 190,
        "_sun_mangle": "50 -38 0",
        "_sunlight_color": "255 225 190",
        "_sunlight2": 150,
        "_sunlight2_color": "150 170 255",
    }
    return "".join(
        [
            entity(
                "worldspawn",
                *yard,
                *keep,
                wad="keep.wad",
                message="The Keep",
                _dirt=1,
                light=18,
                **sun,
            ),
            entity("info_player_start", origin="0 96 24", angle=90),
            entity("info_intermission", origin="250 -300 96", mangle="-4 116 0"),
            entity("func_door", box(-32, 264, 32, 32, 280, 128, "door"), angle=-1),
            entity("func_wall", box(-320, -64, 0, -128, -62, 64, "{bars")),
            entity("light", origin="0 560 88", light=330, **fire),
            *(entity("light", origin=f"{x} 220 110", light=170, **fire) for x in (-72, 72)),
            entity("light", origin="0 380 170", light=200, targetname="hall"),
        ]
    )


if __name__ == "__main__":
    pictures = textures()
    palette = palette_for(pictures)
    (FOLDER / "palette.lmp").write_bytes(palette.tobytes())
    (FOLDER / "keep.map").write_text(source())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "keep.wad").write_bytes(wad(pictures, palette))
        shutil.copy(FOLDER / "keep.map", folder)
        for command in ("qbsp keep.map", "vis keep.bsp", "light -lit -extra4 keep.bsp"):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        for built in ("keep.bsp", "keep.lit"):
            shutil.copy(folder / built, FOLDER)
