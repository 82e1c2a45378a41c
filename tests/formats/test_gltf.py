import io
from pathlib import Path

import numpy as np
import pytest
from gltf_builder import QUAD, QUAD_INDICES, QUAD_UVS, Gltf, draco_quad, meshopt_quad, quad, turn
from PIL import Image
from support import noise_texture
from trace_oracle import triangles_of

import raylume as rl

pytestmark = pytest.mark.filterwarnings("error::raylume.RaylumeWarning", "error::RuntimeWarning")
CASES = Path(__file__).parents[1] / "cases/gltf"
RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)


@pytest.fixture
def load(write):
    return lambda file, **options: rl.load(write("a.glb", file.glb()), **options)


def case(name):
    return rl.load(CASES / f"{name}.gltf")


def quarters(mesh, name="texture"):
    """What a map holds in the middle of each quarter of a quad, by the settings that it was given."""
    texture, sampler = mesh.material.maps[name]
    uvs = (mesh.geometry.uvs, mesh.geometry.second_uvs)[sampler.uv_set]
    plane = np.linalg.lstsq(np.c_[mesh.vertices[:, :2], np.ones(4)], uvs)[0]
    middles = np.array([(-0.5, 0.5, 1), (0.5, 0.5, 1), (-0.5, -0.5, 1), (0.5, -0.5, 1)]) @ plane
    uv = np.c_[middles, np.ones(4)] @ sampler.matrix.T
    u, v = (uv.clip(0.001, 0.999) if sampler.wrap[0] == "clamp" else uv % 1).T
    rows, columns = np.int_((1 - v) * texture.height), np.int_(u * texture.width)
    return list(map(tuple, texture.pixels[rows, columns, :3].tolist()))


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("quantised_position", (-1, -1, 0), (1, 1, 0)),
        ("sparse", (-1, -1, 0), (1, 5, 0)),
        ("morph_default", (-1, 2, 0), (1, 4, 0)),
        ("skin_bind_pose", (-1, -1, 0), (1, 1, 0)),
        ("fan_only", (-1, -1, 0), (1, 1, 0)),
        ("camera_with_child_mesh", (-1, -1, 0), (1, 1, 4)),
    ],
)
def test_vertices_land_where_the_file_puts_them(name, low, high):
    assert case(name).bounds == pytest.approx(np.array([low, high]), abs=1e-4)


@pytest.mark.parametrize("name", ["camera_child", "camera_no_aspect", "camera_with_child_mesh"])
def test_a_camera_is_placed_by_its_parents(name):
    camera = case(name).camera
    assert camera.eye == pytest.approx((0, 0, 7))
    assert camera.target[:2] == pytest.approx((0, 0)) and camera.target[2] < 7


def test_colours_are_amounts_of_light():
    assert case("vertex_colour_half").objects[0].geometry.colors[0, :3] == pytest.approx((188, 124, 63), abs=1)  # fmt: skip
    dark = case("factor_dark").objects[0].material.color
    assert dark.is_light and 0 < dark.rgb[0] < 1 / 255
    assert case("fan_only").objects[0].material.metallic == 1
    assert case("unlit").objects[0].material.shadeless


@pytest.mark.parametrize(
    ("name", "map", "colors"),
    [
        ("uv_u16", "texture", [RED, GREEN, BLUE, YELLOW]),
        ("texcoord1", "texture", [RED, GREEN, BLUE, YELLOW]),
        ("emissive_texture", "emission_map", [RED, GREEN, BLUE, YELLOW]),
        ("texture_transform", "texture", [YELLOW] * 4),
        ("wrap_clamp", "texture", [YELLOW] * 4),
    ],
)
def test_maps_lie_as_the_file_says(name, map, colors):
    assert quarters(case(name).objects[0], map) == colors


