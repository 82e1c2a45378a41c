"""The threads that help the caller's."""

import ctypes
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from raylume import checks, limits

Job = Callable[[], Any]


class _Pool:
    """Threads start only when there is work for them.

    The standard library's pool refuses work once the main script has ended.
    """

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Future[Any], Job]] = SimpleQueue()
        self._ids: list[int] = []
        self._busy, self._counting = 0, threading.Lock()
        self._avoided: tuple[int, int] | None = None
        self._libc = ctypes.PyDLL(None) if sys.platform == "linux" else None

    def submit(self, jobs: list[Job]) -> list[Future[Any]]:
        """Queue as many of the jobs as there can be threads for. `release` them afterwards."""
        with self._counting:
            self._grow(min(self._busy + len(jobs), limits.THREADS))
            futures = [Future[Any]() for _ in jobs[: len(self._ids)]]
            self._busy += len(futures)
        self._avoid_callers_core()
        for task in zip(futures, jobs, strict=False):
            self._queue.put(task)
        return futures

    def release(self, count: int) -> None:
        with self._counting:
            self._busy -= count

    def _grow(self, count: int) -> None:
        with suppress(RuntimeError):  # The process is ending, or has all the threads that it may.
            while len(self._ids) < count:
                thread = threading.Thread(target=self._serve, name="raylume", daemon=True)
                thread.start()
                self._ids.append(thread.native_id or 0)

    def _serve(self) -> None:
        while True:
            _run(*self._queue.get())

    def _avoid_callers_core(self) -> None:
        """Linux often wakes a helper on the caller's core, and a frame ends before it is moved."""
        if self._libc and (now := (self._libc.sched_getcpu(), len(self._ids))) != self._avoided:
            self._avoided, others = now, os.sched_getaffinity(0) - {now[0]}
            with suppress(OSError):  # There may be no other core.
                for id in self._ids:
                    os.sched_setaffinity(id, others)


def _run(future: Future[Any], job: Job) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)


_pool = cache(_Pool)
if hasattr(os, "register_at_fork"):  # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def helping(jobs: list[Job], stop: Callable[[], None]) -> Iterator[list[Any]]:
    """Run jobs beside the block. After it, `stop` them and wait; the list gets their results.

    A job may never start, so the block must be able to do all the work itself.
    """
    pool, results = _pool(), list[Any]()
    futures = pool.submit(jobs) if jobs else []
    try:
        yield results
    finally:
        stop()
        pool.release(len(futures))
        results += [future.result() for future in futures if not future.cancel()]


def available_cores() -> int:
    """The cores that this process may use, or fewer if a container's quota would not fill them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that Linux's control groups allow this process."""
    quotas = [math.inf]
    for group in _cpu_groups(root):
        for files in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:  # v2, v1
            with suppress(OSError, ValueError):  # With no limit, v2 says "max" and v1 says -1.
                quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
                quotas.append(quota / period if quota > 0 else math.inf)
    return min(quotas)


def _cpu_groups(root: Path) -> Iterator[Path]:
    """This process's group and all those above it. A container may see only the topmost."""
    try:
        memberships = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            group = Path(name.lstrip("/"))
            yield from (mount / part for part in (group, *group.parents))


def thread_count(threads: int | None) -> int:
    """What a caller asked for or, by default, one for each core."""
    if threads is None:
        return available_cores()
    return checks.whole(threads, "threads", 1, limits.THREADS)
