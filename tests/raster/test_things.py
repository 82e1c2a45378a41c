"""Every kind of thing through the rasteriser, against the tracer and against arithmetic."""

import numpy as np
import pytest
from support import noise_texture, share_within
from trace_oracle import ball

import raylume as rl
from raylume.engines.raster import buffers

EVERYTHING = ("color", "depth", "ids", "normals", "linear")
SUN = (-1, -2, -1)
ABOVE = rl.Camera((0, 2.5, 8), (0, 0.5, 0), fov=70)
FLAT = rl.Camera.orthographic((1, 4, 8), (0, 0.5, 0), 6)
AHEAD = rl.Camera((0, 0, 5), (0, 0, 0), fov=20)


def draw(scene, camera, size=(203, 131), engine="raster", outputs=EVERYTHING, **options):
    return rl.render(scene, camera, size=size, engine=engine, outputs=outputs, samples=1, **options)


def assert_like_the_tracer(scene, camera, share=0.99):
    ours, traced = (draw(scene, camera, engine=engine) for engine in ("raster", "trace"))
    assert share_within(ours, traced, 4) > share
    assert (abs(ours.rgba[..., 3].astype(int) - traced.rgba[..., 3]) <= 4).mean() > share
    assert np.isclose(ours.linear, traced.linear, 0.02, 0.02).all(axis=2).mean() > share
    assert (ours.ids == traced.ids).mean() > share
    assert np.isclose(ours.depth, traced.depth, 1e-3).mean() > share
    assert np.isclose(ours.normals, traced.normals, atol=0.02).all(axis=2).mean() > share
    return ours


def sheet(material, half=1, **placing):
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    uvs = corners[:, :2] / 2 + 0.5
    return rl.Mesh(corners * half, [(0, 1, 2), (0, 2, 3)], material, uvs=uvs, **placing)


def ground(material, half):
    return sheet(material, half, rotation=(-90, 0, 0), position=(0, -1, 0))


def glowing(color, **settings):
    return rl.Material(color, shadeless=True, **settings)


def puff():
    y, x = np.indices((16, 16)) - 7.5
    alpha = np.clip(1 - np.hypot(x, y) / 8, 0, 1) * 255
    return np.dstack([np.full((16, 16, 3), 255), alpha]).astype(np.uint8)


def solids(random):
    def placed():
        position, rotation = random.uniform((-4, 0, -2), (4, 3, 2)), random.uniform(0, 360, 3)
        return {"position": position, "rotation": rotation, "scale": random.uniform(0.5, 1.2, 3)}

    cutout = puff()
    cutout[..., 3] = (cutout[..., 3] > 80) * 255
    colors = random.integers(0, 255, (200, 3), np.uint8)
    return [
        rl.Plane((0, -1.2, 0), (0, 1, 0), rl.Material(rl.Checker("white", "grey", 4))),
        rl.Sphere((0, 0, 0), 1, rl.Material("red", highlight=0.8), **placed()),
        rl.Box((-1, -1, -1), (1, 0, 0), "green", **placed()),
        rl.Cylinder((0, -1, 0), (0, 1, 0), 0.5, "blue", **placed()),
        rl.Capsule((0, -1, 0), (0, 1, 0), 0.5, noise_texture(1, 4, 4), **placed()),
        ball(3, smooth=True, **placed()),
        ball(1, **placed()),
        sheet(rl.Material(texture=cutout), **placed()),
        rl.Points(random.normal(0, 0.5, (200, 3)), colors, size=0.1, **placed()),
        rl.Lines(random.normal(0, 0.5, (6, 2, 3)), "yellow", width=0.05, **placed()),
        rl.Sprite(cutout, (0, -1, 3)),
    ]


