"""Draws examples in a process of its own, which may be another CPU's or another system's.

    python draw_examples.py FOLDER [NAME ...]

It saves FOLDER/NAME.png, and prints the target that ran.
"""

import sys
from pathlib import Path

import raylume as rl
from raylume.simd.machine import this_machine

EXAMPLES = ["mirror-room", "whitted", "cornell", "pyramids", "dungeon", "keep"]
PICTURES = {name: (name, None) for name in EXAMPLES}
PICTURES |= {"dungeon-raster": ("dungeon", "raster"), "cornell-path": ("cornell", "path")}
ONE_FOR_EACH_ENGINE = ["dungeon", "cornell", "keep", "dungeon-raster", "cornell-path"]


def least_share_alike(name):
    """The rasteriser cuts spans and picks mip levels a packet at a time, and AVX's are wider."""
    return 0.97 if name in ("keep", "dungeon-raster") else 0.99


def draw(name):
    example, engine = PICTURES[name]
    return rl.render(rl.load(f"example:{example}"), size=(96, 60), samples=4, engine=engine)


if __name__ == "__main__":
    for name in sys.argv[2:] or PICTURES:
        draw(name).save(Path(sys.argv[1], f"{name}.png"))
    print(this_machine().target.name)
