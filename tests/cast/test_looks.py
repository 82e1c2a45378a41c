"""What colour the ray caster gives things."""

import numpy as np
import pytest
from support import noise_texture, room

import raylume as rl

AROUND = {0: (1.5, 3.5), 90: (3.5, 1.5), 180: (5.5, 3.5), 270: (3.5, 5.5)}
LEFT_RED = np.uint8([[[255, 0, 0], [0, 0, 255]]])


def draw(level, place, yaw, size=(64, 48), **options):
    return rl.render(
        level, rl.Camera.from_angles((*place, 0.5), yaw, fov=90), size=size, **options
    ).rgb


def test_the_classic_look(data):
    level = rl.load(data / "grid/classic.txt")
    rgb = rl.render(level, rl.Camera((14, 4, 0.5), (13, 4, 0.5), fov=66), size=(320, 200)).rgb
    colors = {tuple(color) for color in rgb.reshape(-1, 3).tolist()}
    primaries = {tuple(level * row) for level in (255, 127) for row in np.eye(3, dtype=int)}
    assert {(255, 0, 0), (127, 0, 0), (0, 255, 0), (0, 0, 255)} <= colors
    assert colors - primaries == {(48, 48, 48), (98, 98, 98)}


@pytest.mark.parametrize("yaw", AROUND)
def test_lettering_is_never_mirrored(yaw):
    cells = np.zeros((7, 7))
    cells[3, 3] = 1
    rgb = draw(rl.GridLevel(cells, {1: LEFT_RED}, side_shade=1), AROUND[yaw], yaw)
    np.testing.assert_array_equal(rgb[24, [28, 36]], LEFT_RED[0])


def test_a_doors_handle_stays_at_one_end():
    level = rl.GridLevel(np.zeros((7, 7)), doors=[rl.Door(LEFT_RED, (3, 3))], side_shade=1)
    np.testing.assert_array_equal(draw(level, AROUND[90], 90)[24, [28, 36]], LEFT_RED[0])
    np.testing.assert_array_equal(draw(level, AROUND[270], 270)[24, [36, 28]], LEFT_RED[0])


@pytest.mark.parametrize("shape", [(1, 1), (7, 13), (64, 64), (30, 3)])
def test_a_wall_shows_a_texture_of_any_size_texel_for_texel(shape):
    texture = noise_texture(2, *shape)
    rgb = draw(rl.GridLevel([[0, 1]], {1: texture}), (0.5, 0.5), 0, size=(128, 128))
    centres = (np.arange(128) + 0.5) / 128
    np.testing.assert_array_equal(
        rgb, texture[np.ix_(np.int32(centres * shape[0]), np.int32(centres * shape[1]))]
    )


def test_floors_and_ceilings_are_textured_by_cell_with_north_up():
    textures = {1: noise_texture(3, 3, 5), 2: noise_texture(4, 4, 4)}
    numbers = np.random.default_rng(0).integers(1, 3, (9, 9))
    tiles = rl.Tiles(numbers, textures)
    rgb = draw(rl.GridLevel(np.zeros((9, 9)), None, tiles, tiles), (4.3, 1.1), 90, size=(200, 200))
    for row in (10, 50, 150, 190):
        depth = 50 / abs(row + 0.5 - 100)
        for column in range(0, 200, 7):
            x, y = 4.3 + (column + 0.5 - 100) / 100 * depth, 1.1 + depth
            texture = textures[numbers[8 - int(y), int(x)]]
            texel = texture[int((1 - y % 1) * texture.shape[0]), int(x % 1 * texture.shape[1])]
            assert (rgb[row, column] == texel).all()


def test_far_floors_and_walls_do_not_shimmer():
    checks = np.uint8(np.indices((64, 64)).sum(axis=0) % 2 * 255)
    rgb = draw(
        rl.GridLevel(room(30, 30), {1: checks}, checks, checks, side_shade=1), (2.2, 15.1), 10
    )
    assert np.ptp(rgb[12:36]) <= 1


def test_fog_grows_with_depth_and_spares_the_sky():
    level = rl.GridLevel(
        [[0, 0, 0, 1]], {1: (200, 0, 0)}, sky="blue", fog=rl.Fog((0, 100, 0), 1, 4)
    )
    rgb = draw(level, (0.5, 0.5), 0)
    assert rgb[24, 32].tolist() == [100, 50, 0]
    assert rgb[0, 32].tolist() == [0, 0, 255]


@pytest.mark.parametrize("yaw", range(0, 360, 45))
def test_fog_lies_on_every_kind_of_surface_by_its_depth(yaw):
    dungeon, fog = rl.load("example:dungeon"), rl.Fog((200, 100, 0), 1, 9)
    parts = dungeon.cells, dungeon.walls, dungeon.floor, dungeon.ceiling, dungeon.sprites
    clear, foggy = (rl.GridLevel(*parts, doors=dungeon.doors, fog=f) for f in (None, fog))
    camera = rl.Camera.from_angles(dungeon.camera.eye, yaw, fov=90)
    frame = rl.render(clear, camera, size=(701, 99), outputs=("color", "depth"))
    amount = np.where(frame.depth < np.inf, (frame.depth - 1) / 8, 0).clip(0, 1)[..., None]
    expected = frame.rgb * (1 - amount) + amount * (200, 100, 0)
    assert np.abs(rl.render(foggy, camera, size=(701, 99)).rgb - expected).max() < 2.1


def test_the_sky_turns_with_the_view_and_is_not_mirrored():
    sky = noise_texture(5, 1, 4)
    rgb = draw(rl.GridLevel([[0]], sky=sky), (0.5, 0.5), 0)
    np.testing.assert_array_equal(rgb[0, [10, 50]], sky[0, [3, 0]])


def test_sprites_have_directions_frames_and_holes():
    textures = np.zeros((16, 3, 3, 4), np.uint8)
    textures[:, 1, 1] = [(level, 9, 9, 255) for level in range(16)]
    sprite = rl.Sprite(list(textures), (3.5, 3.5), directions=8, facing=180, fps=2)
    level = rl.GridLevel(np.zeros((7, 7)), sprites=[sprite])
    for time, frame in ((0, 0), (0.6, 1), (1.1, 0), (-0.1, 1)):
        seen = [draw(level, place, yaw, time=time)[24, 32, 0] for yaw, place in AROUND.items()]
        assert seen == [8 * frame + direction for direction in (0, 2, 4, 6)]
    assert draw(level, AROUND[0], 0)[30, 38].tolist() == [48, 48, 48]


def test_samples_smooth_edges_without_moving_them():
    level = rl.GridLevel(room(8, 8))
    smooth = draw(level, (3.3, 4.1), 30, samples=16)
    light = (draw(level, (3.3, 4.1), 30, size=(512, 384)) / 255 + 0.055) / 1.055
    fine = (
        (light**2.4).reshape(48, 8, 64, 8, 3).mean(axis=(1, 3)) ** (1 / 2.4) * 1.055 - 0.055
    ) * 255
    assert np.abs(smooth - fine).mean() < 0.4 * np.abs(draw(level, (3.3, 4.1), 30) - fine).mean()
