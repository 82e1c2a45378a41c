"""Environments, their files, exposure and tone."""

import pickle

import numpy as np
import OpenEXR
import pytest
from PIL import Image
from support import raylume, room

import raylume as rl

ENGINES = "trace", "raster"
WHITE = np.ones((1, 1, 3))
SKY = np.random.default_rng(0).integers(128, 256, (8, 16, 3)) / 32


def hdr(light, size=b"-Y %d +X %d", is_packed=False):
    """Of values that are 128 to 255 thirty-seconds."""
    rgbe = np.dstack([light * 32, np.full(light.shape[:2], 131)]).astype(np.uint8)
    width = rgbe.shape[1]
    rows = [row.tobytes() for row in rgbe]
    if is_packed:
        literals = [b"".join(bytes([width, *row[:, n]]) for n in range(3)) for row in rgbe]
        rows = [bytes([2, 2, 0, width]) + row + bytes([128 + width, 131]) for row in literals]
    header = b"#?RADIANCE\n# made by hand\nFORMAT=32-bit_rle_rgbe\n\n" + size % rgbe.shape[:2]
    return header + b"\n" + b"".join(rows)


def seen_toward(scene, direction, engine, output="linear"):
    camera = rl.Camera((0, 0, 0), direction, fov=0.1)
    frame = rl.render(scene, camera, size=(1, 1), outputs=("color", "linear"), engine=engine)
    return getattr(frame, output)[0, 0]


def test_files_hold_what_was_written(write, tmp_path):
    for content in (
        hdr(SKY),
        hdr(SKY, is_packed=True),
        hdr(SKY[::-1, ::-1], b"+Y %d -X %d"),
        hdr(SKY.transpose(1, 0, 2), b"+X %d -Y %d"),
    ):
        assert (rl.Environment(write("a.hdr", content)).pixels == SKY).all()
    for kind in (np.float16, np.float32):
        OpenEXR.File({}, {"RGB": SKY.astype(kind)}).write(str(tmp_path / "a.exr"))
        assert (rl.Environment(tmp_path / "a.exr").pixels == SKY).all()


def test_what_is_not_an_environment_is_refused(write, tmp_path):
    OpenEXR.File({}, {"Z": np.ones((2, 2), np.float32)}).write(str(tmp_path / "depth.exr"))
    for source, message in [
        (write("short.hdr", hdr(SKY, is_packed=True)[:-3]), "short.hdr: .*cut short"),
        (write("plain.hdr", hdr(SKY)[:-3]), "cut short"),
        (write("vast.hdr", b"#?RGBE\n\n-Y 16000 +X 16000\n"), "past the limit"),
        (write("a.png", b"\x89PNG"), "must be a Radiance"),
        (write("bad.exr", b"v/1\x01" + bytes(40)), "damaged OpenEXR"),
        (tmp_path / "depth.exr", "R, G and B"),
        ("studoi", "studoi: cannot read"),
        (WHITE * np.nan, "from 0 to"),
        (-WHITE, "from 0 to"),
        (np.ones((4, 8, 3), np.uint8), "not bytes"),
        (np.ones(3), "shape"),
    ]:
        with pytest.raises(rl.RaylumeError, match=message):
            rl.Scene([], environment=source)


def test_damaged_files_raise_only_our_error(write):
    random, whole = np.random.default_rng(1), hdr(SKY, is_packed=True)
    for _ in range(200):
        content = bytearray(whole)
        content[random.integers(len(whole))] = random.integers(256)
        try:
            assert rl.Environment(write("a.hdr", bytes(content))).pixels.min() >= 0
        except rl.RaylumeError:
            continue


@pytest.mark.parametrize("engine", ENGINES)
def test_the_sky_is_the_environment_in_its_stated_orientation(engine):
    scene = rl.Scene([], environment=SKY)
    upright = rl.Scene([], environment=SKY, up=(0, 0, 1))
    turned = rl.Scene([], environment=rl.Environment(SKY, rotation=90, strength=2))
    for row, column in ((0, 0), (2, 5), (4, 15), (6, 9)):
        tilt, turn = (row + 0.5) * np.pi / 8, (column + 0.5) * np.pi / 8 - np.pi
        x, y, z = np.sin(tilt) * np.cos(turn), np.cos(tilt), np.sin(tilt) * np.sin(turn)
        expected = pytest.approx(SKY[row, column], rel=0.005)
        assert seen_toward(scene, (x, y, z), engine) == expected
        assert seen_toward(upright, (x, -z, y), engine) == expected
        assert seen_toward(turned, (z, y, -x), engine) / 2 == expected
    scene.sky = "red"
    assert seen_toward(scene, (1, 0, 0), engine).tolist() == [1, 0, 0]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_environment_comes_and_goes_and_replaces_only_what_was_not_given(engine):
    wall = rl.Plane((0, 0, -1), (0, 0, 1), "white")
    scene = rl.Scene([wall])
    before = seen_toward(scene, (0, 0, -1), engine).copy()
    for level in (0.25, 3):
        scene.environment = WHITE * level
        assert seen_toward(scene, (0, 0, -1), engine) == pytest.approx([level] * 3, rel=0.005)
    copied = pickle.loads(pickle.dumps(scene))
    assert seen_toward(copied, (0, 0, -1), engine) == pytest.approx([3] * 3, rel=0.005)
    scene.environment = None
    assert seen_toward(scene, (0, 0, -1), engine) == pytest.approx(before)
    given = rl.Scene([wall], [rl.Sun((0, 0, -1))], ambient=0.5, environment=WHITE * 2)
    assert seen_toward(given, (0, 0, -1), engine) == pytest.approx([3.5] * 3, rel=0.005)


