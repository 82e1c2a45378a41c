"""Writing never costs a good file, and what is printed stays text."""

import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from shutil import copytree, ignore_patterns

import bsp_builder
import numpy as np
import pytest
from PIL import Image
from support import noise_texture, python, raylume

import raylume as rl
from raylume.output import replacing
from raylume.scenes.picture_files import save_image

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such limit, mode or signal")
PICTURES = ["png", "jpg", "webp", "bmp", "gif", "ppm", "tga", "tif"]
FILMS = ["film.gif", "film.webp", "film.mp4", "film.webm"]


@contextmanager
def room_for(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def save(path):
    if path.name in FILMS:
        rl.animate(rl.load("example:dungeon"), path, size=(64, 48), frames=3)
    elif path.suffix == ".rlm":
        rl.pack(rl.load(Path(__file__).parents[1] / "released/keep-v1.rlm"), path)
    else:
        save_image(Image.fromarray(noise_texture(0, 64, 64)), path)


@posix
@pytest.mark.parametrize("name", [*(f"a.{kind}" for kind in PICTURES), *FILMS, "a.rlm"])
def test_a_full_disk_leaves_the_old_file(name, tmp_path):
    save(path := tmp_path / name)
    whole = path.read_bytes()
    for size in 0, len(whole) // 2, len(whole) - 1:
        with pytest.raises(rl.RaylumeError, match="free space"), room_for(size):
            save(path)
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o666, 0o440])
@pytest.mark.parametrize("name", ["a.png", "film.gif"])
def test_overwriting_keeps_the_permissions_and_the_link(name, mode, write, tmp_path):
    old = write("old", "old")
    old.chmod(mode)
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
    before = old.stat()
    (tmp_path / name).symlink_to(old)
    save(tmp_path / name)
    after = old.stat()
    assert after.st_size > 3 and stat.S_IMODE(after.st_mode) == mode
    assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)


@posix
def test_a_draft_is_private_and_a_new_file_is_ordinary(write, tmp_path):
    with replacing(old := write("old", "")) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    save(tmp_path / "new.png")
    assert (tmp_path / "new.png").stat().st_mode == old.stat().st_mode


def test_saving_over_an_open_file_says_so(write):
    path = write("a.png", "old")
    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        if os.name != "nt":
            patch.setattr(Path, "replace", refuse)
        with pytest.raises(rl.RaylumeError, match="has the file open") as error:
            save(path)
    assert "space" not in str(error.value)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def refuse(*_):
    raise PermissionError(13, "Access is denied")


TERMINATED = """
import os, pathlib, sys, raylume as rl
def die(*_): os.kill(os.getpid(), int(sys.argv[2]))
if sys.argv[3] == "writing": pathlib.Path.write_bytes = die
scene = rl.load("example:dungeon")
rl.animate(scene, sys.argv[1], size=(64, 48), frames=9, progress=die)
"""


@posix
@pytest.mark.parametrize(
    ("name", "number", "moment"),
    [
        ("film.mp4", "SIGTERM", "drawing"),
        ("film.gif", "SIGKILL", "drawing"),
        ("frames", "SIGTERM", "writing"),
        ("frames", "SIGHUP", "writing"),
    ],
)
def test_a_terminated_film_leaves_nothing_unfinished(name, number, moment, tmp_path):
    number = signal.Signals[number]
    usual = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}  # Despite nohup.
    result = python("-c", TERMINATED, tmp_path / name, int(number), moment, **usual)
    assert result.returncode == -number
    assert {path.name for path in tmp_path.rglob("*")} <= {"frames", ".raylume-film"}


def test_a_film_leaves_the_programs_signals_alone(tmp_path):
    for handler in print, signal.SIG_DFL:
        signal.signal(signal.SIGTERM, handler)
        save(tmp_path / "film.gif")
        assert signal.getsignal(signal.SIGTERM) is handler


@pytest.mark.filterwarnings("ignore:.*frames a second")
@pytest.mark.parametrize("name", FILMS)
@pytest.mark.parametrize(
    ("options", "seconds"),
    [
        ({}, 4),
        ({"fps": 7}, 4),
        ({"fps": 30, "frames": 15}, 0.5),
        ({"fps": 60, "frames": 30}, 0.5),
        ({"fps": 240, "frames": 120}, 0.5),
    ],
)
def test_a_film_plays_for_as_long_as_it_lasts(name, options, seconds, tmp_path):
    rl.animate(rl.load("example:dungeon"), tmp_path / name, size=(16, 10), **options)
    if name in FILMS[2:]:
        with pytest.importorskip("av").open(tmp_path / name) as video:
            assert video.duration / 1e6 == pytest.approx(seconds, abs=0.002)
        return
    with Image.open(tmp_path / name) as image:
        delays = []
        for number in range(image.n_frames):
            image.seek(number)
            image.load()
            delays.append(image.info["duration"])
    assert sum(delays) == 1000 * seconds
    assert np.min(delays) > 10  # Or browsers would show it for 100 ms.


def test_text_from_a_file_cannot_forge_a_line_or_steer_the_terminal(write):
    title = b'"message" "a\nkind: forged\x1b[2J" '
    bsp = bsp_builder.room(entities=" " * len(title))
    bsp = bsp.replace(b" " * len(title), b"", 1).replace(b'"classname"', title + b'"classname"', 1)
    lines = raylume("info", write("m.bsp", bsp)).stdout.splitlines()
    assert sum(line.startswith("kind:") for line in lines) == 1
    assert "forged" in lines[1] and all(map(str.isprintable, lines))
    model = write("a.obj", "mtllib \x1b[2J\x9b\u202e.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    with pytest.warns(rl.RaylumeWarning) as caught:
        rl.load(model)
    with pytest.raises(rl.RaylumeError) as error:
        rl.load(write("a.toml", 'map = "#."\nfloor = "\\u001b[2J\\r.png"'))
    for message in str(caught[0].message), str(error.value):
        assert message.isprintable() and r"\x1b[2J" in message


def test_piped_output_holds_any_path(tmp_path):
    folder = tmp_path / "Łukasz"
    copytree(Path(rl.__file__).parent, folder / "raylume", ignore=ignore_patterns("__pycache__"))
    env = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(folder)}
    for args in ["examples"], ["info", folder / "missing"]:
        command = [sys.executable, "-m", "raylume", *args]
        result = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
        assert str(folder) in result.stdout + result.stderr and "Traceback" not in result.stderr


def test_version():
    assert raylume("--version").stdout == f"raylume {version('raylume')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ren", "render"),
        ("render a --ro", "--root"),
        ("render a --engine ra", "raster"),
        ("play po", "pong"),
        ("view example:du", "example:dungeon"),
        ("view e", ""),
    ],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"raylume {typed}", "COMP_CWORD": len(typed.split())}
    assert raylume(env=words | {"_RAYLUME_COMPLETE": "complete_bash"}).stdout.strip() == offered