def test_a_texture_transform_is_the_specifications(load):
    transform = {"offset": [0.3, 0.1], "rotation": 0.4, "scale": [2, 3], "texCoord": 1}
    map = {"index": 0, "extensions": {"KHR_texture_transform": transform}}
    material = {"normalTexture": map, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
    file = quad(material, {"TEXCOORD_0": QUAD_UVS * 0, "TEXCOORD_1": QUAD_UVS})
    file.texture(noise_texture(1), sampler=file.add("samplers", wrapS=33648, magFilter=9728))
    (mesh,) = load(file).objects
    sampler, cos, sin = mesh.material.maps["normal_map"][1], np.cos(0.4), np.sin(0.4)
    theirs = QUAD_UVS * (2, 3) @ np.array([(cos, -sin), (sin, cos)]) + (0.3, 0.1)
    ours = np.c_[mesh.geometry.second_uvs, np.ones(4)] @ sampler.matrix.T
    assert ours * (1, -1) + (0, 1) == pytest.approx(theirs)
    assert (sampler.uv_set, sampler.wrap, sampler.pixelated) == (1, ("mirror", "repeat"), True)


@pytest.mark.parametrize("name", ["mask_factor_only", "single_sided_back"])
def test_what_the_file_hides_is_not_drawn(name):
    camera = rl.Camera((0, 0, 5), (0, 0, 0))
    assert (rl.render(case(name), camera, size=(16, 16), outputs="ids").ids == -1).all()


def test_material_extensions(load):
    extensions = {
        "emissive_strength": {"emissiveStrength": 4},
        "ior": {"ior": 1.2},
        "specular": {"specularFactor": 0.3, "specularColorFactor": [2, 1, 0]},
        "transmission": {"transmissionFactor": 0.9},
        "volume": {"thicknessFactor": 2, "attenuationDistance": 3},
        "clearcoat": {"clearcoatFactor": 0.6, "clearcoatRoughnessFactor": 7},
        "sheen": {"sheenRoughnessFactor": 0.25},
    }
    named = {f"KHR_materials_{name}": value for name, value in extensions.items()}
    given = {"name": "all", "extensions": named, "alphaMode": "MASK", "alphaCutoff": 0.2}
    given["pbrMetallicRoughness"] = {"baseColorFactor": [1, 1, 1, 0.8], "roughnessFactor": 0.1}
    material = load(quad(given, extensionsRequired=list(named))).objects[0].material
    wanted = {
        **{"name": "all", "metallic": 0, "roughness": 0.1, "emission_strength": 4, "ior": 1.2},
        **{"specular": 0.3, "transmission": 0.9, "thickness": 2, "attenuation_distance": 3},
        **{"clearcoat": 0.6, "clearcoat_roughness": 1, "sheen_roughness": 0.25},
        **{"alpha_cutoff": 0.25, "opacity": 1, "one_sided": True},
    }
    assert {name: getattr(material, name) for name in wanted} == wanted
    assert material.specular_color.rgb == (2, 1, 0)


def test_specular_glossiness_is_converted(load):
    glossy = {"diffuseFactor": [0, 0.5, 0, 1], "glossinessFactor": 0.5, "specularGlossinessTexture": {"index": 0}}  # fmt: skip
    file = quad({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}})
    file.texture([[(9, 8, 7, 200)]])
    material = load(file).objects[0].material
    assert (material.color.rgb, material.metallic, material.roughness) == ((0, 0.5, 0), 0, 1)
    assert material.metallic_roughness_map.pixels[0, 0, 1] == 155
    assert material.specular_color_map.pixels[0, 0, :3].tolist() == [9, 8, 7]


def test_variants_scenes_and_cameras_are_chosen_by_name_or_index(load):
    file = quad({"name": "usual"}, extensions={"KHR_materials_variants": {"variants": [{"name": "a"}, {"name": "b"}]}})  # fmt: skip
    mappings = [{"material": file.add("materials", name="other"), "variants": [1]}]
    file["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}  # fmt: skip
    file.add("nodes", mesh=0, name="second")
    file.add("nodes", name="plan", camera=file.add("cameras", orthographic={"ymag": 2}))
    file["scenes"] = [{"nodes": [0, 2]}, {"name": "next", "nodes": [1]}]
    names = [load(file, variant=each).objects[0].material.name for each in (None, "a", "b", 1)]
    assert names == ["usual", "usual", "other", "other"]
    assert load(file, scene="next").objects[0].name == "second"
    assert load(file, camera="plan").camera.height == 4
    with pytest.raises(rl.RaylumeError, match="no variant 'c'; it has 'a', 'b'"):
        load(file, variant="c")


@pytest.mark.parametrize(
    ("mode", "kind", "elements"),
    [
        (0, rl.Points, [0, 1, 2, 3]),
        (1, rl.Lines, [(0, 1), (2, 3)]),
        (2, rl.Lines, [(0, 1), (1, 2), (2, 3), (3, 0)]),
        (3, rl.Lines, [(0, 1), (1, 2), (2, 3)]),
        (4, rl.Mesh, [(0, 1, 2)]),
        (5, rl.Mesh, [(0, 1, 2), (1, 3, 2)]),
        (6, rl.Mesh, [(0, 1, 2), (0, 2, 3)]),
    ],
)
def test_every_primitive_mode(mode, kind, elements, load):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(indices=None, mode=mode))
    (thing,) = load(file).objects
    assert type(thing) is kind
    found = triangles_of(thing) if kind is rl.Mesh else thing.xyz if mode == 0 else thing.segments
    assert found == pytest.approx(QUAD[elements])


def test_instances_and_nodes_share_triangles_and_pictures(load):
    file = quad()
    file["materials"] = [{"emissiveTexture": {"index": file.texture(noise_texture(1))}} for _ in "ab"]  # fmt: skip
    rows = {"TRANSLATION": [(0, 0, 0), (5, 0, 0)], "SCALE": [(1, 1, 1), (2, 1, 1)], "ROTATION": [turn(0), turn(90)]}  # fmt: skip
    instancing = {"attributes": {name: file.accessor(each) for name, each in rows.items()}}
    file["nodes"][0] |= {"translation": [0, 0, 1], "extensions": {"EXT_mesh_gpu_instancing": instancing}}  # fmt: skip
    file.add("nodes", mesh=file.mesh(material=1))
    other, first, second = load(file).objects
    assert first.geometry is second.geometry
    assert first.material.emission_map is other.material.emission_map
    assert triangles_of(second)[0, 0] == pytest.approx((6, -2, 1), abs=1e-5)
    assert len(case("required_instancing").objects) == 2


