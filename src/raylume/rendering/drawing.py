"""From checked arguments to a filled frame: which engine draws each output, and how."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.film.offsets import sample_offset
from raylume.film.sums import expose, light_from_pixels, sums_for
from raylume.rendering import optics
from raylume.rendering.engines import Choice, choose_engine, uv_choice
from raylume.rendering.painter import Painter, Progress
from raylume.rendering.threads import thread_count
from raylume.scenes.base import BaseScene
from raylume.scenes.frame import Frame, Output
from raylume.scenes.lens import Calibration, bends_of
from raylume.simd import Packed
from raylume.world.lending import Loan
from raylume.world.live import LiveWorld

_SUMMED = ("color", "linear")


class Settings(NamedTuple):
    time: float
    samples: int | None
    adaptive: bool
    threads: int | None
    progress: Progress | None
    seed: int = 0
    denoise: bool | None = None
    seconds: float | None = None
    client: Any = None
    far: float = 0.0  # or zero for none
    lens: Calibration | None = None  # if it bends rays
    posing: Callable[[], AbstractContextManager[object]] | None = None  # while a world is taken


class _Studio(NamedTuple):
    """A world's stage for one engine, and the painters that are free for the next call."""

    stage: Stage
    idle: list[Painter]


@cache
def _studio_maker(kind: type[Stage]) -> Callable[[LiveWorld], _Studio]:
    return lambda live: _Studio(kind(live), [])


@cache
def _preparer(choice: Choice) -> Any:
    def prepare(live: LiveWorld) -> tuple[Packed, Painter, list[Painter]]:
        stage, idle = live.derived(_studio_maker(choice.stage_for(live)))
        return stage.packed(live), idle.pop() if idle else Painter(stage), idle

    return prepare


def draw(
    scene: BaseScene, engine: str | None, cameras: bytes | None, frame: Frame, settings: Settings
) -> None:
    """`cameras` are `CameraRecord`s, or None for the scene's own."""
    choice = choose_engine(scene, optics.engine_for_lens(engine) if settings.lens else engine)
    checks.number(settings.time, "time")
    if settings.threads is not None:
        thread_count(settings.threads)
    if choice.stage.keeps_tallies:
        _draw_paths(scene, choice, cameras, frame, settings)
    elif settings.denoise or settings.seconds is not None or settings.client is not None:
        raise RaylumeError('`denoise`, `seconds` and `client` are for engine="path"')
    else:
        cameras = _draw_pixels(scene, choice, cameras, frame, settings)
    if "albedo" in frame._outputs and not choice.stage.writes_albedo:
        _draw_at_centres(
            scene, choose_engine(scene, "trace"), cameras, frame, ("albedo",), settings
        )
    if "uv" in frame._outputs:
        _draw_at_centres(scene, uv_choice(), cameras, frame, ("uv",), settings)
    if settings.lens:
        optics.blank_out(frame, bends_of(settings.lens).blind)


def _borrow(
    scene: BaseScene, choice: Choice, cameras: bytes | None, size: Any, settings: Settings
) -> Loan:
    """The world, with a painter that is set up for it."""
    time = float(settings.time)
    if settings.posing is None:
        loan = Loan(scene, choice.as_triangles, time, _preparer(choice))
    else:
        with settings.posing():
            loan = Loan(scene, choice.as_triangles, time, _preparer(choice))
    try:
        painter = loan.prepared[1]
        painter.set_up(loan.live, cameras or loan.camera.record, *size)
        painter.bends = bends_of(settings.lens).offsets if settings.lens else None
    except BaseException:
        loan.__exit__()
        raise
    order = painter.settings
    order.time, order.is_adaptive, order.far = time, bool(settings.adaptive), settings.far
    return loan


