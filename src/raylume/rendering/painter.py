"""Runs an engine over the parts of some pictures, on as many threads as pay."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.rendering.threads import available_cores, helping
from raylume.scenes.camera import CameraRecord
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Packed, Record, f64, i64, inline, kernel, take_next
from raylume.world.view import View, aim

Progress = Callable[[float], object]
_EVERYTHING = 1 << 62
_PROGRESS_STEPS = 200


class Order(Record):
    """What all threads share. Each takes the next task until none is left."""

    next_task: Annotated[Array, np.int64, 1]
    pictures: i64
    width: i64
    height: i64
    samples: i64
    time: f64
    threads: i64  # that share each picture


class Worker(NamedTuple):
    """One thread's share."""

    order: Any
    cameras: Array  # CameraRecord, one a picture
    view: Any
    scratch: Any
    tally: Array  # int64: tasks to take before returning; the picture prepared; tasks in all


@inline
def begin_picture(stage: Any, worker: Worker, camera: CameraRecord, first_pixel: int) -> int:
    order, view = worker.order, worker.view
    view.width, view.height, view.first_pixel = order.width, order.height, first_pixel
    view.samples, view.time = order.samples, order.time
    view.parts = stage.count_parts(order.width, order.height, order.threads)
    aim(view, camera, stage.up)
    return stage.prepare(stage, view, worker.scratch)


@kernel
def draw_frame(stage: Any, canvas: Canvas, worker: Worker) -> int:
    """Returns 0, or the number of the engine's reason to refuse a camera."""
    order, tally = worker.order, worker.tally
    parts = stage.count_parts(order.width, order.height, order.threads)
    tally[2] = parts * order.pictures
    for _ in range(tally[0]):
        task = take_next(order.next_task)
        if task >= tally[2]:
            break
        picture = task // parts
        if task == 0 or picture != tally[1]:
            first_pixel = picture * order.width * order.height
            refusal = begin_picture(stage, worker, worker.cameras[picture], first_pixel)
            if refusal:
                return refusal
            tally[1] = picture
        stage.draw(stage, worker.view, canvas, worker.scratch, task % parts)
    return 0


class Painter:
    """Working memory for pictures up to one size. It serves one call at a time."""

    def __init__(self, stage: Stage, pictures: int, width: int, height: int) -> None:
        self.shape = pictures, height, width
        self.order = Order.of(pictures=pictures, width=width, height=height, samples=1, threads=1)
        self.cameras = CameraRecord.zeros(pictures)
        # Writing through these costs a tenth of what NumPy's fields do, which small frames feel.
        self.camera_bytes = memoryview(self.cameras.view(np.uint8))
        words = self.order.reshape(1)
        self._ints = words.view(np.int64).data
        self._floats = words.view(np.float64).data.cast("B").cast("d")
        self._new_scratch = lambda: stage.scratch(width, height)
        self._refusals = stage.refusals
        self._useful_threads = pictures * width * height / stage.pixels_per_thread
        self.workers = [self._new_worker()]

    def _new_worker(self) -> Packed:
        tally = np.array([_EVERYTHING, -1, 0])
        return Packed(Worker(self.order, self.cameras, View.zeros(), self._new_scratch(), tally))

    def paint(
        self,
        stage: Packed,
        canvas: Packed,
        time: float,
        samples: int = 1,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Draw what `cameras` see."""
        self._ints[0], self._ints[4], self._floats[5] = 0, samples, time
        useful = int(self._useful_threads * abs(samples))
        if useful < 2 and progress is None:
            refusal = draw_frame(stage, canvas, self.workers[0])
        else:
            count = max(1, min(useful, threads or available_cores()))
            refusal = self._share(stage, canvas, count, useful, progress)
        if refusal:
            raise RaylumeError(self._refusals[refusal])

    def _share(
        self, stage: Packed, canvas: Packed, count: int, size: int, progress: Progress | None
    ) -> int:
        self._ints[6] = count if self.shape[0] == 1 else 1
        self.workers += [self._new_worker() for _ in range(count - len(self.workers))]
        for worker in self.workers:
            worker.value.tally[1] = -1
        mine, tally = self.workers[0], self.workers[0].value.tally
        draw_frame.load(stage, canvas, mine)

        def stop() -> None:
            self._ints[0] = tally[0] = _EVERYTHING

        with helping(
            [partial(draw_frame, stage, canvas, w) for w in self.workers[1:count]], stop
        ) as results:
            # This thread comes back to Python now and then, to report and to notice Ctrl-C.
            tally[0], done = 1, 0.0
            while done < 1 and not (refusal := draw_frame(stage, canvas, mine)):
                done = min(self._ints[0] / tally[2], 1.0)
                tally[0] = max(1, tally[2] // min(size // 8 + 1, _PROGRESS_STEPS))
                if progress:
                    progress(done)
        return max([refusal, *results])
