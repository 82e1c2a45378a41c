"""The ray tracer."""

import shutil
import subprocess
import time
import tracemalloc

import numpy as np
from harness import Frames, workload
from PIL import Image

import raylume as rl

SIZE = 1280, 720
BUNNY_VIEW = rl.Camera((0, 0, 1.5), (0, 0, 0), fov_y=45)
BUNNY_HITS = 251_691
ROOM_VIEW = rl.Camera((0.7, 2, 7), (-0.3, 1, 0), fov=70)


def share_within(picture, path, levels):
    reference = np.asarray(Image.open(path).convert("RGB"), int)
    return (np.abs(picture - reference).max(axis=2) <= levels).mean()


def triangles_of(path):
    geometry = rl.load(path).objects[0].geometry
    return np.float32(geometry.points * geometry.radius + geometry.center), geometry.faces


def bunny(bench):
    """Centred, with its longest side 1."""
    vertices, faces = triangles_of(bench.data("meshes/obj/stanford-bunny.obj"))
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return (vertices - (low + high) / 2) / (high - low).max(), faces


@workload
def mirror_room(bench):
    scene = rl.load("example:mirror-room")
    ours = Frames(scene, [None], (1600, 900), samples=2)
    bench.report("mirror room", ours, "ray-ten", bench.command("mirror-room"), 2.2)
    bench.scaling("mirror room", scene, [None], (1600, 900), samples=2)
    assert share_within(ours.frame.rgb, bench.data("mirror-room.png"), 3) > 0.8


@workload
def crowds(bench):
    """More objects, in and out of sight."""
    room, random = rl.load("example:mirror-room"), np.random.default_rng(0)

    def with_balls(centers, radius, material=None):
        balls = [rl.Sphere(center, radius, material) for center in centers]
        return Frames(room.replace(objects=[*room.objects, *balls]), [None], (1600, 900), samples=2)

    alone = with_balls([], 1)
    for count in 9, 60:
        angles, z = random.uniform((0, -16), (2 * np.pi, 0), (count, 2)).T
        ours = with_balls(np.transpose([8 * np.cos(angles), 8 * np.sin(angles), z]), 0.5)
        name = f"mirror room, {count} more out of sight"
        bench.report(name, ours, "without them", alone, 1 / 1.1)
        bench.report(name, ours, "ray-ten", bench.command("mirror-room"), 2)
        assert (ours.frame.rgb == alone.frame.rgb).all()
    for count in 4, 8, 16, 32, 64:
        centers = random.uniform((-3.5, -1.5, -15), (3.5, 1.5, -4), (count, 3))
        ours = with_balls(centers, 0.15, room.objects[1].material)
        bench.report(f"mirror room, {count} more mirror balls", ours)

    def on_a_floor(behind):
        balls = [rl.Sphere(center, 1, color) for center, color in BALLS]
        balls += [rl.Sphere(c, 0.3) for c in random.uniform((-9, 0, 12), (9, 1, 30), (behind, 3))]
        scene = rl.Scene([rl.Plane((0, 0, 0), (0, 1, 0)), *balls], [rl.PointLight((5, 10, 6))])
        return Frames(scene, [rl.Camera((0, 2.5, 7), (0, 1, 0), fov=60)], SIZE)

    bench.report("lit floor, 60 more behind the camera", on_a_floor(60), "without", on_a_floor(0))


@workload
def large_beside_small(bench):
    """A bunny 2 units long on grounds of half-size 1e6, against the same on one of 1e3."""
    vertices, faces = bunny(bench)
    vertices = 2 * (vertices - (0, vertices[:, 1].min(), 0))
    two = np.array([(0, 1, 2), (0, 2, 3)])

    def scenes(half):
        quad = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * half
        model, joined = rl.Mesh(vertices, faces), np.vstack([faces, two + len(vertices)])
        return {
            "quad": [model, rl.Mesh(quad, two)],
            "box": [model, rl.Box((-half, -half, -half), (half, 0, half))],
            "sphere": [model, rl.Sphere((0, -half, 0), half)],
            "quad in its mesh": [rl.Mesh(np.vstack([vertices, quad]), joined)],
            "quad, with a stray vertex": [
                rl.Mesh(np.vstack([vertices, [(half,) * 3]]), faces),
                rl.Mesh(quad, two),
            ],
        }

    def frames(objects):
        scene = rl.Scene(objects, [rl.Sun((1, -1, -0.3))])
        return Frames(scene, [rl.Camera((0.3, 3, 4), (0.5, 0.8, 0), fov=50)], SIZE)

    modest = scenes(1e3)
    for name, objects in scenes(1e6).items():
        ours, small = frames(objects), frames(modest[name])
        bench.report(f"bunny on a vast {name}", ours, "a modest one", small, 0.9)
        assert (np.abs(ours.frame.rgb - small.frame.rgb.astype(int)).max(axis=2) <= 3).mean() > 0.99


@workload
def mesh(bench):
    (vertices, faces), path = bunny(bench), bench.data("meshes/obj/stanford-bunny.obj")
    scene = rl.Scene([rl.Mesh(vertices, faces)])
    ours = Frames(scene, [BUNNY_VIEW], SIZE, outputs=("depth",))
    bench.report("mesh depth", ours, "Embree", bench.command("embree-depth", mesh=path), 2.5)
    assert abs(np.isfinite(ours.frame.depth).sum() - BUNNY_HITS) < 10

    bench.report("mesh, lit, with shadows", Frames(scene, [BUNNY_VIEW], SIZE))
    bench.scaling("mesh, lit", scene, [BUNNY_VIEW], SIZE)


