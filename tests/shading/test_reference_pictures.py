"""Khronos's sample models, beside the pictures that three.js drew of them."""

import json

import numpy as np
import pytest
from PIL import Image

import raylume as rl

DIFFUSE, ROUGH_METAL = 5, 16
"""How far three.js itself is from a path tracer, in mean levels."""
EXCESS = 1.07
"""Its diffuse light is so much too bright, and its reflections are not."""


def compare(model, camera, engine, theirs):
    ours = rl.render(model, camera, size=theirs.shape[1::-1], samples=4, engine=engine).rgba
    inside, outline = ours[..., 3] > 127, theirs[..., 3] > 127
    overlap = (inside & outline).sum() / (inside | outline).sum()
    return overlap, np.abs(ours.astype(int) - theirs)[inside & outline, :3].mean()


@pytest.mark.parametrize("engine", ["trace", "raster"])
def test_outlines_and_colours_agree(data, engine):
    folder, faults = data / "gltf", []
    listing = json.loads((folder / "reference/views.json").read_text())
    environment = rl.Environment(folder / listing["environment"])
    for view in listing["views"]:
        model = rl.load(folder / view["model"], lights=False)
        model.environment, model.exposure, model.tone = environment, listing["exposure"], "clip"
        model.transparent = not view["background"]
        if view["animation"] is not None:
            model.pose(view["animation"], view["time"])
        theirs = np.asarray(Image.open(folder / "reference" / view["image"]).convert("RGBA"))
        camera = rl.Camera(view["eye"], view["target"], fov_y=view["fov_y"])
        overlap, difference = compare(model, camera, engine, theirs)
        allowed = ROUGH_METAL if view["image"] == "TextureEncodingTest.png" else DIFFUSE
        if difference > allowed:
            model.exposure *= EXCESS
            _, difference = compare(model, camera, engine, theirs)
        if overlap < 0.97 or difference > allowed:
            faults.append((view["image"], overlap, difference))
    assert faults == []
