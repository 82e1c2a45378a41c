"""Lamps, air, see-through faces, movers and things in a Quake map, against sums and the tracer."""

import io
from pathlib import Path

import numpy as np
import pytest
from bsp_builder import GREYS, mdl, room, spr
from PIL import Image
from support import GEOMETRY, raylume, share_within

import raylume as rl
from raylume.world.lending import Loan

CASES = Path(__file__).parents[1] / "cases/quake"
NOISE = np.random.default_rng(1).integers(16, 100, (32, 48))
PLAIN = "plain", np.full((16, 16), 100)
CLOUDS = "sky1", np.hstack([np.tile([0] * 8 + [90] * 8, (128, 8)), np.full((128, 128), 40)])
ASKEW = rl.Camera.from_angles((-30, 9, 5), 25, -15, fov=100)
both_engines = pytest.mark.parametrize("engine", ["raster", "trace"])


@pytest.fixture
def load(write):
    write("id1/gfx/palette.lmp", GREYS)
    return lambda **settings: rl.load(write("id1/maps/room.bsp", room(**settings)))


def draw(world, camera=None, size=(128, 128), **options):
    return rl.render(world, camera, size=size, outputs=GEOMETRY, **options)


def centre(world, **options):
    return draw(world, **options).rgb[64, 64].tolist()


def assert_engines_agree(world, camera=None, levels=3, share=0.97, **options):
    ours, traced = (draw(world, camera, engine=e, **options) for e in ("raster", "trace"))
    assert share_within(ours.rgb, traced.rgb, levels) > share
    assert (ours.ids == traced.ids).mean() > 0.98
    assert np.isclose(ours.depth, traced.depth, 1e-3).mean() > 0.98
    return ours


@pytest.mark.parametrize(
    "lamp",
    [
        rl.PointLight((10, 20, 0), color=(1.0, 0.5, 0.0), falloff=60, shadows=False),
        rl.PointLight((20, 0, -44), intensity=2, falloff=40, shadows=False),
        rl.PointLight((0, 0, 0), intensity=3, shadows=False),
        rl.SpotLight((0, 0, 0), (1, 0.3, -0.5), angle=50, range=150, shadows=False),
        rl.Sun((1, 0.3, -1), intensity=0.7, shadows=False),
        rl.PointLight((5, 0, 0), falloff=80, shadows=False, follows_camera=True),
    ],
)
@pytest.mark.parametrize("texture", ["plain", "*water"])
def test_lamps_and_ambient_light_a_map_as_they_do_in_the_tracer(lamp, texture, load):
    world = load(
        textures=[(texture, np.full((16, 16), 40))], light=62 if texture == "plain" else None
    )
    dark = draw(world, ASKEW).rgb
    world.ambient = 0.2, 1.0, 0.6
    world.add(lamp := lamp.instance())
    assert_engines_agree(world, ASKEW, levels=5 if lamp.intensity > 2 else 3)
    world.ambient, lamp.visible = 1, False
    np.testing.assert_array_equal(draw(world, ASKEW).rgb, dark)


def test_a_lamp_that_moves_leaves_nothing_behind_and_lights_a_door(load):
    world = load(light=0, panel=0)
    lamp = world.add(rl.PointLight((0, 0, 0), falloff=32))
    assert centre(world) == pytest.approx([100 / (1 + 1)] * 3, abs=2)
    lamp.position = 48, 0, 0
    assert centre(world) == [0] * 3
    lamp.position = -32, 0, 0
    assert centre(world) == pytest.approx([100 / (1 + 4)] * 3, abs=1)


@both_engines
@pytest.mark.parametrize("fog", [rl.Fog("white", 40, 140), rl.Fog("white", density=0.01)])
def test_fog_lies_over_walls_doors_and_things(fog, engine, load):
    world = load(light=None, panel=0, panel_keys='"origin" "0 90 0"')
    world.add(rl.Sphere((20, 0, -10), 14, rl.Material((100 / 255,) * 3, shadeless=True)))
    world.fog = fog
    frame = draw(world, ASKEW, engine=engine)
    share = np.clip((frame.depth - 40) / 100, 0, 1)
    share = 1 - np.exp(-((frame.depth / 100) ** 2)) if fog.density else share
    assert {0, 6, 7} <= set(frame.ids.ravel())
    assert np.abs(frame.rgb[..., 0] - (100 + 155 * share)).max() < 3


