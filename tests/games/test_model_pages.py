"""Models in a real browser: what their pages hold, and turning them by mouse and by finger."""

import numpy as np
import pytest
import trimesh
from browser import SIDEWAYS, UPRIGHT, framed, layer_of, swipe, tap, until, visit
from PIL import Image
from support import share_within

import raylume as rl
from raylume.games.session import Session
from raylume.hosts.page import largest_picture, write_page
from raylume.hosts.web.trees import fit_trees, stripped_trees
from raylume.rendering.engines import OwnWorld
from raylume.viewers import viewer

pytestmark = pytest.mark.thorough
CODE, MESH_BYTES = 300_000, 12 * (10_242 + 20_480)


def export(scene, path):
    subject = viewer(scene)
    write_page(session := Session(subject, largest_picture(subject)), "model", path)
    return session


def ball(material, position=(0, 0, 0)):
    sphere = trimesh.creation.icosphere(5)
    return rl.Mesh(sphere.vertices + position, sphere.faces, material)


def pictures(folder):
    """Files of the kinds that a browser might read otherwise than we do."""
    noise = np.random.default_rng(0).integers(0, 256, (60, 80, 4), np.uint8)
    image = Image.fromarray(noise).resize((640, 481), Image.Resampling.BICUBIC)
    turned = Image.Exif()
    turned[0x112] = 6
    image.convert("RGB").save(folder / "photo.jpg", quality=95)
    image.convert("RGB").save(folder / "turned.jpg", exif=turned)
    image.convert("RGB").save(folder / "turned.png", exif=turned)
    image.convert("CMYK").save(folder / "print.jpg")
    image.convert("RGB").quantize().save(folder / "palette.png")
    image.save(folder / "holes.png")
    image.rotate(180).save(folder / "blended.png")
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    files = pictures(tmp_path_factory.mktemp("pictures"))
    things = [ball(rl.Material(mirror=0.9), (0, 2, 0))]
    for number, file in enumerate(files):
        alpha = "blend" if file.stem == "blended" else "cutout"
        material = rl.Material(texture=file, unlit=True, alpha=alpha)
        things.append(rl.Box((number - 3.5, -1, 0), (number - 2.6, 0, 1), material))
    scene = rl.Scene(things, camera=rl.Camera((0, 1, 8), (0, 1, 0)))
    path = tmp_path_factory.mktemp("pages") / "gallery.html"
    return export(scene, path), path, files


@pytest.fixture(scope="module")
def model_page(tmp_path_factory):
    """A red ball, and a green one that shows which way it is turned."""
    green = rl.Material(texture=np.full((512, 512, 3), (0, 255, 0), np.uint8), unlit=True)
    things = [ball(rl.Material("red", unlit=True)), rl.Sphere((0, 0, 1.5), 0.2, green)]
    scene = rl.Scene(things, [], sky="black", camera=rl.Camera((0, 0, 8), (0, 0, 0), fov=60))
    export(scene, path := tmp_path_factory.mktemp("pages") / "model.html")
    return path


def test_a_page_rebuilds_textures_and_trees_and_is_no_larger_than_its_files(gallery, new_page):
    session, path, files = gallery
    assert path.stat().st_size < sum(file.stat().st_size for file in files) + MESH_BYTES + CODE

    visit(page := new_page(SIDEWAYS), path)
    page.evaluate("advance(1)")
    session.devices["width"], session.devices["height"] = SIDEWAYS
    session.devices["seconds"] = 0.05
    assert share_within(layer_of(page, "picture")[..., :3], session.advance()[..., :3], 3) > 0.995


def test_the_living_rooms_page_is_smaller_than_its_obj_alone(data, tmp_path):
    source = data / "meshes/living_room/living_room.obj"
    export(rl.load(source), tmp_path / "room.html")
    assert (tmp_path / "room.html").stat().st_size < source.stat().st_size / 2


