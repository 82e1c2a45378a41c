"""Any argument gives a picture or a RaylumeError."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import GEOMETRY, room

import raylume as rl

ODD = [
    *(None, -1, 0, 1e300, 10**30, np.nan, 1e-300, "x", b"x", (), [[1, 2], [3]], {1: 2}, object()),
    *((1, 2), (1e12, -1e12, 1e12), (np.inf, 0, 0), np.zeros((0, 3)), np.ones((2, 2, 2, 2)), 1j),
    *(np.full((3, 3), -1), np.full((3, 3), 1e30), np.ones((3, 3), complex), np.eye(3)[::-1]),
]
BALL, SIGHT = rl.Sphere((0, 0, 0), 1), {"eye": (0, 0, 5), "target": (0, 0, 0)}
CALLS = {
    rl.Sphere: {"center": (0, 0, 0), "radius": 1, "material": None},
    rl.Plane: {"point": (0, 0, 0), "normal": (0, 1, 0)},
    rl.Box: {"low": (0, 0, 0), "high": (1, 1, 1), "material": None},
    rl.Mesh: {"vertices": np.eye(3), "faces": [(0, 1, 2)]}
    | dict.fromkeys(["normals", "uvs", "colors", "face_ids", "face_materials", "transform"])
    | {"scale": 1, "position": (0, 0, 0), "rotation": (0, 0, 0)},
    rl.Material: {"color": "red", "texture": None, "glass": 0.5, "ior": 1.5, "shininess": 9},
    rl.PointLight: {"position": (1, 2, 3), "color": "red", "intensity": 1, "falloff": None},
    rl.Scene: {"objects": [BALL], "lights": None, "up": (0, 1, 0), "ambient": 0.1, "sky": "red"},
    rl.GridLevel: {"cells": room(4, 4), "sprites": (), "doors": ()}
    | dict.fromkeys(["walls", "floor", "ceiling", "sky", "fog", "start"]),
    rl.Sprite: {"texture": "red", "position": (2, 2), "height": 1, "elevation": 0, "directions": 1},
    rl.Camera: SIGHT | {"up": None, "fov": 60, "near": 0, "shift": (0, 0), "height": None},
    rl.Key: {"time": 0, "subject": "camera", "eye": (1, 2, 3), "smooth": False},
    rl.render: {"scene": rl.Scene([BALL]), "size": (9, 9), "time": 0, "samples": 1}
    | {"outputs": GEOMETRY}
    | dict.fromkeys(["camera", "engine", "threads", "out"]),
    rl.render_batch: {"scene": rl.Scene([BALL]), "cameras": [rl.Camera(**SIGHT)], "size": (9, 9)},
    rl.cast_rays: {"scene": rl.Scene([BALL]), "origins": (0, 0, 5), "directions": (0, 0, -1)},
    rl.occluded: {
        "scene": rl.Scene([BALL]),
        "origins": (0, 0, 5),
        "directions": (0, 0, -1),
        "max_distance": 9,
    },
    rl.closest_points: {"scene": rl.Scene([BALL]), "points": (0, 0, 5), "max_distance": 9},
}


def draw(made):
    if isinstance(made, rl.Material):
        made = rl.Sphere((0, 0, 0), 1, made)
    if isinstance(made, rl.Sphere | rl.Plane | rl.Box | rl.Mesh):
        made = rl.Scene([made])
    elif isinstance(made, rl.PointLight):
        made = rl.Scene([BALL], [made])
    elif isinstance(made, rl.Camera):
        made = rl.Scene([BALL], camera=made)
    elif isinstance(made, rl.Sprite):
        made = rl.GridLevel(room(4, 4), sprites=[made])
    if isinstance(made, rl.Scene | rl.GridLevel):
        for engine in None, "raster":
            rl.render(made, size=(9, 7), engine=engine, outputs=GEOMETRY)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_an_odd_argument_is_drawn_or_refused(call):
    call(**CALLS[call])
    faults = {}
    for name in CALLS[call]:
        for value in ODD:
            try:
                draw(call(**CALLS[call] | {name: value}))
            except rl.RaylumeError:
                pass
            except Exception as error:
                faults[name, type(error)] = f"{name}={value!r:.40}: {error!r:.120}"
    if faults:
        pytest.fail("\n".join(faults.values()), pytrace=False)


@pytest.mark.parametrize("engine", [None, "trace", "raster"])
@pytest.mark.parametrize("example", ["dungeon", "keep"])
def test_a_camera_anywhere(example, engine):
    scene, random, drawn = rl.load(f"example:{example}"), np.random.default_rng(0), 0
    for _ in range(int(os.environ.get("RAYLUME_FUZZ", 300))):
        eye = scene.camera.eye + random.normal(size=3) * 10 ** random.uniform(-9, 11)
        eye = np.round(eye) if random.random() < 0.3 else eye
        angles = random.choice([0, 90, random.uniform(0, 360)]), random.uniform(-50, 50)
        try:
            camera = rl.Camera.from_angles(eye, *angles, fov=random.choice([0.001, 60, 179.9]))
            size = random.integers(1, 40, 2)
            frame = rl.render(scene, camera, size=size, engine=engine, outputs=GEOMETRY)
        except rl.RaylumeError:
            continue
        assert not np.isnan(frame.depth).any()
        drawn += 1
    assert drawn > 100


def test_changing_an_array_afterwards_changes_nothing():
    cells, vertices, faces = room(4, 4), np.eye(3), np.array([(0, 1, 2)])
    texture = np.full((4, 4, 3), 99, np.uint8)

    def scenes():
        return rl.GridLevel(cells, {1: texture}), rl.Scene([rl.Mesh(vertices, faces)])

    expected, built = [rl.render(scene, size=(9, 9)).rgb for scene in scenes()], scenes()
    cells[:], vertices[:], faces[:], texture[:] = 9999, np.nan, 10**9, 0
    assert np.array_equal([rl.render(scene, size=(9, 9)).rgb for scene in built], expected)


def test_ctrl_c_stops_a_long_render():
    program = """if True:
        import signal, raylume as rl
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        say = lambda done: print(done, flush=True)
        rl.render(rl.load("example:whitted"), size=(4000, 4000), samples=256, progress=say)
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        done, errors = process.communicate()
    assert b"KeyboardInterrupt" in errors
    assert len(done.split()) < 5
