"""Exported pages in Chromium: against native code, and on one core against two."""

from contextlib import contextmanager
from functools import partial
from shutil import which

from harness import best_ms, workload
from hosts import playing

import raylume as rl
from raylume.games.session import Session
from raylume.hosts.catalogue import GAMES
from raylume.hosts.page import write_page
from raylume.rendering.painter import draw_frame
from raylume.viewers import viewer

SIZE = 1280, 720
HELD_STILL = """
window.started = new Promise((done) => {
  window.requestAnimationFrame = (callback) => done(!!(window.waiting = callback));
});
const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (module, imports) => {
  window.buffer = imports.env.__linear_memory.buffer;
  window.layout = JSON.parse(document.getElementById("manifest").textContent);
  return (window.instance = await instantiate(module, imports));
};
"""
TIME_DRAWING = """Math.min(...Array.from({ length: 8 }, () => {
  const began = performance.now();
  for (let frame = 0; frame < 10; frame++) {
    new BigInt64Array(buffer)[layout.order.next_task] = 0n;
    instance.exports.draw(...layout.calls.draw);
  }
  return (performance.now() - began) / 10;
}))"""
TIME_FRAMES = """async () => {
  // Frames follow one another at once, so the browser's own compositing is left out.
  document.body.hidden = true;
  window.now ??= performance.now();
  const floats = new Float64Array(buffer), times = [];
  for (let frame = 0; frame <= 150; frame++) {
    await new Promise((done) => {
      window.requestAnimationFrame = (callback) => {
        floats[layout.devices.draw_seconds] = 0; // The resolution stays as it is,
        floats[layout.devices.mouse_x] = layout.isGame ? 0 : 14; // and a model turns once round.
        done(!!(window.waiting = callback));
      };
      waiting((now += 1000 / 60));
    });
    times.push(performance.now());
  }
  return (times[150] - times[0]) / 150;
}"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=which("chromium"))


def opened(browser, path, cores):
    tab = browser.new_page(viewport={"width": SIZE[0], "height": SIZE[1]})
    count = f"Object.defineProperty(navigator, 'hardwareConcurrency', {{value: {cores}}});"
    tab.add_init_script(HELD_STILL + count)
    tab.goto(path.as_uri())
    tab.evaluate("started")
    return tab


@workload
def page(bench):
    def native(session):
        session.painter.order["next_task"] = 0
        draw_frame(session.stage, session.canvas, session.painter.workers[0])

    with chromium() as browser:
        for name in *GAMES, "mirror-room", "dungeon", "whitted", "keep":
            session, path = playing(name, (960, 540)), bench.folder / f"{name}.html"
            write_page(session, name, path)
            with opened(browser, path, 1) as tab:
                ours = partial(tab.evaluate, TIME_DRAWING)
                theirs = partial(best_ms, partial(native, session))
                bench.report(f"{name} 960x540, in Chromium", ours, "native", theirs, 1 / 1.5)


@workload
def page_cores(bench):
    """Whole frames: rules, drawing, gathering the helper's pixels, the HUD and the canvas."""

    def compare(name, session):
        write_page(session, name, path := bench.folder / "cores.html")
        with opened(browser, path, 2) as two, opened(browser, path, 1) as one:
            timers = [partial(tab.evaluate, TIME_FRAMES) for tab in (two, one)]
            bench.report(f"{name} 1280x720, page on 2 cores", timers[0], "1 core", timers[1], 1.7)

    with chromium() as browser:
        compare("pong", playing("pong", SIZE))
        for name in "meshes/obj/stanford-bunny.obj", "meshes/gltf/CesiumMilkTruck.glb":
            model = bench.data(name)
            compare(model.stem, Session(viewer(rl.load(model), engine="trace"), SIZE))
