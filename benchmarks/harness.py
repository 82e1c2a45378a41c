"""Timing, peers and the table that the benchmarks print."""

import shlex
import subprocess
import sys
import time
from importlib.util import find_spec

import raylume as rl

ROUNDS = 3
WORKLOADS = {}


class Missing(Exception):
    """A workload's data is not here."""


def workload(function):
    WORKLOADS[function.__name__.replace("_", "-")] = function
    return function


def best_ms(function, seconds=0.7):
    """The fastest of several calls, after one to warm up."""
    function()
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times) * 1e3


def turn(eye, steps=60, first=0, **lens):
    return [rl.Camera.from_angles(eye, first + 360 * n / steps, **lens) for n in range(steps)]


class Frames:
    """Draws the views in turn into one frame. Calling it gives milliseconds a frame."""

    def __init__(self, scene, cameras, size, threads=1, **options):
        self.scene, self.cameras = scene, cameras
        self.options = {"size": size, "threads": threads, **options}
        self.frame = rl.render(scene, cameras[-1], **self.options)

    def draw(self):
        for camera in self.cameras:
            rl.render(self.scene, camera, out=self.frame, **self.options)

    def __call__(self):
        return best_ms(self.draw) / len(self.cameras)


def process_ms(*args):
    return lambda: best_ms(
        lambda: subprocess.run([sys.executable, *map(str, args)], check=True, capture_output=True)
    )


def installed(module, timer):
    return timer if find_spec(module) else None


class Bench:
    def __init__(self, commands, data, folder):
        self.commands, self._data, self.folder = commands, data, folder

    def data(self, name):
        if not (self._data / name).exists():
            raise Missing(name)
        return self._data / name

    def command(self, peer, check=None, **fields):
        """A timer for a peer that was given as a command which prints milliseconds a frame.

        `check` is called with the number that it prints before that.
        """
        if peer not in self.commands:
            return None
        words = [word.format(**fields) for word in shlex.split(self.commands[peer])]

        def run():
            printed = subprocess.check_output(words, text=True).split()
            if check:
                check(float(printed[-2]))
            return float(printed[-1])

        return run

    def report(self, name, ours, peer_name="", peer=None, target=None):
        """Time both sides in turn, several times over, so that drift favours neither."""
        rounds = [(ours(), peer() if peer else 0) for _ in range(ROUNDS if peer else 1)]
        mine, theirs = (min(side) for side in zip(*rounds, strict=True))
        line = f"{name:<44}{mine:>10.4g} ms"
        if peer:
            line += f"   {peer_name:<22}{theirs:>9.4g} ms {theirs / mine:>8.2f}x"
            if target:
                line += f"   target {target:.3g}x" + ("" if theirs / mine >= target else "  SHORT")
        elif peer_name:
            line += f"   ({peer_name} is not here)"
        print(line, flush=True)

    def scaling(self, name, scene, cameras, size, **options):
        two, one = (Frames(scene, cameras, size, threads, **options) for threads in (2, 1))
        self.report(f"{name}, 2 threads", two, "1 thread", one, 1.8)
        assert (two.frame.rgba == one.frame.rgba).all()
