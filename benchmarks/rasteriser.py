"""The rasteriser."""

import json
import os
import time
import warnings
from functools import partial

import numpy as np
from harness import Frames, best_ms, installed, process_ms, turn, workload
from tracer import BUNNY_HITS, BUNNY_VIEW, SIZE, bunny

import raylume as rl

warnings.simplefilter("ignore", rl.RaylumeWarning)
BARE = {"entities": False, "grey": True, "steady": True, "fog": False}


def views(bench, *names):
    listed = json.loads(bench.data("quake/reference/views.json").read_text())["views"]
    for name in names:
        view = next(view for view in listed if view["image"] == f"{name}.png")
        yield name, bench.data(f"quake/{view['map']}"), view["eye"]


@workload
def quake(bench):
    for name, path, eye in views(bench, "lqdm3", "e2m3", "based"):
        world, cameras = rl.load(path, **BARE), turn(eye, fov=90)
        for width, height in ((1920, 1080), (640, 480)):
            ours = Frames(world, cameras, (width, height))
            peer = bench.command(
                "quake", map=path, width=width, height=height, **dict(zip("xyz", eye, strict=True))
            )
            bench.report(f"Quake {name} {width}x{height}", ours, "TyrQuake", peer, 2)
            deep = Frames(world, cameras, (width, height), outputs=("color", "depth"))
            bench.report("  with depth", deep, "TyrQuake", peer, 2)
            stepped = Frames(rl.load(path, step=8, **BARE), cameras, (width, height))
            bench.report("  at step 8", stepped, "TyrQuake", peer, 1.7)
            exact = rl.render(
                rl.load(path, step="exact", **BARE), cameras[-1], size=(width, height)
            )
            assert (ours.frame.rgb == exact.rgb).all(axis=2).mean() > 0.8 < exact.rgb.std()
    bench.scaling("Quake based 3840x2160", world, cameras[::6], (3840, 2160))


@workload
def steps(bench):
    """A step's worst error is its greatest distance, in texels, from the exact texture place."""
    ((_, path, eye),) = views(bench, "lqdm3")
    for size in ((1920, 1080), (640, 480)):
        for step in ("exact", 8, 16, "auto"):
            world, cameras = rl.load(path, step=step, **BARE), turn(eye, fov=90)
            error = max(texel_error(world, camera, size, step) for camera in cameras[::5])
            bench.report(
                "step {} at {}x{}: off by {:.2f}".format(step, *size, error),
                Frames(world, cameras, size),
            )


def texel_error(world, camera, size, step):
    """From the picture's own depth: what a straight line between a piece's ends would miss by."""
    frame = rl.render(world, camera, size=size, outputs=("depth", "ids"))
    nearness, worst = 1 / frame.depth.astype(float), 0
    rays = (np.arange(size[0]) + 0.5) / (size[0] / 2) - 1
    for length in range(
        3, {"exact": 0, "auto": 256}.get(step, step) + 1, 1 if step != "auto" else 5
    ):
        ends = np.s_[:, : 1 - length], np.s_[:, length - 1 :]
        is_one_face = (frame.ids[ends[0]] == frame.ids[ends[1]]) & (frame.ids[ends[0]] >= 0)
        q0, q1 = (nearness[end][is_one_face] for end in ends)
        x0, x1 = (np.broadcast_to(rays, nearness.shape)[end][is_one_face] for end in ends)
        bend = np.abs(q1 - q0) / (q1 + q0) / 2
        # A texel is one unit wide, on a texture that the mapper has not scaled.
        texels = np.hypot(1 / q1 - 1 / q0, x1 / q1 - x0 / q0) * bend
        allowed = bend * (length - 1) <= 0.5 if step == "auto" else slice(None)
        worst = max(worst, texels[allowed].max(initial=0))
    return worst


@workload
def quake_walk(bench):
    """Four seconds on foot from each of five starts, all alive and with the world only."""
    for name in ("lq_e1m1", "lq_e3m4", "e2m3"):
        path = bench.data(f"quake/lq1/maps/{name}.bsp")
        world = rl.load(path)
        starts = [camera for key, camera in world.viewpoints.items() if "intermission" not in key]
        walks = [list(on_foot(world, start, 240)) for start in starts[:5]]
        alive, bare = (
            np.min([walk_times(rl.load(path, entities=has_all), walks) for _ in range(2)], axis=0)
            for has_all in (True, False)
        )
        worst = (alive.max(axis=1) / np.median(alive, axis=1)).max()
        label = f"{name} walk: worst {worst:.2f}x the median"
        bench.report(label, alive.mean, "its world only", bare.mean, 1 / 1.3)


def on_foot(world, start, ticks):
    """Run straight on, and turn left wherever something is in the way."""
    walker = rl.Walker(world, start.eye)
    yaw = np.arctan2(*np.subtract(start.target, start.eye)[1::-1])
    for _ in range(ticks):
        before = np.array(walker.position)
        walker.step((300 * np.cos(yaw), 300 * np.sin(yaw), 0), 1 / 60)
        yaw += np.radians(4) * (np.linalg.norm(walker.position - before) < 4)
        yield rl.Camera.from_angles(walker.position, np.degrees(yaw), fov=90)


def walk_times(world, walks):
    """Each walk's first view is drawn once beforehand, as a level's is while it loads."""
    frame, times = rl.render(world, size=(1920, 1080), threads=1), []
    for cameras in walks:
        frame_ms(world, cameras[0], 0, frame)
        times.append([frame_ms(world, view, n / 60, frame) for n, view in enumerate(cameras)])
    return times


