"""Runs an engine over the parts of some pictures, on as many threads as pay."""

import weakref
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.engines.stage import Stage
from raylume.errors import RaylumeError
from raylume.rendering.threads import available_cores, helping
from raylume.scenes.camera import CameraRecord
from raylume.scenes.frame import Canvas
from raylume.simd import Array, Packed, Record, f64, i64, inline, kernel, take_next
from raylume.world.live import LiveWorld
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
    first_sample: i64
    all_samples: i64
    seed: i64
    band: i64
    is_adaptive: i64
    time: f64
    far: f64
    threads: i64  # that share each picture


class Turn(Record):
    """One thread's progress."""

    turn: i64  # how many tasks to take before returning
    picture: i64  # that it has prepared
    tasks: i64  # in all


class Worker(NamedTuple):
    """One thread's share."""

    order: Any
    cameras: Array  # CameraRecord, one a picture
    view: Any
    scratch: Any
    tally: Any


@inline
def begin_picture(stage: Any, worker: Worker, camera: CameraRecord, first_pixel: int) -> int:
    order, view = worker.order, worker.view
    view.width, view.height, view.first_pixel = order.width, order.height, first_pixel
    view.samples, view.is_adaptive, view.time = order.samples, order.is_adaptive, order.time
    view.first_sample, view.seed, view.band = order.first_sample, order.seed, order.band
    view.far, view.all_samples = order.far, order.all_samples
    view.parts = stage.count_parts(order.width, order.height, order.threads)
    aim(view, camera, stage.world.up)
    return stage.prepare(stage, view, worker.scratch)


@kernel
def draw_frame(stage: Any, canvas: Canvas, worker: Worker) -> int:
    """Returns 0, or the number of the engine's reason to refuse a camera."""
    order, tally = worker.order, worker.tally
    parts = stage.count_parts(order.width, order.height, order.threads)
    tally.tasks = parts * order.pictures
    for _ in range(tally.turn):
        task = take_next(order.next_task)
        if task >= tally.tasks:
            break
        picture = task // parts
        if task == 0 or picture != tally.picture:
            first_pixel = picture * order.width * order.height
            refusal = begin_picture(stage, worker, worker.cameras[picture], first_pixel)
            if refusal:
                return refusal
            tally.picture = picture
        stage.draw(stage, worker.view, canvas, worker.scratch, task % parts)
    return 0


class Painter:
    """Working memory for a stage. It serves one call at a time, and grows to fit the largest."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.order, self.cameras = stage, Order.zeros(), CameraRecord.zeros(0)
        # Writing through these costs a tenth of what NumPy's fields do, which small frames feel.
        self.settings: Any = np.ctypeslib.as_ctypes_type(Order.dtype).from_buffer(self.order)
        self.settings.samples = self.settings.threads = 1
        self._camera_bytes = memoryview(b"")
        self._largest, self._layout = (0, 0), -1
        self._live: Callable[[], Any]
        self.workers: list[Packed] = []
        self.bends: np.ndarray | None = None  # for `Canvas.bends`

    def set_up(self, live: LiveWorld, cameras: bytes, width: int, height: int) -> None:
        """Make ready to draw a picture of this size from each of some `CameraRecord`s."""
        is_stale = live.layout != self._layout or len(cameras) != len(self._camera_bytes)
        if len(cameras) != len(self._camera_bytes):
            self.cameras = CameraRecord.zeros(len(cameras) // CameraRecord.dtype.itemsize)
            self._camera_bytes = memoryview(self.cameras.view(np.uint8))
            self.settings.pictures = len(self.cameras)
        if width > self._largest[0] or height > self._largest[1]:
            both = max(width, self._largest[0]), max(height, self._largest[1])
            is_wasteful = prod(both) > 2 * max(width * height, prod(self._largest))
            self._largest, self._live = (width, height) if is_wasteful else both, weakref.ref(live)
            self.workers = []  # First, so that the old memory is free for the new.
            self.workers = [self._new_worker()]
        elif is_stale:
            scratches = [self.stage.refitted(live, w.value.scratch) for w in self.workers]
            self.workers = [self._worker(scratch) for scratch in scratches]
        self._layout, self._camera_bytes[:] = live.layout, cameras
        self.settings.width, self.settings.height = width, height

    def _new_worker(self) -> Packed:
        return self._worker(self.stage.scratch(self._live(), *self._largest))

    def _worker(self, scratch: Any) -> Packed:
        return Packed(
            Worker(self.order, self.cameras, View.zeros(), scratch, Turn.of(turn=_EVERYTHING))
        )

    def load(self, stage: Packed, canvas: Packed) -> None:
        """Compile now, if need be."""
        draw_frame.load(stage, canvas, self.workers[0])

    def paint(
        self,
        stage: Packed,
        canvas: Packed,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Draw what `cameras` see, as `settings` say."""
        order = self.settings
        order.next_task[0] = 0
        if self.bends is not None:
            canvas = Packed(canvas.value._replace(bends=self.bends))
        samples = order.pictures * order.width * order.height
        samples *= order.samples if self.stage.takes_samples else 1
        useful = samples // self.stage.pixels_per_thread
        if useful < 2 and progress is None:
            order.threads = 1
            refusal = draw_frame(stage, canvas, self.workers[0])
        else:
            count = max(1, min(useful, threads or available_cores()))
            refusal = self._share(stage, canvas, count, useful, progress)
        if refusal:
            raise RaylumeError(self.stage.refusals[refusal])

    def _share(
        self, stage: Packed, canvas: Packed, count: int, size: int, progress: Progress | None
    ) -> int:
        order = self.settings
        order.threads = count if order.pictures == 1 else 1
        self.workers += [self._new_worker() for _ in range(count - len(self.workers))]
        for worker in self.workers:
            worker.value.tally["picture"] = -1
        mine, tally = self.workers[0], self.workers[0].value.tally
        self.load(stage, canvas)

        def stop() -> None:
            order.next_task[0] = tally["turn"] = _EVERYTHING

        with helping(
            [partial(draw_frame, stage, canvas, w) for w in self.workers[1:count]], stop
        ) as results:
            # This thread comes back to Python now and then, to report and to notice Ctrl-C.
            tally["turn"], done = 1, 0.0
            while done < 1 and not (refusal := draw_frame(stage, canvas, mine)):
                tasks = int(tally["tasks"])
                done = min(order.next_task[0] / tasks, 1.0)
                tally["turn"] = max(1, tasks // min(size // 8 + 1, _PROGRESS_STEPS))
                if progress:
                    progress(done)
        return max([refusal, *results])
