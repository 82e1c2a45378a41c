import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from support import noise_texture, png
from trace_oracle import triangles_of

import raylume as rl
from raylume.formats.ply_elements import read_elements

pytestmark = pytest.mark.filterwarnings("error::raylume.RaylumeWarning", "error::RuntimeWarning")
CASES = Path(__file__).parents[1] / "cases/models"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
BOX = trimesh.creation.box((1, 2, 3))


def case(name):
    return rl.load(CASES / name).objects[0]


def area(mesh):
    a, b, c = triangles_of(mesh).transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def material_of(mesh):
    return mesh.materials[mesh.geometry.face_materials[0]]


@pytest.fixture
def mtl(write):
    def load(text):
        write("a.mtl", text)
        path = write("a.obj", f"mtllib a.mtl\n{TRIANGLE}usemtl a\nf 1 2 3")
        return material_of(rl.load(path).objects[0])

    return load


@pytest.mark.parametrize(
    ("name", "wanted"),
    {
        "comment_backslash.obj": 4,
        "blender_binary_mixed.ply": 5,
        "latin1_comment.ply": 4,
        "concave.ply": 3,
        "glued.off": 4,
    }.items(),
)
def test_areas(name, wanted):
    assert area(case(name)) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("name", "color", "settings"),
    [
        ("kd_black_blender", (0, 0, 0), {}),
        ("blender_alpha", (0, 1, 0), {"opacity": 0.9, "glass": 0}),
        ("blender_metallic", (1, 0, 0), {"metallic": 1, "mirror": 0}),
        ("kd_times_map", (1, 0, 0), {}),
        ("illum0", (0.5, 0.5, 0.5), {"shadeless": True}),
        ("halo", (0, 1, 0), {"opacity": 0.9}),
        ("mtl_continuation", (0, 1, 0), {}),
        ("two_libs", (0, 1, 0), {"opacity": 0.75, "texture": None}),
        ("map_d_only", (0, 1, 0), {"alpha": "blend"}),
    ],
)
def test_materials(name, color, settings):
    material = material_of(case(f"{name}.obj"))
    assert material.color.rgb == color
    assert {key: getattr(material, key) for key in settings} == settings


def test_maps_and_their_options():
    maps = {n: material_of(case(f"map_{n}.obj")).maps for n in ("ke", "scale", "exponent", "comment", "d_only")}  # fmt: skip
    assert maps["ke"].keys() == {"texture", "emission_map"}
    assert maps["scale"]["texture"][1].matrix.tolist() == [[0.5, 0, 0.5], [0, 0.5, 0]]
    assert maps["exponent"]["texture"][0] == maps["comment"]["texture"][0] == maps["ke"]["texture"][0]  # fmt: skip
    assert maps["d_only"]["texture"][0].pixels[0, 0, 3] == pytest.approx(102, abs=8)


def test_what_maya_and_blender_mean(mtl, write):
    write("grey #2.png", png(np.tile(np.arange(0, 80, 10), (8, 1))))
    write("blue.png", png(np.full((2, 2, 3), (128, 128, 255))))
    assert mtl("newmtl a\nKd 0 0 0\nmap_Kd -clamp on grey #2.png").color.rgb == (1, 1, 1)
    assert mtl("newmtl a\nKd 0 0 0\nKs 0.7 0.7 0.6").color.rgb == (0.7, 0.7, 0.6)
    lamp = mtl("newmtl a\nKe 8 4 0")
    assert (lamp.emission.rgb, lamp.emission_strength) == ((1, 0.5, 0), 8)
    red, green, _, _ = mtl("newmtl a\nbump grey #2.png").normal_map.pixels[4, 4]
    assert red < 120 and green == 128  # It rises to the right, so it faces left.
    metal = mtl("# Blender 4.2\nnewmtl a\nNs 640\nKa 0.7 0.7 0.7\nillum 3\nmap_Bump -bm 2 blue.png")
    assert (metal.metallic, metal.roughness, metal.normal_scale) == pytest.approx((0.7, 0.2, 2))
    assert metal.normal_map.pixels[0, 0].tolist() == [128, 128, 255, 255]
    assert mtl("newmtl a\nmap_Pr grey #2.png\nPm 0.5").metallic_roughness_map.pixels[0, 1, 1] == 10
    with pytest.warns(rl.RaylumeWarning, match="without disp, map_ks"):
        mtl("newmtl a\nmap_Ks blue.png\ndisp blue.png")


