"""Physical materials, against integrals that NumPy works out and answers worked out by hand."""

import numpy as np
import pytest

import raylume as rl

FRONT = rl.Camera.orthographic((0, 0, 5), (0, 0, 0), 2)
WHITE = np.ones((1, 1, 3))
HEADLIGHT = rl.Sun((0, 0, -1))


@pytest.fixture(params=["trace", "raster"])
def light(request):
    """The linear light of some things, from the front. Only what is given lights them."""

    def light(things, lights=(), size=1, camera=FRONT, output="linear", **settings):
        # Any environment picks the kernels that physical materials do.
        settings = {"ambient": 0, "sky": "black", "environment": 0 * WHITE} | settings
        scene = rl.Scene(things, lights, **settings)
        frame = rl.render(scene, camera, size=(size, size), outputs=output, engine=request.param)
        return getattr(frame, output).squeeze()

    light.engine = request.param
    return light


def quad(material, z=0, **columns):
    corners = [(-1, -1, z), (1, -1, z), (1, 1, z), (-1, 1, z)]
    columns = {"uvs": [(0, 0), (1, 0), (1, 1), (0, 1)]} | columns
    return rl.Mesh(corners, [(0, 1, 2), (0, 2, 3)], material, **columns)


def flat(*levels):
    return np.full((2, 2, len(levels)), levels, np.uint8)


def near(value, tolerance=0.005):
    return pytest.approx(np.broadcast_to(value, 3), abs=tolerance)


def ggx(eye, light, roughness):
    """glTF's specular BRDF for a perfect mirror's facets, times the cosine. The normal is +z."""
    square, half = roughness**4, eye + light
    cosine = half[..., 2] / np.linalg.norm(half, axis=-1)
    facets = square / (np.pi * (cosine**2 * (square - 1) + 1) ** 2)
    v, n = eye[..., 2], light[..., 2].clip(1e-9)
    reach_v, reach_n = (np.sqrt(square + (1 - square) * c**2) for c in (v, n))
    return facets * 0.5 / (n * reach_v + v * reach_n) * n


def sphere_of_directions(rows):
    """In the environment's own order, with their solid angles."""
    tilt, turn = np.meshgrid(*[(np.arange(n) + 0.5) * np.pi / rows for n in (rows, 2 * rows)])
    x, y, z = -np.sin(tilt) * np.cos(turn), np.cos(tilt), -np.sin(tilt) * np.sin(turn)
    return np.stack([x.T, y.T, z.T], axis=-1), np.sin(tilt).T * (np.pi / rows) ** 2


FURNACE = [
    {"metallic": metallic, "roughness": roughness} | more
    for roughness in (0, 0.15, 0.5, 1)
    for metallic, more in [
        (1, {}),
        (0.5, {}),
        (0, {"ior": 2.5}),
        (0, {"specular": 0.3}),
        (0, {"clearcoat": 1, "clearcoat_roughness": 0.3}),
        (0, {"sheen_color": (1, 1, 1), "sheen_roughness": 0.6}),
        (0, {"transmission": 1}),
        (0, {"transmission": 0.7, "thickness": 1}),
    ]
]


def test_a_white_ball_vanishes_in_a_white_furnace(light):
    for settings in FURNACE:
        ball = rl.Sphere((0, 0, 0), 0.95, rl.Material("white", **settings))
        seen = light([ball], size=24, environment=WHITE, sky="white")
        assert abs(seen - 1).max() < 0.01, settings


@pytest.mark.parametrize("settings", [s for s in FURNACE[16:] if "transmission" not in s])
def test_lamps_from_all_round_are_a_white_furnace_too(light, settings):
    """The environment's share is exact by construction. This integrates the BRDF itself."""
    count = 1000
    z, turn = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    toward = np.column_stack([np.sqrt(1 - z * z) * f(turn) for f in (np.cos, np.sin)] + [z])
    suns = [rl.Sun(-way, intensity=2 / count, shadows=False) for way in toward]
    wall = quad(rl.Material("white", **settings))
    for x in (0, 5, 15):
        camera = rl.Camera.orthographic((x, 0, 5), (0, 0, 0), 0.1)
        assert light([wall], suns, camera=camera) == near(1, 0.05)


def test_a_highlight_is_gltfs(light):
    eye, lamp = np.array([0, 0, 1.0]), np.array([0.6, 0, 0.8])
    for roughness in (0.2, 0.3):
        metal = quad(rl.Material((0.9, 0.5, 0.1), metallic=1, roughness=roughness))
        expected = np.pi * ggx(eye, lamp, roughness) * np.array([0.9, 0.5, 0.1])
        assert light([metal], [rl.Sun(-lamp)]) == pytest.approx(expected, rel=0.03)
    plastic = quad(rl.Material((0.5, 0, 0), roughness=0.3))
    shine = np.pi * ggx(eye, lamp, 0.3) * 0.04
    assert light([plastic], [rl.Sun(-lamp)]) == near((0.5 * 0.96 * 0.8 + shine, shine, shine))


