"""A Tiled map looks as it does in Tiled, and keeps all that its mapper placed."""

import base64
import json
import pickle
import re
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageChops
from support import noise_texture, png

import raylume as rl
from raylume.formats.tiled import document
from raylume.scenes.grid import CLASSIC_FLOOR

pytestmark = pytest.mark.filterwarnings("error::raylume.RaylumeWarning")
CASES = Path(__file__).parents[1] / "cases/tiled"
SHEET = noise_texture(1, 4, 16)
TILES = np.split(SHEET, 4, axis=1)


@pytest.fixture
def load(write):
    write("sheet.png", png(SHEET))

    def load(*body, tiles="", tileset="", attributes=""):
        text = (
            f'<map tilewidth="4" tileheight="4" {attributes}><tileset firstgid="1" name="set" '
            f'tilewidth="4" tileheight="4" {tileset}><image source="sheet.png"/>{tiles}</tileset>'
            f"{''.join(body)}</map>"
        )
        return rl.load(write("map.tmx", text))

    return load


def layer(name, gids, attributes="", inner=""):
    rows, columns = np.shape(gids)
    data = f'<data encoding="csv">{",".join(map(str, np.ravel(gids)))}</data>'
    return (
        f'<layer name="{name}" width="{columns}" height="{rows}" {attributes}>{inner}{data}</layer>'
    )


FLOOR = layer("floor", np.ones((4, 4), int))


def objects(*each, attributes=""):
    items = (item if item.startswith("<") else f"<object {item}/>" for item in each)
    return f"<objectgroup {attributes}>{''.join(items)}</objectgroup>"


def properties(**values):
    kinds = {int: "int", float: "float", bool: "bool", str: "string"}
    items = (
        f'<property name="{name}" type="{kinds[type(value)]}" value="{value}"/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(items).replace('True', 'true')}</properties>"


def animation(id, *frames):
    items = (f'<frame tileid="{tile}" duration="{duration}"/>' for tile, duration in frames)
    return f'<tile id="{id}"><animation>{"".join(items)}</animation></tile>'


def plan(tiles):
    """A floor or a ceiling, seen from above."""
    rows = [[tiles.textures[number].pixels[..., :3] for number in row] for row in tiles.cells]
    return np.vstack([np.hstack([np.broadcast_to(p, (4, 4, 3)) for p in row]) for row in rows])


def case(name):
    return rl.load(CASES / f"{name}.tmx")


def test_the_sample_faults():
    assert (case("tint").walls[1].texture.pixels == (255, 0, 0, 255)).all()
    floor = case("opacity").floor
    assert (floor.textures[floor.cells[0, 0]].pixels[..., :3] == 191).all()
    assert case("offset").sprites[0].position == (2.5, 1.5)
    assert [(len(s.textures), s.fps) for s in case("animation").sprites] == [(2, 10)]
    assert [(s.width, s.height) for s in case("stretched").sprites] == [(3, 1)]
    level = case("inherit_class")
    assert level.camera.eye[:2] == (3.5, 0.5) and not level.sprites
    camera = case("template_rotation0").camera
    assert np.subtract(camera.target, camera.eye).tolist() == [1, 0, 0]
    assert not case("template_hidden").sprites
    level = case("empty_colour_prop")
    assert level.fog is None and level.properties == {"fog": None, "sky": "#102030"}
    assert not case("infinite_unnamed").cells.any()


def test_groups_pass_down_their_tint_and_opacity(load):
    inner = layer("over", [[2]], 'tintcolor="#80ff8040" opacity="0.5"')
    level = load(
        layer("floor", [[1]]),
        f'<group name="floor" tintcolor="#80ffff" opacity="0.8">{inner}</group>',
    )
    alpha = 128 / 255 * 0.5 * 0.8
    wanted = TILES[0] * (1 - alpha) + TILES[1] * np.divide((128, 128, 64), 255) * alpha
    assert np.abs(plan(level.floor) - wanted).max() < 1.5


@pytest.mark.parametrize(
    "mode", "add multiply screen overlay darken lighten hard-light difference".split()
)
def test_blend_modes_agree_with_pillows(mode, load):
    level = load(layer("floor", [[1]]), layer("floor 2", [[2]], f'mode="{mode}"'))
    name = {"darken": "darker", "lighten": "lighter"}.get(mode, mode.replace("-", "_"))
    wanted = getattr(ImageChops, name)(*map(Image.fromarray, TILES[:2]))
    assert np.abs(plan(level.floor) - np.array(wanted, int)).max() <= 2


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [("color-dodge", 128), ("color-burn", 0), ("soft-light", 102), ("exclusion", 112)],
)
def test_the_other_blend_modes(mode, wanted, load, write):
    over = {"color-dodge": 128, "color-burn": 128, "soft-light": 204, "exclusion": 96}[mode]
    write("sheet.png", png(np.repeat([[64, over]], 4, 0).repeat(4, 1)))
    level = load(layer("floor", [[1]]), layer("floor 2", [[2]], f'mode="{mode}"'))
    assert np.abs(plan(level.floor).astype(int) - wanted).max() <= 1


