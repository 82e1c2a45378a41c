"""Drawing with the path tracer: passes of samples until there are enough, and then the denoiser."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.engines.path.data import TILE
from raylume.film.denoising import PASSES, Denoiser
from raylume.film.tallies import develop_row
from raylume.rendering.cluster import on_cluster
from raylume.rendering.painter import Painter, Progress
from raylume.rendering.threads import helping, thread_count
from raylume.scenes.frame import Canvas, Frame, Tally
from raylume.simd import Packed, kernel

USUAL_SAMPLES = 64
_ENDLESS = 1 << 16
"""More samples than this would be lost in the rounding of their float32 sums."""
_SMALLEST_PASS, _LARGEST_PASS = 2, 16
_DENOISING_COST = 6
"""In samples' worth of time, which a time limit must leave over."""
_ROWS_AT_ONCE = 16

Lend = Callable[[], AbstractContextManager[tuple[Painter, Packed]]]
"""Gives a painter that is set up, and its stage. It can be sent to another machine."""


class Sampling(NamedTuple):
    samples: int
    seconds: float | None
    denoise: bool | None  # None is for colour alone
    threads: int | None
    progress: Progress | None


def checked_sampling(
    samples: Any, seconds: Any, denoise: Any, threads: int | None, progress: Progress | None
) -> Sampling:
    if samples is None:
        samples = USUAL_SAMPLES if seconds is None else _ENDLESS
    else:
        samples = checks.whole(samples, "samples", 1, limits.SAMPLES)
    seconds = None if seconds is None else checks.positive(seconds, "seconds")
    denoise = None if denoise is None else checks.instance(denoise, "denoise", bool)
    return Sampling(samples, seconds, denoise, threads, progress)


@kernel
def _develop(world: Any, canvas: Canvas) -> None:
    develop_row(world.air, canvas.tallies, canvas, 0)


def converge(lend: Lend, frame: Frame, sampling: Sampling, client: Any) -> None:
    """If it is interrupted here, the frame holds what there was by then."""
    given = frame._canvas.value
    canvas = given._replace(tallies=Tally.zeros(len(given.pixels)))
    if client is not None:
        _gather_on_cluster(lend, canvas.tallies, frame.size, sampling, client)
    with lend() as (painter, stage):
        try:
            if client is None:
                _gather(painter, stage, Packed(canvas), sampling)
            else:
                _develop(stage.value.world, canvas)
        finally:
            if canvas.tallies["count"].all():
                _denoise(stage.value.world, canvas, frame, sampling)


def _gather_on_cluster(
    lend: Lend, tallies: np.ndarray, size: tuple[int, int], sampling: Sampling, client: Any
) -> None:
    bands = np.split(tallies, range(TILE * size[0], len(tallies), TILE * size[0]))
    work = partial(_tallies_of_band, lend, size, sampling._replace(progress=None))
    with closing(on_cluster(work, list(range(len(bands))), client)) as results:
        for done, (band, result) in enumerate(zip(bands, results, strict=True), 1):
            band.view(np.uint8)[:] = result
            if sampling.progress:
                sampling.progress(done / len(bands))


def _tallies_of_band(
    lend: Lend, size: tuple[int, int], sampling: Sampling, band: int
) -> np.ndarray:
    """The bytes for one row of tiles. The rest of the canvas is untouched, so costs nothing."""
    width, height = size
    canvas = Canvas.blank(width * height, ("color",))._replace(tallies=Tally.zeros(width * height))
    with lend() as (painter, stage):
        _gather(painter, stage, Packed(canvas), sampling, band + 1)
    return canvas.tallies[band * TILE * width :][: TILE * width].view(np.uint8).copy()


def _gather(
    painter: Painter, stage: Packed, canvas: Packed, sampling: Sampling, band: int = 0
) -> None:
    samples, seconds, _, threads, progress = sampling
    order = painter.settings
    order.band, order.all_samples = band, samples if seconds is None else 0
    painter.load(stage, canvas)
    began, done, count = time.monotonic(), 0, min(_SMALLEST_PASS, samples)

    def report(share: float) -> None:
        by_time = (time.monotonic() - began) / seconds if seconds else 0
        if progress:
            progress(min(max((done + share * count) / samples, by_time), 1.0))

    while count > 0:
        order.first_sample, order.samples = done, count
        painter.paint(stage, canvas, threads, progress and report)
        done += count
        count = min(done, _LARGEST_PASS, samples - done)
        if seconds is not None:
            affordable = done * seconds / max(time.monotonic() - began, 1e-9) - done
            spare = 0 if sampling.denoise is False else _DENOISING_COST
            count = min(count, int(affordable - spare) // _SMALLEST_PASS * _SMALLEST_PASS)
    order.first_sample = order.all_samples = 0
    if progress:
        progress(1.0)


def _denoise(world: Packed, canvas: Canvas, frame: Frame, sampling: Sampling) -> None:
    """`canvas` holds the tallies, and the picture that they make so far."""
    if sampling.denoise is False or (sampling.denoise is None and "color" not in frame.outputs):
        return
    width, height = frame.size
    denoiser, threads = Denoiser(width, height), thread_count(sampling.threads)
    for tallies in canvas.tallies.reshape(-1, width * height):
        denoiser.begin(tallies)
        for number in range(len(PASSES)):
            _share_rows(partial(denoiser.smooth, number), height, threads)
        denoiser.finish(tallies)
    _develop(
        world, canvas if sampling.denoise else canvas._replace(linear=np.empty((0, 3), np.float32))
    )


def _share_rows(work: Any, height: int, threads: int) -> None:
    tops = iter(range(0, height, _ROWS_AT_ONCE))

    def take_bands() -> None:
        for top in tops:
            work(top, min(top + _ROWS_AT_ONCE, height))

    with helping(
        [take_bands] * (min(threads, height // _ROWS_AT_ONCE) - 1), lambda: deque(tops, 0).clear()
    ):
        take_bands()
