"""Games and scenes in a real browser."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from browser import (
    SIDEWAYS,
    SIZE,
    UPRIGHT,
    canvas_of,
    framed,
    layer_of,
    shared,
    swipe,
    tap,
    until,
    visit,
)
from PIL import Image
from support import raylume, share_within

import raylume as rl
from raylume.games import controls
from raylume.games.menus import OVER
from raylume.games.session import Session, tick
from raylume.hosts.catalogue import GAMES, find_game
from raylume.hosts.page import LARGEST_PAGE_PICTURE, write_page
from raylume.viewers import viewer


@pytest.fixture(scope="module")
def maze_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "maze.html"
    write_page(Session(find_game("maze"), LARGEST_PAGE_PICTURE, seed=1), "maze", path)
    return path


@pytest.mark.parametrize("name", GAMES)
def test_a_page_plays_to_game_over_as_the_native_game_does(name, page, tmp_path):
    path = tmp_path / "game.html"
    assert raylume("export", name, "--seed", 1, "-o", path).returncode == 0
    visit(page, path)
    native = Session(find_game(name), LARGEST_PAGE_PICTURE, seed=1)
    devices, menu = native.devices, native.play.value.state.menu
    devices["width"], devices["height"], devices["day"], devices["seconds"] = *SIZE, 0, 0.05
    devices["cannot_quit"] = 1

    def advance(frames):
        page.evaluate(f"advance({frames})")
        for _ in range(frames - 1):
            tick(native.play)
        picture, devices["draw_seconds"] = native.frame()[..., :3], 0
        shown = canvas_of(page)
        Image.fromarray(shown).save(tmp_path / f"mode-{menu['mode']}.png")
        assert share_within(shown, picture, 2) > 0.99

    advance(10)
    page.keyboard.press("Enter")
    devices["pressed"] = controls.CONFIRM
    advance(40)
    page.keyboard.down("ArrowUp")  # Pong and maze wait for the player.
    devices["held"] = devices["pressed"] = controls.FORWARD
    while menu["mode"] != OVER:
        advance(200)
    best = page.evaluate(f"Number(localStorage.getItem('raylume best: {name}'))")
    assert best == native.report["best"]


@pytest.mark.parametrize("example", ["dungeon", "whitted", "keep"])
@pytest.mark.thorough
def test_any_scene_exports_and_its_title_stays_text(example, page, tmp_path):
    title, scene = "</title><script>boom()</script> $shell", rl.load(f"example:{example}")
    session = Session(viewer(scene), SIZE)
    write_page(session, title, tmp_path / "scene.html")
    visit(page, tmp_path / "scene.html")
    page.evaluate("advance(1)")
    session.devices["seconds"] = 0.05
    assert page.title() == title
    assert share_within(canvas_of(page), session.frame()[..., :3], 2) > 0.99


@pytest.mark.thorough
def test_a_path_traced_page_refines_while_the_camera_rests(page, tmp_path):
    scene = rl.load("example:cornell")
    write_page(Session(viewer(scene, engine="path"), SIZE), "box", tmp_path / "box.html")
    visit(page, tmp_path / "box.html")
    truth, errors = rl.render(scene, size=SIZE, engine="path", samples=16).rgb.astype(int), []
    for frames in 2, 30:
        page.evaluate(f"advance({frames})")
        errors.append(np.median(np.abs(canvas_of(page) - truth)[60:140, 110:210]))
    assert errors[1] < errors[0] / 2


@pytest.mark.thorough
def test_the_pong_page_is_small(tmp_path):
    raylume("export", "pong", "-o", tmp_path / "pong.html", env={"RAYLUME_CHECKED": None})
    assert (tmp_path / "pong.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    "press",
    [
        "navigator.getGamepads = () => [{axes: [0, 0, 0, 0], buttons: [{pressed: true}]}]",
        "onpointerdown({type: 'pointerdown', pointerType: 'touch', clientX: 150, clientY: 101})",
    ],
    ids=["gamepad", "finger"],
)
def test_a_gamepad_or_a_finger_starts_a_page(press, page, maze_page):
    visit(page, maze_page)
    page.evaluate("advance(3)")
    title = canvas_of(page)
    page.evaluate(f"() => {{ {press}; return advance(3) }}")
    assert canvas_of(page).mean() > 1.5 * title.mean()


def test_a_page_in_a_frame_keeps_its_input_and_pauses_without_focus(page, maze_page):
    page.set_viewport_size({"width": 640, "height": 400})
    frame = framed(page, maze_page, """allow="gamepad 'none'" """)
    frame.evaluate("advance(3)")
    assert frame.inner_text("#notice") == "Click to play"

    page.mouse.click(240, 153)
    frame.evaluate("advance(3)")
    assert shared(frame, "report", "is_playing")
    assert frame.text_content("#notice") == ""

    frame.evaluate("""() => {
      window.wheels = [];
      addEventListener("wheel", (event) => wheels.push(event.defaultPrevented));
    }""")
    page.mouse.wheel(0, 2)
    until(frame, "wheels.length")
    assert frame.evaluate("wheels") == [True]
    assert page.evaluate("scrollY") == 0
    assert shared(frame, "devices", "wheel") == pytest.approx(-0.02)

    page.mouse.click(600, 100)
    until(frame, "document.getElementById('notice').textContent")
    frame.evaluate("advance(3)")
    assert not shared(frame, "report", "is_playing")

    mute = frame.evaluate("""async () => {
      const button = document.getElementById("mute");
      button.click();
      await advance(1);
      return [button.checkVisibility(), button.ariaPressed];
    }""")
    assert mute == [True, "true"]


def test_a_page_has_no_quit_takes_the_mouse_without_firing_and_shows_an_error(page, maze_page):
    visit(page, maze_page)
    for key in "ArrowUp", "Enter":  # Up from the first row is the last.
        page.keyboard.press(key)
        page.evaluate("advance(3)")
    assert shared(page, "report", "is_playing")
    page.mouse.click(160, 100)
    assert not shared(page, "devices", "pressed")
    page.evaluate("""() => {
      CanvasRenderingContext2D.prototype.putImageData = () => { throw new Error("no canvas"); };
      advance(1);
    }""")
    until(page, "notice.textContent.includes('no canvas')")


def test_a_page_plays_sound_files_and_loops_music_until_it_is_paused(page, tmp_path):
    soundfile.write(tmp_path / "music.ogg", np.sin(np.arange(88_200) / 9), 44_100)
    sounds = [np.sin(np.arange(11_025) / 9)] * 31
    game = replace(find_game("maze"), sounds=sounds, music=tmp_path / "music.ogg")
    write_page(Session(game, SIZE, seed=1), "maze", tmp_path / "a.html")
    page.add_init_script("""
      window.heard = [];
      window.decoded = 0;
      const { start, stop } = AudioBufferSourceNode.prototype;
      const { decodeAudioData } = AudioContext.prototype;
      AudioContext.prototype.decodeAudioData = function (file) {
        window.audio = this;
        return decodeAudioData.call(this, file).finally(() => setTimeout(() => decoded++));
      };
      Object.assign(AudioBufferSourceNode.prototype, {
        start(...times) {
          heard.push([this.loop, Math.round(this.buffer.duration * 10) / 10]);
          start.apply(this, times);
        },
        stop() { heard.push("stop"); stop.call(this); },
      });""")
    visit(page, tmp_path / "a.html")
    page.evaluate("advance(2)")
    page.keyboard.press("Enter")
    until(page, "decoded === 32 && audio.state === 'running'")
    for key in None, "Space", "Escape":
        if key:
            page.keyboard.press(key)
        page.evaluate("advance(2)")
    heard = page.evaluate("heard")
    assert (heard[0], heard[-1]) == ([True, 2], "stop")
    assert [False, 0.5] in heard


def is_written(page):
    hud = layer_of(page, "hud")
    return (hud[..., :3].max(axis=-1) > 200) & (hud[..., 3] == 255)


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def test_a_phone_has_sharp_menus_and_controls_for_fingers(size, new_page, maze_page, tmp_path):
    page, (width, height), unit = new_page(size, phone=True, ratio=2), size, min(size) / 240
    visit(page, maze_page)
    page.evaluate("advance(2)")
    page.screenshot(path=tmp_path / "title.png")
    written = is_written(page)
    assert written.shape == (2 * height, 2 * width)
    assert written[-60:].any() and not written[:, :6].any() and not written[:, -6:].any()

    tap(page, width / 2 + 110 * unit, height / 2)
    assert not shared(page, "report", "is_playing")
    tap(page, width / 2, height / 2)
    assert shared(page, "report", "is_playing")
    page.screenshot(path=tmp_path / "playing.png")
    cover = layer_of(page, "hud")[::2, ::2, 3]
    stick, fire = (42 * unit, height - 64 * unit), (width - 42 * unit, height - 64 * unit)
    for x, y in stick, fire, (11 * unit, 11 * unit):
        assert cover[int(y), int(x)] > 150

    for path in ((0.6 * width, 90), (0.9 * width, 90)), (stick, (stick[0], stick[1] + 60)):
        before = layer_of(page, "picture")
        swipe(page, path, frames=4)
        assert share_within(layer_of(page, "picture"), before, 8) < 0.8
    tap(page, 11 * unit, 11 * unit)
    assert not shared(page, "report", "is_playing")
    page.screenshot(path=tmp_path / "paused.png")
    assert is_written(page)[-60:, width - 100 : width + 100].any()  # The help is back.


def test_the_hud_is_the_same_when_the_pictures_resolution_drops(new_page, maze_page):
    page = new_page(SIDEWAYS)
    visit(page, maze_page)
    page.evaluate("advance(2)")
    sharp = layer_of(page, "hud")
    page.evaluate(
        "async () => { let now = 0; performance.now = () => (now += 99); await advance(3) }"
    )
    assert layer_of(page, "picture").shape[0] < 200
    np.testing.assert_array_equal(layer_of(page, "hud"), sharp)


@pytest.mark.thorough
def test_a_hud_that_is_patched_ends_as_one_that_is_painted_afresh(new_page, maze_page):
    page = new_page(SIDEWAYS)
    visit(page, maze_page)
    for key in "Enter", "KeyI", "Space", "KeyI", "Escape", "ArrowDown":
        page.keyboard.press(key)
        page.evaluate("advance(2)")
    patched = layer_of(page, "hud")
    for width, height in UPRIGHT, SIDEWAYS:
        page.set_viewport_size({"width": width, "height": height})
        until(page, f"innerWidth === {width}")
        page.evaluate("advance(1)")
    np.testing.assert_array_equal(layer_of(page, "hud"), patched)


@pytest.mark.parametrize("cores", [3, pytest.param("barred", marks=pytest.mark.thorough)])
def test_any_number_of_cores_draws_the_same(cores, new_page, maze_page):
    alone, crew = new_page(SIDEWAYS, cores=1), new_page(SIDEWAYS, cores=3)
    if cores == "barred":
        crew.add_init_script("Worker = class { constructor() { throw new Error('barred'); } };")
    for page in alone, crew:
        visit(page, maze_page)
        page.keyboard.press("Enter")
        page.keyboard.down("ArrowLeft")
        page.evaluate("advance(6)")
    assert (len(alone.workers), len(crew.workers)) == (0, 2 * (cores == 3))
    np.testing.assert_array_equal(layer_of(crew, "picture"), layer_of(alone, "picture"))


def test_a_page_says_that_it_is_loading_until_it_has_started(page, maze_page):
    page.add_init_script("""
      const { compile } = WebAssembly;
      const gate = new Promise((done) => (window.open = done));
      WebAssembly.compile = (code) => gate.then(() => compile(code));""")
    page.goto(maze_page.as_uri())
    assert page.locator("#notice").is_visible() and "Loading" in page.inner_text("#notice")
    text = maze_page.read_bytes().replace(b"\0", b"")
    assert text.index(b"Loading") < text.index(b'id="payload"')  # So it shows during the download.
    page.evaluate("() => { open(); return started; }")
    assert "Loading" not in page.text_content("#notice")


def test_a_framed_page_fills_the_screen_and_comes_back(new_page, maze_page):
    page = new_page((640, 400))
    frame = framed(page, maze_page, 'allow="fullscreen *"')
    for is_full, width in (True, 640), (False, 480):
        frame.evaluate("advance(1)")
        button = frame.locator("#full").bounding_box()
        page.mouse.click(button["x"] + 20, button["y"] + 20)
        until(frame, f"Boolean(document.fullscreenElement) === {int(is_full)} > 0")
        until(frame, f"innerWidth === {width}")
        frame.evaluate("advance(1)")
        assert layer_of(frame, "picture").shape[1] == width
        assert not shared(frame, "report", "is_playing")


def test_a_touch_resumes_sound_that_the_browser_has_suspended(new_page, maze_page):
    page = new_page(SIDEWAYS, phone=True)
    page.add_init_script("""AudioContext = new Proxy(AudioContext, {
      construct: (Context) => (window.audio = new Context()),
    });""")
    visit(page, maze_page)
    for _ in range(2):
        tap(page, 20, 200)
        until(page, "window.audio?.state === 'running'")
        page.evaluate("audio.suspend()")
        assert page.evaluate("audio.state") == "suspended"
