"""Quake maps, small ones made here and real ones."""

import json

import numpy as np
import pytest
from bsp_builder import GREYS, mdl, pak, patched, room, spr, wad
from PIL import Image
from support import GEOMETRY, raylume, share_within

import raylume as rl

pytestmark = pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning")
NOISE = np.random.default_rng(1).integers(16, 100, (32, 48))


@pytest.fixture
def load(write):
    write("id1/gfx/palette.lmp", GREYS)
    return lambda content, **options: rl.load(write("id1/maps/room.bsp", content), **options)


def draw(world, camera=None, size=(128, 128), **options):
    return rl.render(world, camera, size=size, outputs=GEOMETRY, **options)


def centre(world, **options):
    return draw(world, **options).rgb[64, 64].tolist()


def test_a_wall_shows_its_texture_texel_for_texel_times_its_light(load):
    frame = draw(load(room(textures=[("noise", NOISE)], light=62)))
    t, s = np.ix_(63 - np.arange(128), 63 - np.arange(128))
    assert np.abs(frame.rgb[..., 0] - NOISE[t % 32, s % 48] / 2).max() <= 0.5
    np.testing.assert_allclose(frame.depth, 64, rtol=1e-6)
    assert (frame.ids == 0).all() and (frame.normals == (-1, 0, 0)).all()


@pytest.mark.parametrize("variant", [{"wide": True}, {"at": 20000}, {"east_corners": 200}])
def test_no_fixed_limits(variant, load):
    def picture(at=0, **settings):
        camera = rl.Camera.from_angles((at - 20, 9, 5), 25, 15, fov=110)
        return draw(load(room(at=at, textures=[("noise", NOISE)], **settings)), camera).rgb

    assert share_within(picture(**variant), picture(), 0) > 0.995


def test_missing_textures_keep_their_slots_and_come_from_a_wad(load, write):
    textures = [("first", NOISE), None, ("named", None), ("last", np.full((16, 16), 77))]
    with pytest.warns(rl.RaylumeWarning, match="named"):
        world = load(room(textures=textures, light=None))
    assert world.missing_textures == ["#1", "named"]
    looks = {
        yaw: np.unique(draw(world, rl.Camera.from_angles((0, 0, 0), yaw)).rgb).tolist()
        for yaw in (180, 90, 270)
    }
    assert looks == {180: [6, 10], 90: [6, 10], 270: [77]}
    write("id1/own.WAD", wad("NAMED", np.full((16, 16), 55)))
    assert (
        centre(
            load(room(textures=textures, light=None)), camera=rl.Camera.from_angles((0, 0, 0), 90)
        )
        == [55] * 3
    )


def test_coloured_light_from_bspx_or_a_lit_that_fits(load, write):
    colors = bytes([124, 62, 0]) * 486
    assert centre(load(room(light=None, bspx=(b"RGBLIGHTING", colors)))) == [100, 50, 0]
    write("id1/maps/room.lit", b"QLIT\1\0\0\0" + colors)
    assert centre(load(room(light=31))) == [100, 50, 0]
    assert centre(load(room(light=31), grey=True)) == [25] * 3
    write("id1/maps/room.lit", b"QLIT\1\0\0\0" + colors[:-3])
    with pytest.warns(rl.RaylumeWarning, match="room.lit"):
        assert centre(load(room(light=31))) == [25] * 3


def test_light_styles_switches_and_fullbrights(load):
    strobe = room(light=62, style=9)
    assert [centre(load(strobe), time=t)[0] for t in (0.75, 0.85, 1.65, -0.05)] == [0, 104, 0, 104]
    assert centre(load(strobe, steady=True))[0] == 50
    world = load(
        room(
            light=62,
            style=32,
            entities='{"classname" "light" "style" "32" "targetname" "hall" "spawnflags" "1"}',
        )
    )
    assert centre(world)[0] == 0
    world.switches["hall"].on = True
    assert centre(world)[0] == 50
    assert centre(load(room(light=0, textures=[("lamp", np.full((16, 16), 230))]))) == [230] * 3


def test_animation_ripples_and_sky(load):
    frames = [
        (f"+{n}blink", np.full((16, 16), level))
        for n, level in zip("10a", (20, 10, 30), strict=True)
    ]
    assert [
        centre(load(room(textures=frames, light=None)), time=t)[0] for t in (0.1, 0.3, 0.5)
    ] == [10, 20, 10]
    water = load(room(textures=[("*water", NOISE[:, :32])], light=None))
    still, later = draw(water).rgb, draw(water, time=1).rgb
    assert set(np.unique(later)) <= set(NOISE.ravel()) and share_within(still, later, 0) < 0.1
    np.testing.assert_array_equal(draw(water, time=6.4).rgb, still)

    layers = np.hstack([np.tile([0, 90], (128, 64)), np.full((128, 128), 40)])
    world = load(room(textures=[("sky1", layers)]))
    sky = draw(world)
    assert np.unique(sky.rgb).tolist() == [40, 90]
    assert np.isinf(sky.depth).all() and (sky.ids == -1).all()
    np.testing.assert_array_equal(
        draw(world, rl.Camera.from_angles((9, 0, 0), 0, fov=90)).rgb, sky.rgb
    )


