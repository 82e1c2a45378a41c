import runpy
from pathlib import Path

import numpy as np
import pytest
from support import python

import raylume as rl

EXAMPLES = Path(__file__).parents[2] / "examples"
THREE_FRAMES = """
import pygame, runpy, sys
def flip(frames=[]):
    frames.append(len(set(pygame.image.tobytes(pygame.display.get_surface(), "RGB"))))
    if len(frames) == 3:
        print(min(frames) > 100)
        pygame.event.post(pygame.event.Event(pygame.QUIT))
pygame.display.flip = flip
runpy.run_path(sys.argv.pop())
"""


@pytest.mark.parametrize("name", ["pygame_loop.py", "quake_walk.py"])
def test_a_pygame_loop_draws_and_quits(name):
    drivers = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    result = python("-c", THREE_FRAMES, EXAMPLES / name, env=drivers)
    assert (result.returncode, result.stdout.split()[-1]) == (0, "True"), result.stderr


def test_the_mujoco_example_finds_the_depths_that_mujocos_rays_do():
    mujoco = pytest.importorskip("mujoco")
    example = runpy.run_path(str(EXAMPLES / "mujoco_camera.py"))
    kinds = "sphere", "ellipsoid", "capsule", "cylinder", "box"
    geoms = [f'type="{kind}" size=".15 .2 .3"' for kind in kinds] + ['type="mesh" mesh="m"']
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><asset><mesh name="m" vertex="0 0 0 .4 0 0 0 .3 0 0 0 .5"/></asset><worldbody>'
        '<camera pos="0 -4 2" xyaxes="1 0 0 0 .4 1"/><geom type="plane" size="3 3 1"/>'
        + "".join(
            f'<body pos="{0.7 * n - 1.8} 0 1" euler="50 20 30"><freejoint/><geom {g}/></body>'
            for n, g in enumerate(geoms)
        )
        + "</worldbody></mujoco>"
    )
    data, scene = mujoco.MjData(model), example["scene_of"](model)
    mujoco.mj_step(model, data, nstep=100)
    scene.set_transforms(scene.things, example["poses_of"](data))
    camera = example["camera_of"](model, data)
    frame = rl.render(scene, camera, size=(80, 60), engine="raster", outputs=("depth", "ids"))
    to_world, geom = (
        camera.pose[:3, :3] @ np.linalg.inv(camera.intrinsics(frame.size)),
        np.zeros(1, np.int32),
    )
    for row, column in np.ndindex(60, 80):
        depth = mujoco.mj_ray(
            model, data, camera.eye, to_world @ (column, row, 1), None, 1, -1, geom
        )
        assert frame.ids[row, column] == geom[0]
        assert frame.depth[row, column] == pytest.approx(np.inf if depth < 0 else depth, rel=1e-4)
    assert len(frame.boxes()) == 7