def test_blurred_reflections_and_diffuse_light_match_their_integrals(light):
    toward, areas = sphere_of_directions(128)
    sky = 0.2 + 30 * (toward @ [0.36, 0.48, 0.8] > 0.985) + (toward[..., 1] > 0.1)
    eye = np.array([0, 0, 1.0])
    for roughness in (0.25, 0.4, 0.5, 0.7):
        lobe = ggx(eye, toward, roughness) * areas * (toward[..., 2] > 0)
        seen = light([quad(rl.Material("white", metallic=1, roughness=roughness))], environment=sky)
        assert seen[0] == pytest.approx((lobe * sky).sum() / lobe.sum(), rel=0.1), roughness
    expected = (sky * areas * toward[..., 2].clip(0)).sum() / np.pi
    for matte in ("white", rl.Material("white", roughness=1, specular=0)):
        assert light([quad(matte)], environment=sky) == near(expected, 0.015)


def test_each_map_reads_its_own_channel(light):
    def seen(**settings):
        wall = quad(rl.Material((0.8, 0.4, 0.2), **{"roughness": 0.4} | settings))
        return light([wall], [rl.Sun((0.2, 0, -1))], environment=WHITE, sky="white")

    data, coat, volume = flat(51, 102, 153, 204), {"clearcoat": 1}, {"transmission": 1}
    volume |= {"attenuation_color": (0.5, 0.2, 0.1), "attenuation_distance": 1}
    tint, cloth = (0.0331, 0.1329, 0.3185), {"sheen_color": (1, 1, 1)}
    for name, factors, same, others in [
        ("metallic_roughness", {"metallic": 1, "roughness": 1}, {"metallic": 0.6}, {}),
        ("specular", {}, {"specular": 0.8}, {}),
        ("specular_color", {}, {"specular_color": tint}, {}),
        ("transmission", {"transmission": 1}, {"transmission": 0.2}, {}),
        ("thickness", {"thickness": 1}, {"thickness": 0.4}, volume),
        ("clearcoat", coat, {"clearcoat": 0.2}, {"clearcoat_roughness": 0.4}),
        ("clearcoat_roughness", {"clearcoat_roughness": 1}, {"clearcoat_roughness": 0.4}, coat),
        ("sheen_color", cloth, {"sheen_color": tint}, {"sheen_roughness": 1}),
        ("sheen_roughness", {"sheen_roughness": 1}, {"sheen_roughness": 0.8}, cloth),
        ("emission", {"emission": "white"}, {"emission": tint}, {"emission_strength": 2}),
    ]:
        mapped = seen(**{f"{name}_map": data}, **factors, **others)
        assert mapped == near(seen(**same, **others), 0.003), name
        assert mapped != near(seen(**factors, **others), 0.003), name


def test_occlusion_dims_only_the_surroundings_and_plain_materials_take_maps(light):
    wall = quad(rl.Material("white", occlusion_map=flat(51, 0, 0), occlusion_strength=0.5))
    assert light([wall], [HEADLIGHT], ambient=0.5) == near(1 + 0.5 * 0.6)
    wall = quad(rl.Material("black", emission="white", emission_map=flat(255, 0, 0)))
    assert light([wall]) == near((1, 0, 0))
    assert light([quad(rl.Material("black", emission="lime", emission_strength=7))]) == near(
        (0, 7, 0)
    )


def test_a_normal_map_leans_along_u_and_v_on_meshes_and_shapes(light):
    bumpy = rl.Material(normal_map=flat(185, 160, 236))
    lean = np.array([185, 160, 236]) / 127.5 - 1
    x, y, z = lean / np.linalg.norm(lean)
    turned = rl.Material(normal_map=bumpy.normal_map, sampler=rl.Sampler(rotation=90))
    mirrored = quad(bumpy, tangents=[(1, 0, 0, 1)] * 4)
    mirrored.scale = -1, 1, 1
    for thing, expected in [
        (quad(bumpy), (x, y, z)),
        (quad(bumpy, uvs=[(1, 0), (0, 0), (0, 1), (1, 1)]), (-x, y, z)),
        (quad(turned), (y, -x, z)),
        (quad(bumpy, tangents=[(0, 1, 0, -1)] * 4), (y, x, z)),
        (mirrored, (-x, y, z)),
        (quad(bumpy.replace(normal_scale=0)), (0, 0, 1)),
        (rl.Sphere((0, 0, 0), 1, bumpy), (x, y, z)),
        (rl.Box((-1, -1, -1), (1, 1, 1), bumpy), (x, y, z)),
    ]:
        assert light([thing], output="normals") == near(expected, 0.01)


