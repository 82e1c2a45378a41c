import resource
import subprocess
import sys

import av
import numpy as np
import pytest
from distributed import Client
from PIL import Image
from support import raylume, wait_for

import raylume as rl
from raylume.formats.examples import example_path
from raylume.scenes.keys import Keyframes

SIZE = 65, 49
KEYED = """
[camera]
eye = [0, 1, 6]
target = [0, 0, 0]
keys = [{time = 0, fov = 60, smooth = true}, {time = 1, fov = 30}]

[[objects]]
type = "sphere"
center = [0, 0, 0]
radius = 1
keys = [{time = 0, center = [-1, 0, 0]}, {time = 1, center = [1, 0, 0]}]

[[lights]]
type = "point"
position = [3, 3, 3]
keys = [{time = 0, color = "red"}, {time = 1, color = "white"}]
"""


def frames_in(folder):
    return np.array([Image.open(path) for path in sorted(folder.glob("frame-*.png"))])


def camera_path(*keys, steps=101):
    move = Keyframes(keys, rl.Camera((0, 0, 0), (1, 0, 0)), (0, 0, 1))
    return [move(time) for time in np.linspace(0, move.seconds, steps)]


def test_keys_in_a_file_move_the_camera_objects_and_lights(write, tmp_path):
    path = write("scene.toml", KEYED)
    raylume("animate", path, "-o", tmp_path / "film", "--fps", 4, "--size", "65x49", check=True)
    raylume("render", path, "-o", tmp_path / "one.png", "--time", 0.5, "--size", "65x49")
    scene, frames = rl.load(path), frames_in(tmp_path / "film")
    scene.keys, scene.lights[0].color = (), (255, 127.5, 127.5)
    middle = rl.render(scene, scene.camera.replace(fov=45), size=SIZE).rgb
    assert len(frames) == 5
    assert np.array_equal(frames[2], middle)
    assert np.array_equal(Image.open(tmp_path / "one.png"), middle)


def test_a_bad_key_is_named(write):
    with pytest.raises(rl.RaylumeError, match=r"objects\[0\].keys\[1\].*center.*centre"):
        rl.load(write("scene.toml", KEYED.replace("1, center", "1, centre")))


def test_equal_keys_stand_still():
    keys = [rl.Key(time, "camera", eye=(0, 2, 0), smooth=True) for time in (0, 1, 1, 2)]
    assert {camera.eye for camera in camera_path(*keys)} == {(0, 2, 0)}


@pytest.mark.parametrize(
    ("first", "last", "middle"), [(170, -170, 180), (0, 360, 180), (0, 90, 45)]
)
def test_rotations_take_the_short_way(first, last, middle):
    mesh = rl.Mesh(np.eye(3), [(0, 1, 2)])
    camera_path_of = Keyframes(
        [rl.Key(0, mesh, rotation=(0, first, 0)), rl.Key(2, mesh, rotation=(0, last, 0))],
        rl.Camera((0, 0, 0), (1, 0, 0)),
        (0, 1, 0),
    )
    camera_path_of(1)
    assert mesh.rotation == (0, middle, 0)


@pytest.mark.parametrize("end", [(0, 0, 5), (5, 0, 5)])
def test_looking_straight_down_does_not_flip(end):
    keys = rl.Key(0, "camera", eye=(-5, 0, 5), target=(0, 0, 0)), rl.Key(1, "camera", eye=end)
    rights = np.array(
        [np.cross(np.subtract(c.target, c.eye), c.up or (0, 0, 1)) for c in camera_path(*keys)]
    )
    rights /= np.linalg.norm(rights, axis=1, keepdims=True)
    assert ((rights[1:] * rights[:-1]).sum(axis=1) > 0.95).all()


def test_smooth_keys_never_overshoot():
    values = np.random.default_rng(0).uniform(1, 170, 9)
    keys = [rl.Key(n, "camera", fov=fov, smooth=True) for n, fov in enumerate(values)]
    fovs = np.array([camera.fov for camera in camera_path(*keys, steps=81)])
    assert np.allclose(fovs[::10], values)
    assert (np.sign(np.diff(fovs)) == np.sign(np.diff(values)).repeat(10)).all()


def test_an_amiga_film_begins_and_ends_on_its_views(write, tmp_path):
    model = example_path("pyramids")
    start = model.with_suffix(".view")
    numbers = np.array(start.read_text().split(), float)
    numbers[[0, 7, 12, 13]] *= 1.25
    end = write("end.view", " ".join(map(str, numbers)))
    options = "--view", start, "--view", end, "--frames", 3, "-o", tmp_path / "film"
    raylume("animate", model, *options, check=True)
    frames = frames_in(tmp_path / "film")
    for frame, view in (frames[0], start), (frames[2], end):
        assert np.array_equal(frame, rl.render(rl.load(model, view=view), size=frame.shape[1::-1]))


