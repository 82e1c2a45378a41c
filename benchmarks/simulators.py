"""A simulation's camera, beside MuJoCo's own on OSMesa, and the ways that data goes out."""

import copy
import math
import os
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from harness import Frames, Missing, best_ms, process_ms, workload

import raylume as rl

EXAMPLE = Path(__file__).parents[1] / "examples/mujoco_camera.py"
STEPS, OUTPUTS = 24, ("color", "depth")


def _states(mujoco, model):
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    for _ in range(STEPS):
        data.ctrl = random.uniform(*model.actuator_ctrlrange.T)
        mujoco.mj_step(model, data, nstep=10)
        yield copy.copy(data)


def _mujoco(mujoco, model, states, size, depth, ids):
    """One pass gives colour and depth, with no sky, shadows, reflections or extra samples."""
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    planes = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    model.geom_size[planes, 2] = model.geom_size[planes, 0]  # The fewest quads.
    colors, depths = np.empty((*depth.shape, 3), np.uint8), np.empty_like(depth)
    with mujoco.Renderer(model, *size[::-1]) as renderer:
        for name in "SHADOW", "REFLECTION", "SKYBOX", "HAZE":
            renderer.scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{name}")] = 0

        def draw():
            for data in states:
                renderer.update_scene(data, 0)
                mujoco.mjr_render(renderer._rect, renderer.scene, renderer._mjr_context)
                mujoco.mjr_readPixels(colors, depths, renderer._rect, renderer._mjr_context)

        milliseconds = best_ms(draw) / len(states)
        renderer.enable_depth_rendering()
        theirs = renderer.render()
    agrees = np.isclose(theirs, depth, rtol=0.002)  # MuJoCo's round shapes are polyhedra.
    assert agrees[ids > 0].mean() > 0.95 and agrees[np.minimum(theirs, depth) < 20].mean() > 0.99
    return milliseconds


@workload
def simulations(bench):
    if not (find_spec("mujoco") and find_spec("gymnasium")):
        raise Missing("MuJoCo or Gymnasium")
    os.environ.update(LP_NUM_THREADS="0", MUJOCO_GL="osmesa", PYOPENGL_PLATFORM="osmesa")
    example = runpy.run_path(str(EXAMPLE))
    assets = Path(find_spec("gymnasium").origin).parent / "envs/mujoco/assets"
    for name in "humanoid", "ant":
        model = example["mujoco"].MjModel.from_xml_path(str(assets / f"{name}.xml"))
        for size in (84, 84), (640, 480):
            _compare(bench, example, f"{name}, {size[0]}x{size[1]}", model, size)


def _compare(bench, example, name, model, size):
    mujoco, poses_of, camera_of = example["mujoco"], example["poses_of"], example["camera_of"]
    states, scene = list(_states(mujoco, model)), example["scene_of"](model)
    scene.sky, options = "black", {"size": size, "outputs": OUTPUTS, "threads": 1}
    frame, batch = rl.Frame(size[::-1], OUTPUTS), rl.Frame((STEPS, *size[::-1]), OUTPUTS)

    def one_by_one(engine):
        for data in states:
            scene.set_transforms(scene.things, poses_of(data))
            rl.render(scene, camera_of(model, data), out=frame, engine=engine, **options)

    def at_once():
        cameras, poses = [camera_of(model, data) for data in states], list(map(poses_of, states))
        posing = {"things": scene.things, "transforms": poses}
        rl.render_batch(scene, cameras, out=batch, engine="raster", **posing, **options)

    one_by_one("raster")
    ids = rl.render(scene, camera_of(model, states[-1]), size=size, outputs="ids").ids
    for label, draw, depth, target in (
        ("", lambda: one_by_one("raster"), frame.depth, 3),
        (", as a batch", at_once, batch.depth[-1], 3),
        (", ray traced", lambda: one_by_one("trace"), frame.depth, None),
    ):
        bench.report(
            name + label,
            lambda draw=draw: best_ms(draw) / STEPS,
            "MuJoCo",
            lambda depth=depth: _mujoco(mujoco, model, states, size, depth, ids),
            target,
        )


@workload
def data_out(bench):
    model = bench.data("meshes/gltf/Suzanne/Suzanne.gltf")
    scene, size, outputs = rl.load(model), (640, 480), ("color", "depth", "normals", "ids")
    plain = Frames(scene, [scene.camera], size, outputs=outputs)
    middle = math.dist(scene.camera.eye, scene.camera.target)
    for name, lens in ("distortion", (-0.28, 0.07, 0, 0)), ("far", middle):
        special = Frames(scene, [scene.camera.replace(**{name: lens})], size, outputs=outputs)
        bench.report(f"Suzanne with {name}", special, "a pinhole", plain)
    for output in outputs:
        path = bench.folder / f"{output}.png"
        save = lambda path=path, output=output: plain.frame.save(path, output)  # noqa: E731
        bench.report(f"{output} to a PNG", lambda save=save: best_ms(save))

    folder, out = bench.folder / "models", bench.folder / "dataset"
    for number in range(20):
        shutil.copytree(model.parent, folder / str(number))
    command = "-m", "raylume", "render", folder, "-o", out, "--views", 12, "--outputs"
    command = *command, ",".join(outputs)
    bench.report("a dataset of 20 models, by the view", lambda: _fresh_ms(command, out) / 240)
    bench.report("the same, with nothing left to do", process_ms(*command))


def _fresh_ms(command, out):
    return best_ms(lambda: (shutil.rmtree(out, ignore_errors=True), _run(command)))


def _run(command):
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
