"""`render` and `render_batch`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

from raylume import checks, limits
from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.film.offsets import sample_offset
from raylume.film.sums import expose, light_from_pixels, sums_for
from raylume.formats.loading import as_scene
from raylume.rendering.engines import Choice, Engine, choose_engine
from raylume.rendering.painter import Painter, Progress
from raylume.rendering.threads import thread_count
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera, CameraRecord, Cameras
from raylume.scenes.frame import Frame, Output, checked_outputs
from raylume.simd import Packed
from raylume.world.lending import Loan
from raylume.world.live import LiveWorld

_COLOR: tuple[Output] = ("color",)
_SUMMED = ("color", "linear")


def render(
    scene: Any,
    camera: Camera | None = None,
    *,
    size: tuple[int, int],
    time: float = 0.0,
    samples: int | None = None,
    outputs: Output | Sequence[Output] = _COLOR,
    engine: Engine | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    adaptive: bool = False,
    seed: int = 0,
    denoise: bool | None = None,
    seconds: float | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Frame:
    """Draw a scene as a camera sees it; by default, the scene's own.

    `size` is (width, height). `time`, in seconds, drives whatever is animated, and the scene's
    `keys`. `samples` a pixel smooth the edges; with `adaptive`, the tracer spends them only where
    it finds one. `outputs` names some of "color", "linear", "albedo", "depth", "ids" and "normals".
    `engine` is "cast", "trace", "raster" or "path". `threads` defaults to the cores available.
    `out` is an earlier frame to draw into. `progress` is called now and then with the fraction that
    is done.

    The path tracer takes 64 samples by default, or as many as fit in `seconds`; with `adaptive`,
    it leaves off wherever the picture is already clean. The same `seed` gives the same pixels.
    It denoises "color"; `denoise=True` denoises "linear" too, and False neither. `client`, a Dask
    client or a scheduler's address, shares the picture among workers.
    """
    records = None if camera is None else checks.instance(camera, "camera", Camera).record
    width, height = checks.picture_size(size)
    frame = _frame_for((height, width), outputs, out)
    settings = _Settings(time, samples, adaptive, threads, progress, seed, denoise, seconds, client)
    _draw(scene, engine, records, frame, settings)
    return frame


def render_batch(
    scene: Any,
    cameras: Cameras | Iterable[Camera],
    *,
    size: tuple[int, int],
    time: float = 0.0,
    samples: int | None = None,
    outputs: Output | Sequence[Output] = _COLOR,
    engine: Engine | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    seed: int = 0,
    denoise: bool | None = None,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> Frame:
    """As `render`, for a list of cameras or a `Cameras`. Every array gains a leading axis."""
    if isinstance(cameras, Cameras):
        records = cameras.records
    else:
        records = b"".join([one.record for one in checks.instances(cameras, "cameras", Camera)])
    shape = len(records) // CameraRecord.dtype.itemsize, *checks.picture_size(size)[::-1]
    frame = _frame_for(shape, outputs, out)
    settings = _Settings(time, samples, False, threads, progress, seed, denoise, seconds)
    _draw(scene, engine, records, frame, settings)
    return frame


class _Settings(NamedTuple):
    time: float
    samples: int | None
    adaptive: bool
    threads: int | None
    progress: Progress | None
    seed: int = 0
    denoise: bool | None = None
    seconds: float | None = None
    client: Any = None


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


def _frame_for(shape: tuple[int, ...], outputs: Any, out: Frame | None) -> Frame:
    outputs = outputs if outputs is _COLOR else checked_outputs(outputs)
    if out is None:
        return Frame(shape, outputs)
    if checks.instance(out, "out", Frame)._shape != shape:
        raise RaylumeError(f"out has the shape {out._shape}, and this picture needs {shape}")
    if outputs != out._outputs and not set(outputs) <= set(out._outputs):
        raise RaylumeError(f"out holds {out._outputs}, and {outputs} is asked for")
    return out


def _draw(
    scene: Any, engine: str | None, cameras: bytes | None, frame: Frame, settings: _Settings
) -> None:
    scene = scene if isinstance(scene, BaseScene) else as_scene(scene)
    choice = choose_engine(scene, engine)
    time = checks.number(settings.time, "time")
    threads = None if settings.threads is None else thread_count(settings.threads)
    if choice.stage.keeps_tallies:
        return _draw_paths(scene, cameras, frame, settings._replace(time=time, threads=threads))
    if settings.denoise or settings.seconds is not None or settings.client is not None:
        raise RaylumeError('`denoise`, `seconds` and `client` are for engine="path"')
    samples = (
        1
        if settings.samples is None
        else checks.whole(settings.samples, "samples", 1, limits.SAMPLES)
    )
    if cameras == b"":
        return
    with Loan(scene, choice.as_triangles, time, _preparer(choice)) as loan:
        stage, painter, idle = loan.prepared
        painter.set_up(loan.live, cameras or loan.camera.record, *frame.size)
        order = painter.settings
        order.time, order.is_adaptive = time, bool(settings.adaptive)
        order.samples = samples
        if samples == 1 or painter.stage.takes_samples:
            _paint(painter, stage, frame, threads, settings.progress)
        else:
            _paint_samples(painter, stage, frame, samples, threads, settings.progress)
        idle.append(painter)
    if "albedo" in frame._outputs and not painter.stage.writes_albedo:
        alone = settings._replace(samples=1, progress=None)
        _draw(scene, "trace", cameras, frame.only(("albedo",)), alone)


def _draw_paths(scene: BaseScene, cameras: bytes | None, frame: Frame, settings: _Settings) -> None:
    """All but the light comes from the ray tracer, through the pixels' centres."""
    from raylume.rendering import converging

    sampling = converging.checked_sampling(
        settings.samples, settings.seconds, settings.denoise, settings.threads, settings.progress
    )
    if settings.client is not None and settings.seconds is not None:
        raise RaylumeError("a cluster needs a number of `samples`, and not `seconds`")
    if exact := tuple(name for name in frame.outputs if name not in _SUMMED):
        _draw(
            scene,
            "trace",
            cameras,
            frame.only(exact),
            _Settings(settings.time, 1, False, settings.threads, None),
        )
    if len(exact) == len(frame.outputs) or cameras == b"":
        return
    lend = partial(
        _path_painter, scene, cameras, frame.size, settings._replace(progress=None, client=None)
    )
    converging.converge(lend, frame, sampling, settings.client)