def test_a_group_of_a_model_has_its_named_nodes(load):
    file = Gltf()
    file.add("nodes", name="axle", translation=[5, 0, 0], children=[1, 2])
    file.add("nodes", name="wheel", translation=[0, 3, 0], scale=[2, 1, 1], mesh=file.mesh())
    file.add("nodes", mesh=0)
    model = load(file)
    scene = rl.Scene([car := rl.Group(model)])
    assert (scene.bounds == model.bounds).all() and car["wheel"].position == (0, 3, 0)
    car["wheel"].rotation = 0, 0, 90
    assert scene.bounds.tolist() == [[4, -1, 0], [6, 5, 0]]
    car["axle"].rotation = 0, 0, 180
    assert scene.bounds.tolist() == [[4, -5, 0], [6, 1, 0]]


def test_lights(load):
    spot = {"type": "spot", "intensity": np.pi * 4, "range": 9, "spot": {"outerConeAngle": np.pi / 6}}  # fmt: skip
    file = quad(extensions={"KHR_lights_punctual": {"lights": [spot, {"type": "directional"}]}})
    for light in (0, 1):
        file.add("nodes", name=str(light), translation=[0, 0, 2], extensions={"KHR_lights_punctual": {"light": light}})  # fmt: skip
    scene = load(file)
    lamp, sun = scene["0"], scene["1"]
    assert lamp.intensity / (1 + (2 / lamp.falloff) ** 2) == pytest.approx(1, rel=1e-4)
    assert (lamp.position, lamp.direction, lamp.range) == ((0, 0, 2), (0, 0, -1), 9)
    assert (lamp.angle, sun.intensity) == pytest.approx((30, 1 / np.pi))
    assert all(light.follows_camera for light in load(file, lights=False).lights)
    file["extensions"]["KHR_lights_punctual"]["lights"][1]["intensity"] = 100_000
    assert load(file)["1"].intensity < 2


@pytest.mark.parametrize("make", [meshopt_quad, draco_quad])
def test_compressed_meshes(make, load):
    (mesh,) = load(make()).objects
    assert triangles_of(mesh).mean(axis=1) == pytest.approx(QUAD[QUAD_INDICES].reshape(2, 3, 3).mean(axis=1), abs=1e-3)  # fmt: skip


def test_webp_is_preferred_to_its_fallback(load):
    file, webp = quad({"emissiveTexture": {"index": 0}}), io.BytesIO()
    Image.new("RGB", (3, 3)).save(webp, "WEBP")
    source = file.add("images", bufferView=file.view(webp.getvalue()))
    file.texture(noise_texture(1), extensions={"EXT_texture_webp": {"source": source}})
    assert load(file).objects[0].material.emission_map.width == 3


def test_what_cannot_be_drawn_is_named(load):
    with pytest.raises(rl.RaylumeError, match="needs KHR_texture_basisu"):
        case("required_basisu")
    with pytest.warns(rl.RaylumeWarning, match="without a texture: image 0"):
        case("broken_texture")
    with pytest.warns(rl.RaylumeWarning, match="without KHR_materials_iridescence$"):
        load(quad(extensionsUsed=["KHR_materials_iridescence", "KHR_xmp_json_ld"]))
    file = Gltf()
    file.add("nodes", mesh=file.mesh(QUAD * np.float32([[1], [1], [1], [np.nan]])))  # fmt: skip
    with pytest.warns(rl.RaylumeWarning, match="1 of 2 faces"):
        assert len(load(file).objects[0].faces) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f["asset"].update(version="1.0"), "glTF 1.0"),
        (lambda f: f["nodes"][0].update(children=[0]), "its own ancestor"),
        (lambda f: f["nodes"].extend([{"children": [0]}] * 2), "two parents"),
        (lambda f: f["nodes"].extend({"children": [n]} for n in range(2000)), "past the limit"),
        (lambda f: f["nodes"][0].update(mesh=4), "no mesh 4"),
        (lambda f: f["nodes"][0].update(mesh=-1), r"\$.nodes\[0\].mesh"),
        (lambda f: f["accessors"][0].update(count=5), "accessor 0: it runs past the end"),
        (lambda f: f["accessors"][0].update(count=3), "indices"),
        (lambda f: f["accessors"][0].update(count=10**8, bufferView=None), "past the limit"),
        (lambda f: f["accessors"][0].update(type="VEC2"), "must have 3 numbers"),
        (
            lambda f: (
                f["meshes"][0]["primitives"].extend(f["meshes"][0]["primitives"] * 1000)
                or f["nodes"].extend(f["nodes"] * 1000)
            ),
            "objects: .* past the limit",
        ),
        (lambda f: f["nodes"][0].update(scale=[0, 0, 0]), "empty"),
    ],
)
def test_a_bad_document_is_refused_with_the_cause(change, message, load):
    change(file := quad())
    with pytest.raises(rl.RaylumeError, match=f"a.glb: .*{message}"):
        load(file)