@pytest.mark.parametrize("engine", ["trace", "raster"])
def test_faces_back_to_back_each_show_their_own_front(engine):
    scene = rl.load(CASES / "two-sided.obj")
    for z, channel in ((3, 0), (-3, 2)):
        frame = rl.render(scene, rl.Camera((0, 0, z), (0, 0, 0)), size=(16, 16), engine=engine)
        assert (frame.rgb[6:10, 6:10].argmax(axis=-1) == channel).all()


def test_smoothing_groups_meet_at_hard_edges():
    mesh = case("sgroups.obj")
    normals = mesh.geometry.normals[mesh.faces].reshape(2, 6, 3)
    assert (normals[0] == (0, 0, 1)).all() and (normals[1] == (0, 1, 0)).all()


def test_what_a_ply_carries():
    for name in ("blender_uv_colour.ply", "diffuse_red.ply"):
        assert (case(name).geometry.colors == (0, 255, 0, 255)).all()
    mesh = case("meshlab_two_tex.ply")
    assert len({mesh.materials[n].texture for n in mesh.geometry.face_materials} - {None}) == 2
    wedged = case("wedge_normals.ply").geometry
    assert wedged.normals[0] == pytest.approx((0, 0.6, 0.8)) and wedged.uvs[3].tolist() == [0.5] * 2


