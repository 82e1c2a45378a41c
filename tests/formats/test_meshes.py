import numpy as np
import pytest
import trimesh
from support import noise_texture, png, python
from trace_oracle import triangles_of

import raylume as rl

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def triangles(scene):
    return np.concatenate(
        [triangles_of(mesh) for mesh in scene.objects if isinstance(mesh, rl.Mesh)]
    )


def area(scene):
    a, b, c = triangles(scene).transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def test_negative_indices_count_from_their_own_line(write):
    text = TRIANGLE + "f -3 -2 -1\nv 0 0 1\nv 1 0 1\nv 0 1 1\nf -3 -2 -1"
    assert triangles(rl.load(write("a.obj", text)))[:, 0, 2].tolist() == [0, 1]


def test_a_concave_polygon_keeps_its_area(write):
    outline = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    text = "".join(f"v {x} {y} {x}\n" for x, y in outline) + "f 1 2 3 4 5 6\n"
    assert area(rl.load(write("a.obj", text))) == pytest.approx(3 * 2**0.5)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# é\r\nv\t0 0 0 \r\n\r\n  v 1.0e0 0 0 # two\r\nv 0 +1 0 1\r\nf 1 2 \\\r\n 3",
        TRIANGLE + "vt 0 0\nvn 0 0 1\ng a\ns 1\nl 1 2\nf 1/1/1 2//1 3/1\n",
        TRIANGLE.replace("\n", "\r") + "f 1/7/ 2/8/ 3/9/\r",
    ],
)
def test_an_obj_as_tools_and_people_write_it(text, write):
    assert triangles(rl.load(write("A b.OBJ", text))).tolist() == [
        [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    ]


def test_materials_and_what_is_missing(write):
    write("Maps/A b.png", png(noise_texture(1)))
    write(
        "a.mtl",
        "newmtl red\r\n\tKd 1 0 0\nnewmtl art\nmap_Kd -s 1 1 1 .\\maps\\a b.png\nnewmtl lost\nmap_Kd gone.png",
    )
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in ("red", "art", "lost"))
    with pytest.warns(rl.RaylumeWarning, match="gone.png"):
        (mesh,) = rl.load(write("a.obj", "mtllib a.mtl\n" + TRIANGLE + faces)).objects
    red, art, lost = (mesh.materials[n] for n in mesh.geometry.face_materials)
    assert (red.color.rgb, art.texture.width, lost.texture) == ((1, 0, 0), 16, None)
    with pytest.warns(rl.RaylumeWarning, match="b.mtl"):
        assert area(rl.load(write("b.obj", "mtllib b.mtl\n" + TRIANGLE + faces))) == 1.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIANGLE + "f 1 2 4", "line 4: a vertex index is out of range"),
        (TRIANGLE + "f 0 1 2", "line 4: a vertex index"),
        (TRIANGLE + "f -4 1 2", "line 4: a vertex index"),
        (TRIANGLE + "f 1 2", "line 4: .*cut short"),
        (TRIANGLE + "v 1,5 2 0\nf 1 2 3", "line 4: .*not a list of numbers"),
        ("mtllib a.mtl\n", "empty"),
    ],
)
def test_a_bad_obj_names_the_line(text, message, write):
    with pytest.raises(rl.RaylumeError, match=f"a.obj: .*{message}"):
        rl.load(write("a.obj", text))


BOX = trimesh.creation.box((1, 2, 3))
EXPORTS = {
    "a.stl": b"solid" + BOX.export(file_type="stl")[5:],
    "b.stl": BOX.export(file_type="stl_ascii").encode(),
    "a.ply": BOX.export(file_type="ply"),
    "b.ply": BOX.export(file_type="ply", encoding="ascii"),
    "a.glb": BOX.export(file_type="glb"),
    "a.gltf": trimesh.exchange.gltf.export_gltf(BOX.scene(), embed_buffers=True)["model.gltf"],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format_loads_whatever_its_name_and_is_refused_when_cut_short(name, write):
    assert area(rl.load(write("model.dat", EXPORTS[name]))) == pytest.approx(22)
    for share in (0.3, 0.6, 0.9):
        with pytest.raises(rl.RaylumeError, match=name):
            rl.load(write(name, EXPORTS[name][: int(len(EXPORTS[name]) * share)]))


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
@pytest.mark.parametrize("name", ["b.stl", "b.ply"])
def test_text_models_take_any_line_ending(name, ending, write):
    assert area(rl.load(write(name, EXPORTS[name].replace(b"\n", ending)))) == pytest.approx(22)


def test_a_text_ply_is_known_to_be_cut_short_however_its_header_is_spaced(write):
    whole = EXPORTS["b.ply"].replace(b"format ascii", b"format\t ascii")
    with pytest.raises(rl.RaylumeError, match="it should hold 20 rows"):
        rl.load(write("b.ply", whole[:-30]))


def test_a_trimesh_object_is_framed_and_lit_at_any_shape():
    for size in ((90, 30), (30, 90)):
        frame = rl.render(BOX, size=size, outputs=("color", "ids"))
        assert (frame.ids[[0, -1]] < 0).all() and (frame.ids[:, [0, -1]] < 0).all()
        assert frame.rgb[frame.ids == 0].min() > 80


@pytest.mark.parametrize(
    ("vertices", "faces"),
    [
        (np.eye(3), [(0, 1, 3)]),
        (np.eye(3), [(0, 1, -1)]),
        (np.eye(3) * np.nan, [(0, 1, 2)]),
        (np.eye(3), []),
        ([], [(0, 1, 2)]),
        (np.eye(2), [(0, 1, 1)]),
    ],
)
def test_bad_arrays_are_refused(vertices, faces):
    with pytest.raises(rl.RaylumeError):
        rl.Mesh(vertices, faces)


def test_it_renders_with_no_display_and_no_pygame(write):
    code = "import sys, raylume as rl; print(rl.render(rl.load(sys.argv[1]), size=(9, 9), outputs='ids').ids.max(), 'pygame' in sys.modules)"
    assert (
        python("-c", code, write("a.glb", EXPORTS["a.glb"]), env={"DISPLAY": None}).stdout
        == "0 False\n"
    )


@pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning")
def test_real_models(data):
    assert area(rl.load(data / "meshes/obj/CornellBox-Original.obj")) == pytest.approx(
        26.192, abs=0.001
    )
    assert area(rl.load(data / "meshes/obj/concave_polygon.obj")) == pytest.approx(
        0.2455, abs=0.0001
    )
    counts = {
        "obj/spider/spider.obj": 1368 - 56,  # Those have no area.
        "stl/angle_block.STL": 704,
        "stl/multibody.stl": 32,
        "ply/cube_uv.ply": 12,
        "gltf/CesiumMilkTruck.glb": 3624,
        "gltf/NegativeScaleTest.glb": 7724,
    }
    assert {name: len(triangles(rl.load(data / "meshes" / name))) for name in counts} == counts
    for path in data.glob("meshes/**/*"):
        if path.suffix.lower() in (".obj", ".stl", ".ply", ".glb", ".gltf"):
            scene = rl.load(path)
            assert (rl.render(scene, size=(96, 96), outputs="ids").ids >= 0).any(), path
            assert scene.up[2] == (path.suffix.lower() == ".stl" or "viking" in path.name), path