def see_through(random):
    sparks, smoke = random.normal(0, 0.5, (2, 20, 3))
    faint = random.integers(0, 255, (20, 4), np.uint8)
    sides = [rl.Material("orange", opacity=0.5), rl.Material("white")] * 3
    return [
        rl.Sphere((-1.5, 0, 2), 0.8, rl.Material("cyan", opacity=0.4)),
        rl.Box((1, -0.9, 1.5), (2, 0, 2.5), sides),
        sheet(rl.Material("magenta", opacity=0.5), 2, rotation=(-50, 0, 10)),
        rl.Points(sparks, "orange", size=0.5, texture=puff(), additive=True, position=(3, 0, 2)),
        rl.Points(smoke, "black", size=0.5, texture=puff(), position=(-3, 1, 2)),
        rl.Points(smoke, faint, size=0.4, position=(0, 2, 2)),
        rl.Lines(sparks.reshape(-1, 2, 3), faint, width=0.05, position=(2, 2, 2)),
    ]


@pytest.mark.parametrize("camera", [ABOVE, FLAT, rl.Camera((0, 1, 3), (1, 1, 0), near=2.5)])
@pytest.mark.parametrize("seed", range(3))
def test_solid_things_are_as_the_tracer_draws_them(seed, camera):
    lights = [rl.PointLight((0, 2, 3)) if seed == 1 else rl.Sun(SUN)]
    fog = rl.Fog("grey", 5, 30) if seed == 2 else None
    scene = rl.Scene(solids(np.random.default_rng(seed)), lights, shadow_strength=0, fog=fog)
    assert_like_the_tracer(scene, camera, 0.98)


@pytest.mark.parametrize("camera", [ABOVE, FLAT])
@pytest.mark.parametrize("air", [{}, {"transparent": True}, {"fog": rl.Fog("grey", 5, 30)}])
def test_see_through_things_are_as_the_tracer_draws_them(camera, air):
    random = np.random.default_rng(5)
    things = solids(random)[1:] + see_through(random)
    assert_like_the_tracer(rl.Scene(things, [rl.Sun(SUN)], shadow_strength=0, **air), camera)


@pytest.mark.parametrize("camera", [ABOVE, FLAT, rl.Camera((0, 0, 1), (0, 0, 0), fov=120)])
def test_no_pixel_of_a_slender_shape_is_lost_at_its_outline(camera):
    random, things = np.random.default_rng(0), []
    for start, end in random.uniform(-3, 3, (8, 2, 3)):
        turned = {"position": start / 2, "rotation": random.uniform(0, 360, 3)}
        things += [rl.Capsule(start, end, 0.05), rl.Cylinder(-start, end, 0.03)]
        things += [rl.Box((-2, 0, 0), (2, 0.1, 0.02), **turned)]
    things += [rl.Box((-2, 1, 0), (2, 1.1, 0.1))]
    ours, traced = (draw(rl.Scene(things), camera, engine=name) for name in ("raster", "trace"))
    assert (traced.ids >= 0).sum() > 1000
    assert (ours.ids != traced.ids).sum() <= 3


def test_a_lamp_over_two_triangles_makes_a_pool():
    scene = rl.Scene([sheet("white", 5)], [rl.PointLight((0, 0, 0.2))], shadow_strength=0)
    light = assert_like_the_tracer(scene, AHEAD).linear[..., 0]
    assert light[65, 101] > 2 * light[65, 0]


def test_a_lightmap_shows():
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    baked = {"lightmap": noise_texture(3, 4, 4), "lightmap_uvs": corners[:, :2] / 2 + 0.5}
    scene = rl.Scene([rl.Mesh(corners, [(0, 1, 2), (0, 2, 3)], "white", **baked)])
    assert assert_like_the_tracer(scene, AHEAD).rgb.std() > 10


def test_opacity_blends_in_linear_light_and_a_shared_edge_blends_once():
    scene = rl.Scene([sheet(glowing("white", opacity=0.5))], sky="black")
    assert np.unique(draw(scene, AHEAD, (64, 64)).rgb).tolist() in ([187], [188])
    scene = rl.Scene([sheet(glowing("white", opacity=0.4))], transparent=True)
    assert (draw(scene, AHEAD, (64, 64)).rgba == (255, 255, 255, 102)).all()


