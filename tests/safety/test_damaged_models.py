"""A model with any one value wrong gives a picture or a RaylumeError. RAYLUME_FUZZ sets the rounds."""

import copy
import json
import os
import random

import numpy as np
import pytest
from gltf_builder import arm, draco_quad, meshopt_quad, turn

import raylume as rl

ROUNDS = 5 * int(os.environ.get("RAYLUME_FUZZ", 60))
VALUES = [0, 1, 2, 3, 4, 5, 7, -1, 0.5, 1e-40, 1e11, 1e30, 10**9, 2**32, 5120, 5123, 5125, 5126]
VALUES += [None, True, "", "VEC2", "SCALAR", "MAT4", "weights", "CUBICSPLINE", [], {}, [0], [0] * 3]
FLOATS = np.float32([np.nan, np.inf, 0, -1, 3e38, 1e11, 1e-40])


def furnished():
    """With one of everything that the reader knows."""
    file = arm()
    file["nodes"][0]["matrix"] = np.eye(4).ravel().tolist()
    rows = {"TRANSLATION": [(0, 0, 0), (1, 0, 0)], "ROTATION": [turn(0), turn(9)]}
    instancing = {"attributes": {name: file.accessor(each) for name, each in rows.items()}}
    file["nodes"][2]["extensions"] = {"EXT_mesh_gpu_instancing": instancing}
    file.add("nodes", mesh=file.mesh(mode=3, attributes={"COLOR_0": [(1, 0, 0)] * 4}), weights=[1])
    file["accessors"][-1]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": file.view(b"\2\0")},
    }
    lens = file.add("cameras", perspective={"yfov": 1, "znear": 0.1})
    light = {"type": "spot", "color": [1, 1, 1], "intensity": 9, "range": 9, "spot": {"outerConeAngle": 1}}  # fmt: skip
    file["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    file.add("nodes", camera=lens, translation=[1, 0, 4], rotation=turn(3), scale=[1, 1, 1], extensions={"KHR_lights_punctual": {"light": 0}})  # fmt: skip
    file["scenes"] = [{"nodes": [0, 3, 4, 5]}]
    file["textures"][0]["sampler"] = file.add("samplers", wrapS=33071, magFilter=9728)
    transform = {"offset": [0, 0], "rotation": 1, "scale": [1, 1], "texCoord": 0}
    map = {"index": 0, "scale": 1, "extensions": {"KHR_texture_transform": transform}}
    file["materials"][0] |= {"normalTexture": map, "emissiveFactor": [1, 1, 1], "alphaMode": "MASK", "alphaCutoff": 0.4}  # fmt: skip
    file["materials"][0]["extensions"] = {
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 1},
        "KHR_materials_ior": {"ior": 1.4},
        "KHR_materials_emissive_strength": {"emissiveStrength": 2},
    }
    return file


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damage(file, chance):
    if chance.random() < 0.25:
        at = 4 * chance.randrange(len(file.data) // 4)
        new = chance.choice([chance.randbytes(4), chance.choice(FLOATS).tobytes()])
        file.data = file.data[:at] + new + file.data[at + 4 :]
        return
    holder, key = chance.choice(list(places(file)))
    if chance.random() < 0.15:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(chance.choice(VALUES)))


@pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("make", [furnished, meshopt_quad, draco_quad])
def test_a_damaged_gltf_is_drawn_or_refused(make, write):
    def draw(file):
        scene = rl.load(write("a.glb", file.glb()), **({"animation": 0} if "skins" in file else {}))
        for engine in "trace", "raster":
            rl.render(scene, size=(24, 16), engine=engine, time=0.7)
        if len(scene.animations) > 1:
            scene.pose(1, 0.7, blend=0)
            rl.render(rl.Scene([rl.Group(scene)]), size=(24, 16))

    whole, faults = make(), {}
    assert rl.render(rl.load(write("a.glb", whole.glb())), size=(24, 16), outputs="ids").ids.max() >= 0  # fmt: skip
    for seed in range(ROUNDS if make is furnished else ROUNDS // 3):
        file, chance = copy.deepcopy(whole), random.Random(seed)
        for _ in range(chance.choice([1, 1, 2])):
            damage(file, chance)
        try:
            draw(file)
        except rl.RaylumeError:
            pass
        except Exception as error:
            place = pytest.ExceptionInfo.from_exception(error).traceback
            ours = [entry for entry in place if "raylume" in entry.path.parts][-1]
            faults[f"{ours.path.name}:{ours.lineno + 1}"] = f"seed {seed}: {error!r:.120}"
    if faults:
        pytest.fail("\n".join(f"{place} {what}" for place, what in faults.items()), pytrace=False)