def test_samplers_wrap_and_move_either_set_of_coordinates(light):
    ramp = np.array([[0, 255]], np.uint8)

    def row(**sampler):
        sampler = rl.Sampler(**{"pixelated": True, "scale": (3, 1), "offset": (-1, 0)} | sampler)
        glow = rl.Material("black", emission="white", emission_map=ramp, sampler=sampler)
        paint = rl.Material(texture=ramp, shadeless=True, sampler=sampler)
        backward = [(1, 0), (0, 0), (0, 1), (1, 1)]
        mapped, painted = (
            light([quad(material, second_uvs=backward)], size=6)[3, :, 0].round().tolist()
            for material in (glow, paint)
        )
        assert mapped == painted
        return mapped

    assert row() == [0, 1, 0, 1, 0, 1]
    assert row(wrap="clamp") == [0, 0, 0, 1, 1, 1]
    assert row(wrap="clamp", pixelated=False) == [0, 0, 0, 1, 1, 1]
    assert row(wrap="mirror") == [1, 0, 0, 1, 1, 0]
    assert row(uv_set=1) == [1, 0, 1, 0, 1, 0]


def test_alpha_is_cut_off_where_the_material_says_or_blends_from_vertices(light):
    for cutoff, shown in ((0.2, 1), (0.3, 0), (0.9, 0)):
        leaf = rl.Material(texture=flat(255, 255, 255, 64), alpha_cutoff=cutoff, shadeless=True)
        assert light([quad(leaf)]) == near(shown)
    veil = rl.Material("white", alpha="blend", shadeless=True)
    assert light([quad(veil, colors=[(255, 255, 255, 51)] * 4)]) == near(0.2)
    fade = quad(rl.Material("white", shadeless=True), colors=[[v] * 3 for v in (0, 255, 255, 0)])
    assert light([fade]) == near(0.5, 0.01)


def test_a_volume_absorbs_by_its_thickness_at_the_things_scale(light):
    glass = rl.Material(roughness=0, transmission=1, thickness=3, specular=0)
    glass = glass.replace(attenuation_color=(0.5, 0.25, 1), attenuation_distance=3)
    pane = quad(glass)
    assert light([pane], sky="white") == near((0.5, 0.25, 1))
    pane.scale = 2
    assert light([pane], sky="white") == near((0.25, 0.0625, 1))


def test_the_tracer_bends_light_through_a_volume_and_mirrors_its_neighbours(light):
    if light.engine == "raster":
        pytest.skip("it sends no rays")
    wall = quad(rl.Material(texture=[[0, 255]], shadeless=True, pixelated=True), z=-4)
    wall.scale = 9, 9, 1
    for thickness, sides in ((0, [0, 1]), (1, [1, 0])):
        ball = rl.Sphere(
            (0, 0, 0), 1, rl.Material(roughness=0, transmission=1, thickness=thickness)
        )
        assert light([ball, wall], size=4)[1, 1:3, 0].round().tolist() == sides
    gold = quad(rl.Material((1, 0.8, 0.3), metallic=1, roughness=0))
    behind = quad(rl.Material((0.5, 0.5, 0), shadeless=True), z=6)
    assert light([gold, behind], environment=WHITE) == near((0.5, 0.4, 0))
    assert light([gold], environment=WHITE) == near((1, 0.8, 0.3))
    assert light([quad(rl.Material("white", roughness=1)), behind], [HEADLIGHT]) == near(0)


@pytest.mark.parametrize("wall", ["white", rl.Material("white", roughness=1, specular=0)])
def test_spot_lights_and_ranges_end_softly_as_gltf_says(light, wall):
    def lit(lamp):
        return light([quad(wall)], [lamp])

    for degrees in (10, 30, 50):
        way = np.sin(np.radians(degrees)), 0, -np.cos(np.radians(degrees))
        inner, outer, cosine = np.cos(np.radians([20, 40, degrees]))
        share = np.clip((cosine - outer) / (inner - outer), 0, 1) ** 2
        assert lit(rl.SpotLight((0, 0, 2), way, angle=40, inner_angle=20)) == near(share)
    assert lit(rl.PointLight((0, 0, 2), falloff=1, range=4)) == near((1 - 0.5**4) / 5)
    assert lit(rl.PointLight((0, 0, 2), range=1.9)) == near(0)


def test_albedo_is_the_colour_without_light(light):
    wall = quad(rl.Material((0.5, 1, 1), texture=flat(255, 188, 0), metallic=1))
    wall.scale = 0.5
    albedo = light([wall], size=3, output="albedo", sky="white")
    assert albedo[1, 1] == near((0.5, 0.503, 0))
    assert albedo[0, 0] == near(0)
