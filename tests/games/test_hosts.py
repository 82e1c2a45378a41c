"""Games in a real window and in a real browser."""

import io
import os
from dataclasses import replace
from shutil import which

import numpy as np
import pytest
import soundfile
from PIL import Image
from playwright.sync_api import sync_playwright
from support import raylume, real_window, share_within, wait_for

import raylume as rl
from raylume.games import controls
from raylume.games.menus import OVER
from raylume.games.session import Session, tick
from raylume.hosts import scores
from raylume.hosts.catalogue import GAMES, find_game
from raylume.hosts.page import LARGEST_PAGE_PICTURE, write_page
from raylume.hosts.window import Window, pygame
from raylume.hosts.window_input import Input
from raylume.viewers import viewer

SIZE = 320, 200
STOPPED_CLOCK = """
performance.now = () => 0;
Date.now = () => 0;
window.started = new Promise((done) => {
  window.requestAnimationFrame = (callback) => done(!!(window.waiting = callback));
});
WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct: (Memory, settings) => (window.memory = new Memory(...settings)),
});
let now = 0;
// A page asks for its next frame as it begins one, so a last frame of no length shows the end.
const begin = (milliseconds) => new Promise((done) => {
  const callback = waiting;
  window.requestAnimationFrame = (next) => done(!!(window.waiting = next));
  callback((now += milliseconds));
});
window.advance = async (frames) => {
  while (frames--) await begin(50);
  await begin(0);
};
"""


@pytest.fixture
def page():
    if not which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=which("chromium"))
        page = browser.new_page(viewport={"width": SIZE[0], "height": SIZE[1]})
        page.add_init_script(STOPPED_CLOCK)
        surprises = []
        page.on("pageerror", lambda error: surprises.append(error))
        local = "file:", "data:", "blob:"
        page.on("request", lambda r: r.url.startswith(local) or surprises.append(r))
        yield page
        assert not surprises


@pytest.fixture(scope="module")
def maze_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "maze.html"
    write_page(Session(find_game("maze"), SIZE, seed=1), "maze", path)
    return path


def visit(page, path):
    """Playwright's own polling calls `eval` in the page, which the page's policy forbids."""
    page.goto(path.as_uri())
    assert page.evaluate("Promise.race([started, new Promise((done) => setTimeout(done, 6e4))])")


def until(frame, condition):
    assert frame.evaluate(
        f"""async () => {{
          for (let tries = 0; tries < 3000 && !({condition}); tries++)
            await new Promise((done) => setTimeout(done, 20));
          return Boolean({condition});
        }}"""
    )


def shared(frame, record, field):
    """A field of the page's `devices` or `report`."""
    at = f"JSON.parse(document.getElementById('manifest').textContent).{record}.{field}"
    return frame.evaluate(f"new Float64Array(memory.buffer)[{at}]")


def canvas_of(page):
    data = page.evaluate("""async () => {
      const [picture, hud] = document.querySelectorAll("canvas");
      const both = new OffscreenCanvas(hud.width, hud.height), pen = both.getContext("2d");
      pen.imageSmoothingEnabled = false;
      for (const layer of [picture, hud]) pen.drawImage(layer, 0, 0, hud.width, hud.height);
      return [...new Uint8Array(await (await both.convertToBlob()).arrayBuffer())];
    }""")
    return np.array(Image.open(io.BytesIO(bytes(data))).convert("RGB"))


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


def shows_menu(picture):
    """A menu darkens all but its writing, which is in the middle."""
    return picture[40:, : picture.shape[1] // 5, :3][:-30].max() < 90 < picture[..., :3].max()


def heading_of(picture):
    rows = len(picture)
    return (
        (picture[rows // 6 : rows * 3 // 10, :, 0] > 200).tobytes() if shows_menu(picture) else b""
    )


@pytest.mark.parametrize("name", ["pong", "maze", "ski"])
def test_a_window_plays_from_title_to_game_over(name, tmp_path):
    with real_window(tmp_path, "play", name, "--seed", 1, "--size", "400x240") as window:
        title = wait_for(lambda: heading_of(window.screenshot()))
        window.do("key", "Return")
        wait_for(lambda: not shows_menu(window.screenshot()))
        window.hold("w", 3)
        wait_for(lambda: heading_of(window.screenshot()).count(1) > title.count(1), 200)
        Image.fromarray(window.screenshot()).save(tmp_path / "over.png")
        assert window.process.poll() is None


def test_a_failed_save_keeps_the_old_best_score(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    for score in 70, 30:
        scores.keep_score("../odd/title", score)

    def killed(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", killed)
    with pytest.raises(KeyboardInterrupt):
        scores.keep_score("../odd/title", 90)
    assert scores.best_score("../odd/title") == 70


def test_with_no_display_play_points_to_export():
    unset = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    result = raylume("play", "pong", env=unset)
    assert result.returncode == 2
    assert "raylume export" in result.stderr


def test_a_gamepad_and_a_finger_reach_the_game_in_a_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    session = Session(find_game("maze"), SIZE, seed=1)
    session.devices["seconds"] = 0.05
    with Window("test", SIZE):
        player = Input(session)

        def after(kind, **fields):
            player.take(pygame.event.Event(kind, **fields))
            tick(session.play)
            return session.play.value.controls

        assert after(pygame.CONTROLLERAXISMOTION, axis=0, value=32767)["move_x"] == 1
        fire = after(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_A)
        assert fire["held"] == controls.FIRE
        after(pygame.FINGERDOWN, finger_id=7, x=0.2, y=0.8)
        assert after(pygame.FINGERMOTION, finger_id=7, x=0.2, y=0.5)["move_y"] == 1
        assert after(pygame.FINGERUP, finger_id=7, x=0.2, y=0.5)["move_y"] == 0
        after(pygame.WINDOWFOCUSLOST)
        assert not session.report["is_playing"]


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
    host = maze_page.with_name("host.html")
    host.write_text(
        """<body style="margin: 0; height: 900px">
        <iframe src="maze.html" allow="gamepad 'none'" width="240" height="180"></iframe>"""
    )
    page.goto(host.as_uri())
    frame = page.frames[1]
    until(frame, "window.waiting")
    frame.evaluate("advance(3)")
    assert frame.inner_text("#notice") == "Click to play"

    page.mouse.click(120, 94)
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
    assert shared(frame, "devices", "wheel") == pytest.approx(-0.02)

    page.mouse.click(300, 100)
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
