import base64
import gzip
import json
import zlib

import numpy as np
import pytest
import zstandard
from support import noise_texture, png

import raylume as rl

SHEET = noise_texture(1, 4, 8)
TILES = [SHEET[:, :4], SHEET[:, 4:]]
GIDS = np.uint32([1, 0, 2, 0])
TILESET = (
    '<tileset firstgid="1" tilewidth="4" tileheight="4"><image source="sheet.png"/>{}</tileset>'
)


@pytest.fixture
def load(write):
    write("sheet.png", png(SHEET))

    def load(body, tiles="", attributes=""):
        head = f'<?xml version="1.0"?>\n<map tilewidth="4" tileheight="4" {attributes}>'
        return rl.load(write("map.tmx", f"{head}{TILESET.format(tiles)}{body}</map>"))

    return load


def layer(name, gids="1,0,2,0", attributes='encoding="csv"'):
    return f'<layer name="{name}" width="2" height="2"><data {attributes}>{gids}</data></layer>'


def picture(level, row, column):
    return level.walls[level.cells[row, column]].texture.pixels[..., :3]


def packed(compression, compress):
    text = base64.b64encode(compress(GIDS.tobytes())).decode()
    return layer("Walls", text, f'encoding="base64" compression="{compression}"')


@pytest.mark.parametrize(
    "body",
    [
        layer("Walls"),
        layer("Walls", '<tile gid="1"/><tile/><tile gid="2"/><tile/>', ""),
        packed("", bytes),
        packed("zlib", zlib.compress),
        packed("gzip", lambda data: gzip.compress(data, mtime=0)),
        packed("zstd", zstandard.compress),
        f'<group name="walls"><group>{layer("anything")}</group></group>',
        layer("no convention"),
    ],
)
def test_every_encoding_gives_the_same_level(body, load):
    level = load(body)
    assert (level.cells > 0).tolist() == [[True, False], [True, False]]
    np.testing.assert_array_equal([picture(level, 0, 0), picture(level, 1, 0)], TILES)


def test_an_infinite_map_with_flipped_tiles(load):
    chunks = "".join(
        f'<chunk x="{at}" y="{at}" width="1" height="1">{gid}</chunk>'
        for at, gid in ((-16, 2147483649), (-15, 0xA0000001), (0, 2))
    )
    level = load(
        f'<layer name="walls"><data encoding="csv">{chunks}</data></layer>',
        attributes='infinite="1"',
    )
    assert level.cells.shape == (17, 17)
    np.testing.assert_array_equal(picture(level, 0, 0), TILES[0][:, ::-1])
    np.testing.assert_array_equal(picture(level, 1, 1), np.rot90(TILES[0], -1))


def test_the_convention(load, write):
    write("lamp.tx", '<template><object gid="1" width="4" height="2"/></template>')
    things = (
        '<objectgroup><object name="Start" x="6" y="2" rotation="90"/>'
        '<object template="lamp.tx" x="4" y="7"/></objectgroup>'
    )
    tiles = '<tile id="0"><properties><property name="height" value="2"/></properties></tile><tile id="1" type="Door"/>'
    level = load(
        layer("Ground", "1,1,1,1") + layer("Walls") + layer("Roof", "0,1,0,0") + things, tiles
    )
    assert [wall.height for wall in level.walls.values()] == [2]
    assert [door.cell for door in level.doors] == [(0, 0)]
    assert (level.ceiling.cells > 0).tolist() == [[False, True], [False, False]]
    assert (level.camera.eye, level.camera.target) == ((1.5, 1.5, 0.5), (1.5, 0.5, 0.5))
    assert [(sprite.position, sprite.height) for sprite in level.sprites] == [((1.5, 0.5), 0.5)]


def test_json(write):
    write("sheet.png", png(SHEET))
    write("set.tsj", json.dumps({"image": "sheet.png", "tilewidth": 4, "tileheight": 4}))
    layers = [{"name": "walls", "width": 2, "height": 2, "data": GIDS.tolist()}]
    document = {
        "tilewidth": 4,
        "tileheight": 4,
        "layers": layers,
        "tilesets": [{"source": "set.tsj"}],
    }
    np.testing.assert_array_equal(
        picture(rl.load(write("map.tmj", json.dumps(document))), 1, 0), TILES[1]
    )


@pytest.mark.parametrize(
    ("body", "attributes", "message"),
    [
        (layer("a"), 'orientation="hexagonal"', "hexagonal"),
        (layer("a"), 'orientation="isometric"', "isometric"),
        (layer("a", "1,2,1"), "", "layer 'a': .*2x2"),
        (layer("a", "9,0,0,0"), "", "outside the image"),
        (packed("zlib", lambda _: zlib.compress(bytes(1 << 24))), "", "2x2"),
        ("<layer", "", "line 2"),
        ("", "", "no visible tile layer"),
    ],
    ids=range(7),
)
def test_refusals(body, attributes, message, load):
    with pytest.raises(rl.RaylumeError, match=f"map.tmx: .*{message}"):
        load(body, attributes=attributes)


def test_real_maps_open_and_their_encodings_agree(data):
    paths = [
        p
        for p in [*data.glob("grid/**/*.tmx"), *data.glob("grid/**/map.json")]
        if "hex" not in p.name
    ]
    levels = {path.name: rl.load(path) for path in paths}
    for level in levels.values():
        assert len(np.unique(rl.render(level, size=(160, 90)).rgb.reshape(-1, 3), axis=0)) > 2
    for name in ("external", "zlib", "gzip", "zstandard"):
        np.testing.assert_array_equal(
            levels[f"tiled_base64_{name}.tmx"].cells, levels["tiled_csv.tmx"].cells
        )