@pytest.mark.parametrize(("x", "y"), [(1, 0), (-1, 3), (6, -2), (-4, 4)])
def test_an_offset_floor_is_where_tiled_draws_it(x, y, load):
    gids = np.pad([[2, 3], [4, 0]], 2)
    inner = layer("rugs", gids, f'offsetx="{x - 2}" offsety="{y}"')
    level = load(
        layer("floor", np.ones_like(gids)),
        f'<group name="floor" offsetx="2">{inner}</group>',
        tiles='<tileoffset x="0" y="0"/>',
    )
    wanted = np.tile(TILES[0], (6, 6, 1))
    for row, column in np.argwhere(gids):
        wanted[4 * row + y :, 4 * column + x :][:4, :4] = TILES[gids[row, column] - 1]
    assert np.array_equal(plan(level.floor), wanted)


def test_a_tilesets_offset_moves_its_floor_tiles(load):
    level = load(layer("floor", [[2, 0]]), tiles='<tileoffset x="1" y="0"/>')
    wanted = np.full((4, 8, 3), CLASSIC_FLOOR)
    wanted[:, 1:5] = TILES[1]
    assert np.array_equal(plan(level.floor), wanted)


def test_offset_walls_take_the_nearest_cell_and_none_is_lost(load):
    gids = [[1, 0], [0, 0]]
    assert load(layer("walls", gids, 'offsetx="3" offsety="1"')).cells.tolist() == [[0, 1], [0, 0]]
    assert load(layer("walls", gids, 'offsety="8"')).cells.tolist() == [[0, 0], [0, 0], [1, 0]]


def test_a_faint_wall_is_still_seen_and_an_image_layer_is_named(load):
    with pytest.warns(rl.RaylumeWarning, match="wall cannot be translucent"):
        assert not load(layer("walls", [[1, 0]], 'opacity="0.3"')).walls[1].texture.has_holes
    assert not load(layer("walls", [[1, 0]], 'opacity="0"')).cells.any()
    with pytest.warns(rl.RaylumeWarning, match="image layer 'Mural'"):
        load(FLOOR, '<imagelayer name="Mural"><image source="a.png"/></imagelayer>')


def test_a_picture_inside_the_file(load):
    data = base64.b64encode(png(TILES[3])).decode()
    image = f'<image format="png"><data encoding="base64">\n{data}\n</data></image>'
    level = load(layer("floor", [[8]]), tiles=f'<tile id="7">{image}</tile>')
    assert np.array_equal(plan(level.floor), TILES[3])


