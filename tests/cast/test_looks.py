"""What colour the ray caster gives things."""

import numpy as np
import pytest
from grid_oracle import rays_of
from support import GEOMETRY, noise_texture, room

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


@pytest.mark.parametrize("pitch", [0, 30, -20])
def test_a_gradient_sky_follows_each_rays_rise(pitch):
    level = rl.GridLevel([[0]], floor=rl.Tiles([[0]], {}), sky="red")
    level.sky = rl.Sky(zenith=(0, 0, 200), horizon=(250, 250, 250), nadir=(0, 90, 0))
    camera = rl.Camera.from_angles((0.5, 0.5, 0.5), 20, pitch, fov=100)
    rays = rays_of(20, pitch, 100, (70, 50))[2]
    rise = rays[..., 2] / np.linalg.norm(rays, axis=-1)
    expected = [np.interp(rise, (-1, 0, 1), c) for c in ((0, 250, 0), (90, 250, 0), (0, 250, 200))]
    assert np.abs(rl.render(level, camera, size=(70, 50)).rgb - np.dstack(expected)).max() < 1.5


def test_walls_doors_floors_and_skies_are_animated():
    book = rl.Flipbook(["red", "lime", "blue"], fps=5)
    walls, doors = {1: rl.Wall(["red", "lime", "blue"], fps=5)}, [rl.Door(book, (2, 0))]
    level = rl.GridLevel([[0, 0, 1], [0, 0, 0]], walls, book, sky=book, doors=doors, side_shade=1)
    for time, channel in (0, 0), (0.25, 1), (0.45, 2), (0.65, 0), (-0.1, 2):
        rgb = draw(level, (0.5, 1), 0, time=time)
        assert (rgb == 255 * np.eye(3)[channel]).all()


def test_a_sprite_has_a_width_a_scale_and_animations_that_play_once():
    sprite = rl.Sprite({"idle": ["red"], "die": ["lime", "blue"]}, (2.5, 2.5), width=0.5, fps=2)
    level = rl.GridLevel(np.zeros((5, 5)), sprites=[sprite])

    def extent(color, time=0):
        shows = (draw(level, (0.5, 2.5), 0, time=time) == color).all(axis=-1)
        return shows.sum(axis=1).max(), shows.sum(axis=0).max()

    assert extent((255, 0, 0)) == (8, 16)
    sprite.scale = 0.5
    sprite.play("die", 10, once=True)
    assert extent((0, 255, 0), 10.2) == extent((0, 0, 255), 10.7) == (4, 8)
    assert extent((0, 0, 255), 99.2) == (4, 8)


def fence():
    texture = np.dstack([noise_texture(7, 4, 4), np.full((4, 4), 255, np.uint8)])
    texture[1:3, 1, 3] = 0
    return texture


@pytest.mark.parametrize("yaw", AROUND)
def test_a_sliding_wall_at_rest_looks_like_any_wall(yaw):
    wall, cells = rl.Wall(noise_texture(6), 0.4), np.zeros((7, 7))
    secret = rl.GridLevel(cells, doors=[rl.SlidingWall(wall, (3, 3))])
    cells[3, 3] = 1
    plain = rl.GridLevel(cells, {1: wall})
    np.testing.assert_array_equal(*(draw(one, AROUND[yaw], yaw + 25) for one in (secret, plain)))


@pytest.mark.parametrize("texture", [noise_texture(6, 4, 4), fence()], ids=["solid", "fence"])
@pytest.mark.parametrize("direction", [(1, 0), (-1, 0), (0, 1), (0, -1)])
@pytest.mark.parametrize("height", [0.3, 1])
def test_a_wall_that_has_slid_looks_as_if_the_eye_had_moved_instead(texture, direction, height):
    wall, cells = rl.Wall(texture, height), np.zeros((7, 7))
    block = rl.SlidingWall(wall, (3, 3), direction, 0.375)
    level = rl.GridLevel(cells, doors=[block], sky="black")
    cells[3, 3] = 1
    plain, shift = rl.GridLevel(cells, {1: wall}, sky="black"), np.multiply(direction, 0.375)
    for yaw in range(10, 360, 40):
        eye = 3.5 - 0.83 * np.array([np.cos(np.radians(yaw)), np.sin(np.radians(yaw))])
        moved, still = (
            rl.render(one, rl.Camera.from_angles((*at, 0.5), yaw), size=(64, 64), outputs=GEOMETRY)
            for one, at in ((level, eye + shift), (plain, eye))
        )
        shows = still.ids == 1
        assert shows.any() and ((moved.ids == level.id_of(block)) == shows).mean() > 0.998
        assert (moved.rgb == still.rgb)[shows].mean() > 0.995
        assert (moved.normals == still.normals)[shows].mean() > 0.995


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
