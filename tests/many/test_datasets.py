import json
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import noise_texture, png, raylume

import raylume as rl
from raylume.cli.options import Aiming, Opening
from raylume.cli.recording import Recording, Sampling
from raylume.cli.rendering import Request
from raylume.hosts.dataset import make_dataset, making, models_in
from raylume.hosts.dataset.naming import folders_for
from raylume.hosts.dataset.workers import Workers

CORNER = "v 0 0 0\nv {0} 0 0\nv 0 {0} 0\nv 0 0 {0}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def listing(folder):
    return json.loads((folder / "transforms.json").read_text())


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


class InThisProcess(Workers):
    def call(self, task, listen):
        return task(listen)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command's work, spared the start of any process."""
    monkeypatch.setattr(making, "Workers", InThisProcess)

    def run(*models, views=2, samples=None, client=None, **recording):
        options = Recording(views, **recording), Sampling(samples=samples)
        request = Request(Opening(""), Aiming(), *options, "24x16")
        arguments = request.views, request.fingerprint(), 1, client, lambda _: None
        outcome = make_dataset(list(map(str, models)), tmp_path / "out", *arguments)
        return outcome.drawn, outcome.kept, list(outcome.failures.values())

    return run


def test_the_command_makes_what_nerf_tools_read(tmp_path, write):
    """Rays are made as nerfstudio makes them, and their depths must land on the model."""
    sizes = {"a-m": 1, "b-M": 400, "tiny": 0.01}
    for name, size in sizes.items():
        write(f"models/{name.replace('-', '/')}.obj", CORNER.format(size))
    write("models/bad.glb", "glTF and then nothing")
    options = "--views", 5, "--outputs", "color,depth,normals,ids", "--size", "64x48"
    result = raylume(
        "render", "models/**/*.obj", "models/*.glb", "-o", "out/", *options, cwd=tmp_path
    )
    assert result.returncode == 1 and "3 drawn, 0 already done, 1 failed" in result.stderr
    assert "bad.glb" in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(sizes)
    assert listing(tmp_path / "out/a-m")["integer_depth_scale"] == 0.001
    for name, size in sizes.items():
        folder = tmp_path / "out" / name
        meta, scene = listing(folder), rl.load(write("one.obj", CORNER.format(size)))
        assert len(meta["frames"]) == 5 and list(folder.glob("*.json")) == [
            folder / "transforms.json"
        ]
        for view in meta["frames"]:
            assert Image.open(folder / view["file_path"]).size == (meta["w"], meta["h"]) == (64, 48)
            depth = np.array(Image.open(folder / view["depth_path"])) * meta["integer_depth_scale"]
            rows, columns = np.nonzero(np.array(Image.open(folder / view["ids_file_path"])) == 1)
            assert view["boxes"] == {
                "0": [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            }
            x, y = (
                (columns + 0.5 - meta["cx"]) / meta["fl_x"],
                (rows + 0.5 - meta["cy"]) / meta["fl_y"],
            )
            pose = np.array(view["transform_matrix"])
            points = (np.c_[x, -y, -np.ones_like(x)] * depth[rows, columns, None]) @ pose[:3, :3].T
            points += pose[:3, 3]
            faces = np.c_[points, (points.sum(axis=1) - size) / 3**0.5]
            assert np.abs(faces).min(axis=1).max() < size / 1000
        np.testing.assert_allclose(meta["aabb"], scene.bounds)


def test_only_what_is_outdated_is_drawn_again(run, write, tmp_path):
    plain, out = write("plain.obj", CORNER.format(1)), tmp_path / "out"
    painted = write("painted.obj", "mtllib m.mtl\nusemtl m\n" + CORNER.format(1))
    write("m.mtl", "newmtl m\nmap_Kd t.png")
    again = partial(run, plain, painted)
    with pytest.warns(rl.RaylumeWarning, match="t.png"):
        assert again() == (2, 0, [])
    first = files_in(out)
    assert again() == (0, 2, [])
    for damage in (
        lambda: (out / "plain/color/001.png").unlink(),
        lambda: write("out/plain/color/000.png", "half"),
        lambda: write("plain.obj", CORNER.format(1) + "\n"),
    ):
        damage()
        write("out/plain/color/.0123456789ab.part.png", "half")
        assert again() == (1, 1, []) and files_in(out) == first
        assert not list(out.rglob("*.part*"))
    for seed in range(2):
        write("t.png", png(noise_texture(seed, 4 + seed)))
        assert again() == (1, 1, [])
    write("out/plain/notes.txt", "mine")
    assert again(views=1, outputs="depth", format="npy") == (2, 0, [])
    assert set(map(str, files_in(out / "plain"))) == {
        "transforms.json",
        "notes.txt",
        str(Path("depth/000.npy")),
    }


def test_a_failure_leaves_nothing_stale_and_a_mistake_loses_nothing(run, write, tmp_path):
    models, out = [write(f"{size}.obj", CORNER.format(size)) for size in (1, 99)], tmp_path / "out"
    run(*models)
    before = files_in(out)
    assert len(run(*models, samples=0)[2]) == 2 and files_in(out) == before
    drawn, _, [cause] = run(*models, outputs="depth", depth_scale=1000)
    assert drawn == 1 and "do not fit" in cause and not (out / "99").exists()
    write("1.obj", "v 1 2")
    assert run(models[0], outputs="depth", depth_scale=1000)[2] and not list(out.iterdir())


def test_namesakes_and_strangers_keep_their_folders(run, write, tmp_path):
    first, second = (
        write(f"{folder}/m.obj", CORNER.format(n + 1)) for n, folder in enumerate("ab")
    )
    write("out/m/transforms.json", "a stranger's")
    assert run(first) == run(second) == (1, 0, [])
    assert run(second, first, first) == (0, 2, [])
    assert (tmp_path / "out/m/transforms.json").read_text() == "a stranger's"
    assert [listing(tmp_path / "out" / n)["source"] for n in ("m-2", "m-3")] == [
        "../a/m.obj",
        "../b/m.obj",
    ]
    names = ["x.obj", "X.glb", "...obj", "1/in/y.obj", "2/in/y.obj", "é" * 200 + ".obj"]
    folders = [
        path.name for _, path in folders_for([str(tmp_path / n) for n in names], tmp_path / "out")
    ]
    assert folders[:2] + folders[3:] == ["x-obj", "X-glb", "1-in-y", "2-in-y", "é" * 60]
    assert folders[2].strip(".") == folders[2] != ""


def test_folders_and_patterns_are_opened_out(write, tmp_path):
    names = [str(write(name, "")) for name in ("[a].obj", "a.obj", "in/B.GLB")]
    write("in/b.mtl", "")
    assert models_in([str(tmp_path)]) == names
    assert models_in([names[0], str(tmp_path / "?.obj")]) == names[:2]
    with pytest.raises(rl.RaylumeError, match="no file matches"):
        models_in([str(tmp_path / "*.stl")])


class Fatal:
    """Whoever unpickles it ends at once, as a process does that runs out of memory."""

    def __reduce__(self):
        return os._exit, (9,)


def test_a_worker_that_dies_costs_only_its_task():
    workers = Workers(1)
    try:
        with pytest.raises(rl.RaylumeError, match="died"):
            workers.call(Fatal(), print)
        assert workers.call(callable, print) is True
        with pytest.raises(rl.RaylumeError, match="TypeError"):
            workers.call(len, print)
    finally:
        workers.close()


@pytest.mark.thorough
def test_a_cluster_makes_the_same_files(run, write, tmp_path):
    distributed = pytest.importorskip("distributed")
    models = [write(f"{size}.obj", CORNER.format(size)) for size in (1, 2, 3)]
    run(*models, views=5, outputs="color,depth")
    write("bad.obj", "v 1 2")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        options = "--views", 5, "--outputs", "color,depth", "--size", "24x16"
        address = "--scheduler", cluster.scheduler_address
        result = raylume("render", "*.obj", "-o", "far/", *options, *address, cwd=tmp_path)
    assert result.returncode == 1 and "3 drawn" in result.stderr
    assert files_in(tmp_path / "far") == files_in(tmp_path / "out")


def test_one_picture_may_have_several_outputs(tmp_path):
    options = "--outputs", "color,depth", "--format", "npy", "--size", "32x24", "--far", 9
    assert raylume("render", "example:whitted", "-o", tmp_path / "a.png", *options).returncode == 0
    depth = np.load(tmp_path / "a-depth.npy")
    assert 8 < depth[np.isfinite(depth)].max() <= 9 and (tmp_path / "a.png").exists()