def test_sheets_that_cross_are_in_order_on_both_sides():
    red = sheet(glowing("#ff0000", opacity=0.5), 2, rotation=(0, 30, 0))
    blue = sheet(glowing("#0000ff", opacity=0.5), 2, rotation=(0, -30, 0))
    light = draw(rl.Scene([red, blue], sky="black"), AHEAD).linear[65]
    np.testing.assert_allclose(light[[5, -5]], [(0.5, 0, 0.25), (0.25, 0, 0.5)], atol=0.005)


def test_more_layers_than_a_pixel_keeps_apart_still_blend_in_order():
    levels = np.random.default_rng(0).integers(0, 2, (20, 3))
    sheets = [
        sheet(glowing(tuple((color * 255).tolist()), opacity=0.2), 2, position=(0, 0, -n / 9))
        for n, color in enumerate(levels)
    ]
    expected = (levels * 0.2 * 0.8 ** np.arange(20)[:, None]).sum(axis=0)
    light = draw(rl.Scene(sheets[::2] + sheets[1::2], sky="black"), AHEAD).linear
    assert abs(light - expected).max() < 0.005


def test_added_light_is_not_clamped_in_linear():
    sheets = [sheet(glowing("white", additive=True), position=(0, 0, n / 9)) for n in range(3)]
    frame = draw(rl.Scene(sheets, sky="black"), AHEAD)
    assert abs(frame.linear - 3).max() < 0.01
    assert frame.rgb.min() == 255


def test_glass_tints_what_is_behind_it():
    glass = rl.Sphere((0, 0, 0), 0.5, rl.Material("#ff0000", glass=1, highlight=0))
    light = draw(rl.Scene([glass], sky="white"), AHEAD).linear
    np.testing.assert_allclose(light[65, 101], (1, 0, 0), atol=0.01)


def test_points_and_lines_thinner_than_a_pixel_all_show():
    places = np.random.default_rng(0).uniform(-0.5, 0.5, (30, 3))
    ids = draw(rl.Scene([rl.Points([at], size=1e-9) for at in places]), AHEAD).ids
    assert len(np.unique(ids)) == 31
    assert (ids >= 0).sum() <= 2 * 30
    line = rl.Lines([[(-1e5, -3e4, 0), (1e5, 3e4, 0)]], width=1e-9)
    assert set((draw(rl.Scene([line]), AHEAD).ids == 0).sum(axis=0)) <= {1, 2}


@pytest.mark.parametrize("camera", [ABOVE, FLAT])
@pytest.mark.parametrize("kind", ["quad", "box", "sphere"])
def test_a_small_model_on_a_vast_ground_is_as_on_a_plane(kind, camera):
    checks = rl.Material(rl.Checker("white", "grey"))
    vast = {
        "quad": ground(checks, 1e6),
        "box": rl.Box((-1e6, -2e6, -1e6), (1e6, -1, 1e6), checks),
        "sphere": rl.Sphere((0, -1e6 - 1, 0), 1e6, "white"),
    }[kind]
    plane = rl.Plane((0, -1, 0), (0, 1, 0), vast.materials[0])
    ours, expected = (
        draw(rl.Scene([floor, ball(2, position=(0, -0.5, 0))], [rl.Sun(SUN)]), camera)
        for floor in (vast, plane)
    )
    is_near = expected.depth < 30
    assert np.isclose(ours.depth, expected.depth, 1e-3)[is_near].all()
    assert (ours.ids == expected.ids)[is_near].mean() > 0.9995
    assert share_within(ours, expected, 3) > 0.99


