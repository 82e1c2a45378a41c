"""What a type checker makes of users' programs."""

import inspect
import re
from pathlib import Path

import pytest
from support import python

import raylume as rl
from raylume.formats import amiga, gltf, loading, quake
from raylume.formats.quake import models
from raylume.scenes import keywords
from raylume.scenes.editable import settings_of
from raylume.scenes.keys import _CAMERA_CHECKS, _NOT_BLENDED
from raylume.scenes.things import Part

ROOT = Path(__file__).parents[2]
START = """\
import raylume as rl
from raylume.typing import Engine, Output
ball, sun = rl.Sphere((0, 0, 0), 1), rl.Sun((0, -1, 0))
scene, camera = rl.Scene([ball], [sun]), rl.Camera((0, 0, 5), (0, 0, 0))
walker, frame = rl.Walker(scene, (0, 9, 0)), rl.render(scene, size=(8, 8))
"""
# Each line is a program twice over: right, and with a mistake.
LINES = """\
rl.Sun((0, -1, 0), «intensity|intensty»=3)
rl.SpotLight((0, 0, 0), (0, -1, 0), «falloff|fallof»=3)
rl.PointLight((0, 0, 0), intensity=«3|"3"»)
rl.Sphere((0, 0, 0), 1, «rotation|rotate»=(0, 9, 0))
rl.«Sphere|Ball»((0, 0, 0), 1)
ball.instance(«position|positon»=(1, 2, 3), radius=2)
sun.instance(«intensity|intensty»=2)
rl.Group([ball]).instance(«id|ids»=2, material="red")
rl.Key(1, sun, «intensity|intensty»=2)
rl.Key(1, «"camera"|"camra"», eye=(1, 2, 3))
rl.Material("red", «roughness|roughnes»=0.5)
rl.Material(alpha=«"blend"|"blended"»)
rl.Material().replace(«roughness|roughnes»=0.5).replace(color="red").maps
rl.Material().replace(alpha=«"blend"|"blended"»)
rl.Sampler(("clamp", «"mirror"|"mirrored"»))
rl.Scene([], tone=«"neutral"|"nuetral"»)
rl.Scene([], encoding=«"srgb"|"sRGB"»)
scene.replace(«transparent|transparant»=True, camera=None)
scene.replace(tone=«"clip"|"none"»)
scene.tone = «"clip"|"none"»
scene.«ambient|ambiant» = 0.5
sun.«intensity|intensty» = 2
camera.replace(«fov|fovx»=40, eye=(1, 2, 3))
rl.Camera.from_angles((0, 0, 0), 90, «fov_y|fovy»=40)
rl.Camera.orthographic((0, 0, 1), (0, 0, 0), 2, «near|close»=1)
rl.Cameras([(0, 0, 1)], (0, 0, 0), «fov|fovv»=40)
rl.load("a.glb", «animation|animaton»=0)
rl.load("a.bsp", step=«"exact"|"precise"»)
rl.render(scene, size=(8, 8), outputs=(«"depth"|"dpeth"»,))
rl.render(scene, size=(8, 8), outputs=«"depth"|"dpeth"»)
rl.render(scene, size=(8, 8), engine=«"raster"|"rasterise"»)
rl.render_batch(scene, [camera], size=(8, 8), outputs=["color", «"ids"|"id"»])
rl.render_batch(scene, [camera], size=(8, 8), engine=«"path"|"paths"»)
frame.only((«"color"|"colour"»,))
frame.«depth|dpeth»
rl.one_bit(frame, «"blue"|"bleu"»).mask
rl.sprite_table(scene, outline=«"white"|"red"»)
rl.animate(scene, "a.gif", size=(8, 8), move=«"turntable"|"spin"»)
rl.animate(scene, "a.gif", size=(8, 8), engine=«"trace"|"ray"», dither="blue")
walker.keys = [«"gold"|"bronze"»]
engine: Engine = «"cast"|"caster"»
outputs: tuple[Output, ...] = («"normals"|"normal"»,)
"""


@pytest.mark.thorough
def test_mypy_finds_every_mistake_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    for name, kept in ("right.py", r"\1"), ("wrong.py", r"\2"):
        (tmp_path / name).write_text(START + re.sub(r"«(.*?)\|(.*?)»", kept, LINES))
    programs = "right.py", "wrong.py", *ROOT.glob("examples/*.py")
    report = python("-m", "mypy", "--ignore-missing-imports", *programs, cwd=tmp_path).stdout
    first = START.count("\n") + 1
    expected = {f"wrong.py:{first + number}" for number in range(LINES.count("\n"))}
    assert set(re.findall(r"(?m)^(.*?): error", report)) == expected, report


def test_no_public_function_takes_keywords_that_are_not_spelt_out():
    public = [getattr(rl, name) for name in rl.__all__]
    methods = [
        member
        for kind in filter(inspect.isclass, public)
        for name, member in inspect.getmembers(kind, inspect.isroutine)
        if (name == "__init__" or name[0] != "_") and hasattr(member, "__code__")
    ]
    loose = {
        function.__qualname__
        for function in [*filter(inspect.isfunction, public), *methods]
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind == parameter.VAR_KEYWORD and "Any" in str(parameter.annotation)
    }
    assert loose == {"Material.replace"}  # A type checker sees the constructor in its place.


def test_the_keywords_that_are_spelt_out_are_those_that_are_taken():
    def arguments(function):
        return set(inspect.signature(function).parameters)

    parts = [v for v in vars(rl).values() if inspect.isclass(v) and issubclass(v, Part)]
    settings = {name for kind in parts for name in settings_of(kind)}
    readers = amiga.read, gltf.read, quake.read, models.read
    for typed, taken in {
        keywords.CameraSettings: arguments(rl.Camera),
        keywords.SceneSettings: arguments(rl.Scene.__init__) - {"self"},
        keywords.LampSettings: set(rl.PointLight.__init__.__kwdefaults__),
        keywords.PartSettings: settings,
        keywords.KeyValues: settings - _NOT_BLENDED | set(_CAMERA_CHECKS),
        loading.Options: {name for read in readers for name in read.__kwdefaults__},
    }.items():
        assert set(typed.__annotations__) == taken
