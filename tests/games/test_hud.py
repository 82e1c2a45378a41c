"""What the HUD's calls paint."""

import unicodedata

import numpy as np
import pytest
from PIL import Image

from raylume.games import (
    LEFT_EDGE,
    WHITE,
    Pen,
    box,
    draw_image,
    fade_image,
    write,
    write_codes,
    write_number,
)
from raylume.games.font import ABOVE, GLYPHS, code_points
from raylume.games.hud import MOST_MARKS, clear_screen, own_up_if_full
from raylume.games.hud_painting import new_hud, paint_over
from raylume.simd import kernel

TEXT, CONSTANTS, IMAGES, BOXES = range(4)


@kernel
def draw(screen, what, codes, count):
    clear_screen(screen, 480.0, 240.0)
    pen = Pen(WHITE, 1.0, LEFT_EDGE)
    write_codes(screen, codes, 10, 10, pen)
    if what == CONSTANTS:
        write(screen, "Ärger", 10, 10, pen)
        write_number(screen, "# €", -25, 46, 10, pen)
        write(screen, "😀", 82, 10, pen)
    if what == IMAGES:
        draw_image(screen, count, 20, 40, 100, 50)
        fade_image(screen, count, 200, 40, 100, 50, 0.5)
    for number in range(count if what == BOXES else 0):
        box(screen, number * 1.3, 200, 1.3, 10, WHITE)
    own_up_if_full(screen)


def painted(what=TEXT, text="", count=0, images=(), scale=1, grey=0, one_bit=False):
    hud, _ = new_hud(images, one_bit)
    draw(hud.value.screen, what, code_points(text), count)
    picture = np.full((int(240 * scale), int(480 * scale), 4), grey, np.uint8)
    paint_over(hud, picture)
    return picture[..., :3]


@pytest.mark.parametrize("scale", [1, 3])
def test_a_letter_is_five_units_by_seven_at_any_resolution(scale):
    rows = "#...#", "#...#", "#...#", "#####", "#...#", "#...#", "#...#"
    wanted = np.zeros((240, 480))
    wanted[10:17, 10:15] = wanted[10:17, 16:21] = [[255 * (c == "#") for c in row] for row in rows]
    shown = painted(text="HH", scale=scale)[..., 0]
    np.testing.assert_array_equal(shown, np.kron(wanted, np.ones((scale, scale))))


def test_each_letter_of_europes_latin_alphabets_has_a_glyph_of_its_own():
    small = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿþāăąćčďđēėęěğīįķļľłńņňőœřśşšţťūůűųźżžșț"
    letters = {*map(chr, range(32, 127)), *small, *small.upper(), *"ßðİ¿¡€"}
    assert len({GLYPHS[letter] for letter in letters}) == len(letters)
    assert GLYPHS["É"] >> 5 * ABOVE == GLYPHS["E"] >> 5 * ABOVE


def test_constant_text_of_any_width_is_read_and_what_the_font_lacks_is_a_box():
    decomposed = unicodedata.normalize("NFD", "Ärger -25 € □")
    np.testing.assert_array_equal(painted(CONSTANTS), painted(text=decomposed))
    assert painted(text="語").any()


def test_text_breaks_at_new_lines_and_between_words():
    first, second = "word " * 14 + "word", "longer next"
    np.testing.assert_array_equal(
        painted(text=f"{first} {second}"), painted(text=f"{first}\n{second}")
    )
    phrases = "word " * 10 + "word", "a phrase that must stay whole"
    np.testing.assert_array_equal(
        painted(text="  ".join(phrases)), painted(text="\n".join(phrases))
    )
    assert painted(text="a\nb")[20:27].any()


def test_an_image_keeps_its_colours_and_its_transparency():
    image = np.array([[(255, 0, 0, 255), (0, 0, 255, 128)], [(0, 255, 0, 255), (9, 9, 9, 0)]])
    wanted = Image.new("RGBA", (100, 50), (100, 100, 100))
    wanted.alpha_composite(Image.fromarray(image.astype(np.uint8)).resize((100, 50), 0))
    shown = painted(IMAGES, count=1, images=["white", image], grey=100)
    assert shown[40:90, 20:120] == pytest.approx(np.array(wanted, int)[..., :3], abs=2)
    assert shown[40:90, 200:300] == pytest.approx(np.array(wanted)[..., :3] / 2 + 50, abs=3)
    assert (shown[90:] == 100).all()


def test_a_large_image_is_averaged_as_it_shrinks():
    checks = np.indices((801, 1603)).sum(axis=0) % 2 * 255
    assert painted(IMAGES, images=[checks])[40:90, 20:120] == pytest.approx(128, abs=16)


def test_an_image_that_the_game_lacks_is_an_error():
    with pytest.raises(IndexError):
        painted(IMAGES, count=1, images=["white"])


def test_boxes_meet_without_seams_and_too_many_are_owned_up_to():
    assert (painted(BOXES, count=100, scale=1.7)[345, :220] == 255).all()
    assert not painted(BOXES, count=MOST_MARKS - 1)[:200].any()
    assert painted(BOXES, count=MOST_MARKS)[:200].any()


def test_in_one_bit_all_is_black_or_white_and_text_shows_over_white():
    shown = painted(IMAGES, "Hello", images=["grey"], scale=1.7, grey=255, one_bit=True)
    assert set(np.unique(shown)) == {0, 255}
    assert 0.1 < (shown[17:29, 17:66] > 0).mean() < 0.5
    assert 0.4 < (shown[70:150, 40:200] > 0).mean() < 0.6
