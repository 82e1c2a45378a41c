"""Draw the picture that each guide begins with, from its first example, into docs/pictures."""

import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

import raylume as rl

DOCS = Path(__file__).resolve().parents[1] / "docs"
SIZE = 560, 280


def first_example(page):
    """The names that it leaves behind."""
    code = re.search(r"(?s)```python\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        exec(code[1] if code else "", names := {})
    return names


def drawn(scene, camera=None, size=SIZE, **options):
    return rl.render(scene, camera, size=size, **{"samples": 8} | options).rgb


def models(_):
    ring = trimesh.creation.torus(1, 0.35, 96, 48)
    ring.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial(
            None, baseColorFactor=(230, 140, 70, 255), roughnessFactor=0.3
        )
    )
    with tempfile.TemporaryDirectory() as folder:
        ring.export(Path(folder, "ring.glb"), include_normals=True)
        return drawn(rl.load(Path(folder, "ring.glb")).replace(environment="studio", sky="#eeeeee"))


def editing(names):
    names["level"].add(names["crate"])
    return drawn(names["level"])


def queries(names):
    scene, ground, in_shadow = names["scene"], names["ground"], names["in_shadow"]
    colors = np.where(in_shadow[:, None], (200, 30, 30), (20, 60, 160))
    scene.add(rl.Points(np.add(ground, (0, 0.02, 0)), colors, size=0.04))
    return drawn(scene, rl.Camera((-1, 5, 11), (1.5, 0.5, 0), fov=50))


def walkers(names):
    level, guard, player = names["level"], names["guard"], names["player"]
    for x, y, *_ in level.path(guard, player):
        level.add(rl.Sphere((x, y, 0.2), 0.2, rl.Material("yellow", unlit=True)))
    level.fog = None
    middle = (np.add(guard.position, player.position) / 2).tolist()
    return drawn(level, rl.Camera((middle[0], middle[1] - 2, 16), middle, fov=75), engine="trace")


def animation(names):
    scene = names["scene"]
    scene.keys = names["keys"]
    return np.hstack([drawn(scene, size=(140, 140), time=time) for time in np.linspace(0, 1, 4)])


PICTURES = {
    "ray-caster": lambda names: drawn(rl.load("example:dungeon")),
    "ray-tracer": lambda names: drawn(names["scene"], rl.Camera((2, 2, 6), (2, 1, 0), fov=50)),
    "path-tracer": lambda names: drawn(names["scene"], size=(320, 320), engine="path", samples=256),
    "rasteriser": lambda names: drawn(names["keep"], names["keep"].viewpoints["start1"]),
    "materials": lambda names: drawn(names["scene"], rl.Camera((2.2, 1, 9), (2.2, 0, 0), fov=45)),
} | {draw.__name__: draw for draw in (models, editing, queries, walkers, animation)}

for page in sys.argv[1:] or PICTURES:
    picture = PICTURES[page](first_example(page))
    Image.fromarray(picture).save(DOCS / "pictures" / f"{page}.jpg", quality=82)