@pytest.mark.parametrize("engine", ["cast", "trace"])
@pytest.mark.parametrize("part", ["walls", "doors", "floor", "ceiling", "sprite", "piled"])
def test_animations_play_each_frame_for_its_duration(part, engine, load):
    tiles = animation(0, (1, 100), (2, 250), (3, 50)) + animation(3, (1, 300), (2, 300))

    def level(gid, other):
        start = objects('name="start" x="1" y="2"')
        if part == "sprite":
            body = layer("walls", [[0, 0, 0]]) + objects(f'gid="{gid}" x="8" y="4"')
        elif part == "piled":
            body = layer("walls", [[0, 0, gid]]) + layer("walls", [[0, 0, other]], 'opacity="0.5"')
        elif part == "doors":
            body = layer(part, [[0, 0, gid], [0, 0, 0]]) + layer("walls", [[0, 0, 0], [0, 0, 2]])
        else:
            body = layer(part, [[0, 0, gid]])
        return load(body, start, tiles=tiles if gid == 1 else "")

    moving, pictures = level(1, 4), set()
    for time, gid, other in (0.05, 2, 2), (0.34, 3, 3), (0.37, 4, 3), (0.45, 2, 3), (0.7, 3, 2):
        picture = rl.render(moving, size=(48, 48), time=time, engine=engine).rgb
        still = rl.render(level(gid, other), size=(48, 48), engine=engine).rgb
        assert np.array_equal(picture, still)
        pictures.add(picture.tobytes())
    assert len(pictures) >= 3


def test_odd_durations_stay_small(load):
    tiles = animation(0, (1, 100_003), (2, 99_991)) + animation(3, (1, 7), (2, 4_000_000_000))
    level = load(layer("walls", [[1, 0]]), layer("walls", [[4, 0]], 'opacity="0.5"'), tiles=tiles)
    assert len(level.walls[1].texture.frames) <= 1024
    level = load(layer("floor", [[1]]), tiles=animation(0, (1, 50), (2, 0), (3, 50)))
    assert np.array_equal(plan(level.floor), TILES[2])


@pytest.mark.parametrize(
    ("thing", "tileset", "tiles", "wanted"),
    [
        ('x="4" y="8"', "", "", (1.5, 2.5, 1, 1)),
        ('x="4" y="8" width="8" height="2"', "", "", (2, 2.25, 2, 0.5)),
        ('x="4" y="8" width="8" height="4" rotation="90"', "", "", (1.5, 1, 2, 1)),
        ('x="4" y="8"', 'objectalignment="topright"', "", (0.5, 1.5, 1, 1)),
        ('x="4" y="8" width="8" height="4"', 'fillmode="preserve-aspect-fit"', "", (2, 2.5, 1, 1)),
        ('x="4" y="8" width="8" height="4"', "", '<tileoffset x="1" y="-2"/>', (2.5, 3, 2, 1)),
        ('x="4" y="8"', "", f'<tile id="0">{properties(height=3)}</tile>', (1.5, 2.5, 3, 3)),
    ],
)
def test_a_sprite_has_its_objects_place_and_size(thing, tileset, tiles, wanted, load):
    (sprite,) = load(FLOOR, objects(f'gid="1" {thing}'), tiles=tiles, tileset=tileset).sprites
    assert (*sprite.position, sprite.width, sprite.height) == pytest.approx(wanted)


def test_a_sprite_is_tinted_and_translucent(load, write):
    write("sheet.png", png(np.full((4, 4), 255)))
    things = objects(
        'gid="1" x="8" y="12" opacity="0.5"',
        'name="start" x="2" y="10"',
        attributes='tintcolor="#ff0000" opacity="0.8"',
    )
    level = load(properties(sky="#000000"), FLOOR, things)
    red, green, blue = rl.render(level, size=(48, 48)).rgb[20, 24]
    assert 95 < red < 175 and green == blue == 0  # 40%, of levels or of light


