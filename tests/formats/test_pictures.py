"""Pictures in every form that users have them in."""

import io
import warnings
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image, ImageFile
from support import noise_texture, png, python

import raylume as rl
from raylume.scenes.textures import as_rgba, as_texture

CASES = Path(__file__).parents[1] / "cases/images"


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("stray", [1.0001, 1.01, -0.01, 1.9, 3, 200, 5000])
def test_one_stray_float_changes_only_itself(stray, dtype):
    levels = noise_texture(1)
    fractions = (levels / 255).astype(dtype)
    fractions[0, 0, 0], levels[0, 0, 0] = stray, 255 * (stray > 0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert np.array_equal(as_rgba(fractions)[..., :3], levels)
        assert rl.Sky(panorama=fractions).panorama == as_texture(levels)
    assert bool(caught) == (stray > 1.25)


def test_vertex_colours_may_overshoot():
    mesh = rl.Mesh(np.eye(3), [[0, 1, 2]], colors=1.01 * np.eye(3))
    assert np.array_equal(mesh.geometry.colors[:, :3], 255 * np.eye(3))


def test_floats_may_still_be_levels():
    glow = 255 * np.exp(-(np.mgrid[-64:64, -64:64] ** 2).sum(axis=0) / 9)
    for levels in glow, noise_texture(0)[..., 0] * 1.01 - 1, np.full((2, 2), 9.0):
        assert np.array_equal(as_texture(levels).pixels[..., 0], np.rint(levels).clip(0, 255))


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0, 1000.0, -1, 256])
def test_what_is_no_colour_is_refused(value):
    with pytest.raises(rl.RaylumeError, match="0 to 255"):
        as_texture(np.full((2, 2), value))


@pytest.mark.parametrize("name", ["g16.pgm", "f32.tif"])
def test_deep_greys_are_scaled(name):
    with Image.open(CASES / name) as image:
        for source in CASES / name, image:
            assert (as_texture(source).pixels == (64, 64, 64, 255)).all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_a_dark_16_bit_picture_stays_dark(kind):
    Image.fromarray(np.uint16([[0, 200]])).save(file := io.BytesIO(), kind)
    assert not as_texture(file.getvalue()).pixels[..., :3].any()


def test_a_16_bit_picture_keeps_its_colour_key():
    Image.fromarray(np.uint16([[300, 301]])).save(file := io.BytesIO(), "PNG", transparency=300)
    assert as_texture(file.getvalue()).pixels[0, :, 3].tolist() == [0, 255]


def test_a_photograph_stands_upright_except_on_a_model():
    assert rl.Sprite(CASES / "exif6.jpg", (0, 0)).textures[0].pixels.shape == (32, 16, 4)
    stored = as_texture(CASES / "exif6.jpg", exif=False).pixels
    assert np.array_equal(as_texture(CASES / "exif6.jpg").pixels, np.rot90(stored, -1))


def test_a_cut_off_pillow_image_is_refused():
    with pytest.raises(rl.RaylumeError, match="damaged"):
        as_texture(Image.open(io.BytesIO(png(noise_texture(0))[:300])))


def test_a_picture_is_decoded_and_held_once_and_never_stale(write, monkeypatch):
    pixels, decoded, load = noise_texture(77), set(), ImageFile.ImageFile.load
    files = [write(name, png(pixels)) for name in ("a.png", "b/c.png")]
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda im: decoded.add(im.fp) or load(im))
    level = rl.load(write("a.toml", 'map = "#."\nsky = "b/../A.png"'))
    for source in *files, png(pixels), pixels, Image.fromarray(pixels):
        assert as_texture(source) is level.sky
    assert len(decoded - {None}) == 1
    assert as_texture(write("a.png", png(255 - pixels))) != level.sky


@pytest.mark.parametrize("alpha", [None, 100])
@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize(
    "layout",
    [
        (0, 8),
        (0, 12),
        (0, 15),
        (0, 16),
        (0, 24),
        (0, 32),
        (pygame.SRCALPHA, 16),
        (pygame.SRCALPHA, 32),
        (pygame.SRCALPHA, 32, (0xFF, 0xFF00, 0xFF0000, 0xFF000000)),
        (pygame.SRCALPHA, 32, (0xFF000000, 0xFF0000, 0xFF00, 0xFF)),
    ],
)
def test_a_surface_is_the_picture_that_pygame_says_it_is(layout, is_keyed, alpha):
    whole = pygame.Surface((9, 6), *layout)
    surface = whole.subsurface((1, 2, 7, 3))
    colors = np.random.default_rng(0).integers(30, 256, (3, 7, 4))
    for y, x in np.ndindex(3, 7):
        surface.set_at((x, y), colors[y, x].tolist())
    wanted = np.array([[surface.get_at((x, y)) for x in range(7)] for y in range(3)], float)
    if is_keyed:
        surface.set_colorkey(surface.get_at_mapped((2, 1)) & 0xFFFFFFFF)
        wanted[(wanted == wanted[1, 2]).all(axis=2)] = 0
    if alpha:
        surface.set_alpha(alpha)
        wanted[..., 3] *= alpha / 255
    surface.lock()
    found = rl.Wall(surface).texture.pixels
    assert np.abs(found[..., 3] - wanted[..., 3]).max() <= 1.5
    assert np.abs(found - wanted)[wanted[..., 3] > 0].max() <= 1.5


def test_a_surface_goes_wherever_a_picture_does():
    surface = pygame.image.frombytes(noise_texture(3).tobytes(), (16, 16), "RGB")
    found = [
        *rl.Sprite([surface, surface], (0, 0)).textures,
        rl.Door(surface, (0, 0)).texture,
        rl.GridLevel([[1, 0]], {1: surface}, surface, sky=surface).sky,
        rl.Material(texture=surface).texture,
        rl.Box((0, 0, 0), (1, 1, 1), surface).materials[0].texture,
        rl.Sky(panorama=surface).panorama,
    ]
    assert set(found) == {as_texture(noise_texture(3))}
    program = "import sys, raylume; raylume.Wall([[0.5]]); print('pygame' in sys.modules)"
    assert python("-c", program).stdout == "False\n"