def test_the_maps_own_fog_half_hides_its_sky(load):
    world = load(textures=[("sky", np.full((128, 256), 40))], world='"fog" "0.01 1 1 1"')
    assert assert_engines_agree(world).rgb[64, 64, 0] == pytest.approx((40 + 255) / 2, abs=1)
    world.fog = rl.Fog("white", 0, 10)
    assert centre(world) == [40] * 3


@pytest.mark.parametrize(
    "sky", [None, "teal", rl.Sky("navy", "white", "black"), rl.Sky(panorama=NOISE.astype(np.uint8))]
)
def test_every_kind_of_sky(sky, load):
    world = load(textures=[CLOUDS, PLAIN, CLOUDS])
    own = draw(world, ASKEW, time=2.3).rgb
    world.sky = sky
    frame = assert_engines_agree(world, ASKEW, levels=6, share=0.9, time=2.3)
    assert (sky is None) == np.array_equal(frame.rgb, own)


@both_engines
def test_a_skybox_is_turned_as_in_quakespasm(engine, load, write, tmp_path):
    sides = {"rt": (0, 0), "bk": (90, 0), "lf": (180, 0), "ft": (270, 0)}
    sides |= {"up": (0, 89.99), "dn": (0, -89.99)}
    pictures = np.random.default_rng(2).integers(0, 256, (6, 4, 4, 3), np.uint8)
    for side, picture in zip(sides, pictures, strict=True):
        Image.fromarray(picture).save(content := io.BytesIO(), "TGA")
        write(f"id1/gfx/env/Dusk_{side}.tga", content.getvalue())
    rl.pack(load(textures=[CLOUDS], world='"_sky" "dusk_"'), tmp_path / "a.rlm")
    world = rl.load(tmp_path / "a.rlm")
    for (yaw, pitch), picture in zip(sides.values(), pictures, strict=True):
        frame = draw(world, rl.Camera.from_angles((0, 0, 0), yaw, pitch, fov=90), engine=engine)
        np.testing.assert_array_equal(frame.rgb[16::32, 16::32], picture)
    assert_engines_agree(world, rl.Camera.from_angles((0, 0, 0), 40, 30, fov=70), share=0.95)


@pytest.mark.parametrize("texture", ["noise", "*water", "{fence", "+0blink"])
def test_the_tracer_draws_the_same_texels_and_light_at_the_time_asked_for(texture, load):
    pixels = np.where(NOISE > 90, 255, np.where(NOISE < 24, 230, NOISE))[:, :32]
    textures = [(texture, pixels), ("+1blink", pixels[::-1])]
    world = load(textures=textures, light=90, style=2, panel=0, panel_keys='"origin" "0 70 0"')
    world.step = "exact"
    camera = rl.Camera.from_angles((3, 0.2, 0.3), 10, fov=60)
    frames = [assert_engines_agree(world, camera, 2, time=time).rgb for time in (0.5, 1.9)]
    assert share_within(*frames, 2) < 0.5


@pytest.mark.parametrize("eye", [(-30, 9, 5), (-200, -150, 170)])
def test_orthographic_views_from_inside_and_outside(eye, load):
    world = load(textures=[("noise", NOISE)], panel=0, panel_keys='"origin" "0 70 0"')
    world.add(rl.Box((-10, -10, -30), (10, 10, -10), rl.Material("red", shadeless=True)))
    world.sky, world.fog = "teal", rl.Fog("white", 30, 600)
    frame = assert_engines_agree(world, rl.Camera(eye, (0, 0, -10), height=100), share=0.93)
    assert {0, 6, 7} <= set(frame.ids.ravel())


@both_engines
def test_movers_move_hide_fade_and_show_their_other_textures(engine, load):
    buttons = [(f"+{n}button", np.full((16, 16), level)) for n, level in (("0", 20), ("a", 60))]
    world = load(textures=[PLAIN] * 6 + buttons, panel=6, light=None)
    for time, (change, level, depth) in enumerate(
        [
            ({}, 20, 32),
            ({"origin": (8, 0, 0), "shows_alternate": 1}, 60, 40),
            ({"alpha": 0.25}, 90, 40),
            ({"is_hidden": 1}, 100, 64),
            ({"is_hidden": 0, "alpha": 1, "shows_alternate": 0}, 20, 40),
        ]
    ):
        with Loan(world, engine == "trace", 0.0, id) as loan:
            for name, value in change.items():
                loan.live.world.bsp.value.movers[name] = value
        frame = draw(world, engine=engine, time=time)
        assert frame.rgb[64, 64, 0] == pytest.approx(level, abs=1)
        assert frame.depth[64, 64] == pytest.approx(depth)


