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
