"""Compiles the kernels that draw with each engine for other machines, into the cache and a folder.

    python cross_compile.py FOLDER TARGET@PLATFORM ...

It saves this machine's pictures as FOLDER/NAME.png, and objects as FOLDER/TARGET@PLATFORM/N.o.
"""

import sys
from pathlib import Path

from draw_examples import ONE_FOR_EACH_ENGINE, draw

from raylume.simd.kernel import loaded, machine_code
from raylume.simd.machine import CHECKED, Machine

folder = Path(sys.argv[1])
for name in ONE_FOR_EACH_ENGINE:
    draw(name).save(folder / f"{name}.png")
for name in sys.argv[2:]:
    (folder / name).mkdir(exist_ok=True)
    for number, entries in enumerate(loaded):
        objects = machine_code(entries, Machine.named(*name.split("@")), CHECKED)
        for part, code in enumerate(objects):
            (folder / name / f"{number}-{part}.o").write_bytes(code)