@workload
def scattering(bench):
    """Rays that part ways in a mesh, and rays that go through many particles."""
    vertices, faces = bunny(bench)
    floor = rl.Plane((0, vertices[:, 1].min(), 0), (0, 1, 0))
    for name, material in ("mirror", rl.Material(mirror=0.9)), ("glass", rl.Material(glass=1)):
        scene = rl.Scene([rl.Mesh(vertices, faces, material), floor], [rl.PointLight((1, 2, 1.5))])
        bench.report(f"{name} bunny, 640x360", Frames(scene, [BUNNY_VIEW], (640, 360)))

    y, x = np.mgrid[-1:1:32j, -1:1:32j]
    glow = np.dstack([np.ones((32, 32, 3)), np.clip(1 - np.hypot(x, y), 0, 1) ** 2])
    places = np.random.default_rng(0).normal(size=(1000, 3))
    sparks = rl.Points(places, size=0.3, texture=np.uint8(glow * 255), additive=True)
    camera = rl.Camera((0, 0, 5), (0, 0, 0), fov=60)
    frames = Frames(rl.Scene([sparks], []), [camera], (640, 480), engine="trace")
    bench.report("1,000 particles, 640x480", frames)


BALLS = [
    ((-2.2, 1, 0), (0.9, 0.1, 0.1)),
    ((0, 1, -1), (0.1, 0.9, 0.1)),
    ((2.2, 1, 0), (0.1, 0.1, 0.9)),
]
POV = """#version 3.7;
global_settings { assumed_gamma 1 max_trace_level 5 }
background { rgb <0.3, 0.5, 0.9> }
camera { location <0, 2.5, 7> right -x * 16 / 9 angle 60 look_at <0, 1, 0> }
light_source { <5, 10, 6> rgb 1 }
plane { y, 0 pigment { checker rgb 0.9 rgb 0.1 } finish { ambient 0.1 diffuse 1 reflection 0.3 } }
"""
POV_BALL = "sphere {{ <{}, {}, {}>, 1 pigment {{ rgb <{}, {}, {}> }} finish {{ {} }} }}\n"
POV_FINISH = "ambient 0.1 diffuse 1 reflection 0.3 specular 0.6 roughness 0.02"


@workload
def classic(bench):
    shiny = rl.Material(mirror=0.3, mirror_adds=True, highlight=0.6)
    floor = shiny.replace(color=rl.Checker((0.9,) * 3, (0.1,) * 3), highlight=0)
    objects = [rl.Sphere(center, 1, shiny.replace(color=color)) for center, color in BALLS]
    scene = rl.Scene(
        [*objects, rl.Plane((0, 0, 0), (0, 1, 0), floor)],
        [rl.PointLight((5, 10, 6))],
        ambient=0.1,
        sky=(0.3, 0.5, 0.9),
    )
    ours = Frames(scene, [rl.Camera((0, 2.5, 7), (0, 1, 0), fov=60)], SIZE)
    balls = "".join(POV_BALL.format(*center, *color, POV_FINISH) for center, color in BALLS)
    (bench.folder / "classic.pov").write_text(POV + balls)

    def povray():
        """Its own count of the processor time spent tracing, so without start-up or saving."""
        command = ["povray", "classic.pov", "+W1280", "+H720", "+WT1", "-D", "-A"]
        log = subprocess.run(
            command, cwd=bench.folder, capture_output=True, text=True, check=True
        ).stderr
        assert share_within(ours.frame.rgb, bench.folder / "classic.png", 12) > 0.8
        return 1e3 * float(log.partition("Trace Time")[2].partition("thread(s) with")[2].split()[0])

    bench.report("classic scene", ours, "POV-Ray", shutil.which("povray") and povray, 10)


@workload
def amiga(bench):
    files = {
        "object": bench.data("amiga/scenes/colours.geo"),
        "view": bench.data("amiga/scenes/front.view"),
    }
    ours = Frames(rl.load(files["object"], view=files["view"]), [None], (640, 400))
    bench.report(
        "Amiga", ours, "the revival", bench.command("amiga", **files, width=640, height=400), 200
    )
    assert share_within(ours.frame.rgb, bench.data("amiga/reference/colours_front.png"), 2) > 0.99


@workload
def large_meshes(bench):
    room = rl.load(bench.data("meshes/living_room/living_room.obj"))
    lit = room.replace(lights=[rl.PointLight((0.5, 2.4, 5))])
    bench.report("living room, textured, with shadows", Frames(lit, [ROOM_VIEW], SIZE))
    for side in (317, 1001):
        path = bench.folder / "hills.obj"
        z, x = np.indices((side, side)).reshape(2, -1) / side
        corner = np.arange(1, side * side + 1).reshape(side, side)[:-1, :-1].ravel()
        with path.open("w") as file:
            np.savetxt(
                file, np.transpose([x, np.sin(20 * x) * np.cos(17 * z) / 20, z]), "v %.6f %.6f %.6f"
            )
            np.savetxt(
                file,
                (corner[:, None] + [0, side, 1, 1, side, side + 1]).reshape(-1, 3),
                "f %d %d %d",
            )
        count = 2 * len(corner)
        tracemalloc.start()
        began = time.perf_counter()
        scene = rl.load(path)
        rl.render(scene, size=(1, 1))
        milliseconds, held = (time.perf_counter() - began) * 1e3, tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        bench.report(
            f"{count:,} triangles: load ({held / count:.0f} bytes each)", lambda ms=milliseconds: ms
        )
        bench.report(f"{count:,} triangles: frame", Frames(scene, [None], SIZE))
