"""What Quake's files mean, as QuakeSpasm and the game's own code have it."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from bsp_builder import GREYS, mdl, pak, patched, room, spr

import raylume as rl

CASES = Path(__file__).parents[1] / "cases/quake"


def case(name):
    return rl.load(CASES / name / "maps/m.bsp")


def entity(kind, origin="30 0 0", **keys):
    pairs = {"classname": kind, "origin": origin, **keys}
    return "{" + " ".join(f'"{key}" "{value}"' for key, value in pairs.items()) + "}"


@pytest.fixture
def load(write):
    def load(files=(), **settings):
        for name, content in dict(files).items():
            write(f"id1/{name}", content)
        return rl.load(write("id1/maps/room.bsp", room(**settings)))

    return load


def test_angles_turn_models_starts_and_doors(load):
    assert case("angles_key").things[0].rotation == (0, 0, 90)
    camera = case("start_angles").camera
    assert np.subtract(camera.target, camera.eye) == pytest.approx([0, 1, 0])
    turned = entity("monster_army", angle=45, angles="10 20 30") + entity(
        "monster_army", angles="10 20 30", angle="4.5e1"
    )
    world = load({"progs/soldier.mdl": mdl()}, entities=turned)
    assert [thing.rotation for thing in world.things] == [(30, -10, 20), (0, 0, 45)]
    for angles, way in (("0 90 0", [0, 1, 0]), ("0 -1 0", [0, 0, 1]), ("90 0 0", [0, 0, -1])):
        door = load(panel=0, panel_keys=f'"classname" "func_door" "angles" "{angles}"').brushes[0]
        assert np.sign(door.travel).tolist() == way


def test_what_drops_to_the_floor_and_what_stays(load):
    assert case("crucified").things[0].position == (50, 0, 30)
    kinds = "monster_zombie", "monster_fish", "item_armor1", "item_sigil", "light_globe"
    files = {f"progs/{name}.mdl": mdl() for name in ("zombie", "fish", "armor", "end1")}
    world = load(files | {"progs/s_light.spr": spr()}, entities="".join(map(entity, kinds)))
    assert [thing.position[2] for thing in world.things] == [-40, 0, -64, -40, 0]
    assert [world.entities[index]["classname"] for index in world.props] == list(kinds)
    over_the_edge = load(entities=entity("item_armor1", "70 0 0"))
    assert over_the_edge.things[0].position == (70, 0, -64)


@pytest.mark.parametrize(
    ("kind", "flags", "worldtype", "file"),
    [
        ("item_key1", 0, 2, "progs/b_s_key.mdl"),
        ("item_key2", 0, 1, "progs/m_g_key.mdl"),
        ("item_key2", 0, 0, "progs/w_g_key.mdl"),
        ("item_sigil", 4, 0, "progs/end3.mdl"),
        ("item_health", 2, 0, "maps/b_bh100.bsp"),
        ("item_health", 3, 0, "maps/b_bh10.bsp"),
        ("item_cells", 2, 0, "maps/b_batt0.bsp"),
        ("item_weapon", 12, 0, "maps/b_nail1.bsp"),
        ("monster_ogre_marksman", 0, 0, "progs/ogre.mdl"),
    ],
)
def test_each_entity_gets_the_model_that_the_game_gives_it(kind, flags, worldtype, file, load):
    files = {file: mdl() if file.endswith(".mdl") else room()}
    world = load(files, entities=entity(kind, spawnflags=flags), world=f'"worldtype" "{worldtype}"')
    assert [thing.name for thing in world.things] == [kind]


def test_files_are_found_in_the_games_order(write):
    assert list(case("key_worldtype").figures) == ["b_s_key.mdl"]
    assert [case(name).palette[0, 0] for name in ("pak_order", "pak10")] == [20, 10]
    assert list(case("mod/mymod").figures) == ["soldier.mdl"]
    files = {"gfx/palette.lmp": bytes(768), "maps/e1m1.lit": b"for another map"}
    write("quake/ID1/pak0.pak", pak(files))
    path = write("quake/mod/maps/e1m1.bsp", room())
    assert not rl.load(path).palette.any()
    with pytest.warns(rl.RaylumeWarning, match="pak0.pak is not used"):
        assert rl.load(path, root=path.parents[1]).palette.any()
    write("quake/mod/gfx/palette.lmp", GREYS)
    assert rl.load(path).palette.tobytes() == GREYS


def test_a_texture_that_is_not_there_gets_a_placeholder():
    with pytest.warns(rl.RaylumeWarning, match="missing textures: #5"):
        assert case("missing_texinfo_tex").face_textures.tolist() == [1, 0, 0, 0, 0, 0]


def test_a_lightmap_scale_is_named_and_resampled(write):
    with pytest.warns(rl.RaylumeWarning, match="LMSHIFT"):
        assert (case("lmshift").lumps.lighting == case("start_angles").lumps.lighting).all()
    coarse = np.tile(np.arange(5, dtype=np.uint8) * 40, 5)
    content = patched(room(bspx=(b"LMSHIFT", bytes([5] * 6))), "lighting", 0, "25B", *coarse)
    with pytest.warns(rl.RaylumeWarning, match="LMSHIFT"):
        lighting = rl.load(write("m.bsp", content)).lumps.lighting
    assert lighting[:81, 0].tolist() == list(range(0, 161, 20)) * 9


def test_fog_is_read_as_quakespasm_reads_it(load):
    assert load().fog is load(world='"fog" "0 1 1 1"').fog is None
    assert load(world='"_fog" "0.064 1 .5 0"').fog == rl.Fog((1.0, 0.5, 0.0), density=0.001)
    assert load(world='"fog " ".64"').fog == rl.Fog((0.3, 0.3, 0.3), density=0.01)


def test_a_missing_skybox_is_named(load):
    with pytest.warns(rl.RaylumeWarning, match="without its skybox: gfx/env/duskrt.tga"):
        assert not load(world='"sky" "dusk"').skybox.size


def test_water_is_clear_only_in_a_map_that_was_compiled_for_it(data):
    def alphas(name, **keys):
        world = rl.load(data / f"quake/lq1/maps/{name}.bsp", entities=False)
        entities = [dict(world.entities[0]) | keys, *world.entities[1:]]
        lumps = world.lumps
        if keys:  # Let liquids see only liquids, as old compilers did.
            is_liquid = np.packbits(lumps.leaves["contents"][1:] < -2, bitorder="little")
            row = [byte for bits in is_liquid.tolist() for byte in ([bits] if bits else [0, 1])]
            leaves = lumps.leaves.copy()
            leaves["visibility"] = 0
            lumps = lumps._replace(leaves=leaves, visibility=np.uint8(row))
        world = rl.QuakeMap(lumps, list(world.textures), world.palette, entities, {})
        faces = slice(lumps.models[0]["faces"])
        pairs = set(zip(world.face_textures[faces], world.face_alphas[faces], strict=True))
        return {world.textures[n].name: round(float(alpha), 2) for n, alpha in pairs if alpha < 1}

    assert alphas("lq_e1m1").items() >= {"*water0": 0.65, "*slime2": 0.9}.items()
    assert "*tele3" not in alphas("lq_e1m1")
    assert alphas("lq_e1m1", wateralpha="0.5") == {}


def test_a_packed_map_keeps_every_key_and_all_of_each_model(load, tmp_path):
    frames = ["stand1", "stand2", ["burn1", "burn2"], "run1"]
    files = {"progs/armor.mdl": mdl(frames, (1, 2, 3), 8), "progs/s_light.spr": spr()}
    files["maps/b_bh25.bsp"] = room(textures=[("+0a", np.ones((8, 8))), ("+1a", np.zeros((8, 8)))])
    things = [entity(kind, own_key="kept") for kind in ("item_armor2", "light_globe", "light")]
    world = load(files, entities="".join(things) + entity("item_health"))
    rl.pack(world, tmp_path / "a.rlm")
    for other in (rl.load(tmp_path / "a.rlm"), pickle.loads(pickle.dumps(world))):
        assert other.entities == world.entities
        assert other.figures["armor.mdl"].names == ("stand1", "stand2", "burn1", "burn2", "run1")
        for name, figure in world.figures.items():
            np.testing.assert_equal(tuple(other.figures[name]), tuple(figure))


@pytest.mark.parametrize("content", [mdl()[:-1], b"IDPO\7\0\0\0" + mdl()[8:], b"IDSP\2\0\0\0"])
def test_a_damaged_model_is_named(content, load):
    with pytest.raises(rl.RaylumeError, match=r"soldier.mdl: .*(cut short|version)"):
        load({"progs/soldier.mdl": content}, entities=entity("monster_army"))