@contextmanager
def _path_painter(
    scene: BaseScene, cameras: bytes | None, size: tuple[int, int], settings: _Settings
) -> Iterator[tuple[Painter, Packed]]:
    seed, choice = checks.whole(settings.seed, "seed", 0, 2**32 - 1), choose_engine(scene, "path")
    with Loan(scene, choice.as_triangles, settings.time, _preparer(choice)) as loan:
        stage, painter, idle = loan.prepared
        painter.set_up(loan.live, cameras or loan.camera.record, *size)
        order = painter.settings
        order.time, order.is_adaptive, order.seed = settings.time, bool(settings.adaptive), seed
        yield painter, stage
        idle.append(painter)


def _film_encoding(stage: Packed) -> int:
    return int(stage.value.world.value.air["film_encoding"])


def _paint(
    painter: Painter, stage: Packed, frame: Frame, threads: int | None, progress: Progress | None
) -> None:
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
    if len(summed) < len(frame.outputs):
        painter.paint(stage, frame._canvas, threads, None if summed else progress)
    if not summed:
        return
    one, cameras = Frame(frame._shape, summed), painter.cameras
    sums = sums_for(len(one._canvas.value.pixels))
    shift_x, shift_y = cameras["shift_x"].copy(), cameras["shift_y"].copy()
    for number in range(samples):
        right, down = sample_offset(number, samples)
        cameras["shift_x"], cameras["shift_y"] = shift_x - right, shift_y - down
        _paint(painter, stage, one, threads, None)
        expose(frame._canvas, one._canvas, sums, number, samples, _film_encoding(stage))
        if progress:
            progress((number + 1) / samples)