@pytest.mark.parametrize("suffix", [".gif", ".WEBP", ".mp4", ".webm"])
@pytest.mark.parametrize("example", ["dungeon", "whitted", "keep"])
def test_every_format_holds_the_frames(example, suffix, tmp_path):
    scene, path = rl.load(f"example:{example}"), tmp_path / f"film{suffix}"
    for output in path, tmp_path / "frames":
        rl.animate(scene, output, size=SIZE, frames=6)
    if suffix in (".mp4", ".webm"):
        with av.open(path) as video:
            found = [frame.to_ndarray(format="rgb24")[:49, :65] for frame in video.decode()]
    else:
        with Image.open(path) as image:
            found = [image.seek(n) or np.array(image.convert("RGB")) for n in range(image.n_frames)]
    # Video halves the resolution of colour, which a small checked picture feels.
    assert np.abs(np.array(found, int) - frames_in(tmp_path / "frames")).mean() < 12


def test_an_mp4_has_its_index_at_the_front(tmp_path):
    rl.animate(rl.load("example:dungeon"), tmp_path / "a.mp4", size=SIZE, frames=12, fps=24)
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(tmp_path / "a.mp4") as video:
        assert video.streams.video[0].codec_context.colorspace == 6
        assert [frame.time for frame in video.decode()] == pytest.approx(np.arange(12) / 24)
        assert video.duration == 500_000


def interrupt(done, _):
    if done > 0.4:
        raise KeyboardInterrupt


def test_a_folder_resumes_and_never_mixes(tmp_path):
    scene, options = rl.load("example:whitted"), {"size": SIZE, "frames": 6}
    with pytest.raises(KeyboardInterrupt):
        rl.animate(scene, tmp_path, progress=interrupt, **options)
    kept = {path: path.stat().st_ino for path in tmp_path.glob("frame-*")}
    rl.render(scene, size=SIZE)
    rl.animate(scene, tmp_path, **options)
    assert len(kept) == 3 and all(path.stat().st_ino == node for path, node in kept.items())
    assert len(frames_in(tmp_path)) == 6
    with pytest.raises(rl.RaylumeError, match="other settings"):
        rl.animate(scene, tmp_path, samples=2, **options)
    scene.objects[1].center = 1, 2, 3
    with pytest.raises(rl.RaylumeError, match="another scene"):
        rl.animate(scene, tmp_path, **options)


@pytest.mark.parametrize("example", ["dungeon", "whitted", "keep"])
def test_a_new_process_knows_its_own_folder(example, tmp_path):
    for _ in range(2):
        options = "-o", tmp_path, "--frames", 2, "--size", "32x32"
        assert raylume("animate", f"example:{example}", *options).returncode == 0


@pytest.mark.parametrize("name", ["old.gif", "old.mp4"])
def test_an_interruption_or_a_full_disk_leaves_the_old_file(name, write):
    path = write(name, "old")
    with pytest.raises(KeyboardInterrupt):
        rl.animate(rl.load("example:dungeon"), path, size=SIZE, frames=6, progress=interrupt)
    result = raylume(
        *("animate", "example:dungeon", "-o", path, "--frames", 9),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)),
    )
    assert "free space" in result.stderr and "Traceback" not in result.stderr
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_messages_say_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    for name, advice in ("a.avi", "end the name with"), ("a.mp4", r"raylume\[video\]"):
        with pytest.raises(rl.RaylumeError, match=advice):
            rl.animate(rl.load("example:dungeon"), tmp_path / name, size=SIZE)


def test_a_cluster_gives_the_same_frames_though_a_worker_is_killed(tmp_path):
    scene, options = rl.load("example:whitted"), {"size": SIZE, "frames": 40}
    rl.animate(scene, tmp_path / "here", **options)
    book = tmp_path / "scheduler.json"

    def start(*words):
        local = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
        command = sys.executable, "-m", "dask", *words, *local, "--scheduler-file", book
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
    try:
        wait_for(book.exists)
        with Client(scheduler_file=book) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
            options["progress"] = lambda done, _: done > 0.3 and processes[1].kill()
            rl.animate(scene, tmp_path / "farm", client=address, **options)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert np.array_equal(frames_in(tmp_path / "farm"), frames_in(tmp_path / "here"))
    with pytest.raises(rl.RaylumeError, match="dask scheduler"):
        rl.animate(scene, tmp_path / "none.gif", client=address, **options)


def test_odd_names_and_sizes(tmp_path):
    scene = rl.load("example:dungeon")
    rl.animate(scene, f"{tmp_path}/take.2/", size=SIZE, frames=2)
    assert len(frames_in(tmp_path / "take.2")) == 2
    with pytest.raises(rl.RaylumeError, match="WebP"):
        rl.animate(scene, tmp_path / "a.webp", size=(17000, 2), frames=2)
    with pytest.raises(rl.RaylumeError, match="WebP"):
        rl.render(scene, size=(17000, 2)).save(tmp_path / "a.webp")
