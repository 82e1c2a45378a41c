"""The threads that help the caller's."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from raylume import checks, limits


class _Pool(ThreadPoolExecutor):
    """Threads start only when there is work for them."""

    def __init__(self) -> None:
        self._ids: list[int] = []
        self._avoided: tuple[int, int] | None = None
        super().__init__(
            limits.THREADS, "raylume", lambda: self._ids.append(threading.get_native_id())
        )
        self._libc = ctypes.PyDLL(None) if sys.platform == "linux" else None

    def avoid_callers_core(self) -> None:
        """Linux often wakes a helper on the caller's core, and a frame ends before it is moved."""
        if self._libc and (now := (self._libc.sched_getcpu(), len(self._ids))) != self._avoided:
            self._avoided, others = now, os.sched_getaffinity(0) - {now[0]}
            with suppress(OSError):  # There may be no other core.
                for id in self._ids:
                    os.sched_setaffinity(id, others)


_pool = cache(_Pool)
if hasattr(os, "register_at_fork"):  # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def helping(jobs: list[Callable[[], Any]], stop: Callable[[], None]) -> Iterator[list[Any]]:
    """Run jobs beside the block. After it, `stop` them and wait; the list gets their results."""
    if jobs:
        _pool().avoid_callers_core()
    futures, results = [_pool().submit(job) for job in jobs], list[Any]()
    try:
        yield results
    finally:
        stop()
        results += [future.result() for future in futures if not future.cancel()]


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """What a caller asked for or, by default, one for each core."""
    if threads is None:
        return available_cores()
    return checks.whole(threads, "threads", 1, limits.THREADS)
