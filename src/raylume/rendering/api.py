"""`render` and `render_batch`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.film.offsets import sample_offset
from raylume.rendering.engines import studio_of
from raylume.rendering.painter import Painter, Progress
from raylume.rendering.threads import thread_count
from raylume.scenes.camera import Camera, CameraRecord, Cameras
from raylume.scenes.frame import Frame, checked_outputs
from raylume.simd import Packed

_COLOR = ("color",)


def render(
    scene: Any,
    camera: Camera | None = None,
    *,
    size: tuple[int, int],
    time: float = 0.0,
    samples: int = 1,
    outputs: tuple[str, ...] = _COLOR,
    engine: str | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    adaptive: bool = False,
    progress: Progress | None = None,
) -> Frame:
    """Draw a scene as a camera sees it; by default, the scene's own.

    `size` is (width, height). `time`, in seconds, drives whatever is animated. `samples` a pixel
    smooth the edges; with `adaptive`, the tracer spends them only where it finds one.
    `outputs` names some of "color", "depth", "ids" and "normals". `engine` is
    "cast", "trace" or "raster". `threads` defaults to the cores available. `out` is an earlier
    frame to draw into. `progress` is called now and then with the fraction that is done.
    """
    scene, studio = studio_of(scene, engine)
    camera = checks.instance(scene.camera if camera is None else camera, "camera", Camera)
    width, height = checks.picture_size(size)
    frame = _frame_for((height, width), outputs, out)
    painter = studio.borrow((1, height, width))
    painter.camera_bytes[:] = camera.record
    _paint(studio.stage, painter, frame, time, samples, adaptive, threads, progress)
    studio.give_back(painter)
    return frame


def render_batch(
    scene: Any,
    cameras: Cameras | Iterable[Camera],
    *,
    size: tuple[int, int],
    time: float = 0.0,
    samples: int = 1,
    outputs: tuple[str, ...] = _COLOR,
    engine: str | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    progress: Progress | None = None,
) -> Frame:
    """As `render`, for a list of cameras or a `Cameras`. Every array gains a leading axis."""
    studio = studio_of(scene, engine)[1]
    if isinstance(cameras, Cameras):
        records = cameras.records
    else:
        records = b"".join([one.record for one in checks.instances(cameras, "cameras", Camera)])
    shape = len(records) // CameraRecord.dtype.itemsize, *checks.picture_size(size)[::-1]
    frame = _frame_for(shape, outputs, out)
    if records:
        painter = studio.borrow(shape)
        painter.camera_bytes[:] = records
        _paint(studio.stage, painter, frame, time, samples, False, threads, progress)
        studio.give_back(painter)
    return frame


def _frame_for(shape: tuple[int, ...], outputs: Any, out: Frame | None) -> Frame:
    outputs = outputs if outputs is _COLOR else checked_outputs(outputs)
    if out is None:
        return Frame(shape, outputs)
    if checks.instance(out, "out", Frame)._shape != shape:
        raise RaylumeError(f"out has the shape {out._shape}, and this picture needs {shape}")
    if outputs != out._outputs and not set(outputs) <= set(out._outputs):
        raise RaylumeError(f"out holds {out._outputs}, and {outputs} is asked for")
    return out


def _paint(
    stage: Any,
    painter: Painter,
    frame: Frame,
    time: float,
    samples: int,
    adaptive: bool,
    threads: int | None,
    progress: Progress | None,
) -> None:
    time = checks.number(time, "time")
    samples = checks.whole(samples, "samples", 1, limits.SAMPLES)
    if threads is not None:
        threads = thread_count(threads)
    world = stage.world()
    if samples == 1 or stage.takes_samples:
        painter.paint(
            world, frame._canvas, time, -samples if adaptive else samples, threads, progress
        )
    else:
        _average(
            painter, frame, samples, progress, lambda c: painter.paint(world, c, time, 1, threads)
        )


def _average(
    painter: Painter,
    frame: Frame,
    samples: int,
    progress: Progress | None,
    paint: Callable[[Packed], None],
) -> None:
    """Sample by drawing again with the picture shifted. Geometry stays at the pixel centres."""
    if set(frame.outputs) != set(_COLOR):
        paint(frame._canvas)
    if "color" not in frame.outputs:
        return
    one = Frame(frame._shape, _COLOR)
    sums = np.zeros(one.rgba.shape, np.uint16 if samples <= 256 else np.uint32)
    shift_x, shift_y = painter.cameras["shift_x"].copy(), painter.cameras["shift_y"].copy()
    for sample in range(samples):
        right, down = sample_offset(sample, samples)
        painter.cameras["shift_x"], painter.cameras["shift_y"] = shift_x - right, shift_y - down
        paint(one._canvas)
        sums += one.rgba
        if progress:
            progress((sample + 1) / samples)
    frame.rgba[:] = (sums + samples // 2) // samples