@given(
    st.lists(st.lists(st.integers(0, 99), max_size=5), min_size=1, max_size=6),
    st.sampled_from([("ascii", ""), ("binary_little_endian", "<"), ("binary_big_endian", ">")]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_ply_lists_of_any_lengths(rows, form, ending):
    name, order = form
    header = f"ply\nformat {name} 1.0\nelement a {len(rows)}\nproperty short before\nproperty list uchar int b\nproperty float after\nend_header\n"
    numbers = [(10, len(row), *row, 0.5) for row in rows]
    body = b"".join(
        struct.pack(f"{order}hB{len(row) - 3}if", *row) if order else f"{' '.join(map(str, row))}{ending}".encode()
        for row in numbers
    )  # fmt: skip
    element = read_elements(Path(), header.replace("\n", ending).encode() + body)[0]["a"]
    counts, values = element.lists["b"]
    assert [part.tolist() for part in np.split(values, np.cumsum(counts))[:-1]] == rows
    assert element.table("before after").tolist() == [[10, 0.5]] * len(rows)


@pytest.mark.parametrize("name", ["nan.ply", "nan.stl"])
def test_bad_faces_are_counted_and_the_rest_drawn(name):
    with pytest.warns(rl.RaylumeWarning, match="1 of 3 faces are left out"):
        assert area(case(name)) == 4


def test_faces_with_no_area_and_what_windows_prints_for_nan(write):
    path = write(
        "a.obj", TRIANGLE + "v -1.#IND00 0 0\nv 2 0 0\nf 1 2 3\nf 1 2 4\nf 1 2 5\nf 1 2 5 3"
    )
    with pytest.warns(rl.RaylumeWarning, match="2 of 4 faces"):
        assert area(rl.load(path).objects[0]) == 1.5


RED_POINTS = {
    "a.obj": "v 0 0 0 1 0 0\nv 1 2 3 1 0 0",
    "a.xyz": "X,Y,Z,R,G,B\r\n0,0,0,255,0,0\r\n1,2,3,255,0,0\r\n",
    "b.xyz": "0,0 0,0 0,0 0,6 0,8 0 255 0 0\n1,0 2,0 3,0 0 0 1 255 0 0",
    "c.xyz": 'Scan 3\n"r";"g";"b";"x";"y";"z"\n"255";0;0;0;0;0\n255;0;0;1;2;3',
    "a.pts": "2\n0 0 0 17 255 0 0\n1 2 3 90 255 0 0\n",
    "a.off": "# a scan\nCOFF\n2 0 0\n0 0 0 255 0 0 255\n1 2 3 255 0 0 255\n",
    "a.ply": trimesh.PointCloud([(0, 0, 0), (1, 2, 3)], [(255, 0, 0)] * 2).export(file_type="ply"),
}


@pytest.mark.parametrize("name", RED_POINTS)
def test_point_clouds(name, write):
    (cloud,) = rl.load(write(name, RED_POINTS[name])).objects
    assert cloud.xyz.tolist() == [[0, 0, 0], [1, 2, 3]]
    assert (cloud.colors == (255, 0, 0, 255)).all()


def test_lines(write):
    ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty int x\nproperty int y\nproperty int z\nelement edge 2\nproperty int vertex1\nproperty int vertex2\nend_header\n0 0 0\n1 0 0\n0 1 0\n0 1\n1 2\n"
    stops = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    path = trimesh.path.Path3D([trimesh.path.entities.Line([0, 1, 2])], stops, process=False)
    for source in (write("a.obj", TRIANGLE + "l 1 2 -1"), write("a.ply", ply), path):
        assert rl.load(source).objects[0].segments.tolist() == [stops[:2], stops[1:]]


def test_off_keeps_colours_and_concave_faces(write):
    text = "OFF\n6 1 0\n2 1 0\n1 1 0\n1 2 0\n0 2 0\n0 0 0\n2 0 0\n\n6 0 1 2 3 4 5 0 0 1.0 # blue\n"
    (mesh,) = rl.load(write("model.dat", text)).objects
    assert area(mesh) == 3 and (mesh.geometry.colors == (0, 0, 255, 255)).all()


def test_stl_colours(write):
    data = bytearray(BOX.export(file_type="stl"))
    data[132:134] = struct.pack("<H", 0x8000 | 31)
    assert rl.load(write("a.stl", bytes(data))).objects[0].geometry.colors[0, :3].tolist() == [0, 0, 255]  # fmt: skip


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(("kind", "up"), [("dae", 1), ("3mf", 2), ("off", 1)])
def test_other_formats_load_whatever_their_name_and_are_refused_when_cut_short(kind, up, write):
    data = BOX.export(file_type=kind)
    scene = rl.load(write("model.dat", data))
    assert area(scene.objects[0]) == pytest.approx(22) and scene.up[up] == 1
    with pytest.raises(rl.RaylumeError, match=f"a.{kind}"):
        rl.load(write(f"a.{kind}", data[: len(data) * 2 // 3]))


COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>maps/a%20b.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="s"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="t"><sampler2D><source>s</source></sampler2D></newparam>
<technique sid="c"><lambert><diffuse><texture texture="t" texcoord="u"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh><source id="p"><float_array id="f" count="9">0 0 0 1 0 0 0 1 0</float_array>
<technique_common><accessor source="#f" count="3" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
<triangles count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><p>2 1 0</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="m" target="#m"/></technique_common></bind_material></instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def test_collada_with_its_pictures_loose_or_zipped(write):
    files = {"a.dae": COLLADA, "maps/a b.png": png(noise_texture(1))}
    with pytest.warns(rl.RaylumeWarning, match="a b.png"):
        rl.load(loose := write("a.dae", COLLADA))
    archive = write("elsewhere/a.zae", zipped(files))
    write("maps/a b.png", files["maps/a b.png"])
    for scene in map(rl.load, (loose, archive)):
        assert scene.up == (0, 0, 1)
        assert [(m.material.texture.width, m.material.one_sided) for m in scene.objects] == [(16, True)] * 2  # fmt: skip


def test_a_skinned_collada_mesh_stands_in_the_pose_that_it_was_bound_in(write):
    controllers = """<library_controllers><controller id="blend"><morph source="#g"/></controller>
    <controller id="c"><skin source="#blend">
    <bind_shape_matrix>2 0 0 5 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix></skin></controller>
    </library_controllers><library_visual_scenes>"""
    text = COLLADA.replace("<library_visual_scenes>", controllers).replace('url="#g"', 'url="#c"')
    write("maps/a b.png", png(noise_texture(1)))
    scene = rl.load(write("a.dae", text.replace("instance_geometry", "instance_controller")))
    assert np.allclose(scene.bounds, [(5, 0, 0), (7, 2, 0)]) and scene.up == (0, 0, 1)
    assert scene.objects[0].material.texture.width == 16


def test_3mf_colours_of_objects_triangles_and_corners(write):
    def thing(number, settings, *triangles):
        corners = (
            '<vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/>'
        )
        faces = "".join(f'<triangle v1="0" v2="1" v3="2" {each}/>' for each in triangles)
        mesh = f"<mesh><vertices>{corners}</vertices><triangles>{faces}</triangles></mesh>"
        return f'<object id="{number}" name="n{number}" {settings}>{mesh}</object>'

    model = f"""<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
    xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"><resources>
    <basematerials id="1"><base name="a" displaycolor="#FF0000"/><base name="b" displaycolor="#00FF00FF"/></basematerials>
    <m:colorgroup id="2"><m:color color="#0000FF"/><m:color color="#102030"/></m:colorgroup>
    {thing(3, 'pid="1" pindex="1"', "", 'p1="0"', 'pid="2" p1="0" p2="1" p3="0"')}
    {thing(4, "", "")}{thing(5, 'pid="2" pindex="1"', "")}
    </resources><build><item objectid="5"/><item objectid="4"/><item objectid="3"/></build></model>"""
    scene = rl.load(write("a.3mf", zipped({"3D/3dmodel.model": model})))
    red, green, blue, dark = [255, 0, 0], [0, 255, 0], [0, 0, 255], [16, 32, 48]
    assert scene["n3"].geometry.colors[:, :3].tolist() == [green] * 3 + [red] * 3 + [
        blue,
        dark,
        blue,
    ]
    assert scene["n4"].geometry.colors is None
    assert scene["n5"].geometry.colors[:, :3].tolist() == [dark] * 3


def test_instances_that_multiply_are_refused_at_once(write):
    nodes = "".join(f'<node id="a{n}">' + f'<instance_node url="#a{n + 1}"/>' * 2 + "</node>" for n in range(40))  # fmt: skip
    parts = "".join(f'<object id="{n}">' + f'<component objectid="{n + 1}"/>' * 2 + "</object>" for n in range(40))  # fmt: skip
    dae = COLLADA.replace('<node id="n">', nodes + '<node id="a40">')
    for path in write("a.dae", dae), write("a.3mf", zipped({"3D/3dmodel.model": parts})):
        with pytest.raises(rl.RaylumeError, match=r"objects: .* past the limit"):
            rl.load(path)


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.dat", b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c", "an FBX file"),
        ("a.dat", "; FBX 7.4.0 project file\nVersion = 1", "an FBX file"),
        ("a.blend", b"\x28\xb5\x2f\xfd\xff", "a Blender file"),
        ("a.dat", zipped({"a.usdc": "PXR-USDC"}), "a USD file"),
        ("a.dat", '<?xml version="1.0"?>\n<X3D profile="Full">', "a VRML or X3D file"),
        ("a.STEP", "ISO-10303-21;\nHEADER;\n#1 = A;", "a STEP file"),
        ("a.zip", zipped({"a.txt": "a"}), "a ZIP archive"),
        ("a.png", png(noise_texture(1)), "a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_we_lack_is_named(name, content, what, write):
    with pytest.raises(rl.RaylumeError, match=what):
        rl.load(write(name, content))
