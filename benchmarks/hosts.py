"""The window, Gymnasium and the cluster."""

import os
import re
import secrets
import subprocess
import sys
import tracemalloc
from contextlib import chdir
from pathlib import Path

import numpy as np
from harness import best_ms, installed, workload

import raylume as rl
from raylume.games import controls
from raylume.games.session import Session, finish, tick
from raylume.hosts.catalogue import GAMES, find_game
from raylume.viewers import viewer


def playing(name, size):
    session = Session(
        find_game(name) if name in GAMES else viewer(rl.load(f"example:{name}")), size, seed=1
    )
    session.devices["seconds"] = 1 / 60
    for step in range(120 if name in GAMES else 1):
        session.devices["pressed"] = controls.CONFIRM * (step == 1)
        tick(session.play)
    return session


@workload
def window(bench):
    from raylume.hosts.window import Window

    if not os.environ.get("DISPLAY"):
        return print("window: skipped, there is no display")
    session = playing("maze", (1280, 720))
    rgba = session.frame()
    with Window("benchmark", (1280, 720)) as shown:

        def all_but_drawing():
            tick(session.play)
            finish(session.finishing)
            shown.show(rgba, session.hud)

        timers = lambda: best_ms(all_but_drawing), "a quarter frame", lambda: 1000 / 240
        bench.report("showing a frame, 1280x720", *timers, 1)


def stepping(env, actions):
    env.reset(seed=0)

    def steps():
        for action in actions:
            if any(ended is True for ended in env.step(action)[2:4]):
                env.reset()

    return lambda: best_ms(steps) / len(actions)


def doom_steps(folder, actions):
    import vizdoom

    game = vizdoom.DoomGame()
    game.load_config(str(Path(vizdoom.scenarios_path, "my_way_home.cfg")))
    game.set_window_visible(False)
    game.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)

    def steps():
        for action in actions:
            if game.is_episode_finished():
                game.new_episode()
            _ = game.get_state().screen_buffer
            game.make_action([n == action for n in range(5)], 1)

    with chdir(folder):
        game.init()
        elapsed = best_ms(steps)
        game.close()
    return elapsed / len(actions)


_FIRST_FRAME = """
import sys
from raylume.games.session import Session
from raylume.hosts.catalogue import find_game
from raylume.hosts.window import LARGEST_PICTURE
session = Session(find_game(sys.argv[1]), LARGEST_PICTURE)
session.devices["width"], session.devices["height"], session.devices["seconds"] = 960, 540, 0.1
session.frame()
"""


@workload
def editing_a_game(bench):
    """From an edit to a new process's first frame, or to a page. The library's code is cached."""
    for name in "catch", "collect":
        text = (Path(__file__).parents[1] / f"examples/{name}.py").read_text()
        path, page = bench.folder / f"{name}.py", bench.folder / f"{name}.html"

        def after(edit, *args, text=text, path=path):
            def run():
                line = edit.format(secrets.randbits(40))
                path.write_text(re.sub(r"(def step.*\n)", rf"\1    {line}\n", text))
                subprocess.run([sys.executable, *map(str, args)], check=True, capture_output=True)

            return lambda: best_ms(run)

        number, code = "state.draws += {}", "new_{0} = 1; state.draws += new_{0}"
        frame, export = ("-c", _FIRST_FRAME, path), ("-m", "raylume", "export", path, "-o", page)
        bench.report(f"{name}.py, a new number", after(number, *frame), "a second", lambda: 1e3, 1)
        bench.report(f"{name}.py, a new line", after(code, *frame))
        bench.report(f"{name}.py, a new export", after(code, *export), "3 s", lambda: 3e3, 1)


@workload
def own_task(bench):
    """A user's grid task, with pickups and with its own light, beside the built-in one."""
    import gymnasium as gym

    game = Path(__file__).parents[1] / "examples/collect.py"
    actions = np.random.default_rng(0).integers(3, size=(200, 64))
    for side, frame_skip in (64, 1), (64, 4), (84, 4):
        options = {"size": (side, side), "frame_skip": frame_skip, "threads": 1}
        own = stepping(gym.make_vec("raylume/Game-v0", 64, game=game, **options), actions)
        built_in = stepping(gym.make_vec("raylume/Navigate-v0", 64, **options), actions)
        name = f"64 of collect.py {side}x{side}, frame_skip={frame_skip}"
        bench.report(name, own, "Navigate", built_in, 1 / 1.5)


@workload
def gymnasium(bench):
    import gymnasium as gym

    random = np.random.default_rng(0)
    actions = random.integers(3, size=500).tolist()

    def miniworld():
        env = gym.make("miniworld:MiniWorld-Maze-v0", obs_width=84, obs_height=84)
        return stepping(env, actions[:100])()

    doom = installed("vizdoom", lambda: doom_steps(bench.folder, actions))
    world = installed("miniworld", miniworld) if os.environ.get("DISPLAY") else None
    for size, *peer in ((160, 120), "ViZDoom", doom, 3), ((84, 84), "MiniWorld", world, 100):
        env = gym.make("raylume/Navigate-v0", size=size, frame_skip=1, rooms=(4, 4))
        bench.report(f"Navigate {size[0]}x{size[1]}, a step", stepping(env, actions), *peer)
    for count in 1, 64, 4096:
        tracemalloc.start()
        envs = gym.make_vec("raylume/Navigate-v0", count, size=(64, 64), frame_skip=1, threads=1)
        megabytes = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        rate = count * 1e3 / stepping(envs, random.integers(3, size=(8, count)))()
        print(f"Navigate 64x64, {count} at once: {rate:,.0f} steps a second, {megabytes:.0f} MB")


@workload
def cluster(bench):
    from distributed import Client

    scene, outputs = rl.load("example:dungeon"), (bench.folder / str(n) for n in range(1000))

    def film(client):
        options = {"size": (640, 360), "frames": 100, "threads": 1, "client": client}
        return lambda: best_ms(lambda: rl.animate(scene, next(outputs), **options)) / 100

    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        bench.report("a 640x360 PNG frame, on a cluster", film(client), "locally", film(None))