def test_an_object_inherits_from_its_template_and_its_tile(load, write):
    tile = f'<tile id="1" type="Guard">{properties(a=1, b=1, c=1)}</tile>'
    write(
        "t/set.tsx",
        f'<tileset tilewidth="4" tileheight="4"><image source="../sheet.png"/>{tile}</tileset>',
    )
    own = properties(b=2, c=2).replace("</p", '<property name="ai" type="file" value="ai.py"/></p')
    template = write(
        "t/guard.tx",
        '<template><tileset firstgid="7" source="set.tsx"/><object name="Hans" gid="8" width="8" '
        f'height="4" rotation="90" visible="0">{own}</object></template>',
    )
    level = load(
        FLOOR,
        objects(
            'template="t/guard.tx" x="4" y="8"',
            f'<object template="t/guard.tx" name="Otto" rotation="0" visible="1">{properties(c=3)}</object>',
            'template="t/guard.tx" gid="3" type="Dog" width="4" height="4" visible="1"',
        ),
    )
    hans, otto, dog = level.objects
    assert (hans.name, hans.kind, hans.yaw, hans.visible) == ("Hans", "Guard", -90, False)
    assert (otto.name, otto.kind, otto.yaw, otto.size) == ("Otto", "Guard", 0, (2, 1))
    assert otto.properties == {"a": 1, "b": 2, "c": 3, "ai": template.with_name("ai.py")}
    assert (dog.kind, dog.size, "a" in dog.properties) == ("Dog", (1, 1), False)
    assert level.sprites == (otto.sprite, dog.sprite) and level["Otto"] is otto.sprite
    assert np.array_equal([s.texture.pixels[..., :3] for s in level.sprites], TILES[1:3])
    level.add(hans.sprite).visible = True
    copy = pickle.loads(pickle.dumps(level))
    assert copy.objects[0].sprite is copy.sprites[2]


SHAPES = {
    '<object id="1" x="4" y="4" width="8" height="4"/>': {"id": 1, "x": 4, "y": 4, "width": 8, "height": 4},
    '<object class="Pit" width="4" height="4"><ellipse/></object>': {"class": "Pit", "width": 4, "height": 4, "ellipse": True},
    '<object x="2" y="6"><point/></object>': {"x": 2, "y": 6, "point": True},
    '<object x="4" rotation="90"><polygon points="0,0 4,0 4,-8"/></object>': {"x": 4, "rotation": 90, "polygon": [{"x": 0, "y": 0}, {"x": 4, "y": 0}, {"x": 4, "y": -8}]},
    '<object visible="0"><polyline points="0,0 1e1,2"/></object>': {"visible": False, "polyline": [{"x": 0, "y": 0}, {"x": 10, "y": 2}]},
    '<object><text wrap="1">Keep\nout</text></object>': {"text": {"text": "Keep\nout", "wrap": True}},
    "<object><capsule/></object>": {"capsule": True},
}  # fmt: skip
PROPERTIES = {
    '<property name="s">two\nlines</property>': ("string", "two\nlines", "two\nlines"),
    '<property name="e" value=""/>': ("string", "", ""),
    '<property name="i" type="int" value="-3"/>': ("int", -3, -3),
    '<property name="f" type="float" value="2"/>': ("float", 2, 2.0),
    '<property name="b" type="bool" value="false"/>': ("bool", False, False),
    '<property name="c" type="color" value="#80102030"/>': ("color", "#80102030", "#10203080"),
    '<property name="o" type="object" value="1"/>': ("object", 1, 1),
    '<property name="n" type="class"/>': ("class", {}, {}),
    f'<property name="k" type="class">{properties(x=1)}</property>': ("class", {"x": 1}, {"x": 1}),
    '<property name="l" type="list"><item type="int" value="1"/><item type="list"/></property>': (
        "list",
        [{"type": "int", "value": 1}, {"type": "list", "value": []}],
        [1, []],
    ),
}


