"""Chromium, with a clock that only `advance(frames)` moves."""

import base64
import io
from shutil import which

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

SIZE, UPRIGHT, SIDEWAYS = (320, 200), (390, 844), (844, 390)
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


@pytest.fixture(scope="module")
def chromium():
    if not which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=which("chromium"))


@pytest.fixture
def new_page(chromium):
    """Opens tabs, which may neither raise an error nor make a request."""
    pages, surprises, local = [], [], ("file:", "data:", "blob:")

    def new_page(size=SIZE, *, phone=False, ratio=1, cores=2):
        viewport = {"width": size[0], "height": size[1]}
        settings = {"has_touch": phone, "is_mobile": phone, "device_scale_factor": ratio}
        pages.append(page := chromium.new_page(viewport=viewport, **settings))
        count = f"Object.defineProperty(navigator, 'hardwareConcurrency', {{value: {cores}}});"
        page.add_init_script(STOPPED_CLOCK + count)
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("request", lambda r: r.url.startswith(local) or surprises.append(r))
        return page

    yield new_page
    for page in pages:
        page.close()
    assert not surprises


@pytest.fixture
def page(new_page):
    return new_page()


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
    """The picture, under the HUD."""
    data = page.evaluate("""async () => {
      const [picture, hud] = document.querySelectorAll("canvas");
      const both = new OffscreenCanvas(hud.width, hud.height), pen = both.getContext("2d");
      pen.imageSmoothingEnabled = false;
      for (const layer of [picture, hud]) pen.drawImage(layer, 0, 0, hud.width, hud.height);
      return new Uint8Array(await (await both.convertToBlob()).arrayBuffer()).toBase64();
    }""")
    return np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))


def layer_of(page, name):
    """The canvas of the "picture" or of the "hud", as RGBA."""
    url = page.evaluate(f"document.getElementById('{name}').toDataURL()")
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGBA"))


def swipe(page, *paths, frames=1):
    """Each path is one finger's start and end, where it rests for some frames."""
    tools = page.context.new_cdp_session(page)
    page.evaluate("""() => {
      window.touching ??= ["down", "move", "up"].map((kind) =>
        addEventListener(`pointer${kind}`, ({ clientX, clientY }) => seen.push([kind, clientX, clientY])));
    }""")
    for kind, name, end in (
        ("touchStart", "down", 0),
        ("touchMove", "move", 1),
        ("touchEnd", "up", 1),
    ):
        if name == "move" and all(start == end for start, end in paths):
            continue
        page.evaluate("window.seen = []")
        points = [{"x": path[end][0], "y": path[end][1], "id": n} for n, path in enumerate(paths)]
        tools.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": points * (name != "up")}
        )
        until(page, f"seen.filter(([kind]) => kind === '{name}').length >= {len(paths)}")
        page.evaluate(f"advance({frames if name == 'move' else 1})")


def tap(page, x, y):
    swipe(page, ((x, y), (x, y)))


def framed(page, path, attributes=""):
    """Opens a long page with this one in a frame of 480x300 at its top left, and returns the frame."""
    host = path.with_name("host.html")
    host.write_text(
        f"""<body style="margin: 0; height: 2000px">
        <iframe src="{path.name}" {attributes} style="border: 0" width="480" height="300"></iframe>"""
    )
    page.goto(host.as_uri())
    until(page.frames[1], "window.waiting")
    return page.frames[1]
