"""The threads that help the caller's."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from raylume import limits


@cache
def pool() -> ThreadPoolExecutor:
    """Threads start only when there is work for them."""
    return ThreadPoolExecutor(limits.THREADS, "raylume")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


if hasattr(os, "register_at_fork"):  # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=pool.cache_clear)
