"""The path tracer against answers that are known in closed form."""

import numpy as np
import pytest

import raylume as rl

BLACK, WHITE = (0, 0, 0), (1, 1, 1)
FLOOR_ALBEDO = 0.5


def light_of(scene, camera=None, size=(8, 8), samples=256, **options):
    options = {"engine": "path", "outputs": "linear", "samples": samples} | options
    return rl.render(scene, camera, size=size, **options).linear


def floor_under(*things, lights=(), at=0.0, **options):
    """The light that leaves a grey floor, `at` units from the origin."""
    floor = rl.Plane((0, 0, 0), (0, 1, 0), (FLOOR_ALBEDO,) * 3)
    scene = rl.Scene([floor, *things], lights, **{"sky": BLACK, "max_depth": 2} | options)
    return light_of(scene, rl.Camera((at, 0.2, 0.4), (at, 0, 0), fov=0.1)).mean()


def square(half, height, material):
    corners = [(-half, height, -half), (half, height, -half), (half, height, half)]
    return rl.Mesh([*corners, (-half, height, half)], [(0, 1, 2), (0, 2, 3)], material)


def glowing(strength):
    return rl.Material(BLACK, emission=WHITE, emission_strength=strength)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mirror": 1},
        {"mirror": 0.4},
        {"glass": 1},
        {"opacity": 0.5},
        {"roughness": 0.05},
        {"roughness": 0.6},
        {"metallic": 1, "roughness": 0.1},
        {"metallic": 1, "roughness": 0.9},
        {"roughness": 0, "transmission": 1, "thickness": 1},
        {"roughness": 0.4, "transmission": 1, "thickness": 1},
        {"roughness": 0.3, "transmission": 1},
        {"roughness": 0.5, "clearcoat": 1, "clearcoat_roughness": 0.2},
        {"roughness": 0.5, "sheen_color": WHITE, "sheen_roughness": 0.5},
    ],
    ids=str,
)
def test_a_white_ball_vanishes_in_a_white_furnace(settings):
    ball = rl.Sphere((0, 0, 0), 1, rl.Material(WHITE, **settings))
    scene = rl.Scene([ball], [], sky=WHITE, max_depth=16)
    light = light_of(scene, rl.Camera((0, 0, 5), (0, 0, 0), fov=18))
    assert light.mean() == pytest.approx(1, abs=0.015)


def test_each_segment_adds_a_term_to_the_light_in_a_glowing_room():
    walls = rl.Material((0.5, 0.5, 0.5), emission=WHITE)
    for segments in 1, 2, 5:
        scene = rl.Scene([rl.Box((-1, -1, -1), (1, 1, 1), walls)], [], max_depth=segments)
        light = light_of(scene, rl.Camera((0, 0, 0), (1, 0.2, 0.3)))
        assert light.mean() == pytest.approx(2 - 0.5 ** (segments - 1), rel=0.01)


@pytest.mark.parametrize("aside", [0, 1.5])
def test_a_glowing_ball_over_a_floor(aside):
    height, radius, radiance = 2, 0.5, 10
    distance = np.hypot(height, aside)
    expected = FLOOR_ALBEDO * radiance * (radius / distance) ** 2 * height / distance
    lamp = rl.Sphere((0, height, 0), radius, glowing(radiance))
    assert floor_under(lamp, at=aside) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("half", [0.05, 1, 6])
def test_a_glowing_square_over_a_floor(half):
    slope = half / np.hypot(half, 1)
    form_factor = 4 / np.pi * slope * np.arctan(slope)
    light = floor_under(square(half, 1, glowing(3)))
    assert light == pytest.approx(FLOOR_ALBEDO * 3 * form_factor, rel=0.01)


def test_lamps_and_suns_are_as_bright_as_in_the_ray_tracer():
    lamp = rl.PointLight((3, 4, 0), intensity=2, falloff=5)
    assert floor_under(lights=[lamp]) == pytest.approx(FLOOR_ALBEDO * 0.8, rel=0.01)
    sun = rl.Sun((3, -4, 0), size=5)
    assert floor_under(lights=[sun]) == pytest.approx(FLOOR_ALBEDO * 0.8, rel=0.01)
    spot = rl.SpotLight((0, 2, 0), (0, -1, 0), angle=20, inner_angle=10)
    assert floor_under(lights=[spot]) == pytest.approx(FLOOR_ALBEDO, rel=0.01)
    assert floor_under(lights=[spot], at=2) == 0


