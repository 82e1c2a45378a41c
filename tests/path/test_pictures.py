"""Sampling, denoising and the shadow catcher, and the ways that users reach the path tracer."""

import tracemalloc
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client
from PIL import Image
from typer.testing import CliRunner

import raylume as rl
from raylume.cli import commands
from raylume.rendering import converging

SIZE = 72, 72
CONVERGED = Path(__file__).parents[1] / "golden/cornell-path.npy"
"""`cornell()` with 8,192 samples, as float16."""


def cornell(**options):
    options = {"size": SIZE, "engine": "path", "outputs": ("color", "linear")} | options
    return rl.render(rl.load("example:cornell"), **options)


def error_of(frame):
    truth = np.load(CONVERGED).astype(float)
    return ((frame.linear - truth) ** 2 / (truth**2 + 0.01)).mean()


def run(*words):
    return CliRunner().invoke(commands.app, [*map(str, words)], catch_exceptions=False)


def test_it_converges():
    few, many = cornell(samples=16, seed=1), cornell(samples=128, seed=1)
    assert many.linear.mean() == pytest.approx(np.load(CONVERGED).astype(float).mean(), rel=0.01)
    assert error_of(many) < error_of(few) / 4


def test_denoising_is_worth_eight_times_the_samples_and_loses_no_light():
    a, b = (cornell(size=(200, 200), samples=128, seed=seed).linear for seed in (1, 2))
    clean = cornell(size=(200, 200), samples=16, seed=3, denoise=True).linear
    # The two raw pictures are unbiased and independent, so each product estimates a squared error.
    weight = 1 / (a * b + 0.01)
    assert ((clean - a) * (clean - b) * weight).mean() < ((a - b) ** 2 / 2 * weight).mean()
    assert clean.mean() == pytest.approx(a.mean(), rel=0.02)


def test_the_errors_of_neighbours_cancel():
    things = [rl.Plane((0, 0, 0), (0, 1, 0)), rl.Sphere((0, 3, 0), 2, "black")]
    scene, camera = rl.Scene(things, [], sky=(1, 1, 1)), rl.Camera((0, 0.9, 0.1), (0, 0, 0))
    options = {"size": (64, 64), "engine": "path", "samples": 4, "outputs": "linear"}
    a, b = (rl.render(scene, camera, seed=seed, **options).linear for seed in (1, 2))
    of_blocks = (a - b).reshape(8, 8, 8, 8, 3).mean(axis=(1, 3))
    assert of_blocks.var() < 0.4 * (a - b).var() / 64


def test_a_seed_gives_the_same_pixels_on_any_threads_or_workers():
    alone = cornell(samples=6, seed=7, threads=1)
    with Client(processes=False, n_workers=2, dashboard_address=None) as client:
        shared = cornell(samples=6, seed=7, client=client)
    for other in shared, cornell(samples=6, seed=7, threads=3):
        assert np.array_equal(alone.linear, other.linear)
        assert np.array_equal(alone.rgba, other.rgba)
    assert not np.array_equal(alone.linear, cornell(samples=6, seed=8).linear)


def test_geometry_is_exact():
    outputs = "color", "depth", "ids", "normals"
    path, traced = cornell(samples=2, outputs=outputs), cornell(outputs=outputs, engine="trace")
    for name in outputs[1:]:
        assert np.array_equal(getattr(path, name), getattr(traced, name))


def test_the_denoiser_keeps_a_pattern_sharp():
    floor = rl.Plane((0, 0, 0), (0, 1, 0), rl.Checker((0.9, 0.9, 0.9), (0.1, 0.1, 0.1), 0.5))
    scene = rl.Scene([floor, rl.Sphere((0, 5, 0), 2)], [], sky=(1, 1, 1))
    options = {"size": (48, 48), "engine": "path", "camera": rl.Camera((0, 2, 2), (0, 0, 0))}
    truth = rl.render(scene, samples=256, denoise=False, **options).rgb.astype(int)
    raw, clean = (rl.render(scene, samples=16, denoise=flag, **options) for flag in (False, True))
    assert np.abs(clean.rgb - truth).mean() < np.abs(raw.rgb - truth).mean()
    assert clean.rgb.std() == pytest.approx(truth.std(), rel=0.02)


def test_the_denoiser_neither_smears_nor_loses_the_suns_glint():
    sky = np.full((64, 128, 3), 0.05, np.float32)
    sky[24, 96] = 20_000
    ball = rl.Sphere((0, 0, 0), 1, rl.Material((0.9, 0.9, 0.9), metallic=1, roughness=0))
    scene = rl.Scene([ball], [], environment=sky, sky=(0, 0, 0), tone="clip")
    options = {"size": (48, 48), "engine": "path", "samples": 16}
    raw, clean = (
        rl.render(scene, rl.Camera((0, 0, 3), (0, 0, 0)), denoise=flag, **options).rgb.min(axis=2)
        for flag in (False, True)
    )
    assert 1 <= (raw > 250).sum() <= (clean > 250).sum() <= (clean > 128).sum() < 12