@pytest.mark.parametrize("engine", ENGINES)
def test_tone_keeps_colours_true_and_leaves_linear_light_alone(engine):
    scene = rl.Scene([], environment=WHITE)
    for color in ("#c87852", "#58b070", "#969696"):
        wall = scene.add(rl.Plane((0, 0, -1), (0, 0, 1), rl.Material(color, roughness=0.3)))
        levels = seen_toward(scene, (0, 0, -1), engine, "rgb").tolist()
        assert levels == pytest.approx(wall.material.color.levels, abs=5)
        scene.remove(wall)
    scene.environment = WHITE * (8, 4, 1)
    red, green, blue = seen_toward(scene, (0, 0, -1), engine, "rgb")
    assert 255 >= red > green > blue > 128
    scene.tone = "clip"
    assert seen_toward(scene, (0, 0, -1), engine, "rgb").tolist() == [255] * 3
    scene.exposure = 1 / 16
    assert seen_toward(scene, (0, 0, -1), engine, "rgb") == pytest.approx((188, 137, 71), abs=1)
    assert seen_toward(scene, (0, 0, -1), engine) == pytest.approx((8, 4, 1))


def test_in_a_level_it_is_the_sky_and_lights_things_but_not_walls():
    level = rl.GridLevel(room(5, 5), {1: "gray"}, start=(1.5, 2.5, 0))
    level.add(rl.Sphere((3, 2.5, 0.5), 0.3, rl.Material((0.5, 0.5, 0.5), roughness=1, specular=0)))
    level.ceiling = None
    options = {"size": (32, 64), "outputs": ("color", "ids"), "engine": "trace"}
    before = rl.render(level, **options)
    level.environment = WHITE * (1, 0.5, 0)
    after = rl.render(level, **options)
    assert (after.rgb[after.ids == 1] == before.rgb[after.ids == 1]).all()
    assert after.rgb[32, 16] == pytest.approx((188, 137, 0), abs=4)
    assert after.rgb[0, 16].tolist() == pytest.approx([255, 188, 0], abs=1)
    level.remove(level.things[0])
    assert rl.render(level, size=(32, 64)).rgb[0, 16] == pytest.approx((255, 188, 0), abs=1)


def test_a_scene_file_has_the_same_settings(write):
    write("sky.hdr", hdr(SKY))
    text = """
        environment = { map = "sky.hdr", rotation = 30 }
        exposure = 0.5
        tone = "clip"
        [[lights]]
        type = "spot"
        position = [0, 2, 0]
        direction = [0, -1, 0]
        angle = 20
        [[objects]]
        type = "sphere"
        center = [0, 0, 0]
        radius = 1
        material = { metallic = 1, specular_color = "red", sampler = { wrap = "clamp" } }
    """
    scene = rl.load(write("a.toml", text))
    assert scene.environment == rl.Environment(SKY, rotation=30)
    assert (scene.exposure, scene.tone, scene.lights[0].angle) == (0.5, "clip", 20)
    expected = rl.Material(metallic=1, specular_color="red", sampler=rl.Sampler("clamp"))
    assert scene.objects[0].material == expected
    with pytest.raises(rl.RaylumeError, match=r"line 2: environment: .*cannot read"):
        rl.load(write("a.toml", text.replace("sky.hdr", "lost.hdr")))


def test_the_command_alone_draws_a_model_in_the_studio_with_smooth_edges(tmp_path):
    import trimesh

    ball = trimesh.creation.icosphere()
    paint = trimesh.visual.material.PBRMaterial(baseColorFactor=(255, 140, 20), metallicFactor=1)
    paint.roughnessFactor = 0.3
    ball.visual = trimesh.visual.TextureVisuals(material=paint)
    ball.export(tmp_path / "ball.glb")

    def drawn(*options):
        result = raylume(
            "render", "ball.glb", "-o", "a.png", "--size", "64x64", *options, cwd=tmp_path
        )
        assert result.returncode == 0, result.stderr
        return np.asarray(Image.open(tmp_path / "a.png").convert("RGBA")).astype(int)

    usual, dim = drawn(), drawn("--transparent", "--exposure", 0.25)
    red, green, blue, _ = usual[dim[..., 3] == 255].mean(axis=0)
    assert red > 150 > green - 20 > blue
    assert usual[0, 0].min() > 200
    assert len(np.unique(dim[..., 3])) > 5
    assert dim[32, 32, 0] < usual[32, 32, 0] - 40