def test_movers_that_cross_walls_and_one_another_are_cut_where_they_meet(load):
    origins = "32 0 0", "10 60 -70", "10 70 -50", "-20 -90 80"
    walls = [f'{{"classname" "func_wall" "model" "*1" "origin" "{at}"}}' for at in origins]
    unseen = '{"classname" "info_notnull" "model" "*1" "origin" "-50 0 0"}'
    world = load(panel=0, panel_keys='"origin" "0 110 0"', entities="".join(walls) + unseen)
    assert len(world.brushes) == 5
    for camera in (ASKEW, rl.Camera.from_angles((-40, -20, 0), -30, 20, fov=120)):
        ours, traced = (draw(world, camera, (301, 200), engine=e) for e in ("raster", "trace"))
        assert np.isclose(ours.depth, traced.depth, 1e-4).mean() > 0.998
    assert (draw(world).ids[64, 64], draw(world).depth[64, 64]) == (6, pytest.approx(64))


@both_engines
def test_entities_and_liquids_are_seen_through(engine, load, write):
    def level(texture, **keys):
        textures = [PLAIN] * 6 + [(texture, np.full((16, 16), 20))]
        return centre(load(textures=textures, panel=6, light=None, **keys), engine=engine)[0]

    clear = '"_wateralpha" "0.5" "slimealpha" "0.75"'
    wanted = [60, 60, 40, 20, 90, 100, 20]
    assert [
        level("*water", world=clear),
        level("*lava", world=clear),
        level("*slime", world=clear),
        level("glass", world=clear),
        level("*water", world=clear, panel_keys='"alpha" ".125"'),
        level("glass", panel_keys='"alpha" "1e-7"'),
        level("glass", panel_keys='"alpha" "0"'),
    ] == pytest.approx(wanted, abs=1)
    write("id1/progs/fish.mdl", mdl(skins=[240]))
    fish = '{"classname" "monster_fish" "origin" "30 0 0" "angle" "180" "alpha" "0.5"}'
    assert centre(load(light=None, entities=fish), engine=engine)[0] == pytest.approx(170, abs=1)


@both_engines
def test_fullbright_and_holey_skins_and_clear_brushes(engine):
    def case(name, **options):
        return centre(rl.load(CASES / name / "maps/m.bsp", **options), engine=engine)

    assert case("fullbright_skin") == [255, 0, 0]
    assert case("holey") == case("holey", entities=False)
    assert case("brush_alpha") == pytest.approx(case("brush_alpha", entities=False), abs=26)


@both_engines
def test_only_the_fullbright_part_of_a_skin_glows(engine, load, write):
    write("id1/progs/fish.mdl", mdl(skins=[[100] * 4 + [240] * 4]))
    world = load(light=62, entities='{"classname" "monster_fish" "origin" "30 0 0" "angle" "180"}')
    frame = draw(world, engine=engine)
    assert np.unique(frame.rgb[frame.ids == 6]).tolist() == [50, 240]


@both_engines
def test_monsters_stand_torches_burn_and_items_spin(engine, load, write):
    def depths(kind, file, content, *times):
        write(f"id1/progs/{file}", content)
        world = load(entities=f'{{"classname" "{kind}" "origin" "30 0 0" "angle" "180"}}')
        world.things[0].position = 30, 0, 0
        return [draw(world, engine=engine, time=time).depth[70, 60] for time in times]

    frames = [f"frame{n}" for n in range(60)]
    assert depths("monster_wizard", "wizard.mdl", mdl(frames), 0, 0.25, 0.95) == pytest.approx(
        [30, 28, 29]
    )
    flames = mdl([["a1", "a2"], ["b1", "b2", "b3"]])
    assert depths("light_flame_large_yellow", "flame2.mdl", flames, 0, 0.25, 0.35) == pytest.approx(
        [28, 26, 28]
    )
    assert depths("item_armor1", "armor.mdl", mdl(flags=8), 0, 1.8, 3.6) == pytest.approx(
        [64, 30, 64]
    )