def _draw_pixels(
    scene: BaseScene, choice: Choice, cameras: bytes | None, frame: Frame, settings: Settings
) -> bytes | None:
    """Returns the cameras from which the tracer would see the same."""
    samples, threads = settings.samples, settings.threads
    samples = 1 if samples is None else checks.whole(samples, "samples", 1, limits.SAMPLES)
    if cameras == b"":
        return cameras
    with _borrow(scene, choice, cameras, frame.size, settings) as loan:
        stage, painter, idle = loan.prepared
        painter.settings.samples = samples
        if samples == 1 or painter.stage.takes_samples:
            _paint(painter, stage, frame, threads, settings.progress)
        else:
            _paint_samples(painter, stage, frame, samples, threads, settings.progress)
        idle.append(painter)
    if choice.slides_for_pitch and ("albedo" in frame._outputs or "uv" in frame._outputs):
        return optics.levelled(cameras or loan.camera.record, frame.size)
    return cameras


def _draw_at_centres(
    scene: BaseScene,
    choice: Choice,
    cameras: bytes | None,
    frame: Frame,
    outputs: tuple[Output, ...],
    settings: Settings,
) -> None:
    once = settings._replace(samples=1, adaptive=False, progress=None)
    _draw_pixels(scene, choice, cameras, frame.only(outputs), once)


def _draw_paths(
    scene: BaseScene, choice: Choice, cameras: bytes | None, frame: Frame, settings: Settings
) -> None:
    """All but the light comes from the ray tracer, through the pixels' centres."""
    from raylume.rendering import converging

    sampling = converging.checked_sampling(
        settings.samples, settings.seconds, settings.denoise, settings.threads, settings.progress
    )
    if settings.client is not None and settings.seconds is not None:
        raise RaylumeError("a cluster needs a number of `samples`, and not `seconds`")
    if exact := tuple(name for name in frame.outputs if name in ("depth", "ids", "normals")):
        _draw_at_centres(scene, choose_engine(scene, "trace"), cameras, frame, exact, settings)
    if cameras != b"" and any(name in _SUMMED for name in frame.outputs):
        sent = settings._replace(progress=None, client=None)
        lend = partial(_path_painter, scene, choice, cameras, frame.size, sent)
        converging.converge(lend, frame, sampling, settings.client)


@contextmanager
def _path_painter(
    scene: BaseScene, choice: Choice, cameras: bytes | None, size: Any, settings: Settings
) -> Iterator[tuple[Painter, Packed]]:
    seed = checks.whole(settings.seed, "seed", 0, 2**32 - 1)
    with _borrow(scene, choice, cameras, size, settings) as loan:
        stage, painter, idle = loan.prepared
        painter.settings.seed = seed
        yield painter, stage
        idle.append(painter)


def _film_encoding(stage: Packed) -> int:
    return int(stage.value.world.value.air["film_encoding"])


def _paint(
    painter: Painter, stage: Packed, frame: Frame, threads: int | None, progress: Progress | None
) -> None:
    if painter.settings.far and not painter.stage.clips_far:
        optics.paint_within_far(painter, stage, frame, threads, progress)
    else:
        painter.paint(stage, frame._canvas, threads, progress)
    if "linear" in frame._outputs and not painter.stage.writes_linear:
        light_from_pixels(frame._canvas, _film_encoding(stage))


def _paint_samples(
    painter: Painter,
    stage: Packed,
    frame: Frame,
    samples: int,
    threads: int | None,
    progress: Progress | None,
) -> None:
    """Sample by drawing again with the picture shifted. Geometry stays at the pixel centres."""
    summed = tuple(name for name in frame.outputs if name in _SUMMED)
    order = painter.settings
    smooths = painter.stage.smooths_edges and order.is_adaptive and not order.far
    order.is_adaptive = False
    if len(summed) < len(frame.outputs):
        _paint(painter, stage, frame, threads, None if summed else progress)
    if not summed:
        return
    if smooths and summed == ("color",):
        order.is_adaptive = True
        _paint(painter, stage, frame.only(("color",)), threads, progress)
        return
    one, cameras = Frame(frame._shape, summed), painter.cameras
    sums = sums_for(len(one._canvas.value.pixels))
    shift_x, shift_y = np.array(cameras["shift_x"]), np.array(cameras["shift_y"])
    for number in range(samples):
        right, down = sample_offset(number, samples)
        cameras["shift_x"], cameras["shift_y"] = shift_x - right, shift_y - down
        _paint(painter, stage, one, threads, None)
        expose(frame._canvas, one._canvas, sums, number, samples, _film_encoding(stage))
        if progress:
            progress((number + 1) / samples)
