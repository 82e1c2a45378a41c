"""One-bit pictures and the Playdate's image tables."""

import numpy as np
import pytest
from PIL import Image

import raylume as rl

GREY = rl.Material((100, 100, 100))


def ball(material=GREY, **settings):
    camera = rl.Camera((0, 0, 9), (0, 0, 0))
    return rl.Scene([rl.Sphere((0, 0, 0), 1, material)], camera=camera, **settings)


def lollipop(scale=1.0, at=0.0):
    """Its head is toward the front."""
    centers = [np.array([0, 0, z]) * scale + at for z in np.linspace(-2, 2, 9)]
    return rl.Scene(
        [rl.Sphere(c, scale * (0.2 + 0.6 * (n == 8)), GREY) for n, c in enumerate(centers)]
    )


def test_a_clear_background_stays_clear_in_pictures_and_films(tmp_path):
    scene = ball(transparent=True)
    frame = rl.render(scene, size=(80, 60), samples=4)
    bitmap = rl.one_bit(frame)
    np.testing.assert_array_equal(bitmap.mask, frame.rgba[..., 3] >= 128)
    bitmap.save(tmp_path / "a.png")
    rl.animate(scene, tmp_path / "film", size=(80, 60), frames=1, samples=4, dither="ordered")
    for path in tmp_path / "a.png", next((tmp_path / "film").glob("*.png")):
        read = np.array(Image.open(path))
        np.testing.assert_array_equal(read[..., 3], bitmap.mask * 255)
        np.testing.assert_array_equal(read[..., 0], bitmap.bits * 255)
    with pytest.raises(rl.RaylumeError, match="transparent"):
        rl.one_bit(rl.render(scene, size=(400, 240))).save(tmp_path / "a.raw")


@pytest.mark.parametrize("level", [40, 100, 160])
def test_a_model_on_a_clear_background_is_neither_washed_out_nor_black(level):
    scene = ball(rl.Material((level,) * 3), transparent=True)
    bitmap = rl.one_bit(rl.render(scene, size=(200, 200)))
    assert 0.35 < bitmap.bits[bitmap.mask].mean() < 0.6


def test_each_picture_of_a_batch_is_as_it_would_be_alone():
    scene = ball(sky="black")
    cameras = [rl.Camera((0, 0, z), (0, 0, 0)) for z in (1.5, 3, 9)]
    batch = rl.one_bit(rl.render_batch(scene, cameras, size=(21, 13)), "blue")
    for bitmap, camera in zip(batch, cameras, strict=True):
        alone = rl.one_bit(rl.render(scene, camera, size=(21, 13)), "blue")
        np.testing.assert_array_equal(bitmap.bits, alone.bits)
    with pytest.raises(rl.RaylumeError, match="batch"):
        batch.image()


def test_a_table_is_named_and_laid_out_as_the_playdate_reads_it(tmp_path):
    table = rl.sprite_table(lollipop(), angles=6, size=(40, 24))
    for name in "ship", "ship.PNG", "ship-table-40-24.png":
        assert table.save(tmp_path / name) == tmp_path / "ship-table-40-24.png"
    sheet = Image.open(tmp_path / "ship-table-40-24.png")
    corners = [(x, y) for y in range(0, sheet.height, 24) for x in range(0, sheet.width, 40)]
    for cell, (x, y) in zip(table, corners, strict=True):
        np.testing.assert_array_equal(sheet.crop((x, y, x + 40, y + 24)), cell.image())
    for name in "ship.jpg", "ship-table-8-8.png":
        with pytest.raises(rl.RaylumeError, match="give the table a name"):
            table.save(tmp_path / name)


def test_the_model_turns_clockwise_from_its_front():
    masks = rl.sprite_table(lollipop(), angles=4, size=(41, 41), elevation=90).mask
    heads = [
        np.sign(np.round((np.argwhere(mask).mean(axis=0) - 20) / 4)).tolist() for mask in masks
    ]
    assert heads == [[1, 0], [0, -1], [-1, 0], [0, 1]]  # down, left, up and right


@pytest.mark.parametrize(
    ("size", "scale", "at"), [((64, 64), 1, 0), ((90, 20), 1e-3, 0), ((17, 50), 50, 900)]
)
def test_the_model_fills_its_cells_and_the_outline_goes_all_round(size, scale, at):
    black, white = (
        rl.sprite_table(lollipop(scale, at), angles=[0, 30, 90, 200, 270], size=size, outline=color)
        for color in ("black", "white")
    )
    outline = black.bits != white.bits
    model = black.mask & ~outline
    assert white.bits[outline].all() and not white.bits[~white.mask].any()
    for axis, step in (1, 1), (1, -1), (2, 1), (2, -1):
        assert not np.take(model, min(step, 0), axis).any()
        assert black.mask[np.roll(model, step, axis)].all()
    assert max(black.mask.any(axis=axes).mean() for axes in ((0, 1), (0, 2))) > 0.93


@pytest.mark.parametrize(
    ("scene", "options", "cause"),
    [
        (rl.Scene([rl.Plane((0, 0, 0), (0, 1, 0))]), {}, "Plane"),
        (rl.Scene([]), {}, "nothing to be seen"),
        ("ship.obj", {}, "must be a Scene"),
        (ball(), {"angles": 0}, "angles"),
        (ball(), {"angles": []}, "angles"),
        (ball(), {"outline": True}, "outline"),
        (ball(), {"size": (2, 9)}, "3x3"),
    ],
)
def test_what_cannot_be_a_table_is_refused(scene, options, cause):
    with pytest.raises(rl.RaylumeError, match=cause):
        rl.sprite_table(scene, **options)