@pytest.mark.parametrize("size", [256, 48, 20, 8])
def test_a_fences_holes_stay_open_at_every_mip_level(size, load):
    fence = np.where(np.arange(64) < 32, 255, 50) * np.ones((64, 1), int)
    frame = draw(
        load(
            room(
                textures=[("plain", np.full((16, 16), 100)), *[("{fence", fence)]],
                panel=1,
                light=None,
            )
        ),
        rl.Camera.from_angles((-32, 0, 0), 0, fov=60),
        (size, size),
    )
    is_fence = frame.ids == 6
    assert 0.3 < is_fence.mean() < 0.7
    np.testing.assert_array_equal(frame.rgb[..., 0], np.where(is_fence, 50, 100))
    np.testing.assert_allclose(frame.depth, np.where(is_fence, 64, 96), rtol=1e-5)


def test_a_pak_with_its_palette_models_and_sprites(write):
    things = '{"classname" "light_flame_small_yellow" "origin" "40 0 0" "angle" "180"}{"classname" "light_globe" "origin" "32 20 20"}'
    files = {
        "maps/e1m1.bsp": room(entities=things),
        "gfx/palette.lmp": GREYS,
        "progs/flame2.mdl": mdl(),
        "progs/s_light.spr": spr(),
    }
    path = write("PAK0.PAK", pak(files))
    for engine in ("raster", "trace"):
        frame = draw(rl.load(path), engine=engine)
        assert frame.rgb[[64, 24], [64, 24], 0].tolist() == [200, 210]
        assert frame.depth[[64, 24], [64, 24]] == pytest.approx([40, 32])
    assert draw(rl.load(path, entities=False)).ids.max() == 0
    path = write("pak1.pak", pak(files | {"maps/e1m2.bsp": room(light=0)}))
    assert centre(rl.load(path, map="e1m2")) == [0] * 3
    with pytest.raises(rl.RaylumeError, match="e1m1, e1m2"):
        rl.load(path)


def test_a_lone_map_has_the_standard_palette(write):
    assert centre(rl.load(write("lone.bsp", room(textures=[("red", np.full((16, 16), 251))])))) == [
        255,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (("faces", 0, "<H", 99), "faces lump.*plane"),
        (("faces", 8, "<H", 999), "faces lump.*edges"),
        (("faces", 16, "<i", 480), "lighting lump"),
        (("nodes", 24 * 3 + 4, "<h", 0), "nodes lump.*cycle"),
        (("nodes", 4, "<h", -9), "nodes lump.*child"),
        (("marks", 0, "<H", 6), "marksurfaces lump"),
        (("leaves", 28 + 22, "<H", 7), "leaves lump"),
        (("edges", 4, "<H", 999), "edges lump"),
        (("surfedges", 4, "<i", -(1 << 31)), "surfedges lump"),
        (("texinfo", 0, "<f", np.inf), "texinfo lump"),
        (("vertices", 0, "<f", np.nan), "vertices lump"),
        (("textures", 4, "<i", 9999), "textures lump"),
        (("models", 60, "<i", 7), "models lump"),
    ],
)
def test_damage_is_refused_by_the_lumps_name(damage, message, load):
    with pytest.raises(rl.RaylumeError, match=f"room.bsp: the {message}"):
        load(patched(room(), *damage))


@pytest.mark.parametrize(
    ("magic", "game"),
    [(b"\x1e\0\0\0", "Half-Life"), (b"IBSP\x26\0\0\0", "Quake 2"), (b"IBSP\x2e\0\0\0", "Quake 3")],
)
def test_other_games_are_refused_by_name(magic, game, load):
    with pytest.raises(rl.RaylumeError, match=game):
        load(magic + bytes(200))


def around(world, count, seed=0):
    random = np.random.default_rng(seed)
    eyes = random.choice([camera.eye for camera in world.viewpoints.values()], count)
    return [
        rl.Camera.from_angles(
            eye + random.uniform(-9, 9, 3), random.uniform(0, 360), random.uniform(-80, 80), fov=100
        )
        for eye in eyes
    ]


def test_the_keep_has_the_tracers_depth_from_inside_and_outside():
    world = rl.load("example:keep")
    for camera in [*around(world, 12), rl.Camera((900, -900, 700), (0, 0, 0))]:
        ours, traced = (
            draw(world, camera, (160, 100), engine=engine) for engine in ("raster", "trace")
        )
        assert np.isclose(ours.depth, traced.depth, 1e-3).mean() > 0.99