@pytest.mark.parametrize("transparent", [False, True])
def test_adaptive_samples_smooth_outlines_and_creases_as_all_samples_do(transparent):
    random = np.random.default_rng(2)
    faceted = ball(1, material=rl.Material("tan", highlight=0.1), position=(-2, 2, 1))
    things = [*solids(random)[1:], faceted, *see_through(random)]
    scene = rl.Scene(things, [rl.Sun(SUN)], transparent=transparent)
    options = {"size": (501, 331), "engine": "raster", "outputs": ("color", "depth")}
    rough, smooth = (rl.render(scene, ABOVE, samples=count, **options) for count in (1, 4))
    one, three = (
        rl.render(scene, ABOVE, samples=4, adaptive=True, threads=count, **options)
        for count in (1, 3)
    )
    errors = [abs(frame.rgba.astype(int) - smooth.rgba).max(axis=2) for frame in (one, rough)]
    assert (errors[0] > 16).sum() < 0.03 * (errors[1] > 16).sum()
    np.testing.assert_array_equal(one.rgba, three.rgba)
    np.testing.assert_array_equal(one.depth, rough.depth)
    np.testing.assert_array_equal(rl.render(scene, ABOVE, **options).rgba, rough.rgba)


def test_threads_and_outputs_change_no_pixel():
    random = np.random.default_rng(7)
    things = [ground("white", 50), *solids(random)[1:], *see_through(random)]
    scene = rl.Scene(things, [rl.Sun(SUN)], fog=rl.Fog("grey", 7, 30))
    one, *others = (draw(scene, ABOVE, (701, 467), threads=count) for count in (1, 2, 5))
    for frame in others:
        for name in ("rgba", "depth", "ids", "normals", "linear"):
            np.testing.assert_array_equal(getattr(frame, name), getattr(one, name))
    np.testing.assert_array_equal(draw(scene, ABOVE, (701, 467), outputs="color").rgba, one.rgba)
    np.testing.assert_array_equal(draw(scene, ABOVE, (701, 467), outputs="depth").depth, one.depth)


def test_running_out_of_working_memory_changes_no_pixel(monkeypatch):
    def picture():
        random = np.random.default_rng(3)
        clear = ball(2, material=rl.Material("cyan", opacity=0.3))
        places = [*random.uniform(-3, 3, (30, 3)), *random.uniform(-0.2, 0.2, (20, 3))]
        copies = [clear.instance(position=at) for at in places]
        return draw(rl.Scene(solids(random) + copies, [rl.Sun(SUN)]), ABOVE)

    roomy = picture()
    for name, size in (("_FLATS", 5), ("_SPARE_PIECES", 0), ("_MOST_BATCHES", 3)):
        monkeypatch.setattr(buffers, name, size)
    tight = picture()
    np.testing.assert_array_equal(tight.rgba, roomy.rgba)
    np.testing.assert_array_equal(tight.ids, roomy.ids)


@pytest.mark.parametrize("spread", [0, 1])
def test_any_number_of_see_through_pieces_in_one_pixel_all_show(spread):
    places = np.random.default_rng(0).uniform(-spread, spread, (1000, 3)) * (0, 0, 1)
    cloud = rl.Points(places, size=1e-6, material=glowing((1e-5, 0, 0), additive=True))
    scene = rl.Scene([cloud.instance() for _ in range(150)], sky="black")
    red = draw(scene, AHEAD, (15, 15)).linear[7, 7, 0]
    assert red == pytest.approx(150_000 * 1e-5, rel=0.01)


def test_plain_points_and_lines_are_solid_and_skip_the_layers(monkeypatch):
    progress = buffers.Progress.zeros()
    monkeypatch.setattr(buffers.Progress, "zeros", lambda: progress)
    places = np.random.default_rng(0).uniform(-0.5, 0.5, (30, 3))
    frame = draw(rl.Scene([rl.Points(places), rl.Lines(places.reshape(-1, 2, 3))]), AHEAD)
    assert set(np.unique(frame.ids)) == {-1, 0, 1}
    assert progress["shown"] == 2
    assert progress["pieces"] == 0
