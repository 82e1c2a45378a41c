"""Helpers that several test modules use."""

import io
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from shutil import which

import numpy as np
import pytest
import wasmtime
from PIL import Image

from raylume.simd.wasm import STACK_TOP

GEOMETRY = ("color", "depth", "ids", "normals")


def python(*args, env=None, timeout=300, **options):
    """Run Python in a new process. A value of None in `env` removes the variable."""
    variables = {k: str(v) for k, v in (os.environ | (env or {})).items() if v is not None}
    command = [sys.executable, *map(str, args)]
    return subprocess.run(
        command, env=variables, capture_output=True, text=True, timeout=timeout, **options
    )


def raylume(*args, **options):
    return python("-m", "raylume", *args, **options)


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(buffer, "PNG")
    return buffer.getvalue()


def noise_texture(seed, height=16, width=16):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def room(rows, columns):
    return np.pad(np.zeros((rows - 2, columns - 2), int), 1, constant_values=1)


def share_within(a, b, levels):
    """The share of pixels that differ by no more than this on every channel."""
    return (np.abs(np.asarray(a, int) - np.asarray(b, int)).max(axis=-1) <= levels).mean()


class WasmRunner:
    """Runs a `Program` as a browser would, with no imports but memory and a stack."""

    def __init__(self, program):
        self.program, self.store = program, wasmtime.Store()
        module = wasmtime.Module(self.store.engine, program.code)
        pages = wasmtime.Limits(program.memory_bytes // 65536 + 1, None)
        self.memory = wasmtime.Memory(self.store, wasmtime.MemoryType(pages))
        stack = wasmtime.GlobalType(wasmtime.ValType.i32(), True)
        imports = {
            "__linear_memory": self.memory,
            "__stack_pointer": wasmtime.Global(self.store, stack, STACK_TOP),
        }
        given = [imports[wanted.name] for wanted in module.imports]
        self.exports = wasmtime.Instance(self.store, module, given).exports(self.store)
        for address, data in program.segments:
            self.memory.write(self.store, data.tobytes(), address)

    def call(self, name):
        return self.exports[name](self.store, *self.program.arguments[name])

    def array(self, native):
        """The module's own copy of an array that was among the arguments."""
        buffer = self.memory.get_buffer_ptr(self.store)
        return np.ndarray(native.shape, native.dtype, buffer, self.program.address_of(native))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class RealWindow:
    """A raylume command in a window on a virtual display, driven by real input events."""

    def __init__(self, process, env, folder):
        self.process, self.env, self.folder = process, env, folder
        find = ["xdotool", "search", "--onlyvisible", "--class", "."]
        self.id = wait_for(
            lambda: subprocess.run(find, env=env, capture_output=True, text=True).stdout.strip()
        )
        self.do("mousemove", "--window", self.id, 50, 50)
        self.do("windowfocus", self.id)

    def do(self, *args):
        subprocess.run(["xdotool", *map(str, args)], env=self.env, check=True)

    def hold(self, key, seconds):
        self.do("keydown", key, "sleep", seconds, "keyup", key)

    def screenshot(self):
        path = self.folder / "raylume-001.png"
        wait_for(lambda: self.do("key", "F12", "sleep", 0.3) or path.exists())
        picture = np.array(Image.open(path))
        for shot in self.folder.glob("raylume-*.png"):
            shot.unlink()
        return picture


@contextmanager
def real_window(folder, *args):
    if not (which("Xvfb") and which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    screen.append("-noreset")  # Or it restarts as each xdotool leaves, and turns new clients away.
    with subprocess.Popen(
        screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        env = os.environ | {
            "DISPLAY": ":" + server.stdout.readline().strip(),
            "SDL_AUDIODRIVER": "dummy",
            "XDG_DATA_HOME": str(folder),
        }
        env.pop("SDL_VIDEODRIVER", None)
        command = [sys.executable, "-m", "raylume", *map(str, args)]
        with subprocess.Popen(command, env=env, cwd=folder) as process:
            try:
                yield RealWindow(process, env, folder)
            finally:
                process.kill()
                server.terminate()