def test_pixels_do_not_depend_on_what_the_cache_holds_and_steps_barely_differ():
    world = rl.load("example:keep")
    for n, camera in enumerate(around(world, 30)):
        frame = rl.render(world, camera, size=(640, 400), time=n / 10)
    np.testing.assert_array_equal(
        frame, rl.render(rl.load("example:keep"), camera, size=(640, 400), time=n / 10)
    )
    exact = rl.render(rl.load("example:keep", step="exact"), size=(640, 400))
    for step in ("auto", 8, 16):
        assert (
            share_within(rl.render(rl.load("example:keep", step=step), size=(640, 400)), exact, 0)
            > 0.93
        )


def test_a_packed_map_draws_the_same_and_knows_when_it_is_damaged(tmp_path, write):
    assert raylume("pack", "example:keep", "-o", tmp_path / "keep.rlm").returncode == 0
    world, packed = rl.load("example:keep"), rl.load(tmp_path / "keep.rlm")
    assert (packed.viewpoints, list(packed.switches)) == (world.viewpoints, ["hall"])
    for camera in around(world, 4):
        np.testing.assert_array_equal(
            draw(packed, camera, time=0.3).rgb, draw(world, camera, time=0.3).rgb
        )
    data = (tmp_path / "keep.rlm").read_bytes()
    for wrong, cause in (
        (data[:-1], "checksum"),
        (data[:99] + b"?!" + data[101:], "checksum"),
        (data[:4] + b"\7" + data[5:], "version 7"),
    ):
        with pytest.raises(rl.RaylumeError, match=cause):
            rl.load(write("wrong.rlm", wrong))


def test_every_viewpoint_and_a_playdate_picture(tmp_path):
    assert "intermission1" in raylume("info", "example:keep").stdout
    raylume(
        "render", "example:keep", "--viewpoint", "all", "--playdate", "-o", "a.png", cwd=tmp_path
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "a-intermission1.png",
        "a-start1.png",
    ]
    raylume("render", "example:keep", "--playdate", "-o", "a.raw", cwd=tmp_path)
    image = Image.open(tmp_path / "a-intermission1.png")
    rows = np.fromfile(tmp_path / "a.raw", np.uint8).reshape(240, 52)
    assert (image.mode, image.size) == ("1", (400, 240))
    np.testing.assert_array_equal(np.unpackbits(rows, axis=1)[:, :400], np.asarray(image))


def test_views_match_tyrquake(data):
    def blurred(picture):
        return picture.reshape(120, 4, 160, 4, -1).mean(axis=(1, 3))

    for view in json.loads((data / "quake/reference/views.json").read_text())["views"]:
        world = rl.load(
            data / "quake" / view["map"], entities=False, grey=True, steady=True, fog=False
        )
        frame = draw(
            world,
            rl.Camera.from_angles(view["eye"], view["yaw"], -view["pitch"], fov=90),
            (640, 480),
        )
        theirs = np.asarray(Image.open(data / "quake/reference" / view["image"]).convert("RGB"))
        is_solid = np.isfinite(frame.depth)
        assert frame.rgb[is_solid].mean() == pytest.approx(theirs[is_solid].mean(), rel=0.03)
        assert (
            np.abs(blurred(frame.rgb) - blurred(theirs))[blurred(is_solid)[..., 0] == 1].mean()
            < 0.1 * theirs[is_solid].mean()
        )


def test_every_real_map_renders(data):
    for path in [
        *data.glob("quake/lq1/maps/*.bsp"),
        *data.glob("quake/other/*[s2].bsp"),
        data / "quake/pak0.pak",
    ]:
        if "quake2" not in path.name:
            assert draw(rl.load(path)).rgb.std() > 1, path


def test_a_real_map_has_no_cracks_and_packs_small(data, tmp_path):
    path = data / "quake/lq1/maps/lqdm3.bsp"
    world = rl.load(path)
    rl.pack(world, tmp_path / "a.rlm")
    assert (tmp_path / "a.rlm").stat().st_size < 0.4 * (
        path.stat().st_size + path.with_suffix(".lit").stat().st_size
    )
    packed = rl.load(tmp_path / "a.rlm")
    for camera in around(world, 12):
        ours, traced = (
            draw(world, camera, (400, 300), engine=engine) for engine in ("raster", "trace")
        )
        assert np.isclose(ours.depth, traced.depth, 1e-3).mean() > 0.995
        is_far = ours.depth[1:-1, 1:-1] > 1.5 * np.maximum.reduce(
            [np.roll(ours.depth, s, a)[1:-1, 1:-1] for s in (1, -1) for a in (0, 1)]
        )
        assert not (is_far & (ours.depth > 1.5 * traced.depth)[1:-1, 1:-1]).any()
        np.testing.assert_array_equal(draw(packed, camera, (400, 300)).rgb, ours.rgb)
