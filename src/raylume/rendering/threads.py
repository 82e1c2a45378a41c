"""The threads that help the caller's."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from raylume import limits


@cache
def pool() -> ThreadPoolExecutor:
    """Threads start only when there is work for them."""
    return ThreadPoolExecutor(limits.THREADS, "raylume")


@contextmanager
def helping(jobs: list[Callable[[], Any]], stop: Callable[[], None]) -> Iterator[list[Any]]:
    """Run jobs beside the block. After it, `stop` them and wait; the list gets their results."""
    futures, results = [pool().submit(job) for job in jobs], list[Any]()
    try:
        yield results
    finally:
        stop()
        results += [future.result() for future in futures if not future.cancel()]


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


if hasattr(os, "register_at_fork"):  # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=pool.cache_clear)
