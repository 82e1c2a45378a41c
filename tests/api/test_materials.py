import numpy as np
import pytest

import raylume as rl

PICTURE = np.zeros((2, 2, 3), np.uint8)


def test_either_metallic_or_roughness_makes_a_material_physical():
    assert not rl.Material("red", normal_map=PICTURE).is_physical
    plastic, metal = rl.Material(roughness=0.2), rl.Material(metallic=1)
    assert (plastic.metallic, plastic.roughness, metal.metallic, metal.roughness) == (
        0,
        0.2,
        1,
        0.5,
    )
    with pytest.raises(rl.RaylumeError, match="clearcoat is for physically based"):
        rl.Material(clearcoat=1)


def test_each_map_has_its_sampler_which_survives_a_copy():
    clamped = rl.Sampler("clamp", uv_set=1)
    material = rl.Material(texture=PICTURE, normal_map=PICTURE, sampler={"normal_map": clamped})
    samplers = {name: each for name, (_, each) in material.replace(roughness=1).maps.items()}
    assert samplers == {"texture": rl.Sampler(), "normal_map": clamped}
    assert material.replace(sampler=clamped).maps["texture"][1].wrap == ("clamp", "clamp")
    assert material.replace(pixelated=True).maps["normal_map"][1].pixelated
    assert len({material, material.replace()}) == 1


def test_a_sampler_scales_then_turns_then_moves():
    matrix = rl.Sampler(scale=(2, 3), rotation=90, offset=(10, 20)).matrix
    assert matrix @ (1, 1, 1) == pytest.approx((7, 22))


@pytest.mark.parametrize(
    "settings",
    [{"metallic": 2}, {"sampler": "clamp"}, {"sampler": {"bump": rl.Sampler()}}, {"name": 3}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(rl.RaylumeError):
        rl.Material(**settings)


@pytest.mark.parametrize("amount", [0.5, 1, 1.5, 2, 4.0, np.int64(3)])
def test_one_number_is_an_amount_of_ambient_light(amount, write):
    ball = rl.Sphere((0, 0, 0), 1, (0.1, 0.1, 0.1))
    frame = rl.render(rl.Scene([ball], [], ambient=amount), size=(9, 9), outputs="linear")
    np.testing.assert_allclose(frame.linear[4, 4], 0.1 * amount, rtol=1e-3)
    stored = f"ambient = {amount}\n[[objects]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = 1"
    assert rl.load(write("scene.toml", stored)).ambient.rgb == (amount,) * 3


@pytest.mark.parametrize("example", ["dungeon", "keep"])
def test_more_ambient_light_brightens_a_level_or_a_map(example):
    scene, means = rl.load(f"example:{example}"), []
    for scene.ambient in 1, 2, 16:
        means.append(rl.render(scene, size=(32, 24)).rgb.mean())
    assert 1.2 * means[0] < means[1] <= means[2]


@pytest.mark.parametrize("engine", ["trace", "raster"])
def test_three_numbers_that_are_not_whole_are_amounts_of_light(engine):
    bright, grey = (2.5, 1.5, 3), rl.Material((0.1, 0.1, 0.1))
    for look, lights, ambient, share in [
        (grey, [], bright, 0.1),
        (grey, [rl.Sun((0, 0, -1), bright)], 0, 0.1),
        (rl.Material("black", emission=bright), [], 0, 1),
    ]:
        scene = rl.Scene([rl.Box((-1, -1, -1), (1, 1, 1), look)], lights, ambient=ambient)
        frame = rl.render(scene, size=(9, 9), engine=engine, outputs="linear")
        np.testing.assert_allclose(frame.linear[5, 3], np.multiply(bright, share), rtol=1e-3)


def test_levels_of_light_stay_levels():
    assert rl.Scene([], ambient=40).ambient == rl.Scene([], ambient=(40, 40, 40)).ambient
    for make in (
        lambda: rl.Scene([], ambient=(2, 2, 2)).ambient,
        lambda: rl.Material(emission=(2.0, 2.0, 2.0)).emission,
        lambda: rl.Sun((0, 0, 1), (2, 2, 2)).color,
    ):
        with pytest.warns(rl.RaylumeWarning, match="nearly black"):
            assert make().levels == (2, 2, 2)
