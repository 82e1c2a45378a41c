"""Damaged files give a picture or a RaylumeError. RAYLUME_FUZZ sets the rounds for each file."""

import base64
import json
import os
import random
import re
import select
import shutil
import socket
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
import trimesh
import zstandard
from bsp_builder import mdl, pak, room, spr, wad
from support import GEOMETRY, noise_texture, png

import raylume as rl
from raylume.formats.examples import example_path

CASES = Path(__file__).parents[1] / "cases/models"
ROUNDS = int(os.environ.get("RAYLUME_FUZZ", 60))
WORDS = b'0 -1 1e30 1e999 nan inf 1e-40 99999999999999999999 4294967295 70000 [] {} "" null true .'
THINGS = """{"classname" "light_flame_large_yellow" "origin" "40 0 0"}
{"classname" "light_globe" "origin" "32 20 20" "angle" "90"}"""
GIDS = base64.b64encode(zlib.compress(struct.pack("<4I", 1, 0, 2, 0))).decode()
SHEET = {"firstgid": 1, "image": "sheet.png", "tilewidth": 4, "tileheight": 4, "margin": 0}
LINK = {"firstgid": 1, "source": "tiles.tsx"}
LAYER = {"name": "walls", "width": 2, "height": 2, "data": [1, 0, 2, 0]}
ARCHIVE = {
    "maps/start.bsp": room(entities=THINGS, panel=0),
    "progs/flame2.mdl": mdl(),
    "progs/s_light.spr": spr(),
}
FILES = {
    "sheet.png": png(noise_texture(1, 4, 8)),
    "grid.txt": "1,1,1,1\n1,0,0,2\n1,0,3,1\n1,1,1,1\n",
    "map.tmx": f"""<?xml version="1.0"?><map tilewidth="4" tileheight="4" width="2" height="2">
<tileset firstgid="1" tilewidth="4" tileheight="4" spacing="0"><image source="sheet.png"/></tileset>
<layer name="walls" width="2" height="2"><data encoding="base64" compression="zlib">{GIDS}</data></layer>
<objectgroup name="things"><object gid="1" x="4" y="4" width="4" height="4"/></objectgroup></map>""",
    "map.tmj": json.dumps(
        {"tilewidth": 4, "tileheight": 4, "layers": [LAYER], "tilesets": [SHEET]}
    ),
    "quad.obj": "mtllib quad.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 1\nvn 0 0 1\n"
    "usemtl a\nf 1/1/1 2/2/1 3/1/1 4/2/1\ns 1\nf -1 -2 -3\nl 1 2 3\np 4\n",
    "quad.mtl": "newmtl a\nKd 1 0.5 0\nKs 0.2 0.2 0.2\nNs 20\nd 1\nmap_Kd -s 1 1 1 sheet.png\n"
    "Ke 2 1 0\nPr 0.5\nmap_d -o 0 0 sheet.png\nbump -bm 2 sheet.png\nmap_Pm sheet.png\n",
    "cloud.xyz": "x y z\n0 0 0 255 0 0\n1 0.5 0 9 9 9\n0 1 1 0 0 1\n",
    "mixed.ply": (CASES / "blender_binary_mixed.ply").read_bytes(),
    "scan.ply": re.sub(r"\w+.png", "sheet.png", (CASES / "meshlab_two_tex.ply").read_text()),
    "room.bsp": room(entities=THINGS, panel=0),
    "wide.bsp": room(wide=True),
    "figure.mdl": mdl(["a1", "a2", ["b1", "b2"]], skins=[3, 240]),
    "figure.spr": spr(),
    "things.pak": pak(ARCHIVE),
    "bare.bsp": room(textures=[("named", None)]),
    "bare.lit": b"QLIT\1\0\0\0" + bytes(range(243)) * 6,
    "own.wad": wad("named", noise_texture(2)[..., 0]),
    "tiles.tsx": """<tileset tilewidth="4" tileheight="4" margin="0"><image source="sheet.png"/>
<tile id="0"><properties><property name="height" type="float" value="0.5"/></properties></tile></tileset>""",
    "linked.tmj": json.dumps(
        {"tilewidth": 4, "tileheight": 4, "layers": [LAYER], "tilesets": [LINK]}
    ),
}
OPENED_THROUGH = {
    "quad.mtl": "quad.obj",
    "sheet.png": "quad.obj",
    "pyramids.view": "pyramids.geo",
    "bare.lit": "bare.bsp",
    "own.wad": "bare.bsp",
    "tiles.tsx": "linked.tmj",
}
EXAMPLES = ["whitted.toml", "cornell.toml", "dungeon/dungeon.toml", "pyramids.geo", "pyramids.view"]
MODELS = ["box.stl", "text.stl", "box.ply", "text.ply", "box.glb", "box.gltf"]
MODELS += ["box.off", "box.dae", "box.3mf", "cloud.xyz", "mixed.ply", "scan.ply"]


