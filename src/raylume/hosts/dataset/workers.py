"""Processes that work on one model at a time, so that a crash costs only that model.

The standard library's pools cannot say which task killed a worker, and outlive a killed parent.
"""

import gc
import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import Any

from raylume.errors import RaylumeError
from raylume.output import tidy_termination

Tell = Callable[[Any], object]
_NEWS, _RESULT, _FAILURE = range(3)
_PATIENCE = 5
"""Seconds for a worker to end. Inside a kernel, it does not heed being asked to."""


class Workers:
    """Any thread may call. A process starts only when there is work for it."""

    def __init__(self, count: int) -> None:
        self._idle: LifoQueue[tuple[Any, Any] | None] = LifoQueue()
        self._processes: set[Any] = set()
        self._starting, self._is_closed = threading.Lock(), False
        for _ in range(count):
            self._idle.put(None)

    def call(self, task: Callable[[Tell], Any], listen: Tell) -> Any:
        """Return `task(tell)`. What it tells meanwhile is passed to `listen`."""
        worker = self._idle.get()
        try:
            process, pipe = worker = worker if worker and worker[0].is_alive() else self._start()
            try:
                pipe.send(task)
                while (message := pipe.recv())[0] == _NEWS:
                    listen(message[1])
            except (EOFError, OSError):
                process.join()
                self._processes.discard(process)
                raise RaylumeError(_cause_of_death(process.exitcode)) from None
        finally:
            self._idle.put(worker)
        if message[0] == _FAILURE:
            raise RaylumeError(message[1])
        return message[1]

    def _start(self) -> tuple[Any, Any]:
        context = multiprocessing.get_context("spawn")  # This process has threads, so no forking.
        with self._starting:
            if self._is_closed:
                raise RaylumeError("the work was stopped")
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
            self._processes.add(process)
        return process, ours

    def close(self) -> None:
        with self._starting:
            self._is_closed, processes = True, list(self._processes)
        for process in processes:
            process.terminate()
        for process in processes:
            process.join(_PATIENCE)
            process.kill()


def _cause_of_death(code: int | None) -> str:
    how = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
    return f"the process that worked on it died ({how}); it may have run out of memory"


@tidy_termination()
def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it too, and ends us.
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            pipe.send(_attempt(pipe.recv(), lambda news: pipe.send((_NEWS, news))))
            gc.collect()  # A world's arrays are large, and hang on cycles of few objects.
            gc.freeze()  # What is left stays for good, and need not be searched again.


def _attempt(task: Callable[[Tell], Any], tell: Tell) -> tuple[int, Any]:
    try:
        return _RESULT, task(tell)
    except Exception as error:
        return _FAILURE, cause_of(error)


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, RaylumeError) else f"{type(error).__name__}: {error}"