def test_a_thousand_lamps_add_up():
    places = np.random.default_rng(0).uniform((-3, 1, -3), (3, 2, 3), (1000, 3))
    expected = FLOOR_ALBEDO * (places[:, 1] / np.linalg.norm(places, axis=1)).mean()
    lamps = [rl.PointLight(place, intensity=0.001) for place in places]
    assert floor_under(lights=lamps) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("count", [3, 4, 5, 17, 300])
def test_lights_of_every_kind_add_up_to_what_each_gives_alone(count):
    random = np.random.default_rng(count)
    lamps, things = [rl.Sun((1, -2, 0), intensity=0.1)], []
    for number, place in enumerate(random.uniform((-4, 1, -4), (4, 3, 4), (count, 3))):
        if number % 3 == 0:
            lamps.append(rl.PointLight(place, intensity=random.uniform(1, 5) / count, falloff=1))
        elif number % 3 == 1:
            things.append(rl.Sphere(place, 0.02, glowing(2000 / count)))
        else:
            things.append(square(0.02, 0, glowing(2000 / count)))
            things[-1].position = place
    expected = floor_under(lights=lamps[:1])
    for lamp in lamps[1:]:
        reach = np.linalg.norm(lamp.position)
        expected += FLOOR_ALBEDO * lamp.intensity * lamp.position[1] / reach / (1 + reach**2)
    for thing in things:
        reach = np.linalg.norm(thing.position)
        cosine = thing.position[1] / reach
        area = np.pi * 0.02**2 if isinstance(thing, rl.Sphere) else 0.04**2 * cosine
        expected += FLOOR_ALBEDO / np.pi * 2000 / count * area * cosine / reach**2
    assert floor_under(*things, lights=lamps) == pytest.approx(expected, rel=0.02)


def test_a_thousand_far_lamps_add_little_noise():
    floor = rl.Plane((0, 0, 0), (0, 1, 0), (FLOOR_ALBEDO,) * 3)
    places = [(x, 1, z) for x in range(-160, 160, 10) for z in range(-160, 160, 10)]
    scene = rl.Scene([floor], [rl.PointLight(at, falloff=1) for at in places], sky=BLACK)
    light = light_of(scene, rl.Camera((0, 0.2, 0.4), (0, 0, 0), fov=0.1), samples=64)
    assert light.std() < 0.3 * light.mean()  # Picked by power alone, it would be 4 times the mean.


def test_an_edge_hides_half_of_a_lamp_that_has_a_size():
    shade = rl.Box((-9, 1, -9), (0, 1.001, 9), BLACK)
    lamp = rl.PointLight((0, 4, 0), size=0.5)
    assert floor_under(shade, lights=[lamp]) == pytest.approx(FLOOR_ALBEDO / 2, rel=0.03)


def test_a_small_sun_in_an_environment_is_found():
    pixels = np.full((32, 64, 3), 0.2, np.float32)
    pixels[7:9, 20:22] = 500
    polar = (np.arange(32) + 0.5) * np.pi / 32
    shares = np.maximum(np.cos(polar), 0) * np.sin(polar) * 2 * np.pi / 32
    expected = FLOOR_ALBEDO * pixels.mean(axis=(1, 2)) @ shares
    assert floor_under(environment=rl.Environment(pixels)) == pytest.approx(expected, rel=0.03)


def test_a_lens_blurs_only_what_is_out_of_focus():
    scene = rl.Scene([rl.Box((-9, -9, -0.001), (0, 9, 0), glowing(1))], [], sky=BLACK)

    def blurred_pixels(focus):
        camera = rl.Camera((0, 0, 4), (0, 0, 0), fov=2 * np.degrees(np.arctan(0.25)))
        row = light_of(scene, camera.replace(aperture=0.5, focus=focus), size=(64, 1))[0, :, 0]
        return ((row > 0.01) & (row < 0.99)).sum()

    assert blurred_pixels(4) == 0
    assert blurred_pixels(2) == pytest.approx(16, abs=2)  # Half a unit, at 32 pixels to each.