def test_stripped_trees_are_fitted_again_to_the_same_bytes():
    cloud = rl.Points(np.random.default_rng(0).random((500, 3)), size=0.01)
    balls = [ball(rl.Material(mirror=1)), ball("blue", (2, 0, 1))]
    stage = OwnWorld(rl.Scene([*balls, cloud]), "trace").packed.value
    forest, wide = stage.forest.value, stage.wide
    arrays = forest.nodes, forest.leaves, wide.links
    whole = [array.copy() for array in arrays]
    remains, arguments = stripped_trees(stage.world.value.meshes, forest, wide)
    for array in arrays:
        array[:] = remains[id(array)]
    assert np.count_nonzero(wide.links) < np.count_nonzero(whole[2]) / 5
    fit_trees(*arguments)
    assert (forest.leaves == whole[1]).all() and (wide.links == whole[2]).all()
    np.testing.assert_allclose(forest.nodes["planes"], whole[0]["planes"], atol=1e-6)


def seen(page, channel=0):
    """The middle and the width of the red ball, or of the green one."""
    page.evaluate("advance(1)")
    picture, scale = layer_of(page, "picture"), page.evaluate("innerWidth")
    rows, columns = np.nonzero(picture[..., channel] > 128)
    return np.array([columns.mean(), rows.mean(), np.ptp(columns)]) * scale / picture.shape[1]


def drag(page, start, end, button="left"):
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=3)
    page.mouse.up(button=button)


def test_a_mouse_turns_pans_and_zooms_a_model_in_a_frame(model_page, new_page, tmp_path):
    page = new_page((640, 400))
    frame = framed(page, model_page)
    first = seen(frame)

    page.keyboard.down("Shift")  # The frame has no focus yet.
    drag(page, (100, 100), (160, 100))
    assert seen(frame)[:2] - first[:2] == pytest.approx([60, 0], abs=2)
    page.keyboard.up("Shift")
    page.keyboard.press("r")
    assert seen(frame) == pytest.approx(first, abs=1)

    drag(page, (100, 100), (130, 140), "right")
    assert seen(frame)[:2] - first[:2] == pytest.approx([30, 40], abs=2)
    page.keyboard.press("r")
    assert seen(frame) == pytest.approx(first, abs=1)

    drag(page, (100, 100), (250, 100))
    assert seen(frame)[2] == pytest.approx(first[2], abs=2)
    assert seen(frame, 1)[0] > first[0] + 30

    frame.evaluate(
        "() => { window.wheels = 0; addEventListener('wheel', (e) => (wheels += e.deltaY)) }"
    )
    for _ in range(30):
        page.mouse.wheel(0, 2)
    until(frame, "wheels === 60")
    assert 0.85 < seen(frame)[2] / first[2] < 0.97
    assert page.evaluate("scrollY") == 0
    page.screenshot(path=tmp_path / "framed.png")


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def test_fingers_turn_pinch_pan_reset_and_fly(size, model_page, new_page, tmp_path):
    visit(page := new_page(size, phone=True), model_page)
    first, (width, height) = seen(page), size

    swipe(page, ((30, 200), (90, 200)))
    assert seen(page) == pytest.approx(first, abs=6)  # The green ball hides a little of it.
    assert seen(page, 1)[0] > first[0] + 30
    swipe(page, ((150, 200), (125, 200)), ((250, 200), (275, 200)))
    assert seen(page)[2] == pytest.approx(1.5 * first[2], rel=0.05)
    page.screenshot(path=tmp_path / "pinched.png")
    tap(page, width / 2, 18)
    assert seen(page) == pytest.approx(first, abs=1)
    swipe(page, ((150, 200), (150, 240)), ((250, 200), (250, 240)))
    assert seen(page)[:2] - first[:2] == pytest.approx([0, 40], abs=3)

    tap(page, width / 2, 18)
    tap(page, width - 30, 18)
    swipe(page, ((70, height - 100), (70, height - 160)), frames=20)
    assert seen(page)[2] > 1.05 * first[2]
    page.screenshot(path=tmp_path / "flying.png")


def test_a_still_picture_has_the_devices_own_pixels(model_page, new_page):
    visit(page := new_page(UPRIGHT, phone=True, ratio=3), model_page)
    page.evaluate("advance(1)")
    assert layer_of(page, "picture").shape[:2] == (844, 390)
    page.evaluate("advance(8)")
    assert layer_of(page, "picture").shape[:2] == (3 * 844, 3 * 390)