@pytest.fixture
def folder(tmp_path, write):
    shutil.copytree(example_path("whitted").parent, tmp_path, dirs_exist_ok=True)
    box = trimesh.creation.box()
    made = {
        f"box.{kind}": box.export(file_type=kind)
        for kind in ("stl", "ply", "glb", "off", "dae", "3mf")
    }
    made["text.stl"] = box.export(file_type="stl_ascii")
    made["text.ply"] = box.export(file_type="ply", encoding="ascii")
    made["box.gltf"] = trimesh.exchange.gltf.export_gltf(box, embed_buffers=True)["model.gltf"]
    for name, content in (FILES | made).items():
        write(name, content)
    rl.pack(rl.load(tmp_path / "room.bsp"), tmp_path / "room.rlm")
    return tmp_path


def damaged(data, chance):
    """By one to three changes. A packed map is mostly changed inside, behind a true checksum."""
    if data.startswith(b"RLMP") and chance.random() < 0.9:
        body = damaged(zstandard.decompress(data[16:]), chance)
        rest = struct.pack("<I", len(body)) + zstandard.compress(body)
        return data[:8] + struct.pack("<I", zlib.crc32(rest)) + rest
    for _ in range(chance.choice([1, 1, 2, 3])):
        data = changed(data, chance)
    return data


def changed(data, chance):
    at, kind = chance.randrange(len(data) or 1), chance.randrange(8)
    words = list(re.finditer(rb"-?\d[\d.]*", data)) if b"\0" not in data[:999] else []
    if kind == 0:
        return data[:at]
    if kind == 1:
        return data[:at] + data[max(0, at + chance.randrange(-40, 40)) :]
    if kind == 2:
        return data[:at] + chance.randbytes(1) + data[at + 1 :]
    if words:
        word = chance.choice(words)
        return data[: word.start()] + chance.choice(WORDS.split()) + data[word.end() :]
    at, size = at & ~1, chance.choice([2, 4])
    value = chance.choice(
        [0, 1, 7, 300, 0x7FFF, -1, -2, 0x7FFFFFFF, 0x7F800000, 0x7E000000, 1 << 31]
    )
    return data[:at] + (value % 256**size).to_bytes(size, "little") + data[at + size :]


@pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", [*FILES, *EXAMPLES, *MODELS, "room.rlm"])
def test_a_damaged_file_is_drawn_or_refused(name, folder):
    path, opened = folder / name, folder / OPENED_THROUGH.get(name, name)
    options = {"view": folder / "pyramids.view"} if opened.suffix == ".geo" else {}
    whole, faults = path.read_bytes(), {}

    def draw():
        scene = rl.load(opened, **options)
        for engine in None, "trace":
            rl.render(scene, size=(24, 16), outputs=GEOMETRY, engine=engine, time=1.5)

    draw()
    for seed in range(ROUNDS):
        path.write_bytes(damaged(whole, random.Random(seed)))
        try:
            draw()
        except rl.RaylumeError:
            pass
        except Exception as error:
            place = pytest.ExceptionInfo.from_exception(error).traceback
            ours = [entry for entry in place if "raylume" in entry.path.parts][-1]
            faults[f"{ours.path.name}:{ours.lineno + 1}"] = f"seed {seed}: {error!r:.120}"
    if faults:
        pytest.fail("\n".join(f"{place} {what}" for place, what in faults.items()), pytrace=False)


@pytest.mark.parametrize("name", ["grid.txt", "map.tmx", "linked.tmj", "quad.obj", "bare.bsp", "things.pak", "room.rlm", "dungeon/dungeon.toml", *MODELS])  # fmt: skip
@pytest.mark.filterwarnings("error::raylume.RaylumeWarning")
def test_capitals_spaces_and_accents_in_paths_change_nothing(name, folder, tmp_path_factory):
    copy = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "mön répertoire 地图")
    for path in [path for path in copy.rglob("*") if path.is_file()]:
        path.rename(path.with_name(path.name.upper()))
    moved = (copy / name).with_name((copy / name).name.upper())
    before, after = (rl.render(rl.load(path), size=(24, 16)) for path in (folder / name, moved))
    assert (before.rgba == after.rgba).all()


@pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning")
@pytest.mark.parametrize("name", ["box.gltf", "map.tmx", "quad.mtl"])
def test_an_address_in_a_file_is_never_fetched(name, folder):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/sheet.png"
        text, count = re.subn(r'data:[^"]*|sheet\.png', address, (folder / name).read_text())
        (folder / name).write_text(text)
        with suppress(rl.RaylumeError):
            rl.load(folder / OPENED_THROUGH.get(name, name))
        assert count and not select.select([server], [], [], 0)[0]