@both_engines
def test_brightness_is_a_gamma_over_walls_sky_and_monsters(engine, load, write):
    write("id1/progs/fish.mdl", mdl(skins=[60]))
    fish = '{"classname" "monster_fish" "origin" "30 0 0" "angle" "180"}'
    world = load(textures=[("noise", NOISE), PLAIN, CLOUDS, PLAIN], light=50, entities=fish)
    dark = draw(world, ASKEW, engine=engine)
    world.brightness = 2
    lifted = draw(world, ASKEW, engine=engine).rgb
    assert {-1, 0, 6} <= set(dark.ids.ravel())
    assert share_within(lifted, 255 * np.sqrt(dark.rgb / 255), 4) > 0.99
    world.brightness = 1
    np.testing.assert_array_equal(draw(world, ASKEW, engine=engine).rgb, dark.rgb)


def test_brightness_and_fog_on_the_command_line(write, tmp_path):
    write("gfx/palette.lmp", GREYS)
    path = write("m.bsp", room(light=None, world='"fog" "9 0 0 0"'))
    raylume("render", path, "--brightness", "2", "--no-fog", "-o", tmp_path / "a.png")
    assert np.unique(Image.open(tmp_path / "a.png")).tolist() == [160]


def test_a_model_loads_by_itself_with_its_animations_and_stands_in_any_scene(load, write):
    world = load(light=None)
    frames = ["stand1", "run_1", "run_2", "run_3", ["burn1", "burn2"], "stand1"]
    path = write("id1/progs/ogre.mdl", mdl(frames, skins=[10, 240]))
    model = rl.load(path, skin=1)
    assert model.animations == ("stand", "run", "burn", "stand5")
    assert model.animations[1].duration == pytest.approx(0.3)
    ogre = world.add(rl.Group(model, position=(30, 0, 0), rotation=(0, 0, 180)))
    for time, depth in ((0, 29), (0.15, 27.5), (0.25, 28)):
        ogre.pose("run", time)
        frame = draw(world)
        assert (frame.depth[64, 64], frame.rgb[64, 64, 0]) == pytest.approx((depth, 240))
    burning = rl.load(path, animation="burn")
    assert (draw(burning).ids == 0).mean() > 0.1
    near, far = (draw(burning, time=time).depth[64, 64] for time in (0.1, 0))
    assert 1 < far - near < 1.3
    with pytest.raises(rl.RaylumeError, match=r"ogre.mdl: .*'stand', 'run'"):
        rl.load(path, animation="fly")


def test_a_sprite_loads_by_itself_and_each_frame_keeps_its_place(load, write):
    world = load(light=None)
    model = rl.load(write("id1/progs/s.spr", spr([(-4, 4, 8, 8, 210), (0, 16, 16, 8, 220)])))
    assert list(model.sprites[0].animations) == ["frame"]
    assert (draw(model).ids == 0).any()
    world.add(rl.Group(model, position=(32, 0, 0)))
    for time, wanted in ((0, (56, 72, 56, 72, 210)), (0.15, (32, 48, 64, 96, 220))):
        frame = draw(world, time=time)
        rows, columns = np.nonzero(frame.ids > 5)
        box = rows.min(), rows.max() + 1, columns.min(), columns.max() + 1
        assert (*box, frame.rgb[rows[0], columns[0], 0]) == wanted


def test_a_picture_depends_on_neither_threads_nor_earlier_pictures():
    def alive():
        world = rl.load("example:keep")
        ahead = world.camera.eye + 90 * np.subtract(world.camera.target, world.camera.eye)
        world.add(rl.Sphere(ahead, 20, rl.Material("gold", opacity=0.5)))
        world.add(rl.PointLight(ahead + 30, falloff=100))
        world.fog = rl.Fog("gray", density=0.001)
        return world

    used = alive()
    rl.render(used, size=(1600, 900), time=3)
    fresh, again = (draw(w, size=(801, 643), threads=n) for w, n in ((alive(), 1), (used, 2)))
    for output in ("rgb", "depth", "ids", "normals"):
        np.testing.assert_array_equal(getattr(again, output), getattr(fresh, output))