@pytest.mark.parametrize("syntax", ["xml", "json"])
def test_every_shape_and_type_of_property_is_kept(syntax, load, write):
    named = {text.split('"')[1]: value for text, value in PROPERTIES.items()}
    if syntax == "xml":
        level = load(f"<properties>{''.join(PROPERTIES)}</properties>", FLOOR, objects(*SHAPES))
    else:
        tree = {
            "tilewidth": 4,
            "tileheight": 4,
            "properties": [{"name": n, "type": t, "value": v} for n, (t, v, _) in named.items()],
            "layers": [
                {"width": 4, "height": 4, "data": [0] * 16},
                {"objects": [*SHAPES.values()]},
            ],
        }
        level = rl.load(write("map.tmj", json.dumps(tree)))
    assert repr(level.properties) == repr({name: value for name, (*_, value) in named.items()})
    shapes = "rectangle ellipse point polygon polyline text capsule".split()
    assert [thing.shape for thing in level.objects] == shapes
    box, pit, point, polygon, line, sign, _ = level.objects
    assert (box.id, box.position, box.size) == (1, (2, 2.5), (2, 1))
    assert box.points == ((1, 3), (3, 3), (3, 2), (1, 2))
    assert (pit.kind, point.position, sign.text) == ("Pit", (0.5, 2.5), "Keep\nout")
    assert np.allclose(polygon.points, [(1, 4), (1, 3), (3, 3)])
    assert (line.visible, line.points) == (False, ((0, 4), (2.5, 3.5)))


def test_layers_and_tiles_keep_their_properties_even_if_hidden(load):
    triggers = layer("Triggers", [[0, 0], [2, 0]], 'class="Logic"', properties(damage=5))
    level = load(
        layer("floor", [[1, 1], [1, 0]]),
        f'<group name="Rules" visible="0">{triggers}{objects("")}</group>',
        tiles=f'{properties(theme="hell")}<tile id="1" type="Lava">{properties(hot=True)}</tile>',
    )
    _, group, hidden, things = level.layers
    assert (hidden.name, hidden.kind, hidden.properties) == ("Triggers", "Logic", {"damage": 5})
    assert hidden.group is group and not hidden.visible and not level.cells.any()
    assert level.objects[0].layer is things and not level.objects[0].visible
    ground, lava = level.tiles_at(0.5, 0.5)
    assert (ground.id, lava.kind, lava.properties) == (0, "Lava", {"hot": True})
    assert (lava.tileset, lava.tileset_properties) == ("set", {"theme": "hell"})
    assert level.tiles_at(1.5, 0.5) == level.tiles_at(-0.5, 0.5) == ()


def test_a_hidden_object_cannot_keep_a_map_shut(load):
    with pytest.warns(rl.RaylumeWarning, match="hidden object 5 .*outside the image"):
        load(FLOOR, objects('id="5" gid="99" width="4" height="4"', attributes='visible="0"'))
    with pytest.raises(rl.RaylumeError, match=r"object 5 'Hans'.*lost\.tx"):
        load(FLOOR, objects('id="5" name="Hans" template="lost.tx"'))


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ('name="player"', 'name="spawn_guard"'),
        ('name="Spawn"', 'name="player_statue"'),
        ('name="start"', 'type="player"'),
        ('name="hero" type="Player"', 'name="rat" type="spawn"'),
        ('name="PlayerStart"', 'name="spawn 2"'),
        ('name="spawn point"', 'name="spawner"'),
        ('name="spawn_here"', 'name="start" visible="0"'),
    ],
)
def test_the_surest_start_wins_in_any_order(winner, loser, load):
    pair = [f'{winner} x="2" y="2"', f'{loser} gid="1" x="8" y="8"']
    for order in pair, pair[::-1]:
        level = load(FLOOR, objects(*order))
        assert level.camera.eye[:2] == (0.5, 3.5)
        assert len(level.sprites) == ("visible" not in loser)


def test_a_tie_for_the_start_is_named(load):
    with pytest.warns(rl.RaylumeWarning, match="object 1 'start', object 2 'player'"):
        level = load(
            FLOOR, objects('id="1" name="start" y="2"', 'id="2" name="player" x="6" y="2"')
        )
    assert level.camera.eye[:2] == (1.5, 3.5)


def test_which_objects_are_lights(load):
    level = load(
        FLOOR,
        objects('name="Light 2"', 'type="PointLight"', 'gid="2"', 'name="light" gid="1"'),
        objects("", attributes='name="Lights"'),
        objects('name="lighthouse"', 'name="light switch" gid="1"', 'name="light a" type="Zone"'),
        objects('name="light" visible="0"'),
        tiles=f'<tile id="1">{properties(light=True, intensity=2.0)}</tile>',
    )
    assert level.lights == tuple(thing.light for thing in level.objects[:5])
    assert level.lights[2].intensity == 2 and len(level.sprites) == 3


