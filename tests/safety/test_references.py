"""A file reaches only the files that it should, and each of those once."""

import json
import os
import warnings

import bsp_builder
import numpy as np
import pytest
from support import noise_texture, png, raylume

import raylume as rl
from raylume import reading
from raylume.formats import toml_scene

TRIANGLE = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]]).tobytes()
OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"
PICTURE = png(noise_texture(0))
TILESET = '<tileset name="t" tilewidth="16" tileheight="16"><image source="{}"/></tileset>'
TMX = (
    '<map tilewidth="16" tileheight="16">{}<layer name="wall" width="2" height="1">'
    '<data encoding="csv">{},0</data></layer>{}</map>'
)
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege")


def gltf(uri):
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": uri, "byteLength": 36}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "accessors": [accessor | {"min": [0, 0, 0], "max": [1, 1, 0]}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        }
    )


def including(name, times=1, more=""):
    return f'[[objects]]\ntype = "mesh"\nfile = "{name}"\n{more}\n' * times


@needs_links
@pytest.mark.parametrize(
    "uri",
    [
        "../private/note",
        "..%2Fprivate%2Fnote",
        "..\\PRIVATE\\note",
        "{}/private/note",
        "link",
        "folder/note",
        "../in-too/note",
    ],
)
def test_raw_bytes_come_only_from_the_models_folder_or_the_root(uri, write, tmp_path):
    secret, _ = write("private/note", TRIANGLE), write("in-too/note", TRIANGLE)
    model = write("in/model.gltf", gltf(uri.format(tmp_path)))
    (tmp_path / "in/link").symlink_to(secret)
    (tmp_path / "in/folder").symlink_to(secret.parent)
    for file in model, write("scene.toml", including("in/model.gltf")):
        with pytest.raises(rl.RaylumeError, match=r"outside .*--root"):
            rl.load(file)
        assert len(rl.load(file, root=tmp_path).objects) == 1


@needs_links
def test_a_model_is_at_home_in_a_linked_folder(write, tmp_path):
    write("real/model.gltf", gltf("below/data"))
    write("real/below/data", TRIANGLE)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    for root in None, tmp_path / "link", tmp_path / "real":
        assert len(rl.load(tmp_path / "link/model.gltf", root=root).objects) == 1


REFERRERS = {
    "a level's texture": ('map = "#."\nfloor = "{}"', PICTURE),
    "a scene's texture": ('objects = []\nsky = {{ panorama = "{}" }}', PICTURE),
    "an included model": (including("{}"), OBJ),
    "a library": ("mtllib {}\n" + OBJ, "newmtl m\nKd 1 0 0"),
    "a tile sheet": (TMX.format(TILESET, 1, ""), PICTURE),
    "a tileset": (TMX.format('<tileset firstgid="1" source="{}"/>', 0, ""), "<tileset/>"),
    "a template": (
        TMX.format("", 0, '<objectgroup><object template="{}"/></objectgroup>'),
        "<template><object/></template>",
    ),
}


@needs_links
@pytest.mark.filterwarnings("error::raylume.RaylumeWarning")
@pytest.mark.parametrize("reference", ["../out/other.x", "link.x"])
@pytest.mark.parametrize("kind", REFERRERS)
def test_the_root_confines_every_reader(kind, reference, write, tmp_path):
    text, content = REFERRERS[kind]
    file, other = write("in/file", text.format(reference)), write("out/other.x", content)
    (tmp_path / "in/link.x").symlink_to(other)
    with reading.noting_outside_files() as outside:
        kept = rl.load(file)  # A picture that is in memory must be refused too.
    assert kept and outside == [other.resolve()]
    assert rl.load(file, root=str(tmp_path))
    with pytest.raises((rl.RaylumeError, rl.RaylumeWarning), match=r"outside .*--root"):
        rl.load(file, root=file.parent)


@needs_links
def test_a_quake_maps_surroundings_are_confined(write, tmp_path):
    file = write("game/maps/m.bsp", bsp_builder.room())
    palette = write("private", bsp_builder.GREYS)
    (tmp_path / "game/gfx").mkdir()
    (tmp_path / "game/gfx/palette.lmp").symlink_to(palette)
    with pytest.raises(rl.RaylumeError, match="outside"):
        rl.load(file)
    assert rl.load(file, root=tmp_path).palette.tobytes() == bsp_builder.GREYS
    with pytest.warns(rl.RaylumeWarning, match="palette.lmp is not used"):
        assert rl.load(file, root=file.parent).palette.tobytes() != bsp_builder.GREYS
    with warnings.catch_warnings(action="ignore"):  # What the user names is no reference.
        named = rl.load(file, root=file.parent, palette=palette)
    assert named.palette.tobytes() == bsp_builder.GREYS


@pytest.mark.parametrize("root", ["nowhere", "", 3, "a\0"])
def test_a_root_is_a_folder(root):
    with pytest.raises(rl.RaylumeError, match="root"):
        rl.load("example:dungeon", root=root)


def test_export_names_what_it_embeds_from_outside(write, tmp_path):
    picture, _ = write("art/wall.png", PICTURE), write("in/floor.png", PICTURE)
    level = write("in/a.toml", 'map = "#."\nfloor = "floor.png"\nlegend."#" = "../art/wall.png"')
    result = raylume("export", level, "-o", tmp_path / "a.html", "--root", level.parent)
    assert result.returncode == 2 and not (tmp_path / "a.html").exists()
    result = raylume("export", level, "-o", tmp_path / "a.html")
    assert result.returncode == 0
    assert str(picture.resolve()) in result.stderr and "floor.png" not in result.stderr


@pytest.mark.parametrize("spelling", ["{}.toml", "./{}.TOML"])
def test_includes_that_multiply_are_refused_before_any_is_built(spelling, write, monkeypatch):
    write("0.toml", including("a.obj", 10))
    write("a.obj", OBJ)
    files = [write(f"{n}.toml", including(spelling.format(n - 1), 10)) for n in range(1, 7)]
    assert len(rl.load(files[1]).objects) == 1000
    many_keys = "keys = [" + "{ time = 0, scale = 1 }," * 200 + "]"
    monkeypatch.delattr(toml_scene, "_meshes")
    with pytest.raises(rl.RaylumeError, match=r"objects: .* past the limit"):
        rl.load(files[-1])
    with pytest.raises(rl.RaylumeError, match=r"keys .* past the limit"):
        rl.load(write("keys.toml", including("3.toml", 1, many_keys)))


def test_a_circle_of_includes_and_an_included_level_are_refused(write):
    with pytest.raises(rl.RaylumeError, match="included in one another"):
        rl.load(write("a.toml", including("a.toml", 50)))
    write("level.toml", 'map = "#."')
    with pytest.raises(rl.RaylumeError, match="cannot be included"):
        rl.load(write("b.toml", including("level.toml")))