def test_adaptive_sampling_leaves_off_only_where_the_picture_is_clean():
    scene = rl.Scene([rl.Plane((0, 0, 0), (0, 1, 0)), rl.Sphere((0, 1, 0), 1)], [], sky=(1, 1, 1))
    camera = rl.Camera((0, 2, 8), (0, 1, 0))
    even, adaptive = (
        rl.render(
            scene,
            camera,
            size=(48, 32),
            engine="path",
            samples=256,
            adaptive=flag,
            outputs="linear",
        ).linear
        for flag in (False, True)
    )
    assert not np.array_equal(even, adaptive)
    assert (even - adaptive).std() < 0.01 and np.abs(even - adaptive).max() < 0.06


def test_memory_does_not_grow_with_the_samples():
    def peak(samples):
        tracemalloc.start()
        rl.render(scene, size=(32, 32), engine="path", samples=samples, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    scene = rl.load("example:cornell")
    peak(2)
    assert peak(256) < 1.2 * peak(4)


@pytest.mark.parametrize("name", ["dungeon", "keep"])
def test_levels_and_maps_keep_their_own_light(name):
    scene = rl.load(f"example:{name}")
    path = rl.render(scene, size=(64, 40), engine="path", samples=8).rgb
    traced = rl.render(scene, size=(64, 40), engine="trace", samples=8).rgb
    assert np.corrcoef(path.ravel(), traced.ravel())[0, 1] > 0.85
    assert path.mean() == pytest.approx(traced.mean(), rel=0.3)


@pytest.fixture
def block(write):
    return write("block.toml", "[[objects]]\ntype = 'box'\nlow = [-1, 0, -1]\nhigh = [1, 2, 1]\n")


def test_a_model_stands_on_its_own_shadow(block, tmp_path):
    words = "render", block, "--engine", "path", "--transparent", "--size", "64x64", "--eye"
    words += "0,9,9", "--target", "0,0,0", "--samples", 32
    run(*words, "-o", tmp_path / "alone.png")
    run(*words, "-o", tmp_path / "shadow.png", "--shadow")
    alone, shadow = (np.array(Image.open(tmp_path / f"{n}.png")) for n in ("alone", "shadow"))
    beside = shadow[alone[..., 3] == 0]
    assert beside[:, :3].max() == 0
    assert ((beside[:, 3] > 20) & (beside[:, 3] < 235)).sum() > 50
    assert shadow[-1, 0, 3] < 8
    with pytest.raises(rl.RaylumeError, match="--engine path"):
        run("render", block, "--shadow", "-o", tmp_path / "no.png")


def test_an_exr_holds_light_past_white(tmp_path):
    words = "render", "example:cornell", "--engine", "path", "--size", "72x72", "--samples", 4
    run(*words, "--no-denoise", "-o", tmp_path / "box.exr")
    light = rl.Environment(tmp_path / "box.exr").pixels
    assert light.max() > 2
    assert np.allclose(light, cornell(samples=4).linear, rtol=1e-3, atol=1e-4)


def test_an_interrupted_picture_is_kept_beside_an_older_one(write, monkeypatch):
    def interrupt(done, rgba):
        if done > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr("raylume.cli.rendering.watching", lambda *_: nullcontext(interrupt))
    older = write("box.png", "older")
    with pytest.warns(UserWarning, match="box-unfinished-1.png"):
        result = run(
            "render", "example:cornell", "--engine", "path", "--size", "72x72", "-o", older
        )
    assert result.exit_code != 0
    assert older.read_text() == "older"
    kept = np.array(Image.open(older.with_stem("box-unfinished-1")), int)
    assert np.abs(kept - cornell().rgb).mean() < 4


def test_a_time_limit_takes_the_samples_that_fit(monkeypatch):
    clock = count()
    monkeypatch.setattr(converging, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert error_of(cornell(seconds=12)) < error_of(cornell(seconds=0.5)) / 2


def test_a_film_is_made_of_the_same_pictures(tmp_path):
    options = {"size": SIZE, "engine": "path", "samples": 2}
    rl.animate(rl.load("example:cornell"), f"{tmp_path}/film/", frames=2, **options)
    first = Image.open(min((tmp_path / "film").glob("*.png")))
    assert np.abs(np.array(first, int) - cornell(samples=2).rgb).mean() < 1


@pytest.mark.parametrize("option", [{"seconds": 1}, {"denoise": True}, {"client": "somewhere"}])
def test_other_engines_refuse_its_options(option):
    with pytest.raises(rl.RaylumeError, match='engine="path"'):
        cornell(engine="trace", **option)