def test_a_light_lights_the_level(load, write):
    write("sheet.png", png(np.full((4, 4), 200)))
    color = '<properties><property name="color" type="color" value="#ffff0000"/></properties>'
    lamp = f'<object type="light" x="8" y="2" width="8" height="8">{color}<ellipse/></object>'
    level = load(FLOOR, objects('name="start" x="1" y="8"', lamp))
    assert level.lights[0].position[:2] == (3, 2.5)
    camera = rl.Camera.from_angles((0.25, 2, 0.5), 0, fov=90)
    left, right = rl.render(level, camera, size=(64, 64)).rgb[38, [24, 50]].astype(int)
    assert left[0] > right[0] + 10 and left[1] == right[1] < 150


def test_many_sprites_share_one_picture_and_one_reading_of_their_template(load, write, monkeypatch):
    write("big.png", png(noise_texture(0, 512, 512)))
    write("big.tsx", '<tileset><tile id="0"><image source="big.png"/></tile></tileset>')
    write(
        "big.tx", '<template><tileset firstgid="1" source="big.tsx"/><object gid="1"/></template>'
    )
    tiles = "".join(f'<tile id="{n}"><image source="./big.png"/></tile>' for n in range(10, 110))
    things = [f'gid="{n + 1}"' for n in range(10, 110)] + ['template="big.tx"'] * 100
    read, read_text = [], document.read_text
    monkeypatch.setattr(document, "read_text", lambda path: read.append(path) or read_text(path))
    tracemalloc.start()
    level = load(FLOOR, objects(*things), tiles=tiles)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(level.sprites) == 200 and len({id(s.texture) for s in level.sprites}) == 1
    assert len(read) == 3 and peak < 12 * 4 * 512 * 512


@pytest.mark.filterwarnings("ignore::raylume.RaylumeWarning")
def test_any_odd_value_gives_a_level_or_a_message(load):
    style = 'offsetx="1" offsety="2" opacity="1" tintcolor="#ffffff" visible="1"'
    lamp = properties(light=True, color="red", radius=2.0, elevation=1, height=1, yaw=0)
    things = objects(
        f'<object gid="2" x="1" y="9" width="4" height="4" rotation="5" opacity="1">{lamp}</object>',
        '<object name="start" x="1" y="1"><polygon points="0,0 1,1"/></object>',
        attributes=style,
    )
    text = (
        properties(sky="red", fog="blue", fog_end=9, ambient=0.5)
        + '<tileset firstgid="1" tilewidth="4" tileheight="4" margin="0" fillmode="preserve-aspect-fit">'
        + f'<tileoffset x="1" y="1"/><image source="sheet.png" trans="ff00ff"/>{animation(1, (0, 5), (2, 9))}'
        + f"</tileset><group {style}>{layer('floor', [[1, 2]] * 3, style)}{things}</group>"
    )
    assert len(load(text).sprites) == 1
    values = list(re.finditer(r'(?<==")[^"]*', text))
    odd = [
        "",
        "0",
        "-1",
        "5e-324",
        "1e12",
        "4294967295",
        "nan",
        "list",
        "file",
        "class",
        "#1",
        "a/",
    ]
    random = np.random.default_rng(0)
    for found in values:
        for value in random.choice(odd, 2, replace=False):
            with suppress(rl.RaylumeError):
                load(text[: found.start()] + value + text[found.end() :])


def test_a_real_maps_objects(data):
    level = rl.load(data / "grid/tiled/orthogonal-outside.tmx")
    assert len(level.objects) == 29 and len(level.sprites) == 23
    assert level.objects[0].properties == {"spawncount": 5, "spawntype": "maggot"}
    assert level.camera.eye[:2] == (12, 21)