def frame_ms(world, camera, moment, frame):
    began = time.thread_time()
    rl.render(world, camera, size=frame.size, time=moment, threads=1, out=frame)
    return (time.thread_time() - began) * 1e3


@workload
def quake_files(bench):
    def loading(path):
        return lambda: best_ms(lambda: rl.load(path))

    largest = bench.data("quake/lq1/maps/lq_e1m5_dense.bsp")
    bench.report(
        "loading the largest map",
        loading(largest),
        "import numba",
        process_ms("-c", "import numba"),
        1,
    )
    for name in ("lqdm3", "based", "e2m3", "lq_e1m1", "lq_e3m4"):
        path, packed = bench.data(f"quake/lq1/maps/{name}.bsp"), bench.folder / "map.rlm"
        rl.pack(rl.load(path), packed)
        share = packed.stat().st_size / sum(p.stat().st_size for p in path.parent.glob(f"{name}.*"))
        bench.report(
            f"loading {name}.rlm, {share:.2f} of the size",
            loading(packed),
            "its .bsp",
            loading(path),
            1 / 1.5,
        )


VERTEX_SHADER = """#version 330
in vec3 point; in vec3 normal; out vec3 blended;
void main() {
    vec3 p = point - vec3(0, 0, 1.5);
    gl_Position = vec4(p.xy * vec2(9.0 / 16, 1) / tan(radians(22.5)), -1.02 * p.z - 0.202, -p.z);
    blended = normal;
}"""
FRAGMENT_SHADER = """#version 330
in vec3 blended; out vec4 color;
void main() { color = vec4(vec3(0.1 + 0.7 * max(dot(normalize(blended), vec3(0.577)), 0)), 1); }"""


@workload
def raster_mesh(bench):
    vertices, faces = bunny(bench)
    mesh = rl.Mesh(vertices, faces, rl.Material(one_sided=True), smooth=True)
    scene = rl.Scene([mesh], [rl.Sun((-1, -1, -1))], ambient=0.1, transparent=True)
    ours = Frames(scene, [BUNNY_VIEW], SIZE, engine="raster")

    def llvmpipe():
        os.environ["LP_NUM_THREADS"] = "0"
        import moderngl

        with moderngl.create_context(standalone=True, backend="egl") as gl:
            program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
            columns = (
                gl.buffer(np.hstack([vertices, mesh.geometry.normals])),
                "3f 3f",
                "point",
                "normal",
            )
            shape = gl.vertex_array(program, [columns], gl.buffer(faces))
            target = gl.simple_framebuffer(SIZE)
            target.use()
            gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
            pixels = np.empty_like(ours.frame.rgba)
            milliseconds = best_ms(
                lambda: (target.clear(), shape.render(), target.read_into(pixels, components=4))
            )
        assert ((pixels[::-1, :, 3] > 0) == (ours.frame.rgba[..., 3] > 0)).mean() > 0.999
        return milliseconds

    bench.report("mesh, rasterised", ours, "llvmpipe", installed("moderngl", llvmpipe), 3)
    assert abs((ours.frame.rgba[..., 3] > 0).sum() - BUNNY_HITS) < 100


@workload
def raster_wall(bench):
    """Two lit triangles with a filtered texture, which fill the picture."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    noise = rl.Material(texture=np.random.default_rng(0).integers(0, 255, (256, 256, 3), np.uint8))
    wall = rl.Mesh(corners * 3, [(0, 1, 2), (0, 2, 3)], noise, uvs=corners[:, :2] / 2 + 0.5)
    scene, camera = rl.Scene([wall], [rl.Sun((-1, -1, -1))]), rl.Camera((0.3, 0.2, 2), (0, 0, 0))
    bench.report("a textured wall", Frames(scene, [camera], (1280, 720), engine="raster"))


@workload
def raster_points(bench):
    """A million coloured points, each smaller than a pixel."""
    random = np.random.default_rng(0)
    xyz = random.uniform(-0.4, 0.4, (1_000_000, 3)).astype(np.float32)
    colors = random.integers(1, 256, (len(xyz), 3), np.uint8)
    scene = rl.Scene([rl.Points(xyz, colors, size=1e-4)], sky="black")
    ours = Frames(scene, [BUNNY_VIEW], SIZE, engine="raster", outputs=("color", "depth"))

    def osmesa():
        os.environ.update(LP_NUM_THREADS="0", PYOPENGL_PLATFORM="osmesa")
        import pyrender

        theirs, pose = pyrender.Scene(bg_color=(0, 0, 0)), np.eye(4)
        pose[:3, 3] = BUNNY_VIEW.eye
        theirs.add(pyrender.Mesh.from_points(xyz, colors))
        theirs.add(pyrender.PerspectiveCamera(np.radians(45)), pose=pose)
        renderer = pyrender.OffscreenRenderer(*SIZE)
        draw = partial(renderer.render, theirs, pyrender.RenderFlags.FLAT)
        assert ((draw()[1] > 0) == np.isfinite(ours.frame.depth)).mean() > 0.9
        return best_ms(draw)

    bench.report("a million points", ours, "pyrender", installed("pyrender", osmesa), 3)
    assert np.isfinite(ours.frame.depth).mean() > 0.2
